//! The spare thread, on which small jobs pass long ones. Estimates decide who gets it, and the clock
//! decides who keeps it.

use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};
use tokio::task::Id;
use tokio_util::sync::CancellationToken;

/// A job estimated at no more CPU time than this may take the spare thread, and keep it for as long.
pub const SMALL_JOB: Duration = Duration::from_secs(1);

/// The task on the spare thread.
pub struct Guest {
    pub id: Id,
    /// Stops it, and sends it to wait for an ordinary thread.
    pub eviction: CancellationToken,
    arrived: Instant,
    cpu_at_arrival: Duration,
}

impl Guest {
    pub fn new(id: Id, eviction: CancellationToken) -> Self {
        Self {
            id,
            eviction,
            arrived: Instant::now(),
            cpu_at_arrival: cpu_time(),
        }
    }

    /// Time in which the process got no CPU, on a crowded machine, is not the task's fault.
    pub fn has_overrun(&self) -> bool {
        self.arrived.elapsed() > SMALL_JOB && cpu_time() > self.cpu_at_arrival + SMALL_JOB
    }
}

fn cpu_time() -> Duration {
    let time = clock_gettime(ClockId::ProcessCPUTime);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
