//! Sharp bounds against linear programs that list every response type.

use causal_bounds_core::random::{Stream, stream};
use causal_bounds_core::spec::Status;
use itertools::Itertools;
use microlp::{ComparisonOp, OptimizationDirection, Problem};
use rand::RngExt;
use serde_json::{Value, json};

use crate::jobs::{assert_bounds, contrast, counted, exact, report, request, table};
use crate::model::{Law, Model, normalised};

const INSTRUMENT: &str = "Z -> X -> Y; X <-> Y";
const MEDIATOR: &str = "X -> M -> Y; X <-> Y; M <-> Y";

/// Every function from `inputs` levels to `outputs` levels, or just the rising ones.
fn functions(inputs: usize, outputs: usize, rising: bool) -> Vec<Vec<usize>> {
    let all = vec![0..outputs; inputs]
        .into_iter()
        .multi_cartesian_product();
    all.filter(|f| !rising || f.is_sorted()).collect()
}

/// Weights with many zeros, which put tables on the faces of their polytope.
fn weights(rng: &mut Stream, count: usize) -> Vec<f64> {
    let kept = 12.0 / count as f64;
    let weight = |at| rng.random::<f64>() * f64::from(at == 0 || rng.random::<f64>() < kept);
    normalised((0..count).map(weight).collect())
}

/// The range of `payoffs` over all weights that agree with `truth` in every row of coefficients.
fn range(payoffs: &[f64], rows: &[Vec<f64>], truth: &[f64]) -> (f64, f64) {
    let solve = |direction| {
        let mut problem = Problem::new(direction);
        let weights = payoffs
            .iter()
            .map(|&payoff| problem.add_var(payoff, (0.0, 1.0)));
        let weights = weights.collect_vec();
        for row in rows {
            let total = row.iter().zip(truth).map(|(a, b)| a * b).sum();
            let terms = weights.iter().copied().zip(row.iter().copied());
            problem.add_constraint(terms.filter(|t| t.1 != 0.0), ComparisonOp::Eq, total);
        }
        problem
            .solve()
            .unwrap()
            .into_solution()
            .unwrap()
            .objective()
    };
    (
        solve(OptimizationDirection::Minimize),
        solve(OptimizationDirection::Maximize),
    )
}

/// Each kind of estimand in turn, with its payoff of the outcomes under X = 1 and X = 0.
fn estimand(case: usize) -> (Value, fn(usize, usize) -> f64) {
    match case % 3 {
        0 => (json!({"versus": null}), |at, _| at as f64),
        1 => (json!({}), |at, versus| at as f64 - versus as f64),
        _ => (
            json!({"estimand": {"type": "benefit", "value": 1}}),
            |at, versus| f64::from(at == 1 && versus != 1),
        ),
    }
}

/// The observed law when each row of `lands` marks the types in one cell; `None` if a level never occurs.
fn observed(sizes: [usize; 3], lands: &[Vec<f64>], truth: &[f64]) -> Option<Law> {
    let chance = |row: &Vec<f64>| row.iter().zip(truth).map(|(a, b)| a * b).sum();
    let law = Law(cells(sizes)
        .zip(normalised(lands.iter().map(chance).collect()))
        .collect());
    let occurs = |node: usize| (0..sizes[node]).all(|level| law.of(&[node], &[level; 3]) > 0.0);
    (0..3).all(occurs).then_some(law)
}

fn cells(sizes: [usize; 3]) -> impl Iterator<Item = Vec<usize>> {
    sizes
        .map(|size| 0..size)
        .into_iter()
        .multi_cartesian_product()
}

#[test]
fn instrument_bounds_equal_the_full_program() {
    let mut compared = 0;
    for case in 0..240 {
        let rng = &mut stream(0, "instrument", &[case]);
        let sizes = [4, 3, 3].map(|most| rng.random_range(2..=most));
        let (no_defiers, monotone) = (rng.random_bool(0.3), rng.random_bool(0.3));
        let takes = functions(sizes[0], sizes[1], no_defiers).into_iter();
        let types = takes
            .cartesian_product(functions(sizes[1], sizes[2], monotone))
            .collect_vec();
        let truth = weights(rng, types.len());
        let lands = |cell: Vec<usize>| {
            let lands = types
                .iter()
                .map(|(x, y)| x[cell[0]] == cell[1] && y[cell[1]] == cell[2]);
            lands.map(f64::from).collect_vec()
        };
        let rows = cells(sizes).map(lands).collect_vec();
        let Some(law) = observed(sizes, &rows, &truth) else {
            continue;
        };
        let (mut changes, payoff) = estimand(case);
        changes["assume"] = json!({"no_defiers": no_defiers});
        if monotone {
            changes["assume"]["monotone"] = json!({"X": "increasing"});
        }
        changes["method"] = json!({"type": "discrete"});
        let data = counted(&["Z", "X", "Y"].map(String::from), &law, 1e13);
        let effect = contrast(INSTRUMENT, changes, &data);
        let payoffs = types.iter().map(|(_, y)| payoff(y[1], y[0])).collect_vec();
        assert_bounds(&effect, range(&payoffs, &rows, &truth));
        assert_eq!(effect.sharp, Some(true));
        compared += 1;
    }
    assert!(compared > 200);
}

#[test]
fn mediator_bounds_equal_the_full_program() {
    let mut compared = 0;
    for case in 0..120 {
        let rng = &mut stream(0, "mediator", &[case]);
        let sizes = [3, 3, 3].map(|most| rng.random_range(2..=most));
        let monotone = rng.random_bool(0.4);
        let (mediators, outcomes) = (
            functions(sizes[0], sizes[1], false),
            functions(sizes[1], sizes[2], monotone),
        );
        let types = itertools::iproduct!(0..sizes[0], &mediators, &outcomes).collect_vec();
        // The treatment is independent of the mediator's type; the outcome's type depends on both.
        let shares = normalised((0..sizes[0]).map(|_| 0.2 + rng.random::<f64>()).collect());
        let kinds = weights(rng, mediators.len());
        let mut truth = Vec::new();
        for (share, kind) in shares.iter().cartesian_product(&kinds) {
            truth.extend(
                weights(rng, outcomes.len())
                    .iter()
                    .map(|w| share * kind * w),
            );
        }
        let lands = |cell: Vec<usize>| {
            let lands = types
                .iter()
                .map(|(x, m, y)| [*x, m[*x], y[m[*x]]] == cell[..]);
            lands.map(f64::from).collect_vec()
        };
        let mut rows = cells(sizes).map(lands).collect_vec();
        let Some(law) = observed(sizes, &rows, &truth) else {
            continue;
        };
        for (x, kind) in (1..sizes[0]).cartesian_product(&mediators) {
            let term = |t: &(usize, &Vec<usize>, _)| {
                f64::from(t.1 == kind) * (f64::from(t.0 == x) - shares[x])
            };
            rows.push(types.iter().map(term).collect());
        }
        let (mut changes, payoff) = estimand(case);
        changes["design"] = json!({"type": "mediator", "mediators": ["M"]});
        changes["method"] = json!({"type": "discrete"});
        if monotone {
            changes["assume"] = json!({"monotone": {"M": "increasing"}});
        }
        let data = counted(&["X", "M", "Y"].map(String::from), &law, 1e13);
        let effect = contrast(MEDIATOR, changes, &data);
        let payoffs = types.iter().map(|(_, m, y)| payoff(y[m[1]], y[m[0]]));
        assert_bounds(&effect, range(&payoffs.collect_vec(), &rows, &truth));
        assert_eq!(effect.sharp, Some(true));
        compared += 1;
    }
    assert!(compared > 100);
}

fn trial(counts: [usize; 8]) -> causal_bounds_core::data::table::Table {
    let rows = cells([2; 3])
        .zip(counts)
        .map(|(cell, n)| [cell, vec![n]].concat());
    table("Z X Y n", &rows.collect_vec())
}

/// Balke and Pearl (1997) give -0.1946 to 0.0054 for the vitamin A trial.
#[test]
fn the_vitamin_a_trial() {
    let data = trial([74, 11514, 0, 0, 34, 2385, 12, 9663]);
    let design = json!({"design": {"type": "instrument", "instruments": ["Z"]}});
    let (lower, upper) = contrast("", design, &data).bounds.unwrap().ends();
    assert!((lower + 0.1946).abs() < 5e-5 && (upper - 0.0054).abs() < 5e-5);
}

#[test]
fn no_instrument_gives_manskis_bounds() {
    let data = table("X Y n", &[[0, 0, 30], [0, 1, 10], [1, 0, 20], [1, 1, 40]]);
    let design = json!({"design": {"type": "confounded"}});
    assert_bounds(&contrast("", design, &data), (-0.3, 0.7));
    let falling = json!({"assume": {"monotone": {"X": "decreasing"}}});
    assert_bounds(&contrast("X -> Y; X <-> Y", falling, &data), (-0.3, 0.0));
}

#[test]
fn an_experiment_gives_frechets_bounds_on_benefit() {
    let data = table("X Y n", &[[0, 0, 30], [0, 1, 10], [1, 0, 20], [1, 1, 40]]);
    let mut benefit = json!({"estimand": {"type": "benefit", "value": 1}});
    let effect = contrast("X -> Y", benefit.clone(), &data);
    assert_bounds(&effect, (2.0 / 3.0 - 0.25, 2.0 / 3.0));
    assert_eq!(effect.sharp, Some(true));
    benefit["assume"] = json!({"monotone": {"X": "increasing"}});
    let point = 2.0 / 3.0 - 0.25;
    assert_bounds(&contrast("X -> Y", benefit, &data), (point, point));
}

#[test]
fn a_violation_is_rejected_only_beyond_noise() {
    let counts = [6, 1, 2, 1, 1, 6, 1, 2];
    let job = request(INSTRUMENT, json!({"at": [{"X": 1}]}));
    let small = report(&job, &trial(counts));
    assert_eq!(small.effects[0].status, Status::Bounded);
    assert!(
        small
            .warnings
            .iter()
            .any(|w| w.contains("slightly at odds"))
    );
    let large = report(&job, &trial(counts.map(|n| n * 100)));
    assert_eq!(
        (large.effects[0].status, large.effects[0].interval),
        (Status::Rejected, None)
    );
    assert!(large.warnings.iter().any(|w| w.contains("refute")));
}

#[test]
fn covariates_average_the_bounds_of_their_subgroups() {
    let text = "W -> {Z X Y}; Z -> X -> Y; X <-> Y";
    let model = Model::random(&mut stream(0, "covariates", &[]), text, 3);
    let (data, law) = (exact(&model), model.law(&[]));
    let design =
        json!({"design": {"type": "instrument", "instruments": ["Z"]}, "covariates": ["W"]});
    let mut mean = (0.0, 0.0);
    for w in 0..model.levels[0] {
        let mut changes = design.clone();
        changes["given"] = json!({"W": w});
        let (lower, upper) = contrast("", changes, &data).bounds.unwrap().ends();
        let share = law.of(&[0], &[w]);
        mean = (mean.0 + share * lower, mean.1 + share * upper);
    }
    for effect in [
        contrast("", design, &data),
        contrast(text, json!({}), &data),
    ] {
        assert_bounds(&effect, mean);
        assert_eq!(effect.sharp, Some(true));
    }
}

#[test]
fn many_levels_are_solved() {
    for (case, sizes) in [[7, 7, 7], [2, 10, 10], [30, 2, 2], [10, 10, 2]]
        .into_iter()
        .enumerate()
    {
        let rng = &mut stream(0, "levels", &[case]);
        let mut draw = |inputs: usize, outputs: usize| {
            (0..inputs)
                .map(|_| rng.random_range(0..outputs))
                .collect_vec()
        };
        let people = (0..300).map(|_| (draw(sizes[0], sizes[1]), draw(sizes[1], sizes[2])));
        let people = people.collect_vec();
        let rows = people.iter().cartesian_product(0..sizes[0]);
        let rows = rows.map(|((x, y), z)| [z, x[z], y[x[z]], 1]).collect_vec();
        let effect = contrast(
            INSTRUMENT,
            json!({"method": {"type": "discrete"}}),
            &table("Z X Y n", &rows),
        );
        let truth = people
            .iter()
            .map(|(_, y)| y[1] as f64 - y[0] as f64)
            .sum::<f64>()
            / 300.0;
        assert!(effect.bounds.unwrap().contains(truth) && effect.sharp == Some(true));
    }
}

#[test]
fn noisy_arms_cost_little_more_than_no_instrument() {
    let arm = |z: usize| {
        cells([1, 2, 2]).map(move |cell| [z, cell[1], cell[2], if z == 0 { 500 } else { 3 }])
    };
    let data = table("Z X Y n", &(0..8).flat_map(arm).collect_vec());
    let (lower, upper) = contrast(INSTRUMENT, json!({}), &data)
        .interval
        .unwrap()
        .ends();
    assert!(-0.54 < lower && lower < -0.5 && 0.5 < upper && upper < 0.54);
}
