//! Who has no outcome.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Coded, count_distinct};
use crate::data::table::{FEW_LEVELS, Table, Values};
use crate::spec::{Assignment, MissingOutcomes, Request};
use crate::{Result, refuse};

/// The observations of one arm, and how many of them have no outcome.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Attrition {
    /// Empty when the treatments are not arms.
    pub arm: Assignment,
    pub rows: u64,
    pub missing: u64,
}

/// Counts the missing outcomes among `rows`, which lack nothing else. Refuses to drop them when that would
/// leave one value of a treatment, since the rest would then pass for everyone.
pub fn count(request: &Request, table: &Table, rows: &[usize]) -> Result<Vec<Attrition>> {
    let Some(outcome) = table
        .column(request.outcome())
        .filter(|column| rows.iter().any(|&row| column.is_missing(row)))
    else {
        return Ok(Vec::new());
    };
    let counts = request.count.as_ref().and_then(|name| table.column(name));
    let count = |row: usize| match counts.map(|column| &column.values) {
        Some(Values::Numbers(counts)) => counts[row] as u64,
        _ => 1,
    };
    let mut all = vec![Attrition {
        arm: Assignment::new(),
        rows: 0,
        missing: 0,
    }];
    let mut arms = None;
    for column in request
        .treatments
        .iter()
        .filter_map(|name| table.column(name))
    {
        let coded = Coded::of(&column.values);
        let is_constant =
            |rows: &mut dyn Iterator<Item = &usize>| rows.map(|&row| coded.codes[row]).all_equal();
        if request.assume.missing_outcomes == MissingOutcomes::AtRandom
            && is_constant(&mut rows.iter().filter(|&&row| !outcome.is_missing(row)))
            && !is_constant(&mut rows.iter())
        {
            refuse!(
                "outcome",
                "column `{}` is missing for all but one value of `{}`, so it is not missing at random; fill the gaps, or use the `adjustment` design with `assume.missing_outcomes` set to `anything`",
                outcome.name,
                column.name
            );
        }
        let is_few = match &column.values {
            Values::Numbers(numbers) => count_distinct(numbers, FEW_LEVELS + 2) <= FEW_LEVELS + 1,
            Values::Labels { labels, .. } => labels.len() <= FEW_LEVELS,
        };
        if is_few && request.treatments.len() == 1 {
            all = (coded.levels.iter())
                .map(|level| Attrition {
                    arm: [(column.name.clone(), level.clone())].into(),
                    rows: 0,
                    missing: 0,
                })
                .collect();
            arms = Some(coded.codes);
        }
    }
    for &row in rows {
        let arm = arms.as_ref().map_or(0, |codes| codes[row]);
        all[arm as usize].rows += count(row);
        all[arm as usize].missing += count(row) * u64::from(outcome.is_missing(row));
    }
    all.retain(|arm| arm.rows > 0);
    Ok(all)
}
