//! The core's words and pictures, for a result from this process or from a service.

use causal_bounds_core::report;
use pyo3::prelude::*;

use crate::keywords::{parse, question};
use crate::{detached, to_json};

#[pyfunction]
pub fn reading(py: Python, request: &str, result: &str) -> PyResult<String> {
    detached(py, || {
        Ok(report::reading(&parse(request)?, &parse(result)?))
    })
}

#[pyfunction]
pub fn text(py: Python, request: &str, result: &str) -> PyResult<String> {
    detached(py, || {
        Ok(report::to_text(&parse(request)?, &parse(result)?))
    })
}

#[pyfunction]
pub fn plot(py: Python, request: &str, result: &str, options: &str) -> PyResult<String> {
    detached(py, || {
        report::plot(&parse(request)?, &parse(result)?, &parse(options)?)
    })
}

#[pyfunction]
pub fn identify(py: Python, keywords: &str) -> PyResult<String> {
    detached(py, || to_json(&question(keywords)?.answer()?))
}
