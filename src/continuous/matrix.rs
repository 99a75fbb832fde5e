//! Dense matrices as plain arrays, which threads can share. libtorch does the factorisations.

use std::ops::{Index, IndexMut, Range};

use serde::{Deserialize, Serialize};
use tch::{Device, Kind, Tensor};

/// Row-major. A matrix of data has one row per variable and one column per observation.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Matrix {
    rows: usize,
    columns: usize,
    data: Vec<f64>,
}

const THIN: usize = 2;

#[derive(Clone, Copy)]
struct Operand<'a> {
    data: &'a [f64],
    shape: (usize, usize),
    strides: (isize, isize),
}

impl Operand<'_> {
    fn transposed(self) -> Self {
        Self {
            shape: (self.shape.1, self.shape.0),
            strides: (self.strides.1, self.strides.0),
            ..self
        }
    }
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    // Separate sums let the compiler use vector instructions.
    let length = a.len().min(b.len());
    let ((a_lanes, a_rest), (b_lanes, b_rest)) =
        (a[..length].as_chunks::<8>(), b[..length].as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a_lanes.iter().zip(b_lanes) {
        (0..8).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

pub fn norm(a: &[f64]) -> f64 {
    dot(a, a).sqrt()
}

/// `to += factor * from`.
pub fn add_scaled(to: &mut [f64], factor: f64, from: &[f64]) {
    to.iter_mut()
        .zip(from)
        .for_each(|(to, from)| *to += factor * from);
}

pub fn multiply(to: &mut [f64], by: &[f64]) {
    to.iter_mut().zip(by).for_each(|(to, by)| *to *= by);
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self {
            rows,
            columns,
            data: vec![0.0; rows * columns],
        }
    }

    /// No rows yet, to be filled by [`Matrix::push`].
    pub fn empty(columns: usize) -> Self {
        Self::zeros(0, columns)
    }

    pub fn identity(size: usize) -> Self {
        Self::from_fn(size, size, |r, c| f64::from(r == c))
    }

    pub fn from_fn(
        rows: usize,
        columns: usize,
        mut entry: impl FnMut(usize, usize) -> f64,
    ) -> Self {
        let mut data = Vec::with_capacity(rows * columns);
        (0..rows).for_each(|r| data.extend((0..columns).map(|c| entry(r, c))));
        Self {
            rows,
            columns,
            data,
        }
    }

    pub fn from_rows<R: AsRef<[f64]>>(columns: usize, rows: impl IntoIterator<Item = R>) -> Self {
        let rows = rows.into_iter();
        let mut matrix = Self::empty(columns);
        matrix.data.reserve(rows.size_hint().0 * columns);
        rows.for_each(|row| matrix.push(row.as_ref()));
        matrix
    }

    /// One column for each point.
    pub fn from_points<P: AsRef<[f64]>>(rows: usize, points: &[P]) -> Self {
        Self::from_fn(rows, points.len(), |r, c| points[c].as_ref()[r])
    }

    /// The rows of each part in turn.
    pub fn stack(parts: &[&Self]) -> Self {
        let data: Vec<&[f64]> = parts.iter().map(|part| part.data.as_slice()).collect();
        Self {
            rows: parts.iter().map(|part| part.rows).sum(),
            columns: parts[0].columns,
            data: data.concat(),
        }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    pub fn row(&self, r: usize) -> &[f64] {
        &self.data[r * self.columns..][..self.columns]
    }

    pub fn row_mut(&mut self, r: usize) -> &mut [f64] {
        &mut self.data[r * self.columns..][..self.columns]
    }

    pub fn each_row(&self) -> impl ExactSizeIterator<Item = &[f64]> + Clone {
        (0..self.rows).map(|r| self.row(r))
    }

    pub fn column(&self, c: usize) -> Vec<f64> {
        self.each_row().map(|row| row[c]).collect()
    }

    pub fn diagonal(&self) -> Vec<f64> {
        (0..self.rows).map(|r| self[(r, r)]).collect()
    }

    pub fn push(&mut self, row: &[f64]) {
        assert_eq!(row.len(), self.columns);
        self.data.extend_from_slice(row);
        self.rows += 1;
    }

    /// Appends the entrywise product of two rows.
    pub fn push_product(&mut self, left: &[f64], right: &[f64]) {
        self.push(left);
        multiply(self.row_mut(self.rows - 1), right);
    }

    /// The dot product of each column with the same one of `other`, from row `first` down.
    pub fn column_dots(&self, other: &Self, first: usize) -> Vec<f64> {
        let mut dots = vec![0.0; self.columns];
        for (left, right) in self.each_row().zip(other.each_row()).skip(first) {
            dots.iter_mut()
                .zip(left.iter().zip(right))
                .for_each(|(dot, (a, b))| *dot += a * b);
        }
        dots
    }

    pub fn select_rows(&self, rows: impl IntoIterator<Item = usize>) -> Self {
        Self::from_rows(self.columns, rows.into_iter().map(|r| self.row(r)))
    }

    pub fn select_columns(&self, columns: &[usize]) -> Self {
        Self::from_fn(self.rows, columns.len(), |r, c| self[(r, columns[c])])
    }

    /// A run of columns.
    pub fn slice(&self, columns: Range<usize>) -> Self {
        Self::from_rows(
            columns.len(),
            self.each_row().map(|row| &row[columns.clone()]),
        )
    }

    pub fn part(&self, rows: Range<usize>, columns: Range<usize>) -> Self {
        Self::from_rows(columns.len(), rows.map(|r| &self.row(r)[columns.clone()]))
    }

    pub fn transposed(&self) -> Self {
        Self::from_fn(self.columns, self.rows, |r, c| self[(c, r)])
    }

    pub fn map(mut self, function: impl Fn(f64) -> f64) -> Self {
        self.data
            .iter_mut()
            .for_each(|value| *value = function(*value));
        self
    }

    /// `self + factor * other`.
    pub fn plus(mut self, factor: f64, other: &Self) -> Self {
        assert_eq!((self.rows, self.columns), (other.rows, other.columns));
        add_scaled(&mut self.data, factor, &other.data);
        self
    }

    /// Adds `other` to the part of `self` whose first entry is `corner`.
    pub fn add_at(&mut self, corner: (usize, usize), other: &Self) {
        for (r, row) in other.each_row().enumerate() {
            add_scaled(
                &mut self.row_mut(corner.0 + r)[corner.1..][..other.columns],
                1.0,
                row,
            );
        }
    }

    /// Adds `left · rightᵀ`, a symmetric product, skipping most of what lies below its diagonal.
    pub fn add_upper_cross(&mut self, left: &Self, right: &Self) {
        const BAND: usize = 32;
        for start in (0..left.rows).step_by(BAND) {
            let band = start..left.rows.min(start + BAND);
            self.add_product(
                (start, start),
                left.operand(band),
                right.operand(start..right.rows).transposed(),
            );
        }
    }

    /// The symmetric matrix that agrees with this one on and above the diagonal.
    pub fn mirrored(self) -> Self {
        Self::from_fn(self.rows, self.rows, |r, c| self[(r.min(c), r.max(c))])
    }

    /// Each column multiplied by its factor.
    pub fn weighted(mut self, factors: &[f64]) -> Self {
        (0..self.rows).for_each(|r| multiply(self.row_mut(r), factors));
        self
    }

    /// `self · vector`.
    pub fn apply(&self, vector: &[f64]) -> Vec<f64> {
        self.each_row().map(|row| dot(row, vector)).collect()
    }

    /// The sum of the rows, each times its factor.
    pub fn combine(&self, factors: &[f64]) -> Vec<f64> {
        let mut sum = vec![0.0; self.columns];
        for (row, &factor) in self
            .each_row()
            .zip(factors)
            .filter(|(_, factor)| **factor != 0.0)
        {
            add_scaled(&mut sum, factor, row);
        }
        sum
    }

    /// `self · other`.
    pub fn times(&self, other: &Self) -> Self {
        // Packing for a blocked product costs more than it saves on a few rows.
        if self.rows <= THIN {
            return Self::from_rows(other.columns, self.each_row().map(|row| other.combine(row)));
        }
        let mut product = Self::zeros(self.rows, other.columns);
        product.add_product(
            (0, 0),
            self.operand(0..self.rows),
            other.operand(0..other.rows),
        );
        product
    }

    /// `self · otherᵀ`.
    pub fn cross(&self, other: &Self) -> Self {
        if self.rows.min(other.rows) <= THIN {
            return Self::from_fn(self.rows, other.rows, |r, c| dot(self.row(r), other.row(c)));
        }
        let mut product = Self::zeros(self.rows, other.rows);
        product.add_product(
            (0, 0),
            self.operand(0..self.rows),
            other.operand(0..other.rows).transposed(),
        );
        product
    }

    fn operand(&self, rows: Range<usize>) -> Operand<'_> {
        let data = &self.data[rows.start * self.columns..rows.end * self.columns];
        Operand {
            data,
            shape: (rows.len(), self.columns),
            strides: (self.columns as isize, 1),
        }
    }

    /// Not libtorch's product: its MKL uses slow kernels on AMD processors.
    fn add_product(&mut self, corner: (usize, usize), left: Operand, right: Operand) {
        let (height, inner, width) = (left.shape.0, left.shape.1, right.shape.1);
        assert!(
            inner == right.shape.0
                && corner.0 + height <= self.rows
                && corner.1 + width <= self.columns
        );
        let sum = self.data[corner.0 * self.columns + corner.1..].as_mut_ptr();
        // SAFETY: each operand's shape and strides stay within its slice, and the sum's were just checked.
        unsafe {
            matrixmultiply::dgemm(
                height,
                inner,
                width,
                1.0,
                left.data.as_ptr(),
                left.strides.0,
                left.strides.1,
                right.data.as_ptr(),
                right.strides.0,
                right.strides.1,
                1.0,
                sum,
                self.columns as isize,
                1,
            );
        }
    }

    /// For a symmetric matrix: its eigenvalues, increasing, and a unit eigenvector in each row.
    pub fn eigen(&self) -> (Vec<f64>, Self) {
        let (values, vectors) = self.tensor().linalg_eigh("L");
        (
            Self::from_tensor(&values.unsqueeze(0)).data,
            Self::from_tensor(&vectors.tr()),
        )
    }

    /// Orthogonal `left` and `right` for which `left · self · rightᵀ` is diagonal.
    pub fn singular_rotations(&self) -> (Self, Self) {
        let (left, _, right) = self.tensor().svd(false, true);
        (
            Self::from_tensor(&left.tr()),
            Self::from_tensor(&right.tr()),
        )
    }

    /// The inverse of a lower triangular matrix.
    pub fn lower_inverse(&self) -> Self {
        let identity = Tensor::eye(self.rows as i64, (Kind::Double, Device::Cpu));
        Self::from_tensor(
            &self
                .tensor()
                .linalg_solve_triangular(&identity, false, true, false),
        )
    }

    /// A copy, in double precision on the CPU.
    pub fn tensor(&self) -> Tensor {
        Tensor::from_slice(&self.data).view([self.rows as i64, self.columns as i64])
    }

    /// A copy of a two-dimensional tensor of any precision and device.
    pub fn from_tensor(tensor: &Tensor) -> Self {
        let size = tensor.size();
        let mut matrix = Self::zeros(size[0] as usize, size[1] as usize);
        let length = matrix.data.len();
        tensor
            .to_kind(Kind::Double)
            .contiguous()
            .copy_data(&mut matrix.data, length);
        matrix
    }
}

impl Index<(usize, usize)> for Matrix {
    type Output = f64;

    fn index(&self, (r, c): (usize, usize)) -> &f64 {
        &self.row(r)[c]
    }
}

impl IndexMut<(usize, usize)> for Matrix {
    fn index_mut(&mut self, (r, c): (usize, usize)) -> &mut f64 {
        &mut self.row_mut(r)[c]
    }
}
