//! A conditional autoregressive spline flow.

use serde::{Deserialize, Serialize};
use tch::{Device, Kind, Tensor};

use super::{Mlp, Schedule, Stack, fit, in_blocks, spline, sum_over};
use crate::runtime::torch_device;
use crate::tensors::Tensors;
use causal_bounds_core::Result;
use causal_bounds_core::algebra::matrix::Matrix;
use causal_bounds_core::control::Control;
use causal_bounds_core::random::stream;
use causal_bounds_core::regression::first_stage::{self, Flow as _};

const HIDDEN: usize = 24;
const SCHEDULE: Schedule = Schedule {
    batch: 256,
    rate: 0.01,
    most_steps: 600,
    least_gain: 0.0005,
};

/// An invertible map from values to independent standard normal noise, given a context.
/// Values and context should be in roughly standard units.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Flow {
    /// For each variable, the network that gives its spline from the context and the variables
    /// before it. Empty for the identity.
    networks: Vec<Mlp>,
}

impl Flow {
    /// Maximises the likelihood, starting from the identity, and stays there unless held-out rows
    /// show a gain beyond this many `std_errors`. `context` may have no variables. Pass 0 when a test has
    /// already shown that the values are not independent normals: likelihood is a blunt test.
    pub fn fit(
        std_errors: f64,
        values: &Matrix,
        context: &Matrix,
        shares: &[f64],
        seed: u64,
        control: &Control,
    ) -> Result<Self> {
        let device = torch_device(control.device)?;
        let both = Matrix::stack(&[context, values]).tensor();
        let both = both.to_kind(Kind::Float).to_device(device);
        let sizes = [both.size()[0] as usize, HIDDEN, HIDDEN, spline::PARAMETERS];
        let mut rng = stream(seed, "flow", &[]);
        let networks: Vec<Mlp> = (0..values.rows())
            .map(|_| Mlp::random(&sizes, &mut rng).scaled(0.0))
            .collect();
        let stack = Stack::new(&networks, Kind::Float, device);
        let gain = fit(&stack, shares, SCHEDULE, &mut rng, control, |rows| {
            let (noise, log_slopes) = to_noise(&stack, &both.index_select(1, rows));
            sum_over(&(noise.square() / 2.0 - log_slopes), 0)
        })?;
        let networks = (gain.mean > std_errors * gain.std_error).then(|| stack.networks());
        Ok(Self {
            networks: networks.unwrap_or_default(),
        })
    }
}

impl first_stage::Flow for Flow {
    fn is_identity(&self) -> bool {
        self.networks.is_empty()
    }

    fn noise(&self, values: &Matrix, context: &Matrix) -> Matrix {
        self.transform(values, context, |stack, both| to_noise(stack, both).0)
    }

    fn values(&self, noise: &Matrix, context: &Matrix) -> Matrix {
        self.transform(noise, context, |stack, both| {
            let variables = stack.problems();
            let first = both.size()[0] - variables as i64;
            let known = both.narrow(0, first, variables as i64);
            let noise = known.copy();
            // Each network was trained with zeros for its own variable and those after it.
            let _ = known.shallow_clone().zero_();
            for variable in 0..variables {
                let parameters = stack.select(&[variable]).apply(both);
                let own = noise.get(variable as i64).view([1, 1, -1]);
                let values = spline::inverse(&own, &parameters).view([-1]);
                known.get(variable as i64).copy_(&values);
            }
            known
        })
    }
}

impl Flow {
    fn transform(
        &self,
        input: &Matrix,
        context: &Matrix,
        map: impl Fn(&Stack, &Tensor) -> Tensor,
    ) -> Matrix {
        if self.is_identity() {
            return input.clone();
        }
        let stack = Stack::new(&self.networks, Kind::Double, Device::Cpu);
        let both = Matrix::stack(&[context, input]).tensor();
        Matrix::from_tensor(&in_blocks(&both, |block| map(&stack, block)))
    }
}

/// The noise and log slopes, `[variables, points]`, of the values that follow the context in `both`.
fn to_noise(stack: &Stack, both: &Tensor) -> (Tensor, Tensor) {
    let (inputs, variables) = (both.size()[0], stack.problems() as i64);
    let first = inputs - variables;
    let visible = Tensor::ones([variables, inputs], (both.kind(), both.device())).tril(first - 1);
    let parameters = stack.apply(&(visible.unsqueeze(2) * both));
    let values = both.narrow(0, first, variables).unsqueeze(1);
    let (noise, log_slopes) = spline::forward(&values, &parameters);
    (noise.squeeze_dim(1), log_slopes.squeeze_dim(1))
}
