//! Work shared with whichever helper threads are idle. The caller always takes part and never queues,
//! so a small job does not wait behind a large one.

use std::sync::atomic::{AtomicUsize, Ordering::*};
use std::sync::{LazyLock, OnceLock};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::Result;
use crate::control::{StopFlag, checkpoint};

struct Helpers {
    pool: ThreadPool,
    idle: AtomicUsize,
}

static HELPERS: LazyLock<Helpers> = LazyLock::new(|| {
    let count = rayon::current_num_threads() - 1;
    let builder = ThreadPoolBuilder::new().num_threads(count.max(1));
    Helpers {
        pool: builder.build().expect("the system gives no more threads"),
        idle: AtomicUsize::new(count),
    }
});

/// The right to one helper, until it is dropped.
struct Claim;

impl Claim {
    /// A helper gets none: while waiting for its own helpers it could take up another job's work.
    fn new() -> Option<Self> {
        HELPERS
            .pool
            .current_thread_index()
            .is_none()
            .then_some(())?;
        let taken = (HELPERS.idle).try_update(AcqRel, Acquire, |idle| idle.checked_sub(1));
        taken.ok().map(|_| Self)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        HELPERS.idle.fetch_add(1, Release);
    }
}

/// Does the work for each of `count` items, keeping their order.
pub fn map<T: Send + Sync>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let results: Vec<OnceLock<T>> = (0..count).map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let flag = &StopFlag::current();
    let do_next = || {
        checkpoint();
        let item = next.fetch_add(1, Relaxed);
        results
            .get(item)
            .map(|result| result.get_or_init(|| work(item)))
            .is_some()
    };
    HELPERS.pool.in_place_scope(|scope| {
        let mut helpers = 0;
        loop {
            while next.load(Relaxed) + helpers + 1 < count
                && let Some(claim) = Claim::new()
            {
                helpers += 1;
                scope.spawn(move |_| {
                    let _claim = claim;
                    flag.over(|| while do_next() {});
                });
            }
            if !do_next() {
                break;
            }
        }
    });
    results.into_iter().flat_map(OnceLock::into_inner).collect()
}

/// [`map`], for work that may fail.
pub fn each<T: Send + Sync>(
    count: usize,
    work: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    map(count, work).into_iter().collect()
}

pub fn on_each_helper(set_up: fn()) {
    HELPERS.pool.spawn_broadcast(move |_| set_up());
}

/// For a forked process, which has the pool but not its threads. Its callers then work alone.
pub fn forget_helpers() {
    HELPERS.idle.store(0, Release);
}

/// Does two things, at once if a helper is idle.
pub fn both<A, B: Send>(own: impl FnOnce() -> A, other: impl FnOnce() -> B + Send) -> (A, B) {
    let Some(claim) = Claim::new() else {
        return (own(), other());
    };
    let (flag, mut result) = (StopFlag::current(), None);
    let own = HELPERS.pool.in_place_scope(|scope| {
        scope.spawn(|_| {
            let _claim = claim;
            result = Some(flag.over(other));
        });
        own()
    });
    (own, result.expect("the scope waits for its work"))
}
