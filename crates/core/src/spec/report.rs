//! What a caller gets back.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::{Assignment, Comparisons, Level, Robustness};

/// The answer to a request.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Report {
    /// The method that gave the answer.
    pub method: String,
    /// Why that method, when it was chosen from a graph.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub route: Option<String>,
    /// Observations used. A row with a `count` stands for that many.
    pub rows_used: u64,
    /// Rows left out for a missing value, a weight or count of zero, or being alone in a fixed effect's label.
    pub rows_dropped: u64,
    /// In the order of `at`; with `by`, group by group.
    pub effects: Vec<Effect>,
    /// With `by`: the groups that have effects.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<Subgroup>,
    /// Ordinary regressions, to set beside the bounds.
    pub comparisons: Comparisons,
    /// The neighbouring jobs that show what each belief buys.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ladder: Vec<Rung>,
    /// How strong a hidden cause must be to explain away a contrast or slope that adjusts for covariates.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub robustness: Option<Robustness>,
    /// Bounds as each assumption is loosened.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sensitivity: Vec<Sensitivity>,
    /// Everything that the answer rests on, in plain words.
    pub assumptions: Vec<String>,
    /// The method's tests and checks.
    #[schema(value_type = Object)]
    pub diagnostics: Map<String, Value>,
    /// What to know before quoting the answer.
    pub warnings: Vec<String>,
    /// For each of `warnings`, in order: what a program needs to act on it. Absent from older results.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warning_details: Vec<WarningDetail>,
    /// Where each treatment's values lie.
    pub histograms: IndexMap<String, Vec<Bin>>,
    /// The choices that were made automatically, and the method's settings.
    #[schema(value_type = Object)]
    pub settings: Map<String, Value>,
    /// The version of the program. The same version, request and data give the same numbers.
    pub version: String,
}

/// What a result has for one group of `by`, beside its effects.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Subgroup {
    /// The column of `by`, and the group's value or quartile.
    #[schema(value_type = IndexMap<String, Level>)]
    pub group: Assignment,
    /// Observations used.
    pub rows_used: u64,
    /// Ordinary regressions on the group's rows.
    pub comparisons: Comparisons,
    /// As for a whole result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub robustness: Option<Robustness>,
    /// The method's tests and checks.
    #[schema(value_type = Object)]
    pub diagnostics: Map<String, Value>,
    /// The choices that were made automatically.
    #[schema(value_type = Object)]
    pub settings: Map<String, Value>,
}

/// The answer to a neighbouring job.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Rung {
    /// What it assumes or asks, as a phrase.
    pub title: String,
    /// Whole top-level fields of a request. The job with these replaced gives exactly `effects`.
    #[schema(value_type = Object)]
    pub change: Map<String, Value>,
    /// In the order of `at`.
    pub effects: Vec<Effect>,
}

/// A warning, for programs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct WarningDetail {
    /// Such as `weak_instruments`. It stays the same when the wording changes.
    pub code: String,
    /// The fields of the request that it concerns, such as `assume.max_confounding`.
    pub fields: Vec<String>,
}

/// A range of numbers. An infinite side is null.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Range {
    /// Null when nothing limits it from below.
    pub lower: Option<f64>,
    /// Null when nothing limits it from above.
    pub upper: Option<f64>,
}

impl Range {
    /// An infinite end is open.
    pub fn new(lower: f64, upper: f64) -> Self {
        let finite = |end: f64| end.is_finite().then_some(end);
        Self {
            lower: finite(lower),
            upper: finite(upper),
        }
    }

    /// Both ends, infinite where open.
    pub fn ends(self) -> (f64, f64) {
        (
            self.lower.unwrap_or(f64::NEG_INFINITY),
            self.upper.unwrap_or(f64::INFINITY),
        )
    }

    /// The ends count as inside.
    pub fn contains(self, value: f64) -> bool {
        let (lower, upper) = self.ends();
        lower <= value && value <= upper
    }
}

/// How far an effect's numbers can be trusted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Solved to optimality, with finite `bounds`.
    Bounded,
    /// The data and assumptions do not limit the effect on some side.
    Unbounded,
    /// A local search reached these values; the true bounds are at least this wide.
    Attained,
    /// No model fits the data under these assumptions.
    Rejected,
    /// The solver gave up.
    Unconverged,
}

/// The answer for one intervention.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Effect {
    /// The value of every treatment.
    #[schema(value_type = IndexMap<String, Level>)]
    pub at: Assignment,
    /// With `by`: that column, and the group's value or quartile.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    #[schema(value_type = IndexMap<String, Level>)]
    pub group: Assignment,
    /// How the solve ended.
    pub status: Status,
    /// The range of effects that the data and assumptions allow; a point when identified.
    pub bounds: Option<Range>,
    /// `bounds` plus sampling error: the figure to quote.
    pub interval: Option<Range>,
    /// The part of `interval`, beyond sampling error, that allows for what the covariates' learners or a dose's
    /// curve missed: how far each end was moved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drift_allowance: Option<Range>,
    /// False when `bounds` is valid but may be wider than the assumptions require.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sharp: Option<bool>,
    /// True when a treatment is set beyond its observed range.
    #[serde(default)]
    pub outside_data: bool,
    /// The same effect as least squares sees it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ols: Option<f64>,
    /// The same effect as two-stage least squares sees it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub two_stage: Option<f64>,
    /// For the neural and generative methods.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub search: Option<Search>,
}

impl Effect {
    /// An effect with no numbers yet.
    pub fn new(at: Assignment, status: Status) -> Self {
        Self {
            at,
            group: Assignment::new(),
            status,
            bounds: None,
            interval: None,
            drift_allowance: None,
            sharp: None,
            outside_data: false,
            ols: None,
            two_stage: None,
            search: None,
        }
    }
}

/// How a local search ended, taking the worse of its two sides.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Search {
    /// The worst excess over any constraint's allowance; at most 0 for a feasible model.
    pub constraint_gap: f64,
    /// The range of the values that restarts reached, in the effect's units.
    pub restart_spread: f64,
    /// How far the value moved in the last tenth of the run, in the effect's units.
    pub late_movement: f64,
    /// True when more rounds would probably widen the range.
    pub still_moving: bool,
}

/// One effect's bounds as one budget grows, the other assumptions staying as stated.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Sensitivity {
    /// The field of `assume` that varies.
    pub budget: String,
    /// What one unit of the budget means.
    pub unit: String,
    /// The index in `effects` of the effect that is followed.
    pub effect: usize,
    /// From the smallest budget to the largest.
    pub steps: Vec<SensitivityStep>,
    /// The least budget that the data allow.
    pub least: Option<f64>,
    /// For a contrast: the budget at which `bounds` first holds zero.
    pub bounds_reach_zero: Option<f64>,
    /// For a contrast: the budget at which `interval` first holds zero.
    pub interval_reaches_zero: Option<f64>,
    /// For scale: the budget that each observed covariate would use up if it were hidden.
    pub benchmarks: IndexMap<String, f64>,
}

/// The effect at one size of a budget.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SensitivityStep {
    /// The size of the budget.
    pub value: f64,
    /// How the solve ended.
    pub status: Status,
    /// As for an effect.
    pub bounds: Option<Range>,
    /// As for an effect.
    pub interval: Option<Range>,
}

/// The share of the data from one value to another; the two are equal for a single level.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Bin {
    /// The least value.
    pub from: Level,
    /// The greatest value.
    pub to: Level,
    /// From 0 to 1, allowing for weights.
    pub share: f64,
}
