//! A graph's text, in any notation. What changes a graph's meaning is honoured or refused.

mod dot;
mod gml;
mod style;
mod tetrad;

use super::GraphBuilder;
use super::tokens::{Arrow, Slip};
use crate::{Error, Result, refuse};
use style::NodeStyle;

/// The longest text that is read as a graph.
pub const MOST_BYTES: usize = 1 << 20;
const DEEPEST_NESTING: usize = 16;

/// A graph as written, with the nodes that DAGitty marks as the question.
#[derive(Default)]
pub struct Drawing {
    pub graph: GraphBuilder,
    pub exposures: Vec<String>,
    pub outcomes: Vec<String>,
}

pub fn read(text: &str, field: &str) -> Result<Drawing> {
    if text.len() > MOST_BYTES {
        refuse!(field, "the graph is longer than {MOST_BYTES} bytes");
    }
    let text = text.trim_start_matches('\u{feff}');
    let parsed = match text {
        _ if tetrad::starts(text) => tetrad::read(text),
        _ if gml::starts(text) => gml::read(text),
        _ => dot::read(text),
    };
    parsed.map_err(|Slip(at, message)| {
        let line = text[..at].matches('\n').count() + 1;
        let column = text[..at].chars().rev().take_while(|&c| c != '\n').count() + 1;
        Error::field(field, format!("line {line}, column {column}: {message}"))
    })
}

impl Drawing {
    /// Joins each of the `left` nodes to each of the sorted `right` ones, by the arrow written `at`.
    fn join(
        &mut self,
        at: usize,
        left: &[usize],
        arrow: Arrow,
        right: &[usize],
    ) -> Result<(), Slip> {
        if let Some(&node) = left.iter().find(|node| right.binary_search(node).is_ok()) {
            let name = self.graph.name(node);
            return Err(Slip(at, format!("this edge joins `{name}` to itself")));
        }
        match arrow {
            Arrow::Forward => self.graph.direct(left, right),
            Arrow::Back => self.graph.direct(right, left),
            Arrow::Both => self.graph.confound(left, right),
        }
        Ok(())
    }

    fn mark(&mut self, node: usize, style: &NodeStyle) {
        if style.is_latent() {
            self.graph.hide(node);
        }
        if style.exposure == Some(true) {
            self.exposures.push(self.graph.name(node).into());
        }
        if style.outcome == Some(true) {
            self.outcomes.push(self.graph.name(node).into());
        }
    }
}
