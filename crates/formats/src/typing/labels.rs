//! A column of labels, in which the spellings of one label are joined.

use std::borrow::Cow;
use std::cmp::Reverse;

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

use super::{Census, Meaning, Missing, Problem, Typed, Word};
use crate::number::Form;
use crate::{FEW_LEVELS, MISSING_LABEL, Values, number, quoted};

impl Census {
    fn unreadable_label(&self) -> Option<Problem> {
        let (entry, word) =
            self.find_word(|word| word.text.contains(char::REPLACEMENT_CHARACTER))?;
        let message = format!(
            "{} is not UTF-8 text; save the file as UTF-8, or read it again with the `encoding` option, such as `windows-1252`",
            quoted(&word.text)
        );
        Some(Problem { entry, message })
    }

    /// Many labels like "12 kg" are measurements, which as categories would give another answer.
    fn number_with_unit(&self) -> Option<Problem> {
        fn unit(word: &Word) -> Option<&str> {
            let amount = word
                .text
                .trim_end_matches(|c: char| c.is_alphabetic() || "/°²³".contains(c));
            number::written(amount.trim_end()).map(|_| &word.text[amount.len()..])
        }
        let measures = !self.draft.is_verbatim()
            && self.labels().count() > FEW_LEVELS
            && matches!(self.labels().map(unit).all_equal_value(), Ok(Some(_)));
        let (entry, word) = self.find_word(|word| measures && word.meaning == Meaning::Label)?;
        let message = format!(
            "{} is a number with a unit; remove the units, or read the file again with this column in the `categorical` option",
            quoted(&word.text)
        );
        Some(Problem { entry, message })
    }

    pub(super) fn into_labels(mut self, missing: &Missing) -> Typed {
        let problem = self.unreadable_label().or_else(|| self.number_with_unit());
        if self.numbers > 0 {
            self.spell_numbers(missing);
            self.count_words();
        }
        let present = self
            .words
            .iter()
            .enumerate()
            .filter(|(_, word)| word.count > 0 && word.meaning != Meaning::Missing);
        let key = |word| label_key(word, self.draft.is_verbatim());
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
            let as_written = self.draft.is_verbatim() || text(0).is_ascii();
            labels.push(if as_written {
                text(0).clone()
            } else {
                text(0).nfc().collect()
            });
            if alike.len() > 1 && note.is_none() {
                note = Some(format!(
                    "labels that differ only in letter case, spacing or a full stop, such as {} and {}, were joined",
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
            repeats: self.draft.repeats,
            problem,
            note,
        }
    }

    /// Turns the numbers in a column of labels into words.
    fn spell_numbers(&mut self, missing: &Missing) {
        let mut indices = foldhash::HashMap::default();
        for (form, value) in self.draft.forms.iter_mut().zip(&mut self.draft.values) {
            if form.is_number() && missing.has_number(*value) {
                *form = Form::Empty;
            } else if form.is_number() {
                let index = *indices.entry((*value + 0.0).to_bits()).or_insert_with(|| {
                    self.words.push(Word {
                        text: (*value + 0.0).to_string(),
                        meaning: Meaning::Label,
                        count: 0,
                    });
                    self.words.len() - 1
                });
                (*form, *value) = (Form::Word, index as f64);
            }
        }
    }
}

/// Equal for spellings of one label. Case is what tells the genotypes AA, Aa and aa apart.
fn label_key(label: &str, verbatim: bool) -> Cow<'_, str> {
    let is_genotype = matches!(label.as_bytes(), [a, b] if a.eq_ignore_ascii_case(b));
    let is_plain = label
        .bytes()
        .all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-' || b == b'_');
    if verbatim || is_genotype || is_plain {
        return label.into();
    }
    let lower = if label.is_ascii() {
        label.to_lowercase()
    } else {
        label.nfkc().collect::<String>().to_lowercase()
    };
    lower
        .trim_end_matches('.')
        .split_whitespace()
        .join(" ")
        .into()
}
