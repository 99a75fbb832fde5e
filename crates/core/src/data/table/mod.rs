//! Typed columns in memory, their summary, and their stored form.

mod column;
mod fingerprint;
#[allow(missing_docs)]
mod repeats;
#[allow(missing_docs)]
mod stored;
mod summary;

pub use column::{Column, MISSING_LABEL, Values};
#[doc(hidden)]
pub use repeats::Repeats;
#[doc(hidden)]
pub use stored::Encoded;
pub use summary::{ColumnSummary, ColumnType, FEW_LEVELS, Summary};

use foldhash::HashSet;

use crate::control::checkpoint;
use crate::{Result, refuse};

/// Named columns, in memory.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Table {
    /// All of one length.
    pub columns: Vec<Column>,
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
    /// Refuses columns of different lengths, a repeated name, or an infinite number.
    pub fn new(columns: impl IntoIterator<Item = Column>) -> Result<Self> {
        let table = Self {
            columns: columns.into_iter().collect(),
        };
        let mut names = HashSet::default();
        for column @ Column { name, values } in &table.columns {
            if !names.insert(name) {
                refuse!("dataset", "two columns are named `{name}`");
            } else if column.len() != table.rows() {
                refuse!(
                    "dataset",
                    "column `{name}` has {} rows, and the first has {}",
                    column.len(),
                    table.rows()
                );
            } else if matches!(values, Values::Numbers(all) if all.iter().any(|x| x.is_infinite()))
            {
                refuse!("dataset", "column `{name}` holds an infinite number");
            }
        }
        Ok(table)
    }

    /// A table of these rows, in this order.
    pub fn select_rows(&self, rows: &[usize]) -> Self {
        let select = |Column { name, values }: &Column| Column {
            name: name.clone(),
            values: match values {
                Values::Numbers(all) => Values::Numbers(rows.iter().map(|&row| all[row]).collect()),
                Values::Labels { codes, labels } => Values::Labels {
                    codes: rows.iter().map(|&row| codes[row]).collect(),
                    labels: labels.clone(),
                },
            },
        };
        let columns = self.columns.iter().inspect(|_| checkpoint());
        Self {
            columns: columns.map(select).collect(),
        }
    }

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
