//! The subgroups' reports as one. What all of them say is said once.

use itertools::Itertools;

use super::by_name;
use crate::Error;
use crate::notes::Diagnostic;
use crate::report::words::setting;
use crate::spec::{Assignment, Effect, Report, Robustness, Rung, Subgroup, WarningDetail};

/// `answered` is not empty.
pub fn joined(
    mut answered: Vec<(Assignment, Report)>,
    refused: &[(Assignment, Error)],
    p_value: Option<f64>,
) -> Report {
    for (group, report) in &mut answered {
        let of_rungs = report.ladder.iter_mut().flat_map(|rung| &mut rung.effects);
        (report.effects.iter_mut().chain(of_rungs)).for_each(|effect| effect.group = group.clone());
    }
    let first = &answered[0].1;
    let mut joined = Report {
        method: first.method.clone(),
        route: first.route.clone(),
        version: first.version.clone(),
        ladder: first
            .ladder
            .iter()
            .filter_map(|rung| in_every_group(rung, &answered))
            .collect(),
        diagnostics: by_name(
            &p_value
                .map(Diagnostic::GroupsDifferP)
                .into_iter()
                .collect_vec(),
        ),
        settings: first.settings.clone(),
        ..Report::default()
    };
    (joined.settings).retain(|key, value| {
        answered
            .iter()
            .all(|(_, report)| report.settings.get(key) == Some(value))
    });
    for (index, (group, report)) in answered.iter().enumerate() {
        let placed = |text: &String, list: fn(&Report) -> &Vec<String>| match answered
            .iter()
            .all(|(_, other)| list(other).contains(text))
        {
            true => (index == 0).then(|| text.clone()),
            false => Some(format!("Where {}: {text}", setting(group))),
        };
        let assumptions = report.assumptions.iter();
        (joined.assumptions)
            .extend(assumptions.filter_map(|text| placed(text, |report| &report.assumptions)));
        for (text, detail) in report.warnings.iter().zip(&report.warning_details) {
            if let Some(text) = placed(text, |report| &report.warnings) {
                joined.warnings.push(text);
                joined.warning_details.push(detail.clone());
            }
        }
    }
    for (group, error) in refused {
        (joined.warnings).push(format!(
            "The group with {} is left out. On its rows alone, {error}.",
            setting(group)
        ));
        joined.warning_details.push(WarningDetail {
            code: "group_left_out".into(),
            fields: vec!["by".into()],
        });
    }
    for (group, report) in answered {
        for mut curve in report.sensitivity {
            curve.effect += joined.effects.len();
            joined.sensitivity.push(curve);
        }
        let robustness = report.robustness.map(|own| Robustness {
            effect: own.effect + joined.effects.len(),
            ..own
        });
        joined.effects.extend(report.effects);
        joined.groups.push(Subgroup {
            group,
            rows_used: report.rows_used,
            comparisons: report.comparisons,
            robustness,
            diagnostics: report.diagnostics,
            settings: report.settings,
        });
    }
    joined
}

fn in_every_group(rung: &Rung, answered: &[(Assignment, Report)]) -> Option<Rung> {
    let own = |(_, report): &(_, Report)| {
        Some(
            report
                .ladder
                .iter()
                .find(|own| own.change == rung.change)?
                .effects
                .clone(),
        )
    };
    let effects: Vec<Vec<Effect>> = answered.iter().map(own).collect::<Option<_>>()?;
    Some(Rung {
        effects: effects.concat(),
        ..rung.clone()
    })
}
