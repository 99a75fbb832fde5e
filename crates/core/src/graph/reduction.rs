//! Tian's form of the ID algorithm, as a recipe that both formulas and fitted tables follow.
//!
//! P(outcomes | do(treatments)) is a sum of products of Q[S], the law of S when all else is set,
//! over the districts S of the outcomes' untreated ancestors. Q of a whole district is a product of
//! observed conditionals. A smaller S is reached by turns: sum out what is not an ancestor of S,
//! split into conditionals again, keep the district of S. If a turn removes nothing, that is a hedge.

use foldhash::{HashMap, HashMapExt};

use super::{Graph, Node, NodeSet};
use crate::{Result, refuse};

/// Nodes and edges visited before a graph is refused: a few seconds.
const MOST_STEPS: usize = 500_000_000;
const MOST_CONDITIONALS: usize = 100_000;

/// The law of `node` given earlier nodes.
#[derive(Debug, Clone)]
pub struct Conditional {
    /// Whose law it is.
    pub node: Node,
    /// `node` and all that its law depends on.
    pub scope: NodeSet,
    /// Empty for an observed conditional. Otherwise this one is the product of those conditionals,
    /// summed over `hidden` and normalised over `node`. Its own earlier version comes last.
    pub parts: Vec<usize>,
    /// What the product of `parts` is summed over.
    pub hidden: NodeSet,
}

/// One district of the outcomes' untreated ancestors.
#[derive(Debug, Clone)]
pub struct Piece {
    /// Its nodes.
    pub district: NodeSet,
    /// The least set around `district` whose Q is identified: `district` itself, or a hedge.
    pub hull: NodeSet,
    /// One for each node of `hull`, in order. Their product is Q of `hull`.
    pub conditionals: Vec<usize>,
}

/// Two nested sets that block identification. `outer` holds a treatment and `inner` none; each is
/// one district, and all of `outer` are ancestors of `inner`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hedge {
    /// The set that holds a treatment.
    pub outer: NodeSet,
    /// The set within it that holds none.
    pub inner: NodeSet,
}

/// The recipe for one query.
#[derive(Debug, Clone)]
pub struct Reduction {
    /// The outcomes and their ancestors along paths that avoid the treatments.
    pub relevant: NodeSet,
    /// One for each district of `relevant`.
    pub pieces: Vec<Piece>,
    /// Each comes after its parts.
    pub conditionals: Vec<Conditional>,
}

/// A set that holds the target and has an identified Q, and what was summed out on the way to it.
struct Turn {
    hull: NodeSet,
    hidden: NodeSet,
}

struct Budget<'a> {
    steps: usize,
    field: &'a str,
}

impl Budget<'_> {
    fn spend(&mut self, steps: usize, conditionals: usize) -> Result<()> {
        self.steps += steps;
        if self.steps > MOST_STEPS || conditionals > MOST_CONDITIONALS {
            refuse!(
                self.field,
                "the graph's districts are too large and deeply nested to work through; remove nodes or bidirected edges"
            );
        }
        Ok(())
    }
}

impl Graph {
    /// What blocks P(outcomes | do(treatments)), if anything does. Errors name `field`.
    pub fn hedge(
        &self,
        treatments: &NodeSet,
        outcomes: &NodeSet,
        field: &str,
    ) -> Result<Option<Hedge>> {
        let mut budget = Budget { steps: 0, field };
        let relevant = self.ancestors_within(outcomes, &self.all_but(treatments));
        for inner in self.districts(&relevant) {
            if let Some(last) = self.turns(&inner, &mut budget)?.pop()
                && last.hull != inner
            {
                let outer = last.hull;
                return Ok(Some(Hedge { outer, inner }));
            }
        }
        Ok(None)
    }

    fn turns(&self, target: &NodeSet, budget: &mut Budget) -> Result<Vec<Turn>> {
        let mut hull = self.district(target, &self.all());
        if hull != *target {
            hull = self.district(target, &self.ancestors(target));
        }
        let hidden = self.set([]);
        let mut turns = vec![Turn { hull, hidden }];
        while let Some(Turn { hull, .. }) = turns.last().filter(|last| last.hull != *target) {
            budget.spend(self.size(hull), 0)?;
            let ancestors = self.ancestors_within(target, hull);
            if ancestors == *hull {
                break;
            }
            turns.push(Turn {
                hidden: hull ^ &ancestors,
                hull: self.district(target, &ancestors),
            });
        }
        Ok(turns)
    }

    /// The steps that a walk over these nodes takes.
    pub(super) fn size(&self, nodes: &NodeSet) -> usize {
        let degree = |node| 1 + self.parents(node).len() + self.siblings(node).len();
        nodes.ones().map(degree).sum()
    }
}

impl Reduction {
    /// `treatments` and `outcomes` are disjoint. Errors name `field`.
    pub fn new(
        graph: &Graph,
        treatments: &NodeSet,
        outcomes: &NodeSet,
        field: &str,
    ) -> Result<Self> {
        let mut reduction = Self {
            relevant: graph.ancestors_within(outcomes, &graph.all_but(treatments)),
            pieces: Vec::new(),
            conditionals: Vec::new(),
        };
        let mut budget = Budget { steps: 0, field };
        let mut observed = HashMap::new();
        for district in graph.districts(&reduction.relevant) {
            let turns = graph.turns(&district, &mut budget)?;
            let mut hull = turns[0].hull.clone();
            let mut current = Vec::new();
            let size = graph.size(&hull);
            for node in hull.ones() {
                budget.spend(size, reduction.conditionals.len())?;
                let entry = observed.entry(graph.family(node, &hull));
                current.push(*entry.or_insert_with_key(|scope| {
                    reduction.push(node, scope.clone(), Vec::new(), graph.set([]))
                }));
            }
            for turn in turns.into_iter().skip(1) {
                let mut next = Vec::new();
                for (place, node) in hull.ones().enumerate() {
                    if turn.hull.contains(node) {
                        let steps = place * (1 + graph.nodes().len() / 64);
                        budget.spend(steps, reduction.conditionals.len())?;
                        next.push(reduction.sum_out(&current[..=place], &turn.hidden));
                    }
                }
                (current, hull) = (next, turn.hull);
            }
            reduction.pieces.push(Piece {
                district,
                hull,
                conditionals: current,
            });
        }
        Ok(reduction)
    }

    /// Whether no hedge blocks any piece.
    pub fn is_identified(&self) -> bool {
        self.pieces.iter().all(|piece| piece.hull == piece.district)
    }

    fn push(&mut self, node: Node, scope: NodeSet, parts: Vec<usize>, hidden: NodeSet) -> usize {
        self.conditionals.push(Conditional {
            node,
            scope,
            parts,
            hidden,
        });
        self.conditionals.len() - 1
    }

    /// The last of `chain`, with `hidden` summed out of what it is conditioned on.
    fn sum_out(&mut self, chain: &[usize], hidden: &NodeSet) -> usize {
        let own = chain[chain.len() - 1];
        let Conditional { node, scope, .. } = &self.conditionals[own];
        if scope.is_disjoint(hidden) {
            return own;
        }
        // Conditionals that share no hidden node with this one cancel in the normalisation.
        let candidates = self.without_barren(chain, hidden);
        let mut linked = scope & hidden;
        let is_linked =
            |part: usize, linked: &NodeSet| !self.conditionals[part].scope.is_disjoint(linked);
        let mut scope = scope.clone();
        loop {
            for &part in candidates.iter().rev() {
                if is_linked(part, &linked) {
                    scope.union_with(&self.conditionals[part].scope);
                }
            }
            if scope.intersection_count(hidden) == linked.count_ones(..) {
                break;
            }
            linked = &scope & hidden;
        }
        let parts = candidates.into_iter();
        let parts = parts.filter(|&part| is_linked(part, &linked)).collect();
        self.push(*node, &scope ^ &linked, parts, linked)
    }

    /// `chain` less the conditionals of hidden nodes on which nothing depends: those sum to one.
    pub(super) fn without_barren(&self, chain: &[usize], hidden: &NodeSet) -> Vec<usize> {
        let mut needed = NodeSet::with_capacity(hidden.len());
        let mut kept = Vec::new();
        for &part in chain.iter().rev() {
            let Conditional { node, scope, .. } = &self.conditionals[part];
            if !hidden.contains(*node) || needed.contains(*node) {
                needed.union_with(scope);
                kept.push(part);
            }
        }
        kept.reverse();
        kept
    }
}
