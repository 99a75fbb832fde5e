//! How an answer is to be computed.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{DiscreteSettings, GenerativeSettings, NeuralSettings};

/// A method and its settings.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Method {
    /// `discrete` when every column has few levels, otherwise the best method for the design.
    Auto {},
    /// A convex program over all rows, solved to its optimum.
    Convex {
        /// Default: `gaussian`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        first_stage: Option<FirstStageKind>,
    },
    /// Algorithm 1 of Stochastic Causal Programming.
    Neural(NeuralSettings),
    /// A search over generative models of any graph.
    Generative(GenerativeSettings),
    /// Exact identification and linear programs for tables of categories.
    Discrete(DiscreteSettings),
}

impl Default for Method {
    fn default() -> Self {
        Self::Auto {}
    }
}

/// The model of treatments given instruments, or of mediators given treatments.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FirstStageKind {
    /// A conditional spline flow.
    Flow,
    /// A conditional location and scale.
    Gaussian,
}
