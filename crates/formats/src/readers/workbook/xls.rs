//! Excel's old format, which the library reads whole. Its size is found first, by [MS-XLS].

use std::fs::File;
use std::io::{BufReader, Read};

use calamine::{Data, Xls, XlsError, XlsOptions};

use super::book::no_workbook;
use crate::budget::Budget;
use crate::readers::unreadable;
use causal_bounds_core::{Error, Result};

/// The library's cell, and the copy that it hands out.
const CELL_MEMORY: u64 = 2 * size_of::<Data>() as u64;

/// A workbook may span this many cells for each of its bytes, and any workbook a few.
const CELLS_PER_BYTE: u64 = 4;
const FEW_CELLS: u64 = 1 << 20;

const END: u16 = 0x0a;
const CONTINUE: u16 = 0x3c;
const SHEET: u16 = 0x85;
const SHARED_STRINGS: u16 = 0xfc;
const SHARED_STRING_CELL: u16 = 0xfd;

/// The library builds the rectangle around each sheet's cells, but only so many as it is allowed.
pub fn open<'a>(file: &'a File, budget: &Budget) -> Result<Xls<BufReader<&'a File>>> {
    let size = file.metadata().map_err(unreadable)?.len();
    budget.hold(size)?;
    count_text(&stream(file).ok_or_else(no_workbook)?, budget)?;
    let mut cells = size as usize / 8;
    loop {
        budget.buffer(CELL_MEMORY * cells as u64)?;
        let mut options = XlsOptions::default();
        options.max_cells = cells;
        match Xls::new_with_options(BufReader::new(file), options) {
            Ok(book) => return Ok(book),
            Err(XlsError::CellLimitExceeded { requested, .. }) if requested > cells => {
                if requested as u64 > (size * CELLS_PER_BYTE).max(FEW_CELLS) {
                    return Err(Error::TooLarge(format!(
                        "the workbook spans {requested} cells, nearly all empty; delete the cells that lie far from the table, or save it as .xlsx"
                    )));
                }
                cells = requested.max(2 * cells);
                (budget.limits).check_bytes(CELL_MEMORY.saturating_mul(requested as u64))?;
            }
            Err(_) => return Err(no_workbook()),
        }
    }
}

fn stream(file: &File) -> Option<Vec<u8>> {
    let mut parts = cfb::CompoundFile::open(BufReader::new(file)).ok()?;
    let name = ["Workbook", "Book"]
        .into_iter()
        .find(|name| parts.is_stream(name))?;
    let mut bytes = Vec::new();
    parts.open_stream(name).ok()?.read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// The type and content of each record, to the end of the sheet or of the book's own part.
fn records(mut bytes: &[u8]) -> impl Iterator<Item = (u16, &[u8])> + Clone {
    std::iter::from_fn(move || {
        let (kind, length) = (number(&mut bytes, 2)? as u16, number(&mut bytes, 2)?);
        Some((kind, bytes.split_off(..length).filter(|_| kind != END)?))
    })
}

/// Little-endian, of so many bytes.
fn number(bytes: &mut &[u8], width: usize) -> Option<usize> {
    let digits = bytes.split_off(..width)?.iter();
    Some(digits.rfold(0, |number, &digit| number << 8 | usize::from(digit)))
}

/// The library gives each cell its own copy of a shared string.
fn count_text(stream: &[u8], budget: &Budget) -> Result<()> {
    let table = records(stream).skip_while(|&(kind, _)| kind != SHARED_STRINGS);
    let later = table
        .clone()
        .skip(1)
        .take_while(|&(kind, _)| kind == CONTINUE);
    let mut parts = table.take(1).chain(later).map(|(_, part)| part);
    let mut rest = parts
        .next()
        .and_then(|first| first.get(8..))
        .unwrap_or_default();
    let lengths: Vec<u64> = std::iter::from_fn(|| skip_string(&mut rest, &mut parts)).collect();
    let mut unread = stream.len();
    for (_, mut sheet) in records(stream).filter(|&(kind, _)| kind == SHEET) {
        let cells = number(&mut sheet, 4).and_then(|start| stream.get(start..));
        let cells = records(cells.unwrap_or_default());
        // Sheets that overlap would be built again and again.
        let bytes = cells.clone().map(|(_, record)| 4 + record.len()).sum();
        unread = unread.checked_sub(bytes).ok_or_else(no_workbook)?;
        let cells = cells.filter(|&(kind, _)| kind == SHARED_STRING_CELL);
        let text = cells.filter_map(|(_, cell)| lengths.get(number(&mut cell.get(6..)?, 4)?));
        let text: u64 = text.sum();
        budget.limits.check_bytes(text)?;
        budget.hold(2 * text)?;
    }
    Ok(())
}

/// Gives the most bytes that the string can take. It may run on into later `parts`.
fn skip_string<'a>(rest: &mut &'a [u8], parts: &mut impl Iterator<Item = &'a [u8]>) -> Option<u64> {
    while rest.is_empty() {
        *rest = parts.next()?;
    }
    let (characters, mut flags) = (number(rest, 2)?, number(rest, 1)?);
    let runs = number(rest, if flags & 8 > 0 { 2 } else { 0 })?;
    let mut extras = 4 * runs + number(rest, if flags & 4 > 0 { 4 } else { 0 })?;
    let (mut left, mut bytes) = (characters, 0);
    loop {
        let width = 1 + (flags & 1);
        let here = left.min(rest.len() / width);
        rest.split_off(..here * width)?;
        (left, bytes) = (left - here, bytes + here * (width + 1));
        if left == 0 {
            break;
        }
        *rest = parts.next()?;
        flags = number(rest, 1)?;
    }
    while extras > rest.len() {
        extras -= rest.len();
        *rest = parts.next()?;
    }
    rest.split_off(..extras)?;
    Some(bytes as u64)
}
