//! Errors that stay honest with few or uneven clusters, dominant weights and far-out rows.
//!
//! The estimate errs by Σᵢ weightᵢ · kᵢ · noiseᵢ. A unit (a cluster, or else an observation) with leverage h hides
//! that share of its own error, so its part is divided by 1 − h: the jackknife, or CR3. As in Hansen (2025),
//! the sum of squares is then matched to a scaled χ² by its mean and variance under independent noise of
//! equal spread, which is Satterthwaite's approximation as Bell and McCaffrey (2002) use it. Leverages are
//! those of a regression on a constant and k.

use itertools::izip;

use super::sampling::{Groups, Sampling};
use crate::algebra::critical::critical_value;
use crate::algebra::matrix::{Matrix, dot};

/// A unit that leaves less than this share of its error in the residuals is judged by the others.
const HIDDEN: f64 = 1e-4;

/// A standard error, with the degrees of freedom of Student's law for it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct StandardError {
    /// Infinite when no unit shows its error.
    pub value: f64,
    pub degrees_of_freedom: f64,
}

impl StandardError {
    /// Of a two-sided interval.
    pub fn half_width(self, confidence: f64) -> f64 {
        self.value * critical_value((1.0 - confidence) / 2.0, self.degrees_of_freedom)
    }
}

/// For every estimate that weighs the rows by one k.
pub struct Jackknife<'a> {
    sampling: &'a Sampling,
    /// For each of the sampling's groupings, or else for the rows: what multiplies each unit's square.
    factors: Vec<Vec<f64>>,
    /// Zero when no unit shows its error.
    pub degrees_of_freedom: f64,
}

/// With q the orthonormal regressors and s an observation's share: Σ w·s·k², Σ w·k·q and Σ w·s·k·q.
#[derive(Clone, Copy, Default)]
struct Unit {
    variance: f64,
    loadings: [f64; 4],
}

impl<'a> Jackknife<'a> {
    /// `parameters` counts the terms that were fitted to these same rows, the constant included.
    pub fn new(sampling: &'a Sampling, k: &[f64], parameters: usize) -> Self {
        let weights = &sampling.weights;
        let mean = dot(k, weights);
        let spread: f64 = izip!(k, weights).map(|(k, w)| (k - mean).powi(2) * w).sum();
        let varies = spread > 1e-20 * mean * mean;
        let scale = if varies { spread.sqrt().recip() } else { 0.0 };
        let observation = |row: usize| {
            let (share, k) = (sampling.share_of_one(row), k[row]);
            let (part, q) = (share * k, (k - mean) * scale);
            Unit {
                variance: part * part,
                loadings: [part, part * q, part * share, part * share * q],
            }
        };
        // The covariance of two units' parts is their `loadings` through this form, plus `variance` for one.
        let mut form = Matrix::from_fn(4, 4, |r, c| -f64::from(r.abs_diff(c) == 2));
        let mut moments = [0.0; 3];
        for (row, (k, weight)) in izip!(k, weights).enumerate() {
            let (q, square) = ((k - mean) * scale, weight * sampling.share_of_one(row));
            izip!(&mut moments, [1.0, q, q * q]).for_each(|(sum, term)| *sum += square * term);
        }
        form.add_at((0, 0), &Matrix::from_fn(2, 2, |r, c| moments[r + c]));

        let of_groups = |groups: &Groups| {
            let mut units = vec![Unit::default(); groups.count];
            for (row, &code) in groups.codes.iter().enumerate() {
                let (unit, own, count) = (
                    &mut units[code as usize],
                    observation(row),
                    sampling.count(row),
                );
                unit.variance += count * own.variance;
                izip!(&mut unit.loadings, own.loadings).for_each(|(sum, own)| *sum += count * own);
            }
            calibrate(units.into_iter().map(|unit| (unit, 1.0)), &form)
        };
        let mut all: Vec<_> = sampling.groupings().iter().map(of_groups).collect();
        if all.is_empty() {
            let units = (0..k.len()).map(|row| (observation(row), sampling.count(row)));
            all.push(calibrate(units, &form));
        }
        let own = 1 + usize::from(varies);
        let left = |fitted: usize| (sampling.observations - fitted as f64).max(1.0);
        let (of_own, of_all) = (left(own), left(parameters.max(own)));
        let (mut factors, freedoms): (Vec<Vec<f64>>, Vec<f64>) = all.into_iter().unzip();
        (factors.iter_mut().flatten()).for_each(|factor| *factor *= of_own / of_all);
        Self {
            sampling,
            factors,
            degrees_of_freedom: freedoms.into_iter().fold(of_all, f64::min),
        }
    }

    /// `influence` is each row's k times its residual, plus any other first-order term of the estimate.
    pub fn error(&self, influence: &[f64]) -> StandardError {
        let variances = self.covariances(&[influence]).into_iter();
        let variance = variances.map(|one| one[(0, 0)]).fold(0.0, f64::max);
        StandardError {
            value: match self.degrees_of_freedom > 0.0 {
                true => variance.sqrt(),
                false => f64::INFINITY,
            },
            degrees_of_freedom: self.degrees_of_freedom.max(1.0),
        }
    }

    /// One covariance of these estimates; with crossed clusters three, of which the largest variance counts:
    /// each way's alone, and both ways' (MacKinnon, Nielsen and Webb 2024).
    pub fn covariances(&self, influences: &[&[f64]]) -> Vec<Matrix> {
        let sampling = self.sampling;
        let of_grouping = |(index, factors): (usize, &Vec<f64>)| {
            let parts = influences.iter().map(|influence| {
                let parts = izip!(*influence, &sampling.weights).map(|(value, w)| value * w);
                match sampling.groupings().get(index) {
                    Some(groups) => groups.totals(parts),
                    None => (parts.enumerate())
                        .map(|(row, part)| part / sampling.count(row).sqrt())
                        .collect(),
                }
            });
            let parts = Matrix::from_rows(factors.len(), parts);
            parts.to_weighted(factors).cross(&parts)
        };
        let mut all: Vec<Matrix> = self.factors.iter().enumerate().map(of_grouping).collect();
        if let [first, second, both] = &mut all[..] {
            *both = first.clone().plus(1.0, second).plus(-1.0, both);
        }
        all
    }
}

/// Each unit's factor, and the degrees of freedom. A unit comes with the number of times that it occurs.
fn calibrate(units: impl Iterator<Item = (Unit, f64)>, form: &Matrix) -> (Vec<f64>, f64) {
    let (of_constant, of_both, of_k) = (form[(0, 0)], form[(0, 1)], form[(1, 1)]);
    let (mut wanted, mut trace, mut squares, mut outer) = (0.0, 0.0, 0.0, [[0.0; 4]; 4]);
    let mut factors: Vec<f64> = units
        .map(|(Unit { variance, loadings }, times)| {
            let [a, b, c, d] = loadings;
            let hidden =
                2.0 * (a * c + b * d) - a * a * of_constant - 2.0 * a * b * of_both - b * b * of_k;
            let shown = variance - hidden;
            let factor = match shown > HIDDEN * variance {
                true => (variance / shown).max(1.0).powi(2),
                false => 0.0,
            };
            wanted += times * variance;
            trace += times * factor * shown;
            squares += times * factor * factor * (shown * shown - hidden * hidden);
            for (sums, left) in izip!(&mut outer, loadings) {
                izip!(sums, loadings)
                    .for_each(|(sum, right)| *sum += times * factor * left * right);
            }
            factor
        })
        .collect();
    if wanted == 0.0 {
        return (vec![1.0; factors.len()], factors.len() as f64 - 1.0);
    } else if trace == 0.0 {
        return (factors, 0.0);
    }
    let product = form.times(&Matrix::from_rows(4, outer));
    squares += product.times(&product).diagonal().iter().sum::<f64>();
    (factors.iter_mut()).for_each(|factor| *factor *= wanted / trace);
    (factors, (trace * trace / squares).max(1.0))
}
