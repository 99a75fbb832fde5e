//! The augmented Lagrangian's loop over a stack of models.

use tch::{Device, Tensor};

use super::constraints::Constraints;
use super::models::{Models, Reading};
use super::points::Rows;
use crate::learning::{Adam, Lagrangian};
use causal_bounds_core::Result;
use causal_bounds_core::control::Control;
use causal_bounds_core::random::Stream;

/// Adam's first rate. The paper's is 0.001, and takes several times as many steps to go as far.
const RATE: f64 = 0.02;
/// Fresh rows in each step.
pub const BATCH: usize = 128;
/// The running average of the weights reaches back about this many steps.
const AVERAGED_STEPS: f32 = 20.0;

pub struct Descent {
    models: Models,
    /// The models with their weights averaged over recent steps, which removes most of the
    /// batches' noise. These are the ones that are judged.
    pub average: Models,
    pub rate: f64,
    adam: Adam,
    lagrangians: Vec<Lagrangian>,
    batches: Stream,
    newest_share: Tensor,
}

impl Descent {
    pub fn new(models: Models, constraints: &Constraints, batches: Stream, device: Device) -> Self {
        Self {
            average: models.copy(),
            rate: RATE,
            adam: Adam::new(models.stacks()),
            lagrangians: constraints.penalties().map(Lagrangian::new).collect(),
            newest_share: Tensor::from(AVERAGED_STEPS.recip()).to_device(device),
            models,
            batches,
        }
    }

    /// Takes `steps` down `objective` plus the constraints' cost, then updates the multipliers.
    pub fn round(
        &mut self,
        rows: &Rows,
        constraints: &Constraints,
        steps: usize,
        control: &Control,
        objective: impl Fn(&Models, &Reading) -> Option<Tensor>,
    ) -> Result<()> {
        let mut history: Vec<Vec<Tensor>> = self.lagrangians.iter().map(|_| Vec::new()).collect();
        for _ in 0..steps {
            control.check()?;
            let points = rows.sample(BATCH, &mut self.batches);
            let reading = self.models.read(&points);
            let excesses = constraints.excesses(&self.models, &reading, None);
            let costs = (self.lagrangians.iter().zip(&excesses)).map(|(l, excess)| l.cost(excess));
            let terms = costs.chain(objective(&self.models, &reading));
            let loss = terms.reduce(|a, b| a + b).expect("there is a constraint");
            self.adam.step(&loss, self.rate);
            self.average.approach(&self.models, &self.newest_share);
            for (history, excess) in history.iter_mut().zip(excesses) {
                history.push(excess.detach());
            }
        }
        for (lagrangian, history) in self.lagrangians.iter_mut().zip(history) {
            lagrangian.update(&Tensor::stack(&history, 0).mean_dim(0, false, None));
        }
        Ok(())
    }
}
