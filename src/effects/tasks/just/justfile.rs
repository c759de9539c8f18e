//! Reads a justfile into its recipes, variables and settings. Expressions stay tokens until they are needed.

use std::collections::HashMap;

use super::tokens::Token::{Mark, Name, Text};
use super::tokens::{self, Token};
use crate::effects::tasks::plan::ScriptFile;
use crate::platform::OS;
use crate::shell::{ScriptLine, among};

#[derive(Default)]
pub struct Justfile<'a> {
    pub recipes: Vec<Recipe<'a>>,
    pub variables: HashMap<&'a str, Vec<Token<'a>>>,
    pub exported: Vec<&'a str>,
    pub settings: HashMap<&'a str, Vec<Token<'a>>>,
    pub aliases: HashMap<&'a str, &'a str>,
    /// Each with its path, if that is given.
    pub modules: HashMap<&'a str, Option<&'a str>>,
}

pub struct Recipe<'a> {
    pub name: &'a str,
    pub at: ScriptLine,
    pub attributes: Vec<Token<'a>>,
    /// The parameters, a colon and the dependencies.
    pub head: Vec<Token<'a>>,
    pub body: &'a str,
    /// The number of the body's first line.
    pub body_line: usize,
}

impl Recipe<'_> {
    pub fn has(&self, attribute: &str) -> bool {
        self.attributes.contains(&Name(attribute))
    }

    /// The first string that is given to an attribute.
    pub fn argument_of(&self, attribute: &str) -> Option<&str> {
        self.attributes.windows(3).find_map(|tokens| match tokens {
            [Name(name), Mark("(" | ":"), Text(text)] if *name == attribute => Some(*text),
            _ => None,
        })
    }

    fn is_for_this_system(&self) -> bool {
        let is_system =
            |token: &Token| matches!(token, Name(name) if among("unix linux macos windows openbsd", name));
        !self.attributes.iter().any(is_system) || self.has("unix") || self.has(OS.name())
    }
}

impl<'a> Justfile<'a> {
    pub fn add(&mut self, file: &'a ScriptFile) {
        let (mut rest, mut line, mut attributes) = (file.text.as_str(), 1, Vec::new());
        let breaks = |from: &str, to: &str| {
            memchr::memchr_iter(b'\n', &from.as_bytes()[..from.len() - to.len()]).count()
        };
        while !rest.is_empty() {
            let (tokens, mut after) = tokens::line(rest);
            match tokens.as_slice() {
                [] | [Name("import"), Text(_)] | [Name("import"), Mark("?"), ..] => {}
                [Mark("["), ..] => attributes.extend(&tokens),
                [Name(name), Mark(":="), value @ ..] => drop(self.variables.insert(name, value.to_vec())),
                [Name("export"), Name(name), Mark(":="), value @ ..] => {
                    self.variables.insert(name, value.to_vec());
                    self.exported.push(name);
                }
                [Name("alias"), Name(name), Mark(":="), Name(target)] => {
                    _ = self.aliases.insert(name, target)
                }
                [Name("set"), Name(name), Mark(":="), value @ ..] => {
                    drop(self.settings.insert(name, value.to_vec()))
                }
                [Name("set"), Name(name)] => drop(self.settings.insert(name, Vec::new())),
                [Name("mod"), module @ ..] if !module.contains(&Mark(":")) => {
                    match module.strip_prefix(&[Mark("?")]).unwrap_or(module) {
                        [Name(name), Text(path)] => _ = self.modules.insert(name, Some(path)),
                        [Name(name)] => _ = self.modules.insert(name, None),
                        _ => {}
                    }
                }
                [Mark("@"), Name(name), head @ ..] | [Name(name), head @ ..] if head.contains(&Mark(":")) => {
                    let body_line = line + breaks(rest, after);
                    let indented =
                        after.split_inclusive('\n').take_while(|line| line.starts_with([' ', '\t', '\n']));
                    let body;
                    (body, after) = after.split_at(indented.map(str::len).sum());
                    let (at, attributes) =
                        (ScriptLine { line, ..file.start.clone() }, std::mem::take(&mut attributes));
                    let recipe = Recipe { name, at, attributes, head: head.to_vec(), body, body_line };
                    self.recipes.extend(Some(recipe).filter(Recipe::is_for_this_system));
                }
                _ => {}
            }
            if !matches!(tokens.first(), None | Some(Mark("["))) {
                attributes.clear();
            }
            line += breaks(rest, after);
            rest = after;
        }
    }

    pub fn recipe(&self, name: &str) -> Option<&Recipe<'a>> {
        let name = self.aliases.get(name).unwrap_or(&name);
        self.recipes.iter().find(|recipe| recipe.name == *name)
    }

    pub fn is_set(&self, setting: &str) -> bool {
        self.settings.get(setting).is_some_and(|value| value != &[Name("false")])
    }
}

/// The paths that a justfile imports.
pub fn imports(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| line.starts_with("import")).filter_map(|line| match tokens::line(line).0[..] {
        [Name("import"), Text(path)] | [Name("import"), Mark("?"), Text(path)] => Some(path),
        _ => None,
    })
}
