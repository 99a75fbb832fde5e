//! The least mean payoff over mixtures of types that reproduce a table, by column generation.
//!
//! Missing a cell's probability is allowed at a price, so there is always a solution: with no payoff
//! it measures how far the table is from the model, and with high prices it is the sharp bound. The
//! value comes from dual prices that no type undercuts, so it is a valid bound whatever the mixture.
//!
//! The prices take proximal steps, each a projection on those that no type undercuts, and reach a linear program's
//! optimum in a few. The simplex method's prices leap between vertices, and here it takes
//! tens of times the pivots. Where several prices are optimal, the one reached does not depend on the order of the cells.

use itertools::izip;

use super::active::{Active, Column};
use super::types::{Class, Grid, Search};
use crate::Error;
use crate::algebra::matrix::{add_scaled, dot};
use crate::control::Control;

const TOLERANCE: f64 = 1e-9;
/// A misfit below this is rounding.
pub const NO_MISFIT: f64 = 1e-7;
const MOST_SEARCH_STEPS: usize = 20_000_000;
/// Each step is ten times the last, and leaves a residual of its move over its length.
const MOST_PROXIMAL_STEPS: i32 = 12;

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

/// The rows are the grid's cells, then one that makes the mixture's weights add up to 1.
#[derive(Clone)]
pub struct Solver<'a> {
    grid: &'a Grid<'a>,
    classes: &'a [Class],
    control: &'a Control,
    /// Each arm's share of the stratum, and the price of a unit of misfit in each row.
    shares: Vec<f64>,
    penalties: Vec<f64>,
    /// The optimal mixture and its misfits.
    active: Active,
    prices: Vec<f64>,
    /// Whether no type undercuts those.
    is_priced: bool,
    /// The types that the last search found.
    pool: Vec<Column>,
}

impl<'a> Solver<'a> {
    pub fn new(grid: &'a Grid, classes: &'a [Class], control: &'a Control) -> Self {
        Self {
            grid,
            classes,
            control,
            shares: Vec::new(),
            penalties: Vec::new(),
            active: Active::default(),
            prices: Vec::new(),
            is_priced: false,
            pool: Vec::new(),
        }
    }

    /// Sets each arm's share and its price of misfit. A price of zero leaves the arm free.
    pub fn set_costs(&mut self, shares: &[f64], penalties: &[f64]) {
        shares.clone_into(&mut self.shares);
        let cells = 0..self.grid.cells();
        self.penalties = cells.map(|cell| penalties[self.grid.arm(cell)]).collect();
        self.penalties.push(2.0 + penalties.iter().sum::<f64>());
        for column in self.active.columns.iter_mut().chain(&mut self.pool) {
            column.cost = match column.class {
                Some(class) => mean_cost(&self.classes[class], &column.rows, shares),
                None => self.penalties[usize::from(column.rows[0])],
            };
        }
        (self.prices, self.is_priced) = (vec![0.0; self.penalties.len()], false);
    }

    /// The optimum for `table`, which holds each cell's probability within its arm.
    pub fn solve(&mut self, table: &[f64]) -> Result<f64, Halt> {
        let targets = [table, &[1.0]].concat();
        for _ in 0..2 {
            if self.optimise(&targets)? {
                return Ok(self.value_at(table));
            }
            // The factor drifts with each change.
            (self.active, self.is_priced) = (Active::default(), false);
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

    fn weighted(&self) -> impl Iterator<Item = (&Column, f64)> {
        izip!(&self.active.columns, self.active.weights.iter().copied())
    }

    /// The table that the optimal mixture gives.
    pub fn fitted(&self) -> Vec<f64> {
        let mut table = vec![0.0; self.prices.len()];
        let types = self.weighted().filter(|(column, _)| column.class.is_some());
        types.for_each(|(column, weight)| column.add_to(&mut table, weight));
        table.pop();
        table
    }

    /// The derivative of the optimum by each arm's share.
    pub fn payoff_by_arm(&self) -> Vec<f64> {
        let mut payoffs = vec![0.0; self.grid.arms];
        for (column, weight) in self.weighted() {
            let Some(class) = column.class else { continue };
            for (payoff, &cell) in izip!(&mut payoffs, &column.rows) {
                *payoff += weight * self.classes[class].costs[usize::from(cell)];
            }
        }
        payoffs
    }

    /// Whether the optimal mixture reproduces every arm that is not free.
    pub fn fits(&self) -> bool {
        let missed =
            (self.weighted()).filter(|(column, _)| column.class.is_none() && column.cost > 0.0);
        missed.map(|(_, weight)| weight).sum::<f64>() < NO_MISFIT
    }

    /// True once the mixture meets the targets at the cost that the prices give them, which proves both optimal.
    fn optimise(&mut self, targets: &[f64]) -> Result<bool, Halt> {
        for step in 1..=MOST_PROXIMAL_STEPS {
            let mut residuals = targets.to_vec();
            (self.weighted()).for_each(|(column, weight)| column.add_to(&mut residuals, -weight));
            let gap: f64 = (self.weighted())
                .map(|(column, weight)| weight * column.saving(&self.prices))
                .sum();
            if self.is_priced && (residuals.iter().chain([&gap])).all(|miss| miss.abs() < TOLERANCE)
            {
                return Ok(true);
            }
            let (length, before) = (10_f64.powi(step), self.prices.clone());
            add_scaled(&mut self.prices, length, &residuals);
            (self.active.weights.iter_mut()).for_each(|weight| *weight *= length);
            self.active.settle(&mut self.prices);
            self.is_priced &=
                izip!(before, &self.prices).all(|(a, b)| (a - b).abs() < 1e-3 * TOLERANCE);
            if !self.is_priced && !self.project()? {
                break;
            }
            (self.active.weights.iter_mut()).for_each(|weight| *weight /= length);
        }
        Ok(false)
    }

    /// Admits columns until none saves anything. False if rounding prevents that.
    fn project(&mut self) -> Result<bool, Halt> {
        for _ in 0..1000 + 200 * self.prices.len() {
            self.control.check()?;
            if let Some(column) = self.entering() {
                if self.active.admit(column, &mut self.prices).is_none() {
                    break;
                }
            } else if !self.generate()? {
                self.is_priced = true;
                break;
            }
        }
        Ok(self.is_priced)
    }

    /// The misfit that saves most, or else the pooled type.
    fn entering(&self) -> Option<Column> {
        let most = |savings: &mut dyn Iterator<Item = f64>| {
            let paying = savings
                .enumerate()
                .filter(|(_, saving)| *saving > TOLERANCE);
            Some(paying.max_by(|a, b| a.1.total_cmp(&b.1))?.0)
        };
        let mut of_misfits =
            izip!(&self.prices, &self.penalties).map(|(price, cost)| price.abs() - cost);
        match most(&mut of_misfits) {
            Some(row) => Some(Column {
                rows: [row as u16].into(),
                sign: self.prices[row].signum(),
                class: None,
                cost: self.penalties[row],
            }),
            None => most(&mut self.pool.iter().map(|column| column.saving(&self.prices)))
                .map(|place| self.pool[place].clone()),
        }
    }

    /// Fills the pool with good new types. False proves that no type saves anything.
    fn generate(&mut self) -> Result<bool, Halt> {
        let grid = self.grid;
        self.pool.clear();
        let break_even = -self.prices[grid.cells()];
        let mut wanted = 2.0 * TOLERANCE;
        let mut search = Search {
            grid,
            gains: Vec::new(),
            threshold: 0.0,
            best: None,
            steps_left: MOST_SEARCH_STEPS,
        };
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
                self.pool.push(Column {
                    cost: mean_cost(members, &cells, &self.shares),
                    rows: [&cells[..], &[grid.cells() as u16]].concat().into(),
                    sign: 1.0,
                    class: Some(class),
                });
            }
        }
        match (!self.pool.is_empty(), search.steps_left) {
            (false, 0) => Err(Halt::Stalled),
            (found, _) => Ok(found),
        }
    }
}

/// The payoff of a member of `class` who lands in these cells, one in each arm.
fn mean_cost(class: &Class, cells: &[u16], shares: &[f64]) -> f64 {
    let each = izip!(cells, shares).map(|(&cell, share)| share * class.costs[usize::from(cell)]);
    each.sum()
}
