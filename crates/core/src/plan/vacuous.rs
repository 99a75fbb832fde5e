//! Statements that are true of every model. They change neither the method nor the numbers.

use super::Libtorch;
use super::absorbing::choose_absorbing;
use super::choice::Choice;
use crate::Result;
use crate::data::table::{ColumnSummary, Summary, find_name};
use crate::spec::{Design, Estimand, Method, Request, Response};

/// Chooses as if what is vacuous had not been said.
pub fn choose_plainly(
    request: &Request,
    summary: &Summary,
    libtorch: Option<&'static Libtorch>,
) -> Result<Choice> {
    let mut stated = request.clone();
    // The neural method's tolerance is not zero by default.
    let is_neural = matches!(request.method, Method::Neural(_))
        || request.estimand == (Estimand::EffectVariance {});
    (stated.assume.tolerance).take_if(|tolerance| *tolerance == 0.0 && !is_neural);
    let excluded = match request.design {
        Design::Mediator { .. } => &request.treatments,
        _ => request.instruments(),
    };
    stated.assume.direct_effect.retain(|name, range| {
        range.ends() != [0.0; 2] || find_name(excluded.iter().map(String::as_str), name).is_none()
    });
    let mut plain = stated.clone();
    drop_shapes(&mut plain, summary);
    if plain != stated
        && let Ok(choice) = choose_absorbing(&plain, summary, libtorch)
    {
        // A curve through many doses knows no range until it is told of one.
        let is_few_valued = |name: &String| summary.column(name).is_some_and(|c| c.is_discrete());
        let fits_curves = ["convex", "neural", "generative"].contains(&choice.estimator.name())
            && !request.treatments.iter().all(is_few_valued);
        if !fits_curves {
            return Ok(choice);
        }
    }
    choose_absorbing(&stated, summary, libtorch)
}

/// The two values of a column that has two.
fn two_values(column: Option<&ColumnSummary>) -> Option<[f64; 2]> {
    let column = column.filter(|column| column.distinct == Some(2))?;
    Some([column.min?, column.max?])
}

fn drop_shapes(request: &mut Request, summary: &Summary) {
    let outcome = summary.column(request.outcome());
    let observed = outcome.map_or([None; 2], |column| [column.min, column.max]);
    // Other values than those seen are possible, unless the outcome is a yes or a no.
    let whole_range = match request.estimand {
        Estimand::Probability { .. } | Estimand::Benefit { .. } => Some([0.0, 1.0]),
        _ => two_values(outcome).filter(|values| *values == [0.0, 1.0]),
    };
    let is_tabled = outcome.is_some_and(ColumnSummary::is_discrete)
        && matches!(request.estimand, Estimand::Mean { .. });
    let has_mediators = !request.mediators().is_empty();
    let assume = &mut request.assume;
    assume.outcome_range.take_if(|[least, greatest]| {
        let [low, high] = whole_range.unwrap_or([f64::NEG_INFINITY, f64::INFINITY]);
        least.is_none_or(|end| end <= low) && greatest.is_none_or(|end| high <= end)
            || is_tabled && [*least, *greatest] == observed
    });
    if let ([treatment], false) = (&request.treatments[..], has_mediators)
        && let Some([low, high]) = two_values(summary.column(treatment))
    {
        // Any response to two doses is a straight line.
        if matches!(assume.response, Response::Polynomial { degree: 1 }) {
            assume.response = Response::default();
        }
        assume.curvature.retain(|name, _| name != treatment);
        let steepest = whole_range.map_or(f64::INFINITY, |_| (high - low).recip());
        (assume.max_slope).retain(|name, slope| name != treatment || *slope < steepest);
    }
}
