//! The terms of the outcome model: products of a function of the causes and one of the hidden type.

use itertools::iproduct;

use super::order::SieveOrder;
use crate::algebra::matrix::Matrix;
use crate::algebra::passes::Rows;
use crate::regression::basis::Basis;

/// Rows of ψ and of φ, the constant being row 0 of each.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Product {
    pub response: usize,
    pub feature: usize,
}

/// φ is the constant, the basis of the type, the covariates' indices, then each type variable times each index.
#[derive(Debug, Clone)]
pub struct Terms<'a> {
    pub responses: Basis,
    pub types: Basis,
    pub causes: &'a Matrix,
    /// The variables that make up each row's hidden type.
    pub hidden: &'a Matrix,
    pub index: &'a Matrix,
    /// Whether the indices may change the response's curvature, and not just its slope. Without an
    /// instrument nothing would limit that, since no budget counts it as confounding.
    pub index_bends: bool,
}

impl Terms<'_> {
    pub fn up_to(&self, order: SieveOrder) -> Self {
        Self {
            responses: self.responses.up_to(order.response),
            types: self.types.up_to(order.baseline),
            ..*self
        }
    }

    pub fn feature_count(&self) -> usize {
        1 + self.types.len() + self.index.rows() * (1 + self.hidden.rows())
    }

    /// Whether a row of φ is one of the covariates' indices, which hidden types have no part in.
    pub fn is_index(&self, feature: usize) -> bool {
        (1..=self.index.rows()).contains(&feature.saturating_sub(self.types.len()))
    }

    /// The baseline's terms, then those of each response function in turn.
    pub fn products(&self, order: SieveOrder) -> Vec<Product> {
        let levels = |basis: &Basis| -> Vec<usize> {
            [0].into_iter()
                .chain(basis.terms().iter().map(|term| term.level))
                .collect()
        };
        let (responses, mut features) = (levels(&self.responses), levels(&self.types));
        let plain = features.len() + self.index.rows();
        features.resize(plain, 1);
        features.resize(self.feature_count(), 2);
        let is_term = |&Product { response, feature }: &Product| {
            // An index alone is among the covariates, and its products with the type stay in the baseline.
            let has_place = if response == 0 {
                feature > 0 && !self.is_index(feature)
            } else {
                feature < plain
                    && (self.index_bends || responses[response] == 1 || !self.is_index(feature))
            };
            has_place && order.includes(responses[response], features[feature])
        };
        iproduct!(0..responses.len(), 0..features.len())
            .map(|(response, feature)| Product { response, feature })
            .filter(is_term)
            .collect()
    }

    /// ψ for some rows.
    pub fn responses_of(&self, rows: Rows) -> Matrix {
        self.responses
            .evaluate_with_constant(&self.causes.slice(rows))
    }

    /// φ for some rows.
    pub fn features_of(&self, rows: Rows) -> Matrix {
        self.features(&self.hidden.slice(rows.clone()), &self.index.slice(rows))
    }

    pub fn features(&self, hidden: &Matrix, index: &Matrix) -> Matrix {
        let mut features = self.types.evaluate_with_constant(hidden);
        index.each_row().for_each(|index| features.push(index));
        for (hidden, index) in iproduct!(hidden.each_row(), index.each_row()) {
            features.push_product(hidden, index);
        }
        features
    }
}

/// The products for some rows, followed by `others`.
pub fn evaluate(
    products: &[Product],
    responses: &Matrix,
    features: &Matrix,
    others: &Matrix,
) -> Matrix {
    let mut values = Matrix::empty(responses.columns()).reserved(products.len() + others.rows());
    for product in products {
        values.push_product(
            responses.row(product.response),
            features.row(product.feature),
        );
    }
    others.each_row().for_each(|row| values.push(row));
    values
}
