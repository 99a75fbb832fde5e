//! Covariates with so few combinations that each one's mean needs no learning.

use foldhash::{HashMap, HashMapExt};

use crate::Result;
use crate::data::study::{Study, count_distinct};
use crate::data::table::Values;

/// A cell is full with this many observations, the usual least leaf of a tree.
const FULL: f64 = 20.0;

/// Each row's combination of the covariates, and how many there are. `None` unless the cells that are not
/// full hold fewer than √n of the n observations, so that they cannot move a mean by its standard error.
pub fn of(study: &Study, covariates: &[String]) -> Result<Option<(Vec<u32>, usize)>> {
    let observations = study.observations();
    let most = (observations / FULL + observations.sqrt()) as usize;
    let (mut cells, mut count) = (vec![0; study.rows()], 1);
    for name in covariates {
        if matches!(&study.column(name)?.values, Values::Numbers(numbers) if count_distinct(&numbers[..numbers.len().min(2 * most)], most + 1) > most)
        {
            return Ok(None);
        }
        let (coded, mut seen) = (study.coded(name)?, HashMap::new());
        for (cell, code) in cells.iter_mut().zip(coded.codes) {
            let next = seen.len() as u32;
            *cell = *seen
                .entry(u64::from(*cell) << 32 | u64::from(code))
                .or_insert(next);
        }
        count = seen.len();
        if count > most {
            return Ok(None);
        }
    }
    let mut sizes = vec![0.0; count];
    for (row, &cell) in cells.iter().enumerate() {
        sizes[cell as usize] += study.counts.as_ref().map_or(1.0, |counts| counts[row]);
    }
    let sparse: f64 = sizes.iter().filter(|&&size| size < FULL).sum();
    Ok((count == 1 || sparse < observations.sqrt()).then_some((cells, count)))
}
