//! What every score of one job starts from.

use crate::control::Control;
use crate::data::sampling::Sampling;
use crate::data::study::{Study, find_level};
use crate::data::table::MISSING_LABEL;
use crate::regression::crossfit::Crossfit;
use crate::spec::Estimand;
use crate::{Result, refuse, threads};

pub struct Data<'a> {
    pub study: &'a Study<'a>,
    pub control: &'a Control,
    pub sampling: Sampling,
    pub learners: Crossfit,
    /// NaN where it is missing, if the request keeps such rows.
    pub outcome: Vec<f64>,
    pub observed_range: [f64; 2],
    pub is_two_valued: bool,
    /// Where a mean that the data do not show may lie: as stated, or else as observed.
    pub range: [f64; 2],
    /// Where every mean must lie: as stated, or between an outcome's only two values.
    pub certain_range: [f64; 2],
}

impl<'a> Data<'a> {
    /// `whole` is the least and greatest number in the outcome's column.
    pub fn of(study: &'a Study, whole: [Option<f64>; 2], control: &'a Control) -> Result<Self> {
        let request = study.request;
        let (outcome, observed_range) = match &request.estimand {
            Estimand::Probability { value, .. } => {
                let coded = study.coded(request.outcome())?;
                let wanted = find_level(&coded.levels, value, "estimand.value").ok();
                let is_wanted = |&code: &u32| match code {
                    MISSING_LABEL => f64::NAN,
                    code => f64::from(Some(code as usize) == wanted),
                };
                (coded.codes.iter().map(is_wanted).collect(), [0.0, 1.0])
            }
            _ => (
                study.numbers(request.outcome())?.to_vec(),
                whole.map(|end| end.unwrap_or(0.0)),
            ),
        };
        if observed_range[0] == observed_range[1] {
            refuse!(
                "outcome",
                "column `{}` is constant, so it carries no information",
                request.outcome()
            );
        }
        let is_two_valued = outcome
            .iter()
            .all(|y| y.is_nan() || observed_range.contains(y));
        let or = |otherwise| request.assume.outcome_range_or(otherwise);
        Ok(Self {
            sampling: Sampling::of(study),
            learners: Crossfit::new(study, &request.covariates, control)?,
            range: or(observed_range),
            certain_range: or(if is_two_valued {
                observed_range
            } else {
                [f64::NEG_INFINITY, f64::INFINITY]
            }),
            study,
            control,
            outcome,
            observed_range,
            is_two_valued,
        })
    }

    /// Does some work for each version of the learners.
    pub fn each_version<T: Send + Sync>(
        &self,
        work: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        threads::each(self.learners.versions(), work)
    }
}
