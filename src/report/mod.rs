//! A result as CSV, SVG and text.
