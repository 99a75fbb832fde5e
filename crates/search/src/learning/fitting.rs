//! Minibatch training that stops when held-out rows no longer improve.

use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use rand::seq::SliceRandom;
use tch::Tensor;

use super::{Adam, Stack, numbers};
use causal_bounds_core::control::Control;
use causal_bounds_core::random::Stream;
use causal_bounds_core::{Error, Result};

const MOST_HELD_OUT: usize = 2048;
const STEPS_PER_LOOK: usize = 25;
/// Looks in a row that may fail to improve. Each halves the rate.
const PATIENCE: usize = 3;

/// How hard to train.
#[derive(Debug, Clone, Copy)]
pub struct Schedule {
    pub batch: usize,
    pub rate: f64,
    pub most_steps: usize,
    /// A smaller fall in the held-out loss does not count as progress.
    pub least_gain: f64,
}

/// How far training lowered the mean loss of the held-out rows.
#[derive(Debug, Clone, Copy, Default)]
pub struct Gain {
    pub mean: f64,
    pub std_error: f64,
}

/// Trains `stack` and leaves it at its best on the held-out rows. `loss` maps row numbers to each
/// row's loss; rows count in proportion to `shares`.
pub fn fit(
    stack: &Stack,
    shares: &[f64],
    schedule: Schedule,
    rng: &mut Stream,
    control: &Control,
    loss: impl Fn(&Tensor) -> Tensor,
) -> Result<Gain> {
    let mut rows: Vec<i64> = (0..shares.len() as i64).collect();
    rows.shuffle(rng);
    let (held_out, training) = rows.split_at((rows.len() / 5).min(MOST_HELD_OUT));
    if held_out.len() < 2 {
        return Ok(Gain::default());
    }
    let share = |&row: &i64| shares[row as usize];
    let draw = WeightedIndex::new(training.iter().map(share)).map_err(Error::internal)?;
    let total: f64 = held_out.iter().map(share).sum();
    let mean = |values: &[f64]| {
        let terms = held_out.iter().zip(values).map(|(row, v)| share(row) * v);
        terms.sum::<f64>() / total
    };
    let mut weights = stack.weights();
    let device = weights.device();
    let loss_at = |rows: &[i64]| loss(&Tensor::from_slice(rows).to_device(device));
    let look = || {
        let _guard = tch::no_grad_guard();
        numbers(&loss_at(held_out))
    };

    let first = look();
    let (mut best, mut best_weights) = (first.clone(), weights.copy());
    let (mut adam, mut rate, mut misses) = (Adam::new([stack]), schedule.rate, 0);
    for _ in 0..schedule.most_steps.div_ceil(STEPS_PER_LOOK) {
        let mut sum = weights.zeros_like();
        for _ in 0..STEPS_PER_LOOK {
            control.check()?;
            let batch = (0..schedule.batch).map(|_| training[rng.sample(&draw)]);
            adam.step(&loss_at(&batch.collect::<Vec<_>>()).mean(None), rate);
            sum += &weights;
        }
        // The mean of recent weights is judged, since the batches' noise would hide a small gain.
        let latest = weights.copy();
        weights.copy_(&(sum / STEPS_PER_LOOK as f64));
        let now = look();
        let gain = mean(&best) - mean(&now);
        if gain > 0.0 {
            (best, best_weights) = (now, weights.copy());
        }
        weights.copy_(&latest);
        if gain > schedule.least_gain {
            misses = 0;
        } else {
            (misses, rate) = (misses + 1, rate / 2.0);
        }
        if misses == PATIENCE {
            break;
        }
    }
    weights.copy_(&best_weights);

    let gains: Vec<f64> = first.iter().zip(&best).map(|(a, b)| a - b).collect();
    let gain = mean(&gains);
    let squares = (held_out.iter().zip(&gains)).map(|(row, g)| (share(row) * (g - gain)).powi(2));
    Ok(Gain {
        mean: gain,
        std_error: squares.sum::<f64>().sqrt() / total,
    })
}
