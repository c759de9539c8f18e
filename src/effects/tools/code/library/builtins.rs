//! The methods and functions of strings, lists and records.

use crate::effects::tools::code::logic::{self, LISTED};
use crate::effects::tools::code::members;
use crate::effects::tools::code::state::Process;
use crate::effects::tools::code::value::{Call, Value};
use crate::shell::{UNKNOWN, among, is_known};

/// These give back what they are given, near enough.
const SAME: &str = "list tuple set frozenset sorted reversed iter Set tqdm promisify defineConfig freeze closing \
    text dedent SQL sql raw";
/// The same, for methods.
const SAME_METHODS: &str = "toString encode decode sort reverse copy toSorted";

pub fn call(process: &mut Process, call: &Call) -> Option<Value> {
    match call.receiver.settled() {
        Value::List(id) => of_list(process, *id, call),
        Value::Record(id) => of_record(process, *id, call),
        receiver if receiver.is_text() => of_text(process, call),
        _ => function(process, call),
    }
}

fn function(process: &mut Process, call: &Call) -> Option<Value> {
    let (heap, first) = (&mut process.heap, call.first());
    Some(match (call.module, call.name) {
        ("", "len") => match first {
            Value::List(id) if heap.list(*id).is_exact => Value::Number(heap.list(*id).items.len() as i64),
            _ => Value::Unknown,
        },
        ("", "str" | "String") | ("shlex", "quote") if first.is_text() => first.clone(),
        ("", "bool" | "Boolean") => logic::of_truth(logic::truth(heap, first)),
        ("", "any") => {
            let (items, is_exact) = heap.items(first);
            logic::any(heap, items.into_iter().chain((!is_exact).then_some(Value::Unknown)))
        }
        // Its loop is read once, with any of the numbers.
        ("", "range") => {
            let numbers = match call.arguments.positional[..] {
                [Value::Number(end)] => 0..end,
                [Value::Number(start), Value::Number(end)] => start..end,
                _ => return None,
            };
            heap.new_list(vec![Value::either(numbers.map(Value::Number))], false)
        }
        ("", "getattr") => match members::of(process, first, call.arguments.at(1)) {
            Value::Nothing => call.arguments.at(2).clone(),
            value => value,
        },
        ("", "enumerate") => {
            let (items, is_exact) = heap.items(first);
            let pairs =
                items.into_iter().map(|item| heap.new_list(vec![Value::Unknown, item], true)).collect();
            heap.new_list(pairs, is_exact)
        }
        ("", "dict") if call.arguments.positional.is_empty() => heap.record_of(call.arguments.named.clone()),
        ("", "dict") | ("json" | "JSON", "dumps" | "stringify") | ("", "repr")
            if !first.chain().is_empty() =>
        {
            first.clone()
        }
        ("Object", "assign") => {
            let Value::Record(id) = first else { return None };
            call.rest().iter().for_each(|from| heap.extend(*id, from));
            first.clone()
        }
        ("Object", "keys" | "values" | "entries") => return parts(process, first, call.name),
        ("shlex", "split") => words(process, shlex::split(first.as_str()?)?),
        ("Array", "from") | ("Promise", "all" | "resolve") => first.clone(),
        // `db.raw(…)` runs its text, and `sql.raw(…)` only wraps it.
        (module, "raw" | "sql" | "text")
            if !among("sql sqlalchemy sa drizzle-orm Prisma expression", module) =>
        {
            return None;
        }
        (_, name) if among(SAME, name) && call.arguments.positional.len() == 1 => first.clone(),
        _ => return None,
    })
}

fn words(process: &mut Process, words: Vec<String>) -> Value {
    let is_exact = words.iter().all(|word| is_known(word));
    process.heap.new_list(words.iter().map(Value::of).collect(), is_exact)
}

fn of_text(process: &mut Process, call: &Call) -> Option<Value> {
    let (text, first) = (call.receiver, call.first());
    Some(match call.name {
        "strip" | "trim" | "rstrip" if call.arguments.positional.is_empty() => {
            text.map(|text| text.trim().to_owned())
        }
        "lower" | "toLowerCase" => text.map(str::to_lowercase),
        "upper" | "toUpperCase" => text.map(str::to_uppercase),
        "concat" => text.combine(first, |left, right| format!("{left}{right}")),
        "replace" | "replaceAll"
            if first.as_str().is_some_and(|old| !old.is_empty()) && is_known(&text.text()) =>
        {
            text.combine(call.arguments.at(1), |text, new| text.replacen(&first.text(), new, 16))
        }
        "format" => {
            let named = call.arguments.named.iter().map(|(name, value)| (format!("{{{name}}}"), value));
            let slots = call.arguments.positional.iter().map(|value| ("{}".to_owned(), value)).chain(named);
            let filled = slots.fold(text.clone(), |text, (slot, value)| {
                text.combine(value, |text, it| text.replacen(&slot, it, 1))
            });
            filled.map(|text| text.replace('{', &UNKNOWN.to_string()))
        }
        "split" => {
            let text = text.as_str().filter(|text| !text.contains(LISTED))?;
            let pieces: Vec<_> = match call.arguments.positional.as_slice() {
                [] => text.split_whitespace().map(str::to_owned).collect(),
                [separator] => text.split(separator.as_str()?).map(str::to_owned).collect(),
                _ => return None,
            };
            words(process, pieces)
        }
        "join" => join(process, first, &text.text()),
        "includes" => logic::contains(&process.heap, text, first),
        "startswith" | "startsWith" | "endswith" | "endsWith" => {
            let (text, at_end) = (text.as_str()?, call.name.starts_with("ends"));
            let test = |part: &String| match text {
                _ if !is_known(part) => Value::Unknown,
                _ if at_end && text.ends_with(LISTED) => logic::fits(format!("*{part}")),
                _ if !at_end && text.starts_with(LISTED) => logic::fits(format!("{part}*")),
                _ if !is_known(text) => Value::Unknown,
                _ => Value::Bool(if at_end { text.ends_with(part) } else { text.starts_with(part) }),
            };
            logic::any(&process.heap, process.heap.texts(first).iter().map(test))
        }
        name if among(SAME_METHODS, name) => text.clone(),
        _ => return None,
    })
}

fn join(process: &Process, list: &Value, separator: &str) -> Value {
    let (items, is_exact) = process.heap.items(list);
    let mut texts: Vec<_> = items.iter().map(Value::text).collect();
    texts.extend((!is_exact).then(|| UNKNOWN.to_string()));
    Value::of(texts.join(separator))
}

fn of_list(process: &mut Process, id: usize, call: &Call) -> Option<Value> {
    let (list, first) = (&Value::List(id), call.first());
    let (mut items, mut is_exact) = process.heap.items(list);
    match call.name {
        "append" | "push" | "add" | "extend" => {
            let (new, is_whole) = match call.name {
                "extend" => process.heap.items(first),
                _ => (call.arguments.positional.iter().flat_map(|item| process.kept(item)).collect(), true),
            };
            process.heap.change_list(id, |list| {
                list.items.extend(new);
                list.is_exact &= is_whole;
            });
            return Some(Value::Nothing);
        }
        "shift" | "pop" if is_exact && !items.is_empty() && !process.heap.is_in_branch() => {
            let at =
                if call.name == "shift" || matches!(first, Value::Number(0)) { 0 } else { items.len() - 1 };
            process.heap.change_list(id, |list| drop(list.items.remove(at)));
            return Some(items.swap_remove(at));
        }
        "shift" | "pop" | "remove" | "insert" | "unshift" | "splice" | "clear" | "discard" | "delete"
        | "update" => {
            process.heap.change_list(id, |list| (list.items, list.is_exact) = (vec![Value::Unknown], false));
            return Some(Value::Unknown);
        }
        "includes" | "has" => return Some(logic::contains(&process.heap, list, first)),
        "indexOf" | "index" if is_exact && items.iter().chain([first]).all(|item| is_known(&item.text())) => {
            let found = items.iter().position(|item| item.text() == first.text());
            return Some(Value::Number(found.map_or(-1, |at| at as i64)));
        }
        "join" => return Some(join(process, list, first.as_str().unwrap_or(","))),
        "keys" if is_exact => items = (0..).take(items.len()).map(Value::Number).collect(),
        "slice" if is_exact => {
            let bound = |at: usize, default: usize| match call.arguments.positional.get(at) {
                None | Some(Value::Nothing) => Some(default),
                Some(Value::Number(at)) if *at < 0 => {
                    Some(items.len().saturating_sub(at.unsigned_abs() as usize))
                }
                Some(Value::Number(at)) => Some(items.len().min(*at as usize)),
                _ => None,
            };
            items = items.get(bound(0, 0)?..bound(1, items.len())?).unwrap_or_default().to_vec();
        }
        "concat" | "flat" => {
            let parts = if call.name == "flat" {
                std::mem::take(&mut items)
            } else {
                call.arguments.positional.clone()
            };
            for part in parts {
                let (more, is_whole) =
                    if part.is_text() { (vec![part], true) } else { process.heap.items(&part) };
                items.extend(more);
                is_exact &= is_whole;
            }
        }
        name if among(SAME_METHODS, name) => {}
        _ => return Some(Value::Unknown),
    }
    Some(process.heap.new_list(items, is_exact))
}

fn of_record(process: &mut Process, id: usize, call: &Call) -> Option<Value> {
    let heap = &mut process.heap;
    Some(match call.name {
        "get" => match (heap.get(id, call.first().as_str()?), &heap.record(id).rest) {
            (Some(value), _) => value.clone(),
            (None, Value::Nothing) => call.arguments.positional.get(1).cloned().unwrap_or(Value::Nothing),
            _ => Value::Unknown,
        },
        "update" => {
            call.arguments.positional.iter().for_each(|from| heap.extend(id, from));
            call.arguments.named.iter().for_each(|(name, value)| heap.set(id, name.clone(), value.clone()));
            Value::Nothing
        }
        "copy" => call.receiver.clone(),
        "keys" | "values" | "items" => parts(process, call.receiver, call.name)?,
        _ => return None,
    })
}

/// The keys, the values or the pairs of a record.
fn parts(process: &mut Process, record: &Value, which: &str) -> Option<Value> {
    let (heap, Value::Record(_)) = (&mut process.heap, record) else { return None };
    let is_exact = heap.items(record).1;
    let parts = heap.fields(record).into_iter().map(|(name, value)| match which {
        "keys" => Value::of(name),
        "values" => value,
        _ => heap.new_list(vec![Value::of(name), value], true),
    });
    let parts = parts.collect();
    Some(heap.new_list(parts, is_exact))
}
