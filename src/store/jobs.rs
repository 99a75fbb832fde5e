//! Jobs as their owners see them: submission, listing, cancellation and removal.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, Row};
use utoipa::ToSchema;
use uuid::Uuid;

use super::tasks::{self, MODEL_PART};
use super::{
    Erasure, JSON_FORMAT, Result, Step, Store, StoreError, Stretch, Window, blobs, check_format,
    time,
};
use crate::spec::Request;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum JobStatus {
    Queued,
    Running,
    Succeeded,
    Failed,
    Cancelled,
}

impl JobStatus {
    const ALL: [Self; 5] = [
        Self::Queued,
        Self::Running,
        Self::Succeeded,
        Self::Failed,
        Self::Cancelled,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
        }
    }

    pub fn is_final(self) -> bool {
        !matches!(self, Self::Queued | Self::Running)
    }
}

/// How far a job has come, in tasks.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
pub struct Progress {
    pub done: i64,
    /// 1 until the first task has found how many more the job needs.
    pub total: i64,
    /// `done` over `total`, plus the finished part of the running tasks.
    pub fraction: f64,
}

/// Why a job failed, in words that its owner may see.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Failure {
    /// The request does not suit the data.
    Request {
        field: Option<String>,
        detail: String,
    },
    /// Our fault.
    Service { detail: String },
}

#[derive(Debug, Clone)]
pub struct Job {
    pub id: String,
    pub owner: String,
    pub status: JobStatus,
    pub progress: Progress,
    pub created_at: SystemTime,
    pub finished_at: Option<SystemTime>,
    /// JSON is passed on as stored, so that a poll parses no numbers and old results never change.
    pub request: Box<RawValue>,
    pub result: Option<Box<RawValue>>,
    pub failure: Option<Failure>,
}

pub struct NewJob<'a> {
    pub owner: &'a str,
    pub dataset: &'a str,
    pub request: &'a Request,
    pub idempotency_key: Option<&'a str>,
    /// In CPU seconds.
    pub cost: f64,
}

/// `running` is derived, not stored, so that claiming a task needs no lock on its job.
pub(super) const SELECT: &str = "SELECT * FROM (
    SELECT id, owner,
        CASE WHEN state <> 'open' THEN state
             WHEN done > 0 OR EXISTS (SELECT 1 FROM tasks WHERE job = jobs.id AND lease > 0)
             THEN 'running' ELSE 'queued' END AS status,
        done, total,
        CASE WHEN state = 'open' THEN (SELECT SUM(progress) FROM tasks WHERE job = jobs.id) END AS partial,
        created_at, finished_at, format, request, outcome
    FROM jobs) AS shown WHERE";

pub(super) fn from_row(row: &AnyRow) -> Result<Job> {
    check_format(row.try_get(8)?)?;
    let name: &str = row.try_get(2)?;
    let status = JobStatus::ALL
        .into_iter()
        .find(|status| status.name() == name)
        .ok_or_else(|| StoreError::Broken(format!("unknown job state {name}")))?;
    let (done, total): (i64, i64) = (row.try_get(3)?, row.try_get(4)?);
    let partial: Option<f64> = row.try_get(5)?;
    let (result, failure) = match row.try_get::<Option<String>, _>(10)? {
        Some(json) if status == JobStatus::Failed => (None, Some(serde_json::from_str(&json)?)),
        json => (json.map(RawValue::from_string).transpose()?, None),
    };
    Ok(Job {
        id: row.try_get(0)?,
        owner: row.try_get(1)?,
        status,
        progress: Progress {
            done,
            total,
            fraction: (done as f64 + partial.unwrap_or(0.0)) / total as f64,
        },
        created_at: time(row.try_get(6)?),
        finished_at: row.try_get::<Option<i64>, _>(7)?.map(time),
        request: RawValue::from_string(row.try_get(9)?)?,
        result,
        failure,
    })
}

impl Store {
    /// Stores a job with its first task, unless its owner has `queue_limit` unfinished ones.
    pub async fn submit(&self, new: NewJob<'_>, queue_limit: u32) -> Result<Job> {
        let id = Uuid::now_v7().to_string();
        let request = serde_json::value::to_raw_value(new.request)?;
        let mut tx = self
            .begin_storing(&self.writers, request.get().len())
            .await?;
        let stored: Option<(i64, i64)> = sqlx::query_as(self.sql(
            "INSERT INTO jobs (id, owner, dataset, idempotency_key, state, done, total, created_at, format, request)
             SELECT $1, $2, $3, $4, 'open', 0, 1, {now}, $5, $6
             FROM datasets WHERE id = $3 AND owner = $2 AND whole = 1 {for_share}
             ON CONFLICT DO NOTHING RETURNING created_at,
                (SELECT COUNT(*) FROM jobs AS other WHERE other.owner = $2 AND other.state = 'open' AND other.id <> $1)",
        ))
        .bind(&id)
        .bind(new.owner)
        .bind(new.dataset)
        .bind(new.idempotency_key)
        .bind(JSON_FORMAT)
        .bind(request.get())
        .fetch_optional(&mut *tx)
        .await?;
        let Some((created_at, unfinished)) = stored else {
            // A twin of this request got in first, or the dataset has gone.
            tx.rollback().await?;
            let twin = self.replay(new.owner, new.idempotency_key, new.request);
            return twin.await?.ok_or(StoreError::NoDataset);
        };
        if unfinished >= i64::from(queue_limit) {
            return Err(StoreError::QueueFull);
        }
        // Cheap jobs fall due sooner, yet every job comes to the front in time.
        let due = created_at.saturating_add((1000.0 * new.cost) as i64);
        tasks::add(&mut tx, &id, new.owner, Step::Prepare, new.cost, due).await?;
        tx.commit().await?;
        self.signals.work_added();
        self.flush().await?;
        Ok(Job {
            id,
            owner: new.owner.into(),
            status: JobStatus::Queued,
            progress: Progress {
                done: 0,
                total: 1,
                fraction: 0.0,
            },
            created_at: time(created_at),
            finished_at: None,
            request,
            result: None,
            failure: None,
        })
    }

    /// The job that an earlier submission with this idempotency key made.
    pub async fn replay(
        &self,
        owner: &str,
        key: Option<&str>,
        request: &Request,
    ) -> Result<Option<Job>> {
        let Some(key) = key else { return Ok(None) };
        let by_key = "id = (SELECT id FROM jobs WHERE owner = $1 AND idempotency_key = $2)";
        let row = sqlx::query(self.dialect.sql(&[SELECT, by_key]))
            .bind(owner)
            .bind(key)
            .fetch_optional(&self.readers)
            .await?;
        match row.as_ref().map(from_row).transpose()? {
            Some(job) if serde_json::from_str::<Request>(job.request.get())? != *request => {
                Err(StoreError::KeyReused)
            }
            // The first submission may not have been acknowledged yet.
            Some(job) => self.flush().await.map(|()| Some(job)),
            None => Ok(None),
        }
    }

    pub async fn jobs(
        &self,
        owner: &str,
        status: Option<JobStatus>,
        window: Window,
    ) -> Result<Stretch<Job>> {
        let sizes = sqlx::query_as(self.dialect.sql(&[
            "SELECT id, CAST(octet_length(request) AS BIGINT) + COALESCE(octet_length(outcome), 0) FROM (",
            SELECT,
            "owner = $1 AND status = COALESCE($2, status) AND id < $3) AS listed
             ORDER BY id DESC LIMIT $4",
        ]));
        let sizes = sizes.bind(owner).bind(status.map(JobStatus::name));
        let mut found = self.stretch(sizes, window, SELECT, from_row).await?;
        // A job may have moved on between the two queries.
        (found.items).retain(|job| status.is_none_or(|status| status == job.status));
        Ok(found)
    }

    /// The model that a job's first task left, if any.
    pub async fn model(&self, job: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.blobs(job, MODEL_PART, MODEL_PART).await?.pop())
    }

    /// Cancels a job, unless it has ended.
    pub async fn cancel(&self, id: &str) -> Result<()> {
        let cancel = || async {
            let mut tx = self.begin().await?;
            self.end(&mut tx, id, JobStatus::Cancelled, None).await?;
            Ok(tx.commit().await?)
        };
        self.freeing(cancel).await?;
        self.signals.job_ended(id);
        self.flush().await
    }

    /// Removes a job, which also stops it.
    pub async fn delete_job(&self, id: &str) -> Result<Erasure> {
        self.remove_job(id).await?;
        self.conclude(async { Ok(()) }).await
    }

    pub(super) async fn remove_job(&self, id: &str) -> Result<()> {
        let remove = || async {
            let mut tx = self.begin().await?;
            sqlx::query("DELETE FROM jobs WHERE id = $1")
                .bind(id)
                .execute(&mut *tx)
                .await?;
            blobs::delete_all(&mut tx, id).await?;
            Ok(tx.commit().await?)
        };
        self.freeing(remove).await?;
        self.signals.job_ended(id);
        Ok(())
    }

    /// The one way into a final state. It does nothing to a job that is already in one.
    pub(super) async fn end(
        &self,
        tx: &mut AnyConnection,
        id: &str,
        status: JobStatus,
        outcome: Option<&str>,
    ) -> Result<()> {
        let total: Option<i64> = sqlx::query_scalar(self.sql(
            "UPDATE jobs SET state = $2, outcome = $3, finished_at = {now},
                done = CASE WHEN $2 = 'succeeded' THEN total ELSE done END
             WHERE id = $1 AND state = 'open' RETURNING total",
        ))
        .bind(id)
        .bind(status.name())
        .bind(outcome)
        .fetch_optional(&mut *tx)
        .await?;
        let Some(total) = total else { return Ok(()) };
        if status != JobStatus::Succeeded {
            sqlx::query("DELETE FROM tasks WHERE job = $1")
                .bind(id)
                .execute(&mut *tx)
                .await?;
        }
        if total > 1 {
            blobs::delete_all(tx, id).await?;
        }
        Ok(())
    }
}
