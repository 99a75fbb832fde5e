//! Text cut at line ends.

use std::io::Read;

use super::unreadable;
use crate::budget::Budget;
use causal_bounds_core::{Error, Result};

const BLOCK_BYTES: usize = 256 << 10;
/// A wide table gets longer blocks, so that each still holds many rows.
const BYTES_PER_COLUMN: usize = 2 << 10;
pub const LONGEST_RECORD: usize = 4 << 20;

pub struct Blocks<'a> {
    text: Box<dyn Read + Send + 'a>,
    budget: &'a Budget<'a>,
    /// Read so far.
    bytes: u64,
    block_bytes: usize,
    unfinished_line: Vec<u8>,
}

impl<'a> Blocks<'a> {
    pub fn new(text: Box<dyn Read + Send + 'a>, budget: &'a Budget) -> Self {
        Self {
            text,
            block_bytes: BLOCK_BYTES,
            budget,
            bytes: 0,
            unfinished_line: Vec::new(),
        }
    }

    /// A long text needs no small blocks to keep the cores busy.
    pub fn suit(&mut self, columns: usize, bytes: u64) {
        let least = if bytes > 64 * BLOCK_BYTES as u64 {
            2 * BLOCK_BYTES
        } else {
            BLOCK_BYTES
        };
        self.block_bytes = (columns * BYTES_PER_COLUMN).clamp(least, LONGEST_RECORD / 2);
    }

    pub fn block(&mut self) -> Result<Option<Vec<u8>>> {
        let mut block = std::mem::take(&mut self.unfinished_line);
        while block.len() <= LONGEST_RECORD {
            block.reserve(self.block_bytes + 1);
            let read = (&mut self.text)
                .take(self.block_bytes as u64)
                .read_to_end(&mut block)
                .map_err(unreadable)?;
            self.bytes += read as u64;
            self.budget.limits.check_bytes(self.bytes)?;
            self.budget.check()?;
            if block.is_empty() {
                return Ok(None);
            }
            // Excel for Mac ends lines with a bare carriage return.
            if !block.contains(&b'\n') {
                let last = block.len() - 1;
                block[..last]
                    .iter_mut()
                    .filter(|byte| **byte == b'\r')
                    .for_each(|byte| *byte = b'\n');
            }
            if read < self.block_bytes && !block.ends_with(b"\n") {
                block.push(b'\n');
            }
            if let Some(end) = memchr::memrchr(b'\n', &block) {
                self.unfinished_line = block.split_off(end + 1);
                return Ok(Some(block));
            }
        }
        Err(Error::TooLarge(format!(
            "a line is longer than the limit of {} MiB",
            LONGEST_RECORD >> 20
        )))
    }
}
