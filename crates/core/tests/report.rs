//! Results as a paragraph, a table, CSV and SVG.

use causal_bounds_core::report::{
    Chart, PlotOptions, Theme, plot, reading, spreadsheet_safe, to_csv, to_text,
};
use causal_bounds_core::spec::{Report, Request};
use serde_json::{Value, json};

#[track_caller]
fn assert_holds(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in: {text}");
}

/// A contrast with 0, whose treatment has a histogram from 0 to 6.
fn job(treatment: &str, effects: &[Value]) -> (Request, Report) {
    let request = json!({"design": {"type": "confounded"}, "treatments": [treatment], "outcome": "y", "versus": {treatment: 0}});
    let bin = |n: i32| json!({"from": f64::from(n) / 5.0, "to": f64::from(n + 1) / 5.0, "share": 1.0 / 30.0});
    let mut report = json!(Report {
        rows_used: 1200,
        ..Report::default()
    });
    report["histograms"] = json!({treatment: (0..30).map(bin).collect::<Vec<_>>()});
    report["settings"] = json!({"versus": {treatment: 0}});
    report["effects"] = effects.into();
    (
        serde_json::from_value(request).unwrap(),
        serde_json::from_value(report).unwrap(),
    )
}

fn effect(at: Value, status: &str, bounds: Option<[f64; 2]>) -> Value {
    let widened =
        |by: f64| bounds.map(|[lower, upper]| json!({"lower": lower - by, "upper": upper + by}));
    json!({"at": at, "status": status, "bounds": widened(0.0), "interval": widened(0.5)})
}

fn curve(status: &str, bounds: Option<[f64; 2]>) -> (Request, Report) {
    job(
        "x",
        &[1, 2, 3].map(|x| effect(json!({"x": x}), status, bounds)),
    )
}

fn drawn((request, report): &(Request, Report)) -> String {
    plot(request, report, &PlotOptions::default()).unwrap()
}

/// The points of the first path of a class.
fn path(svg: &str, class: &str) -> Option<Vec<[f64; 2]>> {
    let (_, rest) = svg.split_once(&format!(r#"<path class="{class}" d="M"#))?;
    let data = &rest[..rest.find(|c: char| c.is_alphabetic() || c == '"')?];
    let point = |text: &str| {
        text.split_once(',')
            .map(|(x, y)| [x, y].map(|number| number.parse().unwrap()))
    };
    data.split(' ').map(point).collect()
}

#[test]
fn only_bounds_are_drawn_as_bounds() {
    let cases = [
        ("bounded", Some([1.0, 2.0]), "bounds"),
        ("attained", Some([1.0, 2.0]), "attained"),
        ("unbounded", Some([1.0, f64::INFINITY]), "arrow"),
        ("rejected", None, "rejected"),
        ("unconverged", None, "unconverged"),
    ];
    for (status, bounds, own_class) in cases {
        let row = job("x", &[effect(json!({"x": 1}), status, bounds)]);
        for svg in [drawn(&curve(status, bounds)), drawn(&row)] {
            assert!(path(&svg, own_class).is_some(), "{status}");
            for (_, _, class) in cases.iter().filter(|case| case.2 != own_class) {
                assert!(path(&svg, class).is_none(), "{status} is drawn as {class}");
            }
            assert!(!svg.contains("NaN") && !svg.contains("inf,"), "{status}");
        }
    }
}

#[test]
fn bands_lie_where_their_numbers_say() {
    let svg = drawn(&curve("bounded", Some([1.0, 2.0])));
    let zero = path(&svg, "zero").unwrap()[0][1];
    let heights = |class| {
        path(&svg, class)
            .unwrap()
            .into_iter()
            .map(|[_, y]| zero - y)
    };
    let unit = heights("bounds").next().unwrap();
    assert!(unit > 0.0);
    for (class, [lower, upper]) in [("bounds", [1.0, 2.0]), ("interval", [0.5, 2.5])] {
        for (height, value) in heights(class).zip([lower, lower, lower, upper, upper, upper]) {
            assert!((height / unit - value).abs() < 0.01, "{class}");
        }
    }
}

#[test]
fn no_band_bridges_a_rejected_point() {
    let at = |x: i32| match x {
        3 => effect(json!({"x": x}), "rejected", None),
        _ => effect(json!({"x": x}), "bounded", Some([1.0, 2.0])),
    };
    let svg = drawn(&job("x", &[5, 2, 3, 4, 1].map(at)));
    let cross = path(&svg, "rejected").unwrap()[0][0];
    assert!(
        path(&svg, "bounds")
            .unwrap()
            .iter()
            .all(|[x, _]| *x < cross)
    );
}

#[test]
fn the_reading_claims_only_what_each_status_allows() {
    let read = |status, bounds| {
        let (request, report) = job("x", &[effect(json!({"x": 1}), status, bounds)]);
        reading(&request, &report)
    };
    assert_eq!(
        read("bounded", Some([1.0, 2.0])),
        "With x set to 1 rather than 0, the change in mean y lies in the range 1 to 2 (95% interval: 0.5 to 2.5). \
         The interval excludes zero. This rests on 1,200 observations and on the assumptions listed."
    );
    assert_holds(
        &read("bounded", Some([0.25, 0.25])),
        "is estimated at 0.25 (95% interval: -0.25 to 0.75). The interval holds zero",
    );
    assert_holds(
        &read("bounded", Some([19850.25, 19850.5])),
        "19850.25 to 19850.5 ",
    );
    assert_holds(
        &read("unbounded", Some([1.0, f64::INFINITY])),
        "is at least 1",
    );
    assert_holds(&read("rejected", None), "No model fits");
    let attained = read("attained", Some([1.0, 2.0]));
    assert_holds(&attained, "true bounds are at least this wide");
    assert!(!attained.contains("excludes zero"));
}

#[test]
fn csv_has_a_row_for_each_effect() {
    let effects = [
        effect(
            json!({"x": -1.5}),
            "unbounded",
            Some([-0.25, f64::INFINITY]),
        ),
        effect(json!({"x": 2}), "rejected", None),
    ];
    assert_eq!(
        String::from_utf8(to_csv(&job("x", &effects).1)).unwrap(),
        "at_x,versus_x,status,bounds_lower,bounds_upper,interval_lower,interval_upper,ols,two_stage,sharp,outside_data\n\
         -1.5,0,unbounded,-0.25,,-0.75,,,,,false\n\
         2,0,rejected,,,,,,,,false\n"
    );
}

#[test]
fn users_text_stays_text() {
    let name = "<script>\x1b[2J&\"";
    let job = job(
        name,
        &[effect(json!({name: "=cmd()"}), "bounded", Some([1.0, 2.0]))],
    );
    let svg = drawn(&job);
    assert_holds(&svg, "&lt;script&gt; [2J&amp;");
    assert!(!svg.contains("<script") && !svg.contains('\x1b'));
    assert!(!to_text(&job.0, &job.1).contains('\x1b'));
    assert_holds(&String::from_utf8(to_csv(&job.1)).unwrap(), "\n'=cmd(),");
    for formula in ["=1+1", "+A1", "-1+2", "@SUM(A1)", " =1", "\t=1", "-inf"] {
        assert_eq!(spreadsheet_safe(formula), format!("'{formula}"));
    }
}

#[test]
fn a_chart_that_the_result_lacks_is_refused() {
    let (request, report) = curve("bounded", Some([1.0, 2.0]));
    let options = PlotOptions {
        chart: Chart::Sensitivity,
        ..PlotOptions::default()
    };
    assert_holds(
        &plot(&request, &report, &options).unwrap_err().to_string(),
        "no sensitivity curve",
    );
}

fn read_one(at: f64, bounds: [f64; 2], interval: [f64; 2]) -> String {
    let range = |[lower, upper]: [f64; 2]| json!({"lower": lower, "upper": upper});
    let effect = json!({"at": {"x": at}, "status": "bounded", "bounds": range(bounds), "interval": range(interval), "ols": 1.0});
    let (request, report) = job("x", &[effect]);
    reading(&request, &report)
}

#[test]
fn rounding_follows_the_width_of_the_interval() {
    let open = f64::INFINITY;
    for (bounds, interval, words) in [
        (
            [3.4032, 3.403216],
            [2.91234, 3.89456],
            "estimated at 3.403 (95% interval: 2.912 to 3.895)",
        ),
        (
            [3.4032, 3.403216],
            [-open, open],
            "estimated at 3.403 (95% interval: unlimited)",
        ),
        (
            [1e5 + 0.0123; 2],
            [1e5 + 0.01, 1e5 + 0.0151],
            "100000.0123 (95% interval: 100000.01 to 100000.0151)",
        ),
        (
            [3.553e-15, 0.5],
            [-3.553e-15, 0.75],
            "range 0 to 0.5 (95% interval: 0 to 0.75)",
        ),
        ([3.553e-15, open], [3.553e-15, open], "is at least 0."),
        ([-3.553e-15; 2], [-3.553e-15, 1e-15], "is estimated at 0."),
        (
            [0.1312; 2],
            [0.00042, 5231.0],
            "at 0.13 (95% interval: 0 to 5230)",
        ),
        (
            [0.1312; 2],
            [0.00042, 0.52314],
            "at 0.131 (95% interval: 0.00042 to 0.523)",
        ),
        (
            [-156_234.0, 501_987.0],
            [-160_111.0, 510_222.0],
            "-156000 to 502000",
        ),
    ] {
        assert_holds(&read_one(1.0, bounds, interval), words);
    }
}

#[test]
fn a_dose_is_never_rounded_to_another() {
    for (dose, words) in [
        (2019.5, "2019.5"),
        (1.00025, "1.00025"),
        (1.0 / 3.0, "0.333"),
        (0.1 + 0.2 - 0.3, "0"),
    ] {
        assert_holds(
            &read_one(dose, [1.0; 2], [0.0, 2.0]),
            &format!("x set to {words} rather"),
        );
    }
}

#[test]
fn the_ladder_follows_the_headline_everywhere() {
    let (request, mut report) = curve("bounded", Some([-5.0, 9.0]));
    let rung = |title, status, bounds| {
        let rung =
            json!({"title": title, "change": {}, "effects": curve(status, bounds).1.effects});
        serde_json::from_value(rung).unwrap()
    };
    report.ladder = vec![
        rung("If <so>", "bounded", Some([2.0; 2])),
        rung("If not", "rejected", None),
    ];
    assert_holds(
        &reading(&request, &report),
        "not settled. If <so>, at x = 3 it is estimated at 2 (95% interval: 1.5 to 2.5). If not, no model fits the data.",
    );
    let text = to_text(&request, &report);
    assert_holds(
        text.lines()
            .find(|line| line.contains("│ If <so>"))
            .unwrap(),
        "1.5 to 2.5",
    );
    let options = PlotOptions {
        chart: Chart::Ladder,
        theme: Theme::Light,
        ..PlotOptions::default()
    };
    let svg = plot(&request, &report, &options).unwrap();
    assert_holds(&svg, "If &lt;so&gt;");
    assert!(!svg.contains("dark") && drawn(&(request, report)).contains("dark"));
    let (zero, bar) = (
        path(&svg, "zero").unwrap()[0][0],
        path(&svg, "bounds").unwrap(),
    );
    assert!(((bar[2][0] - zero) / (zero - bar[0][0]) - 1.8).abs() < 0.01);
    assert!(path(&svg, "rejected").unwrap()[0][1] > bar[0][1]);
}
