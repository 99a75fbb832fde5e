//! What `prepare` fits once and every search shares.

use serde::{Deserialize, Serialize};

use super::response::Features;
use crate::learning::Mlp;
use causal_bounds_core::algebra::matrix::Matrix;
use causal_bounds_core::program::restrictions::Restrictions;
use causal_bounds_core::spec::Norm;

/// In standard units. Matrices have a column for each row of the data, unless they say otherwise.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Program {
    pub shares: Vec<f64>,
    /// The outcome's direct causes: treatments, or mediators.
    pub causes: Matrix,
    /// N, which tells hidden types apart.
    pub latents: Matrix,
    /// Centred, orthonormal functions of the covariates, whose part in μ is not confounding.
    pub strata: Matrix,
    /// One row: 1 for the types on which shapes are imposed, else 0.
    pub central: Matrix,
    pub response: Features,
    /// ψ at the causes.
    pub features: Matrix,

    /// μ of a feasible model, from which searches start.
    pub start: Matrix,
    /// For `effect_variance`: that model's network for L, and the variance that it gives.
    pub factor: Option<Mlp>,
    pub start_variance: Matrix,
    /// That model's mean, and for `effect_variance` its variance, less the data's.
    pub gaps: Matrix,
    /// The same for the best fit, which ignores the assumptions.
    pub best_gaps: Matrix,

    /// The support points' row numbers, and the data's mean and variance at each.
    pub support: Vec<i64>,
    pub support_moments: Matrix,
    pub limits: Allowances,

    /// The causes under each intervention: a single column, unless they are mediators.
    pub at: Vec<Matrix>,
    pub versus: Option<Matrix>,
    /// An effect in the user's units is `origin` plus `unit` times the one in standard units.
    pub origin: f64,
    pub unit: f64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Allowances {
    pub tolerance: f64,
    pub norm: Norm,
    /// Whether the mean squared gap over all rows is limited too.
    pub audit: bool,
    pub max_confounding: Option<f64>,
    pub restrictions: Restrictions,
    /// Whether nothing is known to stop the effect from growing without end.
    pub unbounded: bool,
}

impl Allowances {
    /// Whether anything is assumed of the hidden types' responses.
    pub fn has_assumptions(&self) -> bool {
        self.max_confounding.is_some() || !self.restrictions.inequalities.is_empty()
    }
}
