//! What one reading has used, counted before it is built, against the limits and the caller's memory.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::Limits;
use causal_bounds_core::Result;

/// Told the bytes of memory that a reading is about to hold in all, a figure that never falls.
///
/// It is called many times a second, and never from one of rayon's threads. It may wait. An error
/// ends the reading with that error.
pub type Reserve<'a> = dyn Fn(u64) -> Result<()> + Sync + 'a;

pub struct Budget<'a> {
    pub limits: &'a Limits,
    reserve: &'a Reserve<'a>,
    held: AtomicU64,
    greatest_buffer: AtomicU64,
    table: AtomicU64,
    text: AtomicU64,
}

impl<'a> Budget<'a> {
    pub fn new(limits: &'a Limits, reserve: &'a Reserve<'a>) -> Self {
        Self {
            limits,
            reserve,
            held: 0.into(),
            greatest_buffer: 0.into(),
            table: 0.into(),
            text: 0.into(),
        }
    }

    /// Lets the caller end the reading.
    pub fn check(&self) -> Result<()> {
        let parts = [&self.held, &self.greatest_buffer, &self.table];
        let bytes = parts.map(|part| part.load(Relaxed));
        (self.reserve)(bytes.into_iter().fold(0, u64::saturating_add))
    }

    /// For more memory that is kept to the end.
    pub fn hold(&self, bytes: u64) -> Result<()> {
        add(&self.held, bytes);
        self.check()
    }

    /// For memory that is freed before the next buffer is made.
    pub fn buffer(&self, bytes: u64) -> Result<()> {
        self.greatest_buffer.fetch_max(bytes, Relaxed);
        self.check()
    }

    /// For the whole of the table so far.
    pub fn table(&self, bytes: u64) -> Result<()> {
        self.table.fetch_max(bytes, Relaxed);
        self.check()
    }

    /// For a part added to the table.
    pub fn grow_table(&self, bytes: u64) -> Result<()> {
        add(&self.table, bytes);
        self.check()
    }

    /// Counts cells' text as if it were written out, since a file can repeat a long text for nothing.
    pub fn count_text(&self, bytes: u64) -> Result<()> {
        self.limits.check_bytes(add(&self.text, bytes))
    }
}

fn add(total: &AtomicU64, bytes: u64) -> u64 {
    let before = total.update(Relaxed, Relaxed, |total| total.saturating_add(bytes));
    before.saturating_add(bytes)
}
