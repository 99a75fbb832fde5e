//! The memory that one process's jobs and uploads share. Each reserves what it will need first.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytesize::ByteSize;
use rustix::process::{Resource, getrlimit};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};
use tokio::sync::Notify;

use crate::{Result, refuse};

/// Clones share one limit.
#[derive(Clone)]
pub struct Memory(Arc<Shared>);

struct Shared {
    limit: u64,
    ledger: Mutex<Ledger>,
    changed: Notify,
    /// Held by whoever has waited longest.
    front: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct Ledger {
    held: u64,
    /// What the front of the line waits for.
    awaited: u64,
    /// The part of `held` that was taken past the front of the line.
    passed: u64,
}

/// Gives its bytes back when dropped.
pub struct Reservation {
    memory: Memory,
    held: u64,
    passed: u64,
}

impl Memory {
    pub fn new(limit: ByteSize) -> Self {
        Self(Arc::new(Shared {
            limit: limit.0,
            ledger: Mutex::default(),
            changed: Notify::new(),
            front: tokio::sync::Mutex::default(),
        }))
    }

    pub fn limit(&self) -> ByteSize {
        ByteSize(self.0.limit)
    }

    pub fn free(&self) -> u64 {
        self.0.limit - self.ledger().held
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.0.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for `bytes`, or for the whole limit if that is less. Others may pass the one who has waited
    /// longest, but only into space that it will not need (backfilling), so none starves.
    pub async fn reserve(&self, bytes: u64) -> Reservation {
        let bytes = bytes.min(self.0.limit);
        let in_turn = async {
            let _turn = self.0.front.lock().await;
            let _front = Front::new(self, bytes);
            self.wait(bytes, true).await
        };
        tokio::select! {
            biased;
            reservation = self.wait(bytes, false) => reservation,
            reservation = in_turn => reservation,
        }
    }

    async fn wait(&self, bytes: u64, is_front: bool) -> Reservation {
        let mut reservation = Reservation {
            memory: self.clone(),
            held: 0,
            passed: 0,
        };
        loop {
            let changed = self.0.changed.notified();
            if reservation.take(bytes, is_front) {
                return reservation;
            }
            changed.await;
        }
    }
}

/// Tells newcomers what the front of the line waits for, until it is dropped.
struct Front<'a>(&'a Memory);

impl<'a> Front<'a> {
    fn new(memory: &'a Memory, bytes: u64) -> Self {
        memory.ledger().awaited = bytes;
        Self(memory)
    }
}

impl Drop for Front<'_> {
    fn drop(&mut self) {
        self.0.ledger().awaited = 0;
        self.0.0.changed.notify_waiters();
    }
}

impl Reservation {
    /// Grows to `total` bytes if there is room now. Waiting while holding some could deadlock.
    pub fn try_grow(&mut self, total: u64) -> bool {
        total <= self.held || self.take(total - self.held, false)
    }

    fn take(&mut self, bytes: u64, is_front: bool) -> bool {
        let (limit, mut ledger) = (self.memory.0.limit, self.memory.ledger());
        let passes = !is_front && ledger.awaited > 0;
        let is_in_the_way =
            passes && bytes > (limit - ledger.awaited).saturating_sub(ledger.passed);
        if bytes > limit - ledger.held || is_in_the_way {
            return false;
        }
        let passed = if passes { bytes } else { 0 };
        ledger.held += bytes;
        ledger.passed += passed;
        self.held += bytes;
        self.passed += passed;
        true
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if self.held > 0 {
            let mut ledger = self.memory.ledger();
            ledger.held -= self.held;
            ledger.passed -= self.passed;
            self.memory.0.changed.notify_waiters();
        }
    }
}

/// Refuses a job that could not run even alone.
pub fn check_job(needed: u64, limit: ByteSize) -> Result<()> {
    if needed > limit.0 {
        refuse!(
            "request",
            "this job may need {} of memory, over the limit of {limit} (--max-memory); use fewer rows or columns",
            ByteSize(needed)
        );
    }
    Ok(())
}

/// Three quarters of what the machine, the control group and `ulimit` allow this process. The rest is
/// for the program itself, its replies and the database's caches.
pub fn default_limit() -> Result<ByteSize, sysinfo::Error> {
    let (mut system, own) = (System::new()?, sysinfo::Pid::from_u32(std::process::id()));
    system.refresh_memory();
    let only_memory = ProcessRefreshKind::nothing().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, only_memory);
    let process = system.process(own);
    let mapped = process.map_or(0, sysinfo::Process::virtual_memory);
    let groups = [
        system.cgroup_limits(),
        process.and_then(sysinfo::Process::cgroup_limits),
    ];
    let ulimits = [
        getrlimit(Resource::Data).current,
        (getrlimit(Resource::As).current).map(|limit| limit.saturating_sub(mapped)),
    ];
    let of_groups = groups.into_iter().flatten().map(|group| group.total_memory);
    let limits = of_groups.chain(ulimits.into_iter().flatten());
    Ok(ByteSize(
        limits.fold(system.total_memory(), u64::min) / 4 * 3,
    ))
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn small_claims_pass_a_large_one_but_cannot_starve_it() {
        let memory = Memory::new(ByteSize(100));
        let at_once = |bytes| memory.reserve(bytes).now_or_never();
        let first = at_once(50).unwrap();
        let mut large = Box::pin(memory.reserve(80));
        assert!((&mut large).now_or_never().is_none());

        let mut small = at_once(15).unwrap();
        assert!(at_once(10).is_none(), "it fits now, but in the way");
        assert!(small.try_grow(20) && !small.try_grow(21));
        drop(first);
        let large = large.now_or_never().unwrap();
        assert_eq!(memory.free(), 0);
        drop((small, large));
        assert!(at_once(u64::MAX).is_some());
    }

    #[test]
    fn a_waiter_that_gives_up_holds_nobody_back() {
        let memory = Memory::new(ByteSize(100));
        let _first = memory.reserve(50).now_or_never().unwrap();
        assert!(memory.reserve(100).now_or_never().is_none());
        assert!(memory.reserve(50).now_or_never().is_some());
    }
}
