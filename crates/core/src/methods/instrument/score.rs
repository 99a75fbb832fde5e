//! The normal score of one row's rank, which is known exactly or within an interval.

use std::f64::consts::SQRT_2;

use statrs::consts::SQRT_2PI;
use statrs::function::erf::erfc;

/// A row's log likelihood and mean score, with their derivatives in its two forms.
pub struct Score {
    pub log_likelihood: f64,
    pub gradient: [f64; 2],
    pub information: [[f64; 2]; 2],
    pub mean: f64,
    pub mean_gradient: [f64; 2],
    pub spread: f64,
}

impl Score {
    pub fn at(score: f64, slope: f64) -> Self {
        Self {
            log_likelihood: slope.ln() - score * score / 2.0,
            gradient: [-score, slope.recip()],
            information: [[1.0, 0.0], [0.0, slope.powi(-2)]],
            mean: score,
            mean_gradient: [1.0, 0.0],
            spread: 0.0,
        }
    }

    /// A normal variable truncated to this interval.
    pub fn between(lower: f64, upper: f64) -> Self {
        // The smaller tail keeps its digits.
        let (near, far) = if lower > 0.0 {
            (lower, upper)
        } else {
            (-upper, -lower)
        };
        let chance = (erfc(near / SQRT_2) - erfc(far / SQRT_2)) / 2.0;
        let hazard = |end: f64| (-end * end / 2.0).exp() / SQRT_2PI / chance;
        let (left, right) = (hazard(lower), hazard(upper));
        let [lower, upper] = [lower, upper].map(|end| if end.is_finite() { end } else { 0.0 });
        let mean = left - right;
        Self {
            log_likelihood: chance.ln(),
            gradient: [-left, right],
            information: [
                [left * (left - lower), -left * right],
                [-left * right, right * (right + upper)],
            ],
            mean,
            mean_gradient: [left * (mean - lower), right * (upper - mean)],
            spread: (1.0 + lower * left - upper * right - mean * mean)
                .max(0.0)
                .sqrt(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_truncated_normal_matches_quadrature_and_finite_differences() {
        for (lower, upper) in [
            (-0.3, 1.1),
            (4.0, 4.5),
            (f64::NEG_INFINITY, -1.0),
            (0.5, f64::INFINITY),
        ] {
            let (from, to) = (lower.max(-9.0), upper.min(9.0));
            let points = (0..20_000).map(|step| from + (to - from) * (f64::from(step) + 0.5) / 2e4);
            let moment = |power| {
                points
                    .clone()
                    .map(|x| x.powi(power) * (-x * x / 2.0).exp())
                    .sum::<f64>()
            };
            let (score, mean) = (Score::between(lower, upper), moment(1) / moment(0));
            assert!((score.mean - mean).abs() < 1e-6);
            assert!((score.spread.powi(2) - (moment(2) / moment(0) - mean * mean)).abs() < 1e-6);

            const STEP: f64 = 1e-6;
            for (end, moved) in [
                Score::between(lower + STEP, upper),
                Score::between(lower, upper + STEP),
            ]
            .iter()
            .enumerate()
            {
                let slope = |of: &dyn Fn(&Score) -> f64| (of(moved) - of(&score)) / STEP;
                assert!((slope(&|s| s.log_likelihood) - score.gradient[end]).abs() < 1e-3);
                assert!((slope(&|s| s.mean) - score.mean_gradient[end]).abs() < 1e-3);
                for other in 0..2 {
                    assert!(
                        (slope(&|s| s.gradient[other]) + score.information[end][other]).abs()
                            < 1e-3
                    );
                }
            }
        }
    }
}
