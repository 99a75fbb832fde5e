//! The instrument, mediator and confounded designs that a graph implies.

use crate::graph::query::Query;
use crate::graph::{Finder, Found, Graph, Instruments, NodeSet};
use crate::spec::{Design, Request};

/// Requests whose designs hold in every model of the graph, the most informative first.
///
/// The confounded design always holds. It is offered when the graph has nothing more to give, or
/// when the request states assumptions, which a search cannot use.
pub fn reductions(request: &Request, query: &Query) -> Vec<Request> {
    let (treatments, outcome) = (query.treatment_set(), query.outcome_set());
    // The designs allow for a direct effect that the request limits.
    let limited = request.assume.direct_effect.keys();
    let limited = (query.graph).set(limited.filter_map(|name| query.graph.find(name)));
    let graph = &query.graph.without_edges(&limited, &outcome);
    let finder = Finder::new(graph, treatments.clone(), outcome.clone());
    let names = |nodes: &NodeSet| graph.names_of(nodes.ones());
    let most_instruments = |kind| {
        let choices = finder.instruments(kind).into_iter().rev();
        let choices = choices.filter(|found| !found.nodes.is_clear());
        choices.max_by_key(|found| found.nodes.count_ones(..))
    };
    let mut all = Vec::new();
    if let Some(Found {
        nodes, covariates, ..
    }) = most_instruments(Instruments::Randomised)
    {
        let instruments = names(&nodes);
        all.push((Design::Instrument { instruments }, covariates));
    }
    if let Some(found) = finder.mediators().into_iter().next() {
        let mediators = names(&found.nodes);
        all.push((Design::Mediator { mediators }, found.covariates));
    }
    let is_plain = no_mediator_helps(graph, &treatments, &outcome)
        && most_instruments(Instruments::Excluded).is_none();
    if is_plain || !request.assume.is_empty() {
        all.push((Design::Confounded {}, finder.causes));
    }
    let reduced = |(design, covariates)| Request {
        design,
        covariates: [names(&covariates), request.given.keys().cloned().collect()].concat(),
        ..request.clone()
    };
    all.into_iter().map(reduced).collect()
}

/// The design whose ladder a graph shares, when it does not identify the effect.
pub fn implied_design(request: &Request) -> Option<Request> {
    let (Design::Graph { .. }, Some(_)) = (&request.design, &request.outcome) else {
        return None;
    };
    let query = Query::new(request).ok()?;
    let hedge = (query.graph).hedge(&query.treatment_set(), &query.outcome_set(), query.field);
    hedge.ok()??;
    reductions(request, &query).into_iter().next()
}

/// There is no mediator, or a treatment both shares a hidden cause with the outcome and acts on it directly.
fn no_mediator_helps(graph: &Graph, treatments: &NodeSet, outcome: &NodeSet) -> bool {
    let upstream = &graph.ancestors(outcome) & &graph.descendants(treatments);
    let is_bow = |(cause, effect)| {
        treatments.contains(cause)
            && outcome.contains(effect)
            && graph.parents(effect).contains(&cause)
    };
    upstream.is_subset(&(treatments | outcome)) || graph.bidirected_edges().any(is_bow)
}
