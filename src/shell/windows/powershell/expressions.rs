//! Works out PowerShell's expressions as far as a path or a command may come of them. The rest is a gap.

use std::rc::Rc;

use super::values::{self, TRUE, Value};
use crate::shell::args::among;
use crate::shell::gaps::is_known;
use crate::shell::state::Shell;
use crate::shell::symbols::Source;
use crate::shell::syntax::powershell::{Expr, Step};
use crate::shell::windows::paths::split;
use crate::wildcard::is_pattern;

/// Members that say how many, how large or whether, and so carry nothing of a secret.
const MEASURES: &str =
    "count length exists psiscontainer lastwritetime creationtime mode statuscode keys lines sum";
/// Members that stand for the file, the process or the text itself.
const ITSELF: &str = "fullname path pspath providerpath mycommand definition source id content";

/// Only `$true` is taken to hold, since output that is captured is all that a command *may* print.
pub fn truth(value: &[String]) -> Option<bool> {
    match value {
        [] => Some(false),
        [item] if item.is_empty() || item == TRUE => Some(item == TRUE),
        _ => None,
    }
}

fn is_number(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_digit() || ".kKmMgGbB".contains(c))
}

/// Whether these operands of `-replace` drop all that follows an `=`, as `'=.*', '=***'` do.
fn masks_values(operands: &[String]) -> bool {
    let Some((pattern, replacement)) = operands.split_first() else { return false };
    among("=.* =.+ =.*$ =.+$", pattern)
        && replacement.iter().all(|text| is_known(text) && !text.contains('$'))
}

impl Shell<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Value {
        let value = match expr.bare() {
            _ if !self.spend(8) => Value::new(),
            Expr::Text(text) | Expr::Type(text) => vec![text.clone()],
            Expr::Joined(pieces) => vec![pieces.iter().map(|piece| self.text_of(piece)).collect()],
            Expr::Variable(name) => self.get_variable(name),
            Expr::Array(items) => values::array(items.iter().flat_map(|item| self.value(item)).collect()),
            Expr::Table(entries) => {
                let entries = entries
                    .iter()
                    .flat_map(|(key, value)| values::entry(&self.text_of(key), self.value(value)));
                values::entry("", Value::new()).into_iter().chain(entries).collect()
            }
            Expr::Output(script) if script.is_empty() => Value::new(),
            Expr::Output(script) => self.captured(|shell| shell.script(script)),
            Expr::Block(block) => {
                self.bodies.push((Rc::clone(block), self.position.clone()));
                vec![values::block(self.bodies.len() - 1)]
            }
            Expr::Unary(operator, operand) => self.unary(operator, operand),
            Expr::Chain(first, others) => others.iter().fold(self.value(first), |left, (operator, right)| {
                let right = self.value(right);
                self.operate(operator, left, right)
            }),
            Expr::Access(base, steps) => self.access(base, steps),
        };
        if self.spend(value.iter().map(|item| item.len() + 1).sum()) { value } else { Value::new() }
    }

    pub(super) fn text_of(&mut self, expr: &Expr) -> String {
        values::joined(&self.value(expr), " ")
    }

    /// What `walk` puts out. A command that prints nothing here may still have a result.
    pub(super) fn captured(&mut self, walk: impl FnOnce(&mut Self)) -> Value {
        let output = self.capture(walk);
        Some(self.lines(output))
            .filter(|lines| !lines.is_empty())
            .unwrap_or_else(|| vec![self.gap(Source::Unknown)])
    }

    pub(super) fn lines(&mut self, text: String) -> Value {
        text.lines().map(|line| if line == TRUE { self.gap(Source::Name) } else { line.to_owned() }).collect()
    }

    /// A number, a date or a truth that is not known.
    pub(super) fn small(&mut self) -> Value {
        vec![self.gap(Source::Name)]
    }

    /// Something that is made out of `value`, and may show what that holds.
    pub(super) fn made_from(&mut self, value: &[String]) -> Value {
        self.run_blocks(value, value);
        vec![self.derived(value.concat())]
    }

    fn settled(&mut self, truth: Option<bool>) -> Value {
        truth.map_or_else(|| self.small(), |holds| Vec::from_iter(holds.then(|| TRUE.to_owned())))
    }

    fn unary(&mut self, operator: &str, operand: &Expr) -> Value {
        let value = self.value(operand);
        match operator {
            "not" => self.settled(truth(&value).map(|holds| !holds)),
            "++" => {
                let number = self.small();
                if let Expr::Variable(name) = operand {
                    self.set_variable(name, number.clone());
                }
                number
            }
            "[void]" => Value::new(),
            "join" => vec![values::joined(&value, "")],
            "[array]" | "[string[]]" | "[object[]]" => values::array(value),
            "[string]" => vec![values::joined(&value, " ")],
            _ if among("[io.fileinfo] [io.directoryinfo]", operator) => self.dotnet_paths(&value),
            _ if among("[pscustomobject] [ordered] [hashtable] [uri] [ref]", operator) => value,
            _ if among("[int] [long] [double] [bool] [datetime] [version] bnot", operator)
                || operator.is_empty() =>
            {
                self.small()
            }
            _ => self.made_from(&value),
        }
    }

    pub(super) fn operate(&mut self, operator: &str, left: Value, right: Value) -> Value {
        let (holds, known) = ((truth(&left), truth(&right)), values::known(&left).zip(values::known(&right)));
        match operator {
            "and" if holds.0 == Some(false) || holds.1 == Some(false) => Value::new(),
            "or" if holds == (Some(false), Some(false)) => Value::new(),
            "eq" | "ne" if left.len() <= 1 => {
                let is_word = |text: &str| !is_number(text) && text != TRUE;
                let differ = known
                    .is_some_and(|(a, b)| is_word(a) && is_word(b) && a.to_lowercase() != b.to_lowercase());
                self.settled(differ.then_some(operator == "ne"))
            }
            "+" => match (left.as_slice(), right.as_slice()) {
                ([], _) => right,
                ([one], _) if is_number(one) => self.small(),
                ([one], _) => vec![one.clone() + &values::joined(&right, " ")],
                _ => [left, right].concat(),
            },
            "join" => vec![values::joined(&left, &right.concat())],
            "f" => {
                let fill = |text: String, (index, item): (usize, &String)| match self
                    .spend(text.len() * (1 + item.len()) / 3)
                {
                    true => text.replace(&format!("{{{index}}}"), item),
                    false => String::new(),
                };
                let text = right.iter().enumerate().fold(left.concat(), fill);
                if text.contains('{') { self.made_from(&[text]) } else { vec![text] }
            }
            "split" if right.first().is_some_and(|separator| separator == "=") => self.split_settings(&left),
            "replace" if masks_values(&right) => vec![self.setting_names(&left)],
            // `test ? a : b`
            "?" => right,
            ":" | "??" if left.len() <= 1 && right.len() <= 1 => {
                vec![self.symbols.one_of(&self.spelling().text, vec![left.concat(), right.concat()])]
            }
            ":" | "??" => [left, right].concat(),
            _ if among(
                "and or xor - * / % .. lt le gt ge is isnot in notin contains notcontains band bor",
                operator,
            ) =>
            {
                self.small()
            }
            _ => self.made_from(&[left, right].concat()),
        }
    }

    /// What comes before the `=` in lines such as those of `.env`. That is no secret.
    fn setting_names(&mut self, lines: &[String]) -> String {
        let cut =
            |shell: &mut Self| shell.standard_with("cut -d = -f 1", &[], Some(&lines.join("\n")), Vec::new());
        self.capture(cut).trim_end().to_owned()
    }

    /// The name, and then the rest.
    pub(super) fn split_settings(&mut self, lines: &[String]) -> Value {
        vec![self.setting_names(lines), self.derived(lines.concat())]
    }

    fn access(&mut self, base: &Expr, steps: &[Step]) -> Value {
        let (mut value, mut steps) = (self.value(base), steps);
        if let (Expr::Type(name), [step, rest @ ..]) = (base, steps) {
            (value, steps) = (self.static_member(name, step), rest);
        }
        for (index, step) in steps.iter().enumerate() {
            value = match step {
                Step::Member(name) => {
                    let name = self.text_of(name).to_lowercase();
                    self.member(value, &name)
                }
                Step::Index(key) => match (self.text_of(key), value.as_slice()) {
                    (key, _) if values::is_table(&value) => self.member(value, &key),
                    (key, [name, _]) if key == "0" && self.printed_by("cut", name).is_some() => {
                        vec![name.clone()]
                    }
                    (_, [one]) if is_known(one) => self.made_from(&value),
                    _ => vec![
                        self.symbols.one_of(&self.spelling().text, values::items(&value).cloned().collect()),
                    ],
                },
                Step::Call(name, arguments) => {
                    let name = self.text_of(name);
                    let arguments: Vec<_> = arguments.iter().map(|argument| self.value(argument)).collect();
                    match (base, index, arguments.as_slice()) {
                        (Expr::Variable(variable), 0, [first, ..])
                            if among("add addrange", &name.to_lowercase()) =>
                        {
                            self.add_to(
                                variable,
                                value,
                                &first.concat(),
                                arguments.last().cloned().unwrap_or_default(),
                            );
                            Value::new()
                        }
                        _ => self.method(value, &name, &arguments),
                    }
                }
            };
        }
        value
    }

    pub(super) fn member(&mut self, value: Value, name: &str) -> Value {
        if values::is_table(&value) {
            let found = values::lookup(&value, name);
            return if found.is_empty() { self.made_from(&value) } else { found };
        } else if among(MEASURES, name) {
            return self.small();
        } else if among(ITSELF, name) {
            return value;
        }
        let of_item = |item: &String| {
            let ((folder, file), is_plain) = (split(item), is_known(item) && !is_pattern(item));
            match name {
                "name" if is_plain => file.to_owned(),
                "basename" if is_plain => file.rsplit_once('.').map_or(file, |(stem, _)| stem).to_owned(),
                "directoryname" | "directory" | "parent" if is_plain => folder.to_owned(),
                // In the current folder, a file's name is as good as its path.
                "name" if self.lists_here(item) => item.clone(),
                "name" | "basename" | "extension" | "key" => self.gap(Source::Name),
                _ => self.derived(item.clone()),
            }
        };
        values::items(&value).map(of_item).collect()
    }
}
