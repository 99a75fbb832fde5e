//! A table while it is read, and the steps that make it a [`Table`].

use itertools::Itertools;
use rayon::prelude::*;
use unicode_normalization::UnicodeNormalization;

use super::draft::{Draft, Form, tidy};
use super::options::entries;
use super::typing::{Census, Convention, Typed};
use super::{Column, DecimalMark, Limits, ReadOptions, Summary, Table, find_name, footer, quoted};
use crate::{Error, Result};

/// Rows of cells, each with its place in the file.
#[derive(Debug, Clone, Default)]
pub struct Body {
    pub drafts: Vec<Draft>,
    pub rows: usize,
    /// The row and place at the start of each run of consecutive places.
    runs: Vec<(usize, usize)>,
}

impl Body {
    /// Counts a row, once its cells are in the drafts.
    #[inline]
    pub fn end_row(&mut self, place: usize) {
        if self
            .runs
            .last()
            .is_none_or(|&(row, start)| start + (self.rows - row) != place)
        {
            self.runs.push((self.rows, place));
        }
        self.rows += 1;
    }

    /// Adds rows whose places were counted from `offset`.
    pub fn append(&mut self, later: Self, offset: usize) {
        let moved = |&(row, place): &(usize, usize)| (row + self.rows, place + offset);
        self.runs.extend(later.runs.iter().map(moved));
        self.rows += later.rows;
        let pairs = self.drafts.par_iter_mut().zip(later.drafts);
        pairs.for_each(|(draft, later)| draft.append(later));
    }

    /// Formats that give no places count their rows from 1.
    fn place(&self, row: usize) -> usize {
        let before = self.runs.partition_point(|&(start, _)| start <= row);
        let (start, place) = self.runs[..before].last().unwrap_or(&(0, 1));
        place + (row - start)
    }
}

#[derive(Debug)]
pub struct Grid<'a> {
    options: &'a ReadOptions,
    limits: &'a Limits,
    /// What the file calls its rows: "line", "row" or "record".
    unit: &'static str,
    /// Empty for a column without one.
    names: Vec<String>,
    pub body: Body,
    pub notes: Vec<String>,
    /// The decimal mark that files of this kind mostly have.
    pub usual_mark: DecimalMark,
}

impl<'a> Grid<'a> {
    pub fn new(unit: &'static str, options: &'a ReadOptions, limits: &'a Limits) -> Self {
        Self {
            options,
            limits,
            unit,
            names: Vec::new(),
            body: Body::default(),
            notes: Vec::new(),
            usual_mark: DecimalMark::Point,
        }
    }

    /// Adds a column, empty in the rows so far.
    pub fn add_column(&mut self, name: &str) -> Result<&mut Draft> {
        self.limits
            .check_shape(self.body.rows, self.names.len() + 1)?;
        let name = tidy(name)
            .split_whitespace()
            .join(" ")
            .nfc()
            .collect::<String>();
        let verbatim = entries(&self.options.categorical)
            .any(|wanted| wanted.to_lowercase() == name.to_lowercase());
        self.names.push(name);
        let draft = self.body.drafts.push_mut(Draft {
            verbatim,
            ..Draft::default()
        });
        draft.resize(self.body.rows);
        Ok(draft)
    }

    pub fn check_size(&self) -> Result<()> {
        self.limits.check_shape(self.body.rows, self.names.len())
    }

    /// Takes the header's cells as names, given how many rows with text stood above it.
    pub fn set_header(&mut self, names: &[String], place: usize, rows_above: usize) -> Result<()> {
        if rows_above > 0 {
            self.notes.push(format!(
                "The header is {} {place}; the text above it was left out.",
                self.unit
            ));
        }
        names
            .iter()
            .try_for_each(|name| self.add_column(name).map(drop))?;
        self.check_names(&format!("{} {place}: ", self.unit))
    }

    fn check_names(&self, place: &str) -> Result<()> {
        match self
            .names
            .iter()
            .filter(|name| !name.is_empty())
            .duplicates()
            .next()
        {
            Some(name) => Err(Error::File(format!(
                "{place}two columns are named {}; rename one",
                quoted(name)
            ))),
            None => Ok(()),
        }
    }

    /// Leaves out the totals and remarks that people write below a table. Gives the last place kept.
    pub fn trim_footer(&mut self) -> usize {
        let all_rows = self.body.rows;
        while self.body.rows > 1
            && all_rows - self.body.rows < 50
            && footer::is_footer(&self.body.drafts, self.body.rows - 1)
        {
            self.body.rows -= 1;
        }
        let rows = self.body.rows;
        if rows < all_rows {
            self.body
                .drafts
                .iter_mut()
                .for_each(|draft| draft.resize(rows));
            self.notes.push(format!(
                "The totals or remarks from {} {} on were left out.",
                self.unit,
                self.body.place(rows)
            ));
        }
        self.body.place(rows.saturating_sub(1))
    }

    /// Drops columns with no name that are empty or just number the rows, and names the others.
    fn name_columns(&mut self) -> Result<()> {
        for index in (0..self.names.len()).rev() {
            let draft = &self.body.drafts[index];
            if !["", "Unnamed: 0", "__index_level_0__"].contains(&self.names[index].as_str()) {
                continue;
            }
            let is_index = || {
                draft.words.is_empty()
                    && draft.values.is_sorted_by(|a, b| a < b && b.fract() == 0.0)
            };
            if draft.forms.iter().all(|form| *form == Form::Empty) || is_index() {
                self.names.remove(index);
                self.body.drafts.remove(index);
            } else {
                self.names[index] = format!("column_{}", index + 1);
            }
        }
        let names = || self.names.iter().map(String::as_str);
        if let Some(name) =
            entries(&self.options.categorical).find(|name| find_name(names(), name).is_none())
        {
            return Err(Error::field(
                "categorical",
                format!("the file has no column {}", quoted(name)),
            ));
        }
        self.check_names("")
    }

    pub fn finish(mut self) -> Result<(Table, Summary)> {
        self.name_columns()?;
        if self.body.rows == 0 || self.names.is_empty() {
            return Err(Error::File("the file has no rows of data".into()));
        }
        let missing = entries(&self.options.missing).collect_vec();
        let drafts = std::mem::take(&mut self.body.drafts).into_par_iter();
        let columns: Vec<Census> = drafts.map(|draft| Census::of(draft, &missing)).collect();
        let convention = Convention::of(&columns, self.options.decimal, self.usual_mark);
        if convention.shown == Some(DecimalMark::Comma) {
            self.notes
                .push("Numbers were read with a decimal comma.".into());
        }
        let settle = |column: Census| column.settle(convention, &missing);
        let typed: Vec<Typed> = columns.into_par_iter().map(settle).collect();

        let (mut table, mut problems) = (Table::default(), Vec::new());
        for (name, typed) in self.names.into_iter().zip(typed) {
            let column = quoted(&name);
            self.notes.extend(
                typed
                    .note
                    .map(|note| format!("In column {column}, {note}.")),
            );
            problems.push(typed.problem.map(|problem| {
                format!(
                    "column {column}, {} {}: {}",
                    self.unit,
                    self.body.place(problem.row),
                    problem.message
                )
            }));
            table.columns.push(Column {
                name,
                values: typed.values,
            });
        }
        let mut summary = Summary {
            notes: self.notes,
            ..Summary::of(&table)
        };
        for (column, problem) in summary.columns.iter_mut().zip(problems) {
            column.problem = problem;
        }
        Ok((table, summary))
    }
}
