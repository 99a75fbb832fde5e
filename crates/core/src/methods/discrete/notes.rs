//! What the method has to say beside its numbers.

use itertools::Itertools;

use super::bounds::{Layout, Misfit, Structure};
use super::laws::Laws;
use super::routes::Routes;
use super::sample::{Sample, levels_in};
use super::target::Target;
use crate::graph::query::Query;
use crate::graph::{Graph, Node};
use crate::notes::{
    Assumption, Diagnostic, Findings, LinearProgram, PositivityGap, Setting, Through, Warning,
};
use crate::spec::{Estimand, Request, Status};

const MOST_GAPS_LISTED: usize = 20;

/// Records the contexts with no data. `unknown` is the most probability that reaches them.
pub fn gaps(
    graph: &Graph,
    laws: &Laws,
    sample: &Sample,
    counts: &[Vec<f64>],
    unknown: f64,
    findings: &mut Findings,
) {
    let gap = |&input: &usize| {
        let (&node, context) = laws
            .circuit
            .scope(laws.circuit.inputs[input])
            .split_last()?;
        let contexts = counts[input].chunks(sample.sizes[node]);
        let mut empty = contexts
            .clone()
            .positions(|counts| counts.iter().all(|&count| count == 0.0));
        let levels = context
            .iter()
            .zip(levels_in(empty.next()?, context, &sample.sizes));
        let example =
            levels.map(|(&n, level)| (graph.name(n).into(), sample.levels[n][level].clone()));
        Some(PositivityGap {
            variable: graph.name(node).into(),
            contexts: contexts.len(),
            empty: 1 + empty.count(),
            example: example.collect(),
        })
    };
    let gaps = laws.observed.iter().filter_map(gap).take(MOST_GAPS_LISTED);
    findings
        .diagnostics
        .push(Diagnostic::PositivityGaps(gaps.collect()));
    findings
        .diagnostics
        .push(Diagnostic::UnsupportedProbability(unknown));
    if unknown > 0.0 {
        findings
            .warnings
            .push(Warning::PositivityGap { share: unknown });
    }
}

pub fn distribution(query: &Query, total_variation: f64, findings: &mut Findings) {
    let over = query.graph.names_of(query.outcomes.iter().copied());
    findings.settings.push(Setting::Over(over));
    findings
        .diagnostics
        .push(Diagnostic::TotalVariation(total_variation));
    findings.assumptions.push(Assumption::AddOneSmoothing);
    if total_variation > 0.1 {
        findings
            .warnings
            .push(Warning::SparseTables { total_variation });
    }
}

/// Records one linear program and how the data fit its model.
pub fn program(graph: &Graph, layout: &Layout, misfit: &Misfit, findings: &mut Findings) {
    let names = |nodes: &[Node]| graph.names_of(nodes.iter().copied());
    let mut arms = layout.arms.clone();
    arms.retain(|node| !layout.causes.contains(node));
    let (instruments, causes) = (names(&arms), names(&layout.causes));
    let program = LinearProgram {
        through: match layout.structure {
            Structure::Instrument => Through::Instruments(instruments.clone()),
            Structure::Mediator => Through::Mediators(causes.clone()),
        },
        stratified_by: names(&layout.strata),
        misfit: misfit.size,
    };
    match findings.diagnostics.last_mut() {
        Some(Diagnostic::Programs(programs)) => programs.push(program),
        _ => findings
            .diagnostics
            .push(Diagnostic::Programs(vec![program])),
    }
    if layout.no_defiers {
        findings.assumptions.push(Assumption::NoDefiers {
            instruments,
            causes,
        });
    }
    let share = misfit.size;
    if misfit.is_beyond_noise {
        findings.warnings.push(Warning::DesignRefuted { share });
    } else if share > 0.0 {
        findings.warnings.push(Warning::DesignStrained { share });
    }
}

/// What applies to the effects as they came out.
pub fn effects(request: &Request, routes: &Routes, target: &Target, findings: &mut Findings) {
    let effects = &findings.effects;
    let has_width = effects
        .iter()
        .flat_map(|e| e.bounds)
        .any(|b| b.lower != b.upper);
    if has_width && matches!(request.estimand, Estimand::Mean { .. }) {
        findings
            .assumptions
            .push(Assumption::ObservedValues(target.outcome_range().into()));
    }
    if !routes.is_point && effects.iter().any(|e| e.sharp == Some(false)) {
        findings.warnings.push(Warning::NotSharp);
    }
    if effects.iter().any(|e| e.status == Status::Unconverged) {
        findings.warnings.push(Warning::Unconverged);
    }
}
