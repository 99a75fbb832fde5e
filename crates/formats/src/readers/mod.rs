//! One reader for each format, chosen by a file's first bytes.

pub mod arrow;
mod blocks;
mod cells;
mod decimal;
mod delimited;
mod fields;
mod foreign;
mod in_order;
mod json;
mod layout;
mod pandas;
mod parquet;
mod records;
mod source;
mod stata;
mod workbook;

use std::fs::File;
use std::io::{Read, Seek};
use std::panic::{AssertUnwindSafe, catch_unwind};

use encoding_rs::Encoding;

use super::budget::Budget;
use super::grid::Grid;
use super::pieces::Pieces;
use super::{ReadOptions, quoted};
use causal_bounds_core::{Error, Result, refuse};
use source::{Source, decoded};

/// A file's format shows within so many bytes of its start, in any encoding.
pub const START_BYTES: usize = 1024;
const GZIP: [u8; 2] = [0x1f, 0x8b];

/// The bytes of a file.
pub enum Input {
    /// In any format.
    File(File),
    /// Bytes that can be read only once, which [`can_stream`] has accepted.
    Stream {
        /// From the start of the file.
        bytes: Box<dyn Read + Send>,
        /// How many there are at most.
        most_bytes: u64,
    },
}

type Reader<'a> = fn(File, &'a ReadOptions, &'a Budget<'a>) -> Result<Grid<'a>>;

/// Whether a file that starts with these bytes can be read in one pass: it is delimited text.
pub fn can_stream(start: &[u8], options: &ReadOptions) -> bool {
    let is_delimited = |encoding| matches!(is_json(decoded(start, encoding)), Ok(false));
    matches!(binary_reader(start, options), Ok(None))
        && !start.starts_with(&GZIP)
        && encoding(options).is_ok_and(is_delimited)
}

pub fn read<'a>(
    input: Input,
    options: &'a ReadOptions,
    budget: &'a Budget,
    pieces: Option<&mut Pieces>,
) -> Result<Grid<'a>> {
    let mut file = match input {
        Input::File(file) => file,
        Input::Stream { bytes, most_bytes } => {
            let text = decoded(bytes, encoding(options)?);
            return delimited::read(text, most_bytes, None, options, budget, pieces);
        }
    };
    let size = file.metadata().map_err(unreadable)?.len();
    budget.limits.check_bytes(size)?;
    file.rewind().map_err(unreadable)?;
    let start = first_bytes(&file)?;
    file.rewind().map_err(unreadable)?;
    if let Some(reader) = binary_reader(&start, options)? {
        // The libraries for binary formats panic on some damaged files.
        return catch_unwind(AssertUnwindSafe(|| reader(file, options, budget)))
            .unwrap_or_else(|_| Err(damaged()));
    }
    let source = Source {
        file: &file,
        is_gzipped: start.starts_with(&GZIP),
        encoding: encoding(options)?,
    };
    if is_json(source.text())? {
        json::read(&source, options, budget)
    } else {
        delimited::read(source.text(), size, Some(&source), options, budget, pieces)
    }
}

fn binary_reader<'a>(start: &[u8], options: &ReadOptions) -> Result<Option<Reader<'a>>> {
    Ok(match start {
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => Some(workbook::read),
        _ if options.sheet.is_some() => refuse!("sheet", "the file is not a workbook"),
        [b'P', b'A', b'R', b'1', 0x15, ..] => Some(parquet::read),
        [102..=115, 1 | 2, 1, ..] => Some(stata::read),
        _ if start.starts_with(arrow::ipc::FILE_START) => Some(arrow::ipc::read_file),
        _ if start.starts_with(&arrow::ipc::CONTINUATION) => Some(arrow::ipc::read_stream),
        _ if start.starts_with(b"<stata_dta>") => Some(stata::read),
        _ => None,
    })
}

fn first_bytes(source: impl Read) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    source
        .take(256)
        .read_to_end(&mut start)
        .map_err(unreadable)?;
    Ok(start)
}

fn is_json(text: impl Read) -> Result<bool> {
    let start = first_bytes(text)?;
    // JSON under a remark is still JSON, so that it is refused and not misread as CSV.
    let lines = start.trim_ascii_start().split(|&byte| byte == b'\n');
    Ok(lines.take(2).any(opens_json))
}

fn opens_json(line: &[u8]) -> bool {
    let mut marks = line.iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some(b'{'), None | Some(b'"' | b'}')) | (Some(b'['), None | Some(b'{' | b'[' | b']'))
    )
}

fn encoding(options: &ReadOptions) -> Result<Option<&'static Encoding>> {
    let Some(label) = &options.encoding else {
        return Ok(None);
    };
    match Encoding::for_label_no_replacement(label.as_bytes()) {
        None => refuse!(
            "encoding",
            "{} is not an encoding; try `windows-1252`",
            quoted(label)
        ),
        known => Ok(known),
    }
}

fn damaged() -> Error {
    unreadable("it is damaged")
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::File(format!("the file cannot be read: {error}"))
}
