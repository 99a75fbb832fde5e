//! Stacking by non-negative least squares (Breiman 1996).

use itertools::Itertools;

use super::{FOLDS, Task};
use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::{Matrix, add_scaled};
use crate::regression::boosting::Loss;

/// Turns each learner's scores, model by model, into the mixture that best predicts the held-out pieces.
pub fn combine(task: &Task, mean: f64, mut learners: Vec<Vec<Vec<f32>>>) -> Vec<Vec<f32>> {
    let (examples, count) = (task.examples, learners.len());
    for score in learners.iter_mut().flatten().flatten() {
        *score = examples.loss.mean(*score) - mean as f32;
    }
    let mut gram = Matrix::zeros(count + 1, count + 1);
    for model in 0..FOLDS {
        for pieces in task
            .pieces(model, false)
            .into_iter()
            .flat_map(|pieces| pieces.chunks(512))
        {
            let of = |values: &[f32]| {
                pieces
                    .iter()
                    .map(|&piece| f64::from(values[piece as usize]))
                    .collect_vec()
            };
            let mut block = Matrix::from_rows(
                pieces.len(),
                learners.iter().map(|learner| of(&learner[model])),
            );
            block.push(
                &of(examples.target)
                    .iter()
                    .map(|value| value - mean)
                    .collect_vec(),
            );
            gram.add_cross((0, 0), &block.to_weighted(&of(examples.weights)), &block);
        }
    }
    let mut shares = non_negative(&gram);
    if examples.loss == Loss::Logistic {
        // An average of probabilities stays between 0 and 1.
        let total = shares.iter().sum::<f64>().max(1.0);
        shares.iter_mut().for_each(|share| *share /= total);
    }
    let mixed = |model: usize| {
        let mut sum = vec![mean as f32; examples.target.len()];
        for (learner, &share) in learners.iter().zip(&shares) {
            sum.iter_mut()
                .zip(&learner[model])
                .for_each(|(sum, value)| *sum += share as f32 * value);
        }
        sum
    };
    (0..FOLDS).map(mixed).collect()
}

/// The best regression of the last column on the others with no negative coefficient. They are so few
/// that every support is tried.
fn non_negative(gram: &Matrix) -> Vec<f64> {
    let target = gram.rows() - 1;
    let fits = (0..target).powerset().map(|support| {
        let factor = Cholesky::empty(gram, gram.diagonal()).with(support);
        let mut coefficients = vec![0.0; target];
        add_scaled(&mut coefficients, 1.0, &factor.coefficients(target));
        (factor.unexplained(target), coefficients)
    });
    let allowed = fits.filter(|(_, coefficients)| coefficients.iter().all(|&share| share >= 0.0));
    allowed
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map(|fit| fit.1)
        .unwrap_or_default()
}
