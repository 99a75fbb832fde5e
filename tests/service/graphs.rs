//! The routes and the command, through a real process.

use serde_json::json;

use crate::harness::{Database, id};

#[test]
fn a_learned_distribution_is_evaluated_and_sampled() {
    let database = Database::sqlite();
    let server = database.serve("");
    let file =
        "X,=Y,n\ndrug,\"ill, badly\",19\ndrug,=well,79\nnone,\"ill, badly\",59\nnone,=well,39\n";
    let dataset = id(&server.post("/v1/datasets", file).json(201));
    let mut request = json!({
        "dataset": dataset, "design": {"type": "graph", "graph": "X -> \"=Y\""},
        "treatments": ["X"], "count": "n", "estimand": {"type": "distribution"},
    });
    let job = server.submit(&request);
    server.result(&job);
    let ask = |job: &str, route: &str, body: serde_json::Value| {
        server.post(&format!("/v1/jobs/{job}/{route}"), body.to_string())
    };
    let events = json!({"do": {"X": "drug"}, "events": [{"=Y": "=well"}, {}]});
    let answer = ask(&job, "probabilities", events.clone()).json(200);
    assert_eq!(answer, json!({"probabilities": [0.8, 1.0]}));

    let draws = |rows: u64, seed: u64| json!({"do": {"X": "drug"}, "rows": rows, "seed": seed});
    let sample = |rows, seed| ask(&job, "samples", draws(rows, seed)).text;
    let text = sample(300_000, 1);
    let count = |cell| text.lines().filter(|line| *line == cell).count();
    assert!(text.starts_with("'=Y\n") && count("'=well").abs_diff(240_000) < 1000);
    assert_eq!(count("'=well") + count("\"ill, badly\""), 300_000);
    assert!(sample(100, 1) == sample(100, 1) && sample(100, 1) != sample(100, 2));
    assert_eq!(sample(0, 1), "'=Y\n");
    ask(&job, "samples", draws(10_000_001, 0)).refused(422, "rows");
    ask(&job, "samples", json!({"do": {"X": "tea"}, "rows": 1})).refused(422, "do.X");

    request["estimand"] = json!({"type": "probability", "value": "=well"});
    request["outcome"] = json!("=Y");
    let other = server.submit(&request);
    server.result(&other);
    ask(&other, "probabilities", events).refused(409, "distribution");
}

#[test]
fn the_route_and_the_command_identify_alike() {
    let database = Database::sqlite();
    let server = database.serve("");
    let ask = |graph: &str| {
        let question = json!({"graph": graph, "treatments": ["X"], "outcomes": ["Y"]});
        server.post("/v1/identify", question.to_string())
    };
    let graph = "X->M->Y;X<->Y";
    let verdict = ask(graph).json(200);
    let printed = |flag| {
        database
            .run(&format!("identify {graph} -x X -y Y {flag}"))
            .stdout
    };
    let object: serde_json::Value = serde_json::from_slice(&printed("--json")).unwrap();
    assert_eq!(object, verdict);
    let text = String::from_utf8(printed("")).unwrap();
    assert!(text.contains(verdict["formula"].as_str().unwrap()));
    ask("X -> Y -> X").refused(422, "cycle");
}
