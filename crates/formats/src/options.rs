//! What a caller may say about a file, and how large it may be.

use bytesize::ByteSize;

use causal_bounds_core::{Error, Result};

/// Two gigabytes of numbers in memory.
const MOST_CELLS: u64 = 250_000_000;

/// The largest table that [`read`](super::read) accepts.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// After any decompression, and with every repeat of a text written out.
    pub bytes: u64,
    /// Not counting the header.
    pub rows: usize,
    /// Counting those that are later left out.
    pub columns: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            bytes: 2 << 30,
            rows: 20_000_000,
            columns: 5_000,
        }
    }
}

impl Limits {
    pub(super) fn check_bytes(&self, bytes: u64) -> Result<()> {
        if bytes <= self.bytes {
            return Ok(());
        }
        Err(Error::TooLarge(format!(
            "the file holds more than the limit of {}, uncompressed",
            ByteSize(self.bytes)
        )))
    }

    pub(super) fn check_shape(&self, rows: usize, columns: usize) -> Result<()> {
        check_count(columns as u64, self.columns as u64, "columns")?;
        check_count(rows as u64, self.rows as u64, "rows")?;
        self.check_cells((rows as u64).saturating_mul(columns as u64))
    }

    /// A binary format can describe any number of cells in a few bytes.
    pub(super) fn check_cells(&self, cells: u64) -> Result<()> {
        check_count(cells, self.bytes.min(MOST_CELLS), "cells")
    }
}

fn check_count(count: u64, limit: u64, unit: &str) -> Result<()> {
    if count <= limit {
        return Ok(());
    }
    Err(Error::TooLarge(format!(
        "the table has more than the limit of {limit} {unit}"
    )))
}

/// The mark between a number's whole part and its fraction.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize, utoipa::ToSchema)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum DecimalMark {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// What a user may say about a file when its content is ambiguous.
#[derive(Debug, Clone, Default, serde::Deserialize, utoipa::IntoParams)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ReadOptions {
    /// The sheet of a workbook to read. Default: the only one that holds a table.
    #[cfg_attr(feature = "clap", arg(long, env = "CAUSAL_BOUNDS_SHEET"))]
    pub sheet: Option<String>,
    /// The decimal mark, when the file's numbers do not show it.
    #[cfg_attr(feature = "clap", arg(long, env = "CAUSAL_BOUNDS_DECIMAL"))]
    #[param(inline)]
    pub decimal: Option<DecimalMark>,
    /// The encoding of a text file with no byte-order mark, such as windows-1252. Default: UTF-8.
    #[cfg_attr(feature = "clap", arg(long, env = "CAUSAL_BOUNDS_ENCODING"))]
    pub encoding: Option<String>,
    /// More words or numbers that stand for a missing value, separated by commas.
    #[cfg_attr(
        feature = "clap",
        arg(long, env = "CAUSAL_BOUNDS_MISSING", allow_hyphen_values = true)
    )]
    pub missing: Option<String>,
    /// Columns to read as labels, exactly as written, separated by commas.
    #[cfg_attr(feature = "clap", arg(long, env = "CAUSAL_BOUNDS_CATEGORICAL"))]
    pub categorical: Option<String>,
    /// Columns to read as numbers, such as the codes of a labelled scale, separated by commas.
    #[cfg_attr(feature = "clap", arg(long, env = "CAUSAL_BOUNDS_NUMERIC"))]
    pub numeric: Option<String>,
}

/// The entries of an option that is a list.
pub(super) fn entries(list: &Option<String>) -> impl Iterator<Item = &str> + Clone {
    let entries = list.iter().flat_map(|list| list.split(','));
    entries.map(str::trim).filter(|entry| !entry.is_empty())
}
