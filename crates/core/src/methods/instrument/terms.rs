//! The regressors of a model, and the instrument that stands for each.

use std::ops::Range;

use itertools::{Itertools, iproduct};

use super::first_stage::{FirstStage, NO_SPREAD};
use super::grid;
use super::ranks::Ranks;
use super::{Model, STRAIGHT_LINE};
use crate::algebra::matrix::Matrix;
use crate::algebra::passes::Rows;
use crate::data::variables::Unit;
use crate::methods::convex::types::{Product, STEP, with_products};
use crate::regression::basis::{Basis, SPLINE_LEVEL, TOP_LEVEL, affordable};
use crate::regression::frame::Frame;
use crate::regression::responses;
use crate::spec::Response;

/// With several treatments, a group of products joins only if it has no more terms than this.
const MOST_PRODUCTS: usize = 18;
const MOST_CURVES: usize = 120;

/// The stated family, or else one fixed, rich basis: in each variable a quadratic plus a natural spline, and
/// every product of two.
pub fn response_basis(points: &Matrix, weights: &[f64], response: Response) -> Basis {
    let count = points.rows();
    match responses::stated(response) {
        Some(family) => family.basis(points, weights),
        None => Basis::ladder(
            points,
            weights,
            SPLINE_LEVEL,
            MOST_CURVES.min(count * (count + 7) / 2 + 3),
        ),
    }
}

/// One treatment affords so many knots that the budget, not the basis, limits its curve.
fn curves(doses: &Matrix) -> Basis {
    match doses.rows() {
        1 => Basis::ladder(doses, &grid::WEIGHTS, TOP_LEVEL, MOST_CURVES),
        _ => response_basis(doses, &grid::WEIGHTS, Response::Auto {}),
    }
}

/// ψ is the constant and `responses`. φ is the constant, `types`, then curves of the covariates' indices.
pub struct Terms<'a> {
    pub frame: &'a Frame,
    pub stage: &'a FirstStage,
    pub ranks: Option<&'a Ranks<'a>>,
    /// Where the curvature of `responses` is measured.
    pub doses: &'a Matrix,
    pub responses: Basis,
    pub types: Basis,
    /// For each treatment that the covariates predict: its number, and the spread of that prediction.
    pub indexed: Vec<(usize, f64)>,
    index_curves: Basis,
    is_stated: bool,
    /// Products of ψ and φ. The first `free` of them have no budget.
    pub regressors: Vec<Product>,
    pub free: usize,
    /// Products of the first stage's signals and φ: for the free regressors, then for the others.
    instruments: [Vec<Product>; 2],
    /// Signals that only test the model.
    tests: Range<usize>,
}

impl<'a> Terms<'a> {
    pub fn new(
        frame: &'a Frame,
        stage: &'a FirstStage,
        ranks: Option<&'a Ranks>,
        doses: &'a Matrix,
        model: Model,
        response: Response,
    ) -> Self {
        let (count, weights, budget) = (
            frame.causes.len(),
            frame.weights(),
            affordable(frame.independent_rows),
        );
        let (mut indices, mut indexed) = (Matrix::empty(frame.rows()), Vec::new());
        for (cause, mut part) in stage
            .covariate_part
            .each_row()
            .map(<[f64]>::to_vec)
            .enumerate()
        {
            let spread = Unit::standardise(&mut part, weights).deviation;
            if spread > NO_SPREAD {
                indices.push(&part);
                indexed.push((cause, spread));
            }
        }
        let is_textbook = model == Model::HomogeneousEffects && response == STRAIGHT_LINE;
        let mut terms = Self {
            responses: (frame.stated_basis(response)).unwrap_or_else(|| curves(doses)),
            doses,
            types: response_basis(
                &grid::of_ranks(ranks.map_or(0, |_| count)),
                &grid::WEIGHTS,
                Response::Auto {},
            ),
            index_curves: Basis::ladder(
                &indices,
                weights,
                if is_textbook { 1 } else { 3 },
                budget.min(4 * count),
            ),
            is_stated: responses::stated(response).is_some(),
            regressors: Vec::new(),
            free: 0,
            instruments: Default::default(),
            tests: if response == STRAIGHT_LINE {
                count..stage.levels.len()
            } else {
                0..0
            },
            frame,
            stage,
            ranks,
            indexed,
        };
        let levels = terms
            .responses
            .terms()
            .iter()
            .map(|term| term.level)
            .collect_vec();
        let signals = &stage.levels[..stage.levels.len() - terms.tests.len()];
        let [free, limited] = terms.lay_out(&levels, model == Model::RankInvariance, !is_textbook);
        (terms.free, terms.regressors) = (free.len(), [free, limited].concat());
        terms.instruments = terms.lay_out(signals, true, !is_textbook);
        if model == Model::Additive && terms.is_stated && levels.len() > count {
            // How the instruments' effect changes with the rank then identifies the stated curve.
            let [free, limited] = &mut terms.instruments;
            free.extend(limited.extract_if(.., |product| product.response > 0));
        }
        terms
    }

    /// The free and the limited products of φ with functions of these levels, whose lines come first.
    fn lay_out(
        &self,
        levels: &[usize],
        varies_by_type: bool,
        varies_by_index: bool,
    ) -> [Vec<Product>; 2] {
        let count = self.frame.causes.len();
        let product = |(response, feature)| Product { response, feature };
        let (lines, ranks) = (1..=count, 1..=self.types.count_up_to(1));
        let plain = if self.is_stated { levels.len() } else { count };
        let first_index = 1 + self.types.len();
        let baseline = [0]
            .into_iter()
            .chain(first_index..self.features())
            .chain(ranks.clone());
        let free = iproduct!([0], baseline).chain(iproduct!(1..=plain, [0]));

        let mut limited = iproduct!([0], ranks.end() + 1..first_index)
            .chain(iproduct!(plain + 1..=levels.len(), [0]))
            .collect_vec();
        if varies_by_type {
            let mut sizes = (2..=3).rev().map(|level| self.types.count_up_to(level));
            let varying = sizes
                .find(|size| count * size <= MOST_PRODUCTS)
                .unwrap_or(*ranks.end());
            let is_affordable = |&(line, feature): &(usize, usize)| {
                count * varying <= MOST_CURVES || line == feature
            };
            limited.extend(iproduct!(lines, 1..=varying).filter(is_affordable));
            let curves = [levels.len(), levels.partition_point(|&level| level <= 2)];
            let curves = curves
                .into_iter()
                .find(|end| (end - count) * count <= MOST_PRODUCTS)
                .unwrap_or(count);
            limited.extend(iproduct!(count + 1..=curves, ranks));
        }
        if varies_by_index {
            limited.extend(
                self.indexed
                    .iter()
                    .zip(first_index..)
                    .map(|(&(cause, _), index)| (cause + 1, index)),
            );
        }
        [
            free.map(product).collect(),
            limited.into_iter().map(product).collect(),
        ]
    }

    pub fn features(&self) -> usize {
        1 + self.types.len() + self.index_curves.len()
    }

    /// Where the product of one ψ and one φ stands among the regressors.
    pub fn place(&self, response: usize, feature: usize) -> Option<usize> {
        self.regressors
            .iter()
            .position(|&term| term == Product { response, feature })
    }

    pub fn is_type(&self, feature: usize) -> bool {
        (1..=self.types.len()).contains(&feature)
    }

    /// Whether the response has curves that a budget must limit.
    pub fn is_curved(&self) -> bool {
        !self.is_stated && self.responses.len() > self.frame.causes.len()
    }

    /// The rows of [`Terms::instruments`]: for the free regressors, for the limited ones, tests of the model, and
    /// with no ranks the first stage's residuals, whose moments measure confounding.
    pub fn groups(&self) -> [Range<usize>; 4] {
        let watched = if self.ranks.is_none() {
            self.frame.causes.len()
        } else {
            0
        };
        let sizes = [
            self.instruments[0].len(),
            self.instruments[1].len() + self.splines().len(),
            self.tests.len() + self.spare_columns().len(),
            watched,
        ];
        let mut end = 0;
        sizes.map(|size| {
            end += size;
            end - size..end
        })
    }

    /// Given the rank, the treatments themselves vary only with the instruments. So how far the instruments have moved
    /// each spline of the treatments is an instrument too, and a sharper one. These are its rows of ψ.
    fn splines(&self) -> Range<usize> {
        match self.ranks.is_some() && self.is_curved() {
            true => 1 + self.responses.count_up_to(2)..1 + self.responses.len(),
            false => 0..0,
        }
    }

    /// The rows of the partialled instruments, when there are more than the treatments need.
    fn spare_columns(&self) -> Range<usize> {
        let columns = self.frame.instruments.len();
        1..1 + if columns > self.frame.causes.len() {
            columns
        } else {
            0
        }
    }

    /// The row of [`Terms::instruments`] that holds a treatment's fitted part.
    pub fn line(&self, cause: usize) -> usize {
        self.instruments[0].partition_point(|product| product.response == 0) + cause
    }

    pub fn responses_of(&self, rows: Rows) -> Matrix {
        self.responses
            .evaluate_with_constant(&self.frame.causes.values.slice(rows))
    }

    /// The slope of each ψ in the only treatment.
    pub fn response_slopes(&self, rows: Rows) -> Matrix {
        let moved = |shift: f64| {
            self.frame
                .causes
                .values
                .slice(rows.clone())
                .map(|value| value + shift)
        };
        let [above, below] =
            [STEP, -STEP].map(|shift| self.responses.evaluate_with_constant(&moved(shift)));
        above.plus(-1.0, &below).map(|change| change / (2.0 * STEP))
    }

    pub fn features_of(&self, rows: Rows) -> Matrix {
        let mut features = Matrix::from_fn(1, rows.len(), |_, _| 1.0).reserved(self.features());
        if let Some(ranks) = self.ranks {
            (ranks.expected(&self.types, rows.clone(), None).each_row())
                .for_each(|row| features.push(row));
        }
        let indices = Matrix::from_fn(self.indexed.len(), rows.len(), |index, row| {
            let (cause, spread) = self.indexed[index];
            self.stage.covariate_part[(cause, rows.start + row)] / spread
        });
        self.index_curves.append_to(features, &indices)
    }

    pub fn instruments(&self, features: &Matrix, rows: Rows) -> Matrix {
        let stage = self.stage;
        let signals = Matrix::stack(&[
            &features.select_rows([0]),
            &stage.signals.slice(rows.clone()),
        ]);
        let all = self.instruments.iter().flatten();
        let mut values = with_products(
            Matrix::empty(rows.len()).reserved(self.groups()[3].end),
            all,
            &signals,
            features,
        );
        if !self.splines().is_empty() {
            let doses = self.frame.causes.values.slice(rows.clone());
            let unmoved = doses
                .clone()
                .plus(-1.0, &signals.select_rows(1..=doses.rows()));
            let [now, before] = [doses, unmoved].map(|doses| {
                self.responses
                    .evaluate_with_constant(&doses)
                    .select_rows(self.splines())
            });
            (now.plus(-1.0, &before).each_row()).for_each(|row| values.push(row));
        }
        let others = [
            (&stage.signals, self.tests.clone()),
            (&stage.partialled, self.spare_columns()),
            (
                &stage.residuals,
                0..if self.ranks.is_none() {
                    stage.residuals.rows()
                } else {
                    0
                },
            ),
        ];
        for (all, which) in others {
            which.for_each(|row| values.push(&all.row(row)[rows.clone()]));
        }
        values
    }
}
