//! Files of any supported format, as typed columns.

#![warn(missing_docs)]

mod budget;
mod draft;
mod footer;
mod grid;
mod header;
mod number;
mod options;
mod packed;
mod pieces;
mod readers;
mod scalar;
mod typing;
mod wild;

use std::fs::File;

use arrow_array::RecordBatchReader;
use rayon::prelude::*;

pub use budget::Reserve;
pub use causal_bounds_core::data::table::{
    Column, ColumnSummary, ColumnType, FEW_LEVELS, MISSING_LABEL, Summary, Table, Values, find_name,
};
pub use options::{DecimalMark, Limits, ReadOptions};
pub use pieces::Piece;
pub use readers::{Input, START_BYTES, can_stream};

use budget::Budget;
use causal_bounds_core::Result;
use grid::Grid;

/// Reads a file from its start, telling the format from its content.
pub fn read(file: File, options: &ReadOptions, limits: &Limits) -> Result<(Table, Summary)> {
    let budget = Budget::new(limits, &|_| Ok(()));
    table_of(readers::read(Input::File(file), options, &budget, None)?)
}

/// Reads Arrow record batches as it would an Arrow file.
///
/// Dictionaries are labels, booleans are 1 and 0, and nulls and NaN are missing. A struct's fields
/// become `parent.field`. Lists and other nested columns are left out, with a note.
pub fn from_arrow(
    batches: impl RecordBatchReader,
    options: &ReadOptions,
    limits: &Limits,
) -> Result<(Table, Summary)> {
    let budget = Budget::new(limits, &|_| Ok(()));
    table_of(readers::arrow::read(batches, options, &budget)?)
}

fn table_of(grid: Grid) -> Result<(Table, Summary)> {
    // On a thread of the pool, the short parallel steps need no hand-over.
    rayon::scope(|_| {
        let (packed, summary) = grid.finish()?;
        let columns = packed.into_par_iter().map(Column::from).collect();
        Ok((Table { columns }, summary))
    })
}

/// Reads a file as [`read`] does, but gives its columns to `sink` in their stored form. An error from
/// `reserve` or `sink` ends the reading.
pub fn read_in_pieces(
    input: Input,
    options: &ReadOptions,
    limits: &Limits,
    reserve: &Reserve,
    mut sink: impl FnMut(Piece) -> Result<()> + Send,
) -> Result<Summary> {
    let mut pieces = pieces::Pieces::new(&mut sink);
    let budget = Budget::new(limits, reserve);
    let grid = readers::read(input, options, &budget, Some(&mut pieces))?;
    grid.check_size()?;
    let (packed, summary) = rayon::scope(|_| grid.finish())?;
    pieces.finish(&packed)?;
    Ok(summary)
}

/// Users' text for a message: in backticks, on one line, and short.
fn quoted(text: &str) -> String {
    let mut characters = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let start: String = characters.by_ref().take(60).collect();
    format!("`{start}{}`", characters.next().map_or("", |_| "…"))
}
