//! A design and the stated assumptions, in plain words.

use itertools::Itertools;

use super::frame::causes_of;
use super::{responses, shapes};
use crate::spec::{Design, Request, rounded};

/// Names as a phrase: "a", "a and b", "a, b and c".
pub fn listed(names: &[String]) -> String {
    match names {
        [rest @ .., last] if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => names.join(""),
    }
}

/// What the request itself assumes. A method adds the choices that it made.
pub fn assumptions(request: &Request) -> Vec<String> {
    let mut all = design(request);
    all.extend(response(request));
    all.extend(beliefs(request));
    if !request.given.is_empty() {
        let subgroup = request
            .given
            .iter()
            .map(|(name, level)| format!("{name} = {level}"))
            .join(" and ");
        all.push(format!(
            "The effect is for the subgroup with {subgroup}, and uses its rows alone."
        ));
    }
    all.push(match &request.cluster {
        Some(cluster) => format!("Rows with different values of {cluster} are independent."),
        None => "The rows are independent draws from one population.".into(),
    });
    all
}

fn design(request: &Request) -> Vec<String> {
    let (treatments, outcome) = (listed(&request.treatments), request.outcome());
    let adjusted = if request.covariates.is_empty() {
        ""
    } else {
        "Given the covariates, "
    };
    let but_directly = if request.assume.direct_effect.is_empty() {
        ""
    } else {
        ", apart from the direct effect allowed below"
    };
    let mut all = match &request.design {
        Design::Instrument { instruments } => {
            let instruments = listed(instruments);
            vec![
                format!(
                    "Any effect of {instruments} on {outcome} passes through {treatments}{but_directly}."
                ),
                format!(
                    "{adjusted}{instruments} must be as good as randomly assigned: independent of everything hidden that moves {treatments} or {outcome}, which is more than being uncorrelated with it."
                ),
            ]
        }
        Design::Mediator { mediators } => {
            let mediators = listed(mediators);
            vec![
                format!(
                    "Any effect of {treatments} on {outcome} passes through {mediators}{but_directly}."
                ),
                format!(
                    "{adjusted}{treatments} and {mediators} have no hidden cause in common, though each may share some with {outcome}."
                ),
            ]
        }
        Design::Confounded {} => vec![format!(
            "{treatments} and {outcome} may have hidden causes in common."
        )],
        Design::Graph { .. } => Vec::new(),
    };
    if !request.covariates.is_empty() {
        all.push(format!(
            "The covariates ({}) are not themselves affected by {treatments}.",
            listed(&request.covariates)
        ));
    }
    all
}

fn response(request: &Request) -> Option<String> {
    let shape = responses::stated(request.assume.response)?.phrase();
    Some(format!(
        "Each individual's {} is {shape} in {}, as you stated.",
        request.outcome(),
        listed(causes_of(request).1)
    ))
}

fn beliefs(request: &Request) -> Vec<String> {
    let (assume, outcome) = (&request.assume, request.outcome());

    let mut all = Vec::new();
    if let Some(tolerance) = assume.tolerance.filter(|tolerance| *tolerance > 0.0) {
        all.push(format!(
            "A model may miss the best fit to the data by {} standard deviations of {outcome}.",
            rounded(tolerance)
        ));
    }
    match assume.max_confounding {
        Some(0.0) => all.push("There is no hidden confounding: all hidden types of individual respond alike on average.".into()),
        Some(budget) => all.push(format!(
            "Under the same treatment, hidden types of individual differ in mean {outcome} by at most {} of its standard deviations (root mean square).",
            rounded(budget)
        )),
        None => {}
    }
    for shape in shapes::stated(assume) {
        all.push(format!(
            "For every hidden type of individual, mean {outcome} {}.",
            shape.phrase
        ));
    }
    for (name, range) in &assume.direct_effect {
        let [least, greatest] = range.ends();
        all.push(format!("Each unit of {name} may change {outcome} directly, by one amount between {least} and {greatest}."));
    }
    all
}
