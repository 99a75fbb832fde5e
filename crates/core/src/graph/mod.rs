//! Mixed graphs: reading them, walking them, and identifying effects on them. Nothing here needs data.

mod build;
mod designs;
mod formula;
mod identify;
mod notation;
mod parse;
#[doc(hidden)]
pub mod query;
mod reduction;
mod tokens;
mod walk;

use itertools::Itertools;

pub use build::{GraphBuilder, MOST_EDGES, MOST_NODES};
pub use designs::{Finder, Found, Instruments};
pub use formula::Formula;
pub use identify::{HedgeNodes, Identification, Instrument, Question, Verdict};
pub use parse::MOST_BYTES;
pub use reduction::{Conditional, Hedge, Piece, Reduction};

use crate::data::table::find_name;
use crate::{Result, refuse};

/// A node's place in the topological order: parents have smaller numbers than their children.
pub type Node = usize;
/// Nodes of one graph.
pub type NodeSet = fixedbitset::FixedBitSet;

/// An acyclic graph of observed variables. `A -> B` is a direct cause and `A <-> B` a hidden common cause.
#[derive(Debug, Clone)]
pub struct Graph {
    names: Vec<String>,
    parents: Vec<Vec<Node>>,
    children: Vec<Vec<Node>>,
    siblings: Vec<Vec<Node>>,
}

impl Graph {
    /// Reads arrows (`Z -> X; X <-> Y`), DAGitty, DOT, GML or Tetrad's text, and projects out latent nodes. Errors name `field`.
    pub fn parse(text: &str, field: &str) -> Result<Self> {
        parse::read(text, field)?.graph.build(field)
    }

    /// The observed nodes, in topological order.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The node's name as it was written.
    pub fn name(&self, node: Node) -> &str {
        &self.names[node]
    }

    /// The names of these nodes.
    pub fn names_of(&self, nodes: impl IntoIterator<Item = Node>) -> Vec<String> {
        nodes
            .into_iter()
            .map(|node| self.names[node].clone())
            .collect()
    }

    /// Names for a sentence, cut short when there are many.
    pub fn list(&self, nodes: impl IntoIterator<Item = Node>) -> String {
        let mut names = nodes.into_iter().map(|node| self.name(node));
        let shown = names.by_ref().take(12).join(", ");
        match names.count() {
            0 => shown,
            rest => format!("{shown} and {rest} more"),
        }
    }

    /// Every node, in topological order.
    pub fn nodes(&self) -> std::ops::Range<Node> {
        0..self.names.len()
    }

    /// The node of that name, matched as columns are.
    pub fn find(&self, name: &str) -> Option<Node> {
        find_name(self.names.iter().map(String::as_str), name)
    }

    /// Like [`Graph::find`], with an error for `field`.
    pub fn node(&self, name: &str, field: &str) -> Result<Node> {
        match self.find(name) {
            Some(node) => Ok(node),
            None => refuse!(
                field,
                "the graph has no observed node `{name}`; its nodes are {}",
                self.list(self.nodes())
            ),
        }
    }

    /// The nodes that the list in `field` names, in its order.
    pub fn named(&self, names: &[String], field: &str) -> Result<Vec<Node>> {
        let mut seen = self.set([]);
        let nodes = names.iter().enumerate().map(|(index, name)| {
            let field = format!("{field}[{index}]");
            let node = self.node(name, &field)?;
            if seen.put(node) {
                refuse!(field, "`{name}` is listed twice");
            }
            Ok(node)
        });
        nodes.collect()
    }

    /// The node's direct causes.
    pub fn parents(&self, node: Node) -> &[Node] {
        &self.parents[node]
    }

    /// The nodes that it causes directly.
    pub fn children(&self, node: Node) -> &[Node] {
        &self.children[node]
    }

    /// The nodes joined to this one by a bidirected edge.
    pub fn siblings(&self, node: Node) -> &[Node] {
        &self.siblings[node]
    }

    /// Each directed edge, as (cause, effect).
    pub fn directed_edges(&self) -> impl Iterator<Item = (Node, Node)> + '_ {
        self.nodes()
            .flat_map(|a| self.children(a).iter().map(move |&b| (a, b)))
    }

    /// Each bidirected edge once, the earlier node first.
    pub fn bidirected_edges(&self) -> impl Iterator<Item = (Node, Node)> + '_ {
        self.nodes()
            .flat_map(|a| self.siblings(a).iter().map(move |&b| (a, b)))
            .filter(|(a, b)| a < b)
    }

    /// A set that has room for every node of this graph.
    pub fn set(&self, nodes: impl IntoIterator<Item = Node>) -> NodeSet {
        let mut set = NodeSet::with_capacity(self.names.len());
        set.extend(nodes);
        set
    }

    /// Every node.
    pub fn all(&self) -> NodeSet {
        self.all_but(&self.set([]))
    }

    /// Every node that is not among these.
    pub fn all_but(&self, nodes: &NodeSet) -> NodeSet {
        let mut rest = nodes.clone();
        rest.toggle_range(..);
        rest
    }

    /// The same nodes, with no directed edge out of `causes`: what is left are the back-door paths.
    pub fn without_edges_from(&self, causes: &NodeSet) -> Self {
        self.without_edges(causes, &self.all())
    }

    /// The same nodes, with no directed edge from one of `causes` to one of `effects`.
    pub fn without_edges(&self, causes: &NodeSet, effects: &NodeSet) -> Self {
        let mut graph = self.clone();
        for effect in effects.ones() {
            graph.parents[effect].retain(|&parent| !causes.contains(parent));
        }
        for cause in causes.ones() {
            graph.children[cause].retain(|&child| !effects.contains(child));
        }
        graph
    }
}
