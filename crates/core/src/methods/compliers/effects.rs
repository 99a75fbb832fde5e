//! Each effect as a ratio of two scores.

use itertools::{Itertools, izip};

use super::score::Score;
use super::{Instrument, Scaled};
use crate::algebra::critical::critical_value;
use crate::algebra::matrix::dot;
use crate::control::Control;
use crate::data::jackknife::Jackknife;
use crate::data::sampling::Sampling;
use crate::data::study::Study;
use crate::spec::{Assignment, Effect, Range, Status};
use crate::{Result, refuse};

pub struct Ratios<'a> {
    study: &'a Study<'a>,
    sampling: &'a Sampling,
    instrument: &'a dyn Instrument,
    treatment: &'a Scaled,
    outcome: Scaled,
    jackknife: Jackknife<'a>,
    /// The score of the treatment.
    pub uptake: Score,
}

impl<'a> Ratios<'a> {
    pub fn new(
        study: &'a Study<'a>,
        sampling: &'a Sampling,
        instrument: &'a dyn Instrument,
        treatment: &'a Scaled,
        control: &Control,
    ) -> Result<Self> {
        Ok(Self {
            outcome: Scaled::outcome(study, &sampling.weights)?,
            jackknife: Jackknife::new(sampling, instrument.k(), instrument.parameters()),
            uptake: instrument.score(&treatment.values, control)?,
            study,
            sampling,
            instrument,
            treatment,
        })
    }

    /// The square of the first stage's t statistic, which for one instrument is its F.
    pub fn strength(&self) -> f64 {
        (self.uptake.value / self.jackknife.error(&self.uptake.influence).value).powi(2)
    }

    pub fn effects(&self, control: &Control) -> Result<Vec<Effect>> {
        let (study, estimand) = (self.study, &self.study.request.estimand);
        let Scaled { least, range, .. } = self.outcome;
        let versus = study.versus.as_ref();
        if estimand.is_slope() || versus.is_some() && !estimand.is_ratio() {
            let moved = self.outcome_score(&self.outcome.values, control)?;
            let slope = self.divided(&moved, &self.uptake, Some((-1.0, 1.0)));
            let effect = |at: &Assignment| {
                let step = match versus {
                    Some(versus) => self.dose(at, "at")? - self.dose(versus, "versus")?,
                    None => self.treatment.range.recip(),
                };
                Ok(match step == 0.0 {
                    true => Quotient::exactly(0.0).effect(at, |zero| zero),
                    false => slope.effect(at, |slope| slope * step * range),
                })
            };
            return study.at.iter().map(effect).collect();
        }
        // The compliers' mean under one value is the effect of taking it on the outcome of those who do (Abadie 2002).
        let mean = dot(&self.outcome.values, &self.sampling.weights);
        let level = |dose: f64| -> Result<Score> {
            let takers = izip!(&self.outcome.values, &self.treatment.values);
            let own = takers
                .map(|(y, &x)| (y - mean) * f64::from(x == dose))
                .collect_vec();
            let score = self.outcome_score(&own, control)?;
            Ok(score.times(2.0 * dose - 1.0).plus(mean, &self.uptake))
        };
        let levels = [level(0.0)?, level(1.0)?];
        let from_zero = |dose: f64| {
            levels[dose as usize]
                .clone()
                .plus(least / range, &self.uptake)
        };
        let effect = |at: &Assignment| {
            let dose = self.dose(at, "at")?;
            let Some(base) = versus
                .map(|versus| self.dose(versus, "versus"))
                .transpose()?
            else {
                let share = self.divided(&levels[dose as usize], &self.uptake, Some((0.0, 1.0)));
                return Ok(share.effect(at, |share| least + share * range));
            };
            let ratio = match dose == base {
                true => Quotient::exactly(1.0),
                false => self.divided(
                    &from_zero(dose),
                    &from_zero(base),
                    (least >= 0.0).then_some((0.0, f64::INFINITY)),
                ),
            };
            Ok(ratio.effect(at, |ratio| ratio))
        };
        study.at.iter().map(effect).collect()
    }

    fn dose(&self, at: &Assignment, field: &str) -> Result<f64> {
        let dose = self.treatment.position(&at[0], field)?;
        if self.treatment.is_two_valued && dose != 0.0 && dose != 1.0 {
            let name = &self.study.request.treatments[0];
            refuse!(
                field,
                "`{name}` takes two values in the data; set it to one of them"
            );
        }
        Ok(dose)
    }

    /// For a yes/no outcome the variance allows for z² events that were not seen, as Wilson's interval does when
    /// there are none. Each falls on an observation of the weight that is typical in the variance.
    fn outcome_score(&self, values: &[f64], control: &Control) -> Result<Score> {
        let mut score = self.instrument.score(values, control)?;
        if self.outcome.is_two_valued {
            let (sampling, k) = (self.sampling, self.instrument.k());
            let moment = |power| -> f64 {
                let part = |row: usize| {
                    sampling.count(row) * (sampling.share_of_one(row) * k[row]).powi(power)
                };
                (0..k.len()).map(part).sum()
            };
            let z = critical_value((1.0 - self.study.request.confidence) / 2.0, f64::INFINITY);
            score.unseen = z * z * moment(4) / moment(2).max(f64::MIN_POSITIVE);
        }
        Ok(score)
    }

    /// `possible` limits the interval when treatment and outcome both take two values.
    fn divided(&self, top: &Score, bottom: &Score, possible: Option<(f64, f64)>) -> Quotient {
        let (lower, upper) = top.over(bottom, &self.jackknife, self.study.request.confidence);
        let (least, most) = possible
            .filter(|_| self.treatment.is_two_valued && self.outcome.is_two_valued)
            .unwrap_or((f64::NEG_INFINITY, f64::INFINITY));
        let stretched = (top.value + top.drift.value) / (bottom.value + bottom.drift.value);
        let has_learners = !(top.drift.is_none() && bottom.drift.is_none());
        Quotient {
            estimate: (top.value / bottom.value).clamp(least, most),
            ends: [lower.max(least), upper.min(most)],
            stretched: has_learners.then(|| stretched.clamp(least, most)),
        }
    }
}

struct Quotient {
    estimate: f64,
    /// They cross when no possible value fits the data.
    ends: [f64; 2],
    /// The estimate, with the allowances for the learners' bias.
    stretched: Option<f64>,
}

impl Quotient {
    fn exactly(value: f64) -> Self {
        Self {
            estimate: value,
            ends: [value; 2],
            stretched: None,
        }
    }

    fn effect(&self, at: &Assignment, to_user: impl Fn(f64) -> f64) -> Effect {
        if self.ends[0] > self.ends[1] {
            return Effect::new(at.clone(), Status::Rejected);
        }
        let between = |[a, b]: [f64; 2]| Range::new(a.min(b), a.max(b));
        let (estimate, interval) = (to_user(self.estimate), between(self.ends.map(&to_user)));
        let (status, bounds) = match estimate.is_finite() {
            true => (Status::Bounded, between([estimate; 2])),
            false => (Status::Unbounded, interval),
        };
        Effect {
            bounds: Some(bounds),
            interval: Some(interval),
            drift_allowance: (self.stretched)
                .map(|stretched| between([0.0, to_user(stretched) - estimate])),
            ..Effect::new(at.clone(), status)
        }
    }
}
