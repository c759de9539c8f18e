//! The shell's variables, with a journal of changes so that a subshell or a branch is cheap to undo.

use std::collections::HashMap;
use std::rc::Rc;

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

    /// Returns to `mark`, and gives the last value of each variable that was set since.
    pub fn undo(&mut self, mark: Mark) -> HashMap<String, Rc<[String]>> {
        let mut changed = HashMap::new();
        for (name, old) in self.journal.split_off(mark.journal.min(self.journal.len())).into_iter().rev() {
            if let Some(variable) = self.put(&name, old) {
                changed.entry(name).or_insert(variable.items);
            }
        }
        (self.level, self.machine) = (mark.level, mark.machine);
        changed
    }
}
