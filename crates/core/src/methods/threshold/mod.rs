//! The program for one treatment with few values (Mogstad, Santos and Torgovitsky, 2018).
//!
//! Such a treatment cannot be inverted, so a row's hidden type is known only to lie in a range of
//! ranks. Each type's response is left entirely free, which makes the bounds sharp.

mod cells;
mod groups;
mod masses;

use itertools::Itertools;
use serde_json::json;

use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::Matrix;
use crate::control::Control;
use crate::data::study::{Study, find_level, interventions_from};
use crate::data::table::{ColumnSummary, ColumnType, FEW_LEVELS};
use crate::methods::convex::Formulation;
use crate::notes::{Assumption, Diagnostic, Findings, Setting, Warning};
use crate::program::restrictions::Restrictions;
use crate::program::{Inequalities, Program};
use crate::regression::frame::{DesignKind, Frame};
use crate::spec::{Assumptions, Level, Request};
use crate::{Result, refuse};
use cells::Cells;
use groups::Groups;
use masses::Masses;

/// Past this, some group has no rows like a noticeable part of the population.
const IMBALANCE: f64 = 1e-3;

pub fn validate(request: &Request, treatment: &ColumnSummary) -> Result<()> {
    let levels = treatment.levels.as_deref().unwrap_or_default();
    let has_instruments = DesignKind::of(request)? == DesignKind::Instrument;
    if treatment.distinct > Some(FEW_LEVELS) {
        refuse!(
            "treatments",
            "column `{}` has more than {FEW_LEVELS} labels; merge some",
            treatment.name
        );
    }
    if has_instruments && treatment.kind == ColumnType::Categorical && levels.len() > 2 {
        refuse!(
            "treatments",
            "column `{}` holds labels, but an instrument must push it up or down a scale; code them as ordered numbers",
            treatment.name
        );
    }
    if request.assume.no_defiers && !has_instruments {
        refuse!("assume.no_defiers", "this needs an instrument; remove it");
    }
    for (field, at) in interventions_from(request) {
        match at.first() {
            Some((name, level)) => find_level(levels, level, &format!("{field}.{name}"))?,
            None => refuse!(
                field,
                "give `{}` one of its values: it has too few to stay at its mean",
                treatment.name
            ),
        };
    }
    Ok(())
}

pub fn formulate(frame: &Frame, study: &Study, control: &Control) -> Result<Formulation> {
    let request = study.request;
    let name = &request.treatments[0];
    let treatment = study.coded(name)?;
    let levels = treatment.levels.len();
    let groups = Groups::of(frame, levels, control)?;
    let masses = Masses::of(frame, &groups, &treatment.codes, levels, control)?;
    control.advance(0.7)?;

    let (least, greatest) = frame
        .outcome
        .row(0)
        .iter()
        .copied()
        .minmax()
        .into_option()
        .unwrap_or_default();
    let observed = [least, greatest].map(|end| frame.outcome_unit.to_user(end, false));
    let stated = request.assume.outcome_range.unwrap_or_default();
    let range = [0, 1].map(|end| stated[end].unwrap_or(observed[end]));
    let assume = Assumptions {
        outcome_range: Some(range.map(Some)),
        ..request.assume.clone()
    };
    let cells = Cells::new(&masses);
    let mut program = Program::new(
        cells.centre(),
        cells.directions(&groups),
        &cells.spread(&groups, frame.sampling.effective),
    );
    program.inequalities = Inequalities {
        on_responses: on_levels(frame, &assume, &treatment.levels),
        types: Matrix::identity(cells.count()),
        cells: cells.table(),
        all_at_once: true,
    };
    program.degrees_of_freedom = frame
        .sampling
        .degrees_of_freedom(groups.len() * frame.covariates.len())
        .min(masses.degrees_of_freedom);
    program.observations = frame.sampling.effective;

    let mut notes = describe(request, &groups, &masses, observed);
    let shares: Vec<Vec<f64>> = (0..groups.len())
        .map(|group| (0..levels).map(|level| cells.share(group, level)).collect())
        .collect();
    notes
        .diagnostics
        .push(Diagnostic::TreatmentSharesByInstrumentGroup(shares));
    notes.settings.push(Setting::OutcomeRange(range));

    let target = |at: &crate::spec::Assignment| {
        Ok(cells.target(find_level(
            &treatment.levels,
            &at[name],
            &format!("at.{name}"),
        )?))
    };
    Ok(Formulation {
        targets: study
            .at
            .iter()
            .chain(&study.versus)
            .map(target)
            .collect::<Result<_>>()?,
        program,
        measures_confounding: true,
        curved: None,
        notes,
    })
}

/// The assumptions as inequalities on the responses at each level.
fn on_levels(frame: &Frame, assume: &Assumptions, levels: &[Level]) -> Matrix {
    let place = |(index, level): (usize, &Level)| match level {
        Level::Number(number) => frame.causes.list[0].unit.to_standard(*number),
        _ => index as f64,
    };
    let places: Vec<f64> = levels.iter().enumerate().map(place).collect();
    let restrictions = Restrictions::on_levels(frame, assume, places.clone());
    let limits = restrictions
        .inequalities
        .iter()
        .map(|inequality| inequality.limit);
    let mut all = Inequalities::with_limits(
        &restrictions.on_functions(&Matrix::identity(levels.len())),
        limits,
    );

    // A stated curve says that the responses have no part outside its span.
    if let (Some(basis), Level::Number(_)) = (frame.stated_basis(assume.response), &levels[0]) {
        let span = basis.evaluate_with_constant(&Matrix::from_rows(places.len(), [&places]));
        let orthonormal = Cholesky::of(&span.cross(&span)).whitener().times(&span);
        let outside = orthonormal
            .transposed()
            .times(&orthonormal)
            .eigen()
            .1
            .select_rows(0..levels.len() - orthonormal.rows());
        let both_ways = Matrix::stack(&[&outside, &outside.clone().map(|entry| -entry)]);
        all = Matrix::stack(&[
            &all,
            &Inequalities::with_limits(&both_ways, std::iter::repeat(0.0)),
        ]);
    }
    all
}

fn describe(request: &Request, groups: &Groups, masses: &Masses, observed: [f64; 2]) -> Findings {
    let mut notes = Findings::default();
    let first_stage = json!({"type": "threshold", "groups": groups.len()});
    notes.settings.push(Setting::FirstStage(first_stage));
    if groups.len() > 1 {
        let (instruments, causes) = (request.instruments().to_vec(), request.treatments.clone());
        notes.assumptions.push(Assumption::NoDefiers {
            instruments,
            causes,
        });
        notes.warnings.push(Warning::SilentOnNonCompliers);
    }
    match (groups.is_coarse, groups.len()) {
        (true, 1) => notes.warnings.push(Warning::InstrumentsUnused),
        (true, groups) => notes
            .assumptions
            .push(Assumption::InstrumentsGrouped { groups }),
        (false, _) => {}
    }
    if request
        .assume
        .outcome_range
        .is_none_or(|ends| ends.contains(&None))
    {
        notes.assumptions.push(Assumption::ObservedRange(observed));
    }
    if !request.covariates.is_empty() {
        notes.assumptions.push(Assumption::CovariatesLearned);
    }
    if masses.imbalance > IMBALANCE {
        notes.warnings.push(Warning::CovariatesDoNotOverlap);
    }
    notes
}
