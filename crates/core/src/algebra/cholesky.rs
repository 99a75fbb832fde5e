//! A Cholesky factor that takes columns in a chosen order and sets aside those that add nothing.
//!
//! Which columns were set aside is how we learn what the data cannot identify, so nothing here is
//! regularised.

use crate::Result;
use crate::algebra::matrix::{Matrix, dot};
use crate::control::Control;

/// A column is dependent when the earlier ones leave less than this share of its second moment.
pub const DEPENDENT: f64 = 1e-8;

#[derive(Debug, Clone)]
pub struct Cholesky<'a> {
    gram: &'a Matrix,
    scale: Vec<f64>,
    kept: Vec<usize>,
    lower: Vec<Vec<f64>>,
}

impl<'a> Cholesky<'a> {
    /// Of every column in turn.
    pub fn of(gram: &'a Matrix) -> Self {
        Self::empty(gram, gram.diagonal()).with(0..gram.rows())
    }

    /// `scale` holds each column's second moment before anything was projected out of it.
    pub fn empty(gram: &'a Matrix, scale: Vec<f64>) -> Self {
        Self {
            gram,
            scale,
            kept: Vec::new(),
            lower: Vec::new(),
        }
    }

    pub fn with(mut self, columns: impl IntoIterator<Item = usize>) -> Self {
        for column in columns {
            self.push(column, DEPENDENT);
        }
        self
    }

    /// Keeps `column` if more than `least_share` of it is new.
    pub fn push(&mut self, column: usize, least_share: f64) -> bool {
        let mut row = self.coordinates(column);
        let left = self.gram[(column, column)] - dot(&row, &row);
        let is_new = left > least_share * self.scale[column] && left > 0.0;
        if is_new {
            row.push(left.sqrt());
            self.lower.push(row);
            self.kept.push(column);
        }
        is_new
    }

    pub fn kept(&self) -> &[usize] {
        &self.kept
    }

    pub fn rank(&self) -> usize {
        self.kept.len()
    }

    /// A column's projection on the kept ones, in their orthonormal coordinates.
    pub fn coordinates(&self, column: usize) -> Vec<f64> {
        self.whiten(self.gram.row(column))
    }

    /// The same, from a vector of cross moments with every column.
    pub fn whiten(&self, moments: &[f64]) -> Vec<f64> {
        let mut solved = Vec::with_capacity(self.rank() + 1);
        for (row, &kept) in self.lower.iter().zip(&self.kept) {
            solved.push((moments[kept] - dot(row, &solved)) / row[solved.len()]);
        }
        solved
    }

    /// The coefficients of a column's regression on the kept ones, with zeros for the others.
    pub fn coefficients(&self, column: usize) -> Vec<f64> {
        self.whitener().combine(&self.coordinates(column))
    }

    /// What is left of a column's second moment after regression on the kept ones.
    pub fn unexplained(&self, column: usize) -> f64 {
        let explained = self.coordinates(column);
        (self.gram[(column, column)] - dot(&explained, &explained)).max(0.0)
    }

    /// Each row combines the columns into one of an orthonormal set.
    pub fn whitener(&self) -> Matrix {
        let rank = self.rank();
        let lower = Matrix::from_fn(rank, rank, |r, c| {
            self.lower[r].get(c).copied().unwrap_or(0.0)
        });
        let inverse = lower.lower_inverse();
        let mut whitener = Matrix::zeros(rank, self.gram.rows());
        for r in 0..rank {
            self.kept
                .iter()
                .zip(inverse.row(r))
                .for_each(|(&kept, &value)| whitener[(r, kept)] = value);
        }
        whitener
    }

    /// The inverse over the kept columns, with zeros for the others.
    pub fn inverse(&self) -> Matrix {
        let whitener = self.whitener();
        whitener.transposed().times(&whitener)
    }

    /// A matrix with `rootᵀ · root` equal to the Gram matrix, when every column was offered.
    pub fn root(&self) -> Matrix {
        let columns: Vec<_> = (0..self.gram.rows())
            .map(|column| self.coordinates(column))
            .collect();
        Matrix::from_points(self.rank(), &columns)
    }
}

/// [`Cholesky::inverse`] for thousands of columns: the work is done in panels, as matrix products. faer's own
/// factor cannot set a column aside.
pub fn large_inverse(mut gram: Matrix, scale: &[f64], control: &Control) -> Result<Matrix> {
    const PANEL: usize = 96;
    /// Such a pivot leaves nothing of its column in the factor's inverse.
    const VAST: f64 = 1e50;
    let size = gram.rows();
    for start in (0..size).step_by(PANEL) {
        control.check()?;
        let end = size.min(start + PANEL);
        let own = gram.part(start..end, 0..start).map(|entry| -entry);
        gram.add_cross((start, start), &gram.part(start..size, 0..start), &own);
        for r in start..size {
            for c in start..end.min(r + 1) {
                let left = gram[(r, c)] - dot(&gram.row(r)[start..c], &gram.row(c)[start..c]);
                gram[(r, c)] = match r == c {
                    false => left / gram[(c, c)],
                    true if left > DEPENDENT * scale[c] => left.sqrt(),
                    true => VAST,
                };
            }
        }
    }
    let whitener = gram.lower_inverse();
    drop(gram);
    control.check().map(|()| whitener.lower_gram())
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::algebra::matrix::add_scaled;
    use crate::random::stream;

    /// Modified Gram-Schmidt on the data themselves: what is left of the last row after the others.
    fn residual(rows: &[&[f64]]) -> Vec<f64> {
        let mut left: Vec<Vec<f64>> = Vec::new();
        for row in rows {
            let mut row = row.to_vec();
            for other in left.iter().filter(|other| dot(other, other) > 1e-12) {
                let share = dot(&row, other) / dot(other, other);
                add_scaled(&mut row, -share, other);
            }
            left.push(row);
        }
        left.pop().unwrap()
    }

    #[test]
    fn regressions_match_gram_schmidt_and_skip_what_adds_nothing() {
        for seed in 0..20 {
            let rng = &mut stream(seed, "cholesky", &[]);
            let mut data = Matrix::from_fn(6, 30, |_, _| rng.random_range(-1.0..1.0));
            let dependent = data.combine(&[2.0, -1.0]);
            data.row_mut(3).copy_from_slice(&dependent);
            let gram = data.cross(&data);
            let factor = Cholesky::empty(&gram, gram.diagonal()).with(0..5);
            assert_eq!(factor.kept(), [0, 1, 2, 4]);

            let plain = residual(&data.each_row().collect::<Vec<_>>());
            assert!((factor.unexplained(5) - dot(&plain, &plain)).abs() < 1e-10);
            let fitted = data.combine(&factor.coefficients(5));
            assert!((0..30).all(|i| (data[(5, i)] - fitted[i] - plain[i]).abs() < 1e-10));

            let is_near =
                |a: Matrix, b| a.plus(-1.0, b).entries().iter().all(|gap| gap.abs() < 1e-9);
            let (whole, identity) = (Cholesky::of(&gram), Matrix::identity(5));
            let (white, root) = (whole.whitener().times(&data), whole.root());
            assert!(is_near(white.cross(&white), &identity));
            assert!(is_near(root.transposed().times(&root), &gram));
            assert!(is_near(gram.times(&whole.inverse()).times(&gram), &gram));
        }
    }
}
