//! The instruments as a few groups of rows. Any grouping by the instruments alone is an instrument too.

use itertools::Itertools;

use crate::Result;
use crate::algebra::matrix::dot;
use crate::algebra::passes;
use crate::control::Control;
use crate::data::study::{Coded, count_distinct, quantiles};
use crate::data::table::Values;
use crate::program::WEAK;
use crate::regression::first_stage::Location;
use crate::regression::frame::Frame;

/// Cuts for each number of groups. The outer groups are small, because the extremes set the bounds.
const CUTS: [&[f64]; 5] = [
    &[0.05, 0.2, 0.5, 0.8, 0.95],
    &[0.1, 0.3, 0.7, 0.9],
    &[0.15, 0.5, 0.85],
    &[0.3, 0.7],
    &[0.5],
];
/// The program has a variable for each level, and each level of each group.
const MOST_CELLS: usize = 12;
const LEAST_ROWS: f64 = 10.0;
const ROWS_PER_COVARIATE_TERM: f64 = 5.0;
/// With more terms than this and weak instruments, a fitted ranking would mostly sort noise.
const MANY_TERMS: usize = 10;

pub struct Groups {
    pub of_row: Vec<u32>,
    pub shares: Vec<f64>,
    /// Whether values of the instruments were merged.
    pub is_coarse: bool,
}

impl Groups {
    pub fn of(frame: &Frame, levels: usize, control: &Control) -> Result<Self> {
        let single = || {
            Self::new(
                frame,
                &vec![0.0; frame.rows()],
                !frame.instruments.is_empty(),
            )
        };
        if frame.instruments.is_empty() {
            return Ok(single());
        }
        let most = (MOST_CELLS / levels).max(2);
        let needed = (LEAST_ROWS + ROWS_PER_COVARIATE_TERM * (frame.covariates.len() - 1) as f64)
            / frame.sampling.effective;
        let least = |groups: &Self| groups.shares.iter().copied().fold(1.0, f64::min);
        let combinations = frame.instruments.combinations();
        let values = count_distinct(&combinations, most + 1);
        if values <= most {
            let groups = Self::new(frame, &combinations, false);
            if least(&groups) >= needed
                || values == 2 && least(&groups) * frame.sampling.effective >= LEAST_ROWS
            {
                return Ok(groups);
            }
        }

        let location = Location::fit(frame, control)?;
        let (signal, terms) = (location.signal.row(0), location.signal.columns());
        let noise = location
            .residuals
            .row(0)
            .iter()
            .zip(frame.weights())
            .map(|(v, share)| v * v * share)
            .sum::<f64>();
        if terms > MANY_TERMS
            && dot(signal, signal) * frame.sampling.effective < WEAK * noise * terms as f64
        {
            return Ok(single());
        }
        let pull = passes::per_row(frame.rows(), 1, control, |rows| {
            location.of_instruments_alone(&frame.instruments.values.slice(rows))
        })?;
        // Rounding keeps equal instruments equal, whatever block of rows they were computed in.
        let pull = pull.map(|value| (value * 1e9).round());
        let cut = |probabilities: &[f64]| {
            let cuts = quantiles(pull.row(0), frame.weights(), probabilities);
            // Ties at a high cut go above it, so that a lump at either end can be a group.
            let above = |value: f64| {
                cuts.iter()
                    .zip(probabilities)
                    .filter(|(cut, p)| value > **cut || value == **cut && **p > 0.5)
                    .count() as f64
            };
            Self::new(
                frame,
                &pull.row(0).iter().map(|&value| above(value)).collect_vec(),
                true,
            )
        };
        let candidates = CUTS.into_iter().filter(|cuts| cuts.len() < most).map(cut);
        Ok(candidates
            .into_iter()
            .find(|groups| least(groups) >= needed)
            .unwrap_or_else(single))
    }

    fn new(frame: &Frame, keys: &[f64], is_coarse: bool) -> Self {
        let Coded { codes, levels } = Coded::of(&Values::Numbers(keys.to_vec()));
        let mut shares = vec![0.0; levels.len()];
        codes
            .iter()
            .zip(frame.weights())
            .for_each(|(&code, share)| shares[code as usize] += share);
        Self {
            of_row: codes,
            shares,
            is_coarse,
        }
    }

    pub fn len(&self) -> usize {
        self.shares.len()
    }
}
