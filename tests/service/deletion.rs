//! What is deleted is gone from the disk, and what has no owner can be given one.

use std::fs;

use serde_json::json;

use crate::harness::*;

fn names(tag: &str, count: usize) -> String {
    let rows = (0..count).map(|row| format!("{tag}-{row},{row}\n"));
    format!("name,age\n{}", String::from_iter(rows))
}

/// How often `text` occurs in the database's files.
fn traces(database: &Database, text: &str) -> usize {
    let files = fs::read_dir(database.folder()).unwrap();
    let contents = files.map(|file| fs::read(file.unwrap().path()).unwrap());
    contents
        .map(|bytes| String::from_utf8_lossy(&bytes).matches(text).count())
        .sum()
}

#[test]
fn deleted_datasets_and_jobs_leave_the_files_at_once() {
    let database = Database::sqlite();
    let server = database.serve("");
    let upload = |table: String| id(&server.post("/v1/datasets", table).json(201));
    // Neighbours share pages, which SQLite splits and merges.
    let doomed = [3, 40, 600, 7, 90, 200_000, 20, 150].map(|count| {
        upload(names("kept", count.min(600)));
        upload(names("private", count))
    });
    let arms = "arm,cured,n\nprivate-a,1,30\nprivate-a,0,20\nprivate-b,1,10\nprivate-b,0,40\n";
    let trial = upload(arms.into());
    let job = server.submit(&json!({
        "dataset": trial,
        "design": {"type": "graph", "graph": "arm -> cured"},
        "treatments": ["arm"],
        "count": "n",
        "estimand": {"type": "distribution"},
    }));
    server.result(&job);
    assert!(traces(&database, "private-") > 100_000);

    for dataset in doomed.iter().chain([&trial]) {
        server.delete(&format!("/v1/datasets/{dataset}"));
    }
    server.delete(&format!("/v1/jobs/{job}"));
    assert_eq!(traces(&database, "private-"), 0);
    assert!(traces(&database, "kept-") > 1_000);
}

#[test]
fn a_reader_delays_erasure_and_the_reply_says_so() {
    let database = Database::sqlite();
    let server = database.serve("");
    let dataset = server.post("/v1/datasets", names("private", 600)).json(201);
    let path = format!("/v1/datasets/{}", id(&dataset));
    let mut backup = database.session();
    backup.run("BEGIN; SELECT COUNT(*) FROM blobs");
    assert_eq!(server.call("DELETE", &path).status, 202);
    assert_eq!(server.get(&path).status, 404);
    backup.run("COMMIT");

    drop(server);
    let _next = database.serve("");
    until("it is erased", || traces(&database, "private-") == 0);
}

#[test]
fn a_key_adopts_what_was_stored_before_there_were_keys() {
    let database = Database::new();
    let server = database.serve("--workers 0");
    let early = server.with("idempotency-key", "same");
    let dataset = early.dataset();
    let job = early.submit(&small_job(&dataset));

    let made = database.run("keys create ann");
    assert!(String::from_utf8_lossy(&made.stderr).contains("keys adopt ann"));
    let ann = early.with_key(String::from_utf8_lossy(&made.stdout).trim());
    let own = ann.submit(&small_job(&ann.dataset()));
    assert!(!database.run("keys adopt bob").status.success());
    assert_eq!(database.keys("adopt ann"), "datasets: 1, jobs: 1");
    assert_eq!(ann.ids("/v1/jobs"), [own, job.clone()]);

    let _worker = database.worker("");
    ann.result(&job);
    ann.delete(&format!("/v1/datasets/{dataset}"));
    assert!(database.run("keys create bob").stderr.is_empty());
}
