//! A job's progress as server-sent events.

use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{StreamExt, stream};
use serde_json::json;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::jobs::{Job, JobHandle};
use super::{AppState, Problem};
use crate::store::{self, Watch};

pub fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::new().routes(routes!(follow_job))
}

/// One server-sent event.
#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes the stream")]
struct JobEvent {
    /// `progress` or `done`.
    event: String,
    /// JSON text.
    data: String,
}

/// Follow a job
///
/// A `progress` event, with `{status, progress}`, comes at once and at each change. The last event
/// is `done`, with the whole job. A stream that ends without it should be opened again.
#[utoipa::path(get, path = "/v1/jobs/{id}/events", tag = "jobs", params(("id" = String, Path)),
    responses((status = 200, description = "Server-sent events", body = JobEvent, content_type = "text/event-stream")))]
async fn follow_job(handle: JobHandle) -> Result<impl IntoResponse, Problem> {
    let watch = handle.watch();
    let job = handle.read().await?;
    let shutdown = handle.state.probes.shutdown.clone().cancelled_owned();
    let first = progress(&job);
    let rest = stream::unfold(Some((handle, watch, job)), |following| async {
        let (handle, mut watch, mut job) = following?;
        if !job.status.is_final() {
            job = next_change(&handle, &mut watch, &job).await?;
        }
        Some(if job.status.is_final() {
            let done = Event::default().event("done").json_data(Job::from(job));
            (done, None)
        } else {
            (progress(&job), Some((handle, watch, job)))
        })
    });
    let events = stream::iter([first]).chain(rest).take_until(shutdown);
    // The header stops nginx from holding events back.
    let unbuffered = [("x-accel-buffering", "no")];
    Ok((unbuffered, Sse::new(events).keep_alive(KeepAlive::new())))
}

fn progress(job: &store::Job) -> Result<Event, axum::Error> {
    let data = json!({"status": job.status, "progress": job.progress});
    Event::default().event("progress").json_data(data)
}

/// Nothing if the job can no longer be read.
async fn next_change(
    handle: &JobHandle,
    watch: &mut Watch,
    seen: &store::Job,
) -> Option<store::Job> {
    loop {
        watch.next_look().await;
        let job = handle.read().await.ok()?;
        if (job.status, job.progress) != (seen.status, seen.progress) {
            return Some(job);
        }
    }
}
