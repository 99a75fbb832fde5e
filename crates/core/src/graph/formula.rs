//! An identified effect as an expression in the observed law, and its simplification.

use itertools::Itertools;

use super::{Graph, Node, NodeSet, Reduction};

/// The most mentions of variables in a formula. Nested ratios can double it at each level.
const MOST_SYMBOLS: usize = 500_000;
/// Nodes and edges visited in search of a shorter formula. After that it is merely correct.
const SIMPLIFYING_STEPS: usize = 2_000_000;

/// A function of the nodes' values. For continuous nodes, read densities and integrals.
///
/// A sum binds its nodes, hiding any outer value of them: the front-door formula sums over the
/// treatment that it also sets. Besides treatments and outcomes a formula may have other
/// [free](Formula::free) nodes; in a model of the graph any value of those gives the same result.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Formula {
    /// P(`of` | `given`) in the observed law. Both are sorted.
    Probability {
        /// The nodes whose probability it is.
        of: Vec<Node>,
        /// The nodes conditioned on.
        given: Vec<Node>,
    },
    /// One when empty.
    Product(Vec<Formula>),
    /// A sum over every value of some nodes.
    Sum {
        /// The nodes that it binds.
        over: Vec<Node>,
        /// The term.
        body: Box<Formula>,
    },
    /// One formula divided by another.
    Ratio {
        /// Above the line.
        numerator: Box<Formula>,
        /// Below the line.
        denominator: Box<Formula>,
    },
}

impl Formula {
    /// The nodes whose values the formula needs from outside.
    pub fn free(&self, graph: &Graph) -> NodeSet {
        match self {
            Self::Probability { of, given } => graph.set(of.iter().chain(given).copied()),
            Self::Product(factors) => factors
                .iter()
                .fold(graph.set([]), |free, factor| &free | &factor.free(graph)),
            Self::Sum { over, body } => {
                let mut free = body.free(graph);
                over.iter().for_each(|&node| free.remove(node));
                free
            }
            Self::Ratio {
                numerator,
                denominator,
            } => &numerator.free(graph) | &denominator.free(graph),
        }
    }

    /// The formula of an identified reduction, or `None` if it is too long to write out.
    pub(super) fn of(graph: &Graph, reduction: &Reduction, outcomes: &NodeSet) -> Option<Self> {
        let mut symbols: Vec<usize> = Vec::new();
        for conditional in &reduction.conditionals {
            let in_parts: usize = conditional.parts.iter().map(|&part| symbols[part]).sum();
            symbols.push((conditional.scope.count_ones(..) + 2 * in_parts).min(MOST_SYMBOLS));
        }
        let used = reduction.pieces.iter().flat_map(|p| &p.conditionals);
        let used: Vec<usize> = used.copied().collect();
        if used.iter().map(|&id| symbols[id]).sum::<usize>() >= MOST_SYMBOLS {
            return None;
        }
        let mut writer = Writer {
            graph,
            reduction,
            checks_left: SIMPLIFYING_STEPS / graph.size(&graph.all()),
        };
        Some(product(
            writer.sum(&used, &(&reduction.relevant ^ outcomes)),
        ))
    }
}

fn product(mut factors: Vec<Formula>) -> Formula {
    match factors.len() {
        1 => factors.remove(0),
        _ => Formula::Product(factors),
    }
}

/// A product of factors over a product of factors.
#[derive(Default)]
struct Fraction {
    above: Vec<Formula>,
    below: Vec<Formula>,
}

impl Fraction {
    fn cancel(&mut self) {
        self.below.retain(|factor| {
            let twin = self.above.iter().position(|other| other == factor);
            twin.map(|place| self.above.remove(place)).is_none()
        });
    }
}

/// A factor of a sum's body.
struct Term {
    formula: Formula,
    free: NodeSet,
    divides: bool,
}

struct Writer<'a> {
    graph: &'a Graph,
    reduction: &'a Reduction,
    checks_left: usize,
}

impl Writer<'_> {
    fn conditional(&mut self, id: usize) -> Fraction {
        let reduction = self.reduction;
        let conditional = &reduction.conditionals[id];
        let Some((_, earlier)) = conditional.parts.split_last() else {
            let of = self.graph.set([conditional.node]);
            let given = &conditional.scope ^ &of;
            return Fraction {
                above: vec![self.probability(&of, given)],
                below: Vec::new(),
            };
        };
        let earlier = reduction.without_barren(earlier, &conditional.hidden);
        Fraction {
            above: self.sum(&conditional.parts, &conditional.hidden),
            below: self.sum(&earlier, &conditional.hidden),
        }
    }

    /// The factors of the product of these conditionals, summed over those of `over` that it mentions.
    fn sum(&mut self, conditionals: &[usize], over: &NodeSet) -> Vec<Formula> {
        let mut body = Fraction::default();
        let in_order = conditionals.iter().copied();
        for id in in_order.sorted_by_key(|&id| self.reduction.conditionals[id].node) {
            let Fraction { above, below } = self.conditional(id);
            body.above.extend(above);
            body.below.extend(below);
        }
        body.cancel();
        let above = body.above.into_iter().map(|factor| (factor, false));
        let below = body.below.into_iter().map(|factor| (factor, true));
        let mut terms: Vec<Term> = (above.chain(below))
            .map(|(formula, divides)| self.term(formula, divides))
            .collect();
        let mut over = over.clone();
        loop {
            let before = over.clone();
            for node in before.ones().rev() {
                over.set(node, !self.marginalise(&mut terms, node));
            }
            if over == before {
                return self.grouped(terms, &over);
            }
        }
    }

    fn term(&self, formula: Formula, divides: bool) -> Term {
        Term {
            free: formula.free(self.graph),
            formula,
            divides,
        }
    }

    /// Pulls out the terms that a sum does not touch, and splits the sum where it factorises.
    fn grouped(&self, terms: Vec<Term>, over: &NodeSet) -> Vec<Formula> {
        let (outside, inside): (Vec<_>, Vec<_>) =
            terms.into_iter().partition(|t| t.free.is_disjoint(over));
        let mut groups: Vec<NodeSet> = Vec::new();
        for term in &inside {
            let mut bound = &term.free & over;
            let own = bound.clone();
            for group in groups.extract_if(.., |group| !group.is_disjoint(&own)) {
                bound.union_with(&group);
            }
            groups.push(bound);
        }
        let mut factors = joined(outside);
        let mut inside = inside;
        for bound in groups {
            let terms = inside.extract_if(.., |term| !term.free.is_disjoint(&bound));
            factors.push(Formula::Sum {
                over: bound.ones().collect(),
                body: Box::new(product(joined(terms.collect()))),
            });
        }
        factors
    }

    /// Sums out `node` if the terms that mention it make one joint probability by the chain rule.
    fn marginalise(&mut self, terms: &mut Vec<Term>, node: Node) -> bool {
        if self.checks_left == 0 {
            return false;
        }
        let places: Vec<usize> = terms.iter().positions(|t| t.free.contains(node)).collect();
        let graph = self.graph;
        let (mut joint, mut context) = (graph.set([]), graph.set([]));
        for term in places.iter().map(|&place| &terms[place]) {
            let (Formula::Probability { of, given }, false) = (&term.formula, term.divides) else {
                return false;
            };
            let (of, given) = (graph.set(of.clone()), graph.set(given.clone()));
            let known = &joint | &context;
            let all_known = &known | &given;
            let chains = of.is_disjoint(&known)
                && (joint.is_clear() || self.separated(&joint, &(&all_known ^ &known), &context))
                && self.separated(&of, &(&all_known ^ &given), &given);
            if !chains {
                return false;
            }
            context = &all_known ^ &joint;
            joint.union_with(&of);
        }
        if !joint.contains(node) {
            return false;
        }
        joint.remove(node);
        places.iter().rev().for_each(|&at| drop(terms.remove(at)));
        if !joint.is_clear() {
            let formula = self.probability(&joint, context);
            let place = places[places.len() - 1] + 1 - places.len();
            terms.insert(place, self.term(formula, false));
        }
        true
    }

    fn may_check(&mut self) -> bool {
        let left = self.checks_left.checked_sub(1);
        left.inspect(|&left| self.checks_left = left).is_some()
    }

    fn separated(&mut self, a: &NodeSet, b: &NodeSet, given: &NodeSet) -> bool {
        b.is_clear() || (self.may_check() && self.graph.separated(a, b, given))
    }

    /// P(`of` | `given`), conditioned only on what matters.
    fn probability(&mut self, of: &NodeSet, mut given: NodeSet) -> Formula {
        let are_parents = given.is_subset(&self.graph.with_parents(of));
        if !are_parents && self.may_check() {
            given.intersect_with(&self.graph.connected(of, &given));
        }
        Formula::Probability {
            of: of.ones().collect(),
            given: given.ones().collect(),
        }
    }
}

/// The terms as factors: all as they are, or one ratio if any divides.
fn joined(terms: Vec<Term>) -> Vec<Formula> {
    let mut fraction = Fraction::default();
    for term in terms {
        match term.divides {
            true => fraction.below.push(term.formula),
            false => fraction.above.push(term.formula),
        }
    }
    if fraction.below.is_empty() {
        return fraction.above;
    }
    vec![Formula::Ratio {
        numerator: Box::new(product(fraction.above)),
        denominator: Box::new(product(fraction.below)),
    }]
}
