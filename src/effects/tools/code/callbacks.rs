//! Which functions a library calls when it is given them. A server's handlers are not among them.

use super::library::options;
use super::state::{Mode, Process};
use super::value::{Arguments, Call, Value};
use crate::effects::operation::Syntax;
use crate::shell::among;

/// These call their function once, sooner or later.
const CALL_BACK: &str = "then finally setTimeout setImmediate nextTick Promise transaction $transaction serialize \
    connect query getConnection exec execFile readFile writeFile stat access mkdir rm unlink question run Thread \
    Process submit register to_thread run_sync run_until_complete defineConfig";
const TEST_HOOKS: &str = "describe it test suite context specify before after beforeAll afterAll beforeEach afterEach \
    setup teardown only each concurrent serial sequential";
/// These call it for each item of the list before the dot.
const FOR_EACH: &str = "forEach map flatMap filter some every find";

pub enum Plan {
    /// Calls each function with these arguments.
    Once(Vec<Value>, Arguments),
    /// Calls the function for each of the items.
    Each(Value, Value),
}

pub fn plan(process: &mut Process, call: &Call, result: &Value) -> Option<Plan> {
    let name = call.name;
    let is_function = |value: &&Value| matches!(value, Value::Function(_));
    let functions: Vec<_> = call.arguments.values().filter(is_function).cloned().collect();
    let can_be_called = matches!(call.first(), Value::Function(_) | Value::Foreign(_));
    let arguments = match name {
        _ if among(FOR_EACH, name) && can_be_called && process.syntax == Syntax::JavaScript => {
            return Some(Plan::Each(call.first().clone(), call.receiver.clone()));
        }
        "map" | "filter" if can_be_called && call.arguments.positional.len() == 2 => {
            return Some(Plan::Each(call.first().clone(), call.arguments.at(1).clone()));
        }
        _ if functions.is_empty() || call.names().any(|name| among("skip todo", name)) => return None,
        "then" => {
            return Some(Plan::Once(functions[..1].to_vec(), Arguments::of(vec![call.receiver.clone()])));
        }
        "action" if call.names().any(|name| among("commander cac", name)) => {
            let parsed = options::parsed(process);
            let operands = process.seen.options.iter().filter(|option| option.flags.is_empty());
            let operands = operands
                .map(|operand| process.heap.field(&parsed, &operand.name).cloned().unwrap_or_default());
            operands.chain([parsed.clone()]).collect()
        }
        "command" if options::is_picked(process, call.first().text().split(' ').next()?) => {
            vec![options::parsed(process)]
        }
        // Node's own functions call back with an error first.
        "readdir" | "glob" => vec![Value::Nothing, result.clone()],
        "transaction" | "$transaction" | "run_sync" => vec![result.clone()],
        "connect" | "getConnection" => vec![Value::Nothing, result.clone()],
        "Fire" | "run" if among("fire typer", call.module) => {
            let named = options::parsed(process);
            return Some(Plan::Once(
                functions,
                Arguments { positional: Vec::new(), named: process.heap.fields(&named) },
            ));
        }
        _ if among(CALL_BACK, name)
            || process.mode == Mode::Inline
            || (process.mode == Mode::Suite && among(TEST_HOOKS, name)) =>
        {
            vec![Value::Unknown; 4]
        }
        _ => return None,
    };
    Some(Plan::Once(functions, Arguments::of(arguments)))
}
