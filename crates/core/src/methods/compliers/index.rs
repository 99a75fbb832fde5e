//! Any other instruments, as one index: a variable's covariance with it, once both have the covariates and fixed
//! effects taken out (Chernozhukov et al. 2018). The ratio of two such covariances is two-stage least squares'
//! weighted average of the compliers' effects (Angrist and Imbens 1995).

use itertools::izip;

use super::Instrument;
use super::leave_out::LeaveOut;
use super::score::Score;
use crate::Result;
use crate::algebra::matrix::{add_products, add_scaled, dot};
use crate::control::Control;
use crate::regression::crossfit::Crossfit;
use crate::regression::fixed_effects::Span;

/// What takes the covariates and fixed effects out of a variable.
pub struct Controls<'a> {
    pub span: &'a Span,
    /// Absent when there are no covariates.
    pub crossfit: Option<&'a Crossfit>,
    pub has_fixed_effects: bool,
    pub weights: &'a [f64],
}

pub struct Index<'a> {
    controls: Controls<'a>,
    /// In each of the learners' versions.
    ks: Vec<Vec<f64>>,
    /// For an index that was fitted to the treatment: how, and the treatment's residual.
    first_stage: Option<(LeaveOut<'a>, Vec<f64>)>,
}

impl Controls<'_> {
    fn moment(&self, left: &[f64], right: &[f64]) -> f64 {
        izip!(left, right, self.weights)
            .map(|(a, b, w)| a * b * w)
            .sum()
    }

    /// The residual in each version. What the learners find beyond straight lines enters as one more regressor,
    /// whose slope makes up for the part of it that the fixed effects took. They then learn again, with that part
    /// put back: a round of backfitting.
    fn residuals(&self, values: &[f64], control: &Control) -> Result<Vec<Vec<f64>>> {
        let linear = self.span.residual(values, control)?;
        let Some(crossfit) = self.crossfit else {
            return Ok(vec![linear]);
        };
        let regressed_on = |prediction: &[f64]| -> Result<(Vec<f64>, f64)> {
            let (mut residual, learned) =
                (linear.clone(), self.span.residual(prediction, control)?);
            let size = self.moment(&learned, &learned);
            let slope = match size > 1e-12 * self.moment(&linear, &linear) {
                // A negative slope would fit each fold's own noise, which the other folds' mirrors.
                true => (self.moment(&linear, &learned) / size).max(0.0),
                false => 0.0,
            };
            add_scaled(&mut residual, -slope, &learned);
            Ok((residual, slope))
        };
        let mut predictions = crossfit.predict(&linear, None, control)?;
        if self.has_fixed_effects {
            let (mut restored, slope) = regressed_on(&predictions.full)?;
            add_scaled(&mut restored, slope, &predictions.full);
            predictions = crossfit.predict(&restored, None, control)?;
        }
        let residual = |version| Ok(regressed_on(predictions.version(version))?.0);
        (0..crossfit.versions()).map(residual).collect()
    }
}

impl<'a> Index<'a> {
    pub fn of_one(instrument: &[f64], controls: Controls<'a>, control: &Control) -> Result<Self> {
        Ok(Self {
            ks: controls.residuals(instrument, control)?,
            first_stage: None,
            controls,
        })
    }

    pub fn of_several(
        leave_out: LeaveOut<'a>,
        treatment: &[f64],
        controls: Controls<'a>,
        control: &Control,
    ) -> Result<Self> {
        let (predicted, noise) = leave_out.predicted(treatment, control)?;
        Ok(Self {
            first_stage: Some((leave_out, noise)),
            ..Self::of_one(&predicted, controls, control)?
        })
    }

    pub fn variance(&self) -> f64 {
        self.controls.moment(self.k(), self.k())
    }
}

impl Instrument for Index<'_> {
    fn k(&self) -> &[f64] {
        &self.ks[0]
    }

    fn parameters(&self) -> usize {
        let cells = (self.controls.crossfit).and_then(|crossfit| crossfit.cells()?.iter().max());
        self.controls.span.parameters() + 1 + cells.map_or(0, |&last| last as usize)
    }

    /// A fitted index adds the first stage's noise to the error, which keeps the test valid with many weak
    /// instruments and with effects that differ between them (Evdokimov and Kolesár 2018; Yap 2024).
    fn score(&self, values: &[f64], control: &Control) -> Result<Score> {
        let (controls, residuals) = (&self.controls, self.controls.residuals(values, control)?);
        // The score's own value is no part of its error, and is zero for the ratio under test.
        let slope = |k: &[f64], residuals: &[f64]| {
            controls.moment(k, residuals) / controls.moment(k, k).max(f64::MIN_POSITIVE)
        };
        let mut of_first_stage = vec![0.0; values.len()];
        if let Some((leave_out, noise)) = &self.first_stage {
            let mut echoes = leave_out.echoes(&residuals[0], control)?;
            add_scaled(&mut echoes, -slope(self.k(), &residuals[0]), self.k());
            add_products(&mut of_first_stage, &echoes, noise);
        }
        let of_version = |(k, mut residuals): (&Vec<f64>, Vec<f64>)| {
            let (value, slope) = (controls.moment(k, &residuals), slope(k, &residuals));
            let mut influence = of_first_stage.clone();
            add_scaled(&mut residuals, -slope, k);
            add_products(&mut influence, k, &residuals);
            let mean = dot(&influence, controls.weights);
            influence.iter_mut().for_each(|part| *part -= mean);
            (value, influence)
        };
        Ok(Score::of_versions(
            izip!(&self.ks, residuals).map(of_version),
        ))
    }
}
