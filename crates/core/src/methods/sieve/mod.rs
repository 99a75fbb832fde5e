//! The program for continuous causes with no instrument: the mediator and confounded designs.
//!
//! The observed causes and treatments say all that can be known of the hidden type, so they stand for it. The data
//! then show only each type's baseline, and every term of the response is left for the assumptions to limit.

mod errors;
mod mediation;
mod model;
mod modifiers;

use serde_json::json;

use super::convex::{Formulation, SUSPICIOUS, types};
use crate::Result;
use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::{Matrix, add_scaled, dot};
use crate::algebra::passes;
use crate::control::Control;
use crate::notes::{Assumption, Diagnostic, Findings, Setting, Warning};
use crate::program::{Cell, Directions, Program};
use crate::regression::first_stage::{FirstStage, FitFlow};
use crate::regression::frame::{DesignKind, Frame};
use crate::spec::{Request, Response};
use errors::Errors;
use mediation::Mediation;
use model::Model;

/// The coordinates are the products' coefficients, the treatments' direct effects, the level at the covariates'
/// means, a constant 1, and the errors of averaging over the rows.
pub fn formulate(
    frame: &Frame,
    request: &Request,
    fit_flow: Option<FitFlow>,
    control: &Control,
) -> Result<Formulation> {
    let stage = FirstStage::fit(frame, fit_flow, request.seed, control)?;
    let hidden = Matrix::stack(&[&frame.instruments.values, &frame.causes.values]);
    let index = modifiers::indices(frame, &stage, &hidden, control)?;
    let model = Model::new(frame, &hidden, &index, request.assume.response, control)?;
    let (fit, means, responses) = (model.fit(), model.type_means(), &model.responses);
    let table = types::table(
        &model.products,
        &fit.coefficients,
        (1 + responses.len(), means.len()),
    );
    let mediation = (frame.design == DesignKind::Mediator)
        .then(|| Mediation::of(&model, &stage, &table, control))
        .transpose()?;
    let errors = Errors::of(&model, &fit, &table, &stage, mediation.as_ref(), control)?;

    let (level, one, averages) = (model.outcome(), model.outcome() + 1, model.outcome() + 2);
    let size = averages + errors.covariance.rows() - fit.whitener.rows();
    // Each takes the level that keeps the mean outcome where it is.
    let lifted = |coefficients: &[f64]| {
        let mut coordinates = coefficients[..level].to_vec();
        coordinates.push(-dot(&coordinates, &model.moments.means));
        coordinates.resize(size, 0.0);
        coordinates
    };
    let lift = |rows: &Matrix| Matrix::from_rows(size, rows.each_row().map(lifted));
    let (mut centre, mut slack) = (lifted(&fit.coefficients), lift(&fit.whitener));
    centre[one] = 1.0;
    let root = Cholesky::of(&errors.covariance).root();
    let noise = Matrix::from_rows(
        size,
        root.each_row().map(|error| {
            let mut direction = slack.combine(error);
            add_scaled(&mut direction[averages..], 1.0, &error[slack.rows()..]);
            direction
        }),
    );
    slack.push(Matrix::from_fn(1, size, |_, at| f64::from(at == level)).row(0));
    let directions = Directions {
        noise,
        seen: Matrix::empty(size),
        unseen: Matrix::empty(size),
        slack,
        null: lift(&fit.null),
        direct: lift(&fit.direct),
    };
    let mut program = Program::diagonalised(centre, directions, &spread(&model, size, control)?);
    program.degrees_of_freedom = errors.degrees_of_freedom;
    program.observations = frame.sampling.effective;

    let mut cells = types::cells(&model.products, one, responses.len());
    let shifts = [(level, 0)]
        .into_iter()
        .chain((averages..).zip(0..errors.averages));
    cells.extend(shifts.map(|(coordinate, response)| Cell {
        coordinate,
        response,
        feature: 0,
    }));
    let target = |(intervention, point): (usize, &Vec<f64>)| {
        let set = || responses.evaluate_with_constant(&Matrix::from_points(point.len(), &[point]));
        let on_table = match &mediation {
            Some(mediation) => mediation.weights(intervention).clone(),
            None => set().times(&Matrix::from_rows(means.len(), [&means])),
        };
        let mut weights = vec![0.0; size];
        for cell in cells.iter().filter(|cell| cell.coordinate != one) {
            weights[cell.coordinate] = on_table[(cell.response, cell.feature)];
        }
        if mediation.is_some() {
            weights[averages + errors.averages + intervention] = 1.0;
            weights[model.products.len()..level].copy_from_slice(point);
        }
        weights
    };
    let targets = frame.interventions().enumerate().map(target).collect();
    // The last type is the average one, so that the effect itself has the shape whatever the far types do.
    program.inequalities = types::inequalities(frame, &request.assume, responses, cells, || {
        let points = types::central(&hidden, frame.weights());
        let mut types = model
            .features_at(&points, &Matrix::zeros(index.rows(), points.columns()))
            .transposed();
        types.push(&means);
        types
    });
    Ok(Formulation {
        program,
        targets,
        measures_confounding: true,
        curved: None,
        notes: describe(request, &model, &stage),
    })
}

fn spread(model: &Model, size: usize, control: &Control) -> Result<Matrix> {
    let responses = passes::gram(
        model.frame.weights(),
        model.responses.len() + 1,
        control,
        |rows| model.responses_of(rows),
    )?;
    // A feature that is not among the baseline's terms, or that the covariates fix, is no part of the type.
    let place = |feature| {
        model
            .in_baseline(feature)
            .filter(|&at| model.moments.factor([at]).rank() > 0)
    };
    let places: Vec<_> = (0..model.type_means().len()).map(place).collect();
    let of_types = |a: usize, b: usize| {
        places[a]
            .zip(places[b])
            .map_or(0.0, |at| model.moments.gram[at])
    };
    Ok(types::spread(
        &model.products,
        size,
        |a, b| responses[(a, b)],
        of_types,
    ))
}

fn describe(request: &Request, model: &Model, stage: &FirstStage) -> Findings {
    let has_mediators = model.frame.design == DesignKind::Mediator;
    let assumptions = [
        (request.assume.response == Response::Auto {}).then_some(Assumption::SmoothResponse),
        has_mediators.then_some(Assumption::RankInvariance),
        Some(Assumption::TypesDifferSmoothly),
        (!request.covariates.is_empty()).then_some(Assumption::CovariatesLearned),
    ];
    let mut notes = Findings {
        assumptions: assumptions.into_iter().flatten().collect(),
        settings: vec![Setting::Terms(model.products.len())],
        ..Findings::default()
    };
    if has_mediators {
        let (first_stage, p_value) = (
            json!({"type": stage.name(), "level": stage.location.level()}),
            stage.independence_p,
        );
        notes.settings.push(Setting::FirstStage(first_stage));
        notes
            .diagnostics
            .push(Diagnostic::NoiseIndependenceP(p_value));
        notes.warnings.extend(
            (p_value < SUSPICIOUS).then_some(Warning::NoiseDependsOnInstruments { p_value }),
        );
    }
    notes
}
