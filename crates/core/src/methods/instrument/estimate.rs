//! From the moments to a program.
//!
//! The free regressors are solved for exactly. The limited ones get a ridge that the budget itself sets, which
//! gives every target the linear estimator of least worst-case squared error. What the ridge may have shrunk away
//! becomes a ball of models around the estimate: the worst-case bias of Armstrong and Kolesár (2018).

use std::ops::Range;

use itertools::{Itertools, izip};

use super::curvature::{Budget, MARGIN, Roughness};
use super::equations::Equations;
use super::errors::Errors;
use super::terms::Terms;
use crate::Result;
use crate::algebra::cholesky::Cholesky;
use crate::algebra::critical::chi_squared_point;
use crate::algebra::matrix::{Matrix, add_scaled, dot, norm};
use crate::algebra::passes;
use crate::control::Control;
use crate::data::sampling::wald_tail;
use crate::methods::convex::types::{self, LEAST_NOISE, products};
use crate::program::{Directions, Inequalities, Misfit, Program, REJECTION_SHARE};
use crate::spec::Assumptions;

/// The data see a direction if its whole budget moves the moments by this many squared standard errors.
const SEEN: f64 = 1e-8;
/// The default budget is at least what the instruments show at the usual 5% level.
const SHOWN: f64 = 0.05;
/// Budgets from 2⁻¹⁰ to 2¹⁰ standard units are tried in looking for the least that fits.
const OCTAVES: i32 = 10;

/// The moments that the free regressors leave to the limited ones, whitened.
struct Reduced {
    /// From the moments to the free regressors that they identify.
    on_free: Matrix,
    unidentified: Vec<usize>,
    /// From the moments to the reduced ones.
    reduce: Matrix,
    /// Each limited regressor's reduced moments.
    limited: Matrix,
}

impl Reduced {
    /// `variances` weigh the moments.
    fn of(equations: &Equations, variances: &[f64]) -> Self {
        let [exact, others, ..] = equations.groups.clone();
        let (free, moments) = (0..equations.free, &equations.moments);
        let square = moments.part(free.clone(), exact.clone());
        let normal = square.cross(&square);
        let factor = Cholesky::empty(&normal, vec![1.0; free.len()]).with(free.clone());
        let mut on_free = Matrix::zeros(free.len(), equations.len());
        on_free.add_times((0, 0), &factor.inverse(), &square);
        let explained = moments
            .part(free.clone(), others.clone())
            .transposed()
            .times(&on_free);
        let left = Matrix::identity(equations.len())
            .select_rows(others)
            .plus(-1.0, &explained);
        let reduce = Cholesky::of(&left.to_weighted(variances).cross(&left))
            .whitener()
            .times(&left);
        Self {
            unidentified: free
                .filter(|column| !factor.kept().contains(column))
                .collect(),
            limited: moments
                .select_rows(equations.free..equations.regressors)
                .cross(&reduce),
            on_free,
            reduce,
        }
    }

    /// From the moments to every regressor's coefficient, when the limited ones lie within these axes.
    fn gain(&self, equations: &Equations, axes: &Matrix) -> Matrix {
        let seen = axes.times(&self.limited);
        let ridge = seen.cross(&seen).plus(1.0, &Matrix::identity(axes.rows()));
        let inverse = Cholesky::empty(&ridge, vec![0.0; axes.rows()])
            .with(0..axes.rows())
            .inverse();
        let of_limited = axes
            .transposed()
            .times(&inverse)
            .times(&seen)
            .times(&self.reduce);
        let imitation = self.on_free.cross(
            &equations
                .moments
                .select_rows(equations.free..equations.regressors),
        );
        Matrix::stack(&[
            &self
                .on_free
                .clone()
                .plus(-1.0, &imitation.times(&of_limited)),
            &of_limited,
        ])
    }

    /// The least of (misfit in squared standard errors + share of the budget squared) over all models.
    fn criterion(&self, equations: &Equations, axes: &Matrix) -> f64 {
        let seen = self.limited.transposed().cross(axes);
        let spread = seen.cross(&seen).plus(1.0, &Matrix::identity(seen.rows()));
        let factor = Cholesky::empty(&spread, vec![0.0; seen.rows()]).with(0..seen.rows());
        norm(
            &factor.whiten(
                &self
                    .reduce
                    .apply(equations.moments.row(equations.regressors)),
            ),
        )
        .powi(2)
    }
}

/// A first estimate of the coefficients, taking the noise to be that of the observed curve.
pub fn pilot(equations: &Equations, roughness: &Roughness) -> Vec<f64> {
    let variance =
        roughness.residual_variance.max(LEAST_NOISE * LEAST_NOISE) / equations.effective_rows;
    let reduced = Reduced::of(equations, &vec![variance; equations.len()]);
    let gain = reduced.gain(equations, &roughness.axes(roughness.observed.times(MARGIN)));
    gain.apply(equations.moments.row(equations.regressors))
}

/// Makes the program for any budget. Its coordinates are the regressors' coefficients, what is left of the moments
/// that only test or watch, the errors of `slope` and `strength`, and a constant 1.
pub struct Estimator {
    equations: Equations,
    roughness: Roughness,
    errors: Errors,
    /// Independent errors of one standard deviation, in each row.
    root: Matrix,
    reduced: Reduced,
    /// The coordinate of each ψ's own coefficient.
    plain: Vec<usize>,
    /// Those unidentified regressors that belong to the response. The others merely repeat one another.
    open: Vec<usize>,
    feature_means: Vec<f64>,
    spread: Option<Matrix>,
    inequalities: Inequalities,
    default_budget: Budget,
    rejection_level: f64,
}

impl Estimator {
    pub fn new(
        terms: &Terms,
        equations: Equations,
        roughness: Roughness,
        errors: Errors,
        assume: &Assumptions,
        confidence: f64,
    ) -> Self {
        // Each moment's own variance is shrunk half way to their mean, since noisy weights bias an estimate.
        let variances = &errors.covariance.diagonal()[..equations.len()];
        let used = &variances[1..equations.groups[1].end];
        let usual = used.iter().sum::<f64>() / used.len().max(1) as f64;
        let reduced = Reduced::of(
            &equations,
            &variances
                .iter()
                .map(|own| own.midpoint(usual))
                .collect_vec(),
        );
        let mut estimator = Self {
            root: Cholesky::of(&errors.covariance).root(),
            plain: (0..=terms.responses.len())
                .filter_map(|response| terms.place(response, 0))
                .collect(),
            open: (reduced.unidentified.iter().copied())
                .filter(|&column| terms.regressors[column].response > 0)
                .collect(),
            feature_means: equations.feature_means(terms),
            spread: None,
            inequalities: Inequalities::default(),
            default_budget: Budget::default(),
            rejection_level: REJECTION_SHARE * (1.0 - confidence),
            equations,
            roughness,
            errors,
            reduced,
        };
        estimator.default_budget = estimator.shown().times(MARGIN);
        if assume.max_confounding.is_some() || !estimator.open.is_empty() {
            estimator.spread = Some(estimator.confounding(terms));
        }
        let cells = types::cells(&terms.regressors, estimator.one(), terms.responses.len());
        estimator.inequalities =
            types::inequalities(terms.frame, assume, &terms.responses, cells, || {
                estimator.types(terms)
            });
        estimator
    }

    pub fn default_budget(&self) -> f64 {
        self.default_budget.curvature
    }

    pub fn measures_confounding(&self) -> bool {
        self.spread.is_some()
    }

    /// The coordinates of some of the moments that only test or watch, or of the later errors.
    fn coordinates(&self, of: &Range<usize>) -> Range<usize> {
        let skipped = self.equations.groups[2].start
            + if of.start < self.errors.averages.end {
                0
            } else {
                self.errors.averages.len()
            };
        let start = self.equations.regressors + of.start - skipped;
        start..start + of.len()
    }

    fn one(&self) -> usize {
        self.coordinates(&self.errors.strength).end
    }

    /// What the observed curve shows of each budget, or else what the instruments do: confounding can hide a bend.
    fn shown(&self) -> Budget {
        let (mut shown, [curves, differences]) = (self.roughness.observed, self.roughness.counts());
        let any = Budget {
            curvature: 1.0,
            wiggle: 1.0,
            heterogeneity: 1.0,
        }
        .times(2_f64.powi(OCTAVES));
        let least = |limited, budget: &dyn Fn(f64) -> Budget| {
            self.least_budget(|size| self.roughness.axes(budget(size)), limited, SHOWN)
        };
        shown.heterogeneity = least(differences, &|heterogeneity| Budget {
            heterogeneity,
            ..any
        })
        .max(shown.heterogeneity);
        shown.wiggle = least(curves, &|wiggle| Budget { wiggle, ..any }).max(shown.wiggle);
        shown.curvature = least(curves, &|size| any.with_curvature(size))
            .max(shown.curvature)
            .max(shown.wiggle);
        shown
    }

    /// A lower confidence limit, at this `level`, for the size that the data need of a budget on `limited` regressors.
    ///
    /// By duality the least misfit within a budget M is the greatest, over m, of `criterion(m) − M²/m²`.
    fn least_budget(&self, axes: impl Fn(f64) -> Matrix, limited: usize, level: f64) -> f64 {
        if limited == 0 {
            return 0.0;
        }
        let criterion = |octave: i32| {
            self.reduced
                .criterion(&self.equations, &axes(2_f64.powi(octave)))
        };

        let allowed = criterion(OCTAVES) + chi_squared_point(level, limited);
        // The criterion falls as the budget grows, so the scan can end where it first passes.
        let excesses = (-OCTAVES..OCTAVES).map(|octave| (octave, criterion(octave) - allowed));
        let failing = excesses.take_while(|(_, excess)| *excess > 0.0);
        failing
            .map(|(octave, excess)| 2_f64.powi(octave) * excess.sqrt())
            .fold(0.0, f64::max)
    }

    /// `stated` has each treatment's curvature budget, if it is not the default.
    pub fn program(&self, stated: &[Option<f64>]) -> Program {
        let (equations, errors, size) = (&self.equations, &self.errors, self.one() + 1);
        let parts = stated.iter().flatten().count() + usize::from(stated.contains(&None));
        let axes_at = |multiple: f64| {
            let budgets = stated.iter().map(|budget| match budget {
                Some(size) => self.default_budget.with_curvature(multiple * size),
                None => self.default_budget,
            });
            self.roughness
                .axes_by_cause(&budgets.collect_vec(), parts as f64)
        };
        let axes = axes_at(1.0);
        let columns = equations.moments.select_rows(0..equations.regressors);
        let auxiliary = equations.groups[2].start..equations.len();
        // Rows of coefficients, as coordinates; then the same for rows of moments.
        let of_coefficients = |rows: &Matrix| {
            let mut models = Matrix::zeros(rows.rows(), size);
            models.add_at((0, 0), rows);
            models.add_times(
                (0, equations.regressors),
                rows,
                &columns.slice(auxiliary.clone()).map(|moment| -moment),
            );
            models
        };
        let mut gain = of_coefficients(&self.reduced.gain(equations, &axes).transposed());
        izip!(auxiliary.clone(), self.coordinates(&auxiliary)).for_each(|entry| gain[entry] += 1.0);
        let unseen = |rows: &Matrix| {
            of_coefficients(rows).plus(
                -1.0,
                &beyond(rows.times(&columns), auxiliary.start).times(&gain),
            )
        };

        let mut centre = gain.combine(equations.moments.row(equations.regressors));
        centre[size - 1] = 1.0;
        let mut noise = self.root.slice(0..equations.len()).times(&gain);
        let later = errors.slope.start..errors.strength.end;
        for (error, coordinate) in izip!(errors.averages.clone(), self.plain.iter().copied())
            .chain(izip!(later.clone(), self.coordinates(&later)))
        {
            (0..noise.rows()).for_each(|row| noise[(row, coordinate)] += self.root[(row, error)]);
        }
        let strengths = axes.times(&self.reduced.limited);
        let (hidden, turn) = hidden_first(strengths.cross(&strengths));
        let mut turned = Matrix::zeros(axes.rows(), equations.regressors);
        turned.add_times((0, equations.free), &turn, &axes);
        let bias = unseen(&turned);
        let direct = equations
            .moments
            .select_rows(equations.regressors + 1..equations.moments.rows());
        let directions = Directions {
            noise,
            seen: bias.select_rows(hidden..bias.rows()),
            unseen: bias.select_rows(0..hidden),
            slack: gain.select_rows(0..auxiliary.start),
            null: unseen(
                &Matrix::identity(equations.regressors).select_rows(self.open.iter().copied()),
            ),
            direct: direct.times(&gain).map(|change| -change),
        };
        let misfit = self.misfit(&centre, &Matrix::stack(&[&directions.noise, &bias]));
        let mut program = match &self.spread {
            Some(spread) => Program::diagonalised(centre, directions, spread),
            None => Program::new(centre, directions, &Matrix::empty(size)),
        };
        program.inequalities = self.inequalities.clone();
        program.strength = self.coordinates(&errors.strength).collect();
        program.misfit = misfit;
        program.degrees_of_freedom = errors.degrees_of_freedom;
        program.observations = equations.effective_rows;
        program.is_too_straight = stated.iter().any(Option::is_some)
            && self.least_budget(axes_at, self.roughness.counts()[0], self.rejection_level) > 1.0;
        program
    }

    /// Whether the instruments explain more of the outcome than error and bias, the rows of `doubts`, can.
    fn misfit(&self, centre: &[f64], doubts: &Matrix) -> Option<Misfit> {
        let tests = self.coordinates(&self.equations.groups[2]);
        let (misfits, doubts) = (&centre[tests.clone()], doubts.slice(tests).transposed());
        let whitened = Cholesky::of(&doubts.cross(&doubts)).whiten(misfits);
        (!whitened.is_empty() && self.open.is_empty()).then(|| Misfit {
            size: norm(misfits),
            p_value: wald_tail(
                dot(&whitened, &whitened),
                whitened.len(),
                self.errors.degrees_of_freedom,
            ),
        })
    }

    /// A matrix that takes the coordinates to a vector as long as the model's confounding.
    fn confounding(&self, terms: &Terms) -> Matrix {
        let size = self.one() + 1;
        if terms.ranks.is_none() {
            return Matrix::identity(size).select_rows(self.coordinates(&self.equations.groups[3]));
        }
        let (equations, regressors) = (&self.equations, &terms.regressors);
        let baseline = |feature| terms.place(0, feature).filter(|_| terms.is_type(feature));
        let of_types = |a, b| {
            baseline(a).zip(baseline(b)).map_or(0.0, |(a, b)| {
                equations.gram[(a, b)] - equations.mean(a) * equations.mean(b)
            })
        };
        types::spread(
            regressors,
            size,
            |a, b| equations.gram[(self.plain[a], self.plain[b])],
            of_types,
        )
    }

    /// φ of each type that shapes are imposed on, at the covariates' mean. The last is the average type.
    fn types(&self, terms: &Terms) -> Matrix {
        let mut types = Matrix::empty(self.feature_means.len());
        if let Some(ranks) = terms.ranks {
            for own in terms
                .types
                .evaluate(&types::central(&ranks.means, terms.frame.weights()))
                .transposed()
                .each_row()
            {
                types.push(&[&[1.0], own, &self.feature_means[1 + own.len()..]].concat());
            }
        }
        types.push(&self.feature_means);
        types
    }

    /// The mean outcome with the treatments set to `point`, as weights on the coordinates.
    pub fn target(&self, terms: &Terms, point: &[f64]) -> Vec<f64> {
        let responses = terms
            .responses
            .evaluate_with_constant(&Matrix::from_points(point.len(), &[point]));
        let mut weights = terms
            .regressors
            .iter()
            .map(|term| responses[(term.response, 0)] * self.feature_means[term.feature])
            .collect_vec();
        weights.resize(self.one() + 1, 0.0);
        weights
    }

    /// The mean of each individual's slope at their own treatment.
    pub fn slope_target(&self, terms: &Terms, control: &Control) -> Result<Vec<f64>> {
        let frame = terms.frame;
        let mut weights = passes::sum(frame.rows(), (1, self.one() + 1), control, |sum, rows| {
            let slopes = products(
                &terms.regressors,
                &terms.response_slopes(rows.clone()),
                &terms.features_of(rows.clone()),
            );
            add_scaled(sum.row_mut(0), 1.0, &slopes.apply(&frame.weights()[rows]));
        })?;
        weights[(0, self.coordinates(&self.errors.slope).start)] = 1.0;
        Ok(weights.row(0).to_vec())
    }
}

/// How many directions the data do not see, and a rotation that puts them first.
fn hidden_first(squares: Matrix) -> (usize, Matrix) {
    let identity = Matrix::identity(squares.rows());
    // A factor shows that there are none in a tenth of the time that eigenvalues take.
    if Cholesky::of(&squares.clone().plus(-SEEN, &identity)).rank() == squares.rows() {
        return (0, identity);
    }
    let (values, turn) = squares.eigen();
    (values.partition_point(|value| *value < SEEN), turn)
}

/// The moments with those from `first` on set to zero.
fn beyond(mut moments: Matrix, first: usize) -> Matrix {
    (0..moments.rows()).for_each(|row| moments.row_mut(row)[first..].fill(0.0));
    moments
}
