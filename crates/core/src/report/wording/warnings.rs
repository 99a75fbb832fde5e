//! Each warning's text, its stable code, and the fields of the request that it concerns.

use itertools::Itertools;

use super::Names;
use crate::notes::Step;
use crate::notes::Warning::{self, *};
use crate::report::words::listed;
use crate::spec::{Belief, Design, Estimand, WarningDetail, rounded};

/// Stands for every field of `assume` that was stated.
const STATED: &str = "assume";
const INSTRUMENTS: &str = "design.instruments";

impl Names<'_> {
    pub(super) fn warning(&self, warning: &Warning) -> (String, WarningDetail) {
        let Self {
            request,
            outcome,
            causes,
            instruments,
            ..
        } = self;
        let percent = |share: &f64| rounded(100.0 * share);
        let chance = |p: &f64| {
            if *p < 1e-4 {
                "p below 0.0001".into()
            } else {
                format!("p = {}", rounded(*p))
            }
        };
        let at_least = |least: &Option<f64>| {
            least.map_or(String::new(), |least| {
                format!(
                    " The data need `max_confounding` to be at least about {}.",
                    rounded(least)
                )
            })
        };
        let with_stated = request
            .assume
            .beliefs()
            .map(|belief| format!(" with `{}`", belief.name()))
            .join("");
        let (code, fields, text): (_, &[&str], String) = match warning {
            OutsideData => ("outside_data", &["at", "versus"], "Some interventions lie outside the data (see `outside_data`). There the answer rests on the assumed shape of the response alone.".into()),
            Unconverged => ("unconverged", &["at", "assume.response"], "The solver could not finish for some interventions, and gives no numbers for them. A simpler `assume.response`, fewer levels or interventions nearer the data make its task easier.".into()),

            AssumptionsRefuted { p_value, least_confounding } => {
                let limits = request.assume.beliefs().filter(|belief| !matches!(belief, Belief::Tolerance | Belief::DirectEffect));
                let remedy = match limits.map(|belief| format!("`{}`", belief.field())).join(" or ") {
                    none if none.is_empty() => format!("Drop one of {instruments}, or allow for it with `assume.direct_effect`"),
                    stated => format!("Loosen or drop {stated}"),
                };
                ("assumptions_refuted", &[STATED], format!("The data refute the assumptions ({}), so there are no bounds. {remedy}.{}", chance(p_value), at_least(least_confounding)))
            }
            AssumptionsStrained { std_errors } => ("assumptions_strained", &[STATED], format!("The best fit breaks the assumptions, though within sampling error ({} standard errors). `bounds` is that of the nearest model that keeps them; quote `interval`.", rounded(*std_errors))),
            Unbounded { least_confounding } => {
                let why = match request.design {
                    Design::Instrument { .. } => format!("{instruments} cannot tell apart all the responses allowed. Add instruments, simplify `assume.response`, or state"),
                    Design::Mediator { .. } => "any part of what the mediators seem to do could be confounding. State".into(),
                    _ => "any part of the association could be confounding. State".into(),
                };
                let remedies = [Belief::MaxConfounding, Belief::OutcomeRange, Belief::MaxSlope].into_iter();
                let unstated = remedies.filter(|belief| !request.assume.beliefs().contains(belief));
                let remedies = match unstated.map(|belief| format!("`{}`", belief.field())).join(" or ") {
                    none if none.is_empty() => "a simpler `assume.response`".into(),
                    remedies => remedies,
                };
                ("unbounded", &["assume.max_confounding", "assume.outcome_range", "assume.max_slope"], format!("The data and assumptions do not limit the effect: {why} {remedies}.{} The sensitivity table shows what each budget would give.", at_least(least_confounding)))
            }
            InstrumentsRefuted => ("instruments_refuted", &[INSTRUMENTS, "assume.response", "assume.direct_effect", "assume.tolerance"], format!("No model fits the data: {instruments} predicts {outcome} in a way that the treatments cannot explain. Choose a more flexible `assume.response`, drop an instrument, or allow for it with `assume.direct_effect` or `assume.tolerance`.")),
            InstrumentsMisfit { p_value } => ("instruments_misfit", &[INSTRUMENTS, "assume.direct_effect"], format!("{instruments} still predicts {outcome} once {causes} is accounted for ({}). An instrument may act directly (see `assume.direct_effect`), or the response may be more curved than the model allows.", chance(p_value))),
            WeakInstruments { f } => ("weak_instruments", &[INSTRUMENTS], format!("The instruments are weak (first-stage F = {}). `interval` allows for this and may be infinite; `bounds` does not, so do not quote it.", rounded(*f))),
            InstrumentsUnused => ("instruments_unused", &[INSTRUMENTS], format!("{instruments} is too weak, or its values too rare, to be used here; the bounds are those without it.")),
            NoiseDependsOnInstruments { p_value } => ("noise_depends_on_instruments", &["design"], format!("What the first stage leaves of {causes} still depends on {instruments} ({}). A straight-line effect that is the same for everyone is not harmed by this, but curves and differences between types may be.", chance(p_value))),
            CovariatesFixCause { column } => ("covariates_fix_treatment", &["covariates", "fixed_effects"], format!("The covariates and fixed effects determine {column}, so nothing is left for {instruments} to move. Remove the one that fixes it.")),
            ModelRejected(step) => {
                let (rejected, kept) = if *step == Step::RankInvariance { ("rank invariance", "homogeneous effects") } else { ("homogeneous effects", "rank invariance") };
                ("model_rejected", &[STATED], format!("With what you stated, the data reject {rejected}, so the answer rests on {kept} alone."))
            }
            CurvatureRefuted => ("assumptions_refuted", &["assume.max_curvature"], format!("{instruments} shows that the response bends more than `assume.max_curvature` allows, so there are no bounds. Raise it, or drop it for the default.")),
            SilentOnNonCompliers => ("silent_on_non_compliers", &["assume.max_confounding"], format!("{instruments} says nothing of those whose {causes} it does not change, and the bounds allow for that. Two-stage least squares (see `comparisons`) is the effect among those it does change; `assume.max_confounding` says how different the rest may be.")),
            CovariatesDoNotOverlap => ("poor_overlap", &["covariates", "given"], format!("Some values of the covariates never occur with some values of {instruments}, so the answer borrows from other rows for them. Merge rare labels, or use `given` to keep to where they overlap.")),

            CompliersRefuted => ("design_refuted", &[INSTRUMENTS], format!("The data refute the design: {instruments} moves {outcome} more than its compliers could account for. It acts in some other way too, or there are defiers.")),
            InstrumentFixedByCovariates { share } => ("poor_overlap", &["covariates", INSTRUMENTS], format!("For about {}% of the population the covariates all but fix {instruments}. The data say nothing of compliers there, so the effect is that on the others.", percent(share))),

            GraphRefuted { pair: [a, b], given } => {
                let given = if given.is_empty() { String::new() } else { format!(" given {}", listed(given)) };
                ("graph_refuted", &["design"], format!("The data refute the graph. It makes {a} and {b} independent{given}, and they are not, beyond sampling noise. An edge is missing, perhaps between those two."))
            }
            NoDistribution => ("no_distribution", &["design", "method.test_independences"], "No distribution was learned. Add the missing edges, or set `method.test_independences` to false to learn from this graph all the same.".into()),
            DesignRefuted { share } => ("design_refuted", &["design", STATED], format!("The data refute the design{with_stated}: no population that obeys it gives this table. About {}% of the probability would have to move, which is beyond sampling noise.", percent(share))),
            DesignStrained { share } => ("design_strained", &["design", STATED], format!("The data are slightly at odds with the design{with_stated}: about {}% of the probability would have to move, which sampling noise can explain. `bounds` are for the nearest table that fits and may be too narrow, so quote `interval`.", percent(share))),
            PositivityGap { share } => ("positivity_gap", &["at", "covariates"], format!("Under an intervention up to {}% of the population is in a situation that no row shows (see `positivity_gaps`). The data say nothing about them: effects allow them any outcome, and a learned distribution spreads them evenly.", percent(share))),
            SparseTables { total_variation } => ("sparse_tables", &["estimand.over"], format!("There are few rows for tables of this size: the probability of an event may be off by about {}.", rounded(*total_variation))),
            NotSharp => ("not_sharp", &["design"], "These bounds hold, but may be wider than the graph requires (`sharp` is false): its exact program is not one of the linear ones solved here, or is too large.".into()),
            BeyondData { share } => ("poor_overlap", &["at", "assume.outcome_range"], format!("An intervention that is asked about would give up to {}% of individuals a combination of values unlike any in the data. `bounds` allows their {outcome} any value in `assume.outcome_range` (by default, the observed range). Doses nearer the middle have more data.", percent(share))),
            Undetermined { share, most } => ("positivity_gap", &["at", "covariates"], format!("For up to {}% of individuals, the data never combine an intervention with their other values, so its effect on them is unknown. Above {}% an effect is `unbounded`. Merge rare labels, or drop a column that fixes the treatment.", percent(share), percent(most))),

            NoOverlap { share, has_arms } => {
                let remedy = if *has_arms { "The `treated` or `overlap` population may need no such rows" } else { "Doses nearer the middle have more data, and a stated `assume.response` extends the curve to the rest" };
                ("poor_overlap", &["at", "estimand.population", "assume.outcome_range"], format!("Up to {}% of the population has next to no chance of an intervention that is asked about. The data say nothing of their {outcome} under it, so `bounds` allows it any value in `assume.outcome_range` (by default, the observed range). {remedy}.", percent(share)))
            }
            RangeRefuted => ("assumptions_refuted", &["assume.outcome_range"], format!("The estimate needs a mean {outcome} outside the range that it can take, beyond sampling error. Ask about doses nearer the data, or widen any `assume.outcome_range`.")),

            SearchUnbounded { reason } => {
                let remedy = if request.estimand == (Estimand::EffectVariance {}) { "" } else { " Assuming `max_confounding` or `outcome_range` would limit it." };
                ("unbounded", &["assume.max_confounding", "assume.outcome_range"], format!("These numbers are not bounds: do not quote them. {reason}, so the effect is unbounded, and they show only where the search was stopped.{remedy}"))
            }
            NoInterval => ("no_interval", &["method.type"], "There is no `interval`: a search finds the effects of some models that fit, and leaves out sampling error. Other models may fit too, so the true effect may lie outside them.".into()),
            SearchOnWeakInstruments { f } => ("weak_instruments", &[INSTRUMENTS], format!("The instruments are weak (F = {f:.1}). If their true effect is nil, the effect is unbounded and these numbers reflect only noise.")),
            PoorFit { misfit } => ("poor_fit", &["design", "assume.response"], format!("Even the best model misses the outcome's conditional mean by {misfit:.2} standard deviations. The response may be too simple, or the design wrong.")),
            FewRows => ("few_rows", &["dataset"], "With so few rows, sampling error may matter as much as the tolerance, and a network can fit every row while bending freely between them.".into()),
            NoFeasibleModel => ("no_feasible_model", &[STATED], "No model was found that both fits the data and satisfies the assumptions. They may conflict: `convex` can test that.".into()),
            DataNotReproduced { distance } => ("no_feasible_model", &["design"], format!("No model of this graph was found that reproduces the data: the nearest is {} times as far as the slack allows. The graph may lack an edge, or the data may be too intricate for these networks.", rounded(*distance))),
            AuditOff { gap, tolerance } => ("audit_off", &["method.audit"], format!("The audit is off. Over all rows, these models miss the outcome's conditional mean by up to {gap:.2} standard deviations, against a tolerance of {tolerance}.")),
            StillMoving => ("still_moving", &["method.rounds"], "Some values were still moving when the search stopped (see `search`), so their true bounds are wider. More `rounds` would widen them.".into()),
        };
        let in_full = |&field: &&str| match field {
            STATED => request.assume.beliefs().map(Belief::field).collect(),
            _ => vec![field.to_owned()],
        };
        let (code, fields) = (code.into(), fields.iter().flat_map(in_full).collect());
        (text, WarningDetail { code, fields })
    }
}
