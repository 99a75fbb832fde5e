//! Estimated lower bounds, and the interval that they give. An upper bound is the lower bound of the negative.

use statrs::distribution::{ContinuousCDF, Normal};

use crate::algebra::critical::critical_value;

/// The share of an interval's risk that is spent on its backstop.
const BACKSTOP_RISK: f64 = 0.1;

/// The spread of an estimate's sampling error.
#[derive(Debug, Clone, Copy, Default)]
pub struct Moments {
    pub variance: f64,
    /// The third moment of the observations that pull the estimate down. When they are rare, a
    /// sample that has too few of them also understates the variance.
    downward: f64,
}

impl Moments {
    /// Counts `times` observations that each move the estimate by `influence`.
    pub fn add(&mut self, influence: f64, times: f64) {
        self.variance += times * influence * influence;
        self.downward -= times * influence.min(0.0).powi(3);
    }

    /// Counts one imagined observation spread over these cells, so that an empty cell is not a certain one.
    pub fn add_unseen(&mut self, influences: &[f64]) {
        let share = 1.0 / influences.len() as f64;
        influences.iter().for_each(|&one| self.add(one, share));
    }

    pub fn merge(&mut self, other: Self) {
        self.variance += other.variance;
        self.downward += other.downward;
    }
}

/// An estimate of a lower bound.
#[derive(Debug, Clone, Copy, Default)]
pub struct Limit {
    pub value: f64,
    /// How far noise lifts `value` on average, when it is the greatest of several close formulas.
    pub bias: f64,
    pub moments: Moments,
}

impl Limit {
    /// The true bound lies below this with probability `tail`. For a proportion it is near Wilson's limit.
    pub fn confident(&self, tail: f64, degrees_of_freedom: f64) -> f64 {
        let Moments { variance, downward } = self.moments;
        let z = critical_value(tail, degrees_of_freedom);
        let step = if variance > 0.0 {
            downward / variance
        } else {
            0.0
        };
        let shift = z * step / 2.0;
        self.value - self.bias - z * (shift + (variance + shift * shift).sqrt())
    }
}

/// Valid bounds on one effect from one or more routes.
#[derive(Debug, Clone, Default)]
pub struct Candidates {
    pub below: Vec<Limit>,
    /// Lower bounds on the effect's negative.
    pub above: Vec<Limit>,
    /// Wider but steadier bounds, below and above, which cap the interval when the others are noisy.
    pub backstop: Option<[Limit; 2]>,
}

impl Candidates {
    /// For an effect that is zero by construction.
    pub fn zero() -> Self {
        Self {
            below: vec![Limit::default()],
            above: vec![Limit::default()],
            backstop: None,
        }
    }

    /// The tightest bounds within `range`. Noise can make two routes cross; they then meet halfway.
    pub fn bounds(&self, (least, greatest): (f64, f64)) -> (f64, f64) {
        let lower = best(&self.below, |limit| limit.value).clamp(least, greatest);
        let upper = (-best(&self.above, |limit| limit.value)).clamp(least, greatest);
        if upper - lower < 1e-9 {
            return (lower.midpoint(upper), lower.midpoint(upper));
        }
        (lower, upper)
    }

    /// Imbens and Manski's interval for the effect itself. Each side shares its risk among its routes.
    pub fn interval(
        &self,
        range: (f64, f64),
        confidence: f64,
        degrees_of_freedom: f64,
    ) -> (f64, f64) {
        let (lower, upper) = self.bounds(range);
        let variance = |side| best(side, |limit| limit.moments.variance);
        let error = variance(&self.below).max(variance(&self.above)).sqrt();
        let tail = tail_for((upper - lower) / error.max(1e-12), confidence);
        let spent = self.backstop.map_or(0.0, |_| BACKSTOP_RISK * tail);
        let end = |side: &[Limit], index: usize| {
            let each = (tail - spent) / side.len() as f64;
            let backstop = self
                .backstop
                .map(|pair| pair[index].confident(spent, degrees_of_freedom));
            best(side, |limit| limit.confident(each, degrees_of_freedom))
                .max(backstop.unwrap_or(f64::MIN))
        };
        (
            end(&self.below, 0).clamp(range.0, lower),
            (-end(&self.above, 1)).clamp(upper, range.1),
        )
    }
}

fn best(side: &[Limit], figure: impl Fn(&Limit) -> f64) -> f64 {
    side.iter().map(figure).fold(f64::NEG_INFINITY, f64::max)
}

/// The risk on each side for bounds `width` standard errors apart: half of it for a point, all for wide bounds.
fn tail_for(width: f64, confidence: f64) -> f64 {
    let (normal, risk) = (Normal::standard(), 1.0 - confidence);
    let (mut low, mut high) = (risk / 2.0, risk);
    for _ in 0..30 {
        let tail = low.midpoint(high);
        if tail + normal.cdf(normal.inverse_cdf(tail) - width) > risk {
            high = tail;
        } else {
            low = tail;
        }
    }
    low
}
