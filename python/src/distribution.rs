//! Queries of a distribution that was learned in this process.

use causal_bounds_core::Result;
use causal_bounds_core::methods::discrete::Distribution;
use causal_bounds_core::report::spreadsheet_safe;
use causal_bounds_core::spec::Assignment;
use pyo3::prelude::*;

use crate::keywords::parse_keyword;
use crate::{detached, to_json};

/// As the service draws them: the same seed gives the same rows only in blocks of the same size.
const CELLS_PER_BLOCK: usize = 1 << 18;

/// A variable's name, its levels as JSON, and each row's place among them as a native `u16`.
type Drawn = (String, String, Vec<u8>);

#[pyfunction]
pub fn probabilities(py: Python, model: &[u8], set: &str, events: &str) -> PyResult<Vec<f64>> {
    detached(py, || {
        let events: Vec<Assignment> = parse_keyword("events", events)?;
        Distribution::from_stored(model)?.probabilities(&parse_keyword("do", set)?, &events)
    })
}

#[pyfunction]
pub fn sample(py: Python, model: &[u8], set: &str, rows: &str, seed: &str) -> PyResult<Vec<Drawn>> {
    let (mut generator, mut columns, mut rows_left) = detached(py, || {
        let model = Distribution::from_stored(model)?;
        let generator =
            model.generator(&parse_keyword("do", set)?, parse_keyword("seed", seed)?)?;
        let columns = (model.variables())
            .map(|(name, levels)| Ok((name.into(), to_json(&levels)?, Vec::new())))
            .collect::<Result<Vec<Drawn>>>()?;
        Ok((generator, columns, parse_keyword::<usize>("rows", rows)?))
    })?;
    while rows_left > 0 {
        let rows = rows_left.min(CELLS_PER_BLOCK / columns.len());
        rows_left -= rows;
        py.detach(|| {
            for ((.., bytes), places) in columns.iter_mut().zip(generator.block(rows)) {
                bytes.extend(places.iter().flat_map(|place| place.to_ne_bytes()));
            }
        });
        py.check_signals()?;
    }
    Ok(columns)
}

/// The label that a cell of the service's CSV stands for.
#[pyfunction]
pub fn label(cell: &str) -> &str {
    let bare = cell.strip_prefix('\'');
    (bare.filter(|bare| spreadsheet_safe(bare) == cell)).unwrap_or(cell)
}
