//! One effect, with its sampling error and an allowance for what the learners missed.

use itertools::{Itertools, izip};

use super::nested::Nested;
use super::regressors::Set;
use crate::Result;
use crate::algebra::critical::critical_value;
use crate::algebra::matrix::add_scaled;
use crate::data::jackknife::Jackknife;
use crate::data::study::Study;
use crate::graph::Node;
use crate::methods::nodes::Nodes;
use crate::regression::crossfit::allowance;
use crate::regression::nearby::corrected;
use crate::spec::{Assignment, Effect, Range, Status};

/// An effect is unbounded when the data say nothing of more than this share of the individuals.
pub const MOST_UNDETERMINED: f64 = 0.01;

/// A mean outcome, or a difference of two, in standard units.
pub struct Estimate {
    /// With learners fitted to all the training rows, and then to each quarter of them.
    versions: Vec<f64>,
    /// Each row's part in what local fits at the doses would add.
    nearby: Vec<f64>,
    influence: Vec<f64>,
    /// What each row's noise is multiplied by, summed over the regressions.
    ratios: Vec<f64>,
    pub undetermined: f64,
}

impl Estimate {
    pub fn new(nested: &Nested, outcome: &[f64], set: Set) -> Result<Self> {
        let forward = nested.forward(set)?;
        let (mut influence, mut ratios) = (vec![0.0; outcome.len()], vec![0.0; outcome.len()]);
        let mut nearby = vec![0.0; outcome.len()];
        let mut tape = Some((&forward, &mut influence[..], &mut nearby[..]));
        let mean = |version| nested.mean(outcome.to_vec(), set, version, tape.take());
        let versions = (0..nested.versions()).map(mean).try_collect()?;
        (forward.ratios.iter()).for_each(|ratio| add_scaled(&mut ratios, 1.0, ratio));
        Ok(Self {
            undetermined: forward.undetermined,
            versions,
            nearby,
            influence,
            ratios,
        })
    }

    pub fn subtract(&mut self, other: &Self) {
        add_scaled(&mut self.versions, -1.0, &other.versions);
        add_scaled(&mut self.nearby, -1.0, &other.nearby);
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
        let (correction, of_local) = corrected(&self.influence, &self.nearby, &sampling.weights);
        let mut reaches = [&self.influence, &of_local]
            .map(|influence| jackknife.error(influence).half_width(confidence));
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
            reaches = reaches.map(|reach| reach.hypot(z * z * (most - least) * squares / mass));
        }
        let clamped = |end: f64| end.clamp(limits.0, limits.1);
        let to_user = |end| nodes.outcome_unit.to_user(clamped(end), is_contrast);
        let drift = allowance(self.versions[0], &self.versions[1..]);
        let point = clamped(self.versions[0]);
        let [reach, of_local] = reaches;
        let missed = [-1.0_f64, 1.0].map(|side| {
            side * ((side * drift).max(0.0) + (side * correction + of_local - reach).max(0.0))
        });
        let [down, up] = missed.map(|end| nodes.outcome_unit.to_user(end, true));
        let (lower, upper) = (point - reach + missed[0], point + reach + missed[1]);
        Effect {
            bounds: Some(Range::new(to_user(point), to_user(point))),
            interval: Some(Range::new(to_user(lower), to_user(upper))),
            // A local fit adds only rounding where every value of the treatment has its own term.
            drift_allowance: (self.versions.len() > 1 || missed[1] - missed[0] > 1e-9)
                .then(|| Range::new(down, up)),
            ..Effect::new(at.clone(), Status::Bounded)
        }
    }
}
