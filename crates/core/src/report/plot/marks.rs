//! How each kind of answer looks, the same in every plot and in its legend.

use std::collections::BTreeSet;

use super::canvas::{Canvas, MARGIN, Pixel, text_width};
use super::scale::Scale;
use crate::spec::{Effect, Range, Status};

const CROSS: &str = "m-4,-4l8,8m0,-8l-8,8";
const RING: &str = "m-4,0a4,4 0 1 0 8,0a4,4 0 1 0 -8,0";
const TRIANGLE: &str = "m0,-6l6,10h-12z";
const DIAMOND: &str = "m0,-6l6,6l-6,6l-6,-6z";
/// Pointing down, up, left and right.
const ARROWS: [&str; 4] = [
    "m-4,-6l4,5l4,-5m-4,5v-12",
    "m-4,6l4,-5l4,5m-4,-5v12",
    "m6,-4l-5,4l5,4m-5,-4h12",
    "m-6,-4l5,4l-5,4m5,-4h-12",
];
const BAR_HALF_WIDTH: f64 = 7.0;

/// One answer, at a dose, a budget or a row.
#[derive(Debug, Clone, Copy)]
pub struct Point {
    pub along: f64,
    pub status: Status,
    pub bounds: Option<Range>,
    pub interval: Option<Range>,
    pub ols: Option<f64>,
    pub two_stage: Option<f64>,
}

impl Point {
    pub fn of(along: f64, effect: &Effect) -> Self {
        let Effect {
            status,
            bounds,
            interval,
            ols,
            two_stage,
            ..
        } = *effect;
        Self {
            along,
            status,
            bounds,
            interval,
            ols,
            two_stage,
        }
    }

    fn ranges(&self) -> impl Iterator<Item = Range> {
        self.bounds.into_iter().chain(self.interval)
    }

    fn values(&self) -> impl Iterator<Item = f64> {
        let ends = self.ranges().flat_map(|range| [range.lower, range.upper]);
        ends.chain([self.ols, self.two_stage]).flatten()
    }

    /// Whether the lower side, and the upper, runs off the plot.
    fn open_sides(&self) -> [bool; 2] {
        [
            self.ranges().any(|range| range.lower.is_none()),
            self.ranges().any(|range| range.upper.is_none()),
        ]
    }
}

/// A scale for the points' values, with room for arrows on any open side, and whether
/// there are any values to show on it.
pub fn value_scale<'a>(
    points: impl Iterator<Item = &'a Point> + Clone,
    zero: bool,
    pixels: [f64; 2],
) -> (Scale, bool) {
    let spare = [0, 1].map(|side| {
        if points.clone().any(|point| point.open_sides()[side]) {
            0.3
        } else {
            0.06
        }
    });
    let mut values = points.flat_map(Point::values).peekable();
    let has_values = values.peek().is_some();
    (
        Scale::over(values.chain(zero.then_some(0.0)), spare, pixels),
        has_values,
    )
}

/// An entry of the legend.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Bounds,
    Attained,
    Interval,
    Open,
    Rejected,
    Unconverged,
    Ols,
    TwoStage,
    Data,
    Outside,
}

impl Key {
    fn class(self) -> &'static str {
        match self {
            Self::Bounds => "bounds",
            Self::Attained => "attained",
            Self::Interval => "interval",
            Self::Open => "arrow",
            Self::Rejected => "rejected",
            Self::Unconverged => "unconverged",
            Self::Ols => "ols",
            Self::TwoStage => "two-stage",
            Self::Data => "data",
            Self::Outside => "outside",
        }
    }

    fn label(self, interval_name: &str) -> &str {
        match self {
            Self::Bounds => "bounds",
            Self::Attained => "attained: true bounds may be wider",
            Self::Interval => interval_name,
            Self::Open => "no limit on this side",
            Self::Rejected => "rejected: no model fits",
            Self::Unconverged => "the solver gave up",
            Self::Ols => "naive regression",
            Self::TwoStage => "2SLS",
            Self::Data => "where the data lie",
            Self::Outside => "outside the data",
        }
    }
}

/// Draws answers: joined up along a horizontal axis, or each alone on its row.
pub struct Pen<'a> {
    pub canvas: &'a mut Canvas,
    pub along: Scale,
    pub value: Scale,
    pub in_rows: bool,
    pub keys: BTreeSet<Key>,
}

impl Pen<'_> {
    fn place(&self, along: f64, shift: f64, value: f64) -> Pixel {
        let (along, value) = (self.along.pixel(along) + shift, self.value.pixel(value));
        if self.in_rows {
            (value, along)
        } else {
            (along, value)
        }
    }

    pub fn shade(&mut self, key: Key, corner: Pixel, opposite: Pixel) {
        self.keys.insert(key);
        self.canvas.rectangle(key.class(), corner, opposite);
    }

    pub fn draw(&mut self, points: &[Point]) {
        self.bands(points, |point| Some((Key::Interval, point.interval?)));
        self.bands(points, |point| {
            Some((
                if point.status == Status::Attained {
                    Key::Attained
                } else {
                    Key::Bounds
                },
                point.bounds?,
            ))
        });
        self.comparison(points, Key::Ols, |point| point.ols);
        self.comparison(points, Key::TwoStage, |point| point.two_stage);
        // Symbols are thinned so that they do not run together.
        let mut last = (f64::NEG_INFINITY, None);
        for point in points {
            let (pixel, look) = (
                self.along.pixel(point.along),
                Some((point.status, point.open_sides())),
            );
            if pixel - last.0 >= 14.0 || look != last.1 {
                self.symbols(point);
                last = (pixel, look);
            }
        }
    }

    /// Only neighbours of one kind are joined, so that nothing is drawn between a bound and a gap.
    fn bands(&mut self, points: &[Point], band: impl Fn(&Point) -> Option<(Key, Range)>) {
        let kind = |point: &Point| {
            band(point).map(|(key, range)| (key, [range.lower.is_some(), range.upper.is_some()]))
        };
        let in_rows = self.in_rows;
        for run in points.chunk_by(|a, b| !in_rows && band(a).is_some() && kind(a) == kind(b)) {
            let Some((key, closed)) = kind(&run[0]) else {
                continue;
            };
            let shifts: &[f64] = if run.len() == 1 {
                &[-BAR_HALF_WIDTH, BAR_HALF_WIDTH]
            } else {
                &[0.0]
            };
            let [lower, upper] = [0, 1].map(|side| {
                let ends = run.iter().filter_map(|point| {
                    Some((point.along, <[f64; 2]>::from(band(point)?.1.ends())[side]))
                });
                let pixels = ends
                    .flat_map(|(along, end)| shifts.iter().map(move |&shift| (along, shift, end)));
                pixels
                    .map(|(along, shift, end)| self.place(along, shift, end))
                    .collect::<Vec<_>>()
            });
            // What has no limit is not shaded like what has one.
            let is_open = closed == [false; 2] || key != Key::Interval && closed != [true; 2];
            let class = if is_open { "open" } else { key.class() };
            self.canvas
                .area(class, lower.iter().chain(upper.iter().rev()).copied());
            self.keys.extend((!is_open).then_some(key));
            for (edge, is_closed) in [lower, upper].into_iter().zip(closed) {
                if is_closed && key != Key::Interval {
                    self.canvas.line(&format!("{}-edge", key.class()), edge);
                }
            }
        }
    }

    fn comparison(&mut self, points: &[Point], key: Key, value: impl Fn(&Point) -> Option<f64>) {
        let shift = match key {
            _ if !self.in_rows => 0.0,
            Key::Ols => 2.0 * BAR_HALF_WIDTH,
            _ => -2.0 * BAR_HALF_WIDTH,
        };
        let pixels: Vec<Pixel> = points
            .iter()
            .filter_map(|point| Some(self.place(point.along, shift, value(point)?)))
            .collect();
        if pixels.is_empty() {
            return;
        }
        self.keys.insert(key);
        if self.in_rows {
            pixels.into_iter().for_each(|pixel| self.symbol(key, pixel));
        } else {
            self.canvas.line(key.class(), pixels);
        }
    }

    fn symbols(&mut self, point: &Point) {
        for (side, end) in [f64::NEG_INFINITY, f64::INFINITY].into_iter().enumerate() {
            if point.open_sides()[side] {
                self.keys.insert(Key::Open);
                let arrow = ARROWS[2 * usize::from(self.in_rows) + side];
                self.canvas
                    .symbol(Key::Open.class(), self.place(point.along, 0.0, end), arrow);
            }
        }
        let key = match point.status {
            Status::Rejected => Key::Rejected,
            Status::Unconverged => Key::Unconverged,
            _ => return,
        };
        self.keys.insert(key);
        // These sit at the edge, where they cannot be taken for a value.
        let (x, y) = self.place(point.along, 0.0, f64::NEG_INFINITY);
        self.symbol(
            key,
            if self.in_rows {
                (x + 8.0, y)
            } else {
                (x, y - 8.0)
            },
        );
    }

    fn symbol(&mut self, key: Key, centre: Pixel) {
        let (class, shape) = match key {
            Key::Ols => ("ols-point", TRIANGLE),
            Key::TwoStage => ("two-stage-point", DIAMOND),
            Key::Rejected => (key.class(), CROSS),
            _ => (key.class(), RING),
        };
        self.canvas.symbol(class, centre, shape);
    }

    /// Explains the marks that were used, below the plot.
    pub fn legend(mut self) {
        let mut x = MARGIN;
        self.canvas.top += 20.0;
        for key in std::mem::take(&mut self.keys) {
            let label = key.label(&self.canvas.interval_name).to_string();
            let width = 48.0 + text_width(&label);
            if x > MARGIN && x + width > self.canvas.width {
                (x, self.canvas.top) = (MARGIN, self.canvas.top + 20.0);
            }
            let y = self.canvas.top;
            match key {
                Key::Ols | Key::TwoStage if !self.in_rows => {
                    self.canvas.line(key.class(), [(x, y), (x + 22.0, y)])
                }
                Key::Ols | Key::TwoStage | Key::Rejected | Key::Unconverged => {
                    self.symbol(key, (x + 11.0, y))
                }
                Key::Open => self
                    .canvas
                    .symbol(key.class(), (x + 11.0, y - 7.0), ARROWS[1]),
                _ => self
                    .canvas
                    .rectangle(key.class(), (x, y - 5.0), (x + 22.0, y + 5.0)),
            }
            if matches!(key, Key::Bounds | Key::Attained) {
                self.canvas.rectangle(
                    &format!("{}-edge", key.class()),
                    (x, y - 5.0),
                    (x + 22.0, y + 5.0),
                );
            }
            self.canvas.text("", (x + 29.0, y + 4.0), &label);
            x += width;
        }
        self.canvas.top += 22.0;
    }
}
