//! What a report says of the graph.

use itertools::Itertools;
use serde_json::json;

use super::Query;
use crate::Result;
use crate::graph::Verdict;
use crate::spec::{Design, Direction, Report, Request};

/// A longer formula is left to /v1/identify.
const LONGEST_FORMULA: usize = 2000;

/// What the design and the stated assumptions mean.
pub fn premises(request: &Request, query: &Query) -> Vec<String> {
    let (treatments, outcome) = (request.treatments.join(", "), request.outcome());
    let mut said = vec![match &request.design {
        Design::Instrument { instruments } => format!(
            "The instrument ({}) is as good as randomly assigned, and affects {outcome} only through {treatments}. Hidden causes may affect both {treatments} and {outcome} in any way.",
            instruments.join(", ")
        ),
        Design::Mediator { mediators } => format!(
            "The treatment ({treatments}) affects {outcome} only through the mediator ({}). Each may share hidden causes with {outcome}, but they share none with each other.",
            mediators.join(", ")
        ),
        Design::Confounded {} => format!("Hidden causes may affect both {treatments} and {outcome} in any way."),
        Design::Graph { .. } => "The graph is right: a missing `->` means no direct effect, and a missing `<->` no hidden common cause.".into(),
    }];
    if !request.covariates.is_empty() {
        said.push(format!(
            "The covariates ({}) are fixed before treatment, and the design holds within each combination of them.",
            request.covariates.join(", ")
        ));
    }
    if !request.given.is_empty() {
        let conditions = request
            .given
            .iter()
            .map(|(name, level)| format!("{name} = {level}"));
        said.push(format!(
            "The answer is for the subgroup with {}.",
            conditions.format(", ")
        ));
    }
    for (name, direction) in &request.assume.monotone {
        let change = match direction {
            Direction::Increasing => "lowers",
            Direction::Decreasing => "raises",
        };
        said.push(format!("Raising {name} {change} nobody's {outcome}."));
    }
    if !query.is_exact {
        said.push(
            "Choosing the subgroup may tie its causes together, so they are treated as confounded."
                .into(),
        );
    }
    said.push(match &request.cluster {
        Some(cluster) => format!("Rows with different values of {cluster} are independent."),
        None => "The observations are independent.".into(),
    });
    said
}

/// Records the formula or the hedge.
pub fn identification(query: &Query, report: &mut Report) -> Result<()> {
    let mut verdict = Verdict::of(
        &query.graph,
        &query.treatment_set(),
        &query.outcome_set(),
        query.field,
    )?;
    if verdict
        .formula
        .take_if(|formula| formula.len() > LONGEST_FORMULA)
        .is_some()
    {
        verdict.latex = None;
    }
    report
        .diagnostics
        .insert("identification".into(), json!(verdict));
    Ok(())
}
