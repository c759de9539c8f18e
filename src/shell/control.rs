//! `&&` and `||`, `if` and `case`, and loops: which commands run, and after which others.

use std::mem;

use super::gaps::is_known;
use super::join::Join;
use super::state::Shell;
use super::status::{Implied, Status};
use super::syntax::{Boundary, Link, List, Pipeline, Script, Word};
use super::variables::EXIT_ON_ERROR;
use crate::wildcard::is_pattern;

/// A loop over more items than this is walked once, with its variable standing for any of them.
const MAX_ROUNDS: usize = 32;
/// How often a loop is walked again because it has changed a variable that it started with.
const MAX_REPEATS: usize = 3;
/// Loops in loops multiply, so they stop being unrolled well before the fuel runs out.
const MAX_UNROLLED_COMMANDS: usize = 1000;

impl Shell<'_> {
    fn assume(&mut self, implied: &Implied) {
        self.symbols.add_successes(&implied.successes);
        if let Some(folder) = &implied.folder {
            self.variables.set("PWD", folder);
        }
    }

    /// Each pipeline starts from the paths that have succeeded so far, or from those that have failed.
    pub fn list(&mut self, list: &List) {
        if let [pipeline] = list.pipelines.as_slice() {
            return self.lone_pipeline(pipeline);
        }
        let (fork, had_left) = (self.fork(), mem::take(&mut self.left));
        let outer = (self.frame.only_without.clone(), self.frame.is_tested);
        let (mut succeeded, mut failed) = (Join::default(), Join::default());
        let last_handler = list.pipelines.iter().rposition(|pipeline| pipeline.link == Link::Or);
        for (index, pipeline) in list.pipelines.iter().enumerate() {
            let next = list.pipelines.get(index + 1).map(|next| next.link);
            self.frame.is_tested = outer.1 || next.is_some();
            let before = self.symbols.success_count();
            self.pipeline(pipeline);
            if last_handler.is_some_and(|handler| index < handler) {
                self.expect_failure(before);
            }
            if next.is_none() && !pipeline.negated {
                self.exit_on_error();
            }
            let Status { cannot_fail, answer, success, failure } = mem::take(&mut self.status);
            if !answer.unwrap_or(cannot_fail) {
                let before = self.fork();
                self.assume(&failure);
                self.arrive(&mut failed, fork);
                self.rewind(before);
            }
            self.assume(&success);
            self.left |= answer == Some(false);
            let only_path = next == Some(Link::And) && succeeded.is_empty() && !self.left;
            if !only_path {
                self.arrive(&mut succeeded, fork);
            }
            match next {
                Some(Link::And) if !only_path => self.merge(mem::take(&mut succeeded), fork),
                Some(Link::Or) if failed.is_empty() => self.left = self.in_script(),
                Some(Link::Or) => self.merge(mem::take(&mut failed), fork),
                _ => {}
            }
            let absent = match next {
                Some(Link::And) if only_path => success.absent.or(self.frame.only_without.take()),
                Some(Link::Or) if index == 0 => failure.absent,
                _ => None,
            };
            self.frame.only_without = absent.or(outer.0.clone());
        }
        (self.frame.only_without, self.frame.is_tested) = outer;
        let implied = |join: &Join| Implied { successes: join.successes(), ..Implied::default() };
        self.status = Status {
            cannot_fail: failed.is_empty(),
            answer: (self.in_script() && failed.is_empty() != succeeded.is_empty())
                .then(|| failed.is_empty()),
            success: implied(&succeeded),
            failure: implied(&failed),
        };
        succeeded.extend(failed);
        self.merge(succeeded, fork);
        self.left |= had_left;
    }

    fn lone_pipeline(&mut self, pipeline: &Pipeline) {
        self.pipeline(pipeline);
        if !pipeline.negated {
            self.exit_on_error();
        }
        if let Some(folder) = self.status.failure.folder.take() {
            self.maybe(|shell| shell.variables.set("PWD", &folder));
        }
    }

    /// A line that handles a failure may know of a cause that cannot be seen from here. So the commands
    /// that have succeeded since `before` have done so only if the status says so.
    pub fn expect_failure(&mut self, before: usize) {
        if mem::take(&mut self.status.cannot_fail) {
            self.status.success.successes.extend(self.symbols.successes_since(before));
            self.symbols.forget_successes(before);
        }
    }

    /// Under `set -e`, the path on which the last command has failed ends here.
    fn exit_on_error(&mut self) {
        let is_on = self.variables.scalar(EXIT_ON_ERROR) == Some("on");
        if is_on && !self.frame.is_tested && !self.status.cannot_fail {
            let left = self.left;
            self.leave(Boundary::Process, 1);
            self.left = left;
            let status = mem::replace(&mut self.status, Status::success());
            self.assume(&status.success);
        } else if self.in_script() && !self.frame.is_tested {
            // What a script does not check, it counts on.
            self.symbols.add_successes(&self.status.success.successes);
        }
    }

    /// Walks commands whose exit status is asked for, so that `set -e` does not apply.
    fn test(&mut self, script: &[List]) -> Status {
        let outer = mem::replace(&mut self.frame.is_tested, true);
        let before = self.symbols.success_count();
        self.script(script);
        self.expect_failure(before);
        self.frame.is_tested = outer;
        mem::take(&mut self.status)
    }

    /// `if`, with a test for each arm but the last.
    pub fn conditional(&mut self, arms: &[(Script, Script)], otherwise: &[List]) {
        let (fork, had_left, mut join) = (self.fork(), mem::take(&mut self.left), Join::default());
        let outer = self.frame.only_without.clone();
        for (test, body) in arms {
            let Status { answer, success, failure, .. } = self.test(test);
            let (tested, left, absent) = (self.fork(), self.left, self.frame.only_without.clone());
            self.assume(&success);
            self.frame.only_without = success.absent.or(absent.clone());
            self.left |= answer == Some(false);
            self.script(body);
            self.arrive(&mut join, fork);
            self.rewind(tested);
            self.assume(&failure);
            (self.left, self.frame.only_without) = (left || answer == Some(true), failure.absent.or(absent));
        }
        self.script(otherwise);
        self.arrive(&mut join, fork);
        self.merge(join, fork);
        self.left |= had_left;
        (self.frame.only_without, self.status) = (outer, Status::default());
    }

    /// `while` and `until`. The body may run any number of times, or never.
    pub fn while_loop(&mut self, is_until: bool, test: &[List], body: &[List]) {
        self.scope(Boundary::Loop, |shell| {
            if shell.in_script() && shell.walk_arguments(is_until, test, body) {
                return;
            }
            shell.repeat(|shell| {
                shell.test(test);
                shell.script(body);
            });
        });
    }

    /// Walks a loop round by round for as long as it goes through a script's arguments. Returns whether
    /// that has brought it to its end.
    fn walk_arguments(&mut self, is_until: bool, test: &[List], body: &[List]) -> bool {
        for _ in 0..MAX_ROUNDS {
            let before = self.place_in_arguments();
            match self.test(test).answer {
                Some(answer) if answer == is_until => return true,
                Some(_) => self.scope(Boundary::Round, |shell| shell.script(body)),
                None => return false,
            }
            if self.left || self.place_in_arguments() == before {
                break;
            }
        }
        self.left
    }

    pub fn for_loop(&mut self, name: &str, words: Option<&[Word]>, body: &[List]) {
        let items = self.items(words);
        self.each(name, items, |shell| shell.script(body));
    }

    /// Walks a loop that gives the variable `name` each of `items`.
    pub fn each(&mut self, name: &str, mut items: Vec<String>, round: impl Fn(&mut Self)) {
        if items.len() > MAX_ROUNDS || self.commands > MAX_UNROLLED_COMMANDS {
            items = vec![self.symbols.one_of(&format!("${}", name.trim_start_matches('$')), items)];
        }
        self.scope(Boundary::Loop, |shell| {
            for item in items {
                let is_one_item = is_known(&item) && !is_pattern(&item);
                shell.variables.set(name, item);
                if is_one_item {
                    shell.scope(Boundary::Round, &round);
                } else {
                    shell.repeat(&round);
                }
            }
        });
        self.status = Status::default();
    }

    /// Walks a round that stands for any number of them. What one round assigns, the next may use,
    /// so it is walked once more for each variable that is carried over.
    pub fn repeat(&mut self, round: impl Fn(&mut Self)) {
        let outer = mem::replace(&mut self.frame.repeats, true);
        let walk = |shell: &mut Self| shell.maybe(|shell| shell.scope(Boundary::Round, &round));
        let start = self.variables.mark();
        walk(self);
        for _ in 0..self.variables.reassigned_since(start).min(MAX_REPEATS) {
            if self.commands <= MAX_UNROLLED_COMMANDS {
                walk(self);
            }
        }
        self.frame.repeats = outer;
    }

    /// The values that a `for` loop gives its variable.
    fn items(&mut self, words: Option<&[Word]>) -> Vec<String> {
        let listed = match words {
            Some(words) => self.fields(words),
            None => self.parameters().to_vec(),
        };
        let mut items = Vec::new();
        for item in listed {
            match self.glob(&item) {
                Some(paths) if !paths.is_empty() => items.extend(paths),
                _ => items.push(item),
            }
        }
        items
    }

    fn glob(&mut self, pattern: &str) -> Option<Vec<String>> {
        let location = self.location();
        let absolute = location.join(pattern);
        if !is_pattern(pattern) || !is_known(&absolute) || location.remote.is_some() {
            return None;
        }
        let prefix = if pattern.starts_with('/') { String::new() } else { location.join("") };
        let paths = self.world.glob(&absolute, &self.symbols).filter(|paths| paths.len() <= MAX_ROUNDS)?;
        Some(paths.iter().map(|path| path.strip_prefix(&prefix).unwrap_or(path).to_owned()).collect())
    }
}
