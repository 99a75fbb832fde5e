//! Which requests the adjustment method takes, and by which of its two models.

use crate::data::study::interventions_from;
use crate::data::table::{ColumnSummary, ColumnType, Summary};
use crate::methods::honour_only;
use crate::regression::frame::{enough_rows, term_count, validate_outcome};
use crate::regression::responses;
use crate::spec::{Belief, Estimand, MissingOutcomes, Population, Request, Response};
use crate::{Result, refuse};

/// Each has its own learners.
const MOST_TERMS: usize = 250;

pub const HONOURED: [Belief; 6] = [
    Belief::Response,
    Belief::MaxConfounding,
    Belief::OutcomeRange,
    Belief::ConfounderR2,
    Belief::MaxOddsRatio,
    Belief::MissingOutcomes,
];

/// Whether the treatments are arms, rather than doses on a curve.
pub fn check(request: &Request, summary: &Summary) -> Result<bool> {
    honour_only(request, "adjustment", &HONOURED)?;
    validate_outcome(request, summary)?;
    let (assume, estimand) = (&request.assume, &request.estimand);
    let treatments: Vec<&ColumnSummary> = request
        .treatments
        .iter()
        .filter_map(|name| summary.column(name))
        .collect();
    let is_few_valued = treatments.iter().all(|column| column.is_discrete());
    let is_binary = matches!(treatments[..], [only] if only.distinct == Some(2));
    // A treatment that an intervention leaves out stays at its mean, which is no arm.
    let sets_all = interventions_from(request).all(|(_, at)| at.len() == treatments.len());
    let is_labelled = treatments
        .iter()
        .all(|column| column.kind == ColumnType::Categorical);
    let has_curve = assume.response != Response::default() && !is_labelled || estimand.is_slope();
    let has_arms =
        request.fixed_effects.is_empty() && sets_all && (is_binary || is_few_valued && !has_curve);

    if assume.max_confounding.is_some_and(|budget| budget > 0.0) {
        refuse!(
            "assume.max_confounding",
            "the `adjustment` design has no hidden confounding; use the `confounded` design, or state `confounder_r2`"
        );
    }
    if assume.response != Response::default() && responses::stated(assume.response).is_none() {
        refuse!(
            "assume.response.type",
            "the adjustment method takes a `polynomial` or a `spline`"
        );
    }
    let lines = term_count(&request.treatments, summary);
    let terms = lines.max(responses::terms(assume.response, lines)?);
    if !has_arms && terms > MOST_TERMS {
        refuse!(
            "treatments",
            "the response to these has {terms} terms, and the limit is {MOST_TERMS}; use fewer labels or a simpler `assume.response`"
        );
    }
    if request.count.is_none() {
        enough_rows(summary.rows as f64, if has_arms { 2 } else { terms + 1 })?;
    }
    if estimand.is_slope() && is_labelled {
        refuse!(
            "estimand.type",
            "labels have no slope; ask for a contrast with `at` and `versus`"
        );
    }
    if estimand.is_ratio()
        && matches!(estimand, Estimand::Mean { .. })
        && summary
            .column(request.outcome())
            .is_some_and(|outcome| outcome.min < Some(0.0))
    {
        refuse!(
            "estimand.scale",
            "a ratio needs an outcome that is never negative; ask for the `difference`"
        );
    }
    let is_contrast = request.versus.is_some() || estimand.is_slope();
    match estimand.population() {
        Population::All | Population::Compliers => {}
        _ if !is_contrast => refuse!(
            "versus",
            "this population is defined by two interventions; give the second here"
        ),
        Population::Overlap if has_arms || is_binary || estimand.is_slope() => {}
        Population::Treated | Population::Untreated
            if has_arms || is_few_valued && !estimand.is_slope() => {}
        _ => refuse!(
            "estimand.population",
            "the treated and untreated need a treatment with few values, and a contrast; for a dose, ask for the `slope` in the `overlap` population"
        ),
    }
    let hidden = [
        Belief::ConfounderR2,
        Belief::MaxOddsRatio,
        Belief::MissingOutcomes,
    ];
    let stated: Vec<Belief> = assume
        .beliefs()
        .filter(|belief| hidden.contains(belief))
        .collect();
    match stated[..] {
        [first, second, ..] => refuse!(
            second.field(),
            "this cannot be combined with `{}`; state one at a time",
            first.name()
        ),
        [Belief::MaxOddsRatio] if !(has_arms && is_binary) => {
            refuse!(
                "assume.max_odds_ratio",
                "this needs one treatment with two values, and no fixed effects; otherwise state `confounder_r2`"
            )
        }
        [Belief::MaxOddsRatio] if estimand.population() == Population::Overlap => {
            refuse!(
                "assume.max_odds_ratio",
                "a hidden cause would change who overlaps; ask for `all`, the `treated` or the `untreated`"
            )
        }
        [Belief::MissingOutcomes] if !has_arms => {
            refuse!(
                "assume.missing_outcomes",
                "these bounds need treatments with few values, and no fixed effects; list those as covariates"
            )
        }
        _ if assume.missing_outcomes == MissingOutcomes::Monotone && !is_contrast => {
            refuse!(
                "versus",
                "`monotone` compares those who are seen under two interventions; give the second here"
            )
        }
        _ => Ok(has_arms),
    }
}
