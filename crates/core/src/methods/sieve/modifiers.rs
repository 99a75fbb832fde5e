//! The combinations of covariates that the response may vary with.

use itertools::iproduct;

use crate::Result;
use crate::algebra::matrix::Matrix;
use crate::algebra::passes;
use crate::control::Control;
use crate::data::variables::Unit;
use crate::regression::first_stage::{FirstStage, select_by_bic};
use crate::regression::frame::Frame;
use crate::regression::partialled::Partialled;

/// The first stage's indices, and then, if the data ask for it, the one along which each cause's slope changes.
/// Left out, a slope that varies with a covariate of the instrument would pass for a curve.
pub fn indices(
    frame: &Frame,
    stage: &FirstStage,
    hidden: &Matrix,
    control: &Control,
) -> Result<Matrix> {
    let (causes, mut indices) = (&frame.causes.values, stage.index.clone());
    let picked = frame
        .covariates
        .modifiers(causes.rows(), frame.independent_rows);
    if picked.rows() == 0 {
        return Ok(indices);
    }
    let features = |rows: passes::Rows| {
        let [causes, hidden, index] =
            [causes, hidden, &stage.index].map(|values| values.slice(rows.clone()));
        let modifiers = frame.covariates.block(rows.clone()).combined(&picked);
        let mut features = Matrix::stack(&[&frame.outcome.slice(rows), &causes, &hidden]);
        for others in [&causes, &hidden, &index, &modifiers] {
            iproduct!(causes.each_row(), others.each_row())
                .for_each(|(cause, other)| features.push_product(cause, other));
        }
        features
    };
    let count = features(0..1).rows();
    let products = count - causes.rows() * picked.rows()..count;
    let adjusted = Partialled::of(&frame.covariates, count, control, features)?;
    if select_by_bic(
        &adjusted,
        &[1..products.start, products.clone()],
        1,
        0..1,
        frame.independent_rows,
    ) == 1
    {
        return Ok(indices);
    }
    let slopes = adjusted.factor(1..count).coefficients(0);
    let combinations =
        Matrix::from_rows(picked.rows(), slopes[products].chunks(picked.rows())).times(&picked);
    let found = passes::per_row(frame.rows(), causes.rows(), control, |rows| {
        frame.covariates.block(rows).combined(&combinations)
    })?;
    for mut index in found.each_row().map(<[f64]>::to_vec) {
        if Unit::standardise(&mut index, frame.weights()).deviation > 1e-6 {
            indices.push(&index);
        }
    }
    Ok(indices)
}
