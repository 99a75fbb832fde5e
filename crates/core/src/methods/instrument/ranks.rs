//! Each row's rank in each treatment, among rows with its instruments and covariates, as a normal score.
//!
//! A value that several rows share gives only an interval of ranks. The score is linear in parameters, as in a
//! conditional transformation model (Hothorn, Möst and Bühlmann 2018): a location, a scale, and a free threshold
//! for each value that fills a cell by itself. Its likelihood is concave. With no ties this is a location-scale
//! regression, which needs no normality; with a heap at one end a Tobit; with few values an ordered probit.

use itertools::{Itertools, izip};

use super::first_stage::{FirstStage, NO_SPREAD};
use super::score::Score;
use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::{Matrix, add_products, add_scaled, dot};
use crate::algebra::passes::{self, Rows};
use crate::control::Control;
use crate::data::sampling::Sampling;
use crate::data::study::in_order;
use crate::data::variables::Unit;
use crate::regression::basis::{Basis, affordable};
use crate::regression::first_stage::FitFlow;
use crate::regression::frame::Frame;
use crate::{Result, threads};

/// A tied value with more than one part in this many of the rows has its own threshold. Below that the
/// midpoints to its neighbours serve, and a threshold that is not needed is estimated near them.
const CELLS: f64 = 40.0;
/// In standard units. The probability of a narrower interval is its density times its width, to rounding.
const NARROW: f64 = 1e-3;
/// Only a treatment that the instruments fix for some rows takes so many, and its ranks have settled by then.
const MOST_STEPS: usize = 25;

/// A constant, the instruments' part and the whole fitted value.
const STRAIGHT: usize = 3;

pub struct Ranks<'a> {
    /// The mean and standard deviation of each row's score within its interval.
    pub means: Matrix,
    pub spreads: Matrix,
    /// `None` for a treatment with no hidden variation.
    pub fits: Vec<Option<Fit<'a>>>,
}

impl<'a> Ranks<'a> {
    pub fn fit(
        frame: &'a Frame,
        stage: &'a FirstStage,
        fit_flow: Option<FitFlow>,
        seed: u64,
        control: &Control,
    ) -> Result<Self> {
        let (count, rows) = (frame.causes.len(), frame.rows());
        let fits = threads::each(count, |cause| Fit::of(frame, stage, cause, control))?;
        let both = passes::per_row(rows, 2 * count, control, |rows| {
            let mut both = Matrix::zeros(2 * count, rows.len());
            for (cause, fit) in fits.iter().enumerate() {
                let scores = fit
                    .iter()
                    .flat_map(|fit| fit.block(rows.clone(), false).scores);
                for (row, score) in scores.enumerate() {
                    (both[(cause, row)], both[(count + cause, row)]) = (score.mean, score.spread);
                }
            }
            both
        })?;
        let mut means = both.select_rows(0..count);
        if let Some(fit_flow) = fit_flow {
            let context = &frame.instruments.values;
            means = fit_flow(0.0, &means, context, frame.weights(), seed, control)?
                .noise(&means, context);
        }
        let spreads = both.select_rows(count..2 * count);
        Ok(Self {
            means,
            spreads,
            fits,
        })
    }

    pub fn has_ties(&self) -> bool {
        self.fits
            .iter()
            .flatten()
            .any(|fit| fit.cells.thresholds > 0)
    }

    /// The mean of a basis over each row's interval, exact to the second degree. `moved` shifts one treatment's scores.
    pub fn expected(&self, basis: &Basis, rows: Rows, moved: Option<(usize, f64)>) -> Matrix {
        let mut means = self.means.slice(rows.clone());
        if let Some((cause, shift)) = moved {
            means
                .row_mut(cause)
                .iter_mut()
                .for_each(|mean| *mean += shift);
        }
        let (mut expected, mut centre) = (basis.evaluate(&means), None);
        for (cause, spreads) in self
            .spreads
            .each_row()
            .map(|all| &all[rows.clone()])
            .enumerate()
        {
            for sign in [-1.0, 1.0]
                .into_iter()
                .filter(|_| spreads.iter().any(|&s| s > 0.0))
            {
                let centre = centre.get_or_insert_with(|| expected.clone());
                let mut node = means.clone();
                add_scaled(node.row_mut(cause), sign, spreads);
                expected = expected
                    .plus(0.5, &basis.evaluate(&node))
                    .plus(-0.5, centre);
            }
        }
        expected
    }
}

/// Where each row's value lies among the others.
struct Cells {
    /// Equal for a value that stands alone; infinite beyond a tie at either end.
    ends: Vec<[f64; 2]>,
    /// How many thresholds lie below each end.
    passed: Vec<[u8; 2]>,
    thresholds: usize,
}

impl Cells {
    fn of(values: &[f64], sampling: &Sampling) -> Self {
        let order = in_order(values);
        let mut cells = Self {
            ends: vec![[0.0; 2]; values.len()],
            passed: vec![[0; 2]; values.len()],
            thresholds: 0,
        };
        let (mut below, mut ties) = (
            f64::NEG_INFINITY,
            order
                .chunk_by(|&a, &b| values[a as usize] == values[b as usize])
                .peekable(),
        );
        while let Some(tie) = ties.next() {
            let (value, rows) = (values[tie[0] as usize], tie.iter().map(|&row| row as usize));
            let above = value.midpoint(
                ties.peek()
                    .map_or(f64::INFINITY, |next| values[next[0] as usize]),
            );
            let is_tied = rows.clone().map(|row| sampling.count(row)).sum::<f64>() > 1.0
                && above - below > NARROW;
            let share: f64 = rows.clone().map(|row| sampling.weights[row]).sum();
            let before = cells.thresholds as u8;
            cells.thresholds += usize::from(is_tied && share * CELLS > 1.0 + 1e-9);
            for row in rows {
                cells.ends[row] = if is_tied { [below, above] } else { [value; 2] };
                cells.passed[row] = [before, cells.thresholds as u8];
            }
            below = above;
        }
        cells
    }
}

/// One treatment's transformation.
pub struct Fit<'a> {
    stage: &'a FirstStage,
    cause: usize,
    values: &'a [f64],
    cells: Cells,
    /// Location and scale are linear in the instruments' part, and in this basis of the whole fitted value.
    curves: Basis,
    fitted_unit: Unit,
    parameters: Vec<f64>,
}

/// Some rows' two linear forms in the parameters: the scores at the ends of an interval, or else the score and
/// its slope in the treatment.
pub struct Block {
    forms: [Matrix; 2],
    scores: Vec<Score>,
}

impl Block {
    /// For each parameter and row: a combination of the two forms' derivatives, times the row's weight.
    fn combined(&self, weights: &[f64], factors: impl Fn(&Score) -> [f64; 2]) -> Matrix {
        let [first, second] = [0, 1].map(|form| {
            let weighted =
                izip!(&self.scores, weights).map(|(score, weight)| factors(score)[form] * weight);
            weighted.collect_vec()
        });
        let mut combined = self.forms[0].to_weighted(&first);
        (self.forms[1].each_row().enumerate())
            .for_each(|(at, form)| add_products(combined.row_mut(at), form, &second));
        combined
    }

    /// The derivative of each row's log likelihood in each parameter.
    pub fn gradients(&self) -> Matrix {
        self.combined(&vec![1.0; self.scores.len()], |score| score.gradient)
    }

    /// The derivative of each row's mean score in each parameter, times its weight.
    pub fn mean_gradients(&self, weights: &[f64]) -> Matrix {
        self.combined(weights, |score| score.mean_gradient)
    }

    /// Its upper triangle.
    pub fn information(&self, weights: &[f64]) -> Matrix {
        let mut sum = Matrix::zeros(self.forms[0].rows(), self.forms[0].rows());
        for (index, form) in self.forms.iter().enumerate() {
            sum.add_upper_cross(
                &self.combined(weights, |score| score.information[index]),
                form,
            );
        }
        sum
    }
}

impl<'a> Fit<'a> {
    fn of(
        frame: &'a Frame,
        stage: &'a FirstStage,
        cause: usize,
        control: &Control,
    ) -> Result<Option<Self>> {
        let (values, residuals, weights) = (
            frame.causes.values.row(cause),
            stage.residuals.row(cause),
            frame.weights(),
        );
        let spread = izip!(residuals, weights)
            .map(|(r, w)| r * r * w)
            .sum::<f64>()
            .sqrt();
        if spread < NO_SPREAD {
            return Ok(None);
        }
        let mut fitted = Matrix::from_fn(1, values.len(), |_, row| values[row] - residuals[row]);
        let fitted_unit = Unit::standardise(fitted.row_mut(0), weights);
        let curves = Basis::ladder(&fitted, weights, 3, affordable(frame.independent_rows) / 2);
        let cells = Cells::of(values, &frame.sampling);
        let mut parameters = vec![0.0; 2 * STRAIGHT + cells.thresholds];
        // No row starts so far out that its probability underflows.
        parameters[0] = spread
            .recip()
            .min(20.0 / residuals.iter().fold(0.0, |most, r| r.abs().max(most)));
        let mut fit = Self {
            stage,
            cause,
            values,
            cells,
            curves: Basis::linear(1),
            fitted_unit,
            parameters,
        };
        fit.maximise(&frame.sampling, 0.0, control)?;

        // Curves join if their score test pays Schwarz's price. Unneeded ones would blur what the instruments show.
        let (straight, more) = (fit.parameters.clone(), vec![0.0; curves.len() - 1]);
        let (scale, location) = straight.split_at(STRAIGHT);
        fit.parameters = [
            scale,
            &more,
            &location[..STRAIGHT],
            &more,
            &location[STRAIGHT..],
        ]
        .concat();
        fit.curves = curves;
        let price = 2.0 * more.len() as f64 * frame.independent_rows.ln() / frame.independent_rows;
        if more.is_empty() || !fit.maximise(&frame.sampling, price, control)? {
            (fit.parameters, fit.curves) = (straight, Basis::linear(1));
        }
        Ok(Some(fit))
    }

    /// Newton's method, halving any step that does not gain. It stays, and says so, unless the first step promises
    /// twice the log likelihood a gain of `price` for each observation.
    fn maximise(&mut self, sampling: &Sampling, mut price: f64, control: &Control) -> Result<bool> {
        let size = self.parameters.len();
        let (mut best, mut reached, mut step) =
            (self.parameters.clone(), f64::NEG_INFINITY, vec![0.0; size]);
        for _ in 0..MOST_STEPS {
            let sums = passes::sum(
                sampling.rows(),
                (size + 1, size + 1),
                control,
                |sums, rows| {
                    let (block, weights) =
                        (self.block(rows.clone(), false), &sampling.weights[rows]);
                    sums.add_at((0, 0), &block.information(weights));
                    add_scaled(sums.row_mut(size), 1.0, &block.gradients().apply(weights));
                    sums[(size, size)] += izip!(&block.scores, weights)
                        .map(|(score, w)| score.log_likelihood * w)
                        .sum::<f64>();
                },
            )?;
            if sums[(size, size)] > reached && sums.entries().iter().all(|sum| sum.is_finite()) {
                (best, reached) = (self.parameters.clone(), sums[(size, size)]);
                let (information, gradient) = (
                    sums.part(0..size, 0..size).mirrored(),
                    &sums.row(size)[..size],
                );
                step = Cholesky::of(&information).inverse().apply(gradient);
                if price > 0.0 && dot(&step, gradient) < std::mem::take(&mut price) {
                    return Ok(false);
                }
                // What is left is a tenth of a standard error.
                if dot(&step, gradient) * sampling.effective < 0.01 {
                    break;
                }
            } else {
                step.iter_mut().for_each(|part| *part /= 2.0);
            }
            self.parameters = izip!(&best, &step)
                .map(|(best, step)| best + step)
                .collect();
        }
        self.parameters = best;
        Ok(true)
    }

    /// How many parameters a block has `with_location`.
    pub fn size(&self) -> usize {
        self.parameters.len() + self.stage.regressors.rows()
    }

    /// `with_location` adds parameters, at zero, for the errors of the first stage's own coefficients.
    pub fn block(&self, rows: Rows, with_location: bool) -> Block {
        let (ends, passed) = (
            &self.cells.ends[rows.clone()],
            &self.cells.passed[rows.clone()],
        );
        let residuals = &self.stage.residuals.row(self.cause)[rows.clone()];
        let fitted = izip!(&self.values[rows.clone()], residuals)
            .map(|(x, r)| x - r)
            .collect_vec();
        let scale = self.fitted_unit.deviation.max(NO_SPREAD).recip();
        let standard = Matrix::from_fn(1, rows.len(), |_, row| {
            (fitted[row] - self.fitted_unit.mean) * scale
        });
        let signal = self
            .stage
            .signals
            .part(self.cause..self.cause + 1, rows.clone());
        let context = self
            .curves
            .append_to(Basis::linear(1).evaluate_with_constant(&signal), &standard);
        let location = with_location.then(|| self.stage.regressors.slice(rows));
        let forms = [0, 1].map(|end| {
            let is_slope = |[lower, upper]: &[f64; 2]| end == 1 && lower == upper;
            let is_level = |ends: &[f64; 2]| ends[end].is_finite() && !is_slope(ends);
            let shifts = ends
                .iter()
                .map(|ends| f64::from(is_level(ends)))
                .collect_vec();
            let gaps = izip!(ends, &fitted).map(|(ends, fitted)| match is_level(ends) {
                true => ends[end] - fitted,
                false => f64::from(is_slope(ends)),
            });
            let mut form = context
                .to_weighted(&gaps.collect_vec())
                .reserved(self.size());
            context
                .each_row()
                .for_each(|term| form.push_product(term, &shifts));
            for threshold in 0..self.cells.thresholds as u8 {
                let is_above = passed
                    .iter()
                    .map(|passed| f64::from(passed[end] > threshold));
                form.push_product(&is_above.collect_vec(), &shifts);
            }
            (location.iter().flat_map(Matrix::each_row))
                .for_each(|term| form.push_product(term, &shifts));
            form
        });
        let [first, second] = forms.each_ref().map(|form| form.combine(&self.parameters));
        let score = |(&[lower, upper], first, second): (&[f64; 2], f64, f64)| {
            let unless_open = |end: f64, score| if end.is_finite() { score } else { end };
            match lower == upper {
                true => Score::at(first, second),
                false => Score::between(unless_open(lower, first), unless_open(upper, second)),
            }
        };
        Block {
            scores: izip!(ends, first, second).map(score).collect(),
            forms,
        }
    }
}
