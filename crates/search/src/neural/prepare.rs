//! The set-up of Algorithm 1: first stage, basis, moment regressions and support points.

use itertools::Itertools;
use rand::seq::index;
use tch::Tensor;

use super::assumptions::{central_types, without_implied};
use super::best_fit::{BestFit, best_fit};
use super::moments::Residuals;
use super::program::{Allowances, Program};
use super::response::Features;
use super::unbounded::{Unbounded, instruments_tell};
use super::whitening::Whitening;
use crate::learning::numbers;
use crate::tensors::Tensors;
use causal_bounds_core::algebra::matrix::Matrix;
use causal_bounds_core::algebra::passes;
use causal_bounds_core::control::Control;
use causal_bounds_core::data::study::Study;
use causal_bounds_core::program::restrictions::Restrictions;
use causal_bounds_core::random::stream;
use causal_bounds_core::regression::basis::Basis;
use causal_bounds_core::regression::first_stage::FirstStage;
use causal_bounds_core::regression::frame::{DesignKind, Frame};
use causal_bounds_core::regression::partialled::Partialled;
use causal_bounds_core::regression::responses;
use causal_bounds_core::spec::{Estimand, FirstStageKind, NeuralSettings, Request, Response};
use causal_bounds_core::{Result, refuse};

/// The paper's ε.
const USUAL_TOLERANCE: f64 = 0.2;
/// `auto` is a straight line in more causes than this.
pub const MOST_CURVED_CAUSES: usize = 4;
/// `auto` tries a network with this many units for each cause when a quadratic misses the data's
/// mean by more than this many standard deviations.
const AUTO_UNITS: usize = 4;
const AUTO_MISFIT: f64 = 0.05;
const MOST_INEQUALITIES: usize = 2_000;

/// What the set-up chose and found, for the report.
pub struct Choices {
    pub design: DesignKind,
    pub response: Response,
    pub first_stage: &'static str,
    pub independence_p: f64,
    /// The instruments' F statistic in their weakest direction.
    pub strength: Option<f64>,
    /// The root mean square gap between the best fit's mean and the data's.
    pub misfit: f64,
    pub effective_rows: f64,
    pub unbounded: Option<Unbounded>,
}

/// One response's best fit, beside the data's moments.
struct Fit {
    response: Response,
    features: Features,
    at_rows: Matrix,
    best: BestFit,
    /// The data's mean less the best fit's, and the data's variance.
    missed: Tensor,
    variance: Tensor,
    misfit: f64,
}

struct Setup<'a> {
    request: &'a Request,
    frame: Frame,
    stage: FirstStage,
    latents: Matrix,
    control: &'a Control,
}

pub fn prepare(
    study: &Study,
    settings: &NeuralSettings,
    control: &Control,
) -> Result<(Program, Choices)> {
    let request = study.request;
    let frame = Frame::of(study)?;
    let stage = FirstStage::fit(
        &frame,
        (settings.first_stage == FirstStageKind::Flow).then_some(crate::LIBTORCH.fit_flow),
        request.seed,
        control,
    )?;
    let latents = match frame.design {
        DesignKind::Mediator => {
            Matrix::stack(&[&frame.instruments.values, &stage.noise, &stage.index])
        }
        _ => Matrix::stack(&[&stage.noise, &stage.index]),
    };
    let setup = Setup {
        request,
        frame,
        stage,
        latents,
        control,
    };
    let fit = match request.assume.response {
        Response::Auto {} => setup.choose()?,
        stated => setup.fit(stated)?,
    };
    let unbounded = Unbounded::of(request, settings, &setup.frame, fit.at_rows.rows());
    let choices = Choices {
        design: setup.frame.design,
        response: fit.response,
        first_stage: setup.stage.name(),
        independence_p: setup.stage.independence_p,
        strength: (setup.frame.design == DesignKind::Instrument).then(|| setup.strength()),
        misfit: fit.misfit,
        effective_rows: setup.frame.sampling.effective,
        unbounded,
    };
    Ok((setup.program(fit, settings, unbounded.is_some())?, choices))
}

impl Setup<'_> {
    /// A quadratic where the design can tell one, and a network where that misses the data.
    fn choose(&self) -> Result<Fit> {
        let causes = self.frame.causes.len();
        let identifies = |features: usize| {
            self.frame.design != DesignKind::Instrument || instruments_tell(&self.frame, features)
        };
        let curved = Response::Polynomial { degree: 2 };
        if causes > MOST_CURVED_CAUSES || !identifies(1 + responses::terms(curved, causes)?) {
            return self.fit(Response::Polynomial { degree: 1 });
        }
        let quadratic = self.fit(curved)?;
        let size = AUTO_UNITS * causes;
        if quadratic.misfit <= AUTO_MISFIT || !identifies(1 + causes + size) {
            return Ok(quadratic);
        }
        let network = self.fit(Response::Neural { size: Some(size) })?;
        let error = |fit: &Fit| self.root_mean_square(&fit.best.residuals).powi(2);
        let is_better = error(&quadratic) - error(&network) > AUTO_MISFIT.powi(2) / 2.0;
        Ok(if is_better { network } else { quadratic })
    }

    fn strength(&self) -> f64 {
        let location = &self.stage.location;
        let precision = |residuals| self.root_mean_square(residuals).max(1e-6).recip();
        let precisions: Vec<f64> = location.residuals.each_row().map(precision).collect();
        let signal = location.signal.transposed().weighted(&precisions);
        let weakest = signal.transposed().times(&signal).eigen().0[0].max(0.0);
        weakest * self.frame.sampling.effective / signal.rows().max(1) as f64
    }

    fn root_mean_square(&self, values: &[f64]) -> f64 {
        let terms = values.iter().zip(self.frame.weights());
        terms
            .map(|(value, share)| value * value * share)
            .sum::<f64>()
            .sqrt()
    }

    fn fit(&self, response: Response) -> Result<Fit> {
        let (frame, seed, control) = (&self.frame, self.request.seed, self.control);
        let outcome = self.adjusted_outcome()?;
        let (features, at_rows) = Features::fit(response, frame, outcome.row(0), seed, control)?;
        let best = best_fit(frame, &at_rows, &self.latents, seed, control)?;
        let observed = [
            &frame.instruments.values,
            &frame.causes.values,
            &self.stage.index,
        ];
        let (missed, variance) = Residuals::new(&best.residuals, frame.weights(), control)?
            .moments(
                &Matrix::stack(&observed).tensor(),
                &mut stream(seed, "moments", &[]),
            )?;
        Ok(Fit {
            misfit: self.root_mean_square(&numbers(&missed)),
            response,
            features,
            at_rows,
            best,
            missed,
            variance,
        })
    }

    /// The outcome less the covariates' part in a regression that also has the causes in it, so
    /// that a learnt basis follows the causes and not the covariates behind them.
    fn adjusted_outcome(&self) -> Result<Matrix> {
        let (frame, causes) = (&self.frame, self.frame.causes.len());
        let both = Matrix::stack(&[&frame.causes.values, &frame.outcome]);
        let slice = |rows| both.slice(rows);
        let adjusted = Partialled::of(&frame.covariates, causes + 1, self.control, slice)?;
        let slopes = adjusted
            .factor(0..causes)
            .inverse()
            .apply(adjusted.gram.row(causes));
        let combination = Matrix::from_fn(1, causes + 1, |_, term| {
            f64::from(term == causes) - slopes[term]
        });
        let part = combination.times(&adjusted.coefficients);
        passes::per_row(frame.rows(), 1, self.control, |rows| {
            let covariates = frame.covariates.block(rows.clone()).combined(&part);
            frame.outcome.slice(rows).plus(-1.0, &covariates)
        })
    }

    fn program(self, fit: Fit, settings: &NeuralSettings, unbounded: bool) -> Result<Program> {
        let (request, frame, rows) = (self.request, &self.frame, self.frame.rows());
        let features = fit.at_rows.tensor();
        let mut gaps = Matrix::from_rows(rows, [numbers(&-&fit.missed)]);
        let (mut factor, mut start_variance) = (None, Matrix::empty(rows));
        let is_variance = request.estimand == Estimand::EffectVariance {};
        if is_variance {
            let mut rng = stream(request.seed, "covariance", &[]);
            let (network, variance) = Residuals::new(
                &fit.best.residuals,
                frame.weights(),
                self.control,
            )?
            .factor(&self.latents.tensor(), &features, &mut rng)?;
            gaps.push(&numbers(&(&variance - &fit.variance)));
            start_variance.push(&numbers(&variance));
            factor = Some(network);
        }

        let on_all_rows = settings.spans(rows);
        let count = if on_all_rows {
            0
        } else {
            settings.support_points.min(rows)
        };
        let support =
            index::sample(&mut stream(request.seed, "support", &[]), rows, count).into_vec();
        let fitted = (fit.best.coefficients.tensor() * features).sum_dim_intlist(0, false, None);
        let moments = Matrix::from_tensor(&Tensor::stack(&[fitted + fit.missed, fit.variance], 0));

        let restrictions = without_implied(Restrictions::of(frame, &request.assume), &fit.features);
        if restrictions.inequalities.len() > MOST_INEQUALITIES {
            refuse!(
                "assume",
                "these shapes come to {} inequalities, and the neural method's limit is {MOST_INEQUALITIES}; assume fewer, or use `convex`",
                restrictions.inequalities.len()
            );
        }
        let unit = frame.outcome_unit;
        Ok(Program {
            at: frame
                .at
                .iter()
                .map(|at| self.causes_under(at))
                .try_collect()?,
            versus: (frame.versus.as_ref().map(|at| self.causes_under(at))).transpose()?,
            origin: unit.to_user(0.0, frame.versus.is_some()),
            unit: unit.deviation.powi(if is_variance { 2 } else { 1 }),
            limits: Allowances {
                tolerance: request.assume.tolerance.unwrap_or(USUAL_TOLERANCE),
                norm: settings.norm,
                audit: settings.audit || on_all_rows,
                max_confounding: request.assume.max_confounding,
                restrictions,
                unbounded,
            },
            support_moments: moments.select_columns(&support),
            support: support.into_iter().map(|row| row as i64).collect(),
            shares: frame.weights().to_vec(),
            strata: self.strata(),
            central: central_types(&self.latents, self.stage.index.rows(), frame.weights()),
            causes: self.frame.causes.values,
            latents: self.latents,
            response: fit.features,
            features: fit.at_rows,
            start: fit.best.coefficients,
            best_gaps: gaps.clone(),
            gaps,
            factor,
            start_variance,
        })
    }

    fn causes_under(&self, treatments: &[f64]) -> Result<Matrix> {
        let frame = &self.frame;
        if frame.design != DesignKind::Mediator {
            return Ok(Matrix::from_points(treatments.len(), &[treatments]));
        }
        passes::per_row(frame.rows(), frame.causes.len(), self.control, |rows| {
            self.stage.intervene(frame, treatments, rows)
        })
    }

    fn strata(&self) -> Matrix {
        let (index, shares) = (&self.stage.index, self.frame.weights());
        if index.rows() == 0 || self.request.assume.max_confounding.is_none() {
            return Matrix::empty(shares.len());
        }
        let curves = Basis::of_curves(index, shares, 1, &[0.0]).evaluate(index);
        Whitening::of(&curves, shares).apply(&curves)
    }
}
