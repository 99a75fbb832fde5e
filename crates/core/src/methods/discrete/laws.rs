//! From tables of counts to the factors of an interventional law, following the graph's reduction.
//!
//! Every factor is a lower bound on the true one, and is exact where the effect is identified and
//! the data cover every context. So whatever probability goes missing is precisely what is unknown.

use itertools::Itertools;

use super::circuit::{Circuit, MOST_CELLS, MOST_WORK, Operation, Oversized, Wire};
use super::sample::{Sample, cells_of};
use crate::graph::query::Query;
use crate::graph::{Conditional, Graph, Node, NodeSet, Piece, Reduction};
use crate::{Error, Result};

#[derive(Clone)]
pub struct Laws {
    /// Its inputs are tables of counts.
    pub circuit: Circuit,
    /// The inputs that give the observed law of their last node. The others only weight averages.
    pub observed: Vec<usize>,
    /// Their product is the law of `relevant`. If identified, each is that of the last node of
    /// its scope, and they come in topological order.
    pub factors: Vec<Wire>,
    /// The outcomes and their untreated ancestors.
    pub relevant: NodeSet,
    pub is_identified: bool,
}

impl Laws {
    pub fn new(query: &Query, sizes: &[usize]) -> Result<Self> {
        let graph = &query.graph;
        let (treatments, outcomes) = (query.treatment_set(), query.outcome_set());
        let reduction = Reduction::new(graph, &treatments, &outcomes, query.field)?;
        let mut laws = Self {
            circuit: Circuit::new(sizes),
            observed: Vec::new(),
            factors: Vec::new(),
            relevant: reduction.relevant.clone(),
            is_identified: reduction.is_identified(),
        };
        let mut wires = vec![None; reduction.conditionals.len()];
        for piece in &reduction.pieces {
            let laid = laws.add_piece(graph, &reduction, piece, &mut wires);
            laid.map_err(|table| {
                let district = graph.district(&piece.hull, &graph.ancestors(&piece.hull));
                let subject = format!("the district {{{}}}", graph.list(district.ones()));
                too_large(query, sizes, &subject, &table)
            })?;
        }
        laws.factors
            .sort_by_key(|&wire| laws.circuit.scope(wire).last().copied());
        Ok(laws)
    }

    /// Adds the joint law of the outcomes, with the treatments at the run's state.
    pub fn add_outcomes(&mut self, query: &Query, sizes: &[usize]) -> Result<Wire> {
        let (treatments, hidden) = (query.treatment_set(), &self.relevant ^ &query.outcome_set());
        let slices = self.factors.iter();
        let slices: Result<Vec<_>, _> = slices
            .map(|&w| self.circuit.slice(w, &treatments))
            .collect();
        let law = slices.and_then(|slices| self.circuit.eliminate(&slices, &hidden));
        law.map_err(|table| too_large(query, sizes, "summing over the outcome's ancestors", &table))
    }

    /// The circuit's inputs, for one mass on each row.
    pub fn counts(&self, sample: &Sample, masses: &[f64]) -> Vec<Vec<f64>> {
        let scopes = self.circuit.inputs.iter().map(|&w| self.circuit.scope(w));
        scopes.map(|scope| sample.tabulate(scope, masses)).collect()
    }

    /// The value of each factor.
    pub fn tables(&self, counts: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let run = self.circuit.run(counts);
        self.factors
            .iter()
            .map(|&wire| run.value(wire).to_vec())
            .collect()
    }

    fn add_piece(
        &mut self,
        graph: &Graph,
        reduction: &Reduction,
        piece: &Piece,
        wires: &mut [Option<Wire>],
    ) -> Result<(), Oversized> {
        let mut needed = std::collections::BTreeSet::new();
        let mut pending = piece.conditionals.clone();
        while let Some(id) = pending.pop() {
            if wires[id].is_none() && needed.insert(id) {
                pending.extend(&reduction.conditionals[id].parts);
            }
        }
        for id in needed {
            wires[id] =
                Some(self.add_conditional(reduction, &reduction.conditionals[id], wires)?);
        }
        let hull = piece.conditionals.iter().filter_map(|&id| wires[id]);
        let hull = hull.collect_vec();
        if piece.hull == piece.district {
            for (node, wire) in piece.district.ones().zip(hull) {
                let family = graph.family(node, &piece.district);
                let factor = self.average(wire, &graph.set([node]), &family)?;
                self.factors.push(factor);
            }
        } else {
            // Those whose inputs took these levels of their own accord are among those who would respond so.
            let family = graph.with_parents(&piece.district);
            let others = graph.set(piece.hull.difference(&family));
            let joint = self.circuit.eliminate(&hull, &others)?;
            let factor = self.average(joint, &piece.district, &family)?;
            self.factors.push(factor);
        }
        Ok(())
    }

    fn add_conditional(
        &mut self,
        reduction: &Reduction,
        conditional: &Conditional,
        wires: &[Option<Wire>],
    ) -> Result<Wire, Oversized> {
        let Conditional {
            node,
            scope,
            parts,
            hidden,
        } = conditional;
        let circuit = &mut self.circuit;
        if parts.is_empty() {
            self.observed.push(circuit.inputs.len());
            let counts = circuit.input(scope.ones().collect())?;
            return circuit.normalise(counts, &[*node]);
        }
        let joint = parts.iter().filter_map(|&id| wires[id]).collect_vec();
        let joint = circuit.eliminate(&joint, hidden)?;
        // Probability lost in contexts with no data might all belong to this context.
        let drawn = parts.iter().map(|&id| reduction.conditionals[id].node);
        let found = circuit.sum(joint, &drawn.collect_vec())?;
        let lost = circuit.combine(Operation::Subtract, Circuit::ONE, found, &[])?;
        let context = circuit.sum(joint, &[*node])?;
        let context = circuit.combine(Operation::Add, context, lost, &[])?;
        circuit.combine(Operation::Divide, joint, context, &[])
    }

    /// A law of `own` that mentions nodes outside `family` holds at any level of them. The average
    /// over their levels, as they occur with the rest of the context, uses all the data.
    fn average(&mut self, law: Wire, own: &NodeSet, family: &NodeSet) -> Result<Wire, Oversized> {
        let outside = |set: &NodeSet| -> Vec<Node> {
            let scope = self.circuit.scope(law).iter().copied();
            scope.filter(|&node| !set.contains(node)).collect()
        };
        let (idle, context) = (outside(family), outside(own));
        if idle.is_empty() {
            return Ok(law);
        }
        let counts = self.circuit.input(context)?;
        let weights = self.circuit.normalise(counts, &idle)?;
        self.circuit
            .combine(Operation::Multiply, law, weights, &idle)
    }
}

fn too_large(query: &Query, sizes: &[usize], subject: &str, Oversized(nodes): &Oversized) -> Error {
    let excess = match cells_of(nodes, sizes) > MOST_CELLS {
        true => format!("more than {MOST_CELLS} cells"),
        false => format!("a size that takes the job past {MOST_WORK} cells in all"),
    };
    let message = format!(
        "{subject} needs a table over {} with {excess}; merge levels, or remove nodes or edges there",
        query.graph.list(nodes.iter().copied())
    );
    Error::field(query.field, message)
}
