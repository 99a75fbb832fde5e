//! The instrument, mediator and confounded designs that a graph implies.

use crate::graph::query::Query;
use crate::graph::{Graph, NodeSet};
use crate::spec::{Design, Request};

/// With more candidates than this, instruments are not looked for one at a time.
const MOST_CANDIDATES: usize = 200;

struct Finder<'a> {
    graph: &'a Graph,
    treatments: NodeSet,
    outcome: NodeSet,
    /// The nodes that neither the treatments nor the outcome affect.
    earlier: NodeSet,
    /// Those of `earlier` that cause a treatment or the outcome.
    causes: NodeSet,
}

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
    let asked = &treatments | &outcome;
    let earlier = graph.all_but(&graph.descendants(&asked));
    let finder = Finder {
        causes: &graph.ancestors(&asked) & &earlier,
        graph,
        treatments,
        outcome,
        earlier,
    };
    let names = |nodes: &NodeSet| graph.names_of(nodes.ones());
    let mut all = Vec::new();
    if let Some((found, covariates)) = finder.instruments() {
        let instruments = names(&found);
        all.push((Design::Instrument { instruments }, covariates));
    }
    if let Some((found, covariates)) = finder.mediators() {
        let mediators = names(&found);
        all.push((Design::Mediator { mediators }, covariates));
    }
    if finder.is_plain() || !request.assume.is_empty() {
        all.push((Design::Confounded {}, finder.causes));
    }
    let reduced = |(design, covariates)| Request {
        design,
        covariates: [names(&covariates), request.given.keys().cloned().collect()].concat(),
        ..request.clone()
    };
    all.into_iter().map(reduced).collect()
}

fn without(nodes: &NodeSet, removed: &NodeSet) -> NodeSet {
    nodes ^ &(nodes & removed)
}

impl Finder<'_> {
    /// Whether `nodes` move with the treatments, and with the outcome only through them.
    fn is_excluded(&self, nodes: &NodeSet, covariates: &NodeSet) -> bool {
        let back_doors = self.graph.without_edges_from(&self.treatments);
        back_doors.separated(nodes, &self.outcome, covariates)
            && !self.graph.separated(nodes, &self.treatments, covariates)
    }

    /// The design also needs the instruments to share no hidden cause with the treatments.
    fn are_instruments(&self, nodes: &NodeSet, covariates: &NodeSet) -> bool {
        self.graph.descendants(nodes).is_disjoint(covariates)
            && self.is_excluded(nodes, covariates)
            && (self.graph.without_edges_from(nodes)).separated(nodes, &self.treatments, covariates)
    }

    /// Covariates to try for `nodes`: every cause that they do not affect, then none, since a
    /// covariate can open a path.
    fn covariates_for(&self, nodes: &NodeSet) -> [NodeSet; 2] {
        let all = without(&self.causes, &self.graph.descendants(nodes));
        [all, self.graph.set([])]
    }

    fn instruments(&self) -> Option<(NodeSet, NodeSet)> {
        let adjusted = |nodes: &NodeSet| {
            let mut options = self.covariates_for(nodes).into_iter();
            options.find(|covariates| self.are_instruments(nodes, covariates))
        };
        let mut found: Option<(NodeSet, NodeSet)> = None;
        // A cluster's columns share hidden causes, and may be valid only together.
        let groups = self.graph.districts(&self.causes).into_iter().rev();
        let singles = self.causes.ones().rev().map(|node| self.graph.set([node]));
        for nodes in groups
            .take(MOST_CANDIDATES)
            .chain(singles.take(MOST_CANDIDATES))
        {
            let nodes = found
                .as_ref()
                .map_or(nodes.clone(), |(all, _)| all | &nodes);
            if let Some(covariates) = adjusted(&nodes) {
                found = Some((nodes, covariates));
            }
        }
        found
    }

    fn mediators(&self) -> Option<(NodeSet, NodeSet)> {
        let graph = self.graph;
        let affected = without(&graph.descendants(&self.treatments), &self.treatments);
        let between = without(
            &(&affected & &graph.ancestors(&self.outcome)),
            &self.outcome,
        );
        let first = self.treatments.ones().flat_map(|node| graph.children(node));
        let first = &graph.set(first.copied()) & &between;
        let last = &graph.with_parents(&self.outcome) & &between;
        let back_doors = graph.without_edges_from(&self.treatments);
        [last, first].into_iter().find_map(|nodes| {
            let unblocked = graph.ancestors_within(&self.outcome, &graph.all_but(&nodes));
            if nodes.is_clear() || !unblocked.is_disjoint(&self.treatments) {
                return None;
            }
            let mut options = self.covariates_for(&nodes).into_iter();
            let covariates = options.find(|w| back_doors.separated(&nodes, &self.treatments, w))?;
            Some((nodes, covariates))
        })
    }

    /// Nothing is at all like an instrument, and no mediator can help: there is none, or a
    /// treatment both shares a hidden cause with the outcome and acts on it directly.
    fn is_plain(&self) -> bool {
        let graph = self.graph;
        let upstream = without(&graph.ancestors(&self.outcome), &self.earlier);
        let is_like_instrument = |node| {
            let nodes = graph.set([node]);
            (self.covariates_for(&nodes).iter()).any(|w| self.is_excluded(&nodes, w))
        };
        let is_bow = |(cause, effect)| {
            self.treatments.contains(cause)
                && self.outcome.contains(effect)
                && graph.parents(effect).contains(&cause)
        };
        (upstream.is_subset(&(&self.treatments | &self.outcome))
            || graph.bidirected_edges().any(is_bow))
            && !self
                .earlier
                .ones()
                .take(MOST_CANDIDATES)
                .any(is_like_instrument)
    }
}
