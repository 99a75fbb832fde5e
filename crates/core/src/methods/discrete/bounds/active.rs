//! Prices, and the columns that break even at them: the dual active-set method of Goldfarb and Idnani (1983).
//!
//! A column is a few ones among many zeros, so a factor of the columns' overlaps is all that is kept. The
//! dense form, for shapes, also keeps orthonormal axes, which would take several times as long here.

use itertools::{Itertools, izip};
use multiversion::multiversion;

use crate::algebra::matrix::{add_scaled, dot};

/// A column is in the span of the active ones if they leave less than this share of its square.
const DEPENDENT: f64 = 1e-9;
const SMALLEST_FALL: f64 = 1e-12;

#[derive(Clone)]
pub struct Column {
    pub rows: Box<[u16]>,
    /// Its entry in each of those rows, 1 or −1.
    pub sign: f64,
    /// For a type of individual, and not a misfit.
    pub class: Option<usize>,
    pub cost: f64,
}

impl Column {
    pub fn worth(&self, prices: &[f64]) -> f64 {
        let each = self.rows.iter().map(|&row| prices[usize::from(row)]);
        self.sign * each.sum::<f64>()
    }

    pub fn saving(&self, prices: &[f64]) -> f64 {
        self.worth(prices) - self.cost
    }

    pub fn add_to(&self, values: &mut [f64], factor: f64) {
        (self.rows.iter()).for_each(|&row| values[usize::from(row)] += factor * self.sign);
    }
}

/// Raising a column's weight lowers the prices of its rows by as much.
#[derive(Clone, Default)]
pub struct Active {
    pub columns: Vec<Column>,
    pub weights: Vec<f64>,
    /// Each row of the upper Cholesky factor, from its diagonal on.
    upper: Vec<Vec<f64>>,
}

impl Active {
    /// Makes every column break even, dropping those that would need a negative weight.
    pub fn settle(&mut self, prices: &mut [f64]) {
        loop {
            let savings = self.columns.iter().map(|column| column.saving(prices));
            let rises = self.backward(self.forward(savings.collect()));
            match self.shift(prices, &rises, 1.0).1 {
                Some(place) => self.remove(place),
                None => return,
            }
        }
    }

    /// Takes in a column that saves something. `None` if no weight makes it break even, which only rounding causes.
    pub fn admit(&mut self, column: Column, prices: &mut [f64]) -> Option<()> {
        let mut entries = vec![0.0; prices.len()];
        column.add_to(&mut entries, 1.0);
        let overlaps = self.columns.iter().map(|other| other.worth(&entries));
        let along = self.forward(overlaps.collect());
        // It joins the factor at once, so that removing the others turns it too.
        izip!(&mut self.upper, along).for_each(|(row, entry)| row.push(entry));
        let (square, mut weight) = (column.rows.len() as f64, 0.0);
        loop {
            let along = self
                .upper
                .iter()
                .map(|row| -row[row.len() - 1])
                .collect_vec();
            let left = square - dot(&along, &along);
            let enough = match left > DEPENDENT * square {
                true => column.saving(prices) / left,
                false => f64::INFINITY,
            };
            let (step, blocking) = self.shift(prices, &self.backward(along), enough);
            step.is_finite().then_some(())?;
            column.add_to(prices, -step);
            weight += step;
            match blocking {
                Some(place) => self.remove(place),
                None => {
                    self.upper.push(vec![left.sqrt()]);
                    self.columns.push(column);
                    self.weights.push(weight);
                    return Some(());
                }
            }
        }
    }

    /// Moves the weights by up to `most` times `rises`. Gives the step, and the column whose weight ran out if one did.
    fn shift(&mut self, prices: &mut [f64], rises: &[f64], most: f64) -> (f64, Option<usize>) {
        let (mut step, mut blocking) = (most, None);
        for (place, weight, &rise) in izip!(0.., &self.weights, rises) {
            if rise < -SMALLEST_FALL && weight.max(0.0) < -rise * step {
                (step, blocking) = (weight.max(0.0) / -rise, Some(place));
            }
        }
        add_scaled(&mut self.weights, step, rises);
        izip!(&self.columns, rises).for_each(|(column, rise)| column.add_to(prices, -step * rise));
        (step, blocking)
    }

    fn forward(&self, mut values: Vec<f64>) -> Vec<f64> {
        for (at, row) in self.upper.iter().enumerate() {
            let (solved, rest) = values.split_at_mut(at + 1);
            solved[at] /= row[0];
            add_scaled(rest, -solved[at], &row[1..]);
        }
        values
    }

    fn backward(&self, mut values: Vec<f64>) -> Vec<f64> {
        for (at, row) in self.upper.iter().enumerate().rev() {
            values[at] = (values[at] - dot(&row[1..], &values[at + 1..])) / row[0];
        }
        values
    }

    /// Givens rotations spread its row of the factor over the later ones.
    fn remove(&mut self, place: usize) {
        self.columns.remove(place);
        self.weights.remove(place);
        let mut spare = self.upper.remove(place);
        let (earlier, later) = self.upper.split_at_mut(place);
        (earlier.iter_mut().enumerate()).for_each(|(at, row)| _ = row.remove(place - at));
        (later.iter_mut().zip(1..)).for_each(|(row, at)| rotate(row, &mut spare[at..]));
    }
}

/// Turns two rows so that the second begins with zero.
#[multiversion(targets = "simd")]
fn rotate(kept: &mut [f64], spare: &mut [f64]) {
    let length = (kept[0] * kept[0] + spare[0] * spare[0]).sqrt();
    let (cosine, sine) = (kept[0] / length, spare[0] / length);
    for (a, b) in izip!(kept, spare) {
        (*a, *b) = (cosine * *a + sine * *b, cosine * *b - sine * *a);
    }
}
