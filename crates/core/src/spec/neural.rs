//! Settings of the `neural` method.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::FirstStageKind;

/// The defaults are those of the paper, with the audit added.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NeuralSettings {
    /// Searches for each side of each effect, from different starting weights.
    #[schema(default = 5, minimum = 1, maximum = 100)]
    pub restarts: usize,
    /// The most updates of the multipliers. A search stops sooner when its value has settled.
    #[schema(default = 150, minimum = 1, maximum = 10000)]
    pub rounds: usize,
    /// Gradient steps between updates of the multipliers.
    #[schema(default = 30, minimum = 1, maximum = 1000)]
    pub steps_per_round: usize,
    /// How the gaps at the support points are limited.
    pub norm: Norm,
    /// Rows at which the model must match the data in that norm.
    #[schema(default = 100, minimum = 1, maximum = 10000)]
    pub support_points: usize,
    /// The model of the causes given their parents.
    pub first_stage: FirstStageKind,
    /// Models must also fit all the rows, in root mean square. `false` is the published recipe,
    /// whose values depend on when the search stops.
    #[schema(default = true)]
    pub audit: bool,
}

impl NeuralSettings {
    /// Whether the norm is the 2-norm over every row, which is the audit's own constraint.
    pub fn spans(&self, rows: usize) -> bool {
        self.norm == Norm::L2 && self.support_points >= rows
    }
}

impl Default for NeuralSettings {
    fn default() -> Self {
        Self {
            restarts: 5,
            rounds: 150,
            steps_per_round: 30,
            norm: Norm::Sup,
            support_points: 100,
            first_stage: FirstStageKind::Flow,
            audit: true,
        }
    }
}

/// How the misfit at the support points is measured.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Norm {
    /// Every point is within the tolerance.
    Sup,
    /// The root mean square over the points is within the tolerance.
    L2,
}
