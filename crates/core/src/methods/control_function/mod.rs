//! The program for continuous causes: each type's coefficients are linear in features of the type.

mod beliefs;
mod estimate;
mod first_stage_error;
mod heaps;
mod influence;
mod layout;
mod modifiers;
mod notes;
mod order;
mod rival;
mod selection;
mod targets;
mod terms;

use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::{Matrix, dot, norm};
use crate::control::Control;
use crate::data::sampling::wald_tail;
use crate::methods::convex::Formulation;
use crate::program::restrictions::Restrictions;
use crate::program::{Inequalities, Misfit, Program, Strength};
use crate::regression::first_stage::FirstStage;
use crate::regression::frame::{DesignKind, Frame};
use crate::spec::{FirstStageKind, Request};
use crate::{Result, refuse};
use estimate::Estimate;
use influence::Errors;
use layout::Layout;
use selection::Model;
use targets::Mediation;

pub fn formulate(
    frame: &Frame,
    request: &Request,
    kind: Option<FirstStageKind>,
    fit_flow: Option<crate::regression::first_stage::FitFlow>,
    control: &Control,
) -> Result<Formulation> {
    let assume = &request.assume;
    let is_heaped = frame.design == DesignKind::Instrument && heaps::has_heaps(frame);
    let stage = match (is_heaped, kind) {
        (true, Some(FirstStageKind::Flow)) => refuse!(
            "method.first_stage",
            "a treatment piles up on some values, so no flow can invert it; remove the setting"
        ),
        (true, _) => FirstStage::location_only(frame, control)?,
        (false, _) => FirstStage::fit(frame, kind, fit_flow, request.seed, control)?,
    };
    control.advance(0.2)?;
    // Without an instrument, instruments and causes together say all that the noise does, and carry no error.
    let observed;
    let hidden = match frame.design {
        DesignKind::Instrument => &stage.noise,
        DesignKind::Mediator | DesignKind::Confounded => {
            observed = Matrix::stack(&[&frame.instruments.values, &frame.causes.values]);
            &observed
        }
    };
    let index = if is_heaped {
        Matrix::empty(frame.rows())
    } else {
        modifiers::indices(frame, &stage, hidden, control)?
    };
    let model = Model::select(
        frame,
        &stage,
        (hidden, &index),
        assume.response,
        is_heaped,
        control,
    )?;
    let estimate = Estimate::of(&model);
    control.advance(0.5)?;

    let mediation = (frame.design == DesignKind::Mediator)
        .then(|| Mediation::of(&model, &stage, &estimate.table(&model), control))
        .transpose()?;
    let has_spread =
        model.identifiable < model.terms.responses.len() || assume.max_confounding.is_some();
    let errors = Errors::of(
        &model,
        &estimate,
        &stage,
        mediation.as_ref(),
        has_spread || assume.outcome_range.is_some(),
        control,
    )?;
    control.advance(0.8)?;

    let layout = Layout::new(&model, &errors);
    let spread = if has_spread {
        layout.padded(&beliefs::spread(&model, control)?)
    } else {
        Matrix::empty(layout.len())
    };
    let (centre, directions) = (
        layout.centre(&estimate),
        layout.directions(&estimate, &errors),
    );

    let mut program = if has_spread {
        Program::diagonalised(centre, directions, &spread)
    } else {
        Program::new(centre, directions, &spread)
    };
    let restrictions = Restrictions::of(frame, assume);
    if !restrictions.inequalities.is_empty() {
        let on_responses = restrictions.on_functions(
            &model
                .terms
                .responses
                .evaluate_with_constant(&restrictions.points),
        );
        program.inequalities = Inequalities {
            on_responses: Inequalities::with_limits(
                &on_responses,
                restrictions
                    .inequalities
                    .iter()
                    .map(|inequality| inequality.limit),
            ),
            types: beliefs::types(&model),
            cells: layout.cells(),
            all_at_once: false,
        };
    }
    let spare = stage
        .location
        .signal
        .columns()
        .saturating_sub(frame.causes.len());
    program.strength = Strength {
        coordinates: layout.strength.clone().collect(),
        instruments: spare as f64 + 1.0,
    };
    program.degrees_of_freedom = frame
        .sampling
        .degrees_of_freedom(estimate.whitener.rows() + model.adjusted.covariate_rank);
    program.observations = frame.sampling.effective;
    program.misfit = misfit(&estimate, &errors, program.degrees_of_freedom);

    let disagreements = rival::disagreements(&model, &estimate, &stage, assume.response, control)?;
    let target = |(index, point): (usize, &Vec<f64>)| match &mediation {
        Some(mediation) => layout.mediated_target(mediation.weights(index), index, point),
        None => {
            let mut weights = layout.target(&targets::set_causes(&model, point));
            weights[layout.rival()] = disagreements.get(index).copied().unwrap_or(0.0);
            weights
        }
    };
    Ok(Formulation {
        targets: frame.interventions().enumerate().map(target).collect(),
        notes: notes::describe(request, &model, &stage, &program),
        measures_confounding: has_spread,
        program,
    })
}

/// Whether the instruments still explain the outcome once treatments and noise are known.
fn misfit(estimate: &Estimate, errors: &Errors, degrees_of_freedom: f64) -> Option<Misfit> {
    let covariance = errors
        .covariance
        .part(errors.tests.clone(), errors.tests.clone());
    let whitened = Cholesky::of(&covariance).whiten(&estimate.misfits);
    (!whitened.is_empty()).then(|| Misfit {
        size: norm(&estimate.misfits),
        p_value: wald_tail(
            dot(&whitened, &whitened),
            whitened.len(),
            degrees_of_freedom,
        ),
    })
}
