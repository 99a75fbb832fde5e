//! The user's own words and numbers for a missing value.

use crate::options::entries;
use crate::{ReadOptions, number};

pub struct Missing {
    /// In lower case.
    words: Vec<String>,
    pub numbers: Vec<f64>,
}

impl Missing {
    pub fn of(options: &ReadOptions) -> Self {
        let listed = entries(&options.missing);
        let numbers = listed.clone().filter_map(number::written);
        Self {
            words: listed.map(str::to_lowercase).collect(),
            numbers: numbers.map(|number| number.value).collect(),
        }
    }

    pub fn has_word(&self, word: &str) -> bool {
        !self.words.is_empty() && self.words.contains(&word.to_lowercase())
    }

    pub fn has_number(&self, number: f64) -> bool {
        self.numbers.contains(&number)
    }
}
