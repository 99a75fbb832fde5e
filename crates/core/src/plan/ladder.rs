//! The rungs that another method answers. Those that come from the same fit are the method's own.

use crate::data::table::Summary;
use crate::notes::Step;
use crate::spec::{Assumptions, Design, Method, Population, Request};

/// The jobs that a careful analyst would run next. `request` is as the method sees it. A neighbour may
/// use no column that the job does not, and is left out if it is refused.
pub fn neighbours(request: &Request, summary: &Summary) -> Vec<(Step, Request)> {
    let mut all = Vec::new();
    all.extend(compliers(request, summary).map(|request| (Step::Compliers, request)));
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
