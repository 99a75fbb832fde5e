//! A column of numbers: what 1,234 means, and the cells that are no number.

use itertools::Itertools;

use super::{Census, Meaning, Missing, Problem, Typed};
use crate::DecimalMark::{self, Comma, Point};
use crate::draft::Draft;
use crate::number::Form;
use crate::{Values, quoted};

const STRAY_REMEDY: &str = "correct it, or read the file again with that word in the `missing` option or this column in the `categorical` option";

/// What is known of a file's decimal mark.
#[derive(Debug, Clone, Copy)]
pub struct Convention {
    /// The user's choice, or the only mark that the file's numbers show.
    pub shown: Option<DecimalMark>,
    /// The user's choice, or the mark that files of this kind mostly have.
    usual: DecimalMark,
}

impl Convention {
    pub fn of(columns: &[Census], chosen: Option<DecimalMark>, usual: DecimalMark) -> Self {
        let shown = [Point, Comma]
            .into_iter()
            .filter(|&mark| columns.iter().any(|column| column.shows(mark)));
        Self {
            shown: chosen.or(shown.exactly_one().ok()),
            usual: chosen.unwrap_or(usual),
        }
    }
}

impl Census {
    fn shows(&self, mark: DecimalMark) -> bool {
        self.is_numeric && self.shows[mark as usize].is_some()
    }

    /// The decimal mark, if it is certain enough to take the other for a thousands separator.
    /// One odd column elsewhere must not multiply this one by a thousand.
    fn sure_mark(&self, convention: Convention) -> Option<DecimalMark> {
        convention
            .shown
            .filter(|&mark| mark == convention.usual || self.shows(mark))
    }

    pub(super) fn into_numbers(self, convention: Convention, missing: &Missing) -> Typed {
        let problem = self
            .stray_word()
            .or_else(|| self.mixed_symbols())
            .or_else(|| self.unclear_mark(convention));
        let thousands = self
            .sure_mark(convention)
            .map(|mark| Form::either(other(mark)));
        let Draft {
            mut values,
            forms,
            repeats,
            ..
        } = self.draft;
        for entry in Form::Word.places(&forms) {
            values[entry] = match self.words[values[entry] as usize].meaning {
                Meaning::Flag(flag) => flag,
                _ => f64::NAN,
            };
        }
        for entry in thousands.into_iter().flat_map(|form| form.places(&forms)) {
            values[entry] = (values[entry] * 1000.0).round();
        }
        for &code in &missing.numbers {
            values
                .iter_mut()
                .filter(|value| **value == code)
                .for_each(|value| *value = f64::NAN);
        }
        Typed {
            values: Values::Numbers(values),
            repeats,
            problem,
            note: None,
        }
    }

    fn stray_word(&self) -> Option<Problem> {
        let (entry, word) = self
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
        Some(Problem { entry, message })
    }

    fn mixed_symbols(&self) -> Option<Problem> {
        let symbols = &self.draft.symbols;
        let &(first_entry, first) = symbols.first()?;
        let (entry, message) = match symbols.iter().find(|(_, symbol)| *symbol != first) {
            Some(&(entry, symbol)) => (
                entry,
                format!("this number is in {symbol} and an earlier one in {first}"),
            ),
            None if first == '%' && symbols.len() < self.numbers => (
                first_entry,
                "this number has a % sign and others have none".into(),
            ),
            None => return None,
        };
        Some(Problem {
            entry: entry as usize,
            message: message + "; write them all in one unit",
        })
    }

    fn unclear_mark(&self, convention: Convention) -> Option<Problem> {
        let spelled = |entry: usize, mark| {
            let text = match self.draft.forms[entry] {
                Form::EitherPoint | Form::EitherComma => format!("{:.3}", self.draft.values[entry]),
                _ => self.draft.values[entry].to_string(),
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
        let own = own.min_by_key(|&(entry, _)| entry).map(|(_, mark)| mark);
        let mark = self.sure_mark(convention);
        if let Some(wrong) = mark.or(own).map(other)
            && let Some(entry) = self.shows[wrong as usize]
        {
            let message = format!(
                "{} does not have the decimal mark of the other numbers; use one mark throughout",
                spelled(entry, wrong)
            );
            return Some(Problem { entry, message });
        }
        let trusted = own
            .or(convention.shown)
            .or(Some(Point).filter(|&point| convention.usual == point));
        let mut doubtful = [Point, Comma]
            .into_iter()
            .filter(|&each| mark.is_none() && Some(each) != trusted);
        doubtful.find_map(|mark| {
            let entry = self.doubts[mark as usize]?;
            let value = self.draft.values[entry];
            let message = format!(
                "{} may mean {value} or {}; read the file again with the `decimal` option set to `point` or `comma`",
                spelled(entry, mark),
                (value * 1000.0).round()
            );
            Some(Problem { entry, message })
        })
    }
}

fn other(mark: DecimalMark) -> DecimalMark {
    if mark == Point { Comma } else { Point }
}
