//! Walks PowerShell's statements. What a statement puts out is printed, one item to a line, so that the
//! shell's own captures and pipes carry it.
//!
//! | Step | Files |
//! |---|---|
//! | Text into a tree | `parse/` |
//! | Expressions into values | `expressions`, `values`, `dotnet` |
//! | Starting a command | `commands`, `binding` |
//! | Cmdlets | `catalog`, `cmdlets`, `items`, `listing`, `system` |

mod binding;
mod catalog;
mod cmdlets;
mod commands;
mod dotnet;
mod expressions;
mod items;
mod listing;
mod parse;
mod system;
mod values;

use std::mem;

use self::binding::Kind;
use self::values::Value;
use super::paths::split;
use crate::shell::command::Access;
use crate::shell::gaps::is_known;
use crate::shell::join::Join;
use crate::shell::state::Shell;
use crate::shell::symbols::Source;
use crate::shell::syntax::powershell::{Expr, Parameter, Producer, Statement, Step, lone_element};
use crate::shell::syntax::{Boundary, Script};
use crate::shell::syntax_error::Result;

/// .NET starts its relative paths where the process began, whatever `Set-Location` does. No script can name this.
const PROCESS_FOLDER: &str = "process folder";

impl Shell<'_> {
    pub(super) fn read_powershell(&mut self, source: &str) -> Result<()> {
        let script = parse::script(source)?;
        if self.variables.get(PROCESS_FOLDER).is_none() {
            self.variables.set(PROCESS_FOLDER, self.location().folder);
        }
        let outer = mem::replace(&mut self.frame.in_powershell, true);
        self.script(&script);
        self.frame.in_powershell = outer;
        Ok(())
    }

    pub fn powershell_statement(&mut self, statement: &Statement, text: &str) {
        self.spelled(text, String::new(), |shell| match statement {
            Statement::Pipeline(elements) => shell.powershell_pipeline(elements),
            Statement::Assign { target, operator, value } => {
                let value = shell.value(value);
                shell.assign(target, *operator, value);
            }
            Statement::If { arms, otherwise } => shell.powershell_if(arms, otherwise),
            Statement::ForEach { variable, items, body } => {
                let items = shell.value(items);
                shell.for_each(variable, &items, |shell| shell.script(body));
            }
            Statement::Repeat(body) => {
                shell.scope(Boundary::Loop, |shell| shell.repeat(|shell| shell.script(body)))
            }
            Statement::Maybe(body) => shell.maybe(|shell| shell.script(body)),
            Statement::Parameters(parameters) => shell.take_parameters(parameters),
            Statement::Leave(boundary) => shell.leave(*boundary, 1),
            Statement::Unreadable(why) => shell.cannot_read(why),
        });
    }

    fn for_each(&mut self, variable: &str, items: &[String], round: impl Fn(&mut Self)) {
        let name = format!("${}", variable.to_lowercase());
        let outer = self.variables.get(&name).cloned();
        // A table is one item, and any of its values may be meant by a member of it.
        if values::is_table(items) {
            self.variables.set_items(&name, items, false);
            self.maybe(&round);
        } else {
            self.each(&name, values::items(items).cloned().collect(), round);
        }
        if variable == "_" {
            self.variables.restore(&name, outer);
        }
    }

    /// An arm is left out only if its test must fail, as for a switch that a script was not given.
    fn powershell_if(&mut self, arms: &[(Expr, Script)], otherwise: &Script) {
        let (fork, had_left, mut join) = (self.fork(), std::mem::take(&mut self.left), Join::default());
        let (mut absent, mut is_settled) = (None, false);
        for (test, body) in arms {
            let outcome = self.test_outcome(test);
            let (tested, left) = (self.fork(), self.left);
            if outcome.holds != Some(false) {
                let absent = outcome.absent_if_true.or(absent.clone());
                self.narrowed_by(test, |shell| shell.only_without(absent, |shell| shell.script(body)));
                self.arrive(&mut join, fork);
            }
            self.rewind(tested);
            (self.left, absent) = (left, outcome.absent_if_false.or(absent));
            is_settled = outcome.holds == Some(true);
            if is_settled {
                break;
            }
        }
        if !is_settled {
            self.only_without(absent, |shell| shell.script(otherwise));
            self.arrive(&mut join, fork);
        }
        self.merge(join, fork);
        self.left |= had_left;
        self.status = Default::default();
    }

    fn test_outcome(&mut self, test: &Expr) -> Outcome {
        match test.bare() {
            Expr::Unary(operator, inner) if operator == "not" => {
                let Outcome { holds, absent_if_true, absent_if_false } = self.test_outcome(inner);
                let holds = holds.map(|holds| !holds);
                Outcome { holds, absent_if_true: absent_if_false, absent_if_false: absent_if_true }
            }
            test @ Expr::Output(script) => match lone_element(script).map(|element| &element.source) {
                Some(Producer::Command { name: Expr::Text(name), arguments, .. })
                    if name.eq_ignore_ascii_case("Test-Path") =>
                {
                    Outcome { absent_if_false: self.tested_path(arguments), ..Outcome::default() }
                }
                _ => Outcome { holds: expressions::truth(&self.value(test)), ..Outcome::default() },
            },
            test => Outcome { holds: expressions::truth(&self.value(test)), ..Outcome::default() },
        }
    }

    fn assign(&mut self, target: &Expr, operator: Option<char>, value: Value) {
        match target {
            Expr::Variable(name) => {
                let value = match operator {
                    None => value,
                    Some(operator) => {
                        let old = self.get_variable(name);
                        self.operate(
                            &if operator == '?' { "??".into() } else { operator.to_string() },
                            old,
                            value,
                        )
                    }
                };
                self.set_variable(name, value);
            }
            Expr::Unary(cast, inner) => {
                let value =
                    if cast.contains("[]") || cast == "[array]" { values::array(value) } else { value };
                self.assign(inner, operator, value);
            }
            Expr::Array(targets) => {
                let any = self.symbols.one_of("an item", value);
                targets.iter().for_each(|target| self.assign(target, None, vec![any.clone()]));
            }
            // Nothing is taken out of a table or an array, so it has all that it may have.
            Expr::Access(base, steps) => {
                let (Expr::Variable(name), [Step::Member(key) | Step::Index(key)]) =
                    (&**base, steps.as_slice())
                else {
                    return drop(self.value(target));
                };
                let (old, key) = (self.get_variable(name), self.text_of(key));
                self.add_to(name, old, &key, value);
            }
            _ => drop(self.value(target)),
        }
    }

    fn add_to(&mut self, name: &str, old: Value, key: &str, value: Value) {
        let new = match old.as_slice() {
            _ if values::is_table(&old) => [old, values::entry(key, value)].concat(),
            [object] if !is_known(object) => vec![self.derived(object.clone() + &value.concat())],
            _ => values::array([old, value].concat()),
        };
        self.set_variable(&format!("script:{name}"), new);
    }

    fn get_variable(&mut self, name: &str) -> Value {
        let written = format!("${name}");
        let (scope, name) = name.rsplit_once(':').unwrap_or(("", name));
        if scope.eq_ignore_ascii_case("env") {
            return vec![self.environment(name, &written)];
        }
        let lower = name.to_lowercase();
        if let Some(items) =
            self.variables.items(&format!("${}", if lower == "psitem" { "_" } else { &lower }))
        {
            self.spend(items.iter().map(|item| item.len() + 1).sum());
            return items.to_vec();
        }
        let script = || self.position.at.as_ref().map(|at| at.file.to_string());
        vec![match lower.as_str() {
            "null" | "false" | "whatifpreference" => return Value::new(),
            "args" => return values::array(self.given_arguments()),
            "input" => return self.lines(self.frame.input.as_deref().unwrap_or_default().to_owned()),
            "true" => values::TRUE.to_owned(),
            "home" => self.variable("HOME"),
            "pwd" => self.variable("PWD"),
            "pscommandpath" | "myinvocation" if script().is_some() => script().unwrap_or_default(),
            "psscriptroot" if script().is_some() => split(&script().unwrap_or_default()).0.to_owned(),
            "?" | "pid" | "lastexitcode" => self.symbols.gap(&written, Source::Name),
            _ => self.symbols.gap(&written, Source::Variable(name.to_owned())),
        }]
    }

    fn set_variable(&mut self, name: &str, value: Value) {
        let (scope, name) = name.rsplit_once(':').unwrap_or(("", name));
        let key = format!("${}", name.to_lowercase());
        match scope.to_lowercase().as_str() {
            _ if key == "$null" => {}
            "env" => self.export(&name.to_uppercase(), &values::joined(&value, " ")),
            // `${C:\notes.txt} = …` writes that file.
            drive if drive.len() == 1 => {
                let path = self.local_path(&format!("{drive}:{name}"));
                self.write(&path, &values::joined(&value, "\n"), Access::Replace);
            }
            scope => {
                if scope.is_empty() {
                    self.hide(&key);
                }
                self.variables.set_items(&key, value, false);
            }
        }
    }

    fn take_parameters(&mut self, parameters: &[Parameter]) {
        let kind = |parameter: &Parameter| if parameter.is_switch { Kind::Switch } else { Kind::Positional };
        let declared: Vec<_> =
            parameters.iter().map(|parameter| (parameter.name.as_str(), kind(parameter))).collect();
        let bound = binding::bind(&declared, &binding::from_words(&self.given_arguments()));
        if bound.must("WhatIf") {
            self.set_variable("WhatIfPreference", vec![values::TRUE.to_owned()]);
        }
        for Parameter { name, default, takes_input, .. } in parameters {
            let value = match (bound.get(name), default) {
                (Some(value), _) => value.clone(),
                // It may have been given by an alias, or in a word that is not known.
                _ if bound.is_doubtful => {
                    let usual = default.as_ref().map(|default| self.text_of(default)).unwrap_or_default();
                    let values = vec![usual, self.gap(Source::Unknown)];
                    vec![self.symbols.one_of(&format!("${name}"), values)]
                }
                (None, _) if *takes_input && self.frame.input.is_some() => self.get_variable("input"),
                (None, default) => default.as_ref().map(|default| self.value(default)).unwrap_or_default(),
            };
            self.set_variable(name, value);
        }
    }
}

/// What is known of a test.
#[derive(Default)]
struct Outcome {
    holds: Option<bool>,
    /// A path at which there is no file if it holds.
    absent_if_true: Option<String>,
    absent_if_false: Option<String>,
}
