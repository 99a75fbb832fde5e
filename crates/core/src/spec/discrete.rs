//! Settings of the `discrete` method.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The settings of the `discrete` method.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DiscreteSettings {
    /// Tests the independences that a graph's missing edges imply, and rejects it if one clearly fails.
    #[schema(default = true)]
    pub test_independences: bool,
}

impl Default for DiscreteSettings {
    fn default() -> Self {
        Self {
            test_independences: true,
        }
    }
}
