//! The budgets on the limited regressors: an ellipsoid w·Ω·w ≤ 1, in standard units.
//!
//! Its main part is the mean square of the response's second derivatives, over M². By default each budget is
//! [`MARGIN`] times what the data show of the same quantity. Terms in the rank or the covariates also add their own
//! size and roughness: hidden types differ smoothly, and by no more than the whole spread of the outcome.

use indexmap::IndexMap;
use itertools::{Itertools, izip};

use super::equations::Equations;
use super::grid;
use super::terms::Terms;
use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::{Matrix, dot};
use crate::data::variables::Variable;
use crate::methods::convex::types::Product;
use crate::regression::frame::Frame;
use crate::spec::Assumptions;

/// The default assumes that the truth bends at most half as much again as the data show.
pub const MARGIN: f64 = 1.5;
/// The observed curve has the flexibility of a quartic: a quadratic and two knots.
const OBSERVED_LEVEL: usize = 3;
/// A smaller budget is none, to rounding.
const LEAST_BUDGET: f64 = 1e-6;

/// The stated budget for each treatment, in standard units.
pub fn stated(frame: &Frame, assume: &Assumptions) -> Vec<Option<f64>> {
    let mut budgets = vec![None; frame.causes.len()];
    for (name, budget) in &assume.max_curvature {
        if let Some(cause) = frame.causes.position(name) {
            budgets[cause] = Some(budget / frame.curvature_unit(cause));
        }
    }
    budgets
}

pub fn in_user_units(frame: &Frame, stated: &[Option<f64>], default: f64) -> IndexMap<String, f64> {
    let in_units = |(cause, stated, variable): (_, &Option<f64>, &_)| {
        (
            Variable::name(variable),
            stated.unwrap_or(default) * frame.curvature_unit(cause),
        )
    };
    izip!(0.., stated, &frame.causes.list)
        .map(in_units)
        .collect()
}

/// Root mean squares, over doses and hidden types.
#[derive(Debug, Clone, Copy, Default)]
pub struct Budget {
    /// Of the second derivatives in the treatments: M.
    pub curvature: f64,
    /// Of their departures from their means. Where the data show a parabola, wiggles are as unlikely as bends are
    /// where they show a line.
    pub wiggle: f64,
    /// Of how effects differ between types, beyond a slope that is linear in the rank. The data's measure is that slope.
    pub heterogeneity: f64,
}

impl Budget {
    /// With this curvature, and no separate limit on how it varies.
    pub fn with_curvature(self, curvature: f64) -> Self {
        Self {
            curvature,
            wiggle: curvature,
            ..self
        }
    }

    pub fn times(self, factor: f64) -> Self {
        Self {
            curvature: factor * self.curvature,
            wiggle: factor * self.wiggle,
            heterogeneity: factor * self.heterogeneity,
        }
    }
}

/// Quadratic forms in the limited regressors.
pub struct Roughness {
    /// For each pair of treatments: the squared mean and the variance of that second derivative.
    bends: Vec<([usize; 2], [Matrix; 2])>,
    /// The size and roughness of the terms that [`Budget::heterogeneity`] limits, and of the other terms in φ.
    heterogeneity: Matrix,
    sizes: Matrix,
    /// What low-order regressions of the outcome show, after the covariates.
    pub observed: Budget,
    /// What the observed curve leaves.
    pub residual_variance: f64,
    causes: usize,
}

impl Roughness {
    pub fn of(terms: &Terms, equations: &Equations) -> Self {
        let (limited, causes) = (&terms.regressors[terms.free..], terms.frame.causes.len());
        let form = |entry: &dyn Fn(Product, Product) -> f64| {
            Matrix::from_fn(limited.len(), limited.len(), |a, b| {
                entry(limited[a], limited[b])
            })
        };
        let bend = |pair: [usize; 2]| {
            let (means, moments) = grid::second_derivatives(&terms.responses, terms.doses, pair);
            // A mixed derivative counts twice. A slope that varies with the covariates' index is one.
            let times = if pair[0] == pair[1] { 1.0 } else { 2.0 };
            let index = izip!(&terms.indexed, 1 + terms.types.len()..)
                .find(|((cause, _), _)| pair == [*cause; 2]);
            let of_means = |a: Product, b: Product| {
                f64::from(a.feature + b.feature == 0) * means[a.response] * means[b.response]
            };
            let steady = form(&|a, b| match index {
                Some((&(_, spread), feature)) if a == b && a.feature == feature => {
                    2.0 / (spread * spread)
                }
                _ => times * of_means(a, b),
            });
            (
                pair,
                [
                    steady,
                    form(&|a, b| {
                        times
                            * (f64::from(a.feature == b.feature)
                                * moments[(a.response, b.response)]
                                - of_means(a, b))
                    }),
                ],
            )
        };
        let pairs = (0..causes)
            .array_combinations_with_replacement()
            .filter(|_| terms.is_curved());
        let bends = pairs.map(bend).collect_vec();

        let ranks = terms.types.count_up_to(1);
        let scores = grid::of_ranks(ranks);
        let in_ranks =
            (0..ranks).map(|rank| grid::second_derivatives(&terms.types, &scores, [rank; 2]).1);
        let in_ranks = in_ranks
            .reduce(|sum, part| sum.plus(1.0, &part))
            .unwrap_or_default();
        let size = |a: Product, b: Product| match a.response == b.response
            && terms.is_type(a.feature)
            && terms.is_type(b.feature)
        {
            true => f64::from(a == b) + in_ranks[(a.feature, b.feature)],
            false => f64::from(a == b && a.feature > 0),
        };
        let is_linear =
            |term: Product| term.response <= causes && (1..=ranks).contains(&term.feature);
        let is_beyond =
            |term: Product| term.response > 0 && terms.is_type(term.feature) && !is_linear(term);
        let whole = bends
            .iter()
            .fold(form(&size), |sum, (_, [_, varying])| sum.plus(1.0, varying));
        let mut roughness = Self {
            heterogeneity: Matrix::from_fn(limited.len(), limited.len(), |a, b| {
                f64::from(is_beyond(limited[a]) && is_beyond(limited[b])) * whole[(a, b)]
            }),
            sizes: form(&size),
            observed: Budget::default(),
            residual_variance: 0.0,
            bends,
            causes,
        };

        let (flexible, outcome) = (
            terms.responses.count_up_to(OBSERVED_LEVEL),
            equations.regressors,
        );
        let observed = terms
            .regressors
            .iter()
            .positions(|term| term.response <= flexible && !terms.is_type(term.feature));
        let fit = Cholesky::empty(&equations.gram, equations.gram.diagonal()).with(observed);
        let given_ranks = fit
            .clone()
            .with(terms.regressors.iter().positions(|&term| is_linear(term)));
        let [plain, given_ranks] =
            [&fit, &given_ranks].map(|fit| fit.coefficients(outcome)[terms.free..outcome].to_vec());
        let size = |fit: &[f64], part: usize| {
            roughness
                .bends
                .iter()
                .map(|(_, forms)| dot(fit, &forms[part].apply(fit)))
                .sum::<f64>()
                .max(0.0)
                .sqrt()
        };
        let slopes = izip!(limited, &given_ranks).filter(|(term, _)| is_linear(**term));
        roughness.observed = Budget {
            // Slopes that rise with the rank bend the observed curve too, and can cancel the response's own bend.
            curvature: size(&plain, 0)
                .max(size(&given_ranks, 0))
                .hypot(size(&plain, 1)),
            wiggle: size(&plain, 1),
            heterogeneity: slopes.map(|(_, slope)| slope * slope).sum::<f64>().sqrt(),
        };
        roughness.residual_variance = fit.unexplained(outcome);
        roughness
    }

    /// How many regressors the curvature limits, and how many the heterogeneity does.
    pub fn counts(&self) -> [usize; 2] {
        let curvature = self
            .bends
            .iter()
            .flat_map(|(_, forms)| forms)
            .fold(self.sizes.clone().map(|_| 0.0), |sum, form| {
                sum.plus(1.0, form)
            });
        [&curvature, &self.heterogeneity]
            .map(|form| form.diagonal().iter().filter(|entry| **entry > 0.0).count())
    }

    /// The axes of the ellipsoid, one in each row, with one budget for the whole matrix of second derivatives.
    pub fn axes(&self, budget: Budget) -> Matrix {
        self.axes_by_cause(&vec![budget; self.causes], 1.0)
    }

    /// The same with a budget for each treatment. The ellipsoid holds the corner at which `parts` of them are used up.
    pub fn axes_by_cause(&self, budgets: &[Budget], parts: f64) -> Matrix {
        let price = |pair: &[usize; 2], size: fn(Budget) -> f64| {
            pair.iter()
                .map(|&cause| size(budgets[cause]).max(LEAST_BUDGET).recip())
                .product::<f64>()
        };
        // Differing slopes can cancel against the curve, and so exceed the spread of the outcome that they leave.
        let spread = 1.0 + budgets[0].heterogeneity.powi(2);
        let mut ellipsoid = self.sizes.clone().map(|size| size / spread).plus(
            price(&[0; 2], |budget| budget.heterogeneity),
            &self.heterogeneity,
        );
        for (pair, [steady, varying]) in &self.bends {
            ellipsoid = ellipsoid
                .plus(price(pair, |budget| budget.curvature) / parts, steady)
                .plus(price(pair, |budget| budget.wiggle) / parts, varying);
        }
        // A curve can be straight wherever it is measured. It is still not ten times the size of the outcome.
        (0..ellipsoid.rows())
            .for_each(|at| ellipsoid[(at, at)] = ellipsoid[(at, at)] * (1.0 + 1e-6) + 1e-2);
        Cholesky::of(&ellipsoid).whitener()
    }
}
