//! The `convex` method: the causal program over all rows, solved to its optimum.

mod benchmarks;
mod effects;
mod sensitivity;

use crate::regression::frame::{self, DesignKind, Frame, causes_of, instruments_of, term_count};
use crate::regression::responses;

use super::control_function::{self};
use super::threshold;
use crate::control::Control;
use crate::data::study::{Study, count_interventions};
use crate::data::table::{ColumnSummary, ColumnType, Summary};
use crate::methods::{Estimator, Fitted};
use crate::notes::{Assumption, Findings};
use crate::program::Program;
use crate::regression::first_stage::FitFlow;
use crate::spec::{Belief, Estimand, FirstStageKind, Method, Request, Response};
use crate::{Result, refuse};

/// Each one takes a pass over the rows.
const MOST_MEDIATED_INTERVENTIONS: usize = 1_000;

/// With fewer values than this, a treatment's rank cannot be recovered.
pub const FEWEST_FOR_CURVE: usize = 5;

pub struct Convex(Model);

/// How hidden types are described.
pub enum Model {
    ControlFunction(Option<FitFlow>),
    Threshold,
}

/// A study as a program.
pub struct Formulation {
    pub program: Program,
    /// The mean outcome under each of the frame's interventions, as weights on the coordinates.
    pub targets: Vec<Vec<f64>>,
    /// Whether the program can say how confounded a model is.
    pub measures_confounding: bool,
    /// The choices that were made, with no effects yet.
    pub notes: Findings,
}

fn first_stage_kind(request: &Request) -> Option<FirstStageKind> {
    match request.method {
        Method::Convex { first_stage } => first_stage,
        _ => None,
    }
}

impl Convex {
    pub fn new(request: &Request, summary: &Summary, model: Model) -> Result<Self> {
        Self::validate(request, summary, matches!(model, Model::Threshold)).map(|()| Self(model))
    }

    fn validate(request: &Request, summary: &Summary, is_threshold: bool) -> Result<()> {
        frame::validate(request, summary)?;
        if !matches!(
            request.estimand,
            Estimand::Mean { .. } | Estimand::Probability { .. }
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
        let family = DesignKind::of(request)?;
        let (field, names) = causes_of(request);
        let causes: Vec<&ColumnSummary> = names
            .iter()
            .filter_map(|name| summary.column(name))
            .collect();
        if first_stage_kind(request).is_some() && (is_threshold || family == DesignKind::Confounded)
        {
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
        let is_few_valued = |cause: &&&ColumnSummary| {
            cause.kind == ColumnType::Categorical
                || cause
                    .distinct
                    .is_some_and(|levels| levels < FEWEST_FOR_CURVE)
        };
        match (family, causes.iter().find(is_few_valued)) {
            (DesignKind::Mediator, Some(cause)) => refuse!(
                field,
                "column `{}` has too few values for a continuous mediator; if every other column has few too, use the discrete method",
                cause.name
            ),
            (DesignKind::Instrument, Some(cause))
                if request.assume.response != (Response::Polynomial { degree: 1 }) =>
            {
                refuse!(
                    field,
                    "column `{}` has few values, and beside other treatments its hidden types cannot be recovered; ask about it alone, or set `assume.response` to a polynomial of degree 1, which here assumes one slope for everyone",
                    cause.name
                )
            }
            (DesignKind::Mediator, None)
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
}

impl Estimator for Convex {
    fn name(&self) -> &'static str {
        "convex"
    }

    fn takes_crossed_clusters(&self) -> bool {
        true
    }

    fn cost(&self, request: &Request, summary: &Summary) -> f64 {
        let (causes, interventions) = (
            request.treatments.len().max(request.mediators().len()),
            count_interventions(request, summary) as f64,
        );
        let terms = (50 * causes).min(800)
            + 2 * (request.covariates.len() + term_count(instruments_of(request).1, summary));
        let mediated = if request.mediators().is_empty() {
            0.0
        } else {
            interventions * causes as f64 * 1e-7
        };
        let is_constrained = request.assume.beliefs().any(|belief| {
            !matches!(
                belief,
                Belief::Response | Belief::Tolerance | Belief::DirectEffect
            )
        });
        let solves = if is_constrained {
            (interventions + 30.0) * 4e-3 * (causes * causes) as f64
        } else {
            0.0
        };
        summary.rows as f64 * ((terms * terms) as f64 * 2e-10 + mediated) + solves
    }

    fn fit(&self, study: &Study, control: &Control) -> Result<Fitted> {
        let (request, frame) = (study.request, Frame::of(study)?);
        let formulation = match self.0 {
            Model::Threshold => threshold::formulate(&frame, study, control)?,
            Model::ControlFunction(fit_flow) => control_function::formulate(
                &frame,
                request,
                first_stage_kind(request),
                fit_flow,
                control,
            )?,
        };
        let mut findings = effects::report(study, &frame, formulation, control)?;
        findings.assumptions.insert(0, Assumption::StatedOfTypes);
        Ok(Fitted::Done(findings))
    }
}
