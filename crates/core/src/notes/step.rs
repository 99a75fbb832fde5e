//! The rungs of the ladder.

use serde::{Deserialize, Serialize};

use crate::spec::{Belief, Effect, Request};

/// How a neighbouring job differs from the one that was asked.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Step {
    RankInvariance,
    HomogeneousEffects,
    StraightLine,
    Compliers,
    FrontDoor,
    /// For a job that the data reject.
    Without(Belief),
    Adjustment,
    StrongestCovariate,
    Treated,
    Overlap,
    ExtendedLine,
    MonotoneAttrition,
    AnyAttrition,
}

/// A neighbouring job, solved.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Neighbour {
    pub step: Step,
    pub request: Request,
    pub effects: Vec<Effect>,
}
