//! Responses that vary with a hidden type: Σ wⱼₖ ψⱼ(causes) φₖ(type), and assumptions on them.

use itertools::{Itertools, izip};

use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::Matrix;
use crate::program::restrictions::{CENTRAL, Restrictions};
use crate::program::{Cell, Inequalities};
use crate::regression::basis::{Basis, Marginal};
use crate::regression::frame::Frame;
use crate::spec::Assumptions;

/// In standard deviations of the outcome. An exact fit leaves errors that are all rounding, and a program
/// measured in those cannot be solved.
pub const LEAST_NOISE: f64 = 1e-3;
/// For derivatives by finite differences, in standard units.
pub const STEP: f64 = 1e-4;
const TYPES_ON_A_LINE: usize = 21;
const TYPES_IN_SPACE: usize = 120;
const MOST_CANDIDATES: usize = 20_000;

/// What to add to the variance of a moment of a standardised variable with the residual: one more row as far out as
/// the `furthest`, so that a rare outcome is not a certain one.
pub fn least_variance(furthest: f64, rows: f64) -> f64 {
    (furthest * furthest / rows).max(LEAST_NOISE * LEAST_NOISE) / rows
}

/// Rows of ψ and of φ, the constant being row 0 of each.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Product {
    pub response: usize,
    pub feature: usize,
}

/// The products' values, from those of ψ and φ.
pub fn products<'a>(
    products: impl IntoIterator<Item = &'a Product>,
    responses: &Matrix,
    features: &Matrix,
) -> Matrix {
    with_products(
        Matrix::empty(responses.columns()),
        products,
        responses,
        features,
    )
}

/// `values`, and below them [`products`].
pub fn with_products<'a>(
    values: Matrix,
    products: impl IntoIterator<Item = &'a Product>,
    responses: &Matrix,
    features: &Matrix,
) -> Matrix {
    let products = products.into_iter().collect_vec();
    let mut values = values.reserved(products.len());
    for product in products {
        values.push_product(
            responses.row(product.response),
            features.row(product.feature),
        );
    }
    values
}

/// The products' coefficients, with a row for each ψ and a column for each φ.
pub fn table(products: &[Product], coefficients: &[f64], shape: (usize, usize)) -> Matrix {
    let mut table = Matrix::zeros(shape.0, shape.1);
    for (product, &coefficient) in izip!(products, coefficients) {
        table[(product.response, product.feature)] = coefficient;
    }
    table
}

/// The table when the first coordinates are the products' coefficients. The coordinate that is always `one` meets
/// the limit of an inequality, which follows the constant and the `responses`.
pub fn cells(products: &[Product], one: usize, responses: usize) -> Vec<Cell> {
    let limit = Product {
        response: responses + 1,
        feature: 0,
    };
    let all = products.iter().enumerate().chain([(one, &limit)]);
    all.map(|(coordinate, &Product { response, feature })| Cell {
        coordinate,
        response,
        feature,
    })
    .collect()
}

/// The stated shapes, for each of `types`, which has φ in each row.
pub fn inequalities(
    frame: &Frame,
    assume: &Assumptions,
    responses: &Basis,
    cells: Vec<Cell>,
    types: impl FnOnce() -> Matrix,
) -> Inequalities {
    let restrictions = Restrictions::of(frame, assume);
    if restrictions.inequalities.is_empty() {
        return Inequalities::default();
    }
    let on_responses =
        restrictions.on_functions(&responses.evaluate_with_constant(&restrictions.points));
    let limits = restrictions
        .inequalities
        .iter()
        .map(|inequality| inequality.limit);
    Inequalities {
        on_responses: Inequalities::with_limits(&on_responses, limits),
        types: types(),
        cells,
        all_at_once: false,
    }
}

/// A matrix that takes `size` coordinates to a vector as long as the model's confounding: the root mean square, over
/// causes and types drawn apart, of a type's departure from the mean response at the same covariates.
/// It needs the second moments of ψ, and the covariances of φ across types.
pub fn spread(
    products: &[Product],
    size: usize,
    of_responses: impl Fn(usize, usize) -> f64,
    of_types: impl Fn(usize, usize) -> f64,
) -> Matrix {
    let form = Matrix::from_fn(products.len(), products.len(), |a, b| {
        of_responses(products[a].response, products[b].response)
            * of_types(products[a].feature, products[b].feature)
    });
    let root = Cholesky::of(&form).root();
    let mut spread = Matrix::zeros(root.rows(), size);
    spread.add_at((0, 0), &root);
    spread
}

/// The types that shapes are imposed on, one in each column.
pub fn central(hidden: &Matrix, weights: &[f64]) -> Matrix {
    let marginals = hidden
        .each_row()
        .map(|values| Marginal::of(values, weights))
        .collect_vec();
    if let [only] = marginals.as_slice() {
        let score =
            |step: usize| CENTRAL * (2.0 * step as f64 / (TYPES_ON_A_LINE - 1) as f64 - 1.0);
        return Matrix::from_fn(1, TYPES_ON_A_LINE, |_, step| only.at(score(step)));
    }
    // Real rows, since a grid would hold types that do not exist.
    let ranges = marginals
        .iter()
        .map(|marginal| marginal.at(-CENTRAL) - 1e-9..=marginal.at(CENTRAL) + 1e-9)
        .collect_vec();
    let last = hidden.row(hidden.rows() - 1);
    let sorted = (0..hidden.columns())
        .step_by(hidden.columns().div_ceil(MOST_CANDIDATES))
        .filter(|&row| {
            izip!(&ranges, hidden.each_row()).all(|(range, values)| range.contains(&values[row]))
        })
        .sorted_by(|&a, &b| last[a].total_cmp(&last[b]));
    let stride = sorted.len().div_ceil(TYPES_IN_SPACE).max(1);
    hidden.select_columns(&sorted.step_by(stride).collect_vec())
}
