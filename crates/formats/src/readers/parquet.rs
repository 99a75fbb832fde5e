//! Parquet, a column at a time.

use std::fs::File;

use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType, Decimal};
use parquet::errors::Result as ParquetResult;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::schema::types::ColumnDescPtr;

use super::unreadable;
use crate::draft::Draft;
use crate::grid::Grid;
use crate::{Limits, ReadOptions, quoted};
use causal_bounds_core::Result;

const BATCH_ROWS: usize = 8192;

pub fn read<'a>(file: File, options: &'a ReadOptions, limits: &'a Limits) -> Result<Grid<'a>> {
    let reader = SerializedFileReader::new(file).map_err(unreadable)?;
    let groups = reader.metadata().row_groups();
    let columns = reader.metadata().file_metadata().schema_descr().columns();
    let rows = groups
        .iter()
        .map(|group| group.num_rows() as usize)
        .fold(0, usize::saturating_add);
    limits.check_shape(rows, columns.len())?;
    let chunks = groups.iter().flat_map(|group| group.columns());
    limits.check_bytes(
        chunks
            .map(|chunk| chunk.uncompressed_size() as u64)
            .fold(0, u64::saturating_add),
    )?;

    let mut grid = Grid::new("row", options, limits);
    let mut flat = Vec::new();
    for (index, column) in columns.iter().enumerate() {
        let name = column.path().string();
        if column.max_rep_level() > 0 {
            grid.notes.push(format!(
                "Column {} holds lists, and was left out.",
                quoted(&name)
            ));
        } else {
            grid.add_column(&name)?;
            flat.push((index, column));
        }
    }
    for (number, group) in groups.iter().enumerate() {
        let reader = reader.get_row_group(number).map_err(unreadable)?;
        grid.body.rows += group.num_rows() as usize;
        for (draft, &(index, column)) in grid.body.drafts.iter_mut().zip(&flat) {
            let chunk = Chunk {
                draft,
                column,
                end: grid.body.rows,
            };
            reader
                .get_column_reader(index)
                .and_then(|cells| chunk.read(cells))
                .map_err(unreadable)?;
        }
    }
    Ok(grid)
}

/// One column of one row group, to be read until its draft has `end` rows.
struct Chunk<'a> {
    draft: &'a mut Draft,
    column: &'a ColumnDescPtr,
    end: usize,
}

impl Chunk<'_> {
    fn read(self, cells: ColumnReader) -> ParquetResult<()> {
        use ColumnReader::*;
        let column = self.column;
        match cells {
            BoolColumnReader(cells) => self.fill(cells, |x| Ok(Field::Bool(x))),
            Int32ColumnReader(cells) => self.fill(cells, |x| Ok(Field::convert_int32(column, x))),
            Int64ColumnReader(cells) => self.fill(cells, |x| Ok(Field::convert_int64(column, x))),
            Int96ColumnReader(cells) => self.fill(cells, |x| Ok(Field::convert_int96(column, x))),
            FloatColumnReader(cells) => self.fill(cells, |x| Ok(Field::Float(x))),
            DoubleColumnReader(cells) => self.fill(cells, |x| Ok(Field::Double(x))),
            ByteArrayColumnReader(cells) => {
                self.fill(cells, |x| Field::convert_byte_array(column, x))
            }
            FixedLenByteArrayColumnReader(cells) => self.fill(cells, |x| {
                Field::convert_byte_array(column, ByteArray::from(x))
            }),
        }
    }

    fn fill<T: DataType>(
        self,
        mut cells: ColumnReaderImpl<T>,
        field: impl Fn(T::T) -> ParquetResult<Field>,
    ) -> ParquetResult<()> {
        let present = self.column.max_def_level();
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        while self.draft.len() < self.end {
            let wanted = BATCH_ROWS.min(self.end - self.draft.len());
            let (rows, ..) = cells.read_records(wanted, Some(&mut levels), None, &mut values)?;
            if rows == 0 {
                return Err(parquet::errors::ParquetError::EOF(
                    "a column ends early".into(),
                ));
            }
            // A column that allows no nulls stores no levels.
            levels.resize(rows, present);
            let mut values = values.drain(..);
            for level in levels.drain(..) {
                match (level == present).then(|| values.next()).flatten() {
                    Some(value) => push(self.draft, field(value)?),
                    None => self.draft.push_empty(),
                }
            }
        }
        Ok(())
    }
}

fn push(draft: &mut Draft, field: Field) {
    match field {
        Field::Bool(x) => draft.push_number(x.into()),
        Field::Byte(x) => draft.push_number(x.into()),
        Field::Short(x) => draft.push_number(x.into()),
        Field::Int(x) => draft.push_number(x.into()),
        Field::Long(x) => draft.push_whole(x.into()),
        Field::ULong(x) => draft.push_whole(x.into()),
        Field::Float16(x) => draft.push_single(x.into()),
        Field::Float(x) => draft.push_single(x),
        Field::Double(x) => draft.push_number(x),
        Field::Decimal(x) => draft.push_number(decimal(&x)),
        Field::Str(text) => draft.push_text(text.as_bytes()),
        Field::Bytes(ref bytes) if let Ok(text) = bytes.as_utf8() => {
            draft.push_text(text.as_bytes())
        }
        other => draft.push_text(other.to_string().as_bytes()),
    }
}

/// The digits are a big-endian integer in two's complement.
fn decimal(number: &Decimal) -> f64 {
    let negative = number.data().first().is_some_and(|&byte| byte >= 0x80);
    let digit = |&byte: &u8| f64::from(if negative { !byte } else { byte });
    let size = number
        .data()
        .iter()
        .map(digit)
        .fold(0.0, |size, digit| size * 256.0 + digit);
    (if negative { -size - 1.0 } else { size }) / 10f64.powi(number.scale())
}
