//! The treatments' regression on the instruments, once the covariates are partialled out.
//!
//! With spare instruments a row helps to fit its own first stage, which pulls the answer towards least squares.
//! That part is taken out again: jackknife IV on partialled data (Ackerberg and Devereux 2009), by whole clusters.

use itertools::{Itertools, izip};

use super::terms::response_basis;
use crate::Result;
use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::{Matrix, add_products, dot, multiply};
use crate::algebra::passes;
use crate::control::Control;
use crate::data::sampling::Sampling;
use crate::data::variables::Unit;
use crate::regression::basis::{Basis, SPLINE_LEVEL, affordable};
use crate::regression::first_stage::bic;
use crate::regression::frame::Frame;
use crate::spec::Response;

/// In standard units. A part with less spread than this is rounding error.
pub const NO_SPREAD: f64 = 1e-6;

/// Every matrix has a column for each row of the study.
pub struct FirstStage {
    /// The outcome, then each instrument, less what the covariates explain.
    pub partialled: Matrix,
    /// Functions of the instruments, orthonormal and free of the covariates.
    pub regressors: Matrix,
    /// What those and the covariates leave of each treatment.
    pub residuals: Matrix,
    pub covariate_part: Matrix,
    /// What the moments use of the instruments: each treatment's fitted part, then curves of those.
    pub signals: Matrix,
    /// The level in its basis of each of `signals`.
    pub levels: Vec<usize>,
    /// Each unit's own contribution to its fitted part.
    pub own: Matrix,
    /// How many more regressors the fitted parts use than there are treatments.
    pub spare: usize,
    /// The terms fitted to the covariates and fixed effects.
    pub partialled_terms: usize,
    /// A treatment that the covariates determine.
    pub fixed_by_covariates: Option<usize>,
}

impl FirstStage {
    pub fn fit(
        frame: &Frame,
        response: Response,
        is_straight: bool,
        control: &Control,
    ) -> Result<Self> {
        let (causes, instruments) = (&frame.causes.values, &frame.instruments.values);
        let (count, rows, weights) = (causes.rows(), frame.rows(), frame.weights());
        // Curves of too few instruments would only seem to tell the treatments apart.
        let top = if is_straight || instruments.rows() < count {
            1
        } else {
            SPLINE_LEVEL
        };
        let budget = affordable(frame.independent_rows).min(3 * instruments.rows() + 12);
        let basis = Basis::ladder(instruments, weights, top, budget);
        let terms = 1 + count..1 + count + basis.len();
        let mut all = passes::per_row(rows, terms.end, control, |rows| {
            let known = Matrix::stack(&[
                &frame.outcome.slice(rows.clone()),
                &causes.slice(rows.clone()),
            ]);
            basis.append_to(known, &instruments.slice(rows))
        })?;
        let partialled_terms = frame.partial_out(&mut all, control)?;
        let gram = passes::gram(weights, terms.end, control, |rows| all.slice(rows))?;

        // Ranks need every curve, but a curve that the data do not ask for would only weaken the instruments.
        let mut factor = Cholesky::empty(&gram, vec![1.0; terms.end]);
        let (mut least, mut used) = (vec![f64::INFINITY; count], vec![0; count]);
        for level in 1..=top {
            factor = factor.with(
                (basis.count_up_to(level - 1)..basis.count_up_to(level))
                    .map(|term| terms.start + term),
            );
            for (cause, least, used) in izip!(1.., &mut least, &mut used) {
                let score = bic(
                    factor.unexplained(cause),
                    factor.rank(),
                    frame.independent_rows,
                );
                if score < *least {
                    (*least, *used) = (score, factor.rank());
                }
            }
        }
        let (whitener, used) = (factor.whitener(), used.into_iter().max().unwrap_or(0));
        let slopes = Matrix::from_rows(
            factor.rank(),
            (1..=count).map(|cause| factor.coordinates(cause)),
        );
        let regressors = passes::per_row(rows, factor.rank(), control, |rows| {
            whitener.times(&all.slice(rows))
        })?;
        let left = all.select_rows(1..=count);
        let partialled = all.select_rows(
            [0].into_iter()
                .chain(terms.start..terms.start + instruments.rows()),
        );
        drop(all);

        let chosen = Matrix::from_fn(count, factor.rank(), |cause, term| {
            f64::from(term < used) * slopes[(cause, term)]
        });
        let on_terms = chosen.times(&whitener).slice(terms);
        let mut index = passes::per_row(rows, count, control, |rows| {
            on_terms.times(&basis.evaluate(&instruments.slice(rows)))
        })?;
        for cause in 0..count {
            Unit::standardise(index.row_mut(cause), weights);
        }
        // The curves of a straight line's index serve only to test it.
        let family = if response == super::STRAIGHT_LINE {
            Response::Polynomial {
                degree: 1 + usize::from(count == 1),
            }
        } else {
            response
        };
        let curves = response_basis(&index, weights, family);
        let mut signals = passes::per_row(rows, curves.len(), control, |rows| {
            curves.evaluate(&index.slice(rows))
        })?;
        frame.partial_out(&mut signals, control)?;
        for cause in 0..count {
            signals
                .row_mut(cause)
                .copy_from_slice(&regressors.combine(chosen.row(cause)));
        }
        let spare = used.saturating_sub(count);
        Ok(Self {
            own: own_parts(&frame.sampling, &regressors, used, spare, &left),
            covariate_part: causes.clone().plus(-1.0, &left),
            residuals: left.plus(-1.0, &slopes.times(&regressors)),
            levels: curves.terms().iter().map(|term| term.level).collect(),
            fixed_by_covariates: (1..=count)
                .position(|cause| gram[(cause, cause)].sqrt() < NO_SPREAD),
            partialled,
            regressors,
            signals,
            spare,
            partialled_terms,
        })
    }

    /// Combinations of the treatments, from the best instrumented to the worst, each with a signal of length 1.
    pub fn directions(&self, weights: &[f64]) -> Matrix {
        let count = self.residuals.rows();
        let moments = |values: &Matrix| {
            let weighted = values.select_rows(0..count).weighted(weights);
            Matrix::from_fn(count, count, |a, b| dot(weighted.row(a), values.row(b)))
        };
        let signal = moments(&self.signals);
        let whitener = Cholesky::empty(&signal, vec![1.0; count])
            .with(0..count)
            .whitener();
        let (_, turn) = whitener
            .times(&moments(&self.residuals))
            .cross(&whitener)
            .eigen();
        turn.times(&whitener)
    }
}

/// Σₗ Pᵢₗ xₗ over the rows l of i's own unit, P projecting on the first `used` regressors. Only the `spare` ones
/// bias the answer, so only their share is counted, and with none this is two-stage least squares.
fn own_parts(
    sampling: &Sampling,
    regressors: &Matrix,
    used: usize,
    spare: usize,
    treatments: &Matrix,
) -> Matrix {
    let mut own = Matrix::zeros(treatments.rows(), treatments.columns());
    let regressors = regressors.each_row().take(if spare > 0 { used } else { 0 });
    for (regressor, cause) in regressors.cartesian_product(0..treatments.rows()) {
        let mut parts = treatments.row(cause).to_vec();
        multiply(&mut parts, regressor);
        add_products(own.row_mut(cause), regressor, &sampling.unit_totals(&parts));
    }
    own.map(|part| part * spare as f64 / used.max(1) as f64)
}
