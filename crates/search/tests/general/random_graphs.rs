//! Random linear models, whose effects are sums over paths.

use causal_bounds_core::graph::Graph;
use causal_bounds_core::random::stream;
use itertools::Itertools;
use rand::RngExt;
use rand_distr::StandardNormal;
use serde_json::json;

use crate::*;

const NAMES: [&str; 6] = ["a", "b", "x", "c", "d", "y"];
const TREATMENT: usize = 2;

#[test]
fn every_estimate_and_reduction_holds_the_path_sum() {
    let (mut formulas, mut bounded) = (0, 0);
    for seed in 0..300 {
        let mut rng = stream(seed, "random graph", &[]);
        let pairs = (0..6).flat_map(|to| (0..to).map(move |from| (from, to)));
        let mut edges = |share| {
            pairs
                .clone()
                .filter(|_| rng.random_bool(share))
                .collect_vec()
        };
        let (mut directed, mut hidden) = (edges(0.4), edges(0.25));
        // Chance alone rarely gives an instrument that is needed.
        if seed % 3 == 1 {
            directed.extend([(1, TREATMENT), (TREATMENT, 5)]);
            directed.sort_by_key(|&(_, to)| to);
            hidden.push((TREATMENT, 5));
        }
        let spelled = |edges: &[(usize, usize)], arrow| {
            let edges = edges
                .iter()
                .map(|&(a, b)| format!("{} {arrow} {};", NAMES[a], NAMES[b]));
            edges.collect::<String>()
        };
        let text = format!(
            "x; y; {} {}",
            spelled(&directed, "->"),
            spelled(&hidden, "<->")
        );
        let table = simulate(NAMES, 2000, seed, |mut values| {
            for &(a, b) in &hidden {
                let cause = 0.8 * rng.sample::<f64, _>(StandardNormal);
                (values[a], values[b]) = (values[a] + cause, values[b] + cause);
            }
            (directed.iter()).for_each(|&(from, to)| values[to] += 0.7 * values[from]);
            values
        });
        let mut effects = [0.0; 6];
        effects[TREATMENT] = 1.0;
        (directed.iter()).for_each(|&(from, to)| effects[to] += 0.7 * effects[from]);

        let graph = Graph::parse(&text, "").unwrap();
        let [x, y] = ["x", "y"].map(|name| graph.set(graph.find(name)));
        let mut job = json!({"versus": {"x": -1}, "confidence": 0.9999});
        if graph.hedge(&x, &y, "").unwrap().is_some() {
            // A stated assumption keeps the job from the search.
            job["assume"] = json!({"response": {"type": "polynomial", "degree": 1}});
        }
        let report = run(&table, &text, job);
        let (lower, upper) = range(&report);
        let truth = 2.0 * effects[5];
        assert!(
            lower - 1e-9 <= truth && truth <= upper + 1e-9,
            "{text}: {truth} and [{lower}, {upper}]"
        );
        // Rows that never get a dose are bounded, which no sample size would narrow.
        let bounds = report.effects[0].bounds.unwrap();
        let unmatched =
            (bounds.upper.zip(bounds.lower)).map_or(0.0, |(upper, lower)| upper - lower);
        let route = report.route.unwrap();
        assert!(
            !route.contains("identifies") || upper - lower - unmatched < 4.0,
            "{text}: [{lower}, {upper}]"
        );
        bounded += usize::from(route.contains("instrument design") && upper - lower < 4.0);
        formulas += usize::from(route.contains("formula"));
    }
    assert!(formulas >= 20 && bounded >= 5, "{formulas} {bounded}");
}
