//! Tables as CSV that a spreadsheet opens safely.

use std::borrow::Cow;
use std::io::{self, Write};

use crate::table::{Table, Values};

/// Puts an apostrophe before text that a spreadsheet would run as a formula. Numbers are left alone.
pub fn spreadsheet_safe(text: &str) -> Cow<'_, str> {
    let starts_formula = text.starts_with(['\t', '\r', '\n'])
        || text
            .trim_start()
            .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if starts_formula && !text.parse().is_ok_and(f64::is_finite) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

/// Writes a table as CSV. Numbers keep every digit, and missing cells are empty.
pub fn write_table(table: &Table, output: impl Write) -> io::Result<()> {
    write_rows(table, output).map_err(|error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        _ => io::Error::other("the columns differ in length"),
    })
}

fn write_rows(table: &Table, output: impl Write) -> csv::Result<()> {
    let mut writer = csv::Writer::from_writer(output);
    writer.write_record(
        table
            .columns
            .iter()
            .map(|column| spreadsheet_safe(&column.name).into_owned()),
    )?;
    for row in 0..table.rows() {
        writer.write_record(table.columns.iter().map(|column| match &column.values {
            _ if column.is_missing(row) => String::new(),
            Values::Numbers(numbers) => numbers[row].to_string(),
            Values::Labels { codes, labels } => {
                spreadsheet_safe(&labels[codes[row] as usize]).into()
            }
        }))?;
    }
    Ok(writer.flush()?)
}
