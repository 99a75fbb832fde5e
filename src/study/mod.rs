//! A request joined to its data: complete rows, their weights, and the interventions in full.

mod coded;
mod interventions;
mod patterns;
mod quantiles;

pub use coded::{Coded, count_distinct, find_level};
pub use interventions::{count_interventions, interventions_from};
pub use quantiles::quantiles;

use crate::spec::{Assignment, Design, Request};
use crate::table::{Column, MISSING_LABEL, Table, Values};
use crate::{Error, Result, refuse, threads};

#[derive(Debug)]
pub struct Study<'a> {
    pub request: &'a Request,
    /// The columns used, with no missing value. The rows of a cluster lie together. Unless the design
    /// is a graph, only the subgroup of `given` is here.
    pub table: Table,
    pub rows_dropped: usize,
    /// Sampling weights, all positive.
    pub weights: Option<Vec<f64>>,
    /// Frequencies, all positive whole numbers: those of `count`, or of repeated rows that were merged.
    pub counts: Option<Vec<f64>>,
    pub clusters: Option<Coded>,
    /// Each names every treatment, in the request's order.
    pub at: Vec<Assignment>,
    pub versus: Option<Assignment>,
    /// When the table holds a subgroup: the outcome, with the levels that only others show.
    pub outcome_among_all: Option<Coded>,
}

impl<'a> Study<'a> {
    /// `table` holds just the columns that the request uses.
    pub fn new(request: &'a Request, mut table: Table) -> Result<Self> {
        let all_rows = table.rows();
        let mut order = usable_rows(request, &table);
        let rows_dropped = all_rows - order.len();
        if order.is_empty() {
            refuse!(
                "dataset",
                "no row has a value in every column that the job uses"
            );
        }
        // In a graph, `given` may name any node, and the method needs every row to condition on it.
        let mut outcome_among_all = None;
        if !matches!(request.design, Design::Graph { .. })
            && let Some(inside) = subgroup(request, &table)?
        {
            order.retain(|&row| inside[row]);
            outcome_among_all = table
                .column(request.outcome())
                .map(|column| Coded::of(&column.values));
            if order.is_empty() {
                refuse!("given", "no complete row belongs to this subgroup");
            }
        }
        if let Some(clusters) = request.cluster.as_ref().and_then(|name| table.column(name)) {
            let clusters = Coded::of(&clusters.values);
            order.sort_by_key(|&row| clusters.codes[row]);
        }
        let is_plain =
            request.weight.is_none() && request.count.is_none() && request.cluster.is_none();
        let mut repeats = None;
        if is_plain && let Some((firsts, counts)) = patterns::count(&table, &order) {
            (order, repeats) = (firsts, Some(counts));
        }
        if order.len() < all_rows || !order.is_sorted() {
            table
                .columns
                .iter_mut()
                .for_each(|column| reorder(column, &order));
        }
        if let Some(Coded { codes, .. }) = &mut outcome_among_all {
            *codes = order.iter().map(|&row| codes[row]).collect();
        }
        let mut study = Self {
            outcome_among_all,
            request,
            rows_dropped,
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
            request.count.as_ref().map(numbers).transpose()?.or(repeats),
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
        self.table.column(name).ok_or_else(not_loaded)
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
        match &self.outcome_among_all {
            Some(outcome) if name == self.request.outcome() => Ok(outcome.clone()),
            _ => Ok(Coded::of(&self.column(name)?.values)),
        }
    }

    /// Which rows belong to the subgroup of `given`; `None` when there is no subgroup.
    pub fn subgroup(&self) -> Result<Option<Vec<bool>>> {
        subgroup(self.request, &self.table)
    }
}

fn subgroup(request: &Request, table: &Table) -> Result<Option<Vec<bool>>> {
    if request.given.is_empty() {
        return Ok(None);
    }
    let mut inside = vec![true; table.rows()];
    for (name, level) in &request.given {
        let coded = Coded::of(&table.column(name).ok_or_else(not_loaded)?.values);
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

fn not_loaded() -> Error {
    Error::internal("a column in use was not loaded")
}

fn usable_rows(request: &Request, table: &Table) -> Vec<usize> {
    let mut keep = vec![true; table.rows()];
    let has_gaps = threads::map(table.columns.len(), |index| {
        table.columns[index].values.has_missing()
    });
    for (column, _) in table.columns.iter().zip(has_gaps).filter(|pair| pair.1) {
        match &column.values {
            Values::Numbers(numbers) => keep
                .iter_mut()
                .zip(numbers)
                .for_each(|(keep, number)| *keep &= !number.is_nan()),
            Values::Labels { codes, .. } => keep
                .iter_mut()
                .zip(codes)
                .for_each(|(keep, &code)| *keep &= code != MISSING_LABEL),
        }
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
    (0..keep.len()).filter(|&row| keep[row]).collect()
}

fn reorder(column: &mut Column, order: &[usize]) {
    match &mut column.values {
        Values::Numbers(numbers) => *numbers = order.iter().map(|&row| numbers[row]).collect(),
        Values::Labels { codes, .. } => *codes = order.iter().map(|&row| codes[row]).collect(),
    }
}
