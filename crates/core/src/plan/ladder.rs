//! The rungs that another method answers. Those that come from the same fit are the method's own.

use itertools::Itertools;

use crate::data::table::Summary;
use crate::notes::{Neighbour, Step};
use crate::spec::{
    Assumptions, Belief, Design, Method, MissingOutcomes, Population, Report, Request, Rung,
};

/// The jobs that a careful analyst would run next. `request` is as the method sees it. A neighbour may
/// use no column that the job does not, and is left out if it is refused.
pub fn neighbours(request: &Request, summary: &Summary) -> Vec<(Step, Request)> {
    let mut all = Vec::new();
    all.extend(compliers(request, summary).map(|request| (Step::Compliers, request)));
    all.extend(homogeneous(request, summary).map(|request| (Step::HomogeneousEffects, request)));
    all.extend(front_door(request));
    all.extend(adjustment(request).map(|request| (Step::Adjustment, request)));
    all.extend(attrition(request, summary));
    all
}

/// For the confounded design: what the covariates alone would make of it.
fn adjustment(request: &Request) -> Option<Request> {
    let applies =
        request.design == (Design::Confounded {}) && request.assume.max_confounding != Some(0.0);
    applies.then(|| Request {
        design: Design::Adjustment {},
        assume: Assumptions {
            response: request.assume.response,
            outcome_range: request.assume.outcome_range,
            ..Assumptions::default()
        },
        method: Method::default(),
        ..request.clone()
    })
}

fn attrition(request: &Request, summary: &Summary) -> Vec<(Step, Request)> {
    let has_missing = summary
        .column(request.outcome())
        .is_some_and(|outcome| outcome.missing > 0);
    let steps = [
        (Step::MonotoneAttrition, MissingOutcomes::Monotone),
        (Step::AnyAttrition, MissingOutcomes::Anything),
    ];
    let applies = |&(_, rule): &(_, _)| has_missing && rule != request.assume.missing_outcomes;
    let with = |(step, missing_outcomes)| {
        let assume = Assumptions {
            missing_outcomes,
            ..request.assume.clone()
        };
        (
            step,
            Request {
                assume,
                ..request.clone()
            },
        )
    };
    steps.into_iter().filter(applies).map(with).collect()
}

/// What the confounded design takes from its adjustment rung, which was solved with its own sensitivity.
pub fn strongest_covariate(request: &Request, report: &Report) -> Option<Neighbour> {
    let (_, &shares) = report.robustness.as_ref()?.benchmarks.first()?;
    let states_shares = |rung: &&Rung| {
        rung.change
            .get("assume")
            .is_some_and(|assume| assume.get("confounder_r2").is_some())
    };
    let mut request = request.clone();
    request.assume.confounder_r2 = Some(shares);
    let effects = report.ladder.iter().find(states_shares)?.effects.clone();
    Some(Neighbour {
        step: Step::StrongestCovariate,
        request,
        effects,
    })
}

/// For a few-valued treatment with an instrument. The compliers' effect needs none of the stated shapes or budgets.
fn compliers(request: &Request, summary: &Summary) -> Option<Request> {
    let estimand = request.estimand.among(Population::Compliers);
    let applies = matches!(
        request.design,
        Design::Instrument { .. } | Design::Graph { .. }
    ) && estimand != request.estimand
        && request.assume.direct_effect.is_empty()
        && summary.column(&request.treatments[0])?.is_discrete();
    applies.then(|| Request {
        estimand,
        assume: Assumptions::default(),
        method: Method::default(),
        ..request.clone()
    })
}

/// For a treatment that is a yes or a no, whose default is the sharp bounds.
fn homogeneous(request: &Request, summary: &Summary) -> Option<Request> {
    let is_binary = summary
        .column(request.treatments.iter().exactly_one().ok()?)?
        .distinct
        == Some(2);
    let applies = is_binary
        && !request.instruments().is_empty()
        && request.estimand.population() == Population::All
        && !request.assume.homogeneous_effects;
    applies.then(|| Request {
        assume: Assumptions {
            homogeneous_effects: true,
            no_defiers: false,
            rank_invariance: false,
            ..request.assume.clone()
        },
        method: Method::default(),
        ..request.clone()
    })
}

/// The mediator design with no leak.
fn front_door(request: &Request) -> Option<(Step, Request)> {
    if request.mediators().is_empty() || !request.assume.direct_effect.is_empty() {
        return None;
    }
    let clusters = [
        ("treatments", &request.treatments[..]),
        ("mediators", request.mediators()),
        ("outcome", request.outcome.as_slice()),
    ];
    let design = Design::Graph {
        graph: "treatments -> mediators -> outcome; treatments <-> outcome".into(),
        clusters: (clusters.iter())
            .map(|(node, columns)| (node.to_string(), columns.to_vec()))
            .collect(),
    };
    let neighbour = Request {
        design,
        assume: Assumptions::default(),
        method: Method::default(),
        ..request.clone()
    };
    Some((Step::FrontDoor, neighbour))
}

/// The job without each stated assumption in turn. When the data reject it, these show which one to drop.
pub fn repairs(request: &Request) -> Vec<(Step, Request)> {
    let without = |belief: Belief| {
        let mut stated = serde_json::json!(request.assume);
        stated.as_object_mut()?.remove(belief.name());
        let assume = serde_json::from_value(stated).ok()?;
        Some((
            Step::Without(belief),
            Request {
                assume,
                ..request.clone()
            },
        ))
    };
    request.assume.beliefs().filter_map(without).collect()
}
