//! A best-fitting model, and the directions in which the data leave it open.

use itertools::Itertools;

use super::selection::Model;
use crate::algebra::matrix::{Matrix, add_scaled, dot};

/// An instrument's term tests the fit only if the model leaves this share of it unexplained.
const LEAST_NEW_SHARE: f64 = 0.01;

/// Every vector here has one entry for each feature of the model.
pub struct Estimate {
    pub coefficients: Vec<f64>,
    /// Orthonormal combinations of the products that the data identify. Those of the baseline come first.
    pub whitener: Matrix,
    pub baseline_rank: usize,
    /// For each other product: itself, less its best imitation by the identified ones.
    pub null: Matrix,
    /// The same for each instrument, as if it acted on the outcome directly.
    pub direct: Matrix,
    /// Orthonormal combinations of the instruments' terms that no model can explain.
    pub tests: Matrix,
    /// The residual's moments with those.
    pub misfits: Vec<f64>,
}

impl Estimate {
    pub fn of(model: &Model) -> Self {
        let (products, adjusted, outcome) = (&model.products, &model.adjusted, model.outcome());
        let baseline = adjusted.factor(products.iter().positions(|product| product.response == 0));
        let baseline_rank = baseline.rank();
        let identified = baseline.with(
            products
                .iter()
                .positions(|product| (1..=model.identifiable).contains(&product.response)),
        );
        let whitener = identified.whitener();
        let unseen = |feature: usize| {
            let mut direction: Vec<f64> = whitener
                .combine(&identified.coordinates(feature))
                .iter()
                .map(|part| -part)
                .collect();
            direction[feature] += 1.0;
            direction
        };
        // A baseline term that repeats others says nothing of any response, and is simply left at zero.
        let open: Vec<usize> = (0..products.len())
            .filter(|at| products[*at].response > 0 && !identified.kept().contains(at))
            .collect();

        // Sampling error is measured at one model. Of those that fit alike, take the one without confounding.
        let mut coefficients = whitener.combine(&identified.coordinates(outcome));
        if model.identifiable == 0 {
            let observed = products.iter().positions(|product| {
                product.response > 0
                    && (product.feature == 0 || model.terms.is_index(product.feature))
            });
            let plain = adjusted.factor(observed);
            let slopes = plain.coefficients(outcome);
            plain
                .kept()
                .iter()
                .for_each(|&at| add_scaled(&mut coefficients, slopes[at], &unseen(at)));
        }

        let mut extended = identified.clone();
        if model.identifiable >= model.terms.responses.len() {
            for instrument in products.len()..outcome {
                extended.push(instrument, LEAST_NEW_SHARE);
            }
        }
        let tests = extended
            .whitener()
            .select_rows(identified.rank()..extended.rank());
        let instruments = products.len()..products.len() + model.frame.instruments.len();
        Self {
            misfits: tests
                .each_row()
                .map(|test| dot(test, adjusted.gram.row(outcome)))
                .collect(),
            null: Matrix::from_rows(outcome + 1, open.into_iter().map(unseen)),
            direct: Matrix::from_rows(outcome + 1, instruments.map(unseen)),
            coefficients,
            whitener,
            baseline_rank,
            tests,
        }
    }

    /// The fitted coefficient of each response function (a row) on each feature of the type.
    pub fn table(&self, model: &Model) -> Matrix {
        let mut table = Matrix::zeros(model.terms.responses.len() + 1, model.terms.feature_count());
        for (product, &coefficient) in model.products.iter().zip(&self.coefficients) {
            table[(product.response, product.feature)] = coefficient;
        }
        table
    }
}
