//! An estimate with each row's influence on it, and the arithmetic of such estimates.

use itertools::izip;

use super::correction::Correction;
use crate::algebra::matrix::{add_scaled, dot};

#[derive(Debug, Clone)]
pub struct Score {
    pub value: f64,
    /// For the learners' bias.
    pub drift: Correction,
    /// What a local fit at a dose would add.
    pub nearby: Correction,
    /// The estimate errs by the weighted mean of these.
    pub influence: Vec<f64>,
    /// Each row's weight on its outcome: the Riesz representer.
    pub k: Vec<f64>,
}

impl Score {
    pub fn new(value: f64, influence: Vec<f64>) -> Self {
        Self {
            value,
            drift: Correction::default(),
            nearby: Correction::default(),
            k: vec![0.0; influence.len()],
            influence,
        }
    }

    pub fn constant(value: f64, rows: usize) -> Self {
        Self::new(value, vec![0.0; rows])
    }

    /// The mean of `values` among a population, each row counting by its entry of `members`.
    pub fn mean(
        values: impl Iterator<Item = f64> + Clone,
        members: &[f64],
        weights: &[f64],
    ) -> Self {
        let size = dot(members, weights);
        let mean = izip!(values.clone(), members, weights)
            .map(|(v, m, w)| v * m * w)
            .sum::<f64>()
            / size;
        let influence =
            izip!(values, members).map(|(value, member)| member * (value - mean) / size);
        Self::new(mean, influence.collect())
    }

    /// `self + factor * other`.
    pub fn plus(mut self, factor: f64, other: &Self) -> Self {
        self.value += factor * other.value;
        self.drift.add(factor, &other.drift);
        self.nearby.add(factor, &other.nearby);
        add_scaled(&mut self.influence, factor, &other.influence);
        add_scaled(&mut self.k, factor, &other.k);
        self
    }

    pub fn times(&self, factor: f64) -> Self {
        Self::constant(0.0, self.k.len()).plus(factor, self)
    }

    pub fn shifted(mut self, by: f64) -> Self {
        self.value += by;
        self
    }

    /// A quotient, by the delta method.
    pub fn over(&self, divisor: &Self) -> Self {
        let mut quotient = self.times(divisor.value.recip());
        let factor = -quotient.value / divisor.value;
        add_scaled(&mut quotient.influence, factor, &divisor.influence);
        quotient.drift.add(factor, &divisor.drift);
        quotient
    }
}

/// The two ends of a quantity's bounds.
#[derive(Debug, Clone)]
pub struct Span {
    pub lower: Score,
    pub upper: Score,
}

impl Span {
    pub fn point(score: Score) -> Self {
        Self {
            lower: score.clone(),
            upper: score,
        }
    }

    /// The part that the data show, plus a share of the population whose mean may be anywhere in `range`.
    pub fn with_unknown(known: Score, unknown: &Score, [least, greatest]: [f64; 2]) -> Self {
        Self {
            lower: known.clone().plus(least, unknown),
            upper: known.plus(greatest, unknown),
        }
    }

    /// The lower end for a `side` of −1, and the upper for 1.
    pub fn end(&self, side: f64) -> &Score {
        if side < 0.0 { &self.lower } else { &self.upper }
    }

    /// The bounds on `own * self - other * versus`, for factors that are not negative.
    pub fn against(&self, own: f64, other: f64, versus: &Self) -> Self {
        Self {
            lower: self.lower.times(own).plus(-other, &versus.upper),
            upper: self.upper.times(own).plus(-other, &versus.lower),
        }
    }

    pub fn widened(self, factor: f64, by: &Score) -> Self {
        Self {
            lower: self.lower.plus(-factor, by),
            upper: self.upper.plus(factor, by),
        }
    }
}
