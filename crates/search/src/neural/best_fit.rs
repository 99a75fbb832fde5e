//! The μ that fits the outcome best, in closed form: a network's last layer over random units.
//!
//! Gradient descent would stall near the confounded regression when the instrument is weak, and
//! every search starts from this model.

use itertools::iproduct;
use tch::{Device, Kind};

use crate::learning::Mlp;
use crate::tensors::Tensors;
use causal_bounds_core::Result;
use causal_bounds_core::algebra::matrix::{Matrix, dot, multiply};
use causal_bounds_core::algebra::passes::{self, Rows};
use causal_bounds_core::control::Control;
use causal_bounds_core::random::stream;
use causal_bounds_core::regression::frame::Frame;
use causal_bounds_core::regression::partialled::Partialled;

const UNITS: usize = 16;
const MOST_WEIGHTS: usize = 800;

pub struct BestFit {
    /// μ at each row.
    pub coefficients: Matrix,
    /// The outcome less the model's mean and the covariates' additive part.
    pub residuals: Vec<f64>,
}

/// Ridge regression on ψ ⊗ φ(N) and the covariates. The first of `features` is the constant.
pub fn best_fit(
    frame: &Frame,
    features: &Matrix,
    latents: &Matrix,
    seed: u64,
    control: &Control,
) -> Result<BestFit> {
    let types = type_functions(latents, MOST_WEIGHTS / features.rows(), seed);
    let count = features.rows() * types.rows();
    let terms = |rows: Rows| {
        let mut terms = Matrix::empty(rows.len());
        for (feature, of_type) in iproduct!(features.each_row(), types.each_row()) {
            terms.push(&feature[rows.clone()]);
            multiply(terms.row_mut(terms.rows() - 1), &of_type[rows.clone()]);
        }
        terms.push(&frame.outcome.row(0)[rows]);
        terms
    };
    let adjusted = Partialled::of(&frame.covariates, count + 1, control, terms)?;
    let spare_rows = frame.sampling.effective - adjusted.covariate_rank as f64;
    let weights = ridge(&adjusted.gram, spare_rows.max(1.0));

    let combination = Matrix::from_fn(1, count + 1, |_, term| {
        weights.get(term).map_or(1.0, |w| -w)
    });
    let left_over = adjusted.residuals(combination.clone());
    let residuals = passes::per_row(frame.rows(), 1, control, |rows| {
        left_over.of(&terms(rows.clone()), &frame.covariates.block(rows))
    })?;
    let mut weights = Matrix::from_rows(types.rows(), weights.chunks(types.rows()));
    // The covariates' part has the constant in it; its mean belongs to every type's response.
    weights[(0, 0)] += dot(combination.row(0), &adjusted.means);
    Ok(BestFit {
        coefficients: weights.times(&types),
        residuals: residuals.row(0).to_vec(),
    })
}

/// φ: a constant, the latents, then bends, up to `most` in all. Each kind is smaller than the one
/// before, so that the ridge prefers the simpler.
fn type_functions(latents: &Matrix, most: usize, seed: u64) -> Matrix {
    let network = Mlp::random(&[latents.rows(), UNITS], &mut stream(seed, "best fit", &[]));
    let units = network
        .on(Kind::Double, Device::Cpu)
        .apply(&latents.tensor());
    let all = Matrix::stack(&[
        &Matrix::from_fn(1, latents.columns(), |_, _| 1.0),
        &latents.clone().map(|latent| latent / 2.0),
        &Matrix::from_tensor(&units.detach().get(0)).map(|unit| unit.abs() / 8.0),
    ]);
    all.select_rows(0..most.clamp(1, all.rows()))
}

/// The weights under the ridge that generalised cross-validation prefers. The last row and column
/// of `gram` are the outcome's.
fn ridge(gram: &Matrix, rows: f64) -> Vec<f64> {
    let count = gram.rows() - 1;
    let (values, axes) = gram.part(0..count, 0..count).eigen();
    let along = axes.apply(&gram.row(count)[..count]);
    let pairs = || values.iter().map(|value| value.max(0.0)).zip(&along);
    let score = |ridge: f64| {
        let (mut error, mut used) = (gram[(count, count)], 0.0);
        for (value, along) in pairs() {
            error -= along.powi(2) * (value + 2.0 * ridge) / (value + ridge).powi(2);
            used += value / (value + ridge);
        }
        error.max(1e-12) / (1.0 - used / rows).max(1e-6).powi(2)
    };
    let ridges = (0..=16).map(|step| 1e-7 * 10_f64.powf(f64::from(step) / 2.0));
    let ridge = ridges.min_by(|a, b| score(*a).total_cmp(&score(*b)));
    let ridge = ridge.expect("there are candidates");
    let shrunk: Vec<f64> = pairs()
        .map(|(value, along)| along / (value + ridge))
        .collect();
    axes.combine(&shrunk)
}
