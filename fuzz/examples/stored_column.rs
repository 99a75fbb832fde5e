//! Damaged bytes of a stored column give an error or a column that is safe to use.

#![no_main]

use causal_bounds_core::data::table::{MISSING_LABEL, Values};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(Values::Labels { codes, labels }) = Values::decode(bytes) {
        let known = |&code: &u32| code == MISSING_LABEL || (code as usize) < labels.len();
        assert!(codes.iter().all(known));
    }
});
