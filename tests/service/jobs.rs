//! A job's life as one client sees it.

use std::io::{Seek, Write};

use causal_bounds::control::Control;
use causal_bounds::{analysis, table};
use serde_json::{Value, json};

use crate::harness::*;

fn by_library(csv: &[u8], job: &Value) -> Value {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(csv).unwrap();
    file.rewind().unwrap();
    let (table, summary) = table::read(file, &Default::default(), &Default::default()).unwrap();
    let request = serde_json::from_value(job.clone()).unwrap();
    json!(analysis::run(&request, &table, &summary, &Control::default()).unwrap())
}

#[test]
fn a_job_gives_the_librarys_numbers_from_columns_of_many_chunks() {
    let database = Database::new();
    let server = database.serve("");
    let table = csv(200_000);
    let request = small_job(&id(&server.post("/v1/datasets", &table).json(201)));
    let accepted = server.offer(&request);
    let job = accepted.json(202);
    assert_eq!(
        accepted.headers["location"],
        format!("/v1/jobs/{}", id(&job))
    );
    assert_eq!(
        (&job["status"], &job["result"]),
        (&json!("queued"), &Value::Null)
    );

    let job = server.wait(&id(&job));
    assert_eq!(job["result"], by_library(&table, &request));
    assert_eq!(
        job["progress"],
        json!({"done": 1, "total": 1, "fraction": 1.0})
    );
    assert_eq!(job["request"]["outcome"], "y");
}

#[test]
fn a_split_job_gives_the_librarys_numbers_on_any_number_of_workers() {
    let database = Database::new();
    let server = database.serve("--workers 0");
    let _workers = [
        database.worker("--workers 1"),
        database.worker("--workers 2"),
    ];
    let request = split_job(&server.dataset(), 5);
    let job = server.wait(&server.submit(&request));
    assert_eq!(job["result"], by_library(&csv(300), &request));
    assert!(job["progress"]["total"].as_i64() > Some(2), "{job}");
    assert_eq!(job["progress"]["done"], job["progress"]["total"]);
    assert_eq!(
        database.count(&format!("blobs WHERE parent = '{}'", id(&job))),
        0
    );
}

#[test]
fn what_is_known_to_be_wrong_is_refused_at_once() {
    let database = Database::new();
    let server = database.serve("");
    let dataset = server.dataset();
    for (field, value, words) in [
        ("outcome", json!("yy"), "`y`"),
        ("confidence", json!("high"), "confidence"),
        ("treatment", json!(["x1"]), "unknown field"),
        ("dataset", json!(""), "/v1/datasets"),
        ("dataset", json!("\0"), "/v1/datasets"),
    ] {
        let mut job = small_job(&dataset);
        job[field] = value;
        let reply = server.offer(&job);
        reply.refused(422, words);
        assert_eq!(reply.json(422)["field"], field);
    }
    assert_eq!(database.count("jobs"), 0);
}

#[test]
fn a_fault_found_in_the_rows_fails_the_job_with_a_problem() {
    let database = Database::new();
    let server = database.serve("");
    let row = |n| {
        if n % 2 == 0 {
            format!("{n},,{n}.5\n")
        } else {
            format!("{n},{n}.25,\n")
        }
    };
    let no_whole_row = "z1,x1,y\n".to_owned() + &(0..100).map(row).collect::<String>();
    let dataset = id(&server.post("/v1/datasets", no_whole_row).json(201));
    let job = server.wait(&server.submit(&small_job(&dataset)));
    assert_eq!(job["status"], "failed");
    assert_eq!(job["error"]["status"], 422, "{job}");
    assert!(job["result"].is_null());
    assert_eq!(server.ids("/v1/jobs?status=failed"), [id(&job)]);
    assert!(server.ids("/v1/jobs?status=queued").is_empty());
}

#[test]
fn fifty_posts_with_one_idempotency_key_make_one_job() {
    let database = Database::new();
    let servers = [database.serve("--workers 0"), database.serve("--workers 0")];
    let mut request = small_job(&servers[0].dataset());
    let keyed = |who: usize| servers[who % 2].with("idempotency-key", "once");
    let ids = together(50, |who| keyed(who).submit(&request));
    assert!(ids.iter().all(|id| *id == ids[0]));
    assert_eq!((database.count("jobs"), database.count("tasks")), (1, 1));

    request["confidence"] = json!(0.95);
    assert_eq!(
        keyed(0).submit(&request),
        ids[0],
        "a default spelled out is the same request"
    );
    request["seed"] = json!(1);
    keyed(0).offer(&request).refused(422, "different request");
}

#[test]
fn waiting_and_events_follow_a_job_in_another_process() {
    let database = Database::new();
    let server = database.serve("--workers 0");
    let job = server.submit(&split_job(&server.dataset(), 5));
    let poll = |query| server.get(&format!("/v1/jobs/{job}?{query}"));
    assert_eq!(poll("wait=0.1").json(200)["status"], "queued");
    poll("wait=-1").refused(422, "wait");

    let stream = server.send_raw(&format!(
        "GET /v1/jobs/{job}/events HTTP/1.0\r\nHost: localhost\r\n\r\n"
    ));
    stream.peek(&mut [0]).unwrap();
    let _worker = database.worker("");
    let ended = poll("wait=1e300").json(200);
    assert_eq!(ended["status"], "succeeded");

    let text = read_until_closed(stream);
    let data = text.lines().filter_map(|line| line.strip_prefix("data: "));
    let events: Vec<Value> = data
        .map(|data| serde_json::from_str(data).unwrap())
        .collect();
    assert_eq!(events[0]["status"], "queued");
    assert_eq!(events.last(), Some(&ended));
    assert_eq!(text.matches("event: done").count(), 1);
}
