//! Where a command acts: in production, on this machine, or on the data of a test suite.
//!
//! Any word may give production remote. Only the arguments that a tool file names as its `target` can
//! show that a command is local, so a proxy or a setting on `localhost` proves nothing.

use super::invocation::{Invocation, SCOPES};
use super::subcommand::Found;
use crate::model::address::{host, is_loopback};
use crate::shell::{Reach, among, matches};

pub fn is_production(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_alphabetic())
        .any(|word| among("prod production prd live", &word.to_lowercase()))
}

/// Whether a database's name, host or URL is one that test suites make and drop as a matter of course.
pub fn is_for_tests(name: &str) -> bool {
    let mut words =
        name.split(" at ").next().unwrap_or(name).rsplit('/').next().unwrap_or(name).split(['_', '-', '.']);
    words.any(|word| among("test tests testing testdb e2e tmp temp scratch", word)) && !is_production(name)
}

impl Invocation<'_> {
    pub fn mentions_production(&self) -> bool {
        let variables = self.input.environment.iter().map(|(_, value)| value);
        let place = self.input.remote.map(|remote| &remote.name);
        variables.chain(self.input.args).chain(place).any(|word| is_production(word))
    }

    /// Whether the host or the entry's `production_target` says production. An image's tag does not.
    pub fn is_aimed_at_production(&self, found: &Found) -> bool {
        let place = self.input.remote.map(|remote| remote.name.as_str());
        self.values(&self.entry.production_target, found).into_iter().chain(place).any(is_production)
    }

    /// Whether every target that the command names is this machine, and nothing says production.
    pub fn is_local(&self, found: &Found) -> bool {
        let arguments = if self.entry.target.is_empty() { &self.file.target } else { &self.entry.target };
        // The rest of an address names an image or a package, and not a place.
        let targets: Vec<&str> = self.values(arguments, found).into_iter().map(host).collect();
        let is_here = |target: &&str| {
            is_loopback(target) || self.file.local_targets.words().any(|name| matches(name, target))
        };
        let mut places = self.scopes().map(|(_, value)| value).chain(targets.iter().copied());
        !targets.is_empty()
            && targets.iter().all(is_here)
            && !places.any(is_production)
            && self
                .input
                .remote
                .is_none_or(|remote| remote.reach != Reach::Machine && !is_production(&remote.name))
    }

    pub fn is_for_tests(&self) -> bool {
        let says_test = |(name, value): (&str, &str)| match name {
            "DATABASE_URL" | "DB_URL" => {
                is_for_tests(value) || value.contains(":/tmp/") || value.contains("//tmp/")
            }
            "-p" | "--project-name" => self.has("down", |_| true) && is_for_tests(value),
            _ => (name.ends_with("_ENV") || name == "--env") && among("test testing", value),
        };
        let mut files = self.values_of("-f").filter(|file| file.contains("compose")).peekable();
        let composes_tests = files.peek().is_some() && files.all(is_for_tests);
        (composes_tests || self.settings.iter().any(|(name, value)| says_test((name, value))))
            && !self.mentions_production()
    }

    /// The options and variables that say where it acts, with their values.
    pub fn scopes(&self) -> impl Iterator<Item = (&str, &str)> {
        let settings = self.settings.iter().map(|(name, value)| (&**name, *value));
        settings.filter(|(name, _)| among(SCOPES, name) && !self.file.name_options.has(name))
    }
}
