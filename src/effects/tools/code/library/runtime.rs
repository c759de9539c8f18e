//! Calls that change how the program itself goes on: where modules are found, and which are mocks.

use crate::effects::tools::code::path_text;
use crate::effects::tools::code::state::Process;
use crate::effects::tools::code::value::{Call, Value};

const MAX_ROOTS: usize = 16;

pub fn call(process: &mut Process, call: &Call) -> Option<Value> {
    match (call.module, call.name) {
        ("unittest" | "pytest", "main") => process.seen.runs_tests = true,
        ("path", "insert" | "append") if call.chain.starts_with("sys.") => {
            let folder = process.paths(call.arguments.positional.last()?).pop()?;
            process.modules.roots.push(path_text::normal(&folder));
            process.modules.roots.truncate(MAX_ROOTS);
        }
        ("jest" | "vi", "mock" | "doMock") => {
            let specifier = call.first().text();
            let path =
                process.modules.javascript(process.files, &specifier, &path_text::parent(&process.file));
            process.seen.mocked.push(path.unwrap_or(specifier));
        }
        _ => return None,
    }
    Some(Value::Unknown)
}
