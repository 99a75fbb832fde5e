//! Rows that a fixed effect fits exactly. They say nothing of an effect, and would flatter its error
//! (Correia 2015), so they are left out, as fixest and reghdfe do.

use super::Coded;
use crate::control::checkpoint;

/// Removes from `rows` those alone in a label of some set, until none is. A row with a count is that many.
pub fn remove(rows: &mut Vec<usize>, sets: &[Coded], counts: Option<&[f64]>) {
    let size = |row: usize| 1 + u32::from(counts.is_some_and(|counts| counts[row] > 1.0));
    // Each label's size, and the exclusive or of its rows: once one row is left, that names it.
    let mut labels: Vec<Vec<(u32, usize)>> = sets
        .iter()
        .map(|set| vec![(0, 0); set.levels.len()])
        .collect();
    for (set, labels) in sets.iter().zip(&mut labels) {
        checkpoint();
        for &row in rows.iter() {
            let label = &mut labels[set.codes[row] as usize];
            *label = (label.0 + size(row), label.1 ^ row);
        }
    }
    let alone = labels.iter().flatten().filter(|label| label.0 == 1);
    let mut alone: Vec<usize> = alone.map(|label| label.1).collect();
    if alone.is_empty() {
        return;
    }
    let mut is_removed = vec![false; sets[0].codes.len()];
    while let Some(row) = alone.pop() {
        if std::mem::replace(&mut is_removed[row], true) {
            continue;
        }
        for (set, labels) in sets.iter().zip(&mut labels) {
            let label = &mut labels[set.codes[row] as usize];
            *label = (label.0 - 1, label.1 ^ row);
            if label.0 == 1 {
                alone.push(label.1);
            }
        }
    }
    rows.retain(|&row| !is_removed[row]);
}
