//! What the service adds to the library's work: polls, small jobs, large uploads and memory.
//!
//! `cargo bench --bench service` measures SQLite, and `.ci/postgres cargo bench --bench service`
//! measures Postgres. Both need `wrk`. Words after `--` choose among the sections.

#[allow(dead_code, unused_imports)]
#[path = "../tests/service/harness/mod.rs"]
mod harness;

use std::process::Command;
use std::time::Instant;

use causal_bounds::analysis;
use causal_bounds::control::Control;
use causal_bounds::report::write_table;
use causal_bounds::simulate::Scenario;
use causal_bounds::table::{Summary, Table};
use harness::*;
use serde_json::{Value, json};

const USUAL_ROWS: usize = 10_000;

fn main() {
    let sections: [(&str, fn()); 4] = [
        ("polls", polls),
        ("jobs", small_jobs),
        ("scale", scale),
        ("soak", soak),
    ];
    let chosen: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    let name = if Database::new().is_postgres() {
        "Postgres"
    } else {
        "SQLite"
    };
    println!("{name}, {} cores", cores());
    for (name, section) in sections {
        if chosen.is_empty() || chosen.iter().any(|word| word == name) {
            section();
        }
    }
}

fn cores() -> usize {
    std::thread::available_parallelism().unwrap().get()
}

/// A service with a key and the default logging, and a client that holds the key.
struct Site {
    server: Process,
    client: Client,
    key: String,
    database: Database,
}

impl Site {
    fn new() -> Self {
        let database = Database::new();
        let key = database.keys("create bench");
        let server = database.serve("--log error,causal_bounds=info");
        Self {
            client: server.with_key(&key),
            server,
            key,
            database,
        }
    }

    /// Uploads a table, and returns the default job for it.
    fn job_on(&self, csv: &[u8]) -> Value {
        let mut job = json!(model().request());
        job["dataset"] = self.client.post("/v1/datasets", csv).json(201)["id"].take();
        job
    }

    /// Jobs a second, from clients that each submit a job and wait for its result.
    fn stream(&self, job: &Value, count: usize) -> f64 {
        rate(count, 4 * cores(), || drop(self.client.solve(job)))
    }

    /// Requests a second and their 99th percentile of latency, from 64 connections that ask for
    /// each of `paths` in turn.
    fn load(&self, paths: &[String]) -> (f64, String) {
        let script = tempfile::NamedTempFile::new().unwrap();
        let lua = format!(
            "local requests, turn = {{}}, 0
             function init() for i, path in ipairs({{'{}'}}) do requests[i] = wrk.format(nil, path) end end
             function request() turn = turn % #requests + 1; return requests[turn] end",
            paths.join("','")
        );
        std::fs::write(&script, lua).unwrap();
        let output = Command::new("wrk")
            .args(["-t1", "-c64", "-d3s", "--latency", "-H"])
            .arg(format!("Authorization: Bearer {}", self.key))
            .arg("-s")
            .arg(script.path())
            .arg(&self.client.url)
            .output()
            .expect("wrk must be installed");
        let text = String::from_utf8(output.stdout).unwrap();
        assert!(
            !text.contains("Non-2xx") && !text.contains("errors"),
            "{text}"
        );
        let after = |label: &str| {
            let line = text
                .lines()
                .find_map(|line| line.trim().strip_prefix(label));
            line.unwrap().trim().to_owned()
        };
        (after("Requests/sec:").parse().unwrap(), after("99%"))
    }
}

fn model() -> Scenario {
    Scenario::named("iv-lin-2d-weak").unwrap()
}

fn sample(rows: usize) -> (Table, Vec<u8>) {
    let (table, mut csv) = (model().sample(rows, 0), Vec::new());
    write_table(&table, &mut csv).unwrap();
    (table, csv)
}

/// Calls a second, when `threads` threads share `count` calls.
fn rate(count: usize, threads: usize, call: impl Fn() + Sync) -> f64 {
    let start = Instant::now();
    together(threads, |first| {
        (first..count).step_by(threads).for_each(|_| call())
    });
    count as f64 / start.elapsed().as_secs_f64()
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn polls() {
    let site = Site::new();
    let path = |job| format!("/v1/jobs/{job}");
    let job = site.job_on(&sample(USUAL_ROWS).1);
    let finished = Vec::from_iter((0..200).map(|_| site.client.submit(&job)));
    finished
        .iter()
        .for_each(|job| drop(site.client.result(job)));
    let finished: Vec<_> = finished.into_iter().map(path).collect();

    let endless = endless_job(&site.client.dataset());
    let jobs = Vec::from_iter((0..200).map(|_| site.client.submit(&endless)));
    let unfinished: Vec<_> = jobs.iter().cloned().map(path).collect();
    pause(2000);
    let (busy_rate, busy_p99) = site.load(&unfinished);
    println!("polls with every core solving: {busy_rate:.0}/s, p99 {busy_p99}");

    // The same database with no workers, so that the jobs stay unfinished on idle cores.
    drop(site.server);
    let server = site
        .database
        .serve("--workers 0 --log error,causal_bounds=info");
    let site = Site {
        client: server.with_key(&site.key),
        server,
        ..site
    };
    let (health, _) = site.load(&["/healthz".into()]);
    println!("/healthz: {health:.0}/s");
    for (kind, paths) in [("unfinished", unfinished), ("finished", finished)] {
        let (rate, _) = site.load(&paths);
        let bytes = site.client.get(&paths[0]).text.len();
        println!(
            "polls of 200 {kind} jobs, {bytes} bytes each: {rate:.0}/s, {:.2} of /healthz",
            rate / health
        );
    }
}

fn small_jobs() {
    let site = Site::new();
    for (rows, count) in [(1_000, 300), (USUAL_ROWS, 100)] {
        let (table, csv) = sample(rows);
        let (summary, request, job) = (Summary::of(&table), model().request(), site.job_on(&csv));
        let direct =
            || drop(analysis::run(&request, &table, &summary, &Control::default()).unwrap());
        let pairs = (0..3).map(|_| (rate(count, cores(), direct), site.stream(&job, count)));
        let (library, service): (Vec<_>, Vec<_>) = pairs.unzip();
        let (library, service) = (median(library), median(service));
        println!(
            "jobs on {rows} rows: library {library:.0}/s, service {service:.0}/s, ratio {:.2}",
            service / library
        );
    }
}

fn scale() {
    for rows in [USUAL_ROWS, 10 * USUAL_ROWS, 100 * USUAL_ROWS] {
        let (site, csv) = (Site::new(), sample(rows).1);
        let idle = site.server.memory("VmHWM");
        let once = || 1e3 / rate(1, 1, || drop(site.client.solve(&site.job_on(&csv))));
        let first = once();
        let peak = site.server.memory("VmHWM");
        let milliseconds = median(vec![first, once(), once(), once(), once()]);
        println!(
            "upload to result, {rows} rows: {milliseconds:.0} ms, peak {} MiB ({} MiB idle)",
            peak >> 20,
            idle >> 20
        );
    }
}

fn soak() {
    let site = Site::new();
    let job = site.job_on(&sample(1_000).1);
    let resident = (0..10).map(|_| {
        site.stream(&job, 1_000);
        site.server.memory("VmRSS") >> 20
    });
    println!(
        "MiB resident after each 1,000 jobs: {:?}",
        Vec::from_iter(resident)
    );
}
