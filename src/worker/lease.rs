//! Holding one task: renewing its lease while it computes, then recording or returning it.

use std::time::{Duration, Instant};

use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::steps::Fault;
use super::{Pool, RETRY_PAUSE, SMALL_JOB};
use crate::Error;
use crate::control::Control;
use crate::store::{Failure, Output, StoreError, Task};

/// Heartbeats also carry progress and notice cancellation, so they come at least this often.
const HEARTBEAT: Duration = Duration::from_millis(500);

impl Pool {
    pub(super) async fn hold(&self, task: &Task, evicted: &CancellationToken) {
        tracing::debug!("task started");
        let started = Instant::now();
        let control = Control::on(self.settings.device);
        let stopped = CancellationToken::new();
        let mut work = Box::pin(self.complete(task, &control, &stopped));
        let ending = tokio::select! {
            biased;
            ending = &mut work => Some(ending),
            () = self.keep_lease(task, &control) => None,
            () = self.shutdown.cancelled() => None,
            () = evicted.cancelled() => None,
        };
        let ending = match ending {
            Some(ending) => ending,
            None => {
                // Exiting while a thread is inside libtorch would crash, so wait for it to stop.
                control.stop();
                stopped.cancel();
                match work.await {
                    "stopped" => self.hand_back(task, evicted.is_cancelled()).await,
                    ending => ending,
                }
            }
        };
        let seconds = started.elapsed().as_secs_f64();
        self.metrics.record(ending, task.attempt, seconds);
        tracing::info!(ending, seconds, "task ended");
    }

    async fn hand_back(&self, task: &Task, is_evicted: bool) -> &'static str {
        let (ending, least_cost) = match is_evicted {
            true => ("overran", 2 * SMALL_JOB),
            false => ("stopped", Duration::ZERO),
        };
        if let Err(error) = self.store.release(task, least_cost).await {
            tracing::warn!(%error, "cannot hand the task back");
        }
        ending
    }

    /// Returns once the task is no longer ours: cancelled, deleted or taken over.
    async fn keep_lease(&self, task: &Task, control: &Control) {
        let lease = self.settings.lease;
        let mut job = self.store.watch(&task.job);
        loop {
            let _ = timeout(HEARTBEAT.min(lease / 4), job.signalled()).await;
            match self.store.renew(task, lease, control.progress()).await {
                Ok(true) => {}
                Ok(false) => return,
                Err(error) => tracing::warn!(%error, "cannot renew the lease"),
            }
        }
    }

    /// Computes and records the task, and says in a word how that ended.
    async fn complete(
        &self,
        task: &Task,
        control: &Control,
        stopped: &CancellationToken,
    ) -> &'static str {
        let Some(mut output) = self.output(task, control, stopped).await else {
            return "stopped";
        };
        loop {
            match self.store.finish(task, &output).await {
                Ok(true) if matches!(output, Output::Failed(_)) => return "failed",
                Ok(true) => return "done",
                Ok(false) => return "superseded",
                Err(error @ (StoreError::Unavailable(_) | StoreError::DiskFull)) => {
                    tracing::warn!(%error, "cannot record the task");
                    if control.check().is_err() {
                        return "stopped";
                    }
                    sleep(RETRY_PAUSE).await;
                }
                // Its lease will run out, and the thread is free for tasks that can be recorded.
                Err(error) if matches!(output, Output::Failed(_)) => {
                    tracing::error!(%error, "cannot record the task's failure");
                    return "stopped";
                }
                Err(error) => output = store_fault(error),
            }
        }
    }

    /// Nothing if the task was stopped. Faults of the database are waited out; others are final.
    async fn output(
        &self,
        task: &Task,
        control: &Control,
        stopped: &CancellationToken,
    ) -> Option<Output> {
        let limit = self.settings.max_attempts;
        if task.attempt > limit {
            tracing::error!("the task has used up its attempts");
            return Some(Output::Failed(Failure::Service {
                detail: format!(
                    "the worker running this job died on each of {limit} attempts; the job may need more memory than a worker has"
                ),
            }));
        }
        let refusal = |field, detail| Output::Failed(Failure::Request { field, detail });
        while control.check().is_ok() {
            return match self.step(task, control, stopped).await {
                Ok(output) => Some(output),
                Err(Fault::Analysis(Error::Stopped)) => None,
                Err(Fault::Analysis(Error::Internal(cause))) => Some(our_fault(cause)),
                Err(Fault::Analysis(ref error @ Error::Field { ref field, .. })) => {
                    Some(refusal(Some(field.clone()), error.to_string()))
                }
                Err(Fault::Analysis(error)) => Some(refusal(None, error.to_string())),
                Err(Fault::Store(error @ (StoreError::Unavailable(_) | StoreError::DiskFull))) => {
                    tracing::warn!(%error, "cannot load the task");
                    sleep(RETRY_PAUSE).await;
                    continue;
                }
                // Cancelling a job removes what its tasks load.
                Err(Fault::Store(_))
                    if matches!(
                        self.store.renew(task, self.settings.lease, 0.0).await,
                        Ok(false)
                    ) =>
                {
                    None
                }
                Err(Fault::Store(error)) => Some(store_fault(error)),
            };
        }
        None
    }
}

fn store_fault(error: StoreError) -> Output {
    let StoreError::Refused(cause) = error else {
        return our_fault(error);
    };
    tracing::error!(cause, "the database refused the task");
    Output::Failed(Failure::Service {
        detail: format!("the database refused this job, and no retry can cure it: {cause}"),
    })
}

fn our_fault(cause: impl std::fmt::Display) -> Output {
    tracing::error!(%cause, "the task failed");
    Output::Failed(Failure::Service {
        detail:
            "the service failed while running this job; its log has the cause, under the job's id"
                .into(),
    })
}
