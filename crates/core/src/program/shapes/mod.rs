//! Assumptions on the shape of every hidden type's mean response. Each has a file, and an entry in
//! `READERS`. The checks, the wording and both methods' constraints follow from its [`Shape`].

mod curvature;
mod max_slope;
mod monotone;
mod outcome_range;

use crate::Result;
use crate::spec::{Assumptions, Belief};

type Reader = for<'a> fn(&'a Assumptions) -> Result<Vec<Shape<'a>>>;

const READERS: [Reader; 4] = [
    outcome_range::read,
    monotone::read,
    curvature::read,
    max_slope::read,
];

/// The response, or one of its derivatives, stays within a range.
pub struct Shape<'a> {
    pub belief: Belief,
    pub quantity: Quantity<'a>,
    /// In the user's units, infinite where open.
    pub range: [f64; 2],
    /// Follows "for every hidden type of individual, mean Y".
    pub phrase: String,
}

/// The derivatives are along the named cause.
#[derive(Clone, Copy)]
pub enum Quantity<'a> {
    Level,
    Slope(&'a str),
    Bend(&'a str),
}

const NOT_NEGATIVE: [f64; 2] = [0.0, f64::INFINITY];
const NOT_POSITIVE: [f64; 2] = [f64::NEG_INFINITY, 0.0];

impl<'a> Shape<'a> {
    pub fn cause(&self) -> Option<&'a str> {
        match self.quantity {
            Quantity::Level => None,
            Quantity::Slope(cause) | Quantity::Bend(cause) => Some(cause),
        }
    }
}

/// Refuses values that make no sense.
pub fn check(assume: &Assumptions) -> Result<()> {
    READERS.iter().try_for_each(|read| read(assume).map(drop))
}

/// The shapes of assumptions that have passed [`check`].
pub fn stated(assume: &Assumptions) -> Vec<Shape<'_>> {
    READERS
        .iter()
        .flat_map(|read| read(assume))
        .flatten()
        .collect()
}
