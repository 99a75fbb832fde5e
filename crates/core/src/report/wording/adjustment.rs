//! What the adjustment design rests on.

use itertools::Itertools;

use super::Names;
use crate::regression::responses;
use crate::report::words::listed;
use crate::spec::{MissingOutcomes, Population, rounded};

impl Names<'_> {
    pub(super) fn no_hidden_cause(&self) -> String {
        let Self {
            request,
            treatments,
            outcome,
            ..
        } = self;
        let given = match request.covariates.is_empty() && request.fixed_effects.is_empty() {
            true => "",
            false => "Beyond what is adjusted for, ",
        };
        let percent = |share: f64| rounded(100.0 * share);
        match (request.assume.confounder_r2, request.assume.max_odds_ratio) {
            (Some(shares), _) => format!(
                "{given}{treatments} and {outcome} share no hidden cause that explains more than {}% of the first and {}% of the second.",
                percent(shares.treatment),
                percent(shares.outcome)
            ),
            (_, Some(ratio)) => format!(
                "{given}{treatments} and {outcome} share no hidden cause that moves anyone's odds of treatment by a factor of more than {}.",
                rounded(ratio)
            ),
            _ => format!("{given}{treatments} and {outcome} have no cause in common."),
        }
    }

    pub(super) fn adjusted(&self, is_learned: bool) -> Vec<String> {
        let Self {
            request,
            treatments,
            outcome,
            ..
        } = self;
        let learned = is_learned.then(|| "The covariates' effects are learned by splines and boosted trees. What those miss shrinks by at least a third when the rows are quadrupled; `interval` allows for that much.".into());
        let missing = (request.assume.missing_outcomes == MissingOutcomes::Monotone).then(|| {
            format!("A change in {treatments} moves everyone's chance of having {outcome} recorded the same way or not at all. The effect is for those who would have it recorded either way.")
        });
        learned.into_iter().chain(missing).collect()
    }

    pub(super) fn dose_response(&self, terms: usize, jumps: &[f64], varies: bool) -> String {
        let Self {
            request,
            treatments,
            outcome,
            ..
        } = self;
        let shape = match responses::stated(request.assume.response) {
            Some(family) => format!(
                "{}, as you stated, even where there are no data",
                family.phrase()
            ),
            None if terms == 1 => "one slope".into(),
            None => format!("a smooth curve of {terms} terms"),
        };
        let jumps = match jumps {
            [] => String::new(),
            _ => format!(
                ", and may jump at {}",
                listed(&jumps.iter().map(|&dose| rounded(dose)).collect_vec())
            ),
        };
        let is_averaged = request.estimand.population() == Population::Overlap;
        let differences = match (varies, request.fixed_effects.is_empty()) {
            _ if is_averaged => {
                " Where effects differ, each counts by the variance that its treatment has left."
                    .into()
            }
            (true, true) => {
                " It may differ with the covariates, along a few learned functions of them.".into()
            }
            (true, false) => format!(
                " Its slope may differ with the covariates, but not with {}.",
                listed(&request.fixed_effects)
            ),
            (false, true) if request.covariates.is_empty() => String::new(),
            (false, _) => " It is the same whatever the values that are adjusted for.".into(),
        };
        format!("The response of {outcome} to {treatments} is {shape}{jumps}.{differences}")
    }
}
