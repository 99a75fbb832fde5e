//! An instrument, mediator or confounded study in standard units.

use itertools::izip;

use super::basis::Basis;
use super::covariates::Covariates;
use super::matrix::Matrix;
use super::sampling::Sampling;
use super::variables::{Unit, Variables};
use crate::control::Control;
use crate::spec::{Design, Estimand, Request, Response};
use crate::study::{Study, find_level};
use crate::table::{ColumnType, Summary, find_name};
use crate::{Result, refuse};

const MOST_CAUSES: usize = 50;
pub const MOST_PARENT_TERMS: usize = 1_000;
pub const MOST_COVARIATE_TERMS: usize = 3_000;
const MOST_RESPONSE_TERMS: usize = 250;
/// Rows needed beyond one for each straight-line term.
const SPARE_ROWS: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Family {
    Instrument,
    Mediator,
    Confounded,
}

impl Family {
    pub fn of(request: &Request) -> Result<Self> {
        match request.design {
            Design::Instrument { .. } => Ok(Self::Instrument),
            Design::Mediator { .. } => Ok(Self::Mediator),
            Design::Confounded {} => Ok(Self::Confounded),
            Design::Graph { .. } => refuse!(
                "method.type",
                "this method needs an instrument, mediator or confounded design; for a graph use `auto`"
            ),
        }
    }
}

/// The field and columns of the outcome's direct causes.
pub fn causes_of(request: &Request) -> (&'static str, &[String]) {
    match request.design {
        Design::Mediator { .. } => ("design.mediators", request.mediators()),
        _ => ("treatments", &request.treatments),
    }
}

/// The field and columns of what moves the causes from outside.
pub fn parents_of(request: &Request) -> (&'static str, &[String]) {
    match request.design {
        Design::Mediator { .. } => ("treatments", &request.treatments),
        _ => ("design.instruments", request.instruments()),
    }
}

#[derive(Debug)]
pub struct Frame {
    pub family: Family,
    /// The outcome's direct causes: the mediators if there are any, else the treatments.
    pub causes: Variables,
    /// The instruments, or in the mediator design the treatments.
    pub parents: Variables,
    /// One row.
    pub outcome: Matrix,
    pub outcome_unit: Unit,
    /// As splines and products.
    pub covariates: Covariates,
    pub linear_covariates: Covariates,
    pub sampling: Sampling,
    /// How many independent rows would say as much about the causes' dependence on their parents.
    /// Far fewer than the rows when both vary mostly between clusters.
    pub independent_rows: f64,
    /// The treatments under each intervention.
    pub at: Vec<Vec<f64>>,
    pub versus: Option<Vec<f64>>,
}

impl Frame {
    pub fn of(study: &Study) -> Result<Self> {
        let request = study.request;
        let family = Family::of(request)?;
        let sampling = Sampling::of(study);
        let variables = |(field, columns)| Variables::of(study, columns, &sampling.shares, field);
        let (causes, parents) = (
            variables(causes_of(request))?,
            variables(parents_of(request))?,
        );
        let linear = Covariates::linear(study, &sampling.shares)?;
        enough_rows(
            sampling.observations,
            2 * causes.len() + parents.len() + linear.len(),
        )?;
        let outcome = Variables::outcome(study, &sampling.shares)?;
        let treatments = if family == Family::Mediator {
            &parents
        } else {
            &causes
        };
        Ok(Self {
            at: study.at.iter().map(|at| treatments.point(at)).collect(),
            versus: study.versus.as_ref().map(|versus| treatments.point(versus)),
            outcome_unit: outcome.list[0].unit,
            covariates: linear.flexible(&sampling),
            linear_covariates: linear,
            independent_rows: independent_rows(&sampling, &parents, &causes, &outcome.values)?,
            outcome: outcome.values,
            family,
            causes,
            parents,
            sampling,
        })
    }

    pub fn rows(&self) -> usize {
        self.sampling.rows()
    }

    pub fn shares(&self) -> &[f64] {
        &self.sampling.shares
    }

    /// Each of `at`, then `versus`.
    pub fn interventions(&self) -> impl Iterator<Item = &Vec<f64>> {
        self.at.iter().chain(&self.versus)
    }

    /// The basis of a polynomial or spline response; `None` for the other families.
    pub fn stated_basis(&self, response: Response) -> Option<Basis> {
        match response {
            Response::Polynomial { degree } => Some(Basis::polynomial(
                &self.causes.values,
                self.shares(),
                degree,
            )),
            Response::Spline { knots } => {
                Some(Basis::spline(&self.causes.values, self.shares(), knots))
            }
            _ => None,
        }
    }
}

/// From the design effect of a slope: of a cause on its parent, or with no parents of the outcome on a cause.
fn independent_rows(
    sampling: &Sampling,
    parents: &Variables,
    causes: &Variables,
    outcome: &Matrix,
) -> Result<f64> {
    let Some(clusters) = sampling.clusters() else {
        return Ok(sampling.effective);
    };
    let (from, to) = if parents.is_empty() {
        (causes.values.row(0), outcome.row(0))
    } else {
        (parents.values.row(0), causes.values.row(0))
    };
    let slope: f64 = izip!(from, to, &sampling.shares)
        .map(|(from, to, share)| from * to * share)
        .sum();
    let scores: Vec<f64> = from
        .iter()
        .zip(to)
        .map(|(from, to)| from * (to - slope * from))
        .collect();
    let of_one: f64 = scores
        .iter()
        .zip(&sampling.shares)
        .map(|(score, share)| score * score * share)
        .sum();
    let of_mean = sampling.covariance(1, &Control::default(), |rows| {
        Matrix::from_rows(rows.len(), [&scores[rows]])
    })?[(0, 0)];
    Ok((of_one / of_mean)
        .round()
        .max(clusters as f64)
        .min(sampling.effective))
}

fn enough_rows(observations: f64, terms: usize) -> Result<()> {
    let needed = terms + SPARE_ROWS;
    if observations < needed as f64 {
        refuse!(
            "dataset",
            "too few rows: this job needs at least {needed} complete rows, and has at most {observations}"
        );
    }
    Ok(())
}

/// How many straight-line terms these columns come to.
pub fn term_count(columns: &[String], summary: &Summary) -> usize {
    let labels = |name: &String| {
        summary
            .column(name)
            .filter(|column| column.kind == ColumnType::Categorical)?
            .distinct
    };
    columns
        .iter()
        .map(|name| labels(name).map_or(1, |labels| labels - 1))
        .sum()
}

/// Refuses, from the summary alone, what no [`Frame`] could hold.
pub fn validate(request: &Request, summary: &Summary) -> Result<()> {
    Family::of(request)?;
    let groups = [
        (causes_of(request), MOST_CAUSES),
        (parents_of(request), MOST_PARENT_TERMS),
        (("covariates", &request.covariates), MOST_COVARIATE_TERMS),
    ];
    for ((field, columns), most) in groups {
        let terms = term_count(columns, summary);
        if terms > most {
            refuse!(
                field,
                "these come to {terms} terms, counting one for each label, and the limit is {most}"
            );
        }
    }
    let [causes, parents, covariates] =
        groups.map(|((_, columns), _)| term_count(columns, summary));
    if request.count.is_none() {
        let used = groups
            .iter()
            .flat_map(|((_, columns), _)| *columns)
            .chain(&request.outcome);
        let missing = used
            .filter_map(|name| summary.column(name))
            .map(|column| column.missing)
            .max();
        // A subgroup may hold just a few of a covariate's labels.
        let covariates = if request.given.is_empty() {
            covariates
        } else {
            0
        };
        enough_rows(
            (summary.rows - missing.unwrap_or(0)) as f64,
            2 * causes + parents + covariates + 1,
        )?;
    }
    validate_outcome(request, summary)?;
    validate_response(request.assume.response, causes)?;
    validate_named_columns(request, summary)
}

pub fn validate_outcome(request: &Request, summary: &Summary) -> Result<()> {
    let Some(outcome) = summary.column(request.outcome()) else {
        return Ok(());
    };
    match (&request.estimand, &outcome.levels) {
        (Estimand::Probability { value }, Some(levels)) => {
            find_level(levels, value, "estimand.value").map(drop)
        }
        (Estimand::Probability { .. }, None) => {
            refuse!(
                "estimand",
                "column `{}` has too many values to ask for the probability of one",
                outcome.name
            )
        }
        _ if outcome.kind == ColumnType::Categorical => refuse!(
            "outcome",
            "column `{}` holds text, which has no mean; ask for the `probability` of one label in `estimand`",
            outcome.name
        ),
        _ => Ok(()),
    }
}

fn validate_response(response: Response, causes: usize) -> Result<()> {
    let terms = match response {
        Response::Polynomial {
            degree: degree @ 1..=6,
        } => Basis::polynomial_size(causes, degree),
        Response::Polynomial { .. } => refuse!("assume.response.degree", "must be from 1 to 6"),
        Response::Spline {
            knots: knots @ 3..=20,
        } => causes * (knots - 1),
        Response::Spline { .. } => refuse!("assume.response.knots", "must be from 3 to 20"),
        _ => 0,
    };
    if terms > MOST_RESPONSE_TERMS {
        refuse!(
            "assume.response",
            "this response has {terms} terms, and the limit is {MOST_RESPONSE_TERMS}; choose a simpler one"
        );
    }
    Ok(())
}

fn validate_named_columns(request: &Request, summary: &Summary) -> Result<()> {
    let assume = &request.assume;
    let (causes, parents) = (causes_of(request), parents_of(request));
    let named = (assume
        .monotone
        .keys()
        .map(|name| ("monotone", name, causes)))
    .chain(
        assume
            .curvature
            .keys()
            .map(|name| ("curvature", name, causes)),
    )
    .chain(
        assume
            .max_slope
            .keys()
            .map(|name| ("max_slope", name, causes)),
    )
    .chain(
        assume
            .direct_effect
            .keys()
            .map(|name| ("direct_effect", name, parents)),
    );
    for (assumption, name, (role, columns)) in named {
        let field = format!("assume.{assumption}.{name}");
        let Some(index) = find_name(columns.iter().map(String::as_str), name) else {
            refuse!(
                field,
                "`{name}` is not among {role} ({})",
                columns.join(", ")
            );
        };
        if summary
            .column(&columns[index])
            .is_some_and(|column| column.kind == ColumnType::Categorical)
        {
            refuse!(
                field,
                "column `{name}` holds labels, which have no order; code it as numbers"
            );
        }
    }
    Ok(())
}
