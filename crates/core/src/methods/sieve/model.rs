//! The terms of the outcome model, and its best fit. The user's budgets and shapes play no part, so adding one can
//! only shrink the set of models.

use itertools::{Itertools, iproduct};

use crate::Result;
use crate::algebra::matrix::{Matrix, add_scaled};
use crate::algebra::passes::Rows;
use crate::control::Control;
use crate::methods::convex::types::{self, Product};
use crate::regression::basis::{Basis, SPLINE_LEVEL, TOP_LEVEL};
use crate::regression::covariates::Covariates;
use crate::regression::frame::Frame;
use crate::regression::partialled::Partialled;
use crate::spec::Response;

/// Most terms are not fitted but left open, so they need fewer rows than a regression's. They cost the solver more.
const ROWS_PER_TERM: usize = 8;
const MOST_TERMS: usize = 320;

/// φ is the constant, the basis of the type, the covariates' indices, then each type variable times each index.
pub struct Model<'a> {
    pub frame: &'a Frame,
    pub responses: Basis,
    types: Basis,
    pub hidden: &'a Matrix,
    pub index: &'a Matrix,
    /// The baseline's terms, then those of each response function in turn.
    pub products: Vec<Product>,
    pub covariates: Covariates,
    /// Of the products, the treatments when there are mediators, then the outcome.
    pub moments: Partialled,
}

/// Every vector here has one entry for each feature of [`Model::moments`].
pub struct Fit {
    pub coefficients: Vec<f64>,
    /// Orthonormal combinations of the baseline's terms, which are all that the data identify.
    pub whitener: Matrix,
    /// For each other product: itself, less its best imitation by the baseline.
    pub null: Matrix,
    /// The same for each treatment, as if it acted past the mediators.
    pub direct: Matrix,
}

impl<'a> Model<'a> {
    /// With the richest splines that the rows afford. Too stiff a model would narrow the bounds.
    pub fn new(
        frame: &'a Frame,
        hidden: &'a Matrix,
        index: &'a Matrix,
        response: Response,
        control: &Control,
    ) -> Result<Self> {
        let (weights, rows) = (frame.weights(), frame.independent_rows as usize);
        let budget = (rows / ROWS_PER_TERM).min(MOST_TERMS);
        let stated = frame.stated_basis(response);
        let curves = stated
            .clone()
            .unwrap_or_else(|| Basis::ladder(&frame.causes.values, weights, SPLINE_LEVEL, budget));
        let types = Basis::ladder(hidden, weights, TOP_LEVEL, budget);
        let index_curves =
            Basis::ladder(index, weights, TOP_LEVEL, (rows / 50).min(8 * index.rows()));
        let at_level = |level: usize| {
            let responses = stated.clone().unwrap_or_else(|| curves.up_to(level));
            // The baseline must be able to imitate the response, or the data would not be seen to limit it.
            let types = types.up_to(if stated.is_some() && responses.top_level() > 2 {
                level + 1
            } else {
                level
            });
            let varying = types.count_up_to(if hidden.rows() == 1 {
                level
            } else {
                level.min(3)
            });
            let (lines, indices) = (
                frame.causes.len(),
                1 + types.len()..1 + types.len() + index.rows(),
            );
            let is_term = |&(response, feature): &(usize, usize)| match response {
                // An index alone is among the covariates.
                0 => feature > 0 && !indices.contains(&feature),
                // An index may change a slope. Nothing would limit its bending the response, since no budget counts that.
                _ if response <= lines => feature <= varying || indices.contains(&feature),
                _ => feature <= hidden.rows(),
            };
            let all = iproduct!(
                0..=responses.len(),
                0..indices.end + index.rows() * hidden.rows()
            );
            let products = all
                .filter(is_term)
                .map(|(response, feature)| Product { response, feature });
            (products.collect_vec(), responses, types)
        };
        let mut richest_first = (2..=SPLINE_LEVEL).rev().map(at_level);
        let (products, responses, types) = richest_first
            .find(|(products, ..)| products.len() <= budget)
            .unwrap_or_else(|| at_level(1));
        let covariates = frame.covariates.and(index.clone(), index_curves);
        let mut model = Self {
            frame,
            responses,
            types,
            hidden,
            index,
            products,
            covariates,
            moments: Partialled::default(),
        };
        model.moments = Partialled::of(&model.covariates, model.outcome() + 1, control, |rows| {
            model.features(
                &model.responses_of(rows.clone()),
                &model.features_of(rows.clone()),
                rows,
            )
        })?;
        Ok(model)
    }

    pub fn outcome(&self) -> usize {
        self.products.len() + self.frame.instruments.len()
    }

    /// ψ for some rows.
    pub fn responses_of(&self, rows: Rows) -> Matrix {
        self.responses
            .evaluate_with_constant(&self.frame.causes.values.slice(rows))
    }

    /// φ for some rows.
    pub fn features_of(&self, rows: Rows) -> Matrix {
        self.features_at(&self.hidden.slice(rows.clone()), &self.index.slice(rows))
    }

    pub fn features_at(&self, hidden: &Matrix, index: &Matrix) -> Matrix {
        let mut features = self.types.evaluate_with_constant(hidden);
        index.each_row().for_each(|index| features.push(index));
        for (hidden, index) in iproduct!(hidden.each_row(), index.each_row()) {
            features.push_product(hidden, index);
        }
        features
    }

    /// The features of [`Model::moments`] for some rows, given their ψ and φ.
    pub fn features(&self, responses: &Matrix, types: &Matrix, rows: Rows) -> Matrix {
        let [treatments, outcome] = [&self.frame.instruments.values, &self.frame.outcome]
            .map(|all| all.slice(rows.clone()));
        Matrix::stack(&[
            &types::products(&self.products, responses, types),
            &treatments,
            &outcome,
        ])
    }

    /// Where a row of φ stands among the baseline's terms.
    pub fn in_baseline(&self, feature: usize) -> Option<usize> {
        self.products
            .iter()
            .position(|product| (product.response, product.feature) == (0, feature))
    }

    /// The mean of each row of φ. The indices are centred.
    pub fn type_means(&self) -> Vec<f64> {
        let count = 1 + self.types.len() + self.index.rows() * (1 + self.hidden.rows());
        let mean = |feature| {
            self.in_baseline(feature)
                .map_or(f64::from(feature == 0), |at| self.moments.means[at])
        };
        (0..count).map(mean).collect()
    }

    pub fn fit(&self) -> Fit {
        let (products, outcome) = (&self.products, self.outcome());
        let responding = products.partition_point(|product| product.response == 0)..products.len();
        let baseline = self.moments.factor(0..responding.start);
        let whitener = baseline.whitener();
        let unseen = |feature: usize| {
            let mut direction = vec![0.0; outcome + 1];
            direction[feature] = 1.0;
            add_scaled(
                &mut direction,
                -1.0,
                &whitener.combine(&baseline.coordinates(feature)),
            );
            direction
        };
        // Sampling error is measured at one model. Of those that fit alike, take the one without confounding.
        let mut coefficients = whitener.combine(&baseline.coordinates(outcome));
        let is_shared =
            |at: &usize| products[*at].feature == 0 || products[*at].feature > self.types.len();
        let plain = self.moments.factor(responding.clone().filter(is_shared));
        let slopes = plain.coefficients(outcome);
        (plain.kept().iter())
            .for_each(|&at| add_scaled(&mut coefficients, slopes[at], &unseen(at)));
        Fit {
            null: Matrix::from_rows(outcome + 1, responding.map(unseen)),
            direct: Matrix::from_rows(outcome + 1, (products.len()..outcome).map(unseen)),
            coefficients,
            whitener,
        }
    }
}
