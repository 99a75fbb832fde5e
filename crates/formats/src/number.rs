//! Numbers as people write them: 1,234.5 or 1.234,5 or (12) or $5.

use super::DecimalMark::{self, Comma, Point};

/// Above this, not every whole number has a float of its own.
pub const EXACT_WHOLE: f64 = (1u64 << 53) as f64;
const SYMBOLS: [char; 6] = ['%', '$', '€', '£', '¥', '₹'];

/// What one cell turned out to hold. A number's form is what its spelling says about the decimal mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq, bytemuck::NoUninit)]
#[repr(u8)]
pub enum Form {
    Empty,
    Word,
    Silent,
    ShowsPoint,
    ShowsComma,
    /// As in 1.234: the value takes the mark as decimal, and is a thousandth of the other reading.
    EitherPoint,
    EitherComma,
}

impl Form {
    pub fn shows(mark: DecimalMark) -> Self {
        match mark {
            Point => Self::ShowsPoint,
            Comma => Self::ShowsComma,
        }
    }

    pub fn either(mark: DecimalMark) -> Self {
        match mark {
            Point => Self::EitherPoint,
            Comma => Self::EitherComma,
        }
    }

    /// Of a number with at most one mark, from its first digit and the digits on each side of the mark.
    #[inline(always)]
    pub fn of(mark: Option<DecimalMark>, first: u8, before: usize, after: usize) -> Self {
        match mark {
            None => Self::Silent,
            Some(mark) if after == 3 && (1..=3).contains(&before) && first != b'0' => {
                Self::either(mark)
            }
            Some(mark) => Self::shows(mark),
        }
    }

    pub fn is_number(self) -> bool {
        !matches!(self, Self::Empty | Self::Word)
    }

    /// Where this form occurs among `forms`.
    pub fn places(self, forms: &[Self]) -> impl Iterator<Item = usize> {
        memchr::memchr_iter(self as u8, bytemuck::cast_slice(forms))
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Number {
    pub value: f64,
    pub form: Form,
    /// A percent or currency sign.
    pub symbol: Option<char>,
}

/// A number as programs write it.
#[inline]
pub fn plain(text: &[u8]) -> Option<(f64, Form)> {
    text.first().filter(|byte| matches!(byte, b'+'..=b'9'))?;
    let value: f64 = fast_float2::parse(text).ok()?;
    let size = value.abs();
    let unsigned = &text[usize::from(matches!(text[0], b'+' | b'-'))..];
    let before = unsigned
        .iter()
        .take_while(|byte| byte.is_ascii_digit())
        .count();
    let after = unsigned[before..].strip_prefix(b".");
    let decimals = after.filter(|after| after.iter().all(u8::is_ascii_digit));
    let form = Form::of(
        after.map(|_| Point),
        unsigned[0],
        before,
        decimals.map_or(0, <[u8]>::len),
    );
    (size < EXACT_WHOLE || (size.is_finite() && !loses_digits(text, value)))
        .then_some((value, form))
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
    let (size, form) = magnitude(inner.unwrap_or(text))?;
    Some(Number {
        value: if outer.or(inner).is_some() {
            -size
        } else {
            size
        },
        form,
        symbol,
    })
}

fn magnitude(text: &str) -> Option<(f64, Form)> {
    let text = text.strip_prefix('+').unwrap_or(text);
    if !text.starts_with(|c: char| c.is_ascii_digit() || c == '.' || c == ',') {
        return None;
    }
    match (with_mark(text, b'.', ','), with_mark(text, b',', '.')) {
        (Some(point), Some(comma)) if point == comma => Some((point, Form::Silent)),
        (Some(point), Some(comma)) if point < comma => Some((point, Form::EitherPoint)),
        (Some(_), Some(comma)) => Some((comma, Form::EitherComma)),
        (Some(point), None) => Some((point, Form::ShowsPoint)),
        (None, Some(comma)) => Some((comma, Form::ShowsComma)),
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
