//! Arrow record batches, from memory or from a file.

mod cells;
pub mod ipc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatchReader};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, Fields, TimeUnit};
use rayon::prelude::*;

use super::unreadable;
use crate::budget::Budget;
use crate::grid::Grid;
use crate::{ReadOptions, quoted};
use causal_bounds_core::Result;
use cells::Cells;

/// The budget is consulted after about so many cells.
const STEP_CELLS: usize = 1 << 20;

pub fn read<'a>(
    batches: impl RecordBatchReader,
    options: &'a ReadOptions,
    budget: &'a Budget,
) -> Result<Grid<'a>> {
    let mut grid = Grid::new("row", options, budget);
    let schema = batches.schema();
    for (name, kind) in leaves(schema.fields(), budget)? {
        if cells::can_read(kind) {
            add_column(&mut grid, &name, Some(kind))?;
        } else {
            grid.leave_out(&name, contents(kind))?;
        }
    }
    for batch in batches {
        let batch = batch.map_err(unreadable)?;
        grid.expect_rows(grid.body.rows.saturating_add(batch.num_rows()))?;
        let mut columns = Vec::new();
        for array in batch.columns() {
            flatten(array, None, &mut columns);
        }
        if columns.len() != grid.body.drafts.len() {
            return Err(unreadable("a batch does not have the schema's columns"));
        }
        let step = STEP_CELLS.div_ceil(columns.len().max(1));
        for first in (0..batch.num_rows()).step_by(step) {
            let rows = first..batch.num_rows().min(first + step);
            let text = |cells: &Cells| cells.text_bytes(rows.clone());
            let text = columns.par_iter().map(text).sum();
            budget.count_text(text)?;
            budget.buffer(text)?;
            let pairs = columns.par_iter().zip(&mut grid.body.drafts);
            pairs.for_each(|(cells, draft)| cells.push_to(rows.clone(), draft));
            grid.body.rows += rows.len();
            grid.check_size()?;
        }
    }
    Ok(grid)
}

/// The name and type of each column, with a struct's fields as `parent.field`.
pub fn leaves<'a>(fields: &'a Fields, budget: &Budget) -> Result<Vec<(String, &'a DataType)>> {
    let mut found = Vec::new();
    for field in fields {
        let name = field.name();
        match field.data_type() {
            DataType::Struct(inner) => {
                let inner = leaves(inner, budget)?;
                let bytes = (name.len() * inner.len()) as u64;
                budget.count_text(bytes)?;
                budget.hold(2 * bytes)?;
                let named = |(leaf, kind)| (format!("{name}.{leaf}"), kind);
                found.extend(inner.into_iter().map(named));
            }
            kind => found.push((name.clone(), kind)),
        }
    }
    Ok(found)
}

/// Adds a column, with what its Arrow type says beyond its values.
pub fn add_column(grid: &mut Grid, name: &str, kind: Option<&DataType>) -> Result<()> {
    let draft = grid.add_column(name)?;
    match kind {
        Some(DataType::Dictionary(_, values)) if **values != DataType::Boolean => {
            draft.mark_categorical();
        }
        Some(DataType::Duration(unit)) => {
            let unit = match unit {
                TimeUnit::Second => "seconds",
                TimeUnit::Millisecond => "milliseconds",
                TimeUnit::Microsecond => "microseconds",
                TimeUnit::Nanosecond => "nanoseconds",
            };
            let name = quoted(name);
            (grid.notes).push(format!("Column {name} holds durations, in {unit}."));
        }
        _ => {}
    }
    Ok(())
}

fn contents(kind: &DataType) -> &'static str {
    match kind {
        DataType::Interval(_) => "intervals",
        _ if kind.is_list() => "lists",
        _ => "nested values",
    }
}

/// The readable [`leaves`] of an array. A field of an absent struct is missing, whatever it stores.
fn flatten<'a>(array: &'a dyn Array, absent: Option<&NullBuffer>, columns: &mut Vec<Cells<'a>>) {
    if let Some(parent) = array.as_struct_opt() {
        let absent = NullBuffer::union(absent, parent.nulls());
        for field in parent.columns() {
            flatten(field, absent.as_ref(), columns);
        }
    } else if cells::can_read(array.data_type()) {
        columns.push(Cells::of(array, absent));
    }
}
