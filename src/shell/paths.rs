//! Where a script's paths of execution split, and where they meet again.
//!
//! Each path is walked from the same state. Where paths meet, a variable has any value that one of
//! them gave it, and a command has succeeded only if it did on all of them.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use super::join::{Fork, Join, Scope};
use super::state::Shell;
use super::symbols::Source;
use super::syntax::Boundary;

/// Each `cd` that may fail doubles the folders that the shell may be in. Past this many, it may be anywhere.
const MAX_FOLDERS: usize = 16;

impl Shell<'_> {
    pub fn fork(&self) -> Fork {
        Fork { variables: self.variables.mark(), successes: self.symbols.success_count() }
    }

    pub fn rewind(&mut self, fork: Fork) {
        self.variables.undo(fork.variables);
        self.symbols.forget_successes(fork.successes);
    }

    /// Adds the current path to `join`, unless it has left the construct.
    pub fn arrive(&mut self, join: &mut Join, fork: Fork) {
        if self.left {
            return;
        }
        let mut cost = join.add_successes(&self.symbols, fork);
        if join.version.replace(self.variables.version()) != Some(self.variables.version()) {
            cost += join.changes.push_mut(self.variables.changes_since(fork.variables)).len();
        }
        self.spend(cost);
    }

    /// Goes on from where the paths in `join` meet. If there are none, every path has left.
    pub fn merge(&mut self, join: Join, fork: Fork) {
        self.left = join.is_empty();
        let Some(successes) = join.successes else { return };
        self.rewind(fork);
        self.symbols.add_successes(&successes);
        for name in join.changes.iter().flat_map(HashMap::keys).collect::<BTreeSet<_>>() {
            // A variable that only some paths set is empty, at worst, after the others. A script gets
            // the benefit of the doubt.
            let unset =
                |shell: &mut Self| if shell.in_script() { shell.variable(name) } else { String::new() };
            let before = self.variables.items(name).unwrap_or_else(|| Rc::from([unset(self)]));
            let set = || join.changes.iter().map(|changes| changes.get(name));
            let mut values: Vec<_> = set().map(|found| found.map_or(&before, |found| &found.items)).collect();
            values.dedup();
            let mut items: Vec<String> = values.iter().flat_map(|items| items.iter().cloned()).collect();
            if !self.spend(join.changes.len() + items.iter().map(String::len).sum::<usize>()) {
                return;
            }
            if values.iter().all(|items| items.len() == 1) {
                items = vec![self.either(name, items)];
            } else if name == "@" && values.len() > 1 && self.in_script() {
                items = vec![self.symbols.gap("$@", Source::Unknown)];
            }
            self.variables.set_items(name, items, set().flatten().any(|variable| variable.exported));
        }
    }

    fn either(&mut self, name: &str, values: Vec<String>) -> String {
        let either = self.symbols.one_of(&format!("${name}"), values);
        let is_lost = name == "PWD" && self.symbols.values(&either).len() > MAX_FOLDERS;
        if is_lost { self.symbols.gap("$PWD", Source::Unknown) } else { either }
    }

    /// Walks each of `arms` paths from the current state.
    pub fn branch(&mut self, arms: usize, mut walk: impl FnMut(&mut Self, usize)) {
        let (fork, had_left, mut join) = (self.fork(), self.left, Join::default());
        for arm in 0..arms {
            self.rewind(fork);
            self.left = false;
            walk(self, arm);
            self.arrive(&mut join, fork);
        }
        self.merge(join, fork);
        self.left |= had_left;
        self.status = Default::default();
    }

    /// Walks what may or may not run.
    pub fn maybe(&mut self, mut walk: impl FnMut(&mut Self)) {
        self.branch(2, |shell, arm| {
            if arm == 0 {
                walk(shell);
            }
        });
    }

    /// Walks a construct that can be left early.
    pub fn scope(&mut self, boundary: Boundary, walk: impl FnOnce(&mut Self)) {
        self.scopes.push(Scope { boundary, fork: self.fork(), exits: Join::default() });
        let had_left = self.left;
        walk(self);
        let Some(Scope { fork, mut exits, .. }) = self.scopes.pop() else { return };
        if !exits.is_empty() {
            self.arrive(&mut exits, fork);
            self.merge(exits, fork);
            self.left |= had_left;
            self.status = Default::default();
        }
    }

    /// Ends the current path at the end of the `count`th construct of this kind, from the inside.
    pub fn leave(&mut self, boundary: Boundary, count: usize) {
        let inside = self.scopes.iter().rposition(|scope| scope.boundary == Boundary::Process).unwrap_or(0);
        let fitting = (inside..self.scopes.len()).rev().filter(|at| self.scopes[*at].boundary == boundary);
        // Outside a loop or a function, the shell complains and goes on.
        let Some(at) = fitting.take(count).last() else { return };
        let (fork, mut exits) = (self.scopes[at].fork, std::mem::take(&mut self.scopes[at].exits));
        // Once a process has ended, only its traps see its variables.
        if boundary != Boundary::Process || !self.traps.is_empty() {
            self.arrive(&mut exits, fork);
        } else if !self.left {
            let cost = exits.add_successes(&self.symbols, fork);
            self.spend(cost);
        }
        self.scopes[at].exits = exits;
        self.left = true;
    }
}
