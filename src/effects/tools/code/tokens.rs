//! Splits a script into names, strings and punctuation, so that no string is mistaken for code.

use crate::effects::operation::Syntax;
use crate::shell::{UNKNOWN, is_gap};

#[derive(Debug, PartialEq)]
pub enum Token<'a> {
    Name(&'a str),
    /// A string. The odd pieces are the expressions that are interpolated between the even ones.
    Text(Vec<String>),
    Mark(char),
}

pub fn tokens(syntax: Syntax, code: &str) -> Vec<Token<'_>> {
    let is_name = |c: char| c.is_alphanumeric() || c == '_' || c == '$' || is_gap(c);
    let (mut tokens, mut rest) = (Vec::new(), code);
    let past = |text: &'_ str, closer: &str| text.find(closer).map_or(text.len(), |at| at + closer.len());
    while let Some(first) = rest.chars().next() {
        let is_script = syntax == Syntax::JavaScript;
        let expects_value =
            matches!(tokens.last(), None | Some(Token::Mark('(' | ',' | '=' | ':' | '~' | '\n')));
        let length = match first {
            '#' if !is_script => rest.find('\n').unwrap_or(rest.len()),
            '/' if is_script && rest.starts_with("//") => rest.find('\n').unwrap_or(rest.len()),
            '/' if is_script && rest.starts_with("/*") => past(rest, "*/"),
            '/' if syntax != Syntax::Python && expects_value => {
                tokens.push(Token::Text(vec![UNKNOWN.into()]));
                string(rest, "/", None, false).1
            }
            '%' if syntax == Syntax::Ruby && (rest.starts_with("%w[") || rest.starts_with("%w(")) => {
                let length = past(rest, if rest.starts_with("%w[") { "]" } else { ")" });
                let words = rest.get(3..length - 1).unwrap_or_default().split_whitespace();
                tokens.push(Token::Mark('['));
                tokens.extend(words.flat_map(|word| [Token::Text(vec![word.to_owned()]), Token::Mark(',')]));
                tokens.push(Token::Mark(']'));
                length
            }
            '\'' | '"' | '`' => quoted(syntax, rest, &mut tokens),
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

/// Adds the string that `text` starts with, and returns its length.
fn quoted(syntax: Syntax, text: &str, tokens: &mut Vec<Token>) -> usize {
    let is_prefix = |name: &str| name.len() <= 2 && name.chars().all(|c| "rbfuRBFU".contains(c));
    let prefix = match tokens
        .pop_if(|last| syntax == Syntax::Python && matches!(last, Token::Name(name) if is_prefix(name)))
    {
        Some(Token::Name(prefix)) => prefix.to_lowercase(),
        _ => String::new(),
    };
    let quotes =
        ["'''", "\"\"\"", "'", "\"", "`"].into_iter().skip(if syntax == Syntax::Python { 0 } else { 2 });
    let quote = quotes.into_iter().find(|quote| text.starts_with(quote)).unwrap_or("'");
    let opener = match syntax {
        Syntax::Python => prefix.contains('f').then_some("{"),
        Syntax::JavaScript => (quote == "`").then_some("${"),
        Syntax::Ruby => (quote != "'").then_some("#{"),
    };
    let (pieces, length) =
        string(text, quote, opener, quote.len() == 3 || quote == "`" || syntax == Syntax::Ruby);
    if syntax == Syntax::Ruby && quote == "`" {
        tokens.push(Token::Name("system"));
    }
    tokens.push(Token::Text(pieces));
    length
}

fn string(text: &str, quote: &str, opener: Option<&str>, spans_lines: bool) -> (Vec<String>, usize) {
    let mut rest = text.strip_prefix(quote).unwrap_or_default();
    let (mut pieces, mut piece) = (Vec::new(), String::new());
    loop {
        if let Some(after) = rest.strip_prefix(quote) {
            rest = after;
            break;
        }
        // An odd piece is an expression, which a brace closes.
        let boundary = if pieces.len() % 2 == 1 { Some("}") } else { opener };
        if let Some(after) = boundary.and_then(|boundary| rest.strip_prefix(boundary)) {
            pieces.push(std::mem::take(&mut piece));
            rest = after;
            continue;
        }
        let mut chars = rest.chars();
        match chars.next() {
            Some('\\') => piece.extend(chars.next().map(|c| if c == 'n' { '\n' } else { c })),
            Some(c) if c != '\n' || spans_lines => piece.push(c),
            _ => break,
        }
        rest = chars.as_str();
    }
    pieces.push(piece);
    (pieces, text.len() - rest.len())
}
