//! The shell's variables, with a journal of changes so that a subshell or a branch is cheap to undo.

use std::collections::HashMap;
use std::rc::Rc;

use super::args::among;

/// Holds whether `set -e` is on, so that it follows branches and subshells. No script can name it.
pub const EXIT_ON_ERROR: &str = "set -e";

/// Set once a file has been sourced that could not be read. No script can name it.
pub const SETTINGS_LOADED: &str = "settings loaded";

#[derive(Clone)]
pub struct Variable {
    /// A scalar is an array of one.
    pub items: Rc<[String]>,
    pub exported: bool,
    /// The shell that set it, counted from the outermost.
    level: usize,
}

/// A moment to return to.
#[derive(Clone, Copy)]
pub struct Mark {
    journal: usize,
    level: usize,
    machine: usize,
}

#[derive(Default)]
pub struct Variables {
    table: HashMap<String, Variable>,
    journal: Vec<(String, Option<Variable>)>,
    level: usize,
    /// The level of the first shell on the current machine. Nothing below it is inherited.
    machine: usize,
    version: usize,
}

impl Variables {
    pub fn get(&self, name: &str) -> Option<&Variable> {
        let inherited = |variable: &Variable| variable.exported && variable.level >= self.machine;
        self.table.get(name).filter(|variable| variable.level == self.level || inherited(variable))
    }

    pub fn items(&self, name: &str) -> Option<Rc<[String]>> {
        self.get(name).map(|variable| Rc::clone(&variable.items))
    }

    pub fn scalar(&self, name: &str) -> Option<&str> {
        self.get(name).map(|variable| variable.items.first().map_or("", String::as_str))
    }

    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.set_items(name, [value.into()], false);
    }

    pub fn export(&mut self, name: &str, value: impl Into<String>) {
        self.set_items(name, [value.into()], true);
    }

    pub fn set_items(&mut self, name: &str, items: impl Into<Rc<[String]>>, export: bool) {
        let exported = export || self.get(name).is_some_and(|variable| variable.exported);
        self.restore(name, Some(Variable { items: items.into(), exported, level: self.level }));
    }

    /// Puts back what `get` returned earlier.
    pub fn restore(&mut self, name: &str, variable: Option<Variable>) {
        let old = self.put(name, variable);
        self.journal.push((name.to_owned(), old));
    }

    fn put(&mut self, name: &str, variable: Option<Variable>) -> Option<Variable> {
        self.version += 1;
        match variable {
            Some(variable) => self.table.insert(name.to_owned(), variable),
            None => self.table.remove(name),
        }
    }

    /// Hides what a new shell process would not inherit, until the next `undo`.
    pub fn enter_shell(&mut self, other_machine: bool) {
        self.level += 1;
        if other_machine {
            self.machine = self.level;
        }
    }

    pub fn mark(&self) -> Mark {
        Mark { journal: self.journal.len(), level: self.level, machine: self.machine }
    }

    /// Differs after any change.
    pub fn version(&self) -> usize {
        self.version
    }

    fn since(&self, mark: Mark) -> &[(String, Option<Variable>)] {
        self.journal.get(mark.journal..).unwrap_or_default()
    }

    /// Each variable that has been set since `mark`, as it is now.
    pub fn changes_since(&self, mark: Mark) -> HashMap<String, Variable> {
        let current = |(name, _): &(String, _)| Some((name.clone(), self.table.get(name)?.clone()));
        self.since(mark).iter().filter_map(current).collect()
    }

    /// How many variables had a value at `mark`, and have another now.
    pub fn reassigned_since(&self, mark: Mark) -> usize {
        let oldest: HashMap<_, _> = self.since(mark).iter().rev().map(|(name, old)| (name, old)).collect();
        let differs = |name: &str, old: &Variable| self.items(name).is_some_and(|items| items != old.items);
        oldest.into_iter().filter(|(name, old)| old.as_ref().is_some_and(|old| differs(name, old))).count()
    }

    pub fn undo(&mut self, mark: Mark) {
        for (name, old) in self.journal.split_off(mark.journal.min(self.journal.len())).into_iter().rev() {
            self.put(&name, old);
        }
        (self.level, self.machine) = (mark.level, mark.machine);
    }
}

/// Variables that change what a program prints or how hard it works, and never what it runs.
const HARMLESS: &str = "CI TZ LANG LC_ALL LC_CTYPE LC_COLLATE TERM COLUMNS LINES NO_COLOR FORCE_COLOR CLICOLOR \
    DEBUG VERBOSE RUST_LOG RUST_BACKTRACE CARGO_TERM_COLOR PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE \
    PYTHONHASHSEED GIT_TRACE DOCKER_BUILDKIT CGO_ENABLED GOOS GOARCH IFS";

pub fn is_harmless(variable: &str) -> bool {
    among(HARMLESS, variable)
}

/// The variable that holds a function, as its index among the bodies. So a function follows branches,
/// subshells and `export` as any variable does. No script can name it.
pub fn function_variable(name: &str) -> String {
    format!("{name}()")
}
