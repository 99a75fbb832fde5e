//! What a less biased and noisier estimate adds to the usual one.
//!
//! An interval holds that estimate's interval too, with its own standard error: robust bias correction (Calonico,
//! Cattaneo and Titiunik 2014). Moving an end by the correction alone would treat a noisy number as known.

use crate::algebra::matrix::{add_scaled, dot};

/// A bias `b` that falls as `rows^-r` drifts by `d = b(4^r - 1)` when the rows are quartered, so `estimate - 2d`
/// lies beyond the truth for every `r` from 0.29 up.
const OF_DRIFT: f64 = -2.0;

#[derive(Debug, Clone, Default)]
pub struct Correction {
    pub value: f64,
    /// Empty when there is nothing to correct.
    influence: Vec<f64>,
}

/// The correction for the learners' bias, from the same estimate with each quarter of the training rows.
pub fn for_drift(estimate: f64, from_quarters: &[f64]) -> f64 {
    let drifts = from_quarters.iter().map(|quarter| quarter - estimate);
    OF_DRIFT * drifts.sum::<f64>() / from_quarters.len().max(1) as f64
}

impl Correction {
    /// The weighted total of each row's part.
    pub fn of_parts(parts: Vec<f64>, shares: &[f64]) -> Self {
        Self {
            value: dot(&parts, shares),
            influence: parts,
        }
    }

    /// [`for_drift`], of estimates that come with their influences.
    pub fn of_drift(
        (estimate, influence): (f64, &[f64]),
        quarters: impl ExactSizeIterator<Item = (f64, Vec<f64>)>,
    ) -> Self {
        let (mut total, factor) = (Self::default(), OF_DRIFT / quarters.len() as f64);
        for (value, mut own) in quarters {
            add_scaled(&mut own, -1.0, influence);
            let drift = Self {
                value: value - estimate,
                influence: own,
            };
            total.add(factor, &drift);
        }
        total
    }

    pub fn is_none(&self) -> bool {
        self.influence.is_empty()
    }

    /// `self += factor * other`.
    pub fn add(&mut self, factor: f64, other: &Self) {
        self.value += factor * other.value;
        let rows = self.influence.len().max(other.influence.len());
        self.influence.resize(rows, 0.0);
        add_scaled(&mut self.influence, factor, &other.influence);
    }

    /// Each row's influence on the corrected estimate.
    pub fn added_to(&self, influence: &[f64]) -> Vec<f64> {
        let mut sum = influence.to_vec();
        add_scaled(&mut sum, 1.0, &self.influence);
        sum
    }
}

/// How far the end on `side`, −1 or 1, lies from an estimate: for sampling error, and then for the corrections.
/// Each of those is for a bias of its own, so they add up.
pub fn reaches(
    influence: &[f64],
    corrections: &[&Correction],
    side: f64,
    margin: impl Fn(&[f64]) -> f64,
) -> [f64; 2] {
    let own = margin(influence);
    let further = (corrections.iter().filter(|each| !each.is_none()))
        .map(|each| (side * each.value + margin(&each.added_to(influence)) - own).max(0.0));
    [side * own, side * further.fold(0.0, |sum, each| sum + each)]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::algebra::matrix::norm;

    #[test]
    fn each_end_holds_the_extrapolated_estimate_with_its_own_margin() {
        let influence = [3.0, 0.0];
        let quarters = [(1.4, vec![3.0, 1.0]), (1.0, vec![3.0, 3.0])];
        let drift = Correction::of_drift((1.0, &influence), quarters.into_iter());
        // Three times the estimate less twice the quarters' is 0.6, with influences 3 and −4.
        assert!((drift.value - for_drift(1.0, &[1.4, 1.0])).abs() < 1e-12);
        for (side, end) in [(-1.0, 0.6 - 5.0), (1.0, 0.6 + 5.0)] {
            let [own, further] = reaches(&influence, &[&drift], side, norm);
            assert!(own == 3.0 * side && (1.0 + own + further - end).abs() < 1e-12);
        }
    }
}
