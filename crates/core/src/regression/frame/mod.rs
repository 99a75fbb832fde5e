//! An instrument, mediator or confounded study in standard units.

mod checks;
mod learned;

use itertools::izip;

pub use checks::{
    MOST_COVARIATE_TERMS, MOST_INSTRUMENT_TERMS, enough_rows, term_count, validate,
    validate_outcome,
};
pub use learned::Learned;

use crate::algebra::matrix::Matrix;
use crate::control::Control;
use crate::data::sampling::Sampling;
use crate::data::study::Study;
use crate::data::variables::{Unit, Variables};
use crate::regression::basis::Basis;
use crate::regression::covariates::Covariates;
use crate::regression::fixed_effects::FixedEffects;
use crate::regression::responses;
use crate::spec::{Design, Request, Response};
use crate::{Result, refuse};

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum DesignKind {
    Instrument,
    Mediator,
    Confounded,
}

impl DesignKind {
    pub fn of(request: &Request) -> Result<Self> {
        match request.design {
            Design::Instrument { .. } => Ok(Self::Instrument),
            Design::Mediator { .. } => Ok(Self::Mediator),
            Design::Confounded {} | Design::Adjustment {} => Ok(Self::Confounded),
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
pub fn instruments_of(request: &Request) -> (&'static str, &[String]) {
    match request.design {
        Design::Mediator { .. } => ("treatments", &request.treatments),
        _ => ("design.instruments", request.instruments()),
    }
}

pub struct Frame {
    pub design: DesignKind,
    /// The outcome's direct causes: the mediators if there are any, else the treatments.
    pub causes: Variables,
    /// The instruments, or in the mediator design the treatments.
    pub instruments: Variables,
    /// One row.
    pub outcome: Matrix,
    pub outcome_unit: Unit,
    /// As splines and products.
    pub covariates: Covariates,
    pub linear_covariates: Covariates,
    /// With fixed effects: those and the covariates' labels, and the other terms once they are absorbed.
    absorbed: Option<(FixedEffects, Covariates)>,
    pub sampling: Sampling,
    /// How many independent rows would say as much about the causes' dependence on their instruments.
    /// Far fewer than the rows when both vary mostly between clusters.
    pub independent_rows: f64,
    /// The treatments under each intervention.
    pub at: Vec<Vec<f64>>,
    pub versus: Option<Vec<f64>>,
}

impl Frame {
    pub fn of(study: &Study) -> Result<Self> {
        let request = study.request;
        let design = DesignKind::of(request)?;
        let sampling = Sampling::of(study);
        let variables = |(field, columns)| Variables::of(study, columns, &sampling.weights, field);
        let (causes, instruments) = (
            variables(causes_of(request))?,
            variables(instruments_of(request))?,
        );
        let linear = Covariates::linear(study, &sampling.weights)?;
        checks::enough_rows(
            sampling.observations,
            2 * causes.len() + instruments.len() + linear.len(),
        )?;
        let outcome = Variables::outcome(study, &sampling.weights)?;
        let treatments = if design == DesignKind::Mediator {
            &instruments
        } else {
            &causes
        };
        Ok(Self {
            at: study.at.iter().map(|at| treatments.point(at)).collect(),
            versus: study.versus.as_ref().map(|versus| treatments.point(versus)),
            outcome_unit: outcome.list[0].unit,
            covariates: linear.flexible(&sampling),
            linear_covariates: linear,
            absorbed: None,
            independent_rows: independent_rows(&sampling, &instruments, &causes, &outcome.values)?,
            outcome: outcome.values,
            design,
            causes,
            instruments,
            sampling,
        })
    }

    pub fn rows(&self) -> usize {
        self.sampling.rows()
    }

    pub fn weights(&self) -> &[f64] {
        &self.sampling.weights
    }

    /// One standard unit of a second derivative in this cause, in the user's units.
    pub fn curvature_unit(&self, cause: usize) -> f64 {
        self.outcome_unit.deviation / self.causes.list[cause].unit.deviation.powi(2)
    }

    /// Each of `at`, then `versus`.
    pub fn interventions(&self) -> impl Iterator<Item = &Vec<f64>> {
        self.at.iter().chain(&self.versus)
    }

    /// `None` for a response that is chosen or learnt from the data.
    pub fn stated_basis(&self, response: Response) -> Option<Basis> {
        responses::stated(response).map(|family| family.basis(&self.causes.values, self.weights()))
    }
}

/// From the design effect of a slope: of a cause on its instrument, or with no instruments of the outcome on a cause.
fn independent_rows(
    sampling: &Sampling,
    instruments: &Variables,
    causes: &Variables,
    outcome: &Matrix,
) -> Result<f64> {
    let Some(clusters) = sampling.clusters() else {
        return Ok(sampling.effective);
    };
    let (from, to) = if instruments.is_empty() {
        (causes.values.row(0), outcome.row(0))
    } else {
        (instruments.values.row(0), causes.values.row(0))
    };
    let slope: f64 = izip!(from, to, &sampling.weights)
        .map(|(from, to, share)| from * to * share)
        .sum();
    let scores: Vec<f64> = from
        .iter()
        .zip(to)
        .map(|(from, to)| from * (to - slope * from))
        .collect();
    let of_one: f64 = scores
        .iter()
        .zip(&sampling.weights)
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
