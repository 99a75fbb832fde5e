//! Intervals on awkward samples: few or uneven clusters, dominant weights, rare events and chance misfit.

use causal_bounds_core::random::{Stream, stream};
use causal_bounds_core::spec::Effect;
use itertools::Itertools;
use rand::RngExt;
use serde_json::{Value, json};

use crate::jobs::{contrast, label, table};

const TRIAL: &str = "Z -> X -> Y; X <-> Y";
const TABLES: usize = 200;

fn ends(effect: &Effect) -> (f64, f64) {
    effect.interval.unwrap().ends()
}

/// Rows are Z, X, Y, a count, a cluster and a weight.
#[track_caller]
fn assert_covers(
    changes: Value,
    truth: f64,
    widest: f64,
    draw: impl Fn(&mut Stream) -> Vec<[usize; 6]>,
) {
    for graph in ["X -> Y", TRIAL] {
        let (mut held, mut widths) = (0, Vec::new());
        for seed in 0..TABLES {
            let data = table(
                "Z X Y n site w",
                &draw(&mut stream(seed as u64, "awkward", &[])),
            );
            let mut changes = changes.clone();
            changes["sensitivity"] = json!(false);
            if let Some(interval) = contrast(graph, changes, &data).interval {
                held += usize::from(interval.contains(truth));
                widths.push(interval.ends().1 - interval.ends().0);
            }
        }
        widths.sort_by(f64::total_cmp);
        let figures = format!(
            "{graph}: {held} of {TABLES}, width {:.3}",
            widths[widths.len() / 2]
        );
        println!("{figures}");
        assert!(
            100 * held >= 92 * TABLES && widths[widths.len() / 2] < widest,
            "{figures}"
        );
    }
}

/// Whole sites are assigned, and each has a risk of its own. The effect is 0.1.
fn sites(rng: &mut Stream, sizes: &[(usize, usize)]) -> Vec<[usize; 6]> {
    let site = |(site, &(x, size)): (usize, &(usize, usize))| {
        let risk = 0.1 * x as f64 + rng.random_range(0.3..0.5);
        let events = (0..size).filter(|_| rng.random_bool(risk)).count();
        [
            [x, x, 1, events, site, 1],
            [x, x, 0, size - events, site, 1],
        ]
    };
    sizes.iter().enumerate().flat_map(site).collect()
}

#[test]
fn few_and_uneven_clusters_are_allowed_for() {
    let arms = |treated, all, largest| {
        let size = move |site| if site == 0 { largest } else { 100 };
        (0..all)
            .map(|site| (usize::from(site < treated), size(site)))
            .collect_vec()
    };
    for (sizes, widest) in [
        (arms(20, 40, 100), 0.13),
        (arms(3, 6, 100), 0.8),
        (arms(2, 40, 100), 2.01),
        (arms(1, 40, 100), 2.01),
        (arms(20, 40, 20_000), 2.01),
    ] {
        assert_covers(json!({"cluster": "site"}), 0.1, widest, |rng| {
            sites(rng, &sizes)
        });
    }
}

#[test]
fn a_site_may_be_both_a_cluster_and_a_covariate() {
    let rng = &mut stream(0, "sites", &[]);
    let mut rows = sites(rng, &[(0, 100), (1, 100)].repeat(10));
    rows.iter_mut().for_each(|row| row[4] /= 2);
    let effect = contrast(
        "site -> {X Y}; X -> Y",
        json!({"cluster": "site"}),
        &table("Z X Y n site w", &rows),
    );
    // The jackknife of ten paired differences, with Student's 2.262.
    let gaps = rows
        .chunks(4)
        .map(|site| (site[2][3] as f64 - site[0][3] as f64) / 100.0)
        .collect_vec();
    let mean = gaps.iter().sum::<f64>() / 10.0;
    let error = gaps
        .iter()
        .map(|gap| ((gap - mean) / 9.0).powi(2))
        .sum::<f64>()
        .sqrt();
    let ratio = (ends(&effect).1 - ends(&effect).0) / (2.0 * 2.262 * error);
    assert!((1.0..1.5).contains(&ratio), "{ratio}");
}

#[test]
fn a_few_heavy_rows_are_allowed_for() {
    assert_covers(json!({"weight": "w"}), 0.2, 1.7, |rng| {
        let row = |row: usize| {
            let (x, weight) = (row % 2, if row < 10 { 1000 } else { 1 });
            [
                x,
                x,
                usize::from(rng.random_bool(0.1 + 0.2 * x as f64)),
                1,
                0,
                weight,
            ]
        };
        (0..400).map(row).collect()
    });
}

#[test]
fn rare_events_are_allowed_for() {
    assert_covers(json!({}), 0.005, 0.04, |rng| {
        // With no event at all the outcome is constant, and the job is refused.
        let events = (0..400).filter(|_| rng.random_bool(0.006)).count();
        let others = (0..400)
            .filter(|_| rng.random_bool(0.001))
            .count()
            .max(usize::from(events == 0));
        let arm = |x, events| [[x, x, 1, events, 0, 1], [x, x, 0, 400 - events, 0, 1]];
        [arm(1, events), arm(0, others)].concat()
    });
}

#[test]
fn arms_that_differ_by_chance_are_no_surer_than_their_pool() {
    let mut widths = Vec::new();
    for seed in 0..100 {
        let rng = &mut stream(seed, "six arms", &[]);
        let arm = |z: usize| {
            let events = (0..500)
                .filter(|_| rng.random_bool(0.4 + 0.1 * (z / 3) as f64))
                .count();
            [[z, z / 3, 1, events], [z, z / 3, 0, 500 - events]]
        };
        let data = table("Z X Y n", &(0..6).flat_map(arm).collect_vec());
        let (lower, upper) = ends(&contrast(TRIAL, json!({}), &data));
        widths.push(upper - lower);
    }
    widths.sort_by(f64::total_cmp);
    println!("{:?}", [widths[0], widths[50], widths[99]]);
    assert!(widths[0] > 0.071 && widths[50] < 0.3, "{widths:?}");
}

#[test]
fn no_small_table_gives_certainty() {
    for case in 0..600 {
        let rng = &mut stream(0, "certainty", &[case]);
        let mut count = || [0, 0, 1, 40][rng.random_range(0..4)];
        let rows = (0..8)
            .map(|cell| [cell / 4, cell / 2 % 2, cell % 2, count()])
            .collect_vec();
        let varies = |column: usize| {
            !rows
                .iter()
                .filter(|row| row[3] > 0)
                .map(|row| row[column])
                .all_equal()
        };
        let (graph, assume) = [
            (TRIAL, json!({})),
            (
                TRIAL,
                json!({"monotone": {"X": "increasing"}, "no_defiers": true}),
            ),
            ("X -> Z -> Y; X <-> Y", json!({})),
            ("X -> Z -> Y; X <-> Y; Z <-> Y", json!({})),
            ("X -> Y", json!({"monotone": {"X": "decreasing"}})),
        ][case % 5]
            .clone();
        if (0..3).all(varies) {
            let effect = contrast(graph, json!({"assume": assume}), &table("Z X Y n", &rows));
            let is_wide = effect.interval.is_none() || ends(&effect).1 - ends(&effect).0 > 0.005;
            assert!(is_wide, "{graph} {rows:?} {effect:?}");
        }
    }
}

#[test]
fn three_labels_work_like_numbers_in_every_design() {
    let rng = &mut stream(0, "labels", &[]);
    let rows = (0..12)
        .map(|cell| [cell / 6, cell / 2 % 3, cell % 2, rng.random_range(50..100)])
        .collect_vec();
    let (numbers, mut labels) = (table("Z X Y n", &rows), table("Z X Y n", &rows));
    label(&mut labels, 1, &["A", "B", "C"]);
    for design in [
        json!({"type": "instrument", "instruments": ["Z"]}),
        json!({"type": "mediator", "mediators": ["Z"]}),
        json!({"type": "confounded"}),
        json!({"type": "graph", "graph": "X -> Z -> Y; X <-> Y"}),
    ] {
        let by_label = json!({"design": design, "at": [{"X": "C"}], "versus": {"X": "B"}});
        let by_number = json!({"design": design, "at": [{"X": 2}], "versus": {"X": 1}});
        assert_eq!(
            ends(&contrast("", by_label, &labels)),
            ends(&contrast("", by_number, &numbers))
        );
    }
}
