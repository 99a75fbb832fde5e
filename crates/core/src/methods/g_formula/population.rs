//! Simulated individuals, and the replicates that measure sampling error.
//!
//! Replicate 0 is the whole sample. Each later one nearly leaves out one group of rows: a
//! delete-a-group jackknife. Every replicate reuses the same random draws.

use crate::algebra::matrix::{Matrix, multiply};
use crate::methods::nodes::{Nodes, draw_rows};
use crate::random::Stream;

/// The share of its weight that a group loses. Some is kept, so that no rare label vanishes.
pub const LEFT_OUT: f64 = 0.95;
const DRAWS_PER_ROW: usize = 2;
const LEAST_DRAWS: usize = 4_096;
const MOST_DRAWS: usize = 65_536;

/// How many individuals to simulate: the same number of copies of each row, where that is affordable.
pub fn size(nodes: &Nodes) -> usize {
    let rows = nodes.sampling.observations as usize;
    let copies = LEAST_DRAWS.div_ceil(rows).max(DRAWS_PER_ROW);
    rows.saturating_mul(copies).min(MOST_DRAWS)
}

/// A row of the data for each individual.
pub struct Donors {
    pub rows: Vec<usize>,
    /// For each group, the individuals whose rows are in it, and the weight that each keeps without it.
    kept: Vec<Vec<(usize, f64)>>,
}

impl Donors {
    pub fn draw(nodes: &Nodes, rng: &mut Stream) -> Self {
        let rows = draw_rows(&nodes.sampling.weights, size(nodes), rng);
        let mut group_of = vec![0; nodes.sampling.rows()];
        for (group, members) in nodes.groups.members.iter().enumerate() {
            members.iter().for_each(|&row| group_of[row] = group);
        }
        let mut kept = vec![Vec::new(); nodes.groups.members.len()];
        for (individual, &row) in rows.iter().enumerate() {
            kept[group_of[row]].push((individual, 1.0 - LEFT_OUT * nodes.groups.exposure[row]));
        }
        Self { rows, kept }
    }

    /// Each individual's weight in this replicate, up to a factor.
    pub fn weights(&self, replicate: usize) -> Vec<f64> {
        let mut weights = vec![1.0; self.rows.len()];
        if let Some(group) = replicate.checked_sub(1) {
            (self.kept[group].iter()).for_each(|&(individual, kept)| weights[individual] = kept);
        }
        weights
    }
}

pub struct Population {
    pub replicate: usize,
    /// A row for each variable and a column for each individual.
    pub values: Matrix,
    weights: Vec<f64>,
    /// The largest share of individuals for whom some regression had no answer.
    pub undetermined: f64,
}

impl Population {
    /// Individuals who start as copies of their donors' rows, `values`.
    pub fn new(values: Matrix, donors: &Donors, replicate: usize) -> Self {
        Self {
            replicate,
            values,
            weights: donors.weights(replicate),
            undetermined: 0.0,
        }
    }

    pub fn reweigh(&mut self, factors: &[f64]) {
        multiply(&mut self.weights, factors);
    }

    pub fn weights(&self) -> Vec<f64> {
        normalised(self.weights.clone())
    }
}

pub fn normalised(mut weights: Vec<f64>) -> Vec<f64> {
    let factor = weights.iter().sum::<f64>().recip();
    weights.iter_mut().for_each(|weight| *weight *= factor);
    weights
}
