//! Pushes a stack of models to the ends of their effects, and audits the best of each.

use serde::{Deserialize, Serialize};
use tch::{Kind, Tensor};

use super::assumptions::root;
use super::constraints::Constraints;
use super::models::Models;
use super::objective::Objective;
use super::points::{Points, Rows};
use super::program::Program;
use super::rounds::Rounds;
use super::tasks::Problem;
use crate::learning::{Run, Stacked, numbers};
use crate::runtime::torch_device;
use causal_bounds_core::Result;
use causal_bounds_core::control::Control;
use causal_bounds_core::random::stream;
use causal_bounds_core::spec::NeuralSettings;

/// Rows on which progress is followed. Only the audit at the end needs them all.
const PANEL: usize = 1024;
const STEPS_PER_LOOK: usize = 60;
/// When a look finds the models less than this share further out, the rate falls by `SLOWDOWN`.
const LEAST_GAIN: f64 = 0.04;
const SLOWDOWN: f64 = 3.0;
/// The search has settled after this many slowdowns.
const SLOWDOWNS: usize = 3;
/// A search that is known to have no end stops this far out, in standard units.
const RUNAWAY: f64 = 10.0;

/// How one optimisation ended. Gaps are those of the mean, in standard deviations of the outcome.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Outcome {
    pub intervention: usize,
    pub run: Run,
    pub rounds: usize,
    /// The root mean square gap over all rows.
    pub all_rows_gap: f64,
    /// The largest gap at a support point.
    pub support_gap: f64,
}

/// The furthest that each problem had gone, towards its own side, at each look.
struct Progress {
    looks: Vec<(usize, Tensor)>,
}

impl Progress {
    fn latest(&self) -> &(usize, Tensor) {
        &self.looks[self.looks.len() - 1]
    }

    fn travelled(&self) -> Tensor {
        &self.latest().1 - &self.looks[0].1
    }

    /// Gives the mean share of the way that was made since the last look.
    fn record(&mut self, round: usize, reach: &Tensor) -> f64 {
        let gains = (reach - &self.latest().1).relu();
        self.looks.push((round, &self.latest().1 + &gains));
        let shares = gains / self.travelled().clamp_min(1e-9);
        shares.mean(None).double_value(&[])
    }

    /// The way made since the last look that came before the final tenth of the run.
    fn late_movements(&self) -> Vec<f64> {
        let (rounds, reach) = self.latest();
        let earlier = (self.looks.iter()).rfind(|(round, _)| round * 10 <= rounds * 9);
        numbers(&(reach - &earlier.unwrap_or(&self.looks[0]).1))
    }
}

pub fn search(
    program: &Program,
    problems: &[Problem],
    settings: &NeuralSettings,
    seed: u64,
    control: &Control,
) -> Result<Vec<Outcome>> {
    let device = torch_device(control.device)?;
    let rows = Rows::new(program, device);
    let constraints = Constraints::new(program, program.gaps.rows(), 0.0, device);
    let interventions: Vec<usize> = problems.iter().map(|p| p.intervention).collect();
    let objective = Objective::new(program, &rows, &interventions, device);
    let signs: Vec<f32> = problems.iter().map(|p| -p.side.sign() as f32).collect();
    let signs = Tensor::from_slice(&signs).to_device(device);
    let pull = &signs / program.limits.tolerance;
    let own_stream =
        |p: &Problem| stream(seed, "model", &[p.intervention, p.side as usize, p.restart]);
    let mut streams: Vec<_> = problems.iter().map(own_stream).collect();
    let models = Models::new(program, &mut streams, true, device);
    let best = models.copy();
    let mut rounds = Rounds::new(models, &constraints, stream(seed, "batches", &[]), device);

    let panel = rows.sample(PANEL, &mut stream(seed, "panel", &[]));
    let reach = |models: &Models| -> Result<Tensor> {
        let _guard = tch::no_grad_guard();
        let reading = models.read(&panel);
        let fraction = constraints.feasible_fraction(models, &reading, control)?;
        let reach = objective.value(models, &reading, Some(&fraction)) * -&signs;
        // One problem that overflows must not keep the others from settling.
        Ok(reach.nan_to_num(0.0, 0.0, 0.0))
    };
    let mut progress = Progress {
        looks: vec![(0, reach(&best)?)],
    };
    let (steps, mut slowdowns) = (settings.steps_per_round, 0);
    for round in 1..=settings.rounds {
        rounds.next(&rows, &constraints, steps, control, |models, reading| {
            let value = objective.value(models, reading, None);
            // A variance is pushed by its root, which is in the units that the penalties suit.
            Some(
                if reading.factor.is_some() {
                    root(value)
                } else {
                    value
                } * &pull,
            )
        })?;
        let settled = slowdowns as f64 / SLOWDOWNS as f64;
        control.advance(settled + (1.0 - settled) * round as f64 / settings.rounds as f64)?;
        if round % STEPS_PER_LOOK.div_ceil(steps) != 0 && round < settings.rounds {
            continue;
        }
        let now = reach(&rounds.descent.average)?;
        let improved = now.gt_tensor(&progress.latest().1).to_kind(Kind::Float);
        best.approach(&rounds.descent.average, &improved.unsqueeze(1));
        if progress.record(round, &now) < LEAST_GAIN {
            slowdowns += 1;
            rounds.rate /= SLOWDOWN;
        }
        let has_run_away = progress.travelled().median().double_value(&[]) > RUNAWAY;
        if slowdowns == SLOWDOWNS || program.limits.unbounded && has_run_away {
            break;
        }
    }

    let (all, movements) = (rows.all(), progress.late_movements());
    let conclude = |(index, &problem): (usize, &Problem)| {
        let (objective, model) = (objective.only(index), best.select(&[index]));
        let mut outcome = audit(
            program,
            &constraints,
            problem,
            &objective,
            &model,
            &all,
            control,
        )?;
        outcome.run.late_movement = movements[index] * program.unit;
        outcome.rounds = progress.latest().0;
        Ok(outcome)
    };
    problems.iter().enumerate().map(conclude).collect()
}

/// Keeps as much of one model's change as all the rows allow, and measures what is left.
fn audit(
    program: &Program,
    constraints: &Constraints,
    problem: Problem,
    objective: &Objective,
    model: &Models,
    all: &Points,
    control: &Control,
) -> Result<Outcome> {
    let _guard = tch::no_grad_guard();
    let reading = model.read(all);
    let fraction = constraints.feasible_fraction(model, &reading, control)?;
    let value = objective.value(model, &reading, Some(&fraction));
    let excess = constraints.worst(model, &reading, Some(&fraction));
    let change = reading.moment_changes(Some(&fraction)).next();
    let gaps = change.expect("the mean is a moment").get(0) + all.gaps.get(0);
    let at_support = gaps.narrow(0, 0, program.support.len() as i64);
    Ok(Outcome {
        intervention: problem.intervention,
        run: Run {
            side: problem.side,
            value: program.origin + program.unit * value.double_value(&[0]),
            gap: excess.double_value(&[0]) * program.limits.tolerance,
            late_movement: 0.0,
        },
        rounds: 0,
        all_rows_gap: gaps.square().dot(&all.weights).double_value(&[]).sqrt(),
        support_gap: numbers(&at_support.abs()).into_iter().fold(0.0, f64::max),
    })
}
