//! Observations dealt into folds by their keys, so that the order of the rows decides nothing.

use std::ops::Range;

use itertools::Itertools;

use super::FOLDS;
use super::columns::{Columns, Covariate, mix};
use crate::data::study::Study;

/// A piece is the observations of one row that fall in one fold: a row with a count is dealt out as its
/// observations would be. Within a fold the pieces are shuffled, so any run of them is a random sample.
pub struct Folds {
    /// Each piece's row of the study.
    pub rows: Vec<u32>,
    /// Count times sampling weight, scaled to add up to the effective number of observations.
    pub weights: Vec<f32>,
    parts: Option<Vec<f64>>,
    starts: [usize; FOLDS + 1],
}

impl Folds {
    pub fn of(study: &Study, columns: &Columns) -> Self {
        let count = |row: usize| study.counts.as_ref().map_or(1, |counts| counts[row] as u64);
        let keys = &columns.keys;
        let mut dealt: [Vec<(u64, u32, u64)>; FOLDS] = Default::default();
        let clusters = (study.clusters.as_ref()).filter(|clusters| {
            // Labels that lie within clusters can be learned only from their own cluster.
            clusters.levels.len() >= FOLDS
                && !columns
                    .list
                    .iter()
                    .any(|column| is_nested(column, &clusters.codes))
        });
        if let Some(clusters) = clusters {
            let mut marks = vec![(0_u64, 0_u64); clusters.levels.len()];
            for (row, &cluster) in clusters.codes.iter().enumerate() {
                let (size, key) = &mut marks[cluster as usize];
                (*size, *key) = (
                    *size + count(row),
                    key.wrapping_add(keys[row].wrapping_mul(count(row))),
                );
            }
            let mut fold_of = vec![0; marks.len()];
            for (place, cluster) in (0..marks.len())
                .sorted_by_key(|&cluster| marks[cluster])
                .enumerate()
            {
                fold_of[cluster] = place % FOLDS;
            }
            for (row, &cluster) in clusters.codes.iter().enumerate() {
                dealt[fold_of[cluster as usize]].push((keys[row], row as u32, count(row)));
            }
        } else {
            // Dealing in the order of the treatment gives every fold its share of a rare arm.
            let order = (0..study.rows())
                .map(|row| (columns.strata[row], keys[row], row))
                .sorted_unstable();
            let (mut next, folds) = (0, FOLDS as u64);
            for (_, key, row) in order {
                for turn in 0..count(row).min(folds) {
                    let share = (count(row) - turn).div_ceil(folds);
                    let place = next + turn;
                    dealt[(place % folds) as usize].push((mix(key ^ place), row as u32, share));
                }
                next += count(row);
            }
        }
        let mut starts = [0; FOLDS + 1];
        for (fold, pieces) in dealt.iter_mut().enumerate() {
            pieces.sort_unstable();
            starts[fold + 1] = starts[fold] + pieces.len();
        }
        let pieces = || {
            dealt
                .iter()
                .flatten()
                .map(|&(_, row, share)| (row as usize, share as f64))
        };
        let weight = |row: usize| {
            study
                .sampling_weights
                .as_ref()
                .map_or(1.0, |weights| weights[row])
        };
        let moment = |power| {
            pieces()
                .map(|(row, share)| share * weight(row).powi(power))
                .sum::<f64>()
        };
        let to_effective = moment(1) / moment(2);
        Self {
            rows: pieces().map(|(row, _)| row as u32).collect(),
            weights: pieces()
                .map(|(row, share)| (share * weight(row) * to_effective) as f32)
                .collect(),
            parts: (study.counts.as_ref())
                .map(|counts| pieces().map(|(row, share)| share / counts[row]).collect()),
            starts,
        }
    }

    pub fn pieces(&self, fold: usize) -> Range<usize> {
        self.starts[fold]..self.starts[fold + 1]
    }

    /// The share of its row's observations that a piece holds.
    pub fn part_of_row(&self, piece: usize) -> f64 {
        self.parts.as_ref().map_or(1.0, |parts| parts[piece])
    }
}

/// Whether the column holds labels, each of which lies in one cluster.
fn is_nested(column: &Covariate, clusters: &[u32]) -> bool {
    let mut homes = vec![None; column.levels()];
    let is_at_home =
        |(&code, &cluster): (&u32, &u32)| *homes[code as usize].get_or_insert(cluster) == cluster;
    column.values.is_none() && column.codes.iter().zip(clusters).all(is_at_home)
}
