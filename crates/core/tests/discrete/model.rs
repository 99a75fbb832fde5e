//! Random structural models whose exact laws come from summing over every hidden state.

use causal_bounds_core::graph::{Graph, Node};
use causal_bounds_core::random::Stream;
use itertools::Itertools;
use rand::RngExt;
use rand::seq::SliceRandom;

/// One value for each node.
pub type State = Vec<usize>;

/// The text of a graph whose names do not reveal its order.
pub fn random_graph(rng: &mut Stream, nodes: usize, confounders: usize) -> String {
    let mut names = (0..nodes).map(|node| format!("V{node}")).collect_vec();
    names.shuffle(rng);
    let mut edges = Vec::new();
    // Mostly a chain, confounded mostly across gaps: that is where formulas get nested.
    for child in 1..nodes {
        for reach in [1, rng.random_range(2..=4)] {
            if reach <= child && rng.random_bool(if reach == 1 { 0.9 } else { 0.25 }) {
                edges.push(format!("{} -> {}", names[child - reach], names[child]));
            }
        }
    }
    for _ in 0..confounders {
        let least = if rng.random_bool(0.1) { 1 } else { 2 };
        let gap = rng.random_range(least..nodes);
        let first = rng.random_range(0..nodes - gap);
        edges.push(format!("{} <-> {}", names[first], names[first + gap]));
    }
    edges.extend(names);
    edges.shuffle(rng);
    edges.join("; ")
}

/// One or two treatments, and one or two outcomes of which the last node is one.
pub fn random_query(rng: &mut Stream, graph: &Graph) -> (Vec<Node>, Vec<Node>) {
    let mut others = graph.nodes().collect_vec();
    let mut outcomes = others.split_off(others.len() - 1);
    others.shuffle(rng);
    let treatments = others.split_off(others.len() - rng.random_range(1..=2));
    outcomes.extend(others.pop().filter(|_| rng.random()));
    (treatments, outcomes)
}

/// A model with one fair hidden coin for each bidirected edge.
pub struct Model {
    pub graph: Graph,
    pub levels: Vec<usize>,
    coins: Vec<(Node, Node)>,
    /// By node, then by its parents' values and coins.
    tables: Vec<Vec<Vec<f64>>>,
}

impl Model {
    pub fn random(rng: &mut Stream, text: &str, most_levels: usize) -> Self {
        let graph = Graph::parse(text, "graph").unwrap();
        let levels = graph.nodes().map(|_| rng.random_range(2..=most_levels));
        let levels = levels.collect_vec();
        let mut table = |node: Node| {
            let contexts: usize = graph.parents(node).iter().map(|&p| levels[p]).product();
            let row = |_| {
                let masses = (0..levels[node]).map(|_| 0.05 + rng.random::<f64>().powi(3));
                normalised(masses.collect())
            };
            let rows = 0..contexts << graph.siblings(node).len();
            rows.map(row).collect()
        };
        Self {
            tables: graph.nodes().map(&mut table).collect(),
            coins: graph.bidirected_edges().collect(),
            graph,
            levels,
        }
    }

    pub fn states(&self) -> impl Iterator<Item = State> + '_ {
        let values = self.levels.iter().map(|&levels| 0..levels);
        values.multi_cartesian_product()
    }

    /// The law of all nodes when those in `set` are held at the given values.
    pub fn law(&self, set: &[(Node, usize)]) -> Law {
        let chance = |state: &State, flips: usize, node: Node| {
            if let Some((_, value)) = set.iter().find(|(other, _)| *other == node) {
                return f64::from(state[node] == *value);
            }
            let parents = self.graph.parents(node).iter();
            let context = parents.fold(0, |context, &p| context * self.levels[p] + state[p]);
            let coins = self
                .coins
                .iter()
                .positions(|&(a, b)| a == node || b == node);
            let context = coins.fold(context, |context, coin| context * 2 + (flips >> coin & 1));
            self.tables[node][context][state[node]]
        };
        let masses = self.states().map(|state| {
            let joint = |flips| -> f64 {
                let nodes = self.graph.nodes();
                nodes.map(|node| chance(&state, flips, node)).product()
            };
            (0..1 << self.coins.len()).map(joint).sum()
        });
        Law(self.states().zip(normalised(masses.collect())).collect())
    }
}

pub fn normalised(masses: Vec<f64>) -> Vec<f64> {
    let total: f64 = masses.iter().sum();
    masses.into_iter().map(|mass| mass / total).collect()
}

/// Every state with its probability.
pub struct Law(pub Vec<(State, f64)>);

impl Law {
    /// The probability that `nodes` have the values that they have in `state`.
    pub fn of(&self, nodes: &[Node], state: &[usize]) -> f64 {
        let agrees = |other: &State| nodes.iter().all(|&node| other[node] == state[node]);
        let matching = self.0.iter().filter(|(other, _)| agrees(other));
        matching.map(|(_, mass)| mass).sum()
    }
}
