//! What is known of a table without loading it: enough to check a request.

use foldhash::HashSet;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Column, Table, Values, find_name};
use crate::spec::Level;

/// A numeric column with at most this many distinct values can be taken as categories.
pub const FEW_LEVELS: usize = 10;
/// Distinct numbers are counted, and levels listed, up to this many.
const LISTED_LEVELS: usize = 100;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Summary {
    pub rows: usize,
    pub columns: Vec<ColumnSummary>,
    /// What the reader left out or decided, such as a title above the header.
    #[serde(default)]
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ColumnType {
    Numeric,
    Categorical,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ColumnSummary {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: ColumnType,
    pub missing: usize,
    /// The number of distinct values; null for a numeric column with more than 100.
    pub distinct: Option<usize>,
    /// The sorted distinct values; null when there are more than 100.
    pub levels: Option<Vec<Level>>,
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// Equal for columns that hold the same values.
    pub fingerprint: String,
    /// Why no job can use this column, naming the line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

impl Summary {
    pub fn of(table: &Table) -> Self {
        Self {
            rows: table.rows(),
            columns: table.columns.par_iter().map(ColumnSummary::of).collect(),
            notes: Vec::new(),
        }
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        find_name(self.columns.iter().map(|column| column.name.as_str()), name)
    }

    pub fn column(&self, name: &str) -> Option<&ColumnSummary> {
        self.position(name).map(|index| &self.columns[index])
    }
}

impl ColumnSummary {
    /// True for labels, and for numbers with few distinct values.
    pub fn is_discrete(&self) -> bool {
        self.kind == ColumnType::Categorical || self.distinct.is_some_and(|n| n <= FEW_LEVELS)
    }

    fn of(column: &Column) -> Self {
        let mut summary = Self {
            name: column.name.clone(),
            kind: ColumnType::Numeric,
            missing: (0..column.len())
                .filter(|&row| column.is_missing(row))
                .count(),
            distinct: None,
            levels: None,
            min: None,
            max: None,
            fingerprint: format!("{:016x}", column.values.fingerprint()),
            problem: None,
        };
        match &column.values {
            Values::Numbers(numbers) => {
                let present = || numbers.iter().map(|x| x + 0.0).filter(|x| !x.is_nan());
                (summary.min, summary.max) =
                    (present().reduce(f64::min), present().reduce(f64::max));
                let mut seen = HashSet::default();
                if present().all(|x| !seen.insert(x.to_bits()) || seen.len() <= LISTED_LEVELS) {
                    let mut levels: Vec<f64> = seen.into_iter().map(f64::from_bits).collect();
                    levels.sort_by(f64::total_cmp);
                    summary.distinct = Some(levels.len());
                    summary.levels = Some(levels.into_iter().map(Level::Number).collect());
                }
            }
            Values::Labels { labels, .. } => {
                summary.kind = ColumnType::Categorical;
                summary.distinct = Some(labels.len());
                summary.levels = (labels.len() <= LISTED_LEVELS)
                    .then(|| labels.iter().cloned().map(Level::Label).collect());
            }
        }
        summary
    }
}
