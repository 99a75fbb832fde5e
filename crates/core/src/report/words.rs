//! The phrases that tables, plots and the reading share.

use itertools::Itertools;

pub use super::digits::Digits;
use crate::spec::{
    Assignment, Effect, Estimand, Level, Population, Range, Report, Request, Status, rounded,
};

/// Users' text without the control characters that a terminal would obey and XML forbids.
pub fn printable(text: &str) -> String {
    text.replace(
        |c: char| c.is_control() || c == '\u{fffe}' || c == '\u{ffff}',
        " ",
    )
}

pub fn status_name(status: Status) -> &'static str {
    match status {
        Status::Bounded => "bounded",
        Status::Unbounded => "unbounded",
        Status::Attained => "attained",
        Status::Rejected => "rejected",
        Status::Unconverged => "unconverged",
    }
}

/// True when zero means "no effect".
pub fn is_contrast(request: &Request) -> bool {
    request.estimand.is_slope()
        || request.versus.is_some()
            && !request.estimand.is_ratio()
            && matches!(
                request.estimand,
                Estimand::Mean { .. } | Estimand::Probability { .. }
            )
}

/// What each effect measures, such as "mean wage".
pub fn quantity(request: &Request) -> String {
    let outcome = request.outcome();
    let measure = match &request.estimand {
        Estimand::Mean { .. } | Estimand::Distribution { .. } => format!("mean {outcome}"),
        Estimand::Slope { .. } => format!("slope of mean {outcome}"),
        Estimand::Probability { value, .. } => format!("probability that {outcome} is {value}"),
        Estimand::Benefit { value } => format!("share whose {outcome} becomes {value}"),
        Estimand::EffectVariance {} => format!("variance of individual effects on {outcome}"),
    };
    let change = match request.estimand {
        Estimand::Mean { .. } if request.estimand.is_ratio() => "ratio of ",
        _ if request.estimand.is_ratio() => "ratio of the ",
        Estimand::Slope { .. } => "average ",
        _ if !is_contrast(request) => "",
        Estimand::Mean { .. } => "change in ",
        _ => "change in the ",
    };
    let measure = measure
        + match request.estimand.population() {
            Population::All => "",
            Population::Treated => " for the treated",
            Population::Untreated => " for the untreated",
            Population::Overlap => " for the overlap population",
            Population::Compliers => " for the compliers",
        };
    match request.given.is_empty() {
        true => format!("{change}{measure}"),
        false => format!(
            "{change}{measure} among those with {}",
            setting(&request.given)
        ),
    }
}

/// A treatment's value: as it was written, or if it was computed, to a thousandth of the treatment's range.
pub fn dose(report: &Report, name: &str, level: &Level) -> String {
    let bins = report.histograms.get(name).map_or(&[][..], Vec::as_slice);
    let ends = || Some((bins.first()?.from.number()?, bins.last()?.to.number()?));
    match (level, ends()) {
        (Level::Number(dose), Some((least, greatest)))
            if format!("{dose:.11e}").parse() != Ok(*dose) =>
        {
            Digits::new(&[Range::new(0.0, (greatest - least) / 10.0)], []).number(*dose)
        }
        _ => level.to_string(),
    }
}

/// Such as "dose = 2, arm = new".
pub fn setting(values: &Assignment) -> String {
    let pairs = values
        .iter()
        .map(|(name, value)| format!("{name} = {value}"));
    pairs.collect_vec().join(", ")
}

fn doses<'a>(report: &Report, at: impl IntoIterator<Item = (&'a String, &'a Level)>) -> String {
    let pair = |(name, level): (&String, _)| format!("{name} = {}", dose(report, name, level));
    at.into_iter().map(pair).join(", ")
}

/// The treatments that tell the effects apart, from one another or from `versus`.
pub fn varying(report: &Report) -> Vec<&String> {
    let versus = report.versus();
    let settings = || {
        report
            .effects
            .iter()
            .map(|effect| &effect.at)
            .chain(&versus)
    };
    let names = report
        .effects
        .first()
        .into_iter()
        .flat_map(|effect| effect.at.keys());
    let differing = names
        .clone()
        .filter(|&name| !settings().map(|at| at.get(name)).all_equal())
        .collect_vec();
    if differing.is_empty() {
        names.collect()
    } else {
        differing
    }
}

/// The part of an intervention that varies.
pub fn intervention(report: &Report, at: &Assignment) -> String {
    let names = varying(report);
    doses(report, at.iter().filter(|(name, _)| names.contains(name)))
}

/// The treatments that stay fixed, such as "with age = 40"; `None` when all vary.
pub fn held_fixed(report: &Report) -> Option<String> {
    let names = varying(report);
    let fixed = report
        .effects
        .first()?
        .at
        .iter()
        .filter(|(name, _)| !names.contains(name))
        .collect_vec();
    match fixed.len() {
        0 => None,
        1..=4 => Some(format!("with {}", doses(report, fixed))),
        count => Some(format!("with {count} other treatments held fixed")),
    }
}

/// What a field of `assume` limits.
pub fn budget_name(field: &str) -> &str {
    match field {
        "max_confounding" => "hidden confounding",
        "direct_effect" => "a direct effect",
        "tolerance" => "misfit",
        "max_curvature" => "a curvature",
        other => other,
    }
}

/// Such as "95% interval".
pub fn interval_name(request: &Request) -> String {
    format!("{}% interval", rounded(100.0 * request.confidence))
}

/// A range on its own.
pub fn span(range: Range) -> String {
    Digits::new(&[range], []).span(range)
}

/// Such as "0.25 (95% interval: 0.1 to 0.4)", or why there are no figures.
pub fn answer(request: &Request, effect: &Effect) -> String {
    let digits = Digits::of(effect);
    let Some(bounds) = effect.bounds.map(|bounds| digits.span(bounds)) else {
        return match effect.status {
            Status::Rejected => "no model fits the data".into(),
            Status::Unconverged => "the solver gave up".into(),
            _ => "unlimited".into(),
        };
    };
    match effect.interval.map(|interval| digits.span(interval)) {
        Some(interval) if interval != bounds => {
            format!("{bounds} ({}: {interval})", interval_name(request))
        }
        _ => bounds,
    }
}

/// The job as asked and then each rung, all for one effect: the last that has figures.
pub fn ladder(report: &Report) -> Vec<(&str, &Effect)> {
    let effects = &report.effects;
    let shown = effects.iter().rposition(|effect| effect.bounds.is_some());
    let shown = shown.unwrap_or(effects.len().saturating_sub(1));
    let rungs = (report.ladder.iter()).map(|rung| (rung.title.as_str(), &rung.effects));
    let all = [("As asked", effects)].into_iter().chain(rungs);
    all.filter_map(|(title, effects)| Some((title, effects.get(shown)?)))
        .collect()
}

pub fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(characters)
        .collect()
}

/// Such as "3,010".
pub fn count(number: u64) -> String {
    let digits = number.to_string();
    let groups = digits.as_bytes().rchunks(3).rev();
    groups.map(String::from_utf8_lossy).join(",")
}

/// Text broken at spaces into lines of about `width` characters.
pub fn lines(text: &str, width: usize) -> Vec<String> {
    let fits = |line: &String, word: &String| line.chars().count() + word.chars().count() < width;
    let join = |line, word| {
        if fits(&line, &word) {
            Ok(format!("{line} {word}"))
        } else {
            Err((line, word))
        }
    };
    text.split_whitespace()
        .map(String::from)
        .coalesce(join)
        .collect()
}

/// Names as a phrase, cut short when there are many: "a", "a and b", "a, b and c".
pub fn listed(names: &[String]) -> String {
    const MOST: usize = 12;
    match names {
        _ if names.len() > MOST => format!(
            "{} and {} more",
            names[..MOST].join(", "),
            names.len() - MOST
        ),
        [rest @ .., last] if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => names.join(""),
    }
}
