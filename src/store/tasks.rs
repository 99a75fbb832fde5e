//! The queue. Every write by a worker names its lease, so one that lost its task changes nothing.

use std::time::Duration;

use sqlx::any::AnyArguments;
use sqlx::query::Query;
use sqlx::{Any, AnyConnection};

use super::{
    Dataset, Failure, JobStatus, Result, Store, StoreError, blobs, milliseconds, promptly,
};
use crate::spec::Request;

/// A job's model lies before the outputs of its solves, which are parts 0, 1, ….
pub(super) const MODEL_PART: i64 = -1;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Prepare,
    Solve(usize),
    Assemble,
}

impl Step {
    pub(super) fn code(self) -> i64 {
        match self {
            Self::Prepare => -1,
            Self::Assemble => -2,
            Self::Solve(number) => number as i64,
        }
    }

    fn from_code(code: i64) -> Self {
        match code {
            -1 => Self::Prepare,
            -2 => Self::Assemble,
            number => Self::Solve(number as usize),
        }
    }
}

/// A task under lease.
#[derive(Debug, Clone)]
pub struct Task {
    lease: i64,
    cost: f64,
    due: i64,
    pub job: String,
    pub owner: String,
    pub step: Step,
    /// Counts from 1, leaving out attempts that were handed back.
    pub attempt: u32,
}

/// Which tasks a worker will take.
#[derive(Debug, Clone, Copy)]
pub struct Wanted<'a> {
    /// Owners take turns, in order of name.
    pub after_owner: &'a str,
    /// Of the whole job, in CPU seconds.
    pub max_cost: f64,
    pub retries: bool,
}

/// What a task came to.
#[derive(Debug)]
pub enum Output {
    Done {
        /// As JSON.
        report: String,
        model: Option<Vec<u8>>,
    },
    Split {
        model: Vec<u8>,
        solves: usize,
    },
    Solved(Vec<u8>),
    Failed(Failure),
}

impl Output {
    fn bytes(&self) -> usize {
        match self {
            Self::Done { report, model } => report.len() + model.as_ref().map_or(0, Vec::len),
            Self::Split { model: bytes, .. } | Self::Solved(bytes) => bytes.len(),
            Self::Failed(_) => 0,
        }
    }
}

impl Store {
    /// Leases the next owner's most pressing task.
    pub async fn claim(&self, wanted: Wanted<'_>, lease: Duration) -> Result<Option<Task>> {
        const FIRST_FREE: &str = "lease_until < {now} AND cost <= $2 AND attempts <= $3
            ORDER BY owner, due, id LIMIT 1 {skip_locked}";
        let claim = sqlx::query_as(self.dialect.sql(&[
            "UPDATE tasks SET lease = lease + 1, attempts = attempts + 1, lease_until = {now} + $4
             WHERE id = COALESCE((SELECT id FROM tasks WHERE owner > $1 AND",
            FIRST_FREE,
            "), (SELECT id FROM tasks WHERE",
            FIRST_FREE,
            ")) RETURNING lease, cost, due, job, owner, step, attempts",
        ]))
        .bind(wanted.after_owner)
        .bind(wanted.max_cost)
        .bind(if wanted.retries { i64::MAX } else { 0 })
        .bind(milliseconds(lease));
        // SQLite commits, and may fail to, only when the last row has been read.
        let mut rows: Vec<(_, _, _, _, _, _, i64)> = promptly(claim.fetch_all(&self.queue)).await?;
        Ok(rows
            .pop()
            .map(|(lease, cost, due, job, owner, step, attempts)| Task {
                lease,
                cost,
                due,
                job,
                owner,
                step: Step::from_code(step),
                attempt: attempts as u32,
            }))
    }

    /// A change to a task that touches no row once its lease has passed to another worker.
    fn under_lease(&self, task: &Task, change: &'static str) -> Query<'static, Any, AnyArguments> {
        let held = "WHERE job = $1 AND step = $2 AND lease = $3";
        sqlx::query(self.dialect.sql(&[change, held]))
            .bind(&task.job)
            .bind(task.step.code())
            .bind(task.lease)
    }

    /// Extends the lease. False means that the task is no longer this worker's.
    pub async fn renew(&self, task: &Task, lease: Duration, progress: f64) -> Result<bool> {
        let renew = self
            .under_lease(
                task,
                "UPDATE tasks SET lease_until = {now} + $4, progress = $5",
            )
            .bind(milliseconds(lease))
            .bind(if progress.is_finite() { progress } else { 0.0 });
        Ok(promptly(renew.execute(&self.queue)).await?.rows_affected() > 0)
    }

    /// Hands a task back, refunding the attempt. It has shown that it takes at least `least_cost`.
    pub async fn release(&self, task: &Task, least_cost: Duration) -> Result<()> {
        let change = "UPDATE tasks SET lease = lease + 1, lease_until = 0, attempts = attempts - 1,
            progress = 0, cost = $4";
        let cost = task.cost.max(least_cost.as_secs_f64());
        promptly(
            self.under_lease(task, change)
                .bind(cost)
                .execute(&self.queue),
        )
        .await?;
        self.signals.work_added();
        Ok(())
    }

    /// The request of a task's job, and the dataset that it names.
    pub async fn question(&self, task: &Task) -> Result<(Request, Dataset)> {
        let (request, id, name, created_at, format, summary): (String, _, _, _, _, _) =
            sqlx::query_as(
                "SELECT request, datasets.id, name, datasets.created_at, datasets.format, summary
             FROM jobs JOIN datasets ON datasets.id = dataset WHERE jobs.id = $1",
            )
            .bind(&task.job)
            .fetch_optional(&self.readers)
            .await?
            .ok_or(StoreError::NoDataset)?;
        let dataset = super::datasets::from_row((id, name, created_at, format, summary))?;
        Ok((serde_json::from_str(&request)?, dataset))
    }

    /// The outputs of a job's solves, in order.
    pub async fn solutions(&self, job: &str) -> Result<Vec<Vec<u8>>> {
        self.blobs(job, 0, i64::MAX).await
    }

    /// Records a task's output and what follows from it. False means that the lease was lost.
    pub async fn finish(&self, task: &Task, output: &Output) -> Result<bool> {
        let mut tx = self.begin_storing(&self.queue, output.bytes()).await?;
        if !self.record(&mut tx, task, output).await? {
            return Ok(false);
        }
        tx.commit().await?;
        match output {
            Output::Done { .. } | Output::Failed(_) => self.signals.job_ended(&task.job),
            Output::Split { .. } | Output::Solved(_) => self.signals.work_added(),
        }
        Ok(true)
    }

    /// False means that the transaction must be undone. The job's row is locked before any task's, here
    /// as in cancellation, which removes the tasks.
    async fn record(&self, tx: &mut AnyConnection, task: &Task, output: &Output) -> Result<bool> {
        let job = &task.job;
        let tasks_left = match output {
            Output::Done { report, .. } => {
                self.end(tx, job, JobStatus::Succeeded, Some(report)).await?;
                Some(0)
            }
            _ => sqlx::query_scalar::<_, i64>(
                "UPDATE jobs SET done = done + $2 WHERE id = $1 AND state = 'open' RETURNING total - done",
            )
            .bind(job)
            .bind(i64::from(!matches!(output, Output::Failed(_))))
            .fetch_optional(&mut *tx)
            .await?,
        };
        let removal = self.under_lease(task, "DELETE FROM tasks");
        if removal.execute(&mut *tx).await?.rows_affected() == 0 {
            return Ok(false);
        }
        match output {
            Output::Done { model: None, .. } => {}
            Output::Done {
                model: Some(model), ..
            } => blobs::insert(tx, job, MODEL_PART, model).await?,
            Output::Failed(failure) => {
                let json = serde_json::to_string(failure)?;
                self.end(tx, job, JobStatus::Failed, Some(&json)).await?;
            }
            Output::Split { model, solves } => {
                blobs::insert(tx, job, MODEL_PART, model).await?;
                sqlx::query("UPDATE jobs SET total = $2 WHERE id = $1")
                    .bind(job)
                    .bind(*solves as i64 + 2)
                    .execute(&mut *tx)
                    .await?;
                for number in 0..*solves {
                    add_sibling(tx, task, Step::Solve(number)).await?;
                }
                if *solves == 0 {
                    add_sibling(tx, task, Step::Assemble).await?;
                }
            }
            Output::Solved(bytes) => {
                blobs::insert(tx, job, task.step.code(), bytes).await?;
                if tasks_left == Some(1) {
                    add_sibling(tx, task, Step::Assemble).await?;
                }
            }
        }
        Ok(true)
    }
}

async fn add_sibling(tx: &mut AnyConnection, of: &Task, step: Step) -> Result<()> {
    add(tx, &of.job, &of.owner, step, of.cost, of.due).await
}

pub(super) async fn add(
    tx: &mut AnyConnection,
    job: &str,
    owner: &str,
    step: Step,
    cost: f64,
    due: i64,
) -> Result<()> {
    sqlx::query("INSERT INTO tasks (job, step, owner, cost, due) VALUES ($1, $2, $3, $4, $5)")
        .bind(job)
        .bind(step.code())
        .bind(owner)
        .bind(cost)
        .bind(due)
        .execute(tx)
        .await?;
    Ok(())
}
