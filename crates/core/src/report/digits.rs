//! Rounding that follows an answer's precision.

use crate::spec::{Effect, Range};

/// A figure smaller than this share of its neighbours is a solver's error.
const NOISE: f64 = 1e-7;

/// How finely the figures of one answer are shown.
#[derive(Debug, Clone, Copy)]
pub struct Digits {
    /// The power of ten of the width's third digit. `None` when there is no finite width.
    place: Option<i32>,
    /// Anything smaller is zero.
    floor: f64,
}

fn place_of(number: f64, digit: i32) -> i32 {
    number.abs().log10().floor() as i32 + 1 - digit
}

/// The nearest multiple of a power of ten, with no trailing zeros.
fn to_place(number: f64, place: i32) -> String {
    let decimals = (place_of(number, 1) - place).clamp(0, 16) as usize;
    let short: f64 = format!("{number:.decimals$e}").parse().unwrap_or(number);
    match (1e-5..1e12).contains(&short.abs()) {
        true => short.to_string(),
        false => format!("{short:e}"),
    }
}

impl Digits {
    /// For figures that come with these ranges. The first that has a finite width sets the precision.
    pub fn new(ranges: &[Range], others: impl IntoIterator<Item = f64>) -> Self {
        let ends = ranges.iter().flat_map(|range| [range.lower, range.upper]);
        let size = (ends.clone().flatten()).fold(0.0, |size: f64, end| size.max(end.abs()));
        let floor = NOISE * others.into_iter().map(f64::abs).fold(size, f64::max);
        let mut widths = ranges
            .iter()
            .filter_map(|range| Some(range.upper? - range.lower?));
        let width = widths.find(|width| *width > 1e-5 * floor && size > floor);
        Self {
            place: width.map(|width| place_of(width, 3)),
            floor,
        }
    }

    pub fn of(effect: &Effect) -> Self {
        let ranges: Vec<Range> = effect.interval.into_iter().chain(effect.bounds).collect();
        let mut digits = Self::new(&ranges, effect.ols);
        // Without a finite interval to go by, a solver's error must not pass for a width.
        if effect
            .interval
            .is_none_or(|range| range.lower.and(range.upper).is_none())
            && let Some((lower, upper)) = effect.bounds.map(Range::ends)
            && upper - lower <= 1e-4 * lower.abs().min(upper.abs())
        {
            digits.place = None;
        }
        digits
    }

    /// At least two digits, so that nothing but zero reads as zero.
    pub fn number(self, number: f64) -> String {
        match self.place {
            _ if number.abs() <= self.floor => "0".into(),
            _ if !number.is_finite() => number.to_string(),
            Some(place) => to_place(number, place.min(place_of(number, 2))),
            None => to_place(number, place_of(number, 4)),
        }
    }

    /// A range's one value, when its ends are too close for the difference to matter.
    pub fn point(self, range: Range) -> Option<f64> {
        let (lower, upper) = (range.lower?, range.upper?);
        let step = (self.place).map_or(1e-4 * lower.abs(), |place| 10_f64.powi(place));
        (upper - lower <= step || self.number(lower) == self.number(upper))
            .then_some(lower.midpoint(upper))
    }

    /// Such as "0.1 to 0.4", "at least 0.1" or "0.25".
    pub fn span(self, range: Range) -> String {
        let number = |end| self.number(end);
        match (range.lower, range.upper) {
            _ if let Some(point) = self.point(range) => number(point),
            (Some(lower), Some(upper)) => format!("{} to {}", number(lower), number(upper)),
            (Some(lower), None) => format!("at least {}", number(lower)),
            (None, Some(upper)) => format!("at most {}", number(upper)),
            (None, None) => "unlimited".into(),
        }
    }
}
