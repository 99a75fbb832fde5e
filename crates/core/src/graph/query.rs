//! Every design as one graph with a node for each column.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::data::table::find_name;
use crate::graph::{Graph, GraphBuilder, Node, NodeSet, Verdict};
use crate::notes::{Assumption, Diagnostic, Findings};
use crate::spec::{Design, Estimand, Request};
use crate::{Result, refuse};

/// A longer formula is left to /v1/identify.
const LONGEST_FORMULA: usize = 2000;

pub struct Query {
    /// For the subgroup of `given`, whose nodes are gone.
    pub graph: Graph,
    /// In the request's order.
    pub treatments: Vec<Node>,
    /// The outcome, or the variables of a distribution.
    pub outcomes: Vec<Node>,
    /// False when choosing the subgroup tied nodes together, which the graph can only overstate.
    pub is_exact: bool,
    /// The field to name when the graph as a whole is at fault.
    pub field: &'static str,
}

impl Query {
    pub fn new(request: &Request) -> Result<Self> {
        let field = match request.design {
            Design::Graph { .. } => "design.graph",
            _ => "design",
        };
        let whole = whole_graph(request, field)?;
        let (graph, is_exact) = match request.given.is_empty() {
            true => (whole, true),
            false => subgroup_graph(&whole, request)?,
        };
        let treatments = graph.named(&request.treatments, "treatments")?;
        let untreated = graph.all_but(&graph.set(treatments.clone()));
        let outcomes = match &request.estimand {
            Estimand::Distribution { over: Some(over) } => graph.named(over, "estimand.over")?,
            Estimand::Distribution { over: None } => untreated.ones().collect(),
            _ => vec![graph.node(request.outcome(), "outcome")?],
        };
        if let Some(&node) = outcomes.iter().find(|&&node| !untreated.contains(node)) {
            refuse!("estimand.over", "`{}` is a treatment", graph.name(node));
        }
        if outcomes.is_empty() {
            refuse!("estimand.over", "name at least one untreated node");
        }
        Ok(Self {
            graph,
            treatments,
            outcomes,
            is_exact,
            field,
        })
    }

    /// What every method on a graph starts from: the formula or the hedge.
    pub fn findings(&self) -> Result<Findings> {
        let (treatments, outcomes) = (self.treatment_set(), self.outcome_set());
        let mut verdict = Verdict::of(&self.graph, &treatments, &outcomes, self.field)?;
        if (verdict.formula.as_ref()).is_some_and(|formula| formula.len() > LONGEST_FORMULA) {
            (verdict.formula, verdict.latex) = (None, None);
        }
        Ok(Findings {
            assumptions: Vec::from_iter((!self.is_exact).then_some(Assumption::SubgroupTiesCauses)),
            diagnostics: vec![Diagnostic::Identification(serde_json::json!(verdict))],
            ..Findings::default()
        })
    }

    pub fn treatment_set(&self) -> NodeSet {
        self.graph.set(self.treatments.iter().copied())
    }

    pub fn outcome_set(&self) -> NodeSet {
        self.graph.set(self.outcomes.iter().copied())
    }

    /// The treatments that reach an outcome other than through another treatment.
    pub fn acting_treatments(&self) -> NodeSet {
        let treatments = self.treatment_set();
        let untreated = self.graph.all_but(&treatments);
        let relevant = self.graph.ancestors_within(&self.outcome_set(), &untreated);
        &self.graph.with_parents(&relevant) & &treatments
    }
}

fn whole_graph(request: &Request, field: &str) -> Result<Graph> {
    let mut builder = GraphBuilder::default();
    let covariates = add_group(&mut builder, &request.covariates);
    let others = match &request.design {
        Design::Graph { graph, clusters } => {
            let drawn = Graph::parse(graph, field)?;
            if let Some(index) = (request.covariates.iter()).position(|c| drawn.find(c).is_some()) {
                refuse!(
                    format!("covariates[{index}]"),
                    "this is a node of the graph, which already says how to adjust for it; remove it here"
                );
            }
            add_drawn(&mut builder, &drawn, clusters, &request.treatments)?
        }
        _ => {
            let z = add_group(&mut builder, request.instruments());
            let x = add_group(&mut builder, &request.treatments);
            let m = add_group(&mut builder, request.mediators());
            let y = add_group(&mut builder, request.outcome.as_slice());
            builder.direct(&z, &x);
            builder.direct(&x, &m);
            builder.direct(if m.is_empty() { &x } else { &m }, &y);
            if request.design != (Design::Adjustment {}) {
                builder.confound(&x, &y);
            }
            builder.confound(&m, &y);
            if y.is_empty() {
                refuse!(
                    "design.type",
                    "the `distribution` estimand needs the `graph` design"
                );
            }
            [z, x, m, y].concat()
        }
    };
    builder.direct(&covariates, &others);
    builder.build(field)
}

/// Columns that may depend on one another in any way.
fn add_group(builder: &mut GraphBuilder, columns: &[String]) -> Vec<usize> {
    let nodes = columns.iter().map(|name| builder.node(name)).collect_vec();
    builder.confound(&nodes, &nodes);
    nodes
}

fn add_drawn(
    builder: &mut GraphBuilder,
    drawn: &Graph,
    clusters: &IndexMap<String, Vec<String>>,
    treatments: &[String],
) -> Result<Vec<usize>> {
    for (name, columns) in clusters {
        let field = format!("design.clusters.{name}");
        let is_treated = |c: &String| find_name(treatments.iter().map(String::as_str), c).is_some();
        if !drawn.names().contains(name) {
            refuse!(field, "the graph has no observed node `{name}`");
        }
        if columns.iter().map(is_treated).all_equal_value().is_err() {
            refuse!(
                field,
                "list some columns, and make all of them treatments or none"
            );
        }
    }
    let mut groups = Vec::new();
    for name in drawn.names() {
        let columns = clusters.get(name).map_or(std::slice::from_ref(name), |c| c);
        if let Some(column) = columns.iter().find(|column| builder.has(column)) {
            refuse!("design.clusters", "column `{column}` has two roles");
        }
        groups.push(add_group(builder, columns));
    }
    for (a, b) in drawn.directed_edges() {
        builder.direct(&groups[a], &groups[b]);
    }
    for (a, b) in drawn.bidirected_edges() {
        builder.confound(&groups[a], &groups[b]);
    }
    Ok(groups.concat())
}

/// Choosing rows by some nodes makes those constant, and ties together the noise of everything
/// upstream of them. Also says whether that left the other edges as they were.
fn subgroup_graph(whole: &Graph, request: &Request) -> Result<(Graph, bool)> {
    let treatments = whole.set(whole.named(&request.treatments, "treatments")?);
    let affected = whole.descendants(&treatments);
    let mut given = whole.set([]);
    for name in request.given.keys() {
        let field = format!("given.{name}");
        let node = whole.node(name, &field)?;
        if affected.contains(node) || whole.find(request.outcome()) == Some(node) {
            refuse!(
                field,
                "a subgroup must be fixed before treatment, but `{name}` is the outcome, a treatment or downstream of one"
            );
        }
        given.insert(node);
    }
    let mut builder = GraphBuilder::default();
    let mut kept =
        |node| Vec::from_iter((!given.contains(node)).then(|| builder.node(whole.name(node))));
    let kept = whole.nodes().map(&mut kept).collect_vec();
    for (a, b) in whole.directed_edges() {
        builder.direct(&kept[a], &kept[b]);
    }
    for (a, b) in whole.bidirected_edges() {
        builder.confound(&kept[a], &kept[b]);
    }
    let edges_before = builder.clone().build("given")?.bidirected_edges().count();
    let upstream = whole.ancestors(&given);
    let siblings = upstream.ones().flat_map(|node| whole.siblings(node));
    let tied = whole.set(siblings.copied().chain(upstream.ones()));
    let tied = tied
        .ones()
        .flat_map(|node| kept[node].clone())
        .collect_vec();
    builder.confound(&tied, &tied);
    let graph = builder.build("given")?;
    let is_exact = graph.bidirected_edges().count() == edges_before;
    Ok((graph, is_exact))
}
