//! The one place that picks a method.

use super::roles;
use crate::Result;
use crate::continuous::{convex::Convex, generative::Generative, neural::Neural};
use crate::discrete::Discrete;
use crate::engine::Engine;
use crate::spec::{Design, Estimand, Method, Request};
use crate::table::Summary;

pub struct Choice {
    /// As the method is to see it.
    pub request: Request,
    pub engine: &'static dyn Engine,
    pub route: Option<String>,
}

pub fn choose(request: &Request, summary: &Summary) -> Result<Choice> {
    let engine: &'static dyn Engine = match (&request.method, &request.design, &request.estimand) {
        (Method::Convex { .. }, ..) => &Convex,
        (Method::Neural(_), ..) | (Method::Auto {}, _, Estimand::EffectVariance {}) => &Neural,
        (Method::Generative(_), ..) => &Generative,
        (Method::Discrete(_), ..) => &Discrete,
        (Method::Auto {}, _, Estimand::Distribution { .. } | Estimand::Benefit { .. }) => &Discrete,
        (Method::Auto {}, ..) if suits_discrete(request, summary)? => &Discrete,
        (Method::Auto {}, Design::Graph { .. }, _) => &Generative,
        (Method::Auto {}, ..) => &Convex,
    };
    Ok(Choice {
        request: request.clone(),
        engine,
        route: None,
    })
}

/// Every variable has few levels, and nothing is assumed that only speaks of curves.
fn suits_discrete(request: &Request, summary: &Summary) -> Result<bool> {
    let is_discrete = |name: &str| {
        summary
            .column(name)
            .is_some_and(|column| column.is_discrete())
    };
    let all_discrete = roles::variables(request)?
        .iter()
        .all(|role| is_discrete(&role.column));
    let on_curves = request
        .assume
        .stated()
        .any(|name| !["monotone", "no_defiers"].contains(&name));
    Ok(all_discrete && (!on_curves || matches!(request.design, Design::Graph { .. })))
}
