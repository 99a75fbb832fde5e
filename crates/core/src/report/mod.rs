//! A result as CSV, SVG and text.

mod digits;
mod groups;
mod plot;
mod reading;
mod sheet;
mod text;
pub(crate) mod wording;
mod words;

pub use plot::{Chart, PlotOptions, Theme, plot};
pub use reading::reading;
pub use sheet::{spreadsheet_safe, to_csv, write_table};
pub use text::to_text;
