//! Whether two arms look alike, before and after weighting.

use itertools::{Itertools, izip};

use super::Data;
use super::arms::{Arm, Weighting, indicator};
use crate::Result;
use crate::algebra::matrix::dot;
use crate::data::table::Values;
use crate::notes::{Balance, PropensityBin};

const BINS: usize = 20;

/// The chance of the first arm, among its own rows and among the others.
pub fn propensities(data: &Data, arm: &Arm) -> Vec<PropensityBin> {
    let mut shares = [[0.0; 2]; BINS];
    for (chance, &is_in, weight) in izip!(&arm.chances[0], &arm.is_in, &data.sampling.weights) {
        shares[((chance * BINS as f64) as usize).min(BINS - 1)][usize::from(is_in)] += weight;
    }
    let edge = |bin: usize| bin as f64 / BINS as f64;
    let bin = |(bin, [others, taking]): (usize, [f64; 2])| PropensityBin {
        from: edge(bin),
        to: edge(bin + 1),
        taking,
        others,
    };
    shares.into_iter().enumerate().map(bin).collect()
}

/// Standardised mean differences, the largest first. A column of labels shows its worst label.
pub fn of(data: &Data, arms: [(&Arm, &Weighting); 2]) -> Result<Vec<Balance>> {
    let shares = |members: &[f64]| {
        let total = dot(members, &data.sampling.weights);
        (total > 0.0).then(|| {
            izip!(members, &data.sampling.weights)
                .map(|(member, weight)| member * weight / total)
                .collect_vec()
        })
    };
    let before = arms.map(|(arm, _)| shares(&indicator(&arm.is_in)));
    let after = arms.map(|(_, weighting)| shares(&weighting.k[0]));
    let ([Some(a), Some(b)], [Some(c), Some(d)]) = (before, after) else {
        return Ok(Vec::new());
    };
    let mut all = Vec::new();
    for name in &data.study.request.covariates {
        // For each number or label: its mean under each weighting, and its variance in each arm.
        let moments: Vec<([f64; 4], [f64; 2])> = match &data.study.column(name)?.values {
            Values::Numbers(numbers) => {
                let means = [&a, &b, &c, &d].map(|shares| dot(numbers, shares));
                let variance = |shares: &[f64], mean: f64| {
                    izip!(numbers, shares)
                        .map(|(x, share)| share * (x - mean).powi(2))
                        .sum()
                };
                vec![(means, [variance(&a, means[0]), variance(&b, means[1])])]
            }
            Values::Labels { codes, labels } => {
                let mut means = vec![[0.0; 4]; labels.len()];
                for (weighting, shares) in [&a, &b, &c, &d].into_iter().enumerate() {
                    izip!(codes, shares)
                        .for_each(|(&code, share)| means[code as usize][weighting] += share);
                }
                means
                    .into_iter()
                    .map(|means| (means, [0, 1].map(|arm| means[arm] * (1.0 - means[arm]))))
                    .collect()
            }
        };
        let worst = |first: usize| {
            let varying = moments
                .iter()
                .filter(|(means, [a, b])| a + b > 1e-20 * means[0] * means[0]);
            let differences = varying.map(|(means, [a, b])| {
                (means[first] - means[first + 1]).abs() / ((a + b) / 2.0).sqrt()
            });
            differences.reduce(f64::max)
        };
        all.extend(worst(0).zip(worst(2)).map(|(before, after)| Balance {
            covariate: name.clone(),
            before,
            after,
        }));
    }
    all.sort_by(|a, b| b.before.total_cmp(&a.before));
    Ok(all)
}
