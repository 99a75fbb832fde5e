//! Databases that are new, newer, full or out of reach.

use std::os::unix::process::CommandExt;
use std::time::Duration;

use causal_bounds::store::{Failure, Output, Store, Wanted};

use crate::harness::*;

#[test]
fn eight_processes_start_on_an_empty_database() {
    let database = Database::new();
    let servers = together(8, |_| database.serve("--workers 1"));
    servers[7].solve(&small_job(&servers[0].dataset()));
    assert_eq!(database.count("schema_version"), 1);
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
        store.release(&old).await.unwrap();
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

/// Stands in for a full disk: on SQLite a limit on file size, on Postgres its own error for one.
fn serve_with_little_room(database: &Database) -> Process {
    let mut command = Process::command(&database.url, "serve");
    if database.is_postgres() {
        database.keys("list");
        database.session().run(
            "CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                IF (SELECT SUM(length(bytes)) FROM blobs) > 1000000 THEN RAISE disk_full; END IF;
                RETURN NULL;
             END $$;
             CREATE TRIGGER fill AFTER INSERT ON blobs EXECUTE FUNCTION fill()",
        );
    } else {
        let limit = libc::rlimit {
            rlim_cur: 1 << 20,
            rlim_max: 1 << 20,
        };
        // SAFETY: both calls are safe between fork and exec.
        unsafe {
            command.pre_exec(move || {
                libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
                libc::setrlimit(libc::RLIMIT_FSIZE, &limit);
                Ok(())
            })
        };
    }
    Process::start(command)
}

#[test]
fn a_full_disk_gives_no_false_success() {
    let database = Database::new();
    let server = serve_with_little_room(&database);
    let (table, mut stored) = (csv(5_000), Vec::new());
    let refusal = loop {
        match server.post("/v1/datasets", &table) {
            reply if reply.status == 201 => stored.insert(0, id(&reply.json(201))),
            reply => break reply,
        }
    };
    assert!(matches!(refusal.status, 503 | 507), "{refusal:?}");
    assert!(!stored.is_empty());
    drop(server);

    let server = database.serve("");
    assert_eq!(server.ids("/v1/datasets"), stored);
    assert_eq!(server.solve(&small_job(&stored[0]))["rows_used"], 5_000);
}
