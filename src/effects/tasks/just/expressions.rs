//! Works out just's expressions. A backtick is left to the shell, and a function that is not known is a gap.

use std::collections::HashMap;

use super::justfile::Justfile;
use super::tokens::Token::{Command, Mark, Name, Text};
use super::tokens::{self, Token};
use crate::effects::tasks::plan::{Surroundings, join, parent};
use crate::platform::OS;
use crate::shell::{UNKNOWN, file_name, is_known};

const MAX_DEPTH: usize = 32;
/// In bytes of text that has been put together.
const BUDGET: usize = 2 << 20;

pub struct Scope<'a> {
    justfile: &'a Justfile<'a>,
    path: &'a str,
    around: Surroundings<'a>,
    /// The variables that the command line sets, and those that have been worked out.
    values: HashMap<&'a str, String>,
    /// Those of the current recipe.
    pub parameters: Vec<(&'a str, String)>,
    /// The backticks that have been passed.
    pub commands: Vec<&'a str>,
    budget: usize,
    depth: usize,
}

impl<'a> Scope<'a> {
    pub fn new(
        justfile: &'a Justfile,
        path: &'a str,
        around: Surroundings<'a>,
        overrides: &'a [(String, String)],
    ) -> Self {
        let values = overrides.iter().map(|(name, value)| (name.as_str(), value.clone())).collect();
        Self {
            justfile,
            path,
            around,
            values,
            parameters: Vec::new(),
            commands: Vec::new(),
            budget: BUDGET,
            depth: 0,
        }
    }

    pub fn spend(&mut self, cost: usize) -> bool {
        self.budget = self.budget.saturating_sub(cost + 8);
        self.budget > 0
    }

    /// A line of a recipe, with each `{{…}}` filled in.
    pub fn fill(&mut self, mut line: &'a str) -> String {
        let mut filled = String::new();
        while let Some((before, after)) = line.split_once("{{") {
            filled.push_str(before);
            if let Some(after) = after.strip_prefix("{{") {
                filled.push_str("{{");
                line = after;
                continue;
            }
            let inside;
            (inside, line) = after.split_once("}}").unwrap_or((after, ""));
            filled += &self.expression(&mut tokens::line(inside).0.as_slice());
        }
        filled + line
    }

    pub fn variable(&mut self, name: &'a str) -> String {
        let given = self.parameters.iter().find(|(parameter, _)| *parameter == name).map(|(_, value)| value);
        if let Some(value) = given.or(self.values.get(name)) {
            return value.clone();
        }
        let Some(tokens) = self.justfile.variables.get(name) else { return UNKNOWN.into() };
        let parameters = std::mem::take(&mut self.parameters);
        let value = self.expression(&mut tokens.as_slice());
        self.parameters = parameters;
        self.values.insert(name, value.clone());
        value
    }

    /// Takes one expression off the front of `tokens`.
    pub fn expression(&mut self, tokens: &mut &[Token<'a>]) -> String {
        let mut text = if tokens.first() == Some(&Mark("/")) { String::new() } else { self.value(tokens) };
        while let [Mark(mark @ ("+" | "/" | "||")), rest @ ..] = *tokens {
            *tokens = rest;
            let next = self.value(tokens);
            match *mark {
                "/" => text += &format!("/{next}"),
                "||" if !text.is_empty() => {}
                _ => text += &next,
            }
        }
        text
    }

    /// The same for an expression without operators. It takes at least one token.
    pub fn value(&mut self, tokens: &mut &[Token<'a>]) -> String {
        let Some(first) = tokens.split_off_first().filter(|_| self.depth < MAX_DEPTH && self.spend(0)) else {
            return UNKNOWN.into();
        };
        self.depth += 1;
        let value = match *first {
            Text(text) => Some(text.replace("\\\"", "\"")),
            Command(command) => {
                self.commands.push(command);
                (!command.contains(['#', '\n'])).then(|| format!("$( {command} )"))
            }
            Name("if") => self.conditional(tokens),
            Name(name) if eat(tokens, "(") => {
                let arguments = self.list(tokens);
                self.function(name, &arguments.iter().map(String::as_str).collect::<Vec<_>>())
            }
            Name(name) => Some(self.variable(name)),
            Mark("(") => self.list(tokens).pop(),
            Mark(_) => None,
        };
        self.depth -= 1;
        value.filter(|value| self.spend(value.len())).unwrap_or_else(|| UNKNOWN.into())
    }

    /// Expressions up to a closing parenthesis.
    pub fn list(&mut self, tokens: &mut &[Token<'a>]) -> Vec<String> {
        let mut values = Vec::new();
        while !tokens.is_empty() && !eat(tokens, ")") {
            values.push(self.expression(tokens));
            eat(tokens, ",");
        }
        values
    }

    fn conditional(&mut self, tokens: &mut &[Token<'a>]) -> Option<String> {
        let left = self.expression(tokens);
        let operator = *tokens.split_off_first()?;
        let right = self.expression(tokens);
        let then = self.block(tokens);
        tokens.split_off_first();
        let otherwise = self.block(tokens);
        let is_decided = [&left, &right].iter().all(|side| is_known(side) && !side.contains('$'))
            && operator != Mark("=~");
        is_decided.then(|| if (left == right) == (operator == Mark("==")) { then } else { otherwise })
    }

    /// `{ … }`, or the `if` that follows an `else`.
    fn block(&mut self, tokens: &mut &[Token<'a>]) -> String {
        let is_braced = eat(tokens, "{");
        let value = self.expression(tokens);
        _ = is_braced && eat(tokens, "}");
        value
    }

    fn function(&self, name: &str, arguments: &[&str]) -> Option<String> {
        Some(match (name.strip_suffix("ectory").unwrap_or(name), arguments) {
            ("justfile_dir" | "source_dir", []) => parent(self.path).to_owned(),
            ("justfile" | "source_file", []) => self.path.to_owned(),
            ("invocation_dir", []) => self.around.folder.to_owned(),
            ("home_dir", []) => self.around.home?.to_owned(),
            ("just_executable", []) => "just".to_owned(),
            ("os", []) => OS.name().to_owned(),
            ("os_family", []) => "unix".to_owned(),
            ("env" | "env_var" | "env_var_or_default", [name, default @ ..]) => {
                // `just` stops without it, so only the shell can say more.
                let given = self.around.variable(name).or(default.first().copied());
                given.map_or_else(|| format!("${{{name}?}}"), str::to_owned)
            }
            // Exactly as `just` writes it, which matters inside other quotes.
            ("quote", [text]) => format!("'{}'", text.replace('\'', r"'\''")),
            ("trim", [text]) => text.trim().to_owned(),
            ("join", parts) => parts.join("/"),
            ("absolute_path", [path]) if is_known(path) => join(parent(self.path), path),
            ("file_name", [path]) => file_name(path).to_owned(),
            _ => return None,
        })
    }
}

pub fn eat(tokens: &mut &[Token], mark: &str) -> bool {
    matches!(tokens.first(), Some(Mark(first)) if *first == mark) && tokens.split_off_first().is_some()
}
