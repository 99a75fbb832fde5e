//! The result, and what it must say beside its numbers.

use super::Generative;
use itertools::Itertools;

use super::program::{AUDIT, BATCH, Program};
use crate::learning::{Run, merge_restarts};
use causal_bounds_core::Result;
use causal_bounds_core::data::study::Study;
use causal_bounds_core::notes::{Assumption, Diagnostic, Findings, Setting, Warning};
use causal_bounds_core::spec::{Effect, Status};

/// Everything that is known before the searches. Its effects are `unconverged` until [`finish`].
/// `distance` is the fitted model's, in multiples of the slack.
pub fn draft(
    study: &Study,
    method: &Generative,
    program: &Program,
    distance: f64,
) -> Result<Findings> {
    let unconverged = |at| Effect::new(at, Status::Unconverged);
    let (slack, reproduces_data) = (program.kernel.slack, distance <= 1.0);
    let mut findings = Findings {
        effects: study.at.iter().cloned().map(unconverged).collect(),
        warnings: vec![match reproduces_data {
            true => Warning::NoInterval,
            false => Warning::DataNotReproduced { distance },
        }],
        settings: vec![
            Setting::Generative(method.settings),
            Setting::DrawsPerStep(BATCH),
            Setting::DrawsAudited(AUDIT),
        ],
        ..method.query.findings()?
    };
    findings.assumptions.push(Assumption::GenerativeModel);
    findings.diagnostics.push(Diagnostic::Fit {
        mmd_squared: (distance * slack).max(0.0),
        slack,
        reproduces_data,
    });
    Ok(findings)
}

pub fn finish(mut findings: Findings, runs: Vec<(usize, Run)>) -> Findings {
    for (index, runs) in runs.into_iter().into_group_map() {
        findings.effects[index] = merge_restarts(findings.effects[index].at.clone(), &runs);
    }
    let is_moving = |effect: &Effect| effect.search.is_some_and(|search| search.still_moving);
    if findings.effects.iter().any(is_moving) {
        findings.warnings.push(Warning::StillMoving);
    }
    findings
}
