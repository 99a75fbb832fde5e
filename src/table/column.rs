//! One typed column.

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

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
        match &self.values {
            Values::Numbers(numbers) => numbers[row].is_nan(),
            Values::Labels { codes, .. } => codes[row] == MISSING_LABEL,
        }
    }
}

impl Values {
    /// The stored form, which starts with its format version.
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(self).unwrap_or_default()
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        postcard::from_bytes(bytes).map_err(Error::internal)
    }
}
