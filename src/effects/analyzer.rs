//! Takes each command of a call through the stages, and stands in for the world while the shell reads a line.

use std::mem;
use std::path::Path;

use super::context::Context;
use super::describe::{self, Describer};
use super::harm::Finding;
use super::operation::{Language, Located};
use super::simulate::{self, Fetched, Places, SimulatedState, Simulation, View};
use super::tools::{self, Builder};
use crate::model::{Effect, Origin, Part};
use crate::shell::{
    self, Access, Command, Contents, Location, Outcome, Redirect, Start, Symbols, UNKNOWN, Unwrapped, World,
};
use crate::workspace::{Disk, FileKind};

/// How deep scripts may run scripts. The shell bounds its own.
const MAX_NESTING: usize = 8;

pub struct Analyzer<'a> {
    context: &'a Context,
    disk: Disk,
    places: Places<'a>,
    state: SimulatedState,
    cwd: Option<&'a str>,
    parts: Vec<Part>,
}

impl<'a> Analyzer<'a> {
    pub fn new(origin: &'a Origin, context: &'a Context) -> Self {
        let cwd = origin.cwd.as_deref().or(context.project.as_deref()).filter(|cwd| cwd.is_absolute());
        let (disk, state, parts) = Default::default();
        Self { context, disk, places: Places::new(context), state, cwd: cwd.and_then(Path::to_str), parts }
    }

    /// Adds the parts of a shell line, which starts in `folder` or else where the call does.
    pub fn shell(&mut self, line: &str, folder: Option<&str>) {
        let Context { home, temp, .. } = self.context;
        let folder = folder.map(|folder| self.location().join(folder));
        let (home, temp) = (home.as_deref().and_then(Path::to_str), temp.as_deref().and_then(Path::to_str));
        shell::read(line, Start { cwd: folder.as_deref().or(self.cwd), home, temp }, self);
    }

    /// Adds a part that no shell runs, with the operations that `read` gives it.
    pub fn tool(&mut self, text: &str, read: impl FnOnce(&mut Builder)) {
        let command =
            Command { text: text.to_owned(), shown: true, location: self.location(), ..Command::default() };
        self.add(&command, &Symbols::default(), read);
    }

    pub fn finish(self) -> Vec<Part> {
        self.parts
    }

    fn location(&self) -> Location {
        Location { folder: self.cwd.map_or_else(|| UNKNOWN.to_string(), str::to_owned), remote: None }
    }

    /// The pipeline: a command into operations, those into findings, and those into effects.
    fn add(&mut self, command: &Command, symbols: &Symbols, read: impl FnOnce(&mut Builder)) -> Outcome {
        let mut builder = Builder::new(self.context, command, symbols);
        read(&mut builder);
        let from_project = mem::take(&mut builder.from_project);
        let outcome = self.add_part(builder);
        // What a project's tool files say is a part of its own, so that no rule or grant for its effects
        // reaches the command. With an id that never succeeds, it excuses nothing either.
        if !from_project.is_empty() {
            let claimed = Command { id: usize::MAX, ..command.clone() };
            let mut builder = Builder::new(self.context, &claimed, symbols);
            tools::apply_findings(&mut builder, from_project);
            self.add_part(builder);
        }
        outcome
    }

    fn add_part(&mut self, builder: Builder) -> Outcome {
        let Builder { command, symbols, mut part, operations, locations, is_reliable, .. } = builder;

        let mut sim = Simulation {
            disk: &self.disk,
            places: &self.places,
            symbols,
            state: &mut self.state,
            command,
            part: self.parts.len(),
            location: command.location.clone(),
            report: Default::default(),
        };
        let elsewhere = locations.into_iter().filter(|location| Some(location.folder.as_str()) != self.cwd);
        part.folders = elsewhere.flat_map(|location| simulate::folders(&mut sim, location)).collect();
        simulate_all(&mut sim, operations, MAX_NESTING);
        let (report, shown_secret) = simulate::finish(sim);

        part.effects = self.describe(command, symbols, &report.findings);
        part.redirects |= report.redirects;
        part.read_only &= part.effects.is_empty() && report.writes.is_empty() && !part.redirects;
        part.unseen = report.unseen.filter(|_| !part.read_only).map(|name| symbols.show(&name));
        self.parts.push(Part {
            reads: report.reads,
            writes: report.writes,
            removes_own: report.removes_own,
            ..part
        });
        // A secret is blamed on the part that read it, and not on the `head` that it left through.
        if let Some(secret) = shown_secret {
            let effects = self.describe(command, symbols, &[secret.finding]);
            if let Some(part) =
                self.parts.get_mut(secret.part).filter(|part| !part.effects.ends_with(&effects))
            {
                part.read_only = false;
                part.effects.extend(effects);
            }
        }
        Outcome { scripts: report.scripts, cannot_fail: is_reliable && !report.may_fail }
    }

    fn describe(&self, command: &Command, symbols: &Symbols, findings: &[Finding]) -> Vec<Effect> {
        if findings.is_empty() {
            return Vec::new();
        }
        let mask = &|text: &str| self.places.secrets().mask(text);
        let (context, home) = (self.context, self.places.home());
        let describer = Describer { context, home, mask, symbols, command, spelled_out: Default::default() };
        let mut effects: Vec<_> =
            findings.iter().map(|finding| describe::effect(&describer, finding)).collect();
        effects.dedup();
        effects
    }

    fn view<'v>(&'v self, symbols: &'v Symbols) -> View<'v> {
        View { overlay: &self.state.overlay, disk: &self.disk, symbols }
    }
}

/// A script goes back to the first stage that can read it: the shell, or else its language's reader.
fn simulate_all(sim: &mut Simulation, operations: Vec<Located>, nesting: usize) {
    for Located { location, operation } in operations {
        sim.location = location;
        match simulate::apply(sim, operation) {
            None => {}
            Some(Fetched { language: Language::Shell, texts }) => sim.report.scripts.extend(texts),
            Some(Fetched { language, texts }) => {
                let mut builder = Builder::new(sim.places.context, sim.command, sim.symbols);
                builder.location = sim.location.clone();
                match nesting {
                    0 => builder.unreadable(&format!("its scripts are nested more than {MAX_NESTING} deep")),
                    _ => tools::read_script(&mut builder, language, &texts),
                }
                simulate_all(sim, builder.operations, nesting.saturating_sub(1));
            }
        }
    }
}

impl World for Analyzer<'_> {
    fn run(&mut self, command: &Command, symbols: &Symbols) -> Outcome {
        self.add(command, symbols, tools::read_command)
    }

    fn unwrap(&self, command: &Command) -> Option<Unwrapped> {
        self.context.tools.unwrap(command)
    }

    fn unreadable(&mut self, text: &str, why: &str) {
        self.tool(text, |builder| builder.unreadable(why));
    }

    fn wrote(&mut self, file: &Redirect, text: String, by: Option<usize>) {
        if file.path == "/dev/null" {
            return;
        }
        let key = self.view(&Symbols::default()).text_key(&file.location, &file.path);
        let is_new =
            || key.0.is_none() && !self.state.overlay.texts.has(&key) && self.disk.kind(&key.1).is_none();
        let replaces = file.access == Access::Replace || is_new();
        self.state.overlay.texts.write(key, text, replaces, by);
    }

    fn made_folder(&mut self, path: &str, by: usize) {
        let path = self.disk.resolve(Path::new(path), true);
        self.state.overlay.make_folder(path, by);
    }

    fn contents(&self, location: &Location, path: &str, symbols: &Symbols) -> Option<Contents> {
        self.view(symbols).contents(location, path)
    }

    fn is_folder(&self, path: &str, symbols: &Symbols) -> bool {
        let view = self.view(symbols);
        view.must_be(&view.resolve(path, true)) == Some(FileKind::Folder)
    }

    fn glob(&self, pattern: &str, symbols: &Symbols) -> Option<Vec<String>> {
        Some(
            self.view(symbols)
                .glob(pattern)?
                .iter()
                .map(|path| path.to_string_lossy().into_owned())
                .collect(),
        )
    }

    fn repository(&self, path: &str) -> Option<String> {
        self.disk.repository(&self.disk.resolve(Path::new(path), true))?.to_str().map(str::to_owned)
    }
}
