//! Checks that hold for every method and need only the dataset's summary.

use std::collections::HashMap;

use super::roles::{self, Role};
use crate::data::study::{count_interventions, find_level, interventions_from};
use crate::data::table::{ColumnSummary, ColumnType, Summary, find_name};
use crate::program::shapes;
use crate::spec::{Assumptions, Design, Estimand, Request};
use crate::{Result, refuse};

const MOST_INTERVENTIONS: usize = 10_000;
/// In multiples of a treatment's range. Much further out, rounding errors would decide the answer.
const FARTHEST: f64 = 1_000.0;
/// Products and squares of anything smaller stay finite.
const LARGEST: f64 = 1e100;

pub fn request(request: &Request, summary: &Summary) -> Result<()> {
    question(request)?;
    columns(request, summary)?;
    interventions(request, summary)?;
    assumptions(&request.assume)
}

fn question(request: &Request) -> Result<()> {
    if request.treatments.is_empty() {
        refuse!("treatments", "name at least one column");
    }
    match &request.design {
        Design::Instrument { instruments } if instruments.is_empty() => {
            refuse!(
                "design.instruments",
                "name at least one column, or use the `confounded` design"
            )
        }
        Design::Mediator { mediators } if mediators.is_empty() => {
            refuse!(
                "design.mediators",
                "name at least one column, or use the `confounded` design"
            )
        }
        _ => {}
    }
    match (&request.estimand, &request.outcome) {
        (Estimand::Distribution { .. }, Some(_)) => {
            refuse!(
                "outcome",
                "the `distribution` estimand has no outcome; list its variables in `estimand.over`"
            )
        }
        (Estimand::Distribution { .. }, None) | (_, Some(_)) => {}
        (_, None) => refuse!("outcome", "name the column whose response is wanted"),
    }
    if matches!(
        request.estimand,
        Estimand::Benefit { .. } | Estimand::EffectVariance {}
    ) && request.versus.is_none()
    {
        refuse!(
            "versus",
            "this estimand compares two interventions; give the second here"
        );
    }
    if request.estimand.is_ratio() && request.versus.is_none() {
        refuse!(
            "versus",
            "a ratio compares two interventions; give the second here"
        );
    }
    if request.estimand.is_slope() {
        if let Some((field, _)) = interventions_from(request).next() {
            refuse!(
                field,
                "a slope is averaged over the doses that were taken; leave out `at` and `versus`"
            );
        }
        if request.treatments.len() > 1 {
            refuse!(
                "treatments",
                "a slope is that of one treatment; list the others as covariates, or ask for a contrast"
            );
        }
    }
    if !(0.5..=0.9999).contains(&request.confidence) {
        refuse!("confidence", "must be from 0.5 to 0.9999, such as 0.95");
    }
    Ok(())
}

pub fn usable<'a>(role: &Role, summary: &'a Summary) -> Result<&'a ColumnSummary> {
    let column = &summary.columns[role.position(summary)?];
    if let Some(problem) = &column.problem {
        refuse!(&role.field, "{problem}");
    }
    if column
        .min
        .iter()
        .chain(&column.max)
        .any(|end| end.abs() > LARGEST)
    {
        refuse!(
            &role.field,
            "column `{}` holds numbers too large to work with; rescale it",
            column.name
        );
    }
    if column.missing == summary.rows {
        refuse!(&role.field, "column `{}` has no values", column.name);
    }
    Ok(column)
}

fn columns(request: &Request, summary: &Summary) -> Result<()> {
    let mut fields = HashMap::new();
    for role in roles::named_variables(request)
        .into_iter()
        .chain(roles::multipliers(request))
        .chain(roles::fixed_effects(request))
    {
        if let Some(other) = fields.insert(role.position(summary)?, role.field.clone()) {
            refuse!(
                role.field,
                "column `{}` is already used as {other}; a column has one role",
                role.column
            );
        }
    }
    // A table of counts may list the same pattern under two names, and a graph may hold a constant.
    let is_graph = matches!(request.design, Design::Graph { .. });
    let mut contents = HashMap::new();
    for role in roles::variables(request)? {
        let column = usable(&role, summary)?;
        let is_asked_about = role.field.starts_with("treatments");
        if column.distinct == Some(1) && (is_asked_about || !is_graph) {
            refuse!(
                role.field,
                "column `{}` is constant, so it carries no information",
                column.name
            );
        }
        if let Some(twin) = contents
            .insert(&column.fingerprint, &column.name)
            .filter(|_| !is_graph)
        {
            refuse!(
                role.field,
                "column `{}` duplicates column `{twin}`; remove one of them",
                column.name
            );
        }
    }
    for role in roles::multipliers(request) {
        let column = usable(&role, summary)?;
        if column.kind != ColumnType::Numeric || column.min < Some(0.0) || column.max == Some(0.0) {
            refuse!(
                role.field,
                "column `{}` must hold numbers, none negative and some positive",
                column.name
            );
        }
    }
    for role in roles::fixed_effects(request) {
        usable(&role, summary)?;
    }
    for role in roles::clusters(request) {
        if usable(&role, summary)?.distinct == Some(1) {
            refuse!(
                role.field,
                "column `{}` is constant, but clustered errors need several clusters",
                role.column
            );
        }
    }
    match request.clusters() {
        [] if request.cluster.is_none() => Ok(()),
        [_] => Ok(()),
        [one, other] if summary.position(one) != summary.position(other) => Ok(()),
        _ => refuse!(
            "cluster",
            "name one column, or a list of two different ones"
        ),
    }
}

fn interventions(request: &Request, summary: &Summary) -> Result<()> {
    if request.at.as_ref().is_some_and(Vec::is_empty) {
        refuse!(
            "at",
            "list at least one intervention, or leave the field out for the default grid"
        );
    }
    let count = count_interventions(request, summary);
    if count > MOST_INTERVENTIONS {
        refuse!(
            "at",
            "{count} interventions are more than the limit of {MOST_INTERVENTIONS}; list fewer"
        );
    }
    for (field, assignment) in interventions_from(request) {
        let mut seen = Vec::new();
        for (name, level) in assignment {
            let field = format!("{field}.{name}");
            let Some(index) = find_name(request.treatments.iter().map(String::as_str), name) else {
                refuse!(
                    field,
                    "`{name}` is not among the treatments ({})",
                    request.treatments.join(", ")
                );
            };
            if seen.contains(&index) {
                refuse!(field, "this treatment is set twice");
            }
            seen.push(index);
            match summary.column(&request.treatments[index]) {
                Some(ColumnSummary {
                    kind: ColumnType::Numeric,
                    ..
                }) if level.number().is_none() => {
                    refuse!(field, "`{level}` is not a number")
                }
                Some(ColumnSummary {
                    min: Some(min),
                    max: Some(max),
                    ..
                }) if level
                    .number()
                    .is_some_and(|value| (value - min).abs() > FARTHEST * (max - min)) =>
                {
                    refuse!(
                        field,
                        "{level:.3e} is too far from the data, which run from {min} to {max}",
                        level = level.number().unwrap_or_default()
                    )
                }
                Some(ColumnSummary {
                    kind: ColumnType::Categorical,
                    levels: Some(levels),
                    ..
                }) => {
                    find_level(levels, level, &field)?;
                }
                _ => {}
            }
        }
    }
    for (name, level) in &request.given {
        let role = Role {
            field: format!("given.{name}"),
            column: name.clone(),
        };
        let position = role.position(summary)?;
        let is_covariate = request
            .covariates
            .iter()
            .any(|c| summary.position(c) == Some(position));
        if !is_covariate && !matches!(request.design, Design::Graph { .. }) {
            refuse!(
                role.field,
                "a subgroup is defined by covariates; add `{name}` to `covariates`"
            );
        }
        match &summary.columns[position].levels {
            Some(levels) => drop(find_level(levels, level, &role.field)?),
            None if summary.columns[position].kind == ColumnType::Categorical => {}
            None => refuse!(
                role.field,
                "column `{name}` is continuous; upload a column that names the subgroup"
            ),
        }
    }
    Ok(())
}

fn assumptions(assume: &Assumptions) -> Result<()> {
    let budgets = [
        ("tolerance", assume.tolerance),
        ("max_confounding", assume.max_confounding),
    ];
    for (name, budget) in budgets {
        if budget.is_some_and(|budget| !(0.0..=1000.0).contains(&budget)) {
            refuse!(
                format!("assume.{name}"),
                "must be from 0 to 1000 standard deviations of the outcome"
            );
        }
    }
    if let Some(shares) = assume.confounder_r2
        && !((0.0..=1.0).contains(&shares.outcome) && (0.0..1.0).contains(&shares.treatment))
    {
        refuse!(
            "assume.confounder_r2",
            "each share must be from 0 to 1, such as 0.03, and the treatment's must be less than 1"
        );
    }
    if assume
        .max_odds_ratio
        .is_some_and(|ratio| !(1.0..=1000.0).contains(&ratio))
    {
        refuse!(
            "assume.max_odds_ratio",
            "must be from 1, for no hidden confounding, to 1000"
        );
    }
    shapes::check(assume)?;
    if let Some((name, _)) = assume
        .direct_effect
        .iter()
        .find(|(_, range)| range.ends()[0] > range.ends()[1])
    {
        refuse!(
            format!("assume.direct_effect.{name}"),
            "must be a size that is not negative, or [least, greatest]"
        );
    }
    Ok(())
}
