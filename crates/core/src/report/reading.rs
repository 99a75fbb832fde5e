//! A result in one paragraph.

use itertools::Itertools;

use super::groups;
use super::words::{self, Digits};
use crate::spec::{Effect, Estimand, Report, Request, Status, rounded};

/// What the result says, in words that can be quoted. It claims nothing that the figures do not show.
pub fn reading(request: &Request, report: &Report) -> String {
    let mut sentences = match request.estimand {
        Estimand::Distribution { .. } if report.refutes_graph() => vec!["The data refute the graph, so no distribution was learned.".into()],
Estimand::Distribution { .. } => vec!["The interventional distribution was learned. Ask this job for probabilities or samples.".into()],
        _ if !report.groups.is_empty() => of_groups(request, report),
        _ => effects(request, report),
    };
    sentences.extend(robustness(request, report));
    sentences.extend(sensitivity(request, report).filter(|_| report.groups.is_empty()));
    sentences.push(format!(
        "This rests on {} observations and on the assumptions listed.",
        words::count(report.rows_used)
    ));
    words::printable(&sentences.join(" "))
}

/// The last effect of each of the first few groups, and whether the groups differ.
fn of_groups(request: &Request, report: &Report) -> Vec<String> {
    const MOST: usize = 6;
    let all = groups::split(request, report);
    let sentence = |(request, report): &(Request, Report)| {
        let effect = report.effects.last()?;
        Some(match effect.bounds {
            Some(_) => one_effect(request, report, effect),
            None => format!(
                "For {}, {}.",
                words::setting(&effect.group),
                words::answer(request, effect)
            ),
        })
    };
    let mut sentences = all.iter().take(MOST).filter_map(sentence).collect_vec();
    sentences.extend((all.len() > MOST).then(|| format!("There are {} groups in all.", all.len())));
    sentences.extend(groups::verdict(request, report));
    sentences
}

fn effects(request: &Request, report: &Report) -> Vec<String> {
    let tally = |status| {
        report
            .effects
            .iter()
            .filter(|effect| effect.status == status)
            .count()
    };
    let of_all = |count: usize| match report.effects.len() {
        all if all == count => String::new(),
        all => format!(" for {count} of the {all} interventions"),
    };
    // The first and last effects with figures stand for a curve.
    let answered = report
        .effects
        .iter()
        .filter(|effect| effect.bounds.is_some())
        .collect_vec();
    let shown = answered
        .first()
        .into_iter()
        .chain(answered.iter().skip(1).last());
    let mut sentences = shown
        .map(|effect| one_effect(request, report, effect))
        .collect_vec();
    if let (Some(fixed), false) = (words::held_fixed(report), answered.is_empty()) {
        sentences.push(format!("These figures are {fixed}."));
    }
    if words::is_contrast(request) {
        sentences.extend(direction(&answered));
    }
    for status in [
        Status::Unbounded,
        Status::Attained,
        Status::Rejected,
        Status::Unconverged,
    ] {
        let which = of_all(tally(status));
        sentences.push(match status {
            _ if tally(status) == 0 => continue,
            Status::Bounded => continue,
            Status::Unbounded => format!("The data and assumptions leave a side open{which}; only a further assumption can close it."),
            Status::Attained => format!("A local search gave the values{which}, so the true bounds are at least this wide."),
            Status::Rejected => match &request.assume.beliefs().map(|belief| format!("`{}`", belief.name())).collect_vec()[..] {
                [] => format!("No model fits the data{which}, so there are no bounds: the design itself must be changed."),
                stated => format!("No model fits the data under the design with {}{which}, so there are no bounds.", words::listed(stated)),
            },
            Status::Unconverged => format!("The solver gave up{which}, so it gives no bounds."),
        });
    }
    sentences.extend(ladder(request, report));
    sentences.extend(confounding(report, &answered));
    sentences
}

/// What each further belief would buy.
fn ladder(request: &Request, report: &Report) -> Vec<String> {
    let sentence = |&(title, effect): &(&str, &Effect)| {
        let subject = match report.effects.len() > 1 {
            true => format!("at {} it", words::intervention(report, &effect.at)),
            false => "it".into(),
        };
        match effect.bounds {
            Some(_) => format!("{title}, {subject} {}.", claim(request, effect)),
            None => format!("{title}, {}.", words::answer(request, effect)),
        }
    };
    words::ladder(report).iter().skip(1).map(sentence).collect()
}

fn claim(request: &Request, effect: &Effect) -> String {
    let figures = words::answer(request, effect);
    match effect.bounds {
        Some(_) if effect.status == Status::Attained => format!("reached {figures} in the search"),
        Some(bounds) if Digits::of(effect).point(bounds).is_some() => {
            format!("is estimated at {figures}")
        }
        Some(bounds) if bounds.lower.and(bounds.upper).is_some() => {
            format!("lies in the range {figures}")
        }
        Some(bounds) if bounds.lower.or(bounds.upper).is_some() => format!("is {figures}"),
        _ => "could be anything".into(),
    }
}

fn one_effect(request: &Request, report: &Report, effect: &Effect) -> String {
    let names = words::varying(report);
    let versus = report.versus();
    if request.estimand.is_slope() {
        let (quantity, dose) = (words::quantity(request), names.iter().join(" and "));
        return format!(
            "Per unit of {dose}, the {quantity} {}.",
            claim(request, effect)
        );
    }
    let change = |&name: &&String| {
        let to = words::dose(report, name, effect.at.get(name)?);
        Some(match versus.as_ref().and_then(|versus| versus.get(name)) {
            Some(from) => format!(
                "{name} set to {to} rather than {}",
                words::dose(report, name, from)
            ),
            None => format!("{name} set to {to}"),
        })
    };
    format!(
        "With {}, the {} {}.",
        names.iter().filter_map(change).join(" and "),
        words::quantity(request),
        claim(request, effect)
    )
}

/// Those that rule something out. A local search may miss models, so its ranges do not.
fn certain<'a>(effects: &[&'a Effect]) -> Vec<&'a Effect> {
    let rules_out = |effect: &&Effect| {
        effect.status != Status::Attained
            && effect
                .interval
                .is_some_and(|interval| interval.lower.or(interval.upper).is_some())
    };
    effects.iter().copied().filter(rules_out).collect()
}

fn direction(effects: &[&Effect]) -> Option<String> {
    let (count, effects) = (effects.len(), certain(effects));
    let excludes_zero = |effect: &&&Effect| {
        effect
            .interval
            .is_some_and(|interval| !interval.contains(0.0))
    };
    Some(
        match (effects.iter().filter(excludes_zero).count(), effects.len()) {
            (_, 0) => return None,
            (0, 1) if count == 1 => {
                "The interval holds zero, so the direction of the effect is not settled.".into()
            }
            (1, 1) if count == 1 => "The interval excludes zero.".into(),
            (0, _) => {
                "Every interval holds zero, so the direction of the effect is not settled.".into()
            }
            (some, _) if some == count => "Every interval excludes zero.".into(),
            (some, _) => {
                format!("Zero lies outside {some} of the {count} intervals, each taken alone.")
            }
        },
    )
}

fn confounding(report: &Report, effects: &[&Effect]) -> Option<String> {
    let naive = match report.method == "adjustment" {
        true => "Ordinary regression, which fits straight lines,",
        false => "Ordinary regression, which ignores hidden confounding,",
    };
    let pairs = certain(effects)
        .into_iter()
        .filter_map(|effect| effect.ols.zip(effect.interval))
        .collect_vec();
    let outside = pairs
        .iter()
        .filter(|(ols, interval)| !interval.contains(*ols))
        .count();
    Some(match (&pairs[..], outside) {
        ([], _) => return None,
        ([(ols, _)], 0) if effects.len() == 1 => {
            format!(
                "{naive} gives {}, inside the interval.",
                Digits::of(effects[0]).number(*ols)
            )
        }
        ([(ols, _)], _) if effects.len() == 1 => {
            format!(
                "{naive} gives {}, outside the interval.",
                Digits::of(effects[0]).number(*ols)
            )
        }
        (_, 0) => format!("{naive} stays inside every interval."),
        _ if outside == effects.len() => format!("{naive} falls outside every interval."),
        _ => format!(
            "{naive} falls outside {outside} of the {} intervals.",
            effects.len()
        ),
    })
}

/// How strong a hidden cause must be, beside the strongest covariate.
fn robustness(request: &Request, report: &Report) -> Option<String> {
    let robustness = report
        .robustness
        .as_ref()
        .filter(|robustness| robustness.value > 0.0)?;
    let percent = |share: f64| match 100.0 * share {
        ..0.05 => "under 0.1%".into(),
        size @ ..10.0 => format!("{size:.1}%"),
        size => format!("{size:.0}%"),
    };
    let (treatments, outcome) = (
        words::varying(report).iter().join(" and "),
        request.outcome(),
    );
    let at = match report.effects.get(robustness.effect) {
        Some(effect) if report.effects.len() > 1 => {
            format!(" at {}", words::intervention(report, &effect.at))
        }
        _ => String::new(),
    };
    let of_interval = match robustness.interval_value {
        0.0 => String::new(),
        share => format!(" ({} for the interval)", percent(share)),
    };
    let e_value = robustness
        .e_value
        .map(|value| format!("; its E-value is {value:.2}"));
    let strongest = robustness.benchmarks.first().map(|(name, shares)| {
        format!(
            "; one as strong as {name}, the strongest covariate, would explain {} and {}",
            percent(shares.treatment),
            percent(shares.outcome)
        )
    });
    Some(format!(
        "To explain away the adjusted effect{at}, a hidden cause must explain {} of what is left of both {treatments} and {outcome}{of_interval}{}{}.",
        percent(robustness.value),
        e_value.unwrap_or_default(),
        strongest.unwrap_or_default()
    ))
}

fn sensitivity(request: &Request, report: &Report) -> Option<String> {
    report.sensitivity.iter().find_map(|curve| {
        let effect = report.effects.get(curve.effect)?;
        let budget = curve.interval_reaches_zero.filter(|_| {
            !effect
                .interval
                .is_none_or(|interval| interval.contains(0.0))
        })?;
        Some(format!(
            "At {}, the {} would reach zero with {} of {} ({}).",
            words::intervention(report, &effect.at),
            words::interval_name(request),
            words::budget_name(&curve.budget),
            rounded(budget),
            curve.unit
        ))
    })
}
