//! A regression on labels and straight lines together, in memory that grows with rows plus labels.

use itertools::izip;

use super::{FixedEffects, NOTHING_LEFT, Set, variance};
use crate::Result;
use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::{Matrix, add_scaled};
use crate::algebra::passes;
use crate::control::Control;
use crate::data::sampling::Sampling;
use crate::data::study::Study;
use crate::data::table::Values;
use crate::data::variables::Unit;

/// A constant, the request's fixed effects, and some columns: labels as further fixed effects, numbers as lines.
pub struct Span {
    /// Has at least one set.
    pub(super) labels: FixedEffects,
    /// What the labels leave of the numbers, orthonormal under the weights.
    pub(super) lines: Matrix,
}

impl Span {
    pub fn of<'a>(
        study: &Study,
        columns: impl IntoIterator<Item = &'a String>,
        sampling: &Sampling,
        control: &Control,
    ) -> Result<Self> {
        let (weights, rows) = (&sampling.weights, sampling.rows());
        let (mut labels, mut numbers) = (FixedEffects::of(study, sampling)?, Matrix::empty(rows));
        for name in columns {
            match &study.column(name)?.values {
                Values::Labels { .. } => labels = labels.and(study, [name], sampling)?,
                Values::Numbers(values) => {
                    numbers.push(values);
                    Unit::standardise(numbers.row_mut(numbers.rows() - 1), weights);
                }
            }
        }
        if labels.is_empty() {
            labels.sets.push(Set {
                codes: vec![0; rows].into(),
                precisions: vec![1.0],
                is_within_clusters: false,
            });
        }
        labels.absorb(&mut numbers, control)?;
        let count = numbers.rows();
        let gram = passes::sum(rows, (count, count), control, |sum, rows| {
            let block = numbers.slice(rows.clone());
            sum.add_upper_cross(&block.to_weighted(&weights[rows]), &block);
        })?;
        let lines = Cholesky::of(&gram.mirrored()).whitener().times(&numbers);
        Ok(Self { labels, lines })
    }

    /// How many independent terms there are, the constant included.
    pub fn rank(&self) -> usize {
        1 + self.labels.rank() + self.lines.rows()
    }

    /// The terms that a sandwich covariance pays for: see [`FixedEffects::parameters`].
    pub fn parameters(&self) -> usize {
        1 + self.labels.parameters() + self.lines.rows()
    }

    /// Replaces each variable (a row of `variables`) by its residual, which is exactly zero if it lies in the span.
    pub fn absorb(&self, variables: &mut Matrix, control: &Control) -> Result<()> {
        self.labels.absorb(variables, control)?;
        for index in (0..variables.rows()).filter(|_| self.lines.rows() > 0) {
            control.check()?;
            let (values, weights) = (variables.row_mut(index), &*self.labels.weights);
            let before = variance(values, weights);
            let weighted: Vec<f64> = izip!(&*values, weights).map(|(v, w)| v * w).collect();
            add_scaled(
                values,
                -1.0,
                &self.lines.combine(&self.lines.apply(&weighted)),
            );
            if variance(values, weights) <= NOTHING_LEFT * before {
                values.fill(0.0);
            }
        }
        Ok(())
    }

    /// [`Span::absorb`], on a copy of one variable.
    pub fn residual(&self, values: &[f64], control: &Control) -> Result<Vec<f64>> {
        let mut variables = Matrix::from_rows(values.len(), [values]);
        self.absorb(&mut variables, control)?;
        Ok(variables.entries().to_vec())
    }
}
