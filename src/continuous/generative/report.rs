//! The result, and what it must say beside its numbers.

use itertools::Itertools;
use serde_json::json;

use super::program::{AUDIT, BATCH, Program};
use crate::Result;
use crate::continuous::learning::{Run, merge_restarts};
use crate::query::{Query, identification, premises};
use crate::spec::{Effect, Report, Status, rounded};
use crate::study::Study;

/// Everything that is known before the searches. Its effects are `unconverged` until [`finish`].
/// `distance` is the fitted model's, in multiples of the slack.
pub fn draft(study: &Study, query: &Query, program: &Program, distance: f64) -> Result<Report> {
    let unconverged = |at| Effect::new(at, Status::Unconverged);
    let mut report = Report {
        effects: study.at.iter().cloned().map(unconverged).collect(),
        assumptions: premises(study.request, query),
        ..Report::default()
    };
    identification(query, &mut report)?;
    report.assumptions.extend([
        "Each column is a small network of its causes and of noise, and stays within its observed range under any intervention.".into(),
        "A model fits when its distance from the data (a maximum mean discrepancy) is within a slack set by the distance between halves of the data.".into(),
    ]);
    report.warnings.push(if distance > 1.0 {
        format!(
            "No model of this graph was found that reproduces the data: the nearest is {} times as far as the slack allows. The graph may lack an edge, or the data may be too intricate for these networks.",
            rounded(distance)
        )
    } else {
        "There is no `interval`: these are effects of some models that fit the data. Other models may fit too, so the true effect may lie outside them.".into()
    });
    let slack = program.kernel.slack;
    let fit = json!({"mmd_squared": (distance * slack).max(0.0), "slack": slack, "reproduces_data": distance <= 1.0});
    report.diagnostics.insert("fit".into(), fit);
    let settings = [
        ("generative", json!(super::settings(study.request))),
        ("draws_per_step", json!(BATCH)),
        ("draws_audited", json!(AUDIT)),
    ];
    (report.settings).extend(settings.map(|(name, value)| (name.into(), value)));
    Ok(report)
}

pub fn finish(mut report: Report, runs: Vec<(usize, Run)>) -> Report {
    for (index, runs) in runs.into_iter().into_group_map() {
        report.effects[index] = merge_restarts(report.effects[index].at.clone(), &runs);
    }
    let is_moving = |effect: &Effect| effect.search.is_some_and(|search| search.still_moving);
    if report.effects.iter().any(is_moving) {
        report.warnings.push("Some values were still moving when the search stopped (see `search`). More `rounds` would widen them.".into());
    }
    report
}
