//! Hidden causes, measured by the shares of variance that they explain.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The partial R² of a hidden cause: its shares of what the covariates leave unexplained.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ConfounderShares {
    /// Of the outcome, given the treatment too.
    #[schema(minimum = 0, maximum = 1)]
    pub outcome: f64,
    /// Of the treatment.
    #[schema(minimum = 0, exclusive_maximum = 1)]
    pub treatment: f64,
}

impl ConfounderShares {
    /// The greatest bias, in multiples of [`Robustness::bias_scale`].
    pub fn strength(self) -> f64 {
        (self.outcome * self.treatment / (1.0 - self.treatment)).sqrt()
    }
}

/// How strong a hidden cause must be to explain away what adjusting for the covariates finds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Robustness {
    /// The index in `effects` of the effect that is followed.
    pub effect: usize,
    /// With no hidden cause: the point of its bounds that is nearest to zero. For a ratio, that of the difference.
    pub estimate: f64,
    /// Shares y of the outcome and x of the treatment move `estimate` by at most this times √(y·x / (1 − x)).
    pub bias_scale: f64,
    /// The robustness value: the share of both outcome and treatment at which `bounds` first holds no effect.
    pub value: f64,
    /// The same for `interval`.
    pub interval_value: f64,
    /// For a ratio of risks: the risk ratio with both treatment and outcome at which `bounds` first holds 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub e_value: Option<f64>,
    /// The same for `interval`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interval_e_value: Option<f64>,
    /// The shares of a hidden cause as strong as each covariate, the strongest first.
    pub benchmarks: IndexMap<String, ConfounderShares>,
}
