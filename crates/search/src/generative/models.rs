//! A stack of generative models of one graph, and the noise that drives them.

use itertools::Itertools;
use rand::RngExt;
use rand_distr::StandardNormal;
use tch::{Device, Kind, Tensor};

use super::layout::{Layout, Mechanism};
use crate::learning::{Mlp, Stack, Stacked};
use crate::tensors::Tensors;
use causal_bounds_core::algebra::matrix::Matrix;
use causal_bounds_core::random::Stream;

pub fn on(device: Device, matrix: &Matrix) -> Tensor {
    matrix.tensor().to_kind(Kind::Float).to_device(device)
}

/// `[noise rows, count]`: the copied variables of random columns of `rows`, then fresh noise.
pub fn noise(
    layout: &Layout,
    rows: &Matrix,
    count: usize,
    rng: &mut Stream,
    device: Device,
) -> Tensor {
    let chosen = (0..count)
        .map(|_| rng.random_range(0..rows.columns()))
        .collect_vec();
    let choosing = (layout.mechanisms.iter()).filter(|mechanism| mechanism.levels.is_some());
    let choosing = choosing.flat_map(|m| m.base.clone()).collect_vec();
    let draw = |row: usize, column: usize| match row {
        _ if row < rows.rows() => rows[(row, chosen[column])],
        // Gumbel noise: the largest of logits plus these is a draw from their softmax.
        _ if choosing.contains(&row) => -(-rng.random_range(1e-12..1.0_f64).ln()).ln(),
        _ => rng.sample(StandardNormal),
    };
    on(device, &Matrix::from_fn(layout.noise_rows, count, draw))
}

pub struct Models<'a> {
    layout: &'a Layout,
    /// One for each mechanism.
    pub stacks: Vec<Stack>,
    /// For each mechanism, the rows of the noise that it reads, and its levels.
    constants: Vec<(Tensor, Option<Tensor>)>,
}

/// Each variable, `[problems, 1, points]`.
pub type Values = Vec<Tensor>;

impl Stacked for Models<'_> {
    fn stacks(&self) -> impl Iterator<Item = &Stack> {
        self.stacks.iter()
    }
}

impl<'a> Models<'a> {
    /// `problems` copies of one model, which has a network for each mechanism.
    pub fn new(layout: &'a Layout, networks: &[Mlp], problems: usize, device: Device) -> Self {
        let stack =
            |network: &Mlp| Stack::new(&vec![network.clone(); problems], Kind::Float, device);
        let constants = |mechanism: &Mechanism| {
            let levels = mechanism.levels.as_ref().map(|table| on(device, table));
            (
                Tensor::from_slice(&mechanism.noise).to_device(device),
                levels,
            )
        };
        Self {
            layout,
            stacks: networks.iter().map(stack).collect(),
            constants: layout.mechanisms.iter().map(constants).collect(),
        }
    }

    fn for_all(&self, rows: &Tensor) -> Tensor {
        rows.expand([self.stacks[0].problems() as i64, -1, -1], false)
    }

    /// The variables as they arise with no intervention.
    pub fn natural(&self, noise: &Tensor) -> Values {
        let mut values = (0..self.layout.variables)
            .map(|_| Tensor::new())
            .collect_vec();
        for (row, &variable) in self.layout.copied.iter().enumerate() {
            values[variable] = self.for_all(&noise.narrow(0, row as i64, 1));
        }
        (0..self.stacks.len()).for_each(|index| self.generate(index, noise, &mut values));
        values
    }

    /// The outcome, `[problems, 1, points]`, of the same individuals when the `treated` variables
    /// are set to `settings`, `[problems, treated, 1]`.
    pub fn outcome(
        &self,
        noise: &Tensor,
        natural: &Values,
        treated: &[usize],
        settings: &Tensor,
    ) -> Tensor {
        let mut values = natural.iter().map(Tensor::shallow_clone).collect_vec();
        let settings = settings.expand([-1, -1, noise.size()[1]], false);
        for (&variable, setting) in treated.iter().zip(settings.split(1, 1)) {
            values[variable] = setting;
        }
        for index in self.layout.mechanisms.iter().positions(|m| m.is_affected) {
            self.generate(index, noise, &mut values);
        }
        values.swap_remove(self.layout.outcome)
    }

    fn generate(&self, index: usize, noise: &Tensor, values: &mut Values) {
        let (mechanism, (rows, levels)) = (&self.layout.mechanisms[index], &self.constants[index]);
        let read = self.for_all(&noise.index_select(0, rows));
        let parents = mechanism.parents.iter().map(|&parent| &values[parent]);
        let output =
            self.stacks[index].apply(&Tensor::cat(&parents.chain([&read]).collect_vec(), 1));
        let base = noise.narrow(0, mechanism.base.start as i64, mechanism.base.len() as i64);
        let own = match levels {
            None => {
                let parts = output.split(1, 1);
                let scale = (&parts[1] - 1.0).softplus();
                let (least, greatest) = mechanism.range;
                vec![parts[0].addcmul(&scale, &base).clamp(least, greatest)]
            }
            Some(levels) => {
                // The value is one level exactly, and the gradient is that of the softmax.
                let scores = output + base;
                let soft = scores.softmax(1, None);
                let hard = soft
                    .zeros_like()
                    .scatter_value_(1, &scores.argmax(1, true), 1.0);
                levels.matmul(&(hard - soft.detach() + soft)).split(1, 1)
            }
        };
        mechanism
            .span
            .clone()
            .zip(own)
            .for_each(|(variable, own)| values[variable] = own);
    }
}
