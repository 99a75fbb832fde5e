//! Stata's .dta, with its value labels and missing codes.

mod labels;
mod lengths;

use std::borrow::Cow;
use std::fs::File;

use dta::stata::dta::dta_reader::DtaReader;
use dta::stata::dta::long_string_table::LongStringTable;
use dta::stata::dta::value::Value;
use dta::stata::dta::value_label_table::ValueLabelTable;
use encoding_rs::{Encoding, WINDOWS_1252};

use super::{encoding, unreadable};
use crate::ReadOptions;
use crate::budget::Budget;
use crate::grid::Grid;
use causal_bounds_core::Result;
use lengths::{Lengths, SharedFile};

/// The budget is consulted after so many observations.
const STEP_ROWS: usize = 256;

pub fn read<'a>(file: File, options: &'a ReadOptions, budget: &'a Budget) -> Result<Grid<'a>> {
    let mut decoder = Decoder {
        chosen: encoding(options)?,
        has_guessed: false,
    };
    let file = SharedFile::new(file)?;
    let reader = DtaReader::new().encoding(WINDOWS_1252).from_reader(&file);
    let reader = reader.read_header().map_err(unreadable)?;
    let header = reader.header();
    let rows = header.observation_count() as usize;
    (budget.limits).check_shape(rows, header.variable_count() as usize)?;
    let lengths = Lengths::new(&file, header, budget);
    let reader = reader.read_schema().map_err(unreadable)?;
    let schema = reader.schema().clone();
    let mut grid = Grid::new("observation", options, budget);
    for variable in schema.variables() {
        grid.add_column(&decoder.text(variable.name()))?;
    }
    grid.expect_rows(rows)?;

    // Long strings and value labels are stored after the records that refer to them.
    let (mut strings, mut sets) = (LongStringTable::for_reading(), ValueLabelTable::new());
    lengths.check_expansion_fields()?;
    let mut reader = reader.seek_long_strings().map_err(unreadable)?;
    lengths.check_long_strings()?;
    (reader.read_remaining_into(&mut strings)).map_err(unreadable)?;
    let mut reader = reader.into_value_label_reader().map_err(unreadable)?;
    lengths.check_value_labels()?;
    reader.read_remaining_into(&mut sets).map_err(unreadable)?;

    let mut records = reader.seek_records().map_err(unreadable)?;
    while let Some(record) = records.read_record().map_err(unreadable)? {
        for (draft, value) in grid.body.drafts.iter_mut().zip(record.values()) {
            match value {
                Value::Byte(x) => draft.push_number(x.present().map_or(f64::NAN, f64::from)),
                Value::Int(x) => draft.push_number(x.present().map_or(f64::NAN, f64::from)),
                Value::Long(x) => draft.push_number(x.present().map_or(f64::NAN, f64::from)),
                Value::Float(x) => draft.push_single(x.present().unwrap_or(f32::NAN)),
                Value::Double(x) => draft.push_number(x.present().unwrap_or(f64::NAN)),
                Value::String(text) => draft.push_text(decoder.text(text).as_bytes()),
                Value::LongStringRef(place) => {
                    let string = strings.get(place);
                    let text = string.as_ref().and_then(|text| text.data_str(WINDOWS_1252));
                    let text = text.unwrap_or_default();
                    budget.count_text(text.len() as u64)?;
                    draft.push_text(decoder.text(&text).as_bytes());
                }
            }
        }
        grid.body.rows += 1;
        if grid.body.rows.is_multiple_of(STEP_ROWS) {
            grid.check_size()?;
        }
    }
    labels::apply(&mut grid, &schema, &sets, &mut decoder)?;
    if decoder.has_guessed {
        grid.notes.push("Text that is not UTF-8 was read as Windows-1252. If it looks wrong, name its encoding in the `encoding` option.".into());
    }
    Ok(grid)
}

/// Stata keeps a string's bytes when it converts an old file, so one file can mix encodings. The
/// library reads all as Windows-1252, which loses no byte.
struct Decoder {
    chosen: Option<&'static Encoding>,
    has_guessed: bool,
}

impl Decoder {
    fn text<'t>(&mut self, read: &'t str) -> Cow<'t, str> {
        if read.is_ascii() {
            return read.into();
        }
        let (bytes, ..) = WINDOWS_1252.encode(read);
        match (self.chosen, str::from_utf8(&bytes)) {
            (Some(chosen), _) => chosen
                .decode_without_bom_handling(&bytes)
                .0
                .into_owned()
                .into(),
            (None, Ok(text)) => text.to_owned().into(),
            (None, Err(_)) => {
                self.has_guessed = true;
                read.into()
            }
        }
    }
}
