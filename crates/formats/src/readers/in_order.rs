//! Work on a sequence, shared among threads, whose results are taken in order.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use causal_bounds_core::Result;

/// More would only wait for the source.
const MOST_THREADS: usize = 8;

/// Stops at the first error in the order of the items. The threads are not rayon's, because `items`
/// may wait for a client and `take` for a database.
pub fn map_in_order<T, U: Send>(
    items: impl Iterator<Item = Result<T>> + Send,
    work: impl Fn(T) -> U + Sync,
    take: impl FnMut(U) -> Result<()> + Send,
) -> Result<()> {
    const POISONED: &str = "another thread panicked";
    let items = Mutex::new(items.fuse().enumerate());
    let output = Mutex::new((take, BTreeMap::new(), 0));
    let has_failed = AtomicBool::new(false);
    let next = || {
        let mut items = items.lock().expect(POISONED);
        let item = (!has_failed.load(Relaxed)).then(|| items.next())??;
        has_failed.fetch_or(item.1.is_err(), Relaxed);
        Some(item)
    };
    let handle = |(index, item): (usize, Result<T>)| {
        let result = item.map(&work);
        let (take, waiting, due) = &mut *output.lock().expect(POISONED);
        waiting.insert(index, result);
        while let Some(result) = waiting.remove(due) {
            (result.and_then(&mut *take)).inspect_err(|_| has_failed.store(true, Relaxed))?;
            *due += 1;
        }
        Ok(())
    };
    let rest = || std::iter::from_fn(next).try_for_each(handle);
    std::thread::scope(|scope| {
        let first = [next(), next()];
        let threads = rayon::current_num_threads().min(MOST_THREADS);
        let helpers = (1..threads).take_while(|_| first[1].is_some());
        let helpers: Vec<_> = helpers.map(|_| scope.spawn(rest)).collect();
        let own = first.into_iter().flatten().try_for_each(handle);
        let own = own.and_then(|()| rest());
        (helpers.into_iter()).fold(own, |all, helper| all.and(helper.join().expect(POISONED)))
    })
}
