//! One effect, with its sampling error and an allowance for what the learners missed.

use itertools::{Itertools, izip};

use super::nested::{Forward, Nested};
use super::regressors::Set;
use crate::Result;
use crate::algebra::critical::critical_value;
use crate::algebra::matrix::add_scaled;
use crate::data::jackknife::Jackknife;
use crate::data::study::Study;
use crate::graph::Node;
use crate::methods::nodes::Nodes;
use crate::regression::correction::{Correction, reaches};
use crate::regression::score::{Score, Span};
use crate::spec::{Assignment, Effect, Range, Status};

/// An effect is unbounded when the data say nothing of more than this share of the individuals.
pub const MOST_UNDETERMINED: f64 = 0.01;

/// A mean outcome, or a difference of two, in standard units.
pub struct Estimate {
    span: Span,
    /// The share of individuals whom the intervention takes beyond the data.
    pub unknown: f64,
    pub undetermined: f64,
}

impl Estimate {
    /// The outcome of those whom the data do not speak of may be anywhere in `range`.
    pub fn new(
        nested: &Nested,
        outcome: &[f64],
        weights: &[f64],
        set: Set,
        range: [f64; 2],
    ) -> Result<Self> {
        let (known, zeros) = (nested.known(set)?, || vec![0.0; outcome.len()]);
        let mean = |response, forward: &Forward, nearby: Option<&mut [f64]>| {
            let mut influence = zeros();
            Ok((
                nested.mean(response, set, forward, &mut influence, nearby)?,
                influence,
            ))
        };
        let (forward, mut nearby) = (nested.forward(set, 0, &known)?, zeros());
        let (value, influence) = mean((outcome.to_vec(), 0.0), &forward, Some(&mut nearby))?;
        let quarters = (1..nested.versions())
            .map(|version| {
                mean(
                    (outcome.to_vec(), 0.0),
                    &nested.forward(set, version, &known)?,
                    None,
                )
            })
            .collect::<Result<Vec<_>>>()?;
        let mut score = Score {
            drift: Correction::of_drift((value, &influence), quarters.into_iter()),
            nearby: Correction::of_parts(nearby, weights),
            ..Score::new(value, influence)
        };
        (forward.ratios.iter()).for_each(|ratio| add_scaled(&mut score.k, 1.0, ratio));
        let (mut share, mut influence) = (0.0, zeros());
        if known.iter().any(|known| known.contains(&0.0)) {
            (share, influence) = mean((zeros(), 1.0), &forward, None)?;
        }
        // Some forward weights are negative, so a share next to nothing may be too.
        let unknown = Score::new(share.clamp(0.0, 1.0), influence);
        Ok(Self {
            span: Span::with_unknown(score, &unknown, range),
            unknown: unknown.value,
            undetermined: forward.undetermined,
        })
    }

    pub fn subtract(&mut self, other: &Self) {
        self.span = self.span.against(1.0, 1.0, &other.span);
        self.unknown = self.unknown.max(other.unknown);
        self.undetermined = self.undetermined.max(other.undetermined);
    }

    pub fn effect(&self, study: &Study, nodes: &Nodes, outcome: Node, at: &Assignment) -> Effect {
        if self.undetermined > MOST_UNDETERMINED {
            let all = Some(Range::new(f64::NEG_INFINITY, f64::INFINITY));
            return Effect {
                bounds: all,
                interval: all,
                ..Effect::new(at.clone(), Status::Unbounded)
            };
        }
        let (sampling, confidence) = (&nodes.sampling, study.request.confidence);
        let ratios = &self.span.lower.k;
        let jackknife = Jackknife::new(sampling, ratios, 1);
        let mut unseen = 0.0;
        let (is_contrast, mut limits) =
            (study.versus.is_some(), (f64::NEG_INFINITY, f64::INFINITY));
        // An outcome with few values, such as an indicator, has a known range.
        let known = (nodes.levels[outcome].as_ref())
            .and_then(|table| table.row(0).iter().copied().minmax().into_option());
        if let Some((least, most)) = known {
            limits = if is_contrast {
                (least - most, most - least)
            } else {
                (least, most)
            };
            // Among n rows with no event, the risk may still be z²/n (Wilson's limit).
            let (mut mass, mut squares) = (f64::MIN_POSITIVE, 0.0);
            for (row, ratio, weight) in izip!(0.., ratios, &sampling.weights) {
                mass += weight * ratio.abs();
                squares += weight * sampling.share_of_one(row) * ratio * ratio;
            }
            let z = critical_value((1.0 - confidence) / 2.0, f64::INFINITY);
            unseen = z * z * (most - least) * squares / mass;
        }
        let clamped = |end: f64| end.clamp(limits.0, limits.1);
        let to_user = |end| nodes.outcome_unit.to_user(clamped(end), is_contrast);
        let margin = |influence: &[f64]| {
            jackknife
                .error(influence)
                .half_width(confidence)
                .hypot(unseen)
        };
        let ends = [-1.0, 1.0].map(|side| {
            let Score {
                value,
                drift,
                nearby,
                influence,
                ..
            } = self.span.end(side);
            let [own, missed] = reaches(influence, &[drift, nearby], side, margin);
            [clamped(*value), own, missed]
        });
        let missed = ends.map(|[.., missed]| missed);
        let [down, up] = missed.map(|end| nodes.outcome_unit.to_user(end, true));
        let [lower, upper] = ends.map(|parts| to_user(parts.iter().sum()));
        Effect {
            bounds: Some(Range::new(to_user(ends[0][0]), to_user(ends[1][0]))),
            interval: Some(Range::new(lower, upper)),
            // A local fit adds only rounding where every value of the treatment has its own term.
            drift_allowance: (!self.span.lower.drift.is_none() || missed[1] - missed[0] > 1e-9)
                .then(|| Range::new(down, up)),
            ..Effect::new(at.clone(), Status::Bounded)
        }
    }
}
