//! A request joined to its data: complete rows, their weights, and the interventions in full.

mod coded;
mod interventions;
mod quantiles;

pub use coded::{Coded, find_level};
pub use interventions::{count_interventions, interventions_from};
pub use quantiles::quantiles;

use crate::spec::{Assignment, Request};
use crate::table::{Column, Table, Values};
use crate::{Error, Result, refuse};

#[derive(Debug)]
pub struct Study<'a> {
    pub request: &'a Request,
    /// The columns used, with no missing value.
    pub table: Table,
    pub rows_dropped: usize,
    /// Sampling weights, all positive.
    pub weights: Option<Vec<f64>>,
    /// Frequencies, all positive whole numbers.
    pub counts: Option<Vec<f64>>,
    pub clusters: Option<Coded>,
    /// Each names every treatment, in the request's order.
    pub at: Vec<Assignment>,
    pub versus: Option<Assignment>,
}

impl<'a> Study<'a> {
    /// `table` holds just the columns that the request uses.
    pub fn new(request: &'a Request, mut table: Table) -> Result<Self> {
        let all_rows = table.rows();
        let keep = usable_rows(request, &table);
        if keep.contains(&false) {
            table
                .columns
                .iter_mut()
                .for_each(|column| retain(column, &keep));
        }
        if table.rows() == 0 {
            refuse!(
                "dataset",
                "no row has a value in every column that the job uses"
            );
        }
        let mut study = Self {
            request,
            rows_dropped: all_rows - table.rows(),
            table,
            weights: None,
            counts: None,
            clusters: None,
            at: Vec::new(),
            versus: None,
        };
        let numbers = |name: &String| study.numbers(name).map(<[f64]>::to_vec);
        (study.weights, study.counts) = (
            request.weight.as_ref().map(numbers).transpose()?,
            request.count.as_ref().map(numbers).transpose()?,
        );
        if let Some(count) = study
            .counts
            .iter()
            .flatten()
            .find(|count| count.fract() != 0.0)
        {
            refuse!(
                "count",
                "counts must be whole numbers, but one is {count}; use `weight` for sampling weights"
            );
        }
        study.clusters = request
            .cluster
            .as_ref()
            .map(|name| study.coded(name))
            .transpose()?;
        if study
            .clusters
            .as_ref()
            .is_some_and(|clusters| clusters.levels.len() < 2)
        {
            refuse!("cluster", "the complete rows all fall in one cluster");
        }
        (study.at, study.versus) = interventions::resolve(&study)?;
        Ok(study)
    }

    pub fn rows(&self) -> usize {
        self.table.rows()
    }

    /// The number of observations, a row with a count standing for that many.
    pub fn observations(&self) -> f64 {
        self.counts
            .as_ref()
            .map_or(self.rows() as f64, |counts| counts.iter().sum())
    }

    /// Each row's share of the population, from its weight and count. The shares add up to 1.
    pub fn shares(&self) -> Vec<f64> {
        let mut shares = vec![1.0; self.rows()];
        for factors in self.weights.iter().chain(&self.counts) {
            shares
                .iter_mut()
                .zip(factors)
                .for_each(|(share, factor)| *share *= factor);
        }
        let total: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
        shares
    }

    pub fn column(&self, name: &str) -> Result<&Column> {
        self.table
            .column(name)
            .ok_or_else(|| Error::internal("a column in use was not loaded"))
    }

    pub fn numbers(&self, name: &str) -> Result<&[f64]> {
        match &self.column(name)?.values {
            Values::Numbers(numbers) => Ok(numbers),
            Values::Labels { .. } => refuse!(
                "dataset",
                "column `{name}` holds labels where numbers are needed"
            ),
        }
    }

    /// A column as categories, whether it holds labels or numbers.
    pub fn coded(&self, name: &str) -> Result<Coded> {
        Ok(Coded::of(&self.column(name)?.values))
    }

    /// Which rows belong to the subgroup of `given`; `None` when there is no subgroup.
    pub fn subgroup(&self) -> Result<Option<Vec<bool>>> {
        if self.request.given.is_empty() {
            return Ok(None);
        }
        let mut inside = vec![true; self.rows()];
        for (name, level) in &self.request.given {
            let coded = self.coded(name)?;
            let wanted = find_level(&coded.levels, level, &format!("given.{name}"))? as u32;
            inside
                .iter_mut()
                .zip(&coded.codes)
                .for_each(|(inside, &code)| *inside &= code == wanted);
        }
        if !inside.contains(&true) {
            refuse!("given", "no complete row belongs to this subgroup");
        }
        Ok(Some(inside))
    }
}

fn usable_rows(request: &Request, table: &Table) -> Vec<bool> {
    let mut keep = vec![true; table.rows()];
    for column in &table.columns {
        keep.iter_mut()
            .enumerate()
            .for_each(|(row, keep)| *keep &= !column.is_missing(row));
    }
    for column in request
        .weight
        .iter()
        .chain(&request.count)
        .filter_map(|name| table.column(name))
    {
        if let Values::Numbers(factors) = &column.values {
            keep.iter_mut()
                .zip(factors)
                .for_each(|(keep, &factor)| *keep &= factor > 0.0);
        }
    }
    keep
}

fn retain(column: &mut Column, keep: &[bool]) {
    let mut keep = keep.iter();
    match &mut column.values {
        Values::Numbers(numbers) => numbers.retain(|_| keep.next() == Some(&true)),
        Values::Labels { codes, .. } => codes.retain(|_| keep.next() == Some(&true)),
    }
}
