//! Which products of two covariates a series needs, when it cannot afford them all.
//!
//! A product has no trend in either factor, so trees find it late or never, and what is missed at every size
//! leaves no drift. A product joins if it tells of any of the job's variables, as in double selection (Belloni,
//! Chernozhukov and Hansen 2014), at the price of the risk inflation criterion (Foster and George 1994).

use itertools::Itertools;

use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::{Matrix, add_scaled, multiply};

/// A strong product hides weaker ones until it has been fitted.
const ROUNDS: usize = 3;

/// Up to `most` pairs of rows of `points`, squares included, that add to `terms` in predicting `targets`.
/// `weights` count observations.
pub fn telling_products(
    points: &Matrix,
    mut terms: Matrix,
    targets: &Matrix,
    weights: &[f64],
    most: usize,
) -> Vec<[usize; 2]> {
    let pairs = (0..points.rows())
        .array_combinations_with_replacement()
        .collect_vec();
    let price = 2.0 * ((pairs.len() * targets.rows()) as f64).ln();
    let (squares, mut chosen) = (points.clone().map(|value| value * value), Vec::new());
    for _ in 0..ROUNDS {
        let all = Matrix::stack(&[&terms, targets]);
        let gram = all.to_weighted(weights).cross(&all);
        let factor = Cholesky::empty(&gram, gram.diagonal()).with(0..terms.rows());
        let mut scores = vec![0.0_f64; pairs.len()];
        for target in terms.rows()..all.rows() {
            let mut residuals = all.row(target).to_vec();
            add_scaled(
                &mut residuals,
                -1.0,
                &all.combine(&factor.coefficients(target)),
            );
            // Single precision leaves this much of a variable that the terms determine.
            let rounding = 1e-10 * gram[(target, target)];
            let mut factors = weights.to_vec();
            let [sums, variances] = [points, &squares].map(|values| {
                multiply(&mut factors, &residuals);
                values.to_weighted(&factors).cross(values)
            });
            for (score, &[a, b]) in scores.iter_mut().zip(&pairs) {
                *score = score.max(sums[(a, b)].powi(2) / (variances[(a, b)] + rounding));
            }
        }
        let telling = scores
            .into_iter()
            .zip(&pairs)
            .filter(|(score, _)| *score > price);
        let best = telling
            .sorted_by(|a, b| b.0.total_cmp(&a.0))
            .take(most - chosen.len());
        let new = best.map(|(_, &pair)| pair).collect_vec();
        if new.is_empty() {
            break;
        }
        new.iter()
            .for_each(|&[a, b]| terms.push_product(points.row(a), points.row(b)));
        chosen.extend(new);
    }
    chosen
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_distr::StandardNormal;

    use super::*;
    use crate::random::stream;
    use crate::regression::basis::Basis;

    #[test]
    fn two_products_are_found_among_hundreds_and_noise_finds_next_to_none() {
        let mut strays = 0;
        for seed in 0..10 {
            let rng = &mut stream(seed, "screening", &[]);
            let points = Matrix::from_fn(25, 800, |_, _| rng.sample(StandardNormal));
            let target = Matrix::from_fn(1, 800, |_, row| {
                let w = |variable| points[(variable, row)];
                3.0 * w(2) * w(7) + 0.4 * w(4) * w(9) + w(0) + rng.sample::<f64, _>(StandardNormal)
            });
            let lines = Basis::linear(25).evaluate_with_constant(&points);
            let found = telling_products(&points, lines, &target, &[1.0; 800], 20);
            assert!(
                found.contains(&[2, 7]) && found.contains(&[4, 9]),
                "{found:?}"
            );
            strays += found.len() - 2;
        }
        assert!(strays <= 10, "{strays}");
    }
}
