//! What a server has to say on stderr. A daemon writes only failures, as text. A hub writes a JSON object a line.

use std::io::{self, Write};

use anyhow::Result;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::role::is_hub;

/// `fields` name who and what, and never hold a token or the text of a request.
pub fn info(message: &str, fields: Value) {
    if is_hub() {
        write_json("info", message, fields);
    }
}

/// Logs a failure that nobody is waiting for.
pub fn report<T>(result: Result<T>) -> Option<T> {
    let log = |error: &anyhow::Error| match is_hub() {
        true => write_json("error", &format!("{error:#}"), json!({})),
        false => write(&format!("{:.0} {error:#}", Timestamp::now())),
    };
    result.inspect_err(log).ok()
}

fn write_json(level: &str, message: &str, mut fields: Value) {
    let mut line = json!({"time": Timestamp::now(), "level": level, "message": message});
    if let (Some(line), Some(fields)) = (line.as_object_mut(), fields.as_object_mut()) {
        fields.retain(|_, value| !value.is_null());
        line.append(fields);
    }
    write(&line.to_string());
}

/// Unlike `eprintln!`, this does not panic when the disk is full.
fn write(line: &str) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}
