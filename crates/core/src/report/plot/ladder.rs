//! The answer and its neighbours on one scale, each under what it assumes.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::canvas::{CHARACTER, Canvas, MARGIN, shortened};
use super::marks::{Pen, Point, value_scale};
use super::scale::Scale;
use crate::report::words;
use crate::spec::{Report, Request};

const LINE_HEIGHT: f64 = 15.0;
const BAR_HEIGHT: f64 = 44.0;

pub fn draw(canvas: &mut Canvas, request: &Request, report: &Report) {
    let rungs = words::ladder(report);
    let at = rungs.first().map(|(_, effect)| &effect.at);
    canvas.heading(
        "What each belief buys",
        &super::subject(request, report, at),
    );
    let point = |along, effect| Point {
        ols: None,
        two_stage: None,
        ..Point::of(along, effect)
    };
    let room = canvas.width - 2.0 * MARGIN;
    let zero = words::is_contrast(request);
    let mut points = rungs
        .iter()
        .map(|(_, effect)| point(0.0, effect))
        .collect_vec();
    let (value, has_values) = value_scale(points.iter(), zero, [MARGIN, MARGIN + room]);
    let ticks = value
        .ticks(80.0)
        .into_iter()
        .filter(|_| has_values)
        .collect_vec();
    for (row, ((title, effect), point)) in rungs.iter().zip(&mut points).enumerate() {
        let start = canvas.top;
        let figures = words::capitalised(&words::answer(request, effect));
        for (class, text) in [("", *title), ("muted", &figures)] {
            for line in words::lines(text, (room / CHARACTER) as usize) {
                canvas.top += LINE_HEIGHT;
                canvas.text(class, (MARGIN, canvas.top - 4.0), &shortened(&line, room));
            }
        }
        let (top, bottom) = (canvas.top + 2.0, canvas.top + BAR_HEIGHT - 12.0);
        for (x, label) in &ticks {
            let class = if zero && label == "0" { "zero" } else { "grid" };
            canvas.line(class, [(*x, top), (*x, bottom)]);
        }
        point.along = top.midpoint(bottom);
        canvas.top += BAR_HEIGHT;
        if let Some(rung) = row.checked_sub(1) {
            canvas.mark_rung(rung, start);
        }
    }
    for (x, label) in &ticks {
        canvas.text("muted middle", (*x, canvas.top + 4.0), label);
    }
    canvas.top += 8.0;
    let pixels = [0.0, canvas.top];
    let mut pen = Pen {
        along: Scale::over(pixels.into_iter(), [0.0; 2], pixels),
        canvas,
        value,
        in_rows: true,
        keys: BTreeSet::new(),
    };
    pen.draw(&points);
    pen.legend();
}
