//! Databases that are new, newer, unsuitable or out of reach.

use std::time::Duration;

use causal_bounds::store::{Failure, Output, Store, Wanted};

use crate::harness::*;

#[test]
fn eight_processes_start_on_an_empty_database() {
    let database = Database::new();
    let servers = together(8, |_| database.serve("--workers 1"));
    servers[7].solve(&small_job(&servers[0].dataset()));
    assert_eq!(database.count("schema_version WHERE version = 1"), 1);
}

#[test]
fn a_newer_schema_is_refused() {
    let database = Database::new();
    database.keys("list");
    database
        .session()
        .run("INSERT INTO schema_version VALUES (99)");
    let output = database.run("serve");
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("upgrade causal-bounds"));
}

#[test]
fn only_the_latest_lease_can_write() {
    let database = Database::new();
    let server = database.serve("--workers 0");
    let job = server.submit(&small_job(&server.dataset()));
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let store = Store::open(&database.url).await.unwrap();
        let anything = Wanted {
            after_owner: "",
            max_cost: f64::MAX,
            retries: true,
        };
        let old = store
            .claim(anything, Duration::ZERO)
            .await
            .unwrap()
            .unwrap();
        pause(5);
        let fresh_only = Wanted {
            retries: false,
            ..anything
        };
        assert!(store.claim(fresh_only, PATIENCE).await.unwrap().is_none());
        let new = store.claim(anything, PATIENCE).await.unwrap().unwrap();
        assert_eq!(new.attempt, 2);

        let failure = |detail: &str| {
            Output::Failed(Failure::Service {
                detail: detail.into(),
            })
        };
        assert!(!store.renew(&old, Duration::ZERO, 0.5).await.unwrap());
        assert!(!store.finish(&old, &failure("old")).await.unwrap());
        let late = Output::Done {
            report: "{}".into(),
            model: Some(vec![1]),
        };
        assert!(!store.finish(&old, &late).await.unwrap());
        store.release(&old, Duration::ZERO).await.unwrap();
        assert!(store.claim(anything, PATIENCE).await.unwrap().is_none());
        assert!(store.finish(&new, &failure("new")).await.unwrap());
        assert!(!store.finish(&new, &failure("again")).await.unwrap());
    });
    assert_eq!(server.job(&job)["error"]["detail"], "new");
}

#[test]
fn an_unreachable_database_gives_503_and_then_all_recovers() {
    let database = Database::new();
    let proxy = database.is_postgres().then(|| Proxy::to(&database.url));
    let url = proxy.as_ref().map_or(&database.url, |proxy| &proxy.url);
    let server = Process::start(Process::command(url, "serve"));
    let dataset = server.dataset();
    let running = server.submit(&split_job(&dataset, 100));
    until("it is solving", || server.is_solving(&running));

    // SQLite has no link to cut; its like is another program that holds the write lock.
    let mut intruder = database.session();
    match &proxy {
        Some(proxy) => proxy.cut(),
        None => drop(intruder.run("BEGIN IMMEDIATE")),
    }
    let refusal = server.offer(&small_job(&dataset));
    refusal.refused(503, "try again");
    assert!(refusal.headers.contains_key("retry-after"));
    assert_eq!(server.get("/healthz").status, 200);
    match &proxy {
        Some(proxy) => {
            server.get("/readyz").refused(503, "database");
            proxy.restore();
        }
        None => drop(intruder.run("ROLLBACK")),
    }
    until("it is ready", || server.get("/readyz").status == 200);
    server.result(&running);
    server.solve(&small_job(&dataset));
    assert_eq!(database.count("jobs"), 2);
}

#[test]
fn an_error_that_no_retry_can_cure_fails_the_job_and_says_why() {
    let database = Database::new();
    let server = database.serve("--workers 1");
    database.session().run(if database.is_postgres() {
        "ALTER TABLE jobs ADD CONSTRAINT no_results CHECK (state <> 'succeeded')"
    } else {
        "CREATE TRIGGER refuse BEFORE UPDATE ON jobs WHEN new.state = 'succeeded'
         BEGIN SELECT RAISE(ABORT, 'no_results'); END"
    });
    let job = server.wait(&server.submit(&small_job(&server.dataset())));
    assert_eq!(job["error"]["status"], 500);
    assert!(job["error"]["detail"].to_string().contains("no_results"));
    assert_eq!(server.events("task started").len(), 1);
}

#[test]
fn a_postgres_that_cannot_hold_all_text_is_refused() {
    let database = Database::with_options("ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0");
    if database.is_postgres() {
        let output = database.run("migrate");
        assert!(!output.status.success());
        assert!(String::from_utf8_lossy(&output.stderr).contains("LATIN1"));
    }
}

#[test]
fn a_postgres_role_needs_only_to_read_and_write() {
    let database = Database::new();
    if !database.is_postgres() {
        return;
    }
    let role = format!("clerk_{:x}", rand::random::<u64>());
    let mut owner = database.session();
    owner.run(&format!(
        "CREATE ROLE {role} LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC"
    ));
    let url = format!("{}?user={role}", database.url);
    let early = Process::command(&url, "serve").output().unwrap();
    assert!(String::from_utf8_lossy(&early.stderr).contains("causal-bounds migrate"));

    assert!(database.run("migrate").status.success());
    owner.run(&format!(
        "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO {role}"
    ));
    let server = Process::start(Process::command(&url, "serve"));
    let dataset = server.dataset();
    server.solve(&split_job(&dataset, 5));
    server.delete(&format!("/v1/datasets/{dataset}"));
    drop(server);
    owner.run(&format!("DROP OWNED BY {role}; DROP ROLE {role}"));
}
