//! A column as categories.

use foldhash::{HashMap, HashMapExt, HashSet};
use itertools::Itertools;
use multiversion::multiversion;

use crate::control::checkpoint;
use crate::data::table::{MISSING_LABEL, Values, find_name};
use crate::spec::Level;
use crate::{Result, refuse};

const SMALL: usize = 256;

#[derive(Debug, Clone, PartialEq)]
pub struct Coded {
    /// Indices into `levels`, or [`MISSING_LABEL`].
    pub codes: Vec<u32>,
    /// The values that occur, sorted.
    pub levels: Vec<Level>,
}

impl Coded {
    pub fn of(values: &Values) -> Self {
        checkpoint();
        match values {
            Values::Numbers(numbers) if let Some(codes) = small_wholes(numbers) => {
                Self::of_occurring(codes, SMALL, |code| Level::Number(code as f64))
            }
            Values::Numbers(numbers) if let Some((codes, least, count)) = dense_wholes(numbers) => {
                Self::of_occurring(codes, count, |code| Level::Number(least + code as f64))
            }
            Values::Numbers(numbers) => {
                let mut first_seen = HashMap::new();
                let mut distinct = Vec::new();
                let codes = numbers.iter().map(|&number| {
                    if number.is_nan() {
                        return MISSING_LABEL;
                    }
                    // Adding zero folds -0 into 0.
                    *first_seen
                        .entry((number + 0.0).to_bits())
                        .or_insert_with(|| {
                            distinct.push(number + 0.0);
                            distinct.len() as u32 - 1
                        })
                });
                let codes = codes.collect();
                let order =
                    (0..distinct.len()).sorted_by(|&a, &b| distinct[a].total_cmp(&distinct[b]));
                Self::renumbered(codes, distinct.len(), order, |old| {
                    Level::Number(distinct[old])
                })
            }
            Values::Labels { codes, labels } => {
                Self::of_occurring(codes.clone(), labels.len(), |code| {
                    Level::Label(labels[code].clone())
                })
            }
        }
    }

    /// These rows, none missing, in the order of their codes and otherwise as they came.
    pub fn grouped(&self, rows: &[usize]) -> Vec<usize> {
        checkpoint();
        let mut starts = vec![0; self.levels.len() + 1];
        (rows.iter()).for_each(|&row| starts[self.codes[row] as usize + 1] += 1);
        (1..starts.len()).for_each(|code| starts[code] += starts[code - 1]);
        let mut grouped = vec![0; rows.len()];
        for &row in rows {
            let place = &mut starts[self.codes[row] as usize];
            grouped[*place] = row;
            *place += 1;
        }
        grouped
    }

    /// From codes below `count` whose levels are in order already.
    fn of_occurring(codes: Vec<u32>, count: usize, level: impl Fn(usize) -> Level) -> Self {
        let mut occurs = vec![false; count];
        for &code in codes.iter().filter(|&&code| code != MISSING_LABEL) {
            occurs[code as usize] = true;
        }
        Self::renumbered(codes, count, (0..count).filter(|&old| occurs[old]), level)
    }

    fn renumbered(
        mut codes: Vec<u32>,
        old_count: usize,
        order: impl Iterator<Item = usize>,
        level: impl Fn(usize) -> Level,
    ) -> Self {
        checkpoint();
        let mut new_code = vec![0; old_count];
        let mut levels = Vec::new();
        let mut is_same = true;
        for old in order {
            is_same &= old == levels.len();
            new_code[old] = levels.len() as u32;
            levels.push(level(old));
        }
        if !is_same {
            codes
                .iter_mut()
                .filter(|code| **code != MISSING_LABEL)
                .for_each(|code| *code = new_code[*code as usize]);
        }
        Self { codes, levels }
    }
}

/// The numbers as their own codes, if each is whole and below [`SMALL`], as categories mostly are.
#[multiversion(targets = "simd")]
fn small_wholes(numbers: &[f64]) -> Option<Vec<u32>> {
    let low_bits = |number: f64| (number + (1_u64 << 52) as f64).to_bits() as u32 % SMALL as u32;
    let mut codes = Vec::with_capacity(numbers.len());
    for chunk in numbers.chunks(4096) {
        let is_small = |all, &number: &f64| all & (f64::from(low_bits(number)) == number);
        chunk.iter().fold(true, is_small).then_some(())?;
        codes.extend(chunk.iter().map(|&number| low_bits(number)));
    }
    Some(codes)
}

/// Identifiers are mostly whole numbers in a short range: their distances from the least, that, and the range.
fn dense_wholes(numbers: &[f64]) -> Option<(Vec<u32>, f64, usize)> {
    let (mut least, mut greatest) = (i64::MAX, i64::MIN);
    for &number in numbers {
        let whole = number as i32;
        (f64::from(whole) == number).then_some(())?;
        (least, greatest) = (least.min(whole.into()), greatest.max(whole.into()));
    }
    let count = usize::try_from(greatest.checked_sub(least)? + 1).ok()?;
    let code = |&number: &f64| (number as i64 - least) as u32;
    (count <= 2 * numbers.len()).then(|| (numbers.iter().map(code).collect(), least as f64, count))
}

/// The index of the level that a user means, or an error for `field` that lists the levels.
pub fn find_level(levels: &[Level], wanted: &Level, field: &str) -> Result<usize> {
    let found = if let Some(Level::Label(_)) = levels.first() {
        let labels: Vec<String> = levels.iter().map(Level::to_string).collect();
        find_name(labels.iter().map(String::as_str), &wanted.to_string())
    } else {
        levels
            .iter()
            .position(|level| level.number() == wanted.number())
    };
    match found {
        Some(index) => Ok(index),
        None => {
            let more = if levels.len() > 12 { ", …" } else { "" };
            refuse!(
                field,
                "`{wanted}` does not occur in the data; the values are {}{more}",
                levels.iter().take(12).join(", ")
            )
        }
    }
}

/// How many different numbers there are, counting no further than `most`.
pub fn count_distinct(numbers: &[f64], most: usize) -> usize {
    let mut seen = HashSet::default();
    numbers
        .iter()
        .filter(|number| seen.insert((**number + 0.0).to_bits()))
        .take(most)
        .count()
}
