//! An SVG document that grows downwards, and the few shapes that plots are made of.

use itertools::Itertools;
use svg::node::element::{Description, Group, Path, Rectangle, Style, Text, Title};
use svg::{Document, Node};

use super::Theme;
use super::scale::Scale;
use crate::report::words::{lines, printable};

pub const MARGIN: f64 = 16.0;
/// About the width of a character of body text.
pub const CHARACTER: f64 = 6.6;

/// Each name in `style.css`, with its light and dark colour. Many SVG viewers lack CSS variables.
const COLOURS: [(&str, [&str; 2]); 9] = [
    ("var(--paper)", ["#ffffff", "#171c24"]),
    ("var(--ink)", ["#1b2430", "#e6eaf0"]),
    ("var(--muted)", ["#5b6675", "#9ba7b6"]),
    ("var(--rule)", ["#e6e9ee", "#2a323e"]),
    ("var(--bound)", ["#1f5fbf", "#6ea8ff"]),
    ("var(--search)", ["#a85f00", "#f0ad4e"]),
    ("var(--naive)", ["#c2337a", "#f283b6"]),
    ("var(--linear)", ["#0b7a5f", "#4fd1ab"]),
    ("var(--bad)", ["#c4302b", "#ff817a"]),
];

pub type Pixel = (f64, f64);

pub struct Canvas {
    pub width: f64,
    /// Where the next part starts.
    pub top: f64,
    pub interval_name: String,
    title: Option<String>,
    body: Group,
}

impl Canvas {
    pub fn new(width: f64, interval_name: String) -> Self {
        Self {
            width,
            top: MARGIN,
            interval_name,
            title: None,
            body: Group::new(),
        }
    }

    pub fn heading(&mut self, title: &str, details: &str) {
        if self.title.is_some() {
            self.top += MARGIN;
        }
        self.title.get_or_insert_with(|| printable(title));
        self.paragraph("title", title, 1.3);
        self.paragraph("muted", details, 1.0);
        self.top += 14.0;
    }

    /// Text on at most three lines, in letters `size` times those of body text.
    pub fn paragraph(&mut self, class: &str, text: &str, size: f64) {
        let room = self.width - 2.0 * MARGIN;
        let x = if class.contains("middle") {
            self.width / 2.0
        } else {
            MARGIN
        };
        let lines = lines(text, (room / CHARACTER / size) as usize);
        let rest = (lines.len() > 2).then(|| lines[2..].join(" "));
        for line in lines.iter().take(2).chain(&rest) {
            self.top += 16.0 * size;
            self.text(class, (x, self.top - 4.0), &shortened(line, room / size));
        }
    }

    pub fn text(&mut self, class: &str, (x, y): Pixel, text: &str) {
        self.body.append(
            Text::new(printable(text))
                .set("class", class)
                .set("x", tenths(x))
                .set("y", tenths(y)),
        );
    }

    pub fn line(&mut self, class: &str, points: impl IntoIterator<Item = Pixel>) {
        self.path(class, format!("M{}", coordinates(points)));
    }

    pub fn area(&mut self, class: &str, points: impl IntoIterator<Item = Pixel>) {
        self.path(class, format!("M{}Z", coordinates(points)));
    }

    pub fn rectangle(&mut self, class: &str, (left, top): Pixel, (right, bottom): Pixel) {
        self.area(
            class,
            [(left, top), (right, top), (right, bottom), (left, bottom)],
        );
    }

    /// `shape` is path data relative to `centre`.
    pub fn symbol(&mut self, class: &str, centre: Pixel, shape: &str) {
        self.path(class, format!("M{}{shape}", coordinates([centre])));
    }

    /// A horizontal axis at height `base`, with its name below.
    pub fn axis(&mut self, along: &Scale, base: f64, name: &str) {
        self.line("zero", [(along.start, base), (along.end, base)]);
        for (x, label) in along.ticks(80.0) {
            self.line("zero", [(x, base), (x, base + 4.0)]);
            self.text("muted middle", (x, base + 18.0), &label);
        }
        self.top = base + 24.0;
        self.paragraph("middle", name, 1.0);
    }

    /// An unseen box from `start` down to here, which a page can make clickable.
    pub fn mark_rung(&mut self, rung: usize, start: f64) {
        let area = Rectangle::new()
            .set("y", tenths(start))
            .set("height", tenths(self.top - start));
        self.body.append(
            area.set("width", self.width)
                .set("fill", "none")
                .set("data-rung", rung),
        );
    }

    fn path(&mut self, class: &str, data: String) {
        self.body
            .append(Path::new().set("class", class).set("d", data));
    }

    pub fn finish(self, description: &str, theme: Theme) -> String {
        let style = |theme: usize| {
            COLOURS.iter().fold(
                include_str!("style.css").to_string(),
                |css, (name, colours)| css.replace(name, colours[theme]),
            )
        };
        let (width, height) = (self.width, self.top.ceil());
        Document::new()
            .set("viewBox", (0.0, 0.0, width, height))
            .set("width", width)
            .set("height", height)
            .set("role", "img")
            .add(Title::new(self.title.unwrap_or_default()))
            .add(Description::new().add(svg::node::Text::new(description)))
            .add(Style::new(match theme {
                Theme::Auto => format!(
                    "{}@media (prefers-color-scheme: dark) {{\n{}}}",
                    style(0),
                    style(1)
                ),
                Theme::Light => style(0),
                Theme::Dark => style(1),
            }))
            .add(
                Rectangle::new()
                    .set("class", "paper")
                    .set("width", width)
                    .set("height", height)
                    .set("rx", 8),
            )
            .add(self.body)
            .to_string()
    }
}

pub fn text_width(text: &str) -> f64 {
    CHARACTER * text.chars().count() as f64
}

/// Body text cut to fit in `room` pixels.
pub fn shortened(text: &str, room: f64) -> String {
    if text_width(text) <= room {
        return text.into();
    }
    text.chars()
        .take((room / CHARACTER - 1.0) as usize)
        .chain(['…'])
        .collect()
}

fn tenths(pixels: f64) -> f64 {
    (10.0 * pixels).round() / 10.0
}

fn coordinates(points: impl IntoIterator<Item = Pixel>) -> String {
    points
        .into_iter()
        .map(|(x, y)| format!("{},{}", tenths(x), tenths(y)))
        .join(" ")
}
