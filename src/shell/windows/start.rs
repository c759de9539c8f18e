//! The command lines of `pwsh`, `powershell` and `cmd`, and the files that they run.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::shell::args::among;
use crate::shell::command::{Command, file_name};
use crate::shell::gaps::{is_gap, is_known};
use crate::shell::state::Shell;
use crate::shell::syntax::Boundary;
use crate::wildcard::is_pattern;

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    PowerShell,
    Cmd,
    /// cmd in a file, where `%` has other rules.
    Batch,
}

impl Language {
    /// By its extension or its first line.
    pub fn of_file(path: &str, text: &str) -> Option<Self> {
        let shebang = text.lines().next().filter(|line| line.starts_with("#!"));
        match path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase().as_str() {
            "ps1" => Some(Self::PowerShell),
            "bat" | "cmd" => Some(Self::Batch),
            _ => shebang.filter(|line| line.contains("pwsh")).map(|_| Self::PowerShell),
        }
    }
}

/// Makes `git` of `git.exe`, and returns whether it did. A program in the project keeps its name.
pub fn drop_extension(command: &mut Command) -> bool {
    let Some(word) = command.words.first_mut() else { return false };
    let Some((stem, extension)) = word.rsplit_once('.') else { return false };
    let (name, extension) = (file_name(stem).to_lowercase(), extension.to_ascii_lowercase());
    let is_on_path =
        !stem.contains('/') || stem.contains("/.bin/") || (stem.contains("/Scripts/") && extension == "exe");
    let is_installed = is_on_path || stem.starts_with("/mnt/") || stem.starts_with(is_gap);
    let is_shim = extension == "cmd" && (is_on_path || among("npm npx pnpm yarn az gcloud mvn", &name));
    if !is_installed || (extension != "exe" && !is_shim) {
        return false;
    }
    // `powershell` stands for either version where it runs on Windows.
    let name = if name == "pwsh" { "powershell" } else { &name };
    *word = stem.rsplit_once('/').map_or(name.to_owned(), |(folder, _)| format!("{folder}/{name}"));
    true
}

/// What PowerShell's options say to run.
enum Asked<'a> {
    Text(String),
    File(&'a [String]),
    Input,
    Nothing,
    Undecodable,
}

/// Also gives the folder to start in.
fn powershell_options<'a>(program: &str, mut words: &'a [String]) -> (Asked<'a>, Option<&'a str>) {
    const VALUED: &str = "executionpolicy ep windowstyle inputformat if outputformat of configurationname \
        configurationfile custompipename settingsfile psconsolefile encodedarguments ea version";
    let mut folder = None;
    while let [word, rest @ ..] = words {
        let is_option = word.starts_with('-') || (word.starts_with('/') && !word[1..].contains(['/', '.']));
        if !is_option {
            let is_file = program == "pwsh" && !word.contains(' ');
            return (if is_file { Asked::File(words) } else { Asked::Text(words.join(" ")) }, folder);
        }
        let given = word.trim_start_matches(['-', '/']).to_lowercase();
        let is = |names: &str| names.split_whitespace().any(|name| name.starts_with(&given));
        let asked = match rest {
            _ if given.is_empty() => Asked::Input,
            [dash, ..] if dash == "-" && is("command file") => Asked::Input,
            _ if is("command") => Asked::Text(rest.join(" ")),
            [text, ..] if is("commandwithargs cwa") => Asked::Text(text.clone()),
            _ if is("file") => Asked::File(rest),
            [encoded, ..] if is("encodedcommand ec") => {
                decode(encoded).map_or(Asked::Undecodable, Asked::Text)
            }
            _ if is("help ?") || (is("version") && program == "pwsh") => Asked::Nothing,
            [value, rest @ ..] if is(VALUED) || is("workingdirectory wd") => {
                folder = if is(VALUED) { folder } else { Some(value.as_str()) };
                words = rest;
                continue;
            }
            _ => {
                words = rest;
                continue;
            }
        };
        return (asked, folder);
    }
    (Asked::Input, folder)
}

/// Base64 of UTF-16.
fn decode(encoded: &str) -> Option<String> {
    let bytes = BASE64_STANDARD.decode(encoded.split_whitespace().collect::<String>()).ok()?;
    let units: Vec<u16> = bytes.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair)).collect();
    String::from_utf16(&units).ok().filter(|text| is_known(text))
}

impl Shell<'_> {
    pub fn read_as(&mut self, language: Language, text: &str) {
        if !self.spend(text.len()) {
            return;
        }
        let read = match language {
            Language::PowerShell => self.read_powershell(text),
            Language::Cmd | Language::Batch => self.read_cmd(text, language == Language::Batch),
        };
        if let Err(error) = read {
            let text = self.frame.parent.as_ref().map_or(text, |parent| &parent.text).to_owned();
            self.unreadable(&text, &self.symbols.show(&error.to_string()));
        }
    }

    /// Reads all that one process of either shell runs.
    pub fn windows_process(&mut self, language: Language, text: &str) {
        self.scope(Boundary::Process, |shell| shell.read_as(language, text));
    }

    fn windows_child(&mut self, parent: Command, language: Language, text: &str, parameters: &[String]) {
        let is_on_windows = parent.program() == "powershell";
        self.process(parent, parameters, |shell| {
            if is_on_windows {
                let home = shell.user_profile("$HOME");
                shell.variables.set("$home", home);
            }
            shell.on_this_line(|shell| shell.windows_process(language, text));
        });
    }

    pub(super) fn start_powershell(&mut self, command: &Command) -> bool {
        let (asked, folder) = powershell_options(command.program(), command.args());
        let mut parent = command.clone();
        if let Some(folder) = folder {
            parent.location = parent.location.enter(&self.local_path(folder));
        }
        let text = match asked {
            Asked::Text(text) => Some(text),
            Asked::Input => parent.input.take().as_deref().map(str::to_owned),
            Asked::File([file, arguments @ ..]) => {
                parent.words = [&["pwsh".to_owned(), self.local_path(file)], arguments].concat();
                let file = parent.args().to_vec();
                self.run_script_file(parent, Language::PowerShell, &file);
                return true;
            }
            Asked::Undecodable => {
                self.unreadable(
                    &command.text,
                    "its encoded command is not known, or is not base64 of UTF-16",
                );
                return true;
            }
            Asked::File([]) | Asked::Nothing => None,
        };
        text.map(|text| self.windows_child(parent, Language::PowerShell, &text, &[])).is_some()
    }

    /// The file with one of these extensions that `word` names, with it or without.
    pub(super) fn script_named(&mut self, word: &str, extensions: &str) -> Option<String> {
        let path = self.local_path(word);
        let path = Some(self.location().join(&path)).filter(|path| is_known(path) && !is_pattern(path))?;
        let mut names = extensions.split(' ').map(|extension| {
            let ending = format!(".{extension}");
            if path.to_lowercase().ends_with(&ending) { path.clone() } else { format!("{path}{ending}") }
        });
        names.find(|name| self.world.glob(name, &self.symbols).is_some_and(|found| !found.is_empty()))
    }

    /// The world reads a file that is on disk, and hands it back.
    fn run_script_file(&mut self, command: Command, language: Language, file: &[String]) {
        match self.script_to_run(&command, &file[0]) {
            Some(text) => self.windows_child(command, language, &text, file),
            None => {
                let command = self.emit(command);
                self.print_output(&command);
            }
        }
    }

    /// Runs a file that the line has written, if it is for either shell.
    pub(super) fn start_written_script(&mut self, command: &Command) -> bool {
        let Some(path) = command.words.first().filter(|word| word.contains('/')) else { return false };
        let written = self.written_script(&command.location, path);
        let language = written.and_then(|text| Language::of_file(path, &text));
        language.map(|language| self.run_script_file(command.clone(), language, &command.words)).is_some()
    }

    pub(super) fn start_cmd(&mut self, command: &Command) -> bool {
        let words = command.args();
        let runs = |word: &String| {
            let switch = word.strip_prefix('/')?.trim_start_matches('/');
            let rest = switch
                .trim_start_matches(|c| "dqsDQS/".contains(c))
                .strip_prefix(['c', 'C', 'k', 'K', 'r', 'R'])?;
            Some(rest.to_owned())
        };
        let mut parent = command.clone();
        let line = match words.iter().enumerate().find_map(|(at, word)| Some((at, runs(word)?))) {
            Some((at, attached)) => {
                let words: Vec<_> =
                    [&attached].into_iter().chain(&words[at + 1..]).filter(|word| !word.is_empty()).collect();
                // Windows joins the words into one line, and quotes those that have a space.
                let needs_quotes = |word: &str| words.len() > 1 && word.contains(' ') && !word.contains('"');
                let quoted = words.iter().enumerate().map(|(at, word)| {
                    match needs_quotes(word) && (at > 0 || word.contains(":\\")) {
                        true => format!("\"{word}\""),
                        false => (*word).clone(),
                    }
                });
                Some(without_outer_quotes(&quoted.collect::<Vec<_>>().join(" ")))
            }
            None => parent.input.take().as_deref().map(str::to_owned),
        };
        line.map(|line| self.windows_child(parent, Language::Cmd, &line, &[])).is_some()
    }
}

/// `cmd /c` drops the first and the last quote of a line that begins with one, unless they are a program's.
fn without_outer_quotes(line: &str) -> String {
    let Some((inside, after)) = line.strip_prefix('"').and_then(|rest| rest.rsplit_once('"')) else {
        return line.to_owned();
    };
    let first = inside.split('"').next().unwrap_or_default().to_lowercase();
    if [".exe", ".bat", ".cmd"].iter().any(|extension| first.ends_with(extension)) {
        line.to_owned()
    } else {
        format!("{inside}{after}")
    }
}
