//! What each kind of task loads and computes.

use rayon::prelude::*;

use crate::Error;
use crate::analysis::{Plan, Stage};
use crate::control::Control;
use crate::store::{Output, Step, Store, StoreError, Task};
use crate::table::{Column, Table, Values};

#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error(transparent)]
    Analysis(#[from] Error),
    #[error(transparent)]
    Store(#[from] StoreError),
}

pub(super) async fn run(store: &Store, task: &Task, control: &Control) -> Result<Output, Fault> {
    let (request, dataset) = store.question(task).await?;
    let (plan, dataset) =
        compute(move || Ok((Plan::new(&request, &dataset.summary)?, dataset))).await?;
    let control = control.clone();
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
                    Stage::Done { report, model } => Output::Done { report, model },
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
            let report = Box::new(compute(move || plan.assemble(&model, &parts)).await?);
            Ok(Output::Done {
                report,
                model: None,
            })
        }
    }
}

async fn compute<T: Send + 'static>(
    work: impl FnOnce() -> crate::Result<T> + Send + 'static,
) -> Result<T, Fault> {
    let span = tracing::Span::current();
    let result = tokio::task::spawn_blocking(move || span.in_scope(work)).await;
    Ok(result.map_err(Error::internal)??)
}
