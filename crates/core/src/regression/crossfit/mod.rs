//! Out-of-fold predictions from covariates, for orthogonal scores (Chernozhukov et al. 2018).
//!
//! Two series regressions and two runs of boosted trees are stacked by non-negative least squares.
//! Each is learned twice: from four folds, and from one fold, which is a quarter of those. How far an
//! estimate drifts between the two shows how much bias the learners leave: see [`super::correction`].

mod cells;
mod columns;
mod folds;
mod refit;
mod ridge;
mod screening;
mod series;
mod stack;

use std::ops::Range;

use super::boosting::{self, Binned, Examples, Loss};
use crate::Result;
use crate::control::Control;
use crate::data::study::Study;
use columns::Columns;
use folds::Folds;
use series::Series;

pub const FOLDS: usize = 5;

/// Covariates made ready for any number of targets.
pub struct Crossfit {
    learners: Learners,
    /// Each row's share of the population.
    weights: Vec<f64>,
}

enum Learners {
    /// Each combination of the covariates has its own mean.
    Cells { cells: Vec<u32>, count: usize },
    Stacked {
        folds: Folds,
        binned: Binned,
        series: Box<Series>,
    },
}

/// A target's conditional mean at each row of the study, in the target's units.
#[derive(Debug, Clone)]
pub struct Predictions {
    pub full: Vec<f64>,
    /// The same from each quarter of the training rows. Empty when there was nothing to learn.
    pub quarters: Vec<Vec<f64>>,
}

impl Predictions {
    pub fn map(&self, change: impl Fn(f64) -> f64) -> Self {
        let changed = |values: &Vec<f64>| values.iter().map(|&value| change(value)).collect();
        Self {
            full: changed(&self.full),
            quarters: self.quarters.iter().map(changed).collect(),
        }
    }

    /// Version 0 is `full`, and the later ones are the quarters.
    pub fn version(&self, version: usize) -> &[f64] {
        match version
            .checked_sub(1)
            .and_then(|quarter| self.quarters.get(quarter))
        {
            Some(quarter) => quarter,
            None => &self.full,
        }
    }
}

/// Which folds the model numbered after a fold learns from. It predicts the others.
#[derive(Clone, Copy, PartialEq)]
enum Split {
    AllButOwn,
    OwnAlone,
}

impl Split {
    fn trains(self, model: usize, fold: usize) -> bool {
        (model == fold) == (self == Self::OwnAlone)
    }
}

/// One target, in the order of the folds' pieces.
struct Task<'a> {
    examples: Examples<'a>,
    /// The pieces of each fold that may be learned from.
    usable: &'a [Vec<u32>],
    split: Split,
}

impl Task<'_> {
    /// The usable pieces of the folds that a model learns from, or else of those that it predicts.
    fn pieces(&self, model: usize, is_training: bool) -> Vec<&[u32]> {
        let folds = (0..FOLDS).filter(|&fold| self.split.trains(model, fold) == is_training);
        folds.map(|fold| &self.usable[fold][..]).collect()
    }
}

impl Crossfit {
    pub fn new(study: &Study, covariates: &[String], control: &Control) -> Result<Self> {
        let weights = study.weights();
        let learners = match cells::of(study, covariates)? {
            Some((cells, count)) => Learners::Cells { cells, count },
            None => {
                let columns = Columns::of(study, covariates, control)?;
                let folds = Folds::of(study, &columns);
                control.check()?;
                Learners::Stacked {
                    binned: columns.binned(&folds.rows),
                    series: Box::new(Series::of(columns, &folds)),
                    folds,
                }
            }
        };
        Ok(Self { learners, weights })
    }

    /// How many versions each [`Predictions`] has: 1 when there is nothing to learn.
    pub fn versions(&self) -> usize {
        match self.learners {
            Learners::Cells { .. } => 1,
            Learners::Stacked { .. } => FOLDS,
        }
    }

    /// Each row's cell, when predictions are the cells' own means and so are not out of fold.
    pub fn cells(&self) -> Option<&[u32]> {
        match &self.learners {
            Learners::Cells { cells, .. } => Some(cells),
            Learners::Stacked { .. } => None,
        }
    }

    fn scale(&self, values: &[f64], mask: Option<&[bool]>) -> TargetScale {
        let used = (0..values.len()).filter(|&row| mask.is_none_or(|mask| mask[row]));
        TargetScale::of(used.map(|row| (values[row], self.weights[row])))
    }

    /// Predicts `values` at every row, learning from the rows of `mask` alone; elsewhere `values` is not
    /// read. A target with two values is learned as a probability. No prediction leaves the target's range.
    pub fn predict(
        &self,
        values: &[f64],
        mask: Option<&[bool]>,
        control: &Control,
    ) -> Result<Predictions> {
        let is_used = |row: usize| mask.is_none_or(|mask| mask[row]);
        let used = || (0..values.len()).filter(|&row| is_used(row));
        let scale = self.scale(values, mask);
        let constant = |full| Predictions {
            full,
            quarters: Vec::new(),
        };
        let (folds, binned, series) = match &self.learners {
            _ if scale.range.is_empty() => return Ok(constant(vec![scale.mean; values.len()])),
            Learners::Stacked {
                folds,
                binned,
                series,
            } => (folds, binned, series),
            Learners::Cells { cells, count } => {
                let mut sums = vec![(0.0, 0.0); *count];
                for row in used() {
                    let (sum, weight) = &mut sums[cells[row] as usize];
                    *sum += self.weights[row] * values[row];
                    *weight += self.weights[row];
                }
                let mean = |&cell: &u32| match sums[cell as usize] {
                    (_, 0.0) => scale.mean,
                    (sum, weight) => sum / weight,
                };
                return Ok(constant(cells.iter().map(mean).collect()));
            }
        };
        let row_of = |piece: usize| folds.rows[piece] as usize;
        let target = Target::of(folds, &scale, values, mask);
        let examples = target.examples(folds);
        let designs = series.designs(&target.usable, examples);
        let learn = |split| -> Result<Vec<Vec<f32>>> {
            let task = Task {
                examples,
                usable: &target.usable,
                split,
            };
            let [lines, curves] = series.fit(&task, &designs, control)?;
            let sets = |is_training| -> Vec<_> {
                (0..FOLDS)
                    .map(|model| task.pieces(model, is_training))
                    .collect()
            };
            let (training, held_out) = (sets(true), sets(false));
            let boost = |start, to_beat| {
                boosting::boost(
                    binned, examples, &training, &held_out, start, to_beat, control,
                )
            };
            let loss = |scores: &[Vec<f32>]| examples.held_out_loss(&held_out, scores);
            let better = if loss(&curves) < loss(&lines) {
                &curves
            } else {
                &lines
            };
            let on_series = boost(better.clone(), f64::INFINITY)?;
            let mean = scale.to_standard(scale.mean);
            let flat = vec![vec![scale.loss.score(mean) as f32; folds.rows.len()]; FOLDS];
            let alone = boost(flat, loss(&on_series))?;
            Ok(stack::combine(
                &task,
                mean,
                vec![lines, curves, on_series, alone],
            ))
        };
        // Version v of a fold comes from the model numbered v folds further on.
        let version = |models: &[Vec<f32>], version: usize| {
            let mut by_row = vec![0.0; values.len()];
            for fold in 0..FOLDS {
                let model = &models[(fold + version) % FOLDS];
                for piece in folds.pieces(fold) {
                    by_row[row_of(piece)] +=
                        folds.part_of_row(piece) * scale.to_user(model[piece].into());
                }
            }
            by_row
        };
        let full = version(&learn(Split::AllButOwn)?, 0);
        let models = learn(Split::OwnAlone)?;
        Ok(Predictions {
            full,
            quarters: (1..FOLDS)
                .map(|quarter| version(&models, quarter))
                .collect(),
        })
    }
}

/// A target at each piece, on the learners' scale.
struct Target {
    values: Vec<f32>,
    /// The pieces of each fold that may be learned from.
    usable: Vec<Vec<u32>>,
    loss: Loss,
}

impl Target {
    fn of(folds: &Folds, scale: &TargetScale, values: &[f64], mask: Option<&[bool]>) -> Self {
        let is_used = |&piece: &usize| mask.is_none_or(|mask| mask[folds.rows[piece] as usize]);
        let usable = |fold| {
            folds
                .pieces(fold)
                .filter(is_used)
                .map(|piece| piece as u32)
                .collect()
        };
        Self {
            values: (folds.rows.iter())
                .map(|&row| scale.to_standard(values[row as usize]) as f32)
                .collect(),
            usable: (0..FOLDS).map(usable).collect(),
            loss: scale.loss,
        }
    }

    fn examples<'a>(&'a self, folds: &'a Folds) -> Examples<'a> {
        Examples {
            target: &self.values,
            weights: &folds.weights,
            loss: self.loss,
        }
    }
}

/// The learners see a two-valued target as 0 and 1, and any other in standard units.
struct TargetScale {
    loss: Loss,
    mean: f64,
    range: Range<f64>,
    zero: f64,
    unit: f64,
}

impl TargetScale {
    fn of(weighted: impl Iterator<Item = (f64, f64)> + Clone) -> Self {
        let values = || weighted.clone().map(|(value, _)| value);
        let range =
            values().fold(f64::INFINITY, f64::min)..values().fold(f64::NEG_INFINITY, f64::max);
        let total = weighted
            .clone()
            .map(|(_, weight)| weight)
            .sum::<f64>()
            .max(f64::MIN_POSITIVE);
        let average = |of: &dyn Fn(f64) -> f64| {
            weighted
                .clone()
                .map(|(value, weight)| weight * of(value))
                .sum::<f64>()
                / total
        };
        let mean = if range.start == range.end {
            range.start
        } else {
            average(&|value| value)
        };
        let width = range.end - range.start;
        let (loss, zero, unit) =
            match values().all(|value| value == range.start || value == range.end) {
                true => (Loss::Logistic, range.start, width),
                false => (
                    Loss::Squared,
                    mean,
                    width * average(&|value| ((value - mean) / width).powi(2)).sqrt(),
                ),
            };
        Self {
            loss,
            mean,
            range,
            zero,
            unit,
        }
    }

    fn to_standard(&self, value: f64) -> f64 {
        (value - self.zero) / self.unit
    }

    fn to_user(&self, standard: f64) -> f64 {
        (self.zero + self.unit * standard).clamp(self.range.start, self.range.end)
    }
}
