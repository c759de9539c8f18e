//! What the calls of standard and common libraries mean. Each file knows a family of them, and answers `None`
//! for the rest. A call that none knows does nothing, and gives a foreign value.

mod builtins;
pub mod clients;
mod commands;
pub mod databases;
pub mod files;
pub mod options;
mod output;
pub mod paths;
mod runtime;
pub mod settings;

use super::state::Process;
use super::value::{Call, Handle, Value};

pub fn call(process: &mut Process, call: &Call) -> Value {
    if matches!(call.handle, Handle::Inert) {
        return call.result(Handle::Inert);
    }
    files::note_use(process, call);
    let families = [
        runtime::call,
        settings::call,
        options::call,
        files::call,
        paths::call,
        builtins::call,
        commands::call,
        output::call,
        databases::call,
    ];
    families.iter().find_map(|family| family(process, call)).unwrap_or_else(|| {
        files::note_unknown_call(process, call);
        let client = Some(call.handle).filter(|handle| matches!(handle, Handle::Database(_)));
        call.result(client.cloned().unwrap_or_default())
    })
}

/// Judges what could only be judged once all of the program was known.
pub fn finish(process: &mut Process) {
    files::finish(process);
    output::finish(process);
}
