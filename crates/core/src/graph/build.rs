//! From named nodes and edges to a [`Graph`]: ordering, cycles, limits and latent projection.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashSet;
use indexmap::IndexSet;
use itertools::Itertools;

use super::{Graph, Node, NodeSet};
use crate::{Result, refuse};

/// Latent nodes count.
pub const MOST_NODES: usize = 5_000;
/// Both as written and after latent nodes are projected out.
pub const MOST_EDGES: usize = 200_000;

/// Collects nodes and edges. Its indices follow first mention, and are not those of the built graph.
#[derive(Debug, Clone, Default)]
pub struct GraphBuilder {
    names: IndexSet<String>,
    latent: HashSet<usize>,
    directed: Vec<(usize, usize)>,
    bidirected: Vec<(usize, usize)>,
}

impl GraphBuilder {
    /// The index of the node, which is added if new.
    pub fn node(&mut self, name: &str) -> usize {
        let known = self.names.get_index_of(name);
        known.unwrap_or_else(|| self.names.insert_full(name.into()).0)
    }

    /// Whether a node of this name has been added.
    pub fn has(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// The name that a node was added under.
    pub fn name(&self, node: usize) -> &str {
        &self.names[node]
    }

    /// Gives every node a new name, in order.
    pub(super) fn rename(&mut self, names: IndexSet<String>) {
        assert_eq!(names.len(), self.names.len());
        self.names = names;
    }

    /// Marks the node as latent.
    pub fn hide(&mut self, node: usize) {
        self.latent.insert(node);
    }

    /// Adds `a -> b` for every pair.
    pub fn direct(&mut self, causes: &[usize], effects: &[usize]) {
        extend(&mut self.directed, causes, effects);
    }

    /// Adds `a <-> b` for every pair of different nodes.
    pub fn confound(&mut self, some: &[usize], others: &[usize]) {
        extend(&mut self.bidirected, some, others);
    }

    /// Errors name `field`.
    pub fn build(mut self, field: &str) -> Result<Graph> {
        if self.names.len() > MOST_NODES {
            refuse!(field, "the graph has more than {MOST_NODES} nodes");
        }
        self.check_edges(field)?;
        let order = self.order(field)?;
        if !self.latent.is_empty() {
            self.project(&order, field)?;
        }
        let observed = order.into_iter().filter(|old| !self.latent.contains(old));
        let observed: Vec<usize> = observed.collect();
        if observed.is_empty() {
            refuse!(
                field,
                "the graph has no observed node; write edges such as `X -> Y; X <-> Y`"
            );
        }
        let mut place = vec![0; self.names.len()];
        for (node, &old) in observed.iter().enumerate() {
            place[old] = node;
        }
        let renumber = |&(a, b): &(usize, usize)| (place[a], place[b]);
        let directed = || self.directed.iter().map(renumber);
        let bidirected = self.bidirected.iter().map(renumber).filter(|(a, b)| a != b);
        Ok(Graph {
            names: observed.iter().map(|&old| self.name(old).into()).collect(),
            parents: neighbours(observed.len(), directed().map(|(a, b)| (b, a))),
            children: neighbours(observed.len(), directed()),
            siblings: neighbours(
                observed.len(),
                bidirected.flat_map(|(a, b)| [(a, b), (b, a)]),
            ),
        })
    }

    fn check_edges(&self, field: &str) -> Result<()> {
        if self.directed.len() + self.bidirected.len() > MOST_EDGES {
            refuse!(
                field,
                "the graph has more than {MOST_EDGES} edges, counting those that latent nodes and groups stand for"
            );
        }
        Ok(())
    }

    /// A topological order that keeps to first mention where it is free.
    fn order(&self, field: &str) -> Result<Vec<usize>> {
        let count = self.names.len();
        let children = neighbours(count, self.directed.iter().copied());
        let parents = neighbours(count, self.directed.iter().map(|&(a, b)| (b, a)));
        let mut waiting: Vec<usize> = parents.iter().map(Vec::len).collect();
        let roots = (0..count).filter(|&node| waiting[node] == 0);
        let mut ready: BinaryHeap<_> = roots.map(Reverse).collect();
        let mut order = Vec::with_capacity(count);
        while let Some(Reverse(node)) = ready.pop() {
            order.push(node);
            for &child in &children[node] {
                waiting[child] -= 1;
                if waiting[child] == 0 {
                    ready.push(Reverse(child));
                }
            }
        }
        // Every node left over has a parent left over, so going up must come round.
        let mut trail = IndexSet::new();
        let mut next = (0..count).find(|&node| waiting[node] > 0);
        while let Some(node) = next {
            if let (start, false) = trail.insert_full(node) {
                let cycle = [&node].into_iter().chain(trail[start..].iter().rev());
                refuse!(
                    field,
                    "the graph has a cycle, {}; remove one of these edges, or write `<->` for a hidden common cause",
                    cycle.map(|&node| self.name(node)).join(" -> ")
                );
            }
            next = parents[node].iter().copied().find(|&up| waiting[up] > 0);
        }
        Ok(order)
    }

    /// Replaces the edges by those of the latent projection (Verma and Pearl).
    fn project(&mut self, order: &[usize], field: &str) -> Result<()> {
        let count = self.names.len();
        let children = neighbours(count, self.directed.drain(..));
        // An observed node stands for itself, a latent one for the first observed nodes below it.
        let mut stands_for = vec![Vec::new(); count];
        let mut confounded = std::mem::take(&mut self.bidirected);
        for &node in order.iter().rev() {
            let below = children[node].iter().flat_map(|&child| &stands_for[child]);
            let below: Vec<usize> = below.copied().collect::<NodeSet>().ones().collect();
            stands_for[node] = if self.latent.contains(&node) {
                confounded.push((node, node));
                below
            } else {
                self.direct(&[node], &below);
                vec![node]
            };
        }
        for (a, b) in confounded {
            self.confound(&stands_for[a], &stands_for[b]);
        }
        self.check_edges(field)
    }
}

/// Stops just past the limit, which `build` then reports.
fn extend(edges: &mut Vec<(usize, usize)>, tails: &[usize], heads: &[usize]) {
    let room = (MOST_EDGES + 1).saturating_sub(edges.len());
    let pairs = tails.iter().cartesian_product(heads);
    edges.extend(pairs.map(|(&a, &b)| (a, b)).take(room));
}

fn neighbours(count: usize, edges: impl Iterator<Item = (Node, Node)>) -> Vec<Vec<Node>> {
    let mut lists = vec![Vec::new(); count];
    edges.for_each(|(from, to)| lists[from].push(to));
    for list in &mut lists {
        list.sort_unstable();
        list.dedup();
    }
    lists
}
