//! Which covariates are fixed effects in all but name, and which methods can take those.

use super::choice::{Choice, choose};
use crate::data::table::{ColumnType, Summary};
use crate::methods::Libtorch;
use crate::spec::Request;
use crate::{Result, refuse};

/// A covariate with more labels than this is absorbed, by any method that can.
const MOST_LABELS: usize = 255;

/// [`choose`], with clusters and long lists of labels moved from the covariates to the fixed effects.
pub fn choose_absorbing(
    request: &Request,
    summary: &Summary,
    libtorch: Option<&'static Libtorch>,
) -> Result<Choice> {
    let honoured = |request| choose(request, summary, libtorch).and_then(honoured);
    let plain = honoured(request);
    let moved = moved(
        plain.as_ref().map_or(request, |plain| &plain.request),
        summary,
    );
    match moved.as_ref().map(honoured) {
        Some(Ok(choice)) => Ok(Choice {
            route: plain.ok().and_then(|plain| plain.route),
            ..choice
        }),
        _ => plain,
    }
}

fn moved(request: &Request, summary: &Summary) -> Option<Request> {
    let (absorbed, covariates): (Vec<_>, _) =
        request.covariates.iter().cloned().partition(|name| {
            let is_this = |other: &String| summary.position(other) == summary.position(name);
            let is_long = summary.column(name).is_some_and(|column| {
                column.kind == ColumnType::Categorical && column.distinct > Some(MOST_LABELS)
            });
            (is_long || request.clusters().iter().any(is_this))
                && !request.given.keys().any(is_this)
        });
    (!absorbed.is_empty()).then(|| Request {
        fixed_effects: [&request.fixed_effects[..], &absorbed].concat(),
        covariates,
        ..request.clone()
    })
}

fn honoured(choice: Choice) -> Result<Choice> {
    let (request, method) = (&choice.request, choice.estimator.name());
    if !request.fixed_effects.is_empty() && !choice.estimator.absorbs_fixed_effects() {
        refuse!(
            "fixed_effects",
            "the {method} method cannot absorb fixed effects in this job; list these columns in `covariates`, or use the `adjustment` design, or with an instrument ask for the `compliers`"
        );
    }
    if request.clusters().len() > 1 && !choice.estimator.takes_crossed_clusters() {
        refuse!(
            "cluster",
            "the {method} method takes one column of clusters; name the one with fewer labels"
        );
    }
    Ok(choice)
}
