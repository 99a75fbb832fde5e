//! Mixed graphs: parsing, districts, ancestors.

use crate::{Result, refuse};

#[derive(Debug, Clone)]
pub struct Graph {
    names: Vec<String>,
}

impl Graph {
    /// Errors name `field`.
    pub fn parse(_text: &str, field: &str) -> Result<Self> {
        refuse!(field, "graphs are not available yet")
    }

    /// The observed nodes.
    pub fn names(&self) -> &[String] {
        &self.names
    }
}
