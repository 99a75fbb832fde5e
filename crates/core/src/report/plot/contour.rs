//! Cinelli and Hazlett's contour plot: the worst that a hidden cause of each strength does to an estimate.

use super::canvas::{Canvas, MARGIN, shortened};
use super::scale::Scale;
use crate::report::words::Digits;
use crate::spec::{ConfounderShares, Range, Robustness};

const POINTS: usize = 80;
const MOST_BENCHMARKS: usize = 3;
const DIAMOND: &str = "m0,-6l6,6l-6,6l-6,-6z";

pub fn draw(canvas: &mut Canvas, robustness: &Robustness) {
    let Robustness {
        estimate,
        bias_scale,
        ..
    } = *robustness;
    let benchmarks = robustness.benchmarks.iter().take(MOST_BENCHMARKS);
    let reach = |share: fn(&ConfounderShares) -> f64| {
        let shares = benchmarks.clone().map(|(_, shares)| 1.2 * share(shares));
        shares
            .fold((3.0 * robustness.value).max(0.01), f64::max)
            .min(0.99)
    };
    let (widest, tallest) = (
        reach(|shares| shares.treatment),
        reach(|shares| shares.outcome),
    );
    canvas.paragraph("muted", "% of the outcome that it explains", 1.0);
    let (top, bottom) = (
        canvas.top + 8.0,
        canvas.top + (0.5 * canvas.width).clamp(200.0, 360.0),
    );
    let across = Scale::over(
        [0.0, 100.0 * widest].into_iter(),
        [0.0; 2],
        [MARGIN + 30.0, canvas.width - MARGIN - 8.0],
    );
    let up = Scale::over([0.0, 100.0 * tallest].into_iter(), [0.0; 2], [bottom, top]);
    let place =
        |treatment: f64, outcome: f64| (across.pixel(100.0 * treatment), up.pixel(100.0 * outcome));
    for (y, label) in up.ticks(52.0) {
        canvas.line("grid", [(across.start, y), (across.end, y)]);
        canvas.text("muted end", (across.start - 8.0, y + 4.0), &label);
    }
    let toward_zero = if estimate > 0.0 { -1.0 } else { 1.0 };
    // An estimate of zero has no size of its own to set the contours by.
    let corner = ConfounderShares {
        treatment: widest,
        outcome: tallest,
    };
    let step = if estimate == 0.0 {
        corner.strength() * bias_scale / 5.0
    } else {
        estimate.abs() / 2.0
    };
    let digits = Digits::new(&[Range::new(0.0, step)], []);
    let biases = (1..=5).map(|count| f64::from(count) * step);
    let contours = biases.map(|bias| (bias / bias_scale, estimate + toward_zero * bias));
    let of_interval = ConfounderShares {
        treatment: robustness.interval_value,
        outcome: robustness.interval_value,
    }
    .strength();
    let contours = contours.map(|(strength, value)| match value == 0.0 {
        true => (strength, "rejected", "0".to_string()),
        false => (strength, "zero", digits.number(value)),
    });
    let of_interval = (of_interval > 0.0).then(|| (of_interval, "landmark", String::new()));
    for (strength, class, label) in contours
        .chain(of_interval)
        .filter(|contour| contour.0 < corner.strength())
    {
        let square = strength * strength;
        let first = square / (square + tallest);
        let treatments =
            (0..=POINTS).map(|point| first * (widest / first).powf(point as f64 / POINTS as f64));
        let at = |treatment: f64| place(treatment, square * (1.0 - treatment) / treatment);
        canvas.line(class, treatments.map(at));
        let (x, y) = at((first * widest).sqrt());
        canvas.text("muted", (x + 4.0, y - 4.0), &label);
    }
    for (name, shares) in benchmarks {
        let (x, y) = place(shares.treatment, shares.outcome);
        canvas.symbol("two-stage-point", (x, y), DIAMOND);
        let (class, start, room) = match x < across.start.midpoint(across.end) {
            true => ("", x + 8.0, across.end - x),
            false => ("end", x - 8.0, x - across.start),
        };
        canvas.text(
            class,
            (start, (y - 4.0).max(top + 12.0)),
            &shortened(name, room),
        );
    }
    canvas.axis(&across, bottom, "% of the treatment that it explains");
    let key = format!(
        "With no hidden cause: {}. Red: the effect is explained away. Dotted: the {} reaches no effect. Diamonds: as strong as a covariate.",
        digits.number(estimate),
        canvas.interval_name
    );
    canvas.paragraph("muted", &key, 1.0);
    canvas.top += MARGIN;
}
