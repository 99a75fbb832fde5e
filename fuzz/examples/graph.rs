//! Any text gives a graph in topological order, or an error that names the field.

#![no_main]

use causal_bounds_core::Error;
use causal_bounds_core::graph::Graph;

libfuzzer_sys::fuzz_target!(|text: &str| {
    match Graph::parse(text, "graph") {
        Ok(graph) => assert!(graph.directed_edges().all(|(cause, effect)| cause < effect)),
        Err(error) => assert!(matches!(error, Error::Field { .. }), "{error}"),
    }
});
