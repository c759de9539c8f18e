//! Walks cmd's lines: variables, `if`, `for` and `goto`. `builtins` has its commands.
//!
//! cmd fills in `%NAME%` before it parses a line, so a line that has one is parsed again when its turn comes.

mod builtins;
mod parse;

use std::mem;

use self::parse::Line;
pub use self::parse::words;
use super::files::Search;
use super::paths::split;
use super::start::Language;
use crate::shell::gaps::is_known;
use crate::shell::limits::{Limit, MAX_LENGTH};
use crate::shell::state::{Shell, Streams};
use crate::shell::symbols::Source;
use crate::shell::syntax::cmd::{Redirect, Statement, Test};
use crate::shell::syntax::{Boundary, Script};
use crate::shell::syntax_error::{Error, Result};
use crate::wildcard::is_pattern;

impl Shell<'_> {
    /// From the first line, and then from each label that is jumped to.
    pub(super) fn read_cmd(&mut self, source: &str, is_batch: bool) -> Result<()> {
        if source.len() > MAX_LENGTH {
            return Err(Error::Limit(Limit::Length));
        }
        let (lines, outer) = (parse::lines(source, 0)?, mem::take(&mut self.jumps));
        self.walk_lines(&lines, is_batch);
        let mut done = Vec::new();
        while let Some(jump) = self.jumps.pop().filter(|_| self.spend(source.len())) {
            let is_label = |line: &Line| {
                line.text.trim().strip_prefix(':').is_some_and(|name| name.eq_ignore_ascii_case(&jump.0))
            };
            let starts = (0..lines.len()).filter(|at| match is_known(&jump.0) {
                true => is_label(&lines[*at]),
                false => lines[*at].text.trim().starts_with(':'),
            });
            for start in starts {
                if !done.contains(&(start, jump.1.clone())) {
                    done.push((start, jump.1.clone()));
                    self.maybe(|shell| {
                        shell.variables.set_items("@", jump.1.as_slice(), false);
                        shell.walk_lines(&lines[start..], is_batch);
                    });
                }
            }
        }
        self.jumps = outer;
        Ok(())
    }

    fn walk_lines(&mut self, lines: &[Line], is_batch: bool) {
        let had_left = mem::take(&mut self.left);
        self.scope(Boundary::Function, |shell| {
            for line in lines {
                if shell.left || !shell.spend(line.text.len()) {
                    break;
                } else if !line.text.contains('%') {
                    shell.script(&line.script);
                    continue;
                }
                match parse::lines(&shell.percents(line.text, is_batch), line.number) {
                    Ok(lines) => lines.iter().for_each(|line| shell.script(&line.script)),
                    Err(error) => shell.unreadable(line.text, &error.to_string()),
                }
            }
        });
        self.left = had_left;
    }

    /// Fills in `%NAME%`, and in a batch file `%1` and its kin.
    fn percents(&mut self, mut text: &str, is_batch: bool) -> String {
        let mut filled = String::new();
        while let Some((before, rest)) = text.split_once('%').filter(|_| self.spend(16)) {
            let (modifiers, after) = modifiers(rest, |c| c.is_ascii_digit());
            let (value, rest) = match after.chars().next() {
                Some('%') if is_batch => ("%".to_owned(), &after[1..]),
                Some('*') if is_batch => (self.given_arguments().join(" "), &after[1..]),
                Some(digit @ '0'..='9') if is_batch => {
                    let all = [vec![self.variable("0")], self.given_arguments()].concat();
                    let value = all.get(digit as usize - '0' as usize).cloned().unwrap_or_default();
                    (self.modified(value, modifiers), &after[1..])
                }
                _ => self.named_variable(rest, '%').unwrap_or(("%".to_owned(), rest)),
            };
            self.spend(value.len());
            filled.extend([before, &value]);
            text = rest;
        }
        filled + text
    }

    pub(super) fn given_arguments(&self) -> Vec<String> {
        self.variables.items("@").unwrap_or_default().to_vec()
    }

    /// The value of the `NAME%` or `NAME:~0,4%` that `text` begins with, and what follows it.
    fn named_variable<'t>(&mut self, text: &'t str, mark: char) -> Option<(String, &'t str)> {
        let (inside, rest) = text.split_once(mark)?;
        let (name, edit) = inside.split_once(':').map_or((inside, None), |(name, edit)| (name, Some(edit)));
        if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "_()".contains(c)) {
            return None;
        }
        let written = format!("{mark}{inside}{mark}");
        let value = self.environment(name, &written);
        let is_name = matches!(self.symbols.whole(&value), Some(Source::Name));
        Some((
            if edit.is_none() || is_name {
                value
            } else {
                self.symbols.gap(&written, Source::Derived(value))
            },
            rest,
        ))
    }

    /// The parts of a path that `%~dp0` and its kin pick.
    fn modified(&mut self, value: String, modifiers: &str) -> String {
        let path = self.local_path(&value);
        let path = self.location().join(&path);
        match modifiers {
            "" => value,
            "f" | "dpnx" => path,
            "dp" => format!("{}/", split(&path).0),
            "nx" if is_known(split(&path).1) => split(&path).1.to_owned(),
            _ => self.symbols.gap(&format!("%~{modifiers}"), Source::Name),
        }
    }

    /// Fills in what is only known when the command runs: a loop's `%f`, and `!NAME!`.
    fn late_variables(&mut self, mut text: &str) -> String {
        let mut filled = String::new();
        while let Some(at) = text.find(['%', '!']).filter(|_| self.spend(16)) {
            let (mark, rest) = (&text[at..=at], &text[at + 1..]);
            let of_loop = |shell: &Self, c: char| shell.variables.scalar(&format!("%{c}")).map(str::to_owned);
            let (modifiers, after) = modifiers(rest, |c| of_loop(self, c).is_some());
            let value = after.chars().next().and_then(|c| Some((of_loop(self, c)?, &after[c.len_utf8()..])));
            let (value, rest) = match (mark, value) {
                ("%", Some((value, rest))) => (self.modified(value, modifiers), rest),
                ("!", _) => self.named_variable(rest, '!').unwrap_or((mark.to_owned(), rest)),
                _ => (mark.to_owned(), rest),
            };
            self.spend(value.len());
            filled.extend([&text[..at], &value]);
            text = rest;
        }
        filled + text
    }

    pub fn cmd_statement(&mut self, statement: &Statement, written: &str) {
        match statement {
            Statement::Simple(text, redirects) => {
                let text = self.late_variables(text);
                self.spelled(written, parse::words(&text, "").join(" "), |shell| {
                    let streams = shell.cmd_streams(redirects);
                    shell.cmd_command(&text, &streams);
                });
            }
            Statement::Group(script, redirects) => self.spelled(written, String::new(), |shell| {
                let streams = shell.cmd_streams(redirects);
                shell.with_streams(&streams, |shell| shell.script(script));
            }),
            Statement::If { is_negated, test, then, otherwise } => {
                self.cmd_if(test, if *is_negated { [otherwise, then] } else { [then, otherwise] });
            }
            Statement::For { options, variable, set, body } => {
                let items = self.spelled(written, "for".into(), |shell| shell.loop_items(options, set));
                // With `tokens=`, the next letters get the other fields of a line.
                let count = if options.iter().any(|option| option.contains("tokens=")) { 5 } else { 1 };
                let names: Vec<_> = (*variable..=char::MAX).take(count).map(|c| format!("%{c}")).collect();
                self.each(&names[0], items, |shell| {
                    let item = shell.variable(&names[0]);
                    names.iter().for_each(|name| shell.variables.set(name, &item));
                    shell.script(body);
                });
                names.iter().for_each(|name| self.variables.restore(name, None));
            }
        }
    }

    fn cmd_streams(&mut self, redirects: &[Redirect]) -> Streams {
        let mut files = Vec::new();
        for (number, access, word) in redirects {
            let word = self.late_variables(word);
            files.push((*number, *access, self.cmd_path(&word)));
        }
        self.open(files)
    }

    fn cmd_path(&mut self, word: &str) -> String {
        if word.eq_ignore_ascii_case("nul") {
            "/dev/null".to_owned()
        } else {
            self.local_path(&word.replace("*.*", "*"))
        }
    }

    /// `arms` are for a test that holds, and for one that does not.
    fn cmd_if(&mut self, test: &Test, arms: [&Script; 2]) {
        let mut tested = None;
        match test {
            Test::Equal(left, right) => {
                let (left, right) = (self.late_variables(left), self.late_variables(right));
                if is_known(&left)
                    && is_known(&right)
                    && (left == right || !left.eq_ignore_ascii_case(&right))
                {
                    return self.script(arms[usize::from(left != right)]);
                }
            }
            Test::Exists(word) => {
                let word = self.late_variables(word);
                tested = Some(self.cmd_path(&word));
            }
            Test::Other => {}
        }
        self.branch(2, |shell, arm| {
            shell.only_without(tested.clone().filter(|_| arm == 1), |shell| shell.script(arms[arm]))
        });
    }

    fn loop_items(&mut self, options: &[String], set: &str) -> Vec<String> {
        let set = self.late_variables(set);
        let at = |name: &str| options.iter().position(|option| option.eq_ignore_ascii_case(name));
        if at("/l").is_some() {
            return vec![self.gap(Source::Name)];
        } else if at("/f").is_some() {
            return self.loop_lines(&set, options.concat().contains("tokens="));
        }
        let kind =
            Search::new(at("/r").is_some()).and(&["-type", if at("/d").is_some() { "d" } else { "f" }]);
        let root =
            at("/r").and_then(|at| options.get(at + 1)).filter(|word| !word.eq_ignore_ascii_case("/d"));
        let root = self.cmd_path(&root.map_or(".".to_owned(), |root| root.replace('"', "")));
        let item = |word: String| match self.cmd_path(&word) {
            name if at("/r").is_some() && is_pattern(&name) => {
                self.found(&root, &kind.clone().named(&[name], true))
            }
            name if at("/r").is_some() => {
                self.found(&root, &Search::new(true).named(&[name.replace('.', "?")], true))
            }
            path if is_pattern(&path) => {
                self.found(split(&path).0, &kind.clone().named(&[split(&path).1.to_owned()], true))
            }
            _ => word,
        };
        parse::words(&set, ",;").into_iter().map(item).collect()
    }

    /// What `for /f` reads: a command's output, a string, or files.
    fn loop_lines(&mut self, set: &str, is_cut: bool) -> Vec<String> {
        let line = match set.strip_prefix(['\'', '`']) {
            Some(line) => line.trim_end_matches(['\'', '`']).replace('^', ""),
            None if set.starts_with('"') => return vec![self.derived(set.to_owned())],
            None => format!("type {set}"),
        };
        let output = self.capture(|shell| {
            shell.subshell(|shell| shell.on_this_line(|shell| shell.read_as(Language::Cmd, &line)))
        });
        let is_whole = |line: &str| !is_cut || set.contains("dir ") || is_known(line) && !line.contains(' ');
        output
            .lines()
            .map(|line| if is_whole(line) { line.to_owned() } else { self.derived(line.to_owned()) })
            .collect()
    }
}

/// Takes the letters of a leading `~dp`, up to the last character that may be a variable's name.
fn modifiers(text: &str, is_variable: impl Fn(char) -> bool) -> (&str, &str) {
    let Some(rest) = text.strip_prefix('~') else { return ("", text) };
    let letters = rest.chars().take(8).take_while(|c| "fdpnxsatz".contains(*c)).count();
    let end = (0..=letters).rev().find(|at| rest[*at..].starts_with(&is_variable));
    end.map_or(("", text), |end| rest.split_at(end))
}
