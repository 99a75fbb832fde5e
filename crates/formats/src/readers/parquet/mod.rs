//! Parquet, a column at a time.

mod deltas;
mod pages;
mod schema;
mod values;

use std::fs::File;

use arrow_schema::Schema;
use base64::prelude::{BASE64_STANDARD, Engine};
use foldhash::HashMap;
use parquet::basic::ConvertedType;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::file::metadata::FileMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};

use super::{arrow, pandas, unreadable};
use crate::ReadOptions;
use crate::budget::Budget;
use crate::grid::Grid;
use crate::scalar::Scalar;
use causal_bounds_core::Result;
use values::Meaning;

pub fn read<'a>(file: File, options: &'a ReadOptions, budget: &'a Budget) -> Result<Grid<'a>> {
    schema::measure(&file, budget)?;
    let mut meter = pages::Meter::new(&file, budget)?;
    let reader = SerializedFileReader::new(file).map_err(unreadable)?;
    let (groups, about) = (
        reader.metadata().row_groups(),
        reader.metadata().file_metadata(),
    );
    let schema = arrow_schema(about).unwrap_or_else(Schema::empty);
    let kinds: HashMap<_, _> = arrow::leaves(schema.fields(), budget)?
        .into_iter()
        .collect();
    let categoricals = metadata(about, "pandas").map(pandas::categoricals);
    let categoricals = categoricals.unwrap_or_default();
    let mut grid = Grid::new("row", options, budget);
    let mut flat = Vec::new();
    for (index, column) in about.schema_descr().columns().iter().enumerate() {
        let (name, present) = (column.path().string(), column.max_def_level());
        let kind = kinds.get(&name).copied();
        match Meaning::of(column, kind) {
            Ok(meaning) => {
                arrow::add_column(&mut grid, &name, kind)?;
                let is_listed = kind.is_none() && categoricals.contains(&name);
                if is_listed || column.converted_type() == ConvertedType::ENUM {
                    grid.body.drafts[flat.len()].mark_categorical();
                }
                flat.push((index, meaning, present));
            }
            Err(contents) => grid.leave_out(&name, contents)?,
        }
    }
    let rows = groups.iter().map(|group| group.num_rows() as usize);
    grid.expect_rows(rows.fold(0, usize::saturating_add))?;

    for (number, group) in groups.iter().enumerate() {
        let reader = reader.get_row_group(number).map_err(unreadable)?;
        let rows = group.num_rows() as usize;
        grid.body.rows += rows;
        for (place, &(index, meaning, present)) in flat.iter().enumerate() {
            let chunk = Chunk {
                batch_rows: meter.chunk(group.column(index), rows)?,
                grid: &mut grid,
                place,
                present,
            };
            let cells = reader.get_column_reader(index).map_err(unreadable)?;
            chunk.read(cells, meaning)?;
        }
        grid.check_size()?;
    }
    Ok(grid)
}

fn metadata<'a>(about: &'a FileMetaData, key: &str) -> Option<&'a str> {
    let mut pairs = about.key_value_metadata()?.iter();
    pairs.find(|pair| pair.key == key)?.value.as_deref()
}

/// Arrow, pandas, Polars and R mark their categoricals and durations here.
fn arrow_schema(about: &FileMetaData) -> Option<Schema> {
    let bytes = BASE64_STANDARD.decode(metadata(about, "ARROW:schema")?);
    arrow::ipc::schema(&bytes.ok()?)
}

/// One column of one row group, to be read until its draft has the grid's rows.
struct Chunk<'g, 'a> {
    grid: &'g mut Grid<'a>,
    place: usize,
    /// The definition level of a cell that has a value.
    present: i16,
    batch_rows: usize,
}

impl Chunk<'_, '_> {
    fn read(self, cells: ColumnReader, meaning: Meaning) -> Result<()> {
        use ColumnReader::*;
        match cells {
            BoolColumnReader(cells) => self.fill(cells, |&x| Scalar::Number(x.into())),
            Int32ColumnReader(cells) => self.fill(cells, |&x| meaning.int32(x)),
            Int64ColumnReader(cells) => self.fill(cells, |&x| meaning.int64(x)),
            Int96ColumnReader(cells) => self.fill(cells, values::int96),
            FloatColumnReader(cells) => self.fill(cells, |&x| Scalar::Single(x)),
            DoubleColumnReader(cells) => self.fill(cells, |&x| Scalar::Number(x)),
            ByteArrayColumnReader(cells) => self.fill(cells, |x| meaning.bytes(x.data())),
            FixedLenByteArrayColumnReader(cells) => self.fill(cells, |x| meaning.bytes(x.data())),
        }
    }

    fn fill<T: DataType>(
        self,
        mut cells: ColumnReaderImpl<T>,
        scalar: impl Fn(&T::T) -> Scalar,
    ) -> Result<()> {
        let (budget, end) = (self.grid.budget, self.grid.body.rows);
        let draft = &mut self.grid.body.drafts[self.place];
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        while draft.len() < end {
            let wanted = self.batch_rows.min(end - draft.len());
            let read = cells.read_records(wanted, Some(&mut levels), None, &mut values);
            let (rows, ..) = read.map_err(unreadable)?;
            if rows == 0 {
                return Err(unreadable("a column ends early"));
            }
            // A column that allows no nulls stores no levels.
            levels.resize(rows, self.present);
            let words_before = draft.word_memory();
            let mut stored = values.iter();
            for level in levels.drain(..) {
                let value = (level == self.present).then(|| stored.next()).flatten();
                let value = value.map_or(Scalar::Empty, &scalar);
                if let Scalar::Text(text) = &value {
                    budget.count_text(text.len() as u64)?;
                }
                value.push_to(draft);
            }
            values.clear();
            budget.grow_table(draft.word_memory() - words_before)?;
        }
        Ok(())
    }
}
