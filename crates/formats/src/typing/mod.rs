//! Whether a column holds numbers or labels, and which of its cells stand in the way.

mod labels;
mod missing;
mod numbers;

use itertools::Itertools;

use super::DecimalMark::{Comma, Point};
use super::Values;
use super::draft::{Draft, Kind};
use super::number::Form;
use causal_bounds_core::data::table::Repeats;
use causal_bounds_core::spec::Level;
pub use missing::Missing;
pub use numbers::Convention;

const MISSING_WORDS: [&str; 10] = [
    "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "null", "\\n", ".",
];
/// A yes/no column with fewer other answers than one in this many has slips, not a third category.
const RARE: usize = 50;

/// What a word means, whatever its letter case.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Meaning {
    Missing,
    Flag(f64),
    Label,
}

pub fn meaning(word: &str) -> Meaning {
    let is_stata_code = matches!(word.as_bytes(), [b'.', b'a'..=b'z']);
    if is_stata_code
        || MISSING_WORDS
            .iter()
            .any(|known| known.eq_ignore_ascii_case(word))
    {
        return Meaning::Missing;
    }
    let may_be_flag = word.len() <= 5 && word.starts_with(char::is_alphabetic);
    let flag = may_be_flag.then(|| Level::Label(word.into()).number());
    flag.flatten().map_or(Meaning::Label, Meaning::Flag)
}

/// Why no job can use a column.
pub struct Problem {
    pub entry: usize,
    /// Follows "column C, line N: ".
    pub message: String,
}

/// A column's values, with anything that the user should hear about them.
pub struct Typed {
    /// For each entry.
    pub values: Values,
    pub repeats: Repeats,
    pub problem: Option<Problem>,
    pub note: Option<String>,
}

struct Word {
    text: String,
    meaning: Meaning,
    /// In rows.
    count: usize,
}

/// A whole column, counted.
pub struct Census {
    draft: Draft,
    words: Vec<Word>,
    /// The entries that are numbers.
    numbers: usize,
    /// The first entry that shows a decimal point, and the first that shows a decimal comma.
    shows: [Option<usize>; 2],
    /// The first entries like 1.234, and like 1,234.
    doubts: [Option<usize>; 2],
    is_numeric: bool,
}

impl Census {
    pub fn of(mut draft: Draft, missing: &Missing) -> Self {
        // Yes and no are 1 and 0 in every format, whether or not it marks them as categories.
        let is_answer = |word: &[u8]| {
            let word = String::from_utf8_lossy(word);
            missing.has_word(&word) || matches!(meaning(&word), Meaning::Flag(_))
        };
        if draft.kind == Kind::Marked
            && draft.words.iter().all(|word| is_answer(word))
            && !draft.forms.iter().any(|form| form.is_number())
        {
            draft.kind = Kind::Unknown;
        }
        let is_verbatim = draft.is_verbatim();
        let word = |bytes: Box<[u8]>| {
            let text = String::from_utf8_lossy(&bytes).into_owned();
            let meaning = match () {
                _ if missing.has_word(&text) => Meaning::Missing,
                _ if is_verbatim => Meaning::Label,
                _ => meaning(&text),
            };
            Word {
                text,
                meaning,
                count: 0,
            }
        };
        let words = draft.words.drain(..).map(word).collect();
        let count = |form: Form| form.places(&draft.forms).count();
        let first = |form: Form| form.places(&draft.forms).next();
        let mut census = Self {
            numbers: draft.forms.len() - count(Form::Empty) - count(Form::Word),
            shows: [Point, Comma].map(Form::shows).map(first),
            doubts: [Point, Comma].map(Form::either).map(first),
            draft,
            words,
            is_numeric: false,
        };
        census.count_words();
        census.is_numeric =
            census.draft.kind == Kind::Numeric || (!is_verbatim && census.looks_numeric());
        census
    }

    fn count_words(&mut self) {
        let Draft {
            forms,
            values,
            repeats,
            ..
        } = &self.draft;
        self.words.iter_mut().for_each(|word| word.count = 0);
        let once = Form::Word.places(forms).map(|entry| (entry, 1));
        let again = repeats
            .extras()
            .filter(|&(entry, _)| forms[entry] == Form::Word);
        for (entry, rows) in once.chain(again) {
            self.words[values[entry] as usize].count += rows;
        }
    }

    fn labels(&self) -> impl Iterator<Item = &Word> {
        self.words
            .iter()
            .filter(|word| word.meaning == Meaning::Label && word.count > 0)
    }

    fn numbers(&self) -> impl Iterator<Item = f64> {
        let cells = self.draft.forms.iter().zip(&self.draft.values);
        cells
            .filter(|(form, _)| form.is_number())
            .map(|(_, &value)| value)
    }

    fn looks_numeric(&self) -> bool {
        let labels: usize = self.labels().map(|word| word.count).sum();
        let is_flag = |word: &&Word| matches!(word.meaning, Meaning::Flag(_));
        let flags: usize = self
            .words
            .iter()
            .filter(is_flag)
            .map(|word| word.count)
            .sum();
        let is_identifier = |word: &Word| word.text.bytes().all(|b| b.is_ascii_digit());
        let Draft { forms, repeats, .. } = &self.draft;
        let numbers = self.numbers + repeats.extra_rows_where(|entry| forms[entry].is_number());
        match () {
            _ if labels == 0 => true,
            _ if self.labels().any(is_identifier) => false,
            _ if numbers >= labels || labels * RARE < flags => true,
            _ => self
                .numbers()
                .map(f64::to_bits)
                .unique()
                .nth(self.labels().count())
                .is_some(),
        }
    }

    /// The first entry that holds a word for which `wanted` is true.
    fn find_word(&self, wanted: impl Fn(&Word) -> bool) -> Option<(usize, &Word)> {
        let index = self
            .words
            .iter()
            .position(|word| word.count > 0 && wanted(word))?;
        let mut words = Form::Word.places(&self.draft.forms);
        let entry = words.find(|&entry| self.draft.values[entry] == index as f64)?;
        Some((entry, &self.words[index]))
    }

    pub fn settle(self, convention: Convention, missing: &Missing) -> Typed {
        if self.is_numeric {
            self.into_numbers(convention, missing)
        } else {
            self.into_labels(missing)
        }
    }
}
