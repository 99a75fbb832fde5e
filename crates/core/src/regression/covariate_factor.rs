//! The covariates' second moments, factorised. The indicators of one column never overlap, so they are
//! orthogonal already, and a thousand labels need no factor of that size.

use std::ops::Range;
use std::sync::Arc;

use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::Matrix;

#[derive(Debug)]
pub struct CovariateFactor {
    disjoint: Range<usize>,
    /// One over the second moment of each disjoint term, or zero for one that has no weight.
    precisions: Vec<f64>,
    /// Orthonormal combinations of the terms, for what the disjoint ones leave.
    whitener: Matrix,
    /// With zeros for redundant terms.
    pub inverse: Arc<Matrix>,
}

impl CovariateFactor {
    /// No two of the `disjoint` terms are non-zero in one row.
    pub fn of(gram: &Matrix, disjoint: Range<usize>) -> Self {
        let moments = gram.diagonal();
        let precisions: Vec<f64> = moments[disjoint.clone()]
            .iter()
            .map(|&moment| if moment > 1e-300 { moment.recip() } else { 0.0 })
            .collect();
        let others: Vec<usize> = (0..disjoint.start)
            .chain(disjoint.end..gram.rows())
            .collect();
        let of_others = gram.select_rows(others.iter().copied());
        let shared = of_others.slice(disjoint.clone());
        let slopes = shared.to_weighted(&precisions);
        let left = of_others
            .select_columns(&others)
            .plus(-1.0, &slopes.cross(&shared));
        let scale = others.iter().map(|&term| moments[term]).collect();
        let mixes = Cholesky::empty(&left, scale)
            .with(0..others.len())
            .whitener();

        let mut whitener = Matrix::zeros(mixes.rows(), gram.rows());
        whitener.add_at((0, 0), &mixes.slice(0..disjoint.start));
        whitener.add_times((0, disjoint.start), &mixes, &slopes.map(|slope| -slope));
        whitener.add_at(
            (0, disjoint.end),
            &mixes.slice(disjoint.start..others.len()),
        );
        let mut inverse = whitener.transposed().times(&whitener);
        for (term, precision) in disjoint.clone().zip(&precisions) {
            inverse[(term, term)] += precision;
        }
        Self {
            disjoint,
            precisions,
            whitener,
            inverse: Arc::new(inverse),
        }
    }

    pub fn rank(&self) -> usize {
        self.precisions
            .iter()
            .filter(|precision| **precision > 0.0)
            .count()
            + self.whitener.rows()
    }

    /// From some features' cross moments with the terms: their coefficients on the terms, and the second
    /// moments of what those explain.
    pub fn regress(&self, moments: &Matrix) -> (Matrix, Matrix) {
        let whitened = moments.cross(&self.whitener);
        let (mut coefficients, mut explained) =
            (whitened.times(&self.whitener), whitened.cross(&whitened));
        let shared = moments.slice(self.disjoint.clone());
        let slopes = shared.to_weighted(&self.precisions);
        coefficients.add_at((0, self.disjoint.start), &slopes);
        explained.add_cross((0, 0), &slopes, &shared);
        (coefficients, explained)
    }
}
