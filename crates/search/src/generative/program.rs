//! What every search of a job shares, and the loop that moves models.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tch::{Device, Tensor};

use super::kernel::{Distance, Kernel};
use super::layout::Layout;
use super::models::{self, Models, Values};
use crate::learning::{Adam, Mlp, numbers};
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
/// The running average of the weights reaches back about this many steps.
const AVERAGED_STEPS: f32 = 20.0;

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
        let mut descent = Descent::new(self, 1, stream(self.seed, "generative fit", &[]), control)?;
        let (mut best, mut networks) = (f64::MAX, self.networks.clone());
        for round in 0..FIT_ROUNDS {
            let rate = FIT_RATE / (1.0 + round as f64 / 3.0);
            descent.round(FIT_STEPS, 2 * BATCH, rate, control, |_, _, _, distance| {
                distance
            })?;
            let distance = descent.audit(&descent.average, AUDIT, None).distances[0];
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

pub struct Descent<'a> {
    program: &'a Program,
    models: Models<'a>,
    /// The models with their weights averaged over recent steps. These are the ones that are judged.
    pub average: Models<'a>,
    pub device: Device,
    adam: Adam,
    distance: Distance,
    /// Never trained on, and the same in every task.
    audit_noise: Tensor,
    /// See [`Descent::anchored`].
    anchor: Option<(Models<'a>, Tensor)>,
    rng: Stream,
}

impl<'a> Descent<'a> {
    pub fn new(
        program: &'a Program,
        problems: usize,
        rng: Stream,
        control: &Control,
    ) -> Result<Self> {
        let device = torch_device(control.device)?;
        let start = || Models::new(&program.layout, &program.networks, problems, device);
        let (models, mut audit_rng) = (start(), stream(program.seed, "generative audit", &[]));
        Ok(Self {
            adam: Adam::new(&models.stacks),
            average: start(),
            anchor: None,
            distance: program.kernel.on(device),
            audit_noise: models::noise(
                &program.layout,
                &program.rows,
                AUDIT,
                &mut audit_rng,
                device,
            ),
            program,
            models,
            device,
            rng,
        })
    }

    /// Measures every model against the fitted one, whose gaps are known well. On the same draws
    /// the two err alike, so most of the draws' error cancels.
    pub fn anchored(self) -> Self {
        let _guard = tch::no_grad_guard();
        let fitted = Models::new(&self.program.layout, &self.program.networks, 1, self.device);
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

    /// Takes `steps` down `loss`, which is given the models, noise, natural values and distances.
    pub fn round(
        &mut self,
        steps: usize,
        batch: usize,
        rate: f64,
        control: &Control,
        loss: impl Fn(&Models, &Tensor, &Values, Tensor) -> Tensor,
    ) -> Result<()> {
        let Program { layout, rows, .. } = self.program;
        let newest_share = Tensor::from(AVERAGED_STEPS.recip()).to_device(self.device);
        for _ in 0..steps {
            control.check()?;
            let noise = models::noise(layout, rows, batch, &mut self.rng, self.device);
            let natural = self.models.natural(&noise);
            let distance = self.distance.of(&self.gaps(&noise, &natural));
            self.adam
                .step(&loss(&self.models, &noise, &natural, distance), rate);
            self.average.approach(&self.models, &newest_share);
        }
        Ok(())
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
