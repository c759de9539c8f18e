//! Reads a command line as a shell would, without running any of it.
//!
//! [`read`] walks the line in order and hands each simple command to a [`World`], with variables,
//! `cd` and wrappers resolved. Words are plain strings. Whatever cannot be known before the line
//! runs stands in them as a *gap*, which remembers where its text will come from: see [`Known`].

mod args;
mod braces;
mod builtins;
mod command;
mod expand;
mod known;
mod launch;
mod lex;
mod output;
mod parse;
mod pattern;
mod syntax;
mod variables;
mod walk;
mod wrappers;

use std::fmt;

pub use args::{Args, among, is_option};
pub use command::{Access, Away, Command, Reach, Redirect, Site, file_name, is_shell};
pub use known::{Known, Source, UNKNOWN, is_gap, is_known, is_open_gap};
pub use pattern::{is_pattern, matches};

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
    match parse::script(command) {
        Err(parse::Error::Limit(limit)) => Err(limit),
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

/// What lies outside the shell: the programs it starts and the folders it looks into.
pub trait World {
    /// Takes the next command. Returns the shell lines that the program would start in its turn.
    fn run(&mut self, command: &Command, known: &Known) -> Vec<String>;

    /// Takes a stretch of the line that cannot be read.
    fn unreadable(&mut self, text: &str, why: &str);

    /// Whether `cd` to this absolute path would succeed by now.
    fn is_folder(&mut self, path: &str) -> bool;

    /// The paths that match an absolute pattern, unless there are too many to tell.
    fn glob(&mut self, pattern: &str) -> Option<Vec<String>>;

    /// The top of the repository that holds this absolute path.
    fn repository(&mut self, path: &str) -> Option<String>;
}

/// Walks `line`, and tells `world` of everything that it could run.
pub fn read(line: &str, start: Start, world: &mut dyn World) {
    walk::Shell::new(start, line.len(), world).read(line);
}

/// Writes `word` so that a shell reads it back as it is.
pub fn quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests;
