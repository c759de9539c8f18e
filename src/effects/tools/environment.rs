//! A process's variables, each with where it was set: on the command line, in an env file or in a test's settings.
//!
//! The variables of the user's own shell are not known, and count as unset.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::builder::Builder;
use crate::effects::operation::ProjectFiles;
use crate::model::text::unquoted;
use crate::shell::{self, Args, ENV_FILES, EnvFile, UNKNOWN, among, file_name};
use crate::toolfile::is_production;

/// Variables that refer to each other could otherwise grow without end.
const MAX_VALUE: usize = 4096;

#[derive(Clone, Default)]
pub struct Environment(BTreeMap<String, Setting>);

#[derive(Clone)]
pub struct Setting {
    pub value: String,
    pub source: Rc<Source>,
}

/// Where a value comes from.
pub struct Source {
    pub variable: String,
    /// The file's name, or `None` for the command line.
    pub file: Option<String>,
    /// Someone has written it down as the value for tests.
    pub is_for_tests: bool,
}

/// Which value stays when a variable is set twice.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    Old,
    New,
}

impl Setting {
    pub fn new(variable: &str, value: &str, file: Option<&str>) -> Self {
        let file = file.map(|file| file_name(file).to_owned());
        let says_test =
            |name: &String| ["test", "e2e", "phpunit", ".ci"].iter().any(|word| name.contains(word));
        let is_for_tests = variable.contains("TEST") || file.as_ref().is_some_and(says_test);
        Self {
            value: value.to_owned(),
            source: Rc::new(Source { variable: variable.to_owned(), file, is_for_tests }),
        }
    }

    /// From a file that holds the settings of tests, whatever it is called.
    pub fn for_tests(variable: &str, value: &str, file: &str) -> Self {
        let source = Source {
            variable: variable.to_owned(),
            file: Some(file_name(file).to_owned()),
            is_for_tests: true,
        };
        Self { value: value.to_owned(), source: Rc::new(source) }
    }
}

impl Source {
    pub fn describe(&self) -> String {
        match &self.file {
            Some(file) => format!("{} in {file}", self.variable),
            None => format!("{} as the command sets it", self.variable),
        }
    }
}

impl Environment {
    /// What the command starts with: the line's variables, and the env files that it or a wrapper has loaded.
    pub fn of(out: &Builder, files: &dyn ProjectFiles) -> Self {
        let mut environment = Self::default();
        let loaded = Self::loaded(out, files);
        for (name, value) in out.command.environment.iter().filter(|(name, _)| name != ENV_FILES) {
            let setting = match out.symbols.whole(value) {
                Some(shell::Source::Variable(other)) => loaded.refer(out, files, other),
                _ => None,
            };
            environment.set(name, setting.unwrap_or_else(|| Setting::new(name, value, None)), Keep::New);
        }
        loaded.0.into_iter().for_each(|(name, setting)| environment.set(&name, setting, Keep::Old));
        environment
    }

    fn loaded(out: &Builder, files: &dyn ProjectFiles) -> Self {
        let (mut loaded, program) = (Self::default(), out.command.program());
        for EnvFile { path, only_exports } in out.command.env_files().filter(|file| !file.path.is_empty()) {
            let text = files.text(path).unwrap_or_default();
            let lines = text.lines().filter(|line| !only_exports || line.trim_start().starts_with("export "));
            loaded.add(lines, path, Keep::Old);
        }
        if among("node tsx bun deno", program) {
            let options = "--env-file --env-file-if-exists";
            for file in Args::parse(out.command.args(), options).values(options) {
                loaded.load(files, &out.location.join(file), Keep::Old);
            }
        }
        loaded
    }

    /// What `$name` stands for, if the line has not set it. Its name may say enough.
    fn refer(&self, out: &Builder, files: &dyn ProjectFiles, name: &str) -> Option<Setting> {
        let known = self
            .get(name)
            .cloned()
            .or_else(|| Self::everyday(files, &out.location.folder).get(name).cloned());
        known.or_else(|| is_production(name).then(|| Setting::new(name, &format!("${name}"), None)))
    }

    /// What the application has when nobody is testing it.
    pub fn everyday(files: &dyn ProjectFiles, folder: &str) -> Self {
        let mut environment = Self::default();
        environment.load_all(files, folder, ".env.local .env");
        environment
    }

    pub fn get(&self, name: &str) -> Option<&Setting> {
        self.0.get(name)
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.get(name).map(|setting| setting.value.as_str())
    }

    /// The first of these variables that has a value.
    pub fn first(&self, names: &str) -> Option<&Setting> {
        names
            .split_ascii_whitespace()
            .filter_map(|name| self.get(name))
            .find(|setting| !setting.value.is_empty())
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Setting)> {
        self.0.iter()
    }

    pub fn set(&mut self, name: &str, setting: Setting, keep: Keep) {
        if keep == Keep::New || !self.0.contains_key(name) {
            self.0.insert(name.to_owned(), setting);
        }
    }

    /// Adds the files with these names in `folder`, of which the first to set a variable wins.
    pub fn load_all(&mut self, files: &dyn ProjectFiles, folder: &str, names: &str) {
        for name in names.split_ascii_whitespace() {
            self.load(files, &format!("{folder}/{name}"), Keep::Old);
        }
    }

    /// Adds an env file, if it is there.
    pub fn load(&mut self, files: &dyn ProjectFiles, path: &str, keep: Keep) {
        self.add(files.text(path).unwrap_or_default().lines(), path, keep);
    }

    fn add<'t>(&mut self, lines: impl Iterator<Item = &'t str>, path: &str, keep: Keep) {
        // Within one file, the last line wins.
        let mut own = Self::default();
        for (name, value) in lines.filter_map(assignment) {
            let lookup = |name: &str| match keep {
                Keep::Old => self.value(name).or(own.value(name)),
                Keep::New => own.value(name).or(self.value(name)),
            };
            let value = match value.strip_prefix('\'') {
                Some(rest) => rest.split('\'').next().unwrap_or(rest).to_owned(),
                None => expand(unquoted(value), lookup),
            };
            own.set(name, Setting::new(name, &value, Some(path)), Keep::New);
        }
        own.0.into_iter().for_each(|(name, setting)| self.set(&name, setting, keep));
    }
}

fn assignment(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.trim().trim_start_matches("export ").split_once('=')?;
    let name =
        Some(name.trim()).filter(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))?;
    Some((name, value.trim()))
}

/// Fills in `$NAME`, `${NAME}` and `${NAME:-default}`.
fn expand<'a>(text: &str, lookup: impl Fn(&str) -> Option<&'a str>) -> String {
    let mut pieces = text.split('$');
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (reference, rest) =
            piece.strip_prefix('{').and_then(|inner| inner.split_once('}')).unwrap_or_else(|| {
                piece.split_at(
                    piece.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(piece.len()),
                )
            });
        let (name, default) =
            reference.split_once(":-").map_or((reference, None), |(name, it)| (name, Some(it)));
        match lookup(name).or(default).filter(|value| expanded.len() + value.len() < MAX_VALUE) {
            Some(value) => expanded.push_str(value),
            None => expanded.push(UNKNOWN),
        }
        expanded.push_str(rest);
    }
    expanded
}
