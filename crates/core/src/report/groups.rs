//! A result with `by`, as one result for each group.

use crate::spec::{Effect, Report, Request, Rung, Sensitivity, Subgroup, rounded};

/// Each group's job and result, as `given` would have them; without `by`, just the job itself.
pub fn split(request: &Request, report: &Report) -> Vec<(Request, Report)> {
    if report.groups.is_empty() {
        return vec![(request.clone(), report.clone())];
    }
    let one = |subgroup: &Subgroup| {
        let is_own = |effect: &Effect| effect.group == subgroup.group;
        let own = |effects: &[Effect]| {
            effects
                .iter()
                .filter(|effect| is_own(effect))
                .cloned()
                .collect()
        };
        let first = report.effects.iter().position(is_own).unwrap_or_default();
        let curves = report
            .sensitivity
            .iter()
            .filter(|curve| report.effects.get(curve.effect).is_some_and(is_own));
        let mut request = request.clone();
        request.given.extend(subgroup.group.clone());
        let report = Report {
            method: report.method.clone(),
            rows_used: subgroup.rows_used,
            effects: own(&report.effects),
            ladder: (report.ladder.iter())
                .map(|rung| Rung {
                    effects: own(&rung.effects),
                    ..rung.clone()
                })
                .collect(),
            sensitivity: curves
                .map(|curve| Sensitivity {
                    effect: curve.effect - first,
                    ..curve.clone()
                })
                .collect(),
            comparisons: subgroup.comparisons.clone(),
            diagnostics: subgroup.diagnostics.clone(),
            settings: subgroup.settings.clone(),
            histograms: report.histograms.clone(),
            ..Report::default()
        };
        (request, report)
    };
    report.groups.iter().map(one).collect()
}

/// What the test of the groups' differences says.
pub fn verdict(request: &Request, report: &Report) -> Option<String> {
    let p_value = report.diagnostics.get("groups_differ_p")?.as_f64()?;
    let p = if p_value < 1e-4 {
        "p < 0.0001".into()
    } else {
        format!("p = {}", rounded(p_value))
    };
    Some(match p_value < 1.0 - request.confidence {
        true => format!("The groups differ by more than sampling error ({p})."),
        false => format!("The data do not show that the groups differ ({p})."),
    })
}
