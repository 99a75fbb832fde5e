//! Files of any supported format, as typed columns.

mod column;
mod draft;
mod fingerprint;
mod footer;
mod formats;
mod grid;
mod header;
mod number;
mod options;
mod packed;
mod pieces;
mod repeats;
mod stored;
mod summary;
mod typing;

use std::fs::File;

use rayon::prelude::*;

pub use column::{Column, MISSING_LABEL, Values};
pub use formats::{Input, START_BYTES, can_stream};
pub use options::{DecimalMark, Limits, ReadOptions};
pub use pieces::Piece;
pub use summary::{ColumnSummary, ColumnType, FEW_LEVELS, Summary};

use crate::Result;

/// Named columns, in memory.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Table {
    /// All of one length.
    pub columns: Vec<Column>,
}

/// Reads a file from its start, telling the format from its content.
pub fn read(file: File, options: &ReadOptions, limits: &Limits) -> Result<(Table, Summary)> {
    let grid = formats::read(Input::File(file), options, limits, None)?;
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
    let grid = formats::read(input, options, limits, Some(&mut pieces))?;
    let (packed, summary) = rayon::scope(|_| grid.finish())?;
    pieces.finish(&packed)?;
    Ok(summary)
}

/// The index of the name that `wanted` means: the same text, or the only one that differs just in
/// letter case and outer spaces.
pub fn find_name<'a>(names: impl Iterator<Item = &'a str> + Clone, wanted: &str) -> Option<usize> {
    names.clone().position(|name| name == wanted).or_else(|| {
        let wanted = wanted.trim().to_lowercase();
        let mut alike = names
            .enumerate()
            .filter(|(_, name)| name.to_lowercase() == wanted);
        alike
            .next()
            .filter(|_| alike.next().is_none())
            .map(|(index, _)| index)
    })
}

/// Users' text for a message: in backticks, on one line, and short.
fn quoted(text: &str) -> String {
    let mut characters = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let start: String = characters.by_ref().take(60).collect();
    format!("`{start}{}`", characters.next().map_or("", |_| "…"))
}

impl Table {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, Column::len)
    }

    /// The column that [`find_name`] takes `name` to mean.
    pub fn column(&self, name: &str) -> Option<&Column> {
        find_name(self.columns.iter().map(|column| column.name.as_str()), name)
            .map(|index| &self.columns[index])
    }
}
