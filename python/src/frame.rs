//! A data frame, taken through the Arrow C stream interface without a copy.

use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow_ipc::CompressionType;
use arrow_ipc::writer::{IpcWriteOptions, StreamWriter};
use arrow_schema::{ArrowError, SchemaRef};
use causal_bounds_core::{Error, Result};
use causal_bounds_formats::{Limits, ReadOptions, Summary, Table, from_arrow};
use itertools::Itertools;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::detached;

#[pyclass(frozen, from_py_object)]
#[derive(Clone)]
pub struct Frame {
    schema: SchemaRef,
    batches: Vec<RecordBatch>,
}

#[pymethods]
impl Frame {
    /// From what an object's `__arrow_c_stream__` returns.
    #[new]
    fn new(py: Python, capsule: &Bound<PyCapsule>) -> PyResult<Self> {
        let pointer = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: a capsule of this name holds an `ArrowArrayStream`, which its consumer may move out.
        let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.cast().as_ptr()) };
        let reader = RecordBatchStreamReader::try_new(stream);
        detached(py, || {
            let reader = reader.map_err(unreadable)?;
            Ok(Self {
                schema: reader.schema(),
                batches: reader.try_collect().map_err(unreadable)?,
            })
        })
    }

    /// As a compressed Arrow IPC stream, to upload.
    fn to_ipc(&self, py: Python) -> PyResult<Vec<u8>> {
        let write = || {
            let options = IpcWriteOptions::default();
            let options = options.try_with_compression(Some(CompressionType::LZ4_FRAME))?;
            let mut writer = StreamWriter::try_new_with_options(Vec::new(), &self.schema, options)?;
            (self.batches.iter()).try_for_each(|batch| writer.write(batch))?;
            writer.into_inner()
        };
        detached(py, || write().map_err(unreadable))
    }
}

impl Frame {
    /// Types the columns whose names are `wanted`.
    pub fn read(
        &self,
        wanted: impl Fn(&str) -> bool,
        options: &ReadOptions,
    ) -> Result<(Table, Summary)> {
        let fields = self.schema.fields().iter();
        let kept = fields.positions(|field| wanted(field.name())).collect_vec();
        let schema = self.schema.project(&kept).map_err(unreadable)?;
        let batches = self.batches.iter().map(|batch| batch.project(&kept));
        let reader = RecordBatchIterator::new(batches, schema.into());
        from_arrow(reader, options, &Limits::default())
    }
}

fn unreadable(cause: ArrowError) -> Error {
    Error::field("data", format!("it cannot be read as a table: {cause}"))
}
