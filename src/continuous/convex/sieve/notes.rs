//! The choices that were made and the tests that were run, for the reader of a result.

use serde_json::json;

use super::selection::Model;
use crate::continuous::convex::program::{Program, WEAK};
use crate::continuous::first_stage::FirstStage;
use crate::continuous::frame::{Family, causes_of, parents_of};
use crate::continuous::wording::listed;
use crate::spec::{Report, Request, Response, rounded};

const SUSPICIOUS: f64 = 0.005;

fn shape(level: usize) -> &'static str {
    [
        "a constant",
        "a straight line",
        "a quadratic",
        "a spline with 2 inner knots",
        "a spline with 5 inner knots",
    ]
    .get(level)
    .unwrap_or(&"a spline with 11 inner knots")
}

pub fn describe(request: &Request, model: &Model, stage: &FirstStage, program: &Program) -> Report {
    let mut notes = Report {
        assumptions: assumptions(request, model, stage),
        ..Report::default()
    };
    notes
        .settings
        .insert("levels".into(), json!(model.richness));
    notes
        .settings
        .insert("terms".into(), json!(model.products.len()));
    if model.frame.family == Family::Confounded {
        return notes;
    }
    let (causes, parents) = (listed(causes_of(request).1), listed(parents_of(request).1));
    notes.settings.insert(
        "first_stage".into(),
        json!({"type": stage.name(), "level": stage.location.level()}),
    );
    notes
        .diagnostics
        .insert("noise_independence_p".into(), json!(stage.independence_p));
    if model.is_heaped {
        notes.warnings.push(format!(
            "{causes} piles up on some values, which hides individuals' ranks, so one response is assumed for everyone. If they differ, `bounds` is an average over those whom {parents} moves, as in two-stage least squares; `interval` makes a rough allowance for that."
        ));
    } else if stage.independence_p < SUSPICIOUS {
        notes.warnings.push(format!(
            "What the first stage leaves of {causes} still depends on {parents} (p = {}). A straight-line effect that is the same for everyone is not harmed by this, but curves and differences between types may be, and `interval` allows for that only roughly.",
            rounded(stage.independence_p)
        ));
    }
    if let Some(misfit) = program.misfit {
        notes.diagnostics.insert(
            "instrument_misfit".into(),
            json!({"size": misfit.size, "p_value": misfit.p_value}),
        );
        if misfit.p_value < SUSPICIOUS {
            notes.warnings.push(format!(
                "{parents} still predicts {} once {causes} is accounted for (p = {}). An instrument may act directly (see `assume.direct_effect`), or the response may be more curved than the model allows.",
                request.outcome(),
                rounded(misfit.p_value)
            ));
        }
    }
    let strength = program.weakest_f();
    if strength < 1e12 {
        notes
            .diagnostics
            .insert("first_stage_strength".into(), json!(strength));
    }
    if strength < WEAK {
        notes.warnings.push(format!(
            "The instruments are weak (first-stage F = {}). `interval` allows for this and may be infinite; `bounds` does not, so do not quote it.",
            rounded(strength)
        ));
    }
    notes
}

fn assumptions(request: &Request, model: &Model, stage: &FirstStage) -> Vec<String> {
    let (causes, parents, outcome) = (
        listed(causes_of(request).1),
        listed(parents_of(request).1),
        request.outcome(),
    );
    let (family, richness) = (model.frame.family, model.richness);
    let mut all = Vec::new();
    if request.assume.response == (Response::Auto {}) {
        let why = match (
            model.is_capped,
            model.identifiable <= model.terms.responses.len() && family == Family::Instrument,
        ) {
            (false, _) if family == Family::Instrument => {
                "This is one step more flexible than the data asked for."
            }
            (false, _) => {
                "This is one step more flexible than the observed curve, but the data cannot test it."
            }
            (true, true) => {
                "The instruments cannot reveal more, so this shape was assumed, not tested."
            }
            (true, false) => {
                "Nothing richer could be fitted to these rows, so this shape was assumed, not tested."
            }
        };
        all.push(format!(
            "Each individual's {outcome} is {} in {causes}. {why}",
            shape(model.terms.responses.top_level())
        ));
    }
    if family != Family::Confounded && !model.is_heaped {
        all.push(format!(
            "Individuals keep their rank in {causes} whatever the value of {parents}, and that rank carries the confounding. It comes from a {} model whose mean is {} in {parents}{}.",
            stage.name(),
            shape(stage.location.level()),
            if stage.location.is_modified() { ", with a slope that varies with the covariates" } else { "" }
        ));
    }
    let type_level = |level: usize| shape(level.min(model.terms.types.top_level()));
    all.push(match richness.varying_response {
        0 => format!("Hidden types differ in their level of {outcome} but all respond alike: these data allow no more."),
        _ => format!(
            "Hidden types differ smoothly: their level of {outcome} follows {}, and their slope {}.",
            type_level(richness.baseline),
            type_level(richness.varying_slope)
        ),
    });
    if !request.covariates.is_empty() {
        all.push(format!("The covariates add smooth terms to {outcome}, and change its response, if at all, only along one or two combinations of them."));
    }
    all
}
