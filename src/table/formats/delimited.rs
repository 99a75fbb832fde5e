//! CSV and its relatives, parsed in blocks on every core.

use itertools::Itertools;
use rayon::prelude::*;

use super::blocks::{Blocks, LONGEST_RECORD};
use super::layout::Layout;
use super::records::Records;
use super::source::{MEMORY_ON_TRUST, Source};
use crate::table::draft::Cell;
use crate::table::grid::Grid;
use crate::table::header::{self, Row, SAMPLE_ROWS};
use crate::table::{DecimalMark, Limits, ReadOptions};
use crate::{Error, Result};

/// A later one must split the lines more evenly to be chosen. Commas come after semicolons and tabs
/// because they may be decimal marks.
const DELIMITERS: [u8; 4] = [b'\t', b';', b',', b'|'];

pub fn read<'a>(source: &Source, options: &'a ReadOptions, limits: &'a Limits) -> Result<Grid<'a>> {
    let mut blocks = Blocks::new(source, limits);
    let mut batch = blocks.batch()?;
    let mut grid = Grid::new("line", options, limits);
    let (layout, mut lines) = start(&mut batch, &mut grid)?;
    let mut open_record = Vec::new();
    let mut first_remark = None;
    let mut is_measured = false;
    while !batch.is_empty() {
        let held = blocks
            .bytes
            .max(8 * (grid.body.rows * grid.body.drafts.len()) as u64);
        if held > MEMORY_ON_TRUST && !std::mem::replace(&mut is_measured, true) {
            measure(source, &layout, limits)?;
        }
        let parse_batch = || {
            batch
                .par_iter()
                .map(|block| layout.parse(block))
                .collect::<Vec<_>>()
        };
        let (parts, next) = rayon::join(parse_batch, || blocks.batch());
        for (block, mut part) in batch.iter().zip(parts) {
            if !open_record.is_empty() {
                // The block did not start at a record, as was assumed.
                open_record.extend(block);
                part = layout.parse(&open_record);
            }
            if let Some((line, width)) = part.ragged {
                return Err(layout.ragged(
                    first_remark.or(part.first_remark.map(|line| lines + line)),
                    lines + line,
                    width,
                ));
            }
            first_remark = first_remark.or(part.first_remark.map(|line| lines + line));
            grid.body.append(part.body, lines);
            grid.check_size()?;
            lines += part.lines;
            open_record = part.open_record;
            if open_record.len() > LONGEST_RECORD {
                return Err(unclosed_quote(lines + 1));
            }
        }
        batch = next?;
    }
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
fn measure(source: &Source, layout: &Layout, limits: &Limits) -> Result<()> {
    // The header, titles and remarks are no rows.
    let check = |records: usize| {
        limits.check_shape(
            records.saturating_sub(2 * SAMPLE_ROWS),
            layout.empty.drafts.len(),
        )
    };
    // Lines are quicker to count than records, and never fewer.
    let (mut blocks, mut lines) = (Blocks::new(source, limits), 0);
    while check(lines).is_ok() {
        match blocks.block()? {
            Some(block) => lines += memchr::memchr_iter(b'\n', &block).count(),
            None => return Ok(()),
        }
    }
    let (mut blocks, mut text, mut count) = (Blocks::new(source, limits), Vec::new(), 0);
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
fn start(batch: &mut [Vec<u8>], grid: &mut Grid) -> Result<(Layout, usize)> {
    let mut nothing = Vec::new();
    let block = batch.first_mut().unwrap_or(&mut nothing);
    if is_binary(block) {
        return Err(Error::File("the file is not CSV, JSON, Parquet, Excel or Stata data; UTF-16 text needs a byte-order mark or the `encoding` option".into()));
    }
    let delimiter = delimiter(block);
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
    if has_row_names(&rows[index + 1..], names.len()) {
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

/// R's `write.table` numbers its rows and gives that column no place in the header.
fn has_row_names(rows: &[Row], names: usize) -> bool {
    let number = |row: &Row| {
        let is_wider = row.cells.len() == names + 1 && !row.cells[names].is_empty();
        row.cells[0].parse::<u64>().ok().filter(|_| is_wider)
    };
    let numbers: Option<Vec<u64>> = rows.iter().map(number).collect();
    numbers.is_some_and(|numbers| numbers.len() >= 5 && numbers.is_sorted_by(|a, b| a < b))
}

/// The delimiter that gives the most lines one width.
fn delimiter(block: &[u8]) -> u8 {
    let evenness = |&delimiter: &u8| {
        let mut records = Records::new(block, delimiter);
        let widths = std::iter::from_fn(|| records.advance().then(|| records.fields().len()));
        let widths = widths.take(SAMPLE_ROWS).collect_vec();
        let split = widths.iter().copied().filter(|&width| width > 1);
        header::commonest(split)
            .map(|(_, lines)| lines)
            .filter(|lines| 3 * lines >= widths.len())
    };
    let best = DELIMITERS
        .into_iter()
        .rev()
        .filter(|each| evenness(each).is_some())
        .max_by_key(evenness);
    best.or(Some(b' ').filter(|space| evenness(space).is_some()))
        .unwrap_or(b',')
}
