//! Values of columns, as users write them.

use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A value of a column, in the user's units or labels.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "a number, a label, true or false")]
pub enum Level {
    /// For a numeric column.
    Number(f64),
    /// For a yes/no column, which holds 1 and 0.
    Flag(bool),
    /// For a column of labels.
    Label(String),
}

/// Values for some columns, by name.
pub type Assignment = IndexMap<String, Level>;

impl Level {
    /// The number that this stands for. Yes and true are 1, no and false are 0.
    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Flag(flag) => Some(f64::from(*flag)),
            Self::Label(label) => match label.trim().to_lowercase().as_str() {
                "yes" | "true" => Some(1.0),
                "no" | "false" => Some(0.0),
                text => text.parse().ok().filter(|number: &f64| number.is_finite()),
            },
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Flag(flag) => flag.fmt(f),
            Self::Label(label) => label.fmt(f),
        }
    }
}

/// A number for a sentence or a table: four significant digits, no trailing zeros.
pub fn rounded(number: f64) -> String {
    let short: f64 = format!("{number:.3e}").parse().unwrap_or(number);
    if short != 0.0 && !(1e-4..1e9).contains(&short.abs()) {
        format!("{short:e}")
    } else {
        (short + 0.0).to_string()
    }
}
