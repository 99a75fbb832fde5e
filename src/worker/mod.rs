//! The worker pool: claims tasks for as many compute threads as are free.

mod lease;
mod metrics;
mod spare;
mod steps;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::{Id, JoinError, JoinSet};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::control::Device;
use crate::memory::Memory;
use crate::store::{Store, Task, Wanted, parse_period};
pub use metrics::Metrics;
use spare::{Guest, SMALL_JOB};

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
    pub memory: Memory,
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
        let workers = usize::from(pool.settings.workers);
        // A task that kills its process uses up an attempt of each of its neighbours. With one
        // retry at a time, it cannot do so to any of them twice.
        let retry = Arc::new(Semaphore::new(1));
        let mut running = Running::default();
        let mut last_owner = String::new();

        while !pool.shutdown.is_cancelled() {
            if let Some(lane) = running.free_lane(workers) {
                let retry = retry.clone().try_acquire_owned().ok();
                let wanted = Wanted {
                    after_owner: &last_owner,
                    max_cost: match lane {
                        Lane::Ordinary => f64::MAX,
                        Lane::Spare => SMALL_JOB.as_secs_f64(),
                    },
                    retries: retry.is_some(),
                };
                match pool.store.claim(wanted, pool.settings.lease).await {
                    Ok(Some(task)) => {
                        last_owner.clone_from(&task.owner);
                        let retry = retry.filter(|_| task.attempt > 1);
                        running.start(pool.clone(), task, lane, retry);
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
                Some(ended) = running.tasks.join_next_with_id() => running.forget(ended),
            }
        }
        while running.tasks.join_next().await.is_some() {}
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Lane {
    Ordinary,
    Spare,
}

#[derive(Default)]
struct Running {
    tasks: JoinSet<()>,
    /// Which of them has the spare thread.
    guest: Option<Guest>,
}

impl Running {
    fn forget(&mut self, ended: Result<(Id, ()), JoinError>) {
        let id = ended.map_or_else(|error| error.id(), |(id, ())| id);
        self.guest.take_if(|guest| guest.id == id);
    }

    /// A guest that overruns moves to an ordinary thread if one is free, and else may be replaced.
    fn free_lane(&mut self, workers: usize) -> Option<Lane> {
        while let Some(ended) = self.tasks.try_join_next_with_id() {
            self.forget(ended);
        }
        if self.tasks.len() <= workers {
            self.guest.take_if(|guest| guest.has_overrun());
        }
        // An evicted task counts as ordinary until it has stopped.
        let ordinary = self.tasks.len() - usize::from(self.guest.is_some());
        let can_replace = |guest: &Guest| ordinary == workers && guest.has_overrun();
        if ordinary < workers {
            Some(Lane::Ordinary)
        } else {
            (self.guest.as_ref().is_none_or(can_replace)).then_some(Lane::Spare)
        }
    }

    fn start(
        &mut self,
        pool: Arc<Pool>,
        task: Task,
        lane: Lane,
        retry: Option<OwnedSemaphorePermit>,
    ) {
        let span = tracing::info_span!("task", job_id = task.job, step = ?task.step, attempt = task.attempt);
        let eviction = CancellationToken::new();
        let evicted = eviction.clone();
        let work = async move {
            pool.hold(&task, &evicted).await;
            drop(retry);
        };
        let id = self.tasks.spawn(work.instrument(span)).id();
        if lane == Lane::Spare
            && let Some(overrunner) = self.guest.replace(Guest::new(id, eviction))
        {
            overrunner.eviction.cancel();
        }
    }
}
