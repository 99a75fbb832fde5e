//! Least squares and two-stage least squares, with covariates as straight lines, as textbooks have them.

mod anderson_rubin;
mod data;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::{Matrix, dot};
use crate::control::Control;
use crate::data::sampling::chi_squared_tail;
use crate::data::study::Study;
use crate::data::table::Values;
use crate::regression::frame::MOST_INSTRUMENT_TERMS;
use crate::regression::partialled::Partialled;
use crate::spec::{Coefficient, Comparisons, Design, Estimand, FirstStageF};
use crate::{Error, Result};
use anderson_rubin::ReducedForm;
use data::{Data, labels_of};

/// Robust tests of the instruments need a covariance of this many estimates at most.
const MOST_JOINT_ESTIMATES: usize = 400;

/// The comparisons, and each effect as their lines see it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Linear {
    pub comparisons: Comparisons,
    pub ols_effects: Vec<f64>,
    pub two_stage_effects: Vec<f64>,
}

/// Empty for a study that linear regression does not apply to.
pub fn compare(study: &Study, control: &Control) -> Result<Linear> {
    if !applies(study)? {
        return Ok(Linear::default());
    }
    match Data::of(study, control) {
        Ok(data) => data.compare(study, control),
        // Whether such data are an error is for the method to say.
        Err(Error::Field { .. }) => Ok(Linear::default()),
        Err(error) => Err(error),
    }
}

fn applies(study: &Study) -> Result<bool> {
    let request = study.request;
    let has_mean = match request.estimand {
        Estimand::Mean { .. } | Estimand::Slope { .. } => {
            matches!(study.column(request.outcome())?.values, Values::Numbers(_))
        }
        Estimand::Probability { .. } => true,
        _ => false,
    };
    let is_small = labels_of(study, &request.treatments) <= MOST_INSTRUMENT_TERMS;
    Ok(has_mean && is_small && !matches!(request.design, Design::Graph { .. }))
}

/// Estimates whose errors are `weights · features` times `residual · features`, row by row.
struct Estimates {
    values: Vec<f64>,
    weights: Matrix,
    residual: Vec<f64>,
}

impl Estimates {
    fn new(adjusted: &Partialled, weights: Matrix, regressors: &Matrix, response: usize) -> Self {
        let values = weights.apply(adjusted.gram.row(response));
        let mut residual: Vec<f64> = regressors
            .combine(&values)
            .iter()
            .map(|part| -part)
            .collect();
        residual[response] += 1.0;
        Self {
            values,
            weights,
            residual,
        }
    }

    fn residual_variance(&self, adjusted: &Partialled) -> f64 {
        dot(&self.residual, &adjusted.gram.apply(&self.residual))
    }
}

impl Data {
    fn compare(&self, study: &Study, control: &Control) -> Result<Linear> {
        let (count, outcome) = (self.treatments.len(), self.features.rows() - 1);
        let adjusted = Partialled::of(&self.covariates, outcome + 1, control, |rows| {
            self.features.slice(rows)
        })?;
        let treatments = Matrix::identity(outcome + 1).select_rows(0..count);
        let direct = adjusted.factor(0..count);
        let instruments = adjusted.factor(count..outcome).whitener();
        let instrument_count = self.condensed_instruments.unwrap_or(instruments.rows());
        let parameters = |own: usize| adjusted.covariate_rank + self.absorbed_parameters + own;
        let left_after = |own: usize| {
            self.sampling.observations - (adjusted.covariate_rank + self.absorbed + own) as f64
        };
        if direct.rank() < count || left_after(count.max(instrument_count)) <= 0.0 {
            return Ok(Linear::default());
        }

        // Least squares, two-stage least squares, then each treatment and the outcome on the instruments.
        let mut all = vec![Estimates::new(
            &adjusted,
            direct.inverse().select_rows(0..count),
            &treatments,
            outcome,
        )];
        let first_stage = adjusted.gram.select_rows(0..count).cross(&instruments);
        let strength = first_stage.cross(&first_stage);
        let identified = Cholesky::empty(&strength, adjusted.gram.diagonal()).with(0..count);
        let is_identified = identified.rank() == count;
        if is_identified {
            all.push(Estimates::new(
                &adjusted,
                identified.inverse().times(&first_stage).times(&instruments),
                &treatments,
                outcome,
            ));
        }
        let slopes = all.len();
        if instruments.rows() > 0 {
            all.extend((0..count).chain([outcome]).map(|response| {
                Estimates::new(&adjusted, instruments.clone(), &instruments, response)
            }));
        }
        let is_joint = self.condensed_instruments.is_none()
            && instrument_count * (count + 1) <= MOST_JOINT_ESTIMATES;
        let covariance = self.covariance(
            &adjusted,
            &all[..if is_joint { all.len() } else { slopes }],
            control,
        )?;

        let errors = |fit: usize| -> Vec<f64> {
            let variances = &covariance.diagonal()[fit * count..][..count];
            variances
                .iter()
                .map(|variance| {
                    (variance.max(0.0) * self.sampling.correction(parameters(count))).sqrt()
                })
                .collect()
        };
        let mut linear = Linear {
            ols_effects: self.effects(study, &all[0].values),
            ..Linear::default()
        };
        let mut ols = self.coefficients(&all[0].values, &errors(0));
        let noise = all[0].residual_variance(&adjusted).max(0.0);
        for (treatment, coefficient) in ols.values_mut().enumerate() {
            let explained =
                all[0].values[treatment].powi(2) / all[0].weights[(treatment, treatment)];
            coefficient.robustness_value =
                Some(robustness_value(explained / noise)).filter(|value| value.is_finite());
        }
        linear.comparisons.ols = Some(ols);
        if instruments.rows() == 0 {
            return Ok(linear);
        }
        let reduced = &all[slopes..];
        let residuals = Matrix::from_rows(outcome + 1, reduced.iter().map(|fit| &fit.residual));
        let left = left_after(instrument_count);
        let joint = slopes * count..covariance.rows();
        let form = ReducedForm {
            coefficients: reduced.iter().map(|fit| fit.values.clone()).collect(),
            instruments: instrument_count,
            classical: residuals
                .times(&adjusted.gram)
                .cross(&residuals)
                .map(|moment| moment / left),
            classical_df: left,
            robust: is_joint.then(|| {
                covariance
                    .part(joint.clone(), joint)
                    .map(|v| v * self.sampling.correction(parameters(instruments.rows())))
            }),
            robust_df: self
                .sampling
                .degrees_of_freedom(parameters(instruments.rows())),
        };
        linear.comparisons.first_stage_f =
            Some(self.named((0..count).map(|treatment| first_stage_f(&form, treatment))));
        if is_identified {
            let (fit, errors) = (&all[1], errors(1));
            linear.two_stage_effects = self.effects(study, &fit.values);
            linear.comparisons.two_stage = Some(self.coefficients(&fit.values, &errors));
            if instrument_count > count {
                let left_over = instruments.apply(&adjusted.gram.apply(&fit.residual));
                let within = self.sampling.observations - self.absorbed as f64;
                let statistic =
                    within * dot(&left_over, &left_over) / fit.residual_variance(&adjusted);
                linear.comparisons.sargan_p = statistic
                    .is_finite()
                    .then(|| chi_squared_tail(statistic, instrument_count - count));
            }
            if count == 1 && errors[0] > 0.0 {
                linear.comparisons.anderson_rubin = form.anderson_rubin(
                    fit.values[0],
                    errors[0],
                    study.request.confidence,
                    self.slope_unit(0),
                );
            }
        }
        Ok(linear)
    }

    fn covariance(
        &self,
        adjusted: &Partialled,
        all: &[Estimates],
        control: &Control,
    ) -> Result<Matrix> {
        let rows = all
            .iter()
            .flat_map(|fit| fit.weights.each_row().chain([fit.residual.as_slice()]));
        let combinations = Matrix::from_rows(adjusted.gram.rows(), rows);
        let size = combinations.rows() - all.len();
        let residuals = adjusted.residuals(combinations);
        self.sampling.signed_covariance(size, control, |rows| {
            let values = residuals.of(
                &self.features.slice(rows.clone()),
                &self.covariates.block(rows.clone()),
            );
            let (mut influence, mut start) = (Matrix::empty(rows.len()), 0);
            for fit in all {
                let residual = start + fit.weights.rows();
                for weight in start..residual {
                    influence.push_product(values.row(weight), values.row(residual));
                }
                start = residual + 1;
            }
            influence
        })
    }

    fn slope_unit(&self, treatment: usize) -> f64 {
        self.outcome.list[0].unit.deviation / self.treatments.list[treatment].unit.deviation
    }

    fn named<T>(&self, values: impl Iterator<Item = T>) -> IndexMap<String, T> {
        self.treatments
            .list
            .iter()
            .map(|treatment| treatment.name())
            .zip(values)
            .collect()
    }

    fn coefficients(&self, slopes: &[f64], errors: &[f64]) -> IndexMap<String, Coefficient> {
        self.named((0..slopes.len()).map(|treatment| Coefficient {
            estimate: slopes[treatment] * self.slope_unit(treatment),
            std_error: errors[treatment] * self.slope_unit(treatment),
            robustness_value: None,
        }))
    }

    fn effects(&self, study: &Study, slopes: &[f64]) -> Vec<f64> {
        let (estimand, unit) = (&study.request.estimand, self.outcome.list[0].unit);
        if estimand.is_slope() {
            return vec![slopes[0] * self.slope_unit(0)];
        }
        let line = |at| dot(slopes, &self.treatments.point(at));
        let base = study.versus.as_ref().map(line);
        let effect = |at| match base {
            Some(base) if estimand.is_ratio() => {
                unit.to_user(line(at), false) / unit.to_user(base, false)
            }
            _ => unit.to_user(line(at) - base.unwrap_or(0.0), base.is_some()),
        };
        let effects = study.at.iter().map(effect);
        effects.take_while(|effect| effect.is_finite()).collect()
    }
}

/// From Cohen's f² of the treatment (Cinelli and Hazlett 2020): ½(√(f⁴ + 4f²) − f²), in a form that keeps its digits.
pub fn robustness_value(f_squared: f64) -> f64 {
    2.0 / (1.0 + (1.0 + 4.0 / f_squared).sqrt())
}

fn first_stage_f(form: &ReducedForm, treatment: usize) -> FirstStageF {
    let only: Vec<f64> = (0..form.coefficients.len())
        .map(|response| f64::from(response == treatment))
        .collect();
    let per_instrument = |statistic: f64| {
        Some(statistic / form.instruments as f64).filter(|f| (0.0..1e12).contains(f))
    };
    FirstStageF {
        classical: per_instrument(form.classical_statistic(&only)),
        robust: form.robust_statistic(&only).and_then(per_instrument),
    }
}
