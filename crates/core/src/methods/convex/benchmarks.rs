//! A scale for budgets: how much of each one an observed covariate would use up if it were hidden.

use crate::Result;
use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::{Matrix, dot, norm};
use crate::algebra::passes::Rows;
use crate::control::Control;
use crate::regression::frame::{DesignKind, Frame};
use crate::regression::partialled::Partialled;

/// In standard units, from straight-line fits.
pub struct Benchmark {
    /// `None` for all that the instruments seem to do to the outcome, which is what a direct effect is weighed against.
    pub covariate: Option<String>,
    /// The part of its effect on the outcome that would seem to come from the hidden type.
    pub confounding: f64,
    /// The part that would seem to come from the instruments, as a root mean square and as a slope.
    pub misfit: f64,
    pub direct: f64,
}

pub fn of(frame: &Frame, control: &Control) -> Result<Vec<Benchmark>> {
    let covariates = &frame.linear_covariates;
    let instruments = 0..frame.instruments.len();
    let causes = instruments.end..instruments.end + frame.causes.len();
    let outcome = causes.end;
    let adjusted = Partialled::of(covariates, outcome + 1, control, |rows| {
        let parts = [
            &frame.instruments.values,
            &frame.causes.values,
            &frame.outcome,
        ]
        .map(|part| part.slice(rows.clone()));
        Matrix::stack(&parts.each_ref())
    })?;
    // The outcome's coefficients on the covariates, at fixed causes.
    let on_causes = adjusted.factor(causes.clone());
    let mut residual: Vec<f64> = on_causes
        .coefficients(outcome)
        .iter()
        .map(|slope| -slope)
        .collect();
    residual[outcome] = 1.0;
    let effects = adjusted.coefficients.combine(&residual);

    let seeming = |gram: &Matrix, moments: &[f64], covariate: Option<&str>| {
        let of_instruments = Cholesky::empty(gram, vec![1.0; outcome]).with(instruments.clone());
        let explained = of_instruments.clone().with(causes.clone()).whiten(moments);
        let (by_instruments, by_noise) = explained.split_at(of_instruments.rank());
        let slopes = of_instruments.whitener().combine(by_instruments);
        Benchmark {
            covariate: covariate.map(String::from),
            confounding: norm(if frame.design == DesignKind::Instrument {
                by_noise
            } else {
                &explained
            }),
            misfit: norm(by_instruments),
            direct: (dot(&slopes, &slopes) / instruments.len().max(1) as f64).sqrt(),
        }
    };
    let if_hidden = |(name, terms): (&str, Rows)| {
        // The inverse of a block of the inverse is the terms' covariance given the other covariates.
        let block = adjusted
            .covariate_inverse
            .part(terms.clone(), terms.clone());
        let factor = Cholesky::of(&block);
        let slopes = adjusted.coefficients.slice(terms.clone());
        let slopes = Matrix::from_rows(
            factor.rank(),
            slopes.each_row().map(|row| factor.whiten(row)),
        );
        seeming(
            &slopes.cross(&slopes).plus(1.0, &adjusted.gram),
            &slopes.apply(&factor.whiten(&effects[terms])),
            Some(name),
        )
    };
    let whole = seeming(&adjusted.gram, adjusted.gram.row(outcome), None);
    Ok([whole]
        .into_iter()
        .chain(covariates.linear_terms().into_iter().map(if_hidden))
        .collect())
}
