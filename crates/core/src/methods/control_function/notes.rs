//! The choices that were made and the tests that were run.

use serde_json::json;

use super::selection::Model;
use crate::notes::{Assumption, Diagnostic, Findings, Setting, Warning};
use crate::program::{Misfit, Program, WEAK};
use crate::regression::first_stage::FirstStage;
use crate::regression::frame::DesignKind;
use crate::spec::{Request, Response};

const SUSPICIOUS: f64 = 0.005;

pub fn describe(
    request: &Request,
    model: &Model,
    stage: &FirstStage,
    program: &Program,
) -> Findings {
    let (design, mut notes) = (model.frame.design, Findings::default());
    if request.assume.response == (Response::Auto {}) {
        notes.assumptions.push(Assumption::ChosenResponse {
            level: model.terms.responses.top_level(),
            is_tested: !model.is_capped && design == DesignKind::Instrument,
        });
    }
    let slopes_too = model.order.varying_response > 0;
    notes
        .assumptions
        .push(Assumption::TypesDifferSmoothly { slopes_too });
    if !request.covariates.is_empty() {
        notes.assumptions.push(Assumption::CovariatesAddSmoothly);
    }
    notes.settings = vec![
        Setting::Levels(json!(model.order)),
        Setting::Terms(model.products.len()),
    ];
    if design == DesignKind::Confounded {
        return notes;
    }
    let first_stage = json!({"type": stage.name(), "level": stage.location.level()});
    notes.settings.push(Setting::FirstStage(first_stage));
    let p_value = stage.independence_p;
    notes
        .diagnostics
        .push(Diagnostic::NoiseIndependenceP(p_value));
    if model.is_heaped {
        notes.warnings.push(Warning::Heaped);
    } else {
        notes.assumptions.push(Assumption::RankInvariance);
        notes.warnings.extend(
            (p_value < SUSPICIOUS).then_some(Warning::NoiseDependsOnInstruments { p_value }),
        );
    }
    if let Some(Misfit { size, p_value }) = program.misfit {
        notes
            .diagnostics
            .push(Diagnostic::InstrumentMisfit { size, p_value });
        notes
            .warnings
            .extend((p_value < SUSPICIOUS).then_some(Warning::InstrumentsMisfit { p_value }));
    }
    let f = program.weakest_f();
    notes
        .diagnostics
        .extend((f < 1e12).then_some(Diagnostic::FirstStageStrength(f)));
    notes
        .warnings
        .extend((f < WEAK).then_some(Warning::WeakInstruments { f }));
    notes
}
