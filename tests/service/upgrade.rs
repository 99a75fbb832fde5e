//! Databases that released versions wrote. Every later version must open each of them whole.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::*;

/// With a categorical column, and a missing value.
const TRIAL: &str = "arm,took,cured,n\n\
    offered,1,1,520\noffered,1,0,180\noffered,0,1,90\noffered,0,0,210\n\
    control,1,1,60\ncontrol,1,0,40\ncontrol,0,1,350\ncontrol,0,0,550\ncontrol,,0,7\n";

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/service/fixtures")
}

/// A version's saved store for this kind of database, and the replies that it gave.
fn files(database: &Database, folder: &Path) -> [PathBuf; 2] {
    let names = match database.is_postgres() {
        true => ["postgres.sql", "postgres-replies.json"],
        false => ["store.db", "replies.json"],
    };
    names.map(|name| folder.join(name))
}

fn upload(server: &Client) -> [String; 2] {
    [
        server.dataset(),
        id(&server.post("/v1/datasets", TRIAL).json(201)),
    ]
}

fn distribution_job(trial: &str) -> Value {
    json!({
        "dataset": trial,
        "design": {"type": "graph", "graph": "arm -> took; took -> cured; arm -> cured"},
        "treatments": ["took"],
        "count": "n",
        "estimand": {"type": "distribution"},
    })
}

fn cure_rate(server: &Client, job: &str) -> f64 {
    let query = json!({"do": {"took": 1}, "events": [{"cured": 1}]});
    let reply = server.post(&format!("/v1/jobs/{job}/probabilities"), query.to_string());
    reply.json(200)["probabilities"][0].as_f64().unwrap()
}

#[test]
#[ignore = "run once for each release"]
fn write_fixture() {
    let database = Database::new();
    let key = database.keys("create fixture");
    let mut server = database.serve("--workers 1");
    let client = server.with_key(&key);
    let [continuous, trial] = upload(&client);
    let requests = [
        small_job(&continuous),
        distribution_job(&trial),
        split_job(&continuous, 5),
    ];
    let jobs = requests.map(|request| client.wait(&client.submit(&request)));
    assert!(jobs.iter().all(|job| job["status"] == "succeeded"));
    let datasets =
        [continuous.clone(), trial].map(|id| client.get(&format!("/v1/datasets/{id}")).json(200));

    let unfinished = client.submit(&split_job(&continuous, 30));
    until("a solve is stored", || {
        client.job(&unfinished)["progress"]["done"].as_i64() > Some(1)
    });
    server.terminate();
    assert_eq!(database.count("jobs WHERE state = 'open'"), 1);
    // The key is no secret once it is in the repository, so the fixture keeps only its name.
    database.keys("revoke fixture");

    let folder = fixtures().join(env!("CARGO_PKG_VERSION"));
    fs::create_dir_all(&folder).unwrap();
    let [store, replies_file] = files(&database, &folder);
    if database.is_postgres() {
        let flags = ["--inserts", "--no-owner", "--no-privileges", &database.url];
        let dump = Command::new("pg_dump").args(flags).output().unwrap();
        assert!(dump.status.success(), "{dump:?}");
        // Comments and psql's own commands are left out.
        let dump = String::from_utf8(dump.stdout).unwrap();
        let is_sql = |line: &&str| !line.starts_with(['-', '\\', '\n']);
        fs::write(
            store,
            String::from_iter(dump.split_inclusive('\n').filter(is_sql)),
        )
        .unwrap();
    } else {
        let copy = database.folder().join("copy.db");
        (database.session()).run(&format!("VACUUM INTO '{}'", copy.display()));
        fs::copy(copy, store).unwrap();
    }
    let replies = json!({"datasets": datasets, "jobs": jobs, "unfinished": unfinished});
    fs::write(replies_file, format!("{replies}\n")).unwrap();
}

#[test]
fn every_earlier_database_opens_whole() {
    let folders: Vec<_> = fs::read_dir(fixtures()).unwrap().collect();
    assert!(!folders.is_empty());
    for folder in folders {
        opens_whole(&folder.unwrap().path());
    }
}

fn opens_whole(folder: &Path) {
    let database = Database::new();
    let [store, replies] = files(&database, folder);
    if database.is_postgres() {
        database.session().run(&fs::read_to_string(store).unwrap());
    } else {
        fs::copy(store, database.file()).unwrap();
    }
    assert!(
        database.count("tasks WHERE step >= 0") > 0,
        "a search is under way"
    );
    let then: Value = serde_json::from_slice(&fs::read(replies).unwrap()).unwrap();
    let key = database.keys("rotate fixture");
    let server = database.serve("");
    let client = server.with_key(&key);

    for list in ["datasets", "jobs"] {
        for old in then[list].as_array().unwrap() {
            let now = client.get(&format!("/v1/{list}/{}", id(old))).json(200);
            for (field, value) in old.as_object().unwrap() {
                assert_eq!(&now[field], value, "{field}");
            }
        }
    }
    for job in [0, 2].map(|index| id(&then["jobs"][index])) {
        assert_eq!(
            client.get(&format!("/v1/jobs/{job}/result.csv")).status,
            200
        );
    }
    // Adjusting for the arm, in which half of the people are.
    let adjusted = (520.0 / 700.0 + 60.0 / 100.0) / 2.0;
    assert!((cure_rate(&client, &id(&then["jobs"][1])) - adjusted).abs() < 0.01);
    let resumed = client.result(then["unfinished"].as_str().unwrap());
    assert_eq!(resumed["effects"].as_array().unwrap().len(), 2);

    let fresh = upload(&client);
    for (index, job) in [small_job, distribution_job].into_iter().enumerate() {
        let stored = id(&then["datasets"][index]);
        assert_eq!(
            client.solve(&job(&stored)),
            client.solve(&job(&fresh[index]))
        );
    }
}
