//! Bounds when outcomes are missing, and not at random. Each is the usual score of a transformed outcome.

use std::rc::Rc;

use itertools::{Itertools, izip};

use super::Data;
use super::arms::{Arm, Weighting};
use crate::Result;
use crate::data::study::quantiles;
use crate::regression::score::{Score, Span};

/// The bounds on the mean of `seen(y)`, with `missing` for a missing outcome. Both lie in `range`.
fn mean_of(
    data: &Data,
    (arm, weighting): (&Arm, &Weighting),
    seen: impl Fn(f64) -> f64,
    missing: f64,
    range: [f64; 2],
) -> Result<Span> {
    let values = data
        .outcome
        .iter()
        .map(|&y| if y.is_nan() { missing } else { seen(y) })
        .collect_vec();
    Ok(data.bounded_mean(&data.regression(arm, &values)?, weighting, range))
}

/// Missing outcomes lie at either end of the range (Horowitz and Manski 2000).
pub fn filled(data: &Data, arm: &Arm, weighting: &Weighting) -> Result<Span> {
    let with = |missing| mean_of(data, (arm, weighting), |y| y, missing, data.range);
    Ok(Span {
        lower: with(data.range[0])?.lower,
        upper: with(data.range[1])?.upper,
    })
}

/// Lee (2009): the means of those whose outcome would be seen in either of two arms.
///
/// With S for being seen and s the share seen in the worse arm, the other arm's least mean is
/// q + E[S·min(Y − q, 0)] / s, where q is the quantile that keeps that share. Any q gives a valid bound,
/// so the error in q does not count. Covariates are adjusted for, but do not narrow the bounds.
pub fn trimmed(data: &Data, arms: &[(Rc<Arm>, Weighting)]) -> Result<Vec<Span>> {
    let arms = arms
        .iter()
        .map(|(arm, weighting)| (&**arm, weighting))
        .collect_vec();
    let seen: Vec<Span> = arms
        .iter()
        .map(|&arm| mean_of(data, arm, |_| 1.0, 0.0, [0.0, 1.0]))
        .try_collect()?;
    let middle = |span: &Span| span.lower.value + span.upper.value;
    let worse = usize::from(middle(&seen[1]) < middle(&seen[0]));
    let (always, [least, greatest]) = (&seen[worse], data.range);
    let constant = |value| Score::constant(value, data.outcome.len());
    if always.lower.value <= 0.0 {
        return Ok(vec![
            Span {
                lower: constant(least),
                upper: constant(greatest)
            };
            2
        ]);
    }
    let above = mean_of(
        data,
        arms[worse],
        |y| y - least,
        0.0,
        [0.0, greatest - least],
    )?;
    let whole = Span {
        lower: above.lower.over(&always.upper).shifted(least),
        upper: above.upper.over(&always.lower).shifted(least),
    };

    let better = arms[1 - worse];
    let rows = izip!(&data.outcome, &better.1.k[0], &data.sampling.weights)
        .filter(|(y, k, _)| !y.is_nan() && **k > 0.0);
    let (outcomes, mut weights): (Vec<f64>, Vec<f64>) = rows.map(|(y, k, w)| (*y, k * w)).unzip();
    let total: f64 = weights.iter().sum();
    weights.iter_mut().for_each(|weight| *weight /= total);
    let kept = (always.lower.value / seen[1 - worse].upper.value).min(1.0);
    let cut = |share, otherwise| {
        if outcomes.is_empty() {
            otherwise
        } else {
            quantiles(&outcomes, &weights, &[share])[0]
        }
    };
    let (low, high) = (cut(kept, least), cut(1.0 - kept, greatest));
    let below = mean_of(
        data,
        better,
        |y| (y - low).min(0.0),
        0.0,
        [(least - low).min(0.0), 0.0],
    )?;
    let beyond = mean_of(
        data,
        better,
        |y| (y - high).max(0.0),
        0.0,
        [0.0, (greatest - high).max(0.0)],
    )?;
    let trimmed = Span {
        lower: below.lower.over(&always.lower).shifted(low),
        upper: beyond.upper.over(&always.lower).shifted(high),
    };
    Ok(if worse == 0 {
        vec![whole, trimmed]
    } else {
        vec![trimmed, whole]
    })
}
