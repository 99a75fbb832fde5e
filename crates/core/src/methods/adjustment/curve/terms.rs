//! The functions of the treatments that a dose response is made of.

use itertools::{Itertools, izip};

use crate::Result;
use crate::algebra::matrix::Matrix;
use crate::algebra::passes::Rows;
use crate::data::study::{Coded, count_distinct, find_level, in_order, quantiles};
use crate::data::table::{FEW_LEVELS, Values};
use crate::data::variables::Unit;
use crate::methods::adjustment::Data;
use crate::regression::basis::{BOUNDARY, Basis};
use crate::regression::jumps::above;
use crate::regression::responses;
use crate::spec::{Assignment, Population, Response};

/// A heap holds this many observations, and over twice those of either neighbouring value.
const LEAST_HEAP: f64 = 20.0;
const MOST_HEAPS: usize = 4;
/// A dose this many times the middle 90%'s width beyond it says nothing of the rest, and is not fitted.
const FAR: f64 = 5.0;
const GRID: usize = 1_000;
pub const OBSERVATIONS_PER_TERM: f64 = 25.0;
/// Before any doubling. Each term has its own learners.
const MOST_KNOTS: usize = 7;
const MOST_TERMS: usize = 60;

/// A treatment that enters smoothly.
pub struct Dose {
    pub treatment: usize,
    pub unit: Unit,
    /// The fitted doses, heaps apart: sorted, and each once.
    pub values: Vec<f64>,
    /// Its quantiles in standard units, which place the knots.
    grid: Vec<f64>,
}

/// The indicator of a label, of one of a few values, or of a heap.
pub struct Flag {
    pub treatment: usize,
    pub value: f64,
}

/// The terms are the doses' lines, the flags, the doses' curves and jumps, and products of a flag with a line or flag.
pub struct Terms {
    /// A row for each treatment, with labels as their codes.
    pub taken: Matrix,
    labels: Vec<Option<Coded>>,
    pub doses: Vec<Dose>,
    pub flags: Vec<Flag>,
    basis: Basis,
    /// A dose, and where it jumps, in standard units.
    pub jumps: Vec<(usize, f64)>,
    products: Vec<(usize, usize)>,
    /// False for the rows with a far dose.
    pub is_fitted: Vec<bool>,
}

impl Terms {
    /// Each of `doublings` halves the gaps between a free curve's knots.
    pub fn of(
        data: &Data,
        response: Response,
        population: Population,
        doublings: u32,
    ) -> Result<Self> {
        let (study, request) = (data.study, data.study.request);
        let stated = responses::stated(response);
        let is_line = request.estimand.is_slope() && population == Population::Overlap;
        let is_free = stated.is_none() && !is_line;
        let (mut taken, mut labels) = (Matrix::empty(study.rows()), Vec::new());
        let (mut doses, mut flags, mut is_fitted) =
            (Vec::new(), Vec::new(), vec![true; study.rows()]);
        for (treatment, name) in request.treatments.iter().enumerate() {
            let is_labelled = matches!(study.column(name)?.values, Values::Labels { .. });
            labels.push(is_labelled.then(|| study.coded(name)).transpose()?);
            match &labels[treatment] {
                Some(coded) => {
                    taken.push(&coded.codes.iter().map(|&code| code.into()).collect_vec())
                }
                None => taken.push(study.numbers(name)?),
            }
            let values = taken.row(treatment);
            let is_taken = |at: &Assignment| {
                at[treatment]
                    .number()
                    .is_some_and(|dose| values.contains(&dose))
            };
            let is_few = count_distinct(values, FEW_LEVELS + 1) <= FEW_LEVELS;
            let mut tally = tally(data, values);
            if is_labelled
                || is_few
                    && is_free
                    && !request.estimand.is_slope()
                    && study.at.iter().chain(&study.versus).all(is_taken)
            {
                tally.sort_by(|a, b| b.1.total_cmp(&a.1));
                flags.extend(
                    tally[1..]
                        .iter()
                        .map(|&(value, _)| Flag { treatment, value }),
                );
                continue;
            }
            let heaps = if is_free && !is_few {
                heaps(&tally)
            } else {
                Vec::new()
            };
            tally.retain(|(value, _)| !heaps.contains(value));
            let dose = Dose::of(treatment, tally, is_few);
            for (is_fitted, value) in izip!(&mut is_fitted, values) {
                *is_fitted &= dose.clamp(*value) == *value || heaps.contains(value);
            }
            flags.extend(heaps.into_iter().map(|value| Flag { treatment, value }));
            doses.push(dose);
        }
        let (grid, shares) = (
            Matrix::from_rows(GRID, doses.iter().map(|dose| &dose.grid)),
            [1.0 / GRID as f64; GRID],
        );
        let budget = ((data.sampling.effective / OBSERVATIONS_PER_TERM) as usize).min(MOST_TERMS);
        let basis = match stated {
            _ if is_line || doses.is_empty() => Basis::linear(doses.len()),
            Some(family) => family.basis(&grid, &shares),
            None => free_basis(
                &grid,
                &shares,
                data.sampling.effective,
                budget.max(2),
                doublings,
            ),
        };
        let owners = doses
            .iter()
            .map(|dose| dose.treatment)
            .chain(flags.iter().map(|flag| flag.treatment))
            .collect_vec();
        let pairs =
            (doses.len()..owners.len()).flat_map(|flag| (0..flag).map(move |other| (flag, other)));
        let mut products = pairs
            .filter(|&(a, b)| is_free && owners[a] != owners[b])
            .collect_vec();
        if products.len() > budget {
            products.clear();
        }
        Ok(Self {
            taken,
            labels,
            doses,
            flags,
            basis,
            jumps: Vec::new(),
            products,
            is_fitted,
        })
    }

    /// How many terms are lines or flags, whose coefficients may vary with the covariates.
    pub fn lines(&self) -> usize {
        self.doses.len() + self.flags.len()
    }

    pub fn len(&self) -> usize {
        self.basis.len() + self.jumps.len() + self.flags.len() + self.products.len()
    }

    /// An intervention, as a column of [`Terms::taken`].
    pub fn point(&self, at: &Assignment) -> Vec<f64> {
        let value = |(level, labels): (_, &Option<Coded>)| match labels {
            Some(coded) => {
                find_level(&coded.levels, level, "at").map_or(f64::NAN, |code| code as f64)
            }
            None => level.number().unwrap_or(f64::NAN),
        };
        at.values().zip(&self.labels).map(value).collect()
    }

    /// At some rows' own treatments, with every dose moved by `nudge` standard units.
    pub fn of_rows(&self, rows: Rows, nudge: f64) -> Matrix {
        self.evaluate(&self.taken.slice(rows), |dose, value| {
            dose.unit.to_standard(dose.clamp(value)) + nudge
        })
    }

    pub fn at(&self, point: &[f64]) -> Vec<f64> {
        // The curve is not extended to a heap, which has its own term.
        let standard = |dose: &Dose, value| {
            dose.unit.to_standard(if self.is_heap(dose, value) {
                dose.clamp(value)
            } else {
                value
            })
        };
        self.evaluate(&Matrix::from_points(point.len(), &[point]), standard)
            .column(0)
    }

    /// At an intervention, with one dose taking each of these `values` in standard units.
    pub fn along(&self, point: &[f64], line: usize, values: &[f64]) -> Matrix {
        let (moved, mut points) = (
            &self.doses[line],
            Matrix::from_points(point.len(), &vec![point; values.len()]),
        );
        izip!(points.row_mut(moved.treatment), values)
            .for_each(|(own, &value)| *own = moved.unit.to_user(value, false));
        self.evaluate(&points, |dose, value| {
            dose.unit.to_standard(dose.clamp(value))
        })
    }

    /// The rows' shares, with zeros for those that say nothing of this dose's curve.
    pub fn on_curve(&self, dose: &Dose, shares: &[f64]) -> Vec<f64> {
        let rows = izip!(self.taken.row(dose.treatment), &self.is_fitted, shares);
        rows.map(|(&own, &is_fitted, share)| {
            share * f64::from(is_fitted && !self.is_heap(dose, own))
        })
        .collect()
    }

    pub fn is_heap(&self, dose: &Dose, value: f64) -> bool {
        self.flags
            .iter()
            .any(|flag| flag.treatment == dose.treatment && flag.value == value)
    }

    fn evaluate(&self, points: &Matrix, standard: impl Fn(&Dose, f64) -> f64) -> Matrix {
        let (doses, columns) = (&self.doses, points.columns());
        let lines = Matrix::from_fn(doses.len(), columns, |r, c| {
            standard(&doses[r], points[(doses[r].treatment, c)])
        });
        let curves = self.basis.evaluate(&lines);
        let mut terms = lines.reserved(self.len());
        for flag in &self.flags {
            terms.push(
                &points
                    .row(flag.treatment)
                    .iter()
                    .map(|&value| f64::from(value == flag.value))
                    .collect_vec(),
            );
        }
        curves
            .each_row()
            .skip(doses.len())
            .for_each(|curve| terms.push(curve));
        for &(dose, cut) in &self.jumps {
            terms.push(&above(terms.row(dose), cut));
        }
        for &(flag, other) in &self.products {
            terms.push(
                &izip!(terms.row(flag), terms.row(other))
                    .map(|(a, b)| a * b)
                    .collect_vec(),
            );
        }
        terms
    }
}

impl Dose {
    fn of(treatment: usize, mut tally: Vec<(f64, f64)>, is_few: bool) -> Self {
        let shares = |tally: &[(f64, f64)]| -> (Vec<f64>, Vec<f64>) {
            let total: f64 = tally.iter().map(|pair| pair.1).sum();
            tally
                .iter()
                .map(|&(value, count)| (value, count / total))
                .unzip()
        };
        let (values, weights) = shares(&tally);
        if let [low, high] = quantiles(&values, &weights, &[0.05, 0.95])[..]
            && low < high
            && !is_few
        {
            tally.retain(|&(value, _)| {
                (low - FAR * (high - low)..=high + FAR * (high - low)).contains(&value)
            });
        }
        let (values, weights) = shares(&tally);
        let mut standard = values.clone();
        let mut unit = Unit::standardise(&mut standard, &weights);
        if unit.deviation == 0.0 {
            unit.deviation = 1.0;
        }
        let places = (0..GRID)
            .map(|place| (place as f64 + 0.5) / GRID as f64)
            .collect_vec();
        Self {
            treatment,
            unit,
            values,
            grid: quantiles(&standard, &weights, &places),
        }
    }

    pub fn clamp(&self, value: f64) -> f64 {
        value.clamp(self.values[0], self.values[self.values.len() - 1])
    }
}

/// The distinct values in order, each with its observations.
fn tally(data: &Data, values: &[f64]) -> Vec<(f64, f64)> {
    let counted = |row: u32| (values[row as usize], data.sampling.count(row as usize));
    in_order(values)
        .into_iter()
        .map(counted)
        .coalesce(|a, b| {
            if a.0 == b.0 {
                Ok((a.0, a.1 + b.1))
            } else {
                Err((a, b))
            }
        })
        .collect()
}

fn heaps(tally: &[(f64, f64)]) -> Vec<f64> {
    let count = |place: usize| tally.get(place).map_or(0.0, |pair| pair.1);
    let is_heap = |&place: &usize| {
        count(place) >= LEAST_HEAP
            && count(place) > 2.0 * count(place.wrapping_sub(1)).max(count(place + 1))
    };
    let largest = (0..tally.len())
        .filter(is_heap)
        .sorted_by(|&a, &b| count(b).total_cmp(&count(a)));
    largest
        .take(MOST_HEAPS)
        .map(|place| tally[place].0)
        .collect()
}

/// A quadratic, and in each dose a spline whose knots grow as the fifth root of the observations, the
/// rate that is best for a curve with two derivatives.
fn free_basis(
    grid: &Matrix,
    shares: &[f64],
    observations: f64,
    budget: usize,
    doublings: u32,
) -> Basis {
    let doses = grid.rows();
    let quadratic = doses * (doses + 3) / 2;
    if quadratic > budget {
        return Basis::ladder(grid, shares, 2, budget);
    }
    let least = (observations.powf(0.2) as usize)
        .saturating_sub(1)
        .min(MOST_KNOTS);
    let knots = (((least + 1) << doublings) - 1).min((budget - quadratic) / doses);
    let score = |knot: usize| BOUNDARY * (2.0 * knot as f64 / (knots + 1) as f64 - 1.0);
    Basis::of_curves(grid, shares, 2, &(1..=knots).map(score).collect_vec())
}
