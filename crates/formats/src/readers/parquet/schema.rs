//! The size of the schema, which the library builds by recursion, with a whole path for each column.

use std::fs::File;

use parquet::file::reader::{ChunkReader, Length};

use super::deltas::varint;
use crate::budget::Budget;
use crate::readers::{damaged, unreadable};
use causal_bounds_core::Result;

const DEEPEST_NESTING: usize = 100;

// The types of Thrift's compact form.
const BINARY: u8 = 8;
const LIST: u8 = 9;
const STRUCT: u8 = 12;

pub fn measure(file: &File, budget: &Budget) -> Result<()> {
    let end = file.len().checked_sub(8).ok_or_else(damaged)?;
    let length = file.get_bytes(end, 4).map_err(unreadable)?;
    let length = u32::from_le_bytes(*length.first_chunk().ok_or_else(damaged)?);
    let start = end.checked_sub(length.into()).ok_or_else(damaged)?;
    let footer = file.get_bytes(start, length as usize).map_err(unreadable)?;
    let bytes = path_bytes(&footer).ok_or_else(damaged)?;
    budget.limits.check_bytes(bytes)?;
    budget.hold(u64::from(length) + 2 * bytes)
}

/// The footer starts with a version, and then lists the schema's elements depth first.
fn path_bytes(mut footer: &[u8]) -> Option<u64> {
    let (bytes, mut id) = (&mut footer, 0);
    while let kind = field(bytes, &mut id)?
        && (id, kind) != (2, LIST)
    {
        value(bytes, kind, 0)?;
    }
    let elements = match bytes.split_off_first()? >> 4 {
        15 => varint(bytes)?,
        few => few.into(),
    };
    // For each open group, the children still to come and the bytes of its path.
    let (mut groups, mut total) = (Vec::<(u64, u64)>::new(), 0u64);
    for _ in 0..elements {
        let (mut id, mut name, mut children) = (0, 0, 0);
        while let kind @ 1.. = field(bytes, &mut id)? {
            match (id, value(bytes, kind, 0)?) {
                (4, length) => name = length,
                (5, zigzag) => children = zigzag >> 1,
                _ => {}
            }
        }
        while groups.pop_if(|(left, _)| *left == 0).is_some() {}
        let mut path = name + size_of::<String>() as u64;
        if let Some((left, above)) = groups.last_mut() {
            (*left, path) = (*left - 1, path + *above);
        }
        total = total.saturating_add(path);
        groups.push((children, path));
        (groups.len() <= DEEPEST_NESTING && children < elements).then_some(())?;
    }
    Some(total)
}

/// Moves `id` on to the next field, and gives its type: 0 at the end of a struct.
fn field(bytes: &mut &[u8], id: &mut u64) -> Option<u8> {
    let &head = bytes.split_off_first()?;
    *id = match head >> 4 {
        0 if head > 0 => varint(bytes)? >> 1,
        step => id.checked_add(step.into())?,
    };
    Some(head & 15)
}

/// Steps over a value. Gives a number's zigzag form, or a string's length.
fn value(bytes: &mut &[u8], kind: u8, depth: usize) -> Option<u64> {
    match kind {
        1 | 2 => Some(0),
        3 => bytes.split_off_first().map(|_| 0),
        4..=6 => varint(bytes),
        BINARY => varint(bytes).filter(|&length| bytes.split_off(..length as usize).is_some()),
        STRUCT if depth < DEEPEST_NESTING => {
            while let kind @ 1.. = field(bytes, &mut 0)? {
                value(bytes, kind, depth + 1)?;
            }
            Some(0)
        }
        _ => None,
    }
}
