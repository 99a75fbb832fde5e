//! The text that Tetrad saves and causal-learn prints.

use super::Drawing;
use crate::graph::tokens::{Arrow, CIRCLE, Slip, UNDIRECTED};

const NODES: &str = "Graph Nodes:";
const EDGES: &str = "Graph Edges:";

pub fn starts(text: &str) -> bool {
    text.trim_start().starts_with(NODES)
}

pub fn read(text: &str) -> Result<Drawing, Slip> {
    let (mut drawing, mut section, mut has_edges, mut end) = (Drawing::default(), NODES, false, 0);
    for line in text.split_inclusive('\n') {
        end += line.len();
        let (at, line) = (end - line.trim_start().len(), line.trim());
        let slip = |message: &str| Err(Slip(at, message.into()));
        let has_arrow = line.split_whitespace().any(is_edge);
        match line {
            "" => {}
            NODES | EDGES if has_edges => return slip("the graph has already ended here"),
            // Later sections hold scores and triples.
            _ if line.ends_with(':') && !has_arrow => {
                section = line;
                has_edges |= line == EDGES;
            }
            _ if section == NODES => read_nodes(line.trim_start_matches(NODES), &mut drawing),
            _ if section == EDGES => read_edge(at, line, &mut drawing)?,
            _ if has_arrow => {
                return slip("edges belong under `Graph Edges:`");
            }
            _ => {}
        }
    }
    if !has_edges {
        return Err(Slip(
            end,
            format!("expected `{EDGES}` on a line of its own"),
        ));
    }
    Ok(drawing)
}

/// A latent node is in brackets.
fn read_nodes(line: &str, drawing: &mut Drawing) {
    let names = line.split(if line.contains(';') { ';' } else { ',' });
    for name in names.map(str::trim).filter(|name| !name.is_empty()) {
        let latent = name
            .strip_prefix('(')
            .and_then(|name| name.strip_suffix(')'));
        let node = drawing.graph.node(latent.unwrap_or(name));
        if latent.is_some() {
            drawing.graph.hide(node);
        }
    }
}

fn is_edge(word: &str) -> bool {
    matches!(
        word.as_bytes(),
        [b'-' | b'<' | b'o', b'-', b'-' | b'>' | b'o']
    )
}

/// Such as `1. X --> Y dd nl`, which may end with a bootstrap's shares in square brackets.
fn read_edge(at: usize, line: &str, drawing: &mut Drawing) -> Result<(), Slip> {
    let slip = |message: &str| Slip(at, message.into());
    let mut words: Vec<&str> = line.split_whitespace().collect();
    words.truncate((words.iter().position(|word| word.starts_with('['))).unwrap_or(words.len()));
    let place = words.iter().position(|word| is_edge(word));
    let place = place.ok_or_else(|| slip("expected an edge such as `1. X --> Y`"))?;
    let arrow = match words[place] {
        "-->" => Arrow::Forward,
        "<--" => Arrow::Back,
        "<->" => Arrow::Both,
        "---" => return Err(slip(UNDIRECTED)),
        _ => return Err(slip(CIRCLE)),
    };
    let mut end = words.len();
    while end > place + 2 && ["dd", "pd", "nl", "pl"].contains(&words[end - 1]) {
        end -= 1;
    }
    if words[end..].contains(&"pl") && arrow != Arrow::Both {
        return Err(slip(
            "`pl` says that this edge may hide a common cause; remove it, and add a `<->` edge to allow for one",
        ));
    }
    let is_number = |word: &str| {
        word.strip_suffix('.')
            .is_some_and(|n| n.parse::<u32>().is_ok())
    };
    let start = usize::from(is_number(words[0]));
    let mut node = |name: &[&str]| match name.join(" ") {
        name if drawing.graph.has(&name) => Ok([drawing.graph.node(&name)]),
        name => Err(slip(&format!("`{name}` is not listed under `{NODES}`"))),
    };
    let (left, right) = (node(&words[start..place])?, node(&words[place + 1..end])?);
    drawing.join(at, &left, arrow, &right)
}
