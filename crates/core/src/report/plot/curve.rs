//! Answers along a continuous axis: a dose, or the budget of an assumption.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::canvas::{Canvas, MARGIN, shortened, text_width};
use super::marks::{Key, Pen, Point, value_scale};
use super::scale::Scale;

const HISTOGRAM_HEIGHT: f64 = 34.0;
/// The axis may leave out this share of the data on each side.
const TAIL: f64 = 0.03;

pub struct Curve<'a> {
    /// In increasing order.
    pub points: Vec<Point>,
    pub axis: &'a str,
    /// From, to, and the share of the data.
    pub bins: Vec<(f64, f64, f64)>,
    /// Named places on the axis.
    pub landmarks: Vec<(String, f64)>,
    /// Whether zero means "no effect".
    pub zero: bool,
}

impl Curve<'_> {
    pub fn draw(self, canvas: &mut Canvas) {
        let top = canvas.top;
        let bottom = top
            + (0.4 * canvas.width).clamp(200.0, if self.bins.is_empty() { 260.0 } else { 360.0 });
        let (value, has_values) = value_scale(self.points.iter(), self.zero, [bottom, top]);
        let ticks = if has_values {
            value.ticks(52.0)
        } else {
            Vec::new()
        };
        let left = MARGIN
            + 8.0
            + ticks
                .iter()
                .map(|(_, label)| text_width(label))
                .fold(0.0, f64::max);
        let right = canvas.width - MARGIN;
        let places = self
            .points
            .iter()
            .map(|point| point.along)
            .chain(self.bulk());
        let along = Scale::over(places, [0.03; 2], [left, right]);

        for (y, label) in ticks {
            canvas.line(
                if self.zero && label == "0" {
                    "zero"
                } else {
                    "grid"
                },
                [(left, y), (right, y)],
            );
            canvas.text("muted end", (left - 8.0, y + 4.0), &label);
        }
        let mut pen = Pen {
            canvas,
            along,
            value,
            in_rows: false,
            keys: BTreeSet::new(),
        };
        let base = self.histogram(&mut pen);
        pen.draw(&self.points);
        self.landmarks(&mut pen);

        pen.canvas.axis(&along, base, self.axis);
        pen.legend();
    }

    /// The middles of the bins that hold the bulk of the data.
    fn bulk(&self) -> impl Iterator<Item = f64> {
        let mut below = 0.0;
        self.bins.iter().filter_map(move |&(from, to, share)| {
            below += share;
            (below > TAIL && below - share < 1.0 - TAIL).then_some(from.midpoint(to))
        })
    }

    /// Shows where the data lie, and where they do not. Gives the height of the axis below.
    fn histogram(&self, pen: &mut Pen) -> f64 {
        let (along, value) = (pen.along, pen.value);
        let (Some(first), Some(last)) = (self.bins.first(), self.bins.last()) else {
            return value.start;
        };
        let base = value.start + 8.0 + HISTOGRAM_HEIGHT;
        let tallest = self.bins.iter().map(|bin| bin.2).fold(0.0, f64::max);
        for &(from, to, share) in &self.bins {
            let (left, right) = (along.pixel(from), along.pixel(to));
            let inset = if from == to { -3.0 } else { 0.5 };
            if share > 0.0 && (right - left > 1.0 || along.covers(from)) {
                pen.shade(
                    Key::Data,
                    (left + inset, base),
                    (
                        right - inset,
                        base - (HISTOGRAM_HEIGHT * share / tallest).max(1.0),
                    ),
                );
            }
        }
        if self.points.iter().any(|point| point.along < first.0) {
            pen.shade(
                Key::Outside,
                (along.start, value.end),
                (along.pixel(first.0), base),
            );
        }
        if self.points.iter().any(|point| point.along > last.1) {
            pen.shade(
                Key::Outside,
                (along.pixel(last.1), value.end),
                (along.end, base),
            );
        }
        base
    }

    fn landmarks(&self, pen: &mut Pen) {
        let along = pen.along;
        let shown = self
            .landmarks
            .iter()
            .filter(|(_, place)| along.covers(*place));
        for (index, (name, place)) in shown.sorted_by(|a, b| a.1.total_cmp(&b.1)).enumerate() {
            let (x, y) = (along.pixel(*place), pen.value.end + 16.0 * index as f64);
            pen.canvas.line("landmark", [(x, y), (x, pen.value.start)]);
            let (class, start, room) = match x < along.start.midpoint(along.end) {
                true => ("", x + 5.0, along.end - x),
                false => ("end", x - 5.0, x - along.start),
            };
            pen.canvas
                .text(class, (start, y + 10.0), &shortened(name, room));
        }
    }
}
