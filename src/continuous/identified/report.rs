//! The result, and what it rests on.

use itertools::Itertools;
use serde_json::json;

use super::Estimate;
use super::fitter::Fitter;
use super::population::{self, LEFT_OUT};
use super::recipe::Recipe;
use crate::Result;
use crate::continuous::matrix::add_scaled;
use crate::critical::critical_value;
use crate::query::{Query, identification, premises};
use crate::spec::{Assignment, Effect, Range, Report, Status};
use crate::study::Study;

/// An effect is unbounded when the data say nothing of more than this share of the individuals.
const MOST_UNDETERMINED: f64 = 0.01;

pub fn report(
    study: &Study,
    query: &Query,
    recipe: &Recipe,
    fitter: &Fitter,
    mut estimates: Vec<Estimate>,
) -> Result<Report> {
    let (graph, nodes) = (&query.graph, fitter.nodes);
    if let Some(versus) = study.versus.as_ref().and_then(|_| estimates.pop()) {
        for estimate in &mut estimates {
            add_scaled(&mut estimate.replicates, -1.0, &versus.replicates);
            estimate.undetermined = estimate.undetermined.max(versus.undetermined);
        }
    }
    let effects = study.at.iter().zip(&estimates);
    let mut report = Report {
        effects: (effects.map(|(at, estimate)| effect(study, fitter, at, estimate))).collect(),
        assumptions: premises(study.request, query),
        ..Report::default()
    };
    identification(query, &mut report)?;
    report.assumptions.push("Each regression is a smooth function, fitted with splines and products. Where the data hold no rows like those an intervention would create, that function is extended.".into());
    let simulated = fitter.terms.iter().map(|&(node, _)| node);
    let simulated =
        simulated.filter(|&node| node != fitter.outcome && nodes.levels[node].is_none());
    let simulated = simulated
        .filter(|node| !fitter.changing.contains(node))
        .unique()
        .collect_vec();
    if !simulated.is_empty() {
        report.assumptions.push(format!(
            "The noise in {} may change its spread with what comes before it, but keeps its shape.",
            graph.list(simulated)
        ));
    }
    if !fitter.changing.is_empty() {
        report.warnings.push(format!("The noise in {} changes shape with what comes before it. The estimate follows that change, but only roughly in the outer 1% of the noise; if the outcome responds steeply there, `interval` is too narrow.",
            graph.list(fitter.changing.iter().copied().unique())
        ));
    }
    let undetermined = estimates.iter().map(|e| e.undetermined).fold(0.0, f64::max);
    if undetermined > 0.0 {
        report.warnings.push(format!(
            "For up to {:.1}% of individuals, the data never combine an intervention with their other values, so its effect on them is unknown. Above {}% an effect is `unbounded`. Merge rare labels, or drop a column that fixes the treatment.",
            100.0 * undetermined,
            100.0 * MOST_UNDETERMINED
        ));
    }
    let regressions =
        (fitter.terms.iter()).map(|&(node, terms)| json!({"of": graph.name(node), "terms": terms}));
    let adjustment = (recipe.adjustment.as_ref())
        .map(|set| set.ones().map(|node| graph.name(node)).collect_vec());
    let settings = [
        ("adjustment", json!(adjustment)),
        ("regressions", regressions.collect()),
        ("draws", json!(population::size(nodes))),
        ("jackknife_groups", json!(nodes.groups.members.len())),
    ];
    (report.settings).extend(settings.map(|(name, value)| (name.into(), value)));
    Ok(report)
}

fn effect(study: &Study, fitter: &Fitter, at: &Assignment, estimate: &Estimate) -> Effect {
    let (nodes, is_contrast) = (fitter.nodes, study.versus.is_some());
    // An outcome with few values, such as an indicator, has a known range.
    let known = (nodes.levels[fitter.outcome].as_ref())
        .and_then(|table| table.row(0).iter().copied().minmax().into_option());
    let (least, most) = match known {
        Some((least, most)) if is_contrast => (least - most, most - least),
        known => known.unwrap_or((f64::NEG_INFINITY, f64::INFINITY)),
    };
    let to_user = |end: f64| {
        nodes
            .outcome_unit
            .to_user(end.clamp(least, most), is_contrast)
    };
    let around = |centre: f64, reach: f64| {
        Some(Range::new(to_user(centre - reach), to_user(centre + reach)))
    };
    if estimate.undetermined > MOST_UNDETERMINED {
        let all = Some(Range::new(f64::NEG_INFINITY, f64::INFINITY));
        return Effect {
            bounds: all,
            interval: all,
            ..Effect::new(at.clone(), Status::Unbounded)
        };
    }
    let (point, others) = (estimate.replicates[0], &estimate.replicates[1..]);
    let groups = others.len() as f64;
    let mean = others.iter().sum::<f64>() / groups;
    let squares: f64 = others.iter().map(|other| (other - mean).powi(2)).sum();
    // For a mean of equal groups, this is exactly the usual standard error.
    let error = (squares / (groups * (groups - 1.0))).sqrt() * (groups - LEFT_OUT) / LEFT_OUT;
    let reach = error * critical_value((1.0 - study.request.confidence) / 2.0, groups - 1.0);
    Effect {
        bounds: around(point, 0.0),
        interval: around(point.clamp(least, most), reach),
        ..Effect::new(at.clone(), Status::Bounded)
    }
}
