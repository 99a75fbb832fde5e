//! Answers side by side, one row each.

use std::collections::BTreeSet;

use super::canvas::{Canvas, MARGIN, shortened, text_width};
use super::marks::{Pen, Point, value_scale};
use super::scale::Scale;

const ROW_HEIGHT: f64 = 54.0;
const MOST_ROWS: usize = 40;

pub struct Row {
    /// Its `along` is the index of the row.
    pub point: Point,
    pub label: String,
    pub remark: Option<String>,
}

/// `zero` is whether zero means "no effect".
pub fn draw(canvas: &mut Canvas, all_rows: &[Row], zero: bool) {
    let rows = &all_rows[..all_rows.len().min(MOST_ROWS)];
    let points: Vec<Point> = rows.iter().map(|row| row.point).collect();
    let texts = rows
        .iter()
        .flat_map(|row| row.remark.iter().chain([&row.label]));
    let room = texts
        .map(|text| text_width(text))
        .fold(0.0, f64::max)
        .min(0.38 * canvas.width);
    let (top, bottom) = (canvas.top, canvas.top + ROW_HEIGHT * rows.len() as f64);
    let (value, has_values) = value_scale(
        points.iter(),
        zero,
        [MARGIN + room + 14.0, canvas.width - MARGIN],
    );
    let along = Scale::over(
        [-0.5, rows.len() as f64 - 0.5].into_iter(),
        [0.0; 2],
        [top, bottom],
    );

    for (x, label) in value.ticks(80.0).into_iter().filter(|_| has_values) {
        canvas.line(
            if zero && label == "0" { "zero" } else { "grid" },
            [(x, top), (x, bottom)],
        );
        canvas.text("muted middle", (x, bottom + 16.0), &label);
    }
    for row in rows {
        let y = along.pixel(row.point.along) + if row.remark.is_some() { -3.0 } else { 4.0 };
        canvas.text("", (MARGIN, y), &shortened(&row.label, room));
        if let Some(remark) = &row.remark {
            canvas.text("muted", (MARGIN, y + 15.0), &shortened(remark, room));
        }
    }
    canvas.top = bottom + 22.0;
    if all_rows.len() > rows.len() {
        canvas.paragraph(
            "muted",
            &format!(
                "These are the first {MOST_ROWS} of {} effects.",
                all_rows.len()
            ),
            1.0,
        );
    }
    let mut pen = Pen {
        canvas,
        along,
        value,
        in_rows: true,
        keys: BTreeSet::new(),
    };
    pen.draw(&points);
    pen.legend();
}
