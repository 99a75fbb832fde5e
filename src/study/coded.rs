//! A column as categories.

use foldhash::{HashMap, HashMapExt, HashSet};
use itertools::Itertools;

use crate::spec::Level;
use crate::table::{MISSING_LABEL, Values, find_name};
use crate::{Result, refuse};

#[derive(Debug, Clone, PartialEq)]
pub struct Coded {
    /// Indices into `levels`, or [`MISSING_LABEL`].
    pub codes: Vec<u32>,
    /// The values that occur, sorted.
    pub levels: Vec<Level>,
}

impl Coded {
    pub fn of(values: &Values) -> Self {
        match values {
            Values::Numbers(numbers) => {
                let mut first_seen = HashMap::new();
                let mut distinct = Vec::new();
                // Categories are mostly small whole numbers, which need no hashing after the first time.
                let mut recent = [(f64::NAN, 0); 256];
                let codes = numbers.iter().map(|&number| {
                    let slot = &mut recent[usize::from((number + 2_f64.powi(52)).to_bits() as u8)];
                    if number.is_nan() {
                        return MISSING_LABEL;
                    }
                    if slot.0 != number {
                        // Adding zero folds -0 into 0.
                        let entry = first_seen.entry((number + 0.0).to_bits());
                        let code = entry.or_insert_with(|| {
                            distinct.push(number + 0.0);
                            distinct.len() as u32 - 1
                        });
                        *slot = (number, *code);
                    }
                    slot.1
                });
                let codes = codes.collect();
                let order =
                    (0..distinct.len()).sorted_by(|&a, &b| distinct[a].total_cmp(&distinct[b]));
                Self::renumbered(codes, distinct.len(), order, |old| {
                    Level::Number(distinct[old])
                })
            }
            Values::Labels { codes, labels } => {
                let mut occurs = vec![false; labels.len()];
                codes
                    .iter()
                    .filter(|&&code| code != MISSING_LABEL)
                    .for_each(|&code| occurs[code as usize] = true);
                let order = (0..labels.len()).filter(|&old| occurs[old]);
                Self::renumbered(codes.clone(), labels.len(), order, |old| {
                    Level::Label(labels[old].clone())
                })
            }
        }
    }

    fn renumbered(
        mut codes: Vec<u32>,
        old_count: usize,
        order: impl Iterator<Item = usize>,
        level: impl Fn(usize) -> Level,
    ) -> Self {
        let mut new_code = vec![0; old_count];
        let mut levels = Vec::new();
        for old in order {
            new_code[old] = levels.len() as u32;
            levels.push(level(old));
        }
        codes
            .iter_mut()
            .filter(|code| **code != MISSING_LABEL)
            .for_each(|code| *code = new_code[*code as usize]);
        Self { codes, levels }
    }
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
