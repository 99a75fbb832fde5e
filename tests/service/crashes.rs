//! Processes that die, freeze or are told to stop.

use std::time::{Duration, Instant};

use rand::RngExt;

use crate::harness::*;

#[test]
fn every_accepted_job_survives_kills_with_the_same_numbers() {
    let database = Database::new();
    let flags = "--lease 1s --max-attempts 100";
    let mut server = database.serve(flags);
    let dataset = server.dataset();
    let requests = [split_job(&dataset, 5), small_job(&dataset)];
    let expected = requests.each_ref().map(|request| server.solve(request));

    let mut random = causal_bounds::random::stream(0, "kills", &[]);
    let mut accepted = Vec::new();
    for _ in 0..5 {
        accepted.push((server.submit(&requests[0]), 0));
        let delay = random.random_range(0..200);
        let submitted = together(2, |who| {
            if who == 0 {
                pause(delay);
                server.signal(libc::SIGKILL);
                return Vec::new();
            }
            let body = requests[1].to_string();
            let post = || server.try_call("POST", "/v1/jobs", body.as_bytes()).ok();
            std::iter::from_fn(post)
                .map(|reply| (id(&reply.json(202)), 1))
                .collect()
        });
        accepted.extend(submitted.concat());
        server = database.serve(flags);
    }
    for (job, kind) in accepted {
        assert_eq!(server.result(&job), expected[kind]);
    }
}

/// Freezes a worker in the middle of a solve, at a moment when it holds no lock on the database.
fn freeze_while_solving(database: &Database, worker: &Process, job: &str) {
    until("it is solving", || worker.is_solving(job));
    let mut session = database.session();
    session.run("BEGIN; UPDATE tasks SET due = due");
    worker.signal(libc::SIGSTOP);
    session.run("COMMIT");
}

#[test]
fn a_worker_frozen_past_its_lease_changes_nothing_when_it_wakes() {
    let database = Database::new();
    let server = database.serve("--workers 0");
    let request = split_job(&server.dataset(), 100);
    let job = server.submit(&request);
    let sleeper = database.worker("--workers 1 --lease 1s");
    freeze_while_solving(&database, &sleeper, &job);

    let heir = database.worker("");
    let finished = server.wait(&job);
    assert_eq!(finished["status"], "succeeded");
    until("the takeover is counted", || {
        heir.metric("task_retries_total") > 0.0
    });
    sleeper.signal(libc::SIGCONT);
    until("it gives up", || {
        let ended = sleeper.events("task ended");
        ended.iter().any(|event| event["ending"] != "done")
    });
    assert_eq!(server.job(&job), finished);
    assert_eq!(database.count(&format!("blobs WHERE parent = '{job}'")), 0);
}

#[test]
fn a_task_that_always_kills_its_worker_fails_alone() {
    let database = Database::new();
    let server = database.serve("--workers 0");
    let dataset = server.dataset();
    let poison = server.submit(&endless_job(&dataset));
    let mut others = Vec::new();
    while server.job(&poison)["finished_at"].is_null() {
        others.push(server.submit(&split_job(&dataset, 5)));
        let worker = database.worker("--workers 1 --lease 100ms");
        until("the poison is taken", || {
            worker.is_solving(&poison) || server.job(&poison)["status"] == "failed"
        });
    }
    let error = &server.job(&poison)["error"];
    assert_eq!(error["status"], 500);
    assert!(error["detail"].as_str().unwrap().contains("3 attempts"));
    let _worker = database.worker("");
    for job in others {
        server.result(&job);
    }
}

#[test]
fn sigterm_hands_back_a_long_task_and_outwaits_no_client() {
    let database = Database::new();
    let flags = "--grace 1s --lease 1h --max-attempts 1 --client-timeout 1h";
    let mut server = database.serve(flags);
    let job = server.submit(&endless_job(&server.dataset()));
    let _half_sent = server.begin_post("/v1/datasets", "Content-Length: 100");
    let waiting = server.send_raw(&format!(
        "GET /v1/jobs/{job}?wait=60 HTTP/1.1\r\nHost: localhost\r\n\r\n"
    ));
    until("it is solving", || server.is_solving(&job));

    let start = Instant::now();
    assert!(server.terminate().success());
    assert!(start.elapsed() < Duration::from_secs(20));
    assert!(read_until_closed(waiting).contains(r#""status":"running""#));

    // With one attempt and an hour's lease, only a task that was handed back can resume.
    let server = database.serve(flags);
    until("it resumes", || server.is_solving(&job));
    pause(200);
    assert_eq!(server.job(&job)["status"], "running");
    assert_eq!(database.count("datasets"), 1);
}
