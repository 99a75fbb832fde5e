//! Delta-encoded strings start with lists of lengths, which the library makes as long as they claim.

use parquet::basic::Encoding;
use parquet::column::page::Page;

pub fn lists_in(page: &Page) -> usize {
    match page.encoding() {
        Encoding::DELTA_LENGTH_BYTE_ARRAY => 1,
        Encoding::DELTA_BYTE_ARRAY => 2,
        _ => 0,
    }
}

/// `None` if a decompressed page lists more lengths than it has values. Its column has no lists.
pub fn check(page: &Page, allows_nulls: bool) -> Option<()> {
    let values = u64::from(page.num_values());
    let levels = match *page {
        _ if lists_in(page) == 0 => return Some(()),
        Page::DataPageV2 {
            def_levels_byte_len,
            rep_levels_byte_len,
            ..
        } => def_levels_byte_len as usize + rep_levels_byte_len as usize,
        _ if !allows_nulls => 0,
        Page::DataPage {
            def_level_encoding: Encoding::RLE,
            ..
        } => 4 + u32::from_le_bytes(*page.buffer().first_chunk()?) as usize,
        _ => return None,
    };
    let mut bytes = page.buffer().get(levels..)?;
    (0..lists_in(page)).try_for_each(|_| skip_list(&mut bytes, values))
}

/// A list in Parquet's DELTA_BINARY_PACKED, of `most` numbers at most.
fn skip_list(bytes: &mut &[u8], most: u64) -> Option<()> {
    let (block, parts, count) = (varint(bytes)?, varint(bytes)?, varint(bytes)?);
    let _first = varint(bytes)?;
    let part = block.checked_div(parts).filter(|_| count <= most)?;
    let mut left = count.saturating_sub(1);
    while left > 0 {
        let _least_step = varint(bytes)?;
        for &bits in bytes.split_off(..parts as usize)? {
            if left > 0 {
                bytes.split_off(..(part.checked_mul(bits.into())? / 8) as usize)?;
            }
            left = left.saturating_sub(part);
        }
    }
    Some(())
}

/// Seven bits a byte, the lowest first.
pub fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let last = bytes.iter().take(10).position(|&digit| digit < 0x80)?;
    let digits = bytes.split_off(..=last)?.iter();
    Some(digits.rfold(0, |number, digit| number << 7 | u64::from(digit & 0x7f)))
}
