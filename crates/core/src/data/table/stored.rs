//! A column's values as bytes: a version, a layout, any labels, then little-endian cells.

use std::borrow::Cow;

use super::repeats::Repeats;
use super::{MISSING_LABEL, Values};
use crate::{Error, Result};

const VERSION: u8 = 1;
/// The layout byte is the width of a cell, plus this for labels.
const LABELLED: u8 = 0x80;
/// Narrower cells are signed whole numbers, whose least value stands for a missing one.
const FLOAT_WIDTH: u8 = 8;

const _: () = assert!(
    cfg!(target_endian = "little"),
    "floats are stored as they lie in memory"
);

pub struct Encoded<'a> {
    pub head: Vec<u8>,
    pub cells: Cow<'a, [u8]>,
}

impl<'a> Encoded<'a> {
    pub fn of(entries: &'a Values, repeats: &Repeats) -> Self {
        let (head, cells) = match entries {
            Values::Numbers(numbers) => {
                let width = narrowest(numbers);
                let whole = |x: &f64| (!x.is_nan()).then_some(low_bits(*x));
                let cells = match width {
                    FLOAT_WIDTH if repeats.extra_rows() == 0 => {
                        bytemuck::cast_slice(numbers).into()
                    }
                    FLOAT_WIDTH => spread(repeats, numbers.iter().map(|x| x.to_le_bytes())).into(),
                    _ => write_whole(repeats, width, numbers.iter().map(whole)).into(),
                };
                (vec![VERSION, width], cells)
            }
            Values::Labels { codes, labels } => {
                let width = narrowest(&[labels.len() as f64]);
                let head = postcard::to_extend(labels, vec![VERSION, LABELLED | width])
                    .expect("writing strings to memory cannot fail");
                let whole = |&code: &u32| (code != MISSING_LABEL).then_some(code as i32);
                (
                    head,
                    write_whole(repeats, width, codes.iter().map(whole)).into(),
                )
            }
        };
        Self { head, cells }
    }

    pub fn joined(&self) -> Vec<u8> {
        [&self.head[..], &self.cells].concat()
    }
}

impl Values {
    /// The stored form, which starts with its format version.
    pub fn encode(&self) -> Vec<u8> {
        Encoded::of(self, &Repeats::default()).joined()
    }

    /// The reverse of [`Values::encode`].
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        decoded(bytes).ok_or_else(|| Error::internal("a stored column is damaged or too new"))
    }
}

/// The low bits of a whole number, by an addition that vectorises where a cast does not.
fn low_bits(x: f64) -> i32 {
    (x + (3u64 << 51) as f64).to_bits() as i32
}

fn narrowest(numbers: &[f64]) -> u8 {
    let mut bits = 0;
    for chunk in numbers.chunks(1024) {
        let present = chunk.iter().map(|&x| if x.is_nan() { 0.0 } else { x });
        let size = |x: f64| {
            if f64::from(low_bits(x)) == x {
                low_bits(x).unsigned_abs()
            } else {
                u32::MAX
            }
        };
        bits = present.map(size).fold(bits, |all, size| all | size);
        if bits == u32::MAX {
            break;
        }
    }
    match bits {
        0..0x80 => 1,
        0x80..0x8000 => 2,
        0x8000..0x8000_0000 => 4,
        _ => FLOAT_WIDTH,
    }
}

fn write_whole(
    repeats: &Repeats,
    width: u8,
    entries: impl Iterator<Item = Option<i32>>,
) -> Vec<u8> {
    match width {
        1 => spread(
            repeats,
            entries.map(|x| x.map_or(i8::MIN, |x| x as i8).to_le_bytes()),
        ),
        2 => spread(
            repeats,
            entries.map(|x| x.map_or(i16::MIN, |x| x as i16).to_le_bytes()),
        ),
        _ => spread(
            repeats,
            entries.map(|x| x.unwrap_or(i32::MIN).to_le_bytes()),
        ),
    }
}

fn spread<const WIDTH: usize>(
    repeats: &Repeats,
    entries: impl Iterator<Item = [u8; WIDTH]>,
) -> Vec<u8> {
    repeats.spread(entries.collect()).into_flattened()
}

fn cells<const WIDTH: usize, T>(bytes: &[u8], cell: impl Fn([u8; WIDTH]) -> T) -> Option<Vec<T>> {
    let (cells, rest) = bytes.as_chunks();
    rest.is_empty()
        .then(|| cells.iter().copied().map(cell).collect())
}

fn read_whole<T: Copy>(
    bytes: &[u8],
    width: u8,
    missing: T,
    value: impl Fn(i32) -> T,
) -> Option<Vec<T>> {
    let cell = |x: i32, least: i32| if x == least { missing } else { value(x) };
    match width {
        1 => cells(bytes, |b| cell(i8::from_le_bytes(b).into(), i8::MIN.into())),
        2 => cells(bytes, |b| {
            cell(i16::from_le_bytes(b).into(), i16::MIN.into())
        }),
        4 => cells(bytes, |b| cell(i32::from_le_bytes(b), i32::MIN)),
        _ => None,
    }
}

fn decoded(bytes: &[u8]) -> Option<Values> {
    match *bytes {
        [VERSION, FLOAT_WIDTH, ref rest @ ..] => {
            cells(rest, f64::from_le_bytes).map(Values::Numbers)
        }
        [VERSION, width @ ..LABELLED, ref rest @ ..] => {
            read_whole(rest, width, f64::NAN, f64::from).map(Values::Numbers)
        }
        [VERSION, layout, ref rest @ ..] => {
            let (labels, rest): (Vec<String>, _) = postcard::take_from_bytes(rest).ok()?;
            let codes = read_whole(rest, layout - LABELLED, MISSING_LABEL, |x| x as u32)?;
            let known = |&code: &u32| code == MISSING_LABEL || (code as usize) < labels.len();
            codes
                .iter()
                .all(known)
                .then_some(Values::Labels { codes, labels })
        }
        _ => None,
    }
}
