//! The linear programs that a graph's instruments and mediators give.
//!
//! Separation makes a program valid. It is also sharp if the graph has every edge that the
//! program's own model needs, and no other node can tell anything more.

use itertools::Itertools;

use crate::graph::query::Query;
use crate::graph::{Finder, Found, Graph, Instruments, Node, NodeSet};
use crate::methods::discrete::sample::cells_of;
use crate::spec::{Direction, Request};
use crate::{Result, refuse};

/// The most combinations of arms, causes and outcome. The solver's work grows as its cube.
pub const MOST_PROGRAM_CELLS: usize = 1024;
/// The most cells times [classes](super::types::Class).
const MOST_COSTS: usize = 1 << 22;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Structure {
    /// The arms are independent of how the outcome responds to the treatments, which are the causes.
    Instrument,
    /// The arms are the treatments, and are independent of how the causes respond to them.
    Mediator,
}

/// The roles of nodes in one linear program.
#[derive(Debug, Clone)]
pub struct Layout {
    pub structure: Structure,
    /// One program is solved for each combination of these.
    pub strata: Vec<Node>,
    /// As good as randomised within a stratum. An unconfounded treatment is both an arm and a cause.
    pub arms: Vec<Node>,
    pub causes: Vec<Node>,
    pub outcome: Node,
    /// For each cause.
    pub monotone: Vec<Option<Direction>>,
    pub no_defiers: bool,
    pub is_sharp: bool,
}

impl Layout {
    /// Every program that is valid in the graph and honours the request's assumptions.
    pub fn find(request: &Request, query: &Query, sizes: &[usize]) -> Result<Vec<Self>> {
        let (graph, assume) = (&query.graph, &request.assume);
        let treatments = query.acting_treatments();
        let outcome = graph.set([query.outcomes[0]]);
        let search = Search {
            finder: Finder::new(graph, treatments.clone(), outcome.clone()),
            no_defiers: assume.no_defiers,
            graph,
            treatments,
            outcome,
            sizes,
        };
        let mut layouts = Vec::from_iter(search.instrument());
        layouts.extend(search.mediator().filter(|_| !assume.no_defiers));
        if layouts.is_empty() {
            refuse!(
                "assume.no_defiers",
                "this needs an instrument: a cause of the treatment that shares no hidden cause with it and reaches the outcome only through it"
            );
        }
        for (name, &direction) in &assume.monotone {
            let field = format!("assume.monotone.{name}");
            let node = graph.node(name, &field)?;
            layouts.retain_mut(|layout| {
                let place = layout.causes.iter().position(|&cause| cause == node);
                place
                    .map(|place| layout.monotone[place] = Some(direction))
                    .is_some()
            });
            if layouts.is_empty() {
                refuse!(
                    field,
                    "name only treatments that act on the outcome, or only mediators through which they wholly act"
                );
            }
        }
        layouts
            .iter_mut()
            .for_each(|l| l.is_sharp &= query.is_exact);
        Ok(layouts)
    }

    /// The same question with the instruments and strata ignored, if there are any.
    pub fn pooled(&self) -> Option<Self> {
        let has_instrument = self.arms.iter().any(|arm| !self.causes.contains(arm));
        (self.structure == Structure::Instrument && has_instrument).then(|| Self {
            strata: Vec::new(),
            arms: Vec::new(),
            no_defiers: false,
            is_sharp: false,
            ..self.clone()
        })
    }

    /// The axes of a stratum's table.
    pub fn nodes(&self) -> Vec<Node> {
        let nodes = self.arms.iter().chain(&self.causes).chain([&self.outcome]);
        nodes.copied().unique().collect()
    }

    pub fn fits(&self, sizes: &[usize]) -> bool {
        let cells = cells_of(&self.nodes(), sizes);
        let focus = match self.structure {
            Structure::Instrument => sizes[self.outcome],
            Structure::Mediator => cells_of(&self.causes, sizes),
        };
        cells <= MOST_PROGRAM_CELLS && cells * focus * focus <= MOST_COSTS
    }

    /// Roughly, the steps for one effect on this many rows.
    pub fn steps(&self, sizes: &[usize], rows: usize) -> f64 {
        let strata = cells_of(&self.strata, sizes).min(rows) as f64;
        strata * (cells_of(&self.nodes(), sizes) as f64 + 8.0).powi(3) * 10.0
    }
}

struct Search<'a> {
    graph: &'a Graph,
    finder: Finder<'a>,
    treatments: NodeSet,
    outcome: NodeSet,
    no_defiers: bool,
    sizes: &'a [usize],
}

impl Search<'_> {
    fn layout(
        &self,
        structure: Structure,
        strata: &NodeSet,
        arms: &NodeSet,
        causes: &NodeSet,
    ) -> Layout {
        Layout {
            structure,
            strata: strata.ones().collect(),
            arms: arms.ones().collect(),
            causes: causes.ones().collect(),
            outcome: self.outcome.ones().sum(),
            monotone: vec![None; causes.count_ones(..)],
            no_defiers: self.no_defiers,
            is_sharp: false,
        }
    }

    fn instrument(&self) -> Option<Layout> {
        let kind = match self.no_defiers {
            true => Instruments::Randomised,
            false => Instruments::Excluded,
        };
        let [of_causes, of_earlier, grown] = self.finder.instruments(kind);
        let layouts = [grown, of_causes, of_earlier].into_iter();
        let layouts = layouts.filter_map(|found| self.with_instruments(found, kind));
        layouts.max_by_key(|layout| (layout.is_sharp, layout.arms.len()))
    }

    fn with_instruments(&self, mut found: Found, kind: Instruments) -> Option<Layout> {
        let (graph, treatments) = (self.graph, &self.treatments);
        let confounded = |found: &Found| match kind {
            Instruments::Randomised => treatments.clone(),
            Instruments::Excluded => self.finder.confounded(&found.known),
        };
        let arms = |found: &Found| &found.nodes | &(treatments ^ &confounded(found));
        let lay =
            |f: &Found| self.layout(Structure::Instrument, &f.covariates, &arms(f), treatments);
        // Fewer instruments still give valid bounds.
        let mut is_whole = true;
        while !lay(&found).fits(self.sizes)
            && let Some(largest) = found.nodes.ones().max_by_key(|&node| self.sizes[node])
        {
            found.known.remove(largest);
            found = self.finder.instruments_among(&found.known, kind);
            is_whole = false;
        }
        if self.no_defiers && found.nodes.is_clear() {
            return None;
        }
        let (mut layout, arms, confounded) = (lay(&found), arms(&found), confounded(&found));
        // A stand-in for a hidden instrument works like the instrument.
        let stands_in = |node: &Node| {
            graph.parents(*node).is_empty()
                && graph.siblings(*node).iter().copied().eq(confounded.ones())
        };
        let causal_arms = graph.set(arms.ones().filter(|node| !stands_in(node)));
        layout.is_sharp = is_whole
            && self.directs(&(&found.covariates | treatments), &self.outcome)
            && (arms.is_clear() || self.directs(&(&found.covariates | &causal_arms), &confounded))
            && self.confounds(&(&confounded | &self.outcome))
            && self.tells_nothing_more(&(&(&found.known | treatments) | &self.outcome));
        Some(layout)
    }

    fn mediator(&self) -> Option<Layout> {
        let treatments = &self.treatments;
        let lay = |found: Found| {
            let (mediators, strata) = (&found.nodes, &found.covariates);
            let responding = mediators | &self.outcome;
            Layout {
                is_sharp: self.directs(strata, &(&responding | treatments))
                    && self.directs(treatments, mediators)
                    && self.directs(mediators, &self.outcome)
                    && self.confounds(&responding)
                    && self.confounds(&(treatments | &self.outcome))
                    && self.tells_nothing_more(&(&(&found.known | treatments) | &responding)),
                ..self.layout(Structure::Mediator, strata, treatments, mediators)
            }
        };
        let layouts = self.finder.mediators().into_iter().rev().map(lay);
        layouts.max_by_key(|layout| (layout.is_sharp, layout.strata.len()))
    }

    fn directs(&self, causes: &NodeSet, effects: &NodeSet) -> bool {
        let parents = |node| self.graph.set(self.graph.parents(node).iter().copied());
        effects.ones().all(|node| causes.is_subset(&parents(node)))
    }

    fn confounds(&self, nodes: &NodeSet) -> bool {
        let others = |node| {
            self.graph
                .siblings(node)
                .iter()
                .filter(|&&n| nodes.contains(n))
        };
        nodes
            .ones()
            .all(|node| others(node).count() + 1 == nodes.count_ones(..))
    }

    /// Whether the other nodes are mere consequences of the `used` ones.
    fn tells_nothing_more(&self, used: &NodeSet) -> bool {
        let graph = self.graph;
        graph.ancestors(used) == *used && graph.district(used, &graph.all()) == *used
    }
}
