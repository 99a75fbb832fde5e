//! The lines below a CSV header, as cells.

use super::records::Records;
use crate::Error;
use crate::table::draft::{Draft, Form};
use crate::table::grid::Body;
use crate::table::number;

/// What the header says about the lines below it.
pub struct Layout {
    pub delimiter: u8,
    /// The number of fields up to the last one with a name.
    pub named: usize,
    pub empty: Body,
}

/// One block, parsed. Lines are counted from its start.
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

impl Layout {
    pub fn parse(&self, block: &[u8]) -> Part {
        let mut body = self.empty.clone();
        let columns = body.drafts.len();
        let mut records = Records::new(block, self.delimiter);
        let (mut ragged, mut first_remark) = (None, None);
        let lines = memchr::memchr_iter(b'\n', block)
            .count()
            .min(block.len() / columns);
        body.drafts
            .iter_mut()
            .for_each(|draft| draft.reserve(lines));
        loop {
            while let Some(length) = self.simple_line(records.rest, &mut body.drafts) {
                records.skip_line(length);
                body.end_row(records.line);
            }
            body.drafts
                .iter_mut()
                .for_each(|draft| draft.resize(body.rows));
            if !records.advance() {
                break;
            }
            let width = records.fields().len();
            if width != columns {
                let first = records.fields().next().unwrap_or_default().trim_ascii();
                let overflows = records
                    .fields()
                    .skip(columns)
                    .any(|field| !field.trim_ascii().is_empty());
                if overflows || width < self.named {
                    if first.starts_with(b"#") || first == b"\x1a" {
                        continue;
                    } else if width == 1 && number::plain(first).is_none() {
                        first_remark.get_or_insert(records.line);
                    } else {
                        ragged = Some((records.line, width));
                        break;
                    }
                }
                body.drafts
                    .iter_mut()
                    .skip(width)
                    .for_each(|draft| draft.push_empty());
            }
            for (draft, field) in body.drafts.iter_mut().zip(records.fields()) {
                draft.push_text(field);
            }
            body.end_row(records.line);
        }
        Part {
            body,
            lines: records.lines,
            open_record: records.rest.to_vec(),
            ragged,
            first_remark,
        }
    }

    /// Reads a line in one pass, without splitting it first, and gives
    /// its length. `None`, with some cells perhaps pushed, leaves anything unusual to the CSV library.
    #[inline]
    fn simple_line(&self, text: &[u8], drafts: &mut [Draft]) -> Option<usize> {
        let is_end = |byte: &u8| *byte == self.delimiter || *byte == b'\n' || *byte == b'\r';
        let (mut rest, mut is_blank) = (text, true);
        for (column, draft) in drafts.iter_mut().enumerate() {
            if column > 0 {
                rest = rest.strip_prefix(&[self.delimiter])?;
            }
            if let Some((value, marks, length)) = number::plain_prefix(rest)
                && rest.get(length).is_some_and(is_end)
                && !draft.verbatim
            {
                draft.push_form(value, Form::Number(marks));
                (rest, is_blank) = (&rest[length..], false);
                continue;
            }
            let field;
            (field, rest) = match rest.strip_prefix(b"\"") {
                Some(inner) => {
                    let end = inner
                        .iter()
                        .position(|&byte| byte == b'"' || byte == b'\n')?;
                    (&inner[..end], inner[end..].strip_prefix(b"\"")?)
                }
                None => rest.split_at(rest.iter().position(is_end)?),
            };
            let field = field.trim_ascii();
            is_blank &= field.is_empty();
            match field.first() {
                None => draft.push_empty(),
                Some(b'A'..) => draft.push_unusual(field),
                Some(_) => draft.push_text(field),
            }
        }
        let after = rest.strip_prefix(b"\n").or(rest.strip_prefix(b"\r\n"))?;
        (!is_blank).then_some(text.len() - after.len())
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
