//! The exact hat matrix H of a [`Span`], within each cluster or observation: what leaving that unit out needs.
//!
//! With the longest set swept out, a row's other indicators t become t − m, where m is their mean in its label.
//! Then Hᵢⱼ / wⱼ = [same label] / (label's weight) + (tᵢ − m)ᵀ S⁻ (tⱼ − m) + linesᵢ · linesⱼ, with S the second
//! moments of t − m.

use foldhash::{HashMap, HashMapExt};
use indexmap::IndexSet;
use itertools::{Itertools, izip};

use super::Span;
use crate::algebra::cholesky::large_inverse;
use crate::algebra::matrix::{Matrix, add_scaled, dot};
use crate::algebra::passes::Rows;
use crate::control::Control;
use crate::data::sampling::Sampling;
use crate::{Result, refuse};

/// S is dense, and factorising one of this size takes several seconds.
pub const MOST_CROSSED_LABELS: usize = 5_000;
/// A unit that keeps less than this share of its own residual decides its own fit.
const NEGLIGIBLE: f64 = 1e-7;

pub struct Hat<'a> {
    span: &'a Span,
    /// Where each set but the longest starts among the terms.
    starts: Vec<usize>,
    /// For each label of the longest set, the entries of m that are not zero.
    means: Vec<Vec<(usize, f64)>>,
    inverse: Matrix,
}

/// I − H within one cluster.
pub struct Block<'a> {
    weights: &'a [f64],
    /// Each row's label of the longest set, then its terms, both numbered within the cluster.
    labels: Vec<usize>,
    terms: Vec<Vec<usize>>,
    precisions: Vec<f64>,
    means: Vec<Vec<(usize, f64)>>,
    inverse: Matrix,
    lines: Matrix,
}

impl<'a> Hat<'a> {
    /// `field` is named if there are too many labels.
    pub fn of(span: &'a Span, field: &str, control: &Control) -> Result<Self> {
        let (longest, others) = (&span.labels.sets[0], &span.labels.sets[1..]);
        let (mut starts, mut size) = (Vec::new(), 0);
        for set in others {
            starts.push(size);
            size += set.labels();
        }
        if size > MOST_CROSSED_LABELS {
            refuse!(
                field,
                "with several instruments, the labels of instruments, covariates and fixed effects may come to {MOST_CROSSED_LABELS} beyond the longest column's, and here come to {size}; use one numeric instrument, such as each judge's leniency in other cases"
            );
        }
        let mut hat = Self {
            span,
            starts,
            means: vec![Vec::new(); longest.labels()],
            inverse: Matrix::default(),
        };
        let (mut moments, mut means) = (Matrix::zeros(size, size), hat.means.clone());
        for (row, (&label, weight)) in izip!(&*longest.codes, &*span.labels.weights).enumerate() {
            for term in hat.terms(row) {
                means[label as usize].push((term, weight * longest.precisions[label as usize]));
                hat.terms(row)
                    .for_each(|other| moments[(term, other)] += weight);
            }
        }
        let scales = moments.diagonal();
        for (mean, precision) in izip!(&mut means, &longest.precisions) {
            control.check()?;
            mean.sort_by_key(|entry| entry.0);
            let merged = mean.drain(..).coalesce(|a, b| match a.0 == b.0 {
                true => Ok((a.0, a.1 + b.1)),
                false => Err((a, b)),
            });
            *mean = merged.collect();
            for (&(r, left), &(c, right)) in mean.iter().cartesian_product(&*mean) {
                moments[(r, c)] -= left * right / precision;
            }
        }
        (hat.means, hat.inverse) = (means, large_inverse(moments, &scales, control)?);
        Ok(hat)
    }

    fn terms(&self, row: usize) -> impl Iterator<Item = usize> + Clone {
        (self.starts.iter().zip(&self.span.labels.sets[1..]))
            .map(move |(start, set)| start + set.codes[row] as usize)
    }

    /// 1 − H for one observation of each row; zero for one that decides its own fit.
    pub fn shares_left(&self, sampling: &Sampling, control: &Control) -> Result<Vec<f64>> {
        let (longest, lines) = (&self.span.labels.sets[0], &self.span.lines);
        // For each label: S⁻m at the terms of m, and mᵀS⁻m.
        let mut solved = Vec::new();
        for mean in &self.means {
            control.check()?;
            let at = |term| mean.iter().map(|&(c, m)| self.inverse[(term, c)] * m).sum();
            let own: Vec<f64> = mean.iter().map(|&(term, _)| at(term)).collect();
            let length: f64 = izip!(mean, &own).map(|(entry, own)| entry.1 * own).sum();
            solved.push((own, length));
        }
        let left = |(row, of_lines): (usize, f64)| {
            let label = longest.codes[row] as usize;
            let (mean, (own, of_mean)) = (&self.means[label], &solved[label]);
            let mut length = longest.precisions[label] + of_lines + of_mean;
            for term in self.terms(row) {
                length += self
                    .terms(row)
                    .map(|c| self.inverse[(term, c)])
                    .sum::<f64>();
                length -= 2.0 * own[mean.partition_point(|entry| entry.0 < term)];
            }
            let left = 1.0 - length * sampling.share_of_one(row);
            if left > NEGLIGIBLE { left } else { 0.0 }
        };
        let of_lines = lines.column_dots(lines, 0).into_iter();
        Ok(of_lines.enumerate().map(left).collect())
    }

    pub fn block(&self, rows: Rows) -> Block<'a> {
        let longest = &self.span.labels.sets[0];
        let (mut seen, mut touched) = (HashMap::new(), IndexSet::new());
        let (mut precisions, mut means) = (Vec::new(), Vec::new());
        let mut local = |&label: &u32| {
            *seen.entry(label).or_insert_with(|| {
                let mean = self.means[label as usize].iter();
                means.push(
                    mean.map(|&(term, m)| (touched.insert_full(term).0, m))
                        .collect(),
                );
                precisions.push(longest.precisions[label as usize]);
                means.len() - 1
            })
        };
        let labels = longest.codes[rows.clone()].iter().map(&mut local).collect();
        let terms = (rows.clone())
            .map(|row| {
                self.terms(row)
                    .map(|term| touched.insert_full(term).0)
                    .collect()
            })
            .collect();
        let size = touched.len();
        Block {
            weights: &self.span.labels.weights[rows.clone()],
            inverse: Matrix::from_fn(size, size, |r, c| self.inverse[(touched[r], touched[c])]),
            lines: self.span.lines.slice(rows),
            labels,
            terms,
            precisions,
            means,
        }
    }
}

impl Block<'_> {
    pub fn apply(&self, values: &[f64]) -> Vec<f64> {
        let weighted: Vec<f64> = izip!(values, self.weights).map(|(v, w)| v * w).collect();
        let (mut by_label, mut by_term) =
            (vec![0.0; self.means.len()], vec![0.0; self.inverse.rows()]);
        for (value, &label, terms) in izip!(&weighted, &self.labels, &self.terms) {
            by_label[label] += value;
            terms.iter().for_each(|&term| by_term[term] += value);
        }
        for (total, mean) in izip!(&by_label, &self.means) {
            mean.iter()
                .for_each(|&(term, m)| by_term[term] -= total * m);
        }
        let shifts = self.inverse.apply(&by_term);
        for (total, mean, precision) in izip!(&mut by_label, &self.means, &self.precisions) {
            *total =
                *total * precision - mean.iter().map(|&(term, m)| m * shifts[term]).sum::<f64>();
        }
        let of_lines = self.lines.combine(&self.lines.apply(&weighted));
        izip!(values, of_lines, &self.labels, &self.terms)
            .map(|(value, of_lines, &label, terms)| {
                let of_terms: f64 = terms.iter().map(|&term| shifts[term]).sum();
                value - of_lines - by_label[label] - of_terms
            })
            .collect()
    }

    /// The shortest vector that [`Block::apply`] turns into `target`, by conjugate gradients. Whatever is
    /// negligible beside `scale`, a vector of like size, counts as zero.
    pub fn solve(&self, target: &[f64], scale: &[f64], control: &Control) -> Result<Vec<f64>> {
        let inner = |a: &[f64], b: &[f64]| {
            dot(&izip!(a, self.weights).map(|(a, w)| a * w).collect_vec(), b)
        };
        let goal = NEGLIGIBLE * NEGLIGIBLE * inner(scale, scale);
        let (mut solution, mut gap, mut direction) =
            (vec![0.0; target.len()], target.to_vec(), target.to_vec());
        let mut size = inner(&gap, &gap);
        for _ in 0..2 * target.len() {
            control.check()?;
            if size <= goal {
                break;
            }
            let image = self.apply(&direction);
            let curvature = inner(&direction, &image);
            if curvature <= NEGLIGIBLE * inner(&direction, &direction) {
                break;
            }
            add_scaled(&mut solution, size / curvature, &direction);
            add_scaled(&mut gap, -size / curvature, &image);
            let next = inner(&gap, &gap);
            izip!(&mut direction, &gap).for_each(|(own, gap)| *own = gap + *own * next / size);
            size = next;
        }
        Ok(solution)
    }
}
