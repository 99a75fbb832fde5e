//! What an answer rests on, in plain words.

use super::Names;
use crate::notes::Assumption::{self, *};
use crate::program::shapes;
use crate::regression::responses;
use crate::report::words::{count, listed, setting};
use crate::spec::{Design, Direction, Estimand, Response, rounded};

impl Names<'_> {
    /// The design, then the method's own assumptions, then how the rows were drawn.
    pub(super) fn assumptions(&self, notes: &[Assumption]) -> Vec<String> {
        let (request, mut all) = (self.request, self.design());
        if !request.covariates.is_empty() {
            let (covariates, treatments) = (listed(&request.covariates), &self.treatments);
            all.push(format!(
                "The covariates ({covariates}) are not themselves affected by {treatments}."
            ));
        }
        if !request.fixed_effects.is_empty() {
            all.push(format!(
                "Each value of {} shifts the other variables by its own amount, which is adjusted for.",
                listed(&request.fixed_effects)
            ));
        }
        for note in notes {
            self.add(note, &mut all);
        }
        let mut given = request.given.clone();
        if let Some(by) = &request.by {
            // The plan put the group last.
            given.pop();
            all.push(format!(
                "Each group of {by} is answered from its rows alone."
            ));
        }
        if !given.is_empty() {
            let subgroup = setting(&given);
            all.push(format!(
                "The effect is for the subgroup with {subgroup}, and uses its rows alone."
            ));
        }
        all.push(match request.clusters() {
            [] => "The rows are independent draws from one population.".into(),
            [cluster] => format!("Rows with different values of {cluster} are independent."),
            both => format!("Rows that differ in both {} are independent.", listed(both)),
        });
        all
    }

    fn design(&self) -> Vec<String> {
        let Self {
            request,
            treatments,
            outcome,
            causes,
            instruments,
        } = self;
        let given = if request.covariates.is_empty() {
            ""
        } else {
            "Given the covariates, "
        };
        let but = match request.assume.direct_effect.is_empty() {
            true => "",
            false => ", apart from the direct effect allowed below",
        };
        let exclusion =
            format!("Any effect of {instruments} on {outcome} passes through {causes}{but}.");
        match &request.design {
            Design::Instrument { .. } => vec![exclusion, format!("{given}{instruments} must be as good as randomly assigned: independent of everything hidden that moves {treatments} or {outcome}, which is more than being uncorrelated with it.")],
            Design::Mediator { .. } => vec![exclusion, format!("{given}{treatments} and {causes} have no hidden cause in common, though each may share some with {outcome}.")],
            Design::Adjustment {} => vec![self.no_hidden_cause()],
            Design::Confounded {} => vec![format!("{treatments} and {outcome} may have hidden causes in common.")],
            Design::Graph { .. } => vec!["The graph is right: a missing `->` means no direct effect, and a missing `<->` no hidden common cause.".into()],
        }
    }

    fn add(&self, note: &Assumption, all: &mut Vec<String>) {
        let Self {
            request,
            outcome,
            causes,
            instruments,
            ..
        } = self;
        let sentence = match note {
            StatedOfTypes => return self.add_stated_of_types(all),
            StatedOfIndividuals => return all.extend(request.assume.monotone.iter().map(|(name, direction)| {
                let change = if *direction == Direction::Increasing { "lowers" } else { "raises" };
                format!("Raising {name} {change} nobody's {outcome}.")
            })),
            SubgroupTiesCauses => "Choosing the subgroup may tie its causes together, so they are treated as confounded.".into(),
            SingletonsLeftOut { rows } => format!("The {rows} rows that are alone in a label of {} are left out, since their own shift would fit them exactly.", listed(&request.fixed_effects)),
            RowsMissingAtRandom { rows } => format!("The {rows} rows left out for a missing value or a zero weight do not differ from the rest in any way that matters."),

            RankInvariance => format!("Rank invariance: individuals keep their rank in {causes} whatever the value of {instruments}, and that rank carries the confounding."),
            InstrumentModels => {
                let ranks = format!("individuals keep their rank in {causes} whatever the value of {instruments}");
                let alike = format!("hidden causes shift {outcome} but not the effect of {causes} on it");
                match (request.assume.rank_invariance, request.assume.homogeneous_effects) {
                    (false, false) => format!("At least one of two things holds: {ranks} (rank invariance), or {alike} (homogeneous effects)."),
                    (true, false) => format!("Rank invariance, as you stated: {ranks}, and that rank carries the confounding."),
                    (false, true) => format!("Homogeneous effects, as you stated: {alike}."),
                    (true, true) => format!("As you stated, {ranks}, and {alike}."),
                }
            }
            CurvatureBudget if request.assume.max_curvature.len() == request.treatments.len() => format!("The response to {causes} is smooth, and bends no more than `assume.max_curvature` states."),
            CurvatureBudget => format!("The response to {causes} is smooth, and bends at most half as much again as the curve that the data show. `assume.max_curvature` replaces that budget."),
            RanksOfTies => format!("Under rank invariance, rows that share a value of {causes} have ranks spread as in an ordered probit, and effects vary smoothly with the rank."),
            CovariatesLearned => format!("The covariates may shift {outcome}, {causes} and {instruments} in any way. They change the response, if at all, through their effect on {causes}."),
            SmoothResponse => format!("Each individual's {outcome} is a smooth curve in {causes}. The data cannot test this."),
            TypesDifferSmoothly => format!("Hidden types differ smoothly in their level of {outcome} and in their slope."),
            CovariatesAddSmoothly => format!("The covariates add smooth terms to {outcome}, and change its response, if at all, only along one or two combinations of them."),
            NoDefiers { instruments, causes } => format!("There are no defiers: a change in {} moves everyone's {} the same way or not at all.", listed(instruments), listed(causes)),
            InstrumentsGrouped { groups } => format!("{instruments} is used as {groups} groups, ranked by their pull on {causes}. This can only widen the bounds."),
            ObservedRange([least, greatest]) => format!("For every hidden type of individual, mean {outcome} stays within the observed range, {} to {}.", rounded(*least), rounded(*greatest)),

            Compliers { compliers, is_weighted, is_per_unit } => {
                all.push(format!("There are no defiers: a change in {instruments} moves everyone's {causes} the same way or not at all."));
                let how_many = if compliers.is_least { "at least" } else { "about" };
                all.push(format!("The effect is that on the compliers, whose {causes} depends on {instruments}: {how_many} {:.0}% of the population, or {} of these observations. It says nothing of the others.", 100.0 * compliers.share, count(compliers.observations)));
                all.extend(is_weighted.then(|| format!("It is two-stage least squares' weighted average of their effects, which counts most those whom {instruments} moves most.")));
                return all.extend(is_per_unit.then(|| format!("It is an average for each unit of {causes}, over the values through which the compliers are moved. A contrast is that slope times the change, wherever it starts.")));
            }

            ObservedValues([least, greatest]) => format!("Under any intervention {outcome} takes only values seen in the data, from {} to {}.", rounded(*least), rounded(*greatest)),
            AddOneSmoothing => "Every cell of every table is smoothed with one imagined observation.".into(),
            SmoothRegressions => "Each regression is a smooth function of the treatments, the mediators and what was learned from the covariates.".into(),

            Adjusted { is_learned } => return all.extend(self.adjusted(*is_learned)),
            DoseResponse { terms, jumps, varies } => self.dose_response(*terms, jumps, *varies),
            UnseenWithin([least, greatest]) => format!("Where the data do not show it, mean {outcome} lies between {} and {}.", rounded(*least), rounded(*greatest)),

            LearntResponse(response) => {
                let shape = match response {
                    Response::Polynomial { degree: 1 } => "a straight line",
                    Response::Polynomial { .. } => "a quadratic",
                    Response::Adaptive { .. } => "a line plus tanh units that the search adapts",
                    Response::GaussianProcess { .. } => "a line plus draws from a Gaussian process",
                    _ => "a line plus the last hidden layer of a fitted network",
                };
                let why = if request.assume.response == (Response::Auto {}) { ". `assume.response` changes this choice" } else { ", as you stated" };
                format!("Each individual's {outcome} is {shape} in {causes}{why}.")
            }
            Audited { support_points, all_rows, tolerance } => {
                let moments = if request.estimand == (Estimand::EffectVariance {}) { "mean and variance" } else { "mean" };
                let places = match (support_points, all_rows) {
                    (0, _) => "over all rows".into(),
                    (points, true) => format!("at {points} support points and over all rows"),
                    (points, false) => format!("at {points} support points only"),
                };
                format!("A model may miss the outcome's conditional {moments} by a tolerance of {tolerance}, in standard units and counted from the best fit, {places}.")
            }
            AssumptionSlack(slack) => format!("A model may miss the assumptions on hidden types by {slack} in standard units."),
            Thinned { kept, rows } => format!("A random sample of {kept} rows stands for all {rows}."),
            GenerativeModel => "Each column is a small network of its causes and of noise, and stays within its observed range under any intervention. A model fits when its distance from the data (a maximum mean discrepancy) is within a slack set by the distance between halves of the data.".into(),
        };
        all.push(sentence);
    }

    fn add_stated_of_types(&self, all: &mut Vec<String>) {
        let (assume, outcome) = (&self.request.assume, self.outcome);
        if let Some(family) = responses::stated(assume.response) {
            let (shape, causes) = (family.phrase(), &self.causes);
            all.push(format!(
                "Each individual's {outcome} is {shape} in {causes}, as you stated."
            ));
        }
        if let Some(tolerance) = assume.tolerance.filter(|size| *size > 0.0).map(rounded) {
            all.push(format!("A model may miss the best fit to the data by {tolerance} standard deviations of {outcome}."));
        }
        all.extend(assume.max_confounding.map(|budget| match budget {
            0.0 => "There is no hidden confounding: all hidden types of individual respond alike on average.".into(),
            _ => format!("Under the same treatment, hidden types of individual differ in mean {outcome} by at most {} of its standard deviations (root mean square).", rounded(budget)),
        }));
        for shapes::Shape { phrase, .. } in shapes::stated(assume) {
            all.push(format!(
                "For every hidden type of individual, mean {outcome} {phrase}."
            ));
        }
        for (name, range) in &assume.direct_effect {
            let [least, greatest] = range.ends();
            all.push(format!("Each unit of {name} may change {outcome} directly, by one amount between {least} and {greatest}."));
        }
    }
}
