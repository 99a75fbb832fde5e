//! Where the fields of a block of lines lie.

use std::borrow::Cow;

use multiversion::multiversion;
use wide::u8x64;

/// The start and end of a field in [`Fields::text`].
pub type Span = (u32, u32);

/// Rows of equal width. One byte lies between each field and the next.
#[derive(Default)]
pub struct Fields<'a> {
    pub text: Cow<'a, [u8]>,
    /// The start of each field, and of the one that would follow the last.
    starts: Vec<u32>,
    has_quotes: bool,
    has_returns: bool,
}

impl<'a> Fields<'a> {
    /// Splits a block in which every line is a row of `width` fields, and each quote is at one end
    /// of a field. `None` leaves any other block to the CSV library.
    pub fn of_regular(block: &'a [u8], delimiter: u8, width: usize) -> Option<Self> {
        let (starts, counts) = scan(block, delimiter);
        let is_filled =
            |byte: &u8| *byte != delimiter && *byte != b'"' && !byte.is_ascii_whitespace();
        let line_starts = starts.iter().step_by(width).map(|&start| start as usize);
        let mut returns = 0;
        for (start, end) in line_starts.clone().zip(line_starts.skip(1)) {
            let line = block[start..end].strip_suffix(b"\n")?;
            returns += usize::from(line.ends_with(b"\r"));
            line.iter().any(is_filled).then_some(())?;
        }
        let fields = Self {
            text: block.into(),
            starts,
            has_quotes: counts.quotes > 0,
            has_returns: returns > 0,
        };
        let is_regular = fields.starts.len() == counts.lines * width + 1
            && fields.starts.last() == Some(&(block.len() as u32))
            && returns == counts.returns
            && (counts.quotes == 0 || counts.quotes == 2 * fields.quoted());
        is_regular.then_some(fields)
    }

    /// Adds a field that the CSV library has read.
    pub fn push(&mut self, field: &[u8]) {
        if self.starts.is_empty() {
            self.starts.push(0);
        }
        let text = self.text.to_mut();
        text.extend_from_slice(field);
        text.push(0);
        self.starts.push(text.len() as u32);
    }

    pub fn len(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    fn quoted(&self) -> usize {
        let is_quoted = |pair: &&[u32]| {
            let field = &self.text[pair[0] as usize..pair[1] as usize - 1];
            matches!(field, [b'"', .., b'"'] | [b'"', .., b'"', b'\r'])
        };
        self.starts.windows(2).filter(is_quoted).count()
    }

    /// Fills `spans` with one column's fields, without their quotes and line ends.
    pub fn column(&self, column: usize, width: usize, spans: &mut Vec<Span>) {
        let (starts, rows) = (&self.starts[..], self.len() / width);
        spans.resize(rows, (0, 0));
        for (span, field) in spans.iter_mut().zip((column..).step_by(width)) {
            let &[start, next] = starts[field..].first_chunk().expect("every row is whole");
            *span = (start, next - 1);
        }
        let text = |&(start, end): &Span| &self.text[start as usize..end as usize];
        if self.has_returns && column + 1 == width {
            for span in spans.iter_mut() {
                span.1 -= u32::from(text(span).ends_with(b"\r"));
            }
        }
        if self.has_quotes {
            for span in spans.iter_mut() {
                let quotes = u32::from(text(span).starts_with(b"\""));
                *span = (span.0 + quotes, span.1 - quotes);
            }
        }
    }
}

#[derive(Default)]
struct Counts {
    lines: usize,
    quotes: usize,
    returns: usize,
}

/// The places that follow each delimiter and line feed outside quotes, found 64 bytes at a time.
#[multiversion(targets("x86_64+avx2+bmi1+popcnt"))]
fn scan(block: &[u8], delimiter: u8) -> (Vec<u32>, Counts) {
    let (chunks, rest) = block.as_chunks::<64>();
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    let (mut starts, mut counts) = (Vec::with_capacity(block.len() / 2), Counts::default());
    let (mut found, mut inside) = (1, 0);
    for (index, chunk) in chunks.iter().chain([&last]).enumerate() {
        let lanes = u8x64::from_array(*chunk);
        let is = |byte| lanes.simd_eq(u8x64::splat(byte));
        let lines = is(b'\n').to_bitmask();
        let mut ends = is(delimiter).to_bitmask() | lines;
        counts.lines += lines.count_ones() as usize;
        if (is(b'"') | is(b'\r')).any() || inside >> 63 == 1 {
            let quotes = is(b'"').to_bitmask();
            counts.quotes += quotes.count_ones() as usize;
            counts.returns += is(b'\r').to_bitmask().count_ones() as usize;
            // Each bit becomes the parity of the quotes up to it.
            let spread = |bits: u64, by| bits ^ bits << by;
            inside = [1, 2, 4, 8, 16, 32]
                .into_iter()
                .fold(quotes ^ inside >> 63, spread);
            ends &= !inside;
        }

        if starts.len() < found + 64 {
            starts.resize(found + 1024, 0);
        }
        let slots = &mut starts[found..found + 64];
        found += ends.count_ones() as usize;
        // Taking eight at a time, some of them spare, avoids branches that would often be mistaken.
        for eight in slots.as_chunks_mut::<8>().0 {
            for slot in eight {
                *slot = 64 * index as u32 + ends.trailing_zeros() + 1;
                ends &= ends.wrapping_sub(1);
            }
            if ends == 0 {
                break;
            }
        }
    }
    starts.truncate(found);
    (starts, counts)
}
