//! The program that is being read: its memory, its variables and arguments, and what it has done so far.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::heap::Heap;
use super::logic::LISTED;
use super::modules::Modules;
use super::value::{Client, Value};
use crate::effects::names;
use crate::effects::operation::{ProjectFiles, Syntax};
use crate::effects::tools::builder::Builder;
use crate::effects::tools::environment::{Environment, Keep, Setting};
use crate::shell::{UNKNOWN, among, is_known};

/// Where the code comes from, which decides how much doubt is borne.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// The agent has just written it out. A target that is not known is held.
    Inline,
    /// A file that is run. Only what is resolved counts.
    File,
    /// Tests and their set-up. Only emptying a database that is not a test one counts.
    Suite,
}

pub struct Process<'a, 'b> {
    pub out: &'a mut Builder<'b>,
    pub files: &'a dyn ProjectFiles,
    pub heap: Heap,
    pub modules: Modules,
    pub syntax: Syntax,
    pub mode: Mode,
    pub environment: Environment,
    /// The path of the file that is being read, which is empty for inline code.
    pub file: Rc<str>,
    pub script: String,
    pub arguments: Vec<String>,
    /// The patterns that [`LISTED`] stands for here.
    pub listed: Vec<String>,
    /// The value that is being worked out goes on to a filter such as `.where(…)`.
    pub is_filtered: bool,
    pub seen: Seen,
}

/// What the program has done so far.
#[derive(Default)]
pub struct Seen {
    /// It makes files whose names are not known, so one that it deletes is likely one of those.
    pub makes_files: bool,
    /// It has been seen to load an env file.
    pub loads_env_file: bool,
    /// The paths that it has read, and those that it has copied elsewhere.
    pub read: Vec<String>,
    pub copied: Vec<String>,
    pub written: Vec<Written>,
    /// The indexes of its deletes among the operations.
    pub deletes: Vec<usize>,
    /// Patterns for the files that it makes, each with how many operations there were by then.
    pub outputs: Vec<(usize, String)>,
    /// It prints more than text that is written out in it.
    pub prints_values: bool,
    /// Where it sends requests.
    pub url: Option<String>,
    /// The database that it has last connected to, and the one in a framework's configuration.
    pub database: Option<Client>,
    pub configured: Option<Client>,
    /// Its inline code names a database client, or a database in memory.
    pub has_client: bool,
    pub in_memory: bool,
    pub uses_pathlib: bool,
    pub options: Vec<Declared>,
    /// The modules that a test has replaced.
    pub mocked: Vec<String>,
    /// The test has replaced something with a mock, which may be the database.
    pub is_patched: bool,
    /// It hands over to the test runner of its language.
    pub runs_tests: bool,
    /// The files in which a limit has been reached, so that some of their code has not been read.
    pub cut_short: BTreeSet<Rc<str>>,
}

/// A file that has been opened for writing. It is judged last, when it is known what went into it.
pub struct Written {
    pub path: String,
    /// All that has been written, if that is known.
    pub text: Option<String>,
    /// It was read first, so that writing it is an edit.
    pub was_read: bool,
    /// It was read after being emptied, as in `open(p, "w").write(open(p).read())`.
    pub is_read_too_late: bool,
    pub file: Option<Rc<str>>,
    pub line: usize,
}

/// An option or an operand that the program has declared to its argument parser.
pub struct Declared {
    pub name: String,
    /// None for an operand.
    pub flags: Vec<String>,
    pub default: Value,
    /// What it is when given, if it takes no value.
    pub constant: Option<Value>,
    pub takes_many: bool,
}

impl<'a, 'b> Process<'a, 'b> {
    pub fn new(
        out: &'a mut Builder<'b>,
        files: &'a dyn ProjectFiles,
        syntax: Syntax,
        mode: Mode,
        environment: Environment,
    ) -> Self {
        let (heap, file, script, arguments, listed, seen) = Default::default();
        let modules = Modules::new(&out.location.folder);
        Self {
            out,
            files,
            heap,
            modules,
            syntax,
            mode,
            environment,
            file,
            script,
            arguments,
            listed,
            is_filtered: false,
            seen,
        }
    }

    pub fn variable(&self, name: &str) -> Value {
        let home = || if self.out.location.remote.is_some() { Some("~") } else { self.out.home() };
        match self.environment.get(name) {
            Some(setting) => Value::of_setting(setting),
            None if among("HOME USERPROFILE", name) => home().map(Value::of).unwrap_or_default(),
            None if among("PWD INIT_CWD", name) => Value::of(&self.out.location.folder),
            None if !is_known(name)
                || among("PATH USER SHELL TERM LANG TMPDIR", name)
                || name.starts_with("npm_") =>
            {
                Value::Unknown
            }
            None => Value::Unset(name.into()),
        }
    }

    /// Whether a variable that is not known to be set is likely to be, in the user's shell or a file not seen.
    pub fn may_be_set(&self, name: &str) -> bool {
        self.mode == Mode::Inline || names::is_secret_variable(name)
    }

    /// A variable that is not set, or else its default. Inline code may print either.
    pub fn or_default(&self, unset: Value, default: Value) -> Value {
        let is_secret = matches!(&unset, Value::Unset(name) if names::is_secret_variable(name));
        if self.mode == Mode::Inline && is_secret { Value::either([default, unset]) } else { default }
    }

    pub fn set_variable(&mut self, name: &str, value: &Value, keep: Keep) {
        let setting = match value.source() {
            Some(source) => Setting { value: value.text(), source },
            None if self.mode == Mode::Suite => Setting::for_tests(name, &value.text(), &self.file),
            None => Setting::new(name, &value.text(), Some(&*self.file).filter(|file| !file.is_empty())),
        };
        self.environment.set(name, setting, keep);
    }

    /// Each string that `value` may be, with a pattern in place of a listed file's name.
    pub fn texts(&self, value: &Value) -> Vec<String> {
        let mut texts = Vec::new();
        for text in self.heap.texts(value) {
            match self.listed.as_slice() {
                _ if !text.contains(LISTED) => texts.push(text),
                [] => texts.push(text.replace(LISTED, &UNKNOWN.to_string())),
                names => texts.extend(names.iter().map(|name| text.replace(LISTED, name))),
            }
        }
        texts
    }

    /// `value` as it is to be kept beyond this round of a loop.
    pub fn kept(&self, value: &Value) -> Vec<Value> {
        match value.as_str() {
            Some(text) if text.contains(LISTED) => self.texts(value).iter().map(Value::of).collect(),
            _ => vec![value.clone()],
        }
    }

    /// The absolute paths that `value` may be. Those with gaps count only in inline code.
    pub fn paths(&self, value: &Value) -> Vec<String> {
        let paths = self.texts(value).into_iter().filter(|path| !path.is_empty());
        let paths = paths.map(|path| self.out.location.join(&path));
        paths.filter(|path| self.mode == Mode::Inline || is_known(path)).collect()
    }
}
