//! The learners and the adjustment design, against closed forms and models with a known truth.

mod arms;
mod doses;
mod hidden;
mod learners;
mod support;
#[path = "../support/tables.rs"]
mod tables;
