//! PowerShell's grammar, by recursive descent with bounded depth. This file moves through the text, and
//! `statements`, `commands` and `expressions` have the rules.

mod commands;
mod expressions;
mod statements;

use crate::shell::args::among;
use crate::shell::limits::{Limit, MAX_DEPTH, MAX_LENGTH};
use crate::shell::syntax::{Node, Script, Stage};
use crate::shell::syntax_error::{Error, Result};

/// PowerShell takes typographic dashes for the plain one.
const DASHES: [char; 4] = ['-', '–', '—', '―'];

/// PowerShell runs nothing of a text that has an error anywhere.
pub fn script(source: &str) -> Result<Script> {
    if source.len() > MAX_LENGTH {
        return Err(Error::Limit(Limit::Length));
    }
    let mut parser = Parser { rest: source, depth: 0, line: 0, counted: source };
    let script = parser.statements()?;
    if parser.rest.is_empty() { Ok(script) } else { Err(parser.unexpected()) }
}

struct Parser<'a> {
    /// What is still to be read.
    rest: &'a str,
    depth: usize,
    /// How many lines come before `counted`, which is `rest` as it last was at the start of a statement.
    line: usize,
    counted: &'a str,
}

fn is_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn ends_word(c: char) -> bool {
    c.is_whitespace() || ";|&(){},".contains(c)
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, is_wanted: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(|c| !is_wanted(c)).unwrap_or(self.rest.len()));
        taken
    }

    fn since(&self, start: &'a str) -> &'a str {
        start[..start.len() - self.rest.len()].trim_end()
    }

    /// Skips spaces and comments, up to the end of the line.
    fn spaces(&mut self) {
        loop {
            self.take(|c| c.is_whitespace() && c != '\n' && c != '\r');
            if self.eat("<#") {
                self.rest = self.rest.split_once("#>").map_or("", |(_, rest)| rest);
            } else if self.eat("#") {
                self.take(|c| c != '\n' && c != '\r');
            } else if !self.eat("`\n") && !self.eat("`\r\n") {
                return;
            }
        }
    }

    fn blanks(&mut self) {
        self.spaces();
        while self.eat("\n") || self.eat("\r") {
            self.spaces();
        }
    }

    fn separators(&mut self) {
        self.blanks();
        while self.eat(";") {
            self.blanks();
        }
    }

    fn expect(&mut self, bracket: &'static str) -> Result<()> {
        self.blanks();
        if self.eat(bracket.trim_matches('`')) { Ok(()) } else { Err(Error::Expected(bracket)) }
    }

    fn unexpected(&self) -> Error {
        match self.rest.chars().next() {
            Some(c) => Error::Unexpected(c.escape_debug().to_string()),
            None => Error::Expected("its end"),
        }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= 2 * MAX_DEPTH {
            return Err(Error::Limit(Limit::Depth));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Takes the next word if it is one of `keywords`, even on a later line.
    fn keyword(&mut self, keywords: &str) -> Option<String> {
        let start = self.rest;
        self.blanks();
        let word = self.take(|c| c.is_ascii_alphabetic()).to_ascii_lowercase();
        if among(keywords, &word) && self.rest.chars().next().is_none_or(|c| ends_word(c) || c == '[') {
            self.spaces();
            return Some(word);
        }
        self.rest = start;
        None
    }

    fn stage(&mut self, parse: impl FnOnce(&mut Self) -> Result<Node>) -> Result<Stage> {
        let passed = self.counted.len().saturating_sub(self.rest.len());
        self.line += self.counted[..passed].matches('\n').count();
        self.counted = &self.counted[passed..];
        let (start, line) = (self.rest, self.line);
        let node = self.nested(parse)?;
        Ok(Stage { node, redirects: Vec::new(), text: self.since(start).to_owned(), line })
    }

    /// Takes a bracket and all up to its partner, and returns what is between them.
    fn balanced(&mut self, open: char, close: char) -> Result<&'a str> {
        let (start, mut depth, mut quote) = (self.rest, 0, None);
        while let Some(c) = self.next() {
            match quote {
                Some(closer) => quote = quote.filter(|_| c != closer),
                None if c == '\'' || c == '"' => quote = Some(c),
                None if c == open => depth += 1,
                None if c == close && depth == 1 => return Ok(&start[1..start.len() - self.rest.len() - 1]),
                None if c == close => depth -= 1,
                None => {}
            }
        }
        Err(Error::Expected("a closing bracket"))
    }
}
