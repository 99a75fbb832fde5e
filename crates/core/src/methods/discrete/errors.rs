//! The sampling error of an estimate that is built from conditional laws.
//!
//! Every law gets one imagined observation in each context, as heavy as the rows there, so that an empty
//! cell is not a certain one. Under weights that gives Wilson's interval on Kish's effective sample (Korn and
//! Graubard 1998). Clusters are left out one at a time (the jackknife, CR3), in closed form, with
//! Satterthwaite's degrees of freedom.

use itertools::{Itertools, izip};

use super::limit::Moments;
use super::sample::{Groups, Sample};
use crate::graph::Node;

/// The part of an estimate that comes from one law.
pub struct Law<'a> {
    /// The derivative of the estimate by the mass in each cell, context after context.
    pub slopes: &'a [f64],
    /// Cells in a context.
    pub width: usize,
    /// The stratum of a context: those that differ only in what is set share one.
    pub stratum: &'a dyn Fn(usize) -> usize,
}

/// What one cluster contributes.
#[derive(Clone, Copy, Default)]
struct Part {
    /// How far the estimate moves without it.
    shift: f64,
    /// Its share of the variance if its rows moved as one, and that share over one less its leverage.
    variance: f64,
    inflated: f64,
}

pub struct Errors<'a> {
    sample: &'a Sample,
    /// For each row, when there are no clusters.
    scores: Vec<f64>,
    parts: Vec<Part>,
    /// For each cluster, the share of the sample that lies outside it.
    outside: Vec<f64>,
    unseen: Moments,
}

impl<'a> Errors<'a> {
    pub fn new(sample: &'a Sample) -> Self {
        let masses = (sample.clusters.iter()).flat_map(|c| c.totals(sample.masses.iter().copied()));
        let masses = masses.collect_vec();
        let total: f64 = masses.iter().sum();
        Self {
            scores: vec![0.0; if masses.is_empty() { sample.rows() } else { 0 }],
            parts: vec![Part::default(); masses.len()],
            outside: (masses.iter().map(|mass| 1.0 - mass / total)).collect(),
            unseen: Moments::default(),
            sample,
        }
    }

    /// Adds a law whose cells are those of a table over `nodes`.
    pub fn add_table(&mut self, nodes: &[Node], law: &Law) {
        match self.sample.clusters {
            None => self.sample.add_scores(nodes, law.slopes, &mut self.scores),
            Some(_) => {
                let cells = self.sample.cells(nodes).into_iter();
                self.add(cells.map(|cell| cell as usize).enumerate(), law);
            }
        }
    }

    /// Adds a law of some rows, which come in order, each with its cell.
    pub fn add(&mut self, rows: impl Iterator<Item = (usize, usize)>, law: &Law) {
        match &self.sample.clusters {
            None => rows.for_each(|(row, cell)| self.scores[row] += law.slopes[cell]),
            Some(clusters) => self.leave_out(clusters, &rows.collect_vec(), law),
        }
    }

    /// Imagines one observation of this weight in a context with these slopes.
    pub fn imagine(&mut self, slopes: &[f64], weight: f64) {
        let share = 1.0 / slopes.len() as f64;
        (slopes.iter()).for_each(|slope| self.unseen.add(slope * weight, share));
    }

    /// Without a cluster that has the share h of a context and s of its stratum, the law moves 1/(1 − h)
    /// times as far as its derivative says, and counts (1 − s) times as much.
    fn leave_out(&mut self, clusters: &Groups, rows: &[(usize, usize)], law: &Law) {
        let (masses, contexts) = (&self.sample.masses, law.slopes.len() / law.width);
        let mut whole = vec![[0.0; 3]; contexts];
        let mut of_stratum = vec![0.0; contexts];
        for &(row, cell) in rows {
            let (context, slope) = (cell / law.width, law.slopes[cell]);
            let terms = izip!(&mut whole[context], [1.0, slope, slope * slope]);
            terms.for_each(|(sum, term)| *sum += masses[row] * term);
            of_stratum[(law.stratum)(context)] += masses[row];
        }
        let (mut own, mut own_stratum) = (vec![[0.0; 2]; contexts], vec![0.0; contexts]);
        for rows in rows.chunk_by(|a, b| clusters.of_row[a.0] == clusters.of_row[b.0]) {
            let cluster = clusters.of_row[rows[0].0] as usize;
            for &(row, cell) in rows {
                let context = cell / law.width;
                own[context][0] += masses[row];
                own[context][1] += masses[row] * law.slopes[cell];
                own_stratum[(law.stratum)(context)] += masses[row];
            }
            let outside = self.outside[cluster].max(f64::EPSILON);
            for context in rows.iter().map(|(_, cell)| cell / law.width) {
                let ([mass, sum], [all, sums, squares]) = (own[context], whole[context]);
                own[context] = [0.0; 2];
                if mass == 0.0 {
                    continue;
                }
                let (stratum, mean) = ((law.stratum)(context), sums / all);
                let counts = (1.0 - own_stratum[stratum] / of_stratum[stratum]) / outside;
                let (left, part) = (1.0 - mass / all, &mut self.parts[cluster]);
                part.shift += mass * mean / outside;
                if left > 1e-9 {
                    let variance = (mass * counts).powi(2) * (squares / all - mean * mean).max(0.0);
                    part.shift += (sum - mass * mean) * counts / left;
                    part.variance += variance;
                    part.inflated += variance / left;
                } else {
                    // No other cluster says what this context could have been.
                    self.imagine(
                        &law.slopes[context * law.width..][..law.width],
                        mass * counts,
                    );
                }
            }
            (rows.iter()).for_each(|(_, cell)| own_stratum[(law.stratum)(cell / law.width)] = 0.0);
        }
    }

    pub fn moments(self) -> Moments {
        let (sample, mut moments) = (self.sample, self.unseen);
        for (score, mass, square) in izip!(&self.scores, &sample.masses, &sample.squares) {
            if *square > 0.0 {
                moments.add(score * square / mass, mass * mass / square);
            }
        }
        (self.parts.iter()).for_each(|part| moments.add(part.shift, 1.0));
        // Where every derivative vanishes, as for a product of two zeros, an error of order 1/n remains.
        let total: f64 = sample.masses.iter().sum();
        moments.variance = moments.variance.max(total.powi(-2));
        if !self.parts.is_empty() {
            // With equal clusters in two arms this is Welch's formula.
            let variance: f64 = self.parts.iter().map(|part| part.variance).sum();
            let squares: f64 = self.parts.iter().map(|p| p.variance * p.inflated).sum();
            let most = (self.parts.len() - 1) as f64;
            moments.degrees_of_freedom = (variance * variance / squares).min(most).max(1.0);
        }
        moments
    }
}
