//! Which quantity is wanted, of whom, and on what scale.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Level;

/// The quantity to bound.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Estimand {
    /// The mean of the outcome under the intervention.
    Mean {
        /// Default: `all`.
        #[serde(default, skip_serializing_if = "is_default")]
        population: Population,
        /// Default: `difference`.
        #[serde(default, skip_serializing_if = "is_default")]
        scale: Scale,
    },
    /// The probability that the outcome takes `value`.
    Probability {
        /// One of the outcome's values.
        value: Level,
        /// Default: `all`.
        #[serde(default, skip_serializing_if = "is_default")]
        population: Population,
        /// Default: `difference`.
        #[serde(default, skip_serializing_if = "is_default")]
        scale: Scale,
    },
    /// The average effect of one more unit of the treatment. It takes no `at` or `versus`.
    Slope {
        /// Default: `all`.
        #[serde(default, skip_serializing_if = "is_default")]
        population: Population,
    },
    /// The probability that the outcome takes `value` under `at` and not under `versus`.
    Benefit {
        /// One of the outcome's values.
        value: Level,
    },
    /// The variance, over individuals, of the outcome under `at` less that under `versus`.
    EffectVariance {},
    /// The joint distribution of `over` (default: every untreated node), as a stored model.
    Distribution {
        /// Untreated nodes.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        over: Option<Vec<String>>,
    },
}

/// Whose effect is wanted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Population {
    /// Everyone that the rows stand for.
    #[default]
    All,
    /// Those who took the treatment of `at`.
    Treated,
    /// Those who took the treatment of `versus`.
    Untreated,
    /// Everyone, weighted by how far their covariates leave the treatment open.
    Overlap,
    /// Those whose treatment the instrument changes.
    Compliers,
}

/// How a contrast compares its two means.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scale {
    /// The mean under `at` less that under `versus`.
    #[default]
    Difference,
    /// The mean under `at` divided by that under `versus`.
    Ratio,
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Default for Estimand {
    fn default() -> Self {
        Self::Mean {
            population: Population::All,
            scale: Scale::Difference,
        }
    }
}

impl Estimand {
    /// Whose effect is wanted.
    pub fn population(&self) -> Population {
        match self {
            Self::Mean { population, .. }
            | Self::Probability { population, .. }
            | Self::Slope { population } => *population,
            _ => Population::All,
        }
    }

    /// The same quantity in another population, if it has one.
    pub fn among(&self, others: Population) -> Self {
        let mut changed = self.clone();
        if let Self::Mean { population, .. }
        | Self::Probability { population, .. }
        | Self::Slope { population } = &mut changed
        {
            *population = others;
        }
        changed
    }

    /// Whether a contrast is a ratio.
    pub fn is_ratio(&self) -> bool {
        matches!(self, Self::Mean { scale, .. } | Self::Probability { scale, .. } if *scale == Scale::Ratio)
    }

    /// Whether it is the average slope.
    pub fn is_slope(&self) -> bool {
        matches!(self, Self::Slope { .. })
    }
}
