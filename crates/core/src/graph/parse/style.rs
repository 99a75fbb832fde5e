//! What attributes say about causes. The rest of them only concern the drawing.

use std::rc::Rc;

use crate::graph::tokens::{Arrow, CIRCLE, Slip, UNDIRECTED};

/// `key` or `key=value`.
pub struct Attribute {
    /// The byte at which it starts.
    pub at: usize,
    /// In lower case.
    pub key: String,
    pub value: Option<String>,
}

impl Attribute {
    fn slip<T>(&self, message: impl Into<String>) -> Result<T, Slip> {
        Err(Slip(self.at, message.into()))
    }

    fn lower_value(&self) -> String {
        self.value.as_deref().unwrap_or_default().to_lowercase()
    }

    fn flag(&self) -> Option<bool> {
        match self.lower_value().as_str() {
            "" | "yes" | "true" | "1" => Some(true),
            "no" | "false" | "0" => Some(false),
            _ => None,
        }
    }

    fn sure_flag(&self) -> Result<bool, Slip> {
        match self.flag() {
            Some(flag) => Ok(flag),
            None => self.slip(format!("`{}` is `yes` or `no`", self.key)),
        }
    }

    /// A mark with no value is never about the drawing, so one that we do not know may be misspelt.
    fn pass_over(&self) -> Result<(), Slip> {
        match self.value {
            Some(_) => Ok(()),
            None => self.slip(format!(
                "`{}` is no known mark; a node may be `latent`, `exposure`, `outcome` or `adjusted`",
                self.key
            )),
        }
    }
}

/// `None` where nothing was said.
#[derive(Clone, Default)]
pub struct NodeStyle {
    pub latent: Option<bool>,
    pub exposure: Option<bool>,
    pub outcome: Option<bool>,
    pub label: Option<Rc<str>>,
    /// Where it is given the shape of causal-learn's latent nodes.
    pub square: Option<usize>,
}

impl NodeStyle {
    pub fn of(attributes: &[Attribute]) -> Result<Self, Slip> {
        let mut style = Self::default();
        for attribute in attributes {
            // DAGitty's other spellings are also plain attributes, as in `target="_blank"`.
            match (attribute.key.as_str(), attribute.flag()) {
                ("latent" | "unobserved" | "hidden", _) | ("l" | "u", Some(_)) => {
                    style.latent = Some(attribute.sure_flag()?);
                }
                ("observed", _) => style.latent = Some(!attribute.sure_flag()?),
                ("exposure" | "source" | "e", flag @ Some(_)) => style.exposure = flag,
                ("outcome" | "target" | "o", flag @ Some(_)) => style.outcome = flag,
                ("selected", None | Some(true)) | ("s", Some(true)) => {
                    return attribute.slip("selection nodes are not supported");
                }
                ("dir" | "arrowhead" | "arrowtail", _) => {
                    return attribute.slip(format!("`{}` belongs on an edge", attribute.key));
                }
                ("label", _) => style.label = attribute.value.as_deref().map(Rc::from),
                ("shape", _) if attribute.lower_value() == "square" => {
                    style.square = Some(attribute.at);
                }
                // It records an analysis, and leaves the graph as it is.
                ("adjusted" | "a", _) => {}
                _ => attribute.pass_over()?,
            }
        }
        Ok(style)
    }

    pub fn over(&self, earlier: &Self) -> Self {
        Self {
            latent: self.latent.or(earlier.latent),
            exposure: self.exposure.or(earlier.exposure),
            outcome: self.outcome.or(earlier.outcome),
            label: self.label.clone().or_else(|| earlier.label.clone()),
            square: self.square.or(earlier.square),
        }
    }

    /// DoWhy gives its hidden node this label.
    pub fn is_latent(&self) -> bool {
        let is_named = |label: &str| label.eq_ignore_ascii_case("Unobserved Confounders");
        (self.latent).unwrap_or_else(|| self.label.as_deref().is_some_and(is_named))
    }
}

/// What is drawn at one end of an edge.
#[derive(Clone, Copy, Default, PartialEq)]
enum Tip {
    Nothing,
    #[default]
    Arrow,
    /// Such as the bar of an inhibitor, which says where an edge points only if it is alone.
    Other,
    Circle,
}

impl Tip {
    /// Of one of Graphviz's arrow shapes.
    fn named(shape: &str) -> Self {
        let has = |parts: &[&str]| parts.iter().any(|part| shape.contains(part));
        match shape.replace("none", "").as_str() {
            "" if !shape.is_empty() => Self::Nothing,
            _ if has(&["dot"]) => Self::Circle,
            _ if has(&["inv", "box", "crow", "diamond", "tee", "icurve"]) => Self::Other,
            _ => Self::Arrow,
        }
    }
}

#[derive(Clone, Copy)]
pub struct EdgeStyle {
    /// DOT's `dir`: whether the tail's tip is drawn, and whether the head's is.
    drawn: [bool; 2],
    tips: [Tip; 2],
    is_invisible: bool,
    /// An attribute that we do not know calls it bidirected.
    is_called_bidirected: bool,
}

impl Default for EdgeStyle {
    fn default() -> Self {
        Self {
            drawn: [false, true],
            tips: Default::default(),
            is_invisible: false,
            is_called_bidirected: false,
        }
    }
}

impl EdgeStyle {
    pub fn with(mut self, attributes: &[Attribute]) -> Result<Self, Slip> {
        for attribute in attributes {
            match (attribute.key.as_str(), attribute.lower_value().as_str()) {
                ("dir", "forward") => self.drawn = [false, true],
                ("dir", "back") => self.drawn = [true, false],
                ("dir", "both") => self.drawn = [true, true],
                ("dir", "none") => self.drawn = [false, false],
                ("dir", _) => return attribute.slip("`dir` is `forward`, `back` or `both`"),
                ("arrowtail", shape) => self.tips[0] = Tip::named(shape),
                ("arrowhead", shape) => self.tips[1] = Tip::named(shape),
                ("style", styles) => self.is_invisible = styles.contains("invis"),
                (_, "<->" | "bidirected") | ("bidirected", "" | "1" | "true" | "yes") => {
                    self.is_called_bidirected = true;
                }
                ("latent" | "unobserved" | "hidden", "1" | "true" | "yes")
                | ("observed", "0" | "false" | "no") => return attribute.slip(ON_A_NODE),
                _ if attribute.value.is_none() => return attribute.slip(ON_A_NODE),
                _ => {}
            }
        }
        Ok(self)
    }

    /// The edge that Graphviz would draw for the arrow `written` at a byte, if it draws one.
    pub fn arrow(self, at: usize, written: Arrow) -> Result<Option<Arrow>, Slip> {
        let slip = |message: &str| Err(Slip(at, message.into()));
        let tip = |end: usize| {
            if self.drawn[end] {
                self.tips[end]
            } else {
                Tip::Nothing
            }
        };
        let drawn = match (tip(0), tip(1)) {
            _ if self.is_invisible => return Ok(None),
            (Tip::Circle, _) | (_, Tip::Circle) => return slip(CIRCLE),
            (Tip::Nothing, Tip::Nothing) => return slip(UNDIRECTED),
            (Tip::Nothing, _) => Arrow::Forward,
            (_, Tip::Nothing) => Arrow::Back,
            (Tip::Arrow, Tip::Arrow) => Arrow::Both,
            _ => return slip("these two tips do not say what causes what; use `normal` or `none`"),
        };
        let arrow = match (written, drawn) {
            (Arrow::Forward, arrow) | (arrow, Arrow::Forward) => arrow,
            _ if written == drawn => written,
            _ => return slip("this arrow and its attributes point different ways"),
        };
        if self.is_called_bidirected && arrow != Arrow::Both {
            return slip(
                "this edge is called bidirected, but has one head; set its `dir` to `both`",
            );
        }
        Ok(Some(arrow))
    }
}

const ON_A_NODE: &str = "a mark belongs on a node, in a statement of its own such as `U [latent]`";
