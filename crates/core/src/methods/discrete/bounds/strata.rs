//! The table of each stratum, and copies of it shaken by sampling noise.

use itertools::Itertools;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::layout::Layout;
use super::types::Grid;
use crate::methods::discrete::sample::{Sample, typical_weight};
use crate::random::{Stream, stream};

pub struct Strata<'a> {
    sample: &'a Sample,
    /// The sample's rows in each stratum.
    pub members: Vec<Vec<u32>>,
    /// Each row's stratum.
    pub of_row: Vec<u32>,
    /// Each row's cell in its stratum's table.
    pub cells: Vec<u32>,
    /// How many pairs of shaken copies each table gets.
    pairs: usize,
    /// For each pair, a multiplier for each cluster.
    multipliers: Option<Vec<Vec<f64>>>,
}

pub struct Table {
    counts: Vec<f64>,
    cells_per_arm: usize,
    pub mass: f64,
    /// Of each arm.
    pub shares: Vec<f64>,
    /// Of each cell within its arm.
    pub probabilities: Vec<f64>,
}

impl Table {
    fn new(counts: Vec<f64>, cells_per_arm: usize) -> Self {
        let totals: Vec<f64> = (counts.chunks(cells_per_arm).map(|arm| arm.iter().sum())).collect();
        let mass: f64 = totals.iter().sum();
        let within = |(cell, count): (usize, &f64)| {
            count / totals[cell / cells_per_arm].max(f64::MIN_POSITIVE)
        };
        Self {
            probabilities: counts.iter().enumerate().map(within).collect(),
            shares: totals.iter().map(|total| total / mass).collect(),
            counts,
            cells_per_arm,
            mass,
        }
    }

    /// The probabilities after `noise` times `scale` is added to the counts.
    pub fn shaken(&self, noise: &[f64], scale: f64) -> Vec<f64> {
        let mut counts = (self.counts.iter().zip(noise))
            .map(|(count, noise)| (count + scale * noise).max(0.0))
            .collect_vec();
        let arms = counts.chunks_mut(self.cells_per_arm);
        for (shaken, original) in arms.zip(self.counts.chunks(self.cells_per_arm)) {
            if shaken.iter().all(|&c| c == 0.0) || original.iter().all(|&c| c == 0.0) {
                shaken.copy_from_slice(original);
            }
        }
        Self::new(counts, self.cells_per_arm).probabilities
    }

    /// The squared distance from these probabilities to `other`.
    pub fn distance(&self, other: &[f64]) -> f64 {
        let pairs = self.probabilities.iter().zip(other);
        pairs.map(|(a, b)| (a - b).powi(2)).sum()
    }
}

impl<'a> Strata<'a> {
    pub fn new(sample: &'a Sample, layout: &Layout, grid: &Grid, seed: u64) -> Self {
        let groups = sample.strata(&layout.strata);
        let mut members = vec![Vec::new(); groups.count];
        (groups.of_row.iter().zip(0..)).for_each(|(&group, row)| members[group as usize].push(row));
        // Large tables and many strata average out their own noise, and need fewer copies.
        let pairs =
            (300.0 / grid.cells() as f64 / (groups.count as f64).sqrt()).clamp(2.0, 32.0) as usize;
        let multipliers = sample.clusters.as_ref().map(|clusters| {
            let draw = |pair| stream(seed, "clusters", &[pair]).sample_iter(StandardNormal);
            (0..pairs)
                .map(|pair| draw(pair).take(clusters.count).collect())
                .collect()
        });
        Self {
            cells: sample.cells(&layout.nodes()),
            of_row: groups.of_row,
            sample,
            members,
            pairs,
            multipliers,
        }
    }

    fn totals(&self, stratum: usize, cells: usize, of_row: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut totals = vec![0.0; cells];
        for &row in &self.members[stratum] {
            totals[self.cells[row as usize] as usize] += of_row(row as usize);
        }
        totals
    }

    pub fn table(&self, stratum: usize, grid: &Grid) -> Table {
        let counts = self.totals(stratum, grid.cells(), |row| self.sample.masses[row]);
        Table::new(counts, grid.cells_per_arm)
    }

    /// The weight of a typical observation in each arm.
    pub fn weights(&self, stratum: usize, grid: &Grid) -> Vec<f64> {
        let [masses, squares] = [&self.sample.masses, &self.sample.squares]
            .map(|of_row| self.totals(stratum, grid.cells(), |row| of_row[row]));
        let arms = (masses.chunks(grid.cells_per_arm)).zip(squares.chunks(grid.cells_per_arm));
        arms.map(|(masses, squares)| typical_weight(masses, squares))
            .collect()
    }

    /// Draws of the sampling error in the stratum's counts, with one imagined observation in each arm.
    pub fn noise(&self, stratum: usize, grid: &Grid, rng: &mut Stream) -> Vec<Vec<f64>> {
        let (sample, cells) = (self.sample, grid.cells());
        let is_simple = f64::from(sample.clusters.is_none());
        let variances = self.totals(stratum, cells, |row| is_simple * sample.squares[row]);
        let draw = |pair: usize| {
            let mut noise = match (&sample.clusters, &self.multipliers) {
                (Some(clusters), Some(multipliers)) => self.totals(stratum, cells, |row| {
                    sample.masses[row] * multipliers[pair][clusters.of_row[row] as usize]
                }),
                _ => vec![0.0; cells],
            };
            for (noise, variance) in noise.iter_mut().zip(&variances) {
                let error = (variance + 1.0 / grid.cells_per_arm as f64).sqrt();
                *noise += error * rng.sample::<f64, _>(StandardNormal);
            }
            noise
        };
        (0..self.pairs).map(draw).collect()
    }
}
