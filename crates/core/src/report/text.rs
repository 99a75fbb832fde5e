//! A result for a terminal.

use comfy_table::{ContentArrangement, Table, presets};
use itertools::Itertools;

use super::words::{self, Digits, printable, span};
use super::{groups, reading};
use crate::spec::{Coefficient, Effect, Range, Report, Request, Sensitivity, rounded};

const LINE_WIDTH: usize = 100;

/// The reading, the effects and linear estimates as tables, then the assumptions and warnings.
pub fn to_text(request: &Request, report: &Report) -> String {
    let sections = [
        Some(wrapped(&reading(request, report), "")),
        effects(request, report),
        for_each_group(request, report, ladder),
        for_each_group(request, report, |_, report| sensitivity(report)),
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

/// A section for each group of `by` under its name, or else for the whole.
fn for_each_group(
    request: &Request,
    report: &Report,
    section: fn(&Request, &Report) -> Option<String>,
) -> Option<String> {
    let named = |(request, report): &(Request, Report)| match &report.effects.first()?.group {
        group if group.is_empty() => section(request, report),
        group => Some(format!(
            "{}: {}",
            printable(&words::setting(group)),
            section(request, report)?
        )),
    };
    let sections = groups::split(request, report)
        .iter()
        .filter_map(named)
        .join("\n\n");
    (!sections.is_empty()).then_some(sections)
}

/// A table from its columns, without those that are empty; `None` if it has no rows.
fn table(title: &str, columns: Vec<(String, Vec<String>)>) -> Option<String> {
    Some(format!("{}\n{}", printable(title), grid(columns)?))
}

fn grid(columns: Vec<(String, Vec<String>)>) -> Option<Table> {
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
    Some(table)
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
    let treatment = |name: &String| {
        column(name, rows, |effect| {
            Some(words::dose(report, name, effect.at.get(name)?))
        })
    };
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
    columns.insert(
        0,
        column("group", rows, |effect| Some(words::setting(&effect.group))),
    );
    columns.extend([
        column("status", rows, |effect| {
            Some(words::status_name(effect.status))
        }),
        column("bounds", rows, |effect| {
            Some(Digits::of(effect).span(effect.bounds?))
        }),
        column(&words::interval_name(request), rows, |effect| {
            Some(Digits::of(effect).span(effect.interval?))
        }),
        column("OLS", rows, |effect| {
            Some(Digits::of(effect).number(effect.ols?))
        }),
        column("2SLS", rows, |effect| {
            Some(Digits::of(effect).number(effect.two_stage?))
        }),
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

fn ladder(request: &Request, report: &Report) -> Option<String> {
    let rungs = words::ladder(report);
    let at = words::intervention(report, &rungs.get(1)?.1.at);
    let mut table = grid(vec![
        column("", &rungs, |(title, _)| Some(*title)),
        column("bounds", &rungs, |(_, effect)| {
            let figures = effect.bounds.map(|bounds| Digits::of(effect).span(bounds));
            figures.or(Some(words::status_name(effect.status).into()))
        }),
        column(&words::interval_name(request), &rungs, |(_, effect)| {
            Some(Digits::of(effect).span(effect.interval?))
        }),
    ])?;
    (table.set_content_arrangement(ContentArrangement::Dynamic)).set_width(LINE_WIDTH as u16);
    Some(format!(
        "What each belief buys, at {}\n{table}",
        printable(&at)
    ))
}

fn sensitivity(report: &Report) -> Option<String> {
    let curves = report
        .sensitivity
        .iter()
        .filter(|curve| curve.least.or(curve.interval_reaches_zero).is_some())
        .collect_vec();
    let at = &report.effects.get(curves.first()?.effect)?.at;
    let size = |curve: &Sensitivity, budget: Option<f64>| {
        Some(Digits::new(&[], curve.steps.iter().map(|step| step.value)).number(budget?))
    };
    let columns = vec![
        column("budget", &curves, |curve| {
            Some(format!("{} ({})", curve.budget, curve.unit))
        }),
        column("least allowed", &curves, |curve| size(curve, curve.least)),
        column("interval reaches 0", &curves, |curve| {
            size(curve, curve.interval_reaches_zero)
        }),
        column("bounds reach 0", &curves, |curve| {
            size(curve, curve.bounds_reach_zero)
        }),
    ];
    table(
        &format!("Sensitivity at {}", words::intervention(report, at)),
        columns,
    )
}

fn comparisons(report: &Report) -> Option<String> {
    let linear = &report.comparisons;
    let names = linear.ols.as_ref()?.keys().collect_vec();
    let estimate = |&Coefficient {
                        estimate,
                        std_error,
                        ..
                    }: &Coefficient| {
        let digits = Digits::new(
            &[Range::new(estimate - std_error, estimate + std_error)],
            [],
        );
        format!("{} ({})", digits.number(estimate), digits.number(std_error))
    };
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
