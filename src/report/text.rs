//! A result for a terminal.

use comfy_table::{Table, presets};
use itertools::Itertools;

use crate::spec::{Range, Report, Request, rounded};

/// The effects as a table, then the assumptions and warnings.
pub fn to_text(_request: &Request, report: &Report) -> String {
    let range = |range: Option<Range>| {
        range
            .map(Range::ends)
            .map_or(String::new(), |(lower, upper)| {
                format!("{} to {}", rounded(lower), rounded(upper))
            })
    };
    let mut table = Table::new();
    table
        .load_style(presets::UTF8_FULL_CONDENSED)
        .set_header(["at", "status", "bounds", "interval"]);
    for effect in &report.effects {
        let at = effect
            .at
            .iter()
            .map(|(name, level)| format!("{name} = {level}"))
            .join(", ");
        table.add_row([
            at,
            format!("{:?}", effect.status),
            range(effect.bounds),
            range(effect.interval),
        ]);
    }
    format!(
        "{table}\n{}\n",
        report.assumptions.iter().chain(&report.warnings).join("\n")
    )
}
