//! Estimates that are means of scores, and Fieller's interval for the ratio of two.

use itertools::izip;

use crate::algebra::critical::critical_value;
use crate::algebra::matrix::{Matrix, add_scaled};
use crate::data::jackknife::Jackknife;
use crate::regression::correction::Correction;

const EVERYTHING: (f64, f64) = (f64::NEG_INFINITY, f64::INFINITY);

/// How far the instrument moves some variable.
#[derive(Clone)]
pub struct Score {
    pub value: f64,
    /// For the learners' bias.
    pub drift: Correction,
    /// Each row's part in its error.
    pub influence: Vec<f64>,
    /// Variance that the rows cannot show: that of rare events which happened not to occur.
    pub unseen: f64,
}

impl Score {
    /// From the estimate and its influences in each of the learners' versions.
    pub fn of_versions(mut versions: impl ExactSizeIterator<Item = (f64, Vec<f64>)>) -> Self {
        let (value, influence) = versions.next().expect("there is a version");
        Self {
            drift: Correction::of_drift((value, &influence), versions),
            unseen: 0.0,
            value,
            influence,
        }
    }

    pub fn times(&self, factor: f64) -> Self {
        Self::of_versions([(0.0, vec![0.0; self.influence.len()])].into_iter()).plus(factor, self)
    }

    pub fn plus(mut self, factor: f64, other: &Self) -> Self {
        add_scaled(&mut self.influence, factor, &other.influence);
        self.drift.add(factor, &other.drift);
        self.value += factor * other.value;
        self.unseen += factor * factor * other.unseen;
        self
    }

    /// The least range that holds every r for which `self − r · divisor` does not differ significantly from zero,
    /// with the drift corrected or not. With one instrument that is the Anderson-Rubin set, so it stays valid however
    /// weak the instrument is.
    pub fn over(&self, divisor: &Self, jackknife: &Jackknife, confidence: f64) -> (f64, f64) {
        let both = [self, divisor];
        let corrected = both.map(|score| score.value + score.drift.value);
        if jackknife.degrees_of_freedom == 0.0 || divisor.value * corrected[1] <= 0.0 {
            return EVERYTHING;
        }
        let critical = critical_value((1.0 - confidence) / 2.0, jackknife.degrees_of_freedom);
        let mut hull = (f64::INFINITY, f64::NEG_INFINITY);
        let mut hold = |values: [f64; 2], influences: [&[f64]; 2]| {
            for mut covariance in jackknife.covariances(&influences) {
                izip!(0.., both).for_each(|(at, score)| covariance[(at, at)] += score.unseen);
                let (lower, upper) = fieller(
                    values.into(),
                    &covariance.map(|entry| entry * critical * critical),
                );
                hull = (hull.0.min(lower), hull.1.max(upper));
            }
        };
        hold(
            both.map(|score| score.value),
            both.map(|score| &score.influence[..]),
        );
        if both.iter().any(|score| !score.drift.is_none()) {
            let [top, bottom] = both.map(|score| score.drift.added_to(&score.influence));
            hold(corrected, [&top, &bottom]);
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
