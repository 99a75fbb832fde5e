//! Any file gives a table that can be stored, or an error that blames the file.

#![no_main]

use std::io::{Seek, Write};

use causal_bounds::Error;
use causal_bounds::table::{self, Limits, ReadOptions, Values};

const LIMITS: Limits = Limits {
    bytes: 1 << 22,
    rows: 10_000,
    columns: 200,
};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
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
