//! From values to pixels.

use itertools::Itertools;

#[derive(Debug, Clone, Copy)]
pub struct Scale {
    least: f64,
    greatest: f64,
    /// The pixel of `least`.
    pub start: f64,
    /// The pixel of `greatest`.
    pub end: f64,
}

impl Scale {
    /// Covers the finite `values`, with a share of their span to spare on each side.
    pub fn over(
        values: impl Iterator<Item = f64>,
        spare: [f64; 2],
        [start, end]: [f64; 2],
    ) -> Self {
        let (least, greatest) = values
            .filter(|x| x.is_finite())
            .minmax()
            .into_option()
            .unwrap_or((0.0, 0.0));
        let size = least.abs().max(greatest.abs());
        let span = match greatest - least {
            span if span > 1e-9 * size => span,
            _ if size > 0.0 => 4.0 * size,
            _ => 10.0,
        };
        Self {
            least: least - spare[0] * span,
            greatest: greatest + spare[1] * span,
            start,
            end,
        }
    }

    /// Values beyond the scale, infinite ones included, land on its ends.
    pub fn pixel(&self, value: f64) -> f64 {
        let share = (value - self.least) / (self.greatest - self.least);
        self.start + share.clamp(0.0, 1.0) * (self.end - self.start)
    }

    pub fn covers(&self, value: f64) -> bool {
        (self.least..=self.greatest).contains(&value)
    }

    /// Round values about `spacing` pixels apart, as pixels and labels.
    pub fn ticks(&self, spacing: f64) -> Vec<(f64, String)> {
        let rough = (self.greatest - self.least) * spacing / (self.end - self.start).abs();
        let power = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0, 10.0]
            .map(|digit| digit * power)
            .into_iter()
            .find(|&step| step >= 0.75 * rough)
            .unwrap_or(power);
        let decimals = (-step.log10().floor()).max(0.0) as usize;
        let label = |value: f64| match step {
            _ if value == 0.0 => "0".into(),
            1e-5..1e6 => format!("{value:.decimals$}"),
            _ => format!("{:e}", format!("{value:.11e}").parse().unwrap_or(value)),
        };
        let first = (self.least / step).ceil();
        let values = (0..50)
            .map(|index| (first + f64::from(index)) * step)
            .take_while(|&value| value <= self.greatest);
        values
            .map(|value| (self.pixel(value), label(value).replace('-', "−")))
            .collect()
    }
}
