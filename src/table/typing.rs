//! Whether a column holds numbers or labels, and which of its cells stand in the way.

use std::borrow::Cow;
use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;

use super::DecimalMark::{self, Comma, Point};
use super::draft::{Draft, Form};
use super::number::{self, Marks};
use super::{FEW_LEVELS, MISSING_LABEL, Values, quoted};
use crate::spec::Level;

const MISSING_WORDS: [&str; 10] = [
    "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "null", "\\n", ".",
];
/// A yes/no column with fewer other answers than one in this many has slips, not a third category.
const RARE: usize = 50;
const STRAY_REMEDY: &str = "correct it, or read the file again with that word in the `missing` option or this column in the `categorical` option";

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
    pub row: usize,
    /// Follows "column C, line N: ".
    pub message: String,
}

/// A column's values, with anything that the user should hear about them.
pub struct Typed {
    pub values: Values,
    pub problem: Option<Problem>,
    pub note: Option<String>,
}

struct Word {
    text: String,
    meaning: Meaning,
    count: usize,
}

/// A whole column, counted.
pub struct Census {
    draft: Draft,
    words: Vec<Word>,
    numbers: usize,
    /// The first row that shows a decimal point, and the first that shows a decimal comma.
    shows: [Option<usize>; 2],
    /// The first rows like 1.234, and like 1,234.
    doubts: [Option<usize>; 2],
    pub is_numeric: bool,
}

impl Census {
    /// `missing` holds the user's own words for a missing value.
    pub fn of(mut draft: Draft, missing: &[&str]) -> Self {
        let word = |bytes: Box<[u8]>| {
            let text = String::from_utf8_lossy(&bytes).into_owned();
            let meaning = match () {
                _ if missing
                    .iter()
                    .any(|word| word.to_lowercase() == text.to_lowercase()) =>
                {
                    Meaning::Missing
                }
                _ if draft.verbatim => Meaning::Label,
                _ => meaning(&text),
            };
            Word {
                text,
                meaning,
                count: 0,
            }
        };
        let mut words: Vec<Word> = draft.words.drain(..).map(word).collect();
        let (mut numbers, mut shows, mut doubts) = (0, [None; 2], [None; 2]);
        for (row, (form, &value)) in draft.forms.iter().zip(&draft.values).enumerate() {
            match *form {
                Form::Empty => {}
                Form::Word => words[value as usize].count += 1,
                Form::Number(marks) => {
                    numbers += 1;
                    match marks {
                        Marks::Silent => {}
                        Marks::Shows(mark) => _ = shows[mark as usize].get_or_insert(row),
                        Marks::Either(mark) => _ = doubts[mark as usize].get_or_insert(row),
                    }
                }
            }
        }
        let mut census = Self {
            draft,
            words,
            numbers,
            shows,
            doubts,
            is_numeric: false,
        };
        census.is_numeric = !census.draft.verbatim && census.looks_numeric();
        census
    }

    fn labels(&self) -> impl Iterator<Item = &Word> {
        self.words
            .iter()
            .filter(|word| word.meaning == Meaning::Label && word.count > 0)
    }

    fn numbers(&self) -> impl Iterator<Item = f64> {
        let cells = self.draft.forms.iter().zip(&self.draft.values);
        cells
            .filter(|(form, _)| matches!(form, Form::Number(_)))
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
        match () {
            _ if labels == 0 => true,
            _ if self.labels().any(is_identifier) => false,
            _ if self.numbers >= labels || labels * RARE < flags => true,
            _ => self
                .numbers()
                .map(f64::to_bits)
                .unique()
                .nth(self.labels().count())
                .is_some(),
        }
    }

    pub fn shows(&self, mark: DecimalMark) -> bool {
        self.is_numeric && self.shows[mark as usize].is_some()
    }

    /// `mark` is the file's decimal mark, if known. Without one, 1.234 has a decimal point if `trust_points`.
    pub fn settle(self, mark: Option<DecimalMark>, trust_points: bool, missing: &[&str]) -> Typed {
        if !self.is_numeric {
            return self.into_labels();
        }
        let problem = self
            .stray_word()
            .or_else(|| self.mixed_symbols())
            .or_else(|| self.unclear_mark(mark, trust_points));
        let Draft {
            mut values, forms, ..
        } = self.draft;
        let thousands = mark.map(|mark| Form::Number(Marks::Either(other(mark))));
        for (value, form) in values.iter_mut().zip(forms) {
            if form == Form::Word {
                *value = match self.words[*value as usize].meaning {
                    Meaning::Flag(flag) => flag,
                    _ => f64::NAN,
                };
            } else if Some(form) == thousands {
                *value = (*value * 1000.0).round();
            }
        }
        for code in missing.iter().filter_map(|word| number::written(word)) {
            values
                .iter_mut()
                .filter(|value| **value == code.value)
                .for_each(|value| *value = f64::NAN);
        }
        Typed {
            values: Values::Numbers(values),
            problem,
            note: None,
        }
    }

    /// The first cell that holds a word for which `wanted` is true.
    fn find_word(&self, wanted: impl Fn(&Word) -> bool) -> Option<(usize, &Word)> {
        let index = self
            .words
            .iter()
            .position(|word| word.count > 0 && wanted(word))?;
        let mut cells = self.draft.forms.iter().zip(&self.draft.values);
        let row = cells.position(|(&form, &value)| form == Form::Word && value == index as f64)?;
        Some((row, &self.words[index]))
    }

    fn stray_word(&self) -> Option<Problem> {
        let (row, word) = self
            .find_word(|word| word.meaning == Meaning::Label)
            .or_else(|| {
                // Among amounts, "yes" is not 1.
                let flag = self.find_word(|word| word.meaning != Meaning::Missing)?;
                self.numbers().any(|x| x != 0.0 && x != 1.0).then_some(flag)
            })?;
        let kind = if self.numbers == 0 {
            "yes or no"
        } else {
            "a finite number"
        };
        let message = format!(
            "{} is not {kind} like the rest of the column; {STRAY_REMEDY}",
            quoted(&word.text)
        );
        Some(Problem { row, message })
    }

    fn mixed_symbols(&self) -> Option<Problem> {
        let symbols = &self.draft.symbols;
        let &(first_row, first) = symbols.first()?;
        let (row, message) = match symbols.iter().find(|(_, symbol)| *symbol != first) {
            Some(&(row, symbol)) => (
                row,
                format!("this number is in {symbol} and an earlier one in {first}"),
            ),
            None if first == '%' && symbols.len() < self.numbers => (
                first_row,
                "this number has a % sign and others have none".into(),
            ),
            None => return None,
        };
        Some(Problem {
            row: row as usize,
            message: message + "; write them all in one unit",
        })
    }

    fn unclear_mark(&self, mark: Option<DecimalMark>, trust_points: bool) -> Option<Problem> {
        let spelled = |row: usize, mark| {
            let text = match self.draft.forms[row] {
                Form::Number(Marks::Either(_)) => format!("{:.3}", self.draft.values[row]),
                _ => self.draft.values[row].to_string(),
            };
            quoted(&if mark == Comma {
                text.replace('.', ",")
            } else {
                text
            })
        };
        let own = [Point, Comma]
            .into_iter()
            .filter_map(|mark| Some((self.shows[mark as usize]?, mark)));
        let own = own.min_by_key(|&(row, _)| row).map(|(_, mark)| mark);
        if let Some(wrong) = mark.or(own).map(other)
            && let Some(row) = self.shows[wrong as usize]
        {
            let message = format!(
                "{} does not have the decimal mark of the other numbers; use one mark throughout",
                spelled(row, wrong)
            );
            return Some(Problem { row, message });
        }
        let trusted = own.or(trust_points.then_some(Point));
        let mut doubtful = [Point, Comma]
            .into_iter()
            .filter(|&each| mark.is_none() && Some(each) != trusted);
        doubtful.find_map(|mark| {
            let row = self.doubts[mark as usize]?;
            let value = self.draft.values[row];
            let message = format!(
                "{} may mean {value} or {}; read the file again with the `decimal` option set to `point` or `comma`",
                spelled(row, mark),
                (value * 1000.0).round()
            );
            Some(Problem { row, message })
        })
    }

    fn unreadable_label(&self) -> Option<Problem> {
        let (row, word) = self.find_word(|word| word.text.contains(char::REPLACEMENT_CHARACTER))?;
        let message = format!(
            "{} is not UTF-8 text; save the file as UTF-8, or read it again with the `encoding` option, such as `windows-1252`",
            quoted(&word.text)
        );
        Some(Problem { row, message })
    }

    /// Many labels like "12 kg" are measurements, which as categories would give another answer.
    fn number_with_unit(&self) -> Option<Problem> {
        let has_unit = |word: &Word| {
            let amount = word
                .text
                .trim_end_matches(|c: char| c.is_alphabetic() || "/°²³".contains(c));
            amount.len() < word.text.len() && number::written(amount.trim_end()).is_some()
        };
        let measures = !self.draft.verbatim
            && self.labels().count() > FEW_LEVELS
            && self.labels().all(has_unit);
        let (row, word) = self.find_word(|word| measures && word.meaning == Meaning::Label)?;
        let message = format!(
            "{} is a number with a unit; remove the units, or read the file again with this column in the `categorical` option",
            quoted(&word.text)
        );
        Some(Problem { row, message })
    }

    fn into_labels(mut self) -> Typed {
        let problem = self.unreadable_label().or_else(|| self.number_with_unit());
        self.spell_numbers();
        let present = self
            .words
            .iter()
            .enumerate()
            .filter(|(_, word)| word.count > 0 && word.meaning != Meaning::Missing);
        let key = |word| label_key(word, self.draft.verbatim);
        // Of the spellings of one label, the commonest comes first and names it.
        let mut spellings: Vec<_> = present
            .map(|(index, word)| (key(&word.text), Reverse(word.count), index))
            .collect();
        spellings.sort_unstable();
        let (mut labels, mut note) = (Vec::new(), None);
        let mut code_of = vec![MISSING_LABEL; self.words.len()];
        for alike in spellings.chunk_by(|a, b| a.0 == b.0) {
            let text = |nth: usize| &self.words[alike[nth].2].text;
            alike
                .iter()
                .for_each(|&(_, _, index)| code_of[index] = labels.len() as u32);
            labels.push(text(0).clone());
            if alike.len() > 1 && note.is_none() {
                note = Some(format!(
                    "labels that differ only in letter case or spacing, such as {} and {}, were joined",
                    quoted(text(0)),
                    quoted(text(1))
                ));
            }
        }
        let code = |(&form, &value): (&Form, &f64)| match form {
            Form::Word => code_of[value as usize],
            _ => MISSING_LABEL,
        };
        let codes = self
            .draft
            .forms
            .iter()
            .zip(&self.draft.values)
            .map(code)
            .collect();
        Typed {
            values: Values::Labels { codes, labels },
            problem,
            note,
        }
    }

    /// Turns the numbers in a column of labels into words.
    fn spell_numbers(&mut self) {
        let mut indices = IndexMap::new();
        for (form, value) in self.draft.forms.iter_mut().zip(&mut self.draft.values) {
            if let Form::Number(_) = form {
                let index = *indices.entry((*value + 0.0).to_bits()).or_insert_with(|| {
                    self.words.push(Word {
                        text: (*value + 0.0).to_string(),
                        meaning: Meaning::Label,
                        count: 0,
                    });
                    self.words.len() - 1
                });
                self.words[index].count += 1;
                (*form, *value) = (Form::Word, index as f64);
            }
        }
    }
}

fn other(mark: DecimalMark) -> DecimalMark {
    if mark == Point { Comma } else { Point }
}

/// Equal for spellings of one label. Case is what tells the genotypes AA, Aa and aa apart.
fn label_key(label: &str, verbatim: bool) -> Cow<'_, str> {
    let is_genotype = matches!(label.as_bytes(), [a, b] if a.eq_ignore_ascii_case(b));
    if verbatim || is_genotype {
        label.into()
    } else {
        label.to_lowercase().split_whitespace().join(" ").into()
    }
}
