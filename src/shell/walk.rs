//! The walk over a script. Every command that could run is visited, in order.

use std::mem;

use super::args::among;
use super::command::{Access, Command, Location, Redirect};
use super::limits::{Limit, MAX_DEPTH};
use super::parse;
use super::state::{COMMAND_COST, Position, Shell, Streams};
use super::status::Status;
use super::symbols::Source;
use super::syntax::{Boundary, List, Node, Pipeline, Redirection, Stage, Target};

impl Shell<'_> {
    pub fn read(mut self, line: &str, walk: impl FnOnce(&mut Self)) {
        walk(&mut self);
        if self.fuel == 0 || self.symbols.is_full() {
            self.world.unreadable(line, &Limit::Expansion.to_string());
        }
    }

    /// Reads all that one shell process runs, its traps included.
    pub fn program(&mut self, source: &str) {
        let outer = mem::take(&mut self.traps);
        self.scope(Boundary::Process, |shell| shell.source(source));
        let in_trap = mem::replace(&mut self.frame.in_trap, true);
        for (trap, position) in mem::replace(&mut self.traps, outer) {
            self.at_position(position, |shell| shell.maybe(|shell| shell.source(&trap)));
        }
        self.frame.in_trap = in_trap;
    }

    pub fn source(&mut self, source: &str) {
        if !self.spend(source.len()) {
            return;
        }
        let (script, error) = parse::script(source);
        if let Some(error) = error {
            // Which of the statements before it run depends on where the lines end.
            self.maybe(|shell| shell.script(&script));
            let text = self.frame.parent.as_ref().map_or(source, |parent| &parent.text).to_owned();
            return self.unreadable(&text, &self.symbols.show(&error.to_string()));
        }
        self.script(&script);
    }

    pub fn script(&mut self, script: &[List]) {
        for list in script {
            if self.is_past_end() {
                return;
            }
            let outer = mem::take(&mut self.lacks_setting);
            if list.background {
                let in_background = mem::replace(&mut self.frame.in_background, true);
                // Nothing waits for it, so nothing after it can count on it.
                self.maybe(|shell| shell.subshell(|shell| shell.list(list)));
                self.frame.in_background = in_background;
            } else {
                self.list(list);
            }
            // A script that stops for want of a setting is run where that is set.
            self.left &= !self.lacks_setting;
            self.lacks_setting = outer || (self.lacks_setting && self.frame.is_tested);
        }
    }

    /// In a script on disk, what no path reaches is not walked.
    pub fn is_past_end(&self) -> bool {
        self.left && self.in_script()
    }

    pub fn pipeline(&mut self, pipeline: &Pipeline) {
        let Some((last, earlier)) = pipeline.stages.split_last() else { return };
        let before = self.symbols.success_count();
        if earlier.is_empty() {
            self.stage(last);
        } else {
            let outer = self.frame.input.clone();
            for stage in earlier {
                let output = self.capture(|shell| shell.subshell(|shell| shell.stage(stage)));
                self.frame.input = Some(output.into());
            }
            self.subshell(|shell| shell.stage(last));
            self.frame.input = outer;
        }
        if pipeline.negated {
            self.expect_failure(before);
            self.status = mem::take(&mut self.status).negated();
        }
    }

    pub fn stage(&mut self, stage: &Stage) {
        if self.in_script() && self.symbols.is_half_full() {
            self.fuel = 0;
        }
        if self.is_past_end() || !self.spend(COMMAND_COST) {
            return;
        }
        // Functions and `eval` nest at run time, beyond what the parser has bounded.
        if self.depth > 2 * MAX_DEPTH {
            self.unreadable(&stage.text, &Limit::Depth.to_string());
            self.fuel = 0;
            return;
        }
        self.depth += 1;
        let outer = self.position.at.clone();
        if let Position { at: Some(at), first_line: Some(first) } = &mut self.position {
            at.line = *first + stage.line;
        }
        let streams = self.streams(&stage.redirects);
        self.status = Status::success();
        if let Node::Simple { assignments, words } = &stage.node {
            self.simple(&stage.text, assignments, words, streams);
        } else {
            let command = self.command(&stage.text, Vec::new(), streams.files.clone());
            self.open_files(&command);
            self.redirected(&streams, |shell| shell.compound(stage));
        }
        self.position.at = outer;
        self.depth -= 1;
    }

    fn compound(&mut self, stage: &Stage) {
        match &stage.node {
            Node::Simple { .. } => {}
            Node::PowerShell(statement) => self.powershell_statement(statement, &stage.text),
            Node::Cmd(statement) => self.cmd_statement(statement, &stage.text),
            Node::Group(script) => self.script(script),
            Node::Subshell(script) => self.subshell(|shell| shell.script(script)),
            Node::If { arms, otherwise } => self.conditional(arms, otherwise),
            Node::Case { subject, arms } => self.case(subject, arms),
            Node::While { is_until, test, body } => self.while_loop(*is_until, test, body),
            Node::For { name, words, body } => self.for_loop(name, words.as_deref(), body),
            Node::Function { name, body } => self.define(name, body),
            Node::Test(words) => {
                let words: Vec<_> = words.iter().map(|word| self.text(word)).collect();
                self.status = Status::default();
                self.note_test(&words);
            }
            Node::Arithmetic(word) => {
                let text = self.text(word);
                self.status =
                    Status { answer: self.arithmetic(&text).map(|value| value != 0), ..Status::default() };
            }
        }
    }

    pub fn subshell(&mut self, walk: impl FnOnce(&mut Self)) {
        let (mark, outer) = (self.variables.mark(), (self.left, self.altered));
        self.scope(Boundary::Process, walk);
        (self.left, self.altered) = outer;
        self.status.failure.folder = None;
        self.variables.undo(mark);
    }

    /// Returns what `walk` prints.
    pub fn capture(&mut self, walk: impl FnOnce(&mut Self)) -> String {
        let outer = (mem::take(&mut self.output), mem::replace(&mut self.frame.captured, true));
        walk(self);
        self.frame.captured = outer.1;
        mem::replace(&mut self.output, outer.0)
    }

    pub fn streams(&mut self, redirections: &[Redirection]) -> Streams {
        let mut streams = Streams::default();
        for Redirection { descriptor, target } in redirections {
            match target {
                Target::Text(body) => {
                    streams.input = Some(body.get().map(|body| self.text(body)).unwrap_or_default().into());
                }
                Target::Descriptor(word) => streams.to_terminal |= self.text(word) == "2" && *descriptor == 1,
                Target::File(access, word) => {
                    let redirect =
                        Redirect { access: *access, path: self.text(word), location: self.location() };
                    if *access == Access::Read {
                        streams.input = Some(self.contents(&redirect.location, &redirect.path).into());
                    } else if *descriptor == 1 && among("/dev/stderr /dev/tty", &redirect.path) {
                        streams.to_terminal = true;
                    } else if *descriptor == 1 && redirect.path != "/dev/stdout" {
                        streams.output = Some(redirect.clone());
                    }
                    streams.files.push(redirect);
                }
            }
        }
        streams
    }

    /// What is in a file: what the line has written there, and a gap for the rest.
    pub fn contents(&mut self, location: &Location, path: &str) -> String {
        let written = self.world.contents(location, path, &self.symbols);
        let is_complete = written.as_ref().is_some_and(|written| written.is_complete);
        let mut text = written.map(|written| written.text).unwrap_or_default();
        if !is_complete {
            text +=
                &self.symbols.gap(&format!("$(< {path})"), Source::File(location.clone(), path.to_owned()));
        }
        if self.spend(text.len()) { text } else { String::new() }
    }

    /// The script that the line has written to a file. The world reads what else is there.
    pub fn written_script(&self, location: &Location, path: &str) -> Option<String> {
        self.world.contents(location, path, &self.symbols).map(|written| written.text)
    }

    /// The same for a file that `command` runs. What it held before runs first, if that may still be there.
    pub fn script_to_run(&mut self, command: &Command, path: &str) -> Option<String> {
        let written = self.world.contents(&command.location, path, &self.symbols)?;
        if !written.is_replaced {
            self.emit(Command { redirects: Vec::new(), ..command.clone() });
        }
        Some(written.text)
    }

    pub fn redirected(&mut self, streams: &Streams, walk: impl FnOnce(&mut Self)) {
        let outer = (self.frame.input.clone(), self.frame.captured);
        self.frame.input = streams.input.clone().or(self.frame.input.take());
        self.frame.captured &= !streams.to_terminal;
        match &streams.output {
            Some(file) => {
                let text = self.capture(walk);
                self.world.wrote(file, text, Some(self.commands));
            }
            None => walk(self),
        }
        (self.frame.input, self.frame.captured) = outer;
    }
}
