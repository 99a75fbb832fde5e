//! Stata's .dta, with its value labels and missing codes.

use std::fs::File;
use std::io::BufReader;

use dta::stata::dta::dta_error::Result as DtaResult;
use dta::stata::dta::dta_reader::DtaReader;
use dta::stata::dta::long_string_reader::LongStringReader;
use dta::stata::dta::long_string_table::LongStringTable;
use dta::stata::dta::value::Value;
use dta::stata::dta::value_label::ValueLabelSet;
use dta::stata::dta::value_label_table::ValueLabelTable;
use foldhash::HashMap;

use super::{encoding, unreadable};
use crate::draft::Draft;
use crate::grid::Grid;
use crate::number::Form;
use crate::{Limits, ReadOptions, quoted};
use causal_bounds_core::Result;

pub fn read<'a>(file: File, options: &'a ReadOptions, limits: &'a Limits) -> Result<Grid<'a>> {
    let reader = encoding(options)?
        .into_iter()
        .fold(DtaReader::new(), DtaReader::encoding);
    let reader = reader.from_file(file).read_header().map_err(unreadable)?;
    let header = reader.header();
    limits.check_shape(
        header.observation_count() as usize,
        header.variable_count() as usize,
    )?;
    let strings = reader.read_schema().and_then(|mut reader| {
        reader.skip_to_end()?;
        reader.into_record_reader()?.seek_long_strings()
    });
    let strings = strings.map_err(unreadable)?;
    let schema = strings.schema().clone();
    let mut grid = Grid::new("observation", options, limits);
    for variable in schema.variables() {
        grid.add_column(variable.name())?;
    }
    let labels = read_cells(strings, &mut grid).map_err(unreadable)?;

    for (draft, variable) in grid.body.drafts.iter_mut().zip(schema.variables()) {
        let Some(set) = labels.get(variable.value_label_name()) else {
            continue;
        };
        match labelled(draft, set) {
            Ok(labelled) => *draft = labelled,
            Err(bare) => grid.notes.push(format!(
                "Column {} was read as numbers, because its value {bare} has no label. If a labelled code means no answer, list it in the `missing` option.",
                quoted(variable.name())
            )),
        }
    }
    Ok(grid)
}

/// Long strings and value labels are stored after the records that refer to them.
fn read_cells(
    mut reader: LongStringReader<BufReader<File>>,
    grid: &mut Grid,
) -> DtaResult<ValueLabelTable> {
    let (mut strings, mut labels) = (LongStringTable::for_reading(), ValueLabelTable::new());
    let encoding = reader.encoding();
    reader.read_remaining_into(&mut strings)?;
    let mut reader = reader.into_value_label_reader()?;
    reader.read_remaining_into(&mut labels)?;
    let mut records = reader.seek_records()?;
    while let Some(record) = records.read_record()? {
        for (draft, value) in grid.body.drafts.iter_mut().zip(record.values()) {
            match value {
                Value::Byte(x) => draft.push_number(x.present().map_or(f64::NAN, f64::from)),
                Value::Int(x) => draft.push_number(x.present().map_or(f64::NAN, f64::from)),
                Value::Long(x) => draft.push_number(x.present().map_or(f64::NAN, f64::from)),
                Value::Float(x) => draft.push_single(x.present().unwrap_or(f32::NAN)),
                Value::Double(x) => draft.push_number(x.present().unwrap_or(f64::NAN)),
                Value::String(text) => draft.push_text(text.as_bytes()),
                Value::LongStringRef(place) => {
                    let string = strings.get(place);
                    let text = string.as_ref().and_then(|string| string.data_str(encoding));
                    draft.push_text(text.unwrap_or_default().as_bytes());
                }
            }
        }
        grid.body.rows += 1;
    }
    Ok(labels)
}

/// The column with labels in place of codes, or the first value that has none.
fn labelled(codes: &Draft, set: &ValueLabelSet) -> Result<Draft, f64> {
    let entries = set
        .entries()
        .iter()
        .map(|entry| (f64::from(entry.value()).to_bits(), entry.label()));
    let labels: HashMap<u64, &str> = entries.collect();
    let mut draft = Draft {
        verbatim: codes.verbatim,
        ..Draft::default()
    };
    for (form, &code) in codes.forms.iter().zip(&codes.values) {
        match form {
            Form::Empty => draft.push_empty(),
            _ => draft.push_text(labels.get(&code.to_bits()).ok_or(code)?.as_bytes()),
        }
    }
    // Labels such as "1", "2" and "3 or more" are categories, not numbers with a slip.
    let has_numbers = draft.forms.iter().any(|form| form.is_number());
    draft.verbatim |= has_numbers && !draft.words.is_empty();
    Ok(draft)
}
