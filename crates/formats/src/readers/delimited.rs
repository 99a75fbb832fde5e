//! CSV and its relatives, parsed in blocks on every core.

use std::io::Read;

use itertools::Itertools;

use super::blocks::{Blocks, LONGEST_RECORD};
use super::foreign;
use super::in_order::map_in_order;
use super::layout::{Layout, Part, unpadded};
use super::records::Records;
use super::source::{MEMORY_ON_TRUST, Source};
use crate::budget::Budget;
use crate::draft::Cell;
use crate::grid::Grid;
use crate::header::{self, Row, SAMPLE_ROWS};
use crate::pieces::Pieces;
use crate::{DecimalMark, ReadOptions};
use causal_bounds_core::{Error, Result};

/// A later one must split the lines more evenly to be chosen. Commas come after semicolons and tabs
/// because they may be decimal marks.
const DELIMITERS: [u8; 4] = [b'\t', b';', b',', b'|'];

/// For each byte of a block: its fields and cells, as a row of text or on each thread that parses.
const BLOCK_MEMORY: u64 = 64;

/// `likely_bytes` only guides the use of memory. `source`, if there is one, gives the same text again.
pub fn read<'a>(
    text: Box<dyn Read + Send + '_>,
    likely_bytes: u64,
    mut source: Option<&Source>,
    options: &'a ReadOptions,
    budget: &'a Budget,
    mut pieces: Option<&mut Pieces>,
) -> Result<Grid<'a>> {
    let mut blocks = Blocks::new(text, budget);
    let mut first = blocks.block()?.unwrap_or_default();
    let mut grid = Grid::new("line", options, budget);
    budget.buffer(BLOCK_MEMORY * first.len() as u64)?;
    let (layout, mut lines) = start(&mut first, &mut grid)?;
    blocks.suit(grid.body.drafts.len(), likely_bytes);
    let (mut open_record, mut first_remark, mut bytes) = (Vec::new(), None, 0);
    let append = |(block, mut part): (Vec<u8>, Part)| {
        if bytes == 0 {
            let blocks =
                (likely_bytes.min(MEMORY_ON_TRUST) as usize).div_ceil(block.len().max(1 << 16));
            grid.body.reserve_like(&part.body, blocks + blocks / 16);
        }
        bytes += block.len();
        budget.buffer(BLOCK_MEMORY * block.len() as u64)?;
        if bytes.max(8 * grid.body.rows * grid.body.drafts.len()) as u64 > MEMORY_ON_TRUST
            && let Some(source) = source.take()
        {
            measure(source, &layout, budget)?;
        }
        if !open_record.is_empty() {
            // The block did not start at a record, as was assumed.
            open_record.extend(block);
            part = layout.parse(&open_record);
        }
        first_remark = first_remark.or(part.first_remark.map(|line| lines + line));
        if let Some((line, width)) = part.ragged {
            return Err(layout.ragged(first_remark, lines + line, width));
        }
        grid.body.append(part.body, lines);
        grid.check_size()?;
        lines += part.lines;
        open_record = part.open_record;
        if open_record.len() > LONGEST_RECORD {
            return Err(unclosed_quote(lines + 1));
        }
        (pieces.as_mut()).map_or(Ok(()), |pieces| pieces.anticipate(grid.named_drafts()))
    };
    let parse = |block: Vec<u8>| {
        let part = layout.parse(&block);
        (block, part)
    };
    let later = std::iter::from_fn(|| blocks.block().transpose());
    map_in_order([Ok(first)].into_iter().chain(later), parse, append)?;
    if !open_record.is_empty() {
        return Err(unclosed_quote(lines + 1));
    }
    let last_line = grid.trim_footer();
    match first_remark {
        Some(line) if line <= last_line => Err(layout.ragged(None, line, 1)),
        _ => Ok(grid),
    }
}

/// Refuses a file that is past a limit, in a pass that keeps nothing.
fn measure(source: &Source, layout: &Layout, budget: &Budget) -> Result<()> {
    // The header, titles and remarks are no rows.
    let check = |records: usize| {
        budget.limits.check_shape(
            records.saturating_sub(2 * SAMPLE_ROWS),
            layout.empty.drafts.len(),
        )
    };
    // Lines are quicker to count than records, and never fewer.
    let (mut blocks, mut lines) = (Blocks::new(source.text(), budget), 0);
    while check(lines).is_ok() {
        match blocks.block()? {
            Some(block) => lines += memchr::memchr_iter(b'\n', &block).count(),
            None => return Ok(()),
        }
    }
    let (mut blocks, mut text, mut count) = (Blocks::new(source.text(), budget), Vec::new(), 0);
    while text.len() <= LONGEST_RECORD
        && let Some(block) = blocks.block()?
    {
        text.extend(block);
        let mut records = Records::new(&text, layout.delimiter);
        while records.advance() {
            count += 1;
        }
        check(count)?;
        text = records.rest.to_vec();
    }
    Ok(())
}

fn unclosed_quote(line: usize) -> Error {
    Error::File(format!("line {line}: a quote opens and is never closed"))
}

/// Reads the header, and removes it and all above it from the first block. Gives the lines removed.
fn start(block: &mut Vec<u8>, grid: &mut Grid) -> Result<(Layout, usize)> {
    foreign::refuse(block)?;
    if is_binary(block) {
        return Err(Error::File("the file is not CSV, JSON, Parquet, Arrow, Excel or Stata data; UTF-16 text needs a byte-order mark or the `encoding` option".into()));
    }
    let (delimiter, is_padded) = delimiter(block);
    if is_padded {
        *block = unpadded(block);
    }
    let mut records = Records::new(block, delimiter);
    let (mut rows, mut ends) = (Vec::new(), Vec::new());
    while rows.len() < SAMPLE_ROWS && records.advance() {
        let cells = records
            .fields()
            .map(|field| Cell::Text(String::from_utf8_lossy(field).into()));
        rows.push(Row::new(records.line, &cells.collect_vec()));
        ends.push((block.len() - records.rest.len(), records.lines));
    }
    if rows.is_empty() && !records.rest.is_empty() {
        return Err(unclosed_quote(records.lines + 1));
    }
    let index = header::find(&rows, "line")?;
    let mut names = rows[index].cells.clone();
    // numpy marks its header as a comment.
    names[0] = names[0]
        .strip_prefix("# ")
        .filter(|name| !name.starts_with("of "))
        .unwrap_or(&names[0])
        .into();
    let is_quoted = ends[index..rows.len() - 1]
        .iter()
        .all(|&(end, _)| block[end..].starts_with(b"\""));
    if has_row_names(&rows[index + 1..], names.len(), is_quoted) {
        names.insert(0, String::new());
    }
    let named = names
        .iter()
        .rposition(|name| !name.is_empty())
        .map_or(0, |last| last + 1);
    grid.set_header(&names, rows[index].place, index)?;
    if delimiter == b';' {
        grid.usual_mark = DecimalMark::Comma;
    }
    let (bytes, lines) = ends[index];
    block.drain(..bytes);
    Ok((
        Layout {
            delimiter,
            is_padded,
            named,
            empty: grid.body.clone(),
        },
        lines,
    ))
}

/// Text has no control characters on its first line, and few after it.
fn is_binary(block: &[u8]) -> bool {
    let controls = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte < b'\t').count();
    let start = &block[..block.len().min(4096)];
    let first_line = start
        .split(|&byte| byte == b'\n')
        .next()
        .unwrap_or_default();
    controls(first_line) > 0 || 50 * controls(start) > start.len()
}

/// R's `write.table` gives its rows' names no place in the header. They count the rows, or else each
/// `is_quoted`, so that a stray separator in the first column is not taken for them.
fn has_row_names(rows: &[Row], names: usize, is_quoted: bool) -> bool {
    let is_wider = |row: &Row| row.cells.len() == names + 1 && !row.cells[names].is_empty();
    let firsts = || rows.iter().map(|row| &row.cells[0]);
    let numbers: Option<Vec<u64>> = firsts().map(|cell| cell.parse().ok()).collect();
    let is_counted = numbers.is_some_and(|numbers| numbers.is_sorted_by(|a, b| a < b));
    rows.len() >= 5
        && rows.iter().all(is_wider)
        && (is_counted || (is_quoted && firsts().all_unique()))
}

/// The delimiter that gives the most lines one width, and whether it is any run of spaces.
fn delimiter(block: &[u8]) -> (u8, bool) {
    let best = DELIMITERS
        .into_iter()
        .rev()
        .filter(|&each| evenness(block, each).is_some())
        .max_by_key(|&each| evenness(block, each));
    if let Some(best) = best {
        return (best, false);
    }
    match (evenness(block, b' '), evenness(&unpadded(block), b' ')) {
        (None, None) => (b',', false),
        (single, runs) => (b' ', runs > single),
    }
}

fn evenness(block: &[u8], delimiter: u8) -> Option<usize> {
    let mut records = Records::new(block, delimiter);
    let widths = std::iter::from_fn(|| records.advance().then(|| records.fields().len()));
    let widths = widths.take(SAMPLE_ROWS).collect_vec();
    let split = widths.iter().copied().filter(|&width| width > 1);
    header::commonest(split)
        .map(|(_, lines)| lines)
        .filter(|lines| 3 * lines >= widths.len())
}
