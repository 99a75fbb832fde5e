//! One reader for each format, chosen by a file's first bytes.

mod delimited;
mod records;

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::grid::Grid;
use super::{Limits, ReadOptions, quoted};
use crate::{Error, Result, refuse};

pub fn read<'a>(mut file: File, options: &'a ReadOptions, limits: &'a Limits) -> Result<Grid<'a>> {
    limits.check_bytes(file.metadata().map_err(unreadable)?.len())?;
    let mut start = Vec::new();
    file.rewind().map_err(unreadable)?;
    (&file)
        .take(16)
        .read_to_end(&mut start)
        .map_err(unreadable)?;
    file.rewind().map_err(unreadable)?;
    match start[..] {
        [0x1f, 0x8b, ..] => read_text(MultiGzDecoder::new(BufReader::new(file)), options, limits),
        _ => read_text(file, options, limits),
    }
}

fn read_text<'a>(
    bytes: impl Read + Send,
    options: &'a ReadOptions,
    limits: &'a Limits,
) -> Result<Grid<'a>> {
    let text = DecodeReaderBytesBuilder::new()
        .encoding(encoding(options)?)
        .bom_override(true)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes);
    delimited::read(text, options, limits)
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

fn unreadable(error: io::Error) -> Error {
    Error::File(format!("the file cannot be read: {error}"))
}
