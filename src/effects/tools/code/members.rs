//! Fields, items, operators and parameters: the parts of the languages that run no code.

use std::rc::Rc;

use super::heap::{Heap, Record};
use super::library::{clients, options, paths};
use super::logic::{self, LISTED};
use super::path_text;
use super::state::{Mode, Process};
use super::tree::{Node, Operator};
use super::value::{Arguments, Closure, Handle, Value};
use crate::effects::operation::Syntax;
use crate::effects::tools::environment::Keep;
use crate::effects::truth::Truth;
use crate::shell::{UNKNOWN, among, is_known};

/// `object.key` or `object[key]`.
pub fn of(process: &mut Process, object: &Value, key: &Value) -> Value {
    let name = key.as_str().filter(|name| is_known(name));
    match (object.settled(), name, key) {
        (Value::List(_), _, Value::Number(at)) => item(&process.heap, object, *at),
        (Value::List(id), Some("length"), _) if process.heap.list(*id).is_exact => {
            Value::Number(process.heap.list(*id).items.len() as i64)
        }
        (Value::Record(id) | Value::Class(id), Some(name), _) => match process.heap.get(*id, name) {
            Some(Value::Function(method)) => {
                Value::Function(Rc::new(Closure { this: owner(process, object), ..(**method).clone() }))
            }
            Some(value) => value.clone(),
            // A module that is not ES has no default export but itself.
            None if name == "default" => object.clone(),
            None => {
                let rests = process.heap.lineage(*id).map(|id| &process.heap.record(id).rest);
                match rests.last().cloned().unwrap_or_default() {
                    base @ Value::Foreign(_) => of(process, &base, key),
                    rest => rest,
                }
            }
        },
        (Value::Foreign(_), ..) if object.is_environment() => process.variable(&key.text()),
        (Value::Foreign(foreign), Some(name), _) => match (foreign.chain.as_str(), name) {
            (_, "default") => object.clone(),
            ("sys" | "process" | "Bun", "argv") | ("Deno", "args") => argv(process, &foreign.chain),
            ("sys", "executable") => Value::of("python"),
            ("process", "execPath") => Value::of("node"),
            ("os" | "os.path" | "path", "sep") => Value::of("/"),
            ("os" | "os.path", "pardir") => Value::of(".."),
            (chain, "argv") if chain.contains("yargs") => options::parsed(process),
            (chain, _) => {
                let handle = match &foreign.handle {
                    Handle::Database(client)
                        if chain.ends_with("Client")
                            && chain.contains("Mongo")
                            && process.syntax == Syntax::Python =>
                    {
                        Handle::Database(clients::renamed(client, key))
                    }
                    handle => handle.clone(),
                };
                Value::foreign(&format!("{chain}.{name}"), handle)
            }
        },
        (Value::Foreign(_), ..) => object.clone(),
        // `Path(__file__).parents[1]`
        (text, Some("parents"), _) if text.is_text() => {
            let above = std::iter::successors(Some(text.map(path_text::parent)), |folder| {
                Some(folder.map(path_text::parent))
            });
            process.heap.new_list(above.take(8).collect(), true)
        }
        (text, Some(name), _) if text.is_text() => paths::property(text, name).unwrap_or_default(),
        (Value::Function(_), Some("default"), _) => object.clone(),
        _ => Value::Unknown,
    }
}

/// What a function that is found in `object` has as `self` or `this`. A module of Python's gives none.
fn owner(process: &Process, object: &Value) -> Option<Value> {
    let is_plain = matches!(object, Value::Record(id) if process.heap.record(*id).parent.is_none_or(|parent| parent == 0));
    (process.syntax != Syntax::Python || !is_plain).then(|| object.clone())
}

/// `object.key` as it is called, if that is one of the language's own methods or of a library's.
pub fn method(heap: &Heap, object: &Value, key: &Value) -> Option<Value> {
    let name = key.text();
    match object.settled() {
        Value::Record(id)
            if heap.get(*id, &name).is_some()
                || heap.record(*id).parent.is_some()
                || heap.get(*id, "__path__").is_some() =>
        {
            None
        }
        Value::Class(_) => None,
        Value::Foreign(_) if name == "default" => None,
        Value::Foreign(foreign) => {
            Some(Value::foreign(&format!("{}.{name}", foreign.chain), foreign.handle.clone()))
        }
        _ => Some(Value::foreign(&format!("{UNKNOWN}.{name}"), Handle::None)),
    }
}

fn argv(process: &mut Process, module: &str) -> Value {
    let script = if process.script.is_empty() { None } else { Some(process.script.as_str()) };
    let before = match module {
        "sys" => vec![script.unwrap_or("-c")],
        "Deno" => Vec::new(),
        _ => ["node"].into_iter().chain(script).collect(),
    };
    let words = before.into_iter().chain(process.arguments.iter().map(String::as_str));
    let words = words.map(Value::of).collect();
    process.heap.new_list(words, true)
}

pub fn set(process: &mut Process, object: &Value, key: &Value, value: Value) {
    clients::set_field(process, &key.text(), &value);
    match object.settled() {
        _ if object.is_environment() => process.set_variable(&key.text(), &value, Keep::New),
        Value::Record(id) | Value::Class(id) => process.heap.set_at(*id, key, value),
        Value::List(id) => {
            process.heap.change_list(*id, |list| (list.items, list.is_exact) = (vec![Value::Unknown], false))
        }
        _ => {}
    }
}

/// The item at this index, which counts from the end if it is negative.
pub fn item(heap: &Heap, list: &Value, at: i64) -> Value {
    match (list, heap.items(list)) {
        (Value::List(_), (items, true)) => {
            let index = if at < 0 { items.len() as i64 + at } else { at };
            usize::try_from(index).ok().and_then(|index| items.get(index)).cloned().unwrap_or(Value::Nothing)
        }
        _ => Value::Unknown,
    }
}

/// The list of the items from `at` on.
pub fn rest(heap: &mut Heap, list: &Value, at: usize) -> Value {
    match heap.items(list) {
        (items, true) => heap.new_list(items.into_iter().skip(at).collect(), true),
        _ => Value::Unknown,
    }
}

/// If `item` is a pattern from a listing: the path of one of its files, and the pattern for that file's name.
pub fn listed(item: &Value) -> Option<(Value, String)> {
    let path = item.as_str()?;
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |at| at + 1));
    (name.contains('*') && !name.contains(' '))
        .then(|| (Value::of(format!("{folder}{LISTED}")), name.to_owned()))
}

/// `from module import *`
pub fn import_all(heap: &mut Heap, scope: usize, module: &Value) {
    let public = heap.fields(module).into_iter().filter(|(name, _)| !name.starts_with('_'));
    public.for_each(|(name, value)| heap.set(scope, name, value));
}

pub fn operate(process: &mut Process, operator: Operator, left: &Value, right: &Value) -> Value {
    let heap = &mut process.heap;
    match (operator, left, right) {
        (Operator::Equal, ..) => logic::equal(left, right),
        (Operator::In, Value::Text(name, _), _) if right.is_environment() => match process.variable(name) {
            Value::Unset(name) if !process.may_be_set(&name) => Value::Bool(false),
            Value::Text(..) => Value::Bool(true),
            _ => Value::Unknown,
        },
        (Operator::In, ..) => logic::contains(heap, right, left),
        (Operator::Less, Value::Number(a), Value::Number(b)) => Value::Bool(a < b),
        (Operator::Add, Value::Number(a), Value::Number(b)) => Value::Number(a.saturating_add(*b)),
        (Operator::Add, Value::List(_), _) => {
            let ((mut items, is_exact), (more, is_whole)) = (heap.items(left), heap.items(right));
            items.extend(more);
            heap.new_list(items, is_exact && is_whole)
        }
        _ if !left.is_text() && !right.is_text() => Value::Unknown,
        (Operator::Add, ..) => left.combine(right, |left, right| format!("{left}{right}")),
        (Operator::Divide, ..) => left.join(right),
        (Operator::Format, ..) => {
            let values =
                if matches!(right, Value::List(_)) { heap.items(right).0 } else { vec![right.clone()] };
            let fill = |text: &str, value: &str| match text.split_once('%') {
                Some((before, rest)) if rest.starts_with(['s', 'd']) => {
                    format!("{before}{value}{}", &rest[1..])
                }
                _ => text.replace('%', &UNKNOWN.to_string()),
            };
            values.iter().fold(left.clone(), |text, value| text.combine(value, fill))
        }
        _ => Value::Unknown,
    }
}

/// The value of `and`, `or` or `??`. `right` has been read unless `goes_on` ruled that out.
pub fn short_circuit(
    process: &Process,
    operator: Operator,
    left: Value,
    right: Option<Value>,
    goes_on: &Value,
) -> Value {
    let (heap, Some(right)) = (&process.heap, right) else { return left };
    match right {
        _ if logic::truth(heap, goes_on) == Truth::Yes => right,
        _ if operator == Operator::And => logic::and(heap, &left, &right),
        Value::Fits(..) | Value::Bool(_) => logic::or(heap, &left, &right),
        // `globalThis.prisma ?? new PrismaClient()` makes the client.
        _ if matches!(right.handle(), Handle::Database(_)) => right,
        // A default is not what counts where a value may have been given.
        _ if process.mode != Mode::Inline && !left.is_text() => Value::Unknown,
        _ => Value::either([left, right]),
    }
}

/// A module's scope with the names that the runtime defines, and the record that importing it starts from.
pub fn new_module(
    process: &mut Process,
    path: &str,
    is_main: bool,
    main: &mut Option<Value>,
) -> (usize, Value) {
    let heap = &mut process.heap;
    let scope = heap.new_record(Record { parent: Some(0), ..Record::default() });
    let file =
        if path.is_empty() { format!("{}/[eval]", process.out.location.folder) } else { path.to_owned() };
    let (folder, url, file) =
        (Value::of(path_text::parent(&file)), Value::of(format!("file://{file}")), Value::of(file));
    let mut names = Vec::new();
    let module = if process.syntax == Syntax::Python {
        names.extend(path.ends_with("/__init__.py").then_some(("__path__", folder)));
        names.extend([
            ("__file__", file),
            ("__name__", Value::of(if is_main { "__main__" } else { "module" })),
        ]);
        Value::Record(scope)
    } else {
        let exports = Value::Record(heap.new_record(Record::default()));
        let module = heap.record_of([("exports", exports.clone())]);
        if is_main {
            *main = Some(module.clone());
        }
        let require = heap.record_of([("main", main.clone().unwrap_or(Value::Nothing))]);
        let meta =
            [("url", url), ("dirname", folder.clone()), ("dir", folder.clone()), ("filename", file.clone())];
        let more = [("main", Value::Bool(is_main)), ("env", Value::foreign("process.env", Handle::None))];
        names.extend([("import.meta", heap.record_of(meta.into_iter().chain(more))), ("require", require)]);
        names.extend([
            ("module", module.clone()),
            ("exports", exports),
            ("__dirname", folder),
            ("__filename", file),
        ]);
        module
    };
    names.into_iter().for_each(|(name, value)| heap.set(scope, name.into(), value));
    (scope, module)
}

/// The class whose body has defined its members in `scope`.
pub fn new_class(heap: &mut Heap, name: &str, base: &Value, scope: usize) -> Value {
    let (parent, rest) = match base.settled() {
        Value::Class(parent) => (Some(*parent), Value::Unknown),
        Value::Foreign(base) => {
            (None, Value::foreign(&format!("{}.{name}", base.chain), base.handle.clone()))
        }
        _ => (None, Value::Unknown),
    };
    let fields = heap.record(scope).fields.clone();
    Value::Class(heap.new_record(Record { fields, parent, rest, is_block: false }))
}

/// An object of a class, before its constructor runs. A dataclass takes its fields as keywords.
pub fn new_object(process: &mut Process, class: usize, arguments: &Arguments) -> Value {
    let heap = &mut process.heap;
    let is_settings =
        heap.lineage(class).any(|class| heap.record(class).rest.chain().contains("BaseSettings"));
    let object = heap.new_record(Record { parent: Some(class), ..Record::default() });
    if heap.get(class, "__init__").is_none() {
        // Any of its defaults may be what an argument replaces.
        let replaced = heap
            .fields(&Value::Class(class))
            .into_iter()
            .filter(|(_, it)| it.is_text() && !arguments.positional.is_empty());
        let fields: Vec<_> =
            replaced.map(|(name, _)| (name, Value::Unknown)).chain(arguments.named.clone()).collect();
        fields.into_iter().for_each(|(name, value)| heap.set(object, name, value));
    }
    if is_settings {
        clients::fill_settings(process, class, object);
    }
    Value::Record(object)
}

/// Each parameter of a function, with its argument. One that has none is given `Nothing`, and takes its default.
pub fn parameters<'f>(
    process: &mut Process,
    closure: &'f Closure,
    scope: usize,
    arguments: &Arguments,
) -> Vec<(&'f Node, Value)> {
    let function = &closure.function;
    let mut positional = arguments.positional.clone();
    match &closure.this {
        Some(this) if process.syntax != Syntax::Python => {
            process.heap.set(scope, "this".into(), this.clone())
        }
        Some(this) if function.decorator("staticmethod").is_none() => positional.insert(0, this.clone()),
        _ => {}
    }
    let is_command =
        function.decorators.iter().any(|decorator| among("command group", decorator.last_name()));
    let given = if is_command { options::parsed(process) } else { Value::Nothing };
    let mut positional = positional.into_iter();
    let each = function.parameters.iter().map(|parameter| {
        if let Node::Spread(rest) = parameter {
            return (&**rest, process.heap.new_list(positional.by_ref().collect(), true));
        }
        let named = || {
            arguments.named.iter().find(|(name, _)| **name == *parameter.last_name()).map(|(_, value)| value)
        };
        let value = positional
            .next()
            .or_else(|| named().or(process.heap.field(&given, parameter.last_name())).cloned());
        // Python has no missing arguments, so a decorator or a library supplies this one.
        let is_supplied =
            process.syntax == Syntax::Python && matches!(parameter, Node::Name(_)) && !is_command;
        (parameter, value.unwrap_or(if is_supplied { Value::Unknown } else { Value::Nothing }))
    });
    each.collect()
}
