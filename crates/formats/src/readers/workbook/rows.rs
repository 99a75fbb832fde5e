//! A sheet's cells, gathered into rows.

use crate::budget::Budget;
use crate::draft::Cell;
use crate::readers::blocks::LONGEST_RECORD;
use crate::readers::damaged;
use causal_bounds_core::{Error, Result};

/// The budget is consulted after so many cells.
const STEP_CELLS: usize = 1 << 14;

/// A cell, with its row and column from 0.
pub struct Placed {
    pub row: u32,
    pub column: u32,
    pub cell: Cell,
    /// False for a formula whose saved value is empty text.
    pub is_formula: bool,
}

/// Programs that write formulas seldom work them out. openpyxl saves no value, and XlsxWriter 0.
#[derive(Default)]
pub struct Formulas {
    first_unsaved: Option<usize>,
    first_zero: Option<usize>,
    has_other_values: bool,
}

impl Formulas {
    fn count(&mut self, place: usize, cell: &Cell) {
        match cell {
            _ if cell.is_blank() => self.first_unsaved = self.first_unsaved.or(Some(place)),
            Cell::Number(0.0) => self.first_zero = self.first_zero.or(Some(place)),
            _ => self.has_other_values = true,
        }
    }

    pub fn note(&self) -> Option<String> {
        let remedy = "Open the workbook in a spreadsheet program, recalculate it and save it.";
        if let Some(row) = self.first_unsaved {
            return Some(format!(
                "Formulas with no saved value, the first in row {row}, were read as missing. {remedy}"
            ));
        }
        let row = self.first_zero.filter(|_| !self.has_other_values)?;
        Some(format!(
            "All formulas, the first in row {row}, have the saved value 0, and may never have been worked out. {remedy}"
        ))
    }
}

/// Visits up to `most` rows that are not empty, each with its number.
pub fn visit(
    cells: impl Iterator<Item = Result<Placed>>,
    most: usize,
    budget: &Budget,
    mut visit: impl FnMut(usize, &[Cell]) -> Result<()>,
) -> Result<Formulas> {
    let (mut formulas, mut visited) = (Formulas::default(), 0);
    let (mut row, mut place, mut row_text) = (Vec::new(), 0, 0);
    for (index, placed) in cells.enumerate() {
        let placed = placed?;
        if index.is_multiple_of(STEP_CELLS) {
            budget.limits.check_cells(index as u64)?;
            budget.check()?;
        }
        if placed.row as usize + 1 != place {
            if !row.is_empty() {
                visit(place, &row)?;
                visited += 1;
            }
            if visited == most {
                return Ok(formulas);
            }
            row.clear();
            (place, row_text) = (placed.row as usize + 1, 0);
        }
        if placed.is_formula {
            formulas.count(place, &placed.cell);
        }
        if let Cell::Text(text) = &placed.cell {
            budget.count_text(text.len() as u64)?;
            row_text += text.len();
            if row_text > LONGEST_RECORD {
                return Err(Error::TooLarge(format!(
                    "row {place} holds more than the limit of {} MiB",
                    LONGEST_RECORD >> 20
                )));
            }
        }
        let column = usize::from(u16::try_from(placed.column).map_err(|_| damaged())?);
        if !placed.cell.is_blank() {
            row.resize(row.len().max(column + 1), Cell::Empty);
            row[column] = placed.cell;
        }
    }
    if !row.is_empty() {
        visit(place, &row)?;
    }
    Ok(formulas)
}
