//! Text cut at line ends.

use std::io::Read;

use super::source::Source;
use super::unreadable;
use crate::table::Limits;
use crate::{Error, Result};

const BLOCK_BYTES: usize = 256 << 10;
const BLOCKS_AT_ONCE: usize = 16;
pub const LONGEST_RECORD: usize = 4 << 20;

pub struct Blocks<'a> {
    text: Box<dyn Read + Send + 'a>,
    limits: &'a Limits,
    /// Read so far.
    pub bytes: u64,
    unfinished_line: Vec<u8>,
}

impl<'a> Blocks<'a> {
    pub fn new(source: &'a Source, limits: &'a Limits) -> Self {
        Self {
            text: source.text(),
            limits,
            bytes: 0,
            unfinished_line: Vec::new(),
        }
    }

    /// Empty at the end of the text.
    pub fn batch(&mut self) -> Result<Vec<Vec<u8>>> {
        std::iter::from_fn(|| self.block().transpose())
            .take(BLOCKS_AT_ONCE)
            .collect()
    }

    pub fn block(&mut self) -> Result<Option<Vec<u8>>> {
        let mut block = std::mem::take(&mut self.unfinished_line);
        while block.len() <= LONGEST_RECORD {
            block.reserve(BLOCK_BYTES + 1);
            let read = (&mut self.text)
                .take(BLOCK_BYTES as u64)
                .read_to_end(&mut block)
                .map_err(unreadable)?;
            self.bytes += read as u64;
            self.limits.check_bytes(self.bytes)?;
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
            if read < BLOCK_BYTES {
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
