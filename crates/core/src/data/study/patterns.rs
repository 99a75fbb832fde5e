//! Survey tables repeat the same few rows many times. Each pattern once, with a count, gives the
//! same answers for a fraction of the work.

use foldhash::HashMap;

use super::{Coded, count_distinct};
use crate::data::table::{Table, Values};

/// Patterns are counted only when even the possible ones are this many times fewer than the rows.
const LEAST_SAVING: usize = 4;
const LEAST_ROWS: usize = 20_000;
const GLANCE: usize = 1_000;

/// Of the complete `rows`: the first with each pattern, and how many share it.
pub fn count(table: &Table, rows: &[usize]) -> Option<(Vec<usize>, HashMap<usize, f64>)> {
    let most = rows.len() / LEAST_SAVING;

    let at_least = table.columns.iter().map(|column| match &column.values {
        Values::Numbers(numbers) => count_distinct(&numbers[..GLANCE], GLANCE),
        Values::Labels { labels, .. } => labels.len(),
    });
    if rows.len() < LEAST_ROWS || product_within(at_least, most).is_none() {
        return None;
    }
    let columns: Vec<Coded> = table
        .columns
        .iter()
        .map(|column| Coded::of(&column.values))
        .collect();
    let possible = product_within(columns.iter().map(|coded| coded.levels.len()), most)?;
    let mut found = vec![(0, 0.0); possible];
    for &row in rows.iter().rev() {
        let pattern = columns.iter().fold(0, |pattern, coded| {
            pattern * coded.levels.len() + coded.codes[row] as usize
        });
        found[pattern] = (row, found[pattern].1 + 1.0);
    }
    found.retain(|(_, count)| *count > 0.0);
    Some(
        found
            .into_iter()
            .map(|(row, count)| (row, (row, count)))
            .unzip(),
    )
}

fn product_within(mut counts: impl Iterator<Item = usize>, most: usize) -> Option<usize> {
    counts.try_fold(1_usize, |all, count| {
        all.checked_mul(count).filter(|all| *all <= most)
    })
}
