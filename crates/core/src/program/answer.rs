//! Bounds and intervals for targets, under one setting of the budgets.

use std::f64::consts::SQRT_2;

use super::solver::{Goal, Hint, Noise, Solution, Task};
use super::{Budgets, Functional, Program, Side};
use crate::Result;
use crate::algebra::critical::critical_value;
use crate::algebra::matrix::norm;
use crate::control::Control;
use crate::data::sampling::wald_tail;
use crate::spec::Status;
use crate::threads;

/// Assumptions are rejected at this share of the interval's error rate, so that wrongly rejecting
/// costs its coverage little.
pub const REJECTION_SHARE: f64 = 0.1;
/// Approximating curves never fit exactly, so a misfit must be beyond doubt and not negligible.
const MISFIT_P: f64 = 1e-6;
const MISFIT_SIZE: f64 = 0.02;
const LEEWAY: f64 = 3e-7;
/// A set that barely has an inside may defeat the solver. More leeway can only widen a bound.
const LEEWAYS: [f64; 3] = [LEEWAY, 1e-5, 3e-4];
/// In standard errors: too little to use up the leeway.
const EXACT: f64 = 1e-7;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Verdict {
    /// The best model that obeys the assumptions is this many standard errors from the estimates.
    Fits {
        distance: f64,
        p_value: f64,
    },
    /// The stated assumptions are at odds with the data.
    Refuted {
        p_value: f64,
    },
    /// The instruments explain a part of the outcome that no model can.
    Misfits,
    /// The data need more curvature than was stated.
    TooStraight,
    Unconverged,
}

/// In standard units, infinite where open.
#[derive(Debug, Clone, Copy)]
pub struct Answer {
    pub status: Status,
    pub bounds: Option<(f64, f64)>,
    pub interval: Option<(f64, f64)>,
}

impl Answer {
    pub fn without_figures(status: Status) -> Self {
        Self {
            status,
            bounds: None,
            interval: None,
        }
    }
}

/// From the last fit, and from each side of the last bounds and interval.
#[derive(Clone, Default)]
pub struct Hints {
    fit: Hint,
    bounds: [Hint; 2],
    limits: [Hint; 2],
}

#[derive(Clone)]
pub struct Answers<'a> {
    program: &'a Program,
    budgets: Budgets,
    confidence: f64,
    critical: f64,
    control: &'a Control,
    pub verdict: Verdict,
    /// The sampling error that the best model needs.
    best_noise: Vec<f64>,
    /// A model that needs no sampling error, once one is known. It serves all budgets that it keeps to.
    exact_fit: Option<Vec<f64>>,
    pub hints: Hints,
    pub worst_gap: f64,
}

impl<'a> Answers<'a> {
    pub fn new(
        program: &'a Program,
        budgets: Budgets,
        confidence: f64,
        hints: Hints,
        control: &'a Control,
    ) -> Result<Self> {
        let mut answers = Self {
            program,
            budgets: budgets.clone(),
            confidence,
            critical: critical_value((1.0 - confidence) / 2.0, program.degrees_of_freedom),
            control,
            verdict: Verdict::Unconverged,
            best_noise: Vec::new(),
            exact_fit: None,
            hints,
            worst_gap: 0.0,
        };
        answers.set(budgets)?;
        Ok(answers)
    }

    /// Moves to other budgets, and finds the model that then fits best.
    pub fn set(&mut self, budgets: Budgets) -> Result<()> {
        self.budgets = budgets;
        self.best_noise = vec![0.0; self.program.doubt().len()];
        if self.program.is_too_straight {
            self.verdict = Verdict::TooStraight;
            return Ok(());
        }
        let directly: f64 = self
            .budgets
            .direct
            .iter()
            .map(|range| range[0].abs().max(range[1].abs()))
            .sum();
        let allowed = self.budgets.tolerance + directly + MISFIT_SIZE;
        if self
            .program
            .misfit
            .is_some_and(|misfit| misfit.p_value < MISFIT_P && misfit.size > allowed)
        {
            self.verdict = Verdict::Misfits;
            return Ok(());
        }
        let task = Task {
            goal: Goal::Fit,
            noise: Noise::Any,
            budgets: &self.budgets,
            leeway: LEEWAY / 3.0,
        };
        if (self.exact_fit.as_ref()).is_some_and(|fit| task.keeps_to_budgets(self.program, fit)) {
            self.verdict = Verdict::Fits {
                distance: 0.0,
                p_value: 1.0,
            };
            return Ok(());
        }
        self.verdict = match task.solve(self.program, &mut self.hints.fit, self.control)? {
            Solution::Optimal(best) => {
                if norm(&best.variables[self.program.doubt()]) < EXACT {
                    self.exact_fit = Some(best.variables.clone());
                }
                let discounted = best.value / self.program.worst_stretch(self.critical);
                let p_value = wald_tail(
                    discounted * discounted,
                    best.binding.max(1),
                    self.program.degrees_of_freedom,
                );
                self.best_noise
                    .copy_from_slice(&best.variables[self.program.doubt()]);
                match p_value < REJECTION_SHARE * (1.0 - self.confidence) {
                    true => Verdict::Refuted { p_value },
                    false => Verdict::Fits {
                        distance: best.value,
                        p_value,
                    },
                }
            }
            Solution::Infeasible => Verdict::Refuted { p_value: 0.0 },
            Solution::Unbounded | Solution::Failed => Verdict::Unconverged,
        };
        Ok(())
    }

    /// Whether an answer may need more than a closed form.
    pub fn is_conic(&self) -> bool {
        !self.program.inequalities.is_empty() || self.budgets.confounding.is_some()
    }

    /// The least confounding of any model that fits as well as the best and obeys the other assumptions.
    pub fn least_confounding(&mut self) -> Result<Option<f64>> {
        self.set(Budgets {
            confounding: None,
            ..self.budgets.clone()
        })?;
        let Verdict::Fits { .. } = self.verdict else {
            return Ok(None);
        };
        let task = Task {
            goal: Goal::LeastConfounding,
            noise: Noise::At(&self.best_noise),
            budgets: &self.budgets,
            leeway: LEEWAY,
        };
        Ok(
            match task.solve(self.program, &mut self.hints.fit, self.control)? {
                Solution::Optimal(least) => Some(least.value),
                _ => None,
            },
        )
    }

    pub fn answer(&mut self, target: &Functional) -> Result<Answer> {
        let nothing = |status| Ok(Answer::without_figures(status));
        if matches!(
            self.verdict,
            Verdict::Refuted { .. } | Verdict::Misfits | Verdict::TooStraight
        ) {
            return nothing(Status::Rejected);
        }
        let ends = if self.program.inequalities.is_empty() {
            (self.end(target, Side::Lower), self.end(target, Side::Upper))
        } else {
            let (mut other, upper) = (self.clone(), Side::Upper as usize);
            let ends = threads::both(
                || self.end(target, Side::Lower),
                || other.end(target, Side::Upper),
            );
            self.hints.bounds[upper] = std::mem::take(&mut other.hints.bounds[upper]);
            self.hints.limits[upper] = std::mem::take(&mut other.hints.limits[upper]);
            self.worst_gap = self.worst_gap.max(other.worst_gap);
            ends
        };
        let (Some((lower, below)), Some((upper, above))) = (ends.0?, ends.1?) else {
            return nothing(Status::Unconverged);
        };
        // Rounding may cross the two ends of a point.
        let (lower, upper) = (lower.min(upper), upper.max(lower));
        Ok(Answer {
            status: if (upper - lower).is_finite() {
                Status::Bounded
            } else {
                Status::Unbounded
            },
            bounds: Some((lower, upper)),
            interval: Some((below.min(lower), above.max(upper))),
        })
    }

    /// The bound and the interval's limit on one side.
    fn end(&mut self, target: &Functional, side: Side) -> Result<Option<(f64, f64)>> {
        let bound = self.bound(target, side)?;
        let Some(finite) = bound.filter(|bound| bound.is_finite()) else {
            return Ok(bound.map(|open| (open, open)));
        };
        // The limit lies close to the bound, and mostly meets the same rows.
        let (bounds, limits) = (&self.hints.bounds, &mut self.hints.limits);
        if !bounds[side as usize].rows.is_empty() {
            limits[side as usize]
                .rows
                .clone_from(&bounds[side as usize].rows);
        }
        Ok(self.limit(target, side)?.map(|limit| (finite, limit)))
    }

    /// One end of the bounds; `None` when there is no answer.
    pub fn bound(&mut self, target: &Functional, side: Side) -> Result<Option<f64>> {
        let Verdict::Fits { .. } = self.verdict else {
            return Ok(None);
        };
        let (noise, budgets) = (self.best_noise.clone(), self.budgets.clone());
        self.extreme(
            &target.times(side.sign()),
            side,
            Noise::At(&noise),
            &budgets,
        )
    }

    /// One end of the interval; `None` when there is no answer.
    pub fn limit(&mut self, target: &Functional, side: Side) -> Result<Option<f64>> {
        let Verdict::Fits { distance, .. } = self.verdict else {
            return Ok(None);
        };
        let (program, upward) = (self.program, target.times(side.sign()));
        let directly = program
            .direct_slopes(&upward)
            .iter()
            .zip(&self.budgets.direct)
            .map(|(slope, range)| f64::max(slope * range[0], slope * range[1]));
        let shift = self.budgets.tolerance * norm(&upward.slopes[program.slack.clone()])
            + directly.sum::<f64>();
        // The profile likelihood would count the distance once. That covers too seldom when the truth
        // lies where many inequalities meet, as a flat response does under `monotone`.
        let reach = program.reach(&upward, shift, self.critical)
            - program.one_sided_saving(&upward, self.confidence);
        let radius = (SQRT_2 * distance).hypot(reach);
        // The moments that measure confounding are estimates too.
        let stretch = 1.0 + self.critical / program.observations.sqrt();
        let budgets = Budgets {
            confounding: self.budgets.confounding.map(|budget| budget * stretch),
            ..self.budgets.clone()
        };
        self.extreme(
            &upward,
            side,
            if radius.is_finite() {
                Noise::Within(radius)
            } else {
                Noise::Any
            },
            &budgets,
        )
    }

    fn extreme(
        &mut self,
        upward: &Functional,
        side: Side,
        noise: Noise,
        budgets: &Budgets,
    ) -> Result<Option<f64>> {
        let hint = match noise {
            Noise::At(_) => &mut self.hints.bounds[side as usize],
            _ => &mut self.hints.limits[side as usize],
        };
        for leeway in LEEWAYS {
            let task = Task {
                goal: Goal::Maximise(upward),
                noise,
                budgets,
                leeway,
            };
            match task.solve(self.program, hint, self.control)? {
                Solution::Optimal(optimum) => {
                    self.worst_gap = self.worst_gap.max(optimum.gap);
                    // A monotone response has a contrast of at least 0, not of minus the solver's leeway.
                    let is_zero = self.program.inequalities.can_stop_at_zero()
                        && optimum.value.abs() < 20.0 * LEEWAY;
                    let end = if is_zero {
                        0.0
                    } else {
                        side.sign() * optimum.value
                    };
                    return Ok(end.is_finite().then_some(end));
                }
                Solution::Unbounded => return Ok(Some(side.sign() * f64::INFINITY)),
                Solution::Infeasible | Solution::Failed => {}
            }
        }
        Ok(None)
    }
}
