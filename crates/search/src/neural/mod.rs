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
mod models;
mod objective;
mod points;
mod rounds;

mod best_fit;
mod moments;
mod prepare;
mod program;
mod response;
mod thinning;
mod unbounded;
mod whitening;

use itertools::Itertools;

use causal_bounds_core::Result;
use causal_bounds_core::control::Control;
use causal_bounds_core::data::study::{Study, count_interventions};
use causal_bounds_core::data::table::Summary;
use causal_bounds_core::methods::{Accepted, Estimator, Fitted, Search, pack, unpack};
use causal_bounds_core::notes::Findings;
use causal_bounds_core::spec::{Method, NeuralSettings, Request};

use search::Outcome;

/// CPU seconds of one step of one problem, for each point that it reads.
const SECONDS_PER_POINT: f64 = 1e-7;
/// Most searches settle within this many rounds.
const USUAL_ROUNDS: usize = 20;

struct Neural {
    settings: NeuralSettings,
    seed: u64,
}

pub fn accept(request: &Request, summary: &Summary) -> Accepted {
    let settings = match request.method {
        Method::Neural(settings) => settings,
        _ => NeuralSettings::default(),
    };
    validate::validate(request, &settings, summary)?;
    let seed = request.seed;
    Ok(Box::new(Neural { settings, seed }))
}

impl Estimator for Neural {
    fn name(&self) -> &'static str {
        "neural"
    }

    fn cost(&self, request: &Request, summary: &Summary) -> f64 {
        let settings = self.settings;
        let problems = 2 * count_interventions(request, summary) * settings.restarts;
        let steps = settings.rounds.min(USUAL_ROUNDS) * settings.steps_per_round;
        let points = settings.support_points.min(summary.rows) + rounds::BATCH;
        0.5 + (problems * steps * points) as f64 * SECONDS_PER_POINT
    }

    fn fit(&self, study: &Study, control: &Control) -> Result<Fitted> {
        let settings = self.settings;
        let thinned = thinning::thinned(study);
        let (mut program, choices) =
            prepare::prepare(thinned.as_ref().unwrap_or(study), &settings, control)?;
        let draft = report::draft(study, &settings, &program, &choices);
        let gap = entry::enter(&mut program, study.request.seed, control)?;
        if gap > 0.0 {
            return Ok(Fitted::Done(report::infeasible(draft, gap)));
        }
        let tasks = tasks::count(&program, settings.restarts);
        let model = pack(&program)?;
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

impl Search for Neural {
    fn solve(&self, model: &[u8], task: usize, control: &Control) -> Result<Vec<u8>> {
        let (program, settings) = (unpack(model)?, &self.settings);
        let problems = tasks::problems(&program, settings.restarts, task);
        pack(&search::search(
            &program, &problems, settings, self.seed, control,
        )?)
    }

    fn assemble(&self, draft: Findings, model: &[u8], parts: &[Vec<u8>]) -> Result<Findings> {
        let parts = parts.iter().map(|part| unpack::<Vec<Outcome>>(part));
        let outcomes: Vec<Outcome> = parts.flatten_ok().try_collect()?;
        Ok(report::finish(draft, &unpack(model)?, &outcomes))
    }
}
