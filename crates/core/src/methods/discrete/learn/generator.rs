//! Rows drawn from the distribution under an intervention.

use itertools::Itertools;
use rand::RngExt;

use super::Distribution;
use crate::Result;
use crate::graph::Node;
use crate::methods::discrete::sample::State;
use crate::random::{Stream, stream};
use crate::spec::Assignment;

/// Draws a block of rows at a time, one variable after another.
pub struct Generator {
    scopes: Vec<Vec<Node>>,
    sizes: Vec<usize>,
    over: Vec<Node>,
    /// For each table, the running totals of each context's probabilities.
    cumulative: Vec<Vec<f64>>,
    state: State,
    rng: Stream,
    /// The last block: levels by node, then by row.
    columns: Vec<Vec<u16>>,
}

impl Distribution {
    /// The same seed and block sizes give the same rows.
    pub fn generator(&self, intervention: &Assignment, seed: u64) -> Result<Generator> {
        let state = self.intervene(intervention)?;
        Ok(Generator::new(self, state, stream(seed, "samples", &[])))
    }
}

impl Generator {
    pub(super) fn new(model: &Distribution, state: State, rng: Stream) -> Self {
        let mut cumulative = model.tables.clone();
        for (table, scope) in cumulative.iter_mut().zip(&model.scopes) {
            for context in table.chunks_mut(model.sizes[scope[scope.len() - 1]]) {
                (1..context.len()).for_each(|level| context[level] += context[level - 1]);
            }
        }
        Self {
            scopes: model.scopes.clone(),
            sizes: model.sizes.clone(),
            over: model.over.clone(),
            columns: vec![Vec::new(); state.len()],
            cumulative,
            state,
            rng,
        }
    }

    /// The next rows: for each of [`Distribution::variables`], indices into its levels.
    pub fn block(&mut self, rows: usize) -> Vec<&[u16]> {
        self.draw(rows, |_, _, _| {});
        self.over
            .iter()
            .map(|&node| &self.columns[node][..])
            .collect_vec()
    }

    /// Draws the rows, telling `visit` of each table, row and the cell that it fell in.
    pub(super) fn draw(&mut self, rows: usize, mut visit: impl FnMut(usize, usize, usize)) {
        for (column, &level) in self.columns.iter_mut().zip(&self.state) {
            column.resize(rows, level as u16);
        }
        let mut contexts = vec![0_u32; rows];
        for (table, scope) in self.scopes.iter().enumerate() {
            let (node, size) = (scope[scope.len() - 1], self.sizes[scope[scope.len() - 1]]);
            contexts.fill(0);
            for &parent in &scope[..scope.len() - 1] {
                let (levels, size) = (&self.columns[parent], self.sizes[parent] as u32);
                for (context, &level) in contexts.iter_mut().zip(levels) {
                    *context = *context * size + u32::from(level);
                }
            }
            for (row, (slot, &context)) in self.columns[node].iter_mut().zip(&contexts).enumerate()
            {
                let start = context as usize * size;
                let uniform: f64 = self.rng.random();
                let totals = &self.cumulative[table][start..start + size - 1];
                let level = totals.partition_point(|&total| total <= uniform);
                *slot = level as u16;
                visit(table, row, start + level);
            }
        }
    }
}
