//! The response bends one way.

use super::{NOT_NEGATIVE, NOT_POSITIVE, Quantity, Shape};
use crate::Result;
use crate::spec::{Assumptions, Belief, Curvature};

pub fn read(assume: &Assumptions) -> Result<Vec<Shape<'_>>> {
    let shapes = assume.curvature.iter().map(|(cause, curvature)| {
        let (range, word) = match curvature {
            Curvature::Convex => (NOT_NEGATIVE, "convex"),
            Curvature::Concave => (NOT_POSITIVE, "concave"),
        };
        Shape {
            belief: Belief::Curvature,
            quantity: Quantity::Bend(cause),
            range,
            phrase: format!("is {word} in {cause}"),
        }
    });
    Ok(shapes.collect())
}
