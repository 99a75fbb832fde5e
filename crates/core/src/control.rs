//! What a running computation shares with whoever started it.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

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

    /// Records the share of the task that is done, then checks the stop flag.
    pub fn advance(&self, share: f64) -> Result<()> {
        self.progress_bits
            .store(share.clamp(0.0, 1.0).to_bits(), Relaxed);
        self.check()
    }

    /// The share of the task that is done, from 0 to 1.
    pub fn progress(&self) -> f64 {
        match self.parts.get() {
            Some(parts) => parts.iter().map(Self::progress).sum::<f64>() / parts.len() as f64,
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
