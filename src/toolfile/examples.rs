//! Checks a tool file against its own examples, for `doctor` and for the test of the built-in files.
//!
//! An example may have the word `FILE`, `SQL` or `COMMAND` where one goes. The entry must then pick that very word.

use std::slice;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::findings::{self, Finding, Match};
use super::format::{CommandEntry, ToolFile};
use super::invocation::{Input, Invocation};
use super::library::built_in;
use super::values::List;
use super::wrapper::Wrapper;
use crate::model::text;
use crate::shell::{Command, Inner, file_name};

/// What came of a file's examples.
#[derive(Debug, Default)]
pub struct Checked {
    pub examples: usize,
    /// Each starts with its line.
    pub faults: Vec<String>,
    /// The line of the first entry that is `harmless` or `read_only`.
    pub first_excuse: Option<usize>,
}

impl ToolFile {
    /// Runs the examples of the file of `program`, which was parsed from `source`. With `extends_builtin`,
    /// they are read with what the built-in file says of the tool's options.
    pub fn check_examples(mut self, source: &str, program: &str, extends_builtin: bool) -> Checked {
        let (mut checked, commands, wrappers) =
            (Checked::default(), self.commands.len(), self.wrappers.len());
        if extends_builtin {
            self.extend(built_in(program));
        }
        for entry in &self.commands[..commands] {
            let line = text::position(source, entry.span().start).0;
            let entry = entry.get_ref();
            checked.first_excuse = checked.first_excuse.or(entry.is_excuse().then_some(line));
            if extends_builtin && entry.unless_local && entry.target.is_empty() && self.target.is_empty() {
                checked.faults.push(format!(
                    "line {line}: `unless_local` needs a `target`, the arguments that say where a command is aimed"
                ));
            }
            checked.add(line, [&entry.examples, &entry.not], |example, is_hit| {
                Example::parse(example, program, &self)?.check(source, &self, entry, is_hit)
            });
        }
        for wrapper in &self.wrappers[..wrappers] {
            let line = text::position(source, wrapper.span().start).0;
            let wrapper = wrapper.get_ref();
            checked.add(line, [&wrapper.examples, &wrapper.not], |example, is_hit| {
                Example::parse(example, program, &self)?.check_wrapper(&self, wrapper, is_hit)
            });
        }
        checked
    }
}

impl Checked {
    fn add(
        &mut self,
        line: usize,
        [hits, misses]: [&List<String>; 2],
        check: impl Fn(&str, bool) -> Result<()>,
    ) {
        let hits = hits.words().map(|example| (example, true));
        for (example, is_hit) in hits.chain(misses.words().map(|example| (example, false))) {
            self.examples += 1;
            self.faults
                .extend(check(example, is_hit).err().map(|why| format!("line {line}: `{example}` {why}")));
        }
    }
}

pub(super) struct Example {
    pub program: String,
    args: Vec<String>,
    environment: Vec<(String, String)>,
}

impl Example {
    /// Whatever comes before the tool's name is a variable, or a wrapper such as `sudo`.
    pub fn parse(text: &str, program: &str, file: &ToolFile) -> Result<Self> {
        let words = shlex::split(text).context("has a quote that is never closed")?;
        let is_tool = |word: &String| file_name(word) == program || file.programs.has(file_name(word));
        let at = words.iter().position(is_tool);
        let at = at.with_context(|| format!("does not run `{program}`; write the whole command"))?;
        let variables = words[..at].iter().filter_map(|word| word.split_once('='));
        Ok(Self {
            program: file_name(&words[at]).to_owned(),
            args: words[at + 1..].to_vec(),
            environment: variables.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
        })
    }

    pub fn input(&self) -> Input<'_> {
        let has_substitution = self.args.iter().any(|word| word.starts_with("$("));
        Input {
            program: &self.program,
            args: &self.args,
            environment: &self.environment,
            remote: None,
            has_substitution,
        }
    }

    fn check(&self, source: &str, file: &ToolFile, entry: &CommandEntry, is_hit: bool) -> Result<()> {
        let matches = findings::matches(file, self.input());
        let counts =
            |found: &&Match| found.effect == entry.effect && std::ptr::eq(found.invocation.entry, entry);
        match matches.iter().find(counts) {
            Some(found) if is_hit => self.check_picks(found),
            Some(_) => Err(anyhow!("is under `not`, and this entry matches it")),
            None if is_hit => Err(self.why_not(source, file, entry, &matches)),
            None => Ok(()),
        }
    }

    fn check_wrapper(&self, file: &ToolFile, wrapper: &Wrapper, is_hit: bool) -> Result<()> {
        let words = [slice::from_ref(&self.program), &self.args].concat();
        let inner =
            match wrapper.open(file, &Command { words, ..Command::default() }).map(|found| found.inner) {
                Some(Inner::Words(words)) => words.join(" "),
                Some(Inner::Script(script)) => script,
                None if is_hit => bail!("runs no command by this entry"),
                None => return Ok(()),
            };
        ensure!(is_hit, "is under `not`, and by this entry it runs `{inner}`");
        let is_there = self.args.iter().any(|word| word.contains("COMMAND"));
        ensure!(
            !is_there || inner.starts_with("COMMAND"),
            "has COMMAND elsewhere: by this entry it runs `{inner}`"
        );
        Ok(())
    }

    fn check_picks(&self, found: &Match) -> Result<()> {
        let entry = found.invocation.entry;
        let (mut files, mut sql) = (Vec::new(), Vec::new());
        for finding in found.findings() {
            match finding {
                Finding::Delete(named) | Finding::Overwrite(named) => files.extend(named),
                Finding::Sql(given) => {
                    files.extend(given.files);
                    sql.extend(given.text);
                }
                Finding::Harm(_) => {}
            }
        }
        let has_files = !entry.deletes.is_empty() || !entry.overwrites.is_empty();
        ensure!(!has_files || !files.is_empty(), "has no file where this entry says that one is");
        for (placeholder, picked) in [("FILE", files), ("SQL", sql)] {
            let is_there = self.args.iter().any(|word| word.ends_with(placeholder));
            let picked = picked.join("`, `");
            ensure!(
                !is_there || picked.contains(placeholder),
                "has {placeholder} elsewhere: the entry picks `{picked}`"
            );
        }
        Ok(())
    }

    fn why_not(
        &self,
        source: &str,
        file: &ToolFile,
        entry: &CommandEntry,
        matches: &[Match],
    ) -> anyhow::Error {
        let decides =
            |other: &CommandEntry| other.is_excuse() || (other.effect.is_some() && entry.effect.is_some());
        let matched =
            |other: &CommandEntry| matches.iter().any(|found| std::ptr::eq(found.invocation.entry, other));
        let mut earlier = file.commands.iter().take_while(|other| !std::ptr::eq(other.get_ref(), entry));
        let invocation = Invocation::new(self.input(), file, entry);
        let first = earlier.find(|other| decides(other.get_ref()) && matched(other.get_ref()));
        match (entry.subcommand.find(&invocation.operands), first) {
            _ if self.input().is_dry_run(file) => anyhow!("asks for help or a dry run, which always passes"),
            (None, _) => anyhow!("does not have this entry's `subcommand`"),
            (Some(found), _) if !invocation.fits(&found) => anyhow!("does not meet this entry's conditions"),
            (_, Some(first)) => {
                anyhow!("matches the entry at line {} first", text::position(source, first.span().start).0)
            }
            _ => anyhow!(
                "has an option before the subcommand; list it in `options_with_value` or `options_without_value`"
            ),
        }
    }
}
