//! Excel and OpenDocument workbooks.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};

use calamine::{Data, Reader, SheetType, SheetVisible, Sheets, open_workbook_auto_from_rs};
use itertools::Itertools;

use super::unreadable;
use crate::draft::Cell;
use crate::grid::Grid;
use crate::header::{self, Row, SAMPLE_ROWS};
use crate::{Limits, ReadOptions, find_name, quoted};
use causal_bounds_core::{Error, Result, refuse};

type Book<'a> = Sheets<io::Cursor<&'a [u8]>>;
/// A cell's row and column, and what it holds.
type PlacedData = ((u32, u32), Data);

pub fn read<'a>(mut file: File, options: &'a ReadOptions, limits: &'a Limits) -> Result<Grid<'a>> {
    check_inflated_size(&file, limits)?;
    let mut bytes = Vec::new();
    file.rewind()
        .and_then(|()| file.read_to_end(&mut bytes))
        .map_err(unreadable)?;
    let mut book = open_workbook_auto_from_rs(io::Cursor::new(&bytes[..])).map_err(|_| {
        unreadable("it is a damaged or locked workbook, or an archive that must be unpacked first")
    })?;
    let mut grid = Grid::new("row", options, limits);
    let sheet = choose_sheet(&mut book, options)?;
    if book.sheets_metadata().len() > 1 {
        grid.notes
            .push(format!("The data were read from sheet {}.", quoted(&sheet)));
    }
    let sample = sample(&mut book, &sheet)?;
    let index = header::find(&sample, "row")?;
    let header = &sample[index];
    grid.set_header(&header.cells, header.place, index)?;
    for_each_row(&mut book, &sheet, usize::MAX, |place, cells| {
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
    grid.trim_footer();
    Ok(grid)
}

/// The sizes that an archive declares may be false, so its parts are also inflated and counted,
/// unless it is too small to matter.
fn check_inflated_size(file: &File, limits: &Limits) -> Result<()> {
    const GREATEST_RATIO: u64 = 1032;
    let may_overflow = file.metadata().map_err(unreadable)?.len() > limits.bytes / GREATEST_RATIO;
    let (true, Ok(mut archive)) = (may_overflow, zip::ZipArchive::new(BufReader::new(file))) else {
        return Ok(());
    };
    let mut total = 0u64;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(unreadable)?;
        limits.check_bytes(total.saturating_add(part.size()))?;
        total += io::copy(
            &mut part.take((limits.bytes - total).saturating_add(1)),
            &mut io::sink(),
        )
        .map_err(unreadable)?;
    }
    limits.check_bytes(total)
}

fn choose_sheet(book: &mut Book, options: &ReadOptions) -> Result<String> {
    let list = |names: &[String]| names.iter().take(20).map(|name| quoted(name)).join(", ");
    if let Some(wanted) = &options.sheet {
        let mut names = book.sheet_names();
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
    let sheets = book.sheets_metadata().iter().filter(|sheet| {
        sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible
    });
    let mut scores = Vec::new();
    for name in sheets.map(|sheet| sheet.name.clone()).collect_vec() {
        // Rows of values outweigh a codebook's rows of text, which outweigh remarks.
        let weight = |row: &Row| match (row.filled().count(), row.has_values()) {
            (1, _) => 1,
            (_, false) => 10,
            (_, true) => 100,
        };
        scores.push((sample(book, &name)?.iter().map(weight).sum::<usize>(), name));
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

fn sample(book: &mut Book, sheet: &str) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for_each_row(book, sheet, SAMPLE_ROWS, |place, cells| {
        rows.push(Row::new(place, cells));
        Ok(())
    })?;
    Ok(rows)
}

/// Visits up to `most` rows that are not empty, each with its number.
fn for_each_row(
    book: &mut Book,
    sheet: &str,
    most: usize,
    mut visit: impl FnMut(usize, &[Cell]) -> Result<()>,
) -> Result<()> {
    let range;
    let cells: Box<dyn Iterator<Item = Result<PlacedData>>> = match book {
        // Only this format can be large, and it need not be held whole.
        Sheets::Xlsx(book) => {
            let mut reader = book.worksheet_cells_reader(sheet).map_err(unreadable)?;
            let cells =
                std::iter::from_fn(move || reader.next_cell().map_err(unreadable).transpose());
            Box::new(cells.map_ok(|cell| (cell.get_position(), cell.get_value().clone().into())))
        }
        _ => {
            range = book.worksheet_range(sheet).map_err(unreadable)?;
            let (top, left) = range.start().unwrap_or_default();
            Box::new(range.used_cells().map(move |(row, column, data)| {
                Ok(((top + row as u32, left + column as u32), data.clone()))
            }))
        }
    };
    let filled = cells
        .map_ok(|(position, data)| (position, cell(data)))
        .filter_ok(|(_, cell)| *cell != Cell::Empty);
    filled.process_results(|filled| {
        let mut cells = Vec::new();
        for (row, group) in filled.chunk_by(|((row, _), _)| *row).into_iter().take(most) {
            cells.clear();
            for ((_, column), cell) in group {
                let column =
                    usize::from(u16::try_from(column).map_err(|_| unreadable("it is damaged"))?);
                cells.resize(cells.len().max(column + 1), Cell::Empty);
                cells[column] = cell;
            }
            visit(row as usize + 1, &cells)?;
        }
        Ok(())
    })?
}

fn cell(data: Data) -> Cell {
    match data {
        Data::Empty => Cell::Empty,
        Data::Int(number) => Cell::Number(number as f64),
        Data::Float(number) => Cell::Number(number),
        Data::String(text) if text.trim().is_empty() => Cell::Empty,
        Data::String(text) => Cell::Text(text),
        Data::DateTime(time) => Cell::Text(match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        }),
        other => Cell::Text(other.to_string()),
    }
}
