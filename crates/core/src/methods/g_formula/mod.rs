//! The `identified` method, Robins's g-formula: an effect that the graph determines, when
//! some columns are continuous.
//!
//! The ID formula is read as a list of draws, and those as nested regressions.

mod chain;
mod estimate;
mod nested;
mod recipe;
mod regression;
mod regressors;
mod support;
mod terms;

use itertools::Itertools;

use crate::Result;
use crate::control::Control;
use crate::data::study::{Study, count_interventions};
use crate::data::table::Summary;
use crate::graph::query::Query;
use crate::methods::nodes::{Capacity, Nodes};
use crate::methods::{Estimator, Fitted, USUAL_COLUMNS};
use crate::notes::{Assumption, RegressionSize, Setting, Warning};
use crate::regression::crossfit::FOLDS;
use crate::regression::frame::term_count;
use crate::spec::{Belief, Request};
use estimate::{Estimate, MOST_UNDETERMINED};
use nested::Nested;
use recipe::Recipe;
use regressors::Learner;

const CAPACITY: Capacity = Capacity {
    method: "identified",
    variables: 300,
    interventions: 1_000,
    beliefs: &[Belief::OutcomeRange],
};

pub struct GFormula {
    query: Query,
    recipe: Recipe,
}

/// The columns to adjust for, when that is all it takes and every treatment may act on the outcome.
pub fn back_door(query: &Query) -> Option<Vec<String>> {
    let (known, context) = recipe::back_door(query)?;
    let treatments = query.treatment_set();
    (treatments.is_subset(&context)).then(|| query.graph.names_of((&context & &known).ones()))
}

impl GFormula {
    pub fn new(request: &Request, summary: &Summary, query: Query) -> Result<Self> {
        let recipe = Recipe::new(&query)?;
        CAPACITY.check(request, summary, &query, &recipe.used(&query))?;
        Ok(Self { query, recipe })
    }

    /// The back-door set, when adjusting for one is all it takes.
    pub fn adjustment(&self) -> Option<Vec<String>> {
        Some(
            self.query
                .graph
                .names_of(self.recipe.adjustment.as_ref()?.ones()),
        )
    }
}

impl Estimator for GFormula {
    fn name(&self) -> &'static str {
        CAPACITY.method
    }

    fn cost(&self, request: &Request, summary: &Summary) -> f64 {
        let recipe = &self.recipe;
        let inputs = |step: &&recipe::Step| 1 + step.context.count_ones(..);
        let inputs = recipe.all_steps().iter().map(inputs).sum::<usize>() as f64;
        let interventions = count_interventions(request, summary) as f64;
        inputs * summary.rows as f64 * (1e-5 + 3e-7 * interventions)
    }

    fn working_columns(&self, _: &Request, summary: &Summary) -> usize {
        // Each regression has its own predictions in every version, and labels are written out as indicators.
        let used = self
            .query
            .graph
            .names_of(self.recipe.used(&self.query).ones());
        USUAL_COLUMNS + 6 * FOLDS * self.recipe.all_steps().len() + 4 * term_count(&used, summary)
    }

    fn takes_crossed_clusters(&self) -> bool {
        true
    }

    fn fit(&self, study: &Study, control: &Control) -> Result<Fitted> {
        let (query, outcome) = (&self.query, self.query.outcomes[0]);
        let mut nodes = Nodes::of(study, query, &self.recipe.used(query))?;
        regressors::fence_in(&mut nodes, outcome);
        let links = chain::links(&query.graph, &self.recipe.steps, &query.treatment_set());
        let nested = Nested::fit(
            &links,
            &mut Learner::new(study, query, &nodes, &links, control)?,
        )?;
        let (values, unit) = (
            nodes.values.row(nodes.spans[outcome].start),
            nodes.outcome_unit,
        );
        let (least, greatest) = (values.iter().minmax().into_option()).unwrap_or((&0.0, &0.0));
        let observed = [least, greatest].map(|&end| unit.to_user(end, false));
        let range = study.request.assume.outcome_range_or(observed);
        let estimate = |index: usize| {
            let (set, range) = (
                &nodes.interventions[index],
                range.map(|end| unit.to_standard(end)),
            );
            Estimate::new(&nested, values, &nodes.sampling.weights, set, range)
        };
        let versus = study
            .versus
            .as_ref()
            .map(|_| estimate(study.at.len()))
            .transpose()?;
        let (mut findings, mut share, mut unknown) = (query.findings()?, 0.0_f64, 0.0_f64);
        for (index, at) in study.at.iter().enumerate() {
            control.advance(0.5 + 0.5 * index as f64 / study.at.len() as f64)?;
            let mut estimate = estimate(index)?;
            versus.iter().for_each(|versus| estimate.subtract(versus));
            share = share.max(estimate.undetermined);
            unknown = unknown.max(estimate.unknown);
            findings
                .effects
                .push(estimate.effect(study, &nodes, outcome, at));
        }
        findings.assumptions.push(Assumption::SmoothRegressions);
        // Rounding leaves a trace of weight on rows that the intervention does not reach.
        if share > 1e-9 {
            let most = MOST_UNDETERMINED;
            findings
                .warnings
                .push(Warning::Undetermined { share, most });
        }
        if unknown > 0.0 {
            findings.assumptions.push(Assumption::UnseenWithin(range));
            findings
                .warnings
                .push(Warning::BeyondData { share: unknown });
        }
        let size = |(node, terms)| RegressionSize {
            of: query.graph.name(node).into(),
            terms,
        };
        findings.settings = vec![
            Setting::Adjustment(self.adjustment()),
            Setting::Regressions(nested.sizes().into_iter().map(size).collect()),
        ];
        Ok(Fitted::Done(findings))
    }
}
