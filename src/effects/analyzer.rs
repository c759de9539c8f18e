//! Takes each command of a call through the stages, and stands in for the world while the shell reads a line.

use std::mem;
use std::path::Path;

use super::context::Context;
use super::describe::{self, Describer};
use super::harm::Finding;
use super::operation::{Code, Language, Located};
use super::simulate::{self, Fetched, Places, ScriptFile, SimulatedState, Simulation, View};
use super::tools::{self, Builder, RunFile};
use crate::model::{Origin, Part};
use crate::shell::{
    self, Access, Command, Contents, Location, Outcome, Redirect, ScriptLine, Start, Started, Symbols,
    UNKNOWN, Unwrapped, World,
};
use crate::workspace::{Disk, FileKind};

/// How deep scripts may run scripts. The shell bounds its own.
const MAX_NESTING: usize = 8;
/// How many places are listed at which one command's scripts could not be followed.
const MAX_NOTES: usize = 8;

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
        let owner = command.script_line.as_ref().map_or(self.parts.len(), |at| at.owner);
        let mut sim = Simulation {
            disk: &self.disk,
            places: &self.places,
            symbols,
            state: &mut self.state,
            command,
            part: owner,
            location: command.location.clone(),
            script_line: command.script_line.clone(),
            report: Default::default(),
        };
        let elsewhere = locations.into_iter().filter(|location| Some(location.folder.as_str()) != self.cwd);
        part.folders = elsewhere.flat_map(|location| simulate::folders(&mut sim, location)).collect();
        let mut scripts = Scripts::default();
        scripts.simulate(&mut sim, operations, None, MAX_NESTING);
        let (report, shown_secret) = simulate::finish(sim);

        part.redirects |= report.redirects;
        part.read_only &= report.findings.is_empty() && report.writes.is_empty() && !part.redirects;
        part.unseen = report.unseen.filter(|_| !part.read_only).map(|name| symbols.show(&name));
        let part =
            Part { reads: report.reads, writes: report.writes, removes_own: report.removes_own, ..part };
        match self.parts.get_mut(owner) {
            Some(starter) => starter.absorb(part),
            None => self.parts.push(part),
        }
        if !scripts.digests.is_empty() {
            self.parts[owner].add_scripts(&scripts.digests);
        }
        report
            .not_followed
            .iter()
            .for_each(|(file, line, why)| self.note_not_followed(owner, file, *line, why));
        self.add_effects(owner, command, symbols, &report.findings);
        // A secret is blamed on the part that read it, and not on the `head` that it left through.
        if let Some(secret) = shown_secret {
            self.add_effects(secret.part, command, symbols, &[secret.finding]);
        }
        Outcome { scripts: scripts.started, cannot_fail: is_reliable && !report.may_fail }
    }

    fn add_effects(&mut self, part: usize, command: &Command, symbols: &Symbols, findings: &[Finding]) {
        let Some(part) = self.parts.get_mut(part).filter(|_| !findings.is_empty()) else { return };
        let mask = &|text: &str| self.places.secrets().mask(text);
        let (context, home) = (self.context, self.places.home());
        let describer = Describer { context, home, mask, symbols, command, spelled_out: Default::default() };
        for finding in findings {
            let mut effect = describe::effect(&describer, finding);
            if let Some(at) = &finding.script_line {
                effect = describer.in_script(effect, &part.text, at);
            }
            if part.effects.last() != Some(&effect) {
                part.effects.push(effect);
            }
        }
        part.read_only = false;
    }

    fn note_not_followed(&mut self, part: usize, file: &Path, line: Option<usize>, why: &str) {
        let line = line.map(|line| format!(" line {line}")).unwrap_or_default();
        let note = format!("{}{line}: {why}", self.places.relative(file).display());
        if let Some(notes) = self.parts.get_mut(part).map(|part| &mut part.not_followed)
            && notes.len() < MAX_NOTES
            && !notes.contains(&note)
        {
            notes.push(note);
        }
    }

    fn view<'v>(&'v self, symbols: &'v Symbols) -> View<'v> {
        View { overlay: &self.state.overlay, disk: &self.disk, symbols }
    }
}

/// The scripts that one command runs.
#[derive(Default)]
struct Scripts {
    /// What the shell is to read next.
    started: Vec<Started>,
    /// Of each file's contents.
    digests: Vec<u8>,
}

impl Scripts {
    /// Simulates operations, which have been read from the file that begins at `start` if there is one.
    fn simulate(
        &mut self,
        sim: &mut Simulation,
        operations: Vec<Located>,
        start: Option<&ScriptLine>,
        nesting: usize,
    ) {
        let outer = sim.script_line.clone();
        for Located { location, operation, line } in operations {
            sim.location = location;
            sim.script_line = start.map(|start| ScriptLine { line, ..start.clone() }).or(outer.clone());
            let fetched = simulate::apply(sim, operation);
            let lines = mem::take(&mut sim.report.scripts).into_iter();
            self.started.extend(lines.map(|text| Started {
                text,
                at: sim.script_line.clone(),
                ..Started::default()
            }));
            if let Some(fetched) = fetched {
                self.read(sim, fetched, nesting);
            }
        }
        sim.script_line = outer;
    }

    /// A script goes back to the first stage that can read it: the shell, or else its language's reader.
    fn read(&mut self, sim: &mut Simulation, Fetched { script, texts, files }: Fetched, nesting: usize) {
        let folder = Some(sim.location.folder.clone());
        for ScriptFile { start, text } in files {
            let language = match &script.language {
                Language::Shebang => tools::language_of(&start.file, &text),
                language => Some(language.clone()),
            };
            self.digests.extend(blake3::hash(text.as_bytes()).as_bytes());
            match (language, script.sources.as_slice()) {
                (Some(language @ (Language::Shell | Language::Sourced)), [Code::File(name)]) => {
                    self.started.push(Started {
                        text,
                        at: Some(start),
                        spans_lines: true,
                        parameters: [name].into_iter().chain(&script.arguments).cloned().collect(),
                        folder: folder.clone(),
                        environment: Vec::new(),
                        is_sourced: matches!(language, Language::Sourced),
                    })
                }
                (Some(language), _) => {
                    let file = RunFile { path: &start.file, arguments: &script.arguments };
                    let operations = read_code(sim, language, &[text], Some(file), nesting);
                    self.simulate(sim, operations, Some(&start), nesting.saturating_sub(1));
                }
                (None, _) => {}
            }
        }
        match script.language {
            Language::Shell | Language::Sourced | Language::Shebang => {
                let at = &sim.script_line;
                self.started.extend(texts.into_iter().map(|text| Started {
                    text,
                    at: at.clone(),
                    ..Started::default()
                }));
            }
            _ if texts.is_empty() && matches!(script.sources.as_slice(), [Code::File(_)]) => {}
            language => {
                let operations = read_code(sim, language, &texts, None, nesting);
                self.simulate(sim, operations, None, nesting.saturating_sub(1));
            }
        }
    }
}

fn read_code(
    sim: &Simulation,
    language: Language,
    texts: &[String],
    file: Option<RunFile>,
    nesting: usize,
) -> Vec<Located> {
    let mut builder = Builder::new(sim.places.context, sim.command, sim.symbols);
    (builder.location, builder.file) = (sim.location.clone(), file);
    match nesting {
        0 => builder.unreadable(&format!("its scripts are nested more than {MAX_NESTING} deep")),
        _ => tools::read_script(&mut builder, language, texts),
    }
    builder.operations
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

    fn not_followed(&mut self, at: &ScriptLine, why: &str) {
        self.note_not_followed(at.owner, Path::new(&*at.file), None, why);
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
