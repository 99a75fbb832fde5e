//! The `discrete` method: for tables of categories, a point where the graph identifies the effect,
//! bounds where it does not, or a whole interventional distribution.

mod bounds;
mod circuit;
mod effects;
mod independence;
mod laws;
mod learn;
mod limit;
mod plug_in;
mod routes;
mod sample;
mod target;
mod validate;
mod wording;

pub use learn::{Distribution, Generator};

use crate::Result;
use crate::control::Control;
use crate::engine::{Engine, Stage, pack};
use crate::query::{Query, identification, premises};
use crate::spec::{DiscreteSettings, Estimand, Method, Report, Request};
use crate::study::{Study, count_interventions};
use crate::table::Summary;
use routes::Routes;
use sample::Sample;

/// The method, as `analysis` runs it.
pub struct Discrete;

impl Engine for Discrete {
    fn name(&self) -> &'static str {
        "discrete"
    }

    fn validate(&self, request: &Request, summary: &Summary) -> Result<()> {
        steps(request, summary).map(drop)
    }

    fn cost(&self, request: &Request, summary: &Summary) -> f64 {
        steps(request, summary).unwrap_or_default() * 3e-9
    }

    fn prepare(&self, study: &Study, control: &Control) -> Result<Stage> {
        let request = study.request;
        let query = Query::new(request)?;
        let sample = Sample::new(study, &query.graph)?;
        let mut report = Report {
            assumptions: premises(request, &query),
            ..Report::default()
        };
        identification(&query, &mut report)?;
        let settings = match &request.method {
            Method::Discrete(settings) => settings.clone(),
            _ => DiscreteSettings::default(),
        };
        let refuted = settings.test_independences
            && independence::refute(&query.graph, &sample, request, &mut report, control)?;
        (report.settings).insert(
            "test_independences".into(),
            settings.test_independences.into(),
        );
        let model = match request.estimand {
            Estimand::Distribution { .. } if refuted => {
                report.warnings.push("No distribution was learned. Add the missing edges, or set `method.test_independences` to false to learn from this graph all the same.".into());
                None
            }
            Estimand::Distribution { .. } => Some(pack(&learn::fit(
                request,
                &query,
                &sample,
                &mut report,
                control,
            )?)?),
            _ => {
                effects::estimate(study, &query, &sample, refuted, &mut report, control)?;
                None
            }
        };
        let report = Box::new(report);
        Ok(Stage::Done { report, model })
    }
}

/// Checks everything that needs no rows, table sizes included, and counts the job's steps roughly.
fn steps(request: &Request, summary: &Summary) -> Result<f64> {
    let query = Query::new(request)?;
    let sizes = validate::check(request, &query, summary)?;
    let reading = (summary.rows * sizes.len()) as f64;
    if matches!(request.estimand, Estimand::Distribution { .. }) {
        return Ok(10.0 * (reading + learn::plan(&query, &sizes)?.circuit.work() as f64));
    }
    let routes = Routes::new(request, &query, &sizes)?;
    for layout in &routes.programs {
        validate::orders(layout, &query, summary)?;
    }
    let each = routes.steps(&sizes, summary.rows);
    Ok(10.0 * reading + each * count_interventions(request, summary) as f64)
}

/// How often a true graph may be rejected. It is small, since each rejection costs coverage.
fn test_level(request: &Request) -> f64 {
    (1.0 - request.confidence) / 20.0
}
