//! Collects the operations of one command, as a handler reads its words.

use std::path::Path;
use std::rc::Rc;

use crate::effects::context::Context;
use crate::effects::names;
use crate::effects::operation::revision::Revision;
use crate::effects::operation::{
    Action, Code, Data, GrantKey, Language, Located, Operation, Script, Secret, Sink, Transfer, WriteMode,
};
use crate::model::{EffectId, Part};
use crate::shell::{Command, Location, Reach, Symbols, file_name};
use crate::toolfile::Finding;

pub struct Builder<'a> {
    pub context: &'a Context,
    pub command: &'a Command,
    pub symbols: &'a Symbols,
    /// Where the next operation's relative paths start.
    pub location: Location,
    /// Each location that the command runs at.
    pub locations: Vec<Location>,
    /// What the words alone say of the part: its program, its forms, whether it only reads.
    pub part: Part,
    /// The command fails only for reasons that the simulation checks, such as a missing folder.
    pub is_reliable: bool,
    pub operations: Vec<Located>,
    /// What the project's own tool files say that the command does.
    pub from_project: Vec<Finding>,
    /// The line of a script that the next operation comes from, counted from 1.
    pub line: usize,
    /// The file that has that line, if it is not the one that is run.
    pub imported: Option<Rc<str>>,
}

impl<'a> Builder<'a> {
    pub fn new(context: &'a Context, command: &'a Command, symbols: &'a Symbols) -> Self {
        let location = command.location.clone();
        let part = Part {
            text: command.text.clone(),
            in_powershell: command.in_powershell,
            in_background: command.in_background,
            ..Part::default()
        };
        Self {
            context,
            command,
            symbols,
            locations: vec![location.clone()],
            location,
            part,
            is_reliable: false,
            operations: Vec::new(),
            from_project: Vec::new(),
            imported: None,
            line: 1,
        }
    }

    pub fn push(&mut self, operation: Operation) {
        let (location, imported) = (self.location.clone(), self.imported.clone());
        self.operations.push(Located { location, operation, line: self.line, imported });
    }

    /// Adds operations that happen at another location.
    pub fn at(&mut self, location: Location, read: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.location, location);
        read(self);
        self.location = outer;
    }

    /// Whether the command runs in a container, whose own system and processes are no loss.
    pub fn in_container(&self) -> bool {
        self.location.remote.as_ref().is_some_and(|remote| remote.reach != Reach::Machine)
    }

    pub fn home(&self) -> Option<&'a str> {
        self.command.variable("HOME").or(self.context.home.as_deref()?.to_str())
    }

    /// Standard input, which is nothing unless the line supplies it.
    pub fn input(&self) -> Data {
        Data::Text(self.command.input.as_deref().unwrap_or_default().to_owned())
    }

    pub fn delete(&mut self, paths: &[impl AsRef<str>], recursive: bool) {
        self.push(Operation::Delete { paths: owned(paths), recursive });
    }

    pub fn write(&mut self, path: &str, mode: WriteMode) {
        self.push(Operation::Write { path: path.to_owned(), mode });
    }

    pub fn overwrite(&mut self, path: &str) {
        self.write(path, WriteMode::Replace);
    }

    pub fn edit(&mut self, path: &str) {
        self.write(path, WriteMode::Edit);
    }

    /// Writes a whole file, as the write tool does.
    pub fn rewrite(&mut self, path: &str, content: &str) {
        self.insert(path, content);
        let mode = if replaces(path, content) {
            WriteMode::Replace
        } else {
            WriteMode::Revise(Revision::to(content))
        };
        self.write(path, mode);
    }

    /// Says what a write puts in the file.
    pub fn insert(&mut self, path: &str, text: &str) {
        if !text.is_empty() && !names::is_stream(Path::new(path)) {
            self.push(Operation::Insert { path: path.to_owned(), text: text.to_owned() });
        }
    }

    pub fn transfer(&mut self, sources: &[impl AsRef<str>], destination: &str, how: Transfer) {
        let (sources, destination) = (owned(sources), destination.to_owned());
        self.push(Operation::Transfer { sources, destination, how, excluded: Vec::new() });
    }

    pub fn list(&mut self, path: &str) {
        self.push(Operation::List(path.to_owned()));
    }

    pub fn flow(&mut self, from: impl IntoIterator<Item = Data>, to: Sink) {
        self.push(Operation::Flow { from: from.into_iter().collect(), to });
    }

    /// Reads a file, and shows nothing of it.
    pub fn read(&mut self, path: &str) {
        self.flow([Data::File(path.to_owned())], Sink::Nowhere);
    }

    pub fn print(&mut self, path: &str) {
        self.flow([Data::File(path.to_owned())], Sink::Output);
    }

    /// Prints `files`, or else the input. `values` says whether more than names and counts come out.
    pub fn show(&mut self, files: &[&str], values: bool) {
        let input = (files.is_empty() || files.contains(&"-")).then(|| self.input());
        let files = files.iter().filter(|file| **file != "-").map(|file| Data::File(file.to_string()));
        self.flow(input.into_iter().chain(files), if values { Sink::Output } else { Sink::Nowhere });
    }

    pub fn reveal(&mut self, secret: Secret) {
        self.flow([Data::Secret(secret)], Sink::Output);
    }

    pub fn send(&mut self, data: impl IntoIterator<Item = Data>, destination: &str) {
        self.flow(data, Sink::Host(destination.to_owned()));
    }

    pub fn send_text(&mut self, text: &str, destination: &str) {
        self.push(Operation::SendText { text: text.to_owned(), destination: destination.to_owned() });
    }

    /// Sends the arguments and the input, as they are written.
    pub fn send_words(&mut self, words: &[String], destination: &str) {
        let input = self.command.input.as_deref().unwrap_or_default();
        self.send_text(&format!("{}\n{input}", words.join(" ")), destination);
    }

    /// An action on a service or on the system.
    pub fn act(&mut self, id: EffectId, verb: &str, target: &str, detail: &str) {
        self.push(Operation::Action(Action::new(id, verb, target, detail, GrantKey::Target)));
    }

    pub fn run(&mut self, language: Language, sources: impl IntoIterator<Item = Code>) {
        self.run_with(language, sources, &[]);
    }

    pub fn run_with(
        &mut self,
        language: Language,
        sources: impl IntoIterator<Item = Code>,
        arguments: &[String],
    ) {
        let (sources, arguments) = (sources.into_iter().collect(), arguments.to_vec());
        self.push(Operation::Run(Script { language, sources, arguments }));
    }

    pub fn run_file(&mut self, language: Language, path: &str, arguments: &[String]) {
        self.run_with(language, [Code::File(path.to_owned())], arguments);
    }

    /// Starts a shell on `line`.
    pub fn shell(&mut self, line: String) {
        self.run(Language::Shell, [Code::Text(line)]);
    }

    pub fn opaque(&mut self, name: &str) {
        self.push(Operation::Opaque(name.to_owned()));
    }

    pub fn unreadable(&mut self, why: &str) {
        self.push(Operation::Unreadable(why.to_owned()));
    }
}

/// Writing a source file afresh is how agents edit. Data, secrets and emptying a file are not.
pub fn replaces(path: &str, content: &str) -> bool {
    content.trim().is_empty() || names::is_data(file_name(path)) || names::is_secret(Path::new(path))
}

pub fn owned(words: &[impl AsRef<str>]) -> Vec<String> {
    words.iter().map(|word| word.as_ref().to_owned()).collect()
}
