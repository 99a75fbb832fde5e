//! CSV as it is really saved.

use std::io::Write;

use causal_bounds_core::Error;
use causal_bounds_formats::{DecimalMark, Limits, ReadOptions, Values};
use flate2::{Compression, write::GzEncoder};
use proptest::prelude::*;

use crate::{MEANT, assert_holds, complaint, contents, read, read_with};

const CLEAN: &str = "pay,union,area\n1234.5,1,north\n-2.25,0,south\n,1,south\n";

fn gzipped(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_way_of_saving_gives_the_clean_table() {
    let semicolons = CLEAN.replace(',', ";").replace('.', ",");
    let missing = |word| CLEAN.replace("\n,", &format!("\n{word},"));
    let texts = [
        CLEAN.into(),
        CLEAN.trim_end().into(),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace('\n', "\n\n,,\n"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', " , "),
        CLEAN.replace(",north", ", \"north\""),
        CLEAN.replace(",1,", ",TRUE,").replace(",0,", ",false,"),
        CLEAN.replace(",1,", ",Yes,").replace(",0,", ",no,"),
        CLEAN.replace("1,south", "1,SOUTH\u{a0}"),
        CLEAN.replace("1234.5", "\"1,234.5\""),
        CLEAN.replace("1234.5", "\"$1,234.50\"").replace("-2.25", "($2.25)"),
        CLEAN.replace("1234.5", "1.2345E+03").replace('-', "−"),
        CLEAN.replace("-2.25", "2.25-"),
        missing("NA"),
        missing("N/A"),
        missing("."),
        missing("#N/A"),
        missing("NaN"),
        missing("NA").replace(',', " "),
        format!("\u{feff}{CLEAN}"),
        format!("# {CLEAN}"),
        format!("Pay survey\n\n{CLEAN}"),
        format!("Pay survey,,\n,,\n{CLEAN}"),
        format!("# Exported: 2024-01-02\nYear,2024\n{CLEAN}"),
        format!("Details,,Place\n{CLEAN}"),
        format!("{CLEAN}Total,2,\n"),
        CLEAN.replace("1,south", "1,ｓｏｕｔｈ."),
        format!("{CLEAN}\nSource: our survey\n"),
        format!("sep=;\n{semicolons}"),
        semicolons.replace("1234", "1.234"),
        semicolons.replace("1234", "1\u{a0}234"),
        semicolons,
        "\"\",\"pay\",\"union\",\"area\"\n\"1\",1234.5,1,\"north\"\n\"2\",-2.25,0,\"south\"\n\"3\",NA,1,\"south\"\n".into(),
    ];
    for text in texts {
        assert_eq!(
            read(&text).map(contents),
            Ok(MEANT.map(String::from).into()),
            "{text:?}"
        );
    }
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(contents(read(utf16).unwrap()), MEANT);
    assert_eq!(contents(read(gzipped(CLEAN)).unwrap()), MEANT);
}

#[test]
fn what_is_wrong_or_ambiguous_is_named() {
    let cases = [
        ("", "the file is empty"),
        ("\n,\n", "the file is empty"),
        ("a,b\n", "no rows of data"),
        ("1.5,2\n3,4\n", "line 1 holds numbers"),
        ("a,b,a\n1,2,3\n", "line 1: two columns are named `a`"),
        (
            "a,b\n1,2\n\n3\n4,5\n",
            "line 4 has 1 field, but the header has 2",
        ),
        ("a,b\r\n1,2\r\n3,4,5\r\n6,7\r\n", "line 3 has 3 fields"),
        ("a,b\n1,2,3\n", "line 2 has 3 fields"),
        ("a,b,c\n1,2,3\n4,5", "line 3 has 2 fields"),
        ("a,b\n1,2\nsee below\n3,4\n", "line 3 has 1 field"),
        ("a,b\n1,x\n2,\"y\n3,z\n", "line 3: a quote opens"),
        ("a,b\n1,2\n\n3,oops\n5,6\n", "column `b`, line 4: `oops`"),
        ("a,b\n1,2\n3,inf\n", "column `b`, line 3: `inf`"),
        ("a,b\n1,2\n3,1e999\n", "column `b`, line 3: `1e999`"),
        ("a,b\n1,2\n3,yes\n", "column `b`, line 3: `yes`"),
        (
            "a,b\n1,2\n3,\"1,234\"\n",
            "column `b`, line 3: `1,234` may mean 1.234 or 1234",
        ),
        (
            "a;b\n1;2\n3;1.234\n",
            "column `b`, line 3: `1.234` may mean",
        ),
        (
            "a;b\n1;2.5\n3;1,5\n",
            "column `b`, line 3: `1,5` does not have the decimal mark",
        ),
        (
            "a,b\n1,0.12\n3,12%\n",
            "column `b`, line 3: this number has a % sign",
        ),
        (
            "a,b\n1,$2\n3,€4\n",
            "column `b`, line 3: this number is in €",
        ),
        ("\0\x01\x02", "the file is not CSV"),
    ];
    for (text, part) in cases {
        assert_holds(&complaint(text), part);
    }
    assert_holds(
        &complaint(b"a,b\n1,Z\xfcrich\n"),
        "column `b`, line 2: `Z\u{fffd}rich` is not UTF-8",
    );
    let weights: String = (50..70).map(|kg| format!("{kg} kg,1\n")).collect();
    assert_holds(
        &complaint(format!("a,b\n{weights}")),
        "`50 kg` is a number with a unit",
    );
    let answers = format!("a\n{}yse\n", "yes\nno\n".repeat(50));
    assert_holds(&complaint(answers), "line 102: `yse` is not yes or no");
    let whole = gzipped(CLEAN);
    assert_holds(&complaint(&whole[..whole.len() - 9]), "cannot be read");
}

#[test]
fn options_settle_what_the_file_cannot() {
    let options = ReadOptions {
        decimal: Some(DecimalMark::Comma),
        encoding: Some("latin1".into()),
        missing: Some("Refused, -99".into()),
        categorical: Some("KIDS".into()),
        ..ReadOptions::default()
    };
    let file = b"a;kids;town\n1.234;01;Z\xfcrich\nrefused;3+;Bern\n-99;NA;Bern\n";
    assert_eq!(
        contents(read_with(file, &options, &Limits::default()).unwrap()),
        [
            "a: 1234 ? ?",
            "kids: '01' '3+' 'NA'",
            "town: 'Zürich' 'Bern' 'Bern'"
        ]
    );
}

#[test]
fn an_accent_is_one_letter_however_it_was_typed() {
    let file = "cafe\u{301}\nGene\u{300}ve\nGene\u{300}ve\nGenève\n";
    assert_eq!(
        contents(read(file).unwrap()),
        ["café: 'Genève' 'Genève' 'Genève'"]
    );
}

#[test]
fn different_things_stay_apart() {
    let file = "gene,id,dose\nAA,12345678901234567891,none\nAa,12345678901234567892,low\naa,7,2\n";
    assert_eq!(
        contents(read(file).unwrap()),
        [
            "gene: 'AA' 'Aa' 'aa'",
            "id: '12345678901234567891' '12345678901234567892' '7'",
            "dose: 'none' 'low' '2'"
        ]
    );
}

#[test]
fn a_row_of_sums_is_left_out_whatever_it_is_called() {
    let rows = "a,1.5,1\nb,2,0\na,3,1\nb,4,0\n";
    let rows_after = |last: &str| read(format!("k,x,y\n{rows}{last}\n")).unwrap().1.rows;
    assert_eq!(
        ["Summe,10.5,2", ",10.5,2", ",10.5,"].map(rows_after),
        [4; 3]
    );
    assert_eq!(["a,10.5,2", "c,10.5,1", "c,11,2"].map(rows_after), [5; 3]);
}

#[test]
fn one_column_shows_the_decimal_mark_of_another() {
    assert_eq!(
        contents(read("a;b\n1.234;0,5\n").unwrap()),
        ["a: 1234", "b: 0.5"]
    );
    assert_eq!(
        contents(read("a,b\n\"1,234\",0.5\n").unwrap()),
        ["a: 1234", "b: 0.5"]
    );
    assert_eq!(
        contents(read("a,b\n1.234,5\n").unwrap()),
        ["a: 1.234", "b: 5"]
    );
}

#[test]
fn quoted_line_breaks_may_cross_blocks() {
    let rows: String = (0..40_000)
        .map(|n| format!("{n},\"say\n1,\"\"{}\"\"\n\"\n", n % 3))
        .collect();
    let (table, summary) = read(format!("n,text\n{rows}oops,x\n")).unwrap();
    let Values::Numbers(numbers) = &table.columns[0].values else {
        panic!("not numeric")
    };
    assert!(
        numbers[..40_000]
            .iter()
            .copied()
            .eq((0..40_000).map(f64::from))
    );
    assert_eq!(summary.columns[1].distinct, Some(4));
    assert_holds(
        summary.columns[0].problem.as_ref().unwrap(),
        "line 120002: `oops`",
    );
}

#[test]
fn limits_hold_after_decompression() {
    let file = gzipped(&format!("a,b\n{}", "1,2\n".repeat(10_000)));
    let all = Limits::default();
    for limits in [
        Limits {
            bytes: 30_000,
            ..all
        },
        Limits { rows: 9_999, ..all },
        Limits { columns: 1, ..all },
    ] {
        let read = read_with(&file, &ReadOptions::default(), &limits);
        assert!(matches!(read, Err(Error::TooLarge(_))), "{limits:?}");
    }
    let exact = Limits {
        bytes: 40_004,
        rows: 10_000,
        columns: 2,
    };
    assert!(read_with(&file, &ReadOptions::default(), &exact).is_ok());
}

#[test]
fn a_large_file_is_measured_before_it_is_held() {
    // 70 gzip members of 3 MiB each; every row is two lines, and one row midway is ragged.
    let row = format!("1,\"\n{}\"\n", "x".repeat(3 << 10));
    let rows = gzipped(&row.repeat(1000));
    let file = [
        gzipped("a,b\n"),
        rows.repeat(60),
        gzipped("1,2,3\n"),
        rows.repeat(10),
    ]
    .concat();
    let outcome = |rows| {
        read_with(
            &file,
            &ReadOptions::default(),
            &Limits {
                rows,
                ..Limits::default()
            },
        )
        .unwrap_err()
    };
    assert!(matches!(outcome(65_000), Error::TooLarge(_)));
    assert_holds(&outcome(70_001).to_string(), "line 120002 has 3 fields");
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn numbers_keep_every_bit(x in prop::num::f64::NORMAL, y in -2e3..2e3f64) {
        let y = (y * 1000.0).round() / 1000.0;
        let meant = [format!("x: {x} 0.5"), format!("y: {y} 0.5")];
        let text = format!("x;y\n{x:e};{y}\n0.5;0.5\n");
        prop_assert_eq!(&contents(read(&text).unwrap()), &meant);
        prop_assert_eq!(&contents(read(text.replace('.', ",")).unwrap()), &meant);
    }

    /// Simple lines take a quicker path than the rest, which a spare separator forces.
    #[test]
    fn both_paths_agree(cells in prop::collection::vec(r#"[01a. e-]{0,4}|"[01a,\n]{0,3}("")?""#, 16), crlf: bool) {
        let file = |end: &str| {
            let end = if crlf { end.replace('\n', "\r\n") } else { end.into() };
            let rows: String = cells.chunks(2).map(|row| row.join(",") + &end).collect();
            format!("{:?}", read(format!("x,y\n{}{rows}", "1,2\n".repeat(100))))
        };
        prop_assert_eq!(file("\n"), file(",\n"));
    }

    #[test]
    fn any_text_gives_a_table_or_blames_the_file(text in "[ab01,;.\" \n\r#%é(){\\[-]{0,40}") {
        match read(&text) {
            Ok((table, summary)) => prop_assert!(table.columns.iter().all(|column| column.len() == summary.rows)),
            Err(error) => prop_assert!(matches!(error, Error::File(_)), "{error}"),
        }
    }
}
