//! Centring and decorrelating functions over the rows.

use serde::{Deserialize, Serialize};

use causal_bounds_core::algebra::matrix::Matrix;

/// Added to the variances that we divide by, so that a dead or repeated function stays near zero.
const FLOOR: f64 = 1e-4;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Whitening {
    means: Vec<f64>,
    mixing: Matrix,
}

impl Whitening {
    /// The symmetric mixing, which keeps each function as near to itself as any can.
    pub fn of(functions: &Matrix, shares: &[f64]) -> Self {
        let means = functions.apply(shares);
        let centred = centred(functions, &means);
        let (variances, axes) = centred.to_weighted(shares).cross(&centred).eigen();
        let factors: Vec<f64> = variances
            .iter()
            .map(|v| (v + FLOOR).sqrt().recip())
            .collect();
        Self {
            means,
            mixing: axes.transposed().weighted(&factors).times(&axes),
        }
    }

    pub fn apply(&self, functions: &Matrix) -> Matrix {
        self.mixing.times(&centred(functions, &self.means))
    }
}

fn centred(functions: &Matrix, means: &[f64]) -> Matrix {
    Matrix::from_fn(functions.rows(), functions.columns(), |function, point| {
        functions[(function, point)] - means[function]
    })
}
