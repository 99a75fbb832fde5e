//! Passes over the observations, in blocks that fit the cache.
//!
//! How the work is cut depends on the number of rows alone, so sums repeat exactly on any machine.

use std::ops::Range;
use std::sync::Mutex;

use itertools::Itertools;

use crate::algebra::matrix::Matrix;
use crate::control::{Control, checkpoint};
use crate::threads;
use crate::{Error, Result};

pub type Rows = Range<usize>;

const BLOCK: usize = 256;
/// Fewer rows than this are not worth a thread.
const LEAST_CHUNK: usize = 2_048;
const MOST_CHUNKS: usize = 16;

pub fn blocks(rows: Rows) -> impl Iterator<Item = Rows> {
    rows.clone()
        .step_by(BLOCK)
        .inspect(|_| checkpoint())
        .map(move |start| start..rows.end.min(start + BLOCK))
}

/// The rows, cut into a few runs for separate threads.
pub fn chunks(rows: usize) -> Vec<Rows> {
    let count = (rows / LEAST_CHUNK).clamp(1, MOST_CHUNKS);
    (0..count)
        .map(|chunk| chunk * rows / count..(chunk + 1) * rows / count)
        .collect()
}

/// Does the work of each chunk, on every core, keeping their order.
pub fn each_chunk<T: Send + Sync>(
    chunks: Vec<Rows>,
    work: impl Fn(Rows) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    threads::each(chunks.len(), |index| work(chunks[index].clone()))
}

/// A sum over all rows, to which `add` contributes one block at a time.
pub fn sum(
    rows: usize,
    shape: (usize, usize),
    control: &Control,
    add: impl Fn(&mut Matrix, Rows) + Sync,
) -> Result<Matrix> {
    let parts = each_chunk(chunks(rows), |chunk| {
        let mut sum = Matrix::zeros(shape.0, shape.1);
        for block in blocks(chunk) {
            control.check()?;
            add(&mut sum, block);
        }
        Ok(sum)
    })?;
    Ok(total(parts))
}

/// The weighted second moments of `count` features.
pub fn gram(
    weights: &[f64],
    count: usize,
    control: &Control,
    features: impl Fn(Rows) -> Matrix + Sync,
) -> Result<Matrix> {
    let upper = sum(weights.len(), (count, count), control, |sum, rows| {
        let (values, weights) = (features(rows.clone()), &weights[rows]);
        match weights.iter().all_equal_value() {
            Ok(&weight) => sum.add_scaled_upper_cross(weight, &values, &values),
            Err(_) => sum.add_upper_cross(&values.to_weighted(weights), &values),
        }
    })?;
    Ok(upper.mirrored())
}

pub fn total(parts: Vec<Matrix>) -> Matrix {
    parts
        .into_iter()
        .reduce(|sum, part| sum.plus(1.0, &part))
        .unwrap_or_default()
}

/// `count` values for every row.
pub fn per_row(
    rows: usize,
    count: usize,
    control: &Control,
    values: impl Fn(Rows) -> Matrix + Sync,
) -> Result<Matrix> {
    // Each block is copied as it comes, so that the values are never held twice.
    let all = Mutex::new(Matrix::zeros(count, rows));
    each_chunk(chunks(rows), |chunk| {
        blocks(chunk).try_for_each(|block| {
            control.check()?;
            let part = values(block.clone());
            let mut all = all.lock().map_err(Error::internal)?;
            (0..count).for_each(|r| all.row_mut(r)[block.clone()].copy_from_slice(part.row(r)));
            Ok(())
        })
    })?;
    all.into_inner().map_err(Error::internal)
}
