//! The moments m ≈ A·w, for orthonormal combinations of the instruments.

use std::ops::Range;

use itertools::Itertools;

use super::terms::Terms;
use crate::Result;
use crate::algebra::cholesky::{Cholesky, DEPENDENT};
use crate::algebra::matrix::{Matrix, add_scaled};
use crate::algebra::passes;
use crate::control::Control;
use crate::methods::convex::types::with_products;

/// An instrument tests the model only if the others leave this share of it. Less would be mostly their error.
const LEAST_NEW_SHARE: f64 = 0.01;

pub struct Equations {
    /// From [`Terms::instruments`] to the orthonormal combinations.
    pub whitener: Matrix,
    /// Those combinations, in the groups of [`Terms::groups`].
    pub groups: [Range<usize>; 4],
    /// The moments of each column, in a row: the regressors, the outcome, then the instruments' own columns.
    pub moments: Matrix,
    /// The second moments of the same columns.
    pub gram: Matrix,
    /// How many regressors there are, which is also the outcome's place.
    pub regressors: usize,
    /// How many of them have no budget.
    pub free: usize,
    /// What the jackknife takes from each moment, for each treatment's own part.
    pub on_own: Matrix,
    /// The combinations that bring in the treatments' fitted parts.
    pub lines: Vec<usize>,
    pub effective_rows: f64,
}

impl Equations {
    pub fn of(terms: &Terms, control: &Control) -> Result<Self> {
        let (stage, groups) = (terms.stage, terms.groups());
        let own = groups[3].end..groups[3].end + stage.own.rows();
        let columns = own.end..own.end + terms.regressors.len() + stage.partialled.rows();
        let all = passes::gram(terms.frame.weights(), columns.end, control, |rows| {
            let features = terms.features_of(rows.clone());
            let mut values = terms
                .instruments(&features, rows.clone())
                .reserved(columns.end - own.start);
            stage
                .own
                .each_row()
                .for_each(|own| values.push(&own[rows.clone()]));
            values = with_products(
                values,
                &terms.regressors,
                &terms.responses_of(rows.clone()),
                &features,
            );
            (stage.partialled.each_row()).for_each(|column| values.push(&column[rows.clone()]));
            values
        })?;
        let of_instruments = all.part(0..own.start, 0..own.start);
        let mut factor = Cholesky::empty(&of_instruments, vec![1.0; own.start]);
        let [free, limited, tests, watched] = groups;
        let mut keep = |group: Range<usize>, is_test: bool| {
            let start = factor.rank();
            for row in group {
                let share = if is_test {
                    LEAST_NEW_SHARE * all[(row, row)]
                } else {
                    0.0
                };
                factor.push(row, share.max(DEPENDENT));
            }
            start..factor.rank()
        };
        let groups = [
            keep(free, false),
            keep(limited, false),
            keep(tests, true),
            keep(watched, false),
        ];
        let whitener = factor.whitener();

        // The own part's moment is with the whole structural error, of which the terms in the rank are a part.
        let mut cross = all.part(0..own.start, columns.clone());
        for (cause, row) in own.clone().enumerate() {
            let mut moments = all.row(row)[columns.clone()].to_vec();
            for (moment, product) in moments.iter_mut().zip(&terms.regressors) {
                *moment *= f64::from(!terms.is_type(product.feature));
            }
            add_scaled(cross.row_mut(terms.line(cause)), -1.0, &moments);
        }
        let lines: Vec<usize> = (0..own.len()).map(|cause| terms.line(cause)).collect();
        Ok(Self {
            moments: whitener.times(&cross).transposed(),
            gram: all.part(columns.clone(), columns),
            on_own: whitener.select_columns(&lines),
            lines: factor
                .kept()
                .iter()
                .positions(|row| lines.contains(row))
                .collect(),
            regressors: terms.regressors.len(),
            free: terms.free,
            effective_rows: terms.frame.sampling.effective,
            whitener,
            groups,
        })
    }

    pub fn len(&self) -> usize {
        self.groups[3].end
    }

    /// The mean of each φ.
    pub fn feature_means(&self, terms: &Terms) -> Vec<f64> {
        (0..terms.features())
            .filter_map(|feature| Some(self.mean(terms.place(0, feature)?)))
            .collect()
    }

    /// The mean of a column. The first regressor is the constant.
    pub fn mean(&self, column: usize) -> f64 {
        self.gram[(0, column)]
    }
}
