//! Splits Ruby, Perl or PHP into names, strings and punctuation, so that no string is mistaken for code.

use crate::shell::{UNKNOWN, is_gap};

#[derive(Debug, PartialEq)]
pub enum Token<'a> {
    Name(&'a str),
    /// A string. The odd pieces are the expressions that are interpolated between the even ones.
    Text(Vec<String>),
    Mark(char),
}

pub fn tokens(code: &str) -> Vec<Token<'_>> {
    let is_name = |c: char| c.is_alphanumeric() || c == '_' || c == '$' || is_gap(c);
    let (mut tokens, mut rest) = (Vec::new(), code);
    while let Some(first) = rest.chars().next() {
        let expects_value =
            matches!(tokens.last(), None | Some(Token::Mark('(' | ',' | '=' | ':' | '~' | '\n')));
        let length = match first {
            '#' => rest.find('\n').unwrap_or(rest.len()),
            '/' if expects_value => {
                tokens.push(Token::Text(vec![UNKNOWN.into()]));
                string(rest, first).1
            }
            '%' if rest.starts_with("%w[") || rest.starts_with("%w(") => {
                let end = rest.find(if rest.starts_with("%w[") { ']' } else { ')' });
                let words = rest.get(3..end.unwrap_or(rest.len())).unwrap_or_default().split_whitespace();
                tokens.push(Token::Mark('['));
                tokens.extend(words.flat_map(|word| [Token::Text(vec![word.to_owned()]), Token::Mark(',')]));
                tokens.push(Token::Mark(']'));
                end.map_or(rest.len(), |end| end + 1)
            }
            '\'' | '"' | '`' => {
                let (pieces, length) = string(rest, first);
                tokens.extend((first == '`').then_some(Token::Name("system")));
                tokens.push(Token::Text(pieces));
                length
            }
            _ if is_name(first) => {
                let length = rest.find(|c| !is_name(c)).unwrap_or(rest.len());
                tokens.extend(rest.get(..length).map(Token::Name));
                length
            }
            _ => {
                tokens.extend((first == '\n' || !first.is_whitespace()).then_some(Token::Mark(first)));
                first.len_utf8()
            }
        };
        rest = rest.get(length..).unwrap_or_default();
    }
    tokens
}

/// The pieces and the length of the string or regular expression that `text` starts with.
fn string(text: &str, quote: char) -> (Vec<String>, usize) {
    let mut rest = text.strip_prefix(quote).unwrap_or_default();
    let (mut pieces, mut piece) = (Vec::new(), String::new());
    loop {
        if let Some(after) = rest.strip_prefix(quote) {
            rest = after;
            break;
        }
        // An odd piece is an expression, which a brace closes.
        let boundary = if pieces.len() % 2 == 1 { "}" } else { "#{" };
        if let Some(after) = rest.strip_prefix(boundary).filter(|_| matches!(quote, '"' | '`')) {
            pieces.push(std::mem::take(&mut piece));
            rest = after;
            continue;
        }
        let mut chars = rest.chars();
        match chars.next() {
            Some('\\') => piece.extend(chars.next().map(|c| if c == 'n' { '\n' } else { c })),
            Some(c) if c != '\n' || quote != '/' => piece.push(c),
            _ => break,
        }
        rest = chars.as_str();
    }
    pieces.push(piece);
    (pieces, text.len() - rest.len())
}
