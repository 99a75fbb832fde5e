//! Random valid jobs over random small tables give an answer or a refusal: never an internal error, a
//! panic, or an interval that claims to know an effect exactly.
//!
//! `CAUSAL_BOUNDS_RANDOM_JOBS=0..5000` picks the seeds. A failure names its seed, and a run of one seed
//! also prints its table and its request.

use std::collections::BTreeMap;
use std::panic::catch_unwind;

use causal_bounds_core::data::table::{Column, Summary, Table, Values};
use causal_bounds_core::plan::Plan;
use causal_bounds_core::random::{Stream, stream};
use causal_bounds_core::report::{self, PlotOptions};
use causal_bounds_core::spec::{Effect, Estimand, Report, Request, Status, from_json};
use causal_bounds_core::{Error, bounds};
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_distr::StandardNormal;
use serde_json::{Value, json};

const USUAL_SEEDS: &str = "0..100";
/// Rare jobs whose intervals lie at or beyond the edge of what is possible. They join the usual seeds.
const AT_THE_EDGE: [u64; 6] = [847, 1022, 1146, 1648, 1778, 1794];

fn pick<T: Clone>(random: &mut Stream, choices: &[T]) -> T {
    choices.choose(random).unwrap().clone()
}

/// A column in one of the forms that real data take, rising with `latent`.
fn observe(random: &mut Stream, name: &str, latent: &[f64], is_coarse: bool) -> Column {
    let forms: [fn(f64) -> f64; 11] = [
        |x| f64::from(x > 0.0),
        |x| f64::from(x > 0.0),
        |x| f64::from(x > 1.5),
        |x| (x + 1.0).round().clamp(0.0, 2.0),
        |x| x,
        |x| x,
        |x| x.exp(),
        |x| x.max(0.0),
        |x| (2.0 * x + 12.0).round(),
        |x| 1e9 + 1e6 * x,
        |x| 1e-7 * x,
    ];
    let form = random.random_range(0..if is_coarse { 4 } else { forms.len() });
    let mut numbers: Vec<f64> = latent.iter().copied().map(forms[form]).collect();
    if form < 4 && random.random_bool(0.2) {
        let labels = Vec::from_iter(numbers.iter().map(|&x| ["a", "b", "c"][x as usize]));
        return Column::labels(name, &labels);
    }
    let missing = pick(random, &[0.0, 0.0, 0.0, 0.0, 0.0, 0.1]);
    for number in &mut numbers {
        if random.random_bool(missing) {
            *number = f64::NAN;
        }
    }
    Column::numbers(name, numbers)
}

/// Instruments `z`, covariates `c`, treatments `x`, a mediator `m` and an outcome `y`, with groups `g` and `h`,
/// weights `w` and counts `n`.
fn random_table(random: &mut Stream) -> Table {
    let rows = pick(random, &[6, 15, 40, 100, 100, 250, 250, 600]);
    let is_coarse = random.random_bool(0.25);
    let mut caused_by = |causes: &[&Vec<f64>]| {
        let slopes = Vec::from_iter(
            causes
                .iter()
                .map(|_| pick(random, &[0.0, 0.3, 0.7, -0.5, 1.0])),
        );
        let value = |row: usize| {
            let caused: f64 = causes.iter().zip(&slopes).map(|(x, b)| b * x[row]).sum();
            0.7 * (caused + random.sample::<f64, _>(StandardNormal))
        };
        Vec::from_iter((0..rows).map(value))
    };
    let [u, z, z2, c, c2] = [(); 5].map(|()| caused_by(&[]));
    let x = caused_by(&[&z, &z, &z2, &c, &u]);
    let x2 = caused_by(&[&z2, &z2, &u]);
    let m = caused_by(&[&x]);
    let y = caused_by(&[&m, &x2, &c, &c2, &u]);
    let names = ["z", "z2", "c", "c2", "x", "x2", "m", "y"];
    let observed = names.into_iter().zip([z, z2, c, c2, x, x2, m, y]);
    let mut columns =
        Vec::from_iter(observed.map(|(name, x)| observe(random, name, &x, is_coarse)));
    for name in ["g", "h"] {
        let groups = pick(random, &[2, 5, 12, rows / 3, rows]);
        let codes = (0..rows).map(|_| random.random_range(0..groups) as f64);
        columns.push(Column::numbers(name, codes.collect()));
    }
    let weights = (0..rows).map(|_| random.sample::<f64, _>(StandardNormal).exp());
    columns.push(Column::numbers("w", weights.collect()));
    let counts = (0..rows).map(|_| pick(random, &[0.0, 1.0, 1.0, 2.0, 30.0]));
    columns.push(Column::numbers("n", counts.collect()));
    Table::new(columns).unwrap()
}

/// One of the values that a column takes.
fn value(random: &mut Stream, table: &Table, name: &str) -> Value {
    let column = table.columns.iter().find(|column| column.name == name);
    match &column.unwrap().values {
        Values::Numbers(numbers) => {
            let present = Vec::from_iter(numbers.iter().filter(|x| !x.is_nan()));
            json!(pick(random, &present))
        }
        Values::Labels { labels, .. } => json!(pick(random, labels)),
    }
}

/// Sets the field at a dotted path.
fn set(job: &mut Value, path: &str, value: Value) {
    *path.split('.').fold(job, |part, key| &mut part[key]) = value;
}

/// A plain job, with as many of some random settings as its plan accepts.
fn random_job(random: &mut Stream, table: &Table) -> (Request, Vec<&'static str>) {
    let graph = |text| json!({"type": "graph", "graph": text});
    let designs = [
        json!({"type": "instrument", "instruments": ["z"]}),
        json!({"type": "instrument", "instruments": ["z"]}),
        json!({"type": "instrument", "instruments": ["z", "z2"]}),
        json!({"type": "mediator", "mediators": ["m"]}),
        json!({"type": "confounded"}),
        json!({"type": "adjustment"}),
        json!({"type": "adjustment"}),
        graph("c -> x; c -> y; x -> y"),
        graph("x -> m; m -> y; x <-> y"),
        graph("z -> x; x -> y; x <-> y; c -> z; c -> y"),
    ];
    let mut job = json!({
        "design": pick(random, &designs),
        "treatments": ["x"],
        "outcome": "y",
        "estimand": {"type": "mean"},
    });
    let [at, versus, given, event] = ["x", "x", "c", "y"].map(|name| value(random, table, name));
    let responses =
        json!([{"type": "polynomial", "degree": 1}, {"type": "polynomial"}, {"type": "spline"}]);
    let estimands = json!([
        {"type": "probability", "value": event},
        {"type": "benefit", "value": event},
        {"type": "slope"},
        {"type": "distribution"},
    ]);
    // Each has its chance of being tried, and the values to choose from.
    let mut settings = [
        ("treatments", 0.1, json!([["x", "x2"], ["log(x)"]])),
        ("outcome", 0.1, json!(["log(y)"])),
        (
            "covariates",
            0.6,
            json!([["c"], ["c", "c2"], ["c", "g"], ["log(w)"]]),
        ),
        ("at", 0.6, json!([[{"x": at}]])),
        ("versus", 0.6, json!([{"x": versus}])),
        ("estimand", 0.25, estimands),
        ("given", 0.1, json!([{"c": given}])),
        ("weight", 0.2, json!(["w"])),
        ("count", 0.15, json!(["n"])),
        ("cluster", 0.25, json!(["g", "h", ["g", "h"]])),
        ("fixed_effects", 0.2, json!([["g"], ["g", "h"]])),
        ("by", 0.15, json!(["c", "c2", "g"])),
        ("sensitivity", 0.3, json!([false])),
        ("confidence", 0.1, json!([0.5, 0.999])),
        (
            "method",
            0.1,
            json!([{"type": "convex"}, {"type": "discrete"}]),
        ),
        (
            "estimand.population",
            0.3,
            json!(["treated", "untreated", "overlap", "compliers"]),
        ),
        ("estimand.scale", 0.15, json!(["ratio"])),
        ("assume.response", 0.15, responses),
        ("assume.tolerance", 0.05, json!([0.0, 0.1])),
        ("assume.max_confounding", 0.15, json!([0.0, 0.2, 3.0])),
        (
            "assume.outcome_range",
            0.15,
            json!([[-20, 50], [0, null], [null, 2e9]]),
        ),
        (
            "assume.monotone",
            0.15,
            json!([{"x": "increasing"}, {"x": "decreasing"}, {"m": "increasing"}]),
        ),
        (
            "assume.curvature",
            0.1,
            json!([{"x": "convex"}, {"x": "concave"}, {"m": "concave"}]),
        ),
        ("assume.max_slope", 0.1, json!([{"x": 0.5}, {"m": 2}])),
        (
            "assume.max_curvature",
            0.1,
            json!([{"x": 0}, {"x": 1}, {"m": 1}]),
        ),
        (
            "assume.direct_effect",
            0.1,
            json!([{"z": 0.1}, {"z": [0, 1]}, {"x": 0.1}]),
        ),
        ("assume.no_defiers", 0.15, json!([true])),
        ("assume.rank_invariance", 0.15, json!([true])),
        ("assume.homogeneous_effects", 0.15, json!([true])),
        (
            "assume.confounder_r2",
            0.2,
            json!([{"outcome": 0.04, "treatment": 0.03}]),
        ),
        ("assume.max_odds_ratio", 0.2, json!([1, 2])),
        (
            "assume.missing_outcomes",
            0.2,
            json!(["monotone", "anything"]),
        ),
    ];
    // The later ones exclude one another, so none may always come first.
    settings[6..].shuffle(random);
    let summary = Summary::of(table);
    let parse = |job: &Value| from_json::<Request>(job.to_string().as_bytes());
    let mut taken = Vec::new();
    for (path, chance, choices) in settings {
        let mut wider = job.clone();
        set(&mut wider, path, pick(random, choices.as_array().unwrap()));
        if !random.random_bool(chance) {
            continue;
        }
        // A setting with a fault is kept, so that the job shows the fault.
        let plan = parse(&wider).and_then(|request| Plan::new(&request, &summary, None));
        if !matches!(plan, Err(Error::Field { .. })) {
            job = wider;
            taken.push(path);
        }
    }
    (parse(&job).unwrap(), taken)
}

fn fault_in(effect: &Effect, is_known_exactly: bool) -> Option<&'static str> {
    for range in [effect.bounds, effect.interval].into_iter().flatten() {
        let (lower, upper) = range.ends();
        if lower.is_nan() || upper.is_nan() || lower > upper {
            return Some("a range is upside down or not a number");
        }
    }
    let ends = effect.interval.map(|interval| interval.ends());
    match effect.status {
        Status::Bounded if effect.bounds.is_none() => Some("a bounded effect has no bounds"),
        _ if !is_known_exactly && ends.is_some_and(|(lower, upper)| lower == upper) => {
            Some("an interval has no width")
        }
        _ => None,
    }
}

fn fault_in_report(request: &Request, report: &Report) -> Option<String> {
    report::to_csv(report);
    report::to_text(request, report);
    report::reading(request, report);
    if let Err(Error::Internal(cause)) = report::plot(request, report, &PlotOptions::default()) {
        return Some(cause);
    }
    if let Err(error) = serde_json::from_value::<Report>(json!(report)) {
        return Some(format!("the result cannot be read back: {error}"));
    }
    let versus = report.settings.get("versus");
    let rungs = report
        .ladder
        .iter()
        .map(|rung| (&*rung.title, &rung.effects));
    let mut answers = [("the job", &report.effects)].into_iter().chain(rungs);
    answers.find_map(|(title, effects)| {
        effects.iter().find_map(|effect| {
            let is_against_itself = versus == Some(&json!(effect.at))
                && !matches!(request.estimand, Estimand::Slope { .. });
            let fault = fault_in(effect, is_against_itself)?;
            Some(format!("{fault} in {title}: {}", json!(effect)))
        })
    })
}

#[test]
fn random_jobs_give_an_honest_answer_or_a_refusal() {
    let seeds = std::env::var("CAUSAL_BOUNDS_RANDOM_JOBS").unwrap_or(USUAL_SEEDS.into());
    let rare = (seeds == USUAL_SEEDS).then_some(AT_THE_EDGE);
    let (first, end) = seeds
        .split_once("..")
        .expect("seeds are written FIRST..END");
    let seeds = first.parse::<u64>().unwrap()..end.parse().unwrap();
    let (mut faults, mut answered, mut uses) = (Vec::new(), 0, BTreeMap::<_, usize>::new());
    for seed in seeds.clone().chain(rare.into_iter().flatten()) {
        let random = &mut stream(seed, "random jobs", &[]);
        let table = random_table(random);
        let (request, taken) = random_job(random, &table);
        if seeds.end == seeds.start + 1 {
            let mut csv = Vec::new();
            report::write_table(&table, &mut csv).unwrap();
            println!("{}{}", String::from_utf8_lossy(&csv), json!(request));
        }
        let check =
            || bounds(&request, &table).map(|answer| fault_in_report(&request, &answer.report));
        let fault = match catch_unwind(check) {
            Ok(Ok(None)) => {
                answered += 1;
                taken
                    .into_iter()
                    .for_each(|path| *uses.entry(path).or_default() += 1);
                continue;
            }
            Ok(Err(Error::Field { .. })) => continue,
            Ok(Ok(Some(fault))) => fault,
            Ok(Err(error)) => error.to_string(),
            Err(_) => "wording or drawing the result panicked".into(),
        };
        faults.push(format!(
            "seed {seed}, {} rows: {fault}\n    {}",
            table.rows(),
            json!(request)
        ));
    }
    println!("{answered} jobs were answered, with these settings: {uses:?}");
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(3 * answered + 1 >= seeds.count(), "most jobs were refused");
}
