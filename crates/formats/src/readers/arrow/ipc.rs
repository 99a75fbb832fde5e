//! Arrow IPC files (Feather) and streams, measured before they are decompressed.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};

use arrow_ipc::reader::{FileReader, StreamReader, read_footer_length};
use arrow_ipc::{root_as_footer_with_opts, root_as_message_with_opts};
use arrow_schema::Schema;
use flatbuffers::VerifierOptions;

use crate::ReadOptions;
use crate::budget::Budget;
use crate::grid::Grid;
use crate::readers::{damaged, unreadable};
use causal_bounds_core::Result;

pub const FILE_START: &[u8] = b"ARROW1\0\0";
/// It comes before the length of each message, since Arrow 0.15.
pub const CONTINUATION: [u8; 4] = [0xff; 4];

pub fn read_file<'a>(file: File, options: &'a ReadOptions, budget: &'a Budget) -> Result<Grid<'a>> {
    let mut meter = Meter::new(&file, budget)?;
    let end = meter.size.saturating_sub(10);
    let length = read_footer_length(meter.array(end)?).map_err(unreadable)? as u64;
    let footer = meter.bytes(end.checked_sub(length).ok_or_else(damaged)?, length)?;
    let footer = root_as_footer_with_opts(&bounded(&footer), &footer).map_err(|_| damaged())?;
    let blocks = [footer.dictionaries(), footer.recordBatches()];
    for block in blocks.into_iter().flatten().flatten() {
        let start = block.offset() as u64;
        let body = meter.end_of(start, block.metaDataLength() as u64)?;
        meter.end_of(body, block.bodyLength() as u64)?;
        meter.message(start, Some(body))?;
    }
    let batches = FileReader::try_new_buffered(file, None).map_err(unreadable)?;
    super::read(batches, options, budget)
}

pub fn read_stream<'a>(
    mut file: File,
    options: &'a ReadOptions,
    budget: &'a Budget,
) -> Result<Grid<'a>> {
    let (mut meter, mut start) = (Meter::new(&file, budget)?, 0);
    while start < meter.size
        && let Some(next) = meter.message(start, None)?
    {
        start = next;
    }
    file.rewind().map_err(unreadable)?;
    let batches = StreamReader::try_new(BufReader::new(file), None).map_err(unreadable)?;
    super::read(batches, options, budget)
}

/// From one message, with its length before it.
pub fn schema(bytes: &[u8]) -> Option<Schema> {
    let message = bytes
        .strip_prefix(&CONTINUATION)
        .unwrap_or(bytes)
        .get(4..)?;
    let message = root_as_message_with_opts(&bounded(message), message).ok()?;
    arrow_ipc::convert::try_fb_to_schema(message.header_as_schema()?).ok()
}

/// The parts of a flatbuffer may be shared, so a short one can stand for a huge schema.
fn bounded(flatbuffer: &[u8]) -> VerifierOptions {
    VerifierOptions {
        max_apparent_size: 16 * flatbuffer.len() + (1 << 20),
        ..VerifierOptions::default()
    }
}

struct Meter<'a> {
    file: &'a File,
    size: u64,
    budget: &'a Budget<'a>,
    expanded: u64,
    greatest_batch: u64,
}

impl<'a> Meter<'a> {
    fn new(file: &'a File, budget: &'a Budget) -> Result<Self> {
        Ok(Self {
            file,
            size: file.metadata().map_err(unreadable)?.len(),
            budget,
            expanded: 0,
            greatest_batch: 0,
        })
    }

    fn end_of(&self, start: u64, length: u64) -> Result<u64> {
        let end = start.checked_add(length).filter(|&end| end <= self.size);
        end.ok_or_else(damaged)
    }

    fn bytes(&mut self, start: u64, length: u64) -> Result<Vec<u8>> {
        self.end_of(start, length)?;
        self.budget.buffer(length)?;
        let mut bytes = vec![0; length as usize];
        self.file.seek(SeekFrom::Start(start)).map_err(unreadable)?;
        self.file.read_exact(&mut bytes).map_err(unreadable)?;
        Ok(bytes)
    }

    fn array<const N: usize>(&mut self, start: u64) -> Result<[u8; N]> {
        let bytes = self.bytes(start, N as u64)?;
        Ok(bytes.try_into().expect("so many were read"))
    }

    /// Counts one message, and gives the start of the next. A file's footer places the `body`.
    fn message(&mut self, start: u64, body: Option<u64>) -> Result<Option<u64>> {
        let start = start + 4 * u64::from(self.array(start)? == CONTINUATION);
        let length = u64::from(u32::from_le_bytes(self.array(start)?));
        if length == 0 {
            return body.map_or(Ok(None), |_| Err(damaged()));
        }
        let header = self.bytes(start + 4, length)?;
        let message =
            root_as_message_with_opts(&bounded(&header), &header).map_err(|_| damaged())?;
        let body = body.unwrap_or(start + 4 + length);
        let end = self.end_of(body, message.bodyLength() as u64)?;
        let dictionary = message.header_as_dictionary_batch();
        let batch = (message.header_as_record_batch()).or_else(|| dictionary?.data());
        let mut bytes = 0u64;
        for buffer in batch
            .and_then(|batch| batch.buffers())
            .into_iter()
            .flatten()
        {
            let place = self.end_of(body, buffer.offset() as u64)?;
            let mut size = self.end_of(place, buffer.length() as u64)? - place;
            if size > 0 && batch.is_some_and(|batch| batch.compression().is_some()) {
                // A negative size marks a buffer that is stored as it is.
                size = u64::try_from(i64::from_le_bytes(self.array(place)?)).unwrap_or(size);
            }
            bytes = bytes.saturating_add(size);
        }
        self.expanded = self.expanded.saturating_add(bytes);
        self.budget.limits.check_bytes(self.expanded)?;
        let memory = bytes.saturating_add(end - body);
        if dictionary.is_some() {
            self.budget.hold(memory)?;
        } else {
            (self.budget).hold(memory.saturating_sub(self.greatest_batch))?;
            self.greatest_batch = self.greatest_batch.max(memory);
        }
        Ok(Some(end))
    }
}
