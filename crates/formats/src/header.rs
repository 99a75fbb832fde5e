//! Which of a file's first rows names the columns.

use itertools::Itertools;

use super::draft::{Cell, tidy};
use super::number;
use super::typing::{Meaning, meaning};
use causal_bounds_core::{Error, Result};

/// The header is looked for among this many rows that are not empty.
pub const SAMPLE_ROWS: usize = 100;

/// A row's cells as text, and where it is in the file.
#[derive(Debug)]
pub struct Row {
    pub place: usize,
    pub cells: Vec<String>,
}

impl Row {
    pub fn new(place: usize, cells: &[Cell]) -> Self {
        let text = |cell: &Cell| match cell {
            Cell::Empty => String::new(),
            Cell::Number(number) => number.to_string(),
            Cell::Text(text) => tidy(text).into(),
        };
        Self {
            place,
            cells: cells.iter().map(text).collect(),
        }
    }

    pub fn filled(&self) -> impl Iterator<Item = &String> {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }

    /// The number of filled cells. R and pandas leave the name of their index empty.
    fn fill(&self) -> usize {
        let filled = self.filled().count();
        filled + usize::from((filled > 1 || self.cells.len() == 2) && self.cells[0].is_empty())
    }

    pub fn has_values(&self) -> bool {
        self.filled().any(|cell| {
            number::written(cell).is_some() || matches!(meaning(cell), Meaning::Flag(_))
        })
    }
}

/// The commonest of some counts, and how often it occurs. Ties go to the greater.
pub fn commonest(counts: impl Iterator<Item = usize>) -> Option<(usize, usize)> {
    counts
        .counts()
        .into_iter()
        .max_by_key(|&(count, times)| (times, count))
}

/// The index of the header: the fullest row above the data, below any title or group names.
/// `unit` is what the file calls its rows.
pub fn find(rows: &[Row], unit: &str) -> Result<usize> {
    let fills = || rows[rows.len() / 2..].iter().map(Row::fill);
    let (usual, _) = commonest(fills()).ok_or_else(|| Error::File("the file is empty".into()))?;
    let is_wide = |index: &usize| 2 * rows[*index].fill() > usual;
    let first_data = rows
        .iter()
        .position(|row| row.fill() >= usual && row.has_values());
    let above = (0..first_data.unwrap_or(0)).filter(is_wide).rev();
    let fullest = above.max_by_key(|&index| (!rows[index].has_values(), rows[index].fill()));
    let index = fullest
        .or_else(|| (0..rows.len()).find(is_wide))
        .unwrap_or(0);

    let header = &rows[index];
    let numbers = header
        .filled()
        .filter_map(|cell| number::written(cell))
        .collect_vec();
    if numbers.len() == header.filled().count()
        || numbers.iter().any(|number| number.value.fract() != 0.0)
    {
        return Err(Error::File(format!(
            "{unit} {} holds numbers where the columns' names should be; add a header above it",
            header.place
        )));
    }
    Ok(index)
}
