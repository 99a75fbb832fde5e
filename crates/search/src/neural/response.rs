//! The basis functions ψ, whose random combination is an individual's response.

use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};
use tch::{Device, Kind, Tensor};

use super::whitening::Whitening;
use crate::learning::{Mlp, Schedule, fit, in_blocks};
use crate::runtime::torch_device;
use crate::tensors::Tensors;
use causal_bounds_core::algebra::matrix::Matrix;
use causal_bounds_core::control::Control;
use causal_bounds_core::random::{Stream, stream};
use causal_bounds_core::regression::basis::Basis;
use causal_bounds_core::regression::frame::Frame;
use causal_bounds_core::spec::Response;
use causal_bounds_core::{Error, Result};

const HIDDEN: usize = 64;
const SCHEDULE: Schedule = Schedule {
    batch: 256,
    rate: 0.01,
    most_steps: 400,
    least_gain: 0.001,
};
/// Rows behind each draw of the Gaussian process, and bumps that stand in for its kernel.
const PROCESS_ROWS: i64 = 50;
const PROCESS_BUMPS: i64 = 33;

#[derive(Debug, Clone, Serialize, Deserialize)]
enum Functions {
    Classical(Basis),
    /// The last hidden layer of a regression of the outcome on the causes.
    Network(Mlp),
    /// Tanh units. A search adds as many again, whose weights it moves.
    Tanh(Mlp),
    /// Each draw's weights on the bumps.
    Process(Matrix),
}

/// A constant, then the functions of one family, centred and mixed to be uncorrelated in the data.
/// Mixing changes no response that can be expressed, and makes gradient steps far more effective.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Features {
    family: Functions,
    whitening: Whitening,
}

/// How many functions a learnt family has: by default, as in the paper.
pub fn learnt_size(size: Option<usize>, causes: usize) -> usize {
    size.unwrap_or(if causes < 3 { 3 } else { 10 })
}

impl Features {
    /// The features of any response but `auto`, and their values at the frame's rows.
    pub fn fit(
        response: Response,
        frame: &Frame,
        outcome: &[f64],
        seed: u64,
        control: &Control,
    ) -> Result<(Self, Matrix)> {
        let (causes, shares) = (&frame.causes.values, frame.weights());
        let mut rng = stream(seed, "response", &[]);
        let size = |size| learnt_size(size, causes.rows());
        let family = match response {
            Response::Neural { size: given } => Functions::Network(regress(
                causes,
                outcome,
                shares,
                size(given),
                &mut rng,
                control,
            )?),
            Response::Adaptive { size: given } => {
                Functions::Tanh(Mlp::random(&[causes.rows(), size(given)], &mut rng).scaled(0.5))
            }
            Response::GaussianProcess { size: given } => Functions::Process(draw_process(
                causes,
                outcome,
                shares,
                size(given),
                &mut rng,
            )?),
            _ => Functions::Classical(
                (frame.stated_basis(response))
                    .ok_or_else(|| Error::internal("the response was not chosen"))?,
            ),
        };
        let functions = family.evaluate(causes);
        let whitening = Whitening::of(&functions, shares);
        let values = with_constant(&whitening.apply(&functions));
        Ok((Self { family, whitening }, values))
    }

    /// ψ at each column of `causes`.
    pub fn at(&self, causes: &Matrix) -> Matrix {
        with_constant(&self.whitening.apply(&self.family.evaluate(causes)))
    }

    /// How many basis functions a search adds and adapts.
    pub fn adaptive_units(&self) -> Option<usize> {
        match &self.family {
            Functions::Tanh(units) => Some(units.outputs()),
            _ => None,
        }
    }
}

fn with_constant(functions: &Matrix) -> Matrix {
    Matrix::stack(&[
        &Matrix::from_fn(1, functions.columns(), |_, _| 1.0),
        functions,
    ])
}

impl Functions {
    /// Learnt families also get the causes themselves. They are fitted to the confounded
    /// regression, which may be flat or even where the true response is a straight line.
    fn evaluate(&self, causes: &Matrix) -> Matrix {
        let _guard = tch::no_grad_guard();
        let input = causes.tensor();
        let learnt = match self {
            Self::Classical(basis) => return basis.evaluate(causes),
            Self::Network(network) => {
                let stack = network.on(Kind::Float, Device::Cpu);
                in_blocks(&input.to_kind(Kind::Float), |block| {
                    stack.last_hidden(block).get(0)
                })
            }
            Self::Tanh(units) => units
                .on(Kind::Double, Device::Cpu)
                .apply(&input)
                .get(0)
                .tanh(),
            Self::Process(draws) => draws.tensor().matmul(&bumps(&input)),
        };
        Matrix::stack(&[causes, &Matrix::from_tensor(&learnt)])
    }
}

/// A network from the causes to the outcome whose last hidden layer has `size` units.
fn regress(
    causes: &Matrix,
    outcome: &[f64],
    shares: &[f64],
    size: usize,
    rng: &mut Stream,
    control: &Control,
) -> Result<Mlp> {
    let device = torch_device(control.device)?;
    let place = |tensor: Tensor| tensor.to_kind(Kind::Float).to_device(device);
    let (input, target) = (place(causes.tensor()), place(Tensor::from_slice(outcome)));
    let sizes = [causes.rows(), HIDDEN, HIDDEN, size, 1];
    let stack = Mlp::random(&sizes, rng).on(Kind::Float, device);
    stack.centre(&input.slice(1, None, None, input.size()[1] / 500 + 1));
    fit(&stack, shares, SCHEDULE, rng, control, |rows| {
        (stack.apply(&input.index_select(1, rows)).view([-1]) - target.take(rows)).square()
    })?;
    Ok(stack.networks().remove(0))
}

/// Bumps whose sum with standard normal weights is, from -8 to 8, a Gaussian process with a
/// squared-exponential kernel, of variance 1 and a length scale of 1.
fn bumps(cause: &Tensor) -> Tensor {
    let centres = Tensor::linspace(-8, 8, PROCESS_BUMPS, (Kind::Double, Device::Cpu));
    let spacing = 16.0 / (PROCESS_BUMPS - 1) as f64;
    let height = (spacing / std::f64::consts::FRAC_PI_2.sqrt()).sqrt();
    (cause - centres.unsqueeze(1)).square().neg().exp() * height
}

/// One function from each of `size` posteriors, each given its own subsample (Appendix E.4).
fn draw_process(
    cause: &Matrix,
    outcome: &[f64],
    shares: &[f64],
    size: usize,
    rng: &mut Stream,
) -> Result<Matrix> {
    let (bumps, outcome) = (bumps(&cause.tensor()), Tensor::from_slice(outcome));
    let prior = Tensor::eye(PROCESS_BUMPS, (Kind::Double, Device::Cpu));
    let posterior = |bumps: &Tensor, outcome: &Tensor, noise: f64| {
        let precision = bumps.matmul(&bumps.tr()) / noise + &prior;
        let covariance = precision.inverse();
        let mean = covariance.matmul(&bumps.matmul(outcome)) / noise;
        (mean, covariance.linalg_cholesky(false))
    };
    let residuals = &outcome - posterior(&bumps, &outcome, 1.0).0.matmul(&bumps);
    let noise = residuals.square().dot(&Tensor::from_slice(shares));
    let noise = noise.double_value(&[]).max(0.01);
    let by_share = WeightedIndex::new(shares).map_err(Error::internal)?;
    let draw = |_| {
        let rows: Vec<i64> = (0..PROCESS_ROWS)
            .map(|_| rng.sample(&by_share) as i64)
            .collect();
        let rows = Tensor::from_slice(&rows);
        let (mean, factor) = posterior(&bumps.index_select(1, &rows), &outcome.take(&rows), noise);
        let normals: Vec<f64> = (0..PROCESS_BUMPS)
            .map(|_| rng.sample(StandardNormal))
            .collect();
        mean + factor.matmul(&Tensor::from_slice(&normals))
    };
    let draws: Vec<Tensor> = (0..size).map(draw).collect();
    Ok(Matrix::from_tensor(&Tensor::stack(&draws, 0)))
}
