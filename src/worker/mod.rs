//! The worker pool: claims tasks for as many compute threads as are free.

mod lease;
mod metrics;
mod steps;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::control::Device;
use crate::store::{Store, Wanted, parse_period};
pub use metrics::Metrics;

/// A job of at most this many CPU seconds may use the spare thread.
const SMALL_JOB: f64 = 1.0;
/// The wait before trying the database again after a fault.
const RETRY_PAUSE: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Workers")]
pub struct Settings {
    /// Tasks to run at once; one more thread is kept for small jobs
    #[arg(long, env = "CAUSAL_BOUNDS_WORKERS", default_value_t = cores(), value_name = "N")]
    pub workers: u16,
    /// Where the neural and generative searches run
    #[arg(long, env = "CAUSAL_BOUNDS_DEVICE", default_value = "cpu")]
    pub device: Device,
    /// How long a silent worker keeps its task
    #[arg(
        long,
        env = "CAUSAL_BOUNDS_LEASE",
        default_value = "15s",
        value_name = "TIME"
    )]
    #[arg(value_parser = parse_period)]
    pub lease: Duration,
    /// How many times a task may be started before its job fails
    #[arg(
        long,
        env = "CAUSAL_BOUNDS_MAX_ATTEMPTS",
        default_value_t = 3,
        value_name = "N"
    )]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub max_attempts: u32,
}

fn cores() -> u16 {
    std::thread::available_parallelism().map_or(1, |cores| cores.get() as u16)
}

/// What the tasks of one process share.
pub struct Pool {
    pub store: Store,
    pub settings: Settings,
    pub metrics: Metrics,
    pub shutdown: CancellationToken,
}

impl Pool {
    /// Works until shutdown, then hands its tasks back and waits for their threads.
    pub async fn run(self) {
        if self.settings.workers == 0 {
            return;
        }
        let pool = Arc::new(self);
        let threads = Arc::new(Semaphore::new(pool.settings.workers.into()));
        // Tasks cannot be paused, so a spare thread lets small jobs pass long ones.
        let spare = Arc::new(Semaphore::new(1));
        // A task that kills its process uses up an attempt of each of its neighbours. With one
        // retry at a time, it cannot do so to any of them twice.
        let retry = Arc::new(Semaphore::new(1));
        let mut running = JoinSet::new();
        let mut last_owner = String::new();

        while !pool.shutdown.is_cancelled() {
            while running.try_join_next().is_some() {}
            let free = |lane: &Arc<Semaphore>| lane.clone().try_acquire_owned().ok();
            let thread = free(&threads)
                .map(|thread| (thread, f64::MAX))
                .or_else(|| free(&spare).map(|thread| (thread, SMALL_JOB)));
            if let Some((thread, max_cost)) = thread {
                let retry = free(&retry);
                let wanted = Wanted {
                    after_owner: &last_owner,
                    max_cost,
                    retries: retry.is_some(),
                };
                match pool.store.claim(wanted, pool.settings.lease).await {
                    Ok(Some(task)) => {
                        last_owner.clone_from(&task.owner);
                        let permits = (thread, retry.filter(|_| task.attempt > 1));
                        let span = tracing::info_span!("task", job_id = task.job, step = ?task.step, attempt = task.attempt);
                        let pool = pool.clone();
                        let work = async move {
                            pool.hold(&task).await;
                            drop(permits);
                        };
                        running.spawn(work.instrument(span));
                        continue;
                    }
                    Ok(None) => {}
                    Err(error) => {
                        tracing::warn!(%error, "cannot claim a task");
                        tokio::time::sleep(RETRY_PAUSE).await;
                    }
                }
            }
            tokio::select! {
                () = pool.shutdown.cancelled() => {}
                () = pool.store.next_look_for_work() => {}
                Some(_) = running.join_next() => {}
            }
        }
        while running.join_next().await.is_some() {}
    }
}
