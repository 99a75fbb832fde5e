//! An instrument's two standard models, as one program with different moments.
//!
//! The mean outcome is Σ wⱼₖ ψⱼ(treatments) φₖ(rank), and its residual is uncorrelated with products of
//! functions of the instruments and of the rank. Under rank invariance the rank is a control function (Imbens
//! and Newey 2009). With homogeneous effects φ is the constant, which is nonparametric IV (Newey and Powell
//! 2003), and for a straight line two-stage least squares.

mod curvature;
mod equations;
mod errors;
mod estimate;
mod first_stage;
mod grid;
mod ranks;
mod score;
mod terms;

use std::sync::{Arc, LazyLock, OnceLock};

use super::convex::{Curved, Formulation, SUSPICIOUS};
use crate::algebra::matrix::Matrix;
use crate::control::Control;
use crate::notes::{Assumption, Diagnostic, Findings, Setting, Warning};
use crate::program::{Misfit, Program, WEAK};
use crate::regression::first_stage::FitFlow;
use crate::regression::frame::Frame;
use crate::regression::responses;
use crate::spec::{Assumptions, Request, Response};
use crate::{Result, threads};
use curvature::Roughness;
use equations::Equations;
use errors::Errors;
use estimate::Estimator;
use first_stage::FirstStage;
use ranks::Ranks;
use terms::Terms;

pub const STRAIGHT_LINE: Response = Response::Polynomial { degree: 1 };

/// What is assumed of the hidden causes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Model {
    /// They may change the effect, but the instruments never reorder individuals' treatments.
    RankInvariance,
    /// They shift the outcome and not the effect, and individuals respond to the instruments in any way.
    HomogeneousEffects,
    /// Both: the additive control function.
    Additive,
}

impl Model {
    /// At least one of these holds.
    pub fn stated(assume: &Assumptions) -> &'static [Self] {
        match (assume.rank_invariance, assume.homogeneous_effects) {
            (false, false) => &[Self::RankInvariance, Self::HomogeneousEffects],
            (true, false) => &[Self::RankInvariance],
            (false, true) => &[Self::HomogeneousEffects],
            (true, true) => &[Self::Additive],
        }
    }
}

/// A program for each of the request's models, in the order of [`Model::stated`].
pub fn formulate(
    frame: &Frame,
    request: &Request,
    fit_flow: Option<FitFlow>,
    control: &Control,
) -> Result<Vec<Formulation>> {
    let (models, response) = (Model::stated(&request.assume), request.assume.response);
    let is_textbook = |model| model == Model::HomogeneousEffects && response == STRAIGHT_LINE;
    // The flexible first stage and the straight one, each fitted when a model first needs it.
    let stages = [OnceLock::new(), OnceLock::new()];
    let stage = |model| {
        let is_straight = is_textbook(model);
        let fit = || FirstStage::fit(frame, response, is_straight, control);
        stages[usize::from(is_straight)]
            .get_or_init(fit)
            .as_ref()
            .map_err(Clone::clone)
    };
    stage(models[0])?;
    let doses = LazyLock::new(|| match responses::stated(response) {
        Some(_) => Matrix::default(),
        None => grid::of_doses(frame),
    });
    threads::each(models.len(), |index| {
        let (model, stage) = (models[index], stage(models[index])?);
        let ranks = (model != Model::HomogeneousEffects)
            .then(|| Ranks::fit(frame, stage, fit_flow, request.seed, control))
            .transpose()?;
        let terms = Terms::new(frame, stage, ranks.as_ref(), &doses, model, response);
        of_terms(&terms, request, control)
    })
}

fn of_terms(terms: &Terms, request: &Request, control: &Control) -> Result<Formulation> {
    let (frame, assume) = (terms.frame, &request.assume);
    let equations = Equations::of(terms, control)?;
    let roughness = Roughness::of(terms, &equations);
    let pilot = estimate::pilot(&equations, &roughness);
    let is_slope = request.estimand.is_slope();
    let errors = Errors::of(terms, &equations, &pilot, is_slope, control)?;
    let estimator = Estimator::new(
        terms,
        equations,
        roughness,
        errors,
        assume,
        request.confidence,
    );
    let targets = match is_slope {
        true => vec![estimator.slope_target(terms, control)?],
        false => (frame.interventions().map(|at| estimator.target(terms, at))).collect(),
    };
    let stated = curvature::stated(frame, assume);
    let program = estimator.program(&stated);
    let mut notes = describe(terms, request, &program);
    let budget = terms.is_curved().then(|| estimator.default_budget());
    if let Some(budget) = budget {
        let budgets = curvature::in_user_units(frame, &stated, budget);
        notes.settings.push(Setting::MaxCurvature(budgets));
    }
    Ok(Formulation {
        measures_confounding: estimator.measures_confounding(),
        curved: budget.map(|budget| Curved {
            budget,
            program: Arc::new(move |budget| estimator.program(&vec![Some(budget); stated.len()])),
        }),
        program,
        targets,
        notes,
    })
}

fn describe(terms: &Terms, request: &Request, program: &Program) -> Findings {
    let mut notes = Findings::default();
    notes.assumptions.push(Assumption::InstrumentModels);
    notes
        .assumptions
        .extend(terms.is_curved().then_some(Assumption::CurvatureBudget));
    if terms.ranks.is_some_and(Ranks::has_ties) {
        notes.assumptions.push(Assumption::RanksOfTies);
    }
    if !request.covariates.is_empty() {
        notes.assumptions.push(Assumption::CovariatesLearned);
    }
    if let Some(Misfit { size, p_value }) = program.misfit {
        notes
            .diagnostics
            .push(Diagnostic::InstrumentMisfit { size, p_value });
        notes
            .warnings
            .extend((p_value < SUSPICIOUS).then_some(Warning::InstrumentsMisfit { p_value }));
    }
    let f = program.weakest_f();
    notes
        .diagnostics
        .extend((f < 1e12).then_some(Diagnostic::FirstStageStrength(f)));
    match terms.stage.fixed_by_covariates {
        Some(cause) => notes.warnings.push(Warning::CovariatesFixCause {
            column: terms.frame.causes.list[cause].column.clone(),
        }),
        None => notes
            .warnings
            .extend((f < WEAK).then_some(Warning::WeakInstruments { f })),
    }
    notes
}
