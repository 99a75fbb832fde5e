//! From the restarts of a local search to one effect.

use causal_bounds_core::program::Side;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use causal_bounds_core::spec::{Assignment, Effect, Range, Search, Status};

/// A side is still moving when it gained more than this share of the width late in the run.
const STILL_MOVING: f64 = 0.02;

/// How one restart ended, in the effect's units.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub side: Side,
    /// The value of its best feasible model or, with none, of the model that came closest.
    pub value: f64,
    /// That model's worst excess over a constraint's allowance; at most 0 when it is feasible.
    pub gap: f64,
    /// How far the value moved in the last tenth of the run.
    pub late_movement: f64,
}

impl Run {
    fn is_feasible(&self) -> bool {
        self.gap <= 0.0 && self.value.is_finite()
    }
}

/// `attained` when each side has a feasible run, otherwise `unconverged`. Any feasible model
/// bounds both sides, whichever it was searching for, so lower never exceeds upper.
pub fn merge_restarts(at: Assignment, runs: &[Run]) -> Effect {
    let on = |side: Side| runs.iter().filter(move |run| run.side == side);
    let feasible = || runs.iter().filter(|run| run.is_feasible());
    let best = |side: Side| {
        let reach = |run: &Run| -side.sign() * run.value;
        feasible().min_by(|a, b| reach(a).total_cmp(&reach(b)))
    };
    let both_reached = Side::BOTH.map(|side| on(side).any(Run::is_feasible)) == [true; 2];
    let (Some(lower), Some(upper), true) = (best(Side::Lower), best(Side::Upper), both_reached)
    else {
        let closest = |side| on(side).map(|run| run.gap).fold(f64::MAX, f64::min);
        return Effect {
            search: Some(Search {
                constraint_gap: closest(Side::Lower).max(closest(Side::Upper)),
                restart_spread: 0.0,
                late_movement: 0.0,
                still_moving: false,
            }),
            ..Effect::new(at, Status::Unconverged)
        };
    };
    let spread = |side| {
        let values = on(side).filter(|run| run.is_feasible()).map(|r| r.value);
        (values.minmax().into_option()).map_or(0.0, |(least, most)| most - least)
    };
    let late_movement = lower.late_movement.abs().max(upper.late_movement.abs());
    Effect {
        bounds: Some(Range::new(lower.value, upper.value)),
        search: Some(Search {
            constraint_gap: lower.gap.max(upper.gap),
            restart_spread: spread(Side::Lower).max(spread(Side::Upper)),
            late_movement,
            still_moving: late_movement > STILL_MOVING * (upper.value - lower.value),
        }),
        ..Effect::new(at, Status::Attained)
    }
}
