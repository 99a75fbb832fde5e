//! The one finder of instruments, mediators and adjustment sets.

use std::collections::VecDeque;

use itertools::Itertools;

use super::{Graph, Node, NodeSet};

/// Nodes tried one at a time as instruments. Each try walks the whole graph.
const MOST_CANDIDATES: usize = 200;
/// Adjustment sets listed, and walks spent on looking for them.
const MOST_SETS: usize = 20;
const MOST_TRIES: usize = 500;

/// Instruments or mediators, and what must be adjusted for.
#[derive(Debug, Clone, PartialEq)]
pub struct Found {
    /// The instruments or the mediators.
    pub nodes: NodeSet,
    /// They hold once these are known.
    pub covariates: NodeSet,
    /// The earlier nodes that were considered. Those without a role say nothing more.
    pub known: NodeSet,
}

/// What an instrument must be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Instruments {
    /// It moves with a confounded treatment, and with the outcome only through the treatments.
    Excluded,
    /// It also shares no hidden cause with any treatment.
    Randomised,
}

/// The designs that a graph offers for one effect.
pub struct Finder<'a> {
    graph: &'a Graph,
    /// The graph with no edge out of a treatment.
    back_doors: Graph,
    treatments: NodeSet,
    outcomes: NodeSet,
    /// The nodes that neither the treatments nor the outcomes affect.
    pub earlier: NodeSet,
    /// Those of `earlier` that cause a treatment or an outcome.
    pub causes: NodeSet,
}

fn less(nodes: &NodeSet, removed: &NodeSet) -> NodeSet {
    nodes ^ &(nodes & removed)
}

impl<'a> Finder<'a> {
    /// `treatments` and `outcomes` are disjoint.
    pub fn new(graph: &'a Graph, treatments: NodeSet, outcomes: NodeSet) -> Self {
        let asked = &treatments | &outcomes;
        let earlier = graph.all_but(&graph.descendants(&asked));
        Self {
            causes: &graph.ancestors(&asked) & &earlier,
            back_doors: graph.without_edges_from(&treatments),
            graph,
            treatments,
            outcomes,
            earlier,
        }
    }

    /// The treatments that stay confounded with the outcomes once `known` is, and those downstream of them.
    pub fn confounded(&self, known: &NodeSet) -> NodeSet {
        let tied = &self.back_doors.connected(&self.outcomes, known) & &self.treatments;
        &self.graph.descendants(&tied) & &self.treatments
    }

    /// Sorts `known`, a part of `earlier`, into covariates, instruments and the rest.
    pub fn instruments_among(&self, known: &NodeSet, kind: Instruments) -> Found {
        let graph = self.graph;
        let mut covariates = &self.back_doors.connected(&self.outcomes, known) & known;
        let moved = match kind {
            Instruments::Excluded => self.confounded(known),
            Instruments::Randomised => self.treatments.clone(),
        };
        let movers = graph.connected(&moved, &(known | &(&self.treatments ^ &moved)));
        let mut nodes = &(known ^ &covariates) & &movers;
        while kind == Instruments::Randomised && !nodes.is_clear() {
            // With their own effects cut, instruments are tied to nothing. Those that are become covariates.
            let effects = graph.all_but(&graph.ancestors(&(known ^ &nodes)));
            let cut = self.back_doors.without_edges(&nodes, &effects);
            covariates = &cut.connected(&(&self.treatments | &self.outcomes), known) & known;
            if covariates.is_disjoint(&nodes) {
                break;
            }
            nodes.difference_with(&covariates);
        }
        Found {
            nodes,
            covariates,
            known: known.clone(),
        }
    }

    /// If any covariates make instruments of `nodes`, these do (van der Zander, Textor and Liśkiewicz 2015).
    fn known_for(&self, nodes: &NodeSet) -> NodeSet {
        &self.back_doors.ancestors(&(nodes | &self.outcomes)) & &self.earlier
    }

    fn candidates(&self) -> impl Iterator<Item = Node> {
        self.earlier.ones().rev().take(MOST_CANDIDATES)
    }

    /// Valid choices, some perhaps with no instrument. A covariate can open a path, so there are three:
    /// knowing every cause, knowing every earlier node, and knowing just what the instruments need.
    pub fn instruments(&self, kind: Instruments) -> [Found; 3] {
        let of_causes = self.instruments_among(&self.causes, kind);
        let mut grown = of_causes.clone();
        for node in self.candidates() {
            let wanted = &grown.nodes | &self.graph.set([node]);
            if wanted != grown.nodes {
                let found = self.instruments_among(&self.known_for(&wanted), kind);
                if wanted.is_subset(&found.nodes) {
                    grown = found;
                }
            }
        }
        let of_earlier = self.instruments_among(&self.earlier, kind);
        [of_causes, of_earlier, grown]
    }

    /// Each node that is an instrument on its own, with a minimal set of covariates for it.
    pub fn single_instruments(&self) -> Vec<(Node, NodeSet)> {
        let single = |node| {
            let own = self.graph.set([node]);
            let given = self
                .back_doors
                .separator(&self.outcomes, &own, &self.earlier)?;
            (!self.graph.separated(&own, &self.treatments, &given)).then_some((node, given))
        };
        let found = self.candidates().filter_map(single);
        found.sorted_by_key(|(node, _)| *node).collect()
    }

    /// The untreated nodes on causal paths from the treatments to the outcomes.
    fn on_paths(&self) -> NodeSet {
        let untreated = self.graph.all_but(&self.treatments);
        let upstream = self.graph.ancestors_within(&self.outcomes, &untreated);
        &upstream & &self.graph.descendants(&self.treatments)
    }

    /// Sets that carry the treatments' whole effect and share no hidden cause with them: the outcome's
    /// parents, then the treatments' children.
    pub fn mediators(&self) -> Vec<Found> {
        let graph = self.graph;
        let between = less(&self.on_paths(), &self.outcomes);
        let first = self.treatments.ones().flat_map(|node| graph.children(node));
        let cuts = [
            graph.with_parents(&self.outcomes),
            graph.set(first.copied()),
        ];
        let intercepts = |nodes: &NodeSet| {
            let unblocked = graph.ancestors_within(&self.outcomes, &graph.all_but(nodes));
            !nodes.is_clear() && unblocked.is_disjoint(&self.treatments)
        };
        let adjusted = |(nodes, known): (NodeSet, NodeSet)| {
            let used = &(&nodes | &self.treatments) | &self.outcomes;
            let covariates = &graph.connected(&used, &known) & &known;
            let holds = (self.back_doors).separated(&nodes, &self.treatments, &covariates);
            holds.then_some(Found {
                nodes,
                covariates,
                known,
            })
        };
        let cuts = cuts.iter().map(|cut| cut & &between).filter(intercepts);
        cuts.cartesian_product([self.causes.clone(), self.earlier.clone(), graph.set([])])
            .filter_map(adjusted)
            .collect()
    }

    /// Minimal sets that meet the adjustment criterion (Shpitser, VanderWeele and Robins 2010), the smallest
    /// first. Any other minimal set lacks a member of one that was found, so each member is banned in turn.
    pub fn adjustment_sets(&self) -> Vec<NodeSet> {
        let on_paths = self.on_paths();
        let proper = self.graph.without_edges(&self.treatments, &on_paths);
        let allowed = self.graph.all_but(&self.graph.descendants(&on_paths));
        let (mut pending, mut seen) = (VecDeque::from([allowed]), foldhash::HashSet::default());
        let mut sets = Vec::new();
        for _ in 0..MOST_TRIES {
            let Some(allowed) = pending.pop_front().filter(|_| sets.len() < MOST_SETS) else {
                break;
            };
            let Some(set) = proper.separator(&self.outcomes, &self.treatments, &allowed) else {
                continue;
            };
            let fewer = set.ones().map(|node| &allowed ^ &self.graph.set([node]));
            let room = MOST_TRIES.saturating_sub(seen.len());
            pending.extend(fewer.filter(|one| seen.insert(one.clone())).take(room));
            if !sets.contains(&set) {
                sets.push(set);
            }
        }
        sets.sort_by_key(|set| (set.count_ones(..), set.ones().collect_vec()));
        sets
    }
}
