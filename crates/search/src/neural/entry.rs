//! Moves the starting model inside the assumptions, when the best fit lies outside them.

use super::constraints::Constraints;
use super::models::Models;
use super::points::Rows;
use super::program::Program;
use super::rounds::Rounds;
use crate::learning::{numbers, sum_over};
use crate::runtime::torch_device;
use crate::tensors::Tensors;
use causal_bounds_core::Result;
use causal_bounds_core::algebra::matrix::{Matrix, add_scaled};
use causal_bounds_core::control::Control;
use causal_bounds_core::random::stream;

/// Searches go further from a start with room around it, so tighter constraints are tried first.
const TIGHTNESS: [f64; 5] = [1.0, 0.5, 0.25, 0.1, 0.03];
const ROUNDS: usize = 20;
const STEPS: usize = 30;

/// Gives the starting model's worst excess over a constraint: at most 0 when it is feasible.
pub fn enter(program: &mut Program, seed: u64, control: &Control) -> Result<f64> {
    if !program.limits.has_assumptions() {
        return Ok(0.0);
    }
    let device = torch_device(control.device)?;
    let rows = Rows::new(program, device);
    let all = rows.all();
    let constraints = |tightness| Constraints::new(program, 1, tightness, device);
    let real = constraints(0.0);
    let mut models = Models::new(program, &mut [stream(seed, "entry", &[])], false, device);
    let mut excess = f64::INFINITY;
    for (stage, tightness) in TIGHTNESS.into_iter().enumerate() {
        let tight = constraints(tightness);
        let mut rounds = Rounds::new(models, &tight, stream(seed, "entry", &[stage]), device);
        for _ in 0..ROUNDS {
            rounds.next(&rows, &tight, STEPS, control, |_, _| None)?;
            rounds.rate *= 0.85;
        }
        models = rounds.descent.average;
        let _guard = tch::no_grad_guard();
        let worst = real.worst(&models, &models.read(&all), None);
        excess = excess.min(worst.double_value(&[0]));
        if excess < 0.0 {
            break;
        }
    }

    let _guard = tch::no_grad_guard();
    let coefficients = models.read(&all).coefficients(None).get(0);
    let start = coefficients.slice(1, program.support.len() as i64, None, 1);
    let start = Matrix::from_tensor(&start);
    let moved = (start.tensor() - program.start.tensor()) * program.features.tensor();
    add_scaled(program.gaps.row_mut(0), 1.0, &numbers(&sum_over(&moved, 0)));
    program.start = start;
    Ok(excess * program.limits.tolerance)
}
