//! Files of any supported format, as typed columns.

mod column;
mod summary;

use std::fs::File;

pub use column::{Column, MISSING_LABEL, Values};
pub use summary::{ColumnSummary, ColumnType, FEW_LEVELS, Summary};

use crate::{Error, Result};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Table {
    /// All of one length.
    pub columns: Vec<Column>,
}

/// The largest table that [`read`] accepts.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// After any decompression.
    pub bytes: u64,
    pub rows: usize,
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

/// What a user may say about a file when its content is ambiguous.
#[derive(Debug, Clone, Default, serde::Deserialize, clap::Args, utoipa::IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ReadOptions {}

/// Reads a file from its start, telling the format from its content.
pub fn read(_file: File, _options: &ReadOptions, _limits: &Limits) -> Result<(Table, Summary)> {
    Err(Error::internal("not written yet"))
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

impl Table {
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, Column::len)
    }

    pub fn column(&self, name: &str) -> Option<&Column> {
        find_name(self.columns.iter().map(|column| column.name.as_str()), name)
            .map(|index| &self.columns[index])
    }
}
