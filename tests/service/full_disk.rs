//! A disk that fills: no false success, and deleting still works.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::harness::*;

/// Postgres's own error for a full disk, once its blobs pass 3 MB.
fn serve_on_small_postgres(database: &Database) -> Process {
    database.run("migrate");
    database.session().run(
        "CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF (SELECT SUM(length(bytes)) FROM blobs) > 3000000 THEN RAISE disk_full; END IF;
            RETURN NULL;
         END $$;
         CREATE TRIGGER fill AFTER INSERT ON blobs EXECUTE FUNCTION fill()",
    );
    database.serve("")
}

/// A real file system of 32 MiB that only the process sees. Nothing where users may not mount one.
fn serve_on_small_volume(database: &Database) -> Option<Process> {
    let mounted = |then: &str| {
        let mut command = Command::new("unshare");
        let script = format!(r#"mount -t tmpfs -o size=32m scratch "$0" && {then}"#);
        command
            .args(["-Urm", "sh", "-c", &script])
            .arg(database.folder());
        command
    };
    if !mounted("true")
        .status()
        .is_ok_and(|status| status.success())
    {
        eprintln!("skipped: this machine allows no user namespaces");
        return None;
    }
    let (serve, mut command) = (
        Process::command(&database.url, ""),
        mounted(r#"exec "$1" serve"#),
    );
    command.arg(serve.get_program());
    command.envs(serve.get_envs().map(|(name, value)| (name, value.unwrap())));
    Some(Process::start(command))
}

/// Uploads until one is refused, and returns the others' ids, newest first, with that status.
fn fill(server: &Client, rows: usize) -> (Vec<String>, u16) {
    let (table, mut stored) = (csv(rows), Vec::new());
    loop {
        match server.post("/v1/datasets", &table) {
            reply if reply.status == 201 => stored.insert(0, id(&reply.json(201))),
            reply => return (stored, reply.status),
        }
    }
}

#[test]
fn deleting_from_a_full_disk_makes_room_and_readiness_follows() {
    let database = Database::new();
    let server = match database.is_postgres() {
        true => Some(serve_on_small_postgres(&database)),
        false => serve_on_small_volume(&database),
    };
    let Some(server) = server else { return };
    for _ in 0..2 {
        assert_eq!(server.get("/readyz").status, 200);
        let (stored, status) = fill(&server, 20_000);
        assert!(status == 507 && stored.len() > 4, "{status} {stored:?}");
        assert_eq!(server.ids("/v1/datasets"), stored);
        server.get("/readyz").refused(503, "disk is full");
        for dataset in stored {
            server.delete(&format!("/v1/datasets/{dataset}"));
        }
    }
    server.solve(&small_job(&server.dataset()));
}

#[test]
fn deleting_works_when_another_program_has_filled_the_disk() {
    let database = Database::sqlite();
    let Some(server) = serve_on_small_volume(&database) else {
        return;
    };
    let large = id(&server.post("/v1/datasets", csv(200_000)).json(201));
    let job = server.submit(&endless_job(&server.dataset()));
    // This empties the log, so that it has no space of its own to use again.
    server.delete(&format!("/v1/datasets/{}", server.dataset()));
    let mut filler = File::create(server.view_of(database.folder()).join("filler")).unwrap();
    std::io::copy(&mut std::io::repeat(1), &mut filler).unwrap_err();

    server.get("/readyz").refused(503, "disk is full");
    server
        .post("/v1/datasets", csv(20_000))
        .refused(507, "disk is full");
    server.delete(&format!("/v1/jobs/{job}"));
    server.delete(&format!("/v1/datasets/{large}"));
    assert_eq!(server.get("/readyz").status, 200);
    server.solve(&small_job(&server.dataset()));
}

/// On SQLite a limit on file size, which fails writes with no warning.
#[test]
fn a_full_disk_gives_no_false_success() {
    let database = Database::new();
    let server = if database.is_postgres() {
        serve_on_small_postgres(&database)
    } else {
        let mut command = Process::command(&database.url, "serve");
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
        Process::start(command)
    };
    let (stored, status) = fill(&server, 5_000);
    assert!(matches!(status, 503 | 507) && !stored.is_empty());
    drop(server);

    let server = database.serve("");
    assert_eq!(server.ids("/v1/datasets"), stored);
    assert_eq!(server.solve(&small_job(&stored[0]))["rows_used"], 5_000);
}
