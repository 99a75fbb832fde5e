//! A scale for budgets: how much of each one an observed covariate would use up if it were hidden.

use crate::Result;
use crate::continuous::adjusted::Adjusted;
use crate::continuous::cholesky::Cholesky;
use crate::continuous::frame::{Family, Frame};
use crate::continuous::matrix::{Matrix, dot, norm};
use crate::continuous::passes::Rows;
use crate::control::Control;

/// In standard units, from straight-line fits.
pub struct Benchmark {
    /// `None` for all that the parents seem to do to the outcome, which is what a direct effect is weighed against.
    pub covariate: Option<String>,
    /// The part of its effect on the outcome that would seem to come from the hidden type.
    pub confounding: f64,
    /// The part that would seem to come from the parents, as a root mean square and as a slope.
    pub misfit: f64,
    pub direct: f64,
}

pub fn of(frame: &Frame, control: &Control) -> Result<Vec<Benchmark>> {
    let covariates = &frame.linear_covariates;
    let parents = 0..frame.parents.len();
    let causes = parents.end..parents.end + frame.causes.len();
    let outcome = causes.end;
    let adjusted = Adjusted::of(covariates, outcome + 1, control, |rows| {
        let parts = [&frame.parents.values, &frame.causes.values, &frame.outcome]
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
        let of_parents = Cholesky::empty(gram, vec![1.0; outcome]).with(parents.clone());
        let explained = of_parents.clone().with(causes.clone()).whiten(moments);
        let (by_parents, by_noise) = explained.split_at(of_parents.rank());
        let slopes = of_parents.whitener().combine(by_parents);
        Benchmark {
            covariate: covariate.map(String::from),
            confounding: norm(if frame.family == Family::Instrument {
                by_noise
            } else {
                &explained
            }),
            misfit: norm(by_parents),
            direct: (dot(&slopes, &slopes) / parents.len().max(1) as f64).sqrt(),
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
