//! Whether the observed law determines an effect, and by which formula.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::notation::text_name;
use super::{Finder, Formula, Graph, Hedge, NodeSet, Reduction, parse};
use crate::{Result, refuse};

/// What the ID algorithm found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Identification {
    /// The effect in terms of the observed law.
    Formula(Formula),
    /// Identified, by a formula too long to write out.
    TooLong,
    /// The effect is not identified, for this reason.
    Hedge(Hedge),
}

impl Graph {
    /// The ID algorithm for P(`outcomes` | do(`treatments`)), which are disjoint. Errors name `field`.
    pub fn identify(
        &self,
        treatments: &NodeSet,
        outcomes: &NodeSet,
        field: &str,
    ) -> Result<Identification> {
        if let Some(hedge) = self.hedge(treatments, outcomes, field)? {
            return Ok(Identification::Hedge(hedge));
        }
        let reduction = Reduction::new(self, treatments, outcomes, field)?;
        let formula = Formula::of(self, &reduction, outcomes);
        Ok(formula.map_or(Identification::TooLong, Identification::Formula))
    }
}

impl Hedge {
    /// Why the effect is not identified, as a clause.
    pub fn explain(&self, graph: &Graph) -> String {
        format!(
            "hidden causes tie {} to {}, which lie upstream, so causation and confounding cannot be told apart there",
            graph.list(self.inner.ones()),
            graph.list(self.outer.difference(&self.inner)),
        )
    }
}

/// Is P(outcomes | do(treatments)) determined by the observed law?
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Question {
    /// Arrows such as `Z -> X; X -> Y; X <-> Y`, DAGitty or DOT.
    pub graph: String,
    /// Default: the nodes that the graph marks `[exposure]`.
    #[serde(default)]
    pub treatments: Option<Vec<String>>,
    /// Default: the nodes that the graph marks `[outcome]`.
    #[serde(default)]
    pub outcomes: Option<Vec<String>>,
}

/// The answer to a question of identification.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Verdict {
    /// Such as `P(Y | do(X))`.
    pub query: String,
    /// Whether the observed distribution determines the effect.
    pub identifiable: bool,
    /// The query in terms of the observed law. Null when there is none, or it is too long to write out.
    pub formula: Option<String>,
    /// `formula` in LaTeX.
    pub latex: Option<String>,
    /// Other variables of the formula. Any value of them gives the same result.
    pub free_variables: Vec<String>,
    /// What blocks identification; null if nothing does.
    pub hedge: Option<HedgeNodes>,
    /// The verdict in plain words.
    pub explanation: String,
    /// Nodes that are instruments, each on its own. At most 200 nodes are tried.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instruments: Option<Vec<Instrument>>,
    /// Up to 20 minimal sets whose adjustment gives the effect, the smallest first. `[[]]` means that no
    /// adjustment is needed, and `[]` that none will do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adjustment_sets: Option<Vec<Vec<String>>>,
}

/// A node that moves with the treatments, and with the outcomes only through them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Instrument {
    /// The node.
    pub name: String,
    /// A minimal set of covariates that it needs.
    pub given: Vec<String>,
}

/// The witness that an effect is not identifiable: Shpitser and Pearl's F and F′.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct HedgeNodes {
    /// Nodes tied together by hidden causes, a treatment among them, all upstream of `inner`.
    pub outer: Vec<String>,
    /// The untreated part of `outer` through which the outcomes are reached.
    pub inner: Vec<String>,
}

impl Question {
    /// Reads the graph and runs the ID algorithm.
    pub fn answer(&self) -> Result<Verdict> {
        let drawing = parse::read(&self.graph, "graph")?;
        let graph = drawing.graph.build("graph")?;
        let chosen = |listed: &Option<Vec<String>>, marked: Vec<String>, field| {
            if listed.is_none() && marked.is_empty() {
                refuse!(
                    field,
                    "list them, or mark them in the graph as DAGitty does"
                );
            }
            let marked = marked.into_iter().unique().collect();
            Ok(graph.set(graph.named(listed.as_ref().unwrap_or(&marked), field)?))
        };
        let treatments = chosen(&self.treatments, drawing.exposures, "treatments")?;
        let outcomes = chosen(&self.outcomes, drawing.outcomes, "outcomes")?;
        if outcomes.is_clear() {
            refuse!("outcomes", "name at least one node");
        }
        if let Some(both) = treatments.intersection(&outcomes).next() {
            refuse!("outcomes", "`{}` is also a treatment", graph.name(both));
        }
        let verdict = Verdict::of(&graph, &treatments, &outcomes, "graph")?;
        let finder = Finder::new(&graph, treatments, outcomes);
        let names = |nodes: NodeSet| graph.names_of(nodes.ones());
        let instrument = |(node, given)| Instrument {
            name: graph.name(node).into(),
            given: names(given),
        };
        let instruments = finder.single_instruments().into_iter().map(instrument);
        Ok(Verdict {
            instruments: Some(instruments.collect()),
            adjustment_sets: Some(finder.adjustment_sets().into_iter().map(names).collect()),
            ..verdict
        })
    }
}

impl Verdict {
    /// `treatments` and `outcomes` are disjoint. Errors name `field`.
    pub fn of(
        graph: &Graph,
        treatments: &NodeSet,
        outcomes: &NodeSet,
        field: &str,
    ) -> Result<Self> {
        let names = |set: &NodeSet| set.ones().map(|n| graph.name(n).to_owned()).collect_vec();
        let spelled = |set: &NodeSet| set.ones().map(|n| text_name(graph.name(n))).join(", ");
        let mut verdict = Self {
            query: match treatments.is_clear() {
                true => format!("P({})", spelled(outcomes)),
                false => format!("P({} | do({}))", spelled(outcomes), spelled(treatments)),
            },
            identifiable: true,
            formula: None,
            latex: None,
            free_variables: Vec::new(),
            hedge: None,
            instruments: None,
            adjustment_sets: None,
            explanation: "The observed distribution determines this effect.".into(),
        };
        match graph.identify(treatments, outcomes, field)? {
            Identification::Formula(formula) => {
                let asked = treatments | outcomes;
                let others = graph.set(formula.free(graph).difference(&asked));
                verdict.formula = Some(formula.text(graph, &asked));
                verdict.latex = Some(formula.latex(graph, &asked));
                verdict.free_variables = names(&others);
                if !others.is_clear() {
                    let others = graph.list(others.ones());
                    verdict.explanation +=
                        &format!(" Any value of {others} gives the same result.");
                }
            }
            Identification::TooLong => {
                verdict.explanation += " Its formula is too long to write out."
            }
            Identification::Hedge(hedge) => {
                verdict.identifiable = false;
                verdict.explanation = format!(
                    "No amount of data determines this effect: {}.",
                    hedge.explain(graph)
                );
                verdict.hedge = Some(HedgeNodes {
                    outer: names(&hedge.outer),
                    inner: names(&hedge.inner),
                });
            }
        }
        Ok(verdict)
    }
}
