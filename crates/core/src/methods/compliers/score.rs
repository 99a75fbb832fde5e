//! Estimates that are means of scores, and Fieller's interval for the ratio of two.

use itertools::izip;

use crate::algebra::critical::critical_value;
use crate::algebra::matrix::{Matrix, add_scaled};
use crate::data::jackknife::Jackknife;

const EVERYTHING: (f64, f64) = (f64::NEG_INFINITY, f64::INFINITY);

/// How far the instrument moves some variable.
#[derive(Clone)]
pub struct Score {
    pub value: f64,
    /// How far from `value` the learners' bias may leave the truth.
    pub allowance: f64,
    /// Each row's part in its error.
    pub influence: Vec<f64>,
    /// Variance that the rows cannot show: that of rare events which happened not to occur.
    pub unseen: f64,
}

impl Score {
    pub fn times(mut self, factor: f64) -> Self {
        self.influence.iter_mut().for_each(|part| *part *= factor);
        Self {
            value: factor * self.value,
            allowance: factor * self.allowance,
            unseen: factor * factor * self.unseen,
            ..self
        }
    }

    pub fn plus(mut self, factor: f64, other: &Self) -> Self {
        add_scaled(&mut self.influence, factor, &other.influence);
        Self {
            value: self.value + factor * other.value,
            allowance: self.allowance + factor * other.allowance,
            unseen: self.unseen + factor * factor * other.unseen,
            ..self
        }
    }

    /// The least range that holds every r for which `self − r · divisor` does not differ significantly from zero,
    /// with the allowances or without. With one instrument that is the Anderson-Rubin set, so it stays valid however
    /// weak the instrument is.
    pub fn over(&self, divisor: &Self, jackknife: &Jackknife, confidence: f64) -> (f64, f64) {
        let pairs = [
            (self.value, divisor.value),
            (
                self.value + self.allowance,
                divisor.value + divisor.allowance,
            ),
        ];
        if jackknife.degrees_of_freedom == 0.0 || pairs[0].1 * pairs[1].1 <= 0.0 {
            return EVERYTHING;
        }
        let critical = critical_value((1.0 - confidence) / 2.0, jackknife.degrees_of_freedom);
        let mut hull = (f64::INFINITY, f64::NEG_INFINITY);
        for mut covariance in jackknife.covariances(&[&self.influence, &divisor.influence]) {
            izip!(0.., [self, divisor])
                .for_each(|(at, score)| covariance[(at, at)] += score.unseen);
            let spread = covariance.map(|entry| entry * critical * critical);
            for (lower, upper) in pairs.map(|pair| fieller(pair, &spread)) {
                hull = (hull.0.min(lower), hull.1.max(upper));
            }
        }
        hull
    }
}

/// The r with (top − r · bottom)² ≤ (1, −r) · spread · (1, −r)ᵀ (Fieller 1954); two half-lines count as everything.
fn fieller((top, bottom): (f64, f64), spread: &Matrix) -> (f64, f64) {
    let (ratio, leading) = (top / bottom, bottom * bottom - spread[(1, 1)]);
    if leading <= 0.0 {
        return EVERYTHING;
    }
    // In the distance from the ratio, whose terms do not cancel.
    let tilt = ratio * spread[(1, 1)] - spread[(0, 1)];
    let at_ratio = (spread[(0, 0)] - ratio * spread[(0, 1)] + ratio * tilt).max(0.0);
    let root = (tilt * tilt + leading * at_ratio).sqrt();
    (
        ratio + (tilt - root) / leading,
        ratio + (tilt + root) / leading,
    )
}
