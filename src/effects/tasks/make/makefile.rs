//! Reads a makefile, with those that it includes, into its rules and variables.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use super::variables::{self, Variables, find_outside};
use crate::effects::tasks::plan::{Plan, ScriptFile, join};
use crate::shell::{Runs, ScriptLine, Started, is_known};

const MAX_INCLUDE_DEPTH: usize = 8;

pub struct Rule {
    pub file: Rc<ScriptFile>,
    pub line: usize,
    /// In a rule for a pattern, the targets' pattern.
    pub pattern: Option<String>,
    pub prerequisites: String,
    /// Each line's number, and its place in the file's text.
    pub recipe: Vec<(usize, Range<usize>)>,
}

pub struct Assignment {
    pub name: String,
    pub operator: &'static str,
    pub text: String,
    pub is_exported: bool,
}

pub struct Makefile<'a> {
    pub variables: Variables<'a>,
    pub plan: Plan,
    pub rules: Vec<Rule>,
    /// The rules of each target, as positions among `rules`.
    pub targets: HashMap<String, Vec<usize>>,
    /// The rules whose targets are patterns.
    pub patterns: Vec<(String, usize)>,
    /// What holds only while a target is made.
    pub target_variables: Vec<(String, Rc<Assignment>)>,
    pub first_target: Option<String>,
    pub exported: Vec<String>,
    pub exports_all: bool,
    /// What each line of a recipe starts with.
    recipe_prefix: char,
}

/// How far an `ifeq` has come.
#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Taken,
    Awaited,
    Passed,
}

/// A line with those that continue it.
struct Lines<'t> {
    text: &'t str,
    offset: usize,
    number: usize,
}

impl Iterator for Lines<'_> {
    type Item = (usize, Range<usize>);

    fn next(&mut self) -> Option<Self::Item> {
        let (start, number, bytes) = (self.offset, self.number, self.text.as_bytes());
        loop {
            let end = self.offset
                + memchr::memchr(b'\n', bytes.get(self.offset..)?).unwrap_or(bytes.len() - self.offset);
            (self.offset, self.number) = (end + 1, self.number + 1);
            if !bytes[start..end].ends_with(b"\\") || end == bytes.len() {
                return Some((number, start..end));
            }
        }
    }
}

impl<'a> Makefile<'a> {
    pub fn new(variables: Variables<'a>) -> Self {
        let (plan, rules, targets, patterns, target_variables, first_target, exported) = Default::default();
        Self {
            variables,
            plan,
            rules,
            targets,
            patterns,
            target_variables,
            first_target,
            exported,
            exports_all: false,
            recipe_prefix: '\t',
        }
    }

    /// Returns where the file starts, if it can be read.
    pub fn read(&mut self, name: &str, depth: usize) -> Option<ScriptLine> {
        let file = Rc::new(self.variables.files.read(&join(self.variables.around.folder, name))?);
        self.variables.assign("MAKEFILE_LIST", "+=", name, false);
        self.plan.sources.push(file.text.clone());
        let mut lines = Lines { text: &file.text, offset: 0, number: 1 };
        let (mut branches, mut rule) = (Vec::new(), None::<usize>);
        while let Some((number, range)) = lines.next() {
            let (written, is_skipped) =
                (&file.text[range.clone()], branches.iter().any(|branch| *branch != Branch::Taken));
            if let Some(rule) = rule.filter(|_| written.starts_with(self.recipe_prefix)) {
                let range = range.start + self.recipe_prefix.len_utf8()..range.end;
                self.rules[rule].recipe.extend((!is_skipped).then_some((number, range)));
                continue;
            }
            let line = cleaned(written);
            let (word, rest) = first_word(&line);
            if word.is_empty() || self.branch(&mut branches, word, rest, is_skipped) {
                continue;
            }
            let defined = [(word, rest), first_word(rest)].into_iter().find(|(word, _)| *word == "define");
            if let Some((_, name)) = defined {
                let body = lines
                    .by_ref()
                    .map(|(_, range)| &file.text[range])
                    .take_while(|line| first_word(line).0 != "endef");
                let body = body.collect::<Vec<_>>().join("\n");
                if !is_skipped {
                    self.variables.assign(name.trim_end_matches([' ', ':', '=']), "=", &body, false);
                }
            } else if !is_skipped {
                rule = self.statement(&line, &file, number, range, depth);
                self.run_commands(&file, number);
            }
        }
        Some(file.start.clone())
    }

    /// Adds the steps that `$(shell …)` has asked for.
    pub fn run_commands(&mut self, file: &ScriptFile, line: usize) {
        for command in std::mem::take(&mut self.variables.commands) {
            let step = Started { text: format!(": \"$({command}\n)\""), ..Started::default() };
            self.plan.add(
                ScriptLine { line, ..file.start.clone() },
                Runs::AsStep,
                self.variables.around.folder,
                step,
            );
        }
    }

    /// Returns whether the line is `ifeq` or one of its kin.
    fn branch(&mut self, branches: &mut Vec<Branch>, word: &str, rest: &str, is_skipped: bool) -> bool {
        let mut entered = |word, rest| if self.holds(word, rest) { Branch::Taken } else { Branch::Awaited };
        match (word, branches.last_mut()) {
            ("ifeq" | "ifneq" | "ifdef" | "ifndef", _) => {
                branches.push(if is_skipped { Branch::Passed } else { entered(word, rest) })
            }
            ("else", Some(branch @ Branch::Awaited)) => {
                let (word, rest) = first_word(rest);
                *branch = entered(word, rest);
            }
            ("else", Some(branch)) => *branch = Branch::Passed,
            ("endif", _) => drop(branches.pop()),
            _ => return false,
        }
        true
    }

    /// What is not known equals nothing else.
    fn holds(&mut self, word: &str, rest: &str) -> bool {
        let holds = match word {
            "" => return true,
            "ifdef" | "ifndef" => !self.variables.settled(&format!("$({rest})")).is_empty(),
            _ => {
                let sides = match rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
                    Some(inside) => variables::split(inside, 2),
                    None => rest.split(['"', '\'']).skip(1).step_by(2).collect(),
                };
                matches!(sides[..], [left, right] if self.variables.settled(left) == self.variables.settled(right))
            }
        };
        holds != word.starts_with("ifn")
    }

    /// Returns the rule that the line opens, if it is one.
    fn statement(
        &mut self,
        line: &str,
        file: &Rc<ScriptFile>,
        number: usize,
        range: Range<usize>,
        depth: usize,
    ) -> Option<usize> {
        if let Some(Assignment { name, operator, text, is_exported }) = assignment(line) {
            let name = self.variables.settled(&name);
            self.variables.assign(&name, operator, &text, line.starts_with("override "));
            if name == ".RECIPEPREFIX" {
                self.recipe_prefix = self.variables.settled(&text).chars().next().unwrap_or('\t');
            }
            self.exported.extend(is_exported.then_some(name));
            return None;
        }
        match (first_word(line), find_outside(line, b":")) {
            (("include" | "-include" | "sinclude", names), _) => self.include(names, file, depth),
            (("export", ""), _) => self.exports_all = true,
            (("export", names), None) => {
                self.exported.extend(self.variables.settled(names).split_whitespace().map(str::to_owned))
            }
            (_, Some(colon)) => {
                return self.rule(&line[..colon], line[colon..].trim_start_matches(':'), file, number, range);
            }
            _ if line.contains("$(eval") => {
                self.variables.deferred.expects_settings = true;
                self.plan.give_up(&file.start, "it makes rules with `$(eval …)`");
            }
            _ => drop(self.variables.expand(line)),
        }
        None
    }

    fn include(&mut self, names: &str, from: &ScriptFile, depth: usize) {
        if depth >= MAX_INCLUDE_DEPTH {
            return self.plan.give_up(
                &from.start,
                &format!("its includes are nested more than {MAX_INCLUDE_DEPTH} deep"),
            );
        }
        // A compiler writes a `.d` file for each source file, with prerequisites and no recipes.
        let names = self.variables.settled(names);
        self.variables.deferred.expects_settings |= !is_known(&names);
        for name in names.split_whitespace().filter(|name| is_known(name) && !name.ends_with(".d")) {
            let names = if name.contains('*') {
                self.variables.settled(&format!("$(wildcard {name})"))
            } else {
                name.into()
            };
            for name in names.split_whitespace() {
                self.variables.deferred.expects_settings |= self.read(name, depth + 1).is_none();
            }
        }
    }

    fn rule(
        &mut self,
        targets: &str,
        rest: &str,
        file: &Rc<ScriptFile>,
        line: usize,
        range: Range<usize>,
    ) -> Option<usize> {
        let targets = self.variables.expand(targets);
        let targets = targets.split_ascii_whitespace().map(|target| target.trim_start_matches("./"));
        let semicolon = find_outside(rest, b";");
        let rest_of_head = &rest[..semicolon.unwrap_or(rest.len())];
        if let Some(assignment) = assignment(rest_of_head.trim()).map(Rc::new) {
            self.target_variables.extend(targets.map(|target| (target.to_owned(), Rc::clone(&assignment))));
            return None;
        }
        let (index, listed) = (self.rules.len(), self.variables.expand(rest_of_head));
        let (pattern, prerequisites) = listed
            .split_once(':')
            .map_or((None, &*listed), |(pattern, rest)| (Some(pattern.trim().to_owned()), rest));
        let inline = semicolon
            .and_then(|_| find_outside(&file.text[range.clone()], b";"))
            .map(|at| (line, range.start + at + 1..range.end));
        self.rules.push(Rule {
            file: Rc::clone(file),
            line,
            pattern,
            prerequisites: prerequisites.to_owned(),
            recipe: Vec::from_iter(inline),
        });
        for target in targets {
            if target.contains('%') {
                self.patterns.push((target.to_owned(), index));
                continue;
            }
            if self.first_target.is_none() && !target.starts_with('.') {
                self.first_target = Some(target.to_owned());
            }
            self.targets.entry(target.to_owned()).or_default().push(index);
        }
        Some(index)
    }
}

/// A line outside a recipe, without its comment and its line breaks.
fn cleaned(line: &str) -> Cow<'_, str> {
    let comment = memchr::memchr_iter(b'#', line.as_bytes()).find(|at| !line[..*at].ends_with('\\'));
    let line = line[..comment.unwrap_or(line.len())].trim_ascii();
    if line.contains('\\') { line.replace("\\\n", " ").replace("\\#", "#").into() } else { line.into() }
}

fn first_word(line: &str) -> (&str, &str) {
    let line = line.trim_ascii();
    let (word, rest) = line
        .split_at(line.bytes().position(|byte| matches!(byte, b' ' | b'\t' | b'(')).unwrap_or(line.len()));
    (word, rest.trim_ascii_start())
}

fn assignment(line: &str) -> Option<Assignment> {
    let at = find_outside(line, b":=")?;
    let (start, operator) = match (line[..at].bytes().last(), &line[at..]) {
        (_, rest) if rest.starts_with(':') => {
            (at, [":=", "::="].into_iter().find(|operator| rest.starts_with(operator))?)
        }
        (Some(b'+'), _) => (at - 1, "+="),
        (Some(b'?'), _) => (at - 1, "?="),
        (Some(b'!'), _) => (at - 1, "!="),
        _ => (at, "="),
    };
    let mut name = line[..start].trim_ascii();
    let is_exported = name.starts_with("export ");
    while let ("export" | "override" | "private", rest) = first_word(name)
        && !rest.is_empty()
    {
        name = rest;
    }
    let text = line[start + operator.len()..].trim_ascii_start().to_owned();
    Some(Assignment { name: name.to_owned(), operator, text, is_exported })
}
