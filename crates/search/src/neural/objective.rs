//! The effect that each problem of a stack pushes down or up.

use tch::{Device, Kind, Tensor};

use super::models::{Fraction, Models, Reading, factor_at, variance_along};
use super::points::{Points, Rows};
use super::program::Program;
use crate::learning::sum_over;
use crate::tensors::Tensors;
use causal_bounds_core::algebra::matrix::Matrix;

/// Tensors are `[problems, variables, rows]`, or have a single column when an intervention sets
/// the causes to the same values in every row.
pub struct Objective {
    /// The fixed basis functions under `at`, less those under `versus`.
    features: Tensor,
    /// The causes under each, for the adaptive basis functions.
    at: Tensor,
    versus: Option<Tensor>,
    /// For `effect_variance`: the starting model's variance within hidden types, `[problems]`.
    start_within: Option<Tensor>,
}

impl Objective {
    /// One problem for each entry of `interventions`.
    pub fn new(program: &Program, rows: &Rows, interventions: &[usize], device: Device) -> Self {
        let place = |tensor: Tensor| tensor.to_kind(Kind::Float).to_device(device);
        let evaluate = |causes: &Matrix| {
            let features = program.response.at(causes).tensor();
            (place(causes.tensor()), place(features))
        };
        let versus = program.versus.as_ref().map(evaluate);
        let (mut causes, mut features) = (Vec::new(), Vec::new());
        for repeats in interventions.chunk_by(|a, b| a == b) {
            let (at, at_features) = evaluate(&program.at[repeats[0]]);
            let contrast = versus.iter().fold(at_features, |at, (_, other)| at - other);
            causes.extend(repeats.iter().map(|_| at.shallow_clone()));
            features.extend(repeats.iter().map(|_| contrast.shallow_clone()));
        }
        let start_within = program.factor.as_ref().map(|factor| {
            let _guard = tch::no_grad_guard();
            let (stack, all) = (factor.on(Kind::Float, device), rows.all());
            let factor = factor_at(&stack, &all.latents);
            let within = |d| variance_along(&factor, &at_points(d, &all)).matmul(&all.weights);
            Tensor::cat(&features.iter().map(within).collect::<Vec<_>>(), 0)
        });
        Self {
            features: Tensor::stack(&features, 0),
            at: Tensor::stack(&causes, 0),
            versus: versus.map(|(causes, _)| causes),
            start_within,
        }
    }

    /// One problem's objective.
    pub fn only(&self, problem: usize) -> Self {
        let only = |tensor: &Tensor| tensor.narrow(0, problem as i64, 1);
        Self {
            features: only(&self.features),
            at: only(&self.at),
            versus: self.versus.as_ref().map(Tensor::shallow_clone),
            start_within: self.start_within.as_ref().map(only),
        }
    }

    /// Each model's effect in standard units, `[problems]`.
    pub fn value(&self, models: &Models, reading: &Reading, fraction: Fraction) -> Tensor {
        let points = reading.points;
        let direction = models.extend(&at_points(&self.features, points), |units| {
            let under = |causes| units(&at_points(causes, points));
            (self.versus.iter()).fold(under(&self.at), |at, versus| at - under(versus))
        });
        let by_type = sum_over(&(reading.coefficients(fraction) * &direction), 1);
        let mean = by_type.matmul(&points.weights);
        let (Some(factor), Some(start_within)) = (&reading.factor, &self.start_within) else {
            return mean;
        };
        let between = (by_type - mean.unsqueeze(1)).square();
        let within = variance_along(factor, &direction).matmul(&points.weights);
        // A fraction of the change is a mixture of the two covariances.
        let within = match fraction {
            Some(fraction) => start_within.lerp_tensor(&within, &fraction.squeeze_dim(1)),
            None => within,
        };
        between.matmul(&points.weights) + within
    }
}

fn at_points(by_row: &Tensor, points: &Points) -> Tensor {
    match by_row.size().last() {
        Some(1) => by_row.shallow_clone(),
        _ => by_row.index_select(-1, &points.rows),
    }
}
