//! The tokens of a justfile, outside the bodies of its recipes.

#[derive(Clone, Copy, PartialEq)]
pub enum Token<'a> {
    Name(&'a str),
    /// Without its quotes.
    Text(&'a str),
    /// Without its backticks.
    Command(&'a str),
    Mark(&'a str),
}

/// The tokens up to the end of a line that is outside all brackets, and the text after that.
pub fn line(mut text: &str) -> (Vec<Token<'_>>, &str) {
    let (mut tokens, mut depth) = (Vec::new(), 0usize);
    loop {
        text = text.trim_start_matches([' ', '\t']);
        let Some(first) = text.chars().next() else { return (tokens, text) };
        let length = match first {
            '\n' if depth == 0 => return (tokens, &text[1..]),
            '\n' => 1,
            '\\' if text.starts_with("\\\n") => 2,
            '#' => text.find('\n').unwrap_or(text.len()),
            '\'' | '"' | '`' => {
                let (inside, length) = quoted(text);
                tokens.push(if first == '`' { Token::Command(inside) } else { Token::Text(inside) });
                length
            }
            _ if first.is_ascii_alphabetic() || first == '_' => {
                let length = text
                    .find(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-')
                    .unwrap_or(text.len());
                tokens.push(Token::Name(&text[..length]));
                length
            }
            _ => {
                let is_pair =
                    [":=", "==", "!=", "=~", "&&", "||", "::"].iter().any(|pair| text.starts_with(pair));
                let length = if is_pair { 2 } else { first.len_utf8() };
                depth = (depth + usize::from("([{".contains(first)))
                    .saturating_sub(usize::from(")]}".contains(first)));
                tokens.push(Token::Mark(&text[..length]));
                length
            }
        };
        text = &text[length..];
    }
}

/// What is inside the string that `text` starts with, and the length of the whole string.
fn quoted(text: &str) -> (&str, usize) {
    let is_triple = ["'''", "\"\"\"", "```"].iter().any(|quotes| text.starts_with(quotes));
    let (quotes, rest) = text.split_at(if is_triple { 3 } else { 1 });
    let mut at = 0;
    while let Some(tail) = rest.as_bytes().get(at..).filter(|tail| !tail.is_empty()) {
        if tail.starts_with(quotes.as_bytes()) {
            return (&rest[..at], at + 2 * quotes.len());
        }
        at += if tail[0] == b'\\' && quotes.starts_with('"') { 2 } else { 1 };
    }
    (rest, text.len())
}
