//! The estimand as a payoff for each individual, scaled to lie between -1 and 1.

use itertools::Itertools;

use crate::data::study::find_level;
use crate::spec::{Estimand, Level, Request};
use crate::{Result, refuse};

#[derive(Debug, Clone)]
pub struct Target {
    /// For each level of the outcome, from 0 to 1.
    scores: Vec<f64>,
    form: Form,
    /// What a score of 0 stands for, and how much more a score of 1 does.
    least: f64,
    unit: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Form {
    Single,
    Contrast,
    Benefit,
}

/// A constant, plus the mean of a score of the outcome under `at`, plus that of another under `versus`.
pub struct Separable {
    pub constant: f64,
    pub scores: [Option<Vec<f64>>; 2],
}

impl Target {
    /// `levels` are the outcome's.
    pub fn new(request: &Request, levels: &[Level]) -> Result<Self> {
        if let [only] = levels {
            refuse!(
                "outcome",
                "it is {only} in every row used, so the data do not show what else it could be"
            );
        }
        let form = match (&request.estimand, &request.versus) {
            (Estimand::Benefit { .. }, _) => Form::Benefit,
            (_, Some(_)) => Form::Contrast,
            (_, None) => Form::Single,
        };
        let (scores, least, unit) = match &request.estimand {
            Estimand::Probability { value, .. } | Estimand::Benefit { value } => {
                let wanted = find_level(levels, value, "estimand.value")?;
                let scores = (0..levels.len()).map(|level| f64::from(level == wanted));
                (scores.collect(), 0.0, 1.0)
            }
            _ => {
                let values = levels.iter().filter_map(Level::number).collect_vec();
                let (least, span) = (values[0], values[values.len() - 1] - values[0]);
                let score = |value| (value - least) / span;
                (values.iter().map(score).collect(), least, span)
            }
        };
        Ok(Self {
            least,
            scores,
            form,
            unit,
        })
    }

    /// The payoff of someone whose outcome has the first level under `at` and the second under `versus`.
    pub fn payoff(&self, at: usize, versus: usize) -> f64 {
        let (at, versus) = (self.scores[at], self.scores[versus]);
        match self.form {
            Form::Single => at,
            Form::Contrast => at - versus,
            Form::Benefit => at * (1.0 - versus),
        }
    }

    /// Lower bounds on `sign` times the mean payoff that need only the outcome's law under each
    /// intervention: the payoff itself, or for a benefit Fréchet's bounds.
    pub fn separable(&self, sign: f64) -> Vec<Separable> {
        let term = |constant, factors: [f64; 2]| Separable {
            constant,
            scores: factors.map(|factor| {
                (factor != 0.0).then(|| self.scores.iter().map(|score| factor * score).collect())
            }),
        };
        match self.form {
            Form::Single => vec![term(0.0, [sign, 0.0])],
            Form::Benefit if sign < 0.0 => vec![term(0.0, [-1.0, 0.0]), term(-1.0, [0.0, 1.0])],
            Form::Contrast | Form::Benefit => vec![term(0.0, [sign, -sign])],
        }
    }

    /// The least and greatest payoff.
    pub fn range(&self) -> (f64, f64) {
        (-f64::from(self.form == Form::Contrast), 1.0)
    }

    /// A mean payoff in the outcome's units.
    pub fn effect(&self, payoff: f64) -> f64 {
        let origin = if self.form == Form::Single {
            self.least
        } else {
            0.0
        };
        self.unit * payoff + origin
    }

    pub fn outcome_range(&self) -> (f64, f64) {
        (self.least, self.least + self.unit)
    }
}
