//! The synthetic models of Padh et al. (2023), Appendix D.2, with their exact dose-response curves.

use rand::RngExt;
use rand_distr::StandardNormal;

use crate::data::table::{Column, Table};
use crate::random::stream;
use crate::spec::{Design, Request};

/// A model with a known causal effect.
#[derive(Debug, Clone, Copy)]
pub struct Scenario {
    /// As the `simulate` command takes it.
    pub name: &'static str,
    /// The number of treatments, and of instruments or mediators.
    pub dimension: usize,
    strength: f64,
    confounding: f64,
    mechanism: Mechanism,
}

#[derive(Debug, Clone, Copy)]
enum Mechanism {
    /// X = strength·Z + confounding·C + noise; the function gives Y's mean from X and ΣC.
    Instrumented(fn(&[f64], f64) -> f64),
    /// X = U + noise; M = strength·X + confounding·C − noise; C and U leak into Y's slope.
    Mediated { leak: f64 },
}

const fn instrumented(
    name: &'static str,
    dimension: usize,
    strength: f64,
    confounding: f64,
    outcome: fn(&[f64], f64) -> f64,
) -> Scenario {
    Scenario {
        name,
        dimension,
        strength,
        confounding,
        mechanism: Mechanism::Instrumented(outcome),
    }
}

const fn mediated(name: &'static str, strength: f64, confounding: f64, leak: f64) -> Scenario {
    Scenario {
        name,
        dimension: 2,
        strength,
        confounding,
        mechanism: Mechanism::Mediated { leak },
    }
}

/// "Weak" and "strong" in a name describe the confounding.
#[rustfmt::skip]
pub const SCENARIOS: [Scenario; 10] = [
    instrumented("iv-lin-1d-weak-add", 1, 3.0, 0.5, |x, c| x[0] - 6.0 * c),
    instrumented("iv-quad-1d-strong", 1, 0.5, 3.0, |x, c| 0.3 * x[0] * x[0] - 1.5 * x[0] * c),
    instrumented("iv-quad-1d-weak", 1, 3.0, 0.5, |x, c| 0.3 * x[0] * x[0] - 1.5 * x[0] * c),
    instrumented("iv-lin-2d-strong", 2, 0.5, 2.0, |x, c| (x[0] + x[1]) * (1.0 - 3.0 * c)),
    instrumented("iv-lin-2d-weak", 2, 2.0, 1.0, |x, c| 5.0 * x[0] + 6.0 * x[1] - x[0] * c),
    instrumented("iv-quad-2d-strong-add", 2, 1.0, 2.0, |x, c| 2.0 * (x[0] * x[0] + x[1] * x[1]) - c),
    instrumented("iv-quad-2d-weak", 2, 2.0, 1.0, |x, c| 5.0 * x[0] * x[0] + 6.0 * x[1] * x[1] - (x[0] + x[1]) * c),
    instrumented("iv-quad-3d-weak", 3, 2.0, 1.0, |x, c| 2.0 * (x[0] * x[0] + x[1] * x[1] + x[2]) - 0.3 * (x[1] + x[2]) * c),
    mediated("lm-lin1-2d", 1.0, 3.0, 1.0),
    mediated("lm-lin2-2d", 3.0, 1.0, 0.3),
];

impl Scenario {
    /// `None` if there is no scenario of this name.
    pub fn named(name: &str) -> Option<Self> {
        SCENARIOS.into_iter().find(|scenario| scenario.name == name)
    }

    fn names(&self, letter: char) -> Vec<String> {
        (1..=self.dimension)
            .map(|index| format!("{letter}{index}"))
            .collect()
    }

    /// Columns `z1…, x1…, y` for an instrument, and `x1…, m1…, y` for a mediator.
    pub fn sample(&self, rows: usize, seed: u64) -> Table {
        let letters = match self.mechanism {
            Mechanism::Instrumented(_) => ['z', 'x'],
            Mechanism::Mediated { .. } => ['x', 'm'],
        };
        let mut rng = stream(seed, "simulate", &[]);
        let mut normal = || -> f64 { rng.sample(StandardNormal) };
        let d = self.dimension;
        let mut columns = vec![Vec::with_capacity(rows); 2 * d + 1];
        let mut row = vec![0.0; 2 * d + 1];
        for _ in 0..rows {
            let mut hidden = 0.0;
            for j in 0..d {
                let (source, confounder) = (normal(), normal());
                row[j] = source;
                hidden += confounder;
                if let Mechanism::Mediated { .. } = self.mechanism {
                    row[j] += normal();
                    hidden += source;
                }
                row[d + j] = self.strength * row[j] + self.confounding * confounder + normal();
            }
            let causes = &row[d..2 * d];
            row[2 * d] = normal()
                + match self.mechanism {
                    Mechanism::Instrumented(outcome) => outcome(causes, hidden),
                    Mechanism::Mediated { leak } => {
                        2.0 * causes[0] + causes[1] - leak * (causes[0] + causes[1]) * hidden
                    }
                };
            columns
                .iter_mut()
                .zip(&row)
                .for_each(|(column, &value)| column.push(value));
        }
        let names = letters
            .into_iter()
            .flat_map(|letter| self.names(letter))
            .chain(["y".into()]);
        Table {
            columns: names
                .zip(columns)
                .map(|(name, values)| Column::numbers(name, values))
                .collect(),
        }
    }

    /// The mean outcome when the treatments are set to `x`.
    pub fn truth(&self, x: &[f64]) -> f64 {
        match self.mechanism {
            // Every outcome is linear in a centred confounder.
            Mechanism::Instrumented(outcome) => outcome(x, 0.0),
            Mechanism::Mediated { leak } => {
                self.strength * (2.0 * x[0] + x[1])
                    - self.dimension as f64 * leak * self.confounding
            }
        }
    }

    /// The default job on this scenario's columns.
    pub fn request(&self) -> Request {
        let design = match self.mechanism {
            Mechanism::Instrumented(_) => Design::Instrument {
                instruments: self.names('z'),
            },
            Mechanism::Mediated { .. } => Design::Mediator {
                mediators: self.names('m'),
            },
        };
        Request::new(design, self.names('x'), "y")
    }
}
