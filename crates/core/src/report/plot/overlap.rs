//! Whether two arms are alike enough to compare: their chances of treatment, and the covariates' balance.

use super::canvas::{Canvas, MARGIN, shortened, text_width};
use super::scale::Scale;
use crate::notes::{Balance, Overlap};
use crate::report::words;
use crate::spec::{Assignment, Report, rounded};

const HALF_HEIGHT: f64 = 80.0;
const ROW_HEIGHT: f64 = 20.0;
const MOST_COVARIATES: usize = 25;
/// The usual mark of a negligible difference, in standard deviations.
const BALANCED: f64 = 0.1;
const DOT: &str = "m-4,0a4,4 0 1 0 8,0a4,4 0 1 0 -8,0";

pub fn draw(canvas: &mut Canvas, report: &Report) {
    if let Some(overlap @ Overlap { arm: Some(arm), .. }) = &report.overlap() {
        propensities(canvas, overlap, arm);
    }
    if let Some(rows) = report.balance().filter(|rows| !rows.is_empty()) {
        balance(canvas, &rows);
    }
    canvas.top += MARGIN;
}

/// Two histograms back to back, each of its own rows, so that a rare arm shows.
fn propensities(canvas: &mut Canvas, overlap: &Overlap, arm: &Assignment) {
    let arm = words::setting(arm);
    let unsupported = overlap.unsupported.last().filter(|share| **share > 0.0);
    let details = unsupported.map_or("Every row has data on both interventions".into(), |share| {
        format!(
            "{}% of the population has next to no chance of one intervention, and is bounded",
            rounded(100.0 * share)
        )
    });
    canvas.heading(&format!("Chance of {arm}, given the covariates"), &details);
    let bins = &overlap.propensities;
    let middle = canvas.top + HALF_HEIGHT + 14.0;
    let along = Scale::over(
        [0.0, 1.0].into_iter(),
        [0.01; 2],
        [MARGIN, canvas.width - MARGIN],
    );
    for (class, sign, name) in [
        ("bounds", -1.0, format!("rows with {arm}")),
        ("data", 1.0, "other rows".into()),
    ] {
        let shares = bins
            .iter()
            .map(|bin| if sign < 0.0 { bin.taking } else { bin.others });
        let tallest = shares.clone().fold(0.0, f64::max);
        for (bin, share) in bins.iter().zip(shares).filter(|pair| pair.1 > 0.0) {
            let height = (HALF_HEIGHT * share / tallest).max(1.0);
            canvas.rectangle(
                class,
                (along.pixel(bin.from) + 0.5, middle),
                (along.pixel(bin.to) - 0.5, middle + sign * height),
            );
        }
        let name = shortened(&name, canvas.width - 2.0 * MARGIN);
        canvas.text(
            "muted end",
            (along.end, middle + 4.0 + sign * (HALF_HEIGHT + 9.0)),
            &name,
        );
    }
    canvas.line("zero", [(along.start, middle), (along.end, middle)]);
    canvas.axis(&along, middle + HALF_HEIGHT + 20.0, "chance");
}

fn balance(canvas: &mut Canvas, all: &[Balance]) {
    let rows = &all[..all.len().min(MOST_COVARIATES)];
    canvas.heading(
        "Balance of the covariates",
        "The gap between the arms, before weighting (hollow) and after (filled)",
    );
    let room = rows
        .iter()
        .map(|row| text_width(&row.covariate))
        .fold(0.0, f64::max)
        .min(0.38 * canvas.width);
    let gaps = rows
        .iter()
        .flat_map(|row| [row.before, row.after])
        .chain([0.0, BALANCED]);
    let along = Scale::over(
        gaps,
        [0.02, 0.04],
        [MARGIN + room + 14.0, canvas.width - MARGIN],
    );
    let (top, bottom) = (canvas.top, canvas.top + ROW_HEIGHT * rows.len() as f64);
    canvas.line(
        "landmark",
        [
            (along.pixel(BALANCED), top),
            (along.pixel(BALANCED), bottom),
        ],
    );
    for (index, row) in rows.iter().enumerate() {
        let y = top + ROW_HEIGHT * (index as f64 + 0.5);
        canvas.text("", (MARGIN, y + 4.0), &shortened(&row.covariate, room));
        canvas.line("grid", [(along.start, y), (along.end, y)]);
        canvas.symbol("unconverged", (along.pixel(row.before), y), DOT);
        canvas.symbol("bounds bounds-edge", (along.pixel(row.after), y), DOT);
    }
    let rest = match all.len() - rows.len() {
        0 => String::new(),
        more => format!(" ({more} better balanced covariates are left out)"),
    };
    canvas.axis(&along, bottom, &format!("standard deviations{rest}"));
}
