//! Starts a simple command: takes its wrappers off, and follows it into any script that it runs.

use std::mem;
use std::rc::Rc;

use super::args::{Args, among, is_option};
use super::command::{Command, Redirect, file_name, is_shell};
use super::gaps::is_known;
use super::limits::{Limit, MAX_DEPTH};
use super::parse::is_declaration;
use super::state::{Position, Shell, Streams};
use super::status::{Implied, Status};
use super::symbols::Source;
use super::syntax::{Assignment, Boundary, Stage, Value, Word, bare};
use super::variables::{EXIT_ON_ERROR, SETTINGS_LOADED, function_variable, is_harmless};
use super::windows;
use super::world::Outcome;
use super::wrappers::{Inner, Unwrapped};

/// A longer command is not repeated in each command of the script that it starts.
const MAX_INHERITED: usize = 2048;

impl Shell<'_> {
    pub fn simple(&mut self, text: &str, assignments: &[Assignment], words: &[Word], streams: Streams) {
        let declares = words.first().and_then(|word| bare(word)).is_some_and(is_declaration);
        let (words, quoted) = self.command_words(words);
        // With nothing to declare, `export` prints the environment.
        let declares =
            declares && !(assignments.is_empty() && words.iter().skip(1).all(|word| is_option(word)));
        let mut prefix = Vec::new();
        if words.is_empty() || declares {
            self.declare(&words, assignments);
        } else {
            for Assignment { name, value, .. } in assignments {
                if let Value::Scalar(word) = value {
                    prefix.push((name.clone(), self.text(word)));
                }
            }
        }
        self.redirected(&streams, |shell| {
            let mut command = Command { quoted, ..shell.command(text, words, streams.files.clone()) };
            if command.words.is_empty() || declares {
                // `$(< file)` prints the file.
                let input = command.input.clone().filter(|_| !declares && assignments.is_empty());
                shell.print(input.as_deref().unwrap_or_default());
                return shell.open_files(&command);
            }
            if !prefix.is_empty() {
                let assigned = prefix.iter().map(|(name, value)| format!("{name}={value} "));
                shell.add_form(&mut command, &assigned.collect::<String>());
                command.altered |= prefix.iter().any(|(name, _)| !is_harmless(name));
                command.environment.extend(prefix);
            }
            shell.call_or_launch(command);
        });
    }

    /// A command as it starts from the current state, before any wrapper is taken off.
    pub fn command(&mut self, text: &str, words: Vec<String>, redirects: Vec<Redirect>) -> Command {
        let parent = self.frame.parent.as_deref().filter(|_| !self.in_script());
        let brief = parent.filter(|parent| parent.text.len() <= MAX_INHERITED);
        let inherit = |forms: &[String]| forms.iter().filter(|f| f.len() <= MAX_INHERITED).cloned().collect();
        let value = |name: &String| Some((name.clone(), self.variables.scalar(name)?.to_owned()));
        // Quotes may have changed the text on its way into a script, and a view must find it in the line.
        let outer = brief.filter(|parent| !is_known(text) || !parent.text.contains(text));
        let command = Command {
            id: 0,
            text: outer.map_or_else(|| self.symbols.show(text), |parent| parent.text.clone()),
            script_line: self.position.at.clone(),
            words,
            quoted: Vec::new(),
            environment: self.exported.iter().filter_map(value).collect(),
            redirects,
            input: self.frame.input.clone(),
            shown: !self.frame.captured,
            repeats: self.frame.repeats,
            in_trap: self.frame.in_trap,
            in_background: self.frame.in_background,
            in_powershell: self.frame.in_powershell,
            after_settings_check: self.checks_settings,
            only_without: self.frame.only_without.clone(),
            location: self.location(),
            altered: self.altered || self.in_script() || parent.is_some_and(|parent| parent.altered),
            exact_forms: parent.map(|parent| inherit(&parent.exact_forms)).unwrap_or_default(),
            unwrapped_forms: parent.map(|parent| inherit(&parent.unwrapped_forms)).unwrap_or_default(),
        };
        let environment = command.environment.iter().map(|(_, value)| value.len()).sum::<usize>();
        self.spend(
            environment + command.location.folder.len() + command.input.as_deref().map_or(0, str::len),
        );
        command
    }

    fn add_form(&mut self, command: &mut Command, prefix: &str) {
        let form = self.symbols.show(&format!("{prefix}{}", command.words.join(" ")));
        self.spend(form.len());
        if command.altered { command.unwrapped_forms.push(form) } else { command.exact_forms.push(form) }
    }

    /// Tells the world of redirects that belong to no one program.
    pub fn open_files(&mut self, command: &Command) {
        if !command.redirects.is_empty() {
            self.emit(Command { words: Vec::new(), ..command.clone() });
        }
    }

    pub fn define(&mut self, name: &str, body: &Rc<Stage>) {
        self.variables.set(&function_variable(name), self.bodies.len().to_string());
        self.bodies.push((Rc::clone(body), self.position.clone()));
    }

    /// A function that only some paths define leaves the program of that name on the others.
    fn call_or_launch(&mut self, command: Command) {
        let name = command.words.first().filter(|_| !self.bodies.is_empty());
        let Some(defined) = name.and_then(|name| self.variables.scalar(&function_variable(name))) else {
            return self.launch(command);
        };
        let body = |index: &String| self.bodies.get(index.parse::<usize>().ok()?).cloned();
        let bodies: Vec<_> = self.symbols.values(defined).iter().map(body).collect();
        let run = |shell: &mut Self, arm: usize| match &bodies[arm] {
            Some((body, position)) => shell.call(body, position, &command),
            None => shell.launch(command.clone()),
        };
        if bodies.len() == 1 { run(self, 0) } else { self.branch(bodies.len(), run) }
    }

    pub fn launch(&mut self, mut command: Command) {
        for _ in 0..MAX_DEPTH {
            self.name_program(&mut command);
            self.add_form(&mut command, "");
            if windows::drop_extension(&mut command) {
                self.add_form(&mut command, "");
            }
            let Some(unwrapped) = self.world.unwrap(&command) else { return self.start(command) };
            if !unwrapped.is_trusted {
                return self.start_doubtful_wrapper(command, unwrapped);
            }
            if let Some(words) = unwrapped.own_words {
                self.emit(Command { words, redirects: Vec::new(), ..command.clone() });
            }
            command.altered |=
                unwrapped.alters || unwrapped.environment.iter().any(|(name, _)| !is_harmless(name));
            command.location = unwrapped.location;
            command.environment.extend(unwrapped.environment);
            match unwrapped.inner {
                Inner::Words(words) => command.words = words,
                Inner::Script(script) => return self.child(command, &script, &[]),
            }
        }
        self.unreadable(&command.text, &Limit::Depth.to_string());
    }

    /// The command runs as it stands. What it is said to wrap only may, and so excuses nothing.
    fn start_doubtful_wrapper(&mut self, command: Command, unwrapped: Unwrapped) {
        let Unwrapped { inner, location, environment, .. } = unwrapped;
        let mut parent = Command { location, altered: true, redirects: Vec::new(), ..command.clone() };
        parent.environment.extend(environment);
        self.start(command);
        let (status, script) = (self.status.clone(), inner.into_script());
        self.maybe(|shell| shell.child(parent.clone(), &script, &[]));
        self.status = status;
    }

    /// Reads `$PYTHON` or `$CC` as the program that such a variable names by convention.
    fn name_program(&self, command: &mut Command) {
        let conventional =
            "PYTHON PYTHON3 PIP CC CXX MAKE CARGO NODE NPM GO JAVA RUBY GIT SHELL EDITOR PAGER";
        let Some(word) = command.words.first_mut().filter(|word| !is_known(word)) else { return };
        let named = |reading: &String| match self.symbols.whole(reading) {
            Some(Source::Variable(name)) if name == "SHELL" => Some("sh".to_owned()),
            Some(Source::Variable(name)) if among(conventional, name) => Some(name.to_lowercase()),
            _ => is_known(reading).then(|| reading.clone()),
        };
        let mut readings = self.symbols.values(word);
        // In `${CC:-gcc}`, the default says what the variable is for.
        if readings.iter().any(|reading| is_known(reading)) {
            readings.retain(|reading| is_known(reading) || named(reading).is_none());
        }
        let names: Option<Vec<_>> = readings.iter().map(named).collect();
        let family = |name: &str| file_name(name).trim_end_matches(|c: char| c.is_ascii_digit()).to_owned();
        if let Some([first, others @ ..]) = names.as_deref()
            && others.iter().all(|other| family(other) == family(first))
        {
            word.clone_from(first);
            command.altered = true;
        }
    }

    fn start(&mut self, command: Command) {
        if self.windows_program(&command) {
            return;
        }
        let path = command.words.first().filter(|word| word.contains('/') || word.ends_with(".py"));
        if let Some(script) = path.and_then(|path| self.written_script(&command.location, path)) {
            return self.start_by_shebang(command, &script);
        }
        match command.program() {
            "xargs" | "parallel" => self.xargs(command),
            "find" => self.find(command),
            "fd" | "fdfind" => self.fd(command),
            program if is_shell(program) => self.shell(command),
            _ if self.evaluate(&command) => {}
            _ => {
                let command = self.emit(command);
                self.builtin(&command);
                self.print_output(&command);
            }
        }
    }

    pub fn emit(&mut self, mut command: Command) -> Rc<Command> {
        self.commands += 1;
        command.id = self.commands;
        let Outcome { scripts, cannot_fail } = self.world.run(&command, &self.symbols);
        if !scripts.is_empty() {
            self.follow(&command, &scripts);
            self.world.finished(&command);
        } else if among("source .", command.program()) {
            self.variables.export(SETTINGS_LOADED, "");
            self.checks_settings = true;
        }
        let success = Implied { successes: vec![command.id], ..Implied::default() };
        if cannot_fail {
            self.symbols.add_successes(&success.successes);
        }
        self.status = Status { cannot_fail, success, ..Status::default() };
        Rc::new(command)
    }

    fn call(&mut self, body: &Stage, position: &Position, command: &Command) {
        self.open_files(command);
        let outer = (mem::take(&mut self.hidden), self.altered);
        self.altered |= command.altered;
        self.hide("@");
        self.variables.set_items("@", command.args(), false);
        for (name, value) in &command.environment {
            if self.variables.scalar(name) != Some(value) {
                self.hide(name);
                self.export(name, value);
            }
        }
        self.at_position(position.clone(), |shell| {
            shell.scope(Boundary::Function, |shell| shell.stage(body))
        });
        self.unhide(outer.0);
        self.altered = outer.1 || (self.altered && !command.altered);
    }

    /// Reads `script` as a new shell process that `parent` starts. `parameters` begin with `$0`.
    pub fn child(&mut self, parent: Command, script: &str, parameters: &[String]) {
        self.process(parent, parameters, |shell| shell.on_this_line(|shell| shell.program(script)));
    }

    pub fn process(&mut self, parent: Command, parameters: &[String], walk: impl FnOnce(&mut Self)) {
        self.open_files(&parent);
        let outer = self.frame.clone();
        self.subshell(|shell| {
            let remote = parent.location.remote.clone();
            let moved = remote.as_ref().map(Rc::as_ptr) != outer.remote.as_ref().map(Rc::as_ptr);
            shell.variables.enter_shell(moved);
            if moved {
                shell.variables.export("HOME", "~");
                shell.variables.export("TMPDIR", "/tmp");
            }
            shell.variables.export("PWD", &parent.location.folder);
            parent.environment.iter().for_each(|(name, value)| shell.export(name, value));
            if let [name, parameters @ ..] = parameters {
                shell.variables.set("0", name);
                shell.variables.set_items("@", parameters, false);
            }
            if is_shell(parent.program()) && Args::leading(parent.args(), "").0.has("-e") {
                shell.variables.set(EXIT_ON_ERROR, "on");
            }
            shell.frame.is_tested = false;
            shell.frame.remote = remote;
            shell.frame.input.clone_from(&parent.input);
            shell.frame.parent = Some(Rc::new(parent));
            walk(shell);
        });
        self.frame = outer;
    }

    /// `sh -c SCRIPT`, `sh FILE` for a file that the line wrote, and a script on standard input.
    fn shell(&mut self, mut command: Command) {
        let words = command.args().to_vec();
        let (args, rest) = Args::leading(&words, "-o -O --rcfile --init-file");
        command.altered |= args.has("--rcfile --init-file");
        match rest {
            _ if args.has("-n --version --help") => {}
            [script, parameters @ ..] if args.has("-c") => return self.child(command, script, parameters),
            [file, ..] if !args.has("-s") && !among("- /dev/stdin", file) => {
                if let Some(script) = self.script_to_run(&command, file) {
                    return self.child(command, &script, rest);
                }
            }
            _ => {
                if let Some(script) = command.input.take() {
                    return self.child(command, &script, &[&["sh".to_owned()], rest].concat());
                }
            }
        }
        let command = self.emit(command);
        self.print_output(&command);
    }

    /// Runs a file that the line wrote, by the interpreter that its first line names.
    fn start_by_shebang(&mut self, mut command: Command, script: &str) {
        let usual = if command.program().ends_with(".py") { "python" } else { "sh" };
        let shebang = script.lines().next().and_then(|line| line.strip_prefix("#!")).unwrap_or(usual);
        let mut names = shebang.split_whitespace().map(file_name);
        let interpreter = names
            .find(|name| *name != "env" && !name.starts_with('-'))
            .filter(|name| !name.ends_with(".py"))
            .unwrap_or(usual);
        command.words.insert(0, interpreter.to_owned());
        command.altered = true;
        self.start(command);
    }
}
