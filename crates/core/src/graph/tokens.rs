//! The words of a graph's text. Arrows, DAGitty and DOT share them.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Arrow {
    Forward,
    Back,
    Both,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Token<'a> {
    Word(&'a str),
    Quoted(String),
    Arrow(Arrow),
    /// One of `{}[]=,;:` or a line break.
    Mark(char),
    End,
}

impl Token<'_> {
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Word(word) => Some(word),
            Self::Quoted(text) => Some(text),
            _ => None,
        }
    }
}

/// What is wrong, and at which byte.
pub struct Slip(pub usize, pub String);

pub const UNDIRECTED: &str = "this edge needs a direction; if it is unknown, try each in turn";
pub const CIRCLE: &str =
    "a circle leaves an edge's direction open; choose `->`, `<-` or `<->`, or try each in turn";

const ARROWS: [(&str, Arrow); 9] = [
    ("<-->", Arrow::Both),
    ("-->", Arrow::Forward),
    ("<--", Arrow::Back),
    ("<->", Arrow::Both),
    ("->", Arrow::Forward),
    ("<-", Arrow::Back),
    ("↔", Arrow::Both),
    ("→", Arrow::Forward),
    ("←", Arrow::Back),
];

pub fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '.')
}

/// Each token with the byte at which it starts; the last is [`Token::End`].
pub fn tokens(text: &str) -> Result<Vec<(usize, Token<'_>)>, Slip> {
    let mut tokens: Vec<(usize, Token)> = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let (before, rest) = (tokens.last().map(|(_, token)| token), &text[at..]);
        let found = match before {
            Some(Token::Mark('=')) if rest.starts_with('<') => html(rest),
            Some(Token::Word(_) | Token::Quoted(_)) if has_circle(rest) => Err(CIRCLE.into()),
            _ => first_token(rest),
        };
        let (token, length) = found.map_err(|message| Slip(at, message))?;
        tokens.extend(token.map(|token| (at, token)));
        at += length;
    }
    tokens.push((at, Token::End));
    Ok(tokens)
}

/// The token that starts `text` (none for a space or a comment) and its length.
fn first_token(text: &str) -> Result<(Option<Token<'_>>, usize), String> {
    if let Some((spelling, arrow)) = ARROWS.iter().find(|(arrow, _)| text.starts_with(arrow)) {
        return Ok((Some(Token::Arrow(*arrow)), spelling.len()));
    }
    if text.starts_with("//") || text.starts_with('#') {
        return Ok((None, text.find('\n').unwrap_or(text.len())));
    }
    if let Some(comment) = text.strip_prefix("/*") {
        let end = comment.find("*/").ok_or("this comment is never closed")?;
        return Ok((None, end + 4));
    }
    let first = text.chars().next().unwrap_or(' ');
    match first {
        '{' | '}' | '[' | ']' | '=' | ',' | ';' | ':' | '\n' => Ok((Some(Token::Mark(first)), 1)),
        '"' | '`' => quoted(text, first),
        _ if first.is_whitespace() || first == '\u{feff}' => Ok((None, first.len_utf8())),
        _ => match word_length(text) {
            0 if "-<>@".contains(first) => Err("an edge is `->`, `<-` or `<->`".into()),
            0 => Err(format!(
                "unexpected `{first}`; put a name with such characters in double quotes"
            )),
            length => Ok((Some(Token::Word(&text[..length])), length)),
        },
    }
}

/// Whether an edge such as Tetrad's `o->` comes next, whose `o` would pass for a node.
fn has_circle(text: &str) -> bool {
    let mut after = ["o->", "o-o", "<-o"]
        .iter()
        .filter_map(|edge| text.strip_prefix(edge));
    let opens_name = |c| is_word_character(c) || c == '"';
    after.any(|rest| {
        rest.strip_prefix(' ')
            .is_some_and(|rest| rest.starts_with(opens_name))
    })
}

/// DOT's `<<b>text</b>>`.
fn html(text: &str) -> Result<(Option<Token<'_>>, usize), String> {
    let mut depth = 0;
    let end = text.bytes().position(|byte| {
        depth += i32::from(byte == b'<') - i32::from(byte == b'>');
        depth == 0
    });
    let end = end.ok_or("this `<` is never closed")?;
    Ok((Some(Token::Quoted(text[1..end].into())), end + 1))
}

/// A word may hold a hyphen, as long as a letter or digit follows it.
fn word_length(text: &str) -> usize {
    let belongs = |(at, character): (usize, char)| {
        is_word_character(character)
            || (character == '-' && text[at + 1..].starts_with(is_word_character))
    };
    let end = text.char_indices().find(|&place| !belongs(place));
    end.map_or(text.len(), |(at, _)| at)
}

fn quoted(text: &str, quote: char) -> Result<(Option<Token<'_>>, usize), String> {
    let mut name = String::new();
    let mut characters = text.char_indices().skip(1).peekable();
    while let Some((at, character)) = characters.next() {
        if character == quote {
            return Ok((Some(Token::Quoted(name)), at + 1));
        }
        // Graphviz wraps long strings so.
        if characters
            .next_if(|&(_, next)| (character, next) == ('\\', '\n'))
            .is_some()
        {
            continue;
        }
        let escaped =
            characters.next_if(|&(_, next)| character == '\\' && [quote, '\\'].contains(&next));
        name.push(escaped.map_or(character, |(_, next)| next));
    }
    Err("this quotation mark is never closed".into())
}
