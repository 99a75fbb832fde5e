//! The values of typed formats, so that each is read alike from all of them.

use std::borrow::Cow;

use arrow_array::temporal_conversions::timestamp_s_to_datetime;
use arrow_buffer::i256;
use arrow_schema::TimeUnit;
use itertools::Itertools;

use crate::draft::Draft;
use crate::number::EXACT_WHOLE;

#[derive(Clone)]
pub enum Scalar<'a> {
    Empty,
    Number(f64),
    Single(f32),
    Whole(i128),
    /// The digits, and how many of them follow the decimal mark.
    Decimal(i256, i32),
    Text(Cow<'a, [u8]>),
}

impl<'a> Scalar<'a> {
    fn label(text: String) -> Self {
        Self::Text(text.into_bytes().into())
    }

    /// Bytes that need not be text, such as a UUID's.
    pub fn binary(bytes: &'a [u8]) -> Self {
        match str::from_utf8(bytes) {
            Ok(_) => Self::Text(bytes.into()),
            Err(_) => Self::label(format!("0x{:02x}", bytes.iter().format(""))),
        }
    }

    /// Days since 1970.
    pub fn date(days: i32) -> Self {
        Self::moment(i64::from(days) * 86_400, TimeUnit::Second, false)
    }

    /// Time since 1970. A local midnight is a date, which is how pandas and Excel keep dates.
    pub fn moment(count: i64, unit: TimeUnit, is_utc: bool) -> Self {
        let (seconds, fraction) = split(count, unit);
        Self::label(match timestamp_s_to_datetime(seconds) {
            Some(time) if is_utc => format!("{time}{fraction} UTC"),
            Some(time) if seconds % 86_400 == 0 && fraction.is_empty() => time.date().to_string(),
            Some(time) => format!("{time}{fraction}"),
            // Databases write their infinite dates so.
            None => format!("{seconds} seconds from 1970"),
        })
    }

    /// Time since midnight.
    pub fn time(count: i64, unit: TimeUnit) -> Self {
        let (seconds, fraction) = split(count, unit);
        let (hours, minutes, seconds) = (seconds / 3600, seconds / 60 % 60, seconds % 60);
        Self::label(format!("{hours:02}:{minutes:02}:{seconds:02}{fraction}"))
    }

    pub fn text_bytes(&self) -> u64 {
        match self {
            Self::Text(text) => text.len() as u64,
            _ => 0,
        }
    }

    #[inline]
    pub fn push_to(self, draft: &mut Draft) {
        match self {
            Self::Empty => draft.push_empty(),
            Self::Number(number) => draft.push_number(number),
            Self::Single(number) => draft.push_single(number),
            Self::Whole(number) => draft.push_whole(number),
            Self::Decimal(digits, scale) => decimal(digits, scale).push_to(draft),
            Self::Text(text) => draft.push_text(&text),
        }
    }
}

/// Whole seconds, and the rest as `.25` or nothing.
fn split(count: i64, unit: TimeUnit) -> (i64, String) {
    let digits = match unit {
        TimeUnit::Second => 0,
        TimeUnit::Millisecond => 3,
        TimeUnit::Microsecond => 6,
        TimeUnit::Nanosecond => 9,
    };
    let second = 10i64.pow(digits as u32);
    let fraction = format!(".{:0digits$}", count.rem_euclid(second));
    let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
    (count.div_euclid(second), fraction.into())
}

/// The float nearest to the decimal.
fn decimal(digits: i256, scale: i32) -> Scalar<'static> {
    match digits.to_i128() {
        Some(whole) if scale == 0 => Scalar::Whole(whole),
        // Both floats are exact, so their quotient is rounded once.
        Some(whole) if (1..=22).contains(&scale) && (whole as f64).abs() < EXACT_WHOLE => {
            Scalar::Number(whole as f64 / 10u128.pow(scale as u32) as f64)
        }
        _ => {
            let written = format!("{digits}e{}", -i64::from(scale));
            Scalar::Number(fast_float2::parse(written).expect("digits and an exponent"))
        }
    }
}
