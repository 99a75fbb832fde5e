//! Ridge regression, linear or logistic, by Newton's method.

use itertools::Itertools;

use crate::Result;
use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::{Matrix, add_scaled, dot};
use crate::algebra::passes;
use crate::control::Control;
use crate::regression::boosting::{Examples, Loss};

/// Beyond this many pieces of a fold, the noise in so few coefficients no longer matters.
const MOST_PIECES: usize = 20_000;
const MOST_STEPS: usize = 30;

/// Some pieces, and the terms' values there. The first term is the constant.
pub struct Block<'a> {
    pieces: &'a [u32],
    terms: Matrix,
}

/// For the pieces of one fold.
pub fn blocks(pieces: &[u32], terms: impl Fn(&[u32]) -> Matrix) -> Vec<Block<'_>> {
    let runs = passes::blocks(0..pieces.len().min(MOST_PIECES)).map(|run| &pieces[run]);
    runs.map(|pieces| Block {
        pieces,
        terms: terms(pieces),
    })
    .collect()
}

pub struct Ridge<'a> {
    pub examples: Examples<'a>,
    /// Each coefficient but the constant's is drawn to zero as if by this many observations.
    pub prior: &'a dyn Fn(usize) -> f64,
    /// The part of each piece's score that is not fitted.
    pub offset: &'a dyn Fn(usize) -> f32,
}

impl Ridge<'_> {
    /// Fits as many of the first terms as there are `coefficients`, starting from those.
    pub fn fit(
        &self,
        coefficients: &mut [f64],
        blocks: &[&Block],
        control: &Control,
    ) -> Result<()> {
        let (examples, size) = (self.examples, coefficients.len());
        let ridge = |term: usize| {
            f64::from(examples.loss.unit_curvature())
                * if term == 0 { 1e-3 } else { (self.prior)(term) }
        };
        let (mut least, mut step) = (f64::INFINITY, vec![0.0; size]);
        for _ in 0..MOST_STEPS {
            control.check()?;
            let mut gram = Matrix::from_fn(size, size, |r, c| if r == c { ridge(r) } else { 0.0 });
            let mut pull = (0..size)
                .map(|term| -ridge(term) * coefficients[term])
                .collect_vec();
            let mut loss = -dot(&pull, coefficients) / 2.0;
            for Block { pieces, terms } in blocks {
                let (mut residuals, mut roots) = (
                    terms.combine(coefficients),
                    Vec::with_capacity(pieces.len()),
                );
                for (entry, &piece) in residuals.iter_mut().zip(*pieces) {
                    let score = *entry as f32 + (self.offset)(piece as usize);
                    let [residual, curvature] = examples.derivatives(piece as usize, score);
                    loss += f64::from(examples.loss_at(piece as usize, score));
                    *entry = residual.into();
                    roots.push(f64::from(curvature).sqrt());
                }
                let mut scaled = Matrix::empty(pieces.len()).reserved(size);
                for (pull, term) in pull.iter_mut().zip(terms.each_row()) {
                    *pull += dot(term, &residuals);
                    scaled.push_product(term, &roots);
                }
                gram.add_upper_cross(&scaled, &scaled);
            }
            if loss > least {
                step.iter_mut().for_each(|entry| *entry /= 2.0);
                add_scaled(coefficients, -1.0, &step);
                continue;
            }
            let gram = gram.mirrored();
            let factor = Cholesky::of(&gram);
            let whitened = factor.whiten(&pull);
            (least, step) = (loss, factor.whitener().combine(&whitened));
            add_scaled(coefficients, 1.0, &step);
            // Within a standard error of the optimum, the step just taken leaves next to nothing.
            if examples.loss == Loss::Squared || dot(&whitened, &whitened) < 1.0 {
                break;
            }
        }
        Ok(())
    }
}
