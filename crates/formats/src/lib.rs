//! Files of any supported format, as typed columns.

#![warn(missing_docs)]

mod draft;
mod footer;
mod grid;
mod header;
mod number;
mod options;
mod packed;
mod pieces;
mod readers;
mod typing;

use std::fs::File;

use rayon::prelude::*;

pub use causal_bounds_core::data::table::{
    Column, ColumnSummary, ColumnType, FEW_LEVELS, MISSING_LABEL, Summary, Table, Values, find_name,
};
pub use options::{DecimalMark, Limits, ReadOptions};
pub use pieces::Piece;
pub use readers::{Input, START_BYTES, can_stream};

use causal_bounds_core::Result;

/// Reads a file from its start, telling the format from its content.
pub fn read(file: File, options: &ReadOptions, limits: &Limits) -> Result<(Table, Summary)> {
    let grid = readers::read(Input::File(file), options, limits, None)?;
    // On a thread of the pool, the short parallel steps need no hand-over.
    rayon::scope(|_| {
        let (packed, summary) = grid.finish()?;
        let columns = packed.into_par_iter().map(Column::from).collect();
        Ok((Table { columns }, summary))
    })
}

/// Reads a file as [`read`] does, but gives its columns to `sink` in their stored form. An error from
/// `sink` ends the reading.
pub fn read_in_pieces(
    input: Input,
    options: &ReadOptions,
    limits: &Limits,
    mut sink: impl FnMut(Piece) -> Result<()> + Send,
) -> Result<Summary> {
    let mut pieces = pieces::Pieces::new(&mut sink);
    let grid = readers::read(input, options, limits, Some(&mut pieces))?;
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
