//! The inner loop of both searches: Adam's steps on a stack of models, and their running average.

use tch::{Device, Tensor};

use super::{Adam, Stack};
use causal_bounds_core::Result;
use causal_bounds_core::control::Control;

/// The running average of the weights reaches back about this many steps.
const AVERAGED_STEPS: f32 = 20.0;

/// Models whose networks are stacked, one for each problem.
pub trait Stacked {
    fn stacks(&self) -> impl Iterator<Item = &Stack>;

    /// Moves each model's weights a `share` of the way to its twin's in `other`, `[problems, 1]` or `[]`.
    fn approach(&self, other: &Self, share: &Tensor) {
        for (own, other) in self.stacks().zip(other.stacks()) {
            let _ = own.weights().lerp_tensor_(&other.weights(), share);
        }
    }
}

pub struct Descent<M> {
    models: M,
    /// The models with their weights averaged over recent steps, which removes most of the
    /// batches' noise. These are the ones that are judged.
    pub average: M,
    adam: Adam,
    newest_share: Tensor,
}

impl<M: Stacked> Descent<M> {
    /// `average` starts as a copy of `models`.
    pub fn new(models: M, average: M, device: Device) -> Self {
        Self {
            adam: Adam::new(models.stacks()),
            newest_share: Tensor::from(AVERAGED_STEPS.recip()).to_device(device),
            models,
            average,
        }
    }

    /// Takes `steps` down `loss`, which draws its own batch. Multipliers are updated between rounds.
    pub fn round(
        &mut self,
        steps: usize,
        rate: f64,
        control: &Control,
        mut loss: impl FnMut(&M) -> Tensor,
    ) -> Result<()> {
        for _ in 0..steps {
            control.check()?;
            self.adam.step(&loss(&self.models), rate);
            self.average.approach(&self.models, &self.newest_share);
        }
        Ok(())
    }
}
