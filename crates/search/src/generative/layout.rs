//! Which noise and which parents each node's flow reads.

use std::ops::Range;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use causal_bounds_core::algebra::matrix::Matrix;
use causal_bounds_core::graph::query::Query;
use causal_bounds_core::graph::{Graph, Node, NodeSet};
use causal_bounds_core::methods::nodes::Nodes;

const HIDDEN: usize = 24;

/// One node: a conditional affine flow of its own noise, or for few values a draw from a softmax.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Mechanism {
    pub span: Range<usize>,
    /// The network's inputs: variables, then rows of the noise.
    pub parents: Vec<usize>,
    pub noise: Vec<i64>,
    /// The rows of the noise that the flow transforms, or that choose the level.
    pub base: Range<usize>,
    pub levels: Option<Matrix>,
    /// The least and greatest value in the data.
    pub range: (f64, f64),
    /// Whether its value under an intervention can differ from its natural one, and matters.
    pub is_affected: bool,
}

impl Mechanism {
    pub fn sizes(&self) -> [usize; 4] {
        let outputs = self.levels.as_ref().map_or(2, Matrix::columns);
        [
            self.parents.len() + self.noise.len(),
            HIDDEN,
            HIDDEN,
            outputs,
        ]
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Layout {
    pub variables: usize,
    /// Variables with nothing to learn, which are drawn from the rows. They are the first rows of the noise.
    pub copied: Vec<usize>,
    /// Parents come before children.
    pub mechanisms: Vec<Mechanism>,
    pub noise_rows: usize,
    pub outcome: usize,
}

/// Every node but the untreated ones that the outcome affects.
pub fn used(query: &Query) -> NodeSet {
    let graph = &query.graph;
    let earlier = graph.all_but(&graph.descendants(&query.outcome_set()));
    &earlier | &graph.ancestors(&(&query.treatment_set() | &query.outcome_set()))
}

impl Layout {
    pub fn new(query: &Query, nodes: &Nodes) -> Self {
        let (graph, used) = (&query.graph, used(query));
        let (treatments, outcome) = (query.treatment_set(), query.outcome_set());
        // What shares no hidden cause with the rest, and comes before it all, has a known law.
        let mut learned = &graph.descendants(&(&treatments | &outcome)) & &used;
        loop {
            let grown = &graph.descendants(&graph.district(&learned, &used)) & &used;
            if grown == learned {
                break;
            }
            learned = grown;
        }
        let copied = nodes.variables(used.difference(&learned));
        let mut noise_rows = copied.len();
        let mut reserve = |count: usize| {
            noise_rows += count;
            noise_rows - count..noise_rows
        };
        let mut shared = (cliques(graph, &learned).into_iter())
            .map(|clique| (reserve(clique.count_ones(..)).collect_vec(), clique))
            .collect_vec();
        let relevant = graph.ancestors_within(&outcome, &graph.all_but(&treatments));
        let affected = &relevant & &graph.descendants(&treatments);
        let mechanism = |node: Node| {
            let (span, levels) = (nodes.spans[node].clone(), nodes.levels[node].clone());
            let (own, base) = (
                reserve(1),
                reserve(levels.as_ref().map_or(1, Matrix::columns)),
            );
            let common = shared
                .iter_mut()
                .filter(|(_, clique)| clique.contains(node));
            let mut common = common.map(|(rows, _)| rows).collect_vec();
            let noise = common.iter().flat_map(|rows| rows.iter().copied());
            let noise = noise.chain(own.clone()).map(|row| row as i64).collect();
            // A node in one clique can count its own noise as part of that hidden cause. Later
            // nodes then need not wait for it to start using the shared noise.
            if let [only] = common.as_mut_slice() {
                only.extend(own.chain(base.clone()));
            }
            let range = nodes.values.row(span.start).iter().copied().minmax();
            Mechanism {
                parents: nodes.variables(graph.parents(node).iter().copied()),
                noise,
                base,
                range: range.into_option().unwrap_or_default(),
                is_affected: affected.contains(node),
                span,
                levels,
            }
        };
        Self {
            mechanisms: learned.ones().map(mechanism).collect(),
            variables: nodes.values.rows(),
            outcome: nodes.spans[query.outcomes[0]].start,
            copied,
            noise_rows,
        }
    }
}

/// Sets of nodes, all joined to one another by bidirected edges, that cover every such edge.
/// Each gets its own noise, so `X <-> Y <-> M` leaves X and M unconfounded.
fn cliques(graph: &Graph, within: &NodeSet) -> Vec<NodeSet> {
    let mut cliques: Vec<NodeSet> = Vec::new();
    for (a, b) in graph.bidirected_edges() {
        let mut clique = graph.set([a, b]);
        if !clique.is_subset(within) || cliques.iter().any(|other| clique.is_subset(other)) {
            continue;
        }
        for node in within.ones() {
            if clique.ones().all(|own| graph.siblings(node).contains(&own)) {
                clique.insert(node);
            }
        }
        cliques.push(clique);
    }
    cliques
}
