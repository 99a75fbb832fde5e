//! The one place that picks a method, and says why.

use itertools::Itertools;

use super::reduce::reductions;
use super::{adjusting, roles, validate};
use crate::data::table::{ColumnSummary, ColumnType, FEW_LEVELS, Summary};
use crate::graph::query::Query;
use crate::methods::compliers::Compliers;
use crate::methods::convex::{Convex, FEWEST_FOR_CURVE, Model};
use crate::methods::discrete::Discrete;
use crate::methods::g_formula::GFormula;
use crate::methods::{Accepted, Estimator, Libtorch};
use crate::notes::Route;
use crate::spec::{
    Belief, Design, Estimand, FirstStageKind, Method, Population, Request, Response,
};
use crate::{Error, Result};

pub struct Choice {
    /// As the method sees it: a graph may have been reduced to a simpler design.
    pub request: Request,
    pub estimator: Box<dyn Estimator>,
    pub route: Option<Route>,
}

struct Chooser<'a> {
    summary: &'a Summary,
    libtorch: Option<&'static Libtorch>,
}

pub fn choose(
    request: &Request,
    summary: &Summary,
    libtorch: Option<&'static Libtorch>,
) -> Result<Choice> {
    if let Some(choice) = adjusting::choose(request, summary)? {
        return Ok(choice);
    }
    if let Some(confounded) = adjusting::as_confounded(request)? {
        return choose(&confounded, summary, libtorch);
    }
    let chooser = Chooser { summary, libtorch };
    let is_discrete = match (&request.method, &request.estimand) {
        _ if wants_compliers(request) => false,
        (Method::Discrete(_), _) => true,
        (Method::Auto {}, Estimand::Distribution { .. } | Estimand::Benefit { .. }) => true,
        (Method::Auto {}, Estimand::EffectVariance {}) => false,
        (Method::Auto {}, _) => chooser.suits_discrete(request)?,
        _ => false,
    };
    let estimator = match (&request.method, &request.design, &request.outcome) {
        _ if is_discrete => Box::new(Discrete::new(request, summary, Query::new(request)?)?),
        (Method::Generative(_), ..) => chooser.generative(request, Query::new(request)?)?,
        (_, Design::Graph { .. }, Some(_)) => return chooser.by_graph(request),
        _ => chooser.by_design(request)?,
    };
    Ok(Choice {
        request: request.clone(),
        estimator,
        route: None,
    })
}

fn wants_compliers(request: &Request) -> bool {
    request.estimand.population() == Population::Compliers
}

impl Chooser<'_> {
    fn libtorch(&self, field: &str, what: &str) -> Result<&'static Libtorch> {
        let message = format!(
            "{what} needs libtorch, which this build leaves out; a service built with default features has it"
        );
        self.libtorch.ok_or_else(|| Error::field(field, message))
    }

    fn generative(&self, request: &Request, query: Query) -> Accepted {
        let libtorch = match request.method {
            Method::Generative(_) => self.libtorch("method.type", "the generative method")?,
            _ => self.libtorch(
                query.field,
                "only the generative method can answer for this graph, and it",
            )?,
        };
        (libtorch.generative)(request, self.summary, query)
    }

    /// For an instrument, a mediator or neither.
    fn by_design(&self, request: &Request) -> Accepted {
        if wants_compliers(request) && matches!(request.design, Design::Instrument { .. }) {
            return Ok(Box::new(Compliers::new(request, self.summary)?));
        }
        let neural = |field, what| (self.libtorch(field, what)?.neural)(request, self.summary);
        match (&request.method, &request.estimand) {
            (Method::Neural(_), _) => return neural("method.type", "the neural method"),
            (Method::Auto {}, Estimand::EffectVariance {}) => {
                return neural("estimand.type", "the variance of effects");
            }
            _ => {}
        }
        let first_stage = Some(FirstStageKind::Flow);
        let fit_flow = match request.method == (Method::Convex { first_stage }) {
            true => Some(self.libtorch("method.first_stage", "a flow")?.fit_flow),
            false => None,
        };
        Ok(Box::new(Convex::new(
            request,
            self.summary,
            self.model(request),
            fit_flow,
        )?))
    }

    /// Estimates an identified effect, or bounds it in a design that the graph implies, or searches.
    fn by_graph(&self, request: &Request) -> Result<Choice> {
        let query = Query::new(request)?;
        let choice = |estimator, route| {
            Ok(Choice {
                request: request.clone(),
                estimator,
                route,
            })
        };
        let is_free = request.method == (Method::Auto {})
            && request.estimand != (Estimand::EffectVariance {});
        let hedge =
            (query.graph).hedge(&query.treatment_set(), &query.outcome_set(), query.field)?;
        let hedge = match hedge {
            Some(hedge) => hedge.explain(&query.graph),
            None if is_free => {
                let estimator = GFormula::new(request, self.summary, query)?;
                let adjustment = estimator.adjustment();
                return choice(Box::new(estimator), Some(Route::Identified { adjustment }));
            }
            None => return choice(self.by_design(request)?, None),
        };
        let mut refusal = None;
        for request in reductions(request, &query) {
            match validate::request(&request, self.summary).and_then(|()| self.by_design(&request))
            {
                Ok(estimator) => {
                    let mut covariates = request.covariates.clone();
                    covariates.retain(|name| !request.given.contains_key(name));
                    let route = Some(Route::Reduced {
                        hedge,
                        design: request.design.clone(),
                        covariates,
                    });
                    return Ok(Choice {
                        request,
                        estimator,
                        route,
                    });
                }
                Err(error) => refusal = refusal.or(Some(error)),
            }
        }
        match refusal {
            _ if is_free && request.assume.is_empty() => choice(
                self.generative(request, query)?,
                Some(Route::Searched { hedge }),
            ),
            Some(refusal) => Err(refusal),
            None => choice(self.by_design(request)?, None),
        }
    }

    /// Every variable has few levels, and nothing is assumed that only speaks of curves.
    fn suits_discrete(&self, request: &Request) -> Result<bool> {
        let is_discrete = |role: &roles::Role| {
            (self.summary.column(&role.column)).is_some_and(ColumnSummary::is_discrete)
        };
        let on_curves = (request.assume.beliefs())
            .any(|belief| !matches!(belief, Belief::Monotone | Belief::NoDefiers));
        let all_discrete = roles::variables(request)?.iter().all(is_discrete);
        Ok(all_discrete
            && request.fixed_effects.is_empty()
            && (!on_curves || matches!(request.design, Design::Graph { .. })))
    }

    /// One treatment that is a yes or a no leaves each rank a wide interval, and its sharp bounds need no smoothness.
    /// The same bounds serve one with a few values when there is no instrument, or `no_defiers` asks for them.
    fn model(&self, request: &Request) -> Model {
        let (assume, has_instruments) = (&request.assume, !request.instruments().is_empty());
        let only = request
            .treatments
            .iter()
            .exactly_one()
            .ok()
            .and_then(|name| self.summary.column(name));
        let at_most = |most: usize| {
            only.is_some_and(|column| column.distinct.is_some_and(|count| count <= most))
        };
        let is_labels = only.is_some_and(|column| column.kind == ColumnType::Categorical);
        let is_few_valued = is_labels
            || at_most(if assume.response == (Response::Auto {}) {
                FEW_LEVELS
            } else {
                FEWEST_FOR_CURVE - 1
            });
        match has_instruments {
            true if !assume.homogeneous_effects
                && (at_most(2) || assume.no_defiers && is_few_valued) =>
            {
                Model::Threshold
            }
            true => Model::Instrument,
            false if is_few_valued && request.mediators().is_empty() => Model::Threshold,
            false => Model::Sieve,
        }
    }
}
