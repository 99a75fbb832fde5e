//! One grammar for arrows, DAGitty and DOT.

use foldhash::HashSet;
use indexmap::IndexSet;

use super::style::{Attribute, EdgeStyle, NodeStyle};
use super::{DEEPEST_NESTING, Drawing};
use crate::graph::tokens::{Slip, Token, tokens};

pub fn read(text: &str) -> Result<Drawing, Slip> {
    let mut parser = Parser {
        tokens: tokens(text)?,
        next: 0,
        dialect: Dialect::Arrows,
        drawing: Drawing::default(),
        styles: Vec::new(),
        subgraphs: HashSet::default(),
    };
    parser.document()?;
    if parser.dialect == Dialect::Dot {
        parser.name_numbered_nodes()?;
    }
    for (node, (_, style)) in parser.styles.iter().enumerate() {
        parser.drawing.mark(node, style);
    }
    Ok(parser.drawing)
}

/// Inside `dag {` or `digraph {`, a new line is a space, and a space can separate statements.
#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    Arrows,
    Dagitty,
    Dot,
}

/// DOT's `node [...]` and `edge [...]`, which last until the closing brace.
#[derive(Clone, Default)]
struct Defaults {
    node: NodeStyle,
    edge: EdgeStyle,
}

struct Parser<'a> {
    tokens: Vec<(usize, Token<'a>)>,
    next: usize,
    dialect: Dialect,
    drawing: Drawing,
    /// For each node, where it first stands, and its style.
    styles: Vec<(usize, NodeStyle)>,
    subgraphs: HashSet<String>,
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> &Token<'a> {
        let token = self.tokens.get(self.next + ahead);
        token.map_or(&Token::End, |(_, token)| token)
    }

    fn at(&self) -> usize {
        self.tokens[self.next].0
    }

    fn slip<T>(&self, message: &str) -> Result<T, Slip> {
        Err(Slip(self.at(), message.into()))
    }

    fn eat(&mut self, marks: &str) -> bool {
        let found = matches!(self.peek(0), Token::Mark(mark) if marks.contains(*mark));
        self.next += usize::from(found);
        found
    }

    fn skip(&mut self, marks: &str) {
        while self.eat(marks) {}
    }

    fn name(&mut self, missing: &str) -> Result<String, Slip> {
        let Some(name) = self.peek(0).name().map(String::from) else {
            return self.slip(missing);
        };
        self.next += 1;
        Ok(name)
    }

    fn is_at(&self, keyword: &str) -> bool {
        matches!(self.peek(0), Token::Word(word) if word.eq_ignore_ascii_case(keyword))
    }

    /// Steps past `KEYWORD [NAME] {` if that comes next.
    fn opens(&mut self, keyword: &str) -> bool {
        if !self.is_at(keyword) {
            return false;
        }
        let mut brace = 1 + usize::from(self.peek(1).name().is_some());
        while *self.peek(brace) == Token::Mark('\n') {
            brace += 1;
        }
        let opens = *self.peek(brace) == Token::Mark('{');
        if opens {
            self.next += brace + 1;
        }
        opens
    }

    fn document(&mut self) -> Result<(), Slip> {
        self.skip("\n");
        if self.is_at("strict") && matches!(self.peek(1), Token::Word(_)) {
            self.next += 1;
        }
        if ["graph", "pdag", "mag", "pag"]
            .iter()
            .any(|kind| self.opens(kind))
        {
            return self.slip("only `dag` and `digraph` say what causes what");
        } else if self.opens("dag") {
            self.dialect = Dialect::Dagitty;
        } else if self.opens("digraph") {
            self.dialect = Dialect::Dot;
        }
        if self.dialect == Dialect::Arrows {
            self.statements(Defaults::default(), 0)?;
        } else {
            self.tokens.drain(..std::mem::take(&mut self.next));
            self.tokens.retain(|(_, token)| *token != Token::Mark('\n'));
            self.group(Defaults::default(), 0)?;
            self.skip(";");
        }
        match self.peek(0) {
            Token::End => Ok(()),
            _ => self.slip("the graph has already ended here"),
        }
    }

    /// The nodes up to the closing brace.
    fn group(&mut self, defaults: Defaults, depth: usize) -> Result<Vec<usize>, Slip> {
        if depth > DEEPEST_NESTING {
            return self.slip("braces are nested too deeply");
        }
        let nodes = self.statements(defaults, depth + 1)?;
        if !self.eat("}") {
            return self.slip("expected `}`");
        }
        Ok(nodes)
    }

    fn statements(&mut self, mut defaults: Defaults, depth: usize) -> Result<Vec<usize>, Slip> {
        let mut nodes = Vec::new();
        let ends = |token: &Token| matches!(token, Token::End | Token::Mark('}'));
        self.skip(";\n");
        while !ends(self.peek(0)) {
            nodes.extend(self.statement(&mut defaults, depth)?);
            // In `X -> Y, Z` the comma could be a list or a separator, so it needs braces.
            let in_list = depth > usize::from(self.dialect != Dialect::Arrows);
            let is_lone = |ahead| !matches!(self.peek(ahead), Token::Arrow(_) | Token::Mark('['));
            let is_list = in_list && is_lone(2) && !self.ended_an_edge();
            let separated = self.eat(if is_list { ";\n," } else { ";\n" });
            if *self.peek(0) == Token::Mark(',') {
                return self.slip("separate edges with `;`, and write a list as `{A, B}`");
            }
            if !separated && depth == 0 && !ends(self.peek(0)) {
                return self.slip(
                    "expected an arrow, `;` or a new line; put a name with spaces in double quotes",
                );
            }
            self.skip(";\n");
        }
        nodes.sort_unstable();
        nodes.dedup();
        Ok(nodes)
    }

    fn ended_an_edge(&self) -> bool {
        matches!(self.tokens[..self.next], [.., (_, Token::Arrow(_)), _])
    }

    fn statement(&mut self, defaults: &mut Defaults, depth: usize) -> Result<Vec<usize>, Slip> {
        let keyword = match (self.dialect, self.peek(0), self.peek(1)) {
            (Dialect::Arrows, ..) => String::new(),
            (_, _, Token::Mark('=')) => {
                return self.attribute().map(|_| Vec::new());
            }
            (Dialect::Dot, Token::Word(word), Token::Mark('[')) => word.to_lowercase(),
            (Dialect::Dagitty, &Token::Word(word), Token::Mark('[')) => word.into(),
            _ => String::new(),
        };
        if !["node", "edge", "graph"].contains(&keyword.as_str()) {
            return self.chain(defaults, depth);
        }
        self.next += 1;
        let attributes = self.attributes()?;
        if keyword == "node" {
            defaults.node = NodeStyle::of(&attributes)?.over(&defaults.node);
            defaults.node.square = None;
        } else if keyword == "edge" {
            defaults.edge = defaults.edge.with(&attributes)?;
        }
        Ok(Vec::new())
    }

    /// `A -> {B C} <-> D [attributes]`, or one node with its attributes.
    fn chain(&mut self, defaults: &Defaults, depth: usize) -> Result<Vec<usize>, Slip> {
        let mut ends = vec![self.end(defaults, depth)?];
        let mut arrows = Vec::new();
        while let &Token::Arrow(arrow) = self.peek(0) {
            if matches!(self.peek(1), Token::End | Token::Mark('\n' | ';' | '}')) {
                return self.slip("expected the name of a node after this arrow");
            }
            arrows.push((self.at(), arrow));
            self.next += 1;
            ends.push(self.end(defaults, depth)?);
        }
        let attributes = self.attributes()?;
        if arrows.is_empty() {
            let style = NodeStyle::of(&attributes)?;
            for &node in &ends[0] {
                self.styles[node].1 = style.over(&self.styles[node].1);
            }
            return Ok(ends.concat());
        }
        let style = defaults.edge.with(&attributes)?;
        for ((at, written), pair) in arrows.into_iter().zip(ends.windows(2)) {
            if let Some(arrow) = style.arrow(at, written)? {
                self.drawing.join(at, &pair[0], arrow, &pair[1])?;
            }
        }
        Ok(ends.concat())
    }

    /// The sorted nodes at one end of an arrow.
    fn end(&mut self, defaults: &Defaults, depth: usize) -> Result<Vec<usize>, Slip> {
        let at = self.at();
        // DOT would take it to hold the nodes and defaults of its earlier part too.
        if self.is_at("subgraph")
            && let Some(name) = self.peek(1).name().map(String::from)
            && !self.subgraphs.insert(name)
        {
            return self.slip("this subgraph has been named before; write it in one piece");
        }
        if self.eat("{") || self.opens("subgraph") {
            return self.group(defaults.clone(), depth);
        }
        let name = self.name("expected the name of a node")?;
        while *self.peek(0) == Token::Mark(':') {
            if self.dialect != Dialect::Dot {
                return self
                    .slip("unexpected `:`; put a name with such characters in double quotes");
            }
            self.next += 1;
            self.name("expected a port after `:`")?;
        }
        let node = self.drawing.graph.node(&name);
        if node == self.styles.len() {
            self.styles.push((at, defaults.node.clone()));
        }
        Ok(vec![node])
    }

    /// Any `[key, key=value]` lists that come next.
    fn attributes(&mut self) -> Result<Vec<Attribute>, Slip> {
        let mut attributes = Vec::new();
        while self.eat("[") {
            self.skip(",;\n");
            while !self.eat("]") {
                attributes.push(self.attribute()?);
                self.skip(",;\n");
            }
        }
        Ok(attributes)
    }

    fn attribute(&mut self) -> Result<Attribute, Slip> {
        let at = self.at();
        let key = self.name("expected an attribute or `]`")?.to_lowercase();
        let value = self
            .eat("=")
            .then(|| self.name("expected a value after `=`"));
        let value = value.transpose()?;
        Ok(Attribute { at, key, value })
    }

    /// causal-learn and igraph number their nodes, and give the names as labels.
    fn name_numbered_nodes(&mut self) -> Result<(), Slip> {
        let mut names = IndexSet::new();
        for (node, (at, style)) in self.styles.iter().enumerate() {
            let id = self.drawing.graph.name(node);
            let is_numbered = id.bytes().all(|byte| byte.is_ascii_digit());
            let label = style.label.as_deref();
            let label = label.filter(|label| is_numbered && !["", "\\N"].contains(label));
            if let (Some(label), Some(at), None) = (label, style.square, style.latent) {
                return Err(Slip(
                    at,
                    format!(
                        "causal-learn draws a latent node as a square; give `{label}` the attribute `observed=no` or `observed=yes`"
                    ),
                ));
            }
            let name = label.unwrap_or(id);
            if !names.insert(name.to_owned()) {
                return Err(Slip(*at, format!("two nodes are named `{name}`")));
            }
        }
        self.drawing.graph.rename(names);
        Ok(())
    }
}
