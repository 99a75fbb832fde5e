//! The true size of a column's pages, found before the library builds them on the file's word.

use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytes::Bytes;
use flate2::read::MultiGzDecoder;
use parquet::basic::{Compression, Encoding, Type};
use parquet::column::page::Page;
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length, SerializedPageReader};

use super::deltas;
use crate::budget::Budget;
use crate::readers::{damaged, unreadable};
use causal_bounds_core::Result;

const BATCH_ROWS: u64 = 8192;
/// The most that a batch of values may take when each is built from the one before.
const BATCH_BYTES: u64 = 64 << 20;

pub struct Meter<'a> {
    file: Arc<Headers>,
    budget: &'a Budget<'a>,
    expanded: u64,
}

impl<'a> Meter<'a> {
    pub fn new(file: &File, budget: &'a Budget) -> Result<Self> {
        let file = Headers {
            file: file.try_clone().map_err(unreadable)?,
            page_bytes: 0.into(),
        };
        Ok(Self {
            file: file.into(),
            budget,
            expanded: 0,
        })
    }

    /// Counts a chunk's pages, and gives the number of rows that is safe to decode at once.
    pub fn chunk(&mut self, chunk: &ColumnChunkMetaData, rows: usize) -> Result<usize> {
        let (start, length) = chunk.byte_range();
        if start.saturating_add(length) > self.file.len() {
            return Err(damaged());
        }
        // Told that nothing is compressed, the library gives the pages as they are stored.
        let raw = (chunk.clone().into_builder()).set_compression(Compression::UNCOMPRESSED);
        let raw = raw.build().map_err(unreadable)?;
        let pages = SerializedPageReader::new(self.file.clone(), &raw, rows, None);
        let (mut memory, mut batch_rows, mut has_deltas) = (0, BATCH_ROWS, false);
        for page in pages.map_err(unreadable)? {
            let (page, bytes) = (
                page.map_err(unreadable)?,
                self.file.page_bytes.load(Relaxed),
            );
            let values = u64::from(page.num_values());
            self.expanded += bytes;
            self.budget.limits.check_bytes(self.expanded)?;
            memory += bytes;
            if page.is_dictionary_page() {
                // Each entry takes a bit at least.
                (values <= 8 * bytes).then_some(()).ok_or_else(damaged)?;
                let is_text = matches!(
                    chunk.column_type(),
                    Type::BYTE_ARRAY | Type::FIXED_LEN_BYTE_ARRAY
                );
                memory += values * if is_text { 32 } else { 12 };
            } else if values > rows as u64 {
                return Err(damaged());
            } else if page.encoding() == Encoding::DELTA_BYTE_ARRAY {
                batch_rows = batch_rows.min(BATCH_BYTES.div_ceil(bytes.max(1)));
            }
            has_deltas |= deltas::lists_in(&page) > 0;
            memory += 4 * values * deltas::lists_in(&page) as u64;
            self.budget.buffer(memory)?;
            check_inflation(&page, chunk.compression(), bytes)?;
        }
        if has_deltas {
            let allows_nulls = chunk.column_descr().max_def_level() > 0;
            let pages = SerializedPageReader::new(self.file.clone(), chunk, rows, None);
            for page in pages.map_err(unreadable)? {
                deltas::check(&page.map_err(unreadable)?, allows_nulls).ok_or_else(damaged)?;
                self.budget.check()?;
            }
        }
        Ok(batch_rows as usize)
    }
}

/// With these two codecs the library would inflate a page to its end, whatever size it declares.
fn check_inflation(page: &Page, codec: Compression, declared: u64) -> Result<()> {
    let stored = match *page {
        Page::DataPageV2 {
            is_compressed: false,
            ..
        } => return Ok(()),
        Page::DataPageV2 {
            def_levels_byte_len,
            rep_levels_byte_len,
            ..
        } => (page.buffer()).get(def_levels_byte_len as usize + rep_levels_byte_len as usize..),
        _ => Some(&page.buffer()[..]),
    };
    let stored = stored.ok_or_else(damaged)?;
    let inflated: Box<dyn Read> = match codec {
        _ if stored.is_empty() => return Ok(()),
        Compression::GZIP(_) => Box::new(MultiGzDecoder::new(stored)),
        Compression::BROTLI(_) => Box::new(brotli::Decompressor::new(stored, 4096)),
        _ => return Ok(()),
    };
    let bytes = io::copy(&mut inflated.take(declared + 1), &mut io::sink()).map_err(unreadable)?;
    (bytes <= declared).then_some(()).ok_or_else(damaged)
}

/// A file that notes the size declared by each page's header, which the library keeps to itself.
struct Headers {
    file: File,
    page_bytes: AtomicU64,
}

impl Length for Headers {
    fn len(&self) -> u64 {
        self.file.len()
    }
}

impl ChunkReader for Headers {
    type T = <File as ChunkReader>::T;

    /// The library calls this at each header.
    fn get_read(&self, start: u64) -> ParquetResult<Self::T> {
        let size = declared_size(self.file.get_read(start)?);
        let size = size.ok_or_else(|| ParquetError::General("a page is damaged".into()))?;
        self.page_bytes.store(size, Relaxed);
        self.file.get_read(start)
    }

    fn get_bytes(&self, start: u64, length: usize) -> ParquetResult<Bytes> {
        self.file.get_bytes(start, length)
    }
}

/// In Thrift's compact form, the page's type and then its size are each 0x15 and a zigzag varint.
fn declared_size(mut header: impl Read) -> Option<u64> {
    let mut start = [0; 8];
    header.read_exact(&mut start).ok()?;
    let [0x15, ..0x80, 0x15, digits @ ..] = start else {
        return None;
    };
    Some(deltas::varint(&mut &digits[..])? >> 1)
}
