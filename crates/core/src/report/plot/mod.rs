//! A result as a picture.

mod canvas;
mod contour;
mod curve;
mod groups;
mod ladder;
mod marks;
mod overlap;
mod rows;
mod scale;

use itertools::Itertools;

use super::words;
use crate::data::table::FEW_LEVELS;
use crate::spec::{Assignment, Bin, Level, Report, Request, Sensitivity, rounded};
use crate::{Result, refuse};
use canvas::Canvas;
use curve::Curve;
use marks::Point;

/// Which picture of a result to draw.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Chart {
    /// A dose-response curve, or intervals side by side.
    #[default]
    Effects,
    /// The bounds as each assumption is loosened.
    Sensitivity,
    /// The answer beside those of its neighbouring jobs.
    Ladder,
    /// The estimate under hidden causes of each strength, beside the covariates.
    Contour,
    /// The chances of treatment in each arm, and the balance of the covariates.
    Overlap,
}

/// The colours of a picture.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Theme {
    /// Light or dark, as the viewer prefers.
    #[default]
    Auto,
    /// For paper.
    Light,
    /// For a dark page.
    Dark,
}

/// Which plot to draw, and how large.
#[derive(Debug, Clone, serde::Deserialize, utoipa::IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct PlotOptions {
    /// `effects` (the default), `sensitivity`, `ladder`, `contour` or `overlap`.
    #[param(inline, required = false)]
    pub chart: Chart,
    /// `auto` (the default), `light` or `dark`.
    #[param(inline, required = false)]
    pub theme: Theme,
    /// In pixels.
    #[param(default = 760, minimum = 280, maximum = 2000, required = false)]
    pub width: u16,
}

impl Default for PlotOptions {
    fn default() -> Self {
        Self {
            chart: Chart::Effects,
            theme: Theme::Auto,
            width: 760,
        }
    }
}

/// An SVG document.
pub fn plot(request: &Request, report: &Report, options: &PlotOptions) -> Result<String> {
    if !(280..=2000).contains(&options.width) {
        refuse!("width", "must be from 280 to 2000");
    }
    let mut canvas = Canvas::new(options.width.into(), words::interval_name(request));
    match options.chart {
        Chart::Effects if report.effects.is_empty() => {
            refuse!("chart", "this result has no effects to draw")
        }
        Chart::Sensitivity if report.sensitivity.is_empty() => {
            refuse!("chart", "this result has no sensitivity curve")
        }
        Chart::Ladder if report.ladder.is_empty() => refuse!("chart", "this result has no ladder"),
        Chart::Contour if report.robustness.is_none() => refuse!(
            "chart",
            "this needs `robustness`, which comes with a contrast or slope that adjusts for covariates, and no `by`"
        ),
        Chart::Overlap if report.overlap().is_none_or(|overlap| overlap.arm.is_none()) => refuse!(
            "chart",
            "this needs the `adjustment` design, with covariates, a treatment of few values and no `by`"
        ),
        Chart::Contour => contours(&mut canvas, request, report),
        Chart::Overlap => overlap::draw(&mut canvas, report),
        Chart::Ladder => groups::panels(&mut canvas, request, report, ladder::draw),
        Chart::Effects if report.groups.len() == report.effects.len() => {
            groups::forest(&mut canvas, request, report)
        }
        Chart::Effects => groups::panels(&mut canvas, request, report, effects),
        Chart::Sensitivity => {
            groups::panels(&mut canvas, request, report, |canvas, request, report| {
                (report.sensitivity.iter())
                    .for_each(|curve| sensitivity(canvas, request, report, curve));
            })
        }
    }
    Ok(canvas.finish(&super::reading(request, report), options.theme))
}

fn against(report: &Report) -> Option<String> {
    let versus = report.versus()?;
    Some(format!("against {}", words::intervention(report, &versus)))
}

fn effects(canvas: &mut Canvas, request: &Request, report: &Report) {
    let names = words::varying(report);
    let details = [
        against(report),
        words::held_fixed(report),
        Some(format!("{} observations", words::count(report.rows_used))),
    ];
    let title = format!(
        "{} when {} {} set",
        words::quantity(request),
        names.iter().join(" and "),
        if names.len() == 1 { "is" } else { "are" }
    );
    canvas.heading(
        &words::capitalised(&title),
        &words::capitalised(&details.into_iter().flatten().join(" · ")),
    );

    let zero = words::is_contrast(request);
    let only = names.iter().copied().exactly_one().ok();
    let histogram = only
        .and_then(|name| report.histograms.get(name))
        .map_or(&[][..], Vec::as_slice);
    if let Some(name) = only
        && histogram.len() > FEW_LEVELS
        && let Some(points) = doses(report, name)
    {
        let bin = |bin: &Bin| Some((bin.from.number()?, bin.to.number()?, bin.share));
        let bins = histogram.iter().filter_map(bin).collect();
        return Curve {
            points,
            axis: name,
            bins,
            landmarks: Vec::new(),
            zero,
        }
        .draw(canvas);
    }
    let rows = report.effects.iter().enumerate().map(|(row, effect)| {
        let level = only.and_then(|name| effect.at.get(name));
        let bin = histogram
            .iter()
            .find(|bin| bin.from == bin.to && Some(&bin.from) == level);
        let share = bin.map(|bin| {
            format!(
                "{}% of the data",
                rounded((1000.0 * bin.share).round() / 10.0)
            )
        });
        rows::Row {
            point: Point::of(row as f64, effect),
            label: words::intervention(report, &effect.at),
            remark: if effect.outside_data {
                Some("outside the data".into())
            } else {
                share
            },
        }
    });
    rows::draw(canvas, &rows.collect_vec(), zero);
}

/// The effects in order of dose, if they are enough for a curve.
fn doses(report: &Report, treatment: &str) -> Option<Vec<Point>> {
    let points = report
        .effects
        .iter()
        .map(|effect| match effect.at.get(treatment)? {
            Level::Number(dose) => Some(Point::of(*dose, effect)),
            _ => None,
        });
    let mut points: Vec<Point> = points.collect::<Option<_>>()?;
    points.sort_by(|a, b| a.along.total_cmp(&b.along));
    points.dedup_by_key(|point| point.along);
    (points.len() >= 3).then_some(points)
}

/// Such as "Change in mean y at x = 1 against x = 0".
fn subject(request: &Request, report: &Report, at: Option<&Assignment>) -> String {
    let at = at.filter(|_| !request.estimand.is_slope());
    let at = at.map(|at| format!("at {}", words::intervention(report, at)));
    let parts = [Some(words::quantity(request)), at, against(report)];
    words::capitalised(&parts.into_iter().flatten().join(" "))
}

fn contours(canvas: &mut Canvas, request: &Request, report: &Report) {
    if let Some(robustness) = &report.robustness {
        let at = report
            .effects
            .get(robustness.effect)
            .map(|effect| &effect.at);
        let scale = if request.estimand.is_ratio() {
            ", drawn as a difference"
        } else {
            ""
        };
        canvas.heading(
            "Allowing for a hidden cause",
            &(subject(request, report, at) + scale),
        );
        contour::draw(canvas, robustness);
    }
}

fn sensitivity(canvas: &mut Canvas, request: &Request, report: &Report, curve: &Sensitivity) {
    let at = report.effects.get(curve.effect).map(|effect| &effect.at);
    canvas.heading(
        &format!("Allowing for {}", words::budget_name(&curve.budget)),
        &subject(request, report, at),
    );
    let points = curve.steps.iter().map(|step| Point {
        along: step.value,
        status: step.status,
        bounds: step.bounds,
        interval: step.interval,
        ols: None,
        two_stage: None,
    });
    let crossings = [
        ("interval reaches zero", curve.interval_reaches_zero),
        ("bounds reach zero", curve.bounds_reach_zero),
    ];
    let crossings = crossings
        .into_iter()
        .filter_map(|(name, budget)| Some((name.to_string(), budget?)));
    let strongest = curve
        .benchmarks
        .iter()
        .sorted_by(|a, b| b.1.total_cmp(a.1))
        .take(2);
    Curve {
        points: points
            .sorted_by(|a, b| a.along.total_cmp(&b.along))
            .collect(),
        axis: &format!("{} ({})", curve.budget, curve.unit),
        bins: Vec::new(),
        landmarks: crossings
            .chain(strongest.map(|(name, &budget)| (format!("as strong as {name}"), budget)))
            .collect(),
        zero: words::is_contrast(request),
    }
    .draw(canvas);
}
