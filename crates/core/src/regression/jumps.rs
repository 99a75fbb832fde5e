//! Where a dose response jumps, as it does at a threshold of eligibility. A spline would ring far to either side.
//!
//! Every cut between two doses is scored against a rich spline, so that a steep bend is not taken for a jump. A jump
//! costs 3 log n, as in the modified BIC of Zhang and Siegmund (2007): a place is learned at rate n, so it costs twice
//! what a size does. One too small to pay is left to [`super::nearby`].

use itertools::{Itertools, izip};

use super::basis::{Basis, TOP_LEVEL};
use super::nearby::{Dosed, LEAST_OBSERVATIONS};
use crate::Result;
use crate::algebra::cholesky::{Cholesky, DEPENDENT};
use crate::algebra::matrix::Matrix;
use crate::algebra::passes;
use crate::control::Control;
use crate::data::study::in_order;

const MOST_JUMPS: usize = 3;

/// Whether each dose lies above a cut.
pub fn above(doses: &[f64], cut: f64) -> Vec<f64> {
    doses.iter().map(|&dose| f64::from(dose > cut)).collect()
}

/// The cuts at which a regression's residuals jump.
pub fn find(dosed: &Dosed, control: &Control) -> Result<Vec<f64>> {
    let Dosed {
        doses,
        residuals,
        shares,
        observations,
    } = *dosed;
    let mut order = in_order(doses);
    order.retain(|&row| shares[row as usize] > 0.0);
    let [doses, residuals, mut shares] = [doses, residuals, shares]
        .map(|all| order.iter().map(|&row| all[row as usize]).collect_vec());
    if doses.is_empty() {
        return Ok(Vec::new());
    }
    let total: f64 = shares.iter().sum();
    shares.iter_mut().for_each(|share| *share /= total);
    let points = Matrix::from_rows(doses.len(), [&doses]);
    let (spline, mut cuts) = (
        Basis::ladder(&points, &shares, TOP_LEVEL, usize::MAX / 8),
        Vec::new(),
    );
    while cuts.len() < MOST_JUMPS {
        let terms = |rows: passes::Rows| {
            let mut terms = spline.evaluate_with_constant(&points.slice(rows.clone()));
            cuts.iter()
                .for_each(|&cut| terms.push(&above(&doses[rows.clone()], cut)));
            terms.push(&residuals[rows]);
            terms
        };
        let count = 1 + spline.len() + cuts.len();
        let gram = passes::gram(&shares, count + 1, control, terms)?;
        let factor = Cholesky::empty(&gram, gram.diagonal()).with(0..count);
        let (whitener, fitted) = (factor.whitener(), factor.coordinates(count));
        // The moments of the indicator of the rows so far: with itself, the residuals and the orthonormal terms.
        let (mut share, mut sum, mut along) = (0.0, 0.0, vec![0.0; factor.rank()]);
        let (least, mut best) = (LEAST_OBSERVATIONS / observations, (0.0, 0.0));
        for rows in passes::blocks(0..doses.len() - 1) {
            let values = whitener
                .times(&terms(rows.clone()))
                .weighted(&shares[rows.clone()]);
            for (row, values) in izip!(rows, values.transposed().each_row()) {
                (share, sum) = (share + shares[row], sum + shares[row] * residuals[row]);
                let (mut spanned, mut explained) = (0.0, 0.0);
                for (along, value, fitted) in izip!(&mut along, values, &fitted) {
                    *along += value;
                    (spanned, explained) = (spanned + *along * *along, explained + *along * fitted);
                }
                let gain = (sum - explained).powi(2) / (share - spanned);
                let is_cut = doses[row] < doses[row + 1]
                    && share.min(1.0 - share) > least
                    && share - spanned > DEPENDENT;
                if is_cut && gain > best.0 {
                    best = (gain, doses[row].midpoint(doses[row + 1]));
                }
            }
        }
        let left = factor.unexplained(count) - best.0;
        if observations * best.0 <= 3.0 * observations.ln() * left.max(0.0) {
            break;
        }
        cuts.push(best.1);
    }
    Ok(cuts)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_distr::StandardNormal;

    use super::*;
    use crate::random::stream;

    #[test]
    fn jumps_are_placed_and_a_steep_bend_is_not_one() {
        let found = |response: fn(f64) -> f64| {
            let rng = &mut stream(0, "jumps", &[]);
            let doses = (0..5_000).map(|_| rng.sample(StandardNormal)).collect_vec();
            let outcomes = doses
                .iter()
                .map(|&dose| response(dose) + rng.sample::<f64, _>(StandardNormal))
                .collect_vec();
            let dosed = Dosed {
                doses: &doses,
                residuals: &outcomes,
                shares: &[2e-4; 5_000],
                observations: 5e3,
            };
            find(&dosed, &Control::default()).unwrap()
        };
        let cuts = found(|x| x * x + 3.0 * f64::from(x > 0.3) - 2.0 * f64::from(x > -1.0));
        assert!(
            cuts.len() == 2 && (cuts[0] - 0.3).abs() < 0.01 && (cuts[1] + 1.0).abs() < 0.01,
            "{cuts:?}"
        );
        assert!(found(|x| 3.0 * (2.0 * x).tanh()).is_empty());
    }
}
