//! Follows a command into the scripts that the world has found for it.
//!
//! Commands that come from a file carry their [`ScriptLine`]. They draw on a budget of their own, so that
//! no file can keep the rest of the line from being read.
//!
//! [`ScriptLine`]: super::command::ScriptLine

use std::mem;

use super::command::Command;
use super::limits::Limit;
use super::state::{Position, Shell};
use super::syntax::Boundary;
use super::windows::Language;
use super::world::{Runs, Started};

impl Shell<'_> {
    pub fn in_script(&self) -> bool {
        self.position.at.is_some()
    }

    /// Walks what `command` starts.
    pub fn follow(&mut self, command: &Command, scripts: &[Started]) {
        if let [script @ Started { runs: Runs::Sourced, .. }] = scripts {
            return self.start_script(command, script);
        }
        for steps in scripts.chunk_by(|a, b| a.runs != Runs::Maybe && b.runs != Runs::Maybe) {
            self.maybe(|shell| steps.iter().for_each(|step| shell.start_script(command, step)));
        }
    }

    fn start_script(&mut self, command: &Command, script: &Started) {
        let mut parent = Command { altered: true, redirects: Vec::new(), input: None, ..command.clone() };
        parent.environment.extend(script.environment.iter().cloned());
        parent.location =
            script.folder.as_ref().map_or(parent.location, |folder| command.location.enter(folder));
        let Some(at) = &script.at else { return self.child(parent, &script.text, &[]) };
        let position = Position {
            at: Some(at.clone()),
            first_line: matches!(script.runs, Runs::AsLines | Runs::Sourced).then_some(at.line),
        };
        // The command's own output stands for all that the script prints.
        let (printed, mark) = (self.output.len(), self.variables.mark());
        self.at_position(position, |shell| match script.runs == Runs::Sourced {
            true => shell.source_file(script),
            false => shell.process(parent, &script.parameters, |shell| {
                shell.frame.repeats = false;
                shell.variables.set("BASH_SOURCE", script.parameters.first().map_or("", String::as_str));
                match windows_language(script) {
                    Some(language) => shell.windows_process(language, &script.text),
                    None => shell.program(&script.text),
                }
            }),
        });
        self.output.truncate(printed);
        // A secret that the line goes on to use must stay a gap, so that it is followed and never shown.
        if script.runs == Runs::Sourced && !self.in_script() {
            let set = self.variables.changes_since(mark).into_keys();
            for name in set.filter(|name| self.world.is_secret_variable(name)).collect::<Vec<_>>() {
                self.variables.restore(&name, None);
            }
        }
    }

    fn source_file(&mut self, script: &Started) {
        let (outer, left) = (mem::take(&mut self.hidden), self.left);
        if let [file, arguments @ ..] = script.parameters.as_slice() {
            self.hide("BASH_SOURCE");
            self.variables.set("BASH_SOURCE", file);
            if !arguments.is_empty() {
                self.hide("@");
                self.variables.set_items("@", arguments, false);
            }
        }
        self.scope(Boundary::Function, |shell| match windows_language(script) {
            Some(language) => shell.read_as(language, &script.text),
            None => shell.source(&script.text),
        });
        self.unhide(outer);
        self.left = left;
    }

    /// Walks text that stands somewhere else, on the budget of that place.
    pub fn at_position(&mut self, position: Position, walk: impl FnOnce(&mut Self)) {
        let changes_budget = position.at.is_some() != self.in_script();
        let outer = mem::replace(&mut self.position, position);
        // On a line, what comes after an `exit` is read too, and so are the scripts there.
        let had_left = changes_budget && mem::take(&mut self.left);
        if changes_budget {
            mem::swap(&mut self.fuel, &mut self.other_fuel);
        }
        walk(self);
        if changes_budget {
            if self.in_script() && self.fuel == 0 {
                self.unreadable("", &Limit::Expansion.to_string());
            }
            mem::swap(&mut self.fuel, &mut self.other_fuel);
        }
        self.left |= had_left;
        self.position = outer;
    }

    /// Walks text that a command has put together, all of which stands on that command's line.
    pub fn on_this_line(&mut self, walk: impl FnOnce(&mut Self)) {
        let first_line = self.position.first_line.take();
        walk(self);
        self.position.first_line = first_line;
    }

    pub fn unreadable(&mut self, text: &str, why: &str) {
        match &self.position.at {
            Some(at) => self.world.not_followed(at, why),
            None => self.world.unreadable(text, why),
        }
    }
}

/// That of the file, if this is all of one and is for PowerShell or cmd.
fn windows_language(started: &Started) -> Option<Language> {
    let at = started.at.as_ref().filter(|_| !started.parameters.is_empty())?;
    Language::of_file(&at.file, &started.text)
}
