//! The queue under load: leases, fairness and cancellation.

use crate::harness::*;

const TASKS_DONE: &str = r#"tasks_total{ending="done"}"#;

#[test]
fn eight_workers_run_each_of_500_jobs_once() {
    let database = Database::new();
    let server = database.serve("--workers 0");
    let workers = together(8, |_| database.worker("--workers 1"));
    let request = small_job(&server.dataset());
    let jobs = together(10, |_| {
        Vec::from_iter((0..50).map(|_| server.submit(&request)))
    })
    .concat();
    let first = server.result(&jobs[0]);
    assert!(jobs.iter().all(|job| server.result(job) == first));

    let total = |count: &dyn Fn(&Process) -> f64| workers.iter().map(count).sum::<f64>();
    until("all are counted", || {
        total(&|worker| worker.metric(TASKS_DONE)) == 500.0
    });
    assert_eq!(
        total(&|worker| worker.events("task started").len() as f64),
        500.0
    );
    assert_eq!(database.count("tasks"), 0);
}

#[test]
fn sixty_four_clients_meet_no_error() {
    let database = Database::new();
    let servers = [database.serve(""), database.serve("")];
    together(64, |who| {
        let server = &servers[who % 2];
        let dataset = server.dataset();
        let job = server.submit(&small_job(&dataset));
        server.result(&job);
        assert!(!server.ids("/v1/jobs?limit=2").is_empty());
        assert_eq!(
            server
                .call("DELETE", &format!("/v1/datasets/{dataset}"))
                .status,
            204
        );
    });
}

#[test]
fn busy_cores_lose_no_lease_and_hold_up_no_small_job() {
    let database = Database::new();
    let cores = std::thread::available_parallelism().unwrap().get();
    let server = database.serve("--lease 2s");
    let dataset = server.dataset();
    for _ in 0..cores {
        server.submit(&endless_job(&dataset));
    }
    let solves = || server.log().matches(r#""step":"Solve"#).count();
    until("every core is solving", || solves() >= cores);
    let rival = database.worker("--workers 1 --lease 2s");
    for _ in 0..60 {
        assert_eq!(server.get("/healthz").status, 200);
        pause(100);
    }
    server.solve(&small_job(&dataset));
    assert_eq!(database.count("tasks WHERE attempts > 1"), 0);
    assert_eq!(
        server.metric("task_retries_total") + rival.metric("task_retries_total"),
        0.0
    );
}

#[test]
fn keys_take_turns_and_cheap_jobs_go_first() {
    let database = Database::new();
    let keys = [database.keys("create ann"), database.keys("create bob")];
    let server = database.serve("--workers 0");
    let [ann, bob] = keys.map(|key| server.with_key(&key));
    let (anns, bobs) = (ann.dataset(), bob.dataset());
    let long = ann.submit(&endless_job(&anns));
    let crowd = Vec::from_iter((0..20).map(|_| ann.submit(&small_job(&anns))));
    let late = bob.submit(&small_job(&bobs));

    let worker = database.worker("--workers 1");
    until("the long job starts", || worker.is_solving(&long));
    let started = worker.events("task started");
    let place = |job: &str| {
        started
            .iter()
            .position(|event| event["span"]["job_id"] == job)
            .unwrap()
    };
    assert!(place(&late) < place(&crowd[3]));
    assert!(place(&crowd[18]) < place(&long));
}

#[test]
fn jobs_that_overrun_their_estimates_hold_up_no_small_job() {
    let database = Database::new();
    let keys = [database.keys("create ann"), database.keys("create bob")];
    let server = database.serve("--workers 0");
    let [ann, bob] = keys.map(|key| server.with_key(&key));
    let mut request = endless_job(&ann.dataset());
    request["at"].as_array_mut().unwrap().pop();
    request["method"]["restarts"] = 1.into();
    let liars = [ann.submit(&request), ann.submit(&request)];
    database.session().run("UPDATE tasks SET cost = 0.1");

    let worker = database.worker("--workers 1 --max-attempts 1");
    until(
        "endless tasks hold both threads, and no other seems small",
        || {
            let unstarted = "tasks WHERE step < 0 OR (cost < 1 AND lease_until = 0)";
            database.count(unstarted) == 0
        },
    );
    assert_eq!(
        database
            .count("tasks WHERE lease_until > 0 AND cost < 1")
            .min(2),
        2
    );
    bob.solve(&small_job(&bob.dataset()));
    until("one has left the fast lane", || {
        liars.iter().any(|job| worker.has_ended(job, "overran"))
    });
    // What was sent away lost no attempt.
    assert!(liars.iter().all(|job| ann.job(job)["status"] == "running"));
    assert_eq!(
        database.count("tasks WHERE lease_until = 0 AND attempts > 0"),
        0
    );
}

#[test]
fn a_cancelled_job_never_starts() {
    let database = Database::new();
    let server = database.serve("--workers 0");
    let request = small_job(&server.dataset());
    let cancelled = server.cancel(&server.submit(&request));
    assert_eq!(cancelled["status"], "cancelled");

    let worker = database.worker("");
    server.solve(&request);
    assert!(!worker.log().contains(&id(&cancelled)));
    assert_eq!(server.cancel(&id(&cancelled)), cancelled);
}

#[test]
fn cancelling_or_deleting_stops_the_work_in_another_process() {
    let database = Database::new();
    let (server, worker) = (
        database.serve("--workers 0"),
        database.worker("--workers 1"),
    );
    let request = endless_job(&server.dataset());
    for (round, (method, suffix)) in [("POST", "/cancel"), ("DELETE", "")]
        .into_iter()
        .enumerate()
    {
        let job = server.submit(&request);
        until("it is solving", || worker.is_solving(&job));
        assert_eq!(server.job(&job)["status"], "running");
        assert!(
            server
                .call(method, &format!("/v1/jobs/{job}{suffix}"))
                .status
                < 300
        );
        until("it stops", || {
            worker.metric(r#"tasks_total{ending="stopped"}"#) > round as f64
        });
        let before = worker.cpu_ticks();
        pause(500);
        assert!(worker.cpu_ticks() - before < 5);
        assert_eq!(database.count(&format!("blobs WHERE parent = '{job}'")), 0);
    }
    assert_eq!(database.count("tasks"), 0);
}

#[test]
fn a_final_state_never_changes_when_cancelling_races_finishing() {
    let database = Database::new();
    let server = database.serve("");
    let request = small_job(&server.dataset());
    let replies = together(40, |who| {
        let job = server.submit(&request);
        pause(who as u64);
        server.cancel(&job)
    });
    server.solve(&request);
    for reply in replies {
        assert_eq!(reply["result"].is_null(), reply["status"] == "cancelled");
        assert_eq!(server.job(&id(&reply)), reply);
    }
    assert!(!server.log().contains("ERROR"));
}
