//! Uploading, listing and deleting datasets.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::harness::*;

fn form(field: &str, content: &str) -> String {
    format!(
        "--edge\r\nContent-Disposition: form-data; name=\"{field}\"; filename=\"a.csv\"\r\n\r\n{content}\r\n"
    )
}

#[test]
fn a_body_and_a_form_give_the_same_dataset() {
    let database = Database::new();
    let server = database.serve("");
    let table = "a,b'; --\n1,x\n,y\n3,x\n";
    let created = server.post("/v1/datasets", table);
    let plain = created.json(201);
    assert_eq!(plain["rows"], 3);
    assert_eq!(plain["columns"][0]["missing"], 1);
    assert_eq!(plain["columns"][1]["name"], "b'; --");
    assert_eq!(plain["columns"][1]["type"], "categorical");
    assert_eq!(
        server
            .get(created.headers["location"].to_str().unwrap())
            .json(200),
        plain
    );

    let browser = server.with("content-type", "multipart/form-data; boundary=edge");
    let send = |fields: String| browser.post("/v1/datasets", fields + "--edge--\r\n");
    assert_eq!(
        send(form("file", table)).json(201)["columns"],
        plain["columns"]
    );
    let listed = server.get("/v1/datasets").json(200);
    assert_eq!(listed["items"][0]["name"], "a.csv");
    send(form("data", table)).refused(422, "`file`");
    send(form("file", table) + &form("sheet", "2")).refused(422, "query string");
    browser
        .post("/v1/datasets", form("file", table))
        .refused(400, "multipart");
    assert_eq!(server.ids("/v1/datasets").len(), 2);
}

#[test]
fn a_bad_file_names_its_line_and_stores_nothing() {
    let database = Database::new();
    let server = database.serve("");
    server.post("/v1/datasets", "").refused(422, "empty");
    server
        .post("/v1/datasets", "a,b\n1,2\n1,2,3\n")
        .refused(422, "line 3");
    assert_eq!(database.count("datasets"), 0);
}

#[test]
fn a_dataset_goes_only_when_no_job_needs_it_and_results_stay() {
    let database = Database::new();
    let server = database.serve("--workers 0");
    let dataset = server.dataset();
    let path = format!("/v1/datasets/{dataset}");
    let job = server.submit(&small_job(&dataset));
    server.call("DELETE", &path).refused(409, "unfinished job");

    let _worker = database.worker("");
    let result = server.result(&job);
    assert_eq!(server.call("DELETE", &path).status, 204);
    server.call("DELETE", &path).refused(404, "no dataset");
    server.offer(&small_job(&dataset)).refused(422, "dataset");
    assert_eq!(server.result(&job), result);
    assert_eq!(database.count("blobs"), 0);
}

#[test]
fn deleting_during_a_submission_gives_a_refusal_or_a_whole_job() {
    let database = Database::new();
    let (first, second) = (database.serve(""), database.serve(""));
    for round in 0..30 {
        let dataset = first.dataset();
        let replies = together(2, |who| match who {
            0 => first.offer(&small_job(&dataset)),
            _ => {
                std::thread::sleep(std::time::Duration::from_micros(100 * round));
                second.call("DELETE", &format!("/v1/datasets/{dataset}"))
            }
        });
        match (replies[0].status, replies[1].status) {
            (202, 204 | 409) => drop(first.result(&id(&replies[0].json(202)))),
            (422, 204) => {}
            _ => panic!("{replies:?}"),
        }
    }
}

#[test]
fn paging_during_inserts_misses_and_repeats_nothing() {
    let database = Database::new();
    let server = database.serve("--workers 0");
    let dataset = server.dataset();
    let add_job = || server.submit(&small_job(&dataset));
    let add_dataset = || id(&server.post("/v1/datasets", "a,b\n1,2\n").json(201));
    let lists: [(&str, &(dyn Fn() -> String + Sync)); 2] =
        [("jobs", &add_job), ("datasets", &add_dataset)];
    for (list, add) in lists {
        let before: Vec<String> = (0..25).map(|_| add()).collect();
        let finished = AtomicBool::new(false);
        let seen = together(2, |who| {
            let (mut seen, mut after) = (Vec::new(), String::new());
            while !finished.load(Relaxed) && seen.len() < 500 {
                if who == 1 {
                    seen.push(add());
                    continue;
                }
                let page = server.get(&format!("/v1/{list}?limit=3{after}")).json(200);
                seen.extend(page["items"].as_array().unwrap().iter().map(id));
                match page["next"].as_str() {
                    Some(next) => after = format!("&after={next}"),
                    None => finished.store(true, Relaxed),
                }
            }
            seen
        });
        let distinct: HashSet<_> = seen[0].iter().collect();
        assert_eq!(distinct.len(), seen[0].len());
        assert!(before.iter().all(|id| distinct.contains(id)));
    }
}
