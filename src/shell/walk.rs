//! The shell's state, and the walk over a script. Every command that could run is visited, in order.

use std::mem;
use std::rc::Rc;

use super::control::Status;
use super::paths::{Boundary, Scope};
use super::scripts::Position;
use super::syntax::{List, Node, Pipeline, Redirection, Stage, Target};
use super::variables::{Variable, Variables};
use super::windows::{Spelling, cmd::Jump};
use super::{
    Access, Command, Limit, Location, MAX_DEPTH, Redirect, Remote, Source, Start, Symbols, World, among,
    parse,
};

/// What a command costs, in the unit of `fuel`: one byte of expanded text.
const COMMAND_COST: usize = 128;
const SPARE_FUEL: usize = 4 << 20;
/// For all the scripts on disk that a line runs.
const SCRIPT_FUEL: usize = 4 << 20;

pub struct Shell<'w> {
    pub world: &'w mut dyn World,
    pub symbols: Symbols,
    pub variables: Variables,
    /// Every function body that has been defined. Variables say which of them a name stands for.
    pub bodies: Vec<(Rc<Stage>, Position)>,
    pub frame: Frame,
    pub position: Position,
    /// What has been printed since the innermost capture began.
    pub output: String,
    pub status: Status,
    /// The constructs around the current command that can be left early, outermost first.
    pub scopes: Vec<Scope>,
    /// The current path has reached `exit`, `return`, `break` or `continue`.
    pub left: bool,
    /// The line has changed the environment in a way that may change what programs do.
    pub altered: bool,
    /// A test in the current list has presumed that a setting is not in the environment.
    pub lacks_setting: bool,
    /// Something has tested, required or loaded variables that the line does not set.
    pub checks_settings: bool,
    /// The names that the line has exported.
    pub exported: Vec<String>,
    /// What the running function's `local` variables hide.
    pub hidden: Vec<(String, Option<Variable>)>,
    pub traps: Vec<(String, Position)>,
    /// The labels that a batch file has still to be walked from.
    pub jumps: Vec<Jump>,
    pub commands: usize,
    pub fuel: usize,
    /// The scripts' budget while the line is walked, and the line's while a script is.
    pub other_fuel: usize,
    depth: usize,
}

/// What a command inherits from the constructs and wrappers around it.
#[derive(Clone, Default)]
pub struct Frame {
    pub input: Option<Rc<str>>,
    pub captured: bool,
    /// Its exit status is asked for, as in `if` or before `&&`.
    pub is_tested: bool,
    pub repeats: bool,
    pub in_trap: bool,
    pub only_without: Option<String>,
    pub remote: Option<Rc<Remote>>,
    /// The command that started this script: `sh -c`, `ssh`, `eval`.
    pub parent: Option<Rc<Command>>,
    pub spelling: Option<Rc<Spelling>>,
}

/// A stage's redirections, resolved.
#[derive(Default)]
pub struct Streams {
    pub files: Vec<Redirect>,
    input: Option<Rc<str>>,
    output: Option<Redirect>,
    to_terminal: bool,
}

impl<'w> Shell<'w> {
    pub fn new(start: Start, length: usize, world: &'w mut dyn World) -> Self {
        let (mut symbols, mut variables) = (Symbols::default(), Variables::default());
        let cwd = start.cwd.map_or_else(|| symbols.gap("$PWD", Source::Unknown), str::to_owned);
        variables.export("PWD", cwd);
        variables.export("TMPDIR", start.temp.unwrap_or("/tmp"));
        if let Some(home) = start.home {
            variables.export("HOME", home);
        }
        Self {
            world,
            symbols,
            variables,
            bodies: Vec::new(),
            frame: Frame::default(),
            position: Position::default(),
            output: String::new(),
            status: Status::default(),
            scopes: Vec::new(),
            left: false,
            altered: false,
            lacks_setting: false,
            checks_settings: false,
            exported: Vec::new(),
            hidden: Vec::new(),
            traps: Vec::new(),
            jumps: Vec::new(),
            commands: 0,
            // Enough for a line of nothing but short commands, and then some for its loops.
            fuel: SPARE_FUEL + length * COMMAND_COST / 2,
            other_fuel: SCRIPT_FUEL,
            depth: 0,
        }
    }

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

    /// Takes from the budget that bounds all expansion, and returns whether any is left.
    pub fn spend(&mut self, cost: usize) -> bool {
        self.fuel = self.fuel.saturating_sub(cost);
        self.fuel > 0
    }

    pub fn location(&self) -> Location {
        let folder = self.variables.scalar("PWD").unwrap_or_default().to_owned();
        Location { folder, remote: self.frame.remote.clone() }
    }

    pub fn script(&mut self, script: &[List]) {
        for list in script {
            if self.is_past_end() {
                return;
            }
            let outer = mem::take(&mut self.lacks_setting);
            if list.background {
                // Nothing waits for it, so nothing after it can count on it.
                self.maybe(|shell| shell.subshell(|shell| shell.list(list)));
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
