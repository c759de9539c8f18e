//! The builtins that change the shell's own state.

use std::rc::Rc;

use super::launch::is_harmless;
use super::syntax::{Assignment, Value};
use super::walk::Shell;
use super::{Args, Command, Source, among, is_known};

/// Each command gets a copy of the exported variables, so only the latest are remembered.
const MAX_EXPORTED: usize = 32;

/// Holds the folders of `pushd`. No script can name it.
const FOLDER_STACK: &str = "folder stack";

impl Shell<'_> {
    /// Applies the command if it is such a builtin, and returns whether nothing is left to do.
    pub fn builtin(&mut self, command: &Command) -> bool {
        let words = command.args();
        match command.program() {
            "eval" => return self.inline(command, &words.join(" ")),
            "source" | "." => {
                let script = match words.first().map(String::as_str) {
                    Some("/dev/stdin") => command.input.as_deref(),
                    file => file.and_then(|file| self.known.file(&command.site, file)),
                };
                if let Some(script) = script.map(str::to_owned) {
                    return self.inline(command, &script);
                }
                self.tainted = true;
            }
            "cd" => self.change_folder(Args::parse(words, "").first()),
            "pushd" => {
                let stack = self.variables.items(FOLDER_STACK).unwrap_or_default();
                let kept = stack.iter().take(64).cloned();
                let stack: Vec<_> = [command.site.folder.clone()].into_iter().chain(kept).collect();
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
                self.stops_on_error |= args.has("-e") || args.values("-o").any(|name| name == "errexit");
                self.stops_on_error &= !words.iter().any(|word| word.starts_with('+') && word.contains('e'));
                if args.dashes.is_some() || parameters.first().is_some_and(|word| !word.starts_with('+')) {
                    self.variables.set_items("@", parameters, false);
                }
            }
            "shift" => {
                let count = words.first().and_then(|count| count.parse().ok()).unwrap_or(1);
                let parameters = self.parameters();
                self.spend(parameters.iter().map(|parameter| parameter.len() + 1).sum());
                self.variables.set_items("@", parameters.get(count..).unwrap_or_default(), false);
            }
            "unset" => Args::parse(words, "").operands.iter().for_each(|name| self.variables.set(name, "")),
            "trap" => {
                self.traps.extend(Args::parse(words, "").first().filter(|s| *s != "-").map(str::to_owned))
            }
            "alias" | "hash" | "enable" => self.tainted |= !words.is_empty(),
            "[" | "test" => self.note_test(words.strip_suffix(&["]".to_owned()]).unwrap_or(words)),
            "exit" | "return" => self.left = true,
            _ => {}
        }
        false
    }

    /// Remembers a test for whether a file exists, and forgets any other.
    pub fn note_test(&mut self, words: &[String]) {
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        self.file_test = match words.as_slice() {
            ["-e" | "-f" | "-s", path] => Some((self.site().join(path), false)),
            ["!", "-e" | "-f" | "-s", path] => Some((self.site().join(path), true)),
            _ => None,
        };
    }

    /// Reads `script` in the current shell.
    fn inline(&mut self, command: &Command, script: &str) -> bool {
        self.open_files(command);
        let outer = self.frame.parent.replace(Rc::new(command.clone()));
        self.source(script);
        self.frame.parent = outer;
        true
    }

    fn change_folder(&mut self, target: Option<&str>) {
        let from = self.site();
        let to = match target {
            None => self.variable("HOME"),
            Some("-") => self.variable("OLDPWD"),
            Some(path) => without_dots(&from.join(path)),
        };
        let mut folders = self.known.readings(&to).into_iter();
        // Nothing can be checked on another machine, or about a path that is not known.
        if from.away.is_none() && !folders.all(|folder| !is_known(&folder) || self.world.is_folder(&folder)) {
            self.stranded.get_or_insert_with(|| from.folder.clone());
        }
        self.variables.set("OLDPWD", from.folder);
        self.variables.set("PWD", to);
    }

    /// `read` gives its variables any line of the input, since it is nearly always in a loop.
    fn read_input(&mut self, command: &Command) {
        let reads_all = command.program() != "read";
        let args =
            Args::parse(command.args(), if reads_all { "-d -n -s -u" } else { "-a -d -n -N -p -t -u" });
        let input = command.input.clone().unwrap_or_else(|| self.known.gap("input", Source::Unknown).into());
        let lines: Vec<String> = input.lines().map(str::to_owned).collect();
        if let Some(name) = args.value("-a").or(args.first().filter(|_| reads_all)) {
            return self.variables.set_items(name, lines, false);
        }
        if let [] | [_] = args.operands.as_slice() {
            let name = args.first().unwrap_or("REPLY");
            let line = self.known.one_of(&format!("${name}"), lines);
            return self.variables.set(name, line);
        }
        for name in args.operands {
            self.spend(input.len());
            let field = self.known.gap(&format!("${name}"), Source::Derived(input.to_string()));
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
            if exports || inherited {
                self.export(name, &items.concat());
            } else {
                self.variables.set_items(name, items, false);
            }
        }
        for operand in args.operands.into_iter().filter(|_| exports) {
            match operand.split_once('=') {
                Some((name, value)) => self.export(name, value),
                None => {
                    let value = self.variable(operand);
                    self.export(operand, &value);
                }
            }
        }
    }

    pub fn export(&mut self, name: &str, value: &str) {
        self.variables.export(name, value);
        self.tainted |= !is_harmless(name);
        self.exported.retain(|exported| exported != name);
        self.exported.insert(0, name.to_owned());
        self.exported.truncate(MAX_EXPORTED);
    }

    /// Keeps a variable's value until the running function returns.
    pub fn hide(&mut self, name: &str) {
        self.hidden.push((name.to_owned(), self.variables.get(name).cloned()));
    }
}

/// Takes `.` and `..` out by the text alone, as `cd` does.
fn without_dots(path: &str) -> String {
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
