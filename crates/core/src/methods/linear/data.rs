//! The variables of the linear regressions, with any long lists of labels absorbed.

use itertools::izip;

use crate::Result;
use crate::algebra::matrix::Matrix;
use crate::control::Control;
use crate::data::sampling::Sampling;
use crate::data::study::Study;
use crate::data::table::Values;
use crate::data::variables::Variables;
use crate::regression::covariates::Covariates;
use crate::regression::fixed_effects::Span;

/// More labels than this are absorbed, which gives the same estimates as their indicators.
const MOST_INDICATORS: usize = 200;

pub struct Data {
    pub treatments: Variables,
    pub outcome: Variables,
    /// Treatments, instruments and outcome, in that order, less what was absorbed.
    pub features: Matrix,
    /// Those that are still to be regressed out.
    pub covariates: Covariates,
    /// The absorbed terms beyond the constant: all of them, and those that a sandwich covariance pays for.
    pub absorbed: usize,
    pub absorbed_parameters: usize,
    /// How many instruments there are, when the features hold just what they predict of the treatments and
    /// outcome. That is all that two-stage least squares and the classical tests need.
    pub condensed_instruments: Option<usize>,
    pub sampling: Sampling,
}

/// How many labels these columns have between them.
pub fn labels_of(study: &Study, columns: &[String]) -> usize {
    let labels = |name: &String| match study.table.column(name).map(|column| &column.values) {
        Some(Values::Labels { labels, .. }) => labels.len(),
        _ => 0,
    };
    columns.iter().map(labels).sum()
}

impl Data {
    pub fn of(study: &Study, control: &Control) -> Result<Self> {
        let (request, sampling) = (study.request, Sampling::of(study));
        let weights = &sampling.weights;
        let treatments = Variables::of(study, &request.treatments, weights, "treatments")?;
        let outcome = Variables::outcome(study, weights)?;
        let is_condensed = labels_of(study, request.instruments()) > MOST_INDICATORS;
        let listed = if is_condensed {
            &[]
        } else {
            request.instruments()
        };
        let instruments = Variables::of(study, listed, weights, "design.instruments")?;
        let mut features =
            Matrix::stack(&[&treatments.values, &instruments.values, &outcome.values]);
        let (mut absorbed, mut absorbed_parameters, mut condensed_instruments) = (0, 0, None);
        let absorbs = is_condensed
            || !request.fixed_effects.is_empty()
            || labels_of(study, &request.covariates) > MOST_INDICATORS;
        if absorbs {
            let controls = Span::of(study, &request.covariates, &sampling, control)?;
            controls.absorb(&mut features, control)?;
            (absorbed, absorbed_parameters) = (controls.rank() - 1, controls.parameters() - 1);
            if is_condensed {
                let columns = request.covariates.iter().chain(request.instruments());
                let all = Span::of(study, columns, &sampling, control)?;
                let mut fitted = features.clone();
                all.absorb(&mut fitted, control)?;
                izip!(fitted.entries_mut(), features.entries())
                    .for_each(|(left, all)| *left = all - *left);
                let count = treatments.len();
                let (causes, response) = (
                    features.select_rows(0..count),
                    features.select_rows([count]),
                );
                features = Matrix::stack(&[&causes, &fitted, &response]);
                condensed_instruments = Some(all.rank().saturating_sub(controls.rank()));
            }
        }
        Ok(Self {
            covariates: match absorbs {
                true => Covariates::constant(weights),
                false => Covariates::linear(study, weights)?,
            },
            treatments,
            outcome,
            features,
            absorbed,
            absorbed_parameters,
            condensed_instruments,
            sampling,
        })
    }
}
