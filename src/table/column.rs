//! One typed column.

use serde::{Deserialize, Serialize};

pub const MISSING_LABEL: u32 = u32::MAX;

#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    pub name: String,
    pub values: Values,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Values {
    /// Finite, or NaN where missing.
    Numbers(Vec<f64>),
    /// Indices into the sorted `labels`, or [`MISSING_LABEL`].
    Labels {
        codes: Vec<u32>,
        labels: Vec<String>,
    },
}

impl Column {
    pub fn numbers(name: impl Into<String>, numbers: Vec<f64>) -> Self {
        Self {
            name: name.into(),
            values: Values::Numbers(numbers),
        }
    }

    pub fn len(&self) -> usize {
        match &self.values {
            Values::Numbers(numbers) => numbers.len(),
            Values::Labels { codes, .. } => codes.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn is_missing(&self, row: usize) -> bool {
        self.values.is_missing(row)
    }
}

impl Values {
    pub fn has_missing(&self) -> bool {
        // A fold vectorises where `any` does not.
        match self {
            Self::Numbers(numbers) => numbers.iter().fold(false, |any, x| any | x.is_nan()),
            Self::Labels { codes, .. } => codes.contains(&MISSING_LABEL),
        }
    }

    pub fn is_missing(&self, row: usize) -> bool {
        match self {
            Values::Numbers(numbers) => numbers[row].is_nan(),
            Values::Labels { codes, .. } => codes[row] == MISSING_LABEL,
        }
    }
}
