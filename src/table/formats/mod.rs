//! One reader for each format, chosen by a file's first bytes.

mod blocks;
mod delimited;
mod json;
mod layout;
mod parquet;
mod records;
mod source;
mod stata;
mod workbook;

use std::fs::File;
use std::io::{Read, Seek};
use std::panic::{AssertUnwindSafe, catch_unwind};

use encoding_rs::Encoding;

use super::grid::Grid;
use super::{Limits, ReadOptions, quoted};
use crate::{Error, Result, refuse};
use source::Source;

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
        _ => {
            return read_text(
                &Source {
                    file: &file,
                    is_gzipped: start.starts_with(&[0x1f, 0x8b]),
                    encoding: encoding(options)?,
                },
                options,
                limits,
            );
        }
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
    source: &Source,
    options: &'a ReadOptions,
    limits: &'a Limits,
) -> Result<Grid<'a>> {
    let start = first_bytes(source.text())?;
    // JSON under a remark is still JSON, so that it is refused and not misread as CSV.
    let mut lines = start
        .trim_ascii_start()
        .split(|&byte| byte == b'\n')
        .take(2);
    if lines.any(opens_json) {
        json::read(source, options, limits)
    } else {
        delimited::read(source, options, limits)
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
