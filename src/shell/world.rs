//! What lies outside the shell, and what passes between the two.

use super::command::{Command, Location, Redirect, ScriptLine};
use super::symbols::Symbols;
use super::wrappers::Unwrapped;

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

/// Shell text that a command starts.
#[derive(Debug, Default)]
pub struct Started {
    pub text: String,
    /// Where it stands, unless it is part of the command line.
    pub at: Option<ScriptLine>,
    pub runs: Runs,
    /// They begin with `$0`.
    pub parameters: Vec<String>,
    /// Where it starts, if that is not where the command runs.
    pub folder: Option<String>,
    pub environment: Vec<(String, String)>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub enum Runs {
    /// Or it does not, as a call in a program's code. All of it stands on one line.
    #[default]
    Maybe,
    /// After the step before it. All of it stands on one line.
    AsStep,
    /// The same, and its lines are those of the file from there on.
    AsLines,
    /// The same, in the shell that starts it.
    Sourced,
}
