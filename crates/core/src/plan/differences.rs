//! Whether subgroups' effects differ, from their bounds and intervals alone, so that it serves every method.
//!
//! A value lies some number of standard errors from a group's bounds, the error on each side being the one that its
//! interval implies. The statistic is the least distance of any one value from all the groups.

use statrs::distribution::{ContinuousCDF, Normal};

use crate::algebra::critical::critical_value;
use crate::data::sampling::chi_squared_tail;
use crate::spec::Effect;

/// Enough thirds to narrow any range to its last digit.
const STEPS: usize = 100;

/// Each group has an effect for each intervention. Independent groups get Cochran's Q. Groups that share clusters
/// get Bonferroni's test, which holds under any dependence, and so do the several interventions.
pub fn p_value(groups: &[&[Effect]], confidence: f64, are_independent: bool) -> Option<f64> {
    let critical = critical_value((1.0 - confidence) / 2.0, f64::INFINITY);
    let of_intervention = |index: usize| {
        let ends = |effects: &&[Effect]| {
            let effect = effects.get(index)?;
            Some((effect.bounds?.ends(), effect.interval?.ends()))
        };
        let ranges: Vec<_> = groups.iter().filter_map(ends).collect();
        let distances = |value: f64| {
            ranges
                .iter()
                .map(move |&((least, most), (lower, upper))| match value {
                    _ if value < least => critical * (least - value) / (least - lower),
                    _ if value > most => critical * (value - most) / (upper - most),
                    _ => 0.0,
                })
        };
        let low = ranges
            .iter()
            .map(|range| range.0.1)
            .fold(f64::INFINITY, f64::min);
        let high = ranges
            .iter()
            .map(|range| range.0.0)
            .fold(f64::NEG_INFINITY, f64::max);
        (ranges.len() > 1).then(|| match are_independent {
            _ if low >= high => 1.0,
            true => chi_squared_tail(
                least(low, high, |value| distances(value).map(|z| z * z).sum()),
                ranges.len() - 1,
            ),
            false => {
                let z = least(low, high, |value| distances(value).fold(0.0, f64::max));
                2.0 * ranges.len() as f64 * Normal::standard().sf(z)
            }
        })
    };
    let each: Vec<f64> = (0..groups.first()?.len())
        .filter_map(of_intervention)
        .collect();
    let smallest = each.iter().copied().reduce(f64::min)?;
    Some((smallest * each.len() as f64).min(1.0))
}

/// Of a convex function, by ternary search.
fn least(mut low: f64, mut high: f64, function: impl Fn(f64) -> f64) -> f64 {
    let at_ends = function(low).min(function(high));
    for _ in 0..STEPS {
        let third = (high - low) / 3.0;
        match function(low + third) < function(high - third) {
            true => high -= third,
            false => low += third,
        }
    }
    function(low).min(at_ends)
}
