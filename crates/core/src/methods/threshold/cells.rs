//! Hidden types as ranks from 0 to 1, cut wherever some group passes from one level to the next.
//!
//! The coordinates are, for each level and cell, the mean response times the cell's length. In those
//! terms the data and every shape are linear even in the lengths, which are estimates too.

use itertools::{Itertools, iproduct};

use super::groups::Groups;
use super::masses::{Masses, Places};
use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::{Matrix, add_scaled};
use crate::program::{Cell, Directions};

/// An empty cell is weighed as if it held this many rows, since its true length need not be zero.
const LEAST_ROWS: f64 = 5.0;

/// After the responses come the lengths, each response's composition in each cell, and a constant 1.
pub struct Cells<'a> {
    masses: &'a Masses,
    places: Places,
    /// In increasing order.
    cuts: Vec<(usize, usize)>,
    /// Takes the estimates to coordinates that reproduce them, apart from constants.
    lift: Matrix,
    null: Matrix,
}

impl<'a> Cells<'a> {
    pub fn new(masses: &'a Masses) -> Self {
        let places = masses.places;
        // A running maximum keeps a group's cuts in order even where adjustment has crossed them.
        let height = |&(group, level): &(usize, usize)| {
            (0..=level)
                .map(|own| masses.values[places.below(group, own)])
                .fold(f64::MIN, f64::max)
        };
        let cuts = places
            .cuts()
            .sorted_by(|a, b| height(a).total_cmp(&height(b)))
            .collect();
        let mut cells = Self {
            masses,
            places,
            cuts,
            lift: Matrix::default(),
            null: Matrix::default(),
        };
        cells.lift = Matrix::zeros(places.len(), cells.len());
        cells.null = Matrix::empty(cells.len());
        (0..places.levels).for_each(|level| cells.solve_for_responses(level));
        for (cell, cut) in cells.cuts.clone().into_iter().enumerate() {
            let lengths = (Some(places.below(cut.0, cut.1)), cells.length(cell));
            let compositions = (0..places.levels).map(|response| {
                (
                    places.composition(response, cut),
                    cells.composition(response, cell),
                )
            });
            for (estimate, ends_here) in compositions.chain([lengths]).collect_vec() {
                if let Some(estimate) = estimate {
                    (
                        cells.lift[(estimate, ends_here)],
                        cells.lift[(estimate, ends_here + 1)],
                    ) = (1.0, -1.0);
                }
            }
        }
        cells
    }

    /// Each group shows the sum of one level's responses over a run of cells, and nothing else of them.
    fn solve_for_responses(&mut self, level: usize) {
        let end_of = |group, level| {
            self.cuts
                .iter()
                .position(|cut| *cut == (group, level))
                .map_or(self.count(), |cell| cell + 1)
        };
        let run = |group| if level == 0 { 0 } else { end_of(group, level - 1) }..end_of(group, level);
        let seen = Matrix::from_fn(self.places.groups, self.count(), |group, cell| {
            f64::from(run(group).contains(&cell))
        });
        let gram = seen.transposed().times(&seen);
        let factor = Cholesky::of(&gram);
        let (inverse, first) = (factor.inverse(), self.response(level, 0));
        // Every entry is a whole number.
        for (group, responses) in seen.times(&inverse).map(f64::round).each_row().enumerate() {
            add_scaled(
                &mut self.lift.row_mut(self.places.mass(group, level))[first..],
                1.0,
                responses,
            );
        }
        let unseen = Matrix::identity(self.count())
            .plus(-1.0, &gram.times(&inverse))
            .map(f64::round);
        for cell in (0..self.count()).filter(|cell| !factor.kept().contains(cell)) {
            let mut direction = vec![0.0; self.len()];
            add_scaled(&mut direction[first..], 1.0, unseen.row(cell));
            self.null.push(&direction);
        }
    }

    pub fn count(&self) -> usize {
        self.cuts.len() + 1
    }

    fn response(&self, level: usize, cell: usize) -> usize {
        level * self.count() + cell
    }

    fn length(&self, cell: usize) -> usize {
        self.response(self.places.levels, cell)
    }

    fn composition(&self, level: usize, cell: usize) -> usize {
        self.response(self.places.levels + 1 + level, cell)
    }

    fn len(&self) -> usize {
        self.composition(self.places.levels, 0) + 1
    }

    pub fn centre(&self) -> Vec<f64> {
        let mut centre = self.lift.combine(&self.masses.values);
        centre[self.length(self.count() - 1)] += 1.0;
        centre[self.len() - 1] = 1.0;
        centre
    }

    /// The share of a group at a level.
    pub fn share(&self, group: usize, level: usize) -> f64 {
        let below = |level: usize| {
            if level + 1 == self.places.levels {
                1.0
            } else {
                self.masses.values[self.places.below(group, level)]
            }
        };
        (below(level) - level.checked_sub(1).map_or(0.0, below)).clamp(0.0, 1.0)
    }

    pub fn directions(&self, groups: &Groups) -> Directions {
        let slack = iproduct!(0..groups.len(), 0..self.places.levels).map(|(group, level)| {
            let size = (self.share(group, level) / groups.shares[group]).sqrt();
            self.lift
                .row(self.places.mass(group, level))
                .iter()
                .map(|entry| entry * size)
                .collect_vec()
        });
        Directions {
            noise: Cholesky::of(&self.masses.covariance)
                .root()
                .times(&self.lift),
            seen: Matrix::empty(self.len()),
            unseen: Matrix::empty(self.len()),
            slack: Matrix::from_rows(self.len(), slack),
            null: self.null.clone(),
            direct: self.masses.without_instrument.times(&self.lift),
        }
    }

    /// Each cell's departure from the mean response at the same covariates, linear in the lengths near their estimates.
    pub fn spread(&self, groups: &Groups, observations: f64) -> Matrix {
        let centre = self.centre();
        let departure = |(level, cell): (usize, usize)| {
            let (length, usual) = (
                centre[self.length(cell)].max(0.0),
                self.masses.unconfounded[level],
            );
            let mut row = vec![0.0; self.len()];
            row[self.response(level, 0)..][..self.count()].fill(-length);
            row[self.response(level, cell)] += 1.0;
            row[self.composition(level, cell)] = -1.0;
            (row[self.length(cell)], row[self.len() - 1]) = (-usual, usual * length);
            let share: f64 = (0..groups.len())
                .map(|group| groups.shares[group] * self.share(group, level))
                .sum();
            let weight = (share / length.max(LEAST_ROWS / observations)).sqrt();
            row.into_iter().map(|entry| entry * weight).collect_vec()
        };
        Matrix::from_rows(
            self.len(),
            iproduct!(0..self.places.levels, 0..self.count()).map(departure),
        )
    }

    /// The table of coefficients has a row for each level, then one of lengths for the limits to meet.
    pub fn table(&self) -> Vec<Cell> {
        let cell = |(response, feature)| Cell {
            coordinate: self.response(response, feature),
            response,
            feature,
        };
        iproduct!(0..=self.places.levels, 0..self.count())
            .map(cell)
            .collect()
    }

    pub fn target(&self, level: usize) -> Vec<f64> {
        (0..self.len())
            .map(|coordinate| f64::from(coordinate / self.count() == level))
            .collect()
    }
}
