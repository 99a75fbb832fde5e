//! What a running computation shares with whoever started it.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use crate::{Error, Result};

/// Where the neural and generative searches run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Device {
    /// The processor.
    #[default]
    Cpu,
    /// The first NVIDIA GPU.
    Cuda,
}

impl std::str::FromStr for Device {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda),
            _ => Err("choose `cpu` or `cuda`"),
        }
    }
}

/// The stop flag and progress of one task. Clones share both.
#[derive(Debug, Clone, Default)]
pub struct Control {
    /// Where the searches run.
    pub device: Device,
    stopped: Arc<AtomicBool>,
    progress_bits: Arc<AtomicU64>,
    parts: Arc<OnceLock<Vec<Control>>>,
    started: Arc<OnceLock<Instant>>,
}

impl Control {
    /// For work on this device.
    pub fn on(device: Device) -> Self {
        Self {
            device,
            ..Self::default()
        }
    }

    /// Makes the work end soon, with [`Error::Stopped`].
    pub fn stop(&self) {
        self.stopped.store(true, Relaxed);
    }

    /// Every long loop calls this many times a second.
    pub fn check(&self) -> Result<()> {
        if self.stopped.load(Relaxed) {
            Err(Error::Stopped)
        } else {
            Ok(())
        }
    }

    /// Runs `work` so that every [`checkpoint`] in it, on this thread or its helpers, obeys this control.
    pub(crate) fn govern<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.started.get_or_init(Instant::now);
        // While a thread of rayon's waits, it takes up the work of other tasks.
        let flag = (rayon::current_thread_index().is_none()).then(|| self.stopped.clone());
        match catch_unwind(AssertUnwindSafe(|| StopFlag(flag).over(work))) {
            Ok(result) => result,
            Err(cause) if cause.is::<Interrupted>() => Err(Error::Stopped),
            Err(panic) => resume_unwind(panic),
        }
    }

    /// Records that at least this share of the task is done, then checks the stop flag.
    pub fn advance(&self, share: f64) -> Result<()> {
        if share > 0.0 {
            // Positive floats are in the order of their bits.
            self.progress_bits
                .fetch_max(share.min(1.0).to_bits(), Relaxed);
        }
        self.check()
    }

    /// An estimate of the share of the task that is done, from 0 to 1. It never falls. A step's length
    /// is seldom known beforehand, so time alone moves it too, over at most half of what remains.
    pub fn progress(&self) -> f64 {
        const HALF_TIME: f64 = 20.0;
        let seconds = (self.started.get()).map_or(0.0, |start| start.elapsed().as_secs_f64());
        let recorded = self.recorded();
        recorded + (1.0 - recorded) * 0.5 * seconds / (seconds + HALF_TIME)
    }

    fn recorded(&self) -> f64 {
        match self.parts.get() {
            Some(parts) => parts.iter().map(Self::recorded).sum::<f64>() / parts.len() as f64,
            None => f64::from_bits(self.progress_bits.load(Relaxed)),
        }
    }

    /// Controls for `count` parts that stop with this one, whose progress becomes their mean.
    pub fn split(&self, count: usize) -> Vec<Self> {
        let part = |_| Self {
            stopped: self.stopped.clone(),
            ..Self::on(self.device)
        };
        let parts: Vec<Self> = (0..count).map(part).collect();
        self.parts.get_or_init(|| parts.clone());
        parts
    }
}

thread_local! {
    static GOVERNING: RefCell<StopFlag> = const { RefCell::new(StopFlag(None)) };
}

/// The stop flag of the task that a thread works for, if any.
#[derive(Clone)]
pub(crate) struct StopFlag(Option<Arc<AtomicBool>>);

/// What a [`checkpoint`] unwinds with.
struct Interrupted;

impl StopFlag {
    pub fn current() -> Self {
        GOVERNING.with_borrow(Self::clone)
    }

    /// Makes this the thread's flag during `work`.
    pub fn over<T>(&self, work: impl FnOnce() -> T) -> T {
        struct Restore(StopFlag);
        impl Drop for Restore {
            fn drop(&mut self) {
                GOVERNING.set(self.0.clone());
            }
        }
        let _restore = Restore(GOVERNING.replace(self.clone()));
        work()
    }
}

/// [`Control::check`] for code that has no control at hand and returns no `Result`. If the thread's task
/// has been stopped, this unwinds to the task's start, which returns [`Error::Stopped`].
pub(crate) fn checkpoint() {
    let is_set = |flag: &StopFlag| flag.0.as_ref().is_some_and(|flag| flag.load(Relaxed));
    if GOVERNING.with_borrow(is_set) {
        resume_unwind(Box::new(Interrupted));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::algebra::passes::blocks;
    use crate::threads;

    #[test]
    fn work_that_never_checks_stops_on_every_thread() {
        let control = Control::default();
        let endless = || {
            control.stop();
            blocks(0..usize::MAX / 2).map(std::hint::black_box).count()
        };
        let outcome = control.govern(|| Ok(threads::map(8, |_| endless())));
        assert_eq!(outcome, Err(Error::Stopped));
        let outcome = control.govern(|| Ok(threads::both(endless, endless)));
        assert_eq!(outcome, Err(Error::Stopped));
        assert_eq!(threads::map(3, |_| blocks(0..1).count()), [1, 1, 1]);
    }

    #[test]
    fn progress_never_falls_and_moves_between_steps() {
        let control = Control::default();
        for share in [0.8, 0.2, f64::NAN, -1.0] {
            control.advance(share).unwrap();
            assert_eq!(control.progress(), 0.8);
        }
        control.govern(|| Ok(())).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(1));
        assert!(control.progress() > 0.8 && control.progress() < 0.9);
    }
}
