//! Additive shifts for each label of several columns, absorbed without writing out an indicator.
//!
//! The set with most labels is swept out exactly. The others' alternating projections are accelerated by
//! conjugate gradients (Correia 2017), so time and memory grow with rows plus labels.

mod hat;
mod span;

use std::sync::{Arc, Mutex};

use itertools::izip;

pub use hat::{Block, Hat, MOST_CROSSED_LABELS};
pub use span::Span;

use crate::algebra::matrix::{Matrix, add_scaled, dot};
use crate::control::Control;
use crate::data::sampling::Sampling;
use crate::data::study::{Coded, Study};
use crate::{Error, Result, refuse, threads};

/// The sweeps end when the labels' means hold this share of a variable's remaining variance.
const UNSWEPT: f64 = 1e-18;
/// Below this share of a variable's second moment, what remains is rounding error.
const ROUNDING: f64 = 1e-27;
/// A variable that keeps less than this share of its variance is wholly explained.
const NOTHING_LEFT: f64 = 1e-12;
const MOST_SWEEPS: usize = 20_000;

/// The labels of one column.
#[derive(Debug, Clone)]
pub struct Set {
    pub codes: Arc<[u32]>,
    /// One over each label's total weight, or zero if it has none.
    pub precisions: Vec<f64>,
    is_within_clusters: bool,
}

impl Set {
    fn of(coded: Coded, sampling: &Sampling) -> Self {
        let labels = coded.levels.len();
        Self {
            is_within_clusters: sampling.nests(&coded.codes, labels),
            precisions: precisions(&coded.codes, labels, &sampling.weights),
            codes: coded.codes.into(),
        }
    }

    pub fn labels(&self) -> usize {
        self.precisions.len()
    }

    /// Subtracts each label's mean.
    fn centre(&self, values: &mut [f64], weights: &[f64]) {
        let mut means = vec![0.0; self.labels()];
        add_totals(&mut means, &self.codes, values, weights);
        izip!(&mut means, &self.precisions).for_each(|(mean, precision)| *mean *= precision);
        izip!(values, &*self.codes).for_each(|(value, &code)| *value -= means[code as usize]);
    }
}

fn variance(values: &[f64], weights: &[f64]) -> f64 {
    let mean = dot(values, weights) / weights.iter().sum::<f64>();
    izip!(values, weights)
        .map(|(v, w)| (v - mean).powi(2) * w)
        .sum()
}

/// Into how many parts the labels of two sets fall, when each row links its two.
fn connected_parts(first: &Set, second: &Set) -> usize {
    let mut parents: Vec<usize> = (0..first.labels() + second.labels()).collect();
    let mut parts = parents.len();
    for (&a, &b) in izip!(&*first.codes, &*second.codes) {
        let [a, b] = [a as usize, first.labels() + b as usize].map(|mut label| {
            while parents[label] != label {
                parents[label] = parents[parents[label]];
                label = parents[label];
            }
            label
        });
        parents[a.min(b)] = a.max(b);
        parts -= usize::from(a != b);
    }
    parts
}

fn add_totals(totals: &mut [f64], codes: &[u32], values: &[f64], weights: &[f64]) {
    for (&code, value, weight) in izip!(codes, values, weights) {
        totals[code as usize] += value * weight;
    }
}

fn precisions(codes: &[u32], labels: usize, weights: &[f64]) -> Vec<f64> {
    let mut totals = vec![0.0; labels];
    izip!(codes, weights).for_each(|(&code, weight)| totals[code as usize] += weight);
    let precision = |total: f64| if total > 1e-300 { total.recip() } else { 0.0 };
    totals.into_iter().map(precision).collect()
}

/// With no sets, absorbing changes nothing.
#[derive(Debug, Clone)]
pub struct FixedEffects {
    /// The one with most labels first.
    sets: Vec<Set>,
    weights: Arc<[f64]>,
}

impl FixedEffects {
    /// Those of the request's `fixed_effects`.
    pub fn of(study: &Study, sampling: &Sampling) -> Result<Self> {
        Self::none(sampling).and(study, &study.request.fixed_effects, sampling)
    }

    pub fn none(sampling: &Sampling) -> Self {
        Self {
            sets: Vec::new(),
            weights: sampling.weights.as_slice().into(),
        }
    }

    /// With further columns, read as labels.
    pub fn and<'a>(
        mut self,
        study: &Study,
        columns: impl IntoIterator<Item = &'a String>,
        sampling: &Sampling,
    ) -> Result<Self> {
        for column in columns {
            self.sets.push(Set::of(study.coded(column)?, sampling));
        }
        self.sets.sort_by_key(|set| std::cmp::Reverse(set.labels()));
        Ok(self)
    }

    /// The same labels, fitted with other weights. A label that has no weight gets no shift.
    pub fn reweighted(&self, weights: Arc<[f64]>) -> Self {
        let reweighted = |set: &Set| Set {
            precisions: precisions(&set.codes, set.labels(), &weights),
            ..set.clone()
        };
        Self {
            sets: self.sets.iter().map(reweighted).collect(),
            weights,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.sets.is_empty()
    }

    pub fn sets(&self) -> &[Set] {
        &self.sets
    }

    /// How many independent shifts there are beyond the constant. Exact for two sets (Abowd, Creecy and Kramarz
    /// 2002); with more, as in reghdfe, only the redundancies between pairs of sets are found.
    pub fn rank(&self) -> usize {
        let own = |(index, set): (usize, &Set)| {
            let parts = self.sets[..index]
                .iter()
                .map(|earlier| connected_parts(earlier, set));
            set.labels() - parts.max().unwrap_or(1)
        };
        self.sets.iter().enumerate().map(own).sum()
    }

    /// The shifts beyond the constant that a sandwich covariance pays for, as fixest counts them: all but one
    /// label of each set, and none of a set that is nested in clusters.
    pub fn parameters(&self) -> usize {
        let paid = self.sets.iter().filter(|set| !set.is_within_clusters);
        paid.map(|set| set.labels() - 1).sum()
    }

    /// The leverage of one observation of each row, the constant's included; zero with no sets.
    ///
    /// Each set's projection leaves 1 − h of the observation, and these shares are multiplied. That is exact for
    /// one set, and for two that cross in proportion, as in a balanced panel.
    pub fn leverages(&self, sampling: &Sampling) -> Vec<f64> {
        let leverage = |row: usize| {
            let share = self.weights[row] / sampling.count(row);
            let left = |set: &Set| 1.0 - share * set.precisions[set.codes[row] as usize];
            1.0 - self.sets.iter().map(left).product::<f64>()
        };
        (0..self.weights.len()).map(leverage).collect()
    }

    /// Replaces each variable (a row of `variables`) by its residual from a weighted regression on the labels.
    /// One that they wholly explain becomes exactly zero.
    pub fn absorb(&self, variables: &mut Matrix, control: &Control) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        let each = variables.entries_mut().chunks_mut(self.weights.len());
        let each: Vec<_> = each.map(Mutex::new).collect();
        let absorb = |index: usize| {
            self.absorb_one(&mut each[index].lock().map_err(Error::internal)?, control)
        };
        threads::each(each.len(), absorb).map(drop)
    }

    /// [`FixedEffects::absorb`], for one variable.
    pub fn absorb_one(&self, values: &mut [f64], control: &Control) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        let before = variance(values, &self.weights);
        self.sweep(values, control)?;
        if variance(values, &self.weights) <= NOTHING_LEFT * before {
            values.fill(0.0);
        }
        Ok(())
    }

    fn sweep(&self, values: &mut [f64], control: &Control) -> Result<()> {
        let (longest, others) = (&self.sets[0], &self.sets[1..]);
        let weights = &*self.weights;
        let moment = |values: &[f64]| izip!(values, weights).map(|(v, w)| v * v * w).sum::<f64>();
        let rounding = ROUNDING * moment(values);
        longest.centre(values, weights);
        if others.is_empty() {
            return control.check();
        }
        let goal = rounding.max(UNSWEPT * moment(values));
        let mut direction: Vec<Vec<f64>> =
            others.iter().map(|set| vec![0.0; set.labels()]).collect();
        let (mut step, mut last_gap) = (vec![0.0; values.len()], f64::INFINITY);
        for _ in 0..MOST_SWEEPS {
            control.check()?;
            let (mut means, mut gap) = (Vec::new(), 0.0);
            for set in others {
                let mut totals = vec![0.0; set.labels()];
                add_totals(&mut totals, &set.codes, values, weights);
                let own: Vec<f64> = izip!(&totals, &set.precisions)
                    .map(|(t, p)| t * p)
                    .collect();
                gap += dot(&own, &totals);
                means.push(own);
            }
            if gap <= goal {
                return Ok(());
            }
            step.fill(0.0);
            for (set, shifts, means) in izip!(others, &mut direction, &mut means) {
                add_scaled(means, gap / last_gap, shifts);
                std::mem::swap(shifts, means);
                izip!(&mut step, &*set.codes).for_each(|(to, &code)| *to += shifts[code as usize]);
            }
            longest.centre(&mut step, weights);
            add_scaled(values, -gap / moment(&step), &step);
            last_gap = gap;
        }
        refuse!(
            "fixed_effects",
            "these sets of labels are linked by too few rows to be told apart; remove one of them"
        )
    }
}
