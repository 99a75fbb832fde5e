//! The one place where a method's notes become words.

mod adjustment;
mod assumptions;
mod groups;
mod ladder;
mod warnings;

use serde::Serialize;
use serde_json::{Map, Value};

pub use groups::joined;

use super::words::listed;
use crate::notes::{Findings, Route};
use crate::regression::frame::{causes_of, instruments_of};
use crate::spec::{Design, Report, Request};

/// A request, and its columns as phrases.
struct Names<'a> {
    request: &'a Request,
    treatments: String,
    outcome: &'a str,
    /// The outcome's direct causes, and what moves them from outside.
    causes: String,
    instruments: String,
}

/// `request` is `asked` as the method saw it.
pub fn report(
    asked: &Request,
    request: &Request,
    route: Option<&Route>,
    findings: Findings,
) -> Report {
    let names = Names {
        request,
        treatments: listed(&request.treatments),
        outcome: request.outcome(),
        causes: listed(causes_of(request).1),
        instruments: listed(instruments_of(request).1),
    };
    let (warnings, warning_details) = findings.warnings.iter().map(|w| names.warning(w)).unzip();
    Report {
        route: route.map(of_route),
        effects: findings.effects,
        sensitivity: findings.sensitivity,
        robustness: findings.robustness,
        ladder: findings
            .ladder
            .into_iter()
            .map(|rung| ladder::rung(asked, rung))
            .collect(),
        assumptions: names.assumptions(&findings.assumptions),
        warnings,
        warning_details,
        diagnostics: by_name(&findings.diagnostics),
        settings: by_name(&findings.settings),
        ..Report::default()
    }
}

fn by_name(notes: &[impl Serialize]) -> Map<String, Value> {
    let entries = notes
        .iter()
        .filter_map(|note| match serde_json::json!(note) {
            Value::Object(entry) => Some(entry),
            _ => None,
        });
    entries.flatten().collect()
}

fn of_route(route: &Route) -> String {
    match route {
        Route::Identified { adjustment } => {
            let how = match adjustment.as_deref() {
                Some([]) => "with no adjustment".into(),
                Some(covariates) => format!("by adjusting for {}", listed(covariates)),
                None => "by the formula in `diagnostics.identification`".into(),
            };
            format!("The graph identifies the effect {how}, so it is estimated as a point.")
        }
        Route::Reduced {
            hedge,
            design,
            covariates,
        } => {
            let design = match design {
                Design::Instrument { instruments } => {
                    format!("instrument design with {}", listed(instruments))
                }
                Design::Mediator { mediators } => {
                    format!("mediator design with {}", listed(mediators))
                }
                _ => "confounded design".into(),
            };
            let adjusted = match covariates.is_empty() {
                true => String::new(),
                false => format!(", adjusting for {}", listed(covariates)),
            };
            format!(
                "The effect is not identified: {hedge}. The graph implies the {design}{adjusted}; whatever else it says is not used."
            )
        }
        Route::Searched { hedge } => format!(
            "The effect is not identified: {hedge}. No simpler design serves, so generative models are searched."
        ),
    }
}
