//! What every search of a job shares, and the loop that moves models.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tch::{Device, Tensor};

use super::kernel::{Distance, Kernel};
use super::layout::Layout;
use super::models::{self, Models, Values};
use crate::learning::{Descent, Mlp, numbers};
use crate::runtime::torch_device;
use causal_bounds_core::Result;
use causal_bounds_core::algebra::matrix::Matrix;
use causal_bounds_core::control::Control;
use causal_bounds_core::data::variables::Unit;
use causal_bounds_core::graph::query::Query;
use causal_bounds_core::methods::nodes::{Nodes, draw_rows};
use causal_bounds_core::random::{Stream, stream};

/// Draws in each step.
pub const BATCH: usize = 256;
/// Draws that judge a model for good, and that judge it between rounds.
pub const AUDIT: usize = 32_768;
pub const LOOK: usize = 4_096;
const BLOCK: i64 = 512;

const FIT_ROUNDS: usize = 30;
const FIT_STEPS: usize = 100;
const FIT_RATE: f64 = 0.01;
/// Fitting stops at this share of the slack.
const GOOD_FIT: f64 = 0.3;

#[derive(Debug, Serialize, Deserialize)]
pub struct Program {
    pub layout: Layout,
    pub kernel: Kernel,
    /// The copied variables of equally likely rows.
    rows: Matrix,
    /// The fitted model.
    pub networks: Vec<Mlp>,
    pub treated: Vec<usize>,
    /// The values of `treated` in each intervention.
    pub at: Vec<Vec<f64>>,
    pub versus: Option<Vec<f64>>,
    pub outcome_unit: Unit,
    pub seed: u64,
}

impl Program {
    /// With a model that is yet to be fitted.
    pub fn new(
        query: &Query,
        nodes: &Nodes,
        has_versus: bool,
        seed: u64,
        control: &Control,
    ) -> Result<Self> {
        let (layout, mut rng) = (Layout::new(query, nodes), stream(seed, "generative", &[]));
        let rows = draw_rows(&nodes.sampling.weights, AUDIT, &mut rng);
        let values = |set: &Vec<(usize, f64)>| set.iter().map(|&(_, value)| value).collect();
        let mut at = nodes.interventions.iter().map(values).collect_vec();
        let networks = layout
            .mechanisms
            .iter()
            .map(|m| Mlp::random(&m.sizes(), &mut rng));
        Ok(Self {
            networks: networks.collect(),
            kernel: Kernel::new(nodes, &mut rng, control)?,
            rows: (nodes.values.select_rows(layout.copied.iter().copied())).select_columns(&rows),
            treated: nodes.interventions[0]
                .iter()
                .map(|&(variable, _)| variable)
                .collect(),
            versus: at.pop_if(|_| has_versus),
            outcome_unit: nodes.outcome_unit,
            layout,
            at,
            seed,
        })
    }

    /// Fits the model to the data, and gives its squared distance in multiples of the slack.
    pub fn fit(&mut self, control: &Control) -> Result<f64> {
        let (judge, mut rng) = (
            Judge::new(self, control)?,
            stream(self.seed, "generative fit", &[]),
        );
        let mut descent = judge.descent(1);
        let (mut best, mut networks) = (f64::MAX, self.networks.clone());
        for round in 0..FIT_ROUNDS {
            let rate = FIT_RATE / (1.0 + round as f64 / 3.0);
            descent.round(FIT_STEPS, rate, control, |models| {
                judge.batch(models, 2 * BATCH, &mut rng).2
            })?;
            let distance = judge.audit(&descent.average, AUDIT, None).distances[0];
            if distance < best {
                let stacks = descent.average.stacks.iter();
                (best, networks) = (
                    distance,
                    stacks.flat_map(|stack| stack.networks()).collect(),
                );
            }
            if best < GOOD_FIT {
                break;
            }
        }
        self.networks = networks;
        Ok(best)
    }
}

/// Each model's effect, `[problems]`, from the noise and the natural values that it gave.
pub type Objective<'a> = &'a dyn Fn(&Models, &Tensor, &Values) -> Tensor;

/// For each model: its squared distance in multiples of the slack, and its effect.
pub struct Audit {
    pub distances: Vec<f64>,
    pub effects: Vec<f64>,
}

/// Measures how far models are from the data.
pub struct Judge<'a> {
    program: &'a Program,
    pub device: Device,
    distance: Distance,
    /// Never trained on, and the same in every task.
    audit_noise: Tensor,
    /// See [`Judge::anchored`].
    anchor: Option<(Models<'a>, Tensor)>,
}

impl<'a> Judge<'a> {
    pub fn new(program: &'a Program, control: &Control) -> Result<Self> {
        let device = torch_device(control.device)?;
        let mut rng = stream(program.seed, "generative audit", &[]);
        Ok(Self {
            anchor: None,
            distance: program.kernel.on(device),
            audit_noise: models::noise(&program.layout, &program.rows, AUDIT, &mut rng, device),
            program,
            device,
        })
    }

    /// Copies of the fitted model.
    pub fn fitted(&self, problems: usize) -> Models<'a> {
        Models::new(
            &self.program.layout,
            &self.program.networks,
            problems,
            self.device,
        )
    }

    pub fn descent(&self, problems: usize) -> Descent<Models<'a>> {
        Descent::new(self.fitted(problems), self.fitted(problems), self.device)
    }

    /// Measures every model against the fitted one, whose gaps are known well. On the same draws
    /// the two err alike, so most of the draws' error cancels.
    pub fn anchored(self) -> Self {
        let _guard = tch::no_grad_guard();
        let fitted = self.fitted(1);
        let blocks = self.audit_noise.split(BLOCK, 1);
        let gaps = blocks
            .iter()
            .map(|noise| self.gaps(noise, &fitted.natural(noise)));
        let gaps = mean(&gaps.collect_vec());
        Self {
            anchor: Some((fitted, gaps)),
            ..self
        }
    }

    fn gaps(&self, noise: &Tensor, natural: &Values) -> Tensor {
        let gaps = self.distance.gaps(natural);
        match &self.anchor {
            Some((fitted, known)) => {
                gaps + tch::no_grad(|| known - self.distance.gaps(&fitted.natural(noise)))
            }
            None => gaps,
        }
    }

    /// Fresh noise, the natural values that it gives, and each model's distance by them.
    pub fn batch(
        &self,
        models: &Models,
        draws: usize,
        rng: &mut Stream,
    ) -> (Tensor, Values, Tensor) {
        let Program { layout, rows, .. } = self.program;
        let noise = models::noise(layout, rows, draws, rng, self.device);
        let natural = models.natural(&noise);
        let distance = self.distance.of(&self.gaps(&noise, &natural));
        (noise, natural, distance)
    }

    /// Judges `models` on `draws` of the audit's noise.
    pub fn audit(&self, models: &Models, draws: usize, objective: Option<Objective>) -> Audit {
        let _guard = tch::no_grad_guard();
        let (mut gaps, mut effects) = (Vec::new(), Vec::new());
        for noise in self.audit_noise.narrow(1, 0, draws as i64).split(BLOCK, 1) {
            let natural = models.natural(&noise);
            gaps.push(self.gaps(&noise, &natural));
            effects.extend(objective.map(|objective| objective(models, &noise, &natural)));
        }
        Audit {
            distances: numbers(&self.distance.of(&mean(&gaps))),
            effects: objective.map_or_else(Vec::new, |_| numbers(&mean(&effects))),
        }
    }
}

fn mean(parts: &[Tensor]) -> Tensor {
    Tensor::stack(parts, 0).mean_dim(0, false, None)
}
