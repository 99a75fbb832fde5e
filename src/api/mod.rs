//! The HTTP interface.

pub mod exports;
pub mod graphs;
pub mod web;

#[derive(Clone)]
pub struct AppState {}
