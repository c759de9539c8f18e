//! Printing and sending, which matter when a secret or a download is involved, and deleting in a cloud account.

use std::path::Path;

use crate::effects::names;
use crate::effects::operation::{Code, Data, Language, Secret, Sink, Syntax};
use crate::effects::tools::code::state::{Mode, Process};
use crate::effects::tools::code::value::{Call, Handle, Value};
use crate::model::EffectId::InfraDelete;
use crate::model::address;
use crate::shell::{among, is_known};

pub fn call(process: &mut Process, call: &Call) -> Option<Value> {
    let first = call.first();
    match call.name {
        _ if process.mode == Mode::Suite => return None,
        "print" | "pprint" | "log" | "puts" => {
            call.arguments.positional.iter().for_each(|value| print(process, value))
        }
        "write" if among("stdout stderr", call.module) => print(process, first),
        "exec" | "eval"
            if call.module.is_empty() && process.seen.url.is_some() && !is_known(&first.text()) =>
        {
            process.out.flow(process.seen.url.clone().map(Data::Download), Sink::Interpreter);
        }
        "exec" | "eval"
            if call.module.is_empty() && process.syntax == Syntax::Python && is_known(&first.text()) =>
        {
            process
                .out
                .run(Language::Inline { syntax: process.syntax, console: None }, [Code::Text(first.text())]);
        }
        name if first.text().starts_with("http")
            && among("get post put patch request urlopen Request fetch", name) =>
        {
            let url = first.text();
            let fields: Vec<_> =
                call.arguments.values().flat_map(|value| process.heap.fields(value)).collect();
            for value in call.arguments.values().chain(fields.iter().map(|(_, value)| value)) {
                if let (Handle::Contents(path), Mode::File) = (value.handle(), process.mode) {
                    process.out.send([Data::File(path.to_string())], address::host(&url));
                }
            }
            process.seen.url = Some(url).filter(|_| process.mode == Mode::Inline);
        }
        name if call.chain.contains("boto3")
            && (name.starts_with("delete") || name.starts_with("terminate")) =>
        {
            let mut words: Vec<_> =
                call.arguments.named.iter().flat_map(|(_, value)| process.texts(value)).collect();
            if process.mode == Mode::Inline || words.iter().all(|word| is_known(word)) {
                words.retain(|word| is_known(word));
                words.sort();
                words.insert(
                    0,
                    name.split_once('_').map_or("objects".to_owned(), |(_, what)| what.replace('_', " ")),
                );
                process.out.act(InfraDelete, "Delete", &words.join(" "), &format!("{}()", call.chain));
            }
        }
        _ => return None,
    }
    Some(call.result(Handle::None))
}

fn print(process: &mut Process, value: &Value) {
    process.seen.prints_values |= !is_known(&value.text());
    for value in value.choices() {
        let variable = match value {
            Value::Unset(name) => Some(name.to_string()),
            Value::Text(text, Some(source))
                if source.file.as_deref().is_some_and(|file| names::is_secret(Path::new(file))) =>
            {
                Some(source.variable.clone()).filter(|name| {
                    process.environment.first(name).is_some_and(|setting| text.contains(&setting.value))
                })
            }
            _ => None,
        };
        match (variable.filter(|name| names::is_secret_variable(name)), value.handle()) {
            // In a file, a variable counts only if its value is in an env file.
            (Some(_), _) if process.mode == Mode::File => {
                value.source().and_then(|source| source.file.clone()).inspect(|file| process.out.print(file));
            }
            (Some(name), _) => process.out.reveal(Secret::Variable(name)),
            (_, Handle::Contents(path)) if process.mode == Mode::File => process.out.print(path),
            _ if value.is_environment() || value.chain().ends_with("dotenv_values") => {
                process.out.reveal(Secret::Environment)
            }
            _ => {}
        }
    }
}

/// Inline code is short, so whatever it reads is taken to be printed, or sent if it sends anything.
pub fn finish(process: &mut Process) {
    let (seen, out) = (&process.seen, &mut *process.out);
    for path in seen.read.iter().filter(|_| process.mode == Mode::Inline) {
        let is_edited = seen.written.iter().any(|written| written.path == *path);
        if is_edited && !seen.prints_values && seen.url.is_none() { out.read(path) } else { out.print(path) }
    }
    if let Some(url) = &seen.url {
        let host = address::host(url);
        out.send([Data::Output], host);
        out.send_words(out.command.args(), host);
    }
}
