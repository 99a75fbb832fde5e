//! A result as CSV, SVG and text.

mod sheet;
mod text;

pub use sheet::{spreadsheet_safe, write_table};
pub use text::to_text;
