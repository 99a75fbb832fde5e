//! The rows as small integers with masses.

use itertools::Itertools;

use crate::data::study::{Study, find_level};
use crate::graph::{Graph, Node};
use crate::spec::{Assignment, Level};
use crate::{Result, threads};

/// Rows are tabulated this many at a time, so that their cell numbers stay in cache.
const BLOCK: usize = 4096;

/// A level for each node, of which only some may matter.
pub type State = Vec<usize>;

pub struct Sample {
    /// By node. A level that the subgroup lacks is still a level.
    pub levels: Vec<Vec<Level>>,
    pub sizes: Vec<usize>,
    columns: Vec<Vec<u16>>,
    /// Count times weight, scaled so that the total is the effective number of observations.
    pub masses: Vec<f64>,
    /// The sum of squared weights of the observations that each row stands for.
    pub squares: Vec<f64>,
    pub clusters: Option<Groups>,
}

/// A partition of the rows into groups numbered from zero, none empty.
pub struct Groups {
    pub of_row: Vec<u32>,
    pub count: usize,
}

impl Groups {
    /// Groups rows by key, numbered in the keys' order so that the order of rows does not matter.
    fn by(keys: impl Iterator<Item = u64> + Clone) -> Self {
        let distinct: foldhash::HashSet<u64> = keys.clone().collect();
        let numbers: foldhash::HashMap<u64, u32> = distinct.into_iter().sorted().zip(0..).collect();
        Self {
            of_row: keys.map(|key| numbers[&key]).collect(),
            count: numbers.len(),
        }
    }

    /// The total of `values`, one for each row, in each group.
    pub fn totals(&self, values: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut totals = vec![0.0; self.count];
        (self.of_row.iter().zip(values))
            .for_each(|(&group, value)| totals[group as usize] += value);
        totals
    }
}

impl Sample {
    pub fn new(study: &Study, graph: &Graph) -> Result<Self> {
        let code = |node| {
            let coded = study.coded_among_all(graph.name(node))?;
            Ok((
                coded.levels,
                coded.codes.iter().map(|&code| code as u16).collect_vec(),
            ))
        };
        let (levels, columns): (Vec<_>, Vec<_>) = threads::each(graph.names().len(), code)?
            .into_iter()
            .unzip();
        let factors = |column: &Option<Vec<f64>>| match column {
            Some(column) => column.clone(),
            None => vec![1.0; columns[0].len()],
        };
        let (counts, mut weights) = (factors(&study.counts), factors(&study.sampling_weights));
        let moment = |weights: &[f64], power| -> f64 {
            let terms = counts.iter().zip(weights);
            terms
                .map(|(count, weight)| count * weight.powi(power))
                .sum()
        };
        if study.sampling_weights.is_some() {
            // Dividing by the largest first keeps the squares from overflowing or vanishing.
            let largest = weights.iter().copied().fold(0.0, f64::max);
            weights.iter_mut().for_each(|weight| *weight /= largest);
            let scale = moment(&weights, 1) / moment(&weights, 2);
            weights.iter_mut().for_each(|weight| *weight *= scale);
        }
        let clusters = study.clusters.as_ref().map(|clusters| Groups {
            of_row: clusters.codes.clone(),
            count: clusters.levels.len(),
        });
        let masses = counts
            .iter()
            .zip(&weights)
            .map(|(n, w)| n * w)
            .collect_vec();
        Ok(Self {
            sizes: levels.iter().map(Vec::len).collect(),
            squares: masses.iter().zip(&weights).map(|(m, w)| m * w).collect(),
            levels,
            columns,
            masses,
            clusters,
        })
    }

    pub fn rows(&self) -> usize {
        self.masses.len()
    }

    /// The state that gives `treatments` the levels of an intervention listed in the same order.
    pub fn state(&self, treatments: &[Node], at: &Assignment, field: &str) -> Result<State> {
        let mut state = vec![0; self.sizes.len()];
        for (&node, (name, level)) in treatments.iter().zip(at) {
            state[node] = find_level(&self.levels[node], level, &format!("{field}.{name}"))?;
        }
        Ok(state)
    }

    /// Calls `visit` with blocks of rows and their cells in a table over `nodes`, the last fastest.
    fn visit_cells(&self, nodes: &[Node], mut visit: impl FnMut(std::ops::Range<usize>, &[u32])) {
        // Sixteen-bit arithmetic vectorises much better, so it takes as many nodes as it can hold.
        let (narrow, wide) = nodes.split_at(self.longest_prefix(nodes, 1 << 16));
        let (mut shorts, mut buffer) = ([0_u16; BLOCK], [0_u32; BLOCK]);
        for start in (0..self.rows()).step_by(BLOCK) {
            let rows = start..self.rows().min(start + BLOCK);
            shorts.fill(0);
            for &node in narrow {
                let size = self.sizes[node] as u16;
                for (cell, &code) in shorts.iter_mut().zip(&self.columns[node][rows.clone()]) {
                    *cell = *cell * size + code;
                }
            }
            let cells = &mut buffer[..rows.len()];
            (cells.iter_mut().zip(&shorts)).for_each(|(cell, &short)| *cell = short.into());
            for &node in wide {
                let size = self.sizes[node] as u32;
                for (cell, &code) in cells.iter_mut().zip(&self.columns[node][rows.clone()]) {
                    *cell = *cell * size + u32::from(code);
                }
            }
            visit(rows, cells);
        }
    }

    /// How many of the first `nodes` make a table of at most so many cells.
    fn longest_prefix(&self, nodes: &[Node], cells: usize) -> usize {
        let fits = |&length: &usize| cells_of(&nodes[..length], &self.sizes) <= cells;
        (1..=nodes.len()).take_while(fits).count()
    }

    /// Each row's cell in a table over `nodes`.
    pub fn cells(&self, nodes: &[Node]) -> Vec<u32> {
        let mut all = Vec::with_capacity(self.rows());
        self.visit_cells(nodes, |_, cells| all.extend_from_slice(cells));
        all
    }

    /// The table over `nodes` of `masses`, which has one entry for each row.
    pub fn tabulate(&self, nodes: &[Node], masses: &[f64]) -> Vec<f64> {
        let mut table = vec![0.0; cells_of(nodes, &self.sizes)];
        self.visit_cells(nodes, |rows, cells| {
            (cells.iter().zip(&masses[rows])).for_each(|(&cell, m)| table[cell as usize] += m);
        });
        table
    }

    /// Adds to each row's score the entry of its cell in a table over `nodes`.
    pub fn add_scores(&self, nodes: &[Node], table: &[f64], scores: &mut [f64]) {
        self.visit_cells(nodes, |rows, cells| {
            (cells.iter().zip(&mut scores[rows])).for_each(|(&cell, s)| *s += table[cell as usize]);
        });
    }

    /// The combinations of `nodes` that occur, however many there could be.
    pub fn strata(&self, nodes: &[Node]) -> Groups {
        let mut strata = Groups {
            of_row: vec![0; self.rows()],
            count: 1,
        };
        let mut rest = nodes;
        while !rest.is_empty() {
            let length = self.longest_prefix(rest, u32::MAX as usize);
            let cells = self.cells(&rest[..length]);
            let keys = strata.of_row.iter().zip(&cells);
            strata = Groups::by(keys.map(|(&old, &cell)| u64::from(old) << 32 | u64::from(cell)));
            rest = &rest[length..];
        }
        strata
    }
}

/// The weight of a typical observation in some cells, by the share of mass that such observations hold.
pub fn typical_weight(masses: &[f64], squares: &[f64]) -> f64 {
    match masses.iter().sum() {
        0.0 => 1.0,
        mass => squares.iter().sum::<f64>() / mass,
    }
}

/// The number of cells in a table over `nodes`, or `usize::MAX` if that overflows.
pub fn cells_of(nodes: &[Node], sizes: &[usize]) -> usize {
    (nodes.iter()).fold(1, |cells, &node| cells.saturating_mul(sizes[node]))
}

/// The level of each of `nodes` in one cell of their table.
pub fn levels_in(mut cell: usize, nodes: &[Node], sizes: &[usize]) -> Vec<usize> {
    let mut levels = vec![0; nodes.len()];
    for (level, &node) in levels.iter_mut().zip(nodes).rev() {
        (cell, *level) = (cell / sizes[node], cell % sizes[node]);
    }
    levels
}

/// The cell of a table over `nodes` in which `state` falls.
pub fn cell_at(state: &[usize], nodes: &[Node], sizes: &[usize]) -> usize {
    (nodes.iter()).fold(0, |cell, &node| cell * sizes[node] + state[node])
}
