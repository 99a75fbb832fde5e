//! Memory as a limit: what cannot fit is refused, and what cannot fit now waits.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;

use rustix::process::{Resource, Rlimit, setrlimit};
use serde_json::json;

use crate::harness::*;

/// With no flag: the service must find the cap itself.
fn serve_within_a_gigabyte(database: &Database) -> Process {
    let mut command = Process::command(&database.url, "serve --workers 2");
    // Thread stacks count against the cap, however many cores there are.
    command
        .env("RAYON_NUM_THREADS", "2")
        .env("TOKIO_WORKER_THREADS", "2");
    let cap = Rlimit {
        current: Some(1 << 30),
        maximum: Some(1 << 30),
    };
    // SAFETY: one system call, which is safe between fork and exec.
    unsafe { command.pre_exec(move || Ok(setrlimit(Resource::Data, cap)?)) };
    Process::start(command)
}

#[test]
fn small_files_that_expand_bring_nothing_down() {
    let database = Database::new();
    let server = serve_within_a_gigabyte(&database);
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("crates/formats/tests/files/fixtures");
    let files = [
        "reported/repeated_rows.ods",
        "reported/stray_cell.ods",
        "reported/long_label.parquet",
        "zeros.arrows",
        "corner.xls",
    ];
    let files = files.map(|name| std::fs::read(folder.join(name)).unwrap());
    together(10, |who| {
        let reply = server.post("/v1/datasets", &files[who % files.len()]);
        assert!(matches!(reply.status, 201 | 413), "{reply:?}");
    });
    server.solve(&small_job(&server.dataset()));
}

#[test]
fn a_job_that_cannot_fit_is_refused_or_fails_alone() {
    let database = Database::new();
    let server = serve_within_a_gigabyte(&database);
    let table = format!(
        "z1,x1,y\n{}",
        "0,0,1\n1,1,0\n0,1,1\n1,0,1\n".repeat(500_000)
    );
    let large = id(&server.post("/v1/datasets", table).json(201));
    server
        .offer(&small_job(&large))
        .refused(422, "--max-memory");

    // A process with no workers cannot know that they are too small.
    let front = database.serve("--workers 0");
    let failed = front.wait(&front.submit(&small_job(&large)));
    assert_eq!(failed["error"]["status"], json!(422), "{failed}");
    assert!(
        failed["error"]["detail"]
            .to_string()
            .contains("--max-memory")
    );
    server.solve(&small_job(&server.dataset()));
}

/// A solve task shows progress only once it has its memory.
fn until_searching(server: &Client, job: &str) {
    until("it holds its memory", || {
        let progress = &server.job(job)["progress"];
        let share = |name: &str| progress[name].as_f64().unwrap();
        share("done") == 1.0 && share("fraction") > 1.0 / share("total")
    });
}

#[test]
fn a_job_waits_for_the_memory_that_another_holds() {
    let database = Database::new();
    // Room for one of these jobs at a time.
    let server = database.serve("--workers 16 --max-memory 12MiB");
    let dataset = server.dataset();
    let holder = server.submit(&endless_job(&dataset));
    until_searching(&server, &holder);
    let [waiter, quitter] = [(); 2].map(|()| server.submit(&small_job(&dataset)));
    until("both are taken", || {
        [&waiter, &quitter].map(|job| server.job(job)["status"] == "running") == [true; 2]
    });
    server.cancel(&quitter);
    until("one stops waiting", || {
        server.has_ended(&quitter, "stopped")
    });
    assert_eq!(server.job(&waiter)["status"], "running");
    server.cancel(&holder);
    server.result(&waiter);
}

/// A table of numbers that never repeat, sent with no declared length so that it goes through a file.
fn upload(server: &Client, rows: usize) -> String {
    let table = String::from_iter((0..rows).map(|row| format!("{row},{row}\n")));
    let headers = "Transfer-Encoding: chunked\r\nConnection: close";
    let mut stream = server.begin_post("/v1/datasets", headers);
    write!(
        stream,
        "4\r\na,b\n\r\n{:x}\r\n{table}\r\n0\r\n\r\n",
        table.len()
    )
    .unwrap();
    read_until_closed(stream)
}

#[test]
fn uploads_wait_their_turns_by_expanded_size() {
    let database = Database::new();
    let server = database.serve("--workers 1 --max-memory 100MiB");
    let dataset = id(&server.post("/v1/datasets", csv(100_000)).json(201));
    let holder = server.submit(&endless_job(&dataset));
    until_searching(&server, &holder);
    together(5, |who| {
        if who == 0 {
            let waiting = || server.events("the upload waits for memory").len();
            until("all are crowded out", || waiting() >= 4);
            server.cancel(&holder);
        } else {
            let reply = upload(&server, 1_000_000);
            assert!(reply.contains(r#""rows":1000000,"#), "{reply}");
        }
    });
    let refusal = upload(&server, 7_000_000);
    assert!(
        refusal.contains(" 413 ") && refusal.contains("--max-memory"),
        "{refusal}"
    );
    assert_eq!(database.count("datasets"), 5);
}
