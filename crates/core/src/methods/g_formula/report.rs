//! The result, and what it rests on.

use itertools::Itertools;

use super::fitter::Fitter;
use super::population::{self, LEFT_OUT};
use super::{Estimate, GFormula};

use crate::Result;
use crate::algebra::critical::critical_value;
use crate::algebra::matrix::add_scaled;
use crate::data::study::Study;
use crate::notes::{Assumption, Findings, RegressionSize, Setting, Warning};
use crate::spec::{Assignment, Effect, Range, Status};

/// An effect is unbounded when the data say nothing of more than this share of the individuals.
const MOST_UNDETERMINED: f64 = 0.01;

pub fn report(
    study: &Study,
    method: &GFormula,
    fitter: &Fitter,
    mut estimates: Vec<Estimate>,
) -> Result<Findings> {
    let (graph, nodes) = (&method.query.graph, fitter.nodes);
    if let Some(versus) = study.versus.as_ref().and_then(|_| estimates.pop()) {
        for estimate in &mut estimates {
            add_scaled(&mut estimate.replicates, -1.0, &versus.replicates);
            estimate.undetermined = estimate.undetermined.max(versus.undetermined);
        }
    }
    let effects = study.at.iter().zip(&estimates);
    let mut findings = Findings {
        effects: (effects.map(|(at, estimate)| effect(study, fitter, at, estimate))).collect(),
        ..method.query.findings()?
    };
    findings.assumptions.push(Assumption::SmoothRegressions);
    let simulated = fitter.terms.iter().map(|&(node, _)| node).unique();
    let (changing, steady): (Vec<_>, Vec<_>) = simulated
        .filter(|&node| node != fitter.outcome && nodes.levels[node].is_none())
        .partition(|node| fitter.changing.contains(node));
    if !steady.is_empty() {
        let columns = graph.names_of(steady);
        findings
            .assumptions
            .push(Assumption::NoiseKeepsShape { columns });
    }
    if !changing.is_empty() {
        let columns = graph.names_of(changing);
        findings
            .warnings
            .push(Warning::NoiseChangesShape { columns });
    }
    let share = estimates.iter().map(|e| e.undetermined).fold(0.0, f64::max);
    if share > 0.0 {
        let most = MOST_UNDETERMINED;
        findings
            .warnings
            .push(Warning::Undetermined { share, most });
    }
    let size = |&(node, terms)| RegressionSize {
        of: graph.name(node).into(),
        terms,
    };
    findings.settings = vec![
        Setting::Adjustment(method.adjustment()),
        Setting::Regressions(fitter.terms.iter().map(size).collect()),
        Setting::Draws(population::size(nodes)),
        Setting::JackknifeGroups(nodes.groups.members.len()),
    ];
    Ok(findings)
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
