//! The `generative` method: Appendix B of Padh et al. (2023), Stochastic Causal Programming.
//!
//! `prepare` fits one generative model of the graph to the data. Each task then pushes copies of it
//! towards the least and greatest effect, keeping them as close to the data as chance allows.

mod report;
mod search;

mod program;

mod kernel;
mod layout;
mod models;

use itertools::Itertools;

use crate::learning::Run;
use causal_bounds_core::control::Control;
use causal_bounds_core::data::study::{Study, count_interventions};
use causal_bounds_core::data::table::Summary;
use causal_bounds_core::graph::query::Query;
use causal_bounds_core::methods::nodes::{Capacity, Nodes};
use causal_bounds_core::methods::{Accepted, Estimator, Fitted, Search, pack, unpack};
use causal_bounds_core::notes::Findings;
use causal_bounds_core::spec::{GenerativeSettings, Method, Request};
use causal_bounds_core::{Result, refuse};
use program::Program;

const CAPACITY: Capacity = Capacity {
    method: "generative",
    variables: 16,
    interventions: 100,
    beliefs: &[],
};
/// CPU seconds of one step of one problem.
const SECONDS_PER_STEP: f64 = 5e-4;

struct Generative {
    settings: GenerativeSettings,
    query: Query,
}

pub fn accept(request: &Request, summary: &Summary, query: Query) -> Accepted {
    let settings = match request.method {
        Method::Generative(settings) => settings,
        _ => GenerativeSettings::default(),
    };
    let counts = [
        ("restarts", settings.restarts, 20),
        ("rounds", settings.rounds, 1000),
        ("steps_per_round", settings.steps_per_round, 1000),
    ];
    for (name, count, most) in counts {
        if !(1..=most).contains(&count) {
            refuse!(format!("method.{name}"), "must be from 1 to {most}");
        }
    }
    CAPACITY.check(request, summary, &query, &layout::used(&query))?;
    Ok(Box::new(Generative { settings, query }))
}

impl Estimator for Generative {
    fn name(&self) -> &'static str {
        CAPACITY.method
    }

    fn cost(&self, request: &Request, summary: &Summary) -> f64 {
        let settings = self.settings;
        let problems = 2 * count_interventions(request, summary) * settings.restarts;
        let steps = problems * settings.rounds * settings.steps_per_round;
        2.0 + summary.rows as f64 * 3e-6 + steps as f64 * SECONDS_PER_STEP
    }

    fn fit(&self, study: &Study, control: &Control) -> Result<Fitted> {
        let (query, seed) = (&self.query, study.request.seed);
        let nodes = Nodes::of(study, query, &layout::used(query))?;
        let mut program = Program::new(query, &nodes, study.versus.is_some(), seed, control)?;
        let distance = program.fit(control)?;
        let draft = report::draft(study, self, &program, distance)?;
        if distance > 1.0 {
            return Ok(Fitted::Done(draft));
        }
        let (model, tasks) = (pack(&program)?, search::tasks(&program, &self.settings));
        Ok(Fitted::Searching {
            draft,
            model,
            tasks,
        })
    }

    fn search(&self) -> Option<&dyn Search> {
        Some(self)
    }
}

impl Search for Generative {
    fn solve(&self, model: &[u8], task: usize, control: &Control) -> Result<Vec<u8>> {
        pack(&search::search(
            &unpack(model)?,
            &self.settings,
            task,
            control,
        )?)
    }

    fn assemble(&self, draft: Findings, _: &[u8], parts: &[Vec<u8>]) -> Result<Findings> {
        let parts = parts.iter().map(|part| unpack::<Vec<(usize, Run)>>(part));
        Ok(report::finish(draft, parts.flatten_ok().try_collect()?))
    }
}
