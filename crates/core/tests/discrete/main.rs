//! Graphs and the discrete method, against enumeration, closed forms and published figures.

mod bounds;
mod designs;
mod effects;
mod errors;
mod identification;
mod jobs;
mod learner;
mod model;
mod parsing;
mod refusals;
