//! Walks a tree as the program would run, with what is known in place of real values.
//!
//! A function is read when it is called, and a module when it is imported. A condition that is known picks
//! its arm. For any other, both arms are read and the variables then have the values of either. A loop over
//! what is not known is read once. Calls that leave the program's own code go to `library`.

use std::collections::HashMap;
use std::mem;
use std::rc::Rc;

use super::callbacks::{self, Plan};
use super::heap::Record;
use super::imports::{self, Loader};
use super::library::{self, options};
use super::logic;
use super::state::{Mode, Process};
use super::tree::{Binding, Function, Node, Operator};
use super::value::{Arguments, Call, Closure, Handle, Value};
use super::{members, parse};
use crate::effects::operation::Syntax;
use crate::effects::truth::Truth;
use crate::shell::{UNKNOWN, among};

/// How many nodes are visited, besides one for each byte of the code that is run.
const MAX_STEPS: usize = 200_000;
/// How deep nodes, calls and imports may be within each other.
const MAX_DEPTH: usize = 200;
const MAX_IMPORTS: usize = 48;
const MAX_SUITE_FILES: usize = 200;
const FILTERS: &str = "where filter filter_by whereIn andWhere eq in match lt gt";

/// How a piece of code has ended, from the least final way to the most.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Flow {
    Next,
    Jump,
    Return,
    Throw,
    Exit,
}

pub struct Evaluator<'a, 'b> {
    pub process: Process<'a, 'b>,
    /// Each file that has been read, with where its lines end.
    files: Vec<(Rc<str>, Vec<u32>)>,
    modules: HashMap<String, Value>,
    file: usize,
    scope: usize,
    flow: Flow,
    returned: Vec<Value>,
    /// The functions that are running.
    stack: Vec<Rc<Function>>,
    /// The functions that a decorator has made the subcommand which the command line picks.
    commands: Vec<Value>,
    /// Node's `require.main`.
    main: Option<Value>,
    steps: usize,
    depth: usize,
    is_late: bool,
}

impl<'a, 'b> Evaluator<'a, 'b> {
    pub fn new(mut process: Process<'a, 'b>) -> Self {
        let scope = process.heap.new_record(Record::default());
        Self {
            files: vec![("".into(), Vec::new())],
            modules: HashMap::new(),
            file: 0,
            scope,
            flow: Flow::Next,
            returned: Vec::new(),
            stack: Vec::new(),
            commands: Vec::new(),
            main: None,
            steps: MAX_STEPS,
            depth: 0,
            is_late: false,
            process,
        }
    }

    /// Whether a module's own code has raised an error or exited, which stops whatever would come next.
    pub fn has_stopped(&self) -> bool {
        self.flow >= Flow::Throw
    }

    pub fn resume(&mut self) {
        self.flow = Flow::Next;
    }

    /// Reads a module's code, and returns what it exports. Inline code has an empty `path`.
    pub fn run(&mut self, path: &str, code: &str, is_main: bool) -> Value {
        let syntax = self.process.syntax;
        let json = path.ends_with(".json").then(|| format!("module.exports = {code}"));
        let code = json.as_deref().unwrap_or(code);
        let Some(tree) = parse::parse(syntax, code, path) else {
            self.process.seen.cut_short.insert(path.into());
            return Value::Unknown;
        };
        self.steps += if is_main { code.len() } else { 0 };
        let ends = memchr::memchr_iter(b'\n', code.as_bytes()).map(|at| at as u32);
        self.files.push((path.into(), ends.collect()));
        let (scope, module) = members::new_module(&mut self.process, path, is_main, &mut self.main);
        let exports = |this: &Self| {
            this.process
                .heap
                .field(&module, "exports")
                .filter(|_| syntax != Syntax::Python)
                .unwrap_or(&module)
                .clone()
        };
        self.modules.insert(path.to_owned(), exports(self));
        self.within(self.files.len() - 1, scope, |this| this.eval(&tree));
        if self.flow == Flow::Return {
            self.resume();
        }
        self.modules.insert(path.to_owned(), exports(self));
        exports(self)
    }

    /// Gives `work` most of the steps that are left, so that some remain for the code after it.
    fn with_share(&mut self, work: impl FnOnce(&mut Self) -> Value) -> Value {
        let kept = self.steps / 8;
        self.steps -= kept;
        let value = work(self);
        self.steps += kept;
        value
    }

    fn within<T>(&mut self, file: usize, scope: usize, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (mem::replace(&mut self.file, file), mem::replace(&mut self.scope, scope));
        self.process.file = Rc::clone(&self.files[file].0);
        let result = work(self);
        (self.file, self.scope) = outer;
        self.process.file = Rc::clone(&self.files[self.file].0);
        result
    }

    fn eval(&mut self, node: &Node) -> Value {
        if self.flow != Flow::Next {
            return Value::Unknown;
        } else if self.steps == 0 || self.depth >= MAX_DEPTH || self.is_exhausted() {
            self.process.seen.cut_short.insert(Rc::clone(&self.process.file));
            return Value::Unknown;
        }
        (self.steps, self.depth) = (self.steps - 1, self.depth + 1);
        let value = self.visit(node);
        self.depth -= 1;
        value
    }

    /// Whether memory or time has run out, which no share of the steps can make up for.
    fn is_exhausted(&mut self) -> bool {
        self.is_late |= self.steps % 64 == 1 && self.process.files.is_late();
        self.is_late || self.process.heap.is_full()
    }

    fn visit(&mut self, node: &Node) -> Value {
        match node {
            Node::Nothing => Value::Nothing,
            Node::Bool(value) => Value::Bool(*value),
            Node::Number(number) => Value::Number(*number),
            Node::Text(text) => Value::Text(Rc::clone(text), None),
            Node::Name(name) => match self.process.heap.get(self.scope, name) {
                Some(value) => value.clone(),
                None => Value::foreign(name, Handle::None),
            },
            Node::Template(pieces) => pieces.iter().fold(Value::of(""), |text, piece| {
                text.combine(&self.eval(piece), |left, right| format!("{left}{right}"))
            }),
            Node::List(items) => {
                let (items, is_exact) = self.items(items);
                self.process.heap.new_list(items.positional, is_exact)
            }
            Node::Record(entries) => self.record(entries),
            Node::Field(parts) => {
                let (object, key) = (self.eval(&parts[0]), self.eval(&parts[1]));
                self.member(&object, &key)
            }
            Node::Call { callee, arguments, offset } => self.call_node(callee, arguments, *offset),
            Node::Binary(operator, operands) => self.binary(*operator, operands),
            Node::Not(operand) => {
                let value = self.condition(operand);
                logic::not(&self.process.heap, &value)
            }
            Node::Assign(binding, parts) => {
                let value = self.eval(&parts[1]);
                self.assign(*binding, &parts[0], value.clone());
                value
            }
            Node::If(parts) => {
                let test = self.condition(&parts[0]);
                self.branch(&test, |this, holds| this.eval(&parts[if holds { 1 } else { 2 }]))
            }
            Node::Each(parts) => {
                let items = self.eval(&parts[1]);
                self.each(&items, |this, item| {
                    this.assign(Binding::Block, &parts[0], item);
                    this.eval(&parts[2])
                })
            }
            Node::Try(parts) => self.attempt(parts),
            Node::Block(nodes) => self.block(nodes),
            Node::Scope(nodes) => {
                let scope = Record { parent: Some(self.scope), is_block: true, ..Record::default() };
                let scope = self.process.heap.new_record(scope);
                self.within(self.file, scope, |this| this.block(nodes))
            }
            Node::Function(function) => self.function(function),
            Node::Class(parts) => self.class(parts),
            Node::Import(specifier) => {
                let specifier = self.eval(specifier).text();
                imports::import(self, &specifier)
            }
            Node::Return(value) => {
                let value = self.eval(value);
                self.returned.push(Value::either(self.process.kept(&value)));
                self.end(Flow::Return)
            }
            Node::Jump => self.end(Flow::Jump),
            Node::Throw => self.end(Flow::Throw),
            Node::Other(nodes) => {
                self.block(nodes);
                Value::Unknown
            }
            Node::Pair(_) | Node::Spread(_) => Value::Unknown,
        }
    }

    fn end(&mut self, flow: Flow) -> Value {
        if self.flow == Flow::Next {
            self.flow = flow;
        }
        Value::Unknown
    }

    fn block(&mut self, nodes: &[Node]) -> Value {
        nodes.iter().fold(Value::Nothing, |_, node| self.eval(node))
    }

    /// The items of a list or the arguments of a call, and whether their number is known.
    fn items(&mut self, nodes: &[Node]) -> (Arguments, bool) {
        let (mut items, mut is_exact) = (Arguments::default(), true);
        for node in nodes {
            match node {
                Node::Spread(list) => {
                    let list = self.eval(list);
                    let (more, is_whole) = self.process.heap.items(&list);
                    items.positional.extend(more);
                    is_exact &= is_whole;
                }
                Node::Pair(pair) => match (&pair[0], self.eval(&pair[1])) {
                    (Node::Text(name), value) => items.named.push((Rc::clone(name), value)),
                    (_, record) => items.named.extend(self.process.heap.fields(&record)),
                },
                _ => items.positional.push(self.eval(node)),
            }
        }
        (items, is_exact)
    }

    fn record(&mut self, entries: &[Node]) -> Value {
        let id = self.process.heap.new_record(Record { rest: Value::Nothing, ..Record::default() });
        for entry in entries {
            match entry {
                Node::Pair(pair) => {
                    let (key, value) = (self.eval(&pair[0]), self.eval(&pair[1]));
                    self.process.heap.set_at(id, &key, value);
                }
                Node::Spread(from) => {
                    let from = self.eval(from);
                    self.process.heap.extend(id, &from);
                }
                _ => {}
            }
        }
        Value::Record(id)
    }

    fn member(&mut self, object: &Value, key: &Value) -> Value {
        imports::submodule(self, object, key).unwrap_or_else(|| members::of(&mut self.process, object, key))
    }

    fn assign(&mut self, binding: Binding, target: &Node, value: Value) {
        let heap = &mut self.process.heap;
        match target {
            Node::Name(name) => {
                let scope = heap.lineage(self.scope).find(|scope| match binding {
                    Binding::Block => true,
                    Binding::Function => !heap.record(*scope).is_block,
                    Binding::Outer => heap.record(*scope).fields.contains_key(name),
                });
                heap.set(scope.unwrap_or(0), Rc::clone(name), value);
            }
            Node::Binary(Operator::Default, parts) => {
                let value = if matches!(value, Value::Nothing | Value::Unset(_)) {
                    self.eval(&parts[1])
                } else {
                    value
                };
                self.assign(binding, &parts[0], value);
            }
            Node::Field(parts) => {
                let (object, key) = (self.eval(&parts[0]), self.eval(&parts[1]));
                members::set(&mut self.process, &object, &key, value);
            }
            Node::List(targets) => {
                for (at, target) in targets.iter().enumerate() {
                    let (target, item) = match target {
                        Node::Spread(rest) => (&**rest, members::rest(&mut self.process.heap, &value, at)),
                        _ => (target, members::item(&self.process.heap, &value, at as i64)),
                    };
                    self.assign(binding, target, item);
                }
            }
            Node::Record(targets) => {
                for target in targets {
                    if let Node::Pair(pair) = target {
                        let key = self.eval(&pair[0]);
                        let field = self.member(&value, &key);
                        self.assign(binding, &pair[1], field);
                    } else {
                        members::import_all(&mut self.process.heap, self.scope, &value);
                    }
                }
            }
            _ => {}
        }
    }

    /// Like `eval`, but a variable that the user's shell may well have set is not taken to be unset.
    fn condition(&mut self, node: &Node) -> Value {
        match self.eval(node) {
            Value::Unset(name) if self.process.may_be_set(&name) => Value::Unknown,
            value => value,
        }
    }

    fn binary(&mut self, operator: Operator, [left, right]: &[Node; 2]) -> Value {
        let left = if matches!(operator, Operator::Or | Operator::Default) {
            self.eval(left)
        } else {
            self.condition(left)
        };
        let goes_on = match (operator, &left) {
            (Operator::Or | Operator::Default, Value::Unset(_)) => {
                let default = self.eval(right);
                return if matches!(default, Value::Nothing) {
                    left
                } else {
                    self.process.or_default(left, default)
                };
            }
            (Operator::Default, Value::Nothing) => Value::Bool(true),
            (Operator::Default, Value::Unknown | Value::Foreign(_)) => Value::Unknown,
            (Operator::Default, _) => Value::Bool(false),
            (Operator::And, _) => left.clone(),
            (Operator::Or, _) => logic::not(&self.process.heap, &left),
            _ => {
                let right = self.eval(right);
                return members::operate(&mut self.process, operator, &left, &right);
            }
        };
        let mut second = None;
        self.branch(&goes_on, |this, holds| {
            second = second.take().or(holds.then(|| this.eval(right)));
            Value::Nothing
        });
        members::short_circuit(&self.process, operator, left, second, &goes_on)
    }

    /// Reads the arm that `test` picks, or both.
    fn branch(&mut self, test: &Value, mut arm: impl FnMut(&mut Self, bool) -> Value) -> Value {
        let truth = logic::truth(&self.process.heap, test);
        if truth != Truth::Maybe || self.flow != Flow::Next {
            return arm(self, truth == Truth::Yes);
        }
        let listed = self.process.listed.clone();
        let (mut values, mut changes, mut going_on, mut flow) =
            (Vec::new(), Vec::new(), Vec::new(), Flow::Exit);
        for holds in [true, false] {
            self.process.listed = match test {
                Value::Fits(patterns, does) if *does == holds => logic::narrow(&listed, patterns),
                Value::Fits(..) => listed.clone(),
                // Any test that is not understood may pick among the files.
                _ => listed.iter().take(1).map(|_| UNKNOWN.to_string()).collect(),
            };
            self.process.heap.open_branch();
            let value = arm(self, holds);
            let (changed, ended) =
                (self.process.heap.close_branch(), mem::replace(&mut self.flow, Flow::Next));
            changes.extend((ended < Flow::Throw).then_some(changed));
            if ended == Flow::Next {
                values.push(value);
                going_on.push(mem::take(&mut self.process.listed));
            }
            flow = if ended < flow { ended } else { flow };
        }
        self.process.heap.merge(changes);
        self.process.listed = <[_; 1]>::try_from(going_on).map_or(listed, |[narrowed]| narrowed);
        self.flow = flow;
        Value::either(values)
    }

    /// Reads `round` for each item, and returns the list of its values.
    fn each(&mut self, list: &Value, mut round: impl FnMut(&mut Self, Value) -> Value) -> Value {
        let ((items, is_exact), mut values) = (self.process.heap.items(list), Vec::new());
        let (listed, mut has_all) = (self.process.listed.clone(), is_exact);
        for item in items {
            let pattern = members::listed(&item).filter(|_| !is_exact);
            let mut body = |this: &mut Self| {
                let item = pattern.clone().map_or(item.clone(), |(path, names)| {
                    this.process.listed = vec![names];
                    path
                });
                let value = round(this, item);
                values.extend(this.process.kept(&value).into_iter().filter(|_| this.flow == Flow::Next));
                has_all &= this.flow == Flow::Next;
                if this.flow == Flow::Jump {
                    this.resume();
                }
                Value::Nothing
            };
            // A round that may not happen at all picks no files of an outer loop.
            let happens = if is_exact { Value::Bool(true) } else { logic::fits("*") };
            self.branch(&happens, |this, holds| if holds { body(this) } else { Value::Nothing });
            self.process.listed.clone_from(&listed);
        }
        self.process.heap.new_list(values, has_all)
    }

    fn attempt(&mut self, [body, handlers, last]: &[Node; 3]) -> Value {
        self.eval(body);
        let ended = mem::replace(&mut self.flow, Flow::Next);
        let catches = !matches!(handlers, Node::Block(nodes) if nodes.is_empty());
        let listed = self.process.listed.clone();
        self.eval(handlers);
        self.process.listed = listed;
        self.eval(last);
        // A handler that may be passed over has not caught what was surely thrown, so nothing is taken as sure.
        self.end(if catches && ended == Flow::Throw { Flow::Next } else { ended })
    }

    fn function(&mut self, function: &Rc<Function>) -> Value {
        // A method does not see its class's other members as variables.
        let heap = &self.process.heap;
        let scope = heap.lineage(self.scope).find(|scope| !heap.record(*scope).fields.contains_key("class"));
        let closure =
            Closure { function: Rc::clone(function), scope: scope.unwrap_or(0), file: self.file, this: None };
        let value = Value::Function(Rc::new(closure));
        let name = |arguments: &[Node]| arguments.first().map(|name| name.last_name().to_owned());
        for decorator in function.decorators.iter().filter(|it| among("option argument", it.last_name())) {
            self.eval(decorator);
        }
        if let Some(name) = function
            .decorator("command")
            .map(|arguments| name(arguments).unwrap_or(function.name.to_string()))
            && options::is_picked(&self.process, &name)
        {
            self.commands.push(value.clone());
        }
        value
    }

    fn class(&mut self, [name, base, body]: &[Node; 3]) -> Value {
        let base = self.eval(base);
        let fields = [("class".into(), Value::Nothing)].into();
        let scope =
            self.process.heap.new_record(Record { parent: Some(self.scope), fields, ..Record::default() });
        self.within(self.file, scope, |this| this.eval(body));
        members::new_class(&mut self.process.heap, name.last_name(), &base, scope)
    }

    fn call_node(&mut self, callee: &Node, arguments: &[Node], offset: u32) -> Value {
        let (receiver, function) = match callee {
            Node::Field(parts) => {
                let was_filtered = self.process.is_filtered;
                self.process.is_filtered |= among(FILTERS, callee.last_name());
                let receiver = self.eval(&parts[0]);
                self.process.is_filtered = was_filtered;
                let key = self.eval(&parts[1]);
                let method = members::method(&self.process.heap, &receiver, &key);
                let function = method.unwrap_or_else(|| self.member(&receiver, &key));
                (receiver, function)
            }
            _ => (Value::Unknown, self.eval(callee)),
        };
        let (arguments, _) = self.items(arguments);
        let (path, ends) = &self.files[self.file];
        self.process.out.imported = Some(Rc::clone(path)).filter(|path| **path != self.process.script);
        self.process.out.line = ends.partition_point(|end| *end < offset) + 1;
        self.call(&function, &receiver, &arguments)
    }

    pub fn call(&mut self, function: &Value, receiver: &Value, arguments: &Arguments) -> Value {
        match function.settled() {
            _ if self.flow != Flow::Next => Value::Unknown,
            Value::Function(closure) => self.invoke(closure, arguments),
            Value::Class(class) => {
                let object = members::new_object(&mut self.process, *class, arguments);
                let name = if self.process.syntax == Syntax::Python { "__init__" } else { "constructor" };
                if let Value::Function(constructor) = self.member(&object, &Value::of(name)) {
                    self.invoke(&constructor, arguments);
                }
                object
            }
            Value::Foreign(foreign) => {
                let mut names = foreign.chain.rsplit('.');
                let (name, module) = (names.next().unwrap_or_default(), names.next().unwrap_or_default());
                self.call_library(&Call {
                    receiver,
                    chain: &foreign.chain,
                    module,
                    name,
                    handle: &foreign.handle,
                    arguments,
                })
            }
            _ => Value::Unknown,
        }
    }

    fn call_library(&mut self, call: &Call) -> Value {
        match (call.module, call.name) {
            ("sys" | "os" | "process" | "Deno" | "pytest" | "", "exit" | "quit" | "_exit") => {
                return self.end(Flow::Exit);
            }
            (_, "parse_args" | "parse_known_args") if options::wants_help(&self.process) => {
                return self.end(Flow::Exit);
            }
            ("pytest", "skip" | "fail") => return self.end(Flow::Throw),
            ("", "__import__") | ("importlib", "import_module") => {
                return imports::import(self, &call.first().text());
            }
            // Typer's application runs when it is called.
            ("typer", "Typer") => self.run_commands(),
            _ => {}
        }
        let result = library::call(&mut self.process, call);
        match callbacks::plan(&mut self.process, call, &result)
            .filter(|_| !matches!(call.handle, Handle::Inert))
        {
            None => result,
            Some(Plan::Once(functions, arguments)) => {
                // A hook that throws stops the tests after it, which is how they are guarded.
                let last = functions.iter().fold(Value::Unknown, |_, function| {
                    match call.name.starts_with("before") {
                        true => self.call(function, &Value::Unknown, &arguments),
                        false => self.call_back(function, &arguments),
                    }
                });
                if among("then defineConfig", call.name) { last } else { result }
            }
            Some(Plan::Each(function, list)) => {
                let values = self.each(&list, |this, item| {
                    let value = this.call(&function, &Value::Unknown, &Arguments::of(vec![item.clone()]));
                    match call.name {
                        "filter" => {
                            this.branch(
                                &value,
                                |this, holds| if holds { item.clone() } else { this.end(Flow::Jump) },
                            )
                        }
                        _ => value,
                    }
                });
                if among("map filter", call.name) { values } else { Value::Unknown }
            }
        }
    }

    /// Calls a function as a library would. What it throws stops only itself.
    pub fn call_back(&mut self, function: &Value, arguments: &Arguments) -> Value {
        let (flow, value) = (self.flow, self.call(function, &Value::Unknown, arguments));
        self.flow = flow;
        value
    }

    fn run_commands(&mut self) {
        for command in mem::take(&mut self.commands) {
            self.call_back(&command, &Arguments::default());
        }
    }

    fn invoke(&mut self, closure: &Closure, arguments: &Arguments) -> Value {
        let function = &closure.function;
        let shows_help = !function.decorators.is_empty() && options::wants_help(&self.process);
        if shows_help || self.stack.iter().any(|running| Rc::ptr_eq(running, function)) {
            return Value::Unknown;
        }
        let scope = self.process.heap.new_record(Record { parent: Some(closure.scope), ..Record::default() });
        let outer = mem::take(&mut self.returned);
        self.stack.push(Rc::clone(function));
        let listed = self.process.listed.clone();
        self.within(closure.file, scope, |this| {
            for (parameter, value) in members::parameters(&mut this.process, closure, scope, arguments) {
                this.assign(Binding::Block, parameter, value);
            }
            this.with_share(|this| this.eval(&function.body))
        });
        self.stack.pop();
        self.process.listed = listed;
        let mut returned = mem::replace(&mut self.returned, outer);
        returned.extend((self.flow == Flow::Next).then_some(Value::Nothing));
        if self.flow <= Flow::Return {
            self.resume();
        }
        if function.decorator("group").is_some() {
            self.run_commands();
        }
        self.process
            .heap
            .record(scope)
            .fields
            .get("yield")
            .cloned()
            .unwrap_or_else(|| Value::either(returned))
    }
}

impl<'a, 'b> Loader<'a, 'b> for Evaluator<'a, 'b> {
    fn process(&mut self) -> &mut Process<'a, 'b> {
        &mut self.process
    }

    fn load(&mut self, path: &str) -> Option<Value> {
        if let Some(module) = self.modules.get(path) {
            return Some(module.clone());
        }
        let (files, is_suite) = (self.process.files, self.process.mode == Mode::Suite);
        if self.files.len() > if is_suite { MAX_SUITE_FILES } else { MAX_IMPORTS } {
            self.process.seen.cut_short.insert(path.into());
            return None;
        }
        let code = if is_suite { files.text(path) } else { files.script(path) }?;
        Some(self.with_share(|this| this.run(path, &code, false)))
    }
}
