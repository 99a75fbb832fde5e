//! Covariates as a frame's methods adjust for them: series terms, curves of cross-fitted predictions, and fixed
//! effects.
//!
//! Partialling out predictions of the outcome, the causes and the instruments leaves an error that is the product
//! of two errors of prediction (Chernozhukov et al. 2018).

use itertools::Itertools;

use super::Frame;
use crate::Result;
use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::{Matrix, add_scaled};
use crate::algebra::passes;
use crate::control::Control;
use crate::data::study::Study;
use crate::data::variables::Unit;
use crate::regression::basis::Basis;
use crate::regression::covariates::Covariates;
use crate::regression::crossfit::{Crossfit, Predictions};
use crate::regression::fixed_effects::FixedEffects;
use crate::regression::partialled::Partialled;

pub struct Learned {
    series: Covariates,
    fixed_effects: Option<FixedEffects>,
    predictions: Vec<Predictions>,
    /// The first is the estimate's. The others are learned from a quarter of the rows.
    pub versions: usize,
}

impl Learned {
    pub fn of(study: &Study, frame: &mut Frame, control: &Control) -> Result<Self> {
        let (request, sampling) = (study.request, &frame.sampling);
        let with_labels = || {
            FixedEffects::of(study, sampling)?.and(
                study,
                frame.covariates.label_columns(),
                sampling,
            )
        };
        let mut learned = Self {
            series: frame.covariates.clone(),
            fixed_effects: (!request.fixed_effects.is_empty())
                .then(with_labels)
                .transpose()?,
            predictions: Vec::new(),
            versions: 1,
        };
        if request.covariates.is_empty() {
            return Ok(learned);
        }
        learned.apply(0, frame, control)?;
        let crossfit = Crossfit::new(study, &request.covariates, control)?;
        let mut targets = Matrix::stack(&[
            &frame.outcome,
            &frame.causes.values,
            &frame.instrument_indices(control)?,
        ]);
        let mut residuals = targets.clone();
        frame.partial_out(&mut residuals, control)?;
        let gram = passes::gram(frame.weights(), targets.rows(), control, |rows| {
            residuals.slice(rows)
        })?;
        // The learners know nothing of fixed effects, so they then learn what those and the series leave.
        if learned.fixed_effects.is_some() {
            targets = residuals;
        }
        // To a learner, what the causes and instruments do to the outcome is noise. Their own predictions put it back.
        let slopes = Cholesky::empty(&gram, vec![1.0; gram.rows()])
            .with(1..gram.rows())
            .coefficients(0);
        let explained = targets.combine(&slopes);
        add_scaled(targets.row_mut(0), -1.0, &explained);
        let predictions = targets
            .each_row()
            .map(|target| crossfit.predict(target, None, control));
        let predictions: Vec<Predictions> = predictions.try_collect()?;
        if frame.is_improved_by(&predictions, targets, control)? {
            (learned.predictions, learned.versions) = (predictions, crossfit.versions());
        }
        Ok(learned)
    }

    /// Makes the frame adjust for this version of the predictions.
    pub fn apply(&self, version: usize, frame: &mut Frame, control: &Control) -> Result<()> {
        let predictions = self
            .predictions
            .iter()
            .map(|predictions| predictions.version(version));
        let predictions = standardised(
            Matrix::from_rows(frame.rows(), predictions),
            frame.weights(),
        );
        let budget = (frame.sampling.effective as usize / 50).min(4 * predictions.rows());
        let curves = Basis::ladder(&predictions, frame.weights(), 3, budget);
        frame.covariates = self.series.and(predictions, curves);
        if let Some(fixed_effects) = &self.fixed_effects {
            let mut terms = frame.covariates.smooth_terms(control)?;
            fixed_effects.absorb(&mut terms, control)?;
            let terms = standardised(terms, frame.weights());
            let lines = Basis::linear(terms.rows());
            frame.absorbed = Some((
                fixed_effects.clone(),
                frame.covariates.none().and(terms, lines),
            ));
        }
        Ok(())
    }
}

/// Those of the variables that vary, in standard units. What is left of one that was absorbed is rounding.
fn standardised(mut variables: Matrix, weights: &[f64]) -> Matrix {
    let all = 0..variables.rows();
    let varying = all
        .filter(|&row| Unit::standardise(variables.row_mut(row), weights).deviation > 1e-6)
        .collect_vec();
    variables.select_rows(varying)
}

impl Frame {
    /// Replaces each variable by its residual on the covariates and fixed effects, and says how many terms those are.
    pub fn partial_out(&self, variables: &mut Matrix, control: &Control) -> Result<usize> {
        let (covariates, shifts) = match &self.absorbed {
            Some((fixed_effects, covariates)) => {
                fixed_effects.absorb(variables, control)?;
                (covariates, fixed_effects.parameters())
            }
            None => (&self.covariates, 0),
        };
        let fit = Partialled::of(covariates, variables.rows(), control, |rows| {
            variables.slice(rows)
        })?;
        for rows in passes::blocks(0..self.rows()) {
            control.check()?;
            let fitted = covariates.block(rows.clone()).combined(&fit.coefficients);
            for (variable, fitted) in fitted.each_row().enumerate() {
                add_scaled(&mut variables.row_mut(variable)[rows.clone()], -1.0, fitted);
            }
        }
        Ok(fit.covariate_rank + shifts)
    }

    /// For a method that cannot absorb: the fixed effects' fit to each of these variables joins the covariates.
    /// In a regression among those variables, that is the same (Mundlak 1978).
    pub fn stand_in_for_fixed_effects(
        &mut self,
        variables: impl FnOnce(&Self) -> Matrix,
        control: &Control,
    ) -> Result<()> {
        if self.absorbed.is_some() {
            let variables = variables(self);
            let mut residuals = variables.clone();
            self.partial_out(&mut residuals, control)?;
            let fitted = standardised(variables.plus(-1.0, &residuals), self.weights());
            let lines = Basis::linear(fitted.rows());
            self.covariates = self.covariates.and(fitted, lines);
        }
        Ok(())
    }

    /// The terms that fixed effects cost a variance.
    pub fn absorbed_terms(&self) -> usize {
        self.absorbed
            .as_ref()
            .map_or(0, |(fixed_effects, _)| fixed_effects.parameters())
    }

    /// Whether any prediction adds to the series terms, by Schwarz's criterion. If none does, each misses less than
    /// log(n)/n of its target's variance, a product of two such errors is far below sampling error, and the
    /// predictions would add only noise.
    fn is_improved_by(
        &self,
        predictions: &[Predictions],
        mut both: Matrix,
        control: &Control,
    ) -> Result<bool> {
        let count = predictions.len();
        predictions
            .iter()
            .for_each(|predictions| both.push(&predictions.full));
        self.partial_out(&mut both, control)?;
        let gram = passes::gram(self.weights(), 2 * count, control, |rows| both.slice(rows))?;
        let least = (self.independent_rows.ln() / self.independent_rows).sqrt();
        Ok((0..count).zip(count..).any(|(target, own)| {
            gram[(target, own)] > least * (gram[(target, target)] * gram[(own, own)]).sqrt() + 1e-12
        }))
    }

    /// The instruments, or when they outnumber the causes, the combination that predicts each cause.
    fn instrument_indices(&self, control: &Control) -> Result<Matrix> {
        let (instruments, causes) = (&self.instruments.values, self.causes.len());
        if instruments.rows() <= causes {
            return Ok(instruments.clone());
        }
        let mut both = Matrix::stack(&[instruments, &self.causes.values]);
        self.partial_out(&mut both, control)?;
        let gram = passes::gram(self.weights(), both.rows(), control, |rows| {
            both.slice(rows)
        })?;
        let factor = Cholesky::empty(&gram, vec![1.0; gram.rows()]).with(0..instruments.rows());
        let index = |cause| instruments.combine(&factor.coefficients(instruments.rows() + cause));
        Ok(Matrix::from_rows(self.rows(), (0..causes).map(index)))
    }
}
