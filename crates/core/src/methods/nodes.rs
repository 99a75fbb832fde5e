//! The nodes of a graph in standard units.

use std::ops::Range;

use itertools::Itertools;
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::algebra::matrix::Matrix;
use crate::data::sampling::Sampling;
use crate::data::study::{Coded, Study, count_distinct, count_interventions};
use crate::data::table::{FEW_LEVELS, Summary, Values};
use crate::data::variables::{Unit, Variables};
use crate::graph::query::Query;
use crate::graph::{Node, NodeSet};
use crate::methods::honour_only;
use crate::random::{Stream, stream};
use crate::regression::frame::{term_count, validate_outcome};
use crate::spec::{Belief, Estimand, Request};
use crate::{Result, refuse};

const GROUPS: usize = 32;
const LEAST_OBSERVATIONS: usize = 50;
const OBSERVATIONS_PER_VARIABLE: usize = 5;

/// What a method on a graph can take.
pub struct Capacity {
    pub method: &'static str,
    /// Counting one for each label but the first.
    pub variables: usize,
    pub interventions: usize,
    pub beliefs: &'static [Belief],
}

impl Capacity {
    /// Refuses, from the summary alone, what the method cannot do with these nodes.
    pub fn check(
        &self,
        request: &Request,
        summary: &Summary,
        query: &Query,
        used: &NodeSet,
    ) -> Result<()> {
        let method = self.method;
        if !matches!(
            request.estimand,
            Estimand::Mean { .. } | Estimand::Probability { .. }
        ) {
            refuse!(
                "estimand.type",
                "the {method} method gives a `mean` or a `probability`"
            );
        }
        honour_only(request, method, self.beliefs)?;
        validate_outcome(request, summary)?;
        let names = used.ones().map(|node| query.graph.name(node).to_owned());
        let names = names.collect_vec();
        if let Some(twice) = names.iter().duplicates_by(|n| summary.position(n)).next() {
            refuse!(
                query.field,
                "column `{twice}` is two nodes; spell them alike"
            );
        }
        let variables = term_count(&names, summary);
        if variables > self.variables {
            refuse!(
                query.field,
                "its columns come to {variables} variables, counting one for each label, and the {method} method takes {}",
                self.variables
            );
        }
        if count_interventions(request, summary) > self.interventions {
            refuse!(
                "at",
                "the {method} method takes at most {} interventions",
                self.interventions
            );
        }
        Ok(())
    }
}

/// For a node with few values: its variables, with a column for each level.
fn levels_of(variables: &Variables) -> Option<Matrix> {
    let combined = variables.combinations();
    if variables.len() == 1 && count_distinct(&combined, FEW_LEVELS + 1) > FEW_LEVELS {
        return None;
    }
    let Coded { codes, levels } = Coded::of(&Values::Numbers(combined));
    let mut examples = vec![0; levels.len()];
    (codes.iter().enumerate()).for_each(|(row, &code)| examples[code as usize] = row);
    Some(variables.values.select_columns(&examples))
}

/// The rows, dealt at random into a few independent groups. How the groups differ shows the sampling error.
pub struct Groups {
    pub members: Vec<Vec<usize>>,
    /// How much of each row varies with its group: less than 1 when it stands for several observations.
    pub exposure: Vec<f64>,
}

impl Groups {
    fn of(study: &Study) -> Self {
        let (units, unit_of): (usize, &dyn Fn(usize) -> usize) = match &study.clusters {
            Some(clusters) => (clusters.levels.len(), &|row| clusters.codes[row] as usize),
            None => (study.rows(), &|row| row),
        };
        let mut dealt = (0..units).map(|unit| unit % GROUPS).collect_vec();
        dealt.shuffle(&mut stream(study.request.seed, "groups", &[]));
        let mut members = vec![Vec::new(); units.min(GROUPS)];
        (0..study.rows()).for_each(|row| members[dealt[unit_of(row)]].push(row));
        let exposure = match (&study.counts, &study.clusters) {
            (Some(counts), None) => counts.iter().map(|count| count.sqrt().recip()).collect(),
            _ => vec![1.0; study.rows()],
        };
        Self { members, exposure }
    }
}

/// The columns of the nodes in use.
pub struct Nodes {
    pub values: Matrix,
    /// Each node's rows of `values`; empty for a node that is not used.
    pub spans: Vec<Range<usize>>,
    /// For each node with few values: its variables, with a column for each level.
    pub levels: Vec<Option<Matrix>>,
    pub outcome_unit: Unit,
    pub sampling: Sampling,
    pub groups: Groups,
    /// Each of `at`, then `versus`, as (variable, value).
    pub interventions: Vec<Vec<(usize, f64)>>,
}

impl Nodes {
    /// `used` holds the treatments and the outcome. For a probability, the outcome is an indicator.
    pub fn of(study: &Study, query: &Query, used: &NodeSet) -> Result<Self> {
        let (sampling, count) = (Sampling::of(study), query.graph.nodes().len());
        let weights = &sampling.weights;
        let outcome = Variables::outcome(study, weights)?;
        let mut values = Matrix::empty(study.rows());
        let mut spans = vec![0..0; count];
        let mut levels = vec![None; count];
        let mut interventions = vec![Vec::new(); study.at.len() + study.versus.iter().len()];
        for node in used.ones() {
            let treatment = query.treatments.iter().position(|&own| own == node);
            let name = treatment.map_or(query.graph.name(node), |i| &study.request.treatments[i]);
            let variables = match node == query.outcomes[0] {
                true => outcome.clone(),
                false => Variables::of(study, &[name.into()], weights, query.field)?,
            };
            spans[node] = values.rows()..values.rows() + variables.len();
            variables.values.each_row().for_each(|row| values.push(row));
            levels[node] = levels_of(&variables);
            let assignments = study.at.iter().chain(&study.versus);
            for (set, at) in
                (interventions.iter_mut().zip(assignments)).filter(|_| treatment.is_some())
            {
                let point = variables.point(at);
                if let Some(table) = &levels[node]
                    && table.columns() == 2
                    && table.row(0).iter().all(|v| (v - point[0]).abs() > 1e-9)
                {
                    refuse!(
                        "at",
                        "`{name}` takes two values in the data; set it to one of them in every intervention"
                    );
                }
                set.extend(spans[node].clone().zip(point));
            }
        }
        let needed = LEAST_OBSERVATIONS.max(OBSERVATIONS_PER_VARIABLE * values.rows());
        if sampling.observations < needed as f64 {
            refuse!(
                "dataset",
                "too few rows: this job needs at least {needed} complete rows, and has {}",
                sampling.observations
            );
        }
        Ok(Self {
            values,
            spans,
            levels,
            outcome_unit: outcome.list[0].unit,
            groups: Groups::of(study),
            sampling,
            interventions,
        })
    }

    /// The rows of `values` that belong to these nodes.
    pub fn variables(&self, nodes: impl IntoIterator<Item = Node>) -> Vec<usize> {
        (nodes.into_iter().flat_map(|node| self.spans[node].clone())).collect()
    }
}

/// `count` rows in random order, each as nearly in proportion to its share as `count` allows.
pub fn draw_rows(weights: &[f64], count: usize, rng: &mut Stream) -> Vec<usize> {
    let (offset, step) = (
        rng.random::<f64>(),
        weights.iter().sum::<f64>() / count as f64,
    );
    let (mut row, mut reached) = (0, weights[0]);
    let mut rows = Vec::with_capacity(count);
    for draw in 0..count {
        while reached < (draw as f64 + offset) * step && row + 1 < weights.len() {
            row += 1;
            reached += weights[row];
        }
        rows.push(row);
    }
    rows.shuffle(rng);
    rows
}
