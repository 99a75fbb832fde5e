//! The rows as tensors, and the subsets of them on which models are trained and judged.

use rand::RngExt;
use rand_distr::weighted::WeightedAliasIndex;
use tch::{Device, Kind, Tensor};

use super::program::Program;
use crate::learning::{numbers, sum_over};
use crate::tensors::Tensors;
use causal_bounds_core::random::Stream;
use causal_bounds_core::{Error, Result};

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
    draw: WeightedAliasIndex<f64>,
}

impl Rows {
    pub fn new(program: &Program, device: Device) -> Result<Self> {
        let (latents, features) = (program.latents.tensor(), program.features.tensor());
        // Outlying rows dominate squared gaps, so drawing them more often steadies small batches.
        let size = |values: &Tensor| sum_over(&values.square(), 0) / values.size()[0] + 1.0;
        let importance = numbers(&(size(&latents) * size(&features)));
        let odds = (importance.iter().zip(&program.shares)).map(|(size, share)| size * share);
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
        Ok(Self {
            table: (Tensor::cat(&parts, 0).to_kind(Kind::Float)).to_device(device),
            heights: parts.iter().map(|part| part.size()[0]).collect(),
            support: program.support.clone(),
            shares: program.shares.clone(),
            draw: WeightedAliasIndex::new(odds.collect()).map_err(Error::internal)?,
            importance,
        })
    }

    pub fn all(&self) -> Points {
        self.gather(self.shares.iter().copied().enumerate())
    }

    /// `count` fresh rows, or all the rows when there are no more than that.
    pub fn sample(&self, count: usize, rng: &mut Stream) -> Points {
        if self.shares.len() <= count {
            return self.all();
        }
        let rows = (0..count).map(|_| rng.sample(&self.draw));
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
