//! For which rows a regression may be asked about an intervention.
//!
//! Each input that the intervention moves is regressed on the others. A row that would need a residual beyond all
//! those observed is unlike any in the data, however ordinary each of its values.

use std::ops::RangeInclusive;

use itertools::{Itertools, izip};

use super::regressors::{Regressors, Set};
use crate::Result;
use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::{Matrix, add_scaled};
use crate::algebra::passes::{self, Rows};
use crate::control::Control;
use crate::regression::nearby::residuals_seen;

pub struct Support {
    /// For each moved input: its residual as a combination of [`lines`], and the range that the data show.
    residuals: Vec<(Vec<f64>, RangeInclusive<f64>)>,
}

/// The points without their jumps, and then a constant.
fn lines(regressors: &Regressors, rows: Rows, set: Option<Set>) -> Matrix {
    let (points, inputs) = (regressors.points(rows, 0, set), regressors.parts().inputs);
    let jumps = inputs.end - regressors.jumps.len()..inputs.end;
    let mut lines = points.select_rows((0..points.rows()).filter(|row| !jumps.contains(row)));
    lines.push(&vec![1.0; points.columns()]);
    lines
}

impl Support {
    /// `shares` are the rows', which are worth so many `observations`.
    pub fn of(
        regressors: &Regressors,
        shares: &[f64],
        observations: f64,
        control: &Control,
    ) -> Result<Self> {
        let (fitted, moved) = (|rows| lines(regressors, rows, None), regressors.moved());
        let count = fitted(0..1).rows();
        let gram = passes::gram(shares, count, control, fitted)?;
        let residual = |&input: &usize| {
            let others = Cholesky::empty(&gram, gram.diagonal())
                .with((0..count).filter(|&other| other != input));
            let mut combination = vec![0.0; count];
            combination[input] = 1.0;
            add_scaled(&mut combination, -1.0, &others.coefficients(input));
            combination
        };
        let combinations = Matrix::from_rows(count, moved.iter().map(residual));
        let values = passes::per_row(shares.len(), moved.len(), control, |rows| {
            combinations.times(&fitted(rows))
        })?;
        let each = izip!(combinations.each_row(), values.each_row());
        let residuals = each.map(|(combination, values)| {
            (combination.to_vec(), residuals_seen(values, observations))
        });
        Ok(Self {
            residuals: residuals.collect_vec(),
        })
    }

    /// For each of so many rows, 1 if the data speak of it under this intervention, and otherwise 0.
    pub fn known(
        &self,
        regressors: &Regressors,
        rows: usize,
        set: Set,
        control: &Control,
    ) -> Result<Vec<f64>> {
        let known = passes::per_row(rows, 1, control, |rows| {
            let (lines, mut known) = (
                lines(regressors, rows.clone(), Some(set)),
                vec![1.0; rows.len()],
            );
            for (combination, seen) in &self.residuals {
                izip!(&mut known, lines.combine(combination))
                    .for_each(|(known, needed)| *known *= f64::from(seen.contains(&needed)));
            }
            Matrix::from_rows(rows.len(), [known])
        })?;
        Ok(known.entries().to_vec())
    }
}
