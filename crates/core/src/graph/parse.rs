//! One grammar for arrows, DAGitty and DOT.

use super::GraphBuilder;
use super::tokens::{Arrow, Slip, Token, tokens};
use crate::{Error, Result, refuse};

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
    let parsed = tokens(text).and_then(|tokens| {
        let parser = Parser {
            tokens,
            next: 0,
            has_header: false,
            drawing: Drawing::default(),
        };
        parser.document()
    });
    parsed.map_err(|Slip(at, message)| {
        let line = text[..at].matches('\n').count() + 1;
        let column = text[..at].chars().rev().take_while(|&c| c != '\n').count() + 1;
        Error::field(field, format!("line {line}, column {column}: {message}"))
    })
}

/// What attributes say about causes. The rest of them only concern the drawing.
#[derive(Clone, Copy, Default)]
struct Style {
    latent: bool,
    exposure: bool,
    outcome: bool,
    /// DOT's `dir`.
    arrow: Option<Arrow>,
    invisible: bool,
}

/// DOT's `node [...]` and `edge [...]`, which last until the closing brace.
#[derive(Clone, Copy, Default)]
struct Defaults {
    node: Style,
    edge: Style,
}

struct Parser<'a> {
    tokens: Vec<(usize, Token<'a>)>,
    next: usize,
    /// Inside `dag {` or `digraph {`, a space is enough to separate statements.
    has_header: bool,
    drawing: Drawing,
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> &Token<'a> {
        let token = self.tokens.get(self.next + ahead);
        token.map_or(&Token::End, |(_, token)| token)
    }

    fn slip<T>(&self, message: &str) -> Result<T, Slip> {
        Err(Slip(self.tokens[self.next].0, message.into()))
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
        let name = match self.peek(0) {
            Token::Word(word) => (*word).to_owned(),
            Token::Quoted(text) => text.clone(),
            _ => return self.slip(missing),
        };
        self.next += 1;
        Ok(name)
    }

    /// Steps past `KEYWORD [NAME] {` if that comes next.
    fn opens(&mut self, keywords: &[&str]) -> bool {
        let is_keyword = |word: &str| keywords.iter().any(|k| k.eq_ignore_ascii_case(word));
        let named = matches!(self.peek(1), Token::Word(_) | Token::Quoted(_));
        let mut brace = 1 + usize::from(named);
        while *self.peek(brace) == Token::Mark('\n') {
            brace += 1;
        }
        let opens = matches!(self.peek(0), Token::Word(word) if is_keyword(word))
            && *self.peek(brace) == Token::Mark('{');
        if opens {
            self.next += brace + 1;
        }
        opens
    }

    fn document(mut self) -> Result<Drawing, Slip> {
        self.skip("\n");
        if matches!(self.peek(0), Token::Word("strict")) && matches!(self.peek(1), Token::Word(_)) {
            self.next += 1;
        }
        if self.opens(&["graph", "pdag", "mag", "pag"]) {
            return self.slip("only `dag` and `digraph` say what causes what");
        }
        self.has_header = self.opens(&["dag", "digraph"]);
        if self.has_header {
            self.group(Defaults::default(), 0)?;
            self.skip(";\n");
        } else {
            self.statements(Defaults::default(), 0)?;
        }
        match self.peek(0) {
            Token::End => Ok(self.drawing),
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
            let in_list = depth > usize::from(self.has_header);
            let separated = self.eat(if in_list { ";\n," } else { ";\n" });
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

    fn statement(&mut self, defaults: &mut Defaults, depth: usize) -> Result<Vec<usize>, Slip> {
        match (self.peek(0), self.peek(1)) {
            (Token::Word(_), Token::Mark('=')) if self.has_header => {
                self.next += 2;
                self.name("expected a value after `=`")?;
            }
            (&Token::Word(kind @ ("node" | "edge" | "graph")), Token::Mark('['))
                if self.has_header =>
            {
                self.next += 1;
                match kind {
                    "node" => defaults.node = self.style(defaults.node)?,
                    "edge" => defaults.edge = self.style(defaults.edge)?,
                    _ => drop(self.style(Style::default())?),
                }
            }
            _ => return self.chain(*defaults, depth),
        }
        Ok(Vec::new())
    }

    /// `A -> {B C} <-> D [attributes]`, or one node with its attributes.
    fn chain(&mut self, defaults: Defaults, depth: usize) -> Result<Vec<usize>, Slip> {
        let mut ends = vec![self.end(defaults, depth)?];
        let mut arrows = Vec::new();
        while let &Token::Arrow(arrow) = self.peek(0) {
            arrows.push((self.tokens[self.next].0, arrow));
            self.next += 1;
            self.skip("\n");
            ends.push(self.end(defaults, depth)?);
        }
        if arrows.is_empty() {
            let style = self.style(defaults.node)?;
            ends[0].iter().for_each(|&node| self.mark(node, style));
            return Ok(ends.concat());
        }
        let style = self.style(defaults.edge)?;
        if style.invisible {
            arrows.clear();
        }
        for ((at, arrow), pair) in arrows.into_iter().zip(ends.windows(2)) {
            let graph = &mut self.drawing.graph;
            let (left, right) = (&pair[0], &pair[1]);
            if let Some(&node) = left.iter().find(|node| right.binary_search(node).is_ok()) {
                let name = graph.name(node);
                return Err(Slip(at, format!("this edge joins `{name}` to itself")));
            }
            let drawn = style.arrow.filter(|_| arrow == Arrow::Forward);
            match drawn.unwrap_or(arrow) {
                Arrow::Forward => graph.direct(left, right),
                Arrow::Back => graph.direct(right, left),
                Arrow::Both => graph.confound(left, right),
            }
        }
        Ok(ends.concat())
    }

    /// The sorted nodes at one end of an arrow.
    fn end(&mut self, defaults: Defaults, depth: usize) -> Result<Vec<usize>, Slip> {
        if self.eat("{") || self.opens(&["subgraph"]) {
            return self.group(defaults, depth);
        }
        let name = self.name("expected the name of a node")?;
        let is_new = !self.drawing.graph.has(&name);
        let node = self.drawing.graph.node(&name);
        if is_new {
            self.mark(node, defaults.node);
        }
        Ok(vec![node])
    }

    fn mark(&mut self, node: usize, style: Style) {
        let drawing = &mut self.drawing;
        if style.latent {
            drawing.graph.hide(node);
        }
        if style.exposure {
            drawing.exposures.push(drawing.graph.name(node).into());
        }
        if style.outcome {
            drawing.outcomes.push(drawing.graph.name(node).into());
        }
    }

    /// `style`, changed by any `[key, key=value]` lists that come next.
    fn style(&mut self, mut style: Style) -> Result<Style, Slip> {
        while self.eat("[") {
            self.skip(",;\n");
            while !self.eat("]") {
                let at = self.tokens[self.next].0;
                let key = self.name("expected an attribute or `]`")?.to_lowercase();
                let value = match self.eat("=") {
                    true => self.name("expected a value after `=`")?.to_lowercase(),
                    false => String::new(),
                };
                style
                    .set(&key, &value)
                    .map_err(|why| Slip(at, why.into()))?;
                self.skip(",;\n");
            }
        }
        Ok(style)
    }
}

impl Style {
    fn set(&mut self, key: &str, value: &str) -> Result<(), &'static str> {
        let is_on = !matches!(value, "no" | "false" | "0");
        match (key, value) {
            ("latent" | "unobserved" | "hidden" | "u", _) => self.latent = is_on,
            ("observed", _) => self.latent = !is_on,
            ("exposure" | "e", _) => self.exposure = is_on,
            ("outcome" | "o", _) => self.outcome = is_on,
            ("selected", _) if is_on => return Err("selection nodes are not supported"),
            ("dir", "forward") => self.arrow = None,
            ("dir", "back") => self.arrow = Some(Arrow::Back),
            ("dir", "both") => self.arrow = Some(Arrow::Both),
            ("dir", _) => return Err("an edge needs a direction: `forward`, `back` or `both`"),
            ("style", _) => self.invisible = value == "invis",
            _ => {}
        }
        Ok(())
    }
}
