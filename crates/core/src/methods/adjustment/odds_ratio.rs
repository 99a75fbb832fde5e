//! Tan's marginal sensitivity model, in the sharp form of Dorn, Guo and Kallus (2024).
//!
//! If a hidden cause moves the odds of an arm by at most Λ, those outside the arm would have had a mean
//! above its own by at most (1 − 1/Λ)·E[Q − Y + (Λ + 1)·max(Y − Q, 0)], where Q is the outcome's
//! conditional quantile at Λ/(Λ + 1). Any other Q gives a wider bound, so a poor fit costs only width.

use itertools::{Itertools, izip};

use super::Data;
use super::arms::{Arm, Weighting};
use crate::Result;
use crate::algebra::matrix::dot;
use crate::data::study::quantiles;
use crate::regression::score::{Score, Span};

pub fn bounds(data: &Data, arm: &Arm, weighting: &Weighting, ratio: f64) -> Result<Span> {
    let plain = data.bounded_mean(&arm.outcome, weighting, data.range);
    let own = izip!(&weighting.known, &arm.is_in)
        .map(|(known, &is_in)| known * f64::from(is_in))
        .collect_vec();
    let less_own = |all: &Vec<f64>| izip!(all, &own).map(|(all, own)| all - own).collect_vec();
    let others = Weighting {
        members: weighting.members.clone(),
        known: less_own(&weighting.known),
        k: weighting.k.iter().map(less_own).collect(),
    };
    if dot(&others.known, &data.sampling.weights) <= 0.0 {
        return Ok(plain);
    }
    let quantile = Quantiles::of(data, arm)?;
    let shift = |side: f64| -> Result<Score> {
        let cuts = quantile.at(0.5 + side * (ratio / (ratio + 1.0) - 0.5));
        let excess = |(y, cut): (&f64, f64)| {
            let beyond = side * (y - cut);
            (1.0 - ratio.recip()) * ((ratio + 1.0) * beyond.max(0.0) - beyond)
        };
        let excesses = data.outcome.iter().zip(cuts).map(excess).collect_vec();
        let mut shift = data.known_mean(&data.regression(arm, &excesses)?, &others);
        shift.k.fill(0.0);
        Ok(shift)
    };
    Ok(Span {
        lower: plain.lower.plus(-1.0, &shift(-1.0)?),
        upper: plain.upper.plus(1.0, &shift(1.0)?),
    })
}

/// Conditional quantiles: exact for an outcome of two values, and otherwise by a learned location and scale.
struct Quantiles<'a> {
    data: &'a Data<'a>,
    means: &'a [f64],
    scales: Vec<f64>,
    /// The arm's residuals over their scales, and their shares of it.
    noise: (Vec<f64>, Vec<f64>),
}

impl<'a> Quantiles<'a> {
    fn of(data: &'a Data, arm: &'a Arm) -> Result<Self> {
        let means = &arm.outcome.fitted[0];
        let sizes = izip!(&data.outcome, means)
            .map(|(y, mean)| (y - mean).abs())
            .collect_vec();
        let scales = data
            .learners
            .predict(&sizes, Some(&arm.is_in), data.control)?
            .full;
        let rows = || arm.is_in.iter().positions(|&is_in| is_in);
        let weights = &data.sampling.weights;
        let total: f64 = rows().map(|row| weights[row]).sum();
        let standard = |row: usize| {
            if scales[row] > 0.0 {
                (data.outcome[row] - means[row]) / scales[row]
            } else {
                0.0
            }
        };
        let noise = rows()
            .map(|row| (standard(row), weights[row] / total))
            .unzip();
        Ok(Self {
            data,
            means,
            scales,
            noise,
        })
    }

    fn at(&self, share: f64) -> Vec<f64> {
        let [least, greatest] = self.data.observed_range;
        if self.data.is_two_valued {
            let of_mean = |mean: &f64| {
                if (greatest - mean) / (greatest - least) >= share {
                    least
                } else {
                    greatest
                }
            };
            return self.means.iter().map(of_mean).collect();
        }
        let standard = quantiles(&self.noise.0, &self.noise.1, &[share])[0];
        izip!(self.means, &self.scales)
            .map(|(mean, scale)| (mean + scale * standard).clamp(least, greatest))
            .collect()
    }
}
