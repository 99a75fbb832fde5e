//! The `neural` method: Algorithm 1 of Padh et al. (2023), Stochastic Causal Programming.
//!
//! `prepare` fits a `Program` with one feasible model in it. Each task then pushes a
//! stack of models away from that one, and keeps as much of each move as all the rows allow.

mod report;
mod validate;

mod entry;
mod search;
mod tasks;

mod assumptions;
mod constraints;
mod descent;
mod models;
mod objective;
mod points;

mod best_fit;
mod moments;
mod prepare;
mod program;
mod response;
mod thinning;
mod unbounded;
mod whitening;

use itertools::Itertools;

use crate::Result;
use crate::control::Control;
use crate::engine::{Drafted, Engine, Stage, pack, unpack};
use crate::spec::{Method, NeuralSettings, Report, Request};
use crate::study::{Study, count_interventions};
use crate::table::Summary;
use program::Program;
use search::Outcome;

/// CPU seconds of one step of one problem, for each point that it reads.
const SECONDS_PER_POINT: f64 = 1e-7;
/// Most searches settle within this many rounds.
const USUAL_ROUNDS: usize = 60;

pub struct Neural;

type Stored = Drafted<Program>;

fn settings(request: &Request) -> NeuralSettings {
    match request.method {
        Method::Neural(settings) => settings,
        _ => NeuralSettings::default(),
    }
}

impl Engine for Neural {
    fn name(&self) -> &'static str {
        "neural"
    }

    fn validate(&self, request: &Request, summary: &Summary) -> Result<()> {
        validate::validate(request, &settings(request), summary)
    }

    fn cost(&self, request: &Request, summary: &Summary) -> f64 {
        let settings = settings(request);
        let problems = 2 * count_interventions(request, summary) * settings.restarts;
        let steps = settings.rounds.min(USUAL_ROUNDS) * settings.steps_per_round;
        let points = settings.support_points.min(summary.rows) + descent::BATCH;
        0.5 + (problems * steps * points) as f64 * SECONDS_PER_POINT
    }

    fn prepare(&self, study: &Study, control: &Control) -> Result<Stage> {
        let settings = settings(study.request);
        let thinned = thinning::thinned(study);
        let (mut program, findings) =
            prepare::prepare(thinned.as_ref().unwrap_or(study), &settings, control)?;
        let draft = report::draft(study, &settings, &program, &findings);
        let gap = entry::enter(&mut program, study.request.seed, control)?;
        if gap > 0.0 {
            return Ok(Stage::done(report::infeasible(draft, gap)));
        }
        let tasks = tasks::count(&program, settings.restarts);
        Drafted::split(program, &draft, tasks)
    }

    fn solve(
        &self,
        request: &Request,
        model: &[u8],
        task: usize,
        control: &Control,
    ) -> Result<Vec<u8>> {
        let (program, settings) = (unpack::<Stored>(model)?.program, settings(request));
        let problems = tasks::problems(&program, settings.restarts, task);
        pack(&search::search(
            &program,
            &problems,
            &settings,
            request.seed,
            control,
        )?)
    }

    fn assemble(&self, _request: &Request, model: &[u8], parts: &[Vec<u8>]) -> Result<Report> {
        let stored: Stored = unpack(model)?;
        let draft = stored.draft()?;
        let parts = parts.iter().map(|part| unpack::<Vec<Outcome>>(part));
        let outcomes: Vec<Outcome> = parts.flatten_ok().try_collect()?;
        Ok(report::finish(draft, &stored.program, &outcomes))
    }
}
