//! What no frame could hold, most of it known from the summary alone.

use super::{DesignKind, causes_of, instruments_of};
use crate::data::study::find_level;
use crate::data::table::{ColumnType, Summary, find_name};
use crate::program::shapes;
use crate::regression::responses;
use crate::spec::{Estimand, Request, Response};
use crate::{Result, refuse};

const MOST_CAUSES: usize = 50;
pub const MOST_INSTRUMENT_TERMS: usize = 1_000;
pub const MOST_COVARIATE_TERMS: usize = 3_000;
const MOST_RESPONSE_TERMS: usize = 250;
/// Rows needed beyond one for each straight-line term.
const SPARE_ROWS: usize = 10;

pub fn enough_rows(observations: f64, terms: usize) -> Result<()> {
    let needed = terms + SPARE_ROWS;
    if observations < needed as f64 {
        refuse!(
            "dataset",
            "too few rows: this job needs at least {needed} complete rows, and has at most {observations}"
        );
    }
    Ok(())
}

/// How many straight-line terms these columns come to.
pub fn term_count(columns: &[String], summary: &Summary) -> usize {
    let labels = |name: &String| {
        summary
            .column(name)
            .filter(|column| column.kind == ColumnType::Categorical)?
            .distinct
    };
    columns
        .iter()
        .map(|name| labels(name).map_or(1, |labels| labels - 1))
        .sum()
}

/// Refuses, from the summary alone, what no frame could hold.
pub fn validate(request: &Request, summary: &Summary) -> Result<()> {
    DesignKind::of(request)?;
    let groups = [
        (causes_of(request), MOST_CAUSES),
        (instruments_of(request), MOST_INSTRUMENT_TERMS),
        (("covariates", &request.covariates), MOST_COVARIATE_TERMS),
    ];
    for ((field, columns), most) in groups {
        let terms = term_count(columns, summary);
        if terms > most {
            refuse!(
                field,
                "these come to {terms} terms, counting one for each label, and the limit is {most}"
            );
        }
    }
    let [causes, instruments, covariates] =
        groups.map(|((_, columns), _)| term_count(columns, summary));
    if request.count.is_none() {
        let used = groups
            .iter()
            .flat_map(|((_, columns), _)| *columns)
            .chain(&request.outcome);
        let missing = used
            .filter_map(|name| summary.column(name))
            .map(|column| column.missing)
            .max();
        // A subgroup may hold just a few of a covariate's labels.
        let covariates = if request.given.is_empty() {
            covariates
        } else {
            0
        };
        enough_rows(
            (summary.rows - missing.unwrap_or(0)) as f64,
            2 * causes + instruments + covariates + 1,
        )?;
    }
    validate_outcome(request, summary)?;
    validate_response(request.assume.response, causes)?;
    validate_named_columns(request, summary)
}

pub fn validate_outcome(request: &Request, summary: &Summary) -> Result<()> {
    let Some(outcome) = summary.column(request.outcome()) else {
        return Ok(());
    };
    match (&request.estimand, &outcome.levels) {
        (Estimand::Probability { value, .. }, Some(levels)) => {
            find_level(levels, value, "estimand.value").map(drop)
        }
        (Estimand::Probability { .. }, None) => {
            refuse!(
                "estimand",
                "column `{}` has too many values to ask for the probability of one",
                outcome.name
            )
        }
        _ if outcome.kind == ColumnType::Categorical => refuse!(
            "outcome",
            "column `{}` holds text, which has no mean; ask for the `probability` of one label in `estimand`",
            outcome.name
        ),
        _ => Ok(()),
    }
}

fn validate_response(response: Response, causes: usize) -> Result<()> {
    let terms = responses::terms(response, causes)?;
    if terms > MOST_RESPONSE_TERMS {
        refuse!(
            "assume.response",
            "this response has {terms} terms, and the limit is {MOST_RESPONSE_TERMS}; choose a simpler one"
        );
    }
    Ok(())
}

fn validate_named_columns(request: &Request, summary: &Summary) -> Result<()> {
    let assume = &request.assume;
    let (causes, instruments) = (causes_of(request), instruments_of(request));
    let shaped = shapes::stated(assume)
        .into_iter()
        .filter_map(|shape| Some((shape.belief.name(), shape.cause()?, causes)));
    let direct = assume
        .direct_effect
        .keys()
        .map(|name| ("direct_effect", name.as_str(), instruments));
    let curved = (assume.max_curvature.keys()).map(|name| ("max_curvature", name.as_str(), causes));
    for (assumption, name, (role, columns)) in shaped.chain(direct).chain(curved) {
        let field = format!("assume.{assumption}.{name}");
        let Some(index) = find_name(columns.iter().map(String::as_str), name) else {
            refuse!(
                field,
                "`{name}` is not among {role} ({})",
                columns.join(", ")
            );
        };
        if summary
            .column(&columns[index])
            .is_some_and(|column| column.kind == ColumnType::Categorical)
        {
            refuse!(
                field,
                "column `{name}` holds labels, which have no order; code it as numbers"
            );
        }
    }
    Ok(())
}
