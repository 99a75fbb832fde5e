//! What makes a model feasible: it fits the data's moments and satisfies the assumptions.
//!
//! Every excess is in tolerances, is at most 0 where its constraint holds, and is convex in the
//! fraction of a model's change that is taken.

use std::cell::LazyCell;

use tch::{Device, Kind, Tensor};

use super::assumptions::{Shapes, confounding};
use super::models::{Fraction, Models, Reading};
use super::program::Program;
use crate::learning::Penalty;
use crate::tensors::Tensors;
use causal_bounds_core::Result;
use causal_bounds_core::control::Control;
use causal_bounds_core::spec::Norm;

/// How far an assumption may be missed, as a root mean square in standard units. A gradient search
/// needs some room: `max_confounding: 0` leaves none of its own.
pub const ASSUMPTION_SLACK: f64 = 0.005;
/// At full tightness, shapes must hold with this much to spare.
const SHAPE_MARGIN: f64 = 0.1;
const BISECTIONS: usize = 12;

/// Small, because a mean over a batch is noisy and a large penalty would punish the noise.
const ON_BATCHES: Penalty = Penalty {
    first: 1.0,
    growth: 1.0,
    most: 1.0,
};
/// The paper's rises to 10 in our units. Walls so steep force short steps, and the multipliers do the same work.
const ON_POINTS: Penalty = Penalty {
    first: 0.08,
    growth: 4.0,
    most: 0.6,
};

enum Constraint {
    /// At each support point, one moment's change is within `reach` of `centre`.
    Band {
        moment: usize,
        centre: Tensor,
        reach: Tensor,
    },
    /// One moment's mean squared gap grows by at most `budget`, over the support points with
    /// these weights or else over all the rows.
    Ball {
        moment: usize,
        weights: Option<Tensor>,
        budget: f64,
    },
    Confounding {
        most: f64,
    },
    Shapes(Shapes),
}

pub struct Constraints {
    list: Vec<Constraint>,
    tolerance: f64,
}

impl Constraints {
    /// The program's own at a `tightness` of 0. Up to 1, they shrink towards their middle.
    pub fn new(program: &Program, moments: usize, tightness: f64, device: Device) -> Self {
        let place = |tensor: Tensor| tensor.to_kind(Kind::Float).to_device(device);
        let limits = &program.limits;
        let kept = 1.0 - tightness / 2.0;
        let tolerance = limits.tolerance * kept;
        let (shares, support) = (
            Tensor::from_slice(&program.shares),
            Tensor::from_slice(&program.support),
        );
        let mut list = Vec::new();
        for moment in 0..moments {
            // The tolerance counts from the best fit, so that some model is always feasible.
            let best = program.best_gaps.tensor().get(moment as i64);
            let start = program.gaps.tensor().get(moment as i64);
            let spent = start.square() - best.square();
            let at_support = |values: &Tensor| values.index_select(0, &support);
            let ball = |weights: &Tensor, spent: &Tensor, on_support: bool| Constraint::Ball {
                moment,
                budget: tolerance.powi(2) - weights.dot(spent).double_value(&[]),
                weights: on_support.then(|| place(weights.shallow_clone())),
            };
            if limits.audit {
                list.push(ball(&shares, &spent, false));
            }
            match limits.norm {
                _ if program.support.is_empty() => {}
                Norm::L2 => {
                    let weights = at_support(&shares) / at_support(&shares).sum(None);
                    list.push(ball(&weights, &at_support(&spent), true));
                }
                Norm::Sup => {
                    let best = at_support(&best);
                    let (lower, upper) = band(program, &best, tolerance);
                    list.push(Constraint::Band {
                        moment,
                        centre: place((&lower + &upper) / 2.0 - at_support(&start)),
                        reach: place((upper - lower) / 2.0),
                    });
                }
            }
        }
        list.extend(limits.max_confounding.map(|most| Constraint::Confounding {
            most: most * (1.0 - tightness / 4.0) + ASSUMPTION_SLACK * kept,
        }));
        let shapes = Shapes::groups(program, SHAPE_MARGIN * tightness, device);
        list.extend(shapes.into_iter().map(Constraint::Shapes));
        Self {
            list,
            tolerance: limits.tolerance,
        }
    }

    /// The penalty schedule of each group in [`Constraints::excesses`].
    pub fn penalties(&self) -> impl Iterator<Item = Penalty> {
        self.list.iter().map(|constraint| match constraint {
            Constraint::Ball { .. } | Constraint::Confounding { .. } => ON_BATCHES,
            Constraint::Band { .. } | Constraint::Shapes(_) => ON_POINTS,
        })
    }

    /// One `[problems, constraints]` for each group of constraints.
    pub fn excesses(&self, models: &Models, reading: &Reading, fraction: Fraction) -> Vec<Tensor> {
        let points = reading.points;
        let changes: Vec<Tensor> = reading.moment_changes(fraction).collect();
        let coefficients = LazyCell::new(|| reading.coefficients(fraction));
        let excess = |constraint: &Constraint| match constraint {
            Constraint::Band {
                moment,
                centre,
                reach,
            } => {
                let change = changes[*moment].narrow(1, 0, centre.size()[0]);
                ((change - centre).abs() - reach) / self.tolerance
            }
            Constraint::Ball {
                moment,
                weights,
                budget,
            } => {
                let change = &changes[*moment];
                let growth = change * (change + points.gaps.get(*moment as i64) * 2.0);
                let growth = match weights {
                    Some(weights) => growth.narrow(1, 0, weights.size()[0]).matmul(weights),
                    None => growth.matmul(&points.weights),
                };
                ((growth - *budget) / (2.0 * self.tolerance.powi(2))).unsqueeze(1)
            }
            Constraint::Confounding { most } => {
                ((confounding(reading, &coefficients) - *most) / self.tolerance).unsqueeze(1)
            }
            Constraint::Shapes(shapes) => {
                (shapes.missed(models, reading, &coefficients) - ASSUMPTION_SLACK) / self.tolerance
            }
        };
        self.list.iter().map(excess).collect()
    }

    /// Each model's worst excess, `[problems]`.
    pub fn worst(&self, models: &Models, reading: &Reading, fraction: Fraction) -> Tensor {
        Tensor::cat(&self.excesses(models, reading, fraction), 1).amax(1, false)
    }

    /// The largest fraction of each model's change that is feasible at these points,
    /// `[problems, 1]`.
    pub fn feasible_fraction(
        &self,
        models: &Models,
        reading: &Reading,
        control: &Control,
    ) -> Result<Tensor> {
        // Mixtures of two covariances are covariances, but points beyond them need not be.
        let most = if reading.factor.is_some() { 1.0 } else { 2.0 };
        let mut fraction = Tensor::zeros(
            [models.problems() as i64, 1],
            (Kind::Float, reading.features.device()),
        );
        for halvings in 1..=BISECTIONS {
            control.check()?;
            let trial = &fraction + most / f64::from(1 << halvings);
            let holds = self.worst(models, reading, Some(&trial)).le(0.0);
            fraction = trial.where_self(&holds.unsqueeze(1), &fraction);
        }
        Ok(fraction)
    }
}

/// The least and greatest gap that the sup-norm allows at each support point.
fn band(program: &Program, best_gaps: &Tensor, tolerance: f64) -> (Tensor, Tensor) {
    let reach = best_gaps.abs() + tolerance;
    if program.factor.is_some() {
        return (-&reach, reach);
    }
    // A mean needs no Σ network. Some Σ matches the second moment just when the squared mean does
    // not exceed it.
    let targets = program.support_moments.tensor();
    let (mean, variance) = (targets.get(0), targets.get(1));
    let second = (mean.square() + variance).maximum(&(&mean + best_gaps).square());
    let largest = (second + tolerance).sqrt();
    (
        (-&largest - &mean).maximum(&-&reach),
        (largest - mean).minimum(&reach),
    )
}
