//! Columns in standard units, and the way back to the user's.

use serde::{Deserialize, Serialize};

use crate::algebra::matrix::{Matrix, dot};
use crate::data::study::{Study, count_distinct, find_level};
use crate::data::table::{Values, find_name};
use crate::spec::{Assignment, Estimand, Level};
use crate::{Result, refuse};

/// A value in the user's units is `mean + deviation * standard`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Unit {
    pub mean: f64,
    pub deviation: f64,
}

impl Unit {
    /// Standardises `values` in place. A constant becomes 0, with a deviation of 0.
    pub fn standardise(values: &mut [f64], weights: &[f64]) -> Self {
        if values.iter().all(|value| *value == values[0]) {
            let mean = values[0];
            values.fill(0.0);
            return Self {
                mean,
                deviation: 0.0,
            };
        }
        let mean = dot(values, weights);
        // Dividing by the largest first keeps the squares from overflowing or vanishing.
        let largest = values.iter().fold(0.0, |largest, value| {
            f64::max(largest, (value - mean).abs())
        });
        values
            .iter_mut()
            .for_each(|value| *value = (*value - mean) / largest);
        let spread = values
            .iter()
            .zip(weights)
            .map(|(value, share)| value * value * share)
            .sum::<f64>()
            .sqrt();
        values.iter_mut().for_each(|value| *value /= spread);
        Self {
            mean,
            deviation: largest * spread,
        }
    }

    pub fn to_standard(self, value: f64) -> f64 {
        (value - self.mean) / self.deviation
    }

    /// A level of the variable, or with `is_contrast` a difference of two, in the user's units.
    pub fn to_user(self, standard: f64, is_contrast: bool) -> f64 {
        self.deviation * standard + if is_contrast { 0.0 } else { self.mean }
    }
}

/// A numeric column, or the indicator of one label.
#[derive(Debug, Clone)]
pub struct Variable {
    pub column: String,
    pub label: Option<Level>,
    pub unit: Unit,
}

impl Variable {
    pub fn name(&self) -> String {
        match &self.label {
            Some(label) => format!("{}={label}", self.column),
            None => self.column.clone(),
        }
    }
}

/// Some columns, standardised. A column of labels gives an indicator for each label but the first.
#[derive(Debug, Clone)]
pub struct Variables {
    pub list: Vec<Variable>,
    pub values: Matrix,
}

impl Variables {
    /// Refuses a column that is constant in the rows used, naming `field`.
    pub fn of(study: &Study, columns: &[String], weights: &[f64], field: &str) -> Result<Self> {
        let mut variables = Self {
            list: Vec::new(),
            values: Matrix::empty(study.rows()),
        };
        for column in columns {
            let before = variables.len();
            match &study.column(column)?.values {
                Values::Numbers(numbers) => variables.push(column, None, numbers.clone(), weights),
                Values::Labels { .. } => {
                    let coded = study.coded(column)?;
                    for (code, level) in coded.levels.into_iter().enumerate().skip(1) {
                        let indicator = coded
                            .codes
                            .iter()
                            .map(|&own| f64::from(own as usize == code))
                            .collect();
                        variables.push(column, Some(level), indicator, weights);
                    }
                }
            }
            if !variables.list[before..]
                .iter()
                .any(|variable| variable.unit.deviation > 0.0)
            {
                refuse!(
                    field,
                    "column `{column}` is constant in the {} rows that the job can use",
                    study.rows()
                );
            }
        }
        Ok(variables)
    }

    /// The outcome, or for a probability the indicator of its value.
    pub fn outcome(study: &Study, weights: &[f64]) -> Result<Self> {
        let column = study.request.outcome();
        let Estimand::Probability { value, .. } = &study.request.estimand else {
            return Self::of(study, &[column.into()], weights, "outcome");
        };
        let coded = study.coded(column)?;
        let wanted = find_level(&coded.levels, value, "estimand.value")?;
        if coded.codes.iter().all(|&code| code as usize == wanted)
            || !coded.codes.contains(&(wanted as u32))
        {
            refuse!(
                "outcome",
                "column `{column}` is `{value}` in all or none of the {} rows that the job can use",
                study.rows()
            );
        }
        let mut outcome = Self {
            list: Vec::new(),
            values: Matrix::empty(study.rows()),
        };
        let indicator = coded
            .codes
            .iter()
            .map(|&code| f64::from(code as usize == wanted))
            .collect();
        outcome.push(column, Some(value.clone()), indicator, weights);
        Ok(outcome)
    }

    fn push(&mut self, column: &str, label: Option<Level>, mut values: Vec<f64>, weights: &[f64]) {
        let unit = Unit::standardise(&mut values, weights);
        self.values.push(&values);
        self.list.push(Variable {
            column: column.into(),
            label,
            unit,
        });
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// How many values a variable takes, counting no further than `most`.
    pub fn distinct(&self, variable: usize, most: usize) -> usize {
        count_distinct(self.values.row(variable), most)
    }

    /// One number for each row, equal for rows that agree on every variable and almost surely for no others.
    pub fn combinations(&self) -> Vec<f64> {
        let weights: Vec<f64> = (0..self.len())
            .map(|variable| (variable as f64 + 2.0).ln().sin())
            .collect();
        self.values.combine(&weights)
    }

    /// The first variable that comes from the named column.
    pub fn position(&self, column: &str) -> Option<usize> {
        find_name(
            self.list.iter().map(|variable| variable.column.as_str()),
            column,
        )
    }

    /// An intervention that names every one of these columns, in standard units.
    pub fn point(&self, at: &Assignment) -> Vec<f64> {
        let standard = |variable: &Variable| {
            let level = &at[&variable.column];
            let value = match &variable.label {
                Some(label) => f64::from(label == level),
                None => level.number().unwrap_or(variable.unit.mean),
            };
            variable.unit.to_standard(value)
        };
        self.list.iter().map(standard).collect()
    }
}
