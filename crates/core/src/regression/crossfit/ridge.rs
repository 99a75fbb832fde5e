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

/// The terms at the pieces of one fold. The first is the constant.
pub struct Design<'a> {
    blocks: Vec<(&'a [u32], Matrix)>,
    /// The upper triangle of the loss's second derivatives, if every model has the same.
    steady: Option<Matrix>,
}

impl<'a> Design<'a> {
    pub fn of(pieces: &'a [u32], examples: Examples, terms: impl Fn(&[u32]) -> Matrix) -> Self {
        let runs = passes::blocks(0..pieces.len().min(MOST_PIECES)).map(|run| &pieces[run]);
        let (mut blocks, mut steady) = (Vec::new(), None);
        for pieces in runs {
            let terms = terms(pieces);
            if examples.loss == Loss::Squared {
                let weights = pieces
                    .iter()
                    .map(|&piece| examples.weights[piece as usize].into());
                (steady.get_or_insert_with(|| Matrix::zeros(terms.rows(), terms.rows())))
                    .add_upper_cross(&terms.to_weighted(&weights.collect_vec()), &terms);
            }
            blocks.push((pieces, terms));
        }
        Self { blocks, steady }
    }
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
        designs: &[&Design],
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
            for steady in designs.iter().flat_map(|design| &design.steady) {
                gram.add_at((0, 0), &steady.part(0..size, 0..size));
            }
            for (pieces, terms) in designs.iter().flat_map(|design| &design.blocks) {
                let (mut residuals, mut roots) = (terms.combine(coefficients), Vec::new());
                for (entry, &piece) in residuals.iter_mut().zip(*pieces) {
                    let score = *entry as f32 + (self.offset)(piece as usize);
                    let [residual, curvature] = examples.derivatives(piece as usize, score);
                    *entry = residual.into();
                    if examples.loss == Loss::Logistic {
                        loss += f64::from(examples.loss_at(piece as usize, score));
                        roots.push(f64::from(curvature.sqrt()));
                    }
                }
                (pull.iter_mut().zip(terms.each_row()))
                    .for_each(|(pull, term)| *pull += dot(term, &residuals));
                if examples.loss == Loss::Logistic {
                    let mut scaled = Matrix::empty(pieces.len()).reserved(size);
                    (terms.each_row().take(size))
                        .for_each(|term| scaled.push_product(term, &roots));
                    gram.add_upper_cross(&scaled, &scaled);
                }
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
