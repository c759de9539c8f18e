//! What a command prints, for the few whose output follows from their arguments.

use std::rc::Rc;

use super::args::{Args, among};
use super::command::{Command, file_name};
use super::escapes::unescape;
use super::gaps::is_known;
use super::state::Shell;
use super::symbols::Source;
use crate::wildcard::is_pattern;

const SILENT: &str = "cd pushd popd true false : test [ set unset shift read exit return trap wait sleep mkdir \
    rm touch chmod source .";
const PRINT_A_NAME: &str = "date whoami hostname uname nproc id uuidgen seq expr wc";

impl Shell<'_> {
    pub fn print(&mut self, text: &str) {
        if self.frame.captured && self.spend(text.len()) {
            self.output.push_str(text);
        }
    }

    /// Prints the command's output, or a gap that stands for it.
    pub fn print_output(&mut self, command: &Rc<Command>) {
        if self.frame.captured {
            let text = self.predict(command).unwrap_or_else(|| self.output_gap(command) + "\n");
            self.print(&text);
        }
    }

    fn output_gap(&mut self, command: &Rc<Command>) -> String {
        let is_piped = command
            .input
            .as_deref()
            .is_some_and(|input| matches!(self.symbols.whole(input), Some(Source::Output(_))));
        let written = format!("$({}{})", if is_piped { "… | " } else { "" }, command.text);
        self.symbols.gap(&written, Source::Output(Rc::clone(command)))
    }

    fn name_gap(&mut self, command: &Command) -> String {
        self.symbols.gap(&format!("$({})", command.text), Source::Name)
    }

    fn predict(&mut self, command: &Rc<Command>) -> Option<String> {
        let words = command.args();
        let args = Args::parse(words, "");
        let location = &command.location;
        let line = match (command.program(), args.operands.as_slice()) {
            ("echo", _) => return Some(echo(words)),
            ("printf", _) => return Some(self.printf(words)),
            ("tee", _) | ("cat", [] | ["-"]) => return command.input.as_deref().map(str::to_owned),
            ("cat", [file]) if args.options.is_empty() => {
                return self.written_script(location, file).map(|_| self.contents(location, file));
            }
            ("pwd", _) => location.folder.clone(),
            ("mktemp", _) => self.mktemp(command),
            ("which", [name]) => (*name).to_owned(),
            ("command", [name]) if args.has("-v") => (*name).to_owned(),
            ("realpath", [path]) if args.options.is_empty() => location.join(path),
            // The readers of PowerShell and cmd take a path in either spelling.
            ("wslpath", [path]) => location.join(&self.local_path(path)),
            ("readlink", [path]) if args.has("-f") => location.join(path),
            ("dirname", [path]) if !is_known(file_name(path)) => {
                self.symbols.gap(&format!("$({})", command.text), Source::Derived((*path).to_owned()))
            }
            ("dirname", [path]) => match path.trim_end_matches('/').rsplit_once('/') {
                Some(("", _)) => "/".to_owned(),
                split => split.map_or(".", |(folder, _)| folder).to_owned(),
            },
            ("basename", [path, suffix @ ..]) if is_known(file_name(path)) && !is_pattern(path) => {
                let name = file_name(path);
                name.strip_suffix(suffix.concat().as_str()).unwrap_or(name).to_owned()
            }
            ("basename", _) => self.name_gap(command),
            ("git", ["rev-parse"]) if args.has("--show-toplevel") && location.remote.is_none() => {
                self.world.repository(Some(&location.folder).filter(|folder| is_known(folder))?)?
            }
            ("git", ["rev-parse", _]) if args.has("--short") => self.name_gap(command),
            // Short of nanoseconds, a line is over before the clock has moved on.
            ("date", [format]) if is_known(format) && !format.contains('N') && words.len() == 1 => {
                self.symbols.same_name(&format!("$(date {format})"))
            }
            ("tr", [from, to]) if args.options.is_empty() => {
                return translate(command.input.as_deref().filter(|text| is_known(text))?, from, to);
            }
            (program, _) if among(PRINT_A_NAME, program) => self.name_gap(command),
            (program, _) if among(SILENT, program) => return Some(String::new()),
            _ => return None,
        };
        Some(line + "\n")
    }

    fn mktemp(&mut self, command: &Command) -> String {
        let args = Args::parse(command.args(), "-p --suffix");
        let template = args.first().unwrap_or("tmp.");
        let name = template.replace("XXX", "").trim_end_matches('X').to_owned();
        let name = name + &self.symbols.gap("XXXXXX", Source::Name);
        let folder = match args.value("-p --tmpdir") {
            Some(folder) => folder.to_owned(),
            None if args.first().is_none() || args.has("-t --tmpdir") => self.variable("TMPDIR"),
            None => ".".to_owned(),
        };
        let path = command.location.enter(&folder).join(&name);
        if args.has("-d --directory") && command.location.remote.is_none() {
            self.world.made_folder(&path, command.id);
        }
        path
    }

    /// Widths and precisions are ignored: every conversion prints its argument.
    pub fn printf(&mut self, words: &[String]) -> String {
        let mut values = words.iter().skip_while(|word| *word == "--");
        let format = unescape(values.next().map_or("", String::as_str));
        let mut values = values.peekable();
        let mut text = String::new();
        while self.spend(format.len()) {
            let mut chars = format.chars();
            let mut converts = false;
            while let Some(c) = chars.next() {
                match (c == '%').then(|| chars.find(|c| c.is_ascii_alphabetic() || *c == '%')) {
                    None | Some(None | Some('%')) => text.push(c),
                    Some(Some(conversion)) => {
                        converts = true;
                        let value = values.next().map_or("", String::as_str);
                        text.push_str(&if conversion == 'b' { unescape(value) } else { value.to_owned() });
                    }
                }
            }
            if !converts || values.peek().is_none() {
                break;
            }
        }
        text
    }
}

/// What `tr` makes of `text`, for a change of case or of one character.
fn translate(text: &str, from: &str, to: &str) -> Option<String> {
    let (upper, lower) = ("A-Z [A-Z] [:upper:]", "a-z [a-z] [:lower:]");
    match (from.len(), to.len()) {
        _ if is_pattern(text) => None,
        _ if among(upper, from) && among(lower, to) => Some(text.to_ascii_lowercase()),
        _ if among(lower, from) && among(upper, to) => Some(text.to_ascii_uppercase()),
        (1, 1) => Some(text.replace(from, to)),
        _ => None,
    }
}

fn echo(words: &[String]) -> String {
    let is_flag = |word: &&String| super::is_option(word) && word.chars().all(|c| "-neE".contains(c));
    let (flags, words) = words.split_at(words.iter().take_while(is_flag).count());
    let has = |letter| flags.iter().any(|flag| flag.contains(letter));
    let text = if has('e') { unescape(&words.join(" ")) } else { words.join(" ") };
    if has('n') { text } else { text + "\n" }
}
