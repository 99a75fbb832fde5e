//! Least squares on splines and products, as a linear map that serves every intervention.

use itertools::{Itertools, izip};

use super::regressors::{Regressors, Set};
use super::support::Support;
use super::terms::{SieveOrder, Terms};
use crate::Result;
use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::{Matrix, add_scaled, multiply};
use crate::algebra::passes::{self, Rows};
use crate::control::Control;
use crate::data::sampling::Sampling;
use crate::regression::basis::TOP_LEVEL;
use crate::regression::jumps;
use crate::regression::nearby::Dosed;

const ROWS_PER_TERM: f64 = 12.0;
const MOST_TERMS: usize = 400;
/// What a term must add to twice the log likelihood: between Akaike's price and Schwarz's.
const TERM_PRICE: f64 = 4.0;
/// Terms are near unit size, so a relation among them is broken when it is off by this much.
const BROKEN: f64 = 1e-2;

/// Which rows: a version of the features, and an intervention for the rows that are asked about.
pub type Table<'a> = (usize, Option<Set<'a>>);

pub struct Regression<'a> {
    regressors: Regressors<'a>,
    terms: Terms,
    control: &'a Control,
    /// Each row's share of the population that is fitted. Some may be negative.
    pub weights: Vec<f64>,
    /// Of the terms' second moments, for each version of the features.
    inverses: Vec<Matrix>,
    /// Combinations of the terms that are zero throughout the sample.
    relations: Matrix,
    support: Support,
    /// What turns each residual into the one that its row would have if left out (HC3).
    pub left_out: Vec<f64>,
    /// The terms fitted, counting the constant.
    pub rank: usize,
    /// How many observations its rows are worth.
    effective: f64,
}

impl<'a> Regression<'a> {
    /// Picks the family that suits the `pilots` best, then takes the one a step richer, which
    /// keeps bias below noise.
    pub fn new(
        regressors: Regressors<'a>,
        pilots: &Matrix,
        weights: Vec<f64>,
        sampling: &Sampling,
        control: &'a Control,
    ) -> Result<Self> {
        let rows = weights.len();
        let total: f64 = weights.iter().map(|weight| weight.max(0.0)).sum();
        let positive = weights.iter().map(|w| w.max(0.0) / total).collect_vec();
        let squares = (0..rows).map(|row| positive[row].powi(2) / sampling.count(row));
        let effective = squares.sum::<f64>().recip().round();
        let budget = ((effective / ROWS_PER_TERM) as usize).min(MOST_TERMS);
        let terms = |regressors: &Regressors| {
            Terms::new(
                &regressors.points(0..rows, 0, None),
                &regressors.parts(),
                &positive,
                budget,
            )
        };
        let is_signed = weights.iter().any(|weight| *weight < 0.0);
        let mut fit = Self {
            effective,
            terms: terms(&regressors),
            inverses: Vec::new(),
            relations: Matrix::default(),
            support: Support::of(&regressors, &positive, effective, control)?,
            left_out: Vec::new(),
            rank: 0,
            regressors,
            control,
            weights,
        };
        let has_doses = !fit.regressors.doses().is_empty();
        let mut moments = fit.moments(0, &positive, pilots)?;
        if has_doses {
            fit.regressors.jumps = fit.jumps(&moments, pilots.row(0), &positive)?;
        }
        if !fit.regressors.jumps.is_empty() {
            fit.terms = terms(&fit.regressors);
            moments = fit.moments(0, &positive, pilots)?;
        }
        let mut order = best_order(&fit.terms, &moments, effective).map(|level| level + 1);
        if has_doses && !is_signed {
            order = Terms::undersmoothed(order, effective);
        }
        fit.terms.keep(order);
        let (family, none) = (fit.terms.family(order), Matrix::empty(rows));
        for version in 0..fit.regressors.versions() {
            let moments = fit.moments(version, &positive, &none)?;
            let factor = factor(&moments, &family);
            let (whitener, mut inverse) = (factor.whitener(), factor.inverse());
            if version == 0 {
                let dependent = family.iter().filter(|term| !factor.kept().contains(term));
                let relation = |&term: &usize| {
                    let mut relation = inverse.apply(moments.row(term));
                    relation[term] -= 1.0;
                    relation
                };
                fit.relations = Matrix::from_rows(moments.rows(), dependent.map(relation));
                fit.left_out = sampling.left_out_factors(0..rows, &fit.lengths(&whitener, None)?);
                fit.rank = factor.rank();
            }
            if is_signed {
                let signed = fit.moments(version, &fit.weights, &none)?;
                let (values, vectors) = whitener.times(&signed).cross(&whitener).eigen();
                let axes = vectors.times(&whitener).transposed();
                inverse = axes
                    .to_weighted(&values.iter().map(|v| v.recip()).collect_vec())
                    .cross(&axes);
            }
            fit.inverses.push(inverse);
        }
        Ok(fit)
    }

    /// Where the first pilot jumps in each dose. `moments` are those of all the terms and then the pilots.
    fn jumps(&self, moments: &Matrix, pilot: &[f64], shares: &[f64]) -> Result<Vec<(usize, f64)>> {
        let family = self
            .terms
            .family(best_order(&self.terms, moments, self.effective));
        let coefficients = factor(moments, &family).coefficients(self.terms.count());
        let (mut residuals, mut all) = (pilot.to_vec(), Vec::new());
        add_scaled(
            &mut residuals,
            -1.0,
            &self.predict((0, None), &coefficients)?,
        );
        for dose in self.regressors.doses() {
            let doses = self.regressors.fitted(dose);
            let cuts = jumps::find(&self.dosed(&doses, &residuals, shares), self.control)?;
            all.extend(cuts.into_iter().map(|cut| (dose, cut)));
        }
        Ok(all)
    }

    fn dosed<'s>(&self, doses: &'s [f64], residuals: &'s [f64], shares: &'s [f64]) -> Dosed<'s> {
        Dosed {
            doses,
            residuals,
            shares,
            observations: self.effective,
        }
    }

    pub fn versions(&self) -> usize {
        self.inverses.len()
    }

    fn evaluate(&self, rows: Rows, (version, set): Table) -> Matrix {
        self.terms
            .evaluate(&self.regressors.points(rows, version, set))
    }

    /// The second moments of the terms and the responses, in that order.
    fn moments(&self, version: usize, weights: &[f64], responses: &Matrix) -> Result<Matrix> {
        let size = self.terms.count() + responses.rows();
        let upper = passes::sum(weights.len(), (size, size), self.control, |sum, rows| {
            let terms = self.evaluate(rows.clone(), (version, None));
            let all = Matrix::stack(&[&terms, &responses.slice(rows.clone())]);
            sum.add_upper_cross(&all.to_weighted(&weights[rows]), &all);
        })?;
        Ok(upper.mirrored())
    }

    /// The inverse of the second moments, times the total of the terms over a table with these masses.
    /// With the weighted response as masses, these are the coefficients.
    pub fn solve(&self, table: Table, masses: &[f64]) -> Result<Vec<f64>> {
        let shape = (1, self.terms.count());
        let totals = passes::sum(masses.len(), shape, self.control, |sum, rows| {
            let totals = self.evaluate(rows.clone(), table).apply(&masses[rows]);
            sum.add_at((0, 0), &Matrix::from_rows(shape.1, [totals]));
        })?;
        Ok(self
            .inverses
            .get(table.0)
            .unwrap_or(&self.inverses[0])
            .apply(totals.row(0)))
    }

    fn per_row(&self, table: Table, value: impl Fn(Matrix) -> Vec<f64> + Sync) -> Result<Vec<f64>> {
        let values = passes::per_row(self.weights.len(), 1, self.control, |rows| {
            Matrix::from_rows(rows.len(), [value(self.evaluate(rows, table))])
        })?;
        Ok(values.entries().to_vec())
    }

    pub fn predict(&self, table: Table, coefficients: &[f64]) -> Result<Vec<f64>> {
        self.per_row(table, |terms| terms.combine(coefficients))
    }

    /// The squared length of these combinations of the terms, at each row.
    fn lengths(&self, combinations: &Matrix, set: Option<Set>) -> Result<Vec<f64>> {
        self.per_row((0, set), |terms| {
            let values = combinations.times(&terms);
            values.column_dots(&values, 0)
        })
    }

    /// Adds each row's part in what a local fit at each of the intervention's doses would add to a prediction.
    /// `shares` are the rows' own, before any reweighting.
    pub fn add_nearby(
        &self,
        parts: &mut [f64],
        set: Set,
        coefficients: &[f64],
        residuals: &[f64],
        shares: &[f64],
    ) -> Result<()> {
        for dose in self.regressors.doses() {
            let (doses, asked) = (
                self.regressors.fitted(dose),
                self.regressors.asked(dose, Some(set)),
            );
            let curve = |values: &[f64]| {
                self.terms
                    .evaluate(&self.regressors.along(dose, values))
                    .combine(coefficients)
            };
            let mut masses = self.dosed(&doses, residuals, shares).kernel(asked, curve);
            multiply(&mut masses, &self.weights);
            let fitted = self.predict((0, None), &self.solve((0, None), &masses)?)?;
            let total: f64 = masses.iter().sum();
            for (part, mass, fitted, weight, residual, share) in izip!(
                &mut *parts,
                masses,
                fitted,
                &self.weights,
                residuals,
                shares
            ) {
                *part += (mass - fitted * weight) * residual / (total * share);
            }
        }
        Ok(())
    }

    /// For each row, 1 if the data hold rows like it under this intervention, and otherwise 0.
    pub fn known(&self, set: Set) -> Result<Vec<f64>> {
        (self.support).known(&self.regressors, self.weights.len(), set, self.control)
    }

    /// The share of a population for which the sample does not determine the prediction.
    pub fn undetermined(&self, set: Set, masses: &[f64]) -> Result<f64> {
        if self.relations.rows() == 0 {
            return Ok(0.0);
        }
        let gaps = self.lengths(&self.relations, Some(set))?;
        let broken = masses
            .iter()
            .zip(gaps)
            .filter(|(_, gap)| gap.sqrt() > BROKEN);
        Ok(broken.map(|(mass, _)| mass.abs()).sum::<f64>().min(1.0))
    }
}

fn best_order(terms: &Terms, moments: &Matrix, effective: f64) -> SieveOrder {
    let price = |order| {
        let factor = factor(moments, &terms.family(order));
        let misfits = (terms.count()..moments.rows()).map(|response| {
            let floor = 1e-10 * moments[(response, response)] + f64::MIN_POSITIVE;
            effective * (factor.unexplained(response) + floor).ln()
                + TERM_PRICE * factor.rank() as f64
        });
        misfits.sum::<f64>()
    };
    // One part at a time, from rich curves down.
    let mut best = [TOP_LEVEL, TOP_LEVEL, 1];
    for part in [2, 1, 0, 2] {
        let prices = (1..=TOP_LEVEL).map(|level| {
            best[part] = level;
            price(best)
        });
        best[part] = 1 + prices.position_min_by(f64::total_cmp).unwrap_or(0);
    }
    best
}

fn factor<'a>(moments: &'a Matrix, columns: &[usize]) -> Cholesky<'a> {
    Cholesky::empty(moments, moments.diagonal()).with(columns.iter().copied())
}
