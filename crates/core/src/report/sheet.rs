//! Tables as CSV that a spreadsheet opens safely.

use std::borrow::Cow;
use std::io::{self, Write};

use super::words::status_name;
use crate::data::table::{Table, Values};
use crate::spec::{Effect, Level, Range, Report};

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

/// One row for each effect. An open side is empty, as is a range that does not exist.
pub fn to_csv(report: &Report) -> Vec<u8> {
    const FIGURES: [&str; 9] = [
        "status",
        "bounds_lower",
        "bounds_upper",
        "interval_lower",
        "interval_upper",
        "ols",
        "two_stage",
        "sharp",
        "outside_data",
    ];
    let versus = report.versus().unwrap_or_default();
    let treatments = report
        .effects
        .first()
        .into_iter()
        .flat_map(|effect| effect.at.keys());
    let groups = report
        .groups
        .iter()
        .take(1)
        .flat_map(|first| first.group.keys());
    let header = groups
        .map(|name| format!("group_{name}"))
        .chain(treatments.map(|name| format!("at_{name}")))
        .chain(versus.keys().map(|name| format!("versus_{name}")))
        .chain(FIGURES.map(String::from));
    let row = |effect: &Effect| {
        let level = |level: &Level| spreadsheet_safe(&level.to_string()).into_owned();
        let ends =
            |range: Option<Range>| range.map_or([None; 2], |range| [range.lower, range.upper]);
        let numbers = ends(effect.bounds)
            .into_iter()
            .chain(ends(effect.interval))
            .chain([effect.ols, effect.two_stage]);
        let mut cells: Vec<String> = effect
            .group
            .values()
            .chain(effect.at.values())
            .chain(versus.values())
            .map(level)
            .collect();
        cells.push(status_name(effect.status).into());
        cells.extend(numbers.map(or_empty));
        cells.extend([effect.sharp, Some(effect.outside_data)].map(or_empty));
        cells
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    for cells in std::iter::once(header.collect()).chain(report.effects.iter().map(row)) {
        writer
            .write_record(cells)
            .expect("every effect names every treatment");
    }
    writer.into_inner().expect("writing to memory cannot fail")
}

fn or_empty(value: Option<impl ToString>) -> String {
    value.map_or_else(String::new, |value| value.to_string())
}
