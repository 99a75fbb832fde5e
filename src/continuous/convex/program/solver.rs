//! One optimisation of a program: in closed form where that holds, else by adding violated rows.

use std::ops::Range;

use super::conic::{Affine, Conic, Outcome};
use super::{Budgets, Functional, Program};
use crate::Result;
use crate::continuous::matrix::{dot, norm};
use crate::control::Control;

const MOST_ROUNDS: usize = 80;
/// A multiplier below this share of the largest belongs to a row that does not bind.
const BINDING: f64 = 1e-4;

#[derive(Clone, Copy)]
pub enum Goal<'a> {
    Maximise(&'a Functional),
    /// The least distance from the estimates, in standard errors.
    Fit,
    LeastConfounding,
}

/// How far the estimates may be from the truth.
#[derive(Clone, Copy)]
pub enum Noise<'a> {
    At(&'a [f64]),
    Within(f64),
    Any,
}

pub struct Task<'a> {
    pub goal: Goal<'a>,
    pub noise: Noise<'a>,
    pub budgets: &'a Budgets,
    /// Added to every limit, so that a set that was just made to touch the assumptions has an inside.
    pub leeway: f64,
}

pub enum Solution {
    Optimal(Optimum),
    Unbounded,
    Infeasible,
    Failed,
}

pub struct Optimum {
    pub value: f64,
    pub variables: Vec<f64>,
    pub gap: f64,
    /// At least the number of dimensions in which the assumptions bind.
    pub binding: usize,
}

impl Task<'_> {
    /// `rows` are tried first, and come back as those that bind: the next task is usually much the same.
    pub fn solve(
        &self,
        program: &Program,
        rows: &mut Vec<usize>,
        control: &Control,
    ) -> Result<Solution> {
        let (start, moving) = (self.start(program), self.moving(program));
        let inequalities = &program.inequalities;
        if let Some(variables) = self.closed_form(program, &start) {
            let is_within_budget = self
                .budgets
                .confounding
                .is_none_or(|budget| program.confounding(&variables) <= budget + self.leeway);
            let violated = if inequalities.is_empty() {
                Vec::new()
            } else {
                inequalities.violated(&program.model(&variables), self.leeway, &[])
            };
            if moving.is_empty() || is_within_budget && violated.is_empty() {
                let is_feasible = is_within_budget && violated.is_empty()
                    || matches!(self.goal, Goal::Maximise(_));
                return Ok(if is_feasible {
                    self.optimum(program, variables, 0.0, 0)
                } else {
                    Solution::Infeasible
                });
            }
            rows.extend(
                violated
                    .into_iter()
                    .filter(|row| !rows.contains(row))
                    .collect::<Vec<_>>(),
            );
        } else if inequalities.is_empty() && self.escapes(program) {
            return Ok(Solution::Unbounded);
        }
        if inequalities.all_at_once {
            *rows = (0..inequalities.len()).collect();
        }

        let (mut conic, scale) = self.conic(program, &start, &moving);
        let (first_row, mut added) = (conic.half_spaces.len(), 0);
        let spread_over = |mut variables: Vec<f64>, values: &[f64]| {
            moving
                .iter()
                .zip(values)
                .for_each(|(&variable, value)| variables[variable] += value);
            variables
        };
        for _ in 0..MOST_ROUNDS {
            control.check()?;
            conic.half_spaces.extend(
                rows[added..]
                    .iter()
                    .map(|&row| self.half_space(program, row, &start, &moving)),
            );
            added = rows.len();
            let violated = match conic.solve() {
                Outcome::Solved { point, gap, prices } => {
                    let variables = spread_over(start.clone(), &point);
                    let violated =
                        inequalities.violated(&program.model(&variables), self.leeway, rows);
                    if violated.is_empty() {
                        let floor = BINDING
                            * prices
                                .iter()
                                .fold(1e-6, |largest, price| price.max(largest));
                        let mut row_prices = prices[first_row..].iter();
                        rows.retain(|_| row_prices.next().is_some_and(|price| *price > floor));
                        let cone_binds = self.budgets.confounding.is_some()
                            && prices.last().is_some_and(|price| *price > floor);
                        let in_cone = program
                            .spread
                            .each_row()
                            .filter(|row| norm(&row[program.noise.clone()]) > 0.0)
                            .count();
                        let binding = (rows.len() + if cone_binds { in_cone } else { 0 })
                            .min(program.noise.len());
                        return Ok(self.optimum(program, variables, gap * scale, binding));
                    }
                    violated
                }
                Outcome::Unbounded { ray } => {
                    let direction = program
                        .directions
                        .combine(&spread_over(vec![0.0; start.len()], &ray));
                    let unit: Vec<f64> = direction
                        .iter()
                        .map(|entry| entry / norm(&direction))
                        .collect();
                    let violated = inequalities.violated(&unit, 0.0, rows);
                    if violated.is_empty() {
                        return Ok(Solution::Unbounded);
                    }
                    violated
                }
                Outcome::Infeasible => return Ok(Solution::Infeasible),
                Outcome::Failed => break,
            };
            rows.extend(violated);
        }
        rows.clear();
        Ok(Solution::Failed)
    }

    fn optimum(
        &self,
        program: &Program,
        variables: Vec<f64>,
        gap: f64,
        binding: usize,
    ) -> Solution {
        let value = match self.goal {
            // Adding the gap errs on the side of a wider bound.
            Goal::Maximise(target) => target.value(&variables) + gap,
            Goal::Fit => norm(&variables[program.noise.clone()]),
            Goal::LeastConfounding => program.confounding(&variables),
        };
        Solution::Optimal(Optimum {
            value,
            variables,
            gap,
            binding,
        })
    }

    /// The point that the moving variables are measured from.
    fn start(&self, program: &Program) -> Vec<f64> {
        let mut start = vec![0.0; program.directions.rows()];
        if let Noise::At(noise) = self.noise {
            start[program.noise.clone()].copy_from_slice(noise);
        }
        program
            .direct
            .clone()
            .zip(&self.budgets.direct)
            .for_each(|(variable, range)| start[variable] = 0.0_f64.clamp(range[0], range[1]));
        start
    }

    fn moving(&self, program: &Program) -> Vec<usize> {
        let noise = program
            .noise
            .clone()
            .filter(|_| !matches!(self.noise, Noise::At(_)));
        let slack = program
            .slack
            .clone()
            .filter(|_| self.budgets.tolerance > 0.0);
        // Without rows, a free direction either escapes or does nothing.
        let null = if program.inequalities.is_empty() {
            program.costly.clone()
        } else {
            program.null()
        };
        let direct = program
            .direct
            .clone()
            .zip(&self.budgets.direct)
            .filter(|(_, range)| range[0] < range[1]);
        noise
            .chain(slack)
            .chain(null)
            .chain(direct.map(|(variable, _)| variable))
            .collect()
    }

    /// Whether the target grows along a direction that nothing but linear rows could stop.
    fn escapes(&self, program: &Program) -> bool {
        let Goal::Maximise(target) = self.goal else {
            return false;
        };
        let grows = |variables: Range<usize>| norm(&target.slopes[variables]) > 0.0;
        let unless_budgeted = grows(program.costly.clone())
            || matches!(self.noise, Noise::Any) && grows(program.noise.clone());
        grows(program.free.clone()) || self.budgets.confounding.is_none() && unless_budgeted
    }

    /// The optimum when neither rows nor confounding bind, if it is finite.
    fn closed_form(&self, program: &Program, start: &[f64]) -> Option<Vec<f64>> {
        let mut variables = start.to_vec();
        let target = match self.goal {
            Goal::Maximise(target) => target,
            Goal::Fit => return Some(variables),
            Goal::LeastConfounding => return self.moving(program).is_empty().then_some(variables),
        };
        let mut along_slope = |range: Range<usize>, radius: f64| {
            let length = norm(&target.slopes[range.clone()]);
            if length > 0.0 {
                range.for_each(|variable| {
                    variables[variable] = radius * target.slopes[variable] / length
                });
            }
            length == 0.0 || radius.is_finite()
        };
        let is_finite = along_slope(program.null(), f64::INFINITY)
            && along_slope(program.slack.clone(), self.budgets.tolerance)
            && match self.noise {
                Noise::At(_) => true,
                Noise::Within(radius) => along_slope(program.noise.clone(), radius),
                Noise::Any => along_slope(program.noise.clone(), f64::INFINITY),
            };
        for (variable, range) in program.direct.clone().zip(&self.budgets.direct) {
            variables[variable] = range[usize::from(target.slopes[variable] > 0.0)];
        }
        is_finite.then_some(variables)
    }

    /// The program without its rows, and the factor by which its objective was scaled down.
    fn conic(&self, program: &Program, start: &[f64], moving: &[usize]) -> (Conic, f64) {
        let place = |variable: usize| moving.binary_search(&variable).ok();
        let ball = |radius: Affine, variables: Range<usize>| -> Vec<Affine> {
            [radius]
                .into_iter()
                .chain(variables.filter_map(place).map(Affine::variable))
                .collect()
        };
        let spread = |radius: Affine| -> Vec<Affine> {
            let rows = program
                .spread
                .each_row()
                .zip(&program.spread_at_centre)
                .map(|(row, at_centre)| restricted(row, at_centre + dot(row, start), moving, 1.0));
            let (varying, fixed): (Vec<_>, Vec<_>) = rows.partition(|row| !row.terms.is_empty());
            let fixed_length = fixed
                .iter()
                .map(|row| row.constant * row.constant)
                .sum::<f64>()
                .sqrt();
            [radius, Affine::constant(fixed_length)]
                .into_iter()
                .chain(varying)
                .collect()
        };

        let (mut conic, mut scale) = (Conic::default(), 1.0);
        match self.goal {
            Goal::Maximise(target) => {
                let slopes: Vec<f64> = moving
                    .iter()
                    .map(|&variable| target.slopes[variable])
                    .collect();
                scale = norm(&slopes).max(f64::MIN_POSITIVE);
                conic.objective = slopes.iter().map(|slope| -slope / scale).collect();
            }
            Goal::Fit | Goal::LeastConfounding => {
                conic.objective = (0..=moving.len())
                    .map(|variable| f64::from(variable == moving.len()))
                    .collect();
                let length = Affine::variable(moving.len());
                conic.cones.push(if matches!(self.goal, Goal::Fit) {
                    ball(length, program.noise.clone())
                } else {
                    spread(length)
                });
            }
        }
        for (variable, &[least, greatest]) in program.direct.clone().zip(&self.budgets.direct) {
            if let Some(place) = place(variable) {
                conic.half_spaces.push(Affine {
                    constant: start[variable] - least,
                    terms: vec![(place, 1.0)],
                });
                conic.half_spaces.push(Affine {
                    constant: greatest - start[variable],
                    terms: vec![(place, -1.0)],
                });
            }
        }
        if let Noise::Within(radius) = self.noise {
            conic
                .cones
                .push(ball(Affine::constant(radius), program.noise.clone()));
        }
        conic.cones.push(ball(
            Affine::constant(self.budgets.tolerance),
            program.slack.clone(),
        ));
        conic.cones.retain(|cone| cone.len() > 1);
        conic.cones.extend(
            self.budgets
                .confounding
                .map(|budget| spread(Affine::constant(budget + self.leeway))),
        );
        (conic, scale)
    }

    fn half_space(&self, program: &Program, row: usize, start: &[f64], moving: &[usize]) -> Affine {
        let excess = program.functional(&program.inequalities.row(row, program.centre.len()));
        let length = moving
            .iter()
            .map(|&variable| excess.slopes[variable].powi(2))
            .sum::<f64>()
            .sqrt();
        restricted(
            &excess.slopes,
            excess.value(start) - self.leeway,
            moving,
            -1.0 / length.max(1e-6),
        )
    }
}

/// `factor · (constant + slopes · variables)`, in the moving variables alone.
fn restricted(slopes: &[f64], constant: f64, moving: &[usize], factor: f64) -> Affine {
    let terms = moving
        .iter()
        .enumerate()
        .map(|(place, &variable)| (place, factor * slopes[variable]));
    Affine {
        constant: factor * constant,
        terms: terms.filter(|(_, slope)| slope.abs() > 1e-13).collect(),
    }
}
