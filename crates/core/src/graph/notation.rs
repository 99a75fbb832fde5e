//! Formulas as text and as LaTeX.

use itertools::Itertools;

use super::tokens::is_word_character;
use super::{Formula, Graph, Node, NodeSet};

impl Formula {
    /// Such as `Σ_{M} P(M | X) Σ_{X'} P(X') P(Y | X', M)`. A sum reaches to the end of its brackets.
    /// Its variable gets a prime if it is in `taken` or otherwise already in use.
    pub fn text(&self, graph: &Graph, taken: &NodeSet) -> String {
        Pen::new(self, graph, taken, false).write(self)
    }

    /// Like [`Formula::text`], for LaTeX's math mode.
    pub fn latex(&self, graph: &Graph, taken: &NodeSet) -> String {
        Pen::new(self, graph, taken, true).write(self)
    }
}

struct Pen<'a> {
    graph: &'a Graph,
    is_latex: bool,
    /// How many values of each node are in use here.
    uses: Vec<usize>,
}

impl<'a> Pen<'a> {
    fn new(formula: &Formula, graph: &'a Graph, taken: &NodeSet, is_latex: bool) -> Self {
        let used = taken | &formula.free(graph);
        let uses = graph.nodes().map(|node| used.contains(node).into());
        Self {
            graph,
            is_latex,
            uses: uses.collect(),
        }
    }

    fn pick<'s>(&self, text: &'s str, latex: &'s str) -> &'s str {
        if self.is_latex { latex } else { text }
    }

    fn variables(&self, nodes: &[Node]) -> String {
        let spell = if self.is_latex { latex_name } else { text_name };
        let primed = |&node: &Node| spell(self.graph.name(node)) + &"'".repeat(self.uses[node] - 1);
        nodes.iter().map(primed).join(", ")
    }

    fn bracketed(&mut self, formula: &Formula) -> String {
        let inside = self.write(formula);
        let (open, close) = (self.pick("[", "\\left["), self.pick("]", "\\right]"));
        format!("{open}{inside}{close}")
    }

    fn write(&mut self, formula: &Formula) -> String {
        match formula {
            Formula::Probability { of, given } if given.is_empty() => {
                format!("P({})", self.variables(of))
            }
            Formula::Probability { of, given } => {
                let bar = self.pick("|", "\\mid");
                format!("P({} {bar} {})", self.variables(of), self.variables(given))
            }
            Formula::Product(factors) if factors.is_empty() => "1".into(),
            Formula::Product(factors) => {
                let written = factors.iter().enumerate().map(|(at, factor)| match factor {
                    Formula::Sum { .. } if at + 1 < factors.len() => self.bracketed(factor),
                    Formula::Ratio { .. } if !self.is_latex => self.bracketed(factor),
                    _ => self.write(factor),
                });
                written.collect_vec().join(self.pick(" ", " \\, "))
            }
            Formula::Sum { over, body } => {
                over.iter().for_each(|&node| self.uses[node] += 1);
                let (variables, body) = (self.variables(over), self.write(body));
                over.iter().for_each(|&node| self.uses[node] -= 1);
                format!("{}_{{{variables}}} {body}", self.pick("Σ", "\\sum"))
            }
            Formula::Ratio {
                numerator,
                denominator,
            } if self.is_latex => {
                let (above, below) = (self.write(numerator), self.write(denominator));
                format!("\\frac{{{above}}}{{{below}}}")
            }
            Formula::Ratio {
                numerator,
                denominator,
            } => {
                let (above, below) = (self.bracketed(numerator), self.bracketed(denominator));
                format!("{above} / {below}")
            }
        }
    }
}

/// The name as a graph's text would spell it.
pub fn text_name(name: &str) -> String {
    if !name.is_empty() && name.chars().all(is_word_character) {
        name.into()
    } else {
        format!("{name:?}")
    }
}

fn latex_name(name: &str) -> String {
    if let Some(digits) = name.strip_prefix(|first: char| first.is_ascii_alphabetic())
        && digits.bytes().all(|byte| byte.is_ascii_digit())
    {
        return match digits {
            "" => name.into(),
            _ => format!("{}_{{{digits}}}", &name[..1]),
        };
    }
    let escaped = name.chars().map(|character| match character {
        '\\' => "\\textbackslash{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '~' => "\\textasciitilde{}".into(),
        '{' | '}' | '$' | '&' | '#' | '%' | '_' => format!("\\{character}"),
        _ if character.is_control() => " ".into(),
        _ => character.to_string(),
    });
    format!("\\text{{{}}}", escaped.collect::<String>())
}
