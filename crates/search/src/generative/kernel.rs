//! The maximum mean discrepancy between a model and the data, and how large chance makes it.
//!
//! The kernel is a sum of Gaussians of several widths and a linear one, written as random features
//! (Rahimi and Recht 2007). The data then enter once, as a mean, and a step's cost is linear in its
//! points. Features are weighted by their inverse covariance, so that each way of missing the data
//! counts by how surely the data rule it out.

use std::f64::consts::TAU;

use itertools::Itertools;
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};
use tch::{Device, Tensor};

use super::models::{Values, on};
use crate::learning::sum_over;
use crate::tensors::Tensors;
use causal_bounds_core::Result;
use causal_bounds_core::algebra::matrix::{Matrix, add_scaled, dot};
use causal_bounds_core::algebra::passes;
use causal_bounds_core::control::Control;
use causal_bounds_core::methods::nodes::Nodes;
use causal_bounds_core::random::Stream;

const WAVES: usize = 96;
/// The root mean square length of a wave's frequency, in whitened units. They take turns.
const FREQUENCIES: [f64; 3] = [0.6, 1.0, 1.6];
/// Added to variances before dividing by them.
const VARIABLE_RIDGE: f64 = 0.02;
const FEATURE_RIDGE: f64 = 0.01;
const SPLITS: usize = 200;
/// The slack is this multiple of the distance that chance exceeds one time in twenty, since the
/// networks and the search are themselves inexact.
const ALLOWANCE: f64 = 1.5;
/// The slack is no tighter than this many rows would make it: a search resolves no more.
const MOST_ROWS_RESOLVED: f64 = 5_000.0;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Kernel {
    frequencies: Matrix,
    phases: Matrix,
    /// The features' mean in the data, as a column.
    target: Matrix,
    weights: Matrix,
    /// The squared distance that a model may be from the data.
    pub slack: f64,
}

/// The symmetric matrix that scales variables of this covariance to about unit size.
fn whitener(covariance: &Matrix, ridge: f64) -> Matrix {
    let (variances, axes) = covariance.eigen();
    let factors = variances
        .iter()
        .map(|variance| (variance.max(0.0) + ridge).sqrt().recip());
    (axes.transposed().weighted(&factors.collect_vec())).times(&axes)
}

impl Kernel {
    pub fn new(nodes: &Nodes, rng: &mut Stream, control: &Control) -> Result<Self> {
        let (values, shares) = (&nodes.values, &nodes.sampling.weights);
        let variables = values.rows();
        let frequencies = Matrix::from_fn(WAVES, variables, |wave, _| {
            let length = FREQUENCIES[wave % FREQUENCIES.len()];
            rng.sample::<f64, _>(StandardNormal) * length / (variables as f64).sqrt()
        });
        let covariance = values.to_weighted(shares).cross(values);
        let frequencies = frequencies.times(&whitener(&covariance, VARIABLE_RIDGE));
        let phases = Matrix::from_fn(WAVES, 1, |_, _| rng.random_range(0.0..TAU));
        let features = |points: Matrix| {
            let waves = (frequencies.times(&points).tensor() + phases.tensor()).cos();
            Matrix::stack(&[&Matrix::from_tensor(&waves), &points])
        };

        // The last row holds the mean.
        let size = WAVES + variables;
        let moments = passes::sum(values.columns(), (size + 1, size), control, |sum, rows| {
            let block = features(values.slice(rows.clone()));
            let mut weighted = block.to_weighted(&shares[rows.clone()]);
            weighted.push(&shares[rows]);
            sum.add_at((0, 0), &weighted.cross(&block));
        })?;
        let mean = moments.row(size);
        let covariance = Matrix::from_fn(size, size, |a, b| moments[(a, b)] - mean[a] * mean[b]);
        let weights = whitener(&covariance, FEATURE_RIDGE);

        let mut by_group = Matrix::empty(size);
        for members in &nodes.groups.members {
            let mut sum = vec![0.0; size];
            for rows in members.chunks(512) {
                control.check()?;
                let factors = rows
                    .iter()
                    .map(|&row| shares[row] * nodes.groups.exposure[row]);
                let factors = factors.collect_vec();
                add_scaled(
                    &mut sum,
                    1.0,
                    &features(values.select_columns(rows)).apply(&factors),
                );
                add_scaled(&mut sum, -factors.iter().sum::<f64>(), mean);
            }
            by_group.push(&weights.apply(&sum));
        }
        // Half the gap between two halves of the data errs as much as the mean of the whole does.
        let split = |_| {
            let signs = (0..by_group.rows()).map(|_| if rng.random() { 1.0 } else { -1.0 });
            let gap = by_group.combine(&signs.collect_vec());
            dot(&gap, &gap)
        };
        let distances = (0..SPLITS)
            .map(split)
            .sorted_by(f64::total_cmp)
            .collect_vec();
        let freedom: f64 = weights
            .times(&covariance)
            .times(&weights)
            .diagonal()
            .iter()
            .sum();
        let least = (freedom + 1.645 * (2.0 * freedom).sqrt()) / MOST_ROWS_RESOLVED;
        Ok(Self {
            slack: ALLOWANCE * distances[SPLITS * 19 / 20].max(least),
            target: Matrix::from_points(size, &[mean]),
            frequencies,
            phases,
            weights,
        })
    }

    pub fn on(&self, device: Device) -> Distance {
        let weights = self
            .weights
            .clone()
            .map(|weight| weight / self.slack.sqrt());
        Distance {
            frequencies: on(device, &self.frequencies),
            phases: on(device, &self.phases),
            target: on(device, &self.target),
            weights: on(device, &weights),
        }
    }
}

/// Squared distances from the data, in multiples of the slack.
pub struct Distance {
    frequencies: Tensor,
    phases: Tensor,
    target: Tensor,
    weights: Tensor,
}

impl Distance {
    /// How the mean features of each half of the points miss the data's, `[problems, features, 2]`.
    pub fn gaps(&self, values: &Values) -> Tensor {
        let points = Tensor::cat(values, 1);
        let size = points.size();
        let frequencies = self.frequencies.expand([size[0], -1, -1], false);
        let waves = self.phases.baddbmm(&frequencies, &points, 1, 1).cos();
        let halves = |rows: &Tensor| {
            rows.view([size[0], -1, 2, size[2] / 2])
                .mean_dim(3, false, None)
        };
        Tensor::cat(&[halves(&waves), halves(&points)], 1) - &self.target
    }

    /// `[problems]`. The halves are independent, so their product has no bias from the draws.
    pub fn of(&self, gaps: &Tensor) -> Tensor {
        let halves = self.weights.matmul(gaps).unbind(2);
        sum_over(&(&halves[0] * &halves[1]), 1)
    }
}
