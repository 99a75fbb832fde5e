//! `log(NAME)` as a column, made before any method sees the summary or the table.

use std::borrow::Cow;

use super::roles;
use crate::data::table::{Column, ColumnSummary, ColumnType, Summary, Table, Values};
use crate::spec::{Level, Request};
use crate::{Error, Result, refuse};

/// The logarithms that a request names. They are numbered after the dataset's own columns.
#[derive(Default)]
pub struct Logarithms {
    own: usize,
    /// Each one's name, and the position of its argument.
    list: Vec<(String, usize)>,
}

impl Logarithms {
    /// With the summary that includes them.
    pub fn of<'a>(request: &Request, summary: &'a Summary) -> Result<(Self, Cow<'a, Summary>)> {
        let (mut list, mut extended) = (Vec::new(), Cow::Borrowed(summary));
        let named = roles::variables(request)?
            .into_iter()
            .chain(roles::multipliers(request));
        for role in named.chain(roles::by(request)) {
            let argument =
                (role.column.trim().strip_prefix("log(")).and_then(|rest| rest.strip_suffix(')'));
            let Some(argument) = argument.filter(|_| extended.position(&role.column).is_none())
            else {
                continue;
            };
            let (field, name) = (role.field.clone(), role.column.clone());
            let at = roles::Role {
                column: argument.trim().into(),
                ..role
            }
            .position(summary)?;
            let source = &summary.columns[at];
            if let Some(problem) = &source.problem {
                refuse!(field, "{problem}");
            } else if source.kind == ColumnType::Categorical {
                refuse!(
                    field,
                    "column `{}` holds labels, which have no logarithm",
                    source.name
                );
            } else if let Some(least) = source.min.filter(|least| *least <= 0.0) {
                refuse!(
                    field,
                    "column `{}` goes down to {least}, which has no logarithm, and leaving such rows out would bias the effect; use the column as it is, with `estimand.scale` of `ratio` for a proportional effect",
                    source.name
                );
            }
            let of_level = |level: &Level| level.number().map(|number| Level::Number(number.ln()));
            extended.to_mut().columns.push(ColumnSummary {
                name: name.trim().into(),
                levels: (source.levels.as_ref())
                    .map(|levels| levels.iter().filter_map(of_level).collect()),
                min: source.min.map(f64::ln),
                max: source.max.map(f64::ln),
                fingerprint: format!("log {}", source.fingerprint),
                ..source.clone()
            });
            list.push((name.trim().into(), at));
        }
        let own = summary.columns.len();
        Ok((Self { own, list }, extended))
    }

    fn logarithm(&self, position: usize) -> Option<&(String, usize)> {
        self.list.get(position.checked_sub(self.own)?)
    }

    /// The dataset's columns that these are made from, in order.
    pub fn sources(&self, columns: &[usize]) -> Vec<usize> {
        let source = |&at: &usize| self.logarithm(at).map_or(at, |logarithm| logarithm.1);
        let mut sources: Vec<usize> = columns.iter().map(source).collect();
        sources.sort_unstable();
        sources.dedup();
        sources
    }

    /// The table of `columns`, which increase, from that of their [`Logarithms::sources`].
    pub fn apply(&self, columns: &[usize], table: Table) -> Result<Table> {
        let sources = self.sources(columns);
        let of_source = |(name, source): &(String, usize)| match sources
            .binary_search(source)
            .map(|at| &table.columns[at].values)
        {
            Ok(Values::Numbers(numbers)) => Ok(Column::numbers(
                name,
                numbers.iter().map(|x| x.ln()).collect(),
            )),
            _ => Err(Error::internal("a logarithm's argument was not loaded")),
        };
        let made = columns
            .iter()
            .filter_map(|&at| self.logarithm(at))
            .map(of_source);
        let made: Vec<Column> = made.collect::<Result<_>>()?;
        let kept = table
            .columns
            .into_iter()
            .zip(sources)
            .filter(|(_, at)| columns.binary_search(at).is_ok());
        Ok(Table {
            columns: kept.map(|(column, _)| column).chain(made).collect(),
        })
    }
}
