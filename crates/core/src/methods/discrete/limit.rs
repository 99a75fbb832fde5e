//! Estimated lower bounds, and the interval that they give. An upper bound is the lower bound of the negative.

use statrs::distribution::{ContinuousCDF, Normal};

use crate::algebra::critical::critical_value;

/// The share of an interval's risk that is spent on its backstop.
const BACKSTOP_RISK: f64 = 0.1;

/// The spread of an estimate's sampling error.
#[derive(Debug, Clone, Copy)]
pub struct Moments {
    pub variance: f64,
    /// The third moment of the observations that pull the estimate down. When they are rare, a
    /// sample that has too few of them also understates the variance.
    downward: f64,
    pub degrees_of_freedom: f64,
}

impl Default for Moments {
    fn default() -> Self {
        Self {
            variance: 0.0,
            downward: 0.0,
            degrees_of_freedom: f64::INFINITY,
        }
    }
}

impl Moments {
    /// Counts `times` observations that each move the estimate by `influence`.
    pub fn add(&mut self, influence: f64, times: f64) {
        self.variance += times * influence * influence;
        self.downward -= times * influence.min(0.0).powi(3);
    }
}

/// An estimate of a lower bound.
#[derive(Debug, Clone, Copy, Default)]
pub struct Limit {
    pub value: f64,
    /// How far noise lifts `value` on average, when it is the greatest of several close formulas. It
    /// never counts below zero, or a table that misfits by chance would look surer than one that fits.
    pub bias: f64,
    pub moments: Moments,
}

impl Limit {
    /// The true bound lies below this with probability `tail`. For a proportion it is near Wilson's limit.
    pub fn confident(&self, tail: f64) -> f64 {
        let Moments {
            variance,
            downward,
            degrees_of_freedom,
        } = self.moments;
        let z = critical_value(tail, degrees_of_freedom);
        let step = if variance > 0.0 {
            downward / variance
        } else {
            0.0
        };
        let shift = z * step / 2.0;
        self.value - self.bias.max(0.0) - z * (shift + (variance + shift * shift).sqrt())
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
    pub fn interval(&self, range: (f64, f64), confidence: f64) -> (f64, f64) {
        let (lower, upper) = self.bounds(range);
        let variance = |side| best(side, |limit| limit.moments.variance);
        let error = variance(&self.below).max(variance(&self.above)).sqrt();
        let tail = tail_for((upper - lower) / error.max(1e-12), confidence);
        let spent = self.backstop.map_or(0.0, |_| BACKSTOP_RISK * tail);
        // Routes that cross keep their whole errors around the point where they meet.
        let end = |side: &[Limit], index: usize, bound: f64| {
            let reach =
                |limit: &Limit, tail| limit.confident(tail) - (limit.value - bound).max(0.0);
            let backstop = self.backstop.map(|pair| reach(&pair[index], spent));
            let each = (tail - spent) / side.len() as f64;
            best(side, |limit| reach(limit, each)).max(backstop.unwrap_or(f64::MIN))
        };
        (
            end(&self.below, 0, lower).clamp(range.0, lower),
            (-end(&self.above, 1, -upper)).clamp(upper, range.1),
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
