//! The quick path for CSV numbers such as -12.5. It has no branches, so that the compiler can read
//! several fields at once, each as three words of eight digits.

use multiversion::multiversion;

use super::fields::Span;
use crate::DecimalMark::{Comma, Point};
use crate::number::{EXACT_WHOLE, Form};

pub const BATCH: usize = 64;
/// The longest field that is read, without its sign.
const WINDOW: usize = 24;
/// A one in each byte.
const ONES: u64 = u64::MAX / 0xff;

/// The numbers of some fields. A field is left `Empty` unless `number::plain` or `number::written`
/// would read it the same.
pub struct Decimals {
    pub values: [f64; BATCH],
    pub forms: [Form; BATCH],
    /// The bytes that end with each field.
    words: [[u64; BATCH]; 3],
    /// Each field's length times 65,536, plus its first two bytes.
    heads: [u64; BATCH],
}

impl Decimals {
    pub fn new() -> Self {
        Self {
            values: [0.0; BATCH],
            forms: [Form::Empty; BATCH],
            words: [[0; BATCH]; 3],
            heads: [0; BATCH],
        }
    }

    pub fn read(&mut self, text: &[u8], spans: &[Span]) {
        for (index, &(start, end)) in spans.iter().enumerate().take(BATCH) {
            let window = text[..end as usize].last_chunk::<WINDOW>();
            let (Some(window), Some(&first)) = (window, text[start as usize..].first_chunk())
            else {
                self.heads[index] = 0;
                continue;
            };
            for (words, bytes) in self.words.iter_mut().zip(window.as_chunks().0) {
                words[index] = u64::from_le_bytes(*bytes);
            }
            self.heads[index] = u64::from(end - start) << 16 | u64::from(u16::from_le_bytes(first));
        }
        convert(self, spans.len());
    }
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512bw+avx512vl+fma", "x86_64+avx2+fma"))]
fn convert(batch: &mut Decimals, count: usize) {
    for index in 0..count.next_multiple_of(16).min(BATCH) {
        let [high, middle, low] = &batch.words;
        (batch.values[index], batch.forms[index]) =
            decimal([high[index], middle[index], low[index]], batch.heads[index]);
    }
}

#[inline(always)]
fn decimal(words: [u64; 3], head: u64) -> (f64, Form) {
    let is_negative = head & 0xff == u64::from(b'-');
    let first = if is_negative { head >> 8 } else { head } as u8;
    let length = (head >> 16) as i64 - i64::from(is_negative);
    // Each digit becomes its value, and what precedes the field becomes leading zeros.
    let inside = |word: u64, later: i64| {
        let outside = 64 - 8 * (length - later).clamp(0, 8);
        (word ^ (ONES * u64::from(b'0'))) & u64::MAX.unbounded_shl(outside as u32)
    };
    let [high, middle, low] = [
        inside(words[0], 16),
        inside(words[1], 8),
        inside(words[2], 0),
    ];

    // The top bit of each byte that is no digit. There may be one, the mark.
    let other = |word: u64| (((word & (ONES * 0x7f)) + ONES * 0x76) | word) & (ONES * 0x80);
    let others = [other(high), other(middle), other(low)];
    let all_others = others[0] | others[1] >> 1 | others[2] >> 2;
    let has_mark = all_others != 0;
    let mark_of = |word: u64, other: u64| word & (other << 1).wrapping_sub(other >> 7);
    let mark = mark_of(high, others[0]) | mark_of(middle, others[1]) | mark_of(low, others[2]);
    let unit = (others[0] | others[1] | others[2]) >> 7;
    let is_mark = |byte: u8| mark == unit.wrapping_mul((byte ^ b'0').into());
    let is_number =
        (all_others & all_others.wrapping_sub(1) == 0) & (is_mark(b'.') | is_mark(b','));

    // The digits before the mark move up to close its gap.
    let up_to_mark = |other: u64, later: u64| match other | later {
        0 => 0,
        _ => (other << 1).wrapping_sub(1),
    };
    let moved = [
        up_to_mark(others[0], others[1] | others[2]),
        up_to_mark(others[1], others[2]),
        up_to_mark(others[2], 0),
    ];
    let digits = |word: u64, before: u64, moved: u64| {
        eight_digits((word & !moved) | ((word << 8 | before >> 56) & moved))
    };
    let groups = [
        digits(high, 0, moved[0]),
        digits(middle, high, moved[1]),
        digits(low, middle, moved[2]),
    ];
    let kept = (!moved[0] & ONES) + (!moved[1] & ONES) + (!moved[2] & ONES);
    let decimals = if has_mark {
        kept.wrapping_mul(ONES) >> 56
    } else {
        0
    } as i64;
    let whole_digits = length - decimals - i64::from(has_mark);

    let (size, is_sure) = quotient(groups, decimals);
    let is_read = is_number
        & is_sure
        & (size < EXACT_WHOLE)
        & (length <= WINDOW as i64)
        & (whole_digits > 0)
        & (!has_mark | (decimals > 0));
    let mark = if is_mark(b',') { Comma } else { Point };
    let form = Form::of(
        has_mark.then_some(mark),
        first,
        whole_digits as usize,
        decimals as usize,
    );
    let value = if is_negative { -size } else { size };
    if is_read {
        (value, form)
    } else {
        (f64::NAN, Form::Empty)
    }
}

#[inline(always)]
fn eight_digits(digits: u64) -> f64 {
    let pairs = (digits.wrapping_mul(10).wrapping_add(digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100).wrapping_add(pairs >> 16)) & 0x0000_ffff_0000_ffff;
    let whole = (fours & 0xffff) * 10_000 + (fours >> 32);
    // Not every processor has a vector instruction for the cast.
    const SHIFT: f64 = (1u64 << 52) as f64;
    f64::from_bits(SHIFT.to_bits() | whole) - SHIFT
}

/// The float nearest to a number with so many `decimals`, and false if it is too near a tie to tell.
#[inline(always)]
fn quotient([high, middle, low]: [f64; 3], decimals: i64) -> (f64, bool) {
    let factor = |bit: i64, power: f64| if decimals & bit == 0 { 1.0 } else { power };
    // Exact up to 22 decimals, and a field has no more.
    let divisor =
        (factor(1, 1e1) * factor(2, 1e2)) * (factor(4, 1e4) * factor(8, 1e8)) * factor(16, 1e16);
    let upper = high.mul_add(1e8, middle);
    let whole = upper.mul_add(1e8, low);
    let lost = upper.mul_add(1e8, -whole) + low;
    let reciprocal = 1.0 / divisor;
    let rough = whole * reciprocal;
    let correction = (rough.mul_add(-divisor, whole) + lost) * reciprocal;
    let (least, most) = (
        correction.mul_add(1.0 - 1e-9, rough),
        correction.mul_add(1.0 + 1e-9, rough),
    );
    (least, (least == most) & (upper < EXACT_WHOLE))
}
