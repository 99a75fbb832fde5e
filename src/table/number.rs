//! Numbers as people write them: 1,234.5 or 1.234,5 or (12) or $5.

use super::DecimalMark::{self, Comma, Point};

/// Above this, not every whole number has a float of its own.
const EXACT_WHOLE: f64 = (1u64 << 53) as f64;
const SYMBOLS: [char; 6] = ['%', '$', '€', '£', '¥', '₹'];

/// What the spelling of a number says about the file's decimal mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Marks {
    Silent,
    Shows(DecimalMark),
    /// As in 1,234: the value takes this mark as decimal, and is a thousandth of the other reading.
    Either(DecimalMark),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Number {
    pub value: f64,
    pub marks: Marks,
    /// A percent or currency sign.
    pub symbol: Option<char>,
}

/// The quick path, for numbers as programs write them.
#[inline]
pub fn plain(text: &[u8]) -> Option<(f64, Marks)> {
    let (value, marks, length) = plain_prefix(text)?;
    (length == text.len()).then_some((value, marks))
}

/// The plain number at the start of `text`, and its length.
#[inline(always)]
pub fn plain_prefix(text: &[u8]) -> Option<(f64, Marks, usize)> {
    // Survey data are mostly short whole numbers.
    let mut whole = 0;
    for (length, &byte) in text.iter().enumerate().take(8) {
        match byte {
            b'0'..=b'9' => whole = 10 * whole + u32::from(byte - b'0'),
            b'.' => break,
            b'e' | b'E' if length > 0 => break,
            b'-' | b'+' if length == 0 => break,
            _ if length == 0 => return None,
            _ => return Some((whole.into(), Marks::Silent, length)),
        }
    }
    let (value, length): (f64, _) = fast_float2::parse_partial(text).ok()?;
    let (text, size) = (&text[..length], value.abs());
    let marks = match text {
        [.., b'.', _, b'0'..=b'9', _] if (1.0..1000.0).contains(&size) => Marks::Either(Point),
        _ if size < EXACT_WHOLE && value as i64 as f64 != value => Marks::Shows(Point),
        _ if size < EXACT_WHOLE || (size.is_finite() && !loses_digits(text, value)) => {
            Marks::Silent
        }
        _ => return None,
    };
    Some((value, marks, length))
}

/// True for a long identifier, which as a float could equal its neighbour.
#[cold]
fn loses_digits(text: &[u8], value: f64) -> bool {
    text.iter().all(u8::is_ascii_digit)
        && format!("{value}").as_bytes() != text
        && format!("{value:.0}").as_bytes() != text
}

/// Any finite number. `text` has no outer spaces.
pub fn written(text: &str) -> Option<Number> {
    let minus = ['-', '−', '–'];
    let bracketed = text
        .strip_prefix('(')
        .and_then(|text| text.strip_suffix(')'));
    let unsigned =
        |text| -> Option<&str> { str::strip_prefix(text, minus).or(text.strip_suffix(minus)) };
    let outer = bracketed.or(unsigned(text));
    let text = outer.unwrap_or(text);
    let symbol = text
        .chars()
        .next()
        .into_iter()
        .chain(text.chars().next_back())
        .find(|c| SYMBOLS.contains(c));
    let text = symbol.map_or(text, |symbol| text.trim_matches(symbol).trim());
    let inner = unsigned(text).filter(|_| outer.is_none());
    let (size, marks) = magnitude(inner.unwrap_or(text))?;
    Some(Number {
        value: if outer.or(inner).is_some() {
            -size
        } else {
            size
        },
        marks,
        symbol,
    })
}

fn magnitude(text: &str) -> Option<(f64, Marks)> {
    let text = text.strip_prefix('+').unwrap_or(text);
    if !text.starts_with(|c: char| c.is_ascii_digit() || c == '.' || c == ',') {
        return None;
    }
    match (with_mark(text, b'.', ','), with_mark(text, b',', '.')) {
        (Some(point), Some(comma)) if point == comma => Some((point, Marks::Silent)),
        (Some(point), Some(comma)) if point < comma => Some((point, Marks::Either(Point))),
        (Some(_), Some(comma)) => Some((comma, Marks::Either(Comma))),
        (Some(point), None) => Some((point, Marks::Shows(Point))),
        (None, Some(comma)) => Some((comma, Marks::Shows(Comma))),
        (None, None) => None,
    }
}

/// The value if `decimal` is the decimal mark, and `group` or a space sets off thousands.
fn with_mark(text: &str, decimal: u8, group: char) -> Option<f64> {
    let end = text
        .bytes()
        .position(|b| b == decimal || b == b'e' || b == b'E');
    let (whole, rest) = text.split_at(end.unwrap_or(text.len()));
    let is_digits = |text: &str| text.bytes().all(|b| b.is_ascii_digit());
    if !is_digits(whole) {
        let mark = whole.chars().find(|c| !c.is_ascii_digit())?;
        let mut groups = whole.split(mark);
        let (first, last) = (groups.next()?, groups.next_back()?);
        // India writes 12,34,567.
        let grouped = (mark == group
            || [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'].contains(&mark))
            && (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && last.len() == 3
            && is_digits(last)
            && groups.all(|digits| {
                (digits.len() == 3 || digits.len() == 2 && mark == ',') && is_digits(digits)
            });
        if !grouped {
            return None;
        }
    }
    let mut digits = [0; 64];
    let mut length = 0;
    for byte in whole.bytes().filter(u8::is_ascii_digit).chain(rest.bytes()) {
        *digits.get_mut(length)? = match byte {
            _ if byte == decimal => b'.',
            b'.' => return None,
            _ => byte,
        };
        length += 1;
    }
    plain(&digits[..length]).map(|(value, _)| value)
}
