//! `at` and `versus`, with their defaults filled in.

use itertools::Itertools;

use super::{Study, count_distinct, find_level};
use crate::data::table::{FEW_LEVELS, Summary, Values, find_name};
use crate::spec::{Assignment, Design, Estimand, Level, Request};
use crate::{Result, refuse};

/// The default grid lies at these quantiles of the first treatment.
const GRID: [f64; 9] = [0.05, 0.15, 0.25, 0.375, 0.5, 0.625, 0.75, 0.85, 0.95];

/// How many interventions a request comes to at most, without loading its data.
pub fn count_interventions(request: &Request, summary: &Summary) -> usize {
    let levels = |name: &String| summary.column(name).filter(|c| c.is_discrete())?.distinct;
    match &request.at {
        Some(at) => at.len(),
        None if request.estimand.is_slope() => 1,
        None if matches!(request.estimand, Estimand::Distribution { .. }) => 0,
        None => (request.treatments.iter().map(levels))
            .try_fold(1_usize, |product, count| {
                Some(product.saturating_mul(count?))
            })
            .unwrap_or(GRID.len().max(FEW_LEVELS)),
    }
}

/// Every intervention that a request spells out, with the name of its field.
pub fn interventions_from(request: &Request) -> impl Iterator<Item = (String, &Assignment)> {
    let at = request.at.iter().flatten().enumerate();
    at.map(|(index, at)| (format!("at[{index}]"), at)).chain(
        request
            .versus
            .iter()
            .map(|versus| ("versus".into(), versus)),
    )
}

struct Treatment<'a> {
    name: &'a String,
    /// Present when the treatment has few.
    levels: Option<Vec<Level>>,
    /// Present when the treatment is numeric.
    mean: Option<f64>,
}

pub(super) fn resolve(study: &Study) -> Result<(Vec<Assignment>, Option<Assignment>)> {
    let request = study.request;
    let weights = study.weights();
    let treatments: Vec<Treatment> = request
        .treatments
        .iter()
        .map(|name| describe(study, name, &weights))
        .try_collect()?;
    let mut at: Vec<Assignment> = interventions_from(request)
        .map(|(field, partial)| complete(&treatments, partial, &field))
        .try_collect()?;
    let versus = request.versus.as_ref().and_then(|_| at.pop());
    if request.estimand.is_slope() {
        // Its one effect stands at the mean dose.
        at.push(complete(&treatments, &Assignment::new(), "treatments")?);
    } else if request.at.is_none() && !matches!(request.estimand, Estimand::Distribution { .. }) {
        let grid = default_grid(study, &treatments, &weights)?;
        at = grid
            .iter()
            .map(|partial| complete(&treatments, partial, "at"))
            .try_collect()?;
        if at.len() > 1 {
            at.retain(|at| Some(at) != versus.as_ref());
        }
    }
    Ok((at, versus))
}

fn describe<'a>(study: &Study, name: &'a String, weights: &[f64]) -> Result<Treatment<'a>> {
    let (few, mean) = match &study.column(name)?.values {
        Values::Labels { .. } => (true, None),
        Values::Numbers(numbers) => (
            count_distinct(numbers, FEW_LEVELS + 1) <= FEW_LEVELS,
            Some(
                numbers
                    .iter()
                    .zip(weights)
                    .map(|(x, share)| x * share)
                    .sum(),
            ),
        ),
    };
    let levels = if few {
        // A graph can bound the effect of a level that the subgroup lacks.
        let is_graph = matches!(study.request.design, Design::Graph { .. });
        let coded = if is_graph {
            Study::coded_among_all
        } else {
            Study::coded
        };
        Some(coded(study, name)?.levels)
    } else {
        None
    };
    Ok(Treatment { name, levels, mean })
}

fn complete(treatments: &[Treatment], partial: &Assignment, field: &str) -> Result<Assignment> {
    let level_of = |treatment: &Treatment| {
        let field = format!("{field}.{}", treatment.name);
        let given =
            find_name(partial.keys().map(String::as_str), treatment.name).map(|i| &partial[i]);
        match (given, treatment.mean, &treatment.levels) {
            (None, Some(mean), _) => Ok(Level::Number(mean)),
            (Some(level), None, Some(levels)) => {
                Ok(levels[find_level(levels, level, &field)?].clone())
            }
            (Some(level), ..) => match level.number() {
                Some(number) => Ok(Level::Number(number)),
                None => refuse!(field, "`{level}` is not a number"),
            },
            (None, None, _) => refuse!(
                field,
                "a treatment of labels has no mean to stay at; give it a value in `at`"
            ),
        }
    };
    treatments
        .iter()
        .map(|treatment| Ok((treatment.name.clone(), level_of(treatment)?)))
        .collect()
}

fn default_grid(
    study: &Study,
    treatments: &[Treatment],
    weights: &[f64],
) -> Result<Vec<Assignment>> {
    let every_level: Option<Vec<&Vec<Level>>> =
        treatments.iter().map(|t| t.levels.as_ref()).collect();
    let axes = match (every_level, &treatments[0].levels) {
        (Some(every_level), _) => every_level.into_iter().cloned().collect(),
        (None, Some(levels)) => vec![levels.clone()],
        (None, None) => {
            let values = study.numbers(treatments[0].name)?;
            let grid = super::quantiles(values, weights, &GRID);
            vec![grid.into_iter().dedup().map(Level::Number).collect()]
        }
    };
    let named = |levels: Vec<Level>| {
        treatments
            .iter()
            .map(|t| t.name.clone())
            .zip(levels)
            .collect()
    };
    Ok(axes
        .into_iter()
        .multi_cartesian_product()
        .map(named)
        .collect())
}
