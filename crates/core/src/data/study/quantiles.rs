//! Ranks, and weighted quantiles in linear time.

use itertools::izip;

const MOST_CELLS: usize = 4_096;

/// The places of the values, from the least up.
pub fn in_order(values: &[f64]) -> Vec<u32> {
    // Whole numbers sort fastest. Each holds a place, under the bits of its value in single precision.
    let key = |(place, &value): (usize, &f64)| {
        let bits = (value as f32).to_bits();
        u64::from(if bits >> 31 == 1 {
            !bits
        } else {
            bits | 1 << 31
        }) << 32
            | place as u64
    };
    let mut keys: Vec<u64> = values.iter().enumerate().map(key).collect();
    keys.sort_unstable();
    for near in keys.chunk_by_mut(|a, b| a >> 32 == b >> 32) {
        near.sort_unstable_by(|&a, &b| {
            values[a as u32 as usize].total_cmp(&values[b as u32 as usize])
        });
    }
    keys.into_iter().map(|key| key as u32).collect()
}

/// For each increasing probability, the least value with that much of `weights` at or below it.
/// `weights` add up to 1.
pub fn quantiles(values: &[f64], weights: &[f64], probabilities: &[f64]) -> Vec<f64> {
    // Only the cells of a histogram that hold a quantile need ordering.
    let (least, greatest) = (values.iter())
        .fold((f64::INFINITY, f64::NEG_INFINITY), |(a, b), &v| {
            (a.min(v), b.max(v))
        });
    let last = (values.len() / 8).min(MOST_CELLS);
    let scale = last as f64 / (greatest - least);
    let cells: Vec<u16> = values
        .iter()
        .map(|value| (((value - least) * scale) as u16).min(last as u16))
        .collect();
    let mut tallies = vec![(0.0, 0); last + 1];
    for (&cell, weight) in cells.iter().zip(weights) {
        let tally = &mut tallies[usize::from(cell)];
        *tally = (tally.0 + weight, tally.1 + 1);
    }
    let top = tallies.iter().rposition(|tally| tally.1 > 0);
    let (mut wanted, mut pairs, mut share, mut left) =
        (Vec::new(), vec![Vec::new(); last + 1], 0.0, probabilities);
    for (cell, &(own, count)) in tallies.iter().enumerate().filter(|(_, tally)| tally.1 > 0) {
        let within;
        (within, left) = split(
            left,
            if Some(cell) == top {
                f64::INFINITY
            } else {
                share + own
            },
        );
        if !within.is_empty() {
            pairs[cell].reserve_exact(count);
            wanted.push((cell, share, within));
        }
        share += own;
    }
    for (&cell, &value, &weight) in izip!(&cells, values, weights) {
        let pairs = &mut pairs[usize::from(cell)];
        if pairs.capacity() > 0 {
            pairs.push((value, weight));
        }
    }
    let mut found = Vec::with_capacity(probabilities.len());
    for (cell, below, within) in wanted {
        select(&mut pairs[cell], below, within, &mut found);
    }
    found
}

/// Those that `share` reaches, and the others. The slack keeps rounding in a sum from deciding a tie, which row
/// order would then change.
fn split(probabilities: &[f64], share: f64) -> (&[f64], &[f64]) {
    probabilities.split_at(probabilities.partition_point(|&p| p <= share + 1e-9))
}

fn select(pairs: &mut [(f64, f64)], share_below: f64, probabilities: &[f64], found: &mut Vec<f64>) {
    if probabilities.is_empty() {
        return;
    }
    if let [(only, _)] = pairs {
        return found.extend(probabilities.iter().map(|_| *only));
    }
    let middle = pairs.len() / 2;
    pairs.select_nth_unstable_by(middle, |a, b| a.0.total_cmp(&b.0));
    let (low, high) = pairs.split_at_mut(middle);
    let share = share_below + low.iter().map(|pair| pair.1).sum::<f64>();
    let (in_low, in_high) = split(probabilities, share);
    select(low, share_below, in_low, found);
    select(high, share, in_high, found);
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use rand::RngExt;

    use super::*;
    use crate::random::stream;

    #[test]
    fn they_are_those_of_the_sorted_values_despite_ties_and_wild_codes() {
        for seed in 0..40 {
            let (rng, size) = (
                &mut stream(seed, "quantiles", &[]),
                1 + (seed * seed) as usize,
            );
            let mut values = (0..size)
                .map(|_| f64::from(rng.random_range(0..1 << (seed % 12))))
                .collect_vec();
            values[0] = [values[0] + 1e-12, 1e9, -f64::MAX][seed as usize % 3];
            let sorted = values
                .iter()
                .copied()
                .sorted_by(f64::total_cmp)
                .collect_vec();
            assert!(
                in_order(&values)
                    .iter()
                    .map(|&at| &values[at as usize])
                    .eq(&sorted)
            );
            let expected = (0..=8).map(|eighth| sorted[(eighth * size).div_ceil(8).max(1) - 1]);
            let eighths = (0..=8).map(|eighth| f64::from(eighth) / 8.0).collect_vec();
            assert_eq!(
                quantiles(&values, &vec![1.0 / size as f64; size], &eighths),
                expected.collect_vec()
            );
        }
    }
}
