//! Logs, metrics, retention and memory.

use crate::harness::*;

#[test]
fn logs_and_metrics_tell_of_each_request_and_task() {
    let database = Database::new();
    let server = database.serve("--workers 0");
    let accepted = server
        .with("x-request-id", "trace-7")
        .offer(&small_job(&server.dataset()));
    assert_eq!(accepted.headers["x-request-id"], "trace-7");
    let job = id(&accepted.json(202));
    until("the request is logged with its job", || {
        let names_both = |event: &serde_json::Value| {
            event["span"]["request_id"] == "trace-7" && event["span"]["job_id"] == job
        };
        server.events("request").iter().any(names_both)
    });
    let series = r#"http_request_seconds_count{method="POST",route="/v1/jobs",status="202"}"#;
    assert_eq!(server.metric(series), 1.0);
    assert_eq!(server.metric(r#"backlog{kind="waiting_tasks"}"#), 1.0);

    let worker = database.worker("");
    until("the task is logged", || {
        !worker.events("task ended").is_empty()
    });
    assert_eq!(worker.events("task ended")[0]["span"]["job_id"], job);
    assert_eq!(worker.metric(r#"backlog{kind="jobs"}"#), 0.0);
    assert_eq!(worker.get("/readyz").status, 200);
    assert_eq!(worker.get("/v1/jobs").status, 404);
}

#[test]
fn retention_removes_what_has_ended_and_keeps_what_is_needed() {
    let database = Database::new();
    let server = database.serve("--workers 0");
    let (needed, spent) = (server.dataset(), server.dataset());
    let queued = server.submit(&small_job(&needed));
    server.cancel(&server.submit(&small_job(&spent)));

    let _sweeper = database.serve("--workers 0 --retention 200ms");
    until("the spent dataset goes", || database.count("datasets") == 1);
    assert_eq!(server.ids("/v1/datasets"), [needed]);
    assert_eq!(server.ids("/v1/jobs"), [queued]);
}

#[test]
fn a_dataset_whose_writer_died_is_swept_up() {
    let database = Database::new();
    let server = database.serve("");
    let (whole, abandoned) = (server.dataset(), server.dataset());
    database.session().run(&format!(
        "UPDATE datasets SET created_at = 0; UPDATE datasets SET whole = 0 WHERE id = '{abandoned}'"
    ));
    assert_eq!(server.ids("/v1/datasets"), [whole]);
    let _next = database.worker("");
    until("it is swept", || database.count("datasets") == 1);
    assert_eq!(database.count("blobs"), 3);
}

#[test]
fn memory_stays_flat_over_many_jobs() {
    let database = Database::new();
    let mut command = Process::command(&database.url, "serve --workers 2");
    // The allocator otherwise keeps tens of freed megabytes for a while, which would look like a leak.
    command.env("MIMALLOC_PURGE_DELAY", "0");
    let server = Process::start(command);
    let request = small_job(&server.dataset());
    let soak = |jobs| {
        together(4, |_| {
            (0..jobs / 4).for_each(|_| drop(server.solve(&request)))
        });
        server.memory("RssAnon")
    };
    let (warm, later) = (soak(300), soak(600));
    assert!(later < warm + (16 << 20), "{warm} grew to {later}");
}
