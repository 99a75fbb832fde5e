//! A result for a terminal.

use comfy_table::{Table, presets};
use itertools::Itertools;

use super::reading;
use super::words::{self, printable, span};
use crate::spec::{Coefficient, Effect, Range, Report, Request, rounded};

const LINE_WIDTH: usize = 100;

/// The reading, the effects and linear estimates as tables, then the assumptions and warnings.
pub fn to_text(request: &Request, report: &Report) -> String {
    let sections = [
        Some(wrapped(&reading(request, report), "")),
        effects(request, report),
        sensitivity(report),
        comparisons(report),
        report
            .route
            .as_ref()
            .map(|route| wrapped(&printable(route), "")),
        list("Assumptions", &report.assumptions),
        list("Warnings", &report.warnings),
    ];
    sections.into_iter().flatten().join("\n\n") + "\n"
}

/// A table from its columns, without those that are empty; `None` if it has no rows.
fn table(title: &str, columns: Vec<(String, Vec<String>)>) -> Option<String> {
    let (names, columns): (Vec<_>, Vec<_>) = columns
        .into_iter()
        .filter(|(_, cells)| cells.iter().any(|cell| !cell.is_empty()))
        .unzip();
    let mut table = Table::new();
    table
        .load_style(presets::UTF8_FULL_CONDENSED)
        .set_header(names.iter().map(|name| printable(name)));
    for row in 0..columns.first()?.len() {
        table.add_row(columns.iter().map(|cells| printable(&cells[row])));
    }
    Some(format!("{}\n{table}", printable(title)))
}

fn column<T, Text: ToString>(
    name: &str,
    rows: &[T],
    cell: impl Fn(&T) -> Option<Text>,
) -> (String, Vec<String>) {
    let text = |row| cell(row).map_or_else(String::new, |cell| cell.to_string());
    (name.into(), rows.iter().map(text).collect())
}

fn effects(request: &Request, report: &Report) -> Option<String> {
    let rows = &report.effects;
    let treatment =
        |name: &String| column(name, rows, |effect| effect.at.get(name).map(words::level));
    let remark = |effect: &Effect| {
        let remarks = [
            (effect.outside_data, "outside the data"),
            (effect.sharp == Some(false), "may not be sharp"),
        ];
        Some(
            remarks
                .into_iter()
                .filter_map(|(applies, remark)| applies.then_some(remark))
                .join(", "),
        )
    };
    let mut columns = words::varying(report)
        .into_iter()
        .map(treatment)
        .collect_vec();
    columns.extend([
        column("status", rows, |effect| {
            Some(words::status_name(effect.status))
        }),
        column("bounds", rows, |effect| effect.bounds.map(span)),
        column(&words::interval_name(request), rows, |effect| {
            effect.interval.map(span)
        }),
        column("OLS", rows, |effect| effect.ols.map(rounded)),
        column("2SLS", rows, |effect| effect.two_stage.map(rounded)),
        column("", rows, remark),
    ]);
    table(
        &format!(
            "{} ({} method)",
            words::capitalised(&words::quantity(request)),
            report.method
        ),
        columns,
    )
}

fn sensitivity(report: &Report) -> Option<String> {
    let curves = report
        .sensitivity
        .iter()
        .filter(|curve| curve.least.or(curve.interval_reaches_zero).is_some())
        .collect_vec();
    let at = &report.effects.get(curves.first()?.effect)?.at;
    let columns = vec![
        column("budget", &curves, |curve| {
            Some(format!("{} ({})", curve.budget, curve.unit))
        }),
        column("least allowed", &curves, |curve| curve.least.map(rounded)),
        column("interval reaches 0", &curves, |curve| {
            curve.interval_reaches_zero.map(rounded)
        }),
        column("bounds reach 0", &curves, |curve| {
            curve.bounds_reach_zero.map(rounded)
        }),
    ];
    table(
        &format!(
            "Sensitivity at {}",
            words::setting_of(at, &words::varying(report))
        ),
        columns,
    )
}

fn comparisons(report: &Report) -> Option<String> {
    let linear = &report.comparisons;
    let names = linear.ols.as_ref()?.keys().collect_vec();
    let estimate =
        |slope: &Coefficient| format!("{} ({})", rounded(slope.estimate), rounded(slope.std_error));
    let set = |ranges: &[Range]| match ranges {
        [] => "empty".into(),
        _ => ranges.iter().copied().map(span).join(", or "),
    };
    let columns = vec![
        column("treatment", &names, |&name| Some(name)),
        column("OLS", &names, |&name| {
            linear.ols.as_ref()?.get(name).map(estimate)
        }),
        column("2SLS", &names, |&name| {
            linear.two_stage.as_ref()?.get(name).map(estimate)
        }),
        column("first-stage F", &names, |&name| {
            linear
                .first_stage_f
                .as_ref()?
                .get(name)?
                .robust
                .map(rounded)
        }),
        column("Anderson-Rubin", &names, |_| {
            Some(set(linear.anderson_rubin.as_ref()?.robust.as_ref()?))
        }),
    ];
    table("Linear slopes, with robust standard errors", columns)
}

fn list(title: &str, items: &[String]) -> Option<String> {
    let item = |item: &String| format!("- {}", wrapped(&printable(item), "  "));
    (!items.is_empty()).then(|| format!("{title}\n{}", items.iter().map(item).join("\n")))
}

fn wrapped(text: &str, indent: &str) -> String {
    words::lines(text, LINE_WIDTH - indent.len()).join(&format!("\n{indent}"))
}
