//! The compiled half of the Python package. Requests and results cross as JSON, and frames as Arrow.

mod distribution;
mod frame;
mod job;
mod keywords;
mod views;

use causal_bounds_core::Error;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

pyo3::import_exception!(causal_bounds._errors, InputError);

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::distribution::{label, probabilities, sample};
    #[pymodule_export]
    use super::frame::Frame;
    #[pymodule_export]
    use super::job::Job;
    #[pymodule_export]
    use super::keywords::{intervention, read_options, request};
    #[pymodule_export]
    use super::views::{identify, plot, reading, text};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

/// Does some work while other Python threads run, and raises its error.
fn detached<T: Send>(
    py: Python,
    work: impl FnOnce() -> causal_bounds_core::Result<T> + Send,
) -> PyResult<T> {
    py.detach(work).map_err(|error| match error {
        Error::Stopped | Error::Internal(_) => PyRuntimeError::new_err(error.to_string()),
        _ => InputError::new_err(error.to_string()),
    })
}

fn to_json(value: &impl serde::Serialize) -> causal_bounds_core::Result<String> {
    serde_json::to_string(value).map_err(Error::internal)
}
