//! What needs libtorch is refused in plain words, naming the field that asked for it.

use causal_bounds_core::simulate::Scenario;
use causal_bounds_core::{Error, bounds};
use serde_json::json;

#[test]
fn searches_and_flows_are_refused() {
    let scenario = Scenario::named("iv-lin-1d-weak-add").unwrap();
    let table = scenario.sample(300, 0);
    bounds(&scenario.request(), &table).unwrap();
    let graph =
        json!({"type": "graph", "graph": "z1 -> x1; x1 -> y; x1 <-> y; z1 <-> y; z1 <-> x1"});
    let generative = json!({"type": "generative"});
    for (change, meant) in [
        (json!({"method": {"type": "neural"}}), "method.type"),
        (
            json!({"method": generative, "design": graph}),
            "method.type",
        ),
        (
            json!({"method": {"type": "convex", "first_stage": "flow"}}),
            "method.first_stage",
        ),
    ] {
        let mut request = json!(scenario.request());
        (request.as_object_mut().unwrap()).extend(change.as_object().unwrap().clone());
        match bounds(&serde_json::from_value(request).unwrap(), &table) {
            Err(Error::Field { field, message }) => {
                assert_eq!(field, meant, "{message}");
                assert!(message.contains("needs libtorch"), "{message}");
            }
            other => panic!("{change} gave {other:?}"),
        }
    }
}
