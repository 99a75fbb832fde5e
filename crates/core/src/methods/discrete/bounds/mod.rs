//! Sharp bounds as linear programs over response types, with intervals that hold at kinks.
//!
//! A lower bound is the greatest of many linear formulas in the table. Where two are close, noise
//! lifts the estimate, and neither the delta method nor the bootstrap sees that. By Gaussian
//! concentration it is enough to take off the average lift and to use the noisiest formula's error.
//! Both are found by solving again for tables shaken well beyond their sampling noise.

mod active;
mod layout;
mod solver;
mod strata;
mod types;

use foldhash::HashMap;
use itertools::Itertools;

pub use layout::{Layout, MOST_PROGRAM_CELLS, Structure};
pub use solver::Halt;

use super::errors::{Errors, Law};
use super::limit::Limit;
use super::sample::{Sample, State};
use super::target::Target;
use crate::algebra::matrix::dot;
use crate::control::Control;
use crate::random::{Stream, stream};
use crate::threads;
use solver::{NO_MISFIT, Solver};
use strata::{Strata, Table};
use types::{Class, Grid};

/// Shaken tables get this many times the sampling noise, so they reach every kink that could matter.
const SHAKE: f64 = 3.0;
/// The price of misfit starts just above half the range of a payoff, and doubles until there is none.
const LOWEST_PENALTY: f64 = 0.51;
const MOST_DOUBLINGS: i32 = 16;

/// How far the data are from the nearest table that the model can give.
#[derive(Debug, Clone, Copy, Default)]
pub struct Misfit {
    /// The probability that would have to move, on average over strata.
    pub size: f64,
    pub is_beyond_noise: bool,
}

pub struct Program<'a> {
    sample: &'a Sample,
    grid: Grid<'a>,
    strata: Strata<'a>,
    /// For strata that the model cannot give, the nearest table that it can.
    nearest: HashMap<usize, Vec<f64>>,
    seed: u64,
    control: &'a Control,
}

/// One stratum's bound.
struct Local {
    value: f64,
    bias: f64,
    /// The derivative of `value` by the share of the stratum that is in each cell.
    influences: Vec<f64>,
}

impl<'a> Program<'a> {
    pub fn new(layout: &'a Layout, sample: &'a Sample, seed: u64, control: &'a Control) -> Self {
        let grid = Grid::new(layout, &sample.sizes);
        Self {
            strata: Strata::new(sample, layout, &grid, seed),
            nearest: HashMap::default(),
            sample,
            grid,
            seed,
            control,
        }
    }

    /// Tests the model at `level`, and moves each table that it cannot give to the nearest that it can.
    pub fn fit(&mut self, level: f64) -> Result<Misfit, Halt> {
        if !self.grid.is_restrictive() {
            return Ok(Misfit::default());
        }
        let distance = |solver: &mut Solver, _, table: &Table| {
            // A small arm is the cheapest to move, being the noisiest.
            let largest = table.shares.iter().copied().fold(0.0, f64::max);
            let penalties = table
                .shares
                .iter()
                .map(|share| (share / largest).sqrt() / 2.0);
            solver.set_costs(&table.shares, &penalties.collect_vec());
            solver.solve(&table.probabilities)
        };
        let classes = self.grid.any_type();
        let mut solver = Solver::new(&self.grid, &classes, self.control);
        for stratum in 0..self.strata.members.len() {
            distance(
                &mut solver,
                stratum,
                &self.strata.table(stratum, &self.grid),
            )?;
            if !solver.fits() {
                self.nearest.insert(stratum, solver.fitted());
            }
        }
        if self.nearest.is_empty() {
            return Ok(Misfit::default());
        }
        let misfit = self.limit(&classes, distance)?;
        Ok(Misfit {
            size: misfit.value,
            is_beyond_noise: misfit.confident(level) > NO_MISFIT,
        })
    }

    /// Lower bounds on the mean payoff and on its negative. `states` are `at` and perhaps `versus`.
    pub fn limits(&self, target: &Target, states: &[&State]) -> Result<[Limit; 2], Halt> {
        let side = |sign: f64| {
            let classes = self
                .grid
                .classes(states, |at, versus| sign * target.payoff(at, versus));
            self.limit(&classes, |solver, stratum, table| {
                let possible = self.nearest.get(&stratum).unwrap_or(&table.probabilities);
                // The lowest price that gives the sharp bound also gives the steadiest one.
                for doublings in 0..MOST_DOUBLINGS {
                    let penalty = LOWEST_PENALTY * 2_f64.powi(doublings);
                    let penalties = table.shares.iter().map(|&s| penalty * f64::from(s > 0.0));
                    solver.set_costs(&table.shares, &penalties.collect_vec());
                    let bound = solver.solve(possible)?;
                    if solver.fits() {
                        return Ok(bound);
                    }
                }
                Err(Halt::Stalled)
            })
        };
        let (below, above) = threads::both(|| side(1.0), || side(-1.0));
        Ok([below?, above?])
    }

    /// The mean over strata of `estimate`, which also sets the solver's costs, with its sampling error.
    fn limit(
        &self,
        classes: &[Class],
        estimate: impl Fn(&mut Solver, usize, &Table) -> Result<f64, Halt>,
    ) -> Result<Limit, Halt> {
        let mut solver = Solver::new(&self.grid, classes, self.control);
        let rng = &mut stream(self.seed, "shake", &[]);
        let total: f64 = self.sample.masses.iter().sum();
        let (mut value, mut bias, mut errors) = (0.0, 0.0, Errors::new(self.sample));
        let (width, stratum) = (self.grid.cells_per_arm, &|_| 0);
        let mut estimates = Vec::new();
        for (index, rows) in self.strata.members.iter().enumerate() {
            let table = self.strata.table(index, &self.grid);
            let estimate = estimate(&mut solver, index, &table)?;
            let mut local = self.local(&mut solver, index, &table, rng)?;
            value += estimate * table.mass / total;
            bias += (local.bias + estimate - local.value) * table.mass / total;
            local.influences.iter_mut().for_each(|one| *one /= total);
            let slopes = &local.influences[..];
            for (arm, weight) in slopes
                .chunks(width)
                .zip(self.strata.weights(index, &self.grid))
            {
                errors.imagine(arm, weight);
            }
            let cells = rows
                .iter()
                .map(|&row| (row as usize, self.strata.cells[row as usize] as usize));
            errors.add(
                cells,
                &Law {
                    slopes,
                    width,
                    stratum,
                },
            );
            estimates.push(estimate);
        }
        // The strata's shares are a law too.
        let slopes = &estimates
            .iter()
            .map(|own| (own - value) / total)
            .collect_vec();
        let cells = self
            .strata
            .of_row
            .iter()
            .map(|&own| own as usize)
            .enumerate();
        errors.add(
            cells,
            &Law {
                slopes,
                width: slopes.len(),
                stratum,
            },
        );
        Ok(Limit {
            value,
            bias,
            moments: errors.moments(),
        })
    }

    fn local(
        &self,
        solver: &mut Solver,
        stratum: usize,
        table: &Table,
        rng: &mut Stream,
    ) -> Result<Local, Halt> {
        let value = solver.solve(&table.probabilities)?;
        let mut local = Local {
            value,
            bias: 0.0,
            influences: self.influences(solver, table),
        };
        if table.shares.iter().filter(|&&share| share > 0.0).count() < 2 {
            return Ok(local);
        }
        let variance = |influences: &[f64]| -> f64 {
            let cells = influences.iter().zip(&table.probabilities).enumerate();
            // The imagined observation tells apart formulas that differ only in empty cells.
            let unseen = 1.0 / (table.mass * self.grid.cells_per_arm as f64);
            cells
                .map(|(cell, (one, p))| {
                    one * one * (p * table.shares[self.grid.arm(cell)] + unseen)
                })
                .sum()
        };
        let (mut lift, mut shaken_distance, mut noise_distance) = (0.0, 0.0, 0.0);
        let noises = self.strata.noise(stratum, &self.grid, rng);
        for (noise, sign) in noises.iter().cartesian_product([1.0, -1.0]) {
            let shaken = table.shaken(noise, sign * SHAKE);
            let mut moved = solver.clone();
            lift += moved.solve(&shaken)? - solver.value_at(&shaken);
            shaken_distance += table.distance(&shaken);
            noise_distance += table.distance(&table.shaken(noise, sign));
            let influences = self.influences(&moved, table);
            if variance(&influences) > variance(&local.influences) {
                local.influences = influences;
            }
        }
        // At a kink the lift is in proportion to the noise, and the data already hold one unit of it.
        // Counts cannot go below zero, so a sparse table is shaken less than was asked.
        let reach = (shaken_distance / noise_distance.max(f64::MIN_POSITIVE)).max(1.0);
        local.bias = lift / (2 * noises.len()) as f64 / ((1.0 + reach).sqrt() - 1.0);
        Ok(local)
    }

    fn influences(&self, solver: &Solver, table: &Table) -> Vec<f64> {
        let (per_arm, payoffs) = (self.grid.cells_per_arm, solver.payoff_by_arm());
        let mean_payoff = dot(&payoffs, &table.shares);
        let mut influences = vec![0.0; self.grid.cells()];
        for arm in (0..self.grid.arms).filter(|&arm| table.shares[arm] > 0.0) {
            let cells = arm * per_arm..(arm + 1) * per_arm;
            let prices = &solver.prices()[cells.clone()];
            let mean_price = dot(prices, &table.probabilities[cells.clone()]);
            for (influence, price) in influences[cells].iter_mut().zip(prices) {
                *influence = (price - mean_price) / table.shares[arm] + payoffs[arm] - mean_payoff;
            }
        }
        influences
    }
}
