//! Dense matrices as plain arrays, which threads can share. Products and factorisations are faer's.

use std::ops::{Index, IndexMut, Range};

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure::*};
use faer::linalg::solvers::Solve;
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Accum, MatMut, MatRef, Par, Side};
use multiversion::multiversion;
use serde::{Deserialize, Serialize};

/// Row-major. A matrix of data has one row per variable and one column per observation.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Matrix {
    rows: usize,
    columns: usize,
    data: Vec<f64>,
}

#[multiversion(targets = "simd")]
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
#[multiversion(targets = "simd")]
pub fn add_scaled(to: &mut [f64], factor: f64, from: &[f64]) {
    to.iter_mut()
        .zip(from)
        .for_each(|(to, from)| *to += factor * from);
}

#[multiversion(targets = "simd")]
pub fn multiply(to: &mut [f64], by: &[f64]) {
    to.iter_mut().zip(by).for_each(|(to, by)| *to *= by);
}

/// `to += left * right`, entry by entry.
#[multiversion(targets = "simd")]
pub fn add_products(to: &mut [f64], left: &[f64], right: &[f64]) {
    let pairs = left.iter().zip(right);
    to.iter_mut()
        .zip(pairs)
        .for_each(|(to, (a, b))| *to += a * b);
}

#[multiversion(targets = "simd")]
fn extend_with_products(to: &mut Vec<f64>, left: &[f64], right: &[f64]) {
    to.extend(left.iter().zip(right).map(|(a, b)| a * b));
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
        let mut matrix = Self::empty(columns).reserved(rows.size_hint().0);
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

    pub fn push_each(&mut self, row: impl Iterator<Item = f64>) {
        self.data.extend(row);
        self.rows += 1;
        assert_eq!(self.data.len(), self.rows * self.columns);
    }

    /// Appends the entrywise product of two rows.
    pub fn push_product(&mut self, left: &[f64], right: &[f64]) {
        assert_eq!((left.len(), right.len()), (self.columns, self.columns));
        extend_with_products(&mut self.data, left, right);
        self.rows += 1;
    }

    /// Makes room for so many more rows.
    pub fn reserved(mut self, rows: usize) -> Self {
        self.data.reserve_exact(rows * self.columns);
        self
    }

    /// A copy, to which so many more rows can be added without moving it.
    pub fn with_room(&self, rows: usize) -> Self {
        let mut copy = Self::empty(self.columns).reserved(self.rows + rows);
        self.each_row().for_each(|row| copy.push(row));
        copy
    }

    /// The dot product of each column with the same one of `other`, from row `first` down.
    pub fn column_dots(&self, other: &Self, first: usize) -> Vec<f64> {
        let mut dots = vec![0.0; self.columns];
        for (left, right) in self.each_row().zip(other.each_row()).skip(first) {
            add_products(&mut dots, left, right);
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
        let mut transposed = Self::zeros(self.columns, self.rows);
        transposed.view_mut().copy_from(self.view().transpose());
        transposed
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

    /// Adds the upper triangle of `left · rightᵀ` to the first rows and columns.
    pub fn add_upper_cross(&mut self, left: &Self, right: &Self) {
        self.add_scaled_upper_cross(1.0, left, right);
    }

    pub fn add_scaled_upper_cross(&mut self, factor: f64, left: &Self, right: &Self) {
        let sum = self.view_mut().submatrix_mut(0, 0, left.rows, right.rows);
        let (left, right) = (left.view(), right.view().transpose());
        triangular::matmul(
            sum,
            TriangularUpper,
            Accum::Add,
            left,
            Rectangular,
            right,
            Rectangular,
            factor,
            Par::Seq,
        );
    }

    /// Adds `left · rightᵀ` to the part whose first entry is `corner`.
    pub fn add_cross(&mut self, corner: (usize, usize), left: &Self, right: &Self) {
        self.add_product(corner, left.view(), right.view().transpose());
    }

    /// Adds `left · right` to the part whose first entry is `corner`.
    pub fn add_times(&mut self, corner: (usize, usize), left: &Self, right: &Self) {
        self.add_product(corner, left.view(), right.view());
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

    /// [`Matrix::weighted`], as a copy.
    pub fn to_weighted(&self, factors: &[f64]) -> Self {
        let mut copy = Self::empty(self.columns).reserved(self.rows);
        self.each_row()
            .for_each(|row| copy.push_product(row, factors));
        copy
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
        let mut product = Self::zeros(self.rows, other.columns);
        product.add_times((0, 0), self, other);
        product
    }

    /// `self · otherᵀ`.
    pub fn cross(&self, other: &Self) -> Self {
        let mut product = Self::zeros(self.rows, other.rows);
        product.add_cross((0, 0), self, other);
        product
    }

    fn view(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(&self.data, self.rows, self.columns)
    }

    fn view_mut(&mut self) -> MatMut<'_, f64> {
        MatMut::from_row_major_slice_mut(&mut self.data, self.rows, self.columns)
    }

    fn add_product(&mut self, corner: (usize, usize), left: MatRef<f64>, right: MatRef<f64>) {
        let sum = (self.view_mut()).submatrix_mut(corner.0, corner.1, left.nrows(), right.ncols());
        matmul(sum, Accum::Add, left, right, 1.0, Par::Seq);
    }

    /// For a symmetric matrix: its eigenvalues, increasing, and a unit eigenvector in each row.
    pub fn eigen(&self) -> (Vec<f64>, Self) {
        if self.rows == 0 {
            return Default::default();
        }
        let eigen = (self.view().self_adjoint_eigen(Side::Lower)).expect("the matrix is finite");
        (
            eigen.S().column_vector().iter().copied().collect(),
            Self::of_columns(eigen.U()),
        )
    }

    /// Orthogonal `left` and `right` for which `left · self · rightᵀ` is diagonal.
    pub fn singular_rotations(&self) -> (Self, Self) {
        if self.data.is_empty() {
            return (Self::identity(self.rows), Self::identity(self.columns));
        }
        let svd = self.view().svd().expect("the matrix is finite");
        (Self::of_columns(svd.U()), Self::of_columns(svd.V()))
    }

    /// A row for each column of `view`.
    fn of_columns(view: MatRef<f64>) -> Self {
        Self::from_fn(view.ncols(), view.nrows(), |r, c| view[(c, r)])
    }

    /// A lower triangular matrix and orthonormal rows whose product is this one, which is not tall.
    pub fn orthonormalised(&self) -> (Self, Self) {
        let factors = self.view().transpose().qr();
        (
            Self::of_columns(factors.thin_R()),
            Self::of_columns(factors.compute_thin_Q().as_ref()),
        )
    }

    /// `selfᵀ · self`.
    pub fn gram(&self) -> Self {
        let mut gram = Self::zeros(self.columns, self.columns);
        gram.add_product((0, 0), self.view().transpose(), self.view());
        gram
    }

    /// Solves systems in a symmetric matrix that is positive semidefinite, to within its rounding.
    pub fn solver(mut self) -> Option<impl Fn(Vec<f64>) -> Vec<f64>> {
        (0..self.rows).for_each(|at| self[(at, at)] = self[(at, at)] * (1.0 + 1e-14) + 1e-12);
        let factor = self.view().transpose().llt(Side::Lower).ok()?;
        Some(move |mut values: Vec<f64>| {
            factor.solve_in_place(faer::ColMut::from_slice_mut(&mut values).as_mat_mut());
            values
        })
    }

    /// The inverse of a lower triangular matrix.
    pub fn lower_inverse(&self) -> Self {
        let mut inverse = Self::zeros(self.rows, self.rows);
        invert_lower_triangular(inverse.view_mut(), self.view(), Par::Seq);
        inverse
    }

    /// `selfᵀ · self`, for a lower triangular matrix.
    pub fn lower_gram(&self) -> Self {
        let mut gram = Self::zeros(self.rows, self.rows);
        let (left, right) = (self.view().transpose(), self.view());
        triangular::matmul(
            gram.view_mut(),
            Rectangular,
            Accum::Replace,
            left,
            TriangularUpper,
            right,
            TriangularLower,
            1.0,
            Par::Seq,
        );
        gram
    }

    /// Row by row.
    pub fn entries(&self) -> &[f64] {
        &self.data
    }

    pub fn entries_mut(&mut self) -> &mut [f64] {
        &mut self.data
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
