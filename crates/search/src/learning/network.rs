//! Multilayer perceptrons: one as plain data, and many of one shape as a stack of tensors.

use itertools::Itertools;
use rand::RngExt;
use serde::{Deserialize, Serialize};
use tch::{Device, Kind, Tensor};

use super::numbers;
use causal_bounds_core::random::Stream;

/// A network with ReLU between its layers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Mlp {
    /// Inputs, hidden layers, outputs.
    sizes: Vec<usize>,
    /// Each layer's matrix, then its biases.
    weights: Vec<f64>,
}

impl Mlp {
    /// Weights that keep the signal's size, drawn in Rust since libtorch's generator is global.
    pub fn random(sizes: &[usize], rng: &mut Stream) -> Self {
        let mut weights = Vec::new();
        for (&inputs, &outputs) in sizes.iter().tuple_windows() {
            let reach = (3.0 / inputs as f64).sqrt();
            weights.extend((0..inputs * outputs).map(|_| rng.random_range(-reach..reach)));
            weights.extend((0..outputs).map(|_| rng.random_range(-0.5..0.5)));
        }
        Self {
            sizes: sizes.to_vec(),
            weights,
        }
    }

    /// The same network with its output multiplied by `factor`.
    pub fn scaled(mut self, factor: f64) -> Self {
        let last = (self.sizes.iter().tuple_windows().last())
            .map_or(0, |(inputs, outputs)| (inputs + 1) * outputs);
        (self.weights.iter_mut().rev().take(last)).for_each(|weight| *weight *= factor);
        self
    }

    pub fn outputs(&self) -> usize {
        self.sizes[self.sizes.len() - 1]
    }

    /// A stack of this network alone.
    pub fn on(&self, kind: Kind, device: Device) -> Stack {
        Stack::new(std::slice::from_ref(self), kind, device)
    }
}

/// Networks of one shape, evaluated and trained together.
#[derive(Debug)]
pub struct Stack {
    sizes: Vec<usize>,
    /// `[problems, weights]`, so that an optimiser's step is a few calls whatever the depth.
    flat: Tensor,
    /// Each layer's matrix and biases: leaves of the gradient that share memory with `flat`.
    parts: Vec<Tensor>,
    /// What an optimiser multiplies its rate by.
    pub pace: f64,
}

impl Stack {
    /// # Panics
    /// When there is no network.
    pub fn new(networks: &[Mlp], kind: Kind, device: Device) -> Self {
        let weights: Vec<f64> = (networks.iter().flat_map(|n| &n.weights).copied()).collect();
        let flat = Tensor::from_slice(&weights).view([networks.len() as i64, -1]);
        Self::over(&networks[0].sizes, flat.to_kind(kind).to_device(device))
    }

    fn over(sizes: &[usize], flat: Tensor) -> Self {
        let mut start = 0;
        let mut part = |rows: usize, columns: usize| {
            let (rows, columns) = (rows as i64, columns as i64);
            let slice = flat.narrow(1, start, rows * columns);
            start += rows * columns;
            let view = slice.view([-1, rows, columns]);
            view.detach().set_requires_grad(true)
        };
        let parts = (sizes.iter().tuple_windows())
            .flat_map(|(&inputs, &outputs)| [part(outputs, inputs), part(outputs, 1)])
            .collect();
        Self {
            sizes: sizes.to_vec(),
            flat,
            parts,
            pace: 1.0,
        }
    }

    pub fn problems(&self) -> usize {
        self.flat.size()[0] as usize
    }

    /// The networks as they now stand.
    pub fn networks(&self) -> Vec<Mlp> {
        let network = |flat: Tensor| Mlp {
            sizes: self.sizes.clone(),
            weights: numbers(&flat),
        };
        self.flat.unbind(0).into_iter().map(network).collect()
    }

    /// A copy of the chosen problems.
    pub fn select(&self, problems: &[usize]) -> Self {
        let index: Vec<i64> = problems.iter().map(|&problem| problem as i64).collect();
        let index = Tensor::from_slice(&index).to_device(self.flat.device());
        Self::over(&self.sizes, self.flat.index_select(0, &index)).paced(self.pace)
    }

    pub fn paced(self, pace: f64) -> Self {
        Self { pace, ..self }
    }

    /// The weights, `[problems, weights]`. Writing to this tensor changes the networks.
    pub fn weights(&self) -> Tensor {
        self.flat.shallow_clone()
    }

    pub(super) fn parts(&self) -> &[Tensor] {
        &self.parts
    }

    /// Maps `[problems, inputs, points]` to `[problems, outputs, points]`.
    /// `[inputs, points]` gives every network the same points.
    pub fn apply(&self, input: &Tensor) -> Tensor {
        self.layer(self.sizes.len() - 2, &self.last_hidden(input))
    }

    /// The activations that the last layer combines.
    pub fn last_hidden(&self, input: &Tensor) -> Tensor {
        let input = input.expand([self.problems() as i64, -1, -1], false);
        (0..self.sizes.len() - 2).fold(input, |units, layer| self.layer(layer, &units).relu_())
    }

    /// Shifts each hidden unit's input to a mean of zero over these points, so that none starts dead.
    pub fn centre(&self, input: &Tensor) {
        let _guard = tch::no_grad_guard();
        let mut units = input.expand([self.problems() as i64, -1, -1], false);
        for layer in 0..self.sizes.len() - 2 {
            let inputs = self.layer(layer, &units);
            let means = inputs.mean_dim(2, true, None);
            let _ = self.parts[2 * layer + 1].shallow_clone().g_sub_(&means);
            units = (inputs - means).relu_();
        }
    }

    fn layer(&self, layer: usize, input: &Tensor) -> Tensor {
        self.parts[2 * layer + 1].baddbmm(&self.parts[2 * layer], input, 1, 1)
    }
}
