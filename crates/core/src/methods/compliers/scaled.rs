//! A variable as a share of its range, so that one with two values is exactly 0 or 1.

use crate::data::study::{Study, count_distinct, find_level};
use crate::data::table::Values;
use crate::data::variables::Variables;
use crate::spec::{Estimand, Level};
use crate::{Result, refuse};

pub struct Scaled {
    pub values: Vec<f64>,
    pub least: f64,
    pub range: f64,
    pub is_two_valued: bool,
    labels: Option<Vec<Level>>,
}

impl Scaled {
    /// Labels count as their places in order. Refuses a constant, naming `field`.
    pub fn of(study: &Study, name: &str, field: &str) -> Result<Self> {
        let scaled = match &study.column(name)?.values {
            Values::Numbers(numbers) => Self::of_numbers(numbers.clone(), None),
            Values::Labels { .. } => {
                let coded = study.coded(name)?;
                Self::of_numbers(
                    coded.codes.into_iter().map(f64::from).collect(),
                    Some(coded.levels),
                )
            }
        };
        if scaled.range == 0.0 {
            refuse!(
                field,
                "column `{name}` is constant in the {} rows that the job can use",
                study.rows()
            );
        }
        Ok(scaled)
    }

    /// The outcome, or for a probability the indicator of its value.
    pub fn outcome(study: &Study, weights: &[f64]) -> Result<Self> {
        if !matches!(study.request.estimand, Estimand::Probability { .. }) {
            return Self::of(study, study.request.outcome(), "outcome");
        }
        let indicator = Variables::outcome(study, weights)?
            .values
            .map(|standard| f64::from(standard > 0.0));
        Ok(Self::of_numbers(indicator.entries().to_vec(), None))
    }

    fn of_numbers(mut values: Vec<f64>, labels: Option<Vec<Level>>) -> Self {
        let least = values.iter().copied().fold(f64::INFINITY, f64::min);
        let range = values.iter().copied().fold(least, f64::max) - least;
        let is_two_valued = count_distinct(&values, 3) == 2;
        values
            .iter_mut()
            .for_each(|value| *value = (*value - least) / range);
        Self {
            values,
            least,
            range,
            is_two_valued,
            labels,
        }
    }

    pub fn is_numeric(&self) -> bool {
        self.labels.is_none()
    }

    pub fn position(&self, level: &Level, field: &str) -> Result<f64> {
        let number = match &self.labels {
            Some(labels) => find_level(labels, level, field)? as f64,
            None => level.number().unwrap_or(self.least),
        };
        Ok((number - self.least) / self.range)
    }
}
