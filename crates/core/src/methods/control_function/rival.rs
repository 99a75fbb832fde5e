//! A second opinion, for when the first stage's noise cannot be trusted as the hidden type.
//!
//! Using the instruments alone is then wrong if responses differ, and using the noise is wrong by
//! however much it fails. The data cannot say which, so their disagreement is counted as error.

use super::estimate::Estimate;
use super::selection::Model;
use super::targets::set_causes;
use crate::Result;
use crate::algebra::matrix::{Matrix, dot};
use crate::control::Control;
use crate::regression::first_stage::FirstStage;
use crate::spec::Response;

/// The noise is doubted when the test of its independence gives less than this.
const DOUBTED: f64 = 1e-3;

/// For each intervention, how far the other way of fitting puts the mean outcome from this one's.
/// Empty when there is no doubt, or no second opinion.
pub fn disagreements(
    model: &Model,
    estimate: &Estimate,
    stage: &FirstStage,
    stated: Response,
    control: &Control,
) -> Result<Vec<f64>> {
    let frame = model.frame;
    let is_identified = |model: &Model| model.identifiable >= model.terms.responses.len();
    if !is_identified(model) || !model.is_heaped && stage.independence_p >= DOUBTED {
        return Ok(Vec::new());
    }
    let (regression, no_index) = (
        FirstStage::location_only(frame, control)?,
        Matrix::empty(frame.rows()),
    );
    // Left to choose, a model on heaped noise would chase the heaps with its curves.
    let response = match stated {
        Response::Auto {} if model.is_heaped => Response::Polynomial {
            degree: model.terms.responses.top_level().min(2),
        },
        stated => stated,
    };
    let index = if model.is_heaped {
        &regression.index
    } else {
        &no_index
    };
    let rival = Model::select(
        frame,
        &regression,
        (&regression.noise, index),
        response,
        !model.is_heaped,
        control,
    )?;
    if !is_identified(&rival) {
        return Ok(Vec::new());
    }
    let theirs = means(&rival, &Estimate::of(&rival));
    Ok(theirs
        .into_iter()
        .zip(means(model, estimate))
        .map(|(theirs, own)| theirs - own)
        .collect())
}

fn means(model: &Model, estimate: &Estimate) -> Vec<f64> {
    let (table, level) = (
        estimate.table(model),
        -dot(&estimate.coefficients, &model.adjusted.means),
    );
    let mean = |point: &Vec<f64>| {
        level
            + set_causes(model, point)
                .column_dots(&table, 0)
                .iter()
                .sum::<f64>()
    };
    model.frame.interventions().map(mean).collect()
}
