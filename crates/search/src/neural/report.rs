//! The result, and what it must say beside its numbers.

use causal_bounds_core::data::study::Study;
use causal_bounds_core::notes::{Assumption, Diagnostic, Findings, Setting, Warning};
use causal_bounds_core::program::WEAK;
use causal_bounds_core::regression::frame::DesignKind;
use causal_bounds_core::regression::responses;
use causal_bounds_core::spec::{Effect, NeuralSettings, Status};
use itertools::Itertools;

use super::constraints::ASSUMPTION_SLACK;
use super::prepare::Choices;
use super::program::Program;
use super::search::Outcome;
use crate::learning::merge_restarts;

const DEPENDENT_BELOW: f64 = 1e-4;
const FEW_ROWS: f64 = 1_000.0;

/// Everything that is known before the searches. Its effects are `unconverged` until [`finish`].
pub fn draft(
    study: &Study,
    settings: &NeuralSettings,
    program: &Program,
    choices: &Choices,
) -> Findings {
    let (request, limits) = (study.request, &program.limits);
    let (kept, rows) = (program.shares.len(), study.rows());
    let (misfit, p_value) = (choices.misfit, choices.independence_p);
    let is_learnt = responses::stated(request.assume.response).is_none();
    let assumptions = [
        Some(Assumption::StatedOfTypes),
        is_learnt.then_some(Assumption::LearntResponse(choices.response)),
        (choices.design != DesignKind::Confounded).then_some(Assumption::RankInvariance),
        Some(Assumption::Audited {
            support_points: program.support.len(),
            all_rows: limits.audit,
            tolerance: limits.tolerance,
        }),
        (limits.has_assumptions()).then_some(Assumption::AssumptionSlack(ASSUMPTION_SLACK)),
        (!request.covariates.is_empty()).then_some(Assumption::CovariatesAddSmoothly),
        (kept < rows).then_some(Assumption::Thinned { kept, rows }),
    ];
    let reason = choices.unbounded.map(|why| why.reason().into());
    let warnings = [
        reason.map(|reason| Warning::SearchUnbounded { reason }),
        Some(Warning::NoInterval),
        (choices.strength.filter(|f| *f < WEAK)).map(|f| Warning::SearchOnWeakInstruments { f }),
        (misfit > limits.tolerance / 2.0).then_some(Warning::PoorFit { misfit }),
        (p_value < DEPENDENT_BELOW).then_some(Warning::NoiseDependsOnInstruments { p_value }),
        (choices.effective_rows < FEW_ROWS).then_some(Warning::FewRows),
    ];
    let unconverged = |at| Effect::new(at, Status::Unconverged);
    Findings {
        effects: study.at.iter().cloned().map(unconverged).collect(),
        assumptions: assumptions.into_iter().flatten().collect(),
        warnings: warnings.into_iter().flatten().collect(),
        settings: vec![
            Setting::Neural(*settings),
            Setting::FirstStage(choices.first_stage.into()),
            Setting::Response(choices.response),
            Setting::Tolerance(limits.tolerance),
        ],
        diagnostics: vec![
            Diagnostic::NoiseIndependenceP(p_value),
            Diagnostic::BestFitGap(misfit),
            Diagnostic::RowsAudited(kept),
        ],
        ..Findings::default()
    }
}

/// For a job whose search cannot start, since the nearest model found misses by `gap`.
pub fn infeasible(mut findings: Findings, gap: f64) -> Findings {
    findings.diagnostics.push(Diagnostic::ConstraintGap(gap));
    findings.warnings.insert(0, Warning::NoFeasibleModel);
    findings
}

pub fn finish(mut findings: Findings, program: &Program, outcomes: &[Outcome]) -> Findings {
    let runs = (outcomes.iter().map(|o| (o.intervention, o.run))).into_group_map();
    for (index, effect) in findings.effects.iter_mut().enumerate() {
        let runs = runs.get(&index).map_or(&[][..], Vec::as_slice);
        *effect = merge_restarts(effect.at.clone(), runs);
    }
    let worst = |gap: fn(&Outcome) -> f64| outcomes.iter().map(gap).fold(0.0, f64::max);
    let (gap, tolerance) = (worst(|o| o.all_rows_gap), program.limits.tolerance);
    findings.diagnostics.push(Diagnostic::Search {
        rounds: outcomes.iter().map(|outcome| outcome.rounds).max(),
        all_rows_gap: gap,
        support_gap: worst(|outcome| outcome.support_gap),
    });
    let any = |is_so: fn(&Effect) -> bool| findings.effects.iter().any(is_so);
    let is_moving = any(|effect| effect.search.is_some_and(|search| search.still_moving));
    let warnings = [
        (!program.limits.audit).then_some(Warning::AuditOff { gap, tolerance }),
        any(|effect| effect.status == Status::Unconverged).then_some(Warning::Unconverged),
        (is_moving && !program.limits.unbounded).then_some(Warning::StillMoving),
    ];
    findings.warnings.extend(warnings.into_iter().flatten());
    findings
}
