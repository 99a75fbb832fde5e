//! The stored model.

use serde::{Deserialize, Serialize};

use crate::data::study::find_level;
use crate::data::table::find_name;
use crate::graph::query::Query;
use crate::graph::{Node, NodeSet};
use crate::methods::discrete::laws::Laws;
use crate::methods::discrete::sample::{Sample, State};
use crate::spec::{Assignment, Level};
use crate::{Result, refuse};

/// A learned P(variables | do(treatments)), for every level of the treatments.
#[derive(Debug, Serialize, Deserialize)]
pub struct Distribution {
    names: Vec<String>,
    levels: Vec<Levels>,
    pub(super) sizes: Vec<usize>,
    pub(super) treatments: Vec<Node>,
    /// The variables that may be asked about. Their ancestors have tables too.
    pub(super) over: Vec<Node>,
    /// In topological order, each scope ending with the node whose law it is.
    pub(super) scopes: Vec<Vec<Node>>,
    pub(super) tables: Vec<Vec<f64>>,
}

/// Levels in a form that postcard can read back.
#[derive(Debug, Serialize, Deserialize)]
enum Levels {
    Numbers(Vec<f64>),
    Labels(Vec<String>),
}

impl Distribution {
    pub(super) fn new(query: &Query, sample: &Sample, laws: &Laws, counts: &[Vec<f64>]) -> Self {
        let store = |levels: &Vec<Level>| match levels[0] {
            Level::Label(_) => Levels::Labels(levels.iter().map(Level::to_string).collect()),
            _ => Levels::Numbers(levels.iter().filter_map(Level::number).collect()),
        };
        Self {
            names: query.graph.names().to_vec(),
            levels: sample.levels.iter().map(store).collect(),
            sizes: sample.sizes.clone(),
            treatments: query.treatments.clone(),
            over: query.outcomes.clone(),
            scopes: laws
                .factors
                .iter()
                .map(|&w| laws.circuit.scope(w).to_vec())
                .collect(),
            tables: laws.tables(counts),
        }
    }

    /// From the `model` of a finished job.
    pub fn from_stored(model: &[u8]) -> Result<Self> {
        crate::methods::unpack(model)
    }

    fn levels(&self, node: Node) -> Vec<Level> {
        match &self.levels[node] {
            Levels::Numbers(numbers) => numbers.iter().copied().map(Level::Number).collect(),
            Levels::Labels(labels) => labels.iter().cloned().map(Level::Label).collect(),
        }
    }

    /// The name and levels of each variable, in the order in which rows are generated.
    pub fn variables(&self) -> impl Iterator<Item = (&str, Vec<Level>)> {
        (self.over.iter()).map(|&node| (self.names[node].as_str(), self.levels(node)))
    }

    pub(super) fn name(&self, node: Node) -> &str {
        &self.names[node]
    }

    /// A reader of assignments to these nodes.
    pub(super) fn reader<'a>(&'a self, nodes: &'a [Node], role: &'a str) -> Reader<'a> {
        Reader {
            model: self,
            places: nodes.iter().map(|&node| self.name(node)).zip(0..).collect(),
            levels: nodes.iter().map(|&node| self.levels(node)).collect(),
            nodes,
            role,
        }
    }

    /// The state that the field `do` asks for.
    pub(super) fn intervene(&self, intervention: &Assignment) -> Result<State> {
        let mut state = vec![0; self.sizes.len()];
        let reader = self.reader(&self.treatments, "the job's treatments");
        let set = reader.read(intervention, "do", &mut state)?;
        if let Some(&node) = self.treatments.iter().find(|&&node| !set.contains(node)) {
            refuse!(
                format!("do.{}", self.name(node)),
                "give every treatment a level"
            );
        }
        Ok(state)
    }
}

pub(super) struct Reader<'a> {
    model: &'a Distribution,
    nodes: &'a [Node],
    places: foldhash::HashMap<&'a str, usize>,
    levels: Vec<Vec<Level>>,
    role: &'a str,
}

impl Reader<'_> {
    /// Writes the levels into `state`, and returns the nodes that were set.
    pub fn read(&self, assignment: &Assignment, field: &str, state: &mut State) -> Result<NodeSet> {
        let mut set = NodeSet::with_capacity(state.len());
        let names = self.nodes.iter().map(|&node| self.model.name(node));
        for (name, level) in assignment {
            let field = format!("{field}.{name}");
            let place = self.places.get(name.as_str()).copied();
            let Some(place) = place.or_else(|| find_name(names.clone(), name)) else {
                refuse!(field, "`{name}` is not among {}", self.role);
            };
            if set.put(self.nodes[place]) {
                refuse!(field, "this variable is set twice");
            }
            state[self.nodes[place]] = find_level(&self.levels[place], level, &field)?;
        }
        Ok(set)
    }
}
