//! Rounds of descent on fresh batches of rows, with the constraints' multipliers.

use tch::{Device, Tensor};

use super::constraints::Constraints;
use super::models::{Models, Reading};
use super::points::Rows;
use crate::learning::{Descent, Lagrangian};
use causal_bounds_core::Result;
use causal_bounds_core::control::Control;
use causal_bounds_core::random::Stream;

/// Adam's first rate. The paper's is 0.001, and takes several times as many steps to go as far.
const RATE: f64 = 0.035;
/// Fresh rows in each step.
pub const BATCH: usize = 128;

pub struct Rounds {
    pub descent: Descent<Models>,
    pub rate: f64,
    lagrangians: Vec<Lagrangian>,
    batches: Stream,
}

impl Rounds {
    pub fn new(models: Models, constraints: &Constraints, batches: Stream, device: Device) -> Self {
        let average = models.copy();
        Self {
            descent: Descent::new(models, average, device),
            rate: RATE,
            lagrangians: constraints.penalties().map(Lagrangian::new).collect(),
            batches,
        }
    }

    /// Takes `steps` down `objective` plus the constraints' cost, then updates the multipliers.
    pub fn next(
        &mut self,
        rows: &Rows,
        constraints: &Constraints,
        steps: usize,
        control: &Control,
        objective: impl Fn(&Models, &Reading) -> Option<Tensor>,
    ) -> Result<()> {
        let mut history: Vec<Vec<Tensor>> = self.lagrangians.iter().map(|_| Vec::new()).collect();
        self.descent.round(steps, self.rate, control, |models| {
            let points = rows.sample(BATCH, &mut self.batches);
            let reading = models.read(&points);
            let excesses = constraints.excesses(models, &reading, None);
            for (history, excess) in history.iter_mut().zip(&excesses) {
                history.push(excess.detach());
            }
            let costs = (self.lagrangians.iter().zip(&excesses)).map(|(l, excess)| l.cost(excess));
            let terms = costs.chain(objective(models, &reading));
            terms.reduce(|a, b| a + b).expect("there is a constraint")
        })?;
        for (lagrangian, history) in self.lagrangians.iter_mut().zip(history) {
            lagrangian.update(&Tensor::stack(&history, 0).mean_dim(0, false, None));
        }
        Ok(())
    }
}
