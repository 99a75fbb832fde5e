//! The result, and what it must say beside its numbers.

use itertools::Itertools;
use serde_json::json;

use super::constraints::ASSUMPTION_SLACK;
use super::prepare::Findings;
use super::program::Program;
use super::search::Outcome;
use crate::continuous::frame::{Family, causes_of, parents_of};
use crate::continuous::learning::merge_restarts;
use crate::continuous::responses;
use crate::continuous::wording::{self, listed};
use crate::spec::{Effect, Estimand, NeuralSettings, Report, Request, Response, Status};
use crate::study::Study;

const DEPENDENT_BELOW: f64 = 1e-4;
const WEAK_BELOW: f64 = 10.0;
const FEW_ROWS: f64 = 1_000.0;

/// Everything that is known before the searches. Its effects are `unconverged` until [`finish`].
pub fn draft(
    study: &Study,
    settings: &NeuralSettings,
    program: &Program,
    findings: &Findings,
) -> Report {
    let mut report = Report {
        effects: (study
            .at
            .iter()
            .map(|at| Effect::new(at.clone(), Status::Unconverged)))
        .collect(),
        assumptions: assumptions(study, program, findings),
        warnings: warnings(study.request, program, findings),
        ..Report::default()
    };
    let settings = [
        ("neural", json!(settings)),
        ("first_stage", json!(findings.first_stage)),
        ("response", json!(findings.response)),
        ("tolerance", json!(program.limits.tolerance)),
    ];
    let diagnostics = [
        ("noise_independence_p", json!(findings.independence_p)),
        ("best_fit_gap", json!(findings.misfit)),
        ("rows_audited", json!(program.shares.len())),
    ];
    report
        .settings
        .extend(settings.map(|(name, value)| (name.into(), value)));
    report
        .diagnostics
        .extend(diagnostics.map(|(name, value)| (name.into(), value)));
    report
}

fn assumptions(study: &Study, program: &Program, findings: &Findings) -> Vec<String> {
    let (request, limits) = (study.request, &program.limits);
    let mut all = wording::assumptions(request);
    let (outcome, causes) = (request.outcome(), listed(causes_of(request).1));
    let shape = match findings.response {
        Response::Polynomial { degree: 1 } => "a straight line",
        Response::Polynomial { .. } => "a quadratic",
        Response::Adaptive { .. } => "a line plus tanh units that the search adapts",
        Response::GaussianProcess { .. } => "a line plus draws from a Gaussian process",
        _ => "a line plus the last hidden layer of a fitted network",
    };
    let each = format!("Each individual's {outcome} is {shape} in {causes}");
    match request.assume.response {
        stated if responses::stated(stated).is_some() => {}
        Response::Auto {} => all.push(format!("{each}. `assume.response` changes this choice.")),
        _ => all.push(format!("{each}, as you stated.")),
    }
    if findings.family != Family::Confounded {
        all.push(format!(
            "Individuals keep their rank in {causes} whatever the value of {}, and that rank carries the confounding.",
            listed(parents_of(request).1)
        ));
    }
    let moments = match request.estimand {
        Estimand::EffectVariance {} => "mean and variance",
        _ => "mean",
    };
    let places = match (program.support.len(), limits.audit) {
        (0, _) => "over all rows".into(),
        (points, true) => format!("at {points} support points and over all rows"),
        (points, false) => format!("at {points} support points only"),
    };
    all.push(format!(
        "A model may miss the outcome's conditional {moments} by a tolerance of {}, in standard units and counted from the best fit, {places}.",
        limits.tolerance
    ));
    if limits.has_assumptions() {
        all.push(format!(
            "A model may miss the assumptions on hidden types by {ASSUMPTION_SLACK} in standard units."
        ));
    }
    if !request.covariates.is_empty() {
        all.push("Covariates add to the outcome, and change the response only through their effect on its causes.".into());
    }
    if program.shares.len() < study.rows() {
        all.push(format!(
            "A random sample of {} rows stands for all {}.",
            program.shares.len(),
            study.rows()
        ));
    }
    all
}

fn warnings(request: &Request, program: &Program, findings: &Findings) -> Vec<String> {
    let mut all = Vec::new();
    if let Some(unbounded) = findings.unbounded {
        let remedy = match request.estimand {
            Estimand::EffectVariance {} => "",
            _ => " Assuming `max_confounding` or `outcome_range` would limit it.",
        };
        all.push(format!(
            "These numbers are not bounds: do not quote them. {}, so the effect is unbounded, and they show only where the search was stopped.{remedy}",
            unbounded.reason()
        ));
    }
    all.push("There is no `interval`: a search finds values that fit, which the true bounds may exceed, and it leaves out sampling error. For a mean, `convex` gives both the optimum and an interval.".into());
    if let Some(strength) = findings.strength.filter(|strength| *strength < WEAK_BELOW) {
        all.push(format!(
            "The instruments are weak (F = {strength:.1}). If their true effect is nil, the effect is unbounded and these numbers reflect only noise."
        ));
    }
    if findings.misfit > program.limits.tolerance / 2.0 {
        all.push(format!(
            "Even the best model misses the outcome's conditional mean by {:.2} standard deviations. The response may be too simple, or the design wrong.",
            findings.misfit
        ));
    }
    if findings.independence_p < DEPENDENT_BELOW {
        all.push(format!(
            "The first stage's noise still depends on its inputs (p = {:.1e}), which the design rules out.",
            findings.independence_p
        ));
    }
    if findings.effective_rows < FEW_ROWS {
        all.push("With so few rows, sampling error may matter as much as the tolerance, and a network can fit every row while bending freely between them.".into());
    }
    all
}

/// For a job whose search cannot start, since the nearest model found misses by `gap`.
pub fn infeasible(mut report: Report, gap: f64) -> Report {
    report
        .diagnostics
        .insert("constraint_gap".into(), json!(gap));
    report.warnings.insert(
        0,
        "No model was found that both fits the data and satisfies the assumptions. They may conflict: `convex` can test that.".into(),
    );
    report
}

pub fn finish(mut report: Report, program: &Program, outcomes: &[Outcome]) -> Report {
    let runs = (outcomes.iter().map(|o| (o.intervention, o.run))).into_group_map();
    for (index, effect) in report.effects.iter_mut().enumerate() {
        *effect = merge_restarts(
            effect.at.clone(),
            runs.get(&index).map_or(&[], Vec::as_slice),
        );
    }
    let worst = |gap: fn(&Outcome) -> f64| outcomes.iter().map(gap).fold(0.0, f64::max);
    let all_rows_gap = worst(|outcome| outcome.all_rows_gap);
    let search = json!({
        "rounds": outcomes.iter().map(|outcome| outcome.rounds).max(),
        "all_rows_gap": all_rows_gap,
        "support_gap": worst(|outcome| outcome.support_gap),
    });
    report.diagnostics.insert("search".into(), search);
    if !program.limits.audit {
        report.warnings.push(format!(
            "The audit is off. Over all rows, these models miss the outcome's conditional mean by up to {all_rows_gap:.2} standard deviations, against a tolerance of {}.",
            program.limits.tolerance
        ));
    }
    if (report.effects.iter()).any(|effect| effect.status == Status::Unconverged) {
        report.warnings.push("Some searches found no usable model, as happens at interventions very far outside the data.".into());
    }
    let is_moving = |effect: &Effect| effect.search.is_some_and(|search| search.still_moving);
    if !program.limits.unbounded && report.effects.iter().any(is_moving) {
        report.warnings.push("Some values were still moving when the search stopped (see `search`), so their true bounds are wider.".into());
    }
    report
}
