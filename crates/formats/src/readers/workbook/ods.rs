//! OpenDocument spreadsheets, with repeated rows and cells kept once each. calamine would first
//! build every cell of the rectangle around them.

use std::io::{BufRead, BufReader, Read};

use foldhash::HashSet;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::rows::Placed;
use crate::budget::Budget;
use crate::draft::Cell;
use crate::readers::{damaged, unreadable};
use causal_bounds_core::Result;

pub struct Sheet {
    pub name: String,
    pub is_visible: bool,
    /// Only those that are not empty.
    rows: Vec<Run<Vec<Run<Content>>>>,
}

/// Equal rows or cells in a row.
struct Run<T> {
    first: u32,
    count: u32,
    item: T,
}

struct Content {
    cell: Cell,
    is_formula: bool,
}

impl<T> Run<T> {
    fn places(&self) -> std::ops::Range<u32> {
        self.first..self.first.saturating_add(self.count)
    }
}

impl Sheet {
    pub fn cells(&self) -> impl Iterator<Item = Placed> {
        let rows = self.rows.iter();
        let rows = rows.flat_map(|run| run.places().map(move |row| (row, &run.item)));
        let runs = rows.flat_map(|(row, runs)| runs.iter().map(move |run| (row, run)));
        runs.flat_map(|(row, run)| {
            run.places().map(move |column| Placed {
                row,
                column,
                cell: run.item.cell.clone(),
                is_formula: run.item.is_formula,
            })
        })
    }
}

/// Reads `content.xml`.
pub fn sheets(content: impl Read, budget: &Budget) -> Result<Vec<Sheet>> {
    let mut xml = quick_xml::Reader::from_reader(BufReader::new(content));
    xml.config_mut().expand_empty_elements = true;
    let (mut sheets, mut buffer) = (Vec::<Sheet>::new(), Vec::new());
    let (mut style, mut hidden_styles) = (None, HashSet::default());
    let (mut row, mut row_count, mut column, mut cells) = (0u32, 1, 0u32, Vec::new());
    loop {
        buffer.clear();
        match xml.read_event_into(&mut buffer).map_err(unreadable)? {
            Event::Start(tag) => match tag.name().0 {
                "style:style" => style = attribute(&tag, "style:name")?,
                "style:table-properties"
                    if attribute(&tag, "table:display")?.is_some_and(|is| is == "false") =>
                {
                    hidden_styles.extend(style.take());
                }
                "table:table" => {
                    let style = attribute(&tag, "table:style-name")?;
                    budget.hold(2 * size_of::<Sheet>() as u64)?;
                    sheets.push(Sheet {
                        name: attribute(&tag, "table:name")?.unwrap_or_default(),
                        is_visible: style.is_none_or(|style| !hidden_styles.contains(&style)),
                        rows: Vec::new(),
                    });
                    row = 0;
                }
                "table:table-row" => {
                    (row_count, column) = (count(&tag, "table:number-rows-repeated")?, 0);
                }
                "table:table-cell" | "table:covered-table-cell" => {
                    let (first, count) = (column, count(&tag, "table:number-columns-repeated")?);
                    column = column.saturating_add(count);
                    let item = content_of(&tag, &mut xml)?;
                    if !item.cell.is_blank() || item.is_formula {
                        cells.push(Run { first, count, item });
                    }
                }
                _ => {}
            },
            Event::End(tag) if tag.name().0 == "table:table-row" => {
                budget.check()?;
                let (first, count, item) = (row, row_count, std::mem::take(&mut cells));
                row = row.saturating_add(count);
                if !item.is_empty() {
                    let rows = &mut sheets.last_mut().ok_or_else(damaged)?.rows;
                    rows.push(Run { first, count, item });
                }
            }
            Event::Eof => return Ok(sheets),
            _ => {}
        }
    }
}

fn attribute(tag: &BytesStart, name: &str) -> Result<Option<String>> {
    let found = tag.try_get_attribute(name).map_err(unreadable)?;
    let text = found.map(|found| unescape(&found.value).map(String::from));
    text.transpose().map_err(unreadable)
}

fn count(tag: &BytesStart, name: &str) -> Result<u32> {
    let count = attribute(tag, name)?.map_or(Some(1), |count| count.parse().ok());
    count.filter(|&count| count > 0).ok_or_else(damaged)
}

/// Reads to the end of the cell.
fn content_of(tag: &BytesStart, xml: &mut quick_xml::Reader<impl BufRead>) -> Result<Content> {
    let shown = shown_text(xml)?;
    let has = |name| attribute(tag, name);
    // LibreOffice stores an error such as #DIV/0! as an empty string or a zero.
    let is_error = has("calcext:value-type")?.is_some_and(|kind| kind == "error");
    let cell = match has("office:value-type")?.as_deref() {
        _ if is_error => Cell::Text(shown),
        Some("float" | "percentage" | "currency") => match has("office:value")? {
            Some(number) => Cell::Number(number.parse().map_err(|_| damaged())?),
            None => Cell::Text(shown),
        },
        Some(kind) => Cell::Text(attribute(tag, &format!("office:{kind}-value"))?.unwrap_or(shown)),
        None => Cell::Text(shown),
    };
    let is_formula = has("table:formula")?.is_some()
        && (!cell.is_blank() || has("office:value-type")?.is_none());
    Ok(Content { cell, is_formula })
}

/// The cell's own paragraphs, without its comments and drawings. A run of spaces becomes one.
fn shown_text(xml: &mut quick_xml::Reader<impl BufRead>) -> Result<String> {
    let (mut text, mut buffer) = (String::new(), Vec::new());
    let (mut depth, mut in_paragraph) = (0usize, false);
    loop {
        buffer.clear();
        match xml.read_event_into(&mut buffer).map_err(unreadable)? {
            Event::Start(tag) => {
                match tag.name().0 {
                    "text:p" if depth == 0 => {
                        in_paragraph = true;
                        text.extend((!text.is_empty()).then_some('\n'));
                    }
                    "text:s" | "text:tab" | "text:line-break" if in_paragraph => text.push(' '),
                    _ => {}
                }
                depth += 1;
            }
            Event::End(_) if depth == 0 => return Ok(text),
            Event::End(_) => {
                depth -= 1;
                in_paragraph &= depth > 0;
            }
            Event::Text(part) if in_paragraph => text += &part.xml10_content(),
            Event::GeneralRef(name) if in_paragraph => {
                text += &unescape(&format!("&{};", name.xml10_content())).map_err(unreadable)?;
            }
            Event::Eof => return Err(damaged()),
            _ => {}
        }
    }
}
