//! A dose response, by regressing residuals on residuals (Robinson 1988).
//!
//! The outcome is g(W) + θ·b(X) + Σ γ·v(W)·x, with b the [`Terms`] and x their lines and flags. Each of those
//! has three modifiers v: its own prediction, its residual variance, and its learned effect (Nie and Wager
//! 2021). Without them the regression would weigh individuals by the variance of their treatment.

mod means;
mod partial;
mod support;
mod terms;

use std::sync::Arc;

use itertools::{Itertools, izip};

use super::Data;
use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::{Matrix, add_scaled};
use crate::algebra::passes::{self, Rows};
use crate::data::variables::Unit;
use crate::notes::Assumption;
use crate::regression::crossfit::Predictions;
use crate::regression::jumps;
use crate::regression::nearby::Dosed;
use crate::spec::{Population, Response};
use crate::{Error, Result, refuse};
use partial::Partialler;
use terms::{OBSERVATIONS_PER_TERM, Terms};

const MODIFIERS: usize = 3;
const MOST_MODIFIED: usize = 10;
pub const MOST_FEATURES: usize = 100;
const MOST_DOUBLINGS: u32 = 2;
const AKAIKE: f64 = 2.0;

pub struct Curve<'a> {
    data: &'a Data<'a>,
    terms: Terms,
    is_stated: bool,
    /// Each modifier's term, and its values in standard units.
    modifiers: Vec<(usize, Arc<[f64]>)>,
    /// The lines and flags, at each row's own treatment.
    lines: Matrix,
    /// What the covariates leave of the features: the terms, and then the modified ones.
    residuals: Matrix,
    /// What the whole fit leaves of the outcome.
    errors: Vec<f64>,
    gram: Matrix,
    /// The features' variances before anything was taken out.
    sizes: Vec<f64>,
    coefficients: Vec<f64>,
    /// The mean over the quarters' learners of the coefficients, and of each row's influence on them.
    quarters: Option<(Vec<f64>, Matrix)>,
    parameters: usize,
}

/// The features' residuals in one version.
struct Regressors(Matrix);

impl Regressors {
    /// The Gram matrix of the features, `extra` more that `block` appends, and then the outcome.
    fn gram(
        &self,
        extra: usize,
        block: impl Fn(Matrix, Rows) -> Matrix + Sync,
        outcome: &[f64],
        partialler: &Partialler,
        data: &Data,
    ) -> Result<Matrix> {
        let size = self.0.rows() + extra + 1;
        let gram = passes::sum(outcome.len(), (size, size), data.control, |sum, rows| {
            let mut block = block(self.0.slice(rows.clone()), rows.clone()).reserved(1);
            block.push(&outcome[rows.clone()]);
            sum.add_upper_cross(&block.to_weighted(&partialler.weights[rows]), &block);
        })?;
        Ok(gram.mirrored())
    }

    /// The Gram matrix of the features and then the outcome, and the outcome's coefficients.
    fn fit(
        &self,
        outcome: &[f64],
        sizes: &[f64],
        partialler: &Partialler,
        data: &Data,
    ) -> Result<(Matrix, Vec<f64>)> {
        let count = self.0.rows();
        let gram = self.gram(0, |block, _| block, outcome, partialler, data)?;
        let mut coefficients = Cholesky::empty(&gram, sizes.to_vec())
            .with(0..count)
            .coefficients(count);
        coefficients.truncate(count);
        Ok((gram, coefficients))
    }

    fn errors(&self, outcome: &[f64], coefficients: &[f64]) -> Vec<f64> {
        izip!(outcome, self.0.combine(coefficients))
            .map(|(outcome, fitted)| outcome - fitted)
            .collect()
    }

    /// Each row's influence on the coefficients of [`Regressors::fit`].
    fn influences(
        &self,
        outcome: &[f64],
        gram: &Matrix,
        coefficients: &[f64],
        sizes: &[f64],
        data: &Data,
    ) -> Result<Matrix> {
        let (count, errors) = (sizes.len(), self.errors(outcome, coefficients));
        let factor = Cholesky::empty(gram, sizes.to_vec()).with(0..count);
        let inverse = factor.inverse().part(0..count, 0..count);
        passes::per_row(outcome.len(), count, data.control, |rows| {
            inverse.times(&self.0.slice(rows.clone()).weighted(&errors[rows]))
        })
    }
}

/// Whether `extra` terms that lower the residual variance from `before` to `after` pay this `price` each.
fn is_favoured(data: &Data, price: f64, extra: usize, before: f64, after: f64) -> bool {
    extra > 0 && data.sampling.effective * (before - after) > price * extra as f64 * after
}

fn product(left: &[f64], right: &[f64]) -> Vec<f64> {
    izip!(left, right).map(|(a, b)| a * b).collect()
}

impl<'a> Curve<'a> {
    /// The knots are doubled for as long as Schwarz's criterion favours it; Akaike's would chase noise in one
    /// straight line in ten. They are never made fewer, since a bend too slight to detect can still bias a curve.
    pub fn fit(data: &'a Data, response: Response, population: Population) -> Result<Self> {
        let terms = |doublings, jumps: &[_]| {
            let mut terms = Terms::of(data, response, population, doublings)?;
            terms.jumps = jumps.to_vec();
            Ok::<_, Error>(terms)
        };
        let mut curve = Self::of_terms(data, terms(0, &[])?, response, population)?;
        let jumps = curve.jumps()?;
        if !jumps.is_empty() {
            drop(curve);
            curve = Self::of_terms(data, terms(0, &jumps)?, response, population)?;
        }
        for doublings in 1..=MOST_DOUBLINGS {
            let richer = terms(doublings, &jumps)?;
            if !curve.lacks(&richer)? {
                break;
            }
            drop(curve);
            curve = Self::of_terms(data, richer, response, population)?;
        }
        Ok(curve)
    }

    /// A stated response has none, and an average slope counts a jump best through the curve.
    fn jumps(&self) -> Result<Vec<(usize, f64)>> {
        if self.is_stated || self.data.study.request.estimand.is_slope() {
            return Ok(Vec::new());
        }
        let mut all = Vec::new();
        for (line, dose) in self.terms.doses.iter().enumerate() {
            let shares = self.terms.on_curve(dose, &self.data.sampling.weights);
            let cuts = jumps::find(&self.dosed(line, &shares), self.data.control)?;
            all.extend(cuts.into_iter().map(|cut| (line, cut)));
        }
        Ok(all)
    }

    /// `shares` are [`Terms::on_curve`].
    fn dosed<'s>(&'s self, line: usize, shares: &'s [f64]) -> Dosed<'s> {
        Dosed {
            doses: self.lines.row(line),
            residuals: &self.errors,
            shares,
            observations: self.data.sampling.effective,
        }
    }

    fn lacks(&self, richer: &Terms) -> Result<bool> {
        let (sampling, count) = (&self.data.sampling, richer.len() + 1);
        let Some(extra @ 1..) = richer.len().checked_sub(self.terms.len()) else {
            return Ok(false);
        };
        let gram = passes::sum(
            self.errors.len(),
            (count + 1, count + 1),
            self.data.control,
            |sum, rows| {
                let mut block = richer.of_rows(rows.clone(), 0.0);
                block.push(&vec![1.0; rows.len()]);
                block.push(&self.errors[rows.clone()]);
                sum.add_upper_cross(&block.to_weighted(&sampling.weights[rows]), &block);
            },
        )?;
        let gram = gram.mirrored();
        let left = Cholesky::empty(&gram, gram.diagonal())
            .with(0..count)
            .unexplained(count);
        Ok(is_favoured(
            self.data,
            sampling.effective.ln(),
            extra,
            gram[(count, count)],
            left,
        ))
    }

    fn of_terms(
        data: &'a Data,
        terms: Terms,
        response: Response,
        population: Population,
    ) -> Result<Self> {
        let rows = data.outcome.len();
        if terms.len() == 0 {
            refuse!(
                "treatments",
                "these are constant in the {rows} rows that the job can use"
            );
        }
        let partialler = Partialler::new(data, &terms.is_fitted)?;
        let features = passes::per_row(rows, terms.len(), data.control, |rows| {
            terms.of_rows(rows, 0.0)
        })?;
        let lines = features.select_rows(0..terms.lines());
        let mut sizes = features
            .each_row()
            .map(|values| partialler.size(values))
            .collect_vec();
        let (of_outcome, of_first) = (
            partialler.predict(&data.outcome)?,
            partialler.predict(features.row(0))?,
        );
        let outcome = partialler.residuals(&data.outcome, &of_outcome, &[&of_first])?;
        // Each version starts as the terms, and one by one they give way to their residuals.
        let spare = MODIFIERS * terms.lines().min(MOST_MODIFIED);
        let mut versions = outcome
            .iter()
            .map(|_| Regressors(features.with_room(spare)))
            .collect_vec();
        drop(features);
        let is_modified = population != Population::Overlap
            && !data.study.request.covariates.is_empty()
            && terms.lines() <= MOST_MODIFIED
            && OBSERVATIONS_PER_TERM * (MODIFIERS * terms.lines()) as f64
                <= data.sampling.effective;
        let mut predicted = Vec::new();
        for term in 0..terms.len() {
            let values = versions[0].0.row(term);
            data.control
                .advance(term as f64 / (terms.len() + 2 * terms.lines()) as f64)?;
            let own: Predictions = if term == 0 {
                of_first.clone()
            } else {
                partialler.predict(values)?
            };
            let others = [&of_outcome, &of_first];
            let residuals =
                partialler.residuals(values, &own, &others[..1 + usize::from(term > 0)])?;
            izip!(&mut versions, residuals)
                .for_each(|(version, own)| version.0.row_mut(term).copy_from_slice(&own));
            predicted.extend((is_modified && term < terms.lines()).then_some(own.full));
        }
        drop((of_outcome, of_first));
        let (_, unmodified) = versions[0].fit(&outcome[0], &sizes, &partialler, data)?;
        let errors = versions[0].errors(&outcome[0], &unmodified);
        let mut modifiers = Vec::new();
        for (line, predicted) in predicted.into_iter().enumerate() {
            let own = versions[0].0.row(line);
            let learned = |values: Vec<f64>| {
                partialler
                    .learn(&values)
                    .map(|predictions| predictions.full)
            };
            for mut modifier in [
                predicted,
                learned(product(own, own))?,
                learned(product(own, &errors))?,
            ] {
                let unit = Unit::standardise(&mut modifier, &data.sampling.weights);
                if unit.deviation <= 1e-6 * unit.mean.abs() {
                    continue;
                }
                let feature = product(&modifier, lines.row(line));
                // A function of the covariates passes through their expectation, but not through the effects'.
                let residuals = match partialler.fixed.is_empty() {
                    true => versions
                        .iter()
                        .map(|version| product(&modifier, version.0.row(line)))
                        .collect(),
                    false => partialler.residuals(&feature, &partialler.predict(&feature)?, &[])?,
                };
                izip!(&mut versions, residuals).for_each(|(version, own)| version.0.push(&own));
                sizes.push(partialler.size(&feature));
                modifiers.push((line, Arc::<[f64]>::from(modifier)));
            }
        }
        // The bends vary with a modifier too, where Akaike's criterion favours that.
        let bends = terms.lines()..terms.len();
        for index in 0..modifiers.len() {
            let (line, modifier) = modifiers[index].clone();
            let size = sizes.len() + bends.len();
            if line >= terms.doses.len()
                || !partialler.fixed.is_empty()
                || size > MOST_FEATURES
                || OBSERVATIONS_PER_TERM * size as f64 > data.sampling.effective
            {
                continue;
            }
            let all_sizes = [&sizes, &sizes[bends.clone()]].concat();
            let with_bent = |block: Matrix, rows: Rows| {
                let bent = block.select_rows(bends.clone()).weighted(&modifier[rows]);
                Matrix::stack(&[&block, &bent])
            };
            let gram = versions[0].gram(bends.len(), with_bent, &outcome[0], &partialler, data)?;
            let left = |count: usize| {
                Cholesky::empty(&gram, all_sizes.clone())
                    .with(0..count)
                    .unexplained(size)
            };
            if !is_favoured(data, AKAIKE, bends.len(), left(sizes.len()), left(size)) {
                continue;
            }
            for Regressors(all) in &mut versions {
                bends
                    .clone()
                    .for_each(|bend| all.push(&product(all.row(bend), &modifier)));
            }
            modifiers.extend(bends.clone().map(|term| (term, modifier.clone())));
            sizes = all_sizes;
        }
        let fits = data.each_version(|version| {
            versions[version].fit(&outcome[version], &sizes, &partialler, data)
        })?;
        let mut fits = izip!(versions, outcome, fits);
        let (own, outcome, (gram, coefficients)) = fits.next().expect("there is a version");
        let (share, mut quarters) = ((fits.len() as f64).recip(), None);
        for (version, outcome, (gram, coefficients)) in fits {
            let influences = version.influences(&outcome, &gram, &coefficients, &sizes, data)?;
            let (means, of_rows) = quarters
                .get_or_insert_with(|| (vec![0.0; sizes.len()], Matrix::zeros(sizes.len(), rows)));
            add_scaled(means, share, &coefficients);
            add_scaled(of_rows.entries_mut(), share, influences.entries());
        }
        Ok(Self {
            errors: own.errors(&outcome, &coefficients),
            parameters: partialler.parameters() + sizes.len(),
            is_stated: response != Response::default(),
            residuals: own.0,
            gram,
            quarters,
            data,
            terms,
            modifiers,
            lines,
            sizes,
            coefficients,
        })
    }

    pub fn assumption(&self) -> Assumption {
        let is_heap = |flag: &&terms::Flag| {
            self.terms
                .doses
                .iter()
                .any(|dose| dose.treatment == flag.treatment)
        };
        let at_heaps = self
            .terms
            .flags
            .iter()
            .filter(is_heap)
            .map(|flag| flag.value);
        let at_cuts = (self.terms.jumps.iter())
            .map(|&(dose, cut)| self.terms.doses[dose].unit.to_user(cut, false));
        Assumption::DoseResponse {
            terms: self.terms.len(),
            jumps: at_heaps.chain(at_cuts).collect(),
            varies: !self.modifiers.is_empty(),
        }
    }
}
