//! Settings of the `generative` method.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// How hard to search.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GenerativeSettings {
    /// Searches for each side of each effect. Each starts from the fitted model, with its own draws.
    #[schema(default = 1, minimum = 1, maximum = 20)]
    pub restarts: usize,
    /// Updates of the multiplier.
    #[schema(default = 30, minimum = 1, maximum = 1000)]
    pub rounds: usize,
    /// Gradient steps between updates of the multiplier.
    #[schema(default = 25, minimum = 1, maximum = 1000)]
    pub steps_per_round: usize,
}

impl Default for GenerativeSettings {
    fn default() -> Self {
        Self {
            restarts: 1,
            rounds: 30,
            steps_per_round: 25,
        }
    }
}
