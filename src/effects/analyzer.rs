//! Takes each command of a call through the stages, and stands in for the world while the shell reads a line.

use std::mem;
use std::path::Path;

use super::context::Context;
use super::describe::{self, Describer};
use super::harm::Finding;
use super::names;
use super::operation::{Code, Language, Located};
use super::simulate::{self, Fetched, Places, SimulatedFiles, SimulatedState, Simulation, View};
use super::tasks::ScriptFile;
use super::tools::{self, Builder, Program};
use crate::model::{Effect, Origin, Part, ShellLanguage};
use crate::shell::{
    self, Access, Command, Contents, Location, Outcome, Redirect, Runs, ScriptLine, Start, Started, Symbols,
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
    /// A program has run that may have made any file.
    has_run_unseen: bool,
    /// How many commands and places in scripts may do something of which nothing is known.
    unknowns: usize,
    guesses: Vec<Guess>,
}

/// What the name of a script suggests, while that script is being read.
struct Guess {
    command: usize,
    part: usize,
    effects: Vec<Effect>,
    /// `Analyzer::unknowns` before the script.
    unknowns: usize,
}

impl<'a> Analyzer<'a> {
    pub fn new(origin: &'a Origin, context: &'a Context) -> Self {
        let cwd = origin.cwd.as_deref().or(context.project.as_deref()).filter(|cwd| cwd.is_absolute());
        let (disk, state, parts) = Default::default();
        Self {
            context,
            disk,
            places: Places::new(context),
            state,
            cwd: cwd.and_then(Path::to_str),
            parts,
            has_run_unseen: false,
            unknowns: 0,
            guesses: Vec::new(),
        }
    }

    /// Adds the parts of a shell line, which starts in `folder` or else where the call does.
    pub fn shell(&mut self, line: &str, language: ShellLanguage, folder: Option<&str>) {
        let Context { home, temp, .. } = self.context;
        let folder = folder.map(|folder| self.location().join(folder));
        let (home, temp) = (home.as_deref().and_then(Path::to_str), temp.as_deref().and_then(Path::to_str));
        let read = match language {
            ShellLanguage::Posix => shell::read,
            ShellLanguage::PowerShell => shell::read_powershell,
        };
        read(line, Start { cwd: folder.as_deref().or(self.cwd), home, temp }, self);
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
        let is_familiar = builder.command.script_line.is_none() || tools::is_familiar(&builder);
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
        simulate_all(&mut sim, operations, None, MAX_NESTING);
        let (report, shown_secret) = simulate::finish(sim);

        part.redirects |= report.redirects;
        part.read_only &= report.findings.is_empty() && report.writes.is_empty() && !part.redirects;
        part.unseen = report.unseen.filter(|_| !part.read_only).map(|name| symbols.show(&name));
        self.has_run_unseen |= part.unseen.is_some();
        self.unknowns += usize::from(!is_familiar && (part.unseen.is_some() || report.started.is_empty()));
        let part =
            Part { reads: report.reads, writes: report.writes, removes_own: report.removes_own, ..part };
        match self.parts.get_mut(owner) {
            Some(starter) => starter.absorb(part),
            None => self.parts.push(part),
        }
        if !report.digests.is_empty() {
            self.parts[owner].add_scripts(&report.digests);
        }
        if !report.guesses.is_empty() && !report.started.is_empty() {
            let effects = self.describe(owner, command, symbols, &report.guesses);
            self.guesses.push(Guess { command: command.id, part: owner, effects, unknowns: self.unknowns });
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
        Outcome { scripts: report.started, cannot_fail: is_reliable && !report.may_fail }
    }

    fn add_effects(&mut self, part: usize, command: &Command, symbols: &Symbols, findings: &[Finding]) {
        if findings.is_empty() {
            return;
        }
        let effects = self.describe(part, command, symbols, findings);
        if let Some(part) = self.parts.get_mut(part).filter(|part| !part.effects.ends_with(&effects)) {
            part.read_only = false;
            part.effects.extend(effects);
        }
    }

    fn describe(
        &self,
        part: usize,
        command: &Command,
        symbols: &Symbols,
        findings: &[Finding],
    ) -> Vec<Effect> {
        let mask = &|text: &str| self.places.secrets().mask(text);
        let (context, home) = (self.context, self.places.home());
        let describer = Describer { context, home, mask, symbols, command, spelled_out: Default::default() };
        let effect = |finding: &Finding| match (describe::effect(&describer, finding), &finding.script_line) {
            (effect, Some(at)) => describer.in_script(effect, &self.parts[part].text, at),
            (effect, None) => effect,
        };
        let mut effects: Vec<_> = findings.iter().map(effect).collect();
        effects.dedup();
        effects
    }

    fn note_not_followed(&mut self, part: usize, file: &Path, line: Option<usize>, why: &str) {
        self.unknowns += 1;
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

/// Simulates operations, which have been read from the file that begins at `start` if there is one.
fn simulate_all(sim: &mut Simulation, operations: Vec<Located>, start: Option<&ScriptLine>, nesting: usize) {
    let outer = sim.script_line.clone();
    for Located { location, operation, line, imported } in operations {
        sim.location = location;
        let depth = start.or(outer.as_ref()).map_or(0, |at| at.depth) + 1;
        let imported = imported.map(|file| ScriptLine { file, line, depth, owner: sim.part });
        sim.script_line =
            imported.or(start.map(|start| ScriptLine { line, ..start.clone() })).or(outer.clone());
        if let Some(fetched) = simulate::apply(sim, operation) {
            read_script(sim, fetched, nesting);
        }
        let lines = sim.report.scripts.drain(..);
        sim.report.started.extend(lines.map(|text| Started {
            text,
            at: sim.script_line.clone(),
            ..Started::default()
        }));
    }
    sim.script_line = outer;
}

/// A script goes back to the first stage that can read it: the shell, or else its language's reader.
fn read_script(sim: &mut Simulation, Fetched { script, texts, files }: Fetched, nesting: usize) {
    let folder = Some(sim.location.folder.clone());
    for ScriptFile { start, text } in files {
        let language = match &script.language {
            Language::Shebang => tools::language_of(&start.file, &text),
            language => Some(language.clone()),
        };
        sim.add_to_digest(&text);
        match (language, script.sources.as_slice()) {
            (Some(language @ (Language::Shell | Language::Sourced)), [Code::File(name)]) => {
                sim.report.unseen = None;
                sim.report.started.push(Started {
                    text,
                    at: Some(start),
                    runs: if matches!(language, Language::Sourced) { Runs::Sourced } else { Runs::AsLines },
                    parameters: [name].into_iter().chain(&script.arguments).cloned().collect(),
                    folder: folder.clone(),
                    environment: Vec::new(),
                });
            }
            (Some(language), _) => {
                let program = Program { path: &start.file, arguments: &script.arguments, is_on_disk: true };
                let operations = read_code(sim, language, &[text], program, nesting);
                simulate_all(sim, operations, Some(&start), nesting.saturating_sub(1));
            }
            (None, _) => {}
        }
    }
    match script.language {
        Language::Shell | Language::Sourced | Language::Shebang => sim.report.scripts.extend(texts),
        _ if texts.is_empty() && matches!(script.sources.as_slice(), [Code::File(_)]) => {}
        language => {
            let path = match script.sources.as_slice() {
                [Code::File(written)] => sim.location.join(written),
                _ => String::new(),
            };
            let program = Program { path: &path, arguments: &script.arguments, is_on_disk: false };
            let operations = read_code(sim, language, &texts, program, nesting);
            simulate_all(sim, operations, None, nesting.saturating_sub(1));
        }
    }
}

fn read_code(
    sim: &mut Simulation,
    language: Language,
    texts: &[String],
    program: Program,
    nesting: usize,
) -> Vec<Located> {
    let mut builder = Builder::new(sim.places.context, sim.command, sim.symbols);
    builder.location = sim.location.clone();
    match nesting {
        0 => builder.unreadable(&format!("its scripts are nested more than {MAX_NESTING} deep")),
        _ => tools::read_script(&mut builder, &SimulatedFiles::new(sim), language, program, texts),
    }
    builder.operations
}

impl World for Analyzer<'_> {
    fn run(&mut self, command: &Command, symbols: &Symbols) -> Outcome {
        self.add(command, symbols, tools::read_command)
    }

    /// A guess stands if something in the script is not known, and nothing of the kind has been found in it.
    fn finished(&mut self, command: &Command) {
        let guess = self.guesses.pop_if(|guess| guess.command == command.id);
        let Some(Guess { part, mut effects, .. }) = guess.filter(|guess| guess.unknowns < self.unknowns)
        else {
            return;
        };
        let (found, family) =
            (&mut self.parts[part].effects, |effect: &Effect| effect.id.as_str().split('.').next());
        effects.retain(|guess| found.iter().all(|effect| family(effect) != family(guess)));
        found.extend(effects);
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

    fn exists(&self, path: &str, symbols: &Symbols) -> Option<bool> {
        let view = self.view(symbols);
        let path = view.resolve(path, true);
        match view.must_be(&path) {
            Some(_) => Some(true),
            None => (!self.has_run_unseen && !view.may_exist(&path)).then_some(false),
        }
    }

    fn is_secret_variable(&self, name: &str) -> bool {
        names::is_secret_variable(name)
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
