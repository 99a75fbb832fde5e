//! What the neural method refuses before it sees any row.

use super::prepare::MOST_CURVED_CAUSES;
use super::response::learnt_size;
use causal_bounds_core::data::study::count_interventions;
use causal_bounds_core::data::table::Summary;
use causal_bounds_core::methods::honour_only;
use causal_bounds_core::program::shapes;
use causal_bounds_core::regression::frame::{self, causes_of};
use causal_bounds_core::regression::responses;
use causal_bounds_core::spec::{Belief, Estimand, NeuralSettings, Request, Response};
use causal_bounds_core::{Result, refuse};

const LEAST_TOLERANCE: f64 = 0.01;
/// Basis functions, for a mean and for a variance. Σ grows with their square.
const MOST_FEATURES: usize = 70;
const MOST_VARIANCE_FEATURES: usize = 21;
/// Interventions times mediators: the stored model has a value of each for every row.
const MOST_MEDIATED: usize = 400;

pub fn validate(request: &Request, settings: &NeuralSettings, summary: &Summary) -> Result<()> {
    if !matches!(
        request.estimand,
        Estimand::Mean { .. } | Estimand::EffectVariance {}
    ) {
        refuse!(
            "estimand",
            "the neural method bounds a `mean` or an `effect_variance`; for this estimand use method `auto`"
        );
    }
    frame::validate(request, summary)?;
    let mut honoured = vec![
        Belief::RankInvariance,
        Belief::Response,
        Belief::Tolerance,
        Belief::MaxConfounding,
    ];
    honoured.extend(
        shapes::stated(&request.assume)
            .iter()
            .map(|shape| shape.belief),
    );
    honour_only(request, "neural", &honoured)?;
    let ranges = [
        ("restarts", settings.restarts, 100),
        ("rounds", settings.rounds, 10_000),
        ("steps_per_round", settings.steps_per_round, 1_000),
        ("support_points", settings.support_points, 10_000),
    ];
    for (name, value, most) in ranges {
        if !(1..=most).contains(&value) {
            refuse!(format!("method.{name}"), "must be from 1 to {most}");
        }
    }
    if request
        .assume
        .tolerance
        .is_some_and(|t| t < LEAST_TOLERANCE)
    {
        refuse!(
            "assume.tolerance",
            "a search needs room to move, so this must be at least {LEAST_TOLERANCE}; for an exact fit use `convex`"
        );
    }
    let (field, causes) = causes_of(request);
    let is_discrete = |name: &&String| summary.column(name).is_some_and(|c| c.is_discrete());
    if let Some(name) = causes.iter().find(is_discrete) {
        refuse!(
            field,
            "column `{name}` has few values, and the neural method (the only one for `effect_variance`) needs continuous ones; for a mean use `convex`"
        );
    }
    let mediated = count_interventions(request, summary) * request.mediators().len();
    if mediated > MOST_MEDIATED {
        refuse!(
            "at",
            "interventions times mediators come to {mediated}, and the neural method's limit is {MOST_MEDIATED}; list fewer"
        );
    }
    response(request, causes.len())
}

fn response(request: &Request, causes: usize) -> Result<()> {
    let functions = match request.assume.response {
        Response::GaussianProcess { .. } if causes > 1 => {
            refuse!(
                "assume.response",
                "a Gaussian process needs a single treatment or mediator; choose `neural`"
            )
        }
        Response::Neural { size }
        | Response::Adaptive { size }
        | Response::GaussianProcess { size } => {
            if size == Some(0) {
                refuse!("assume.response.size", "must be at least 1");
            }
            learnt_size(size, causes).saturating_add(causes)
        }
        Response::Auto {} if causes > MOST_CURVED_CAUSES => causes,
        other => responses::terms(other, causes)?,
    };
    let most = match request.estimand {
        Estimand::EffectVariance {} => MOST_VARIANCE_FEATURES,
        _ => MOST_FEATURES,
    };
    if functions >= most {
        refuse!(
            "assume.response",
            "this response has {functions} terms besides the constant, and the neural method's limit here is {}; choose a simpler one",
            most - 1
        );
    }
    Ok(())
}
