//! Mean outcomes and slopes from a fitted dose response.

use itertools::{Itertools, izip};

use super::{Curve, product};
use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::{Matrix, add_scaled, dot};
use crate::algebra::passes::{self, Rows};
use crate::methods::adjustment::arms::indicator;
use crate::methods::adjustment::interval::Means;
use crate::regression::correction::Correction;
use crate::regression::score::{Score, Span};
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

    fn factor(&self) -> Cholesky<'_> {
        Cholesky::empty(&self.gram, self.sizes.clone()).with(0..self.sizes.len())
    }

    /// The combination of the features' residuals that has these moments with them.
    fn representer(&self, moments: &[f64]) -> Vec<f64> {
        let factor = self.factor();
        self.residuals
            .combine(&factor.whitener().combine(&factor.whiten(moments)))
    }

    /// The population's mean of `base` times the outcome plus the fitted change, among the `known` rows. `change`
    /// gives the terms' changes at some rows. `None` if it needs a coefficient that the data do not determine.
    fn score(
        &self,
        members: &[f64],
        known: &[f64],
        base: f64,
        change: impl Fn(Rows) -> Matrix + Sync,
    ) -> Result<Option<Score>> {
        let (data, count) = (self.data, self.sizes.len());
        let weights = &data.sampling.weights;
        let size = dot(members, weights);
        let parts = passes::each_chunk(passes::chunks(members.len()), |chunk| {
            let (mut gradient, mut own) = (vec![0.0; count], Vec::with_capacity(chunk.len()));
            for rows in passes::blocks(chunk) {
                let mut changes = change(rows.clone()).reserved(self.modifiers.len());
                for (term, modifier) in &self.modifiers {
                    changes.push(&product(changes.row(*term), &modifier[rows.clone()]));
                }
                let shares = rows
                    .map(|row| known[row] * members[row] * weights[row])
                    .collect_vec();
                add_scaled(&mut gradient, size.recip(), &changes.apply(&shares));
                own.extend(changes.combine(&self.coefficients));
            }
            Ok((gradient, own))
        })?;
        let mut gradient = vec![0.0; count];
        parts
            .iter()
            .for_each(|part| add_scaled(&mut gradient, 1.0, &part.0));
        let own = izip!(parts.iter().flat_map(|part| &part.1), &data.outcome, known);
        let mut score = Score::mean(
            own.map(|(change, outcome, known)| (base * outcome + change) * known),
            members,
            weights,
        );
        drop(parts);
        let factor = self.factor();
        let is_undetermined = |term: usize| {
            (gradient[term] - dot(&factor.coefficients(term), &gradient)).abs() > 1e-3
        };
        if (0..self.terms.len()).any(|term| !factor.kept().contains(&term) && is_undetermined(term))
        {
            return Ok(None);
        }
        score.k = self.representer(&gradient);
        let of_coefficients = product(&score.k, &self.errors);
        add_scaled(&mut score.influence, 1.0, &of_coefficients);
        izip!(&mut score.k, known, members)
            .for_each(|(k, known, member)| *k += base * known * member / size);
        let quarters = (self.quarters.iter()).map(|(coefficients, influences)| {
            (dot(&gradient, coefficients), influences.combine(&gradient))
        });
        let own = (dot(&gradient, &self.coefficients), &of_coefficients[..]);
        score.drift = Correction::of_drift(own, quarters);
        Ok(Some(score))
    }

    /// The mean outcome under an intervention, and the share of the population that the data are silent on.
    fn mean(&self, at: &Assignment, members: &[f64]) -> Result<(Span, f64)> {
        let (point, rows) = (self.terms.point(at), members.len());
        let (set, known) = (self.terms.at(&point), indicator(&self.supported(&point)));
        let change = |rows| {
            let mut changes = self.terms.of_rows(rows, 0.0);
            for (term, set) in set.iter().enumerate() {
                (changes.row_mut(term).iter_mut()).for_each(|own| *own = set - *own);
            }
            changes
        };
        let (score, unknown) = match self.score(members, &known, 1.0, change)? {
            Some(mut score) => {
                let is_unknown = known.iter().map(|known| 1.0 - known);
                let unknown = Score::mean(is_unknown, members, &self.data.sampling.weights);
                score.nearby = self.nearby(&point, 1.0 - unknown.value);
                (score, unknown)
            }
            None => (Score::constant(0.0, rows), Score::constant(1.0, rows)),
        };
        Ok((
            Span::with_unknown(score, &unknown, self.data.range),
            unknown.value,
        ))
    }

    /// [`Score::nearby`], for a `known` share of the population. A stated response is taken at its word, and a heap
    /// has its own term.
    fn nearby(&self, point: &[f64], known: f64) -> Correction {
        let (terms, sampling, mut parts) = (&self.terms, &self.data.sampling, Vec::new());
        for (line, dose) in terms.doses.iter().enumerate() {
            let asked = point[dose.treatment];
            if self.is_stated || terms.is_heap(dose, asked) {
                continue;
            }
            let shares = terms.on_curve(dose, &sampling.weights);
            let curve = |doses: &[f64]| terms.along(point, line, doses).combine(&self.coefficients);
            let kernel = self
                .dosed(line, &shares)
                .kernel(dose.unit.to_standard(asked), curve);
            let fitted =
                self.representer(&self.residuals.apply(&product(&kernel, &sampling.weights)));
            parts.resize(kernel.len(), 0.0);
            for (part, kernel, fitted, error) in izip!(&mut parts, kernel, fitted, &self.errors) {
                *part += known * (kernel - 1.0 - fitted) * error;
            }
        }
        Correction::of_parts(parts, &sampling.weights)
    }

    fn slope(&self, members: &[f64]) -> Result<Score> {
        let (terms, rows) = (&self.terms, members.len());
        let rises = |rows: Rows| {
            let [above, below] = [NUDGE, -NUDGE].map(|nudge| terms.of_rows(rows.clone(), nudge));
            above.plus(-1.0, &below).map(|rise| rise / (2.0 * NUDGE))
        };
        match self.score(members, &vec![1.0; rows], 0.0, rises)? {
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
            false => self.mean(at, &members)?,
        };
        let (versus, of_versus) = study
            .versus
            .as_ref()
            .map(|versus| self.mean(versus, &members))
            .transpose()?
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
