//! One optimisation of a program: in closed form where that holds, else by adding violated rows.

use std::ops::Range;

use itertools::{Itertools, izip};

use super::balls::Balls;
use super::conic::Outcome;
use super::setting::Setting;
use super::{Budgets, Functional, Program};
use crate::Result;
use crate::algebra::matrix::norm;
use crate::control::Control;

const MOST_ROUNDS: usize = 200;
/// Rows that do not bind are dropped only in the first rounds, so that the search cannot cycle.
const DROPPING_ROUNDS: usize = 6;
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

/// What held the last task back. The next is usually much the same.
#[derive(Clone, Default)]
pub struct Hint {
    pub rows: Vec<usize>,
    /// Of the balls of noise, bias and slack.
    pub multipliers: [Option<f64>; 3],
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
    pub fn solve(&self, program: &Program, hint: &mut Hint, control: &Control) -> Result<Solution> {
        let (start, moving) = (self.start(program), self.moving(program));
        let inequalities = &program.inequalities;
        // Like a row, the confounding's cone is left out until a solution breaks it.
        let mut needs_cone = true;
        if let Some(variables) = self.closed_form(program, &start) {
            let violated = self.violated(program, &variables, &[]);
            let is_feasible = violated.is_empty() && !self.is_too_confounded(program, &variables);
            if is_feasible || moving.is_empty() && matches!(self.goal, Goal::Maximise(_)) {
                return Ok(self.optimum(program, variables, 0.0, 0));
            } else if moving.is_empty() {
                return Ok(Solution::Infeasible);
            }
            needs_cone = violated.is_empty() || !program.costly.is_empty();
            hint.rows = hint.rows.drain(..).chain(violated).unique().collect();
        } else if inequalities.is_empty() && self.escapes(program) {
            return Ok(Solution::Unbounded);
        }
        control.check()?;
        if let Some(balls) = Balls::new(self, program, &start, &moving)
            && let Some((variables, gap)) = balls.solve(hint)
        {
            if !self.is_too_confounded(program, &variables) {
                let binding = program.binding_dimensions(hint.rows.len(), false);
                return Ok(self.optimum(program, variables, gap, binding));
            }
            needs_cone = true;
        }
        if inequalities.all_at_once {
            hint.rows = (0..inequalities.len()).collect();
        }
        let setting = Setting::new(self, program, &start, &moving);
        self.solve_as_conic(program, &setting, &mut hint.rows, needs_cone, control)
    }

    /// `rows` are tried first, and come back as those that bind.
    pub(super) fn solve_as_conic(
        &self,
        program: &Program,
        setting: &Setting,
        rows: &mut Vec<usize>,
        mut needs_cone: bool,
        control: &Control,
    ) -> Result<Solution> {
        let (start, inequalities) = (setting.start, &program.inequalities);
        let mut half_spaces = Vec::new();
        for round in 0..MOST_ROUNDS {
            control.check()?;
            half_spaces.extend(
                rows[half_spaces.len()..]
                    .iter()
                    .map(|&row| setting.half_space(row)),
            );
            let violated = match setting.conic(&half_spaces, needs_cone).solve() {
                Outcome::Solved { point, gap, prices } => {
                    let variables = setting.added_to(start.to_vec(), &point);
                    let violated = self.violated(program, &variables, rows);
                    let breaks_cone = !needs_cone && self.is_too_confounded(program, &variables);
                    let is_done = violated.is_empty() && !breaks_cone;
                    let floor = BINDING * prices.iter().fold(1e-6, |most, price| price.max(most));
                    // The fit keeps its rows, since those that bind set the test's degrees of freedom.
                    if is_done || round < DROPPING_ROUNDS && !matches!(self.goal, Goal::Fit) {
                        let priced = izip!(rows.drain(..), half_spaces, &prices);
                        let binding = priced.filter(|(.., price)| **price > floor);
                        (*rows, half_spaces) = binding
                            .map(|(row, half_space, _)| (row, half_space))
                            .unzip();
                    }
                    if is_done {
                        let cone_binds = needs_cone
                            && self.budgets.confounding.is_some()
                            && prices[prices.len() - 1] > floor;
                        let binding = program.binding_dimensions(rows.len(), cone_binds);
                        return Ok(self.optimum(program, variables, gap * setting.scale, binding));
                    }
                    needs_cone |= breaks_cone && violated.is_empty();
                    violated
                }
                Outcome::Unbounded { ray } => {
                    let direction = program
                        .directions
                        .combine(&setting.added_to(vec![0.0; start.len()], &ray));
                    let length = norm(&direction);
                    let unit: Vec<f64> = direction.iter().map(|entry| entry / length).collect();
                    let violated = inequalities.violated(&unit, 0.0, rows);
                    if violated.is_empty() && std::mem::replace(&mut needs_cone, true) {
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

    pub fn keeps_to_budgets(&self, program: &Program, variables: &[f64]) -> bool {
        let mut direct = variables[program.direct.clone()]
            .iter()
            .zip(&self.budgets.direct);
        norm(&variables[program.slack.clone()]) <= self.budgets.tolerance
            && direct.all(|(effect, range)| (range[0]..=range[1]).contains(effect))
            && !self.is_too_confounded(program, variables)
    }

    fn is_too_confounded(&self, program: &Program, variables: &[f64]) -> bool {
        let budget = self.budgets.confounding;
        budget.is_some_and(|budget| program.confounding(variables) > budget + self.leeway)
    }

    pub(super) fn violated(
        &self,
        program: &Program,
        variables: &[f64],
        skip: &[usize],
    ) -> Vec<usize> {
        match program.inequalities.is_empty() {
            true => Vec::new(),
            false => program
                .inequalities
                .violated(&program.model(variables), self.leeway, skip),
        }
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
    pub(super) fn start(&self, program: &Program) -> Vec<f64> {
        let mut start = vec![0.0; program.directions.rows()];
        if let Noise::At(noise) = self.noise {
            start[program.doubt()].copy_from_slice(noise);
        }
        program
            .direct
            .clone()
            .zip(&self.budgets.direct)
            .for_each(|(variable, range)| start[variable] = 0.0_f64.clamp(range[0], range[1]));
        start
    }

    pub(super) fn moving(&self, program: &Program) -> Vec<usize> {
        let noise = program
            .doubt()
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
            .chain(program.unseen.clone())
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
        let bias = match self.noise {
            Noise::At(_) => program.unseen.clone(),
            _ => program.bias(),
        };
        let is_finite = along_slope(program.null(), f64::INFINITY)
            && along_slope(program.slack.clone(), self.budgets.tolerance)
            && along_slope(bias, 1.0)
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
}
