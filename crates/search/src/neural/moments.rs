//! The data's conditional mean and variance, which models must match, and the Σ that fits best.

use tch::{Device, Kind, Tensor};

use super::models::{factor_at, variance_along};
use crate::learning::{Mlp, Schedule, fit, in_blocks};
use crate::runtime::torch_device;
use causal_bounds_core::Result;
use causal_bounds_core::control::Control;
use causal_bounds_core::random::Stream;

const FACTOR_HIDDEN: usize = 32;
const SCHEDULE: Schedule = Schedule {
    batch: 256,
    rate: 0.005,
    most_steps: 500,
    least_gain: 0.002,
};
/// The least variance, as a share of the mean one.
const FLOOR: f64 = 1e-3;

/// The normal deviance, whose mean is least at the true variance whatever the law.
fn deviance(squares: &Tensor, variance: &Tensor) -> Tensor {
    let variance = variance + FLOOR;
    squares / &variance + variance.log()
}

/// What the best fit leaves over, scaled to a mean square of 1 for training.
pub struct Residuals<'a> {
    scaled: Tensor,
    scale: f64,
    shares: &'a [f64],
    device: Device,
    control: &'a Control,
}

impl<'a> Residuals<'a> {
    pub fn new(residuals: &[f64], shares: &'a [f64], control: &'a Control) -> Result<Self> {
        let device = torch_device(control.device)?;
        let residuals = Tensor::from_slice(residuals);
        let square = residuals.square().dot(&Tensor::from_slice(shares));
        let scale = square.double_value(&[]).sqrt().max(1e-9);
        Ok(Self {
            scaled: (residuals / scale).to_kind(Kind::Float).to_device(device),
            scale,
            shares,
            device,
            control,
        })
    }

    fn place(&self, tensor: &Tensor) -> Tensor {
        tensor.to_kind(Kind::Float).to_device(self.device)
    }

    fn fetch(&self, tensor: Tensor, power: i32) -> Tensor {
        tensor.to_device(Device::Cpu).to_kind(Kind::Double) * self.scale.powi(power)
    }

    /// Their mean and variance at each row, given everything in `observed`. The mean is the part
    /// of the outcome's that the best fit misses. Regressing the variance, and not the second
    /// moment, keeps the two from contradicting each other.
    pub fn moments(&self, observed: &Tensor, rng: &mut Stream) -> Result<(Tensor, Tensor)> {
        let observed = self.place(observed);
        let sizes = [observed.size()[0] as usize, 64, 32, 16, 2];
        let stack = Mlp::random(&sizes, rng)
            .scaled(0.0)
            .on(Kind::Float, self.device);
        let predict = |input: &Tensor| {
            let outputs = stack.apply(input).squeeze_dim(0).unbind(0);
            let variance = (&outputs[1] + 1.0).square();
            (outputs[0].shallow_clone(), variance)
        };
        fit(&stack, self.shares, SCHEDULE, rng, self.control, |rows| {
            let (mean, variance) = predict(&observed.index_select(1, rows));
            let squares = (self.scaled.take(rows) - mean).square();
            deviance(&squares.detach(), &variance) + squares
        })?;
        let both = in_blocks(&observed, |block| {
            Tensor::stack(&<[_; 2]>::from(predict(block)), 0)
        });
        Ok((self.fetch(both.get(0), 1), self.fetch(both.get(1), 2)))
    }

    /// The network for L that makes ψᵀ L Lᵀ ψ fit their variance, and that variance at each row.
    pub fn factor(
        &self,
        latents: &Tensor,
        features: &Tensor,
        rng: &mut Stream,
    ) -> Result<(Mlp, Tensor)> {
        let (latents, features) = (self.place(latents), self.place(features));
        let (inputs, size) = (latents.size()[0] as usize, features.size()[0] as usize);
        let sizes = [inputs, FACTOR_HIDDEN, FACTOR_HIDDEN, size * size];
        let network = Mlp::random(&sizes, rng).scaled(1.0 / size as f64);
        let stack = network.on(Kind::Float, self.device);
        let variance = |latents: &Tensor, features: &Tensor| {
            variance_along(&factor_at(&stack, latents), features).squeeze_dim(0)
        };
        fit(&stack, self.shares, SCHEDULE, rng, self.control, |rows| {
            let at = |values: &Tensor| values.index_select(-1, rows);
            deviance(
                &at(&self.scaled).square(),
                &variance(&at(&latents), &at(&features)),
            )
        })?;
        let _guard = tch::no_grad_guard();
        let fitted = self.fetch(variance(&latents, &features), 2);
        Ok((stack.networks().remove(0).scaled(self.scale), fitted))
    }
}
