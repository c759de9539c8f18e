//! Reading and setting environment variables, and loading env files.

use crate::effects::operation::Syntax;
use crate::effects::tools::code::path_text;
use crate::effects::tools::code::state::Process;
use crate::effects::tools::code::value::{Call, Handle, Value};
use crate::effects::tools::environment::Keep;
use crate::shell::among;

/// How many folders above a file python-dotenv's search is followed.
const MAX_FOLDERS: usize = 6;

pub fn call(process: &mut Process, call: &Call) -> Option<Value> {
    let is_environment = call.receiver.is_environment();
    let (name, second) = (call.first().text(), call.arguments.positional.get(1));
    Some(match call.name {
        "getenv" => or_default(process, &name, call),
        "get" | "fetch" if is_environment => or_default(process, &name, call),
        "config" if call.module == "decouple" => {
            load(process, None, Keep::Old);
            or_default(process, &name, call)
        }
        "setdefault" if is_environment => {
            process.set_variable(&name, second?, Keep::Old);
            process.variable(&name)
        }
        "setenv" | "putenv" | "stubEnv" => {
            process.set_variable(&name, second?, Keep::New);
            Value::Nothing
        }
        "copy" if is_environment => call.receiver.clone(),
        "update" if is_environment => set_all(process, call.first(), call),
        // `mock.patch.dict(os.environ, {…})` and `Object.assign(process.env, {…})`.
        "dict" | "assign" if call.first().is_environment() && call.arguments.values().count() > 1 => {
            set_all(process, call.arguments.at(1), call)
        }
        "SettingsConfigDict" => process.heap.record_of(call.arguments.named.clone()),
        "find_dotenv" => Value::of(search(process, call.first().as_str().unwrap_or(".env"))),
        "loadEnvConfig" => {
            let stage = process.environment.value("NODE_ENV").unwrap_or("development");
            let local = if stage == "test" { "" } else { ".env.local" };
            let names = format!(".env.{stage}.local {local} .env.{stage} .env");
            process.environment.load_all(process.files, &process.out.location.folder, &names);
            process.seen.loads_env_file = true;
            Value::Unknown
        }
        function
            if among("load_dotenv loadEnvFile read_env", function)
                || (function == "config" && call.module.contains("dotenv")) =>
        {
            let overrides =
                matches!(process.heap.option(call.arguments, "override"), Some(Value::Bool(true)));
            let given = call.arguments.positional.first().filter(|first| !matches!(first, Value::Record(_)));
            let path = process.heap.option(call.arguments, "path dotenv_path").or(given).cloned();
            load(process, path.as_ref(), if overrides { Keep::New } else { Keep::Old });
            call.result(Handle::None)
        }
        _ => return None,
    })
}

fn or_default(process: &Process, name: &str, call: &Call) -> Value {
    let default = call.arguments.positional.get(1).or(process.heap.option(call.arguments, "default"));
    match (process.variable(name), default) {
        (unset @ Value::Unset(_), Some(default)) => process.or_default(unset, default.clone()),
        (value, _) => value,
    }
}

fn set_all(process: &mut Process, record: &Value, call: &Call) -> Value {
    for (name, value) in process.heap.fields(record).iter().chain(&call.arguments.named) {
        process.set_variable(name, value, Keep::New);
    }
    Value::Nothing
}

/// Loads the env files that `paths` names, or else the usual one.
pub fn load(process: &mut Process, paths: Option<&Value>, keep: Keep) {
    let usual =
        || vec![if process.syntax == Syntax::Python { search(process, ".env") } else { ".env".to_owned() }];
    for path in paths.map_or_else(usual, |paths| process.texts(paths)) {
        process.environment.load(process.files, &process.out.location.join(&path), keep);
    }
    process.seen.loads_env_file = true;
}

/// python-dotenv looks beside the calling file, and then upwards.
fn search(process: &Process, name: &str) -> String {
    let start = Some(path_text::parent(&process.file)).filter(|_| !process.file.is_empty());
    let folders = std::iter::successors(start, |folder| Some(path_text::parent(folder))).take(MAX_FOLDERS);
    let mut candidates = folders.map(|folder| format!("{folder}/{name}"));
    candidates.find(|path| process.files.is_folder(path) == Some(false)).unwrap_or_else(|| name.to_owned())
}
