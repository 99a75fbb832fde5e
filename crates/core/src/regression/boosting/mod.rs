//! Stochastic gradient boosting (Friedman 2002) of small trees on binned columns.
//!
//! The models of all folds grow side by side on one set of bins, and stop together.

mod tree;

use std::sync::Mutex;

use crate::control::Control;
use crate::{Result, threads};
use tree::Grower;

pub const MOST_BINS: usize = 256;
const LEARNING_RATE: f32 = 0.2;
const MOST_TREES: usize = 600;
/// The held-out loss is checked after each batch, and the first batch that does not help is the last.
/// It is kept: a little past the best prediction, less bias is left.
const BATCH: usize = 10;
/// A tree sees half its training rows, and no more than this many of each fold.
const MOST_PER_TREE: usize = 8_192;
const MOST_HELD_OUT: usize = 50_000;

pub struct BinnedColumn {
    pub bins: Vec<u8>,
    /// Ordered bins are split at a threshold; labels are split one from the rest.
    pub is_ordered: bool,
}

pub struct Binned {
    columns: Vec<BinnedColumn>,
    /// How many bins each column uses.
    sizes: Vec<usize>,
    /// The same bins, row by row.
    by_row: Vec<u8>,
}

impl Binned {
    pub fn new(columns: Vec<BinnedColumn>) -> Self {
        let rows = columns.first().map_or(0, |column| column.bins.len());
        let size = |column: &BinnedColumn| {
            column
                .bins
                .iter()
                .max()
                .map_or(1, |&last| usize::from(last) + 1)
        };
        Self {
            sizes: columns.iter().map(size).collect(),
            by_row: (0..rows)
                .flat_map(|row| columns.iter().map(move |column| column.bins[row]))
                .collect(),
            columns,
        }
    }
}

/// A score is the mean itself, or for a target of 0s and 1s its log odds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Loss {
    Squared,
    Logistic,
}

impl Loss {
    pub fn mean(self, score: f32) -> f32 {
        match self {
            Self::Squared => score,
            Self::Logistic => (1.0 + (-score).exp()).recip(),
        }
    }

    pub fn score(self, mean: f64) -> f64 {
        match self {
            Self::Squared => mean,
            // Single precision cannot tell a chance much nearer to 1 from certainty.
            Self::Logistic => (mean.max(1e-6) / (1.0 - mean).max(1e-6)).ln(),
        }
    }

    /// The most that one observation adds to the loss's second derivative.
    pub fn unit_curvature(self) -> f32 {
        match self {
            Self::Squared => 1.0,
            Self::Logistic => 0.25,
        }
    }

    /// Newton's steps overshoot where the log odds are far from zero.
    pub fn safe_step(self, step: f32) -> f32 {
        match self {
            Self::Squared => step,
            Self::Logistic => step.clamp(-2.0, 2.0),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Examples<'a> {
    pub target: &'a [f32],
    /// In observations.
    pub weights: &'a [f32],
    pub loss: Loss,
}

impl Examples<'_> {
    /// The weighted residual and the loss's second derivative.
    pub fn derivatives(&self, row: usize, score: f32) -> [f32; 2] {
        let (mean, weight) = (self.loss.mean(score), self.weights[row]);
        let curvature = match self.loss {
            Loss::Squared => 1.0,
            Loss::Logistic => mean * (1.0 - mean),
        };
        [weight * (self.target[row] - mean), weight * curvature]
    }

    pub fn loss_at(&self, row: usize, score: f32) -> f32 {
        self.weights[row]
            * match self.loss {
                Loss::Squared => (self.target[row] - score).powi(2) / 2.0,
                Loss::Logistic => {
                    score.max(0.0) - self.target[row] * score + (1.0 + (-score.abs()).exp()).ln()
                }
            }
    }

    /// The total over models, each on its own `held_out` rows.
    pub fn held_out_loss(&self, held_out: &[Vec<&[u32]>], scores: &[Vec<f32>]) -> f64 {
        held_out
            .iter()
            .zip(scores)
            .map(|(folds, scores)| self.loss_on(folds, scores))
            .sum()
    }

    fn loss_on(&self, folds: &[&[u32]], scores: &[f32]) -> f64 {
        let rows = folds
            .iter()
            .flat_map(|fold| fold.iter().take(MOST_HELD_OUT / folds.len()));
        rows.map(|&row| f64::from(self.loss_at(row as usize, scores[row as usize])))
            .sum()
    }
}

/// Adds trees to each model's `scores`, which cover every row. Each list of rows must be in random order.
/// It gives up once as many trees again, helping as much as the last, would not bring the loss down to `to_beat`.
pub fn boost(
    binned: &Binned,
    examples: Examples,
    training: &[Vec<&[u32]>],
    held_out: &[Vec<&[u32]>],
    scores: Vec<Vec<f32>>,
    to_beat: f64,
    control: &Control,
) -> Result<Vec<Vec<f32>>> {
    let mut least = examples.held_out_loss(held_out, &scores);
    let models: Vec<_> = scores
        .into_iter()
        .map(|scores| Mutex::new((Grower::new(binned, examples.loss), scores)))
        .collect();
    for first in (0..MOST_TREES).step_by(BATCH) {
        let losses = threads::each(models.len(), |model| {
            let (grower, scores) = &mut *models[model].lock().expect("one thread has each model");
            // The first tree of a batch looks at every column, and the others at those that it found promising.
            grower.open_all_columns();
            for tree in first..first + BATCH {
                control.check()?;
                if tree == first + 1 {
                    grower.keep_best_columns();
                }
                let rows = training[model].iter().flat_map(|fold| sample(fold, tree));
                let tree = grower.grow(rows.map(|&row| {
                    (
                        row,
                        examples.derivatives(row as usize, scores[row as usize]),
                    )
                }));
                tree.add_to(scores, binned, LEARNING_RATE);
            }
            Ok(examples.loss_on(&held_out[model], scores))
        })?;
        let loss: f64 = losses.iter().sum();
        let batches = (first / BATCH + 1) as f64;
        if loss >= least * (1.0 - 1e-4) || loss - batches * (least - loss) > to_beat {
            break;
        }
        least = loss;
    }
    Ok(models
        .into_iter()
        .map(|model| model.into_inner().expect("no thread panicked").1)
        .collect())
}

/// A run of the rows, taken as a ring. Steps of the golden ratio spread the runs evenly round it.
fn sample(rows: &[u32], tree: usize) -> impl Iterator<Item = &u32> {
    let start = ((tree as f64 * 0.618_033_988_749_895).fract() * rows.len() as f64) as usize;
    let size = rows.len().div_ceil(2).min(MOST_PER_TREE);
    let (before, after) = rows.split_at(start);
    after[..size.min(after.len())]
        .iter()
        .chain(&before[..size.saturating_sub(after.len())])
}
