//! JSON records: an array of objects, the same inside an object, or one object a line.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, Read};

use indexmap::IndexSet;
use itertools::Itertools;
use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::source::{MEMORY_ON_TRUST, Source};
use super::unreadable;
use crate::draft::Draft;
use crate::grid::Grid;
use crate::{Limits, ReadOptions, number, quoted};
use causal_bounds_core::{Error, Result};

const SHAPE: &str =
    r#"JSON data must be records, such as [{"x": 1, "y": 2}, …] or one object a line"#;

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// An object's fields, repeats included.
#[derive(Default)]
struct Record<'a>(Vec<(Text<'a>, &'a RawValue)>);

impl<'a> Visitor<'a> for Record<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(field) = map.next_entry()? {
            self.0.push(field);
        }
        Ok(self)
    }
}

impl<'a> Record<'a> {
    fn parse(object: &'a RawValue) -> Option<Self> {
        object.deserialize_map(Self::default()).ok()
    }
}

pub fn read<'a>(source: &Source, options: &'a ReadOptions, limits: &'a Limits) -> Result<Grid<'a>> {
    let (mut text, mut bytes) = (
        source.text().take(limits.bytes.saturating_add(1)),
        Vec::new(),
    );
    let held = (&mut text)
        .take(MEMORY_ON_TRUST)
        .read_to_end(&mut bytes)
        .map_err(unreadable)? as u64;
    let unread = io::copy(&mut text, &mut io::sink()).map_err(unreadable)?;
    limits.check_bytes(held + unread)?;
    if unread > 0 {
        bytes.clear();
        source.text().read_to_end(&mut bytes).map_err(unreadable)?;
    }
    let records = records(&bytes, limits)?;
    limits.check_shape(records.len(), 1)?;
    let mut grid = Grid::new("record", options, limits);
    let mut keys = IndexSet::<_, foldhash::fast::RandomState>::default();
    for (row, record) in records.into_iter().enumerate() {
        let place = row + 1;
        let record = Record::parse(record)
            .ok_or_else(|| Error::File(format!("record {place} is not an object; {SHAPE}")))?;
        for (Text(key), value) in record.0 {
            let (index, is_new) = keys.insert_full(key);
            if is_new {
                grid.add_column(&keys[index])?;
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

fn records<'a>(bytes: &'a [u8], limits: &Limits) -> Result<Vec<&'a RawValue>> {
    let invalid = |error| Error::File(format!("the file is not valid JSON: {error}"));
    let values = serde_json::Deserializer::from_slice(bytes).into_iter();
    let values: Vec<&RawValue> = values
        .take(limits.rows.saturating_add(1))
        .try_collect()
        .map_err(invalid)?;
    let [only] = values[..] else {
        return Ok(values);
    };
    let list = match Record::parse(only) {
        None => only,
        Some(Record(fields))
            if !fields
                .iter()
                .any(|(_, value)| value.get().starts_with(['[', '{'])) =>
        {
            return Ok(values);
        }
        Some(Record(fields)) => {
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
    limits.check_shape(counted.len(), 1)?;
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
