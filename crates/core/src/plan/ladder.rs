//! The rungs that another method answers. Those that come from the same fit are the method's own.

use crate::data::table::Summary;
use crate::notes::Step;
use crate::spec::{Assumptions, Belief, Design, Method, Population, Request};

/// The jobs that a careful analyst would run next. `request` is as the method sees it. A neighbour may
/// use no column that the job does not, and is left out if it is refused.
pub fn neighbours(request: &Request, summary: &Summary) -> Vec<(Step, Request)> {
    let mut all = Vec::new();
    all.extend(compliers(request, summary).map(|request| (Step::Compliers, request)));
    all.extend(front_door(request));
    all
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
