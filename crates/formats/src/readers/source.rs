//! A file as UTF-8 text, which can be read from its start any number of times.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::unreadable;
use crate::budget::Budget;
use causal_bounds_core::Result;

/// A reader that needs more bytes of memory than this first checks the whole file against the limits.
pub const MEMORY_ON_TRUST: u64 = 128 << 20;

pub struct Source<'a> {
    pub file: &'a File,
    pub is_gzipped: bool,
    pub encoding: Option<&'static Encoding>,
}

impl Source<'_> {
    pub fn text(&self) -> Box<dyn Read + Send + '_> {
        let stored = Cursor {
            file: self.file,
            position: 0,
        };
        let bytes: Box<dyn Read + Send> = if self.is_gzipped {
            Box::new(MultiGzDecoder::new(stored))
        } else {
            Box::new(stored)
        };
        decoded(bytes, self.encoding)
    }
}

/// Counts `bytes`, which follow so many others of the file, and asks for the memory to hold them.
/// Gives the new total.
pub fn measure(mut bytes: impl Read, before: u64, budget: &Budget) -> Result<u64> {
    const STEP_BYTES: u64 = 8 << 20;
    let (mut total, mut step) = (before, STEP_BYTES);
    while step == STEP_BYTES {
        step = io::copy(&mut (&mut bytes).take(STEP_BYTES), &mut io::sink()).map_err(unreadable)?;
        total += step;
        budget.limits.check_bytes(total)?;
        budget.check()?;
    }
    budget.hold(total - before)?;
    Ok(total)
}

pub fn decoded<'a>(
    bytes: impl Read + Send + 'a,
    encoding: Option<&'static Encoding>,
) -> Box<dyn Read + Send + 'a> {
    Box::new(
        DecodeReaderBytesBuilder::new()
            .encoding(encoding)
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes),
    )
}

/// Keeps its own place in a file that other cursors read in turn.
struct Cursor<'a> {
    file: &'a File,
    position: u64,
}

impl Read for Cursor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.seek(SeekFrom::Start(self.position))?;
        let read = self.file.read(buffer)?;
        self.position += read as u64;
        Ok(read)
    }
}
