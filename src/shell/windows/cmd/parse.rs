//! cmd's grammar. It takes any text, as cmd does, and only unclosed parentheses and deep nesting are errors.

use crate::shell::args::among;
use crate::shell::command::Access;
use crate::shell::limits::{Limit, MAX_DEPTH};
use crate::shell::syntax::cmd::{Redirect, Statement, Test};
use crate::shell::syntax::{Link, List, Node, Pipeline, Script, Stage};
use crate::shell::syntax_error::{Error, Result};

/// What cmd reads at once: one line, and more while parentheses are open.
pub struct Line<'a> {
    pub text: &'a str,
    /// How many lines come before it.
    pub number: usize,
    pub script: Script,
}

pub fn lines(source: &str, first: usize) -> Result<Vec<Line<'_>>> {
    let (mut parser, mut lines) = (Parser { rest: source, depth: 0, groups: 0, line: first }, Vec::new());
    while !parser.rest.is_empty() {
        let (start, number, script) = (parser.rest, parser.line, parser.sequence()?);
        lines.push(Line { text: &start[..start.len() - parser.rest.len()], number, script });
        parser.take(|c| c != '\n');
        parser.next();
    }
    Ok(lines)
}

/// The words of a command, without their quotes. A backslash escapes nothing.
pub fn words(text: &str, separators: &str) -> Vec<String> {
    let mut in_quotes = false;
    let words = text.split(|c: char| {
        in_quotes ^= c == '"';
        !in_quotes && (c.is_whitespace() || separators.contains(c))
    });
    words.filter(|word| !word.is_empty()).map(|word| word.replace('"', "")).collect()
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
    /// How many parentheses are open. Outside them, a `)` is text.
    groups: usize,
    line: usize,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        self.line += usize::from(c == '\n');
        Some(c)
    }

    fn take(&mut self, mut is_wanted: impl FnMut(char) -> bool) -> &'a str {
        let start = self.rest;
        while self.rest.starts_with(&mut is_wanted) {
            self.next();
        }
        &start[..start.len() - self.rest.len()]
    }

    fn eat(&mut self, text: &str) -> bool {
        self.take(|c| c.is_whitespace() && c != '\n');
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    /// With its quotes. It ends at a space or at one of `ends`.
    fn word(&mut self, ends: &str) -> &'a str {
        self.eat("");
        let mut in_quotes = false;
        self.take(|c| {
            in_quotes ^= c == '"';
            c != '\n' && (in_quotes || !(c.is_whitespace() || ends.contains(c)))
        })
    }

    fn keyword(&mut self, keywords: &str) -> bool {
        let start = self.rest;
        let is_there = among(keywords, &self.word("(").to_ascii_lowercase());
        self.rest = if is_there { self.rest } else { start };
        is_there
    }

    /// Commands joined by `&`, `&&`, `||` and `|`, up to the end of the line.
    fn sequence(&mut self) -> Result<Script> {
        let (mut script, mut pipelines, mut link) = (Script::new(), Vec::new(), Link::First);
        loop {
            let mut stages = vec![self.stage()?];
            while !self.rest.starts_with("||") && self.eat("|") {
                stages.push(self.stage()?);
            }
            pipelines.push(Pipeline { link, negated: false, stages });
            link = match () {
                () if self.eat("&&") => Link::And,
                () if self.eat("||") => Link::Or,
                () => Link::First,
            };
            if link == Link::First {
                script.push(List { pipelines: std::mem::take(&mut pipelines), background: false });
                if !self.eat("&") {
                    return Ok(script);
                }
            }
        }
    }

    fn stage(&mut self) -> Result<Stage> {
        if self.depth >= MAX_DEPTH {
            return Err(Error::Limit(Limit::Depth));
        }
        self.take(|c| "@;,".contains(c) || (c.is_whitespace() && c != '\n'));
        let (start, line) = (self.rest, self.line);
        self.depth += 1;
        let statement = match () {
            () if self.eat(":") || self.keyword("rem") => {
                self.take(|c| c != '\n');
                Statement::Group(Script::new(), Vec::new())
            }
            () if self.eat("(") => Statement::Group(self.group()?, self.trailing_redirects()),
            () if self.keyword("if") => self.conditional()?,
            () if self.keyword("for") => self.for_loop()?,
            () => self.simple(),
        };
        self.depth -= 1;
        let text = start[..start.len() - self.rest.len()].trim_end().to_owned();
        Ok(Stage { node: Node::Cmd(statement.into()), redirects: Vec::new(), text, line })
    }

    /// After the `(`.
    fn group(&mut self) -> Result<Script> {
        let mut script = Script::new();
        self.groups += 1;
        while !self.eat(")") {
            script.extend(self.sequence()?);
            if !self.rest.starts_with(')') {
                self.next().ok_or(Error::Expected("`)`"))?;
            }
        }
        self.groups -= 1;
        Ok(script)
    }

    fn trailing_redirects(&mut self) -> Vec<Redirect> {
        let mut redirects = Vec::new();
        while self.eat("") && self.redirect(&mut redirects, true) {}
        redirects
    }

    /// Returns whether there was one. A digit is a stream's number only at the start of a word.
    fn redirect(&mut self, redirects: &mut Vec<Redirect>, starts_word: bool) -> bool {
        let number = self.rest.chars().next().and_then(|c| c.to_digit(10)).filter(|_| starts_word);
        let rest = &self.rest[usize::from(number.is_some())..];
        let operators = [(">>", Access::Append), (">", Access::Replace), ("<", Access::Read)];
        let Some((operator, access)) = operators.into_iter().find(|(text, _)| rest.starts_with(text)) else {
            return false;
        };
        self.rest = &rest[operator.len()..];
        if self.eat("&") {
            self.take(|c| c.is_ascii_digit());
        } else {
            let path = self.word(if self.groups > 0 { "&|<>)" } else { "&|<>" }).replace('"', "");
            redirects.push((number.unwrap_or(1), access, path));
        }
        true
    }

    fn simple(&mut self) -> Statement {
        let (mut text, mut redirects, mut in_quotes) = (String::new(), Vec::new(), false);
        while let Some(c) = self.rest.chars().next().filter(|c| *c != '\n') {
            if !in_quotes && ("&|".contains(c) || (c == ')' && self.groups > 0)) {
                break;
            } else if !in_quotes && self.redirect(&mut redirects, text.is_empty() || text.ends_with(' ')) {
                continue;
            }
            self.next();
            in_quotes ^= c == '"';
            text.extend(if c == '^' && !in_quotes { self.next().filter(|c| *c != '\n') } else { Some(c) });
        }
        Statement::Simple(text.trim().to_owned(), redirects)
    }

    fn conditional(&mut self) -> Result<Statement> {
        self.keyword("/i");
        let is_negated = self.keyword("not");
        let test = if self.keyword("exist") {
            Test::Exists(self.word("").replace('"', ""))
        } else if self.keyword("defined errorlevel cmdextversion") {
            self.word("");
            Test::Other
        } else {
            let left = self.word("=").to_owned();
            let is_equality = self.eat("==") || self.word("").eq_ignore_ascii_case("equ");
            let right = self.word("").to_owned();
            if is_equality { Test::Equal(left, right) } else { Test::Other }
        };
        let then = self.sequence()?;
        let otherwise = if self.keyword("else") { self.sequence()? } else { Script::new() };
        Ok(Statement::If { is_negated, test, then, otherwise })
    }

    fn for_loop(&mut self) -> Result<Statement> {
        let mut options = Vec::new();
        while !self.keyword("in") {
            options.push(
                Some(self.word(""))
                    .filter(|word| !word.is_empty())
                    .ok_or(Error::Expected("`in`"))?
                    .to_owned(),
            );
        }
        let variable =
            options.pop().and_then(|word| word.chars().last()).ok_or(Error::Expected("a variable"))?;
        self.eat("(");
        let mut in_quotes = false;
        let set = self.take(|c| {
            in_quotes ^= c == '"';
            in_quotes || c != ')'
        });
        if !self.eat(")") || !self.keyword("do") {
            return Err(Error::Expected("`) do`"));
        }
        Ok(Statement::For { options, variable, set: set.trim().to_owned(), body: self.sequence()? })
    }
}
