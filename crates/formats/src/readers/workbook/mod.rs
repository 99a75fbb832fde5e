//! Excel and OpenDocument workbooks.

mod book;
mod ods;
mod rows;
mod xls;

use std::fs::File;

use itertools::Itertools;

use crate::budget::Budget;
use crate::draft::Cell;
use crate::grid::Grid;
use crate::header::{self, Row, SAMPLE_ROWS};
use crate::{ReadOptions, find_name, quoted};
use book::Book;
use causal_bounds_core::{Error, Result, refuse};

const MOST_SHEETS: usize = 5_000;

pub fn read<'a>(file: File, options: &'a ReadOptions, budget: &'a Budget) -> Result<Grid<'a>> {
    let mut book = Book::open(&file, budget)?;
    if book.sheets().len() > MOST_SHEETS {
        let message = format!("the workbook has more than the limit of {MOST_SHEETS} sheets");
        return Err(Error::TooLarge(message));
    }
    let mut grid = Grid::new("row", options, budget);
    let sheet = choose_sheet(&mut book, options, budget)?;
    if book.sheets().len() > 1 {
        grid.notes
            .push(format!("The data were read from sheet {}.", quoted(&sheet)));
    }
    let sample = sample(&mut book, &sheet, budget)?;
    let index = header::find(&sample, "row")?;
    let header = &sample[index];
    grid.set_header(&header.cells, header.place, index)?;
    let formulas = rows::visit(book.cells(&sheet)?, usize::MAX, budget, |place, cells| {
        if place <= header.place {
            return Ok(());
        }
        while grid.body.drafts.len() < cells.len() {
            grid.add_column("")?;
        }
        for (column, draft) in grid.body.drafts.iter_mut().enumerate() {
            draft.push(cells.get(column).unwrap_or(&Cell::Empty));
        }
        grid.body.end_rows(place, 1);
        grid.check_size()
    })?;
    grid.notes.extend(formulas.note());
    grid.trim_footer();
    Ok(grid)
}

fn choose_sheet(book: &mut Book, options: &ReadOptions, budget: &Budget) -> Result<String> {
    let list = |names: &[String]| names.iter().take(20).map(|name| quoted(name)).join(", ");
    if let Some(wanted) = &options.sheet {
        let mut names = book
            .sheets()
            .into_iter()
            .map(|(name, _)| name)
            .collect_vec();
        return match find_name(names.iter().map(String::as_str), wanted) {
            Some(index) => Ok(names.swap_remove(index)),
            None => refuse!(
                "sheet",
                "the workbook has no sheet {}; its sheets are {}",
                quoted(wanted),
                list(&names)
            ),
        };
    }
    let mut scores = Vec::new();
    for (name, _) in book.sheets().into_iter().filter(|(_, is_shown)| *is_shown) {
        // Rows of values outweigh a codebook's rows of text, which outweigh remarks.
        let weight = |row: &Row| match (row.filled().count(), row.has_values()) {
            (1, _) => 1,
            (_, false) => 10,
            (_, true) => 100,
        };
        scores.push((
            sample(book, &name, budget)?
                .iter()
                .map(weight)
                .sum::<usize>(),
            name,
        ));
    }
    let best = scores.iter().map(|(score, _)| *score).max().unwrap_or(0);
    let mut tables = scores
        .into_iter()
        .filter(|(score, _)| 5 * score > best)
        .map(|(_, name)| name)
        .collect_vec();
    if tables.len() > 1 {
        refuse!(
            "sheet",
            "the workbook has tables on sheets {}; choose one with this option",
            list(&tables)
        );
    }
    tables
        .pop()
        .ok_or_else(|| Error::File("the workbook is empty".into()))
}

fn sample(book: &mut Book, sheet: &str, budget: &Budget) -> Result<Vec<Row>> {
    budget.check()?;
    let (mut sample, mut bytes) = (Vec::new(), 0);
    rows::visit(book.cells(sheet)?, SAMPLE_ROWS, budget, |place, cells| {
        let row = sample.push_mut(Row::new(place, cells));
        let sizes = row.cells.iter().map(|cell| size_of_val(cell) + cell.len());
        bytes += sizes.sum::<usize>() as u64;
        budget.buffer(bytes)
    })?;
    Ok(sample)
}
