//! Ridge regressions on lines, and on splines and products, with an effect for every label.

use itertools::{Itertools, izip};

use super::columns::Columns;
use super::folds::Folds;
use super::ridge::{Design, Ridge};
use super::screening::telling_products;
use super::{FOLDS, Task};
use crate::algebra::matrix::Matrix;
use crate::algebra::passes;
use crate::control::Control;
use crate::regression::basis::{Basis, TOP_LEVEL, Term};
use crate::regression::boosting::Examples;
use crate::{Result, threads};

const OBSERVATIONS_PER_TERM: f64 = 40.0;
const MOST_TERMS: usize = 100;
const MOST_PRODUCTS: usize = 30;
/// Knots are placed, and products screened, from this many pieces of each fold.
const FOR_KNOTS: usize = 4_000;
/// Columns with more labels are backfitted, so that memory does not grow with rows times labels.
const MOST_INDICATORS: usize = 32;
/// In observations. Where an arm is thin, its splines give way to the quadratic.
const SPLINE_PRIOR: f64 = 20.0;
const BACKFITS: usize = 4;

pub struct Series {
    numbers: Vec<Vec<f32>>,
    basis: Basis,
    /// Of two of `numbers`. They join the lines.
    products: Vec<[usize; 2]>,
    indicated: Vec<Labels>,
    backfitted: Vec<Labels>,
    pieces: usize,
}

struct Labels {
    codes: Vec<u32>,
    levels: usize,
}

/// One regression. `effects` has an entry for each label of each backfitted column.
#[derive(Clone)]
struct Model {
    coefficients: Vec<f64>,
    effects: Vec<Vec<f32>>,
}

impl Series {
    pub fn of(columns: Columns, folds: &Folds) -> Self {
        let (mut numbers, mut labels) = (Vec::new(), Vec::new());
        for column in columns
            .list
            .into_iter()
            .filter(|column| column.levels() > 1)
        {
            let rows = folds.rows.iter();
            // As a number, a pair of labels joins in products.
            match column.values.is_some() || column.levels() == 2 {
                true => numbers.push(rows.map(|&row| column.number(row)).collect_vec()),
                false => labels.push(Labels {
                    codes: rows.map(|&row| column.codes[row as usize]).collect(),
                    levels: column.levels(),
                }),
            }
        }
        let sample = (0..FOLDS)
            .flat_map(|fold| folds.pieces(fold).take(FOR_KNOTS))
            .collect_vec();
        let points = Matrix::from_fn(numbers.len(), sample.len(), |r, c| {
            numbers[r][sample[c]].into()
        });
        let weights = sample
            .iter()
            .map(|&piece| f64::from(folds.weights[piece]))
            .collect_vec();
        let effective: f64 = folds.weights.iter().map(|&weight| f64::from(weight)).sum();
        let budget = ((effective.round() / OBSERVATIONS_PER_TERM) as usize)
            .min(MOST_TERMS.max(2 * numbers.len()));
        let (indicated, backfitted) = labels
            .into_iter()
            .partition(|labels| labels.levels <= MOST_INDICATORS);
        let basis = Basis::ladder(&points, &weights, TOP_LEVEL - 1, budget);
        let mut products = Vec::new();
        if numbers.len() > 1 && !basis.terms().iter().any(Term::is_product) {
            let targets = Matrix::from_fn(columns.others.len(), sample.len(), |r, c| {
                columns.others[r].number(folds.rows[sample[c]]).into()
            });
            let terms = basis.evaluate_with_constant(&points);
            products = telling_products(
                &points,
                terms,
                &targets,
                &weights,
                budget.min(MOST_PRODUCTS),
            );
        }
        Self {
            basis,
            products,
            numbers,
            indicated,
            backfitted,
            pieces: folds.rows.len(),
        }
    }

    /// The constant, the indicators and the products, which come before the basis.
    fn leading_terms(&self) -> usize {
        let indicators = self.indicated.iter().map(|labels| labels.levels);
        1 + indicators.sum::<usize>() + self.products.len()
    }

    fn terms(&self, pieces: &[u32]) -> Matrix {
        let indicators = self.leading_terms() - self.products.len();
        let mut terms = Matrix::zeros(indicators, pieces.len())
            .reserved(self.products.len() + self.basis.len());
        terms.row_mut(0).fill(1.0);
        let mut first = 1;
        for labels in &self.indicated {
            for (column, &piece) in pieces.iter().enumerate() {
                terms[(first + labels.codes[piece as usize] as usize, column)] = 1.0;
            }
            first += labels.levels;
        }
        let mut points = Matrix::empty(pieces.len()).reserved(self.numbers.len());
        for numbers in &self.numbers {
            points.push_each(pieces.iter().map(|&piece| numbers[piece as usize].into()));
        }
        for &[a, b] in &self.products {
            terms.push_product(points.row(a), points.row(b));
        }
        self.basis.append_to(terms, &points)
    }

    /// The terms at the `usable` pieces of each fold.
    pub fn designs<'a>(&self, usable: &'a [Vec<u32>], examples: Examples) -> Vec<Design<'a>> {
        threads::map(FOLDS, |fold| {
            Design::of(&usable[fold], examples, |pieces| self.terms(pieces))
        })
    }

    /// For lines and then for curves: each model's score at every piece.
    pub fn fit(
        &self,
        task: &Task,
        designs: &[Design],
        control: &Control,
    ) -> Result<[Vec<Vec<f32>>; 2]> {
        let sizes = [self.numbers.len(), self.basis.len()].map(|size| self.leading_terms() + size);
        let effects = self
            .backfitted
            .iter()
            .map(|labels| vec![0.0; labels.levels])
            .collect();
        let blank = Model {
            coefficients: Vec::new(),
            effects,
        };
        let mut models = vec![[blank.clone(), blank]; FOLDS];
        let mut scores = Vec::new();
        for _ in 0..if self.backfitted.is_empty() {
            1
        } else {
            BACKFITS
        } {
            models = threads::each(FOLDS, |index| {
                let folds = (0..FOLDS).filter(|&fold| task.split.trains(index, fold));
                let designs = folds.map(|fold| &designs[fold]).collect_vec();
                let [mut lines, mut curves] = models[index].clone();
                self.regress(&mut lines, sizes[0], &designs, task.examples, control)?;
                if curves.coefficients.is_empty() {
                    curves.coefficients = lines.coefficients.clone();
                }
                self.regress(&mut curves, sizes[1], &designs, task.examples, control)?;
                Ok([lines, curves])
            })?;
            scores = self.scores(models.as_flattened(), sizes[1], control)?;
            for (index, (model, scores)) in models
                .as_flattened_mut()
                .iter_mut()
                .zip(&mut scores)
                .enumerate()
            {
                control.check()?;
                self.backfit(model, scores, &task.pieces(index / 2, true), task.examples);
            }
        }
        Ok(<[_; 2]>::from(
            scores
                .into_iter()
                .tuples::<(_, _)>()
                .unzip::<_, _, Vec<_>, Vec<_>>(),
        ))
    }

    fn label_effects(&self, model: &Model, piece: usize) -> f32 {
        let columns = self.backfitted.iter().zip(&model.effects);
        columns
            .map(|(labels, effects)| effects[labels.codes[piece] as usize])
            .sum()
    }

    fn regress(
        &self,
        model: &mut Model,
        size: usize,
        designs: &[&Design],
        examples: Examples,
        control: &Control,
    ) -> Result<()> {
        let mut coefficients = std::mem::take(&mut model.coefficients);
        coefficients.resize(size, 0.0);
        let quadratic = self.leading_terms() + self.basis.count_up_to(2);
        let prior = &|term| if term < quadratic { 1.0 } else { SPLINE_PRIOR };
        let offset = &|piece| self.label_effects(model, piece);
        Ridge {
            examples,
            prior,
            offset,
        }
        .fit(&mut coefficients, designs, control)?;
        model.coefficients = coefficients;
        Ok(())
    }

    fn scores(&self, models: &[Model], size: usize, control: &Control) -> Result<Vec<Vec<f32>>> {
        let coefficients = Matrix::from_fn(models.len(), size, |r, c| {
            models[r].coefficients.get(c).copied().unwrap_or(0.0)
        });
        let parts =
            passes::each_chunk(passes::chunks(self.pieces), |chunk| {
                let mut scores = vec![Vec::with_capacity(chunk.len()); models.len()];
                for block in passes::blocks(chunk) {
                    control.check()?;
                    let dense = coefficients
                        .times(&self.terms(&block.clone().map(|piece| piece as u32).collect_vec()));
                    for (scores, model, dense) in izip!(&mut scores, models, dense.each_row()) {
                        scores.extend(block.clone().zip(dense).map(|(piece, &score)| {
                            score as f32 + self.label_effects(model, piece)
                        }));
                    }
                }
                Ok(scores)
            })?;
        let mut scores = vec![Vec::new(); models.len()];
        for part in parts {
            scores
                .iter_mut()
                .zip(part)
                .for_each(|(all, part)| all.extend(part));
        }
        Ok(scores)
    }

    /// A Newton step for every label's effect, column by column, on all the training pieces.
    fn backfit(
        &self,
        model: &mut Model,
        scores: &mut [f32],
        training: &[&[u32]],
        examples: Examples,
    ) {
        let prior = examples.loss.unit_curvature();
        for (labels, effects) in self.backfitted.iter().zip(&mut model.effects) {
            let mut sums = effects
                .iter()
                .map(|&effect| [-prior * effect, prior].map(f64::from))
                .collect_vec();
            for &piece in training.iter().copied().flatten() {
                let [residual, curvature] =
                    examples.derivatives(piece as usize, scores[piece as usize]);
                let sums = &mut sums[labels.codes[piece as usize] as usize];
                *sums = [
                    sums[0] + f64::from(residual),
                    sums[1] + f64::from(curvature),
                ];
            }
            let steps = sums
                .iter()
                .map(|[pull, curvature]| examples.loss.safe_step((pull / curvature) as f32))
                .collect_vec();
            effects
                .iter_mut()
                .zip(&steps)
                .for_each(|(effect, step)| *effect += step);
            scores
                .iter_mut()
                .zip(&labels.codes)
                .for_each(|(score, &code)| *score += steps[code as usize]);
        }
    }
}
