//! One typed column.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// The code of a row that has no label.
pub const MISSING_LABEL: u32 = u32::MAX;

/// One variable of a table.
#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    /// Unique within the table.
    pub name: String,
    /// One for each row.
    pub values: Values,
}

/// A column's cells.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Values {
    /// Finite, or NaN where missing.
    Numbers(Vec<f64>),
    /// Indices into the sorted `labels`, or [`MISSING_LABEL`].
    Labels {
        /// One for each row.
        codes: Vec<u32>,
        /// Sorted, with no repeats.
        labels: Vec<String>,
    },
}

impl Column {
    /// A numeric column, with NaN for a missing value.
    pub fn numbers(name: impl Into<String>, numbers: Vec<f64>) -> Self {
        Self {
            name: name.into(),
            values: Values::Numbers(numbers),
        }
    }

    /// A column of labels, with an empty one for a missing value.
    pub fn labels(name: impl Into<String>, cells: &[impl AsRef<str>]) -> Self {
        let cells = cells.iter().map(AsRef::as_ref);
        let labels: Vec<&str> = cells
            .clone()
            .filter(|cell| !cell.is_empty())
            .unique()
            .sorted()
            .collect();
        let code = |cell| {
            labels
                .binary_search(&cell)
                .map_or(MISSING_LABEL, |code| code as u32)
        };
        let codes = cells.map(code).collect();
        let labels = labels.into_iter().map(String::from).collect();
        Self {
            name: name.into(),
            values: Values::Labels { codes, labels },
        }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        match &self.values {
            Values::Numbers(numbers) => numbers.len(),
            Values::Labels { codes, .. } => codes.len(),
        }
    }

    /// Whether it has no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether this row has no value.
    pub fn is_missing(&self, row: usize) -> bool {
        self.values.is_missing(row)
    }
}

impl Values {
    /// Whether any row has no value.
    pub fn has_missing(&self) -> bool {
        // A fold vectorises where `any` does not.
        match self {
            Self::Numbers(numbers) => numbers.iter().fold(false, |any, x| any | x.is_nan()),
            Self::Labels { codes, .. } => codes.contains(&MISSING_LABEL),
        }
    }

    /// Whether this row has no value.
    pub fn is_missing(&self, row: usize) -> bool {
        match self {
            Values::Numbers(numbers) => numbers[row].is_nan(),
            Values::Labels { codes, .. } => codes[row] == MISSING_LABEL,
        }
    }
}
