//! Matches a command against its tool's entries, and says what it does.
//!
//! Entries are tried in order. Each that matches adds its files and its SQL, but only the first gives an
//! effect, and one that is `harmless` or `read_only` ends the search. The fallback comes last.

use super::argument::Argument;
use super::format::{CommandEntry, Dialect, SqlArguments, ToolFile};
use super::invocation::{Input, Invocation};
use super::library::{FALLBACK, Library, Tool};
use super::subcommand::{Found, Role};
use super::target;
use crate::model::EffectId;
use crate::shell::Reach;

/// The fallback looks for a destructive verb among this many words.
const FALLBACK_WORDS: usize = 3;

/// In a reason, the subcommand's last word as the command has it.
const WORD: &str = "{word}";

/// So many words are tried as the name of a tool that another starts.
const MAX_STARTED: usize = 8;

/// Whether a subcommand that no entry names is still judged by how it looks.
#[derive(Clone, Copy, PartialEq)]
pub enum Fallback {
    Apply,
    Skip,
}

#[derive(Debug, Default)]
pub struct Findings {
    /// From the built-in files and the user's.
    pub trusted: Vec<Finding>,
    /// From the project's files. They may add a hold, and must change no other verdict.
    pub project: Vec<Finding>,
    pub read_only: bool,
}

#[derive(Debug, PartialEq)]
pub enum Finding {
    Harm(Harm),
    /// These files or folders are deleted, with all that is in them.
    Delete(Vec<String>),
    Overwrite(Vec<String>),
    Sql(Sql),
}

/// An effect that takes no look at the disk. Its target may hold a password, so it must be masked.
#[derive(Debug, PartialEq)]
pub struct Harm {
    pub id: EffectId,
    pub verb: String,
    pub target: String,
    pub reason: String,
    pub is_built_in: bool,
    pub reset: Option<Reset>,
}

/// A command that empties a database. Which database, only the project's settings can say.
#[derive(Debug, Clone, PartialEq)]
pub struct Reset {
    pub program: String,
    pub arguments: Vec<String>,
    /// The command says so, as with `--env=testing`.
    pub is_meant_for_tests: bool,
    pub mentions_production: bool,
}

impl Harm {
    pub fn is_meant_for_tests(&self) -> bool {
        self.reset.as_ref().is_some_and(|reset| reset.is_meant_for_tests)
    }
}

/// What a database client runs, besides its input.
#[derive(Debug, PartialEq)]
pub struct Sql {
    pub dialect: Dialect,
    pub text: Vec<String>,
    pub files: Vec<String>,
    pub database: Option<String>,
    pub host: Option<String>,
}

/// An entry that applies to a command.
pub(super) struct Match<'a> {
    pub invocation: Invocation<'a>,
    pub found: Found,
    /// The entry's effect, unless an earlier entry has given one.
    pub effect: Option<EffectId>,
}

impl Library {
    pub fn examine(&self, input: Input, fallback: Fallback) -> Findings {
        let tool = self.tool(input.program);
        let (trusted, by_project) = (matches(&tool.trusted, input), tool.project_matches(input));
        let mut findings = self.of_started_tools(&trusted, fallback);
        if findings.trusted.is_empty() {
            findings.trusted = tool.findings(&trusted, input, fallback);
        }
        findings.read_only = matches!(&*trusted, [only] if only.invocation.entry.read_only);

        let started = self.of_started_tools(&by_project, fallback);
        let own = by_project.iter().flat_map(Match::findings);
        findings.project.extend(own.chain(started.trusted).chain(started.project));
        findings
    }

    /// What the tools do that a command starts by name. They are followed no further.
    fn of_started_tools(&self, starters: &[Match], fallback: Fallback) -> Findings {
        let mut findings = Findings::default();
        for input in starters.iter().flat_map(Match::started_tools) {
            let tool = self.tool(input.program);
            findings.project.extend(tool.project_matches(input).iter().flat_map(Match::findings));
            // A name that no file describes is a script of the project's, and not a tool.
            if findings.trusted.is_empty() && !tool.trusted.commands.is_empty() {
                findings.trusted = tool.findings(&matches(&tool.trusted, input), input, fallback);
            }
        }
        findings
    }
}

impl Tool {
    fn findings(&self, matches: &[Match], input: Input, fallback: Fallback) -> Vec<Finding> {
        let says_nothing = matches.iter().all(|found| found.invocation.entry.starts_tool);
        let guess =
            (says_nothing && fallback == Fallback::Apply).then(|| guess(&self.trusted, input)).flatten();
        matches.iter().chain(&guess).flat_map(Match::findings).collect()
    }

    fn project_matches<'a>(&'a self, input: Input<'a>) -> Vec<Match<'a>> {
        self.project.as_ref().map(|file| matches(file, input)).unwrap_or_default()
    }
}

/// The entries of `file` that count for a command.
pub(super) fn matches<'a>(file: &'a ToolFile, input: Input<'a>) -> Vec<Match<'a>> {
    let mut matches: Vec<Match> = Vec::new();
    if file.commands.is_empty() || input.is_dry_run(file) {
        return matches;
    }
    for entry in file.entries(input.program) {
        let Some(mut found) = Match::of(Invocation::new(input, file, entry)) else { continue };
        found.effect = found.effect.filter(|_| matches.iter().all(|earlier| earlier.effect.is_none()));
        matches.push(found);
        if entry.is_excuse() {
            break;
        }
    }
    matches
}

/// The fallback's entry for a command, unless the tool's own file names the same subcommand.
pub(super) fn guess<'a>(file: &'a ToolFile, input: Input<'a>) -> Option<Match<'a>> {
    // A test runner's operands are the names of tests.
    if input.program.contains("test") || input.is_dry_run(file) {
        return None;
    }
    let guess = FALLBACK.entries(input.program).find_map(|entry| {
        let mut invocation = Invocation::new(input, file, entry);
        // A guess rests only on words that are surely part of the subcommand.
        for operand in &mut invocation.operands {
            if let Role::MaybeValue(option) = operand.role {
                operand.role = Role::Value(option);
            }
        }
        let guess = Match::of(invocation)?;
        let words = guess.invocation.operands[..guess.found.end].iter();
        (words.filter(|operand| operand.role == Role::Plain).count() <= FALLBACK_WORDS).then_some(guess)
    })?;
    let names_it = |entry: &CommandEntry| {
        let found = entry.subcommand.find(&Invocation::new(input, file, entry).operands);
        found.is_some_and(|found| found.end >= guess.found.end)
    };
    (!file.entries(input.program).any(names_it)).then_some(guess)
}

impl<'a> Match<'a> {
    fn of(invocation: Invocation<'a>) -> Option<Self> {
        let found = invocation.entry.subcommand.find(&invocation.operands)?;
        // Harm counts if it may be meant, and an excuse only if it must be.
        let counts = (found.is_certain || !invocation.entry.is_excuse()) && invocation.fits(&found);
        counts.then_some(Self { effect: invocation.entry.effect, invocation, found })
    }

    pub fn findings(&self) -> Vec<Finding> {
        let entry = self.invocation.entry;
        let files = |arguments| Some(self.values(arguments)).filter(|files| !files.is_empty());
        let findings = [
            self.effect.filter(|id| !self.loses_nothing(*id)).map(|id| Finding::Harm(self.harm(id))),
            files(&entry.deletes).map(Finding::Delete),
            files(&entry.overwrites).map(Finding::Overwrite),
            entry.sql.as_ref().map(|sql| Finding::Sql(self.sql(sql))),
        ];
        findings.into_iter().flatten().collect()
    }

    /// A container's own system is no loss, and neither are a test suite's volumes.
    fn loses_nothing(&self, id: EffectId) -> bool {
        use EffectId::*;
        match id {
            SystemChange | ProcessKill => {
                self.invocation.input.remote.is_some_and(|remote| remote.reach != Reach::Machine)
            }
            VolumeDelete => self.invocation.is_for_tests(),
            _ => false,
        }
    }

    fn harm(&self, id: EffectId) -> Harm {
        let Input { program, args, .. } = self.invocation.input;
        let CommandEntry { title, reason, origin, .. } = self.invocation.entry;
        let (verb, target) = match title {
            Some(title) => (title.verb.as_str(), target::fill_in(title, &self.invocation, &self.found)),
            None => ("Run", [&[program.to_owned()], args].concat().join(" ")),
        };
        let target = if target.is_empty() { format!("what {program} manages") } else { target };
        let word = self.invocation.operands[..self.found.end].last().map_or(program, |operand| operand.word);
        let source = origin.as_ref().map(|file| format!(", says {file}")).unwrap_or_default();
        let reason = reason.replace(WORD, &format!("`{word}`")) + &source;
        let reset =
            matches!(id, EffectId::DbDrop | EffectId::DbReset | EffectId::DbDeleteRows).then(|| Reset {
                program: program.to_owned(),
                arguments: args.to_vec(),
                is_meant_for_tests: self.invocation.is_for_tests(),
                mentions_production: self.invocation.mentions_production(),
            });
        Harm { id, verb: verb.to_owned(), target, reason, is_built_in: origin.is_none(), reset }
    }

    fn sql(&self, sql: &SqlArguments) -> Sql {
        // The first argument that is given names it, and of an option the last value counts.
        let name = |arguments: &[Argument]| {
            arguments.chunks(1).find_map(|argument| match (argument, self.values(argument)) {
                ([Argument::Operands(_)], values) => values.into_iter().next(),
                (_, mut values) => values.pop(),
            })
        };
        Sql {
            dialect: sql.dialect,
            text: self.values(&sql.text),
            files: self.values(&sql.files),
            database: name(&sql.database).or_else(|| sql.default_database.clone()),
            host: name(&sql.host),
        }
    }

    fn values(&self, arguments: &[Argument]) -> Vec<String> {
        self.invocation.values(arguments, &self.found).into_iter().map(str::to_owned).collect()
    }

    /// The commands that it may start: each operand that may name a tool, with the words after it.
    fn started_tools(&self) -> Vec<Input<'a>> {
        let Invocation { entry, operands, input, .. } = &self.invocation;
        let mut tools = Vec::new();
        let candidates = operands.iter().skip(self.found.end).filter(|_| entry.starts_tool);
        for operand in candidates.filter(|operand| !matches!(operand.role, Role::Value(_))).take(MAX_STARTED)
        {
            let after = &input.args[operand.index + 1..];
            let args = after.strip_prefix(&["--".to_owned()]).unwrap_or(after);
            tools.push(Input { program: operand.word, args, ..*input });
            if operand.role == Role::Plain {
                break;
            }
        }
        tools
    }
}
