//! Conditions: whether a value is true, and what comparing two values gives.
//!
//! A loop over a folder's files is read once, with [`LISTED`] in place of the file's name. A test of that name
//! gives [`Value::Fits`], and in the branch that it guards the name stands for fewer files.

use super::heap::Heap;
use super::value::Value;
use crate::effects::truth::Truth;
use crate::shell::{is_known, is_pattern};

/// Gaps for the name of the file that a loop has come to, and for its extension.
pub const LISTED: char = '\u{FFFFE}';
pub const LISTED_SUFFIX: char = '\u{FFFFD}';

pub fn fits(pattern: impl Into<String>) -> Value {
    Value::Fits([pattern.into()].into(), true)
}

pub fn truth(heap: &Heap, value: &Value) -> Truth {
    match value {
        Value::Nothing | Value::Unset(_) => Truth::No,
        Value::Bool(value) => (*value).into(),
        Value::Number(number) => (*number != 0).into(),
        Value::Text(text, _) if is_known(text) || text.contains('/') => (!text.is_empty()).into(),
        Value::List(id) if heap.list(*id).is_exact && !heap.list(*id).items.is_empty() => Truth::Yes,
        Value::Record(id) if !heap.record(*id).fields.is_empty() => Truth::Yes,
        Value::Class(_) | Value::Function(_) => Truth::Yes,
        Value::Either(choices) => {
            let each = choices.iter().map(|choice| truth(heap, choice));
            each.reduce(|a, b| if a == b { a } else { Truth::Maybe }).unwrap_or(Truth::Maybe)
        }
        _ => Truth::Maybe,
    }
}

pub fn of_truth(truth: Truth) -> Value {
    if truth == Truth::Maybe { Value::Unknown } else { Value::Bool(truth == Truth::Yes) }
}

pub fn not(heap: &Heap, value: &Value) -> Value {
    match value {
        Value::Fits(patterns, does) => Value::Fits(patterns.clone(), !does),
        _ => of_truth(truth(heap, value).not()),
    }
}

/// Two conditions, of which at least the first may go either way. It may stand for more files than it should.
pub fn and(heap: &Heap, left: &Value, right: &Value) -> Value {
    match (left, right, truth(heap, right)) {
        (.., Truth::No) => Value::Bool(false),
        (Value::Fits(..), _, Truth::Yes) => left.clone(),
        (Value::Fits(a, true), Value::Fits(b, true), _) => Value::Fits(narrow(a, b).into(), true),
        (Value::Fits(a, false), Value::Fits(b, false), _) => Value::Fits([&**a, &**b].concat().into(), false),
        (Value::Fits(_, true), Value::Fits(..), _) => left.clone(),
        (Value::Fits(..), Value::Fits(..), _) => right.clone(),
        _ => Value::Unknown,
    }
}

pub fn or(heap: &Heap, left: &Value, right: &Value) -> Value {
    not(heap, &and(heap, &not(heap, left), &not(heap, right)))
}

/// Whether any of these conditions holds.
pub fn any(heap: &Heap, conditions: impl IntoIterator<Item = Value>) -> Value {
    conditions.into_iter().fold(Value::Bool(false), |left, right| match truth(heap, &left) {
        Truth::Yes => left,
        Truth::No => right,
        Truth::Maybe => or(heap, &left, &right),
    })
}

/// The patterns for the names that fit both one of `known` and one of `wanted`.
pub fn narrow(known: &[String], wanted: &[String]) -> Vec<String> {
    let both = |known: &String, wanted: &String| match (known.strip_suffix('*'), wanted.strip_suffix('*')) {
        _ if !is_known(known) || wanted == "*" => known.clone(),
        (Some(start), _) if wanted.starts_with('*') => format!("{start}{wanted}"),
        (_, Some(start)) if known.starts_with('*') && known != "*" => format!("{start}{known}"),
        _ => wanted.clone(),
    };
    known.iter().flat_map(|known| wanted.iter().map(move |wanted| both(known, wanted))).take(64).collect()
}

pub fn equal(left: &Value, right: &Value) -> Value {
    let is_plain = |text: &str| is_known(text) && !is_pattern(text);
    let is = |text: &str, gap: char| text.strip_prefix(gap) == Some("");
    match (left, right) {
        (Value::Text(a, _), Value::Text(b, _)) if is(a, LISTED) && is_plain(b) => fits(&**b),
        (Value::Text(a, _), Value::Text(b, _)) if is(a, LISTED_SUFFIX) && is_plain(b) => {
            fits(format!("*{b}"))
        }
        (Value::Text(a, _), Value::Text(b, _)) if is_known(a) && is_known(b) => Value::Bool(a == b),
        (Value::Bool(a), Value::Bool(b)) => Value::Bool(a == b),
        (Value::Number(a), Value::Number(b)) => Value::Bool(a == b),
        (Value::Record(a), Value::Record(b)) if a == b => Value::Bool(true),
        (Value::Nothing | Value::Unset(_), Value::Nothing) => Value::Bool(true),
        (
            Value::Text(..) | Value::Bool(_) | Value::Number(_) | Value::List(_) | Value::Record(_),
            Value::Nothing,
        )
        | (Value::Record(_), Value::Record(_))
        | (Value::Nothing | Value::Unset(_), Value::Text(..) | Value::Bool(_) | Value::Number(_)) => {
            Value::Bool(false)
        }
        _ => Value::Unknown,
    }
}

/// Whether `whole`, which is a list, a record or a string, has `part`.
pub fn contains(heap: &Heap, whole: &Value, part: &Value) -> Value {
    match (whole, part.as_str()) {
        (Value::Text(text, _), Some(part)) if is_known(part) && text.ends_with(LISTED) => {
            fits(format!("*{part}*"))
        }
        (Value::Text(text, _), Some(part)) if is_known(text) && is_known(part) => {
            Value::Bool(text.contains(part))
        }
        (Value::List(_) | Value::Record(_), _) => {
            let (items, is_exact) = heap.items(whole);
            let others = (!is_exact).then_some(Value::Unknown);
            any(heap, items.iter().map(|item| equal(part, item)).chain(others))
        }
        _ => Value::Unknown,
    }
}
