//! The response stays between two values.

use super::{Quantity, Shape};
use crate::spec::{Assumptions, Belief};
use crate::{Result, refuse};

pub fn read(assume: &Assumptions) -> Result<Vec<Shape<'_>>> {
    let Some([least, greatest]) = assume.outcome_range else {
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
        phrase: format!("stays between {least} and {greatest}"),
    }])
}
