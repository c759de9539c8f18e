//! One run of a test suite or of a reset, with all that decides which database it reaches.

use crate::effects::operation::{Action, ProjectFiles, Syntax};
use crate::effects::tools::builder::Builder;
use crate::effects::tools::code::{Evaluator, Mode, Process};
use crate::effects::tools::connection::Connection;
use crate::effects::tools::environment::{Environment, Setting};
use crate::effects::tools::test_files::{Limits, TestFile};
use crate::shell::{Args, Location};

/// Code with none of these empties no table and deletes no database itself.
const RESETS: &[&str] = &[
    "downgrade",
    "rmSync",
    "unlink",
    "os.remove",
    "rmtree",
    "TRUNCATE",
    "truncate",
    "DROP ",
    "drop",
    "DELETE FROM",
    "delete from",
    "deleteMany",
    "delete_many",
    ".delete(",
    ".del(",
    ".sync",
    "migrate",
    "flush",
];
/// Code with none of these is not likely to call a function that does.
const MAY_RESET: [&str; 9] =
    ["reset", "Reset", "clean", "clear", "wipe", "purge", "destroy", "init_db", "setupD"];

pub struct Run<'a, 'b> {
    pub out: &'a mut Builder<'b>,
    pub files: &'a dyn ProjectFiles,
    /// The project's folder.
    pub top: String,
    pub words: &'a [String],
    pub environment: Environment,
    pub is_suite: bool,
    /// The command says so, as with `--env=testing`.
    pub is_meant_for_tests: bool,
}

impl<'a, 'b> Run<'a, 'b> {
    pub fn path(&self, name: &str) -> String {
        Location { folder: self.top.clone(), remote: None }.join(name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.files.is_folder(&self.path(name)).is_some()
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.files.text(&self.path(name))
    }

    /// The first of these files that is there, with its name.
    pub fn first_text<'n>(&self, names: &'n str) -> Option<(&'n str, String)> {
        names.split_ascii_whitespace().find_map(|name| Some((name, self.text(name)?)))
    }

    pub fn option(&self, names: &str) -> Option<&'a str> {
        Args::parse(self.words, names).value(names)
    }

    /// The variables, after loading these env files. The first to set one wins.
    pub fn with_files(&self, names: &str) -> Environment {
        let mut environment = self.environment.clone();
        environment.load_all(self.files, &self.top, names);
        environment
    }

    pub fn usual_database(&self, env_files: &str) -> Option<Connection> {
        Connection::of_application(&self.with_files(env_files), &self.top)
    }

    /// For a program that the project configures. If it has settings for tests, it is taken to use them.
    pub fn likely_database(&self) -> Option<Connection> {
        let environment =
            self.with_files(if self.is_meant_for_tests { ".env.test .env.testing .env" } else { ".env" });
        match environment.first("TEST_DATABASE_URL DATABASE_URL_TEST").filter(|_| self.is_meant_for_tests) {
            _ if self
                .option("-c --config --settings --database -d")
                .is_some_and(|file| file.contains("test")) =>
            {
                None
            }
            Some(url) => Connection::of_url(url, &self.top),
            None => Connection::of_application(&environment, &self.top),
        }
    }

    pub fn url_in_arguments(&self) -> Option<Connection> {
        let word = self.words.iter().find(|word| word.contains("://"))?;
        let url = word
            .split_once('=')
            .filter(|(option, _)| !option.contains("://"))
            .map_or(word.as_str(), |(_, url)| url);
        Connection::of_url(&Setting::new("the URL", url, None), &self.top)
    }

    /// Whether a setting names a real database, which makes it worth reading more of the tests.
    pub fn is_near_real_database(&self) -> bool {
        let tests_own =
            self.environment.get("TEST_DATABASE_URL").and_then(|url| Connection::of_url(url, &self.top));
        tests_own
            .into_iter()
            .chain(self.usual_database(".env"))
            .any(|it| !it.is_for_tests(self.files, &self.top))
    }

    pub fn limits(is_near_real_database: bool) -> Limits {
        if is_near_real_database { Limits::THOROUGH } else { Limits::GLANCE }
    }

    /// Whether a file is worth parsing. With `is_wary`, so is one that may only call a helper.
    pub fn may_reset(file: &TestFile, is_wary: bool) -> bool {
        file.has(RESETS) || (is_wary && file.has(&MAY_RESET))
    }

    pub fn into_evaluator(self, syntax: Syntax) -> Evaluator<'a, 'b> {
        Evaluator::new(Process::new(self.out, self.files, syntax, Mode::Suite, self.environment))
    }

    pub fn report(self, connection: &Connection, action: Action) {
        self.out.at(Location { folder: self.top, remote: None }, |out| connection.report(out, action));
    }
}
