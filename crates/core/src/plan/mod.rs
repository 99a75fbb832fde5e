//! From a request to a report: check it, pick a method, and run that method's tasks.

mod absorbing;
mod adjusting;
mod choice;
mod context;
mod differences;
mod features;
mod groups;
mod ladder;
mod logarithms;
mod reduce;
mod roles;
mod vacuous;
mod validate;

use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::control::Control;
use crate::data::study::Study;
use crate::data::table::{Summary, Table};
pub use crate::methods::Libtorch;
use crate::methods::discrete::Distribution;
use crate::methods::{Fitted, Search, pack, unpack};
use crate::notes::{Findings, Neighbour, Step};
use crate::report::wording;
use crate::spec::{Report, Request, Status};
use crate::{Error, Result};
use choice::Choice;
use context::Context;
use groups::Groups;
use logarithms::Logarithms;

/// A request that has passed every check that needs no rows, with the method that will answer it.
pub struct Plan {
    asked: Request,
    choice: Choice,
    rungs: Vec<(Step, Plan)>,
    libtorch: Option<&'static Libtorch>,
    /// Those used, logarithms included, and those of the dataset that they come from.
    columns: Vec<usize>,
    sources: Vec<usize>,
    logarithms: Logarithms,
    groups: Option<Groups>,
    cost: f64,
    rows: usize,
    /// What its estimator, or that of a rung, holds besides the data.
    working_bytes: u64,
}

/// How a job stands after [`Plan::prepare`].
#[derive(Debug)]
pub enum Stage {
    /// Nothing remains.
    Done {
        /// The answer.
        report: Box<Report>,
        /// A learned distribution, for [`Distribution::from_stored`].
        model: Option<Vec<u8>>,
    },
    /// Calls of [`Plan::solve`] remain.
    Split {
        /// All that they need.
        model: Vec<u8>,
        /// How many.
        tasks: usize,
    },
}

/// All that a job gives.
#[derive(Debug)]
pub struct Answer {
    /// The effects, and what they rest on.
    pub report: Report,
    /// For the `distribution` estimand, unless the data refute the graph.
    pub distribution: Option<Distribution>,
}

/// What `prepare` leaves for the later tasks.
#[derive(Serialize, Deserialize)]
struct Prepared<'a> {
    /// The [`Context`] and the [`Findings`] so far, as JSON, since postcard cannot read those back.
    draft: &'a str,
    model: &'a [u8],
}

impl Plan {
    /// Checks a request against a dataset's summary, and picks its method. Without `libtorch`, the
    /// searches and flows are refused.
    pub fn new(
        request: &Request,
        summary: &Summary,
        libtorch: Option<&'static Libtorch>,
    ) -> Result<Self> {
        let (logarithms, summary) = Logarithms::of(request, summary)?;
        let plan = Self::single(request, &summary, libtorch)?;
        Ok(Self {
            groups: Groups::of(&plan, &summary)?,
            sources: logarithms.sources(&plan.columns),
            logarithms,
            ..plan
        })
    }

    /// For a summary that has every column named, and all the rows as one group.
    fn single(
        request: &Request,
        summary: &Summary,
        libtorch: Option<&'static Libtorch>,
    ) -> Result<Self> {
        validate::request(request, summary)?;
        let choice = vacuous::choose_plainly(request, summary, libtorch)?;
        features::check(&choice.request, &*choice.estimator)?;
        let mut rungs = Vec::new();
        if request.sensitivity {
            let implied = reduce::implied_design(&choice.request);
            let design = implied.as_ref().unwrap_or(&choice.request);
            for (step, neighbour) in [
                ladder::neighbours(design, summary),
                ladder::repairs(&choice.request),
            ]
            .concat()
            {
                let alone = Request {
                    // That rung brings the robustness values with it.
                    sensitivity: step == Step::Adjustment,
                    ..neighbour
                };
                rungs.extend(Self::single(&alone, summary, None).map(|plan| {
                    (
                        step,
                        Self {
                            rungs: Vec::new(),
                            ..plan
                        },
                    )
                }));
            }
        }
        let of_rungs: f64 = (rungs
            .iter()
            .filter(|(step, _)| !matches!(step, Step::Without(_))))
        .map(|(_, plan)| plan.cost)
        .sum();
        let columns = choice.estimator.working_columns(&choice.request, summary);
        let working_bytes = choice.estimator.tables_in_memory(&choice.request, summary)
            + (summary.rows * columns * size_of::<f64>()) as u64;
        Ok(Self {
            asked: request.clone(),
            columns: roles::positions(&choice.request, summary)?,
            cost: choice.estimator.cost(&choice.request, summary) + of_rungs,
            rows: summary.rows,
            working_bytes: (rungs.iter().map(|(_, plan)| plan.working_bytes))
                .fold(working_bytes, u64::max),
            sources: Vec::new(),
            logarithms: Logarithms::default(),
            groups: None,
            rungs,
            choice,
            libtorch,
        })
    }

    /// The positions in the dataset of the columns that [`Plan::prepare`] needs.
    #[allow(clippy::misnamed_getters, reason = "callers know of no logarithms")]
    pub fn columns(&self) -> &[usize] {
        &self.sources
    }

    /// A rough figure for the job's CPU seconds.
    pub fn cost(&self) -> f64 {
        self.cost
    }

    /// A generous figure for the bytes of memory that one of the job's tasks holds at its peak.
    pub fn memory(&self) -> u64 {
        /// As stored, decoded, kept for the ladder, and standardised.
        const COPIES: u64 = 4;
        const FIXED: u64 = 8 << 20;
        let columns = COPIES * self.columns.len() as u64;
        FIXED + self.working_bytes + self.rows as u64 * columns * size_of::<f64>() as u64
    }

    /// The first task. `table` holds just [`Plan::columns`].
    pub fn prepare(&self, table: Table, control: &Control) -> Result<Stage> {
        self.compute(control, || {
            let table = self.logarithms.apply(&self.columns, table)?;
            if let Some(groups) = &self.groups {
                let report = Box::new(groups.answer(self, table, control)?);
                return Ok(Stage::Done {
                    report,
                    model: None,
                });
            }
            let for_rungs = (!self.rungs.is_empty()).then(|| table.clone());
            let study = Study::new(&self.choice.request, table)?;
            let context = Context::of(&study, control)?;
            let (mut findings, model) = match self.choice.estimator.fit(&study, control)? {
                Fitted::Done(findings) => (findings, None),
                Fitted::Learned(findings, distribution) => (findings, Some(pack(&distribution)?)),
                Fitted::Searching {
                    draft,
                    model,
                    tasks,
                } => {
                    let draft =
                        &serde_json::to_string(&(context, draft)).map_err(Error::internal)?;
                    let model = pack(&Prepared {
                        draft,
                        model: &model,
                    })?;
                    return Ok(Stage::Split { model, tasks });
                }
            };
            if let Some(table) = for_rungs {
                self.climb(&table, &mut findings, control)?;
            }
            let report = Box::new(self.finish(context, findings));
            Ok(Stage::Done { report, model })
        })
    }

    /// One of the tasks that [`Stage::Split`] asked for. They may run in any order, anywhere.
    pub fn solve(&self, model: &[u8], task: usize, control: &Control) -> Result<Vec<u8>> {
        self.compute(control, || {
            (self.search()?).solve(unpack::<Prepared>(model)?.model, task, control)
        })
    }

    /// Joins the outputs of the solve tasks, given in task order. Takes milliseconds.
    pub fn assemble(&self, model: &[u8], parts: &[Vec<u8>]) -> Result<Report> {
        self.compute(&Control::default(), || {
            let Prepared { draft, model } = unpack(model)?;
            let (context, draft) = serde_json::from_str(draft).map_err(Error::internal)?;
            Ok(self.finish(context, self.search()?.assemble(draft, model, parts)?))
        })
    }

    /// Runs the whole job in this process, its solve tasks on every core. `table` is the whole dataset.
    pub fn run(&self, table: &Table, control: &Control) -> Result<Answer> {
        let used = self.sources.iter().map(|&at| table.columns[at].clone());
        let columns = used.collect();
        let (report, model) = match self.prepare(Table { columns }, control)? {
            Stage::Done { report, model } => (*report, model),
            Stage::Split { model, tasks } => {
                let controls = control.split(tasks);
                let solves = controls.par_iter().enumerate().with_max_len(1);
                let parts = solves.map(|(task, control)| self.solve(&model, task, control));
                (
                    self.assemble(&model, &parts.collect::<Result<Vec<_>>>()?)?,
                    None,
                )
            }
        };
        let distribution = model
            .as_deref()
            .map(Distribution::from_stored)
            .transpose()?;
        Ok(Answer {
            report,
            distribution,
        })
    }

    /// Solves the rungs that other methods answer. `table` holds [`Plan::columns`].
    fn climb(&self, table: &Table, findings: &mut Findings, control: &Control) -> Result<()> {
        let is_rejected = (findings.effects.iter()).any(|e| e.status == Status::Rejected);
        for (step, plan) in &self.rungs {
            // The compliers' effect rests on the design too.
            let is_refuted = is_rejected && self.choice.request.assume.is_empty();
            if matches!(step, Step::Without(_)) && !is_rejected
                || *step == Step::Compliers && is_refuted
            {
                continue;
            }
            let own = self
                .columns
                .iter()
                .zip(&table.columns)
                .filter(|(at, _)| plan.columns.contains(at));
            let columns = own.map(|(_, column)| column.clone()).collect();
            match plan.prepare(Table { columns }, control) {
                Ok(Stage::Done { report, .. }) => {
                    let request = Request {
                        sensitivity: true,
                        ..plan.asked.clone()
                    };
                    let stronger = ladder::strongest_covariate(&request, &report);
                    findings.robustness = findings.robustness.take().or(report.robustness);
                    findings.ladder.push(Neighbour {
                        step: *step,
                        request,
                        effects: report.effects,
                    });
                    findings.ladder.extend(stronger);
                }
                Ok(Stage::Split { .. }) | Err(Error::Field { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn search(&self) -> Result<&dyn Search> {
        (self.choice.estimator.search())
            .ok_or_else(|| Error::internal("this method has no solve tasks"))
    }

    fn finish(&self, context: Context, mut findings: Findings) -> Report {
        let Choice {
            request,
            estimator,
            route,
        } = &self.choice;
        context.add_to(&mut findings);
        context.completed(Report {
            method: estimator.name().into(),
            version: env!("CARGO_PKG_VERSION").into(),
            ..wording::report(&self.asked, request, route.as_ref(), findings)
        })
    }

    /// Runs one task. libtorch reports its errors by panicking, so a panic becomes an error here.
    fn compute<T>(&self, control: &Control, task: impl FnOnce() -> Result<T>) -> Result<T> {
        self.libtorch.inspect(|libtorch| (libtorch.enter_thread)());
        catch_unwind(AssertUnwindSafe(|| control.govern(task)))
            .unwrap_or_else(|_| Err(Error::internal("the computation panicked")))
    }
}

/// Answers a request about a table in memory, by any method that needs no libtorch.
pub fn bounds(request: &Request, table: &Table) -> Result<Answer> {
    Plan::new(request, &Summary::of(table), None)?.run(table, &Control::default())
}
