//! Tests, checks and automatic choices. Each variant is one key of a report's `diagnostics` or `settings`.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::data::study::Attrition;
use crate::spec::{Assignment, GenerativeSettings, NeuralSettings, Report, Response};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Diagnostic {
    /// A graph's `Verdict`.
    Identification(Value),
    GroupsDifferP(f64),
    MissingOutcomes(Vec<Attrition>),

    // The convex method.
    NoiseIndependenceP(f64),
    InstrumentMisfit {
        size: f64,
        p_value: f64,
    },
    FirstStageStrength(f64),
    TreatmentSharesByInstrumentGroup(Vec<Vec<f64>>),
    DualityGap(f64),
    AssumptionsP(f64),
    LeastConfounding(f64),

    // The compliers' method.
    Compliers(ComplierShare),

    // The discrete method.
    Independences {
        implied: usize,
        tested: usize,
        failed: usize,
    },
    PositivityGaps(Vec<PositivityGap>),
    UnsupportedProbability(f64),
    TotalVariation(f64),
    Programs(Vec<LinearProgram>),

    // The adjustment method.
    Overlap(Overlap),
    Balance(Vec<Balance>),

    // The searches.
    BestFitGap(f64),
    RowsAudited(usize),
    ConstraintGap(f64),
    Search {
        rounds: Option<usize>,
        all_rows_gap: f64,
        support_gap: f64,
    },
    Fit {
        mmd_squared: f64,
        slack: f64,
        reproduces_data: bool,
    },
}

/// How many of the population an instrument moves.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ComplierShare {
    pub share: f64,
    pub observations: u64,
    /// With more than two values of instrument or treatment, the data give only a lower limit.
    pub is_least: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Overlap {
    /// For each effect, the share of the population with next to no chance of one of its interventions.
    pub unsupported: Vec<f64>,
    /// The intervention whose chance `propensities` shows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arm: Option<Assignment>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub propensities: Vec<PropensityBin>,
}

/// The shares of the population, in the arm and outside it, whose chance of the arm lies in a range.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PropensityBin {
    pub from: f64,
    pub to: f64,
    pub taking: f64,
    pub others: f64,
}

/// The gap between two arms' means, in pooled standard deviations, before and after weighting.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Balance {
    pub covariate: String,
    pub before: f64,
    pub after: f64,
}

/// The contexts of one variable that no row shows.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PositivityGap {
    pub variable: String,
    pub contexts: usize,
    pub empty: usize,
    pub example: Assignment,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LinearProgram {
    #[serde(flatten)]
    pub through: Through,
    pub stratified_by: Vec<String>,
    pub misfit: f64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Through {
    Instruments(Vec<String>),
    Mediators(Vec<String>),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Setting {
    Versus(Assignment),
    Confidence(f64),
    Tolerance(f64),
    OutcomeRange([f64; 2]),
    /// Each first stage describes itself in its own way.
    FirstStage(Value),
    MaxCurvature(IndexMap<String, f64>),
    Terms(usize),
    TestIndependences(bool),
    Over(Vec<String>),
    Adjustment(Option<Vec<String>>),
    Regressions(Vec<RegressionSize>),
    Neural(NeuralSettings),
    Response(Response),
    Generative(GenerativeSettings),
    DrawsPerStep(usize),
    DrawsAudited(usize),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RegressionSize {
    pub of: String,
    pub terms: usize,
}

/// The notes of a finished report that this version knows, typed again.
fn typed<'a, T: Deserialize<'a>>(
    notes: &serde_json::Map<String, Value>,
) -> impl Iterator<Item = T> {
    let one =
        |(key, value): (&String, &Value)| T::deserialize(serde_json::json!({key: value})).ok();
    notes.iter().filter_map(one)
}

impl Report {
    /// The intervention that every effect is compared with, in full.
    pub fn versus(&self) -> Option<Assignment> {
        typed(&self.settings).find_map(|setting| match setting {
            Setting::Versus(versus) => Some(versus),
            _ => None,
        })
    }

    /// Of the adjustment method.
    pub fn overlap(&self) -> Option<Overlap> {
        typed(&self.diagnostics).find_map(|note| match note {
            Diagnostic::Overlap(overlap) => Some(overlap),
            _ => None,
        })
    }

    /// Of the adjustment method.
    pub fn balance(&self) -> Option<Vec<Balance>> {
        typed(&self.diagnostics).find_map(|note| match note {
            Diagnostic::Balance(balance) => Some(balance),
            _ => None,
        })
    }

    /// Whether the data contradict an independence that the graph implies.
    pub fn refutes_graph(&self) -> bool {
        typed(&self.diagnostics)
            .any(|note| matches!(note, Diagnostic::Independences { failed: 1.., .. }))
    }
}
