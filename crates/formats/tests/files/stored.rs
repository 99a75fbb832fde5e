//! The stored form of a column.

use causal_bounds_core::spec::Level;
use causal_bounds_formats::{Column, MISSING_LABEL, Summary, Table, Values};
use proptest::prelude::*;

#[test]
fn small_whole_numbers_take_few_bytes() {
    for (largest, width) in [
        (127.0, 1),
        (128.0, 2),
        (32_768.0, 4),
        (2_147_483_648.0, 8),
        (0.5, 8),
    ] {
        let values = Values::Numbers(vec![largest, -largest, f64::NAN]);
        let bytes = values.encode();
        assert_eq!(bytes.len(), 2 + 3 * width);
        assert_eq!(
            format!("{:?}", Values::decode(&bytes).unwrap()),
            format!("{values:?}")
        );
    }
}

#[test]
fn the_format_and_the_fingerprint_do_not_drift() {
    let values = Values::Labels {
        codes: vec![1, MISSING_LABEL, 0],
        labels: vec!["a".into(), "b".into()],
    };
    assert_eq!(values.encode(), [1, 0x81, 2, 1, b'a', 1, b'b', 1, 0x80, 0]);
    let fingerprint = |numbers: &[f64]| {
        let columns = vec![Column::numbers("x", numbers.to_vec())];
        Summary::of(&Table { columns })
            .columns
            .remove(0)
            .fingerprint
    };
    assert_eq!(fingerprint(&[-0.0, 1.5, f64::NAN]), "7db0c7327c5cc2a7");
    assert_ne!(fingerprint(&[0.0, 1.0]), fingerprint(&[1.0, 0.0]));
}

#[test]
fn a_summary_counts_and_orders_what_is_there() {
    let summary = |numbers: Vec<f64>| {
        Summary::of(&Table {
            columns: vec![Column::numbers("x", numbers)],
        })
        .columns
        .remove(0)
    };
    let few = summary([3.0, f64::NAN, -0.0, 0.0, -1.5].repeat(7));
    assert_eq!((few.min, few.max, few.missing), (Some(-1.5), Some(3.0), 7));
    assert_eq!(few.levels, Some([-1.5, 0.0, 3.0].map(Level::Number).into()));
    assert_eq!(
        [100, 101].map(|count| summary((0..count).map(f64::from).collect()).distinct),
        [Some(100), None]
    );
    assert_eq!(summary(vec![f64::NAN]).min, None);
}

proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn numbers_come_back(wholes in prop::collection::vec(any::<i64>(), 0..20), shift in 0..64u32, scale in prop::sample::select(vec![1.0, 0.5])) {
        let values = Values::Numbers(wholes.iter().map(|whole| (whole >> shift) as f64 * scale).collect());
        prop_assert_eq!(Values::decode(&values.encode()), Ok(values));
    }

    #[test]
    fn labels_come_back(count in 1..400u32, picks in prop::collection::vec(any::<u32>(), 0..50)) {
        let code = |pick: &u32| if pick.is_multiple_of(7) { MISSING_LABEL } else { pick % count };
        let labels = (0..count).map(|n| format!("é{n}")).collect();
        let values = Values::Labels { codes: picks.iter().map(code).collect(), labels };
        prop_assert_eq!(Values::decode(&values.encode()), Ok(values));
    }

    #[test]
    fn damaged_bytes_give_an_error_or_a_sound_column(layout in any::<u8>(), rest in prop::collection::vec(0..4u8, 0..12)) {
        if let Ok(Values::Labels { codes, labels }) = Values::decode(&[&[1, layout & 0x8f], &rest[..]].concat()) {
            prop_assert!(codes.iter().all(|&code| (code as usize) < labels.len()));
        }
    }
}
