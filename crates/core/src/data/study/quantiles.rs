//! Weighted quantiles in linear time.

/// For each increasing probability, the least value with that much of `weights` at or below it.
/// `weights` add up to 1.
pub fn quantiles(values: &[f64], weights: &[f64], probabilities: &[f64]) -> Vec<f64> {
    let mut pairs: Vec<(f64, f64)> = values
        .iter()
        .copied()
        .zip(weights.iter().copied())
        .collect();
    let mut found = Vec::with_capacity(probabilities.len());
    select(&mut pairs, 0.0, probabilities, &mut found);
    found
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
    // The slack keeps rounding in the sum from deciding a tie, which row order would then change.
    let (in_low, in_high) =
        probabilities.split_at(probabilities.partition_point(|&p| p <= share + 1e-9));
    select(low, share_below, in_low, found);
    select(high, share, in_high, found);
}
