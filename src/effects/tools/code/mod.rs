//! Reads inline Python, JavaScript and Ruby for their destructive calls.
//!
//! This is no interpreter. It goes through the tokens once, works out the strings that are plainly
//! written or assigned, and hands each call to `calls`. Every call is taken to run.

mod calls;
mod tokens;
mod value;

use std::collections::HashMap;

use self::calls::Calls;
use self::tokens::Token;
use self::value::{Arguments, MAX_ITEMS, Value};
use super::builder::Builder;
use crate::effects::operation::Syntax;
use crate::shell::{among, is_known};

const MAX_DEPTH: usize = 48;

struct Reader<'a, 'b, 'c> {
    calls: Calls<'b, 'c>,
    tokens: &'a [Token<'a>],
    syntax: Syntax,
    variables: HashMap<&'a str, Value>,
    depth: usize,
}

/// `console` is the server that the code runs connected to. An empty one is the application's own database.
pub fn read(out: &mut Builder, syntax: Syntax, code: &str, console: Option<&str>) {
    let tokens = tokens::tokens(syntax, code);
    let calls = Calls { out, syntax, seen: calls::Seen::new(code, &tokens, console) };
    let mut reader = Reader { calls, tokens: &tokens, syntax, variables: HashMap::new(), depth: 0 };
    while !reader.tokens.is_empty() {
        reader.statement();
    }
    reader.calls.finish();
}

impl<'a> Reader<'a, '_, '_> {
    fn skip(&mut self, count: usize) {
        self.tokens = self.tokens.get(count..).unwrap_or_default();
    }

    fn eat(&mut self, mark: char) -> bool {
        let found = self.tokens.first() == Some(&Token::Mark(mark));
        self.skip(usize::from(found));
        found
    }

    /// Takes at least one token.
    fn statement(&mut self) -> Value {
        use Token::{Mark, Name};
        let (name, skipped) = match self.tokens {
            [Name(_), Mark('='), Mark('=' | '>' | '~'), ..] => return self.expression(),
            [Name(name), Mark('='), ..] => (name, 2),
            [Name("for"), Name(name), Name("in"), ..] => (name, 3),
            [Name("for"), Mark('('), Name(_), Name(name), Name("of"), ..] => (name, 5),
            // A function's name and parameters are not a call.
            [Name("def" | "function"), Name(_), ..] => {
                self.skip(2);
                return Value::default();
            }
            _ => return self.expression(),
        };
        self.skip(skipped);
        let value = self.expression();
        self.variables.insert(name, value.clone());
        value
    }

    fn expression(&mut self) -> Value {
        let mut value = self.postfix();
        loop {
            value = if self.eat('+') {
                value.combine(&self.postfix(), |left, right| format!("{left}{right}"))
            } else if self.eat('/') {
                value.join(&self.postfix())
            } else if self.eat('%') {
                value.combine(&self.postfix(), |format, argument| format.replace("%s", argument))
            } else if let [Token::Name("as"), Token::Name(name), ..] = self.tokens {
                self.skip(2);
                self.variables.insert(name, value.clone());
                value
            } else {
                return value;
            };
        }
    }

    /// An atom, with the fields, calls and indexes that follow it.
    fn postfix(&mut self) -> Value {
        use Token::{Mark, Name, Text};
        let (mut receiver, mut name) = (Value::default(), "");
        self.skip(self.tokens.iter().take_while(|token| matches!(token, Name("new" | "await"))).count());
        let Some(first) = self.tokens.first() else { return receiver };
        self.skip(1);
        let mut value = match first {
            Name(first) => {
                name = first;
                let known =
                    self.variables.get(first).cloned().or((!is_known(first)).then(|| Value::of(*first)));
                known.unwrap_or_else(|| Value { items: Vec::new(), chain: (*first).to_owned() })
            }
            Text(pieces) => self.interpolate(pieces),
            Mark(opener @ ('(' | '[')) => {
                let items = self.arguments(if *opener == '(' { ')' } else { ']' }).positional;
                let chain = items.first().map(|item| item.chain.clone()).unwrap_or_default();
                let items: Vec<_> = items.iter().flat_map(Value::texts).take(MAX_ITEMS + 1).collect();
                Value { chain, ..Value::any_of(items) }
            }
            Mark(_) => return receiver,
        };
        loop {
            let bare_call = self.syntax == Syntax::Ruby && !name.is_empty();
            match self.tokens {
                [Mark('.'), Name(field), ..]
                | [Mark(':'), Mark(':'), Name(field), ..]
                | [Mark('-'), Mark('>'), Name(field), ..] => {
                    self.skip(if self.tokens.first() == Some(&Mark('.')) { 2 } else { 3 });
                    (receiver, name) = (value, field);
                    value = self.calls.field(&receiver, name);
                    // Ruby calls a method without parentheses: `Order.delete_all`.
                    if self.syntax == Syntax::Ruby
                        && !matches!(self.tokens.first(), Some(Mark('(' | '[') | Text(_)))
                    {
                        self.calls.query(&receiver, name, &Arguments::default());
                    }
                    continue;
                }
                [Mark('('), ..] => {
                    self.skip(1);
                    let arguments = self.arguments(')');
                    value = Value { items: self.calls.call(&receiver, name, &arguments).items, ..value };
                    if name == "getenv" || (name == "get" && receiver.chain.ends_with("environ")) {
                        value.chain = format!("environ.{}", arguments.first().text());
                    } else if among("dict dumps stringify repr", name) {
                        value.chain = arguments.first().chain;
                    } else if among("require __import__", name) {
                        value.chain = arguments.first().text().replace("node:", "");
                    }
                }
                [Text(_) | Mark('[') | Name("glob"), ..] if bare_call && name != "ENV" => {
                    let arguments = self.arguments('\n');
                    return self.calls.call(&receiver, name, &arguments);
                }
                [Mark('['), ..] => {
                    self.skip(1);
                    let key = self.arguments(']').first().text();
                    value = self.calls.field(
                        &value,
                        if key.chars().all(|c| c.is_ascii_uppercase() || c == '_') { &key } else { "" },
                    );
                }
                _ => return value,
            }
            name = "";
        }
    }

    fn arguments(&mut self, closer: char) -> Arguments<'a> {
        use Token::{Mark, Name};
        let starts_empty = self.tokens.starts_with(&[Mark('{'), Mark('}')]);
        let mut arguments = Arguments { starts_empty, ..Arguments::default() };
        if self.depth >= MAX_DEPTH {
            return arguments;
        }
        self.depth += 1;
        let mut expects = true;
        while !(self.tokens.is_empty() || self.eat(closer) || (closer == '\n' && self.eat(';'))) {
            match self.tokens {
                // The fields of an object are read as named arguments.
                [Mark('{'), Name(_), Mark(':'), ..] if expects => self.skip(1),
                [Mark(mark @ (',' | '\n')), ..] => {
                    expects |= *mark == ',';
                    self.skip(1);
                }
                [Name(name), Mark('=' | ':'), next, ..]
                    if expects && !matches!(next, Mark('=' | '>' | ':')) =>
                {
                    self.skip(2);
                    arguments.named.insert(name, self.expression());
                    expects = false;
                }
                _ => {
                    let value = self.statement();
                    arguments.positional.extend(std::mem::take(&mut expects).then_some(value));
                }
            }
        }
        self.depth -= 1;
        arguments
    }

    fn interpolate(&self, pieces: &[String]) -> Value {
        pieces.iter().enumerate().fold(Value::of(""), |text, (at, piece)| {
            let variable = || self.variables.get(piece.trim()).cloned().unwrap_or_default();
            text.combine(&if at % 2 == 1 { variable() } else { Value::of(piece) }, |left, right| {
                format!("{left}{right}")
            })
        })
    }
}
