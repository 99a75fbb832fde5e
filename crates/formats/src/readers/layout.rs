//! The lines below a CSV header, as cells.

use super::cells;
use super::fields::Fields;
use super::records::Records;
use crate::grid::Body;
use crate::number;
use causal_bounds_core::Error;

/// What the header says about the lines below it.
pub struct Layout {
    pub delimiter: u8,
    /// Columns are lined up with spaces.
    pub is_padded: bool,
    /// The number of fields up to the last one with a name.
    pub named: usize,
    pub empty: Body,
}

/// One block, parsed. Lines are counted from its start.
#[derive(Default)]
pub struct Part {
    pub body: Body,
    pub lines: usize,
    /// The start of a record whose quotes are still open at the end of the block.
    pub open_record: Vec<u8>,
    /// The line and width of a record that does not fit the header.
    pub ragged: Option<(usize, usize)>,
    /// A line of bare text, which is allowed only below the table.
    pub first_remark: Option<usize>,
}

/// The lines with one space between fields, and none at their ends.
pub fn unpadded(block: &[u8]) -> Vec<u8> {
    let (mut text, mut in_quotes, mut has_gap) = (Vec::with_capacity(block.len()), false, false);
    for &byte in block {
        if byte == b' ' && !in_quotes {
            has_gap = text.last().is_some_and(|&last| last != b'\n');
            continue;
        }
        if std::mem::take(&mut has_gap) && !b"\r\n".contains(&byte) {
            text.push(b' ');
        }
        in_quotes ^= byte == b'"';
        text.push(byte);
    }
    text
}

impl Layout {
    pub fn parse(&self, block: &[u8]) -> Part {
        let unpadded = self.is_padded.then(|| unpadded(block));
        let block = unpadded.as_deref().unwrap_or(block);
        let mut part = Part {
            body: self.empty.clone(),
            ..Part::default()
        };
        let columns = part.body.drafts.len();
        let fields = match Fields::of_regular(block, self.delimiter, columns) {
            Some(fields) => {
                part.lines = fields.len() / columns;
                part.body.end_rows(1, part.lines);
                fields
            }
            None => self.split_records(block, &mut part),
        };
        cells::fill(&fields, &mut part.body.drafts);
        part
    }

    /// Splits any block, and notes in `part` all but the cells.
    fn split_records(&self, block: &[u8], part: &mut Part) -> Fields<'static> {
        let columns = part.body.drafts.len();
        let (mut records, mut fields) = (Records::new(block, self.delimiter), Fields::default());
        while records.advance() {
            let width = records.fields().len();
            let mut spare = records.fields().skip(columns);
            if width < self.named || spare.any(|field| !field.trim_ascii().is_empty()) {
                let first = records.fields().next().unwrap_or_default().trim_ascii();
                if first.starts_with(b"#") || first == b"\x1a" {
                    continue;
                } else if width == 1 && number::plain(first).is_none() {
                    part.first_remark.get_or_insert(records.line);
                } else {
                    part.ragged = Some((records.line, width));
                    break;
                }
            }
            let row = records.fields().chain(std::iter::repeat(&[][..]));
            row.take(columns).for_each(|field| fields.push(field));
            part.body.end_rows(records.line, 1);
        }
        (part.lines, part.open_record) = (records.lines, records.rest.to_vec());
        fields
    }

    pub fn ragged(&self, earlier_remark: Option<usize>, line: usize, width: usize) -> Error {
        let (line, width) = earlier_remark.map_or((line, width), |line| (line, 1));
        let (fields, remedy) = match width {
            1 => ("field", "complete or remove the line"),
            _ if width < self.named => ("fields", "complete or remove the line"),
            _ => ("fields", "put quotes around values that hold the separator"),
        };
        Error::File(format!(
            "line {line} has {width} {fields}, but the header has {}; {remedy}",
            self.named
        ))
    }
}
