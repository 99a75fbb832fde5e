//! Keys, hosts and origins.

use serde_json::json;

use crate::harness::*;

#[test]
fn without_keys_a_foreign_host_or_origin_is_refused() {
    let database = Database::new();
    let server = database.serve("");
    for (header, value) in [
        ("host", "rebound.example"),
        ("host", "localhost.example:8080"),
        ("origin", "https://other.example"),
        ("origin", "http://localhost:1"),
        ("origin", "null"),
    ] {
        let stranger = server.with(header, value);
        assert_eq!(
            stranger.post("/v1/datasets", "a,b\n1,2\n").status,
            403,
            "{value}"
        );
        let reply = stranger.get("/v1/jobs");
        assert_eq!(reply.status, 403);
        assert!(!reply.headers.contains_key("access-control-allow-origin"));
    }
    assert_eq!(database.count("datasets"), 0);
    server.with("origin", &server.url).dataset();
    server.with("host", "[::1]:8080").dataset();
    server.with("host", "LOCALHOST").dataset();
}

#[test]
fn an_allowed_origin_passes_cors() {
    let database = Database::new();
    let key = database.keys("create app");
    let server = database.serve("--allow-origin https://App.example/");
    let page = server.with("origin", "https://app.example");
    let preflight = page
        .with("access-control-request-method", "POST")
        .call("OPTIONS", "/v1/jobs");
    for (reply, status) in [
        (preflight, 200),
        (page.get("/v1/jobs"), 401),
        (page.with_key(&key).get("/v1/jobs"), 200),
    ] {
        assert_eq!(reply.status, status);
        assert_eq!(
            reply.headers["access-control-allow-origin"],
            "https://app.example"
        );
    }
    let stranger = server
        .with("origin", "https://other.example")
        .with_key(&key);
    stranger.get("/v1/jobs").refused(403, "--allow-origin");
}

#[test]
fn an_open_address_without_keys_does_not_start() {
    let output = Database::new().run("serve --listen 0.0.0.0:0");
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("keys create"));
}

#[test]
fn a_key_sees_only_its_own() {
    let database = Database::new();
    let keys = [database.keys("create ann"), database.keys("create bob")];
    let server = database.serve("");
    let [ann, bob] = keys.map(|key| server.with_key(&key).with("idempotency-key", "same"));
    let dataset = ann.dataset();
    let job = ann.submit(&small_job(&dataset));
    ann.result(&job);

    for (method, path) in [
        ("GET", format!("/v1/datasets/{dataset}")),
        ("DELETE", format!("/v1/datasets/{dataset}")),
        ("GET", format!("/v1/jobs/{job}")),
        ("GET", format!("/v1/jobs/{job}/events")),
        ("GET", format!("/v1/jobs/{job}/result.csv")),
        ("GET", format!("/v1/jobs/{job}/plot.svg")),
        ("POST", format!("/v1/jobs/{job}/cancel")),
        ("DELETE", format!("/v1/jobs/{job}")),
    ] {
        bob.call(method, &path).refused(404, "with this id");
        server.call(method, &path).refused(401, "Bearer");
        server
            .with_key("cb_0")
            .call(method, &path)
            .refused(401, "unknown");
    }
    bob.offer(&small_job(&dataset)).refused(422, "dataset");
    assert!(bob.ids("/v1/jobs").is_empty() && bob.ids("/v1/datasets").is_empty());
    assert_ne!(bob.submit(&small_job(&bob.dataset())), job);
    assert_eq!(
        ann.with("host", "behind.proxy.example").ids("/v1/jobs"),
        [job]
    );
    for open in ["/", "/healthz", "/readyz", "/metrics", "/openapi.yaml"] {
        assert_eq!(server.get(open).status, 200, "{open}");
    }
}

#[test]
fn keys_are_made_rotated_and_revoked_while_the_service_runs() {
    let database = Database::new();
    let server = database.serve("");
    let refuses = |client: &Client| until("it is refused", || client.get("/v1/jobs").status == 401);
    server.dataset();
    let old = server.with_key(&database.keys("create ann"));
    let dataset = old.dataset();
    refuses(&server);

    let new = server.with_key(&database.keys("rotate ann"));
    assert_eq!(new.ids("/v1/datasets"), [dataset]);
    refuses(&old);
    database.keys("revoke ann");
    refuses(&new);
    assert_eq!(
        server.get("/v1/jobs").status,
        401,
        "revoking the last key opens nothing"
    );
    assert!(database.keys("list").ends_with("revoked"));
    assert!(!database.run("keys create ann").status.success());
}

#[test]
fn no_key_password_or_row_reaches_the_log() {
    let database = Database::new();
    let key = database.keys("create ann");
    assert_eq!(
        database.count(&format!("api_keys WHERE hash LIKE '%{}%'", &key[3..])),
        0
    );
    let mut server = database.serve("");
    let ann = server.with_key(&key);
    ann.post("/v1/datasets", "a,b\n1,2\n1,2,private\n")
        .refused(422, "line 3");
    let dataset = id(&ann
        .post("/v1/datasets", "z1,x1,y\n1,2,private\n3,4,5\n")
        .json(201));
    let mut job = small_job(&dataset);
    job["at"] = json!([{"x1": "private"}]);
    assert_eq!(ann.offer(&job).status, 422);
    ann.get(&format!("/v1/jobs/{key}?key={key}"));
    server.terminate();
    assert!(!server.log().contains("private") && !server.log().contains(&key));

    let folder = database.folder().display();
    for url in [
        format!("postgres://ann:private@localhost/x?host={folder}"),
        "other://ann:private@x".into(),
    ] {
        for words in ["serve", "serve --help"] {
            let output = Process::command(&url, words).output().unwrap();
            assert!(!format!("{output:?}").contains("private"), "{output:?}");
        }
    }
}

#[test]
fn a_forwarded_prefix_goes_before_a_location_only_if_it_is_a_plain_path() {
    let database = Database::new();
    let server = database.serve("");
    for (prefix, start) in [
        ("/team/bounds/", "/team/bounds/v1/datasets/"),
        ("/", "/v1/datasets/"),
        ("//other.example", "/v1/datasets/"),
        ("/\\other.example", "/v1/datasets/"),
        ("https://other.example", "/v1/datasets/"),
    ] {
        let reply = (server.with("x-forwarded-prefix", prefix)).post("/v1/datasets", "a,b\n1,2\n");
        assert!(
            reply.headers["location"]
                .to_str()
                .unwrap()
                .starts_with(start),
            "{prefix}"
        );
    }
}
