//! From a request to a report: check it, pick a method, and run that method's tasks.

mod choice;
mod context;
mod reduce;
mod roles;
mod validate;

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::{Deserialize, Serialize};

use crate::continuous::runtime;
use crate::control::{Control, Device};
pub use crate::engine::Stage;
use crate::engine::{Engine, pack, unpack};
use crate::spec::{Report, Request};
use crate::study::Study;
use crate::table::{Summary, Table};
use crate::threads;
use crate::{Error, Result};
use context::Context;

/// A request that has passed every check that needs no rows.
pub struct Plan {
    /// As the method sees it: a graph may have been reduced to a simpler design.
    request: Request,
    engine: &'static dyn Engine,
    route: Option<String>,
    columns: Vec<usize>,
    cost: f64,
}

/// What `prepare` leaves for the later tasks.
#[derive(Serialize, Deserialize)]
struct Prepared<'a> {
    context_json: &'a str,
    model: &'a [u8],
}

impl Plan {
    /// Checks a request against a dataset's summary, and picks its method.
    pub fn new(request: &Request, summary: &Summary) -> Result<Self> {
        validate::request(request, summary)?;
        let choice::Choice {
            request,
            engine,
            route,
        } = choice::choose(request, summary)?;
        engine.validate(&request, summary)?;
        Ok(Self {
            columns: roles::positions(&request, summary)?,
            cost: engine.cost(&request, summary),
            request,
            engine,
            route,
        })
    }

    /// The positions in the dataset of the columns that [`Plan::prepare`] needs.
    pub fn columns(&self) -> &[usize] {
        &self.columns
    }

    /// A rough figure for the job's CPU seconds.
    pub fn cost(&self) -> f64 {
        self.cost
    }

    /// The first task. `table` holds just [`Plan::columns`].
    pub fn prepare(&self, table: Table, control: &Control) -> Result<Stage> {
        compute(|| {
            let study = Study::new(&self.request, table)?;
            let (stage, context) = threads::both(
                || self.engine.prepare(&study, control),
                || Context::of(&study, control),
            );
            let context = context?;
            Ok(match stage? {
                Stage::Done { report, model } => Stage::Done {
                    report: Box::new(self.finish(context, *report)),
                    model,
                },
                Stage::Split { model, tasks } => {
                    let context_json = serde_json::to_string(&context).map_err(Error::internal)?;
                    Stage::Split {
                        model: pack(&Prepared {
                            context_json: &context_json,
                            model: &model,
                        })?,
                        tasks,
                    }
                }
            })
        })
    }

    /// One of the tasks that [`Stage::Split`] asked for. They may run in any order, anywhere.
    pub fn solve(&self, model: &[u8], task: usize, control: &Control) -> Result<Vec<u8>> {
        compute(|| {
            self.engine.solve(
                &self.request,
                unpack::<Prepared>(model)?.model,
                task,
                control,
            )
        })
    }

    /// Joins the outputs of the solve tasks, given in task order. Takes milliseconds.
    pub fn assemble(&self, model: &[u8], parts: &[Vec<u8>]) -> Result<Report> {
        compute(|| {
            let prepared: Prepared = unpack(model)?;
            let context = serde_json::from_str(prepared.context_json).map_err(Error::internal)?;
            Ok(self.finish(
                context,
                self.engine.assemble(&self.request, prepared.model, parts)?,
            ))
        })
    }

    fn finish(&self, context: Context, report: Report) -> Report {
        Report {
            method: self.engine.name().into(),
            route: self.route.clone(),
            version: env!("CARGO_PKG_VERSION").into(),
            ..context.added_to(report)
        }
    }
}

/// Runs one task. libtorch reports its errors by panicking, so a panic becomes an error here.
fn compute<T>(task: impl FnOnce() -> Result<T>) -> Result<T> {
    runtime::enter_thread();
    catch_unwind(AssertUnwindSafe(task))
        .unwrap_or_else(|_| Err(Error::internal("the computation panicked")))
}

/// Fails when this machine or build cannot use `device`.
pub fn check_device(device: Device) -> Result<()> {
    runtime::torch_device(device).map(drop)
}

/// Runs a whole job in this process, its solve tasks on every core. `control` follows the whole.
pub fn run(
    request: &Request,
    table: &Table,
    summary: &Summary,
    control: &Control,
) -> Result<Report> {
    use rayon::prelude::*;

    let plan = Plan::new(request, summary)?;
    let columns = plan
        .columns()
        .iter()
        .map(|&position| table.columns[position].clone())
        .collect();
    match plan.prepare(Table { columns }, control)? {
        Stage::Done { report, .. } => Ok(*report),
        Stage::Split { model, tasks } => {
            let controls = control.split(tasks);
            let solves = controls.par_iter().enumerate().with_max_len(1);
            let parts: Result<Vec<_>> = solves
                .map(|(task, control)| plan.solve(&model, task, control))
                .collect();
            plan.assemble(&model, &parts?)
        }
    }
}
