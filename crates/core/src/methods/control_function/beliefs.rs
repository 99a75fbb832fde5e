//! The user's assumptions, in the terms of a model.

use itertools::Itertools;

use super::selection::Model;
use super::targets::type_means;
use crate::Result;
use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::Matrix;
use crate::algebra::passes;
use crate::control::Control;
use crate::program::restrictions::CENTRAL;
use crate::regression::basis::Marginal;

const TYPES_ON_A_LINE: usize = 21;
const TYPES_IN_SPACE: usize = 120;
const MOST_CANDIDATES: usize = 20_000;

/// The features of the types that shapes are imposed on, one in each row, averaged over the covariates.
/// The last is the average type, so that the effect itself has the shape whatever the far types do.
pub fn types(model: &Model) -> Matrix {
    let (hidden, weights) = (model.terms.hidden, model.frame.weights());
    let marginals: Vec<Marginal> = hidden
        .each_row()
        .map(|values| Marginal::of(values, weights))
        .collect();
    let points = if let [only] = marginals.as_slice() {
        Matrix::from_fn(1, TYPES_ON_A_LINE, |_, step| {
            only.at(CENTRAL * (2.0 * step as f64 / (TYPES_ON_A_LINE - 1) as f64 - 1.0))
        })
    } else {
        // Real rows, since a grid would hold types that do not exist.
        let ranges: Vec<_> = marginals
            .iter()
            .map(|marginal| marginal.at(-CENTRAL) - 1e-9..=marginal.at(CENTRAL) + 1e-9)
            .collect();
        let candidates = (0..hidden.columns()).step_by(hidden.columns().div_ceil(MOST_CANDIDATES));
        let central = candidates.filter(|&row| {
            ranges
                .iter()
                .zip(hidden.each_row())
                .all(|(range, values)| range.contains(&values[row]))
        });
        let last = hidden.row(hidden.rows() - 1);
        let sorted: Vec<usize> = central
            .sorted_by(|&a, &b| last[a].total_cmp(&last[b]))
            .collect();
        hidden.select_columns(
            &sorted
                .iter()
                .copied()
                .step_by(sorted.len().div_ceil(TYPES_IN_SPACE).max(1))
                .collect_vec(),
        )
    };
    let mut types = model
        .terms
        .features(
            &points,
            &Matrix::zeros(model.terms.index.rows(), points.columns()),
        )
        .transposed();
    types.push(&type_means(model));
    types
}

/// A matrix that takes the products' coefficients to a vector whose length is their confounding:
/// the root mean square, over causes and types drawn apart, of a type's departure from the mean
/// response at the same covariates.
pub fn spread(model: &Model, control: &Control) -> Result<Matrix> {
    let (frame, products) = (model.frame, &model.products);
    let size = model.terms.responses.len() + 1;
    let responses = passes::sum(frame.rows(), (size, size), control, |sum, rows| {
        let values = model.terms.responses_of(rows.clone());
        sum.add_cross((0, 0), &values.to_weighted(&frame.weights()[rows]), &values);
    })?;
    // The baseline's terms are the features themselves; one that is not among them is no part of the type.
    let in_baseline = |feature: usize| {
        products
            .iter()
            .position(|product| product.response == 0 && product.feature == feature)
    };
    let varies = |at: &usize| model.adjusted.factor([*at]).rank() > 0;
    let places: Vec<Option<usize>> = products
        .iter()
        .map(|product| in_baseline(product.feature).filter(varies))
        .collect();
    let form = Matrix::from_fn(products.len(), products.len(), |a, b| {
        match (places[a], places[b]) {
            (Some(first), Some(second)) => {
                responses[(products[a].response, products[b].response)]
                    * model.adjusted.gram[(first, second)]
            }
            _ => 0.0,
        }
    });
    Ok(Cholesky::of(&form).root())
}
