//! Any file gives a table that can be stored, or an error that blames the file.

#![no_main]

use std::io::{Seek, Write};
use std::panic::Location;

use causal_bounds_core::Error;
use causal_bounds_formats::{self as table, Limits, ReadOptions, Values};

const LIMITS: Limits = Limits {
    bytes: 1 << 20,
    rows: 10_000,
    columns: 200,
};

/// A library's panic on a damaged file is caught, and becomes an error. One of ours is still a fault.
fn allow_libraries_to_panic() {
    let abort = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let is_ours = |place: &Location| !place.file().contains("/registry/src/");
        if panic.location().is_none_or(is_ours) {
            abort(panic);
        }
    }));
}

libfuzzer_sys::fuzz_target!(init: allow_libraries_to_panic(), |bytes: &[u8]| {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes).unwrap();
    file.rewind().unwrap();
    match table::read(file, &ReadOptions::default(), &LIMITS) {
        Ok((table, summary)) => {
            for column in table.columns {
                assert_eq!(column.len(), summary.rows);
                let stored = column.values.encode();
                assert_eq!(Values::decode(&stored).unwrap().encode(), stored);
            }
        }
        Err(error) => assert!(!matches!(error, Error::Internal(_)), "{error}"),
    }
});
