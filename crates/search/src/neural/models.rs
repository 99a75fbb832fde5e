//! A stack of candidate causal models, and what they say at given points.
//!
//! Each is the program's feasible starting model plus a change that networks provide. Everything
//! that the constraints read is linear in that change, so any fraction of it is a model too.

use tch::{Device, Kind, Tensor};

use super::points::Points;
use super::program::Program;
use crate::learning::{Mlp, Stack, Stacked, sum_over};
use causal_bounds_core::random::Stream;

const MEAN_HIDDEN: usize = 16;
/// The size of the first change, as a share of the tolerance.
const FIRST_CHANGE: f64 = 0.1;

pub struct Models {
    /// The change in μ, in tolerances.
    mean: Stack,
    /// The weights of the adaptive basis functions.
    units: Option<Stack>,
    /// The factor L of Σ = L Lᵀ.
    factor: Option<Stack>,
    tolerance: f64,
}

/// What the models say at some points, `[problems, …, points]`.
pub struct Reading<'a> {
    pub points: &'a Points,
    /// ψ at the causes.
    pub features: Tensor,
    /// L, `[problems, features, features, points]`.
    pub factor: Option<Tensor>,
    /// The change in μ.
    change: Tensor,
    /// The change in each moment of the outcome.
    moment_changes: Vec<Tensor>,
}

impl Stacked for Models {
    fn stacks(&self) -> impl Iterator<Item = &Stack> {
        [&self.mean]
            .into_iter()
            .chain(&self.units)
            .chain(&self.factor)
    }
}

impl Models {
    /// One model for each stream. Only μ may change unless `in_full`.
    pub fn new(program: &Program, streams: &mut [Stream], in_full: bool, device: Device) -> Self {
        let mut stack = |network: &dyn Fn(&mut Stream) -> Mlp| {
            let networks: Vec<Mlp> = streams.iter_mut().map(network).collect();
            Stack::new(&networks, Kind::Float, device)
        };
        let units = program.response.adaptive_units().filter(|_| in_full);
        let outputs = program.features.rows() + units.unwrap_or(0);
        let sizes = [program.latents.rows(), MEAN_HIDDEN, MEAN_HIDDEN, outputs];
        let causes = program.causes.rows();
        let factor = program.factor.as_ref().filter(|_| in_full);
        Self {
            mean: stack(&|rng| Mlp::random(&sizes, rng).scaled(FIRST_CHANGE)),
            units: units.map(|units| stack(&|rng| Mlp::random(&[causes, units], rng))),
            // L is in standard units, and must move as gently as μ, which is in tolerances.
            factor: factor.map(|factor| stack(&|_| factor.clone()).paced(program.limits.tolerance)),
            tolerance: program.limits.tolerance,
        }
    }

    pub fn problems(&self) -> usize {
        self.mean.problems()
    }

    pub fn copy(&self) -> Self {
        self.select(&(0..self.problems()).collect::<Vec<_>>())
    }

    /// A copy of the chosen problems.
    pub fn select(&self, problems: &[usize]) -> Self {
        let select = |stack: &Stack| stack.select(problems);
        Self {
            mean: select(&self.mean),
            units: self.units.as_ref().map(select),
            factor: self.factor.as_ref().map(select),
            tolerance: self.tolerance,
        }
    }

    /// The fixed basis functions followed by the adaptive ones, which `adapt` makes from a
    /// function that evaluates them at causes.
    pub fn extend(
        &self,
        fixed: &Tensor,
        adapt: impl FnOnce(&dyn Fn(&Tensor) -> Tensor) -> Tensor,
    ) -> Tensor {
        let Some(units) = &self.units else {
            return fixed.shallow_clone();
        };
        let adapted = adapt(&|causes| units.apply(causes).tanh());
        let fixed = fixed.expand([units.problems() as i64, -1, -1], false);
        Tensor::cat(&[fixed, adapted], 1)
    }

    pub fn read<'a>(&self, points: &'a Points) -> Reading<'a> {
        let features = self.extend(&points.features, |units| units(&points.causes));
        let change = self.mean.apply(&points.latents) * self.tolerance;
        let mut moment_changes = vec![sum_over(&(&change * &features), 1)];
        let factor = (self.factor.as_ref()).map(|stack| factor_at(stack, &points.latents));
        if let Some(factor) = &factor {
            moment_changes.push(variance_along(factor, &points.features) - &points.start_variance);
        }
        Reading {
            points,
            features,
            factor,
            change,
            moment_changes,
        }
    }
}

/// How much of each model's change is taken: `[problems, 1]`, or all of it.
pub type Fraction<'a> = Option<&'a Tensor>;

impl Reading<'_> {
    /// μ, `[problems, features, points]`.
    pub fn coefficients(&self, fraction: Fraction) -> Tensor {
        let start = &self.points.start;
        let start = match self.change.size()[1] - start.size()[0] {
            0 => start.shallow_clone(),
            adaptive => start.constant_pad_nd([0, 0, 0, adaptive]),
        };
        match fraction {
            Some(fraction) => start.addcmul(&self.change, &fraction.unsqueeze(2)),
            None => start + &self.change,
        }
    }

    /// For each moment, how far it lies from the starting model's, `[problems, points]`.
    pub fn moment_changes(&self, fraction: Fraction) -> impl Iterator<Item = Tensor> {
        (self.moment_changes.iter())
            .map(move |change| fraction.map_or_else(|| change.shallow_clone(), |f| change * f))
    }
}

/// L at each point, from a network with one output for each of its entries.
pub fn factor_at(stack: &Stack, latents: &Tensor) -> Tensor {
    let entries = stack.apply(latents);
    let side = entries.size()[1].isqrt();
    entries.unflatten(1, [side, side])
}

/// dᵀ Σ d at each point, for `direction` d of `[(problems,) features, points or 1]`.
/// Σ covers the fixed basis functions, which come first.
pub fn variance_along(factor: &Tensor, direction: &Tensor) -> Tensor {
    let direction = direction.narrow(-2, 0, factor.size()[1]).unsqueeze(-2);
    sum_over(&sum_over(&(factor * direction), 1).square(), 1)
}
