//! The learner of Bhattacharyya and others, "Efficient inference of interventional distributions":
//! one small smoothed table for each variable, whose product is the interventional law.

mod accuracy;
mod distribution;
mod evaluator;
mod generator;

pub use distribution::Distribution;
pub use generator::Generator;

use super::laws::Laws;
use super::notes;
use super::sample::Sample;
use crate::control::Control;
use crate::graph::query::Query;
use crate::notes::Findings;
use crate::spec::Request;
use crate::{Result, refuse};
use accuracy::Accuracy;

/// The tables to fit, or why there can be none.
pub fn plan(query: &Query, sizes: &[usize]) -> Result<Laws> {
    let graph = &query.graph;
    if let Some(hedge) = graph.hedge(&query.treatment_set(), &query.outcome_set(), query.field)? {
        refuse!(
            "estimand",
            "the graph does not identify this distribution: {}; list fewer variables in `estimand.over`, or ask for bounds on one `outcome`",
            hedge.explain(graph)
        );
    }
    Laws::new(query, sizes)
}

/// Learns the distribution, and reports how far it can be trusted.
pub fn fit(
    request: &Request,
    query: &Query,
    sample: &Sample,
    findings: &mut Findings,
    control: &Control,
) -> Result<Distribution> {
    let laws = plan(query, &sample.sizes)?;
    let counts = laws.counts(sample, &sample.masses);
    let model = Distribution::new(query, sample, &laws, &smoothed(&counts));
    let accuracy = Accuracy::of(&model, query, sample, &laws, &counts, request.seed, control)?;
    notes::gaps(
        &query.graph,
        &laws,
        sample,
        &counts,
        accuracy.unsupported,
        findings,
    );
    notes::distribution(query, accuracy.total_variation, findings);
    Ok(model)
}

/// The add-one estimator.
fn smoothed(counts: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let add_one = |table: &Vec<f64>| table.iter().map(|count| count + 1.0).collect();
    counts.iter().map(add_one).collect()
}
