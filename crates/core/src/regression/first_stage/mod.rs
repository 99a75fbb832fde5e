//! The causes given their instruments and the covariates: `cause = location + scale · noise`.
//!
//! Inverting it gives each row's noise, which carries all the confounding.

mod flow;
mod independence;
mod location;
mod scale;

pub use flow::{FitFlow, Flow};
pub use location::Location;
pub use scale::Scale;

use crate::regression::frame::Frame;
use crate::regression::partialled::Partialled;

use crate::Result;
use crate::algebra::matrix::Matrix;
use crate::algebra::passes::{self, Rows};
use crate::control::Control;
use crate::data::variables::Unit;

/// A flow is kept for any gain in likelihood once the test of independence gives less than this.
const DEPENDENT_BELOW: f64 = 1e-5;

#[derive(Debug)]
pub struct FirstStage {
    pub location: Location,
    pub scale: Scale,
    /// Takes the location-scale noise to a standard normal, given the instruments.
    pub flow: Option<Box<dyn Flow>>,
    /// One row for each cause, with variance near 1; zero where the instruments fix a cause exactly.
    pub noise: Matrix,
    /// The covariates' part of each cause's location, standardised; no rows without covariates.
    pub index: Matrix,
    /// The p-value of the test that `noise` does not depend on the instruments.
    pub independence_p: f64,
}

impl FirstStage {
    pub fn fit(
        frame: &Frame,

        fit_flow: Option<FitFlow>,
        seed: u64,
        control: &Control,
    ) -> Result<Self> {
        let location = Location::fit(frame, control)?;
        let mut stage = Self::new(
            frame,
            Scale::fit(frame, &location, control)?,
            location,
            control,
        )?;
        if let Some(fit_flow) = fit_flow.filter(|_| !frame.instruments.is_empty()) {
            let doubt = if stage.independence_p < DEPENDENT_BELOW {
                0.0
            } else {
                2.0
            };
            let flow = fit_flow(
                doubt,
                &stage.noise,
                &frame.instruments.values,
                frame.weights(),
                seed,
                control,
            )?;

            stage.noise = flow.noise(&stage.noise, &frame.instruments.values);
            stage.independence_p = independence::test(
                frame,
                &stage.location.ladder,
                &stage.scale,
                &stage.noise,
                control,
            )?;
            stage.flow = Some(flow);
        }
        Ok(stage)
    }

    fn new(frame: &Frame, scale: Scale, location: Location, control: &Control) -> Result<Self> {
        let noise = passes::per_row(frame.rows(), frame.causes.len(), control, |rows| {
            let mut noise = scale.at(&frame.instruments.values.slice(rows.clone()));
            for (cause, residuals) in location.residuals.each_row().enumerate() {
                for (scale, residual) in noise
                    .row_mut(cause)
                    .iter_mut()
                    .zip(&residuals[rows.clone()])
                {
                    *scale = if *scale == 0.0 {
                        0.0
                    } else {
                        residual / *scale
                    };
                }
            }
            noise
        })?;
        let independence_p = independence::test(frame, &location.ladder, &scale, &noise, control)?;
        let mut index = Matrix::empty(frame.rows());
        for part in location
            .covariate_part
            .each_row()
            .filter(|_| !frame.covariates.is_empty())
        {
            let mut part = part.to_vec();
            if Unit::standardise(&mut part, frame.weights()).deviation > 1e-6 {
                index.push(&part);
            }
        }
        Ok(Self {
            location,
            scale,
            flow: None,
            noise,
            index,
            independence_p,
        })
    }

    /// The causes that these rows would have had, with their own noise, had the instruments been set.
    pub fn intervene(&self, frame: &Frame, instruments: &[f64], rows: Rows) -> Matrix {
        let set = Matrix::from_fn(instruments.len(), rows.len(), |instrument, _| {
            instruments[instrument]
        });
        let mut noise = self.noise.slice(rows.clone());
        if let Some(flow) = &self.flow {
            noise = flow.values(&noise, &set);
        }
        let scales = self.scale.at(&set.slice(0..1));
        let scaled = Matrix::from_fn(noise.rows(), rows.len(), |cause, row| {
            scales[(cause, 0)] * noise[(cause, row)]
        });
        self.location.at(frame, &set, rows).plus(1.0, &scaled)
    }

    pub fn name(&self) -> &'static str {
        match (&self.flow, self.scale.varies()) {
            (Some(_), _) => "flow",
            (None, true) => "location and scale",
            (None, false) => "location",
        }
    }
}

/// Of nested sets of features, each adding `groups[step]`, the last that any response prefers by
/// the Bayesian information criterion. Returns how many groups that takes, at least `least`.
pub fn select_by_bic(
    adjusted: &Partialled,
    groups: &[Rows],
    least: usize,
    responses: Rows,
    observations: f64,
) -> usize {
    let mut factor = adjusted.factor([]);
    let mut best = vec![(f64::INFINITY, least); responses.len()];
    for taken in 0..=groups.len() {
        for (best, response) in best
            .iter_mut()
            .zip(responses.clone())
            .filter(|_| taken >= least)
        {
            let score = bic(factor.unexplained(response), factor.rank(), observations);
            if score < best.0 {
                *best = (score, taken);
            }
        }
        factor = factor.with(groups.get(taken).cloned().unwrap_or_default());
    }
    best.into_iter()
        .map(|(_, taken)| taken)
        .max()
        .unwrap_or(least)
}

/// The Bayesian information criterion of a least-squares fit to a standardised response.
pub fn bic(unexplained: f64, terms: usize, observations: f64) -> f64 {
    // Below the floor a fit is exact, and further terms would only chase rounding.
    observations * unexplained.max(1e-12).ln() + terms as f64 * observations.ln()
}
