//! A program's answers, in the user's units and words.

use itertools::{Either, Itertools};

use super::{Formulation, benchmarks, sensitivity};
use crate::Result;
use crate::algebra::matrix::add_scaled;
use crate::algebra::passes::Rows;
use crate::control::Control;
use crate::data::study::Study;
use crate::data::variables::Unit;
use crate::notes::{Diagnostic, Findings, Setting, Warning};
use crate::program::{Answer, Answers, Budgets, Functional, Verdict};
use crate::regression::frame::Frame;
use crate::spec::{Effect, Range, Request, Status};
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
) -> Result<Findings> {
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
    let (mut swept, runs) = (sweep.budgets(measures_confounding), runs.collect_vec());
    swept.retain(|_| request.sensitivity);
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
            .push(Diagnostic::DualityGap(gap * scale.unit.deviation));
        if let Verdict::Fits { p_value, .. } | Verdict::Refuted { p_value } = answers.verdict {
            report.diagnostics.push(Diagnostic::AssumptionsP(p_value));
        }
    }
    report
        .diagnostics
        .extend(least.map(Diagnostic::LeastConfounding));
    report.sensitivity = tables.into_iter().rev().collect();
    report
        .warnings
        .splice(0..0, explanations(&report.effects, answers.verdict, least));
    report.settings.push(Setting::Tolerance(budgets.tolerance));
    report
        .settings
        .push(Setting::Confidence(request.confidence));
    Ok(report)
}

fn budgets(request: &Request, frame: &Frame) -> Budgets {
    let mut direct = vec![[0.0; 2]; frame.instruments.len()];
    for (name, range) in &request.assume.direct_effect {
        if let Some(instrument) = frame.instruments.position(name) {
            let per_unit =
                frame.instruments.list[instrument].unit.deviation / frame.outcome_unit.deviation;
            direct[instrument] = range.ends().map(|slope| slope * per_unit);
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
    effects: &[Effect],
    verdict: Verdict,
    least_confounding: Option<f64>,
) -> Vec<Warning> {
    let has = |status: Status| effects.iter().any(|effect| effect.status == status);
    let mut all = match verdict {
        Verdict::Refuted { p_value } => vec![Warning::AssumptionsRefuted {
            p_value,
            least_confounding,
        }],
        Verdict::Misfits => vec![Warning::InstrumentsRefuted],
        Verdict::Fits { distance, .. } if distance > 1.0 => vec![Warning::AssumptionsStrained {
            std_errors: distance,
        }],
        _ => Vec::new(),
    };
    all.extend(has(Status::Unbounded).then_some(Warning::Unbounded { least_confounding }));
    all.extend(has(Status::Unconverged).then_some(Warning::Unconverged));
    all
}
