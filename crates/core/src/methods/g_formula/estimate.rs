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
use crate::spec::{Assignment, Effect, Range, Status};

/// An effect is unbounded when the data say nothing of more than this share of the individuals.
pub const MOST_UNDETERMINED: f64 = 0.01;

/// A mean outcome, or a difference of two, in standard units.
pub struct Estimate {
    value: f64,
    /// For the learners' bias.
    drift: Correction,
    /// What local fits at the doses would add.
    nearby: Correction,
    influence: Vec<f64>,
    /// What each row's noise is multiplied by, summed over the regressions.
    ratios: Vec<f64>,
    pub undetermined: f64,
}

impl Estimate {
    pub fn new(nested: &Nested, outcome: &[f64], weights: &[f64], set: Set) -> Result<Self> {
        let (mut nearby, mut ratios) = (vec![0.0; outcome.len()], vec![0.0; outcome.len()]);
        let mut of_version = |version, forward: &Forward| {
            let mut influence = vec![0.0; outcome.len()];
            let tape = (forward, &mut influence[..], &mut nearby[..]);
            Ok((
                nested.mean(outcome.to_vec(), set, version, tape)?,
                influence,
            ))
        };
        let forward = nested.forward(set, 0)?;
        let (value, influence) = of_version(0, &forward)?;
        let quarters = (1..nested.versions())
            .map(|version| of_version(version, &nested.forward(set, version)?))
            .collect::<Result<Vec<_>>>()?;
        (forward.ratios.iter()).for_each(|ratio| add_scaled(&mut ratios, 1.0, ratio));
        Ok(Self {
            undetermined: forward.undetermined,
            drift: Correction::of_drift((value, &influence), quarters.into_iter()),
            nearby: Correction::of_parts(nearby, weights),
            value,
            influence,
            ratios,
        })
    }

    pub fn subtract(&mut self, other: &Self) {
        self.value -= other.value;
        self.drift.add(-1.0, &other.drift);
        self.nearby.add(-1.0, &other.nearby);
        add_scaled(&mut self.influence, -1.0, &other.influence);
        add_scaled(&mut self.ratios, -1.0, &other.ratios);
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
        let jackknife = Jackknife::new(sampling, &self.ratios, 1);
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
            for (row, ratio, weight) in izip!(0.., &self.ratios, &sampling.weights) {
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
        let ends = [-1.0, 1.0]
            .map(|side| reaches(&self.influence, &[&self.drift, &self.nearby], side, margin));
        let (point, missed) = (clamped(self.value), ends.map(|[_, missed]| missed));
        let [down, up] = missed.map(|end| nodes.outcome_unit.to_user(end, true));
        let [lower, upper] = ends.map(|[own, missed]| point + own + missed);
        Effect {
            bounds: Some(Range::new(to_user(point), to_user(point))),
            interval: Some(Range::new(to_user(lower), to_user(upper))),
            // A local fit adds only rounding where every value of the treatment has its own term.
            drift_allowance: (!self.drift.is_none() || missed[1] - missed[0] > 1e-9)
                .then(|| Range::new(down, up)),
            ..Effect::new(at.clone(), Status::Bounded)
        }
    }
}
