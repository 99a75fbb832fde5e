//! A program's answers, in the user's units and words.

use itertools::{Either, Itertools};
use serde_json::json;

use super::program::{Answer, Answers, Budgets, Functional, Verdict};
use super::{Formulation, benchmarks, sensitivity};
use crate::Result;
use crate::continuous::frame::{Family, Frame, parents_of};
use crate::continuous::matrix::add_scaled;
use crate::continuous::passes::Rows;
use crate::continuous::variables::Unit;
use crate::continuous::wording::listed;
use crate::control::Control;
use crate::spec::{Effect, Range, Report, Request, Status, rounded};
use crate::study::Study;
use crate::threads;

/// Interventions are solved in runs of this many, each starting from its neighbour's rows.
const RUN: usize = 10;

/// Turns answers in standard units into the user's.
#[derive(Clone, Copy)]
pub struct Scale {
    pub unit: Unit,
    pub is_contrast: bool,
    /// What an outcome of 0 or 1 allows by its nature.
    possible: (f64, f64),
}

impl Scale {
    fn of(frame: &Frame) -> Self {
        let (unit, is_contrast) = (frame.outcome_unit, frame.versus.is_some());
        let is_bit = |value: &f64| {
            [0.0, 1.0]
                .iter()
                .any(|bit| (unit.to_user(*value, false) - bit).abs() < 1e-9)
        };
        let possible = match frame.outcome.row(0).iter().all(is_bit) {
            true => (-f64::from(is_contrast), 1.0),
            false => (f64::NEG_INFINITY, f64::INFINITY),
        };
        Self {
            unit,
            is_contrast,
            possible,
        }
    }

    pub fn range(self, ends: Option<(f64, f64)>) -> Option<Range> {
        // An infinite end stays so: that the data say nothing should not look like a finding.
        let to_user = |end: f64| {
            if end.is_finite() {
                self.unit
                    .to_user(end, self.is_contrast)
                    .clamp(self.possible.0, self.possible.1)
            } else {
                end
            }
        };
        ends.map(|(lower, upper)| Range::new(to_user(lower), to_user(upper)))
    }
}

pub fn report(
    study: &Study,
    frame: &Frame,
    formulation: Formulation,
    control: &Control,
) -> Result<Report> {
    let (request, scale) = (study.request, Scale::of(frame));
    let Formulation {
        program,
        mut targets,
        measures_confounding,
        notes: mut report,
    } = formulation;
    if let Some(versus) = frame.versus.as_ref().and_then(|_| targets.pop()) {
        targets
            .iter_mut()
            .for_each(|target| add_scaled(target, -1.0, &versus));
    }
    let targets: Vec<Functional> = targets
        .iter()
        .map(|weights| program.functional(weights))
        .collect();
    let budgets = budgets(request, frame);
    let answers = Answers::new(&program, budgets.clone(), request.confidence, control)?;

    // Closed forms take microseconds, and are not worth handing to other threads.
    let is_conic = !program.inequalities.is_empty() || budgets.confounding.is_some();
    let run = if is_conic { RUN } else { targets.len() };
    let runs = (0..targets.len())
        .step_by(run)
        .map(|start| start..targets.len().min(start + run));
    let solve = |run: Rows| {
        let mut answers = answers.clone();
        let found: Result<Vec<Answer>> = targets[run]
            .iter()
            .map(|target| answers.answer(target))
            .collect();
        Ok((found?, answers.worst_gap))
    };
    let sweep = sensitivity::Sweep {
        frame,
        answers: &answers,
        budgets: &budgets,
        scale,
        targets: &targets,
    };
    let least = if measures_confounding {
        answers.clone().least_confounding()?
    } else {
        None
    };
    let (swept, runs) = (sweep.budgets(measures_confounding), runs.collect_vec());
    let benchmarks = benchmarks::of(frame, control)?;
    // The last table takes longest. It goes first, to this thread, which alone can call on idle helpers.
    let done = threads::each(swept.len() + runs.len(), |task| {
        match swept.iter().rev().nth(task) {
            Some(&budget) => sweep
                .table(study, budget, least, &benchmarks)
                .map(Either::Left),
            None => solve(runs[task - swept.len()].clone()).map(Either::Right),
        }
    })?;
    let (tables, runs): (Vec<_>, Vec<_>) = done.into_iter().partition_map(|done| done);
    let effect = |(at, answer): (&_, &Answer)| Effect {
        bounds: scale.range(answer.bounds),
        interval: scale.range(answer.interval),
        ..Effect::new(Clone::clone(at), answer.status)
    };
    report.effects = study
        .at
        .iter()
        .zip(runs.iter().flat_map(|(found, _)| found))
        .map(effect)
        .collect();
    if is_conic {
        let gap = runs.iter().map(|(_, gap)| *gap).fold(0.0, f64::max);
        report
            .diagnostics
            .insert("duality_gap".into(), json!(gap * scale.unit.deviation));
        if let Verdict::Fits { p_value, .. } | Verdict::Refuted { p_value } = answers.verdict {
            report
                .diagnostics
                .insert("assumptions_p".into(), json!(p_value));
        }
    }

    report
        .diagnostics
        .extend(least.map(|least| ("least_confounding".into(), json!(least))));
    report.sensitivity = tables.into_iter().rev().collect();
    report.warnings.splice(
        0..0,
        explanations(request, frame, &report.effects, answers.verdict, least),
    );
    report
        .settings
        .insert("tolerance".into(), json!(budgets.tolerance));
    report
        .settings
        .insert("confidence".into(), json!(request.confidence));
    Ok(report)
}

fn budgets(request: &Request, frame: &Frame) -> Budgets {
    let mut direct = vec![[0.0; 2]; frame.parents.len()];
    for (name, range) in &request.assume.direct_effect {
        if let Some(parent) = frame.parents.position(name) {
            let per_unit = frame.parents.list[parent].unit.deviation / frame.outcome_unit.deviation;
            direct[parent] = range.ends().map(|slope| slope * per_unit);
        }
    }
    Budgets {
        tolerance: request.assume.tolerance.unwrap_or(0.0),
        confounding: request.assume.max_confounding,
        direct,
    }
}

/// Why there is no finite answer, and what would give one.
fn explanations(
    request: &Request,
    frame: &Frame,
    effects: &[Effect],
    verdict: Verdict,
    least: Option<f64>,
) -> Vec<String> {
    let has = |status: Status| effects.iter().any(|effect| effect.status == status);
    let at_least = least
        .map(|least| {
            format!(
                " The data need `max_confounding` to be at least about {}.",
                rounded(least)
            )
        })
        .unwrap_or_default();
    let parents = listed(parents_of(request).1);
    let mut all = Vec::new();
    match verdict {
        Verdict::Refuted { p_value } => all.push(format!(
            "The data refute the assumptions (p = {}), so there are no bounds. Loosen or drop one of them.{at_least}",
            rounded(p_value)
        )),
        Verdict::Misfits => all.push(format!(
            "No model fits the data: {parents} predicts {} in a way that the treatments cannot explain. Choose a more flexible `assume.response`, drop an instrument, or allow for it with `assume.direct_effect` or `assume.tolerance`.",
            request.outcome()
        )),
        Verdict::Fits { distance, .. } if distance > 1.0 => all.push(format!(
            "The best fit breaks the assumptions, though within sampling error ({} standard errors). `bounds` is that of the nearest model that keeps them; quote `interval`.",
            rounded(distance)
        )),
        _ => {}
    }
    if has(Status::Unbounded) {
        let why = match frame.family {
            Family::Instrument => format!(
                "{parents} cannot tell apart all the responses allowed. Add instruments, simplify `assume.response`, or state"
            ),
            Family::Mediator => {
                "any part of what the mediators seem to do could be confounding. State".into()
            }
            Family::Confounded => "any part of the association could be confounding. State".into(),
        };
        all.push(format!(
            "The data and assumptions do not limit the effect: {why} `assume.max_confounding`; `outcome_range` and `max_slope` can also help.{at_least} The sensitivity table shows what each budget would give."
        ));
    }
    if has(Status::Unconverged) {
        all.push("The solver could not certify an optimum for some interventions, and gives no numbers for them. A simpler `assume.response` makes the program easier.".into());
    }
    all
}
