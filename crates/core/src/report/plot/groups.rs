//! The subgroups of `by`.

use itertools::Itertools;

use super::canvas::Canvas;
use super::marks::Point;
use super::rows::{self, Row};
use crate::report::{groups, words};
use crate::spec::{Report, Request};

const MOST_PANELS: usize = 12;

/// One row for each group, which has one effect.
pub fn forest(canvas: &mut Canvas, request: &Request, report: &Report) {
    let at = report
        .effects
        .first()
        .map(|effect| &effect.at)
        .filter(|_| !request.estimand.is_slope());
    canvas.heading(
        &super::subject(request, report, at),
        &groups::verdict(request, report).unwrap_or_default(),
    );
    let rows =
        report
            .effects
            .iter()
            .zip(&report.groups)
            .enumerate()
            .map(|(row, (effect, subgroup))| Row {
                point: Point::of(row as f64, effect),
                label: words::setting(&subgroup.group),
                remark: Some(format!("{} observations", words::count(subgroup.rows_used))),
            });
    rows::draw(canvas, &rows.collect_vec(), words::is_contrast(request));
}

/// What `draw` gives for each group, one under another; without `by`, for the whole.
pub fn panels(
    canvas: &mut Canvas,
    request: &Request,
    report: &Report,
    draw: impl Fn(&mut Canvas, &Request, &Report),
) {
    let all = groups::split(request, report);
    (all.iter().take(MOST_PANELS)).for_each(|(request, report)| draw(canvas, request, report));
    if all.len() > MOST_PANELS {
        canvas.paragraph(
            "muted",
            &format!("These are the first {MOST_PANELS} of {} groups.", all.len()),
            1.0,
        );
    }
}
