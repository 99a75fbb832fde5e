//! What a report says in words, and its diagnostics.

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::bounds::{Family, Layout, Misfit};
use super::laws::Laws;
use super::routes::Routes;
use super::sample::{Sample, levels_in};
use super::target::Target;
use crate::graph::{Graph, Node};
use crate::query::Query;
use crate::spec::{Estimand, Report, Request, Status, rounded};

const MOST_GAPS_LISTED: usize = 20;

/// Records the contexts with no data. `unknown` is the most probability that reaches them.
pub fn gaps(
    graph: &Graph,
    laws: &Laws,
    sample: &Sample,
    counts: &[Vec<f64>],
    unknown: f64,
    report: &mut Report,
) {
    let gap = |&input: &usize| {
        let (&node, context) = laws
            .circuit
            .scope(laws.circuit.inputs[input])
            .split_last()?;
        let contexts = counts[input].chunks(sample.sizes[node]);
        let mut empty = contexts
            .clone()
            .positions(|counts| counts.iter().all(|&count| count == 0.0));
        let levels = context
            .iter()
            .zip(levels_in(empty.next()?, context, &sample.sizes));
        let example =
            levels.map(|(&n, level)| (graph.name(n).into(), json!(sample.levels[n][level])));
        Some(json!({
            "variable": graph.name(node),
            "contexts": contexts.len(),
            "empty": 1 + empty.count(),
            "example": example.collect::<Map<_, _>>(),
        }))
    };
    let gaps = laws.observed.iter().filter_map(gap).take(MOST_GAPS_LISTED);
    report
        .diagnostics
        .insert("positivity_gaps".into(), gaps.collect());
    report
        .diagnostics
        .insert("unsupported_probability".into(), unknown.into());
    if unknown > 0.0 {
        report.warnings.push(format!(
            "Under an intervention up to {}% of the population is in a situation that no row shows (see `positivity_gaps`). The data say nothing about them: effects allow them any outcome, and a learned distribution spreads them evenly.",
            rounded(100.0 * unknown)
        ));
    }
}

pub fn distribution(query: &Query, total_variation: f64, report: &mut Report) {
    let over = query.outcomes.iter().map(|&node| query.graph.name(node));
    report.settings.insert("over".into(), over.collect());
    report
        .diagnostics
        .insert("total_variation".into(), total_variation.into());
    (report.assumptions)
        .push("Every cell of every table is smoothed with one imagined observation.".into());
    if total_variation > 0.1 {
        report.warnings.push(format!(
            "There are few rows for tables of this size: the probability of an event may be off by about {}.",
            rounded(total_variation)
        ));
    }
}

/// Records one linear program and how the data fit its model.
pub fn program(
    request: &Request,
    graph: &Graph,
    layout: &Layout,
    misfit: &Misfit,
    report: &mut Report,
) {
    let names = |nodes: &[Node]| -> Value { nodes.iter().map(|&node| graph.name(node)).collect() };
    let mut instruments = layout.arms.clone();
    instruments.retain(|node| !layout.causes.contains(node));
    let (role, nodes) = match layout.family {
        Family::Instrument => ("instruments", &instruments),
        Family::Mediator => ("mediators", &layout.causes),
    };
    let entry =
        json!({role: names(nodes), "stratified_by": names(&layout.strata), "misfit": misfit.size});
    if let Value::Array(programs) = report.diagnostics.entry("programs").or_insert(json!([])) {
        programs.push(entry);
    }
    if layout.no_defiers {
        report.assumptions.push(format!(
            "Raising an instrument ({}) lowers nobody's {}.",
            graph.list(instruments.iter().copied()),
            graph.list(layout.causes.iter().copied())
        ));
    }
    let stated = request
        .assume
        .stated()
        .map(|name| format!(" with `{name}`"))
        .join("");
    let size = rounded(100.0 * misfit.size);
    if misfit.is_beyond_noise {
        report.warnings.push(format!(
            "The data refute the design{stated}: no population that obeys it gives this table. About {size}% of the probability would have to move, which is beyond sampling noise."
        ));
    } else if misfit.size > 0.0 {
        report.warnings.push(format!(
            "The data are slightly at odds with the design{stated}: about {size}% of the probability would have to move, which sampling noise can explain. `bounds` are for the nearest table that fits and may be too narrow, so quote `interval`."
        ));
    }
}

/// What applies to the effects as they came out.
pub fn effects(request: &Request, routes: &Routes, target: &Target, report: &mut Report) {
    let has_width = report
        .effects
        .iter()
        .filter_map(|e| e.bounds)
        .any(|b| b.lower != b.upper);
    if has_width && matches!(request.estimand, Estimand::Mean {}) {
        let (least, greatest) = target.outcome_range();
        report.assumptions.push(format!(
            "Under any intervention {} takes only values seen in the data, from {} to {}.",
            request.outcome(),
            rounded(least),
            rounded(greatest)
        ));
    }
    if !routes.is_point && report.effects.iter().any(|e| e.sharp == Some(false)) {
        report.warnings.push("These bounds hold, but may be wider than the graph requires (`sharp` is false): its exact program is not one of the linear ones solved here, or is too large.".into());
    }
    if report
        .effects
        .iter()
        .any(|e| e.status == Status::Unconverged)
    {
        report.warnings.push("The linear program was too hard to finish; merge levels of the instruments, treatments or outcome.".into());
    }
}
