//! `by`: the same job for each subgroup, each exactly as `given` would run it.

use itertools::Itertools;

use super::context::Context;
use super::{Plan, Stage, differences, roles};
use crate::control::Control;
use crate::data::sampling::Sampling;
use crate::data::study::{Coded, Study, quantiles};
use crate::data::table::{Column, ColumnSummary, Repeats, Summary, Table, Values};
use crate::report::wording;
use crate::spec::{Assignment, Design, Estimand, Level, Report, Request, rounded};
use crate::{Error, Result, refuse};

pub struct Groups {
    /// The column of `by`, and the one whose values name the groups: that, or one of its quartiles.
    name: String,
    labels: String,
    summary: Summary,
}

impl Groups {
    /// `whole` is the plan for all the rows together.
    pub fn of(whole: &Plan, summary: &Summary) -> Result<Option<Self>> {
        let request = &whole.asked;
        let Some(role) = roles::by(request) else {
            return Ok(None);
        };
        let column = super::validate::usable(&role, summary)?;
        let (position, name) = (role.position(summary)?, &column.name);
        let is_it = |other: &String| summary.position(other) == Some(position);
        let is_covariate = request.covariates.iter().any(is_it);
        let mut others = roles::named_variables(request)
            .into_iter()
            .chain(roles::multipliers(request));
        if let Some(other) = others.find(|other| !is_covariate && is_it(&other.column)) {
            refuse!(
                "by",
                "column `{name}` is already used as {}; groups must be fixed before treatment",
                other.field
            );
        } else if request.given.keys().any(is_it) {
            refuse!(
                "by",
                "column `{name}` is held at one value by `given`; remove it from one of the two"
            );
        } else if whole.choice.estimator.search().is_some()
            || matches!(request.estimand, Estimand::Distribution { .. })
        {
            refuse!(
                "by",
                "searches and distributions take one subgroup at a time; use `given`"
            );
        }
        let mut groups = Self {
            name: name.clone(),
            labels: name.clone(),
            summary: summary.clone(),
        };
        let first = match &column.levels {
            _ if column.distinct == Some(1) => {
                refuse!("by", "column `{name}` is constant, so it makes one group")
            }
            Some(levels) if column.is_discrete() => levels[0].clone(),
            None if column.is_discrete() => refuse!(
                "by",
                "column `{name}` has over 100 labels; merge some, or use `given` for one of them"
            ),
            _ if !is_covariate
                && roles::variables(request)?
                    .iter()
                    .any(|node| is_it(&node.column)) =>
            {
                refuse!(
                    "by",
                    "column `{name}` is a continuous node of the graph; if it is fixed before treatment, move it to `covariates`"
                )
            }
            _ => {
                groups.labels = format!("the quartile of {name}");
                if summary.position(&groups.labels).is_some() {
                    refuse!(
                        "by",
                        "the dataset has a column `{}` already; name that, or rename it",
                        groups.labels
                    );
                }
                let stand_in = Column::labels(&groups.labels, &["1", "2", "3", "4"]);
                groups.summary.columns.push(summarised(&stand_in));
                Level::Label("1".into())
            }
        };
        let request = groups.request(request, first)?;
        Plan::single(&request, &groups.summary, whole.libtorch)?;
        Ok(Some(groups))
    }

    /// The job for one group. It keeps `by`, for the wording's sake.
    fn request(&self, asked: &Request, level: Level) -> Result<Request> {
        let mut request = asked.clone();
        let is_labels =
            |name: &String| self.summary.position(name) == self.summary.position(&self.labels);
        request.fixed_effects.retain(|name| !is_labels(name));
        if !roles::variables(asked)?
            .iter()
            .any(|role| is_labels(&role.column))
        {
            request.covariates.push(self.labels.clone());
        }
        request.given.insert(self.labels.clone(), level);
        Ok(request)
    }

    /// `table` holds the columns of `whole`.
    pub fn answer(&self, whole: &Plan, mut table: Table, control: &Control) -> Result<Report> {
        let study = Study::new(&whole.choice.request, table.clone())?;
        let context = Context::of(&study, control)?;
        let (mut summary, mut labels) = (self.summary.clone(), study.coded(&self.name)?);
        if self.labels != self.name {
            let mut cuts = quantiles(
                study.numbers(&self.name)?,
                &study.weights(),
                &[0.25, 0.5, 0.75],
            );
            cuts.dedup();
            labels = quartiles(study.column(&self.name)?, &cuts);
            let column = labelled(
                &self.labels,
                quartiles(table.column(&self.name).ok_or_else(missing)?, &cuts),
            );
            *summary.columns.last_mut().ok_or_else(missing)? = summarised(&column);
            table.columns.push(column);
        }
        // Every group gets the interventions that all the rows would get.
        let mut asked = whole.asked.clone();
        if !asked.estimand.is_slope() {
            (asked.at, asked.versus) = (Some(study.at.clone()), study.versus.clone());
        }
        let are_independent = share_no_cluster(&Sampling::of(&study), &labels);
        drop(study);

        let (mut answered, mut refused) = (Vec::new(), Vec::new());
        for (level, control) in labels.levels.iter().zip(control.split(labels.levels.len())) {
            let group = Assignment::from_iter([(self.name.clone(), level.clone())]);
            let solved = Plan::single(
                &self.request(&asked, level.clone())?,
                &summary,
                whole.libtorch,
            )
            .and_then(|plan| {
                let own = |&at: &usize| {
                    table
                        .column(&summary.columns[at].name)
                        .cloned()
                        .ok_or_else(missing)
                };
                plan.prepare(
                    Table {
                        columns: plan.columns.iter().map(own).try_collect()?,
                    },
                    &control,
                )
            });
            match solved {
                Ok(Stage::Done { report, .. }) => {
                    answered.push((group, self.without_labels(&asked, *report)))
                }
                Ok(Stage::Split { .. }) => {
                    refuse!("by", "searches take one subgroup at a time; use `given`")
                }
                Err(error @ Error::Field { .. }) => refused.push((group, error)),
                Err(error) => return Err(error),
            }
            control.advance(1.0)?;
        }
        if answered.is_empty() {
            return Err(refused.swap_remove(0).1);
        }
        let effects = answered
            .iter()
            .map(|(_, report)| &report.effects[..])
            .collect_vec();
        let p_value = differences::p_value(&effects, asked.confidence, are_independent);
        Ok(Report {
            rows_used: answered.iter().map(|(_, report)| report.rows_used).sum(),
            ..context.completed(wording::joined(answered, &refused, p_value))
        })
    }

    /// A rung's change must not name a covariate that only [`Groups::request`] added.
    fn without_labels(&self, asked: &Request, mut report: Report) -> Report {
        let is_asked =
            |name: &String| self.summary.position(name) == self.summary.position(&self.labels);
        let is_graph = matches!(asked.design, Design::Graph { .. });
        if self.labels != self.name || !(is_graph || asked.covariates.iter().any(is_asked)) {
            let lists = report
                .ladder
                .iter_mut()
                .filter_map(|rung| rung.change.get_mut("covariates")?.as_array_mut());
            lists.for_each(|covariates| covariates.retain(|name| *name != *self.labels));
        }
        report
    }
}

fn missing() -> Error {
    Error::internal("a column of the groups was not loaded")
}

fn summarised(column: &Column) -> ColumnSummary {
    ColumnSummary::of(&column.name, &column.values, &Repeats::default())
}

fn labelled(name: &str, Coded { codes, levels }: Coded) -> Column {
    let labels = levels.iter().map(Level::to_string).collect_vec();
    let label = |&code: &u32| labels.get(code as usize).map_or("", String::as_str);
    Column::labels(name, &codes.iter().map(label).collect_vec())
}

/// Each number's place among increasing `cuts`, one that equals a cut lying below it.
fn quartiles(column: &Column, cuts: &[f64]) -> Coded {
    let mut ends = cuts.iter().map(|&cut| rounded(cut)).collect_vec();
    if !ends.iter().all_unique() {
        ends = cuts.iter().map(f64::to_string).collect();
    }
    let mut labels = vec![format!("up to {}", ends[0])];
    labels.extend(
        ends.iter()
            .tuple_windows()
            .map(|(low, high)| format!("over {low}, up to {high}")),
    );
    labels.push(format!("over {}", ends[ends.len() - 1]));
    let Coded { codes, levels } = Coded::of(&column.values);
    let places = levels
        .iter()
        .map(|level| cuts.partition_point(|&cut| Some(cut) < level.number()) as u32)
        .collect_vec();
    let codes = codes
        .into_iter()
        .map(|code| places.get(code as usize).copied().unwrap_or(code))
        .collect();
    Coded::of(&Values::Labels { codes, labels })
}

fn share_no_cluster(sampling: &Sampling, labels: &Coded) -> bool {
    sampling.groupings().iter().all(|clusters| {
        let pairs = clusters.codes.iter().zip(&labels.codes);
        pairs.unique().count() == clusters.count
    })
}
