//! Simulated tables, for every suite that needs them.

use causal_bounds_core::data::table::{Column, Table};
use causal_bounds_core::random::{Stream, stream};

/// Each row is made by `row`, from the random stream of this `purpose` and `seed`.
pub fn drawn<const N: usize>(
    names: [&str; N],
    rows: usize,
    (seed, purpose): (u64, &str),
    mut row: impl FnMut(&mut Stream) -> [f64; N],
) -> Table {
    let mut rng = stream(seed, purpose, &[]);
    let rows: Vec<[f64; N]> = (0..rows).map(|_| row(&mut rng)).collect();
    let column = |(index, name)| Column::numbers(name, rows.iter().map(|row| row[index]).collect());
    Table {
        columns: names.into_iter().enumerate().map(column).collect(),
    }
}
