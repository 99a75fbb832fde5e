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

use super::learning::Run;
use super::nodes::{Limits, Nodes};
use crate::control::Control;
use crate::engine::{Drafted, Engine, Stage, pack, unpack};
use crate::query::Query;
use crate::spec::{GenerativeSettings, Method, Report, Request};
use crate::study::{Study, count_interventions};
use crate::table::Summary;
use crate::{Result, refuse};
use program::Program;

const LIMITS: Limits = Limits {
    method: "generative",
    variables: 16,
    interventions: 100,
};
/// CPU seconds of one step of one problem.
const SECONDS_PER_STEP: f64 = 5e-4;

pub struct Generative;

type Stored = Drafted<Program>;

fn settings(request: &Request) -> GenerativeSettings {
    match request.method {
        Method::Generative(settings) => settings,
        _ => GenerativeSettings::default(),
    }
}

impl Engine for Generative {
    fn name(&self) -> &'static str {
        LIMITS.method
    }

    fn validate(&self, request: &Request, summary: &Summary) -> Result<()> {
        let settings = settings(request);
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
        let query = Query::new(request)?;
        LIMITS.check(request, summary, &query, &layout::used(&query))
    }

    fn cost(&self, request: &Request, summary: &Summary) -> f64 {
        let settings = settings(request);
        let problems = 2 * count_interventions(request, summary) * settings.restarts;
        let steps = problems * settings.rounds * settings.steps_per_round;
        2.0 + summary.rows as f64 * 3e-6 + steps as f64 * SECONDS_PER_STEP
    }

    fn prepare(&self, study: &Study, control: &Control) -> Result<Stage> {
        let (request, query) = (study.request, Query::new(study.request)?);
        let nodes = Nodes::of(study, &query, &layout::used(&query))?;
        let mut program = Program::new(
            &query,
            &nodes,
            study.versus.is_some(),
            request.seed,
            control,
        )?;
        let distance = program.fit(control)?;
        let draft = report::draft(study, &query, &program, distance)?;
        if distance > 1.0 {
            return Ok(Stage::done(draft));
        }
        let tasks = search::tasks(&program, &settings(request));
        Drafted::split(program, &draft, tasks)
    }

    fn solve(
        &self,
        request: &Request,
        model: &[u8],
        task: usize,
        control: &Control,
    ) -> Result<Vec<u8>> {
        let program = unpack::<Stored>(model)?.program;
        pack(&search::search(
            &program,
            &settings(request),
            task,
            control,
        )?)
    }

    fn assemble(&self, _request: &Request, model: &[u8], parts: &[Vec<u8>]) -> Result<Report> {
        let draft = unpack::<Stored>(model)?.draft()?;
        let parts = parts.iter().map(|part| unpack::<Vec<(usize, Run)>>(part));
        Ok(report::finish(draft, parts.flatten_ok().try_collect()?))
    }
}
