//! What cmdlets, .NET's methods and cmd's built-ins all do to files. Paths are local by now.

use super::paths::split;
use crate::shell::command::Access;
use crate::shell::gaps::is_known;
use crate::shell::state::Shell;
use crate::shell::symbols::Source;

/// How far back a pipeline is followed, to the file that it began with.
const MAX_STAGES: usize = 32;

/// Which files below a folder a search takes.
#[derive(Clone, Default)]
pub struct Search {
    /// The folder itself may be found.
    pub with_root: bool,
    /// `None` is any depth.
    pub depth: Option<usize>,
    /// In the words of `find`.
    pub tests: Vec<String>,
}

impl Search {
    pub fn new(recursive: bool) -> Self {
        Self { depth: (!recursive).then_some(1), ..Self::default() }
    }

    pub fn and(mut self, tests: &[&str]) -> Self {
        self.tests.extend(tests.iter().map(|word| (*word).to_owned()));
        self
    }

    /// With `is_wanted`, a name has to match one of the patterns, and otherwise none.
    pub fn named(mut self, patterns: &[String], is_wanted: bool) -> Self {
        for (index, pattern) in patterns.iter().enumerate() {
            let opening: &[&str] = if index > 0 { &["-o"] } else { &["!", "("][usize::from(is_wanted)..] };
            self = self.and(opening).and(&["-iname", if pattern == "*.*" { "*" } else { pattern }]);
        }
        if patterns.is_empty() { self } else { self.and(&[")"]) }
    }
}

impl Shell<'_> {
    /// Prints what is found, by its absolute path.
    pub(super) fn search(&mut self, root: &str, search: &Search) {
        let mut words = vec![self.location().join(root)];
        words.extend(["-mindepth".to_owned(), usize::from(!search.with_root).to_string()]);
        words.extend(search.depth.into_iter().flat_map(|depth| ["-maxdepth".to_owned(), depth.to_string()]));
        words.extend(search.tests.iter().cloned());
        self.standard("find", &words);
    }

    /// The gap for what is found.
    pub(super) fn found(&mut self, root: &str, search: &Search) -> String {
        self.capture(|shell| shell.search(root, search)).trim_end().to_owned()
    }

    pub(super) fn remove(&mut self, paths: &[String], recursive: bool) {
        let others: Vec<_> = paths.iter().flat_map(|path| self.other_matches(path)).collect();
        let rm = if recursive { "rm -rf --" } else { "rm -f --" };
        if !others.is_empty() {
            self.maybe(|shell| shell.standard(rm, &others));
        }
        self.standard(rm, paths);
    }

    /// `program` is `cp` or `mv`, with its options.
    pub(super) fn transfer(&mut self, program: &str, sources: &[String], destination: &str) {
        let run = |shell: &mut Self, sources: &[String], destination: &str| {
            shell.standard(&format!("{program} --"), &[sources, &[destination.to_owned()]].concat());
        };
        let others: Vec<_> = sources.iter().flat_map(|path| self.other_matches(path)).collect();
        if !others.is_empty() {
            self.maybe(|shell| run(shell, &others, destination));
        }
        for other in self.other_matches(destination) {
            self.maybe(|shell| run(shell, sources, &other));
        }
        run(self, sources, destination);
    }

    /// Gives a file another name in its folder. That never replaces one.
    pub(super) fn rename(&mut self, path: &str, name: &str) {
        let renamed = format!("{}/{}", split(path).0, split(name).1);
        self.maybe(|shell| shell.standard("mv -n -T --", &[path.to_owned(), renamed.clone()]));
    }

    /// Fills a file with `text`, as a here-document would. Text that has been made out of that file is an edit.
    pub(super) fn write(&mut self, path: &str, text: &str, access: Access) {
        if access == Access::Replace && self.comes_from(text, path) {
            return self.standard_with("sponge --", &[path.to_owned()], Some(text), Vec::new());
        }
        for other in self.other_matches(path) {
            self.maybe(|shell| shell.fill_file(&other, text, access));
        }
        self.fill_file(path, text, access);
    }

    pub(super) fn fill_file(&mut self, path: &str, text: &str, access: Access) {
        let streams = self.open([(1, access, path.to_owned())]);
        self.redirected(&streams, |shell| shell.standard_with("cat", &[], Some(text), streams.files.clone()));
    }

    fn comes_from(&self, text: &str, path: &str) -> bool {
        let (path, mut open) = (self.location().join(path), vec![text]);
        for _ in 0..MAX_STAGES {
            let Some(text) = open.pop().filter(|text| !is_known(text)) else { continue };
            for source in self.symbols.sources(text) {
                let Source::Output(command) = source else { continue };
                if command.program() == "cat"
                    && command.args().iter().any(|read| command.location.join(read) == path)
                {
                    return true;
                }
                open.extend(command.input.as_deref());
            }
        }
        false
    }
}
