//! How far models are from what the user assumes, with each row standing for a hidden type.

use tch::{Device, Kind, Tensor};

use super::models::{Models, Reading};
use super::program::Program;
use super::response::Features;
use crate::learning::sum_over;
use crate::tensors::Tensors;
use causal_bounds_core::algebra::matrix::{Matrix, dot, norm};
use causal_bounds_core::program::restrictions::{CENTRAL, Restrictions};
use causal_bounds_core::regression::basis::Marginal;

/// Inequalities that are evaluated together, which bounds memory.
const GROUP: usize = 64;

/// Some of the inequalities of [`Restrictions`].
pub struct Shapes {
    grid: Tensor,
    /// Each inequality's factors on the points of the grid, `[points, inequalities]`.
    on_grid: Tensor,
    /// The same on the fixed basis functions.
    on_features: Tensor,
    limits: Tensor,
}

impl Shapes {
    /// All of a program's, each to hold with `margin` to spare.
    pub fn groups(program: &Program, margin: f64, device: Device) -> Vec<Self> {
        let Restrictions {
            points,
            inequalities,
        } = &program.limits.restrictions;
        let place = |tensor: Tensor| tensor.to_kind(Kind::Float).to_device(device);
        let group = |inequalities: &[_]| {
            let part = Restrictions {
                points: points.clone(),
                inequalities: inequalities.to_vec(),
            };
            let on = |functions: &Matrix| place(part.on_functions(functions).tensor().tr());
            let limits: Vec<f64> = part.inequalities.iter().map(|i| i.limit - margin).collect();
            Self {
                grid: place(points.tensor()),
                on_grid: on(&Matrix::identity(points.columns())),
                on_features: on(&program.response.at(points)),
                limits: place(Tensor::from_slice(&limits).unsqueeze(1)),
            }
        };
        inequalities.chunks(GROUP).map(group).collect()
    }

    /// By how much each inequality fails: the root mean square over the central types, together
    /// with the average type, so that the effect has the shape whatever the far types do.
    pub fn missed(&self, models: &Models, reading: &Reading, coefficients: &Tensor) -> Tensor {
        let rows = models.extend(&self.on_features, |units| {
            units(&self.grid).matmul(&self.on_grid)
        });
        let rows = (rows.transpose(-2, -1)).expand([models.problems() as i64, -1, -1], false);
        let squares = |types: &Tensor| {
            let missed = self.limits.baddbmm(&rows, types, -1, 1).relu_();
            &missed * &missed
        };
        let (weights, central) = (&reading.points.weights, reading.points.central.get(0));
        let average = squares(&coefficients.matmul(weights).unsqueeze(2));
        root(squares(coefficients).matmul(&(weights * central)) + average.squeeze_dim(2))
    }
}

/// Marks the rows whose latents, but for the last `observed`, all lie in their central range.
pub fn central_types(latents: &Matrix, observed: usize, shares: &[f64]) -> Matrix {
    let range = |values| {
        let marginal = Marginal::of(values, shares);
        (marginal.at(-CENTRAL)..=marginal.at(CENTRAL), values)
    };
    let hidden = latents.each_row().take(latents.rows() - observed);
    let ranges: Vec<_> = hidden.map(range).collect();
    Matrix::from_fn(1, latents.columns(), |_, row| {
        f64::from((ranges.iter()).all(|(range, values)| range.contains(&values[row])))
    })
}

/// Drops each inequality that lies between its neighbours, and so holds when they do. The slope of
/// a quadratic, for one, need only be limited at the two ends of a line.
pub fn without_implied(restrictions: Restrictions, response: &Features) -> Restrictions {
    if restrictions.inequalities.is_empty() || response.adaptive_units().is_some() {
        return restrictions;
    }
    let mut rows = restrictions
        .on_functions(&response.at(&restrictions.points))
        .transposed();
    rows.push(
        &restrictions
            .inequalities
            .iter()
            .map(|i| i.limit)
            .collect::<Vec<_>>(),
    );
    let rows = rows.transposed();
    let step = |from: usize, to: usize| -> Vec<f64> {
        (rows
            .row(to)
            .iter()
            .zip(rows.row(from))
            .map(|(to, from)| to - from))
        .collect()
    };
    let mut kept = vec![0];
    for row in 1..rows.rows() {
        let before = step(kept[kept.len() - 1], row);
        let is_between = row + 1 < rows.rows() && {
            let after = step(row, row + 1);
            dot(&before, &after) > (1.0 - 1e-10) * norm(&before) * norm(&after)
        };
        if norm(&before) > 1e-8 && !is_between {
            kept.push(row);
        }
    }
    Restrictions {
        inequalities: kept
            .iter()
            .map(|&row| restrictions.inequalities[row].clone())
            .collect(),
        ..restrictions
    }
}

/// The spread of mean responses across hidden types, at causes drawn independently of the type.
pub fn confounding(reading: &Reading, coefficients: &Tensor) -> Tensor {
    let (weights, strata) = (&reading.points.weights, &reading.points.strata);
    let products = |a: &Tensor, b: &Tensor| a.matmul(&(b * weights).transpose(-2, -1));
    let mut deviations = coefficients - coefficients.matmul(weights).unsqueeze(2);
    if strata.size()[0] > 0 {
        deviations = &deviations - products(&deviations, strata).matmul(strata);
    }
    let terms = products(&deviations, &deviations) * products(&reading.features, &reading.features);
    root(sum_over(&terms.flatten(1, 2), 1))
}

/// A square root whose gradient stays finite at 0.
pub fn root(square: Tensor) -> Tensor {
    (square + 1e-10).sqrt()
}
