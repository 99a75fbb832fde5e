//! Small files that stand for a great deal, and callers that have no room or have gone.

use std::io::Write;
use std::sync::Mutex;

use causal_bounds_core::{Error, Result};
use causal_bounds_formats::{Input, Limits, ReadOptions, Reserve, Summary, read_in_pieces};

use crate::formats::PLAIN;
use crate::{assert_holds, fixture};

fn read(bytes: &[u8], limits: &Limits, reserve: &Reserve) -> Result<Summary> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes).unwrap();
    read_in_pieces(
        Input::File(file),
        &ReadOptions::default(),
        limits,
        reserve,
        |_| Ok(()),
    )
}

const SMALL: Limits = Limits {
    bytes: 30 << 20,
    rows: 20_000_000,
    columns: 5_000,
};

#[test]
fn what_expands_is_refused_before_it_is_built() {
    let reserve = |bytes| {
        assert!(bytes < 64 << 20, "{bytes}");
        Ok(())
    };
    for name in [
        "reported/repeated_rows.ods",
        "reported/long_label.parquet",
        "zeros.arrows",
        "corner.xls",
        "long_label.xls",
    ] {
        let outcome = read(&fixture(name), &SMALL, &reserve);
        assert!(
            matches!(outcome, Err(Error::TooLarge(_))),
            "{name}: {outcome:?}"
        );
    }
    let summary = read(&fixture("reported/stray_cell.ods"), &SMALL, &reserve).unwrap();
    assert_eq!(summary.rows, 3);
}

#[test]
fn memory_is_asked_for_in_rising_totals() {
    let totals = Mutex::new(Vec::new());
    let reserve = |bytes| {
        totals.lock().unwrap().push(bytes);
        Ok(())
    };
    let summary = read(&fixture("zeros.arrows"), &Limits::default(), &reserve).unwrap();
    let totals = totals.into_inner().unwrap();
    assert!(totals.is_sorted());
    // Eight bytes a cell in the batch, and nine in the draft.
    assert!(*totals.last().unwrap() > 17 * summary.rows as u64);
}

#[test]
fn the_caller_can_end_any_format_at_any_step() {
    let texts = ["a,b\n1,2\n", r#"[{"a": 1}]"#].map(|text| text.as_bytes().to_vec());
    for bytes in PLAIN.map(fixture).into_iter().chain(texts) {
        for allowed in 0.. {
            let calls = Mutex::new(0..);
            let reserve = |_| match calls.lock().unwrap().next() {
                Some(call) if call == allowed => Err(Error::Stopped),
                _ => Ok(()),
            };
            let outcome = read(&bytes, &SMALL, &reserve);
            if calls.into_inner().unwrap().start <= allowed {
                assert!(outcome.is_ok() && allowed > 1);
                break;
            }
            assert_eq!(outcome, Err(Error::Stopped));
        }
    }
}

#[test]
fn a_false_length_is_not_believed() {
    let whole = fixture("long.dta");
    for (tag, skip) in [(&b"GSO"[..], 16), (b"<value_labels>", 0)] {
        let mut damaged = whole.clone();
        let at = whole
            .windows(tag.len())
            .position(|part| part == tag)
            .unwrap();
        if skip > 0 {
            damaged[at + skip..][..4].fill(0xff);
        } else {
            damaged.splice(at + tag.len()..at + tag.len(), *b"<lbl>\xff\xff\xff\xff");
        }
        let error = read(&damaged, &SMALL, &|_| Ok(())).unwrap_err();
        assert_holds(&error.to_string(), "it is damaged");
    }
}

#[test]
fn parquet_lengths_are_counted_before_they_are_listed() {
    let whole = fixture("lengths.parquet");
    let summary = read(&whole, &SMALL, &|_| Ok(())).unwrap();
    for column in summary.columns {
        assert_eq!((column.missing, column.distinct), (43, Some(13)));
    }
    // Blocks of 128 numbers in 4 parts, and 257 numbers in all.
    let lists = memchr::memmem::find_iter(&whole, b"\x80\x01\x04\x81\x02");
    let lists: Vec<usize> = lists.collect();
    assert_eq!(lists.len(), 3);
    for at in lists {
        let mut damaged = whole.clone();
        damaged[at + 3..][..6].copy_from_slice(b"\xff\xff\xff\xff\xff\x7f");
        let error = read(&damaged, &SMALL, &|_| Ok(())).unwrap_err();
        assert_holds(&error.to_string(), "it is damaged");
    }
}

#[test]
fn a_schema_is_measured_before_it_is_built() {
    // Version 1, and a list of 20,000 groups, each the only child of the one before.
    let group = b"\x35\x00\x18\x01g\x15\x02\x00";
    let footer = [&b"\x15\x02\x19\xfc\xa0\x9c\x01"[..], &group.repeat(20_000)].concat();
    let length = (footer.len() as u32).to_le_bytes();
    let file = [b"PAR1", &footer[..], &length, b"PAR1"].concat();
    let error = read(&file, &SMALL, &|_| Ok(())).unwrap_err();
    assert_holds(&error.to_string(), "it is damaged");
}
