//! The Adam optimiser of Kingma and Ba (2015), over stacked networks.

use tch::Tensor;

use super::Stack;

const GRADIENT_MEMORY: f64 = 0.9;
const SQUARE_MEMORY: f64 = 0.97;
/// Added to each gradient, so that a dead unit's averages never decay into denormal numbers,
/// on which arithmetic is very slow.
const DENORMAL_GUARD: f64 = 1e-15;

/// Trains the stacks that it was made with, in place.
#[derive(Debug)]
pub struct Adam {
    weights: Vec<Tensor>,
    paces: Vec<f64>,
    parts: Vec<Tensor>,
    mean: Tensor,
    mean_square: Tensor,
    steps: i32,
}

impl Adam {
    /// The stacks must hold the same number of problems.
    pub fn new<'a>(stacks: impl IntoIterator<Item = &'a Stack>) -> Self {
        let stacks: Vec<&Stack> = stacks.into_iter().collect();
        let weights: Vec<Tensor> = stacks.iter().map(|stack| stack.weights()).collect();
        let parts = stacks.iter().flat_map(|stack| stack.parts());
        let mean = Tensor::cat(&weights, 1).zeros_like();
        Self {
            parts: parts.map(Tensor::shallow_clone).collect(),
            mean_square: mean.zeros_like(),
            mean,
            weights,
            paces: stacks.iter().map(|stack| stack.pace).collect(),
            steps: 0,
        }
    }

    /// The gradient of the sum of `loss`, `[problems, weights]`. The loss must use every stack.
    pub fn gradient(&self, loss: &Tensor) -> Tensor {
        let parts = Tensor::run_backward(&[loss.sum(None)], &self.parts, false, false);
        let flat: Vec<Tensor> = parts.iter().map(|part| part.flatten(1, 2)).collect();
        Tensor::cat(&flat, 1)
    }

    /// One step down the sum of `loss`.
    pub fn step(&mut self, loss: &Tensor, rate: f64) {
        let mut gradient = self.gradient(loss);
        gradient += DENORMAL_GUARD;
        self.steps += 1;
        let _ = self.mean.lerp_(&gradient, 1.0 - GRADIENT_MEMORY);
        let _ = (self.mean_square).lerp_(&gradient.square_(), 1.0 - SQUARE_MEMORY);
        let warmed = |memory: f64| 1.0 - memory.powi(self.steps);
        let size = rate * warmed(SQUARE_MEMORY).sqrt() / warmed(GRADIENT_MEMORY);
        let mut spread = self.mean_square.sqrt();
        spread += 1e-8;
        let change = &self.mean / spread;
        let mut start = 0;
        for (weights, pace) in self.weights.iter_mut().zip(&self.paces) {
            let count = weights.size()[1];
            *weights -= change.narrow(1, start, count) * (size * pace);
            start += count;
        }
    }
}
