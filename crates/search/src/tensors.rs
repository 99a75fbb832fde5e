//! Matrices to tensors and back.

use causal_bounds_core::algebra::matrix::Matrix;
use tch::{Kind, Tensor};

pub trait Tensors {
    /// A copy, in double precision on the CPU.
    fn tensor(&self) -> Tensor;

    /// A copy of a two-dimensional tensor of any precision and device.
    fn from_tensor(tensor: &Tensor) -> Self;
}

impl Tensors for Matrix {
    fn tensor(&self) -> Tensor {
        Tensor::from_slice(self.entries()).view([self.rows() as i64, self.columns() as i64])
    }

    fn from_tensor(tensor: &Tensor) -> Self {
        let size = tensor.size();
        let mut matrix = Self::zeros(size[0] as usize, size[1] as usize);
        let doubles = tensor.to_kind(Kind::Double).contiguous();
        doubles.copy_data(matrix.entries_mut(), tensor.numel());
        matrix
    }
}
