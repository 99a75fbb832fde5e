//! Any text gives a graph, or an error that names the field.

#![no_main]

use causal_bounds::Error;
use causal_bounds::graph::Graph;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Err(error) = Graph::parse(text, "graph") {
        assert!(matches!(error, Error::Field { .. }), "{error}");
    }
});
