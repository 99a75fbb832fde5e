//! The three spellings of one job: the adjustment design, the confounded design with no confounding, and a
//! graph with a back door.

use super::choice::Choice;
use super::{features, roles};
use crate::data::table::{ColumnSummary, Summary};
use crate::graph::query::Query;
use crate::methods::adjustment::{Adjustment, HONOURED};
use crate::methods::g_formula::back_door;
use crate::notes::{Findings, Route};
use crate::spec::{Assumptions, Design, Estimand, Method, Request};
use crate::{Result, refuse};

/// Cochran's rule: with fewer observations than this to a cell on average, some will be empty.
const LEAST_PER_CELL: f64 = 5.0;

/// `None` for a job that another method answers.
pub fn choose(request: &Request, summary: &Summary) -> Result<Option<Choice>> {
    let assume = &request.assume;
    let is_mean = matches!(
        request.estimand,
        Estimand::Mean { .. } | Estimand::Probability { .. } | Estimand::Slope { .. }
    );
    let needs_features = features::needed(request).next().is_some();
    let is_honoured = assume.beliefs().all(|belief| HONOURED.contains(&belief));
    if request.method != (Method::Auto {}) || !is_mean || !(is_honoured || needs_features) {
        return Ok(None);
    }
    let mut adjusted = Request {
        design: Design::Adjustment {},
        ..request.clone()
    };
    adjusted
        .assume
        .max_confounding
        .take_if(|budget| *budget == 0.0);
    let (mut notes, mut route) = (Findings::default(), None);
    match &request.design {
        Design::Adjustment {} => {}
        Design::Confounded {}
            if assume.max_confounding == Some(0.0)
                || assume.confounder_r2.is_some()
                || assume.max_odds_ratio.is_some() => {}
        Design::Graph { .. } => {
            let query = Query::new(request)?;
            let Some(covariates) = back_door(&query) else {
                return Ok(None);
            };
            let is_plain = !needs_features && request.fixed_effects.is_empty();
            if is_plain && fills_cells(request, summary, &covariates)? {
                return Ok(None);
            }
            adjusted.covariates = covariates
                .iter()
                .chain(request.given.keys())
                .cloned()
                .collect();
            (notes, route) = (
                query.findings()?,
                Some(Route::Identified {
                    adjustment: Some(covariates),
                }),
            );
        }
        _ => return Ok(None),
    }
    Ok(Some(Choice {
        estimator: Box::new(Adjustment::new(&adjusted, summary, notes)?),
        request: adjusted,
        route,
    }))
}

/// The adjustment design as the other continuous methods know it; they honour shapes.
pub fn as_confounded(request: &Request) -> Result<Option<Request>> {
    let uses_graph = matches!(request.method, Method::Discrete(_) | Method::Generative(_))
        || matches!(
            request.estimand,
            Estimand::Benefit { .. } | Estimand::Distribution { .. }
        );
    if request.design != (Design::Adjustment {}) || uses_graph {
        return Ok(None);
    }
    if request
        .assume
        .max_confounding
        .is_some_and(|budget| budget > 0.0)
    {
        refuse!(
            "assume.max_confounding",
            "the `adjustment` design has no hidden confounding; use the `confounded` design"
        );
    }
    let assume = Assumptions {
        max_confounding: Some(0.0),
        ..request.assume.clone()
    };
    Ok(Some(Request {
        design: Design::Confounded {},
        assume,
        ..request.clone()
    }))
}

/// Whether the discrete method can stratify fully, and so also test the graph.
fn fills_cells(request: &Request, summary: &Summary, covariates: &[String]) -> Result<bool> {
    let is_discrete = |role: &roles::Role| {
        summary
            .column(&role.column)
            .is_some_and(ColumnSummary::is_discrete)
    };
    let levels = |name: &String| {
        summary
            .column(name)
            .and_then(|column| column.distinct)
            .unwrap_or(summary.rows) as f64
    };
    let cells: f64 = covariates
        .iter()
        .chain(&request.treatments)
        .map(levels)
        .product();
    let most_per_row = request
        .count
        .as_ref()
        .and_then(|name| summary.column(name)?.max)
        .unwrap_or(1.0);
    Ok(roles::variables(request)?.iter().all(is_discrete)
        && cells * LEAST_PER_CELL <= summary.rows as f64 * most_per_row)
}
