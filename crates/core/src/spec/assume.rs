//! What a caller is willing to believe beyond the design.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::ConfounderShares;
use super::estimand::is_default;

/// Beliefs about the response. Shapes hold for the mean response of every hidden type of individual.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Assumptions {
    /// The family of each individual's curve.
    pub response: Response,
    /// The misfit allowed, as a root mean square in standard deviations of the outcome.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<f64>,
    /// The spread of mean responses across hidden types, in standard deviations of the outcome.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_confounding: Option<f64>,
    /// The least and greatest mean response, in the outcome's units. Either may be null.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome_range: Option<[Option<f64>; 2]>,
    /// The shares of the outcome and of the treatment that a hidden cause may explain.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confounder_r2: Option<ConfounderShares>,
    /// How far a hidden cause may move the odds of a two-valued treatment, either way.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 1, maximum = 1000)]
    pub max_odds_ratio: Option<f64>,
    /// Default: `at_random`.
    #[serde(skip_serializing_if = "is_default")]
    pub missing_outcomes: MissingOutcomes,
    /// By treatment (by mediator, in the mediator design).
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub monotone: IndexMap<String, Direction>,
    /// By treatment (by mediator, in the mediator design).
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub curvature: IndexMap<String, Curvature>,
    /// The steepest response, in outcome units per unit of the named treatment or mediator.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub max_slope: IndexMap<String, f64>,
    /// Lets an instrument, or a treatment in the mediator design, act directly on the outcome with
    /// a slope in this range, in outcome units per unit of the named column.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub direct_effect: IndexMap<String, SlopeRange>,
    /// Raising the instrument lowers nobody's treatment.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub no_defiers: bool,
    /// The instruments never reorder individuals' treatments, though effects may differ with hidden causes.
    /// With neither this nor `homogeneous_effects`, one of the two is assumed to hold.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub rank_invariance: bool,
    /// Hidden causes shift the outcome and not the effect, as two-stage least squares assumes.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub homogeneous_effects: bool,
    /// By treatment, with an instrument: the root mean square of the response's second derivative, in outcome
    /// units per squared unit. Default: 1.5 times that of the curve that the data show.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub max_curvature: IndexMap<String, f64>,
}

/// A field of [`Assumptions`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Belief {
    Response,
    Tolerance,
    MaxConfounding,
    OutcomeRange,
    ConfounderR2,
    MaxOddsRatio,
    MissingOutcomes,
    Monotone,
    Curvature,
    MaxSlope,
    DirectEffect,
    NoDefiers,
    RankInvariance,
    HomogeneousEffects,
    MaxCurvature,
}

impl Belief {
    /// Its name in a request.
    pub fn name(self) -> &'static str {
        match self {
            Self::Response => "response",
            Self::Tolerance => "tolerance",
            Self::MaxConfounding => "max_confounding",
            Self::OutcomeRange => "outcome_range",
            Self::ConfounderR2 => "confounder_r2",
            Self::MaxOddsRatio => "max_odds_ratio",
            Self::MissingOutcomes => "missing_outcomes",
            Self::Monotone => "monotone",
            Self::Curvature => "curvature",
            Self::MaxSlope => "max_slope",
            Self::DirectEffect => "direct_effect",
            Self::NoDefiers => "no_defiers",
            Self::RankInvariance => "rank_invariance",
            Self::HomogeneousEffects => "homogeneous_effects",
            Self::MaxCurvature => "max_curvature",
        }
    }

    /// Its path in a request, such as `assume.monotone`.
    pub fn field(self) -> String {
        format!("assume.{}", self.name())
    }
}

impl Assumptions {
    /// The fields that differ from their defaults.
    pub fn beliefs(&self) -> impl Iterator<Item = Belief> + use<> {
        let all = [
            (Belief::Response, self.response != Response::default()),
            (Belief::Tolerance, self.tolerance.is_some()),
            (Belief::MaxConfounding, self.max_confounding.is_some()),
            (Belief::OutcomeRange, self.outcome_ends().is_some()),
            (Belief::ConfounderR2, self.confounder_r2.is_some()),
            (Belief::MaxOddsRatio, self.max_odds_ratio.is_some()),
            (Belief::MissingOutcomes, !is_default(&self.missing_outcomes)),
            (Belief::Monotone, !self.monotone.is_empty()),
            (Belief::Curvature, !self.curvature.is_empty()),
            (Belief::MaxSlope, !self.max_slope.is_empty()),
            (Belief::DirectEffect, !self.direct_effect.is_empty()),
            (Belief::NoDefiers, self.no_defiers),
            (Belief::RankInvariance, self.rank_invariance),
            (Belief::HomogeneousEffects, self.homogeneous_effects),
            (Belief::MaxCurvature, !self.max_curvature.is_empty()),
        ];
        (all.into_iter()).filter_map(|(belief, is_stated)| is_stated.then_some(belief))
    }

    /// The ends of `outcome_range`, infinite where open; `None` when it limits nothing.
    pub fn outcome_ends(&self) -> Option<(f64, f64)> {
        let [lower, upper] = self.outcome_range.filter(|ends| *ends != [None; 2])?;
        Some(super::Range { lower, upper }.ends())
    }

    /// The ends of `outcome_range`, and these where it is open.
    pub(crate) fn outcome_range_or(&self, otherwise: [f64; 2]) -> [f64; 2] {
        let stated = self.outcome_range.unwrap_or_default();
        let [least, greatest] = [0, 1].map(|end| stated[end].unwrap_or(otherwise[end]));
        [
            least.min(stated[1].unwrap_or(least)),
            greatest.max(stated[0].unwrap_or(greatest)),
        ]
    }

    /// Whether nothing is stated.
    pub fn is_empty(&self) -> bool {
        self.beliefs().next().is_none()
    }
}

/// The family of curves that holds each individual's response.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Response {
    /// Any smooth curve. With an instrument, `max_curvature` limits how much it bends.
    Auto {},
    /// Every term up to this total degree.
    Polynomial {
        /// 1 is a straight line.
        #[serde(default = "quadratic")]
        #[schema(default = 2, minimum = 1, maximum = 6)]
        degree: usize,
    },
    /// A natural cubic spline in each cause, with knots at its quantiles.
    Spline {
        /// Counting the two outer ones.
        #[serde(default = "five_knots")]
        #[schema(default = 5, minimum = 3, maximum = 20)]
        knots: usize,
    },
    /// The last hidden layer of a network fitted to the data, with `size` units.
    Neural {
        /// Default: 3 for one or two causes, and otherwise 10.
        size: Option<usize>,
    },
    /// `size` tanh units whose weights are part of the search.
    Adaptive {
        /// Default: 3 for one or two causes, and otherwise 10.
        size: Option<usize>,
    },
    /// `size` draws from a Gaussian process fitted to the data. One treatment only.
    GaussianProcess {
        /// Default: 3.
        size: Option<usize>,
    },
}

fn quadratic() -> usize {
    2
}

fn five_knots() -> usize {
    5
}

impl Default for Response {
    fn default() -> Self {
        Self::Auto {}
    }
}

/// Why some rows have no outcome.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum MissingOutcomes {
    /// They are like the other rows, and are left out.
    #[default]
    AtRandom,
    /// The treatment moves everyone's chance of being seen the same way: Lee's bounds.
    Monotone,
    /// Their outcomes may lie anywhere in `outcome_range`: Horowitz and Manski's bounds.
    Anything,
}

/// Which way a monotone response goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// It never falls.
    Increasing,
    /// It never rises.
    Decreasing,
}

/// Which way a response bends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Curvature {
    /// Its slope never falls.
    Convex,
    /// Its slope never rises.
    Concave,
}

/// `s` for any slope from -s to s, or `[least, greatest]`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "a number, or a pair [least, greatest]")]
pub enum SlopeRange {
    /// The largest size, either way.
    Within(f64),
    /// The least and the greatest.
    Between([f64; 2]),
}

impl SlopeRange {
    /// The least and the greatest slope.
    pub fn ends(self) -> [f64; 2] {
        match self {
            Self::Within(size) => [-size, size],
            Self::Between(ends) => ends,
        }
    }
}
