//! Make's variables and functions, as far as they follow from the text and from which files exist.

use std::borrow::Cow;
use std::collections::HashMap;

use super::deferred::{Deferred, is_unset};
use crate::effects::tasks::plan::{Files, Surroundings, join};
use crate::platform::OS;
use crate::shell::{UNKNOWN, file_name, is_known};

const MAX_DEPTH: usize = 32;
/// In bytes of expanded text.
const BUDGET: usize = 2 << 20;

#[derive(Clone)]
pub struct Variable {
    pub text: String,
    /// Its text has been expanded already.
    pub is_simple: bool,
    /// It comes from the command line, so that an assignment does not change it.
    pub is_fixed: bool,
}

pub struct Variables<'a> {
    pub files: &'a mut dyn Files,
    pub around: Surroundings<'a>,
    pub table: HashMap<String, Variable>,
    /// `$@` and its kin, the arguments of `call`, and the variable of `foreach`. The last one counts.
    pub locals: Vec<(String, String)>,
    /// The commands that `$(shell …)` has run, for whoever knows on which line.
    pub commands: Vec<String>,
    pub deferred: Deferred,
    budget: usize,
    depth: usize,
}

impl<'a> Variables<'a> {
    pub fn new(files: &'a mut dyn Files, around: Surroundings<'a>) -> Self {
        let (table, locals, commands, deferred) = Default::default();
        Self { files, around, table, locals, commands, deferred, budget: BUDGET, depth: 0 }
    }

    pub fn is_spent(&self) -> bool {
        self.budget == 0
    }

    pub fn spend(&mut self, cost: usize) -> bool {
        self.budget = self.budget.saturating_sub(cost + 8);
        self.budget > 0
    }

    pub fn set(&mut self, name: &str, text: &str, is_fixed: bool) {
        self.table
            .insert(name.to_owned(), Variable { text: text.to_owned(), is_simple: !is_fixed, is_fixed });
    }

    pub fn assign(&mut self, name: &str, operator: &str, text: &str, overrides: bool) {
        let inherited = || {
            self.around.variable(name).map(|text| Variable {
                text: text.into(),
                is_simple: false,
                is_fixed: false,
            })
        };
        let (text, is_simple) = match (operator, self.table.get(name).cloned().or_else(inherited)) {
            (_, Some(Variable { is_fixed: true, .. })) if !overrides => return,
            ("?=", Some(_)) => return,
            ("+=", Some(old)) if old.is_simple => (format!("{} {}", old.text, self.expand(text)), true),
            ("+=", Some(old)) => (format!("{} {text}", old.text), false),
            ("!=", _) => (self.function("shell", text).unwrap_or_default(), true),
            (":=" | "::=", _) => (self.expand(text).into_owned(), true),
            _ => (text.to_owned(), false),
        };
        self.spend(text.len());
        self.table.insert(name.to_owned(), Variable { text, is_simple, is_fixed: overrides });
    }

    pub fn value(&mut self, name: &str) -> String {
        if let Some((_, value)) = self.locals.iter().rfind(|(local, _)| local == name) {
            return value.clone();
        }
        match (self.table.get(name).cloned(), name.as_bytes()) {
            (Some(Variable { text, is_simple: true, .. }), _) => text,
            (Some(Variable { text, .. }), _) => self.expand(&text).into_owned(),
            (None, [automatic @ (b'@' | b'<' | b'*'), part @ (b'D' | b'F')]) => {
                let path = self.value(&char::from(*automatic).to_string());
                let (folder, file) = path.rsplit_once('/').unwrap_or((".", &path));
                if *part == b'D' { folder } else { file }.to_owned()
            }
            _ => {
                let given = self.around.variable(name).or(built_in(name));
                given.map_or_else(|| self.deferred.variable(name).into(), str::to_owned)
            }
        }
    }

    pub fn expand<'t>(&mut self, text: &'t str) -> Cow<'t, str> {
        if !text.contains('$') {
            return text.into();
        } else if self.depth >= MAX_DEPTH || !self.spend(text.len()) {
            return UNKNOWN.to_string().into();
        }
        self.depth += 1;
        let (mut expanded, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once('$') {
            let (reference, after) = reference(after);
            let value = if reference == "$" { "$".to_owned() } else { self.resolve(reference) };
            expanded.push_str(before);
            if self.spend(value.len()) {
                expanded.push_str(&value)
            } else {
                expanded.push(UNKNOWN)
            }
            rest = after;
        }
        self.depth -= 1;
        (expanded + rest).into()
    }

    /// Expands text for a condition.
    pub fn settled(&mut self, text: &str) -> String {
        self.expand(text).replace(is_unset, "").trim().to_owned()
    }

    fn resolve(&mut self, reference: &str) -> String {
        if let Some((name, arguments)) =
            reference.split_once([' ', '\t']).filter(|(name, _)| !name.contains(['$', ':']))
        {
            return self.function(name, arguments.trim_start()).unwrap_or_else(|| UNKNOWN.into());
        }
        let reference = self.expand(reference);
        let Some((name, (from, to))) =
            reference.split_once(':').and_then(|(name, rule)| Some((name, rule.split_once('=')?)))
        else {
            return self.value(&reference.replace(is_unset, ""));
        };
        let (value, stem) = (self.value(name), if from.contains('%') { "" } else { "%" });
        self.each(&value, to, |word| Some(substitute(&format!("{stem}{from}"), &format!("{stem}{to}"), word)))
    }

    /// `None` for a function whose result is not worked out.
    fn function(&mut self, name: &str, arguments: &str) -> Option<String> {
        let count = match name {
            "call" | "or" | "and" => usize::MAX,
            "if" | "foreach" | "subst" | "patsubst" => 3,
            "addprefix" | "addsuffix" | "filter" | "filter-out" | "findstring" | "word" => 2,
            _ => 1,
        };
        match (name, split(arguments, count).as_slice()) {
            ("if", [condition, then, otherwise @ ..]) => {
                let condition = Some(self.settled(condition)).filter(|text| is_known(text))?;
                Some(
                    self.expand(if condition.is_empty() { otherwise.first().unwrap_or(&"") } else { then })
                        .into(),
                )
            }
            ("or", choices) => Some(
                choices
                    .iter()
                    .map(|text| self.settled(text))
                    .find(|text| !text.is_empty())
                    .unwrap_or_default(),
            ),
            ("and", all) => all
                .iter()
                .map(|text| Some(self.settled(text)).filter(|text| !text.is_empty()))
                .reduce(Option::and)?
                .or(Some(String::new())),
            ("foreach", [variable, list, body]) => {
                let list = self.settled(list);
                let round = |word: &str| {
                    self.with_locals([(variable.trim().to_owned(), word.to_owned())], |this| {
                        this.expand(body).into_owned()
                    })
                };
                Some(list.split_whitespace().map(round).collect::<Vec<_>>().join(" "))
            }
            ("call", [variable, arguments @ ..]) => {
                let locals: Vec<_> = (1..)
                    .zip(arguments)
                    .map(|(at, text)| (format!("{at}"), self.expand(text).into()))
                    .collect();
                let variable = self.settled(variable);
                Some(self.with_locals(locals, |this| this.value(&variable)))
            }
            ("info" | "warning" | "error", _) => {
                self.deferred.expects_settings |= name == "error";
                Some(String::new())
            }
            (_, arguments) => {
                let arguments: Vec<_> = arguments.iter().map(|text| self.expand(text)).collect();
                self.on_words(name, &arguments.iter().map(AsRef::as_ref).collect::<Vec<_>>())
            }
        }
    }

    fn on_words(&mut self, name: &str, arguments: &[&str]) -> Option<String> {
        let folder = self.around.folder;
        Some(match (name, arguments) {
            ("shell", [command]) if command.trim() == "pwd" => folder.to_owned(),
            ("shell", [command]) if matches!(command.trim(), "uname" | "uname -s") => OS.kernel().to_owned(),
            ("shell", [command]) => {
                self.commands.push(self.deferred.fill(command));
                self.deferred.output(command).into()
            }
            ("wildcard", [patterns]) if is_known(patterns) => {
                let mut found = Vec::new();
                for pattern in patterns.split_whitespace() {
                    let paths = self.spend(1024).then(|| self.files.glob(&join(folder, pattern)))??;
                    let inside = |path: &str| Some(path.strip_prefix(folder)?.strip_prefix('/')?.to_owned());
                    found.extend(paths.into_iter().map(|path| inside(&path).unwrap_or(path)));
                    self.spend(found.len());
                }
                found.join(" ")
            }
            ("subst", [from, to, text]) if !from.is_empty() => {
                self.spend(text.matches(from).count() * to.len()).then(|| text.replace(from, to))?
            }
            ("patsubst", [from, to, list]) => {
                self.each(list, to, |word| Some(substitute(from.trim(), to.trim(), word)))
            }
            ("addprefix", [prefix, list]) => {
                self.each(list, prefix, |word| Some(format!("{}{word}", prefix.trim())))
            }
            ("addsuffix", [suffix, list]) => {
                self.each(list, suffix, |word| Some(format!("{word}{}", suffix.trim())))
            }
            ("filter" | "filter-out", [patterns, list]) if is_known(&patterns.replace(is_unset, "")) => self
                .each(list, patterns, |word| {
                    let fits = patterns.split_whitespace().any(|pattern| stem(pattern, word).is_some());
                    (fits == (name == "filter")).then(|| word.to_owned())
                }),
            ("findstring", [wanted, text]) => if text.contains(wanted) { wanted } else { "" }.to_owned(),
            ("strip" | "sort", [list]) => self.each(list, "", |word| Some(word.to_owned())),
            ("notdir", [list]) => self.each(list, "", |word| Some(file_name(word).to_owned())),
            ("dir", [list]) if is_known(list) => self.each(list, "", |word| {
                Some(format!("{}/", word.rsplit_once('/').map_or(".", |(folder, _)| folder)))
            }),
            ("basename", [list]) => self.each(list, "", |word| {
                Some(
                    word.rsplit_once('.')
                        .filter(|(_, ending)| !ending.contains('/'))
                        .map_or(word, |(stem, _)| stem)
                        .to_owned(),
                )
            }),
            ("abspath" | "realpath", [list]) if is_known(list) => {
                self.each(list, folder, |word| Some(join(folder, word)))
            }
            ("firstword", [list]) => list.split_whitespace().next().unwrap_or_default().to_owned(),
            ("lastword", [list]) => list.split_whitespace().last().unwrap_or_default().to_owned(),
            ("word", [number, list]) if is_known(list) => list
                .split_whitespace()
                .nth(number.trim().parse::<usize>().ok()?.checked_sub(1)?)
                .unwrap_or_default()
                .to_owned(),
            _ => return None,
        })
    }

    /// Changes each word of `list`, at a cost that grows with `operand`.
    fn each(&mut self, list: &str, operand: &str, change: impl Fn(&str) -> Option<String>) -> String {
        if !self.spend(list.split_whitespace().count() * operand.len()) {
            return UNKNOWN.into();
        }
        list.split_whitespace().filter_map(change).collect::<Vec<_>>().join(" ")
    }

    pub fn with_locals<T>(
        &mut self,
        locals: impl IntoIterator<Item = (String, String)>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let count = self.locals.len();
        self.locals.extend(locals);
        let result = work(self);
        self.locals.truncate(count);
        result
    }
}

fn built_in(name: &str) -> Option<&'static str> {
    Some(match name {
        "RM" => "rm -f",
        "CC" => "cc",
        "CXX" => "c++",
        "AR" => "ar",
        "SHELL" => "/bin/sh",
        _ => return None,
    })
}

/// What follows a `$`, without its brackets, and the text after that.
fn reference(text: &str) -> (&str, &str) {
    let (open, close) = match text.chars().next() {
        Some('(') => (b'(', b')'),
        Some('{') => (b'{', b'}'),
        first => return text.split_at(first.map_or(0, char::len_utf8)),
    };
    let mut depth = 0;
    let end = text.bytes().position(|byte| {
        depth += i32::from(byte == open) - i32::from(byte == close);
        depth == 0
    });
    end.map_or((&text[1..], ""), |end| (&text[1..end], &text[end + 1..]))
}

/// The position of the first of these characters that is outside any brackets.
pub fn find_outside(text: &str, wanted: &[u8]) -> Option<usize> {
    let mut depth = 0usize;
    text.bytes().position(|byte| {
        match byte {
            b'(' | b'{' => depth += 1,
            b')' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && wanted.contains(&byte)
    })
}

/// At most `count` arguments. The last one keeps its commas.
pub fn split(mut text: &str, count: usize) -> Vec<&str> {
    let mut arguments = Vec::new();
    while let Some(at) = find_outside(text, b",").filter(|_| arguments.len() + 1 < count) {
        arguments.push(&text[..at]);
        text = &text[at + 1..];
    }
    arguments.push(text);
    arguments
}

/// What the `%` of `pattern` stands for in `word`, if it matches.
pub fn stem<'a>(pattern: &str, word: &'a str) -> Option<&'a str> {
    match pattern.split_once('%') {
        Some((prefix, suffix)) => word.strip_prefix(prefix)?.strip_suffix(suffix),
        None => (pattern == word).then_some(""),
    }
}

fn substitute(from: &str, to: &str, word: &str) -> String {
    stem(from, word).map_or_else(|| word.to_owned(), |stem| to.replacen('%', stem, 1))
}
