//! The `discrete` method: for tables of categories, a point where the graph identifies the effect,
//! bounds where it does not, or a whole interventional distribution.

mod bounds;
mod circuit;
mod effects;
mod errors;
mod independence;
mod laws;
mod learn;
mod limit;
mod notes;
mod plug_in;
mod routes;
mod sample;
mod target;
mod validate;

pub use learn::{Distribution, Generator};

use crate::Result;
use crate::control::Control;
use crate::data::study::{Study, count_interventions};
use crate::data::table::Summary;
use crate::graph::query::Query;
use crate::methods::{Estimator, Fitted};
use crate::notes::{Assumption, Setting, Warning};
use crate::spec::{DiscreteSettings, Estimand, Method, Request};
use routes::Routes;
use sample::Sample;

#[doc(hidden)]
pub struct Discrete {
    query: Query,
    steps: f64,
}

impl Discrete {
    pub fn new(request: &Request, summary: &Summary, query: Query) -> Result<Self> {
        let steps = steps(request, summary, &query)?;
        Ok(Self { query, steps })
    }
}

impl Estimator for Discrete {
    fn name(&self) -> &'static str {
        "discrete"
    }

    fn cost(&self, _: &Request, _: &Summary) -> f64 {
        self.steps * 3e-9
    }

    fn fit(&self, study: &Study, control: &Control) -> Result<Fitted> {
        let (request, query) = (study.request, &self.query);
        let sample = Sample::new(study, &query.graph)?;
        let mut findings = query.findings()?;
        findings.assumptions.push(Assumption::StatedOfIndividuals);
        let tests = match &request.method {
            Method::Discrete(settings) => settings.test_independences,
            _ => DiscreteSettings::default().test_independences,
        };
        findings.settings.push(Setting::TestIndependences(tests));
        let refuted =
            tests && independence::refute(&query.graph, &sample, request, &mut findings, control)?;
        match request.estimand {
            Estimand::Distribution { .. } if refuted => {
                findings.warnings.push(Warning::NoDistribution)
            }
            Estimand::Distribution { .. } => {
                let distribution = learn::fit(request, query, &sample, &mut findings, control)?;
                return Ok(Fitted::Learned(findings, distribution));
            }
            _ => effects::estimate(study, query, &sample, refuted, &mut findings, control)?,
        }
        Ok(Fitted::Done(findings))
    }
}

/// Checks everything that needs no rows, table sizes included, and counts the job's steps roughly.
fn steps(request: &Request, summary: &Summary, query: &Query) -> Result<f64> {
    let sizes = validate::check(request, query, summary)?;
    let reading = (summary.rows * sizes.len()) as f64;
    if matches!(request.estimand, Estimand::Distribution { .. }) {
        return Ok(10.0 * (reading + learn::plan(query, &sizes)?.circuit.work() as f64));
    }
    let routes = Routes::new(request, query, &sizes)?;
    for layout in &routes.programs {
        validate::orders(layout, query, summary)?;
    }
    let each = routes.steps(&sizes, summary.rows);
    Ok(10.0 * reading + each * count_interventions(request, summary) as f64)
}

/// How often a true graph may be rejected. It is small, since each rejection costs coverage.
fn test_level(request: &Request) -> f64 {
    (1.0 - request.confidence) / 20.0
}
