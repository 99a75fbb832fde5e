//! The response stays between two values.

use super::{Quantity, Shape};
use crate::spec::{Assumptions, Belief};
use crate::{Result, refuse};

pub fn read(assume: &Assumptions) -> Result<Vec<Shape<'_>>> {
    let Some((least, greatest)) = assume.outcome_ends() else {
        return Ok(Vec::new());
    };
    if least >= greatest {
        refuse!(
            "assume.outcome_range",
            "must be [least, greatest], with the first below the second"
        );
    }
    Ok(vec![Shape {
        belief: Belief::OutcomeRange,
        quantity: Quantity::Level,
        range: [least, greatest],
        phrase: match (least.is_finite(), greatest.is_finite()) {
            (true, false) => format!("is at least {least}"),
            (false, true) => format!("is at most {greatest}"),
            _ => format!("stays between {least} and {greatest}"),
        },
    }])
}
