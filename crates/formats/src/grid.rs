//! A table while it is read, and the steps that give its columns their types.

use itertools::Itertools;
use rayon::prelude::*;
use unicode_normalization::UnicodeNormalization;

use super::budget::Budget;
use super::draft::{Draft, Kind, tidy};
use super::number::Form;
use super::options::entries;
use super::packed::Packed;
use super::typing::{Census, Convention, Missing, Typed};
use super::{
    ColumnSummary, DecimalMark, ReadOptions, Summary, Values, find_name, footer, quoted, wild,
};
use causal_bounds_core::{Error, Result, refuse};

/// The bytes of a cell's value and form, and of its code or stored form at the end.
const CELL_MEMORY: u64 = 13;
/// The bytes of a repeated cell, and of its stored form.
const REPEAT_MEMORY: u64 = 2;

/// Rows of cells, each with its place in the file.
#[derive(Debug, Clone, Default)]
pub struct Body {
    pub drafts: Vec<Draft>,
    pub rows: usize,
    /// The row and place at the start of each run of consecutive places.
    runs: Vec<(usize, usize)>,
}

impl Body {
    /// Counts rows in consecutive places from `place` on, once their cells are in the drafts.
    #[inline]
    pub fn end_rows(&mut self, place: usize, rows: usize) {
        if self
            .runs
            .last()
            .is_none_or(|&(row, start)| start + (self.rows - row) != place)
        {
            self.runs.push((self.rows, place));
        }
        self.rows += rows;
    }

    /// Makes room for so many `times` the entries of `sample`.
    pub fn reserve_like(&mut self, sample: &Self, times: usize) {
        for (draft, sample) in self.drafts.iter_mut().zip(&sample.drafts) {
            draft.reserve(times * sample.forms.len());
        }
    }

    /// Adds rows whose places were counted from `offset`.
    pub fn append(&mut self, later: Self, offset: usize) {
        let moved = |&(row, place): &(usize, usize)| (row + self.rows, place + offset);
        self.runs.extend(later.runs.iter().map(moved));
        self.rows += later.rows;
        let pairs = self.drafts.iter_mut().zip(later.drafts);
        pairs.for_each(|(draft, later)| draft.append(later));
    }

    /// Formats that give no places count their rows from 1.
    fn place(&self, row: usize) -> usize {
        let before = self.runs.partition_point(|&(start, _)| start <= row);
        let (start, place) = self.runs[..before].last().unwrap_or(&(0, 1));
        place + (row - start)
    }
}

pub struct Grid<'a> {
    pub options: &'a ReadOptions,
    pub budget: &'a Budget<'a>,
    /// What the file calls its rows: "line", "row" or "record".
    unit: &'static str,
    /// Empty for a column without one.
    names: Vec<String>,
    /// The number of columns that cannot be read.
    left_out: usize,
    pub body: Body,
    pub notes: Vec<String>,
    /// The decimal mark that files of this kind mostly have.
    pub usual_mark: DecimalMark,
}

impl<'a> Grid<'a> {
    pub fn new(unit: &'static str, options: &'a ReadOptions, budget: &'a Budget) -> Self {
        Self {
            options,
            budget,
            unit,
            names: Vec::new(),
            left_out: 0,
            body: Body::default(),
            notes: Vec::new(),
            usual_mark: DecimalMark::Point,
        }
    }

    /// Adds a column, empty in the rows so far.
    pub fn add_column(&mut self, name: &str) -> Result<&mut Draft> {
        (self.budget.limits).check_shape(self.body.rows, self.names.len() + 1)?;
        self.budget
            .grow_table(self.body.rows as u64 * CELL_MEMORY)?;
        let name = tidy(name)
            .split_whitespace()
            .join(" ")
            .nfc()
            .collect::<String>();
        let is_in = |list| entries(list).any(|wanted| wanted.to_lowercase() == name.to_lowercase());
        let kind = match (
            is_in(&self.options.categorical),
            is_in(&self.options.numeric),
        ) {
            (true, true) => refuse!("numeric", "{} is also in `categorical`", quoted(&name)),
            (true, false) => Kind::Categorical,
            (false, true) => Kind::Numeric,
            (false, false) => Kind::Unknown,
        };
        self.names.push(name);
        let draft = self.body.drafts.push_mut(Draft::of(kind));
        draft.resize(self.body.rows);
        Ok(draft)
    }

    /// The columns that are sure to be kept.
    pub fn named_drafts(&self) -> impl Iterator<Item = &Draft> {
        let columns = self.names.iter().zip(&self.body.drafts);
        columns.filter_map(|(name, draft)| is_named(name).then_some(draft))
    }

    /// Notes a column that cannot be read, and what it holds.
    pub fn leave_out(&mut self, name: &str, contents: &str) -> Result<()> {
        self.left_out += 1;
        let name = quoted(name);
        (self.notes).push(format!("Column {name} holds {contents}, and was left out."));
        (self.budget.limits).check_shape(0, self.names.len() + self.left_out)
    }

    /// Asks for the rows so far, and for the work of typing them.
    pub fn check_size(&self) -> Result<()> {
        self.expect_rows(self.body.rows)
    }

    /// Asks for so many rows in all, before they are built.
    pub fn expect_rows(&self, rows: usize) -> Result<()> {
        self.budget.limits.check_shape(rows, self.names.len())?;
        let memory = |draft: &Draft| {
            let repeats = draft.repeats.extra_rows();
            let entries = rows.saturating_sub(repeats) as u64;
            entries * CELL_MEMORY + repeats as u64 * REPEAT_MEMORY + draft.word_memory()
        };
        self.budget.table(self.body.drafts.iter().map(memory).sum())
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
            for draft in &mut self.body.drafts {
                draft.resize(self.body.rows);
            }
        }
        let rows = self.body.rows;
        if rows < all_rows {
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
            if is_named(&self.names[index]) {
                continue;
            }
            let is_index = || {
                draft.words.is_empty()
                    && draft.repeats.extra_rows() == 0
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
        let ReadOptions {
            categorical,
            numeric,
            ..
        } = self.options;
        for (option, list) in [("categorical", categorical), ("numeric", numeric)] {
            if let Some(name) = entries(list).find(|name| find_name(names(), name).is_none()) {
                refuse!(option, "the file has no column {}", quoted(name));
            }
        }
        if let Some(name) = names().find(|name| name.contains(char::REPLACEMENT_CHARACTER)) {
            self.notes.push(format!(
                "The name {} is not UTF-8 text. Read the file again with the `encoding` option, such as `windows-1252`.",
                quoted(name)
            ));
        }
        self.check_names("")
    }

    pub fn finish(mut self) -> Result<(Vec<Packed>, Summary)> {
        self.name_columns()?;
        if self.body.rows == 0 || self.names.is_empty() {
            return Err(Error::File("the file has no rows of data".into()));
        }
        let missing = Missing::of(self.options);
        let drafts = std::mem::take(&mut self.body.drafts).into_par_iter();
        let columns: Vec<Census> = drafts.map(|draft| Census::of(draft, &missing)).collect();
        let convention = Convention::of(&columns, self.options.decimal, self.usual_mark);
        if convention.shown == Some(DecimalMark::Comma) {
            self.notes
                .push("Numbers were read with a decimal comma.".into());
        }
        let settle = |(column, name): (Census, String)| {
            let Typed {
                values: entries,
                repeats,
                problem,
                note,
            } = column.settle(convention, &missing);
            let column = quoted(&name);
            let problem = problem.map(|problem| {
                let place = self.body.place(repeats.first_row_of(problem.entry));
                format!(
                    "column {column}, {} {place}: {}",
                    self.unit, problem.message
                )
            });
            let summary = ColumnSummary {
                problem,
                ..ColumnSummary::of(&name, &entries, &repeats)
            };
            let wild = || {
                let Values::Numbers(numbers) = &entries else {
                    return None;
                };
                let (value, [low, high]) = wild::find(numbers, summary.min?, summary.max?)?;
                let entry = numbers.iter().position(|&number| number == value)?;
                Some(format!(
                    "the value {value} ({} {}) lies far from the others, which run from {low} to {high}; if it means no answer, list it in the `missing` option",
                    self.unit,
                    self.body.place(repeats.first_row_of(entry))
                ))
            };
            let note = (note.or_else(wild)).map(|note| format!("In column {column}, {note}."));
            (
                Packed {
                    name,
                    entries,
                    repeats,
                },
                (summary, note),
            )
        };
        let (packed, (columns, notes)): (_, (_, Vec<_>)) = columns
            .into_par_iter()
            .zip(self.names)
            .map(settle)
            .collect();
        self.notes.extend(notes.into_iter().flatten());
        let summary = Summary {
            rows: self.body.rows,
            columns,
            notes: self.notes,
        };
        Ok((packed, summary))
    }
}

/// False also for the names that pandas gives its index.
fn is_named(name: &str) -> bool {
    !["", "Unnamed: 0", "__index_level_0__"].contains(&name)
}
