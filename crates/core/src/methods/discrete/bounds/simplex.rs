//! The least mean payoff over mixtures of types that reproduce a table, by column generation.
//!
//! Missing a cell's probability is allowed at a price, so there is always a solution: with no payoff
//! it measures how far the table is from the model, and with high prices it is the sharp bound. The
//! value comes from dual prices that no type undercuts, so it is a valid bound whatever the basis.
//! Library solvers add rows to a solved problem but not columns, hence this small dense one.

use itertools::Itertools;

use super::types::{Class, Grid, Search, Type};
use crate::Error;
use crate::algebra::matrix::{add_scaled, dot};
use crate::control::Control;

const TOLERANCE: f64 = 1e-9;
const SMALLEST_PIVOT: f64 = 1e-7;
/// A misfit below this is rounding.
pub const NO_MISFIT: f64 = 1e-7;
const MOST_SEARCH_STEPS: usize = 20_000_000;

/// Why a solve ended early.
#[derive(Debug)]
pub enum Halt {
    /// The solver gave up.
    Stalled,
    Failed(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

#[derive(Clone)]
enum Source {
    Misfit(usize),
    Type(Type),
}

/// A basic column. A negated type is a bundle of misfits, which keeps an old basis feasible for a new table.
#[derive(Clone)]
struct Column {
    source: Source,
    sign: f64,
}

/// The rows are the grid's cells, then one that makes the mixture's weights add up to 1.
#[derive(Clone)]
pub struct Simplex<'a> {
    grid: &'a Grid<'a>,
    classes: &'a [Class],
    control: &'a Control,
    /// Each arm's share of the stratum, and the price of a unit of misfit in each row.
    shares: Vec<f64>,
    penalties: Vec<f64>,
    basis: Vec<Column>,
    /// The basis's inverse, row by row.
    inverse: Vec<f64>,
    weights: Vec<f64>,
    prices: Vec<f64>,
    is_priced: bool,
    /// Types found lately, with their costs.
    pool: Vec<(Type, f64)>,
}

impl<'a> Simplex<'a> {
    pub fn new(grid: &'a Grid, classes: &'a [Class], control: &'a Control) -> Self {
        let mut simplex = Self {
            grid,
            classes,
            control,
            shares: Vec::new(),
            penalties: Vec::new(),
            basis: Vec::new(),
            inverse: Vec::new(),
            weights: Vec::new(),
            prices: Vec::new(),
            is_priced: false,
            pool: Vec::new(),
        };
        simplex.restart();
        simplex
    }

    fn rows(&self) -> usize {
        self.grid.cells() + 1
    }

    fn restart(&mut self) {
        let rows = self.rows();
        let misfit = |row| Column {
            source: Source::Misfit(row),
            sign: 1.0,
        };
        self.basis = (0..rows).map(misfit).collect();
        self.inverse = (0..rows * rows)
            .map(|at| f64::from(at % (rows + 1) == 0))
            .collect();
        self.is_priced = false;
    }

    /// Sets each arm's share and its price of misfit. A price of zero leaves the arm free.
    pub fn set_costs(&mut self, shares: &[f64], penalties: &[f64]) {
        shares.clone_into(&mut self.shares);
        let cells = 0..self.grid.cells();
        self.penalties = cells.map(|cell| penalties[self.grid.arm(cell)]).collect();
        self.penalties.push(2.0 + penalties.iter().sum::<f64>());
        let pool = std::mem::take(&mut self.pool).into_iter();
        self.pool = pool.map(|(kind, _)| self.costed(kind)).collect();
        self.is_priced = false;
    }

    fn costed(&self, kind: Type) -> (Type, f64) {
        let cost = dot(&self.arm_costs(&kind).collect_vec(), &self.shares);
        (kind, cost)
    }

    fn arm_costs<'s>(&'s self, kind: &'s Type) -> impl Iterator<Item = f64> + 's {
        let costs = &self.classes[kind.class].costs;
        kind.cells.iter().map(|&cell| costs[cell as usize])
    }

    fn entries<'s>(&self, source: &'s Source) -> impl Iterator<Item = usize> + Clone + use<'s> {
        let (cells, last): (&[u16], _) = match source {
            Source::Misfit(row) => (&[], *row),
            Source::Type(kind) => (&kind.cells, self.grid.cells()),
        };
        cells.iter().map(|&cell| cell as usize).chain([last])
    }

    fn cost(&self, column: &Column) -> f64 {
        match &column.source {
            Source::Type(kind) if column.sign > 0.0 => self
                .arm_costs(kind)
                .zip(&self.shares)
                .map(|(c, s)| c * s)
                .sum(),
            source => self.entries(source).map(|row| self.penalties[row]).sum(),
        }
    }

    /// The optimum for `table`, which holds each cell's probability within its arm.
    pub fn solve(&mut self, table: &[f64]) -> Result<f64, Halt> {
        // Tables have many zeros and ties. A tiny irregular nudge keeps the pivots from cycling.
        let nudge = |row: usize| {
            1e-11 * (1.0 + ((row + 2) as f64).sqrt().fract() + (row as f64).sin().abs())
        };
        let targets = table.iter().chain(&[1.0]).enumerate();
        let targets = targets.map(|(row, p)| p + nudge(row)).collect_vec();
        for _ in 0..2 {
            if self.optimise(&targets)? && self.is_certified(&targets) {
                return Ok(self.value_at(table));
            }
            self.restart();
        }
        Err(Halt::Stalled)
    }

    /// A lower bound on the optimum for any table, exact for the last one solved.
    pub fn value_at(&self, table: &[f64]) -> f64 {
        dot(&self.prices, table) + self.prices[table.len()]
    }

    /// The derivative of the optimum by each cell's probability.
    pub fn prices(&self) -> &[f64] {
        &self.prices[..self.grid.cells()]
    }

    fn mixture(&self) -> impl Iterator<Item = (&Type, f64)> {
        let columns = self.basis.iter().zip(&self.weights);
        columns.filter_map(|(column, weight)| match &column.source {
            Source::Type(kind) => Some((kind, column.sign * weight)),
            Source::Misfit(_) => None,
        })
    }

    /// The table that the optimal mixture gives.
    pub fn fitted(&self) -> Vec<f64> {
        let mut table = vec![0.0; self.grid.cells()];
        for (kind, weight) in self.mixture() {
            kind.cells
                .iter()
                .for_each(|&cell| table[cell as usize] += weight);
        }
        table
    }

    /// The derivative of the optimum by each arm's share.
    pub fn payoff_by_arm(&self) -> Vec<f64> {
        let mut payoffs = vec![0.0; self.grid.arms];
        for (kind, weight) in self.mixture() {
            (payoffs.iter_mut().zip(self.arm_costs(kind))).for_each(|(p, c)| *p += weight * c);
        }
        payoffs
    }

    /// Whether the optimal mixture reproduces every arm that is not free.
    pub fn fits(&self) -> bool {
        let missed = self.basis.iter().zip(&self.weights).filter(
            |(column, _)| matches!(column.source, Source::Misfit(row) if self.penalties[row] > 0.0),
        );
        missed.map(|(_, weight)| weight).sum::<f64>() < NO_MISFIT
    }

    /// Checks the mixture against the prices directly, since the inverse drifts with each pivot.
    fn is_certified(&self, targets: &[f64]) -> bool {
        let mut residuals = targets.to_vec();
        let mut gap = -dot(&self.prices, targets);
        for (column, weight) in self.basis.iter().zip(&self.weights) {
            (self.entries(&column.source)).for_each(|row| residuals[row] -= column.sign * weight);
            gap += weight * self.cost(column);
        }
        residuals
            .iter()
            .chain([&gap])
            .all(|miss| miss.abs() < 10.0 * TOLERANCE)
    }

    fn optimise(&mut self, targets: &[f64]) -> Result<bool, Halt> {
        let rows = self.rows();
        self.weights.clear();
        for (line, column) in self.inverse.chunks_mut(rows).zip(&mut self.basis) {
            let weight = dot(line, targets);
            if weight < -1e-14 {
                line.iter_mut().for_each(|entry| *entry = -*entry);
                column.sign = -column.sign;
                self.is_priced = false;
            }
            self.weights.push(weight.abs());
        }
        if self.is_priced {
            return Ok(true);
        }
        let mut prices = vec![0.0; rows];
        for (line, column) in self.inverse.chunks(rows).zip(&self.basis) {
            add_scaled(&mut prices, self.cost(column), line);
        }
        self.prices = prices;
        for _ in 0..1000 + 200 * rows {
            self.control.check()?;
            if let Some((column, saving)) = self.entering() {
                if !self.pivot(column, saving) {
                    break;
                }
            } else if !self.generate()? {
                self.is_priced = true;
                break;
            }
        }
        Ok(self.is_priced)
    }

    /// The misfit or pooled type that saves most.
    fn entering(&self) -> Option<(Column, f64)> {
        let mut best = (None, TOLERANCE);
        for (row, (price, penalty)) in self.prices.iter().zip(&self.penalties).enumerate() {
            if price.abs() - penalty > best.1 {
                best = (Some(row), price.abs() - penalty);
            }
        }
        if let (Some(row), saving) = best {
            let (source, sign) = (Source::Misfit(row), self.prices[row].signum());
            return Some((Column { source, sign }, saving));
        }
        for (index, (kind, cost)) in self.pool.iter().enumerate() {
            let worth: f64 = kind.cells.iter().map(|&c| self.prices[c as usize]).sum();
            let saving = worth + self.prices[self.grid.cells()] - cost;
            if saving > best.1 {
                best = (Some(index), saving);
            }
        }
        let source = Source::Type(self.pool[best.0?].0.clone());
        Some((Column { source, sign: 1.0 }, best.1))
    }

    /// Adds good new types to the pool. False proves that no type saves anything.
    fn generate(&mut self) -> Result<bool, Halt> {
        let grid = self.grid;
        let room = 4 * self.rows();
        if self.pool.len() > 2 * room {
            self.pool.drain(..self.pool.len() - room);
        }
        let break_even = -self.prices[grid.cells()];
        let mut wanted = 2.0 * TOLERANCE;
        let mut search = Search {
            grid,
            gains: Vec::new(),
            threshold: 0.0,
            best: None,
            steps_left: MOST_SEARCH_STEPS,
        };
        let known = self.pool.len();
        for (class, members) in self.classes.iter().enumerate() {
            search.gains.clone_from(&self.prices);
            let arms = search.gains.chunks_mut(grid.cells_per_arm);
            let costs = members.costs.chunks(grid.cells_per_arm);
            for ((gains, costs), share) in arms.zip(costs).zip(&self.shares) {
                add_scaled(gains, -share, costs);
            }
            search.threshold = break_even + wanted;
            search.run(members);
            if let Some(cells) = search.best.take() {
                wanted = wanted.max((search.threshold - break_even) / 2.0);
                self.pool.push(self.costed(Type { class, cells }));
            }
        }
        match (self.pool.len() > known, search.steps_left) {
            (false, 0) => Err(Halt::Stalled),
            (found, _) => Ok(found),
        }
    }

    /// False if no row can leave, which only rounding causes.
    fn pivot(&mut self, column: Column, saving: f64) -> bool {
        let rows = self.rows();
        let entries = self.entries(&column.source).collect_vec();
        let along = |line: &[f64]| column.sign * entries.iter().map(|&row| line[row]).sum::<f64>();
        let direction = self.inverse.chunks(rows).map(along).collect_vec();
        let ratio = |row: &usize| self.weights[*row] / direction[*row];
        let blocking = (0..rows).filter(|&row| direction[row] > SMALLEST_PIVOT);
        let Some(leaving) = blocking.min_by(|a, b| ratio(a).total_cmp(&ratio(b))) else {
            return false;
        };
        let step = ratio(&leaving);
        let pivot_line = self.inverse[leaving * rows..][..rows].iter();
        let pivot_line = pivot_line
            .map(|entry| entry / direction[leaving])
            .collect_vec();
        for (row, line) in self.inverse.chunks_mut(rows).enumerate() {
            if row == leaving {
                line.copy_from_slice(&pivot_line);
                self.weights[row] = step;
            } else if direction[row].abs() > 1e-13 {
                add_scaled(line, -direction[row], &pivot_line);
                self.weights[row] = (self.weights[row] - step * direction[row]).max(0.0);
            }
        }
        add_scaled(&mut self.prices, -saving, &pivot_line);
        self.basis[leaving] = column;
        true
    }
}
