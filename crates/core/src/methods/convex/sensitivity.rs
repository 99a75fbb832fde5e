//! One effect's bounds as each budget grows, and the budget at which it could be zero.

use itertools::Itertools;

use super::Formulation;
use super::benchmarks::Benchmark;
use super::effects::Scale;
use super::hull::{Solved, hull, stretched};
use crate::control::Control;
use crate::program::{Answers, Budgets, Functional, Side};
use crate::regression::frame::{DesignKind, Frame};
use crate::spec::{Request, Sensitivity, SensitivityStep, rounded};
use crate::{Result, threads};

const TOLERANCES: [f64; 10] = [0.0, 0.0025, 0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.2];
/// Added to the least confounding that the data allow.
const CONFOUNDINGS: [f64; 10] = [0.0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 0.75, 1.0];
/// Shares of the direct effect that would move the answer as far as the instruments seem to move the outcome.
const DIRECT_SHARES: [f64; 10] = [0.0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8, 1.0, 1.25];
/// Multiples of the default budget.
const CURVATURES: [f64; 10] = [0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 5.0, 10.0];
const CROSSING_PRECISION: f64 = 1e-3;

#[derive(Clone, Copy, PartialEq)]
pub enum Budget {
    Confounding,
    Tolerance,
    Direct,
    Curvature,
}

/// One of the job's models, with what the learners' bias adds to each end of the effect that is followed.
pub struct Member<'a> {
    pub model: &'a Formulation,
    pub solved: &'a Solved<'a>,
    pub drift: (f64, f64),
}

pub struct Sweep<'a> {
    pub request: &'a Request,
    pub frame: &'a Frame,
    pub members: Vec<Member<'a>>,
    pub budgets: Budgets,
    pub scale: Scale,
    /// The index of the effect that is followed.
    pub effect: usize,
    pub control: &'a Control,
}

impl Sweep<'_> {
    /// Those that get a table.
    pub fn budgets(&self) -> Vec<Budget> {
        let frame = self.frame;
        let all =
            |has: fn(&Formulation) -> bool| self.members.iter().all(|member| has(member.model));
        let has_slopes = !frame.instruments.is_empty()
            && frame
                .instruments
                .list
                .iter()
                .all(|instrument| instrument.label.is_none());
        let wanted = [
            (Budget::Confounding, all(|model| model.measures_confounding)),
            (
                Budget::Direct,
                has_slopes
                    && (frame.design == DesignKind::Instrument
                        || self.budgets.confounding.is_some()),
            ),
            (Budget::Tolerance, frame.design == DesignKind::Instrument),
            (Budget::Curvature, all(|model| model.curved.is_some())),
        ];
        wanted
            .into_iter()
            .filter_map(|(budget, is_wanted)| is_wanted.then_some(budget))
            .collect()
    }

    /// `least` is the least confounding that the data allow.
    pub fn table(
        &self,
        budget: Budget,
        least: Option<f64>,
        benchmarks: &[Benchmark],
    ) -> Result<Sensitivity> {
        let (frame, outcome) = (self.frame, self.request.outcome());
        let per_instrument = if let [only] = frame.instruments.list.as_slice() {
            only.unit.deviation
        } else {
            1.0
        };
        let direct_unit = self.scale.unit.deviation / per_instrument;
        let least = least.filter(|_| budget == Budget::Confounding);
        let (name, unit, factor, values) = match budget {
            Budget::Confounding => {
                let first = (least.unwrap_or(0.0) * 100.0 - 1e-3).ceil().max(0.0) / 100.0;
                (
                    "max_confounding",
                    format!("standard deviations of {outcome}"),
                    1.0,
                    CONFOUNDINGS.map(|more| first + more),
                )
            }
            Budget::Tolerance => (
                "tolerance",
                format!("standard deviations of {outcome}"),
                1.0,
                TOLERANCES,
            ),
            Budget::Curvature => {
                let budgets = self.members.iter().flat_map(|member| &member.model.curved);
                let usual = budgets.map(|curved| curved.budget).fold(0.0, f64::max);
                let (unit, factor) = match frame.causes.list.as_slice() {
                    [only] => (
                        format!("units of {outcome} per squared unit of {}", only.column),
                        frame.curvature_unit(0),
                    ),
                    _ => (
                        format!(
                            "standard deviations of {outcome} per squared standard deviation of each treatment"
                        ),
                        1.0,
                    ),
                };
                (
                    "max_curvature",
                    unit,
                    factor,
                    CURVATURES.map(|multiple| multiple * usual),
                )
            }
            Budget::Direct => {
                let per = match frame.instruments.list.as_slice() {
                    [only] => format!("unit of {}", only.column),
                    _ => format!(
                        "standard deviation of each {}",
                        if frame.design == DesignKind::Mediator {
                            "treatment"
                        } else {
                            "instrument"
                        }
                    ),
                };
                let whole = benchmarks
                    .iter()
                    .find(|benchmark| benchmark.covariate.is_none())
                    .map_or(0.0, |whole| whole.direct);
                (
                    "direct_effect",
                    format!("units of {outcome} per {per}, either way"),
                    direct_unit,
                    DIRECT_SHARES.map(|share| share * whole.max(0.01)),
                )
            }
        };

        let start = || Path {
            sweep: self,
            answers: self
                .members
                .iter()
                .map(|member| member.solved.answers.clone())
                .collect(),
            budget,
            factor,
        };
        let step = |path: &mut Path, value: f64| {
            let value = rounded(value * factor).parse().unwrap_or(value);
            let answer = hull(path.each(value, |answers, target, drift| {
                Ok(stretched(answers.answer(target)?, drift))
            })?);
            let answer = self.scale.unless_impossible(answer);
            Ok(SensitivityStep {
                value,
                status: answer.status,
                bounds: self.scale.range(answer.bounds),
                interval: self.scale.range(answer.interval),
            })
        };
        // A solver's steps each start from the last, in two runs. Closed forms need no such help.
        let is_conic = (self.members.iter()).any(|member| member.solved.answers.is_conic());
        let length = match is_conic || budget != Budget::Curvature {
            true => values.len() / 2,
            false => 1,
        };
        let mut runs = threads::each(values.len() / length, |run| {
            let (mut path, values) = (start(), values.chunks(length).nth(run));
            let steps = values
                .into_iter()
                .flatten()
                .map(|&value| step(&mut path, value));
            Ok((steps.collect::<Result<Vec<_>>>()?, path))
        })?;
        let steps = runs
            .iter_mut()
            .flat_map(|run| run.0.drain(..))
            .collect_vec();
        let path = &mut runs[0].1;
        let scale_of = |benchmark: &Benchmark| {
            let size = match budget {
                Budget::Confounding => benchmark.confounding,
                Budget::Tolerance => benchmark.misfit,
                Budget::Direct => benchmark.direct * factor,
                Budget::Curvature => return None,
            };
            Some((benchmark.covariate.clone()?, size))
        };
        Ok(Sensitivity {
            budget: name.into(),
            unit,
            effect: self.effect,
            least,
            bounds_reach_zero: path.crossing(&steps, false)?,
            interval_reaches_zero: path.crossing(&steps, true)?,
            benchmarks: benchmarks.iter().filter_map(scale_of).collect(),
            steps,
        })
    }
}

/// One budget on the move, in the user's units.
struct Path<'a> {
    sweep: &'a Sweep<'a>,
    answers: Vec<Answers<'a>>,
    budget: Budget,
    /// The user's units in one standard unit.
    factor: f64,
}

impl Path<'_> {
    /// Asks each model about the effect, at this size of the budget.
    fn each<T>(
        &mut self,
        value: f64,
        ask: impl Fn(&mut Answers, &Functional, (f64, f64)) -> Result<T>,
    ) -> Result<Vec<T>> {
        let (sweep, size) = (self.sweep, value / self.factor);
        let mut budgets = sweep.budgets.clone();
        match self.budget {
            Budget::Confounding => budgets.confounding = Some(size),
            Budget::Tolerance => budgets.tolerance = size,
            Budget::Direct => budgets.direct.fill([-size, size]),
            Budget::Curvature => {}
        }
        let one = |(member, answers): (&Member, &mut Answers)| match &member.model.curved {
            // This budget sets the estimate too.
            Some(curved) if self.budget == Budget::Curvature => {
                let program = (curved.program)(size);
                let (confidence, hints) = (sweep.request.confidence, answers.hints.clone());
                let mut own =
                    Answers::new(&program, budgets.clone(), confidence, hints, sweep.control)?;
                let target = program.functional(&member.model.targets[sweep.effect]);
                let found = ask(&mut own, &target, member.drift);
                answers.hints = own.hints;
                found
            }
            _ => {
                answers.set(budgets.clone())?;
                ask(answers, &member.solved.targets[sweep.effect], member.drift)
            }
        };
        sweep
            .members
            .iter()
            .zip(&mut self.answers)
            .map(one)
            .try_collect()
    }

    /// The least budget at which a contrast's bounds, or its interval, hold zero.
    fn crossing(&mut self, steps: &[SensitivityStep], of_interval: bool) -> Result<Option<f64>> {
        let ranges = steps.iter().filter_map(|step| {
            Some((
                step.value,
                if of_interval {
                    step.interval
                } else {
                    step.bounds
                }?,
            ))
        });
        let ranges: Vec<_> = ranges.filter(|_| self.sweep.scale.is_contrast).collect();
        let Some(&(first, start)) = ranges.first() else {
            return Ok(None);
        };
        let side = if start.ends().0 > 0.0 {
            Side::Lower
        } else {
            Side::Upper
        };
        let deviation = self.sweep.scale.length(1.0);
        // How far short of zero the near end stops, in standard units; the solver's own slack counts as there.
        let shortfall = |end: f64| -side.sign() * end - 1e-5;
        let mut known = ranges.iter().map(|(value, range)| {
            (
                *value,
                shortfall(
                    if side == Side::Lower {
                        range.ends().0
                    } else {
                        range.ends().1
                    } / deviation,
                ),
            )
        });
        let mut before = (first, known.next().map_or(0.0, |(_, short)| short));
        if before.1 <= 0.0 {
            return Ok(Some(first));
        }
        let mut at = |value: f64| -> Result<Option<(f64, f64)>> {
            let ends = self.each(value, |answers, target, (down, up)| match of_interval {
                true => Ok(answers
                    .limit(target, side)?
                    .map(|end| end + if side == Side::Lower { down } else { up })),
                false => answers.bound(target, side),
            })?;
            let least = ends.into_iter().flatten().map(shortfall).reduce(f64::min);
            Ok(least.map(|least| (value, least)))
        };

        // Bracket it: within the table, or else by going on past its end.
        let (mut further, mut sloping) = (0..4, vec![before]);
        let mut after = loop {
            let next = match known.next() {
                None if further.next().is_some() => at(4.0 * before.0)?,
                next => next,
            };
            match next {
                Some(next) if next.1 <= 0.0 => break next,
                Some(next) => before = next,
                None => return Ok(None),
            }
            sloping.push(before);
        };
        // The secant method, within the bracket. An end that a shape has stopped at zero says nothing of the slope.
        let is_sloping =
            |point: &(f64, f64)| point.1.is_finite() && !(-2e-5..=0.0).contains(&point.1);
        sloping.extend(Some(after).filter(is_sloping));
        let close = CROSSING_PRECISION * before.1;
        for _ in 0..14 {
            let secant = sloping
                .last_chunk()
                .map(|[a, b]| b.0 + (a.0 - b.0) * (b.1 - close / 2.0) / (b.1 - a.1));
            let inside = secant.filter(|value| before.0 < *value && *value < after.0);
            let Some(middle) = at(inside.unwrap_or(before.0.midpoint(after.0)))? else {
                break;
            };
            if is_sloping(&middle) && middle.1.abs() < close
                || after.0 - before.0 < 2.0 * CROSSING_PRECISION * after.0
            {
                return Ok(Some(middle.0));
            }
            sloping.extend(Some(middle).filter(is_sloping));
            *if middle.1 > 0.0 {
                &mut before
            } else {
                &mut after
            } = middle;
        }
        Ok(Some(after.0))
    }
}
