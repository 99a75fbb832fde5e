//! The `convex` method: the causal program over all rows, solved to its optimum.

mod benchmarks;
mod effects;
mod program;
mod sensitivity;
mod sieve;
mod threshold;

use super::frame::{self, Family, Frame, causes_of, parents_of, term_count};
use super::{responses, wording};
use crate::control::Control;
use crate::engine::{Engine, Stage};
use crate::spec::{Estimand, FirstStageKind, Method, Report, Request, Response};
use crate::study::{Study, count_interventions};
use crate::table::{ColumnSummary, ColumnType, FEW_LEVELS, Summary};
use crate::{Result, refuse};
use program::Program;
use sieve::LUMPY;

/// Each one takes a pass over the rows.
const MOST_MEDIATED_INTERVENTIONS: usize = 1_000;

pub struct Convex;

/// A study as a program.
struct Formulation {
    program: Program,
    /// The mean outcome under each of the frame's interventions, as weights on the coordinates.
    targets: Vec<Vec<f64>>,
    /// Whether the program can say how confounded a model is.
    measures_confounding: bool,
    /// The choices that were made, as a report without effects.
    notes: Report,
}

/// Whether a single treatment with this many values goes to the threshold model. A stated curve
/// over enough values asks for the continuous one.
fn is_few_valued(request: &Request, levels: usize, is_numeric: bool) -> bool {
    let most = if request.assume.response == (Response::Auto {}) {
        FEW_LEVELS
    } else {
        LUMPY
    };
    request.treatments.len() == 1
        && request.mediators().is_empty()
        && (levels <= most || !is_numeric)
}

fn first_stage_kind(request: &Request) -> Option<FirstStageKind> {
    match request.method {
        Method::Convex { first_stage } => first_stage,
        _ => None,
    }
}

impl Engine for Convex {
    fn name(&self) -> &'static str {
        "convex"
    }

    fn validate(&self, request: &Request, summary: &Summary) -> Result<()> {
        frame::validate(request, summary)?;
        if !matches!(
            request.estimand,
            Estimand::Mean {} | Estimand::Probability { .. }
        ) {
            refuse!(
                "estimand.type",
                "the convex method bounds a `mean` or a `probability`; leave `method` out for this estimand"
            );
        }
        let response = request.assume.response;
        if response != (Response::Auto {}) && responses::stated(response).is_none() {
            refuse!(
                "assume.response.type",
                "this response needs `method: {{\"type\": \"neural\"}}`"
            );
        }
        let family = Family::of(request)?;
        let (field, names) = causes_of(request);
        let causes: Vec<&ColumnSummary> = names
            .iter()
            .filter_map(|name| summary.column(name))
            .collect();
        let is_threshold = causes[0].distinct.is_some_and(|levels| {
            is_few_valued(request, levels, causes[0].kind == ColumnType::Numeric)
        });
        if first_stage_kind(request).is_some() && (is_threshold || family == Family::Confounded) {
            refuse!(
                "method.first_stage",
                "this job has no continuous first stage; remove the setting"
            );
        }
        if is_threshold {
            return threshold::validate(request, causes[0]);
        }
        if request.assume.no_defiers {
            refuse!(
                "assume.no_defiers",
                "this is for one few-valued treatment with an instrument; remove it"
            );
        }
        let is_lumpy = |cause: &&&ColumnSummary| {
            cause.kind == ColumnType::Categorical
                || cause.distinct.is_some_and(|levels| levels <= LUMPY)
        };
        match (family, causes.iter().find(is_lumpy)) {
            (Family::Mediator, Some(cause)) => refuse!(
                field,
                "column `{}` has too few values for a continuous mediator; if every other column has few too, use the discrete method",
                cause.name
            ),
            (Family::Instrument, Some(cause))
                if request.assume.response != (Response::Polynomial { degree: 1 }) =>
            {
                refuse!(
                    field,
                    "column `{}` has few values, and beside other treatments its hidden types cannot be recovered; ask about it alone, or set `assume.response` to a polynomial of degree 1, which here assumes one slope for everyone",
                    cause.name
                )
            }
            (Family::Mediator, None)
                if count_interventions(request, summary) > MOST_MEDIATED_INTERVENTIONS =>
            {
                refuse!(
                    "at",
                    "the mediator design takes at most {MOST_MEDIATED_INTERVENTIONS} interventions"
                )
            }
            _ => Ok(()),
        }
    }

    fn cost(&self, request: &Request, summary: &Summary) -> f64 {
        let (causes, interventions) = (
            request.treatments.len().max(request.mediators().len()),
            count_interventions(request, summary) as f64,
        );
        let terms = (50 * causes).min(800)
            + 2 * (request.covariates.len() + term_count(parents_of(request).1, summary));
        let mediated = if request.mediators().is_empty() {
            0.0
        } else {
            interventions * causes as f64 * 1e-7
        };
        let is_constrained = request
            .assume
            .stated()
            .any(|name| !["response", "tolerance", "direct_effect"].contains(&name.as_str()));
        let solves = if is_constrained {
            (interventions + 30.0) * 4e-3 * (causes * causes) as f64
        } else {
            0.0
        };
        summary.rows as f64 * ((terms * terms) as f64 * 2e-10 + mediated) + solves
    }

    fn prepare(&self, study: &Study, control: &Control) -> Result<Stage> {
        let request = study.request;
        let frame = Frame::of(study)?;
        let is_numeric = frame.causes.list[0].label.is_none();
        let formulation = match is_few_valued(
            request,
            frame.causes.distinct(0, FEW_LEVELS + 1),
            is_numeric,
        ) {
            true => threshold::formulate(&frame, study, control)?,
            false => sieve::formulate(&frame, request, first_stage_kind(request), control)?,
        };
        let mut report = effects::report(study, &frame, formulation, control)?;
        report
            .assumptions
            .splice(0..0, wording::assumptions(request));
        Ok(Stage::done(report))
    }
}
