//! Columns of codes that have value labels.

use dta::stata::dta::schema::Schema;
use dta::stata::dta::value_label_table::ValueLabelTable;
use foldhash::HashMap;

use super::Decoder;
use crate::draft::{Draft, Kind};
use crate::grid::Grid;
use crate::number::Form;
use crate::quoted;
use crate::typing::Missing;
use causal_bounds_core::Result;

/// By the bits of the code.
type Labels = HashMap<u64, String>;

/// Empties the cells whose code or label is listed as missing. Then a column whose codes all have
/// labels becomes those labels.
pub fn apply(
    grid: &mut Grid,
    schema: &Schema,
    sets: &ValueLabelTable,
    decoder: &mut Decoder,
) -> Result<()> {
    let missing = Missing::of(grid.options);
    for (index, variable) in schema.variables().iter().enumerate() {
        let Some(set) = sets.get(variable.value_label_name()) else {
            continue;
        };
        let draft = &mut grid.body.drafts[index];
        let entries = set.entries().iter();
        let labels: Labels = entries
            .map(|entry| (f64::from(entry.value()).to_bits(), entry.label()))
            .map(|(code, label)| (code, decoder.text(label).trim().into()))
            .filter(|(_, label): &(u64, String)| !label.is_empty())
            .collect();
        let is_dropped = |(&code, label): (&u64, &String)| (code, missing.has_word(label));
        let is_dropped: HashMap<u64, bool> = labels.iter().map(is_dropped).collect();
        let (mut text, mut bare) = (0, None);
        for (form, code) in draft.forms.iter_mut().zip(&mut draft.values) {
            if *form == Form::Empty {
                continue;
            } else if missing.has_number(*code) || is_dropped.get(&code.to_bits()) == Some(&true) {
                (*form, *code) = (Form::Empty, f64::NAN);
            } else if let Some(label) = labels.get(&code.to_bits()) {
                text += label.len() as u64;
            } else {
                bare.get_or_insert(*code);
            }
        }
        match bare {
            _ if text == 0 || draft.kind == Kind::Numeric || !draft.words.is_empty() => {}
            Some(bare) => grid.notes.push(format!(
                "Column {} was read as numbers, because its value {bare} has no label. If a labelled code means no answer, list it in the `missing` option.",
                quoted(&decoder.text(variable.name()))
            )),
            None => {
                grid.budget.count_text(text)?;
                *draft = labelled(draft, &labels);
            }
        }
        grid.budget.check()?;
    }
    Ok(())
}

fn labelled(codes: &Draft, labels: &Labels) -> Draft {
    let mut draft = Draft::of(codes.kind);
    draft.mark_categorical();
    for code in &codes.values {
        match labels.get(&code.to_bits()) {
            Some(label) => draft.push_text(label.as_bytes()),
            None => draft.push_empty(),
        }
    }
    draft
}
