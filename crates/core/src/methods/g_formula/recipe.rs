//! An identified effect as a list of laws to draw from, in order. Nothing here needs data.

use itertools::Itertools;

use crate::graph::query::Query;
use crate::graph::{Node, NodeSet, Reduction};
use crate::{Result, refuse};

/// The most regressions that one effect may rest on.
const MOST_STEPS: usize = 40;

/// Draws `node` from its law given `context`.
pub struct Step {
    pub node: Node,
    pub context: NodeSet,
    pub source: Source,
}

/// Where a step's law comes from.
pub enum Source {
    /// The data.
    Observed,
    /// The last of these steps, after the others have drawn private copies of their nodes. The
    /// front-door formula draws a second treatment this way.
    Mixture(Vec<Step>),
    /// The population that these steps generate. This is a formula's ratio, as in the napkin graph.
    Generated(Vec<Step>),
}

/// Start from a row of the data, set the treatments, then take each step. The last is the outcome's.
pub struct Recipe {
    pub steps: Vec<Step>,
    /// The back-door set, when adjusting for one is all it takes.
    pub adjustment: Option<NodeSet>,
}

/// The causes that come before the treatments, if they block every back door; and those of them and of the
/// treatments that the outcome then depends on.
pub fn back_door(query: &Query) -> Option<(NodeSet, NodeSet)> {
    let (graph, treatments, outcomes) = (&query.graph, query.treatment_set(), query.outcome_set());
    let asked = &treatments | &outcomes;
    let before = &graph.ancestors(&asked) & &graph.all_but(&graph.descendants(&asked));
    let back_doors = graph.without_edges_from(&treatments);
    back_doors
        .separated(&outcomes, &treatments, &before)
        .then(|| {
            let known = &before | &treatments;
            let context = &graph.connected(&outcomes, &known) & &known;
            (before, context)
        })
}

impl Recipe {
    /// For an effect that is identified.
    pub fn new(query: &Query) -> Result<Self> {
        let (graph, outcome) = (&query.graph, query.outcomes[0]);
        let (treatments, outcomes) = (query.treatment_set(), query.outcome_set());
        if let Some((before, context)) = back_door(query) {
            return Ok(Self {
                adjustment: Some(&context & &before),
                steps: vec![Step {
                    node: outcome,
                    context,
                    source: Source::Observed,
                }],
            });
        }

        let reduction = Reduction::new(graph, &treatments, &outcomes, query.field)?;
        let mut left = MOST_STEPS;
        let laws = (reduction.pieces.iter())
            .flat_map(|piece| piece.conditionals.iter().map(move |&id| (id, piece)));
        // A node that depends on nothing set or drawn keeps its value in the data.
        let (mut changed, mut steps) = (treatments, Vec::new());
        for (id, piece) in laws.sorted_by_key(|&(id, _)| reduction.conditionals[id].node) {
            let node = reduction.conditionals[id].node;
            // The graph says that the rest of the law's scope makes no difference.
            let family = graph.family(node, &piece.district);
            if node != outcome && family.is_disjoint(&changed) {
                continue;
            }
            let Some(mut step) = unfold(&reduction, id, &mut left) else {
                refuse!(
                    query.field,
                    "the effect is identified, but by more than {MOST_STEPS} regressions; draw a smaller graph"
                );
            };
            step.context &= family;
            changed.insert(node);
            steps.push(step);
        }
        Ok(Self {
            steps,
            adjustment: None,
        })
    }

    /// Every step, at any depth.
    pub fn all_steps(&self) -> Vec<&Step> {
        let mut all: Vec<&Step> = self.steps.iter().collect();
        let mut next = 0;
        while let Some(&step) = all.get(next) {
            if let Source::Mixture(parts) | Source::Generated(parts) = &step.source {
                all.extend(parts);
            }
            next += 1;
        }
        all
    }

    /// The nodes whose columns are needed.
    pub fn used(&self, query: &Query) -> NodeSet {
        let mut used = query.treatment_set();
        for step in self.all_steps() {
            used.insert(step.node);
            used.union_with(&step.context);
        }
        used
    }
}

fn unfold(reduction: &Reduction, id: usize, left: &mut usize) -> Option<Step> {
    *left = left.checked_sub(1)?;
    let conditional = &reduction.conditionals[id];
    let parts = conditional.parts.iter();
    let parts: Vec<Step> =
        (parts.map(|&part| unfold(reduction, part, left))).collect::<Option<_>>()?;
    let is_hidden = |part: &Step| conditional.hidden.contains(part.node);
    let source = match parts.split_last() {
        None => Source::Observed,
        Some((_, earlier)) if earlier.iter().all(is_hidden) => Source::Mixture(parts),
        Some(_) => Source::Generated(parts),
    };
    let mut context = conditional.scope.clone();
    context.remove(conditional.node);
    Some(Step {
        node: conditional.node,
        context,
        source,
    })
}
