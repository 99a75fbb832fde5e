//! Which end of a range.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    Lower,
    Upper,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Lower, Self::Upper];

    /// Outwards: the end is the greatest value times this.
    pub fn sign(self) -> f64 {
        if self == Self::Upper { 1.0 } else { -1.0 }
    }
}
