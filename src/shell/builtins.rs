//! The builtins that change the shell's own state.

use std::rc::Rc;

use super::args::{Args, among};
use super::command::Command;
use super::env_files::EXPORT_ALL;
use super::gaps::is_known;
use super::state::{Position, Shell};
use super::status::Status;
use super::symbols::Source;
use super::syntax::{Assignment, Boundary, Value};
use super::variables::{EXIT_ON_ERROR, Variable, function_variable, is_harmless};

/// Each command gets a copy of the exported variables, so only the latest are remembered.
const MAX_EXPORTED: usize = 32;

/// Holds the folders of `pushd`. No script can name it.
const FOLDER_STACK: &str = "folder stack";

impl Shell<'_> {
    /// Reads the script of `eval` or `source`, and returns whether there was one.
    pub fn evaluate(&mut self, command: &Command) -> bool {
        let script = match (command.program(), command.args()) {
            ("eval", words) => Some(words.join(" ")),
            ("source" | ".", [file, ..]) if file == "/dev/stdin" => {
                command.input.as_deref().map(str::to_owned)
            }
            ("source" | ".", [file, ..]) => self.script_to_run(command, file),
            _ => None,
        };
        let Some(script) = script else { return false };
        self.open_files(command);
        let outer = self.frame.parent.replace(Rc::new(command.clone()));
        self.on_this_line(|shell| match command.program() {
            "eval" => shell.source(&script),
            _ => shell.scope(Boundary::Function, |shell| shell.source(&script)),
        });
        self.frame.parent = outer;
        true
    }

    /// Applies the command if it is such a builtin.
    pub fn builtin(&mut self, command: &Command) {
        let words = command.args();
        let count = || words.first().and_then(|count| count.parse().ok()).unwrap_or(1);
        match command.program() {
            "source" | "." => {
                self.altered = true;
                self.source_env_file(command);
            }
            "cd" => self.change_folder(Args::parse(words, "").first()),
            "pushd" => {
                let stack = self.variables.items(FOLDER_STACK).unwrap_or_default();
                let kept = stack.iter().take(64).cloned();
                let stack: Vec<_> = [command.location.folder.clone()].into_iter().chain(kept).collect();
                self.variables.set_items(FOLDER_STACK, stack, false);
                self.change_folder(Args::parse(words, "").first().or(Some("-")));
            }
            "popd" => {
                if let Some([folder, stack @ ..]) = self.variables.items(FOLDER_STACK).as_deref() {
                    self.variables.set("PWD", folder);
                    self.variables.set_items(FOLDER_STACK, stack, false);
                }
            }
            "read" | "mapfile" | "readarray" => self.read_input(command),
            "printf" => {
                if let [option, name, words @ ..] = words
                    && option == "-v"
                {
                    let value = self.printf(words);
                    self.variables.set(name, value);
                }
            }
            "set" => {
                let (args, parameters) = Args::leading(words, "-o");
                if words.iter().any(|word| word == "+o" || (word.starts_with('+') && word.contains('e'))) {
                    self.variables.set(EXIT_ON_ERROR, "");
                } else if args.has("-e") || args.values("-o").any(|name| name == "errexit") {
                    self.variables.set(EXIT_ON_ERROR, "on");
                }
                self.checks_settings |= args.has("-u") || args.values("-o").any(|name| name == "nounset");
                if words.iter().any(|word| among("+a +o", word)) {
                    self.variables.set(EXPORT_ALL, "");
                } else if args.has("-a") || args.values("-o").any(|name| name == "allexport") {
                    self.variables.set(EXPORT_ALL, "on");
                }
                if args.dashes.is_some() || parameters.first().is_some_and(|word| !word.starts_with('+')) {
                    self.variables.set_items("@", parameters, false);
                }
            }
            "shift" if self.in_script() && !words.iter().all(|word| is_known(word)) => {
                let unknown = self.symbols.gap("$@", Source::Unknown);
                self.variables.set("@", unknown);
            }
            "shift" => self.shift(count()),
            "getopts" if self.in_script() => {
                if let [letters, name, ..] = words {
                    self.getopts(letters, name);
                }
            }
            program @ ("true" | "false" | ":") if self.in_script() => {
                self.status.answer = Some(program != "false")
            }
            "unset" => self.unset(&Args::parse(words, "")),
            "trap" => {
                // A script is taken to run to its end, without an error or a signal.
                let is_set_off = !self.in_script() || words.iter().any(|word| among("EXIT exit 0", word));
                let action = Args::parse(words, "").first().filter(|action| *action != "-" && is_set_off);
                let position = Position { at: self.position.at.clone(), first_line: None };
                self.traps.extend(action.map(|action| (action.to_owned(), position)));
            }
            "alias" | "hash" | "enable" => self.altered |= !words.is_empty(),
            "[" | "test" => self.note_test(words.strip_suffix(&["]".to_owned()]).unwrap_or(words)),
            "exit" => self.leave(Boundary::Process, 1),
            "return" => self.leave(Boundary::Function, 1),
            "break" => self.leave(Boundary::Loop, count()),
            "continue" => self.leave(Boundary::Round, count()),
            _ => {}
        }
    }

    /// Notes what a test for whether a file exists implies.
    pub fn note_test(&mut self, words: &[String]) {
        self.status.answer = self.answer(words);
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        match words.as_slice() {
            ["-e" | "-f" | "-s", path] => self.status.failure.absent = Some(self.location().join(path)),
            ["!", "-e" | "-f" | "-s", path] => self.status.success.absent = Some(self.location().join(path)),
            _ => {}
        }
    }

    fn shift(&mut self, count: usize) {
        let parameters = self.parameters();
        self.spend(parameters.iter().map(|parameter| parameter.len() + 1).sum());
        let mut rest = parameters.get(count..).unwrap_or_default().to_vec();
        // After any number of rounds, any of them may be first.
        if self.in_script() && self.parameter_count().is_none() {
            rest.extend(parameters.last().filter(|_| rest.is_empty()).cloned());
        } else if self.frame.repeats {
            rest = vec![self.symbols.one_of("$1", rest); parameters.len()];
        }
        self.variables.set_items("@", rest, false);
    }

    /// Without an option, it takes a function if there is no variable of that name.
    fn unset(&mut self, args: &Args) {
        for name in &args.operands {
            if args.has("-f") || (!args.has("-v") && self.variables.get(name).is_none()) {
                self.variables.set(&function_variable(name), "");
            }
            if !args.has("-f") {
                self.variables.set(name, "");
            }
        }
    }

    fn change_folder(&mut self, target: Option<&str>) {
        let from = self.location();
        let to = match target {
            None => self.variable("HOME"),
            Some("-") => self.variable("OLDPWD"),
            Some(path) => without_dots(&from.join(path)),
        };
        let is_there = |folder: &String| {
            !is_known(folder)
                || self.world.is_folder(folder, &self.symbols)
                // A script may count on a program that it has run to make the folder.
                || (self.in_script() && self.world.exists(folder, &self.symbols).is_none())
        };
        // Nothing can be checked on another machine, or about a path that is not known.
        if from.remote.is_some() || self.symbols.values(&to).iter().all(is_there) {
            self.status = Status::success();
        } else {
            self.status.failure.folder = Some(from.folder.clone());
        }
        self.variables.set("OLDPWD", from.folder);
        self.variables.set("PWD", to);
    }

    /// `read` gives its variables any line of the input, since it is nearly always in a loop.
    fn read_input(&mut self, command: &Command) {
        let reads_all = command.program() != "read";
        let args =
            Args::parse(command.args(), if reads_all { "-d -n -s -u" } else { "-a -d -n -N -p -t -u" });
        let input =
            command.input.clone().unwrap_or_else(|| self.symbols.gap("input", Source::Unknown).into());
        let lines: Vec<String> = input.lines().map(str::to_owned).collect();
        if let Some(name) = args.value("-a").or(args.first().filter(|_| reads_all)) {
            return self.variables.set_items(name, lines, false);
        }
        if let [] | [_] = args.operands.as_slice() {
            let name = args.first().unwrap_or("REPLY");
            let line = self.symbols.one_of(&format!("${name}"), lines);
            return self.variables.set(name, line);
        }
        for name in args.operands {
            self.spend(input.len());
            let field = self.symbols.gap(&format!("${name}"), Source::Derived(input.to_string()));
            self.variables.set(name, field);
        }
    }

    /// Assignments that stand alone, or follow the `words` of `export`, `local` and their kin.
    pub fn declare(&mut self, words: &[String], assignments: &[Assignment]) {
        let (keyword, words) = words.split_first().map_or(("", words), |(first, rest)| (first, rest));
        let args = Args::parse(words, "");
        let exports = keyword == "export" || args.has("-x");
        for Assignment { name, append, value } in assignments {
            let old = self.variables.items(name).filter(|_| *append).unwrap_or_default();
            self.spend(old.iter().map(|item| item.len() + 1).sum());
            let items = match value {
                Value::Scalar(word) => vec![old.concat() + &self.text(word)],
                Value::Array(words) => [old.to_vec(), self.fields(words)].concat(),
            };
            if keyword == "local" {
                self.hide(name);
            }
            // These are in the environment already, so setting one changes what later programs do.
            let inherited = among("PATH HOME SHELL PAGER EDITOR ENV BASH_ENV CDPATH", name)
                || ["LD_", "DYLD_", "GIT_"].iter().any(|prefix| name.starts_with(prefix));
            if exports || inherited || self.exports_all() {
                self.export(name, &items.concat());
            } else {
                self.variables.set_items(name, items, false);
            }
        }
        for operand in args.operands.iter().filter(|_| exports) {
            match operand.split_once('=') {
                _ if args.has("-f") => {
                    let body =
                        self.variables.scalar(&function_variable(operand)).unwrap_or_default().to_owned();
                    self.variables.export(&function_variable(operand), body);
                }
                Some((name, value)) => self.export(name, value),
                None => {
                    self.export_env_file(operand);
                    let value = self.variable(operand);
                    self.export(operand, &value);
                }
            }
        }
    }

    pub fn export(&mut self, name: &str, value: &str) {
        self.variables.export(name, value);
        self.altered |= !is_harmless(name);
        self.exported.retain(|exported| exported != name);
        self.exported.insert(0, name.to_owned());
        self.exported.truncate(MAX_EXPORTED);
    }

    /// Keeps a variable's value until the running function returns.
    pub fn hide(&mut self, name: &str) {
        self.hidden.push((name.to_owned(), self.variables.get(name).cloned()));
    }

    /// Puts back what has been hidden, and goes on with the `outer` function's list.
    pub fn unhide(&mut self, outer: Vec<(String, Option<Variable>)>) {
        for (name, variable) in std::mem::replace(&mut self.hidden, outer).into_iter().rev() {
            self.variables.restore(&name, variable);
        }
    }
}

/// Takes `.` and `..` out by the text alone, as `cd` does.
pub fn without_dots(path: &str) -> String {
    let mut names: Vec<&str> = Vec::new();
    for name in path.split('/') {
        match (name, names.last()) {
            ("" | ".", Some(_)) | ("..", Some(&"")) => {}
            ("..", Some(last)) if is_known(last) && !among("~ ..", last) => drop(names.pop()),
            _ => names.push(name),
        }
    }
    if names == [""] { "/".to_owned() } else { names.join("/") }
}
