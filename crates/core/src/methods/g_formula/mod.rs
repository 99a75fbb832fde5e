//! The `identified` method, Robins's g-formula: a point and an interval for an effect that the graph determines, when
//! some columns are continuous.
//!
//! The ID formula is read as a simulation. Each conditional in it is a flexible regression,
//! individuals are drawn through them, and a jackknife repeats the whole.

mod report;

mod bands;
mod fitter;
mod law;
mod population;
mod recipe;
mod regression;
mod terms;

use crate::Result;
use crate::algebra::matrix::dot;
use crate::control::Control;
use crate::data::study::{Study, count_interventions};
use crate::data::table::Summary;
use crate::graph::query::Query;
use crate::methods::nodes::{Capacity, Nodes};
use crate::methods::{Estimator, Fitted};
use crate::random::stream;
use crate::spec::Request;
use crate::threads;
use fitter::Fitter;
use law::Law;
use population::{Donors, Population};
use recipe::Recipe;

const CAPACITY: Capacity = Capacity {
    method: "identified",
    variables: 300,
    interventions: 1_000,
};

pub struct GFormula {
    query: Query,
    recipe: Recipe,
}

/// The mean outcome under one intervention, in standard units.
struct Estimate {
    replicates: Vec<f64>,
    /// See [`Population::undetermined`].
    undetermined: f64,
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
        let passes = if recipe.adjustment.is_some() { 3 } else { 33 };
        let draws = (2 * summary.rows).min(65_536) * passes * count_interventions(request, summary);
        inputs * (summary.rows as f64 * 5e-7 + draws as f64 * 2e-8)
    }

    fn fit(&self, study: &Study, control: &Control) -> Result<Fitted> {
        let Self { query, recipe } = self;
        let nodes = Nodes::of(study, query, &recipe.used(query))?;
        let mut fitter = Fitter {
            nodes: &nodes,
            outcome: query.outcomes[0],
            rng: stream(study.request.seed, "identified", &[]),
            control,
            terms: Vec::new(),
            changing: Vec::new(),
        };
        let laws = fitter.fit(&recipe.steps)?;
        let donors = Donors::draw(&nodes, &mut fitter.rng);
        let outcome = nodes.spans[fitter.outcome].start;
        let mut start = nodes.values.select_columns(&donors.rows);
        let replicates = 0..=nodes.groups.members.len();
        let mut estimates = Vec::new();
        for (index, intervention) in nodes.interventions.iter().enumerate() {
            control.advance(index as f64 / nodes.interventions.len() as f64)?;
            (intervention.iter())
                .for_each(|&(variable, value)| start.row_mut(variable).fill(value));
            // A single regression sees the same points in every replicate.
            estimates.push(if let [Law::Fitted(only)] = laws.as_slice() {
                let points = start.select_rows(only.context.iter().copied());
                let outcomes = only.mean.predict_all(&points, control)?;
                let mean = |r| dot(outcomes.row(r), &population::normalised(donors.weights(r)));
                Estimate {
                    replicates: replicates.clone().map(mean).collect(),
                    undetermined: only.mean.undetermined(&points, control)?,
                }
            } else {
                let simulated = threads::each(replicates.clone().count(), |replicate| {
                    let mut population = Population::new(start.clone(), &donors, replicate);
                    law::draw(&laws, &mut population, control)?;
                    let mean = dot(population.values.row(outcome), &population.weights());
                    Ok((mean, population.undetermined))
                })?;
                Estimate {
                    undetermined: simulated[0].1,
                    replicates: simulated.into_iter().map(|(mean, _)| mean).collect(),
                }
            });
        }
        report::report(study, self, &fitter, estimates).map(Fitted::Done)
    }
}
