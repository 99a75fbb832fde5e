//! Shape and range assumptions, as linear inequalities on one type's mean response at grid points.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::algebra::matrix::Matrix;
use crate::program::shapes::{self, Quantity, Shape};
use crate::regression::basis::Marginal;
use crate::regression::frame::{DesignKind, Frame};
use crate::spec::Assumptions;

/// Shapes are imposed on types within this normal score (the central 98%). Further out, a
/// model's curves are too poor a guide, and true shapes would be rejected.
pub const CENTRAL: f64 = 2.33;
/// The grid spans these normal scores of each cause (its central 99%), and the interventions.
const GRID_END: f64 = 2.6;
const GRID_STEPS: usize = 26;
/// More interventions than this only stretch the grid, rather than each becoming part of it.
const MOST_INTERVENTIONS: usize = 64;
const MOST_ANCHORS: usize = 8;
/// Points closer than this are one, since a difference between them would be all rounding.
const LEAST_GAP: f64 = 1e-4;

/// `Σ factor · response(point) ≤ limit`, in standard units.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Inequality {
    /// (column of [`Restrictions::points`], factor).
    pub terms: Vec<(usize, f64)>,
    pub limit: f64,
}

/// What every hidden type's mean response must satisfy. Empty when nothing of the kind is assumed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Restrictions {
    /// Values of the causes, one column each.
    pub points: Matrix,
    pub inequalities: Vec<Inequality>,
}

impl Restrictions {
    /// On lines through the data, along each cause in turn.
    pub fn of(frame: &Frame, assume: &Assumptions) -> Self {
        if shapes::stated(assume).is_empty() {
            return Self::on_lines(frame, assume, Vec::new());
        }
        let marginals: Vec<Marginal> = frame
            .causes
            .values
            .each_row()
            .map(|values| Marginal::of(values, frame.weights()))
            .collect();
        let set: Vec<&Vec<f64>> = frame
            .interventions()
            .filter(|_| frame.design != DesignKind::Mediator)
            .collect();
        let mut lines = Vec::new();
        for (cause, marginal) in marginals.iter().enumerate() {
            let places = places(marginal, set.iter().map(|point| point[cause]).collect());
            lines.extend(
                anchors(&marginals, &set, cause)
                    .into_iter()
                    .map(|anchor| Line {
                        cause,
                        anchor,
                        places: places.clone(),
                    }),
            );
        }
        Self::on_lines(frame, assume, lines)
    }

    /// On the given increasing values of the only cause.
    pub fn on_levels(frame: &Frame, assume: &Assumptions, places: Vec<f64>) -> Self {
        Self::on_lines(
            frame,
            assume,
            vec![Line {
                cause: 0,
                anchor: vec![0.0; frame.causes.len()],
                places,
            }],
        )
    }

    fn on_lines(frame: &Frame, assume: &Assumptions, lines: Vec<Line>) -> Self {
        let (mut points, mut inequalities) = (Vec::new(), Vec::new());
        let shapes = shapes::stated(assume);
        for line in lines {
            for shape in &shapes {
                inequalities.extend(line.inequalities(frame, shape, points.len()));
            }
            points.extend(line.places.iter().map(|&place| {
                let mut point = line.anchor.clone();
                point[line.cause] = place;
                point
            }));
        }
        Self {
            points: Matrix::from_points(frame.causes.len(), &points),
            inequalities,
        }
    }

    /// One row for each inequality: its factor on each function, given the functions at `points`.
    pub fn on_functions(&self, functions: &Matrix) -> Matrix {
        Matrix::from_fn(
            self.inequalities.len(),
            functions.rows(),
            |inequality, function| {
                self.inequalities[inequality]
                    .terms
                    .iter()
                    .map(|&(point, factor)| factor * functions[(function, point)])
                    .sum()
            },
        )
    }
}

/// One cause takes increasing `places` while the others stay at `anchor`.
struct Line {
    cause: usize,
    anchor: Vec<f64>,
    places: Vec<f64>,
}

impl Line {
    /// The line's points are those from `first` on.
    fn inequalities(&self, frame: &Frame, shape: &Shape, first: usize) -> Vec<Inequality> {
        let order = match shape.quantity {
            Quantity::Level => 0,
            _ if shape.cause().and_then(|name| frame.causes.position(name)) != Some(self.cause) => {
                return Vec::new();
            }
            Quantity::Slope(_) => 1,
            Quantity::Bend(_) => 2,
        };
        let (cause, outcome) = (frame.causes.list[self.cause].unit, frame.outcome_unit);
        let standard = |end: f64| match order {
            0 => outcome.to_standard(end),
            _ => end * cause.deviation.powi(order as i32) / outcome.deviation,
        };
        let [least, greatest] = shape.range.map(standard);
        let sides = [(1.0, greatest), (-1.0, -least)]
            .into_iter()
            .filter(|(_, limit)| *limit != f64::INFINITY);
        let places = 0..self.places.len().saturating_sub(order);
        let inequality = |((sign, limit), place): ((f64, f64), usize)| {
            let terms = self.derivative(order, place).into_iter();
            Inequality {
                terms: terms
                    .map(|(place, factor)| (first + place, sign * factor))
                    .collect(),
                limit,
            }
        };
        sides.cartesian_product(places).map(inequality).collect()
    }

    /// A divided difference, as factors on the response at the places from `place` on.
    fn derivative(&self, order: usize, place: usize) -> Vec<(usize, f64)> {
        if order == 0 {
            return vec![(place, 1.0)];
        }
        let step = (self.places[place + order] - self.places[place]) / order as f64;
        let part = |place: usize, sign: f64| {
            let terms = self.derivative(order - 1, place).into_iter();
            terms.map(move |(place, factor)| (place, sign * factor / step))
        };
        part(place, -1.0).chain(part(place + 1, 1.0)).collect()
    }
}

fn places(marginal: &Marginal, mut set: Vec<f64>) -> Vec<f64> {
    set.sort_by(f64::total_cmp);
    set.dedup_by(|a, b| *a - *b < LEAST_GAP);
    if set.len() > MOST_INTERVENTIONS {
        set = (0..MOST_INTERVENTIONS)
            .map(|index| set[index * (set.len() - 1) / (MOST_INTERVENTIONS - 1)])
            .collect();
    }
    let grid = (0..=GRID_STEPS)
        .map(|step| marginal.at(GRID_END * (2.0 * step as f64 / GRID_STEPS as f64 - 1.0)));
    for place in grid {
        if set
            .iter()
            .all(|other| (other - place).abs() > 100.0 * LEAST_GAP)
        {
            set.push(place);
        }
    }
    set.sort_by(f64::total_cmp);
    set
}

/// Where the other causes stand: as the interventions set them, at their means, and low and high together.
fn anchors(marginals: &[Marginal], set: &[&Vec<f64>], cause: usize) -> Vec<Vec<f64>> {
    let together = |score: f64| {
        marginals
            .iter()
            .map(|marginal| marginal.at(score))
            .collect()
    };
    let usual = [vec![0.0; marginals.len()], together(-1.3), together(1.3)];
    // Reversed, so that `versus` is among those kept.
    let all = usual
        .into_iter()
        .chain(set.iter().rev().map(|&point| point.clone()))
        .update(|anchor| anchor[cause] = 0.0);
    all.unique_by(|anchor| {
        anchor
            .iter()
            .map(|value| (value / LEAST_GAP).round() as i64)
            .collect_vec()
    })
    .take(MOST_ANCHORS)
    .collect()
}
