//! What each kind of task loads and computes.

use rayon::prelude::*;
use tokio_util::sync::CancellationToken;

use super::Pool;
use crate::analysis::{Plan, Stage};
use crate::control::Control;
use crate::spec::Report;
use crate::store::{Dataset, Output, Step, Store, StoreError, Task};
use crate::table::{Column, Table, Values};
use crate::{Error, memory};

#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error(transparent)]
    Analysis(#[from] Error),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Pool {
    /// Plans the task's job, waits for the memory that it needs, and computes.
    pub(super) async fn step(
        &self,
        task: &Task,
        control: &Control,
        stopped: &CancellationToken,
    ) -> Result<Output, Fault> {
        let (request, dataset) = self.store.question(task).await?;
        let (plan, dataset) =
            compute(move || Ok((Plan::new(&request, &dataset.summary)?, dataset))).await?;
        memory::check_job(plan.memory(), self.memory.limit())?;
        let turn = stopped.run_until_cancelled(self.memory.reserve(plan.memory()));
        let _reservation = turn.await.ok_or(Error::Stopped)?;
        run(&self.store, task, plan, dataset, control.clone()).await
    }
}

async fn run(
    store: &Store,
    task: &Task,
    plan: Plan,
    dataset: Dataset,
    control: Control,
) -> Result<Output, Fault> {
    let model = async || -> Result<Vec<u8>, Fault> {
        let model = store.model(&task.job).await?;
        Ok(model.ok_or(StoreError::Broken("the job's model is gone".into()))?)
    };
    match task.step {
        Step::Prepare => {
            let encoded = store.columns(&dataset.id, plan.columns()).await?;
            compute(move || {
                let decode = |(&position, bytes): (&usize, Vec<u8>)| {
                    Ok(Column {
                        name: dataset.summary.columns[position].name.clone(),
                        values: Values::decode(&bytes)?,
                    })
                };
                let columns = plan.columns().par_iter().zip(encoded).map(decode);
                let columns = columns.collect::<crate::Result<_>>()?;
                Ok(match plan.prepare(Table { columns }, &control)? {
                    Stage::Done { report, model } => done(&report, model)?,
                    Stage::Split { model, tasks } => Output::Split {
                        model,
                        solves: tasks,
                    },
                })
            })
            .await
        }
        Step::Solve(number) => {
            let model = model().await?;
            compute(move || plan.solve(&model, number, &control).map(Output::Solved)).await
        }
        Step::Assemble => {
            let (model, parts) = (model().await?, store.solutions(&task.job).await?);
            compute(move || done(&plan.assemble(&model, &parts)?, None)).await
        }
    }
}

/// The JSON is written here, so that no transaction waits for it.
fn done(report: &Report, model: Option<Vec<u8>>) -> crate::Result<Output> {
    let report = serde_json::to_string(report).map_err(Error::internal)?;
    Ok(Output::Done { report, model })
}

async fn compute<T: Send + 'static>(
    work: impl FnOnce() -> crate::Result<T> + Send + 'static,
) -> Result<T, Fault> {
    let span = tracing::Span::current();
    let result = tokio::task::spawn_blocking(move || span.in_scope(work)).await;
    Ok(result.map_err(Error::internal)??)
}
