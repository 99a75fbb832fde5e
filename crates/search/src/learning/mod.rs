//! Gradient-based fitting and search, shared by the `neural` and `generative` methods.
//!
//! Tensors here are laid out as `[problems, variables, points]`: many small problems advance in
//! one libtorch call, and none affects another.

mod adam;
mod descent;
mod fitting;
mod flow;
mod lagrangian;
mod network;
mod restarts;
pub mod spline;

pub use adam::Adam;
pub use causal_bounds_core::program::Side;
pub use descent::{Descent, Stacked};
pub use fitting::{Gain, Schedule, fit};
pub use flow::Flow;
pub use lagrangian::{Lagrangian, Penalty};
pub use network::{Mlp, Stack};
pub use restarts::{Run, merge_restarts};

use tch::{Kind, Tensor};

/// Every element of a tensor, in row-major order.
pub fn numbers(tensor: &Tensor) -> Vec<f64> {
    let flat = tensor.detach().to_kind(Kind::Double).reshape([-1]);
    Vec::try_from(flat.to_device(tch::Device::Cpu)).expect("a flat tensor of doubles converts")
}

/// Applies `map` to a few points at a time, without gradients, which keeps hidden layers in cache.
pub fn in_blocks(points: &Tensor, map: impl Fn(&Tensor) -> Tensor) -> Tensor {
    let _guard = tch::no_grad_guard();
    let mapped: Vec<Tensor> = points.split(1024, -1).iter().map(map).collect();
    Tensor::cat(&mapped, -1)
}

/// Sums one dimension away.
pub fn sum_over(tensor: &Tensor, dimension: i64) -> Tensor {
    tensor.sum_dim_intlist(dimension, false, None)
}
