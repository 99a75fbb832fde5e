//! The convex program that every design comes down to, and its solution.
//!
//! A model is a vector of coordinates, and every target is linear in it. The models that the data
//! allow are `centre` plus a combination of directions; assumptions then cut that set down.

mod answer;
mod balls;
mod conic;
mod dense;
mod inequalities;
mod projection;
pub mod restrictions;
mod rotation;
mod setting;
pub mod shapes;
mod side;
mod solver;
mod strength;

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

pub use answer::{Answer, Answers, Hints, REJECTION_SHARE, Verdict};
pub use inequalities::{Cell, Inequalities};
pub use side::Side;
pub use strength::WEAK;

use crate::algebra::matrix::{Matrix, add_scaled, dot, norm};

/// Ways in which a model may depart from the centre, one in each row.
pub struct Directions {
    /// One standard error each, independent of one another.
    pub noise: Matrix,
    /// Together, the axes of a ball in which the estimate's bias lies: where the data see something, and nothing.
    pub seen: Matrix,
    pub unseen: Matrix,
    /// Each moves the fit by one standard deviation of the outcome, at right angles to the others.
    pub slack: Matrix,
    /// The data cannot see these at all.
    pub null: Matrix,
    /// One unit of each direct effect, with what it leaves for the rest of the model to explain.
    pub direct: Matrix,
}

/// The sizes that a user may set, in standard units.
#[derive(Debug, Clone)]
pub struct Budgets {
    pub tolerance: f64,
    pub confounding: Option<f64>,
    /// The range of each direct effect.
    pub direct: Vec<[f64; 2]>,
}

/// A part of the outcome that the instruments explain and no model can.
#[derive(Debug, Clone, Copy)]
pub struct Misfit {
    /// Root mean square, in standard deviations of the outcome.
    pub size: f64,
    pub p_value: f64,
}

/// Its variables are the amounts of each direction.
pub struct Program {
    centre: Vec<f64>,
    directions: Matrix,
    noise: Range<usize>,
    seen: Range<usize>,
    unseen: Range<usize>,
    slack: Range<usize>,
    /// Null directions that a confounding budget may limit.
    costly: Range<usize>,
    /// Null directions that it does not.
    free: Range<usize>,
    direct: Range<usize>,
    /// The coordinates that some null direction moves. The one that meets a limit, however large, is not among them.
    open: Vec<usize>,
    /// The confounding of a model is the length of `spread_at_centre + spread · variables`.
    spread: Matrix,
    spread_at_centre: Vec<f64>,
    pub inequalities: Inequalities,
    /// Those of them that some task has needed.
    excesses: Mutex<HashMap<usize, Arc<Functional>>>,
    /// The coordinates that hold the relative error of the first stage, in each direction of the treatments.
    pub strength: Vec<usize>,
    /// The data need more curvature than was stated.
    pub is_too_straight: bool,
    pub misfit: Option<Misfit>,
    /// Of the variance estimates.
    pub degrees_of_freedom: f64,
    pub observations: f64,
}

impl Program {
    /// `spread · coordinates` has a model's confounding as its length.
    pub fn new(centre: Vec<f64>, directions: Directions, spread: &Matrix) -> Self {
        let costly = directions.null.rows();
        Self::assemble(centre, directions, costly, spread)
    }

    /// The same program in variables that make the confounding's cone nearly diagonal, which speeds
    /// its solution many times over when the directions are dense anyway.
    pub fn diagonalised(mut centre: Vec<f64>, mut directions: Directions, spread: &Matrix) -> Self {
        if spread.rows() == 0 {
            return Self::assemble(centre, directions, 0, spread);
        }
        let images = directions.null.cross(spread);
        let (squares, mixes) = images.cross(&images).eigen();
        let floor = 1e-12 * squares.last().map_or(1.0, |largest| largest.max(1.0));
        let free = squares.partition_point(|square| *square < floor);
        let mixed = mixes.times(&directions.null);
        let scaled = |row: usize| {
            mixed
                .row(row)
                .iter()
                .map(|entry| entry / squares[row].sqrt())
                .collect::<Vec<_>>()
        };
        let costly = Matrix::from_rows(centre.len(), (free..mixed.rows()).map(scaled));
        let unit_images = costly.cross(spread);

        // Every other direction, and the centre, takes on the null part that makes it least confounded.
        let least_confounded = |models: Matrix| {
            let amounts = models.cross(spread).cross(&unit_images);
            models.plus(-1.0, &amounts.times(&costly))
        };
        centre = least_confounded(Matrix::from_rows(centre.len(), [&centre]))
            .row(0)
            .to_vec();
        let noise = least_confounded(directions.noise);
        let (turn_noise, turn_spread) = noise.cross(spread).singular_rotations();
        directions = Directions {
            noise: turn_noise.times(&noise),
            seen: least_confounded(directions.seen),
            unseen: least_confounded(directions.unseen),
            slack: least_confounded(directions.slack),
            direct: least_confounded(directions.direct),
            null: Matrix::stack(&[&costly, &mixed.select_rows(0..free)]),
        };
        let along_costly = unit_images.times(spread);
        let rest = spread
            .clone()
            .plus(-1.0, &unit_images.transposed().times(&along_costly));
        Self::assemble(
            centre,
            directions,
            costly.rows(),
            &Matrix::stack(&[&along_costly, &turn_spread.times(&rest)]),
        )
    }

    fn assemble(centre: Vec<f64>, parts: Directions, costly: usize, spread: &Matrix) -> Self {
        let noise = 0..parts.noise.rows();
        let seen = noise.end..noise.end + parts.seen.rows();
        let unseen = seen.end..seen.end + parts.unseen.rows();
        let slack = unseen.end..unseen.end + parts.slack.rows();
        let costly = slack.end..slack.end + costly;
        let free = costly.end..slack.end + parts.null.rows();
        let directions = Matrix::stack(&[
            &parts.noise,
            &parts.seen,
            &parts.unseen,
            &parts.slack,
            &parts.null,
            &parts.direct,
        ]);
        let without_rounding = |entry: f64| if entry.abs() < 1e-9 { 0.0 } else { entry };
        let mut by_variable = directions.cross(spread).map(without_rounding);
        free.clone()
            .for_each(|variable| by_variable.row_mut(variable).fill(0.0));
        Self {
            spread: by_variable.transposed(),
            spread_at_centre: spread
                .apply(&centre)
                .into_iter()
                .map(without_rounding)
                .collect(),
            direct: free.end..directions.rows(),
            open: (0..centre.len())
                .filter(|&at| parts.null.each_row().any(|row| row[at] != 0.0))
                .collect(),
            centre,
            directions,
            noise,
            seen,
            unseen,
            slack,
            costly,
            free,
            inequalities: Inequalities::default(),
            excesses: Mutex::default(),
            strength: Vec::new(),
            is_too_straight: false,
            misfit: None,
            degrees_of_freedom: f64::INFINITY,
            observations: f64::INFINITY,
        }
    }

    /// What moves for an interval, and stays at the best fit for bounds.
    fn doubt(&self) -> Range<usize> {
        self.noise.start..self.seen.end
    }

    fn bias(&self) -> Range<usize> {
        self.seen.start..self.unseen.end
    }

    fn null(&self) -> Range<usize> {
        self.costly.start..self.free.end
    }

    /// A linear function of the coordinates, as one of the variables.
    pub fn functional(&self, weights: &[f64]) -> Functional {
        let mut slopes = self.directions.apply(weights);
        // A null direction is found to about eight digits; a slope below that is no slope.
        let floor = 1e-7
            * self
                .open
                .iter()
                .map(|&at| weights[at].powi(2))
                .sum::<f64>()
                .sqrt();
        for variable in self.null() {
            if slopes[variable].abs() < floor * norm(self.directions.row(variable)) {
                slopes[variable] = 0.0;
            }
        }
        Functional {
            at_centre: dot(weights, &self.centre),
            slopes,
        }
    }

    /// How far a model is beyond the limit of one inequality.
    fn excess(&self, row: usize) -> Arc<Functional> {
        let mut known = self.excesses.lock().unwrap_or_else(PoisonError::into_inner);
        let new = || Arc::new(self.functional(&self.inequalities.row(row, self.centre.len())));
        known.entry(row).or_insert_with(new).clone()
    }

    fn model(&self, variables: &[f64]) -> Vec<f64> {
        let mut model = self.directions.combine(variables);
        add_scaled(&mut model, 1.0, &self.centre);
        model
    }

    fn confounding(&self, variables: &[f64]) -> f64 {
        let mut spread = self.spread.apply(variables);
        add_scaled(&mut spread, 1.0, &self.spread_at_centre);
        norm(&spread)
    }

    /// At least the number of dimensions of the noise that so many rows, and perhaps the cone, hold back.
    fn binding_dimensions(&self, rows: usize, cone_binds: bool) -> usize {
        let is_noisy = |row: &&[f64]| cone_binds && norm(&row[self.noise.clone()]) > 0.0;
        (rows + self.spread.each_row().filter(is_noisy).count()).min(self.noise.len())
    }

    /// How far one unit of each direct effect moves a target.
    pub fn direct_slopes<'a>(&self, target: &'a Functional) -> &'a [f64] {
        &target.slopes[self.direct.clone()]
    }
}

#[derive(Debug, Clone)]
pub struct Functional {
    pub at_centre: f64,
    slopes: Vec<f64>,
}

impl Functional {
    fn value(&self, variables: &[f64]) -> f64 {
        self.at_centre + dot(&self.slopes, variables)
    }

    fn times(&self, factor: f64) -> Self {
        Self {
            at_centre: factor * self.at_centre,
            slopes: self.slopes.iter().map(|slope| factor * slope).collect(),
        }
    }
}
