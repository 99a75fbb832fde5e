//! Graphs and the discrete method, against enumeration, closed forms and published figures.

mod identification;
mod model;
mod parsing;
