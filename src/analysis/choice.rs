//! The one place that picks a method.

use super::reduce::reductions;
use super::{roles, validate};
use crate::Result;
use crate::continuous::identified::{self, Identified};
use crate::continuous::{convex::Convex, generative::Generative, neural::Neural};
use crate::discrete::Discrete;
use crate::engine::Engine;
use crate::query::Query;
use crate::spec::{Design, Estimand, Method, Request};
use crate::table::Summary;

pub struct Choice {
    /// As the method is to see it.
    pub request: Request,
    pub engine: &'static dyn Engine,
    pub route: Option<String>,
}

impl Choice {
    fn new(request: &Request, engine: &'static dyn Engine, route: Option<String>) -> Self {
        Self {
            request: request.clone(),
            engine,
            route,
        }
    }
}

pub fn choose(request: &Request, summary: &Summary) -> Result<Choice> {
    let as_asked = |engine| Ok(Choice::new(request, engine, None));
    let engine: &'static dyn Engine = match (&request.method, &request.estimand) {
        (Method::Generative(_), _) => return as_asked(&Generative),
        (Method::Discrete(_), _)
        | (Method::Auto {}, Estimand::Distribution { .. } | Estimand::Benefit { .. }) => {
            return as_asked(&Discrete);
        }
        (Method::Neural(_), _) | (Method::Auto {}, Estimand::EffectVariance {}) => &Neural,
        (Method::Auto {}, _) if suits_discrete(request, summary)? => return as_asked(&Discrete),
        (Method::Auto {} | Method::Convex { .. }, _) => &Convex,
    };
    match (&request.design, &request.outcome) {
        (Design::Graph { .. }, Some(_)) => by_graph(request, summary, engine),
        _ => as_asked(engine),
    }
}

/// Estimates an identified effect, or gives `engine` a design that the graph implies, or searches.
fn by_graph(request: &Request, summary: &Summary, engine: &'static dyn Engine) -> Result<Choice> {
    let query = Query::new(request)?;
    let is_free =
        request.method == (Method::Auto {}) && request.estimand != (Estimand::EffectVariance {});
    let hedge = (query.graph).hedge(&query.treatment_set(), &query.outcome_set(), query.field)?;
    let Some(hedge) = hedge else {
        return Ok(match is_free {
            true => Choice::new(request, &Identified, Some(identified::route(&query)?)),
            false => Choice::new(request, engine, None),
        });
    };
    let why = format!(
        "The effect is not identified: {}.",
        hedge.explain(&query.graph)
    );
    let mut refusal = None;
    for reduced in reductions(request, &query) {
        let request = &reduced.request;
        match validate::request(request, summary).and_then(|()| engine.validate(request, summary)) {
            Ok(()) => {
                let route = format!(
                    "{why} The graph implies {}; whatever else it says is not used.",
                    reduced.description
                );
                return Ok(Choice::new(request, engine, Some(route)));
            }
            Err(error) => refusal = refusal.or(Some(error)),
        }
    }
    let can_search = is_free && request.assume.stated().next().is_none();
    match (can_search, refusal) {
        (true, _) => {
            let route =
                format!("{why} No simpler design serves, so generative models are searched.");
            Ok(Choice::new(request, &Generative, Some(route)))
        }
        (false, Some(refusal)) => Err(refusal),
        (false, None) => Ok(Choice::new(request, engine, None)),
    }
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
        .any(|name| !["monotone", "no_defiers"].contains(&name.as_str()));
    Ok(all_discrete && (!on_curves || matches!(request.design, Design::Graph { .. })))
}
