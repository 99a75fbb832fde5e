//! A request joined to its data: complete rows, their weights, and the interventions in full.

mod attrition;
mod coded;
mod interventions;
mod patterns;
mod quantiles;
mod singletons;

pub use attrition::Attrition;
pub use coded::{Coded, count_distinct, find_level};
pub use interventions::{count_interventions, interventions_from};
pub use quantiles::{in_order, quantiles};

use crate::data::table::{Column, MISSING_LABEL, Table, Values, find_name};
use crate::spec::{Assignment, Level, MissingOutcomes, Request};
use crate::{Error, Result, refuse, threads};

#[derive(Debug, Clone)]
pub struct Study<'a> {
    pub request: &'a Request,
    /// The columns used, with no missing value but the outcomes that `missing_outcomes` keeps. The rows of a cluster lie together. Only the
    /// subgroup of `given` is here.
    pub table: Table,
    pub rows_dropped: usize,
    /// By arm; empty when every outcome is there.
    pub attrition: Vec<Attrition>,
    /// Complete rows that were left out for being alone in a fixed effect's label.
    pub singletons: usize,
    /// Sampling weights, all positive.
    pub sampling_weights: Option<Vec<f64>>,
    /// Frequencies, all positive whole numbers: those of `count`, or of repeated rows that were merged.
    pub counts: Option<Vec<f64>>,
    /// Of two columns, the one with more labels.
    pub clusters: Option<Coded>,
    /// The other. Within one of `clusters`, the rows that share one of these lie together.
    pub crossed_clusters: Option<Coded>,
    /// Each names every treatment, in the request's order.
    pub at: Vec<Assignment>,
    pub versus: Option<Assignment>,
    /// When the table holds a subgroup: the whole, and the rows that were taken from it.
    whole: Option<(Table, Vec<usize>)>,
}

impl<'a> Study<'a> {
    /// `table` holds just the columns that the request uses.
    pub fn new(request: &'a Request, mut table: Table) -> Result<Self> {
        read_clusters_as_labels(request, &mut table);
        let all_rows = table.rows();
        let mut order = usable_rows(request, &table);
        let inside = subgroup(request, &table)?;
        let is_inside = |row: &usize| inside.as_ref().is_none_or(|inside| inside[*row]);
        let mut attrition = Vec::new();
        if let Some(outcome) = table
            .column(request.outcome())
            .filter(|outcome| outcome.values.has_missing())
        {
            let rows: Vec<usize> = order.iter().copied().filter(is_inside).collect();
            attrition = attrition::count(request, &table, &rows)?;
            if request.assume.missing_outcomes == MissingOutcomes::AtRandom {
                order.retain(|&row| !outcome.is_missing(row));
            }
        }
        let rows_dropped = all_rows - order.len();
        if order.is_empty() {
            refuse!(
                "dataset",
                "no row has a value in every column that the job uses"
            );
        }
        let whole = inside.as_ref().map(|_| table.clone());
        order.retain(is_inside);
        if order.is_empty() {
            refuse!("given", "no complete row belongs to this subgroup");
        }
        let coded = |name: &String| {
            Ok(Coded::of(
                &table.column(name).ok_or_else(not_loaded)?.values,
            ))
        };
        let counts = request.count.as_ref().and_then(|name| table.column(name));
        let counts = counts.and_then(|column| match &column.values {
            Values::Numbers(counts) => Some(&counts[..]),
            Values::Labels { .. } => None,
        });
        let complete = order.len();
        let sets: Vec<Coded> = request
            .fixed_effects
            .iter()
            .map(coded)
            .collect::<Result<_>>()?;
        singletons::remove(&mut order, &sets, counts);
        let singletons = complete - order.len();
        if order.is_empty() {
            refuse!(
                "fixed_effects",
                "these fit every row exactly, as a label that has one row does; use coarser labels"
            );
        }
        let mut repeats = None;
        if request.count.is_none()
            && request.assume.missing_outcomes == MissingOutcomes::AtRandom
            && let Some((firsts, counts)) = patterns::count(&table, &order)
        {
            (order, repeats) = (firsts, Some(counts));
        }
        let mut clusters: Vec<_> = (request.clusters().iter())
            .map(|name| Ok((name, coded(name)?)))
            .collect::<Result<_>>()?;
        clusters.sort_by_key(|(_, coded)| coded.levels.len());
        for (_, coded) in &clusters {
            order = coded.grouped(&order);
        }
        let repeats = repeats.map(|by_row| order.iter().map(|row| by_row[row]).collect());
        if order.len() < all_rows || !order.is_sorted() {
            table = table.select_rows(&order);
        }
        let mut study = Self {
            whole: whole.map(|whole| (whole, order)),
            request,
            rows_dropped,
            attrition,
            singletons,
            table,
            sampling_weights: None,
            counts: None,
            clusters: None,
            crossed_clusters: None,
            at: Vec::new(),
            versus: None,
        };
        let numbers = |name: &String| study.numbers(name).map(<[f64]>::to_vec);
        (study.sampling_weights, study.counts) = (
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
        for (name, _) in clusters {
            let coded = study.coded(name)?;
            if coded.levels.len() < 2 {
                refuse!("cluster", "the complete rows all fall in one cluster");
            }
            study.crossed_clusters = study.clusters.replace(coded);
        }
        (study.at, study.versus) = interventions::resolve(&study)?;
        Ok(study)
    }

    /// The same rows and interventions, for a request that gives their columns other roles.
    pub fn restated(&self, request: &'a Request) -> Self {
        Self {
            request,
            ..self.clone()
        }
    }

    /// Just these rows, in this order, taken as independent.
    pub fn of_rows(&self, rows: &[usize]) -> Self {
        let pick = |numbers: &Vec<f64>| rows.iter().map(|&row| numbers[row]).collect();
        Self {
            table: self.table.select_rows(rows),
            sampling_weights: self.sampling_weights.as_ref().map(pick),
            counts: self.counts.as_ref().map(pick),
            clusters: None,
            crossed_clusters: None,
            whole: None,
            attrition: Vec::new(),
            at: self.at.clone(),
            versus: self.versus.clone(),
            ..*self
        }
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

    /// Each row's share of the population, from its weight and count. The weights add up to 1.
    pub fn weights(&self) -> Vec<f64> {
        crate::control::checkpoint();
        let mut weights = vec![1.0; self.rows()];
        for factors in self.sampling_weights.iter().chain(&self.counts) {
            weights
                .iter_mut()
                .zip(factors)
                .for_each(|(share, factor)| *share *= factor);
        }
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|share| *share /= total);
        weights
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
        match name == self.request.outcome() {
            true => self.coded_among_all(name),
            false => Ok(Coded::of(&self.column(name)?.values)),
        }
    }

    /// [`Study::coded`], with the levels that only rows outside the subgroup show.
    pub fn coded_among_all(&self, name: &str) -> Result<Coded> {
        let Some((whole, rows)) = &self.whole else {
            return Ok(Coded::of(&self.column(name)?.values));
        };
        let Coded { codes, levels } = Coded::of(&whole.column(name).ok_or_else(not_loaded)?.values);
        let codes = rows.iter().map(|&row| codes[row]).collect();
        Ok(Coded { codes, levels })
    }
}

/// A covariate that is also a cluster names groups, whose numbers mean nothing.
fn read_clusters_as_labels(request: &Request, table: &mut Table) {
    let position = |name: &String| find_name(table.columns.iter().map(|c| c.name.as_str()), name);
    let covariates: Vec<_> = request.covariates.iter().filter_map(position).collect();
    let clusters: Vec<_> = request.clusters().iter().filter_map(position).collect();
    for at in clusters.into_iter().filter(|at| covariates.contains(at)) {
        let Coded { codes, levels } = Coded::of(&table.columns[at].values);
        let labels = levels.iter().map(Level::to_string).collect();
        table.columns[at].values = Values::Labels { codes, labels };
    }
}

/// Which rows belong to the subgroup of `given`; `None` when there is no subgroup.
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
    Ok(Some(inside))
}

fn not_loaded() -> Error {
    Error::internal("a column in use was not loaded")
}

/// The rows that lack nothing, but perhaps their outcome.
fn usable_rows(request: &Request, table: &Table) -> Vec<usize> {
    let mut keep = vec![true; table.rows()];
    let outcome = table.column(request.outcome()).map(|column| &column.name);
    let has_gaps = threads::map(table.columns.len(), |index| {
        Some(&table.columns[index].name) != outcome && table.columns[index].values.has_missing()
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
