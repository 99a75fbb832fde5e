//! The `convex` method: the causal program over all rows, solved to its optimum.

mod benchmarks;
mod effects;
mod hull;
mod sensitivity;
pub(super) mod types;
mod validate;

use std::sync::Arc;

use super::instrument::{self, STRAIGHT_LINE};
use super::{Estimator, Feature, Fitted, USUAL_COLUMNS, sieve, threshold};
use crate::algebra::matrix::{Matrix, add_scaled};
use crate::control::Control;
use crate::data::study::{Study, count_interventions};
use crate::data::table::Summary;
use crate::notes::{Assumption, Findings, Neighbour, Step};
use crate::program::Program;
use crate::regression::basis::{Basis, SPLINE_LEVEL};
use crate::regression::first_stage::FitFlow;
use crate::regression::frame::{Frame, Learned, causes_of, instruments_of, term_count};
use crate::spec::{Assumptions, Belief, Request};
use crate::{Result, threads};

/// With fewer values than this, a cause cannot stand for a hidden type or carry a fitted curve.
pub const FEWEST_FOR_CURVE: usize = 5;
/// A test that gives less than this earns a warning (Benjamin et al. 2018).
pub(super) const SUSPICIOUS: f64 = 0.005;

pub struct Convex {
    model: Model,
    /// When the request asks for a flow.
    fit_flow: Option<FitFlow>,
}

/// How hidden types are described.
#[derive(Clone, Copy, PartialEq)]
pub enum Model {
    /// By ranks in the treatments, or not at all, as the request's assumptions say.
    Instrument,
    /// By the observed causes.
    Sieve,
    /// By the thresholds at which one few-valued treatment changes.
    Threshold,
}

/// A study as a program.
pub(super) struct Formulation {
    pub program: Program,
    /// The mean outcome under each of the frame's interventions, as weights on the coordinates.
    pub targets: Vec<Vec<f64>>,
    /// Whether the program can say how confounded a model is.
    pub measures_confounding: bool,
    pub curved: Option<Curved>,
    /// The choices that were made, with no effects yet.
    pub notes: Findings,
}

/// A program's default curvature budget, and the same program for any other, in standard units.
pub(super) struct Curved {
    pub budget: f64,
    pub program: Arc<dyn Fn(f64) -> Program + Send + Sync>,
}

impl Convex {
    pub fn new(
        request: &Request,
        summary: &Summary,
        model: Model,
        fit_flow: Option<FitFlow>,
    ) -> Result<Self> {
        validate::check(request, summary, model).map(|()| Self { model, fit_flow })
    }

    /// A program for each model that the request allows, whose targets are its effects.
    fn formulate(
        &self,
        study: &Study,
        request: &Request,
        frame: &Frame,
        control: &Control,
    ) -> Result<Vec<Formulation>> {
        let mut models = match self.model {
            Model::Instrument => instrument::formulate(frame, request, self.fit_flow, control)?,
            Model::Sieve => vec![sieve::formulate(frame, request, self.fit_flow, control)?],
            Model::Threshold => vec![threshold::formulate(frame, study, control)?],
        };
        for Formulation { targets, .. } in &mut models {
            if let Some(versus) = targets.pop_if(|_| frame.versus.is_some()) {
                (targets.iter_mut()).for_each(|target| add_scaled(target, -1.0, &versus));
            }
        }
        Ok(models)
    }

    /// Makes the frame adjust for one version of what was learned from the covariates.
    fn adjust(
        &self,
        learned: &Learned,
        version: usize,
        frame: &mut Frame,
        control: &Control,
    ) -> Result<()> {
        learned.apply(version, frame, control)?;
        let variables =
            |frame: &Frame| match (self.model, &frame.causes.values, &frame.instruments.values) {
                // What is assigned is exchangeable among rows that share its mean. A row's own outcome would not be.
                (Model::Threshold, causes, instruments) => if instruments.rows() > 0 {
                    instruments
                } else {
                    causes
                }
                .clone(),
                (_, causes, instruments) => {
                    let curves =
                        Basis::ladder(causes, frame.weights(), SPLINE_LEVEL, 8 * causes.rows());
                    Matrix::stack(&[&frame.outcome, instruments, &curves.evaluate(causes)])
                }
            };
        match self.model {
            Model::Instrument => Ok(()),
            _ => frame.stand_in_for_fixed_effects(variables, control),
        }
    }

    /// The textbook job, when it is a rung of this one's ladder.
    fn straight_line(&self, request: &Request, frame: &Frame) -> Option<Request> {
        let assume = Assumptions {
            response: STRAIGHT_LINE,
            homogeneous_effects: true,
            rank_invariance: false,
            max_curvature: Default::default(),
            ..request.assume.clone()
        };
        let is_curved = (0..frame.causes.len()).any(|cause| frame.causes.distinct(cause, 3) > 2);
        let is_rung = self.model == Model::Instrument
            && request.sensitivity
            && assume != request.assume
            && self.fit_flow.is_none()
            && (is_curved || assume.homogeneous_effects != request.assume.homogeneous_effects);
        is_rung.then(|| Request {
            assume,
            sensitivity: false,
            ..request.clone()
        })
    }
}

impl Estimator for Convex {
    fn name(&self) -> &'static str {
        "convex"
    }

    fn absorbs_fixed_effects(&self) -> bool {
        true
    }

    fn takes_crossed_clusters(&self) -> bool {
        true
    }

    fn offers(&self, feature: Feature) -> bool {
        feature == Feature::Slope && self.model == Model::Instrument
    }

    fn cost(&self, request: &Request, summary: &Summary) -> f64 {
        let (causes, interventions) = (
            request.treatments.len().max(request.mediators().len()),
            count_interventions(request, summary) as f64,
        );
        let terms = (50 * causes).min(800)
            + 2 * (request.covariates.len() + term_count(instruments_of(request).1, summary));
        let mediated = if request.mediators().is_empty() {
            0.0
        } else {
            interventions * causes as f64 * 1e-7
        };
        let learning = (2 * causes + 1) as f64 * (request.covariates.len() as f64).sqrt() * 5e-6;
        let is_constrained = request.assume.beliefs().any(|belief| {
            !matches!(
                belief,
                Belief::RankInvariance
                    | Belief::HomogeneousEffects
                    | Belief::MaxCurvature
                    | Belief::Response
                    | Belief::Tolerance
                    | Belief::DirectEffect
            )
        });
        let solves = if is_constrained {
            (interventions + 30.0) * 4e-3 * (causes * causes) as f64
        } else {
            0.0
        };
        summary.rows as f64 * ((terms * terms) as f64 * 2e-10 + mediated + learning) + solves
    }

    fn working_columns(&self, request: &Request, summary: &Summary) -> usize {
        let causes = causes_of(request).1.len();
        let is_learned = usize::from(!request.covariates.is_empty());
        // With fixed effects, the covariates' terms are written out to be absorbed.
        let absorbed =
            usize::from(!request.fixed_effects.is_empty()) * (2 * request.covariates.len() + 60);
        let first_stage = 40 * (causes - 1) + 8 * term_count(instruments_of(request).1, summary);
        USUAL_COLUMNS + first_stage + is_learned * (30 * causes + 4 * absorbed)
    }

    fn fit(&self, study: &Study, control: &Control) -> Result<Fitted> {
        let (request, mut frame) = (study.request, Frame::of(study)?);
        let learned = Learned::of(study, &mut frame, control)?;
        let line = self.straight_line(request, &frame);
        let requests: Vec<&Request> = [request].into_iter().chain(&line).collect();
        let models = |request: &Request| {
            if self.model == Model::Instrument {
                instrument::Model::stated(&request.assume).len()
            } else {
                1
            }
        };
        let mut quarters: Vec<effects::Quarters> = requests
            .iter()
            .map(|request| vec![Vec::new(); models(request)])
            .collect();
        for version in 1..learned.versions {
            control.advance(0.5 + 0.3 * version as f64 / learned.versions as f64)?;
            self.adjust(&learned, version, &mut frame, control)?;
            for (request, quarters) in requests.iter().zip(&mut quarters) {
                let models = self.formulate(study, request, &frame, control)?;
                for (solved, quarters) in effects::solve(request, &frame, &models, control)?
                    .into_iter()
                    .zip(quarters)
                {
                    quarters.push(solved.found);
                }
            }
        }
        self.adjust(&learned, 0, &mut frame, control)?;
        let formulate = |request| self.formulate(study, request, &frame, control);
        let report = |index: usize, models: &[Formulation]| {
            effects::report(
                study,
                requests[index],
                &frame,
                models,
                &quarters[index],
                control,
            )
        };
        // The textbook rung keeps a helper busy during the first stage, which is mostly serial.
        let (answer, of_line) = threads::both(
            || report(0, &formulate(request)?),
            || (line.as_ref().map(|line| report(1, &formulate(line)?))).transpose(),
        );
        let (mut findings, by_model) = answer?;
        findings.assumptions.insert(0, Assumption::StatedOfTypes);
        if request.sensitivity && by_model.len() > 1 {
            for (step, effects) in [Step::RankInvariance, Step::HomogeneousEffects]
                .into_iter()
                .zip(by_model)
            {
                let mut request = request.clone();
                request.assume.rank_invariance = step == Step::RankInvariance;
                request.assume.homogeneous_effects = step == Step::HomogeneousEffects;
                findings.ladder.push(Neighbour {
                    step,
                    request,
                    effects,
                });
            }
        }
        if let Some((line, (of_line, _))) = line.zip(of_line?) {
            let (step, effects) = (Step::StraightLine, of_line.effects);
            let request = Request {
                sensitivity: true,
                ..line
            };
            findings.ladder.retain(|rung| rung.request != request);
            findings.ladder.push(Neighbour {
                step,
                request,
                effects,
            });
        }
        Ok(Fitted::Done(findings))
    }
}
