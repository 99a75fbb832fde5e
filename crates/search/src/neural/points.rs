//! The rows as tensors, and the subsets of them on which models are trained and judged.

use std::cmp::Ordering::Equal;

use itertools::Itertools;
use rand::RngExt;
use tch::{Device, Kind, Tensor};

use super::program::Program;
use crate::learning::{numbers, sum_over};
use crate::tensors::Tensors;
use causal_bounds_core::algebra::matrix::dot;
use causal_bounds_core::random::Stream;

/// Rows are put in order of their first variable, in bands this many to a standard deviation, and then of their second.
const BANDS: f64 = 3.0;

/// The support points, followed by rows whose weighted sums estimate means over the population.
/// Every tensor's last dimension runs over these points.
pub struct Points {
    /// Their row numbers.
    pub rows: Tensor,
    /// Zero at the support points; the rest add up to 1.
    pub weights: Tensor,
    pub latents: Tensor,
    pub strata: Tensor,
    pub central: Tensor,
    pub causes: Tensor,
    /// ψ at the causes.
    pub features: Tensor,
    /// μ of the model from which searches start.
    pub start: Tensor,
    /// For each moment, that model's value less the data's.
    pub gaps: Tensor,
    /// That model's variance, when the variance is a moment.
    pub start_variance: Tensor,
}

/// Every row of a program, on the device.
pub struct Rows {
    /// The fields of [`Points`] from `latents` on, so that one call gathers them all.
    table: Tensor,
    heights: Vec<i64>,
    support: Vec<i64>,
    shares: Vec<f64>,
    importance: Vec<f64>,
    /// Each row, beside the chance of drawing it or one before. Neighbours are alike.
    draw: Vec<(usize, f64)>,
}

impl Rows {
    pub fn new(program: &Program, device: Device) -> Self {
        let (latents, features) = (program.latents.tensor(), program.features.tensor());
        // Outlying rows dominate squared gaps, so drawing them more often steadies small batches.
        let size = |values: &Tensor| sum_over(&values.square(), 0) / values.size()[0] + 1.0;
        let importance = numbers(&(size(&latents) * size(&features)));
        let mut variables = program.latents.each_row().chain(program.causes.each_row());
        let (first, second) = variables
            .next_tuple()
            .expect("there is a latent and a cause");
        let place = |row: usize| ((BANDS * first[row]).floor(), second[row]);
        let order = (0..importance.len())
            .sorted_by(|&a, &b| place(a).partial_cmp(&place(b)).unwrap_or(Equal));
        let (total, mut so_far) = (dot(&importance, &program.shares), 0.0);
        let draw = order.map(|row| {
            so_far += importance[row] * program.shares[row] / total;
            (row, so_far)
        });
        let parts = [
            latents,
            program.strata.tensor(),
            program.central.tensor(),
            program.causes.tensor(),
            features,
            program.start.tensor(),
            program.gaps.tensor(),
            program.start_variance.tensor(),
        ];
        Self {
            table: (Tensor::cat(&parts, 0).to_kind(Kind::Float)).to_device(device),
            heights: parts.iter().map(|part| part.size()[0]).collect(),
            support: program.support.clone(),
            shares: program.shares.clone(),
            draw: draw.collect(),
            importance,
        }
    }

    pub fn all(&self) -> Points {
        self.gather(self.shares.iter().copied().enumerate())
    }

    /// A fresh row from each of `count` strata, or all the rows when there are no more than that.
    pub fn sample(&self, count: usize, rng: &mut Stream) -> Points {
        if self.shares.len() <= count {
            return self.all();
        }
        let rows = (0..count).map(|stratum| {
            let chance = (stratum as f64 + rng.random::<f64>()) / count as f64;
            let place = self.draw.partition_point(|&(_, so_far)| so_far < chance);
            self.draw[place.min(self.draw.len() - 1)].0
        });
        self.gather(rows.map(|row| (row, self.importance[row].recip())))
    }

    fn gather(&self, weighted_rows: impl Iterator<Item = (usize, f64)>) -> Points {
        let support = self.support.iter().map(|&row| (row, 0.0));
        let (rows, weights): (Vec<i64>, Vec<f64>) = support
            .chain(weighted_rows.map(|(row, weight)| (row as i64, weight)))
            .unzip();
        let total: f64 = weights.iter().sum();
        let weights: Vec<f32> = weights.iter().map(|w| (w / total) as f32).collect();
        let rows = Tensor::from_slice(&rows).to_device(self.table.device());
        let parts = (self.table.index_select(1, &rows)).split_with_sizes(&self.heights, 0);
        let [
            latents,
            strata,
            central,
            causes,
            features,
            start,
            gaps,
            start_variance,
        ] = parts.try_into().expect("the table has eight parts");
        Points {
            weights: Tensor::from_slice(&weights).to_device(self.table.device()),
            rows,
            latents,
            strata,
            central,
            causes,
            features,
            start,
            gaps,
            start_variance,
        }
    }
}
