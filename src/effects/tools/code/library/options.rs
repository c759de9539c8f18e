//! Argument parsers: argparse, click, typer, commander, yargs, minimist and `util.parseArgs`.
//!
//! They decide which branch a script takes and often which path it acts on, so the command's arguments are
//! sorted as the parser would sort them. All the parsers of one program share one list of options.

use crate::effects::tools::code::state::{Declared, Process};
use crate::effects::tools::code::value::{Call, Handle, Value};
use crate::shell::{among, is_known, is_option};

const PARSERS: &str = "argparse optparse click typer commander yargs cac";
const MAX_OPTIONS: usize = 128;

pub fn call(process: &mut Process, call: &Call) -> Option<Value> {
    let is_of_parser = || call.names().any(|name| among(PARSERS, name));
    Some(match call.name {
        "minimist" | "mri" => parsed(process),
        "parseArgs" => {
            let options = process.heap.option(call.arguments, "options").cloned().unwrap_or_default();
            for (name, option) in process.heap.fields(&options) {
                let field = |name| process.heap.field(&option, name).cloned();
                let flags = [format!("--{name}")]
                    .into_iter()
                    .chain(field("short").map(|it| format!("-{}", it.text())));
                let constant =
                    field("type").filter(|kind| kind.text() == "boolean").map(|_| Value::Bool(true));
                let (flags, default) = (flags.collect(), field("default").unwrap_or(Value::Nothing));
                add(
                    process,
                    Declared { name: name.to_string(), flags, default, constant, takes_many: false },
                );
            }
            let values = parsed(process);
            let positionals = process.heap.field(&values, "_").cloned().unwrap_or_default();
            process.heap.record_of([("values", values), ("positionals", positionals)])
        }
        _ if !is_of_parser() => return None,
        "add_argument" | "add_option" | "option" | "requiredOption" | "argument" | "add_subparsers" => {
            declare(process, call);
            call.result(Handle::None)
        }
        "Option" | "Argument" if call.module == "typer" => {
            call.arguments.positional.first().or(process.heap.option(call.arguments, "default"))?.clone()
        }
        "set_defaults" => {
            for (name, default) in call.arguments.named.clone() {
                let (name, flags) = (name.to_string(), vec![String::new()]);
                add(process, Declared { name, flags, default, constant: None, takes_many: false });
            }
            Value::Nothing
        }
        "add_parser" | "command" if call.first().is_text() => {
            let is_picked = is_picked(process, call.first().text().split(' ').next()?);
            // yargs takes the handler in the same call, and goes on with the next command.
            call.result(if is_picked || call.chain.contains("yargs") { Handle::None } else { Handle::Inert })
        }
        "parse_args" | "opts" | "parseSync" => parsed(process),
        "parse" if call.chain.contains("yargs") => parsed(process),
        "parse_known_args" => {
            let pair = vec![parsed(process), Value::Unknown];
            process.heap.new_list(pair, true)
        }
        _ => return None,
    })
}

/// Whether a parser would print its help and exit.
pub fn wants_help(process: &Process) -> bool {
    process.arguments.iter().any(|word| word == "--help")
}

/// Whether the command line has this subcommand.
pub fn is_picked(process: &Process, name: &str) -> bool {
    process.arguments.iter().any(|word| word.replace('-', "_") == name.replace('-', "_"))
}

fn add(process: &mut Process, option: Declared) {
    if process.seen.options.len() < MAX_OPTIONS {
        process.seen.options.push(option);
    }
}

fn declare(process: &mut Process, call: &Call) {
    let option = |names| process.heap.option(call.arguments, names).cloned();
    let is_commander = call.names().any(|name| among("commander cac", name));
    let texts: Vec<_> = call.arguments.positional.iter().filter_map(Value::as_str).collect();
    // commander has all the spellings in one string, such as `-o, --out <dir>`, and then a description.
    let words: Vec<_> = if is_commander {
        texts.iter().take(1).flat_map(|text| text.split([',', ' '])).collect()
    } else {
        texts
    };
    let mut flags: Vec<_> = words
        .iter()
        .filter(|word| is_option(word))
        .flat_map(|word| word.split('/'))
        .map(str::to_owned)
        .collect();
    if flags.is_empty() && call.name == "option" {
        flags.extend(words.first().map(|name| format!("--{name}")));
    }
    let spelled = flags.iter().find(|flag| flag.starts_with("--")).or(flags.first()).map(String::as_str);
    let spelled =
        spelled.or(words.first().copied()).unwrap_or_default().trim_matches(['-', '<', '>', '[', ']', '.']);
    let action =
        option("action").map(|action| action.chain().to_owned() + action.as_str().unwrap_or_default());
    let is_switch = option("is_flag").is_some()
        || option("type").is_some_and(|kind| kind.text() == "boolean")
        || words.iter().any(|word| word.contains("/--"))
        || (is_commander && !words.iter().any(|word| word.starts_with(['<', '['])));
    let constant = match action.as_deref() {
        Some("store_false") => Some(Value::Bool(false)),
        Some("store_true" | "count" | "argparse.BooleanOptionalAction") => Some(Value::Bool(true)),
        Some("store_const") => option("const"),
        _ => is_switch.then_some(Value::Bool(true)),
    };
    let given = option("default").or(call.arguments.positional.get(2).filter(|_| is_commander).cloned());
    let default = given.unwrap_or(match constant {
        Some(Value::Bool(given)) => Value::Bool(!given),
        _ => Value::Nothing,
    });
    let takes_many = option("nargs").is_some_and(|count| count.text() != "?");
    // click takes the name of the parameter among the spellings.
    let own_name = words.iter().find(|word| !is_option(word)).filter(|_| call.module == "click").copied();
    let name = option("dest").map_or_else(|| own_name.unwrap_or(spelled).to_owned(), |name| name.text());
    add(process, Declared { name, flags, default, constant, takes_many });
}

/// The command's arguments as a record. Options that were not declared are in it too, and all operands as `_`.
pub fn parsed(process: &mut Process) -> Value {
    let declared = &process.seen.options;
    let mut fields: Vec<_> =
        declared.iter().map(|option| (option.name.clone(), vec![option.default.clone()], false)).collect();
    let (mut words, mut operands) = (process.arguments.iter().peekable(), Vec::new());
    while let Some(word) = words.next() {
        if !is_option(word) {
            operands.push(Value::of(word));
            continue;
        }
        let (flag, attached) =
            word.split_once('=').map_or((word.as_str(), None), |(flag, it)| (flag, Some(it)));
        let option = declared.iter().find(|option| option.flags.iter().any(|known| known == flag));
        let takes_many = option.is_some_and(|option| option.takes_many);
        let mut values: Vec<_> =
            option.and_then(|it| it.constant.clone()).or(attached.map(Value::of)).into_iter().collect();
        while let Some(word) = words.next_if(|word| !is_option(word) && (takes_many || values.is_empty())) {
            values.push(Value::of(word));
        }
        let name = option.map_or(flag.trim_start_matches('-'), |option| &option.name);
        if let Some(negated) = flag.strip_prefix("--no-") {
            fields.push((negated.to_owned(), vec![Value::Bool(false)], false));
        }
        if !flag.starts_with("--no-")
            || name.starts_with("no")
            || option.is_some_and(|option| option.flags.len() == 1)
        {
            fields.push((name.to_owned(), values, takes_many));
        }
    }
    let mut left = operands.iter().cloned();
    for operand in declared.iter().filter(|option| option.flags.is_empty()) {
        let values: Vec<_> = left.by_ref().take(if operand.takes_many { usize::MAX } else { 1 }).collect();
        fields.extend((!values.is_empty()).then(|| (operand.name.clone(), values, operand.takes_many)));
    }
    fields.push(("_".to_owned(), operands, true));

    let mut record = Vec::new();
    for (name, mut values, is_list) in fields {
        let value = if is_list {
            process.heap.new_list(values, true)
        } else {
            values.pop().unwrap_or(Value::Bool(true))
        };
        let mut words = name.split('-');
        let first = words.next().unwrap_or_default().to_owned();
        let camel = words.fold(first, |camel, word| {
            let (initial, rest) = word.split_at_checked(1).unwrap_or(("", word));
            camel + &initial.to_uppercase() + rest
        });
        record.extend([name.replace('-', "_"), camel, name].map(|name| (name, value.clone())));
    }
    // A word that is not known may be any option.
    if process.arguments.iter().all(|word| is_known(word)) {
        process.heap.record_of(record)
    } else {
        Value::Unknown
    }
}
