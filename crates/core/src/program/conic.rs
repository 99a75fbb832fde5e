//! A linear objective over half-spaces and second-order cones.

use clarabel::algebra::CscMatrix;
use clarabel::solver::{DefaultSettings, DefaultSolver, IPSolver, SolverStatus, SupportedConeT};

use super::dense;
use super::rotation::Rotation;
use crate::algebra::matrix::dot;

/// The solver copes with numbers this many times too large, and errs by less than `BLUR` of the largest.
const ROOMY: f64 = 1e3;
const BLUR: f64 = 1e-6;

/// `constant + Σ factor · variable`.
#[derive(Debug, Clone, Default)]
pub struct Affine {
    pub constant: f64,
    pub terms: Vec<(usize, f64)>,
}

impl Affine {
    pub fn constant(constant: f64) -> Self {
        Self {
            constant,
            terms: Vec::new(),
        }
    }

    pub fn variable(variable: usize) -> Self {
        Self {
            constant: 0.0,
            terms: vec![(variable, 1.0)],
        }
    }

    pub fn as_variable(&self) -> Option<usize> {
        match (self.constant, &self.terms[..]) {
            (0.0, &[(variable, 1.0)]) => Some(variable),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Conic {
    /// To be minimised.
    pub objective: Vec<f64>,
    /// Each must be at least zero.
    pub half_spaces: Vec<Affine>,
    /// In each, the first entry must be at least the length of the rest.
    pub cones: Vec<Vec<Affine>>,
}

#[derive(Debug)]
pub enum Outcome {
    /// `gap` is the duality gap; `prices` has the multiplier of each half-space, then of each cone.
    Solved {
        point: Vec<f64>,
        gap: f64,
        prices: Vec<f64>,
    },
    /// The objective falls for ever along this ray.
    Unbounded {
        ray: Vec<f64>,
    },
    Infeasible,
    Failed,
}

impl Conic {
    pub fn solve(mut self) -> Outcome {
        let cones = 0..self.cones.len();
        let rotations: Vec<_> = cones
            .filter_map(|cone| Rotation::apply(&mut self, cone))
            .collect();
        let mut outcome = self.solve_to_scale();
        if let Outcome::Solved { point, .. } | Outcome::Unbounded { ray: point } = &mut outcome {
            rotations.iter().for_each(|rotation| rotation.undo(point));
        }
        outcome
    }

    /// The solver's tolerances suit numbers near 1, so huge limits are solved in their own units. Those that then
    /// prove slack are dropped, or their units would blur the small limits that do bind.
    fn solve_to_scale(&self) -> Outcome {
        let rows = self.half_spaces.iter().chain(self.cones.iter().flatten());
        let scale = rows.fold(0.0, |largest, row| row.constant.abs().max(largest));
        if scale <= ROOMY {
            return self.solve_as_it_stands();
        }
        let mut scaled = self.clone();
        let rows = scaled
            .half_spaces
            .iter_mut()
            .chain(scaled.cones.iter_mut().flatten());
        rows.for_each(|row| row.constant /= scale);
        let (point, gap, prices) = match scaled.solve_as_it_stands() {
            Outcome::Solved { point, gap, prices } => (
                point.iter().map(|x| x * scale).collect::<Vec<_>>(),
                gap * scale,
                prices,
            ),
            unsolved => return unsolved,
        };
        let reached = dot(&self.objective, &point).abs().max(1.0);
        let mut near = self.clone();
        let far = near
            .half_spaces
            .iter_mut()
            .filter(|row| row.constant > ROOMY * reached);
        if far.map(|row| *row = Affine::constant(1.0)).count() > 0
            && let Outcome::Solved { point: closer, gap: small, prices } = near.solve_to_scale()
            // Dropping limits can only widen a bound, and is kept unless it does.
            && dot(&self.objective, &closer) >= dot(&self.objective, &point) - BLUR * scale
        {
            return Outcome::Solved {
                point: closer,
                gap: small,
                prices,
            };
        }
        Outcome::Solved { point, gap, prices }
    }

    fn solve_as_it_stands(&self) -> Outcome {
        dense::solve(self).unwrap_or_else(|| self.solve_by_clarabel())
    }

    pub(super) fn solve_by_clarabel(&self) -> Outcome {
        match self.solve_with(DefaultSettings {
            verbose: false,
            ..DefaultSettings::default()
        }) {
            // Shorter steps get through most programs whose feasible set is nearly flat.
            Outcome::Failed => self.solve_with(DefaultSettings {
                verbose: false,
                max_step_fraction: 0.8,
                equilibrate_enable: false,
                static_regularization_constant: 1e-7,
                ..DefaultSettings::default()
            }),
            outcome => outcome,
        }
    }

    fn solve_with(&self, settings: DefaultSettings<f64>) -> Outcome {
        let size = self.objective.len();
        let mut by_variable = vec![Vec::new(); size];
        let mut constants = Vec::new();
        for row in self.half_spaces.iter().chain(self.cones.iter().flatten()) {
            row.terms.iter().for_each(|&(variable, factor)| {
                by_variable[variable].push((constants.len(), -factor))
            });
            constants.push(row.constant);
        }
        let mut starts = vec![0];
        by_variable
            .iter()
            .for_each(|entries| starts.push(starts[starts.len() - 1] + entries.len()));
        let (rows, factors) = by_variable.into_iter().flatten().unzip();
        let matrix = CscMatrix::new(constants.len(), size, starts, rows, factors);
        let mut cones = vec![SupportedConeT::NonnegativeConeT(self.half_spaces.len())];
        cones.extend(
            self.cones
                .iter()
                .map(|cone| SupportedConeT::SecondOrderConeT(cone.len())),
        );

        let Ok(mut solver) = DefaultSolver::new(
            &CscMatrix::zeros((size, size)),
            &self.objective,
            &matrix,
            &constants,
            &cones,
            settings,
        ) else {
            return Outcome::Failed;
        };
        solver.solve();
        let solution = solver.solution;
        match solution.status {
            SolverStatus::Solved | SolverStatus::AlmostSolved => {
                let mut prices = solution.z[..self.half_spaces.len()].to_vec();
                let mut start = prices.len();
                for cone in &self.cones {
                    prices.push(solution.z[start]);
                    start += cone.len();
                }
                Outcome::Solved {
                    gap: (solution.obj_val - solution.obj_val_dual).abs(),
                    point: solution.x,
                    prices,
                }
            }
            SolverStatus::DualInfeasible | SolverStatus::AlmostDualInfeasible => {
                Outcome::Unbounded { ray: solution.x }
            }
            SolverStatus::PrimalInfeasible | SolverStatus::AlmostPrimalInfeasible => {
                Outcome::Infeasible
            }
            _ => Outcome::Failed,
        }
    }
}
