//! The response is no steeper than a limit, either way.

use super::{Quantity, Shape};
use crate::spec::{Assumptions, Belief};
use crate::{Result, refuse};

pub fn read(assume: &Assumptions) -> Result<Vec<Shape<'_>>> {
    let shapes = assume.max_slope.iter().map(|(cause, &slope)| {
        if slope < 0.0 {
            refuse!(
                format!("assume.max_slope.{cause}"),
                "limits the size of the slope, so it cannot be negative"
            );
        }
        Ok(Shape {
            belief: Belief::MaxSlope,
            quantity: Quantity::Slope(cause),
            range: [-slope, slope],
            phrase: format!("changes by at most {slope} for each unit of {cause}"),
        })
    });
    shapes.collect()
}
