//! The response only rises, or only falls.

use super::{NOT_NEGATIVE, NOT_POSITIVE, Quantity, Shape};
use crate::Result;
use crate::spec::{Assumptions, Belief, Direction};

pub fn read(assume: &Assumptions) -> Result<Vec<Shape<'_>>> {
    let shapes = assume.monotone.iter().map(|(cause, direction)| {
        let (range, never) = match direction {
            Direction::Increasing => (NOT_NEGATIVE, "falls"),
            Direction::Decreasing => (NOT_POSITIVE, "rises"),
        };
        Shape {
            belief: Belief::Monotone,
            quantity: Quantity::Slope(cause),
            range,
            phrase: format!("never {never} as {cause} rises"),
        }
    });
    Ok(shapes.collect())
}
