//! Treatments that pile up on some values, as years of schooling do at 12 and spending does at 0.
//!
//! Rows on a heap hide their rank, so what a first stage leaves is not their type, and a model built
//! on it is badly biased. We then use the instruments alone, as two-stage least squares does, at
//! the price of assuming one response for everyone.

use itertools::Itertools;

use crate::algebra::passes::Rows;
use crate::data::study::{Coded, count_distinct};
use crate::data::table::Values;
use crate::program::WEAK;
use crate::regression::basis::Basis;
use crate::regression::frame::Frame;
use crate::regression::partialled::Partialled;

const LEAST_SHARE: f64 = 0.05;
const LEAST_ROWS: f64 = 10.0;
/// Smooth counts never reach this multiple of both neighbours.
const TOWERS_BY: f64 = 2.5;
const GLANCE: usize = 1_000;

pub fn has_heaps(frame: &Frame) -> bool {
    let least = LEAST_SHARE.max(LEAST_ROWS / frame.sampling.effective);
    frame.causes.values.each_row().any(|values| {
        let glance = values
            .iter()
            .copied()
            .step_by(values.len().div_ceil(GLANCE))
            .collect_vec();
        if count_distinct(&glance, GLANCE) == glance.len()
            && frame.sampling.observations == values.len() as f64
        {
            return false;
        }
        let Coded { codes, levels } = Coded::of(&Values::Numbers(values.to_vec()));
        let mut weights = vec![0.0; levels.len() + 2];
        codes
            .iter()
            .zip(frame.weights())
            .for_each(|(&code, share)| weights[code as usize + 1] += share);
        levels.len() < crate::methods::convex::FEWEST_FOR_CURVE
            || weights.iter().tuple_windows().any(|(below, &own, above)| {
                own >= least && own > TOWERS_BY * f64::max(*below, *above)
            })
    })
}

/// The highest level of the response whose every combination the instruments move strongly.
/// The response's terms are the features from `first` on. Straight lines always count: the interval allows for their weakness.
pub fn well_instrumented_level(
    adjusted: &Partialled,
    responses: &Basis,
    first: usize,
    instruments: Rows,
    observations: f64,
) -> usize {
    let instruments = adjusted.factor(instruments).whitener();
    let is_strong = |level: &usize| {
        let own = adjusted
            .factor(first..first + responses.count_up_to(*level))
            .whitener();
        let correlations = own.times(&adjusted.gram).cross(&instruments);
        let explained = correlations
            .cross(&correlations)
            .eigen()
            .0
            .first()
            .copied()
            .unwrap_or(0.0);
        let spare = (instruments.rows() + 1).saturating_sub(own.rows());
        spare > 0 && explained * observations > WEAK * spare as f64 * (1.0 - explained)
    };
    (2..=responses.top_level())
        .take_while(is_strong)
        .last()
        .unwrap_or(1)
}
