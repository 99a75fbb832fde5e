//! What the method refuses from the dataset's summary alone.

use foldhash::{HashMap, HashMapExt};

use super::bounds::Layout;
use crate::data::study::{find_level, interventions_from};
use crate::data::table::{ColumnSummary, ColumnType, Summary, find_name};
use crate::graph::query::Query;
use crate::methods::honour_only;
use crate::spec::{Belief, Design, Estimand, Request};
use crate::{Error, Result, refuse};

const MOST_LABELS: usize = 10_000;

/// Returns each node's number of levels.
pub fn check(request: &Request, query: &Query, summary: &Summary) -> Result<Vec<usize>> {
    let mut nodes_by_column = HashMap::new();
    let mut columns = Vec::new();
    for name in query.graph.names() {
        let column = summary.column(name);
        let column = column.ok_or_else(|| Error::internal("a node has no column"))?;
        if let Some(other) = nodes_by_column.insert(&column.name, name) {
            refuse!(
                query.field,
                "`{other}` and `{name}` are two nodes but one column; spell them alike"
            );
        }
        if column.distinct.is_none_or(|levels| levels > MOST_LABELS) {
            refuse!(
                "dataset",
                "column `{name}` has too many values to be taken as categories, which the discrete method needs; group them first"
            );
        }
        columns.push(column);
    }
    match &request.estimand {
        Estimand::Distribution { .. } => distribution(request)?,
        _ => {
            estimand(request, columns[query.outcomes[0]])?;
            interventions(request, query, &columns)?;
            assumptions(request, query)?;
        }
    }
    Ok(columns.iter().filter_map(|c| c.distinct).collect())
}

fn distribution(request: &Request) -> Result<()> {
    if let Some((field, _)) = interventions_from(request).next() {
        refuse!(
            field,
            "a distribution is learned for every intervention; remove this, and send `do` to the job's /probabilities or /samples"
        );
    }
    honour_only(request, "discrete", &[])
}

fn estimand(request: &Request, outcome: &ColumnSummary) -> Result<()> {
    match (&request.estimand, &outcome.levels) {
        (Estimand::EffectVariance {}, _) => refuse!(
            "estimand.type",
            "the discrete method does not bound `effect_variance`; try `benefit`"
        ),
        (Estimand::Mean { .. }, _) if outcome.kind == ColumnType::Categorical => refuse!(
            "estimand",
            "column `{}` holds labels, which have no mean; ask for {{\"type\": \"probability\", \"value\": …}}",
            outcome.name
        ),
        (Estimand::Probability { value, .. } | Estimand::Benefit { value }, Some(levels)) => {
            find_level(levels, value, "estimand.value").map(drop)
        }
        _ => Ok(()),
    }
}

fn interventions(request: &Request, query: &Query, columns: &[&ColumnSummary]) -> Result<()> {
    for (name, &node) in request.treatments.iter().zip(&query.treatments) {
        if request.at.is_none() && request.treatments.len() > 1 && !columns[node].is_discrete() {
            refuse!(
                "at",
                "`{name}` has too many levels for a default grid; list the interventions"
            );
        }
        for (field, assignment) in interventions_from(request) {
            let field = format!("{field}.{name}");
            let Some(index) = find_name(assignment.keys().map(String::as_str), name) else {
                refuse!(
                    field,
                    "a treatment of categories cannot stay at its mean; give it one of its levels"
                );
            };
            if let Some(levels) = &columns[node].levels {
                find_level(levels, &assignment[index], &field)?;
            }
        }
    }
    Ok(())
}

fn assumptions(request: &Request, query: &Query) -> Result<()> {
    honour_only(request, "discrete", &[Belief::Monotone, Belief::NoDefiers])?;
    for name in request.assume.monotone.keys() {
        let field = format!("assume.monotone.{name}");
        query.graph.node(name, &field)?;
        let is_listed = |names: &[String]| find_name(names.iter().map(String::as_str), name);
        if matches!(request.design, Design::Mediator { .. })
            && is_listed(request.mediators()).is_none()
        {
            refuse!(field, "in the mediator design, name a mediator here");
        }
    }
    Ok(())
}

/// Refuses assumptions about the order of a column of labels.
pub fn orders(layout: &Layout, query: &Query, summary: &Summary) -> Result<()> {
    let monotone = layout.causes.iter().zip(&layout.monotone);
    let monotone = monotone.filter(|(_, direction)| direction.is_some());
    let monotone =
        monotone.flat_map(|(&cause, _)| [("monotone", cause), ("monotone", layout.outcome)]);
    let no_defiers = layout
        .arms
        .iter()
        .chain(&layout.causes)
        .filter(|_| layout.no_defiers);
    for (assumption, node) in monotone.chain(no_defiers.map(|&node| ("no_defiers", node))) {
        let name = query.graph.name(node);
        if summary
            .column(name)
            .is_some_and(|c| c.kind == ColumnType::Categorical)
        {
            refuse!(
                format!("assume.{assumption}"),
                "the labels of `{name}` have no order; code them as numbers"
            );
        }
    }
    Ok(())
}
