//! What is known of a table without loading it: enough to check a request.

use multiversion::multiversion;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::repeats::Repeats;
use super::{Column, MISSING_LABEL, Table, Values, find_name, fingerprint};
use crate::spec::Level;

/// A numeric column with at most this many distinct values can be taken as categories.
pub const FEW_LEVELS: usize = 10;
/// Distinct numbers are counted, and levels listed, up to this many.
const LISTED_LEVELS: usize = 100;

/// A table's size and columns.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Summary {
    /// Not counting the header, titles or totals.
    pub rows: usize,
    /// In the file's order.
    pub columns: Vec<ColumnSummary>,
    /// What the reader left out or decided, such as a title above the header.
    #[serde(default)]
    pub notes: Vec<String>,
}

/// What a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ColumnType {
    /// Numbers. Yes and no count as 1 and 0.
    Numeric,
    /// Labels.
    Categorical,
}

/// What is known of one column.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ColumnSummary {
    /// As requests name it.
    pub name: String,
    /// Numbers or labels.
    #[serde(rename = "type")]
    pub kind: ColumnType,
    /// The rows with no value.
    pub missing: usize,
    /// The number of distinct values; null for a numeric column with more than 100.
    pub distinct: Option<usize>,
    /// The sorted distinct values; null when there are more than 100.
    pub levels: Option<Vec<Level>>,
    /// The least number; null for labels.
    pub min: Option<f64>,
    /// The greatest number; null for labels.
    pub max: Option<f64>,
    /// Equal for columns that hold the same values.
    pub fingerprint: String,
    /// Why no job can use this column, naming the line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

impl Summary {
    /// Of a table made in memory. Reading a file gives its own.
    pub fn of(table: &Table) -> Self {
        let summarise =
            |column: &Column| ColumnSummary::of(&column.name, &column.values, &Repeats::default());
        Self {
            rows: table.rows(),
            columns: table.columns.par_iter().map(summarise).collect(),
            notes: Vec::new(),
        }
    }

    /// Of the column that [`find_name`] takes `name` to mean.
    pub fn position(&self, name: &str) -> Option<usize> {
        find_name(self.columns.iter().map(|column| column.name.as_str()), name)
    }

    /// The column at [`Summary::position`].
    pub fn column(&self, name: &str) -> Option<&ColumnSummary> {
        self.position(name).map(|index| &self.columns[index])
    }
}

impl ColumnSummary {
    /// True for labels, and for numbers with few distinct values.
    pub fn is_discrete(&self) -> bool {
        self.kind == ColumnType::Categorical || self.distinct.is_some_and(|n| n <= FEW_LEVELS)
    }

    /// Of a column whose `entries` may each stand for several rows.
    #[doc(hidden)]
    pub fn of(name: &str, entries: &Values, repeats: &Repeats) -> Self {
        let mut summary = Self {
            name: name.into(),
            kind: ColumnType::Numeric,
            missing: 0,
            distinct: None,
            levels: None,
            min: None,
            max: None,
            fingerprint: format!("{:016x}", fingerprint::of(entries, repeats)),
            problem: None,
        };
        match entries {
            Values::Numbers(numbers) => {
                let (least, greatest);
                (least, greatest, summary.missing) = extent(numbers);
                if least <= greatest {
                    // Adding zero folds -0 into 0.
                    (summary.min, summary.max) = (Some(least + 0.0), Some(greatest + 0.0));
                }
                let levels = few_levels(numbers);
                summary.distinct = levels.as_ref().map(Vec::len);
                summary.levels =
                    levels.map(|levels| levels.into_iter().map(Level::Number).collect());
            }
            Values::Labels { codes, labels } => {
                summary.missing = codes.iter().filter(|&&code| code == MISSING_LABEL).count();
                summary.kind = ColumnType::Categorical;
                summary.distinct = Some(labels.len());
                summary.levels = (labels.len() <= LISTED_LEVELS)
                    .then(|| labels.iter().cloned().map(Level::Label).collect());
            }
        }
        summary.missing += repeats.extra_rows_where(|entry| entries.is_missing(entry));
        summary
    }
}

/// The least and greatest numbers, and how many are missing. Separate lanes let it vectorise.
#[multiversion(targets("x86_64+avx2"))]
fn extent(numbers: &[f64]) -> (f64, f64, usize) {
    const LANES: usize = 8;
    let (mut least, mut greatest, mut missing) = (
        [f64::INFINITY; LANES],
        [f64::NEG_INFINITY; LANES],
        [0; LANES],
    );
    let (chunks, rest) = numbers.as_chunks::<LANES>();
    let mut last = [f64::NAN; LANES];
    last[..rest.len()].copy_from_slice(rest);
    for chunk in chunks.iter().chain([&last]) {
        for (lane, &x) in chunk.iter().enumerate() {
            least[lane] = if x < least[lane] { x } else { least[lane] };
            greatest[lane] = if x > greatest[lane] {
                x
            } else {
                greatest[lane]
            };
            missing[lane] += usize::from(x.is_nan());
        }
    }
    let missing = missing.iter().sum::<usize>() - (LANES - rest.len());
    (
        least.into_iter().fold(f64::INFINITY, f64::min),
        greatest.into_iter().fold(f64::NEG_INFINITY, f64::max),
        missing,
    )
}

/// The sorted distinct numbers, unless there are too many to list.
fn few_levels(numbers: &[f64]) -> Option<Vec<f64>> {
    let mut levels: Vec<f64> = Vec::new();
    // Nearly every cell is found in this cache, and needs no search.
    let mut seen = [u64::MAX; 1 << 10];
    for &x in numbers {
        let slot = &mut seen[(x.to_bits().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 54) as usize];
        if *slot == x.to_bits() {
            continue;
        }
        *slot = x.to_bits();
        if !x.is_nan()
            && let Err(place) = levels.binary_search_by(|level| level.total_cmp(&(x + 0.0)))
        {
            if levels.len() == LISTED_LEVELS {
                return None;
            }
            levels.insert(place, x + 0.0);
        }
    }
    Some(levels)
}
