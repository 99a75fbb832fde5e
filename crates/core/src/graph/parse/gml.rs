//! GML, as DoWhy, networkx, igraph and yEd write it: keys, each with a number, a string or a list.

use foldhash::HashMap;

use super::style::{Attribute, EdgeStyle, NodeStyle};
use super::{DEEPEST_NESTING, Drawing};
use crate::graph::tokens::{Arrow, Slip, UNDIRECTED};

struct Entry<'a> {
    at: usize,
    key: &'a str,
    /// `None` for a list.
    value: Option<String>,
    list: Vec<Entry<'a>>,
}

impl Entry<'_> {
    fn slip(&self, message: impl Into<String>) -> Slip {
        Slip(self.at, message.into())
    }

    fn all(&self, key: &'static str) -> impl Iterator<Item = &Self> {
        self.list.iter().filter(move |entry| entry.key == key)
    }

    fn one(&self, key: &'static str) -> Result<Option<&Self>, Slip> {
        match self.all(key).nth(1) {
            Some(again) => Err(again.slip(format!("`{key}` is given twice"))),
            None => Ok(self.all(key).next()),
        }
    }

    fn text(&self, key: &'static str) -> Result<Option<&str>, Slip> {
        Ok(self.one(key)?.and_then(|entry| entry.value.as_deref()))
    }

    fn needed(&self, key: &'static str) -> Result<&str, Slip> {
        (self.text(key)?).ok_or_else(|| self.slip(format!("this {} has no `{key}`", self.key)))
    }

    fn attributes(&self) -> Vec<Attribute> {
        let attribute = |entry: &Entry| Attribute {
            at: entry.at,
            key: entry.key.to_lowercase(),
            value: entry.value.clone(),
        };
        let plain = self.list.iter().filter(|entry| entry.value.is_some());
        plain.map(attribute).collect()
    }
}

pub fn starts(text: &str) -> bool {
    let mut scanner = Scanner { text, at: 0 };
    let mut key = scanner.word();
    while ["Creator", "Version"].contains(&key) && scanner.value().is_ok() {
        key = scanner.word();
    }
    key == "graph" && scanner.eat('[') && scanner.word() != "latent"
}

pub fn read(text: &str) -> Result<Drawing, Slip> {
    let file = Entry {
        at: 0,
        key: "text",
        value: None,
        list: Scanner { text, at: 0 }.list(0)?,
    };
    let graph = file.one("graph")?.expect("`starts` has seen it");
    if let Some(stray) = file.all("node").chain(file.all("edge")).next() {
        return Err(stray.slip("the graph has already ended here"));
    } else if graph.text("directed")? != Some("1") {
        return Err(graph.slip("this graph has no directions; GML needs `directed 1`"));
    }
    let (mut drawing, mut nodes) = (Drawing::default(), HashMap::default());
    for entry in graph.all("node") {
        let id = entry.needed("id")?;
        let name = (entry.text("label")?.or(entry.text("name")?)).unwrap_or(id);
        if let Some(inner) = entry.one("graph")? {
            return Err(inner.slip("a graph inside a node cannot be read"));
        } else if drawing.graph.has(name) {
            return Err(entry.slip(format!("two nodes are named `{name}`")));
        }
        let node = drawing.graph.node(name);
        if nodes.insert(id, node).is_some() {
            return Err(entry.slip(format!("two nodes have the id `{id}`")));
        }
        drawing.mark(node, &NodeStyle::of(&entry.attributes())?);
    }
    for edge in graph.all("edge") {
        let end = |key| {
            let id = edge.needed(key)?;
            let node = nodes.get(id).map(|&node| [node]);
            node.ok_or_else(|| edge.slip(format!("no node has the id `{id}`")))
        };
        let style = EdgeStyle::default().with(&edge.attributes())?;
        if let Some(arrow) = style.arrow(edge.at, drawn_arrow(edge)?)? {
            drawing.join(edge.at, &end("source")?, arrow, &end("target")?)?;
        }
    }
    Ok(drawing)
}

/// By GML's own `arrow`, or yEd's `sourceArrow` and `targetArrow`.
fn drawn_arrow(edge: &Entry) -> Result<Arrow, Slip> {
    let graphics = edge.one("graphics")?.unwrap_or(edge);
    let tips = [graphics.text("sourceArrow")?, graphics.text("targetArrow")?];
    let heads = match graphics.text("arrow")? {
        _ if edge.text("directed")? == Some("0") => [false, false],
        Some(arrow) => ["first", "last"].map(|end| arrow == end || arrow == "both"),
        None if tips == [None, None] => [false, true],
        None => tips.map(|tip| tip.is_some_and(|tip| tip != "none")),
    };
    match heads {
        [false, true] => Ok(Arrow::Forward),
        [true, false] => Ok(Arrow::Back),
        [true, true] => Ok(Arrow::Both),
        [false, false] => Err(edge.slip(UNDIRECTED)),
    }
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Scanner<'a> {
    /// What follows any spaces and comments.
    fn rest(&mut self) -> &'a str {
        let mut rest = self.text[self.at..].trim_start();
        while rest.starts_with('#') {
            rest = rest.split_once('\n').unwrap_or_default().1.trim_start();
        }
        self.at = self.text.len() - rest.len();
        rest
    }

    fn eat(&mut self, mark: char) -> bool {
        let found = self.rest().starts_with(mark);
        self.at += usize::from(found);
        found
    }

    fn word(&mut self) -> &'a str {
        let rest = self.rest();
        // DoWhy writes `directed 1node[`, so a number ends at any letter but an exponent's.
        let is_number = rest.starts_with(|c: char| c.is_ascii_digit());
        let ends = |&(at, c): &(usize, char)| match c {
            'e' | 'E' if is_number => {
                !rest[at + 1..].starts_with(|c: char| c.is_ascii_digit() || "+-".contains(c))
            }
            _ if is_number && c.is_alphabetic() => true,
            _ => !c.is_alphanumeric() && !"_.+-".contains(c),
        };
        let end = rest.char_indices().find(ends).map(|(at, _)| at);
        let word = &rest[..end.unwrap_or(rest.len())];
        self.at += word.len();
        word
    }

    fn value(&mut self) -> Result<String, Slip> {
        if !self.eat('"') {
            let word = Some(self.word()).filter(|word| !word.is_empty());
            let missing = || Slip(self.at, "expected a number, a string or `[`".into());
            return word.map(String::from).ok_or_else(missing);
        }
        let unclosed = || Slip(self.at - 1, "this quotation mark is never closed".into());
        let (string, _) = self.text[self.at..].split_once('"').ok_or_else(unclosed)?;
        self.at += string.len() + 1;
        Ok(unescape(string))
    }

    /// The entries up to the closing bracket, or at depth 0 to the end.
    fn list(&mut self, depth: usize) -> Result<Vec<Entry<'a>>, Slip> {
        if depth > DEEPEST_NESTING {
            return Err(Slip(self.at, "lists are nested too deeply".into()));
        }
        let mut entries = Vec::new();
        while !(if depth == 0 {
            self.rest().is_empty()
        } else {
            self.eat(']')
        }) {
            let (at, key) = (self.at, self.word());
            if !key.starts_with(|c: char| c.is_alphabetic() || c == '_') {
                return Err(Slip(
                    at,
                    "expected a key of GML, such as `node`, or `]`".into(),
                ));
            }
            let (value, list) = if self.eat('[') {
                (None, self.list(depth + 1)?)
            } else {
                (Some(self.value()?), Vec::new())
            };
            entries.push(Entry {
                at,
                key,
                value,
                list,
            });
        }
        Ok(entries)
    }
}

/// GML writes quotes, ampersands and letters beyond ASCII as XML does.
fn unescape(string: &str) -> String {
    let character = |name: &str| match name {
        "amp" => Some('&'),
        "quot" => Some('"'),
        "lt" => Some('<'),
        "gt" => Some('>'),
        _ => char::from_u32(match name.strip_prefix("#x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok()?,
            None => name.strip_prefix('#')?.parse().ok()?,
        }),
    };
    let mut parts = string.split('&');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let escape = part.split_once(';');
        let escape = escape.and_then(|(name, rest)| Some((character(name)?, rest)));
        let (character, rest) = escape.unwrap_or(('&', part));
        text.push(character);
        text.push_str(rest);
    }
    text
}
