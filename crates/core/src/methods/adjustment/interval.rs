//! From the scores of an effect's two ends to its bounds and interval.

use itertools::izip;

use super::Data;
use crate::algebra::critical::critical_value;
use crate::data::jackknife::Jackknife;
use crate::regression::correction::reaches;
use crate::regression::score::{Score, Span};
use crate::spec::{Assignment, ConfounderShares, Effect, Range, Status};

const LOWER: f64 = -1.0;
const UPPER: f64 = 1.0;

/// The mean outcomes that one effect is made of. A slope has only `at`.
pub struct Means {
    pub at: Span,
    pub versus: Option<Span>,
    /// The outcome's residual variance.
    pub noise: Score,
    /// The larger of the two shares of the population that the data are silent on.
    pub unknown: f64,
    /// How many terms were fitted to the same rows that they predict.
    pub parameters: usize,
}

impl Means {
    pub fn difference(&self) -> Span {
        match &self.versus {
            Some(versus) => self.at.against(1.0, 1.0, versus),
            None => self.at.clone(),
        }
    }
}

impl Data<'_> {
    /// One end of the interval: the score, its sampling margin, and the allowances.
    pub fn interval_end(&self, span: &Span, side: f64, parameters: usize) -> f64 {
        span.end(side).value + self.beyond(span, side, parameters).iter().sum::<f64>()
    }

    /// How far one end lies from its score: for sampling error, and for what the learners and the curve missed.
    fn beyond(&self, span: &Span, side: f64, parameters: usize) -> [f64; 2] {
        let score = span.end(side);
        let jackknife = Jackknife::new(&self.sampling, &score.k, parameters);
        let margin = |influence: &[f64]| {
            let error = jackknife.error(influence);
            let critical = critical_value(
                (1.0 - self.study.request.confidence) / 2.0,
                error.degrees_of_freedom,
            );
            // The margin m solves m² = critical² · (error² + m · growth), as in Wilson's interval.
            let growth = self.variance_growth(score, side, error.value == 0.0);
            let half = critical * critical * growth / 2.0;
            half + half.hypot(critical * error.value)
        };
        reaches(
            &score.influence,
            &[&score.drift, &score.nearby],
            side,
            margin,
        )
    }

    /// How fast the estimate's variance would grow if the truth lay further to this side. It matters where
    /// the rows that pull one way show at most two outcomes, or fit without error: their own spread is no guide.
    fn variance_growth(&self, score: &Score, side: f64, is_flawless: bool) -> f64 {
        let growth = |sign: f64| {
            let rows = izip!(0.., &score.k, &self.outcome)
                .filter(|(_, k, y)| **k * sign > 0.0 && !y.is_nan());
            let (mut seen, mut sums) = (Vec::new(), [0.0; 4]);
            let far = self.observed_range[usize::from(side * sign > 0.0)];
            for (row, k, y) in rows {
                if !is_flawless && !seen.contains(y) {
                    seen.push(*y);
                }
                if seen.len() > 2 {
                    return 0.0;
                }
                let (weight, gap) = (self.sampling.weights[row] * k.abs(), (far - y).abs());
                let parts = [
                    1.0,
                    self.sampling.share_of_one(row) * k.abs(),
                    gap,
                    gap * gap,
                ];
                izip!(&mut sums, parts).for_each(|(sum, part)| *sum += weight * part);
            }
            let [total, squares, gaps, squared_gaps] = sums;
            match gaps > 0.0 {
                true => squares / total * (2.0 * gaps / total - squared_gaps / gaps),
                false => 0.0,
            }
        };
        growth(1.0).max(growth(-1.0)).max(0.0)
    }

    /// σν: a hidden cause moves an estimate by at most this times its [`ConfounderShares::strength`]
    /// (Chernozhukov, Cinelli, Newey, Sharma and Syrgkanis 2022).
    pub fn bias_scale(&self, span: &Span, noise: &Score) -> Score {
        let everyone = vec![1.0; self.outcome.len()];
        let weights = Score::mean(
            span.lower.k.iter().map(|k| k * k),
            &everyone,
            &self.sampling.weights,
        );
        let scale = (noise.value * weights.value).sqrt();
        if scale == 0.0 {
            return Score::constant(0.0, everyone.len());
        }
        let halves = noise.times(scale / noise.value / 2.0);
        halves.plus(scale / weights.value / 2.0, &weights)
    }

    pub fn effect(
        &self,
        at: &Assignment,
        means: &Means,
        confounder: Option<ConfounderShares>,
    ) -> Effect {
        let request = self.study.request;
        let confounded = |span: Span| match confounder {
            Some(shares) => {
                let scale = self.bias_scale(&span, &means.noise);
                span.widened(shares.strength(), &scale)
            }
            None => span,
        };
        let interval_end = |span: &Span, side| self.interval_end(span, side, means.parameters);
        let beyond = |span: &Span, side| self.beyond(span, side, means.parameters);
        let (bounds, interval, drift);
        if let (true, Some(versus)) = (request.estimand.is_ratio(), &means.versus) {
            // Fieller: a ratio of t to 1 - t is allowed if that weighted difference may be zero.
            let ratio = |end: &dyn Fn(&Span, f64) -> f64| {
                let at = |side| {
                    let share = falling_root(
                        |t| end(&confounded(means.at.against(1.0 - t, t, versus)), side),
                        side,
                    );
                    share / (1.0 - share)
                };
                [at(LOWER), at(UPPER)]
            };
            bounds = ratio(&|span, side| span.end(side).value);
            interval = ratio(&interval_end);
            let stretched = ratio(&|span, side| span.end(side).value + beyond(span, side)[1]);
            drift = [0, 1].map(|end| {
                if stretched[end] == bounds[end] {
                    0.0
                } else {
                    stretched[end] - bounds[end]
                }
            });
        } else {
            let span = confounded(means.difference());
            bounds = [span.lower.value, span.upper.value];
            let parts = [LOWER, UPPER].map(|side| beyond(&span, side));
            interval = [0, 1].map(|end| bounds[end] + parts[end][0] + parts[end][1]);
            drift = parts.map(|[_, missed]| missed);
        }
        let [least, greatest] = self.possible_effects();
        // An arm of one row has an infinite error, which a weight of zero turns into no number.
        let or_limit = |end: f64, limit| if end.is_nan() { limit } else { end };
        let interval = [
            or_limit(interval[0], least),
            or_limit(interval[1], greatest),
        ];
        // A ratio's ends stop at zero and infinity, so one that lies beyond them is found there.
        let is_beyond =
            request.estimand.is_ratio() && (interval[0] == greatest || interval[1] == least);
        if is_beyond || interval[0] > greatest || interval[1] < least {
            return Effect::new(at.clone(), Status::Rejected);
        }
        let range = |[a, b]: [f64; 2]| {
            Range::new(
                a.min(b).clamp(least, greatest),
                a.max(b).clamp(least, greatest),
            )
        };
        let status = match bounds.iter().all(|end| end.is_finite()) {
            true => Status::Bounded,
            false => Status::Unbounded,
        };
        Effect {
            bounds: Some(range(bounds)),
            interval: Some(range([
                interval[0].min(bounds[1]),
                interval[1].max(bounds[0]),
            ])),
            drift_allowance: (self.learners.versions() > 1 || drift != [0.0; 2])
                .then(|| Range::new(drift[0], drift[1])),
            ..Effect::new(at.clone(), status)
        }
    }

    fn possible_effects(&self) -> [f64; 2] {
        let request = self.study.request;
        let [least, greatest] = self.certain_range;
        match &request.versus {
            _ if request.estimand.is_slope() => [f64::NEG_INFINITY, f64::INFINITY],
            _ if request.estimand.is_ratio() => [0.0, f64::INFINITY],
            Some(_) => [least - greatest, greatest - least],
            None => [least, greatest],
        }
    }
}

/// Where a falling function crosses zero between 0 and 1, by the Illinois method; an end if it does not.
/// A function that is zero throughout gives the end on `side`.
pub fn falling_root(function: impl Fn(f64) -> f64, side: f64) -> f64 {
    let (mut low, mut high) = ((0.0, function(0.0)), (1.0, function(1.0)));
    match (low.1 <= 0.0, high.1 >= 0.0) {
        (true, true) => return side.max(0.0),
        (true, false) => return 0.0,
        (false, true) => return 1.0,
        (false, false) => {}
    }
    let (mut root, mut was_low) = (f64::NAN, None);
    for _ in 0..100 {
        let last = root;
        root = (low.0 * high.1 - high.0 * low.1) / (high.1 - low.1);
        if (root - last).abs() < 1e-9 {
            break;
        }
        let value = function(root);
        let is_low = value > 0.0;
        let (moved, kept) = if is_low {
            (&mut low, &mut high)
        } else {
            (&mut high, &mut low)
        };
        *moved = (root, value);
        if was_low.replace(is_low) == Some(is_low) {
            kept.1 /= 2.0;
        }
    }
    root
}
