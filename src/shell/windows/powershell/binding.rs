//! Matches a command's arguments to its parameters, which may be abbreviated, positional or in any case.

use super::values::{self, TRUE, Value};
use crate::shell::syntax::powershell::Argument;

/// Those that every cmdlet has, or every one that changes something.
const COMMON: &str = "; ErrorAction|ea WarningAction|wa InformationAction|infa ProgressAction|proga \
    ErrorVariable|ev WarningVariable|wv OutVariable|ov PipelineVariable|pv OutBuffer|ob Credential Encoding; \
    Verbose|vb Debug|db WhatIf|wi Confirm|cf";

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Positional,
    Named,
    Switch,
}

/// A parameter's names, with `|` between them. It is looked up by the first.
pub type Declared<'a> = (&'a str, Kind);

#[derive(Default)]
pub struct Bound<'a> {
    values: Vec<(&'a str, Value)>,
    /// The values that no parameter takes.
    pub extra: Vec<Value>,
    /// Some argument fits no parameter, so that PowerShell may refuse the whole command.
    pub is_doubtful: bool,
}

/// Reads a signature such as `"Path Destination; Filter; Force"`: positional parameters, named ones, switches.
pub fn signature(text: &str) -> Vec<Declared<'_>> {
    let groups = text.split(';').zip([Kind::Positional, Kind::Named, Kind::Switch]);
    groups.flat_map(|(group, kind)| group.split_whitespace().map(move |names| (names, kind))).collect()
}

pub fn bind<'a>(declared: &[Declared<'a>], arguments: &[Argument<Value>]) -> Bound<'a> {
    let (mut bound, mut positional) = (Bound::default(), Vec::new());
    let mut arguments = arguments.iter().peekable();
    while let Some(argument) = arguments.next() {
        let (name, attached) = match argument {
            Argument::Named(name, attached) => (name, attached.clone()),
            Argument::Value(value) | Argument::Splat(value) => {
                positional.push(value.clone());
                continue;
            }
        };
        let value = |kind| match (attached, kind) {
            (Some(value), _) => Some(value),
            (None, Kind::Switch) => Some(vec![TRUE.to_owned()]),
            (None, _) => match arguments.next_if(|next| matches!(next, Argument::Value(_))) {
                Some(Argument::Value(value)) => Some(value.clone()),
                _ => None,
            },
        };
        match find(declared, name).and_then(|(names, kind)| Some((first(names), value(kind)?))) {
            Some(found) => bound.values.push(found),
            None => bound.is_doubtful = true,
        }
    }
    let mut positional = positional.into_iter();
    for (names, _) in declared.iter().filter(|(_, kind)| *kind == Kind::Positional) {
        if bound.get(first(names)).is_none() {
            bound.values.extend(positional.next().map(|value| (first(names), value)));
        }
    }
    bound.extra = positional.collect();
    bound.is_doubtful |= !bound.extra.is_empty();
    bound
}

fn first(names: &str) -> &str {
    names.split('|').next().unwrap_or(names)
}

/// The parameter that has this name, or else the only one that begins with it. The command's own come first.
fn find<'a>(declared: &[Declared<'a>], given: &str) -> Option<Declared<'a>> {
    let common = signature(COMMON);
    let mut all = declared.iter().chain(&common);
    let exact = all.find(|(names, _)| names.split('|').any(|name| name.eq_ignore_ascii_case(given)));
    let begins = |name: &str| name.get(..given.len()).is_some_and(|start| start.eq_ignore_ascii_case(given));
    let fitting = |list: &[Declared<'a>]| -> Vec<_> {
        list.iter()
            .copied()
            .filter(|(names, _)| names.split('|').filter(|name| !name.starts_with("PS")).any(begins))
            .collect()
    };
    exact.copied().or_else(|| match (fitting(declared).as_slice(), fitting(&common).as_slice()) {
        ([only], _) | ([], [only]) => Some(*only),
        _ => None,
    })
}

impl Bound<'_> {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.values.iter().rfind(|(bound, _)| *bound == name).map(|(_, value)| value)
    }

    pub fn items(&self, name: &str) -> Value {
        self.get(name).into_iter().flat_map(|value| values::items(value)).cloned().collect()
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name).map(|value| values::joined(value, " "))
    }

    /// Whether a switch may be on, or a parameter may have a value.
    pub fn may(&self, name: &str) -> bool {
        !self.items(name).is_empty()
    }

    /// Whether a switch must be on.
    pub fn must(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| values::known(value) == Some(TRUE))
    }
}

/// Arguments as a script or a function gets them: one word each, with an array's items on its lines.
pub fn to_words(arguments: &[Argument<Value>]) -> Vec<String> {
    let word = |argument: &Argument<Value>| match argument {
        Argument::Named(name, None) => format!("-{name}"),
        Argument::Named(name, Some(value)) => format!("-{name}:{}", value.join("\n")),
        Argument::Value(value) | Argument::Splat(value) => value.join("\n"),
    };
    arguments.iter().map(word).collect()
}

pub fn from_words(words: &[String]) -> Vec<Argument<Value>> {
    let value = |text: &str| match text.to_lowercase().as_str() {
        "$true" => vec![TRUE.to_owned()],
        "$false" | "" => Vec::new(),
        _ => text.split('\n').map(str::to_owned).collect(),
    };
    let argument =
        |word: &String| match word.strip_prefix('-').filter(|name| name.starts_with(char::is_alphabetic)) {
            Some(named) => match named.split_once(':') {
                Some((name, text)) => Argument::Named(name.to_owned(), Some(value(text))),
                None => Argument::Named(named.to_owned(), None),
            },
            None => Argument::Value(value(word)),
        };
    words.iter().map(argument).collect()
}
