//! The linear estimates that a reader checks first.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Range;

/// Linear estimates, by treatment. Errors are robust (HC1), or clustered when `cluster` is set.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Comparisons {
    /// Least squares, which ignores hidden confounding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ols: Option<IndexMap<String, Coefficient>>,
    /// Two-stage least squares. Absent when the instruments are too few.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub two_stage: Option<IndexMap<String, Coefficient>>,
    /// The strength of the instruments.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_stage_f: Option<IndexMap<String, FirstStageF>>,
    /// For one treatment: the slopes that the Anderson-Rubin test does not reject.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub anderson_rubin: Option<AndersonRubin>,
    /// The p-value of Sargan's test that the instruments agree, when there are more than treatments.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sargan_p: Option<f64>,
}

/// A slope, in outcome units per unit of the treatment.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Coefficient {
    /// The slope.
    pub estimate: f64,
    /// Its standard error.
    pub std_error: f64,
    /// For least squares: the share of what remains of both treatment and outcome that a hidden cause must
    /// explain to bring the slope to zero (Cinelli and Hazlett 2020).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub robustness_value: Option<f64>,
}

/// The F statistic of the instruments in a linear first stage; null when they fit it exactly.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FirstStageF {
    /// For independent errors of equal variance.
    pub classical: Option<f64>,
    /// Robust to unequal variances, weights and clusters.
    pub robust: Option<f64>,
}

/// Each set is a union of ranges, and is empty when every slope is rejected.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AndersonRubin {
    /// For independent errors of equal variance.
    pub classical: Vec<Range>,
    /// Robust to unequal variances, weights and clusters; null when the instruments are too many.
    pub robust: Option<Vec<Range>>,
}
