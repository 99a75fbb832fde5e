//! A workbook of any format, as sheets of cells.

use std::fs::File;
use std::io::BufReader;

use calamine::{Data, DataRef, Reader, SheetType, SheetVisible, Xls, Xlsb, Xlsx};
use itertools::Itertools;
use zip::ZipArchive;

use super::rows::Placed;
use super::{ods, xls};
use crate::budget::Budget;
use crate::draft::Cell;
use crate::readers::source::measure;
use crate::readers::unreadable;
use causal_bounds_core::{Error, Result};

type Source<'a> = BufReader<&'a File>;

pub enum Book<'a> {
    Xlsx(Box<Xlsx<Source<'a>>>),
    Xlsb(Box<Xlsb<Source<'a>>>),
    Xls(Box<Xls<Source<'a>>>),
    Ods(Vec<ods::Sheet>),
}

impl<'a> Book<'a> {
    pub fn open(file: &'a File, budget: &Budget) -> Result<Self> {
        let source = || BufReader::new(file);
        let mut archive = match ZipArchive::new(source()) {
            Ok(archive) if archive.offset() == 0 => archive,
            _ => return Ok(Self::Xls(xls::open(file, budget)?.into())),
        };
        measure_parts(&mut archive, budget)?;
        if let Ok(content) = archive.by_name("content.xml") {
            return ods::sheets(content, budget).map(Self::Ods);
        }
        let xlsx = Xlsx::new(source()).map(|book| Self::Xlsx(book.into()));
        xlsx.or_else(|_| Xlsb::new(source()).map(|book| Self::Xlsb(book.into())))
            .map_err(|_| no_workbook())
    }

    /// The name of each sheet, and whether it is a worksheet that the user can see.
    pub fn sheets(&self) -> Vec<(String, bool)> {
        let sheets = match self {
            Self::Xlsx(book) => book.sheets_metadata(),
            Self::Xlsb(book) => book.sheets_metadata(),
            Self::Xls(book) => book.sheets_metadata(),
            Self::Ods(sheets) => {
                let named = |sheet: &ods::Sheet| (sheet.name.clone(), sheet.is_visible);
                return sheets.iter().map(named).collect();
            }
        };
        let named = |sheet: &calamine::Sheet| {
            let is_shown = sheet.visible == SheetVisible::Visible;
            (
                sheet.name.clone(),
                is_shown && sheet.typ == SheetType::WorkSheet,
            )
        };
        sheets.iter().map(named).collect()
    }

    /// In the order of rows.
    pub fn cells(&mut self, sheet: &str) -> Result<Box<dyn Iterator<Item = Result<Placed>> + '_>> {
        let placed = |(row, column), data, is_formula| Placed {
            row,
            column,
            cell: cell(data),
            is_formula,
        };
        Ok(match self {
            Self::Xlsx(book) => {
                let mut reader = book.worksheet_cells_reader(sheet).map_err(unreadable)?;
                let next = move || reader.next_cell_with_formula_metadata().map_err(unreadable);
                Box::new(until_none(next).map_ok(move |cell| {
                    let is_text = matches!(cell.value, DataRef::String(_));
                    placed(
                        cell.pos,
                        cell.value.into(),
                        cell.formula.is_some() && !is_text,
                    )
                }))
            }
            Self::Xlsb(book) => {
                let mut reader = book.worksheet_cells_reader(sheet).map_err(unreadable)?;
                let next = move || reader.next_cell().map_err(unreadable);
                Box::new(until_none(next).map_ok(move |cell| {
                    placed(cell.get_position(), cell.get_value().clone().into(), false)
                }))
            }
            Self::Xls(book) => {
                let mut range = book.worksheet_range(sheet).map_err(unreadable)?;
                let (top, left) = range.start().unwrap_or_default();
                let places = (0..range.height()).cartesian_product(0..range.width());
                Box::new(places.map(move |(row, column)| {
                    let data = std::mem::take(&mut range[(row, column)]);
                    Ok(placed(
                        (top + row as u32, left + column as u32),
                        data,
                        false,
                    ))
                }))
            }
            Self::Ods(sheets) => {
                let sheet = sheets.iter().find(|each| each.name == sheet);
                Box::new(sheet.into_iter().flat_map(ods::Sheet::cells).map(Ok))
            }
        })
    }
}

fn until_none<T>(mut next: impl FnMut() -> Result<Option<T>>) -> impl Iterator<Item = Result<T>> {
    std::iter::from_fn(move || next().transpose())
}

pub fn no_workbook() -> Error {
    unreadable("it is a damaged or locked workbook, or an archive that must be unpacked first")
}

/// The sizes that an archive declares may be false, so its parts are also inflated and counted.
fn measure_parts(archive: &mut ZipArchive<Source>, budget: &Budget) -> Result<()> {
    let mut total = 0u64;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(|_| no_workbook())?;
        (budget.limits).check_bytes(total.saturating_add(part.size()))?;
        total = measure(part, total, budget)?;
    }
    Ok(())
}

fn cell(data: Data) -> Cell {
    match data {
        Data::Empty => Cell::Empty,
        Data::Int(number) => Cell::Number(number as f64),
        Data::Float(number) => Cell::Number(number),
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
