//! Pipelines, and their commands with arguments and redirections.

use super::{DASHES, Parser, ends_word, is_name};
use crate::shell::command::Access;
use crate::shell::syntax::powershell::{Argument, Element, Expr, Producer, Statement};
use crate::shell::syntax_error::Result;

impl Parser<'_> {
    pub fn ends_element(&mut self) -> bool {
        self.spaces();
        self.rest.is_empty() || self.rest.starts_with(['\n', '\r', ';', '|', '&', ')', '}'])
    }

    pub fn pipeline(&mut self) -> Result<Statement> {
        let mut elements = Vec::new();
        loop {
            let start = self.rest;
            let mut redirects = Vec::new();
            let source = if self.starts_expression() {
                let value = self.expression(true)?;
                if let Some(operator) = self.assignment_operator() {
                    return Ok(Statement::Assign { target: value, operator, value: self.output()? });
                }
                while self.redirect(&mut redirects)? {}
                Producer::Value(value)
            } else {
                self.command(&mut redirects)?
            };
            elements.push(Element { source, redirects, text: self.since(start).to_owned() });
            if !self.ends_element() {
                return Err(self.unexpected());
            }
            // A `|` may also begin the next line.
            let end = self.rest;
            self.blanks();
            if self.rest.starts_with("||") || !self.eat("|") {
                self.rest = end;
                return Ok(Statement::Pipeline(elements));
            }
            self.blanks();
        }
    }

    fn assignment_operator(&mut self) -> Option<Option<char>> {
        self.spaces();
        let operator = ["=", "+=", "-=", "*=", "/=", "%=", "??="].into_iter().find(|text| self.eat(text))?;
        Some(operator.chars().next().filter(|c| *c != '='))
    }

    /// Returns whether there was one.
    fn redirect(&mut self, redirects: &mut Vec<(u32, Access, Expr)>) -> Result<bool> {
        self.spaces();
        let number = self.rest.chars().next().filter(|c| "123456*".contains(*c));
        let Some(rest) = self.rest[usize::from(number.is_some())..].strip_prefix('>') else {
            return Ok(false);
        };
        self.rest = rest;
        if !self.eat("&1") && !self.eat("&2") {
            let access = if self.eat(">") { Access::Append } else { Access::Replace };
            self.spaces();
            redirects.push((number.and_then(|c| c.to_digit(10)).unwrap_or(1), access, self.argument_item()?));
        }
        Ok(true)
    }

    fn command(&mut self, redirects: &mut Vec<(u32, Access, Expr)>) -> Result<Producer> {
        let is_dotted =
            self.rest.strip_prefix('.').is_some_and(|rest| rest.starts_with([' ', '{', '(', '$', '"', '\'']));
        if is_dotted || self.rest.starts_with('&') {
            self.next();
            self.spaces();
        }
        let (name, mut arguments) = (self.argument_item()?, Vec::new());
        while !self.ends_element() {
            if self.eat("--%") {
                let words = self.take(|c| !"\n\r|".contains(c)).split_whitespace();
                arguments.extend(words.map(|word| Argument::Value(Expr::text(word.trim_matches('"')))));
            } else if !self.redirect(redirects)? {
                arguments.push(self.argument()?);
            }
        }
        Ok(Producer::Command { name, is_dotted, arguments })
    }

    fn argument(&mut self) -> Result<Argument<Expr>> {
        let start = self.rest;
        if let Some(rest) = start.strip_prefix(DASHES).filter(|rest| rest.starts_with(char::is_alphabetic)) {
            self.rest = rest;
            let name = self.take(|c| is_name(c) || c == '-').to_owned();
            if self.eat(":") {
                self.spaces();
                return Ok(Argument::Named(name, Some(self.argument_value()?)));
            } else if self.rest.chars().next().is_none_or(ends_word) {
                return Ok(Argument::Named(name, None));
            }
            self.rest = start;
        } else if start.strip_prefix('@').is_some_and(|rest| rest.starts_with(is_name)) {
            self.next();
            let name = self.take(is_name);
            if self.rest.chars().next().is_none_or(ends_word) {
                return Ok(Argument::Splat(Expr::variable(name)));
            }
            self.rest = start;
        }
        self.argument_value().map(Argument::Value)
    }

    fn argument_value(&mut self) -> Result<Expr> {
        let mut items = vec![self.argument_item()?];
        self.spaces();
        while self.eat(",") {
            self.blanks();
            items.push(self.argument_item()?);
            self.spaces();
        }
        Ok(if items.len() == 1 { items.remove(0) } else { Expr::Array(items) })
    }
}
