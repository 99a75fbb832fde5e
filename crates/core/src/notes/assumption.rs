//! What an answer rests on.

use serde::{Deserialize, Serialize};

use super::ComplierShare;
use crate::spec::Response;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Assumption {
    /// The request's response, budgets and shapes, as statements on hidden types.
    StatedOfTypes,
    /// The request's `monotone`, as a statement on every individual.
    StatedOfIndividuals,
    SubgroupTiesCauses,
    SingletonsLeftOut {
        rows: u64,
    },
    RowsMissingAtRandom {
        rows: u64,
    },

    // The convex method.
    RankInvariance,
    InstrumentModels,
    CurvatureBudget,
    RanksOfTies,
    CovariatesLearned,
    SmoothResponse,
    TypesDifferSmoothly,
    CovariatesAddSmoothly,
    NoDefiers {
        instruments: Vec<String>,
        causes: Vec<String>,
    },
    InstrumentsGrouped {
        groups: usize,
    },
    ObservedRange([f64; 2]),

    // The compliers' method.
    Compliers {
        compliers: ComplierShare,
        /// By two-stage least squares' weights.
        is_weighted: bool,
        is_per_unit: bool,
    },

    // The discrete method and the g-formula.
    ObservedValues([f64; 2]),
    AddOneSmoothing,
    SmoothRegressions,

    // The adjustment method.
    /// The request's response, hidden cause and missing outcomes, and how the covariates were fitted.
    Adjusted {
        is_learned: bool,
    },
    DoseResponse {
        terms: usize,
        jumps: Vec<f64>,
        varies: bool,
    },
    UnseenWithin([f64; 2]),

    // The searches.
    LearntResponse(Response),
    Audited {
        support_points: usize,
        all_rows: bool,
        tolerance: f64,
    },
    AssumptionSlack(f64),
    Thinned {
        kept: usize,
        rows: usize,
    },
    GenerativeModel,
}
