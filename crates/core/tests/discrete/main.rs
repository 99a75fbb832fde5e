//! Graphs and the discrete method, against enumeration, closed forms and published figures.

mod bounds;
mod effects;
mod identification;
mod jobs;
mod learner;
mod model;
mod parsing;
mod refusals;
