//! Reads a command line as a shell would, without running any of it.
//!
//! [`read`] parses the line, walks it in order, and hands each simple [`Command`] that could run to a
//! [`World`], with variables, `cd` and wrappers such as `sudo` resolved. The world stands for all that
//! is outside the shell: it judges the commands, and answers questions about files.
//!
//! Words are plain strings. Whatever cannot be known before the line runs stands in them as a *gap*,
//! one character that [`Symbols`] can trace to its [`Source`]: a variable, a command's output, one of
//! several values.
//!
//! Every command that is handed over is *possible*. [`Symbols::has_succeeded`] says which of the
//! earlier ones are also *certain*: they have run and succeeded on every path that leads to the current
//! one. In `a && b; c`, `a` is certain for `b`, and neither is for `c` unless it cannot fail.
//!
//! | Step | Files |
//! |---|---|
//! | Text into a tree | `lex`, `parse`, `syntax` |
//! | Following the tree | `walk`, `control`, `conditions`, `paths`, `variables` |
//! | Words into strings | `expand`, `braces`, `symbols` |
//! | Starting a command | `launch`, `wrappers`, `scripts`, `builtins`, `output` |
//! | PowerShell and cmd | `windows` |

mod args;
mod braces;
mod builtins;
mod command;
mod conditions;
mod control;
mod env_files;
mod expand;
mod launch;
mod lex;
mod output;
mod parse;
mod paths;
mod scripts;
mod symbols;
mod syntax;
mod variables;
mod walk;
mod windows;
mod wrappers;

use std::fmt;

pub use args::{Args, among, is_option};
pub use builtins::without_dots;
pub use command::{Access, Command, Location, Reach, Redirect, Remote, file_name, is_shell};
pub use env_files::{ENV_FILES, EnvFile};
pub use scripts::{Runs, ScriptLine, Started};
pub use symbols::{Source, Symbols, UNKNOWN, is_gap, is_known, is_open_gap};
pub use wrappers::{Inner, Unwrapped};

pub use crate::wildcard::{is_pattern, matches};

const MAX_LENGTH: usize = 1 << 20;
const MAX_DEPTH: usize = 32;

/// Why a command is too much to read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    Length,
    Depth,
    Expansion,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Length => write!(f, "the command is longer than the limit of 1 MB"),
            Self::Depth => write!(f, "the command is nested deeper than the limit of {MAX_DEPTH} levels"),
            Self::Expansion => write!(f, "the command expands past the limit of what can be followed"),
        }
    }
}

impl std::error::Error for Limit {}

/// Refuses a command that is too long or too deeply nested. Bad syntax is not a limit.
pub fn check_limits(command: &str) -> Result<(), Limit> {
    match parse::script(command).1 {
        Some(parse::Error::Limit(limit)) => Err(limit),
        _ => Ok(()),
    }
}

/// What the shell knows before its first command.
#[derive(Debug, Clone, Copy, Default)]
pub struct Start<'a> {
    pub cwd: Option<&'a str>,
    pub home: Option<&'a str>,
    pub temp: Option<&'a str>,
}

/// What the world makes of a command.
#[derive(Default)]
pub struct Outcome {
    /// The shell lines that the program may start in its turn.
    pub scripts: Vec<Started>,
    /// Nothing that could make it fail is in doubt.
    pub cannot_fail: bool,
}

/// What the line has written to a file.
pub struct Contents {
    /// Every version that the file may have, one after the other.
    pub text: String,
    /// The file holds this and nothing else.
    pub is_complete: bool,
    /// Nothing is left of what the file held before the line.
    pub is_replaced: bool,
}

/// What lies outside the shell: the programs that it starts and the files that it looks at.
pub trait World {
    /// Takes the next command.
    fn run(&mut self, command: &Command, symbols: &Symbols) -> Outcome;

    /// Is told when the scripts that a command has started have been walked.
    fn finished(&mut self, command: &Command);

    /// Takes one wrapper off, if the command is one.
    fn unwrap(&self, command: &Command) -> Option<Unwrapped>;

    /// Takes a stretch of the line that cannot be read.
    fn unreadable(&mut self, text: &str, why: &str);

    /// Takes a place in a script from which it cannot be read on.
    fn not_followed(&mut self, at: &ScriptLine, why: &str);

    /// Takes the text that the command with the id `by` has sent through a redirect. Without an id,
    /// the shell itself has written it.
    fn wrote(&mut self, file: &Redirect, text: String, by: Option<usize>);

    /// Takes a folder that `mktemp -d` has made.
    fn made_folder(&mut self, path: &str, by: usize);

    /// What the line has written to a file by now, if anything.
    fn contents(&self, location: &Location, path: &str, symbols: &Symbols) -> Option<Contents>;

    /// Whether `cd` to this absolute path is sure to succeed by now.
    fn is_folder(&self, path: &str, symbols: &Symbols) -> bool;

    /// Whether anything is at this absolute path by now, unless that cannot be told.
    fn exists(&self, path: &str, symbols: &Symbols) -> Option<bool>;

    fn is_secret_variable(&self, name: &str) -> bool;

    /// The paths that match an absolute pattern by now, unless that cannot be told.
    fn glob(&self, pattern: &str, symbols: &Symbols) -> Option<Vec<String>>;

    /// The top of the repository that holds this absolute path.
    fn repository(&self, path: &str) -> Option<String>;
}

/// Walks `line`, and tells `world` of everything that it could run.
pub fn read(line: &str, start: Start, world: &mut dyn World) {
    walk::Shell::new(start, line.len(), world).read(line, |shell| shell.program(line));
}

/// The same for a line of PowerShell.
pub fn read_powershell(line: &str, start: Start, world: &mut dyn World) {
    let language = windows::Language::PowerShell;
    walk::Shell::new(start, line.len(), world).read(line, |shell| shell.windows_process(language, line));
}

/// Writes `word` so that a shell reads it back as it is.
pub fn quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests;
