//! JSON records: an array of objects, the same inside an object, or one object a line.

use std::borrow::Cow;
use std::fmt;
use std::io::Read;

use foldhash::HashSet;
use indexmap::IndexSet;
use itertools::Itertools;
use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::source::{Source, measure};
use super::{pandas, unreadable};
use crate::budget::Budget;
use crate::draft::Draft;
use crate::grid::Grid;
use crate::{ReadOptions, number, quoted};
use causal_bounds_core::{Error, Result};

const SHAPE: &str =
    r#"JSON data must be records, such as [{"x": 1, "y": 2}, …] or one object a line"#;

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// An object's fields, repeats included, up to one more than a table may have.
struct Record<'a> {
    fields: Vec<(Text<'a>, &'a RawValue)>,
    most: usize,
}

impl<'a> Visitor<'a> for Record<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(field) = map.next_entry()? {
            if self.fields.len() <= self.most {
                self.fields.push(field);
            }
        }
        Ok(self)
    }
}

impl<'a> Record<'a> {
    fn parse(object: &'a RawValue, budget: &Budget) -> Option<Vec<(Text<'a>, &'a RawValue)>> {
        let (fields, most) = (Vec::new(), budget.limits.columns);
        Some(object.deserialize_map(Self { fields, most }).ok()?.fields)
    }
}

pub fn read<'a>(source: &Source, options: &'a ReadOptions, budget: &'a Budget) -> Result<Grid<'a>> {
    let mut bytes = whole_text(source, budget)?;
    quote_python_numbers(&mut bytes);
    let mut categoricals = HashSet::default();
    let records = records(&bytes, &mut categoricals, budget)?;
    let mut grid = Grid::new("record", options, budget);
    let mut keys = IndexSet::<_, foldhash::fast::RandomState>::default();
    for (row, record) in records.into_iter().enumerate() {
        let place = row + 1;
        let record = Record::parse(record, budget)
            .ok_or_else(|| Error::File(format!("record {place} is not an object; {SHAPE}")))?;
        for (Text(key), value) in record {
            let (index, is_new) = keys.insert_full(key);
            if is_new {
                let draft = grid.add_column(&keys[index])?;
                if categoricals.contains(&*keys[index]) {
                    draft.mark_categorical();
                }
            }
            let draft = &mut grid.body.drafts[index];
            if draft.len() > row {
                return Err(Error::File(format!(
                    "record {place} has two fields named {}",
                    quoted(&keys[index])
                )));
            }
            push(draft, value.get());
        }
        grid.body
            .drafts
            .iter_mut()
            .for_each(|draft| draft.resize(place));
        grid.body.end_rows(place, 1);
        grid.check_size()?;
    }
    Ok(grid)
}

/// Measured in a pass that keeps nothing.
fn whole_text(source: &Source, budget: &Budget) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(measure(source.text(), 0, budget)? as usize);
    source.text().read_to_end(&mut bytes).map_err(unreadable)?;
    Ok(bytes)
}

/// Python writes `NaN` and `Infinity`, which JSON lacks. Each becomes a string of the same length.
fn quote_python_numbers(json: &mut [u8]) {
    const WORDS: [(&[u8], &[u8]); 3] = [
        (b"NaN", br#""" "#),
        (b"Infinity", br#""inf"   "#),
        (b"-Infinity", br#""-inf"   "#),
    ];
    if WORDS
        .iter()
        .all(|(word, _)| memchr::memmem::find(json, word).is_none())
    {
        return;
    }
    let (mut at, mut in_string) = (0, false);
    while at < json.len() {
        if !in_string
            && let Some((_, string)) = WORDS.iter().find(|(word, _)| json[at..].starts_with(word))
        {
            json[at..at + string.len()].copy_from_slice(string);
        }
        in_string ^= json[at] == b'"';
        at += 1 + usize::from(json[at] == b'\\');
    }
}

fn hold_list(records: usize, budget: &Budget) -> Result<()> {
    budget.limits.check_shape(records, 1)?;
    budget.buffer((records * size_of::<&RawValue>()) as u64)
}

/// Fills `categoricals` if a schema lies beside the records.
fn records<'a>(
    bytes: &'a [u8],
    categoricals: &mut HashSet<String>,
    budget: &Budget,
) -> Result<Vec<&'a RawValue>> {
    let invalid = |error| Error::File(format!("the file is not valid JSON: {error}"));
    let mut values: Vec<&RawValue> = Vec::new();
    for value in serde_json::Deserializer::from_slice(bytes).into_iter() {
        hold_list(values.len() + 1, budget)?;
        values.push(value.map_err(invalid)?);
    }
    let [only] = values[..] else {
        return Ok(values);
    };
    let list = match Record::parse(only, budget) {
        None => only,
        Some(fields)
            if !fields
                .iter()
                .any(|(_, value)| value.get().starts_with(['[', '{'])) =>
        {
            return Ok(values);
        }
        Some(fields) => {
            if let Some((_, schema)) = fields.iter().find(|(Text(key), _)| key == "schema") {
                // Each `{},` of its text would become a field.
                budget.hold(32 * schema.get().len() as u64)?;
                *categoricals = pandas::categoricals(schema.get());
            }
            let holds_records = |value: &&RawValue| {
                value
                    .get()
                    .strip_prefix('[')
                    .is_some_and(|rest| rest.trim_start().starts_with('{'))
            };
            let lists = fields
                .into_iter()
                .map(|(_, value)| value)
                .filter(holds_records);
            lists.exactly_one().map_err(|_| Error::File(SHAPE.into()))?
        }
    };
    // A list of these takes no memory.
    let counted: Vec<IgnoredAny> = serde_json::from_str(list.get()).map_err(invalid)?;
    hold_list(counted.len(), budget)?;
    serde_json::from_str(list.get()).map_err(invalid)
}

/// Nested values, and whole numbers too long for a float, stay as the text that they were written in.
fn push(draft: &mut Draft, json: &str) {
    match number::plain(json.as_bytes()) {
        Some((number, _)) => draft.push_number(number),
        None if json == "null" => draft.push_empty(),
        None if json.starts_with('"')
            && let Ok(Text(text)) = serde_json::from_str(json) =>
        {
            draft.push_text(text.as_bytes())
        }
        None => draft.push_text(json.as_bytes()),
    }
}
