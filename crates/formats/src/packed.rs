//! A typed column whose repeated cells are still kept once each.

use super::{Column, Values};
use causal_bounds_core::data::table::Repeats;

pub struct Packed {
    pub name: String,
    pub entries: Values,
    pub repeats: Repeats,
}

impl From<Packed> for Column {
    fn from(packed: Packed) -> Self {
        let values = match packed.entries {
            Values::Numbers(numbers) => Values::Numbers(packed.repeats.spread(numbers)),
            Values::Labels { codes, labels } => Values::Labels {
                codes: packed.repeats.spread(codes),
                labels,
            },
        };
        Self {
            name: packed.name,
            values,
        }
    }
}
