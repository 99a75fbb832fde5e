//! `openapi.yaml`, and the shape of errors.

use causal_bounds::api::openapi_yaml;

use crate::harness::*;

#[test]
fn openapi_yaml_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/openapi.yaml");
    assert!(
        std::fs::read_to_string(path).unwrap() == openapi_yaml(),
        "run: cargo run -- openapi > openapi.yaml"
    );
}

#[test]
fn every_reference_in_the_description_resolves() {
    for reference in openapi_yaml().split("#/components/schemas/").skip(1) {
        let name = reference.split('\'').next().unwrap();
        assert!(
            openapi_yaml().contains(&format!("\n    {name}:\n")),
            "{name}"
        );
    }
}

#[test]
fn every_refusal_is_a_problem() {
    let database = Database::new();
    let server = database.serve("");
    assert_eq!(server.get("/openapi.yaml").text, openapi_yaml());
    server.get("/v1/nothing").refused(404, "no such route");
    let wrong_method = server.call("DELETE", "/v1/jobs");
    wrong_method.refused(405, "Allow");
    assert!(wrong_method.headers.contains_key("allow"));
    server.get("/v1/jobs?colour=red").refused(400, "colour");
    server.get("/v1/jobs?limit=0").refused(422, "limit");
    server.get("/v1/datasets?after=%00").refused(422, "after");
    server.get("/v1/jobs/%00").refused(404, "no job");
    server
        .get("/v1/datasets/x'%20OR%201=1")
        .refused(404, "no dataset");
    server.post("/v1/jobs", "{").refused(422, "line 1");
}
