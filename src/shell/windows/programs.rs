//! Programs that PowerShell or cmd starts, and those of Windows' own that have a standard counterpart.

use super::files::Search;
use super::start::Language;
use crate::shell::args::among;
use crate::shell::command::{Command, Redirect, file_name, is_shell};
use crate::shell::gaps::is_gap;
use crate::shell::state::Shell;
use crate::wildcard::is_pattern;

/// Arguments such as `/MIR`, and the rest.
pub struct Switches<'a> {
    /// In lower case and without the slash, each with the words that follow it.
    switches: Vec<(String, Vec<&'a str>)>,
    pub operands: Vec<&'a str>,
}

impl<'a> Switches<'a> {
    /// The words after one of `valued` are its values. A word with a second slash is a path, unless
    /// all its names are letters, as in `/s/q`.
    pub fn parse(words: &'a [String], valued: &str) -> Self {
        let (mut switches, mut operands) = (Vec::<(String, Vec<_>)>::new(), Vec::new());
        for word in words {
            // Git Bash needs the slash doubled.
            let names: Vec<_> = word.trim_start_matches('/').split('/').collect();
            let is_switch = word.starts_with('/')
                && !names[0].is_empty()
                && (names.len() == 1 || names[0].contains(':') || names.iter().all(|name| name.len() == 1));
            match switches.last_mut() {
                _ if is_switch => switches.extend(names.iter().map(|name| (name.to_lowercase(), Vec::new()))),
                Some((name, values)) if among(valued, name) => values.push(word.as_str()),
                _ => operands.push(word.as_str()),
            }
        }
        Self { switches, operands }
    }

    pub fn has(&self, names: &str) -> bool {
        self.switches.iter().any(|(name, _)| among(names, name))
    }

    fn has_only(&self, names: &str) -> bool {
        self.switches.iter().all(|(name, _)| among(names, name.split(':').next().unwrap_or(name)))
    }

    fn values(&self, names: &str) -> Vec<&'a str> {
        self.switches
            .iter()
            .filter(|(name, _)| among(names, name))
            .flat_map(|(_, values)| values.clone())
            .collect()
    }
}

impl Shell<'_> {
    /// Launches a program as bash would, with the words that look like Windows paths made local.
    pub(super) fn native(&mut self, mut words: Vec<String>, files: Vec<Redirect>) {
        let Some(first) = words.first_mut() else { return };
        *first = self.local_path(first);
        if !first.contains('/') && !first.contains('-') {
            first.make_ascii_lowercase();
        }
        let program = file_name(first).trim_end_matches(".exe");
        let takes_code = is_shell(program) || among("cmd pwsh powershell", program);
        for word in words.iter_mut().skip(1).filter(|_| !takes_code) {
            if word.contains('\\')
                && word.chars().all(|c| c.is_alphanumeric() || is_gap(c) || r"\/._-~:* @".contains(c))
            {
                *word = self.local_path(word);
            }
        }
        let command = self.command(&self.spelling().text, words, files);
        self.launch(command);
    }

    /// Reads the command if it starts one of these shells or is a program of Windows' own.
    pub fn windows_program(&mut self, command: &Command) -> bool {
        let lower = match command.program() {
            "pwsh" | "powershell" => return self.start_powershell(command),
            "cmd" => return self.start_cmd(command),
            "robocopy" => Self::robocopy,
            "xcopy" => Self::xcopy,
            "forfiles" => Self::forfiles,
            "taskkill" => Self::taskkill,
            "findstr" => Self::findstr,
            _ => return self.start_written_script(command),
        };
        let parent = Command { words: Vec::new(), ..command.clone() };
        self.process(parent, &[], |shell| {
            shell.spelled(&command.text, command.words.join(" "), |shell| lower(shell, command.args()));
        });
        true
    }

    fn robocopy(&mut self, words: &[String]) {
        const FAITHFUL: &str = "e s mir purge r w z mt np nfl ndl njh njs copy dcopy copyall";
        let args = Switches::parse(words, "xd xf");
        let [source, destination, patterns @ ..] = args.operands.as_slice() else { return };
        if args.has("l ?") {
            return;
        }
        let (source, destination) = (self.local_path(source), self.local_path(destination));
        let (recursive, moves) = (args.has("e s mir"), args.has("mov move"));
        self.standard("mkdir -p --", std::slice::from_ref(&destination));
        let purges = args.has("mir purge") && !args.has("xx");
        if recursive || purges {
            let mut rsync = vec![format!("{source}/"), destination.clone()];
            rsync.extend(
                args.values("xd xf")
                    .iter()
                    .map(|name| format!("--exclude={}", file_name(&name.replace('\\', "/")))),
            );
            let is_whole = recursive && patterns.is_empty() && args.has_only(FAITHFUL);
            let options = [("--delete", purges), ("--remove-source-files", moves), ("--update", !is_whole)];
            rsync.extend(options.iter().filter(|(_, is_on)| *is_on).map(|(option, _)| (*option).to_owned()));
            return self.standard("rsync -r", &rsync);
        }
        let patterns = if patterns.is_empty() { &["*"] } else { patterns };
        let files: Vec<_> =
            patterns.iter().map(|name| format!("{source}/{}", name.replace("*.*", "*"))).collect();
        let program = match (moves, args.has_only(FAITHFUL)) {
            (true, _) => "mv",
            (false, true) => "cp",
            (false, false) => "cp -u",
        };
        self.transfer(program, &files, &format!("{destination}/"));
    }

    fn xcopy(&mut self, words: &[String]) {
        let args = Switches::parse(words, "");
        let Some(source) = args.operands.first().filter(|_| !args.has("l t ?")) else { return };
        let source = self.local_path(&source.replace("*.*", "*"));
        let destination = self.local_path(args.operands.get(1).unwrap_or(&"."));
        let is_folder = self.world.is_folder(&self.location().join(&source), &self.symbols);
        // It leaves out hidden files unless it is told otherwise, and then the copy is not whole.
        let update = if args.has_only("e s i y h q f k r c v") { "" } else { " -u" };
        if is_folder && args.has("s e") {
            return self.transfer(&format!("cp -r -T{update}"), &[source], &destination);
        }
        let files = if is_folder { format!("{source}/*") } else { source };
        let recursive = if args.has("s e") { " -r" } else { "" };
        let destination = if is_pattern(&files) { destination + "/" } else { destination };
        self.transfer(&format!("cp{recursive}{update}"), &[files], &destination);
    }

    fn forfiles(&mut self, words: &[String]) {
        let words: Vec<_> = words
            .iter()
            .map(|word| {
                word.strip_prefix('-')
                    .filter(|name| among("p m s c d", name))
                    .map_or(word.clone(), |name| format!("/{name}"))
            })
            .collect();
        let args = Switches::parse(&words, "p m c d");
        let root = self.local_path(args.values("p").first().unwrap_or(&"."));
        let masks: Vec<_> = args.values("m").into_iter().map(str::to_owned).collect();
        let found = self.found(&root, &Search::new(args.has("s")).named(&masks, true));
        let line = ["@path", "@file", "@relpath", "@PATH", "@FILE"]
            .iter()
            .fold(args.values("c").join(" ").replace("0x22", "\""), |line, name| line.replace(name, &found));
        self.maybe(|shell| shell.on_this_line(|shell| shell.read_as(Language::Cmd, &line)));
    }

    fn taskkill(&mut self, words: &[String]) {
        let words: Vec<_> = words
            .iter()
            .map(|word| word.strip_prefix('-').map_or(word.clone(), |name| format!("/{name}")))
            .collect();
        let args = Switches::parse(&words, "im pid fi");
        let owned = |values: Vec<&str>| {
            values.iter().map(|name| name.trim_end_matches(".exe").to_owned()).collect::<Vec<_>>()
        };
        match args.values("pid") {
            ids if !ids.is_empty() => self.standard("kill", &owned(ids)),
            _ => self.standard("pkill", &owned(args.values("im"))),
        }
    }

    /// Its first operand is a list of words, any of which may match.
    fn findstr(&mut self, words: &[String]) {
        let is_phrase = |word: &&String| word.to_lowercase().starts_with("/c:");
        let mut patterns: Vec<_> = words.iter().filter(is_phrase).map(|word| &word["/c:".len()..]).collect();
        let args = Switches::parse(words, "");
        let (listed, files) =
            args.operands.split_at(usize::from(patterns.is_empty()).min(args.operands.len()));
        patterns.extend(listed.iter().flat_map(|words| words.split(' ')));
        let options = [("i", " -i"), ("v", " -v"), ("s", " -r"), ("m", " -l")];
        let options: String =
            options.iter().filter(|(name, _)| args.has(name)).map(|(_, option)| *option).collect();
        let mut operands = vec![patterns.join("|")];
        operands.extend(files.iter().map(|file| self.local_path(file)));
        let input = self.frame.input.clone();
        self.standard_with(&format!("grep{options} -E -e"), &operands, input.as_deref(), Vec::new());
    }
}
