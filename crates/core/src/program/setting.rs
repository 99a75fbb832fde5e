//! A task written out for the conic solver, in just the variables that move.

use std::ops::Range;

use super::Program;
use super::conic::{Affine, Conic};
use super::solver::{Goal, Noise, Task};
use crate::algebra::matrix::{dot, norm};

pub struct Setting<'a> {
    task: &'a Task<'a>,
    program: &'a Program,
    /// The point that the moving variables are measured from.
    pub start: &'a [f64],
    moving: &'a [usize],
    /// The factor by which the objective is scaled down.
    pub scale: f64,
}

impl<'a> Setting<'a> {
    pub fn new(
        task: &'a Task,
        program: &'a Program,
        start: &'a [f64],
        moving: &'a [usize],
    ) -> Self {
        let scale = match task.goal {
            Goal::Maximise(target) => length_in(&target.slopes, moving).max(f64::MIN_POSITIVE),
            Goal::Fit | Goal::LeastConfounding => 1.0,
        };
        Self {
            task,
            program,
            start,
            moving,
            scale,
        }
    }

    /// The half-spaces start with `rows`, and the cones end with any for the confounding's budget.
    pub fn conic(&self, rows: &[Affine], with_confounding: bool) -> Conic {
        let (task, program, budgets) = (self.task, self.program, self.task.budgets);
        let mut conic = Conic {
            half_spaces: rows.to_vec(),
            ..Conic::default()
        };
        if let Goal::Maximise(target) = task.goal {
            let cost = |&variable: &usize| -target.slopes[variable] / self.scale;
            conic.objective = self.moving.iter().map(cost).collect();
        } else {
            let length = Affine::variable(self.moving.len());
            conic.objective = vec![0.0; self.moving.len()];
            conic.objective.push(1.0);
            conic.cones.push(match task.goal {
                Goal::Fit => self.ball(length, program.doubt()),
                _ => self.confounding(length),
            });
        }
        for (variable, &[least, greatest]) in program.direct.clone().zip(&budgets.direct) {
            if let Some(place) = self.place(variable) {
                let start = self.start[variable];
                let ends = [(start - least, 1.0), (greatest - start, -1.0)];
                conic
                    .half_spaces
                    .extend(ends.map(|(constant, sign)| Affine {
                        constant,
                        terms: vec![(place, sign)],
                    }));
            }
        }
        if let Noise::Within(radius) = task.noise {
            conic
                .cones
                .push(self.ball(Affine::constant(radius), program.noise.clone()));
        }
        conic
            .cones
            .push(self.ball(Affine::constant(budgets.tolerance), program.slack.clone()));
        conic
            .cones
            .push(self.ball(Affine::constant(1.0), program.bias()));
        conic.cones.retain(|cone| cone.len() > 1);
        if let Some(budget) = budgets.confounding.filter(|_| with_confounding) {
            conic
                .cones
                .push(self.confounding(Affine::constant(budget + task.leeway)));
        }
        conic
    }

    /// One of the program's inequalities.
    pub fn half_space(&self, row: usize) -> Affine {
        let excess = self.program.excess(row);
        let factor = -1.0 / length_in(&excess.slopes, self.moving).max(1e-6);
        self.restricted(
            &excess.slopes,
            excess.value(self.start) - self.task.leeway,
            factor,
        )
    }

    /// All the program's variables, after a step in the moving ones.
    pub fn added_to(&self, mut variables: Vec<f64>, step: &[f64]) -> Vec<f64> {
        for (&variable, change) in self.moving.iter().zip(step) {
            variables[variable] += change;
        }
        variables
    }

    fn place(&self, variable: usize) -> Option<usize> {
        self.moving.binary_search(&variable).ok()
    }

    fn ball(&self, radius: Affine, variables: Range<usize>) -> Vec<Affine> {
        let places = variables.filter_map(|variable| self.place(variable));
        [radius]
            .into_iter()
            .chain(places.map(Affine::variable))
            .collect()
    }

    fn confounding(&self, radius: Affine) -> Vec<Affine> {
        let rows = self
            .program
            .spread
            .each_row()
            .zip(&self.program.spread_at_centre);
        let rows = rows
            .map(|(row, at_centre)| self.restricted(row, at_centre + dot(row, self.start), 1.0));
        let (varying, fixed): (Vec<_>, Vec<_>) = rows.partition(|row| !row.terms.is_empty());
        let fixed: Vec<f64> = fixed.iter().map(|row| row.constant).collect();
        [radius, Affine::constant(norm(&fixed))]
            .into_iter()
            .chain(varying)
            .collect()
    }

    /// `factor · (constant + slopes · variables)`.
    fn restricted(&self, slopes: &[f64], constant: f64, factor: f64) -> Affine {
        let terms = self
            .moving
            .iter()
            .map(|&variable| factor * slopes[variable]);
        Affine {
            constant: factor * constant,
            terms: terms
                .enumerate()
                .filter(|(_, slope)| slope.abs() > 1e-13)
                .collect(),
        }
    }
}

fn length_in(slopes: &[f64], variables: &[usize]) -> f64 {
    let squares = variables.iter().map(|&variable| slopes[variable].powi(2));
    squares.sum::<f64>().sqrt()
}
