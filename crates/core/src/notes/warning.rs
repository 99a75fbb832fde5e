//! What to know before quoting an answer.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Warning {
    OutsideData,
    Unconverged,

    // The convex method. `least_confounding` is the smallest `max_confounding` that the data allow.
    AssumptionsRefuted {
        p_value: f64,
        least_confounding: Option<f64>,
    },
    AssumptionsStrained {
        std_errors: f64,
    },
    Unbounded {
        least_confounding: Option<f64>,
    },
    InstrumentsRefuted,
    InstrumentsMisfit {
        p_value: f64,
    },
    WeakInstruments {
        f: f64,
    },
    InstrumentsUnused,
    NoiseDependsOnInstruments {
        p_value: f64,
    },
    CovariatesFixCause {
        column: String,
    },
    ModelRejected(super::Step),
    CurvatureRefuted,
    SilentOnNonCompliers,
    CovariatesDoNotOverlap,

    // The compliers' method.
    CompliersRefuted,
    InstrumentFixedByCovariates {
        share: f64,
    },

    // The discrete method and the g-formula. Shares are of the population.
    GraphRefuted {
        pair: [String; 2],
        given: Vec<String>,
    },
    NoDistribution,
    DesignRefuted {
        share: f64,
    },
    DesignStrained {
        share: f64,
    },
    PositivityGap {
        share: f64,
    },
    SparseTables {
        total_variation: f64,
    },
    NotSharp,
    BeyondData {
        share: f64,
    },
    Undetermined {
        share: f64,
        most: f64,
    },

    // The adjustment method.
    NoOverlap {
        share: f64,
        has_arms: bool,
    },
    RangeRefuted,

    // The searches.
    SearchUnbounded {
        reason: String,
    },
    NoInterval,
    SearchOnWeakInstruments {
        f: f64,
    },
    PoorFit {
        misfit: f64,
    },
    FewRows,
    NoFeasibleModel,
    DataNotReproduced {
        distance: f64,
    },
    AuditOff {
        gap: f64,
        tolerance: f64,
    },
    StillMoving,
}
