//! How strong a hidden cause must be to explain an effect away, beside the covariates that were seen.

use indexmap::IndexMap;
use itertools::Itertools;

use super::Data;
use super::interval::Means;
use super::interval::falling_root;
use crate::Result;
use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::Matrix;
use crate::algebra::passes;
use crate::data::table::Values;
use crate::data::variables::{Unit, Variables};
use crate::methods::linear::robustness_value;
use crate::regression::fixed_effects::FixedEffects;
use crate::regression::score::Span;
use crate::spec::{ConfounderShares, Effect, Range, Robustness};

/// A covariate with more labels is adjusted for, but is no benchmark.
const MOST_LABELS: usize = 32;
/// The bound on the bias is infinite at a share of 1.
const GREATEST_SHARE: f64 = 0.99;

/// VanderWeele and Ding (2017), for the end of a range of risk ratios that is nearest to 1.
fn e_value(range: Range) -> Option<f64> {
    let (lower, upper) = range.ends();
    let ratio = lower.max(upper.recip()).max(1.0);
    ratio
        .is_finite()
        .then(|| ratio + (ratio * (ratio - 1.0)).sqrt())
}

/// For the last effect. `plain` is that effect with no hidden cause, and `treatment` is its treatment as a number.
pub fn of(
    data: &Data,
    means: Means,
    plain: &Effect,
    treatment: &[f64],
) -> Result<Option<Robustness>> {
    let span = means.difference();
    let scale = data.bias_scale(&span, &means.noise);
    let parameters = means.parameters;
    drop(means);
    if scale.value <= 0.0 {
        return Ok(None);
    }
    let estimate = 0.0_f64.max(span.lower.value).min(span.upper.value);
    let side = if estimate > 0.0 { -1.0 } else { 1.0 };
    let enough = estimate.abs() / scale.value;
    let clearance = |part: f64| {
        let widened = Span::widened(span.clone(), part * enough, &scale);
        -side * data.interval_end(&widened, side, parameters)
    };
    let is_risk_ratio = data.study.request.estimand.is_ratio() && data.is_two_valued;
    Ok(Some(Robustness {
        effect: data.study.at.len() - 1,
        estimate,
        bias_scale: scale.value,
        value: robustness_value(enough * enough),
        interval_value: robustness_value((enough * falling_root(clearance, -1.0)).powi(2)),
        e_value: plain.bounds.filter(|_| is_risk_ratio).and_then(e_value),
        interval_e_value: plain.interval.filter(|_| is_risk_ratio).and_then(e_value),
        benchmarks: benchmarks(data, treatment)?,
    }))
}

/// Cinelli and Hazlett's bounds on a hidden cause as strong as each covariate, from straight-line fits.
/// The strongest comes first.
fn benchmarks(data: &Data, treatment: &[f64]) -> Result<IndexMap<String, ConfounderShares>> {
    let (study, weights) = (data.study, &data.sampling.weights);
    let is_long = |name: &&String| matches!(study.column(name).map(|column| &column.values), Ok(Values::Labels { labels, .. }) if labels.len() > MOST_LABELS);
    let (long, short): (Vec<_>, Vec<_>) = study.request.covariates.iter().partition(is_long);
    let (mut columns, mut groups) = (Matrix::empty(study.rows()), Vec::new());
    for name in short {
        // A covariate that is constant here explains nothing.
        if let Ok(own) = Variables::of(study, std::slice::from_ref(name), weights, "covariates") {
            groups.push((name, columns.rows()..columns.rows() + own.len()));
            own.values
                .each_row()
                .for_each(|values| columns.push(values));
        }
    }
    let (x, y) = (columns.rows(), columns.rows() + 1);
    for values in [treatment, &data.outcome] {
        columns.push(values);
        Unit::standardise(columns.row_mut(columns.rows() - 1), weights);
    }
    FixedEffects::of(study, &data.sampling)?
        .and(study, long, &data.sampling)?
        .absorb(&mut columns, data.control)?;
    let gram = passes::sum(study.rows(), (y + 1, y + 1), data.control, |sum, rows| {
        let block = columns.slice(rows.clone());
        sum.add_upper_cross(&block.to_weighted(&weights[rows]), &block);
    })?;
    let gram = gram.mirrored();
    let all = Cholesky::empty(&gram, vec![1.0; y + 1]).with(0..x);
    let with_treatment = all.clone().with([x]);
    // What leaving out some columns adds to a regression's residual variance, as a share of that variance.
    let gains = |fit: &Cholesky, target: usize| {
        let (inverse, slopes, left) = (
            fit.inverse(),
            fit.coefficients(target),
            fit.unexplained(target),
        );
        let gain = |(_, terms): &(_, passes::Rows)| {
            let block = inverse.part(terms.clone(), terms.clone());
            let whitened = Cholesky::of(&block).whiten(&slopes[terms.clone()]);
            whitened.iter().map(|part| part * part).sum::<f64>() / left.max(f64::MIN_POSITIVE)
        };
        groups.iter().map(gain).collect_vec()
    };
    let shares = gains(&all, x)
        .into_iter()
        .zip(gains(&with_treatment, y))
        .map(|(of_treatment, of_outcome)| {
            let treatment = of_treatment.min(GREATEST_SHARE);
            // Given the treatment, the covariate and the hidden cause are no longer independent.
            let collider = (1.0 + treatment) / (1.0 - treatment);
            ConfounderShares {
                treatment,
                outcome: (collider * of_outcome).min(GREATEST_SHARE),
            }
        });
    let named = groups.iter().map(|(name, _)| (*name).clone()).zip(shares);
    Ok(named
        .sorted_by(|a, b| b.1.strength().total_cmp(&a.1.strength()))
        .collect())
}
