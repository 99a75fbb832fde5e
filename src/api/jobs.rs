//! Submitting, polling, listing, cancelling and removing jobs.

use std::time::{Duration, SystemTime};

use axum::Json;
use axum::extract::{FromRequestParts, Path, Query, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::time::{Instant, sleep_until};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use uuid::Uuid;

use super::paging::{self, Page};
use super::{AppState, Caller, JsonBody, Problem, blocking, datasets};
use crate::analysis::Plan;
use crate::spec::{Design, Report, Request};
use crate::store::{self, JobStatus, NewJob, Progress, StoreError};
use crate::{Error, memory, refuse};

/// A longer `wait` is cut to this, to stay within the 60 seconds that proxies usually allow.
const LONGEST_WAIT: f64 = 50.0;

pub fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::new()
        .routes(routes!(submit_job, list_jobs))
        .routes(routes!(get_job, delete_job))
        .routes(routes!(cancel_job))
}

/// A request and how it stands.
#[derive(Serialize, ToSchema)]
pub(super) struct Job {
    id: String,
    status: JobStatus,
    progress: Progress,
    #[schema(format = DateTime)]
    created_at: String,
    #[schema(format = DateTime, required = true)]
    finished_at: Option<String>,
    #[schema(value_type = Request)]
    request: Box<RawValue>,
    /// Null unless the job has succeeded.
    #[schema(value_type = Option<Report>, required = true)]
    result: Option<Box<RawValue>>,
    /// Null unless the job has failed.
    #[schema(required = true)]
    error: Option<Problem>,
}

impl From<store::Job> for Job {
    fn from(job: store::Job) -> Self {
        let text = |time: SystemTime| humantime::format_rfc3339_millis(time).to_string();
        Self {
            id: job.id,
            status: job.status,
            progress: job.progress,
            created_at: text(job.created_at),
            finished_at: job.finished_at.map(text),
            request: job.request,
            result: job.result,
            error: job.failure.map(Problem::from),
        }
    }
}

/// The job that the path names, as the caller may see it.
pub(super) struct JobHandle {
    pub state: AppState,
    owner: String,
    id: Uuid,
}

impl FromRequestParts<AppState> for JobHandle {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &AppState) -> Result<Self, Problem> {
        let Caller(owner) = Caller::from_request_parts(parts, state).await?;
        let path = Path::<String>::from_request_parts(parts, state).await;
        let id = path.ok().and_then(|Path(id)| id.parse().ok());
        let id: Uuid = id.ok_or_else(|| Problem::not_found("job"))?;
        tracing::Span::current().record("job_id", tracing::field::display(id));
        Ok(Self {
            state: state.clone(),
            owner,
            id,
        })
    }
}

impl JobHandle {
    pub async fn read(&self) -> Result<store::Job, Problem> {
        let job = self.state.store.job(&self.owner, self.id).await?;
        job.ok_or_else(|| Problem::not_found("job"))
    }

    pub fn watch(&self) -> store::Watch {
        self.state.store.watch(&self.id.to_string())
    }
}

/// The caller's job that the path's `{id}` names. As an extractor it answers 404 if there is none,
/// and 409 unless the job has succeeded.
pub struct FinishedJob {
    pub id: String,
    pub request: Request,
    pub report: Report,
}

impl FromRequestParts<AppState> for FinishedJob {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &AppState) -> Result<Self, Problem> {
        let handle = JobHandle::from_request_parts(parts, state).await?;
        let job = handle.read().await?;
        let Some(result) = job.result else {
            let detail = format!("the job has no result: its status is {}", job.status.name());
            return Err(Problem::new(StatusCode::CONFLICT, detail));
        };
        Ok(Self {
            id: job.id,
            request: serde_json::from_str(job.request.get()).map_err(StoreError::from)?,
            report: serde_json::from_str(result.get()).map_err(StoreError::from)?,
        })
    }
}

impl FinishedJob {
    /// The model that the job left for later queries, if it left one.
    pub async fn model(&self, state: &AppState) -> Result<Option<Vec<u8>>, Problem> {
        Ok(state.store.model(&self.id).await?)
    }
}

/// Submit a job
///
/// Whatever can be known to be wrong without reading the rows is refused now, with 422.
#[utoipa::path(post, path = "/v1/jobs", tag = "jobs", request_body = Request,
    params(("Idempotency-Key" = Option<String>, Header, nullable = false,
        description = "Sending the same key and request again returns the first job")),
    responses((status = 202, description = "The job is stored and will run", body = Job,
        headers(("Location" = String, description = "Where to poll")))))]
async fn submit_job(
    State(state): State<AppState>,
    Caller(owner): Caller,
    headers: HeaderMap,
    JsonBody(request): JsonBody<Request>,
) -> Result<impl IntoResponse, Problem> {
    let key = idempotency_key(&headers)?;
    let job = match state.store.replay(&owner, key, &request).await? {
        Some(job) => job,
        None => enqueue(&state, &owner, key, request).await?,
    };
    tracing::Span::current().record("job_id", &job.id);
    let location = [(header::LOCATION, format!("/v1/jobs/{}", job.id))];
    Ok((StatusCode::ACCEPTED, location, Json(Job::from(job))))
}

fn idempotency_key(headers: &HeaderMap) -> crate::Result<Option<&str>> {
    match headers.get("idempotency-key").map(|key| key.to_str()) {
        None => Ok(None),
        Some(Ok(key)) if (1..=255).contains(&key.len()) => Ok(Some(key)),
        Some(_) => refuse!("Idempotency-Key", "it must be 1 to 255 ASCII characters"),
    }
}

async fn enqueue(
    state: &AppState,
    owner: &str,
    idempotency_key: Option<&str>,
    request: Request,
) -> Result<store::Job, Problem> {
    let blame_dataset = |error| match error {
        StoreError::NoDataset => Problem::from(Error::field(
            "dataset",
            "it must be the id of one of your datasets; POST the file to /v1/datasets to get one",
        )),
        other => other.into(),
    };
    if let Design::Graph { graph, .. } = &request.design {
        state.limits.check_graph(graph, "design.graph")?;
    }
    let id = datasets::parse_id(&request.dataset).map_err(blame_dataset)?;
    let dataset = state
        .store
        .dataset(owner, id)
        .await
        .map_err(blame_dataset)?;
    let most = state.limits.max_job_cost.as_secs_f64();
    let most_memory = state.limits.max_job_memory;
    let (cost, request) = blocking(move || {
        let plan = Plan::new(&request, &dataset.summary)?;
        most_memory.map_or(Ok(()), |limit| memory::check_job(plan.memory(), limit))?;
        let cost = plan.cost();
        if cost.is_nan() || cost > most {
            refuse!(
                "request",
                "this job would take about {cost:.0} CPU seconds, over the limit of {most} (--max-job-cost); ask for fewer interventions or lighter `method` settings"
            );
        }
        Ok((cost, request))
    })
    .await?;
    let new = NewJob {
        owner,
        dataset: &dataset.id,
        request: &request,
        idempotency_key,
        cost,
    };
    let submitted = state.store.submit(new, state.limits.max_queue).await;
    submitted.map_err(blame_dataset)
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
struct Poll {
    /// Holds the reply until the job ends or this many seconds, at most 50, have passed.
    #[param(minimum = 0)]
    wait: Option<f64>,
}

/// Poll a job
#[utoipa::path(get, path = "/v1/jobs/{id}", tag = "jobs", params(("id" = String, Path), Poll),
    responses((status = 200, description = "The job, with its result once it has one", body = Job)))]
async fn get_job(handle: JobHandle, Query(poll): Query<Poll>) -> Result<Json<Job>, Problem> {
    let Some(wait) = poll.wait else {
        return Ok(Json(handle.read().await?.into()));
    };
    if wait.is_nan() || wait < 0.0 {
        return Err(Error::field("wait", "it must be a number of seconds, 0 or more").into());
    }
    let deadline = Instant::now() + Duration::from_secs_f64(wait.min(LONGEST_WAIT));
    let shutdown = &handle.state.probes.shutdown;
    let mut watch = handle.watch();
    loop {
        let job = handle.read().await?;
        if job.status.is_final() || Instant::now() >= deadline || shutdown.is_cancelled() {
            return Ok(Json(job.into()));
        }
        tokio::select! {
            () = watch.next_look() => {}
            () = sleep_until(deadline) => {}
            () = shutdown.cancelled() => {}
        }
    }
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
struct Listing {
    /// The most items on the page.
    #[param(minimum = 1, maximum = 200, default = 50)]
    limit: Option<u32>,
    /// The `next` of the page before.
    after: Option<String>,
    /// Only jobs with this status.
    status: Option<JobStatus>,
}

/// List jobs
#[utoipa::path(get, path = "/v1/jobs", tag = "jobs", params(Listing),
    responses((status = 200, description = "Newest first", body = Page<Job>)))]
async fn list_jobs(
    State(state): State<AppState>,
    Caller(owner): Caller,
    Query(listing): Query<Listing>,
) -> Result<Json<Page<Job>>, Problem> {
    let window = paging::window(listing.limit, listing.after.as_deref())?;
    let found = state.store.jobs(&owner, listing.status, window).await?;
    Ok(Json(found.into()))
}

/// Cancel a job
///
/// A job that has already ended stays as it is.
#[utoipa::path(post, path = "/v1/jobs/{id}/cancel", tag = "jobs", params(("id" = String, Path)),
    responses((status = 200, description = "The job in its final state", body = Job)))]
async fn cancel_job(handle: JobHandle) -> Result<Json<Job>, Problem> {
    handle.state.store.cancel(&handle.read().await?.id).await?;
    Ok(Json(handle.read().await?.into()))
}

/// Delete a job
///
/// An unfinished job is stopped.
#[utoipa::path(delete, path = "/v1/jobs/{id}", tag = "jobs", params(("id" = String, Path)),
    responses((status = 204, description = "Deleted"),
        (status = 202, description = "Deleted; its bytes will be erased shortly")))]
async fn delete_job(handle: JobHandle) -> Result<StatusCode, Problem> {
    let job = handle.read().await?;
    Ok(datasets::deleted(
        handle.state.store.delete_job(&job.id).await?,
    ))
}
