//! Turns words into the strings that a program would get. Patterns are left for whoever needs them.

use std::collections::HashSet;
use std::mem;
use std::rc::Rc;

use super::args::among;
use super::braces::{self, Atom};
use super::command::{Access, Redirect};
use super::gaps::{is_known, is_open_gap};
use super::state::Shell;
use super::symbols::Source;
use super::syntax::{Expansion, List, Parameter, Piece, Word};
use super::variables::EXIT_ON_ERROR;
use crate::wildcard::{is_pattern, matches};

/// Longer values are not searched for a pattern, which takes quadratic time.
const MAX_TRIMMED: usize = 512;

/// Collects fields as the pieces of a word arrive.
#[derive(Default)]
struct Fields {
    done: Vec<String>,
    current: Option<String>,
    /// As in an assignment, where nothing is split.
    whole: bool,
}

impl Fields {
    fn push(&mut self, text: &str) {
        self.current.get_or_insert_default().push_str(text);
    }

    fn end(&mut self) {
        if self.whole { self.push(" ") } else { self.done.extend(self.current.take()) }
    }

    fn push_items(&mut self, items: &[String], quoted: bool) {
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.end();
            }
            if quoted || self.whole {
                self.push(item);
                continue;
            }
            for (index, field) in item.split([' ', '\t', '\n']).enumerate() {
                if index > 0 {
                    self.end();
                }
                if !field.is_empty() {
                    self.push(field);
                }
            }
        }
    }
}

impl Shell<'_> {
    /// Expands the words of a command, with braces and splitting.
    pub fn fields(&mut self, words: &[Word]) -> Vec<String> {
        let mut fields = Fields::default();
        for word in words {
            if !braces::has_braces(word) {
                word.iter().for_each(|piece| self.piece(piece, &mut fields));
            } else if let Some(expanded) = braces::expand(word) {
                expanded.iter().for_each(|atoms| self.atoms(atoms, &mut fields));
            } else {
                let text = self.text(word);
                fields.push(&self.symbols.gap(&text, Source::Unknown));
            }
            fields.end();
        }
        fields.done
    }

    /// The fields of a command, and those among them whose pattern characters are all quoted.
    pub fn command_words(&mut self, words: &[Word]) -> (Vec<String>, Vec<String>) {
        let (mut fields, mut quoted, mut patterns) = (Vec::new(), Vec::new(), Vec::new());
        for word in words {
            let expanded = self.fields(std::slice::from_ref(word));
            let special = |text: &str| text.matches(['*', '?', '[']).count();
            let in_quotes =
                word.iter().map(|piece| if let Piece::Quoted(text) = piece { special(text) } else { 0 });
            let in_quotes: usize = in_quotes.sum();
            for field in expanded.iter().filter(|field| is_pattern(field)) {
                if special(field) == in_quotes { &mut quoted } else { &mut patterns }.push(field.clone());
            }
            fields.extend(expanded);
        }
        let patterns = HashSet::<String>::from_iter(patterns);
        quoted.retain(|word| !patterns.contains(word));
        (fields, quoted)
    }

    /// Expands a word that stays one: an assigned value, a redirect's target, a heredoc.
    pub fn text(&mut self, word: &[Piece]) -> String {
        let mut fields = Fields { whole: true, ..Fields::default() };
        word.iter().for_each(|piece| self.piece(piece, &mut fields));
        fields.current.unwrap_or_default()
    }

    fn atoms(&mut self, atoms: &[Atom], fields: &mut Fields) {
        if !self.spend(atoms.len() * 16) {
            return;
        }
        let mut text = String::new();
        for atom in atoms {
            match atom {
                Atom::Char(c) => text.push(*c),
                Atom::Number => text.push_str(&self.symbols.gap("{…}", Source::Name)),
                Atom::Piece(piece) => {
                    self.bare(&mem::take(&mut text), fields);
                    self.piece(piece, fields);
                }
            }
        }
        self.bare(&text, fields);
        fields.end();
    }

    fn piece(&mut self, piece: &Piece, fields: &mut Fields) {
        match piece {
            Piece::Bare(text) | Piece::Quoted(text) if !self.spend(text.len()) => {}
            Piece::Bare(text) => self.bare(text, fields),
            Piece::Quoted(text) => fields.push(text),
            Piece::Expansion { kind, quoted, written } => {
                let items = self.expansion(kind, written);
                if self.spend(items.iter().map(|item| item.len() + 1).sum()) {
                    fields.push_items(&items, *quoted);
                }
            }
        }
    }

    /// Unquoted text, with a tilde expanded at the start of the word or after `name=`.
    fn bare(&mut self, text: &str, fields: &mut Fields) {
        let tilde = text.split_once('~').filter(|(before, _)| {
            let assigns =
                before.strip_suffix('=').is_some_and(|name| name.chars().all(char::is_alphanumeric));
            fields.current.is_none() && (before.is_empty() || assigns)
        });
        let Some((before, after)) = tilde else {
            return if !text.is_empty() {
                fields.push(text);
            };
        };
        let (user, path) = after.split_at(after.find('/').unwrap_or(after.len()));
        let folder = match user {
            "" => self.variable("HOME"),
            "+" => self.variable("PWD"),
            "-" => self.variable("OLDPWD"),
            _ => match self.variables.scalar("HOME") {
                Some(home) if super::file_name(home) == user => home.to_owned(),
                _ => self.symbols.gap(&format!("~{user}"), Source::Unknown),
            },
        };
        fields.push(&format!("{before}{folder}{path}"));
    }

    fn expansion(&mut self, kind: &Expansion, written: &str) -> Vec<String> {
        let text = match kind {
            Expansion::Parameter(parameter) => return self.parameter(parameter, written),
            Expansion::Output(script) => self.output_of(script).trim_end_matches('\n').to_owned(),
            Expansion::ReadFrom(script) => {
                let output = self.output_of(script);
                let path = format!("/dev/fd/{}", 63 + self.commands);
                let file = Redirect { access: Access::Replace, path, location: self.location() };
                self.world.wrote(&file, output, None);
                file.path
            }
            Expansion::WriteTo(script) => {
                let input = self.symbols.gap(written, Source::Unknown);
                let outer = self.frame.input.replace(input.into());
                self.subshell(|shell| shell.script(script));
                self.frame.input = outer;
                "/dev/fd/63".to_owned()
            }
            Expansion::Number(inside) => {
                let inside = self.text(inside);
                let value = self.arithmetic(&inside).filter(|_| written.starts_with("$(("));
                value.map_or_else(|| self.symbols.gap(written, Source::Name), |value| value.to_string())
            }
        };
        vec![text]
    }

    fn output_of(&mut self, script: &[List]) -> String {
        self.capture(|shell| {
            shell.subshell(|shell| {
                shell.variables.set(EXIT_ON_ERROR, "");
                shell.script(script);
            });
        })
    }

    /// `$1` and onwards.
    pub fn parameters(&mut self) -> Rc<[String]> {
        self.variables.items("@").unwrap_or_else(|| Rc::from([self.symbols.gap("$@", Source::Unknown)]))
    }

    /// A variable's value, or a gap for one that comes from the environment.
    pub fn variable(&mut self, name: &str) -> String {
        if let Some(value) = self.variables.scalar(name) {
            return value.to_owned();
        } else if let Some(count) = (name == "#").then(|| self.parameter_count()).flatten() {
            return count.to_string();
        }
        let names =
            "$ ! ? # - RANDOM SECONDS LINENO BASHPID PPID UID EUID EPOCHSECONDS USER LOGNAME HOSTNAME";
        let source = if among(names, name) { Source::Name } else { Source::Variable(name.to_owned()) };
        self.symbols.gap(&format!("${name}"), source)
    }

    /// The items that a parameter names, or `None` if the line has not set it.
    fn lookup(&mut self, parameter: &Parameter) -> Option<Vec<String>> {
        let name = parameter.name.as_str();
        let index = parameter.index.as_ref().map(|index| self.text(index));
        let (items, position) = match (name.parse::<usize>(), index.as_deref()) {
            _ if among("@ *", name) => return Some(self.parameters().to_vec()),
            (Ok(number), _) if number > 0 => (self.variables.items("@")?, number - 1),
            (_, Some("@" | "*")) => return Some(self.variables.items(name)?.to_vec()),
            (_, Some(index)) => {
                // Elements are not kept by position, so an index may mean any of them.
                let items = self.variables.items(name)?.to_vec();
                self.spend(items.iter().map(String::len).sum());
                return Some(vec![self.symbols.one_of(&format!("${{{name}[{index}]}}"), items)]);
            }
            _ => (self.variables.items(name)?, 0),
        };
        // In a script, an argument that is not known may stand for several.
        let rest =
            items.last().filter(|last| position > 0 && self.in_script() && last.starts_with(is_open_gap));
        Some(vec![items.get(position).or(rest).cloned().unwrap_or_default()])
    }

    fn parameter(&mut self, parameter: &Parameter, written: &str) -> Vec<String> {
        let Parameter { name, operator, operand, .. } = parameter;
        let items = self.lookup(parameter);
        let is_set = items.as_ref().map(|items| items.iter().any(|item| !item.is_empty()));
        let items = items.unwrap_or_else(|| vec![self.variable(name)]);
        let operand = self.text(operand);
        self.checks_settings |= is_set.is_none() && operator.ends_with('?');
        match (operator.trim_start_matches(':'), is_set) {
            ("", _) if parameter.operand.is_empty() => items,
            ("?", _) | ("-" | "=", Some(true)) => items,
            ("-" | "=", _) => {
                let maybe = items.into_iter().filter(|_| is_set.is_none() && !self.in_script());
                let value = self.symbols.one_of(written, maybe.chain([operand]).collect());
                if operator.ends_with('=') {
                    self.variables.set(name, &value);
                }
                vec![value]
            }
            ("+", Some(false)) => Vec::new(),
            ("+", None) if self.in_script() => items,
            ("+", _) => vec![operand],
            // A few characters of a value, as in `${KEY:0:4}`, do not carry what the value does.
            ("", None) if operand.starts_with(':') => vec![self.symbols.gap(written, Source::Unknown)],
            _ => {
                let rewrite = |item: String| {
                    rewritten(&item, operator, &operand)
                        .unwrap_or_else(|| self.symbols.gap(written, Source::Derived(item)))
                };
                items.into_iter().map(rewrite).collect()
            }
        }
    }
}

/// `${value#pattern}` and its kin, where the result can be told.
fn rewritten(value: &str, operator: &str, operand: &str) -> Option<String> {
    let settled = is_known(value) && is_known(operand) && !is_pattern(value);
    if !settled || value.len() + operand.len() > MAX_TRIMMED {
        return None;
    }
    let mut cuts = (0..=value.len()).filter_map(|at| value.split_at_checked(at));
    let (from, to) = operand.split_once('/').unwrap_or((operand, ""));
    let literal = !from.is_empty() && !is_pattern(from) && !from.starts_with(['#', '%']);
    let kept = match operator {
        "#" => cuts.find(|(head, _)| matches(operand, head)).map(|(_, tail)| tail),
        "##" => cuts.rfind(|(head, _)| matches(operand, head)).map(|(_, tail)| tail),
        "%" => cuts.rfind(|(_, tail)| matches(operand, tail)).map(|(head, _)| head),
        "%%" => cuts.find(|(_, tail)| matches(operand, tail)).map(|(head, _)| head),
        "/" if literal => return Some(value.replacen(from, to, 1)),
        "//" if literal => return Some(value.replace(from, to)),
        _ => return None,
    };
    Some(kept.unwrap_or(value).to_owned())
}
