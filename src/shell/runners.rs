//! Programs that run a command on each item of a list: `xargs`, `parallel`, `find -exec` and `fd -x`.

use std::rc::Rc;

use super::args::{Args, among};
use super::command::Command;
use super::limits::{Limit, MAX_DEPTH};
use super::state::Shell;
use super::symbols::Source;

impl Shell<'_> {
    pub fn xargs(&mut self, mut command: Command) {
        let words = command.args().to_vec();
        let valued = "-a -d -E -I -J -j -L -n -P -s --arg-file --delimiter --jobs --max-args --max-procs";
        let (args, inner) = Args::leading(&words, valued);
        let mut lists = inner.splitn(2, |word| word == ":::");
        let inner = lists.next().filter(|inner| !inner.is_empty());
        let input = match (lists.next(), args.value("-a --arg-file"), command.input.take()) {
            (Some(listed), ..) => listed.join("\n"),
            (_, Some(file), _) => self.contents(&command.location, file),
            (.., Some(input)) => input.to_string(),
            _ => self.symbols.gap("its input", Source::Unknown),
        };
        let parallel = command.program() == "parallel";
        command.words = match inner {
            Some([line]) if parallel => line.split_whitespace().map(str::to_owned).collect(),
            Some(inner) => inner.to_vec(),
            None => vec!["echo".to_owned()],
        };
        let implied =
            args.has("-i --replace") || (parallel && command.words.iter().any(|w| w.contains("{}")));
        match args.value("-I -J --replace").or(implied.then_some("{}")) {
            Some(placeholder) => {
                let lines = input.split(['\n', '\0']).filter(|line| !line.is_empty()).map(str::to_owned);
                let item = self.symbols.one_of(placeholder, lines.collect());
                self.fill(&mut command.words, placeholder, &item);
            }
            None => {
                let whole_lines = args.has("-0 --null -d --delimiter");
                let items =
                    input.split(|c: char| c == '\n' || c == '\0' || (!whole_lines && c.is_whitespace()));
                command.words.extend(items.filter(|item| !item.is_empty()).map(str::to_owned));
            }
        }
        self.relaunch(command);
    }

    /// `find` itself, and then each command that it runs on what it finds.
    pub fn find(&mut self, command: Command) {
        let find = self.emit(command);
        let mut words = find.args().iter();
        let mut runs = 0;
        while let Some(action) = words.find(|word| among("-exec -execdir -ok -okdir", word)) {
            let inner = words.by_ref().take_while(|word| !among("; +", word)).cloned().collect();
            self.spend(find.text.len());
            let mut command = Command { words: inner, redirects: Vec::new(), ..(*find).clone() };
            let found = self.symbols.gap("what find finds", Source::Output(Rc::clone(&find)));
            self.fill(&mut command.words, "{}", &found);
            if action.ends_with("dir") {
                command.location.folder = self.symbols.gap("each folder", Source::Derived(found));
            }
            runs += 1;
            if !self.relaunch(command) {
                break;
            }
        }
        if runs == 0 {
            self.print_output(&find);
        }
    }

    pub fn fd(&mut self, command: Command) {
        let fd = self.emit(command);
        let Some(inner) = fd.words.splitn(2, |word| among("-x -X --exec --exec-batch", word)).nth(1) else {
            return self.print_output(&fd);
        };
        let mut command = Command { words: inner.to_vec(), redirects: Vec::new(), ..(*fd).clone() };
        if !inner.iter().any(|word| word.contains('{')) {
            command.words.push("{}".to_owned());
        }
        let found = self.symbols.gap("what fd finds", Source::Output(Rc::clone(&fd)));
        self.fill(&mut command.words, "{}", &found);
        self.relaunch(command);
    }

    fn fill(&mut self, words: &mut [String], placeholder: &str, item: &str) {
        for word in words {
            if self.spend(word.matches(placeholder).count() * item.len()) {
                *word = word.replace(placeholder, item);
            }
        }
    }

    /// Launches what another program has put together. Returns whether there is room for more.
    fn relaunch(&mut self, command: Command) -> bool {
        if command.exact_forms.len() + command.unwrapped_forms.len() > MAX_DEPTH {
            self.unreadable(&command.text, &Limit::Depth.to_string());
            return false;
        }
        if self.spend(1) && !command.words.is_empty() {
            self.maybe(|shell| shell.launch(command.clone()));
        }
        self.spend(1)
    }
}
