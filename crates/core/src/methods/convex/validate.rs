//! What the convex method refuses before it sees any row.

use super::{FEWEST_FOR_CURVE, Model};
use crate::data::study::count_interventions;
use crate::data::table::{ColumnSummary, ColumnType, Summary};
use crate::methods::threshold;
use crate::regression::frame::{self, DesignKind, causes_of};
use crate::regression::responses;
use crate::spec::{Belief, Estimand, Method, Request, Response};
use crate::{Result, refuse};

/// Each one takes a pass over the rows.
const MOST_MEDIATED_INTERVENTIONS: usize = 1_000;

pub fn check(request: &Request, summary: &Summary, model: Model) -> Result<()> {
    frame::validate(request, summary)?;
    if !matches!(
        request.estimand,
        Estimand::Mean { .. } | Estimand::Probability { .. } | Estimand::Slope { .. }
    ) {
        refuse!(
            "estimand.type",
            "the convex method bounds a `mean`, a `probability` or a `slope`; leave `method` out for this estimand"
        );
    }
    let design = DesignKind::of(request)?;
    assumptions(request, design, model)?;
    let has_first_stage = model != Model::Threshold && design != DesignKind::Confounded;
    if matches!(
        request.method,
        Method::Convex {
            first_stage: Some(_)
        }
    ) && !has_first_stage
    {
        refuse!(
            "method.first_stage",
            "this job has no continuous first stage; remove the setting"
        );
    }
    let (field, names) = causes_of(request);
    let causes: Vec<&ColumnSummary> = names
        .iter()
        .filter_map(|name| summary.column(name))
        .collect();
    if model == Model::Threshold {
        return threshold::validate(request, causes[0]);
    }
    if design != DesignKind::Mediator {
        return Ok(());
    }
    let is_few_valued = |cause: &&&ColumnSummary| {
        cause.kind == ColumnType::Categorical
            || cause
                .distinct
                .is_some_and(|levels| levels < FEWEST_FOR_CURVE)
    };
    if let Some(cause) = causes.iter().find(is_few_valued) {
        refuse!(
            field,
            "column `{}` has too few values for a continuous mediator; if every other column has few too, use the discrete method",
            cause.name
        );
    }
    if count_interventions(request, summary) > MOST_MEDIATED_INTERVENTIONS {
        refuse!(
            "at",
            "the mediator design takes at most {MOST_MEDIATED_INTERVENTIONS} interventions"
        );
    }
    Ok(())
}

fn assumptions(request: &Request, design: DesignKind, model: Model) -> Result<()> {
    let assume = &request.assume;
    let is_auto = assume.response == (Response::Auto {});
    if !is_auto && responses::stated(assume.response).is_none() {
        refuse!(
            "assume.response.type",
            "this response needs `method: {{\"type\": \"neural\"}}`"
        );
    }
    if let Some((name, _)) = assume.max_curvature.iter().find(|(_, size)| **size < 0.0) {
        refuse!(
            format!("assume.max_curvature.{name}"),
            "is a root mean square, so it cannot be negative"
        );
    }
    for belief in assume.beliefs() {
        let why = match belief {
            Belief::RankInvariance | Belief::HomogeneousEffects | Belief::MaxCurvature
                if design != DesignKind::Instrument =>
            {
                "this needs an instrument"
            }
            Belief::MaxCurvature if model != Model::Instrument => {
                "this needs a treatment with more than two values, and no `no_defiers`"
            }
            Belief::MaxCurvature if !is_auto => "a stated `response` replaces this budget",
            Belief::NoDefiers if model != Model::Threshold => {
                "this is for one few-valued treatment with an instrument, without `homogeneous_effects`"
            }
            _ => continue,
        };
        refuse!(belief.field(), "{why}; remove it");
    }
    Ok(())
}
