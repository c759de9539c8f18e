//! One simple command, as the shell would start it.

use std::rc::Rc;

use super::args::among;
use super::gaps::is_open_gap;

#[derive(Debug, Clone, Default)]
pub struct Command {
    /// Counts the commands of the line, from 1.
    pub id: usize,
    /// As it stands in the line.
    pub text: String,
    /// Where it stands, if it comes from a script on disk.
    pub script_line: Option<ScriptLine>,
    /// The program and its arguments, wrappers removed. Empty where there are only redirects.
    pub words: Vec<String>,
    /// The words that look like patterns and are not, since their `*`, `?` and `[` were quoted.
    pub quoted: Vec<String>,
    /// The variables that the line itself puts in its environment.
    pub environment: Vec<(String, String)>,
    pub redirects: Vec<Redirect>,
    /// What arrives on standard input, if the line supplies it.
    pub input: Option<Rc<str>>,
    /// Its output goes to the agent, and not to a pipe, a variable or a file.
    pub shown: bool,
    /// It is in a loop whose rounds are not read one by one.
    pub repeats: bool,
    /// It runs as its shell ends.
    pub in_trap: bool,
    /// It is started with `&`, and so may outlive the line.
    pub in_background: bool,
    /// PowerShell runs it, or something that PowerShell has started.
    pub in_powershell: bool,
    /// Before it, something has tested, required or loaded variables that the line does not set.
    pub after_settings_check: bool,
    /// It runs only if there is no file at this path, as after `[ -f .env ] ||`.
    pub only_without: Option<String>,
    pub location: Location,
    /// A wrapper or a variable changes how, where or as whom it runs.
    pub altered: bool,
    /// The command with its wrappers and then without each, for as long as that changes nothing.
    pub exact_forms: Vec<String>,
    /// The same from there on, where a wrapper that has come off did change something.
    pub unwrapped_forms: Vec<String>,
}

impl Command {
    /// The program's name without its folder, or nothing where no program runs.
    pub fn program(&self) -> &str {
        self.words.first().map_or("", |word| file_name(word))
    }

    pub fn args(&self) -> &[String] {
        self.words.get(1..).unwrap_or_default()
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.environment.iter().rfind(|(set, _)| set == name).map(|(_, value)| value.as_str())
    }
}

#[derive(Debug, Clone)]
pub struct Redirect {
    pub access: Access,
    pub path: String,
    /// Where the shell opens it, which is not where a wrapper takes the program.
    pub location: Location,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Append,
    Replace,
}

/// A working folder, and the machine that it is on.
#[derive(Debug, Clone, Default)]
pub struct Location {
    pub folder: String,
    pub remote: Option<Rc<Remote>>,
}

impl Location {
    /// `path` as seen from here. A leading gap may hold an absolute path, so it stays in front.
    pub fn join(&self, path: &str) -> String {
        let rooted = path.starts_with('/') || (self.remote.is_some() && path.starts_with('~'));
        match path.trim_start_matches("./") {
            _ if rooted || path.starts_with(is_open_gap) => path.to_owned(),
            "." => self.folder.clone(),
            path => format!("{}/{path}", self.folder.trim_end_matches('/')),
        }
    }

    pub fn enter(&self, folder: &str) -> Self {
        Self { folder: self.join(folder), remote: self.remote.clone() }
    }
}

/// Another machine or a container.
#[derive(Debug)]
pub struct Remote {
    pub name: String,
    pub reach: Reach,
    /// A container's mounts: the path inside, and the local path or volume name behind it.
    pub mounts: Vec<(String, String)>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reach {
    Machine,
    Container,
    /// A container made for this command. Only its mounts outlive it.
    Throwaway,
}

pub fn file_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

pub fn is_shell(program: &str) -> bool {
    among("sh bash zsh dash ash ksh mksh fish", program)
}

/// A place in a script on disk.
#[derive(Debug, Clone, PartialEq)]
pub struct ScriptLine {
    /// Absolute.
    pub file: Rc<str>,
    /// From 1.
    pub line: usize,
    /// How many scripts lead here, this one included.
    pub depth: usize,
    /// The world's number for the command of the line that has led here.
    pub owner: usize,
}
