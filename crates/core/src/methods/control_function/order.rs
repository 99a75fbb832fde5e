//! How flexible each part of the outcome model is, and how that is chosen.

use serde::Serialize;

use crate::regression::basis::TOP_LEVEL;

/// Levels of the bases of causes (ψ) and of hidden types (φ) that the model's terms reach.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct SieveOrder {
    /// Of ψ alone: the average response.
    pub response: usize,
    /// Of φ alone: each type's baseline.
    pub baseline: usize,
    /// Of the ψ whose coefficients vary linearly with the type. 0 when all types share one response.
    pub varying_response: usize,
    /// Of the φ that the slopes vary with.
    pub varying_slope: usize,
    /// Of the ψ and φ that meet when both are curved.
    pub both_curved: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Axis {
    Response,
    Baseline,
    VaryingResponse,
    VaryingSlope,
    BothCurved,
}

use Axis::*;

/// The order in which a model grows while the rows can afford it. The first two steps matter most.
const GROWTH: [Axis; 19] = [
    Baseline,
    VaryingResponse,
    Response,
    Baseline,
    VaryingSlope,
    VaryingResponse,
    Response,
    Baseline,
    VaryingSlope,
    VaryingResponse,
    Response,
    Baseline,
    BothCurved,
    VaryingSlope,
    VaryingResponse,
    Response,
    VaryingSlope,
    VaryingResponse,
    BothCurved,
];
const MOST_TERMS: usize = 320;
const MOST_ESSENTIAL_TERMS: usize = 800;
const ROWS_PER_TERM: usize = 8;

impl SieveOrder {
    pub const SIMPLEST: Self = Self {
        response: 1,
        baseline: 1,
        varying_response: 0,
        varying_slope: 1,
        both_curved: 1,
    };
    pub const RICHEST: Self = Self {
        response: TOP_LEVEL,
        baseline: TOP_LEVEL,
        varying_response: TOP_LEVEL,
        varying_slope: TOP_LEVEL,
        both_curved: 3,
    };

    pub fn level(mut self, axis: Axis) -> usize {
        *self.level_mut(axis)
    }

    pub fn with(mut self, axis: Axis, level: usize) -> Self {
        *self.level_mut(axis) = level;
        self
    }

    fn level_mut(&mut self, axis: Axis) -> &mut usize {
        match axis {
            Response => &mut self.response,
            Baseline => &mut self.baseline,
            VaryingResponse => &mut self.varying_response,
            VaryingSlope => &mut self.varying_slope,
            BothCurved => &mut self.both_curved,
        }
    }

    /// Whether the product of a ψ and a φ of these levels is a term; level 0 is the constant.
    pub fn includes(self, response: usize, feature: usize) -> bool {
        let in_product = match (response, feature) {
            (0, _) | (_, 0) => true,
            _ if response > self.varying_response => false,
            (_, 1) => true,
            (1, _) => feature <= self.varying_slope,
            _ => response.max(feature) <= self.both_curved,
        };
        in_product && response <= self.response && feature <= self.baseline
    }

    /// The richest model from `self` up to `limit` whose number of terms the rows can afford.
    pub fn grown(mut self, limit: Self, observations: f64, size: impl Fn(Self) -> usize) -> Self {
        for (step, axis) in GROWTH.into_iter().enumerate() {
            let budget = (observations as usize / ROWS_PER_TERM).min(if step < 2 {
                MOST_ESSENTIAL_TERMS
            } else {
                MOST_TERMS
            });
            let richer = self.with(axis, self.level(axis) + 1);
            if richer.level(axis) <= limit.level(axis) && size(richer) <= budget.max(size(self)) {
                self = richer;
            }
        }
        self
    }

    /// Starting here, moves along `axes` up to `limit` for as long as the score falls.
    pub fn best(mut self, axes: &[Axis], limit: Self, mut score: impl FnMut(Self) -> f64) -> Self {
        let (floor, mut least) = (self, score(self));
        loop {
            let moves = axes.iter().flat_map(|&axis| {
                (floor.level(axis)..=limit.level(axis)).map(move |level| self.moved(axis, level))
            });
            let scored = moves
                .filter(|model| *model != self && model.is_within(limit))
                .map(|model| (score(model), model));
            match scored.min_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((better, model)) if better < least - 1e-6 => (least, self) = (better, model),
                _ => return self,
            }
        }
    }

    /// A move along one axis, with what it needs along the others to take effect.
    fn moved(self, axis: Axis, level: usize) -> Self {
        let mut moved = self.with(axis, level);
        if moved.both_curved > 1 {
            moved.varying_response = moved.varying_response.max(moved.both_curved);
        }
        moved.response = moved.response.max(moved.varying_response);
        moved
    }

    pub fn is_within(self, limit: Self) -> bool {
        self == self.capped(limit)
    }

    pub fn capped(self, limit: Self) -> Self {
        [
            Response,
            Baseline,
            VaryingResponse,
            VaryingSlope,
            BothCurved,
        ]
        .into_iter()
        .fold(self, |model, axis| {
            model.with(axis, model.level(axis).min(limit.level(axis)))
        })
    }

    /// One level more along each of `axes`, so that what the score could not detect is counted as error.
    pub fn richer(self, axes: &[Axis]) -> Self {
        axes.iter()
            .fold(self, |model, &axis| model.with(axis, model.level(axis) + 1))
    }
}
