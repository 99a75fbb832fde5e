//! One reader for each format, chosen by a file's first bytes.

mod delimited;
mod json;
mod layout;
mod parquet;
mod records;
mod stata;
mod workbook;

use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::panic::{AssertUnwindSafe, catch_unwind};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::grid::Grid;
use super::{Limits, ReadOptions, quoted};
use crate::{Error, Result, refuse};

pub fn read<'a>(mut file: File, options: &'a ReadOptions, limits: &'a Limits) -> Result<Grid<'a>> {
    limits.check_bytes(file.metadata().map_err(unreadable)?.len())?;
    file.rewind().map_err(unreadable)?;
    let start = first_bytes(&file)?;
    file.rewind().map_err(unreadable)?;
    let reader = match start[..] {
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => workbook::read,
        _ if options.sheet.is_some() => refuse!("sheet", "the file is not a workbook"),
        [b'P', b'A', b'R', b'1', 0x15, ..] => parquet::read,
        [102..=115, 1 | 2, 1, ..] => stata::read,
        _ if start.starts_with(b"<stata_dta>") => stata::read,
        [0x1f, 0x8b, ..] => {
            return read_text(MultiGzDecoder::new(BufReader::new(file)), options, limits);
        }
        _ => return read_text(file, options, limits),
    };
    // The libraries for binary formats panic on some damaged files.
    catch_unwind(AssertUnwindSafe(|| reader(file, options, limits)))
        .unwrap_or_else(|_| Err(unreadable("it is damaged")))
}

fn first_bytes(source: impl Read) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    source
        .take(256)
        .read_to_end(&mut start)
        .map_err(unreadable)?;
    Ok(start)
}

fn read_text<'a>(
    bytes: impl Read + Send,
    options: &'a ReadOptions,
    limits: &'a Limits,
) -> Result<Grid<'a>> {
    let mut text = DecodeReaderBytesBuilder::new()
        .encoding(encoding(options)?)
        .bom_override(true)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes);
    let start = first_bytes(&mut text)?;
    let text = start.as_slice().chain(text);
    // JSON under a remark is still JSON, so that it is refused and not misread as CSV.
    let mut lines = start
        .trim_ascii_start()
        .split(|&byte| byte == b'\n')
        .take(2);
    if lines.any(opens_json) {
        json::read(text, options, limits)
    } else {
        delimited::read(text, options, limits)
    }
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

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::File(format!("the file cannot be read: {error}"))
}
