//! A program's answers, in the user's units and words.

use itertools::{Itertools, izip};

use super::hull::{Solved, drift, hull, stretched};
use super::sensitivity::{self, Member};
use super::{Formulation, benchmarks};
use crate::control::Control;
use crate::data::study::Study;
use crate::data::variables::Unit;
use crate::notes::{Diagnostic, Findings, Setting, Step, Warning};
use crate::program::{Answer, Budgets, Verdict};
use crate::regression::frame::Frame;
use crate::spec::{Effect, Range, Request, Status};
use crate::{Result, threads};

/// Turns answers in standard units into the user's.
#[derive(Clone, Copy)]
pub struct Scale {
    pub unit: Unit,
    pub is_contrast: bool,
    /// For a slope, the treatment's standard deviation. The solver's tolerances suit standard units alone.
    per: f64,
    /// What an outcome of 0 or 1 allows by its nature.
    possible: (f64, f64),
}

impl Scale {
    fn of(frame: &Frame, is_slope: bool) -> Self {
        let (unit, is_contrast) = (frame.outcome_unit, frame.versus.is_some() || is_slope);
        let is_bit = |value: &f64| {
            [0.0, 1.0]
                .iter()
                .any(|bit| (unit.to_user(*value, false) - bit).abs() < 1e-9)
        };
        let possible = match !is_slope && frame.outcome.row(0).iter().all(is_bit) {
            true => (0.0 - f64::from(is_contrast), 1.0),
            false => (f64::NEG_INFINITY, f64::INFINITY),
        };
        Self {
            unit,
            is_contrast,
            per: if is_slope {
                frame.causes.list[0].unit.deviation
            } else {
                1.0
            },
            possible,
        }
    }

    fn to_user(self, end: f64) -> f64 {
        self.unit.to_user(end, self.is_contrast) / self.per
    }

    pub fn length(self, standard: f64) -> f64 {
        standard * self.unit.deviation / self.per
    }

    /// An interval that holds no possible value refutes its model. Cutting it back would leave a false point.
    pub fn unless_impossible(self, answer: Answer) -> Answer {
        let (least, most) = self.possible;
        match answer.interval {
            Some((lower, upper)) if self.to_user(lower) > most || self.to_user(upper) < least => {
                Answer::without_figures(Status::Rejected)
            }
            _ => answer,
        }
    }

    pub fn range(self, ends: Option<(f64, f64)>) -> Option<Range> {
        // An infinite end stays so: that the data say nothing should not look like a finding.
        let to_user = |end: f64| {
            if end.is_finite() {
                self.to_user(end).clamp(self.possible.0, self.possible.1)
            } else {
                end
            }
        };
        ends.map(|(lower, upper)| Range::new(to_user(lower), to_user(upper)))
    }
}

/// For each of a request's models: each effect, with the covariates learned from each quarter of the rows.
pub type Quarters = Vec<Vec<Vec<Answer>>>;

/// Each model's answers under the request's budgets.
pub fn solve<'a>(
    request: &Request,
    frame: &Frame,
    models: &'a [Formulation],
    control: &'a Control,
) -> Result<Vec<Solved<'a>>> {
    let budgets = budgets(request, frame);
    threads::each(models.len(), |index| {
        Solved::of(
            &models[index].program,
            &models[index].targets,
            &budgets,
            request.confidence,
            control,
        )
    })
}

/// The answer to `request`, and the effects of each of its models alone.
pub fn report(
    study: &Study,
    request: &Request,
    frame: &Frame,
    models: &[Formulation],
    quarters: &Quarters,
    control: &Control,
) -> Result<(Findings, Vec<Vec<Effect>>)> {
    let (scale, budgets) = (
        Scale::of(frame, request.estimand.is_slope()),
        budgets(request, frame),
    );
    let solved = solve(request, frame, models, control)?;
    let drift_of = |model: usize, effect: usize| {
        drift(
            &solved[model].found[effect],
            quarters[model].iter().map(|found| found[effect]),
        )
    };
    let effects_of = |models: std::ops::Range<usize>| {
        let effect = |(index, at): (usize, &_)| {
            let answer = hull(
                models
                    .clone()
                    .map(|model| stretched(solved[model].found[index], drift_of(model, index))),
            );
            let answer = scale.unless_impossible(answer);
            let plain = hull(models.clone().map(|model| solved[model].found[index]));
            let moved = |(from, to): (f64, f64)| {
                if to.is_finite() {
                    scale.length(to - from)
                } else {
                    0.0
                }
            };
            let ends = plain
                .interval
                .zip(answer.interval)
                .filter(|_| !quarters[0].is_empty());
            Effect {
                drift_allowance: ends
                    .map(|(from, to)| Range::new(moved((from.0, to.0)), moved((from.1, to.1)))),
                bounds: scale.range(answer.bounds),
                interval: scale.range(answer.interval),
                ..Effect::new(Clone::clone(at), answer.status)
            }
        };
        study.at.iter().enumerate().map(effect).collect_vec()
    };
    let mut least = None;
    for (_, solved) in izip!(models, &solved).filter(|(model, _)| model.measures_confounding) {
        least = solved
            .answers
            .clone()
            .least_confounding()?
            .into_iter()
            .chain(least)
            .reduce(f64::min);
    }

    // The model that fits best speaks for the job.
    let fit = |solved: &Solved| match solved.answers.verdict {
        Verdict::Fits { p_value, .. } | Verdict::Refuted { p_value } => p_value,
        _ => -1.0,
    };
    let best = solved
        .iter()
        .map(fit)
        .position_max_by(f64::total_cmp)
        .unwrap_or_default();
    let mut findings = Findings {
        effects: effects_of(0..models.len()),
        ..models[best].notes.clone()
    };
    for assumption in models.iter().flat_map(|model| &model.notes.assumptions) {
        if !findings.assumptions.contains(assumption) {
            findings.assumptions.push(assumption.clone());
        }
    }
    if solved[best].answers.is_conic() {
        let gap = solved
            .iter()
            .map(|solved| solved.answers.worst_gap)
            .fold(0.0, f64::max);
        findings
            .diagnostics
            .push(Diagnostic::DualityGap(scale.length(gap)));
        findings.diagnostics.extend(
            Some(fit(&solved[best]))
                .filter(|p| *p >= 0.0)
                .map(Diagnostic::AssumptionsP),
        );
    }
    findings
        .diagnostics
        .extend(least.map(Diagnostic::LeastConfounding));
    let mut warnings = explanations(&findings.effects, solved[best].answers.verdict, least);
    if let Ok((step, _)) = izip!([Step::RankInvariance, Step::HomogeneousEffects], &solved)
        .filter(|(_, solved)| solved.found[0].status == Status::Rejected)
        .exactly_one()
    {
        warnings.extend((models.len() > 1).then_some(Warning::ModelRejected(step)));
    }
    findings.warnings.splice(0..0, warnings);
    findings
        .settings
        .push(Setting::Tolerance(budgets.tolerance));
    findings
        .settings
        .push(Setting::Confidence(request.confidence));

    if request.sensitivity {
        let effect = study.at.len() - 1;
        let member = |(index, (model, solved))| Member {
            model,
            solved,
            drift: drift_of(index, effect),
        };
        let members = izip!(models, &solved).enumerate().map(member).collect();
        let sweep = sensitivity::Sweep {
            request,
            frame,
            members,
            budgets,
            scale,
            effect,
            control,
        };
        // The last table takes longest. It goes first, to this thread, which alone can call on idle helpers.
        let (swept, benchmarks) = (sweep.budgets(), benchmarks::of(frame, control)?);
        findings.sensitivity = threads::each(swept.len(), |table| {
            sweep.table(swept[swept.len() - 1 - table], least, &benchmarks)
        })?;
        findings.sensitivity.reverse();
    }
    Ok((
        findings,
        (0..models.len())
            .map(|model| effects_of(model..model + 1))
            .collect(),
    ))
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
        Verdict::TooStraight => vec![Warning::CurvatureRefuted],
        Verdict::Fits { .. } if has(Status::Rejected) => vec![Warning::RangeRefuted],
        Verdict::Fits { distance, .. } if distance > 1.0 => vec![Warning::AssumptionsStrained {
            std_errors: distance,
        }],
        _ => Vec::new(),
    };
    all.extend(has(Status::Unbounded).then_some(Warning::Unbounded { least_confounding }));
    all.extend(has(Status::Unconverged).then_some(Warning::Unconverged));
    all
}
