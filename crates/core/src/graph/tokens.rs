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
    /// One of `{}[]=,;` or a line break.
    Mark(char),
    End,
}

/// What is wrong, and at which byte.
pub struct Slip(pub usize, pub String);

const ARROWS: [(&str, Arrow); 6] = [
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
    let mut tokens = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let (token, length) = first_token(&text[at..]).map_err(|message| Slip(at, message))?;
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
        '{' | '}' | '[' | ']' | '=' | ',' | ';' | '\n' => Ok((Some(Token::Mark(first)), 1)),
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
        let escaped =
            characters.next_if(|&(_, next)| character == '\\' && [quote, '\\'].contains(&next));
        name.push(escaped.map_or(character, |(_, next)| next));
    }
    Err("this quotation mark is never closed".into())
}
