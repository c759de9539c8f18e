//! Runs a pipeline, and finds what each of its names stands for: an alias, a function, a cmdlet or a program.

use std::mem;

use super::values::{self, Value};
use super::{binding, catalog};
use crate::shell::command::Access;
use crate::shell::gaps::is_known;
use crate::shell::state::{Shell, Streams};
use crate::shell::syntax::Boundary;
use crate::shell::syntax::powershell::{Argument, Element, Expr, Producer};
use crate::shell::variables::function_variable;

/// A command, with its arguments worked out.
pub struct Invocation {
    /// As it was written, which may be an alias.
    pub name: String,
    pub arguments: Vec<Argument<Value>>,
    pub input: Option<Value>,
    /// The commands before it are still running, so that a file which it opens is emptied before they read it.
    pub is_streamed: bool,
}

impl Invocation {
    /// The items of every argument.
    pub fn values(&self) -> Value {
        let value = |argument: &Argument<Value>| match argument {
            Argument::Value(value) | Argument::Splat(value) | Argument::Named(_, Some(value)) => {
                value.clone()
            }
            Argument::Named(_, None) => Value::new(),
        };
        self.arguments.iter().flat_map(value).collect()
    }
}

impl Shell<'_> {
    pub(super) fn powershell_pipeline(&mut self, elements: &[Element]) {
        let Some((last, earlier)) = elements.split_last() else { return };
        let is_streamed = matches!(elements[0].source, Producer::Command { .. });
        let mut input = None;
        for element in earlier {
            let output = self.capture(|shell| shell.element(element, input.take(), is_streamed));
            input = Some(self.lines(output));
        }
        self.element(last, input, is_streamed);
    }

    fn element(&mut self, element: &Element, input: Option<Value>, is_streamed: bool) {
        self.spelled(&element.text, element.text.clone(), |shell| {
            let file = |(number, access, path): &(u32, Access, Expr)| {
                let path = shell.text_of(path);
                (
                    *number,
                    *access,
                    if path.is_empty() { "/dev/null".to_owned() } else { shell.local_path(&path) },
                )
            };
            let files: Vec<_> = element.redirects.iter().map(file).collect();
            let streams = shell.open(files);
            match &element.source {
                Producer::Value(expr) => {
                    let value = shell.value(expr);
                    shell.with_streams(&streams, |shell| shell.put_out(&value));
                }
                Producer::Command { name, is_dotted, arguments } => {
                    let (name, arguments) = (shell.text_of(name), shell.arguments(arguments));
                    let text = input.as_ref().map(|input| (input.join("\n") + "\n").into());
                    let outer = mem::replace(&mut shell.frame.input, text);
                    let call = Invocation { name, arguments, input, is_streamed };
                    shell.invoke(call, *is_dotted, &streams);
                    shell.frame.input = outer;
                }
            }
        });
    }

    pub(super) fn arguments(&mut self, arguments: &[Argument<Expr>]) -> Vec<Argument<Value>> {
        let mut all = Vec::new();
        for argument in arguments {
            match argument {
                Argument::Named(name, value) => {
                    all.push(Argument::Named(name.clone(), value.as_ref().map(|value| self.value(value))))
                }
                Argument::Value(value) => all.push(Argument::Value(self.value(value))),
                Argument::Splat(variable) => match self.value(variable) {
                    table if values::is_table(&table) => {
                        let entries = values::entries(&table).filter(|(key, _)| !key.is_empty());
                        all.extend(entries.map(|(key, _)| {
                            Argument::Named(key.to_owned(), Some(values::lookup(&table, key)))
                        }));
                    }
                    items => {
                        all.extend(binding::from_words(&values::items(&items).cloned().collect::<Vec<_>>()))
                    }
                },
            }
        }
        all
    }

    /// Sends a value down the pipeline, or else to the agent.
    pub(super) fn put_out(&mut self, value: &[String]) {
        if self.frame.captured {
            value.iter().filter(|item| !item.is_empty()).for_each(|item| self.print(&format!("{item}\n")));
        } else {
            // As the text of `pwsh -Command`, a block is run.
            self.run_blocks(value, &[]);
            self.display(value);
        }
    }

    /// Shows a value to the agent, whatever captures the output.
    pub(super) fn display(&mut self, value: &[String]) {
        if !value.iter().all(|item| is_known(item)) {
            let outer = (mem::replace(&mut self.frame.captured, false), self.status.clone());
            self.standard("echo", &[values::joined(value, " ")]);
            (self.frame.captured, self.status) = outer;
        }
    }

    pub(super) fn invoke(&mut self, mut call: Invocation, is_dotted: bool, streams: &Streams) {
        // These are functions that PowerShell defines.
        if let Some(folder @ (".." | "\\" | "~")) = call.name.strip_prefix("cd") {
            call.arguments = vec![Argument::Value(vec![folder.to_owned()])];
            call.name = "cd".to_owned();
        }
        let defined = |shell: &Self, key: String| shell.variables.scalar(&key).map(str::to_owned);
        call.name = defined(self, format!("alias {}", call.name.to_lowercase())).unwrap_or(call.name);
        let bodies = defined(self, function_variable(&call.name.to_lowercase()))
            .map(|bodies| self.symbols.values(&bodies));
        let body = |index: &String| index.parse().map_or(call.name.clone(), values::block);
        let names = bodies
            .map_or_else(|| self.symbols.values(&call.name), |bodies| bodies.iter().map(body).collect());
        let run = |shell: &mut Self, arm: usize| match values::block_index(&names[arm]) {
            Some(_) => {
                shell.with_streams(streams, |shell| shell.call_block(&names[arm], &call.arguments, is_dotted))
            }
            None => shell.start_command(&names[arm], &call, is_dotted, streams),
        };
        if names.len() == 1 { run(self, 0) } else { self.branch(names.len(), run) }
    }

    fn start_command(&mut self, name: &str, call: &Invocation, is_dotted: bool, streams: &Streams) {
        let words = binding::to_words(&call.arguments);
        if let Some(cmdlet) = catalog::find(name, &call.arguments) {
            let form = [&[cmdlet.name.to_owned()], &words[..]].concat().join(" ").replace('\n', ",");
            return self.spelled(&self.spelling().text, form, |shell| {
                shell.with_streams(streams, |shell| shell.cmdlet(cmdlet, call));
            });
        }
        if catalog::sounds_destructive(name) && !binding::bind(&[], &call.arguments).must("WhatIf") {
            return self.cannot_read(&format!(
                "`{name}` is not known, and its name says that it removes or stops something"
            ));
        }
        let file = name.contains(['/', '\\']).then(|| self.script_named(name, "ps1")).flatten();
        let mut line = vec![name.to_owned()];
        if name.to_lowercase().ends_with(".ps1") || file.is_some() {
            line[0] = file.unwrap_or_else(|| self.local_path(name));
            line.splice(..0, is_dotted.then(|| "source".to_owned()));
            line.extend(words);
        } else {
            call.arguments.iter().for_each(|argument| self.program_words(name, argument, &mut line));
        }
        self.redirected(streams, |shell| shell.native(line, streams.files.clone()));
    }

    /// A program gets each item of an array as a word, and a block as its text.
    fn program_words(&mut self, program: &str, argument: &Argument<Value>, line: &mut Vec<String>) {
        let (Argument::Value(value) | Argument::Splat(value)) = argument else {
            return line.extend(binding::to_words(std::slice::from_ref(argument)));
        };
        // A cmdlet that is not known may run any block that it is given.
        if program.contains('-') {
            self.run_blocks(
                value,
                &self.frame.input.iter().map(|input| input.to_string()).collect::<Vec<_>>(),
            );
        }
        let text = |item: &String| {
            values::block_index(item)
                .and_then(|index| self.bodies.get(index))
                .map_or(item, |(block, _)| &block.text)
                .clone()
        };
        match value.as_slice() {
            [one] => line.push(text(one)),
            items => line.extend(values::items(items).map(text)),
        }
    }

    /// Unless it is dotted, what the block assigns is its own.
    pub(super) fn call_block(&mut self, block: &str, arguments: &[Argument<Value>], is_dotted: bool) {
        let Some((body, position)) =
            values::block_index(block).and_then(|index| self.bodies.get(index)).cloned()
        else {
            return;
        };
        let outer = (!is_dotted).then(|| mem::take(&mut self.hidden));
        if !is_dotted || !arguments.is_empty() {
            self.hide("@");
            self.variables.set_items("@", binding::to_words(arguments), false);
        }
        self.at_position(position, |shell| shell.scope(Boundary::Function, |shell| shell.stage(&body)));
        outer.into_iter().for_each(|outer| self.unhide(outer));
    }

    /// Walks the blocks in `value` as something that may run on any of `input`, and returns what they put out.
    pub(super) fn run_blocks(&mut self, value: &[String], input: &[String]) -> Value {
        let is_block = |item: &&String| values::block_index(item).is_some();
        let mut output = String::new();
        for block in value.iter().filter(is_block) {
            let any =
                self.symbols.one_of("$_", input.iter().filter(|item| !is_block(item)).cloned().collect());
            let any = if any.is_empty() { self.derived(any) } else { any };
            let walk = |shell: &mut Self| {
                shell.for_each("_", std::slice::from_ref(&any), |shell| shell.call_block(block, &[], true))
            };
            output += &self.capture(|shell| shell.maybe(walk));
        }
        self.lines(output)
    }
}
