//! What a method finds, as data. `report` puts it into words.

mod assumption;
mod diagnostic;
mod step;
mod warning;

use serde::{Deserialize, Serialize};

pub use assumption::Assumption;
pub use diagnostic::*;
pub use step::{Neighbour, Step};
pub use warning::Warning;

use crate::spec::{Design, Effect, Robustness, Sensitivity};

/// A method's answer.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Findings {
    pub effects: Vec<Effect>,
    pub sensitivity: Vec<Sensitivity>,
    pub robustness: Option<Robustness>,
    /// The rungs that the method solved from its own fit.
    pub ladder: Vec<Neighbour>,
    /// Beyond the design, which every report states.
    pub assumptions: Vec<Assumption>,
    pub warnings: Vec<Warning>,
    pub diagnostics: Vec<Diagnostic>,
    pub settings: Vec<Setting>,
}

/// Why a graph went to its method. A `hedge` explains why the effect is not identified.
#[derive(Debug, Clone)]
pub enum Route {
    /// By adjusting for these columns, if that is all it takes.
    Identified {
        adjustment: Option<Vec<String>>,
    },
    Reduced {
        hedge: String,
        design: Design,
        covariates: Vec<String>,
    },
    Searched {
        hedge: String,
    },
}
