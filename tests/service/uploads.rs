//! Uploads that are parsed and written while they arrive.

use std::io::Write;
use std::net::Shutdown;

use crate::harness::*;

/// Enough for several transactions.
const ROWS: usize = 300_000;

#[test]
fn every_way_in_gives_the_same_result() {
    let database = Database::new();
    let server = database.serve("");
    let table = csv(ROWS);
    let head = b"--edge\r\nContent-Disposition: form-data; name=\"file\"\r\n\r\n";
    let form = [&head[..], &table, b"\r\n--edge--\r\n"].concat();
    let browser = server.with("content-type", "multipart/form-data; boundary=edge");
    let mut datasets = vec![
        server.post("/v1/datasets", &table).json(201),
        browser.post("/v1/datasets", form).json(201),
    ];
    // Stalled clients take every turn at streaming, so that the next upload goes through a file.
    let stall = |_| {
        let mut stream = server.begin_post("/v1/datasets", "Content-Length: 1000000");
        stream.write_all(&table[..10_000]).unwrap();
        stream
    };
    let _stalled: Vec<_> = (0..8).map(stall).collect();
    pause(100);
    datasets.push(server.post("/v1/datasets", &table).json(201));

    let meant = server.solve(&small_job(&id(&datasets[0])));
    assert_eq!(meant["rows_used"], ROWS);
    for dataset in &datasets[1..] {
        assert_eq!(dataset["columns"], datasets[0]["columns"]);
        assert_eq!(server.solve(&small_job(&id(dataset))), meant);
    }
}

#[test]
fn an_upload_that_fails_late_leaves_nothing() {
    let database = Database::new();
    let server = database.serve("");
    let table = csv(ROWS);
    let ragged = [&table[..], b"1,2\n", &table].concat();
    let line = format!("line {}", ROWS + 2);
    server.post("/v1/datasets", ragged).refused(422, &line);

    let length = format!("Content-Length: {}", table.len() + 1);
    let mut stream = server.begin_post("/v1/datasets", &length);
    stream.write_all(&table).unwrap();
    until("a part is stored", || database.count("blobs") > 0);
    assert!(server.ids("/v1/datasets").is_empty());
    stream.shutdown(Shutdown::Write).unwrap();
    assert!(!read_until_closed(stream).contains(" 201 "));
    until("it is gone", || database.count("datasets") == 0);
    assert_eq!(database.count("blobs"), 0);
}
