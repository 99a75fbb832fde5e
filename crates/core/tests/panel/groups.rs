use causal_bounds_core::data::table::{Column, Table};
use causal_bounds_core::report::{PlotOptions, plot, reading, to_csv, to_text};
use causal_bounds_core::spec::{Effect, Level, Report, Request};
use serde_json::json;

use crate::support::*;
use crate::{compliers, labelled, refused, try_compliers};

/// The effect is 1 + gap · g.
fn trial(rows: usize, seed: u64, gap: f64) -> Table {
    table(["g", "w", "z", "x", "y"], rows, seed, |draws| {
        let (g, w, z, hidden) = (
            draws.coin() + draws.coin(),
            draws.normal(),
            draws.coin(),
            draws.normal(),
        );
        let x = f64::from(2.0 * z + hidden > 1.0);
        [g, w, z, x, (1.0 + gap * g) * x + hidden + draws.normal()]
    })
}

fn p_value(report: &Report) -> f64 {
    report.diagnostics["groups_differ_p"].as_f64().unwrap()
}

fn ungrouped(effect: &Effect) -> Effect {
    Effect {
        group: Default::default(),
        ..effect.clone()
    }
}

#[test]
fn each_group_is_what_its_own_job_gives() {
    let data = labelled(trial(3_000, 1, 1.0), &["g"]);
    let all = job(&data, json!({"by": "g", "method": {"type": "auto"}}));
    let rung = all
        .ladder
        .iter()
        .find(|rung| rung.title.contains("compliers"))
        .unwrap();
    assert_eq!(rung.change.keys().collect::<Vec<_>>(), ["estimand"]);
    for (index, label) in ["n0", "n1", "n2"].into_iter().enumerate() {
        let request =
            json!({"covariates": ["g"], "given": {"g": label}, "method": {"type": "auto"}});
        let alone = job(&data, request.clone());
        assert_eq!(all.effects[index].group["g"], Level::Label(label.into()));
        assert_eq!(
            (ungrouped(&all.effects[index]), all.groups[index].rows_used),
            (alone.effects[0].clone(), alone.rows_used)
        );
        assert_eq!(
            ungrouped(&rung.effects[index]),
            compliers(&data, request).effects[0]
        );
    }
}

#[test]
fn a_continuous_column_gives_its_quartiles() {
    let report = compliers(&trial(1_000, 2, 0.0), json!({"by": "w"}));
    assert_eq!(
        report
            .groups
            .iter()
            .map(|group| group.rows_used)
            .collect::<Vec<_>>(),
        [250; 4]
    );
    let label = |index: usize| report.effects[index].group["w"].to_string();
    assert!(label(0).starts_with("up to -0.") && label(3).starts_with("over 0."));
}

#[test]
fn the_test_of_differences_keeps_its_level_and_has_power() {
    let rejections = |gap| {
        let p = |seed| p_value(&compliers(&trial(1_500, seed, gap), json!({"by": "g"})));
        (0..200).filter(|&seed| p(seed) < 0.05).count()
    };
    assert!((2..=18).contains(&rejections(0.0)));
    assert!(rejections(0.6) > 160);
}

#[test]
fn a_group_with_no_answer_is_named() {
    let mut data = trial(600, 3, 0.0);
    let mut g = numbers(&data, "g").to_vec();
    g[0] = 9.0;
    data.columns[0] = Column::numbers("g", g);
    let report = compliers(&data, json!({"by": "g"}));
    assert_eq!((report.effects.len(), report.rows_used), (3, 599));
    assert!(
        report
            .warnings
            .iter()
            .any(|warning| warning.contains("g = 9 is left out"))
    );
}

#[test]
fn every_export_names_the_groups() {
    let data = labelled(trial(900, 4, 2.0), &["g"]);
    for versus in [json!({"x": 0}), json!(null)] {
        let report = compliers(&data, json!({"by": "g", "at": null, "versus": versus}));
        let request = Request {
            by: Some("g".into()),
            versus: report.versus(),
            ..Request::instrumented("z", "x", "y")
        };
        let csv = String::from_utf8(to_csv(&report)).unwrap();
        assert!(
            csv.starts_with("group_g,at_x,") && csv.lines().last().unwrap().starts_with("n2,1,")
        );
        let svg = plot(&request, &report, &PlotOptions::default()).unwrap();
        for text in [reading(&request, &report), to_text(&request, &report), svg] {
            assert!(
                text.contains("g = n2") && text.contains("groups differ"),
                "{text}"
            );
        }
    }
}

#[test]
fn a_logarithm_is_the_column_of_logarithms() {
    let logs = instrumented(500, 5, |x, c| x + c);
    let raised = |column: &Column| {
        Column::numbers(
            &column.name,
            numbers(&logs, &column.name)
                .iter()
                .map(|x| x.exp())
                .collect(),
        )
    };
    let data = Table::new(logs.columns.iter().map(raised)).unwrap();
    let request = json!({
        "design": {"type": "instrument", "instruments": ["log(z)"]}, "treatments": ["log(x)"], "outcome": "log(y)",
        "at": [{"log(x)": 1}], "versus": {"log(x)": 0},
    });
    assert_near(
        interval(&compliers(&data, request).effects[0]),
        interval(&compliers(&logs, json!({})).effects[0]),
        1e-9,
    );
}

#[test]
fn senseless_groups_and_logarithms_are_refused() {
    let data = labelled(trial(300, 6, 0.0), &["g"]);
    for (changes, field) in [
        (json!({"by": "x"}), "by"),
        (json!({"by": "y"}), "by"),
        (json!({"by": "age"}), "by"),
        (
            json!({"by": "g", "covariates": ["g"], "given": {"g": "n0"}}),
            "by",
        ),
        (json!({"outcome": "log(y)"}), "outcome"),
        (json!({"covariates": ["log(g)"]}), "covariates[0]"),
        (json!({"covariates": ["log(age)"]}), "covariates[0]"),
    ] {
        assert_eq!(refused(try_compliers(&data, changes)), field);
    }
}
