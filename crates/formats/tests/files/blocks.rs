//! Long CSV files, which take quicker paths than short ones and are stored before they end.

use std::collections::BTreeMap;
use std::io::Cursor;

use causal_bounds_formats::{self as table, Input, Limits, Piece, ReadOptions, Values};
use itertools::Itertools;
use proptest::prelude::*;

use crate::{assert_holds, complaint, contents, read, read_with};

fn lines(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    format!("{header}\n{}\n", (0..rows).map(row).join("\n"))
}

/// Checks that the pieces come to the same as a plain reading. Gives how many were taken back.
fn retractions(text: &str, options: &ReadOptions) -> usize {
    let limits = Limits::default();
    assert!(table::can_stream(
        &text.as_bytes()[..table::START_BYTES],
        options
    ));
    let input = Input::Stream {
        bytes: Box::new(Cursor::new(text.to_owned())),
        most_bytes: text.len() as u64,
    };
    let (mut stored, mut retracted) = (BTreeMap::<_, BTreeMap<_, _>>::new(), 0);
    let summary = table::read_in_pieces(input, options, &limits, &|_| Ok(()), |piece| {
        match piece {
            Piece::Add {
                column,
                number,
                bytes,
            } => {
                assert!(
                    stored
                        .entry(column)
                        .or_default()
                        .insert(number, bytes)
                        .is_none()
                )
            }
            Piece::Retract { column } => retracted += usize::from(stored.remove(&column).is_some()),
        }
        Ok(())
    });
    let (table, meant) = read_with(text, options, &limits).unwrap();
    assert_eq!(summary.unwrap(), meant);
    assert_eq!(meant.columns, table::Summary::of(&table).columns);
    assert!(stored.keys().copied().eq(0..table.columns.len()));
    for (pieces, column) in stored.into_values().zip(table.columns) {
        assert!(pieces.into_values().concat() == column.values.encode());
    }
    retracted
}

#[test]
fn pieces_stored_early_are_corrected_when_the_end_of_the_file_changes_them() {
    const ROWS: usize = 2 << 16;
    let plain = ReadOptions::default();
    let row = |n: usize| match n % 97 {
        0 => format!("NA,{},", n % 3),
        _ => format!("{n}.5,{},{}", n % 3, ["no", "north"][n % 2]),
    };
    let clean = lines("x,kids,area", ROWS, row);
    assert_eq!(retractions(&clean, &plain), 0);

    let index = |names| lines(names, ROWS, |n| format!("{n},{n}.5"));
    assert_eq!(retractions(&index(",x"), &plain), 0);
    let unnamed = lines(",x", ROWS, |n| format!("{},{n}.5", n % 2));
    assert_eq!(retractions(&unnamed, &plain), 1);

    let total = lines("name,x", ROWS - 1, |n| format!("a,{n}.5")) + "Total,1.5\n";
    assert_eq!(retractions(&total, &plain), 1);
    let thousands = lines("x;y", ROWS, |n| format!("{}.{:03};1", 1 + n % 9, n % 1000)) + "2,5;1\n";
    assert_eq!(retractions(&thousands, &plain), 1);
    let coded = ReadOptions {
        missing: Some("7.5".into()),
        ..plain
    };
    assert_eq!(retractions(&clean, &coded), 1);
}

#[test]
fn a_slip_among_repeated_cells_is_found_on_its_line() {
    for slip in [0, 17, 99_999, 150_001, 199_999] {
        let row = |n| match n == slip {
            true => "1,many".into(),
            false if (60_000..120_000).contains(&n) => format!("1,{n}"),
            false => format!("1,{}", n % 4),
        };
        let line = format!("line {}: `many`", slip + 2);
        assert_holds(&complaint(lines("a,kids", 200_000, row)), &line);
    }
}

#[test]
fn totals_below_repeated_cells_are_left_out() {
    let table = lines("area,kids,pets", 1000, |n| format!("north,{},1", n % 4));
    let noted = format!("{table},1500,1000\nSource: a survey,,\n");
    assert_eq!(
        contents(read(noted).unwrap()),
        contents(read(table).unwrap())
    );
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn decimals_are_rounded_as_the_standard_library_rounds_them(
        cells in prop::collection::vec(r"-?[0-9]{1,15}(\.[0-9]{1,21})?|0\.0{0,6}[0-9]{15,18}|[0-9]{14,15}\.(5|25|125|0625|03125|09375)", 200),
    ) {
        let meant = cells.iter().map(|cell| cell.parse().unwrap()).chain([0.5]).collect();
        let meant = Values::Numbers(meant);
        let text = format!("x;y\n{};1\n0.5;1\n", cells.join(";1\n"));
        prop_assert_eq!(&read(&text).unwrap().0.columns[0].values, &meant);
        prop_assert_eq!(&read(text.replace('.', ",")).unwrap().0.columns[0].values, &meant);
    }

    /// A space after a number keeps it from the quick path.
    #[test]
    fn the_quick_path_reads_a_cell_as_the_other_does(
        cells in prop::collection::vec(r"[-+]?[019]{0,4}[.,/:e]?[015]{0,4}[.,]?|[-,.0-9]{0,26}", 1..4),
    ) {
        let file = |end: &str| {
            let rows = (0..40).map(|n| n.to_string()).chain(cells.iter().cloned());
            format!("{:?}", read(format!("x\ty\n{}", rows.map(|cell| format!("{cell}{end}\t1\n")).join(""))))
        };
        prop_assert_eq!(file(""), file(" "));
    }

    /// JSON records keep every cell apart.
    #[test]
    fn repeated_cells_are_typed_and_counted_like_any_others(
        words in prop::collection::vec("1|2|2[.]|1[.]5|NA|yes|No|north|North|5%|", 1..5),
        picks in prop::collection::vec(0..4_usize, 30..300),
    ) {
        let cell = |row: usize| &words[picks[row] % words.len()];
        let csv = lines("n,x", picks.len(), |row| format!("7,{}", cell(row)));
        let json = lines("", picks.len(), |row| format!(r#"{{"n": 7, "x": "{}"}}"#, cell(row)));
        let [csv, json] = [csv, json].map(|text| {
            let (table, mut summary) = read(text).unwrap();
            let problem = summary.columns[1].problem.take();
            let cause = problem.map(|text| text.split_once(": ").unwrap().1.to_owned());
            format!("{table:?} {summary:?} {cause:?}")
        });
        prop_assert_eq!(csv, json);
    }
}
