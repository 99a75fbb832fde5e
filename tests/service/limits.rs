//! Input that is too large, too costly or too slow.

use std::io::Write;
use std::net::Shutdown;

use serde_json::json;

use crate::harness::*;

fn chunk(bytes: &[u8]) -> Vec<u8> {
    [format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat()
}

#[test]
fn a_body_at_the_limit_passes_and_one_byte_more_does_not() {
    let database = Database::new();
    let table = csv(100);
    let server = database.serve(&format!("--max-upload {}", table.len()));
    server.post("/v1/datasets", &table).json(201);
    let longer = [&table[..], b"\n"].concat();
    server
        .post("/v1/datasets", &longer)
        .refused(413, "--max-upload");

    let mut undeclared = server.begin_post("/v1/datasets", "Transfer-Encoding: chunked");
    undeclared.write_all(&chunk(&longer)).unwrap();
    assert!(read_until_closed(undeclared).starts_with("HTTP/1.1 413"));
    let unsent = server.begin_post("/v1/datasets", "Content-Length: 1000000000000");
    assert!(read_until_closed(unsent).starts_with("HTTP/1.1 413"));
    assert_eq!(database.count("datasets"), 1);
}

#[test]
fn endless_bodies_are_refused_in_little_memory() {
    let database = Database::new();
    let server = database.serve("--max-upload 200MiB --client-timeout 1h");
    let before = server.memory("VmHWM");
    let megabyte = chunk(&b"1,2\n".repeat(1 << 18));
    let form = "Content-Type: multipart/form-data; boundary=edge\r\n";
    for (path, headers) in [
        ("/v1/datasets", ""),
        ("/v1/datasets", form),
        ("/v1/jobs", ""),
    ] {
        let mut stream = server.begin_post(path, &format!("{headers}Transfer-Encoding: chunked"));
        // A client that reads only after it has sent everything still gets the refusal.
        (0..250).for_each(|_| stream.write_all(&megabyte).unwrap());
        assert!(read_until_closed(stream).starts_with("HTTP/1.1 4"));
    }
    assert!(server.memory("VmHWM") - before < 50 << 20);
    assert_eq!(database.count("datasets"), 0);
}

#[test]
fn too_many_rows_or_columns_are_refused() {
    let database = Database::new();
    let server = database.serve("--max-rows 100 --max-columns 3");
    server.post("/v1/datasets", csv(100)).json(201);
    server.post("/v1/datasets", csv(101)).refused(413, "rows");
    server
        .post("/v1/datasets", "a,b,c,d\n1,2,3,4\n")
        .refused(413, "columns");
}

#[test]
fn a_truncated_upload_leaves_no_dataset() {
    let database = Database::new();
    let server = database.serve("");
    let mut stream = server.begin_post("/v1/datasets", "Content-Length: 1000");
    stream.write_all(b"a,b\n1,2\n3,4\n").unwrap();
    stream.shutdown(Shutdown::Write).unwrap();
    assert!(!read_until_closed(stream).contains("201"));
    assert_eq!(database.count("datasets"), 0);
}

#[test]
fn stalled_and_trickling_clients_are_closed() {
    let database = Database::new();
    let server = database.serve("--client-timeout 500ms");
    let silent = server.send_raw("");
    let half_a_head = server.send_raw("POST /v1/jobs HTTP/1.1\r\nHo");
    let no_body = server.begin_post("/v1/jobs", "Content-Length: 10");
    let mut trickle = server.begin_post("/v1/datasets", "Content-Length: 100000");
    until("the trickle is cut", || trickle.write_all(b"1").is_err());
    assert_eq!(read_until_closed(silent), "");
    assert!(!read_until_closed(half_a_head).contains("200"));
    assert!(read_until_closed(no_body).starts_with("HTTP/1.1 408"));
}

#[test]
fn a_client_that_never_reads_is_closed() {
    let database = Database::new();
    let server = database.serve("--client-timeout 500ms");
    let many = "GET /openapi.yaml HTTP/1.1\r\nHost: localhost\r\n\r\n".repeat(500);
    let mut stream = server.send_raw(&many);
    until("it is cut", || stream.write_all(b"\r\n").is_err());
}

#[test]
fn huge_requests_are_refused() {
    let database = Database::new();
    let server = database.serve("--max-job-cost 1s");
    let dataset = server.dataset();
    server
        .offer(&endless_job(&dataset))
        .refused(422, "--max-job-cost");

    let mut grid = small_job(&dataset);
    grid["at"] = (0..20_000).map(|x| json!({"x1": x})).collect();
    server.offer(&grid).refused(422, "at");
    let mut product = split_job(&dataset, u32::MAX);
    product["method"]["restarts"] = json!(u32::MAX);
    server.offer(&product).refused(422, "method");
    let mut graph = small_job(&dataset);
    let chain: String = (0..100_000)
        .map(|n| format!("a{n} -> a{};", n + 1))
        .collect();
    graph["design"] = json!({"type": "graph", "graph": chain});
    server.offer(&graph).refused(422, "design.graph");
    let deep = format!(r#"{{"design": {{"a": {}"#, "[".repeat(100_000));
    server
        .post("/v1/jobs", deep)
        .refused(422, "recursion limit");
    server.solve(&small_job(&dataset));
}

#[test]
fn a_full_queue_gives_429_to_its_own_key_only() {
    let database = Database::new();
    let keys = [database.keys("create ann"), database.keys("create bob")];
    let server = database.serve("--workers 0 --max-queue 2");
    let [ann, bob] = keys.map(|key| server.with_key(&key));
    let request = small_job(&ann.dataset());
    let keyed = ann.with("idempotency-key", "first");
    let first = keyed.submit(&request);
    ann.submit(&request);

    let refusal = ann.offer(&request);
    refusal.refused(429, "--max-queue");
    assert!(refusal.headers.contains_key("retry-after"));
    assert_eq!(keyed.submit(&request), first);
    bob.submit(&small_job(&bob.dataset()));
    ann.cancel(&first);
    ann.submit(&request);
}

#[test]
fn pages_are_bounded_in_bytes_and_miss_nothing() {
    let database = Database::new();
    let server = database.serve("");
    let request = small_job(&server.dataset());
    let mut jobs = Vec::from_iter((0..5).map(|_| id(&server.wait(&server.submit(&request)))));
    jobs.reverse();
    let large = json!({"padding": "x".repeat(3 << 20)});
    (database.session()).run(&format!("UPDATE jobs SET outcome = '{large}'"));

    let (mut pages, mut path) = (Vec::new(), Some("/v1/jobs?limit=200".to_owned()));
    while let Some(page) = path.map(|path| server.get(&path).json(200)) {
        pages.push(Vec::from_iter(
            page["items"].as_array().unwrap().iter().map(id),
        ));
        path = (page["next"].as_str()).map(|next| format!("/v1/jobs?limit=200&after={next}"));
    }
    assert_eq!(pages, Vec::from_iter(jobs.chunks(2)));
}
