//! Mean outcomes and slopes from a fitted dose response.

use itertools::{Itertools, izip};

use super::{Curve, product};
use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::{add_scaled, dot};
use crate::algebra::passes;
use crate::methods::adjustment::arms::indicator;
use crate::methods::adjustment::score::{Means, Score, Span};
use crate::spec::{Assignment, Population};
use crate::{Result, refuse};

/// In standard units, for a derivative.
const NUDGE: f64 = 1e-4;

impl Curve<'_> {
    fn members(&self, at: &Assignment, population: Population) -> Result<Vec<f64>> {
        let taking = |at: &Assignment| {
            let point = self.terms.point(at);
            let is_taken = |row| {
                self.terms
                    .taken
                    .each_row()
                    .zip(&point)
                    .all(|(taken, value)| taken[row] == *value)
            };
            (0..self.errors.len())
                .map(|row| f64::from(is_taken(row)))
                .collect_vec()
        };
        let members = match (population, &self.data.study.versus) {
            (Population::Treated, _) => taking(at),
            (Population::Untreated, Some(versus)) => taking(versus),
            (Population::Overlap, _) => product(self.residuals.row(0), self.residuals.row(0)),
            _ => vec![1.0; self.errors.len()],
        };
        if members.iter().all(|&member| member == 0.0) {
            refuse!(
                "estimand.population",
                "no row belongs to this population; ask for `all`"
            );
        }
        Ok(members)
    }

    /// The population's mean of `base` plus the fitted change, among the `known` rows. `change` gives a
    /// feature's change at each row. `None` if it needs a coefficient that the data do not determine.
    fn score(
        &self,
        members: &[f64],
        known: &[f64],
        base: f64,
        change: impl Fn(usize) -> Vec<f64>,
    ) -> Option<Score> {
        let (data, count) = (self.data, self.features.rows());
        let weights = &data.sampling.weights;
        let size = dot(members, weights);
        let shares = izip!(known, members)
            .map(|(known, member)| known * member / size)
            .collect_vec();
        let (weighted, mut gradient) = (product(&shares, weights), Vec::with_capacity(count + 1));
        let mut own = data
            .outcome
            .iter()
            .map(|outcome| base * outcome)
            .collect_vec();
        let constant = dot(&own, &weighted);
        for (feature, &coefficient) in self.coefficients[0].iter().enumerate() {
            let change = change(feature);
            gradient.push(dot(&change, &weighted));
            add_scaled(&mut own, coefficient, &change);
        }
        let factor = Cholesky::empty(&self.gram, self.sizes.clone()).with(0..count);
        let is_undetermined = |term: usize| {
            (gradient[term] - dot(&factor.coefficients(term), &gradient)).abs() > 1e-3
        };
        if (0..self.terms.len()).any(|term| !factor.kept().contains(&term) && is_undetermined(term))
        {
            return None;
        }
        let mut k = self
            .residuals
            .combine(&factor.whitener().combine(&factor.whiten(&gradient)));
        let mut score = Score::mean(
            izip!(&own, known).map(|(own, known)| own * known),
            members,
            weights,
        );
        add_scaled(&mut score.influence, 1.0, &product(&k, &self.errors));
        add_scaled(&mut k, base, &shares);
        let values =
            data.of_versions(|version| constant + dot(&gradient, &self.coefficients[version]));
        Some(Score { values, k, ..score })
    }

    /// The mean outcome under an intervention, and the share of the population that the data are silent on.
    fn mean(&self, at: &Assignment, members: &[f64]) -> (Span, f64) {
        let (point, rows) = (self.terms.point(at), members.len());
        let (set, known) = (self.terms.at(&point), indicator(&self.supported(&point)));
        let change = |feature: usize| {
            let own = self.features.row(feature);
            match feature
                .checked_sub(set.len())
                .map(|modifier| &self.modifiers[modifier])
            {
                Some((line, modifier)) => izip!(modifier, own)
                    .map(|(modifier, own)| modifier * set[*line] - own)
                    .collect(),
                None => own.iter().map(|own| set[feature] - own).collect(),
            }
        };
        let (score, unknown) = match self.score(members, &known, 1.0, change) {
            Some(score) => (
                score,
                Score::mean(
                    known.iter().map(|known| 1.0 - known),
                    members,
                    &self.data.sampling.weights,
                ),
            ),
            None => (Score::constant(0.0, rows), Score::constant(1.0, rows)),
        };
        (
            Span::with_unknown(score, &unknown, self.data.range),
            unknown.value(),
        )
    }

    fn slope(&self, members: &[f64]) -> Result<Score> {
        let (terms, rows) = (&self.terms, members.len());
        let rises = passes::per_row(rows, terms.len(), self.data.control, |rows| {
            terms
                .of_rows(rows.clone(), NUDGE)
                .plus(-1.0, &terms.of_rows(rows, -NUDGE))
                .map(|rise| rise / (2.0 * NUDGE))
        })?;
        let change = |feature: usize| match feature
            .checked_sub(terms.len())
            .map(|modifier| &self.modifiers[modifier])
        {
            Some((line, modifier)) => product(modifier, rises.row(*line)),
            None => rises.row(feature).to_vec(),
        };
        match self.score(members, &vec![1.0; rows], 0.0, change) {
            Some(slope) => Ok(slope.times(terms.doses[0].unit.deviation.recip())),
            None => refuse!(
                "treatments",
                "the covariates and fixed effects determine the treatment, so it has no slope of its own; remove the one that does"
            ),
        }
    }

    pub fn means(&self, at: &Assignment, population: Population) -> Result<Means> {
        let (study, members) = (self.data.study, self.members(at, population)?);
        let (at, unknown) = match study.request.estimand.is_slope() {
            true => (Span::point(self.slope(&members)?), 0.0),
            false => self.mean(at, &members),
        };
        let (versus, of_versus) = study
            .versus
            .as_ref()
            .map(|versus| self.mean(versus, &members))
            .unzip();
        Ok(Means {
            at,
            versus,
            noise: Score::mean(
                self.errors.iter().map(|error| error * error),
                &indicator(&self.terms.is_fitted),
                &self.data.sampling.weights,
            ),
            unknown: unknown.max(of_versus.unwrap_or(0.0)),
            parameters: self.parameters,
        })
    }
}
