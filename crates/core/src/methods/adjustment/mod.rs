//! The `adjustment` method: no hidden confounding given the covariates, which are learned out of fold.
//!
//! Few-valued treatments are `arms`, and others lie on a `curve`. Either gives each mean outcome as a
//! `score`, from which `interval` makes every population, scale and sensitivity bound in one way.

mod accept;
mod arms;
mod attrition;
mod balance;
mod curve;
mod data;
mod interval;
mod odds_ratio;
mod report;
mod robustness;

pub use accept::HONOURED;
use data::Data;

use crate::Result;
use crate::control::Control;
use crate::data::study::{Study, count_interventions};
use crate::data::table::Summary;
use crate::methods::{Estimator, Feature, Fitted, USUAL_COLUMNS};
use crate::notes::Findings;
use crate::regression::crossfit::FOLDS;
use crate::spec::{Population, Request};

pub struct Adjustment {
    has_arms: bool,
    /// Of the whole column, which a subgroup with no events does not show.
    outcome_range: [Option<f64>; 2],
    /// What a graph had to say.
    notes: Findings,
}

impl Adjustment {
    pub fn new(request: &Request, summary: &Summary, notes: Findings) -> Result<Self> {
        let outcome = summary.column(request.outcome());
        Ok(Self {
            has_arms: accept::check(request, summary)?,
            outcome_range: outcome.map_or([None; 2], |column| [column.min, column.max]),
            notes,
        })
    }
}

impl Estimator for Adjustment {
    fn name(&self) -> &'static str {
        "adjustment"
    }

    fn absorbs_fixed_effects(&self) -> bool {
        true
    }

    fn takes_crossed_clusters(&self) -> bool {
        true
    }

    fn offers(&self, feature: Feature) -> bool {
        feature != Feature::Population(Population::Compliers)
    }

    fn cost(&self, request: &Request, summary: &Summary) -> f64 {
        let interventions = count_interventions(request, summary) as f64;
        let targets = match self.has_arms {
            true => interventions + 1.0,
            false => 10.0 * request.treatments.len() as f64,
        };
        // Trees see a sample of a large table, so their cost stops growing.
        let (rows, covariates) = (summary.rows as f64, request.covariates.len() as f64);
        let learning = covariates.min(1.0) * rows * 2e-6 + covariates * rows.min(1e5) * 1e-6;
        targets * learning + rows * (interventions + 5.0) * 2e-7
    }

    fn working_columns(&self, request: &Request, _: &Summary) -> usize {
        let versions = if request.covariates.is_empty() {
            1
        } else {
            FOLDS
        };
        let of_each = match self.has_arms {
            true => 25,
            false => curve::MOST_FEATURES,
        };
        USUAL_COLUMNS + versions * of_each
    }

    fn fit(&self, study: &Study, control: &Control) -> Result<Fitted> {
        let data = Data::of(study, self.outcome_range, control)?;
        report::findings(&data, self.has_arms, self.notes.clone()).map(Fitted::Done)
    }
}
