//! The calls that put a path together, or list a folder. A listing is a list of patterns.

use crate::effects::tools::code::logic::{self, LISTED, LISTED_SUFFIX};
use crate::effects::tools::code::path_text::{normal, parent};
use crate::effects::tools::code::state::Process;
use crate::effects::tools::code::value::{Call, Value};
use crate::shell::{UNKNOWN, among, file_name, is_known, is_pattern};

const MAKE_TEMP: &str = "mkdtemp mkstemp mktemp TemporaryDirectory NamedTemporaryFile mkdtempSync mktmpdir";
/// These give back the path that they are given, or are called on.
const SAME: &str = "Pathname normpath normalize fspath as_posix";
const ABSOLUTE: &str = "abspath realpath realpathSync absolute";
const GLOB: &str = "glob iglob globSync globby globbySync fast-glob tinyglobby";
const EXISTS: &str = "exists existsSync lexists pathExists pathExistsSync";
const KIND: &str = "isfile isdir islink is_file is_dir is_symlink isFile isDirectory isSymbolicLink";

pub fn call(process: &mut Process, call: &Call) -> Option<Value> {
    let (subject, is_method) = (call.subject(), call.receiver.is_text());
    let is_of_paths =
        among("path posix posixpath File", call.module) || (call.module.is_empty() && !is_method);
    let here = Value::of(&process.out.location.folder);
    let joined =
        |start: &Value| call.arguments.positional.iter().fold(start.clone(), |path, part| path.join(part));
    let any_name = Value::of("*");
    let listing = match call.name {
        "rglob" => subject.join(&Value::of("**")).join(call.first()),
        "glob" if is_method => subject.join(call.first()),
        "iterdir" | "scandir" => subject.join(&any_name),
        "listdir" | "readdirSync" | "readdir" | "readDir" | "readDirSync" => any_name,
        name if among(GLOB, name) || (name == "sync" && among(GLOB, call.module)) => {
            let folder = process.heap.option(call.arguments, "cwd root_dir").cloned();
            let is_narrowed = process.heap.option(call.arguments, "ignore exclude").is_some();
            let is_absolute = process.heap.option(call.arguments, "absolute").is_some();
            let patterns = process.texts(subject).into_iter().map(|pattern| match &folder {
                _ if is_narrowed || pattern.contains('{') => Value::of(UNKNOWN.to_string()),
                Some(folder) if is_absolute => folder.join(&Value::of(pattern)),
                _ => Value::of(pattern),
            });
            Value::either(patterns)
        }
        "walk" if is_method || call.module == "os" => {
            let names = process.heap.new_list(vec![any_name], false);
            let level = vec![subject.join(&Value::of("**")), names.clone(), names];
            process.heap.new_list(level, true)
        }
        name => {
            return Some(match name {
                "Path" | "PurePath" | "PosixPath" if call.arguments.positional.is_empty() => here,
                "Path" | "PurePath" | "PosixPath" => joined(&Value::of("")),
                "joinpath" => joined(call.receiver),
                // In Node, a slash at the start of a later part does not start over.
                "join" if is_of_paths && !call.chain.starts_with("os.") => {
                    let mut parts = call.arguments.positional.iter().cloned();
                    let first = parts.next()?;
                    parts.fold(first, |path, part| {
                        path.join(&part.map(|part| part.trim_start_matches('/').to_owned()))
                    })
                }
                "join" if is_of_paths => joined(&Value::of("")),
                "resolve" if is_method => absolute(process, subject),
                // `require.resolve` gives a path that names the same module.
                "resolve" if matches!(call.receiver, Value::Record(_)) => subject.clone(),
                "resolve" if is_of_paths => absolute(process, &joined(&Value::of(""))),
                "dirname" => subject.map(parent),
                "basename" if call.arguments.positional.len() == 1 => property(subject, "name")?,
                "extname" => property(subject, "suffix")?,
                "splitext" => process.heap.new_list(vec![Value::Unknown, property(subject, "suffix")?], true),
                "with_name" => subject.map(parent).join(call.first()),
                "with_suffix" => subject.combine(call.first(), |path, new| match suffix(path) {
                    _ if !is_known(file_name(path)) => format!("{}/{UNKNOWN}{new}", parent(path)),
                    old => format!("{}{new}", path.strip_suffix(old).unwrap_or(path)),
                }),
                "fileURLToPath" => subject.map(|url| url.trim_start_matches("file://").to_owned()),
                "pathToFileURL" => absolute(process, subject).map(|path| format!("file://{path}")),
                "URL" if call.arguments.at(1).text().starts_with("file://") => {
                    let base = call.arguments.at(1).map(|url| parent(url.trim_start_matches("file://")));
                    absolute(process, &base.join(subject))
                }
                "expanduser" | "expand_path" => subject.combine(&process.variable("HOME"), |path, home| {
                    path.strip_prefix('~').map_or(path.into(), |rest| format!("{home}{rest}"))
                }),
                "home" | "homedir" => process.variable("HOME"),
                "cwd" | "getcwd" => here,
                "gettempdir" | "tmpdir" => Value::of("/tmp"),
                "fnmatch" | "match" if subject.text().ends_with(LISTED) && call.module != "re" => {
                    logic::fits(call.rest().first()?.as_str().filter(|pattern| is_pattern(pattern))?)
                }
                _ if among(MAKE_TEMP, name) => {
                    process.seen.makes_files = true;
                    Value::of(format!("/tmp/{name}/{UNKNOWN}"))
                }
                _ if among(SAME, name) => subject.clone(),
                _ if among(ABSOLUTE, name) => absolute(process, subject),
                _ if among(EXISTS, name) || among(KIND, name) => exists(process, subject, name),
                _ => return None,
            });
        }
    };
    let patterns = listing.choices().iter().flat_map(|pattern| process.kept(pattern)).collect();
    Some(process.heap.new_list(patterns, false))
}

/// An attribute of a `Path`, a directory entry or a URL.
pub fn property(path: &Value, name: &str) -> Option<Value> {
    Some(match name {
        "parent" => path.map(parent),
        // A temporary file's `name` is its whole path.
        "name" if path.text().starts_with("/tmp/") && path.text().ends_with(UNKNOWN) => path.clone(),
        "name" => path.map(|path| file_name(path).to_owned()),
        "suffix" => path
            .map(|path| if path.ends_with(LISTED) { LISTED_SUFFIX.into() } else { suffix(path).to_owned() }),
        "stem" => path.map(|path| match file_name(path) {
            name if is_known(name) => name.strip_suffix(suffix(name)).unwrap_or(name).to_owned(),
            _ => UNKNOWN.into(),
        }),
        "path" | "href" => path.clone(),
        "pathname" => path.map(|url| url.trim_start_matches("file://").to_owned()),
        _ => return None,
    })
}

fn suffix(path: &str) -> &str {
    let name = file_name(path);
    name.rfind('.').filter(|&at| at > 0).map_or("", |at| &name[at..])
}

fn absolute(process: &Process, path: &Value) -> Value {
    path.map(|path| normal(&process.out.location.join(path)))
}

/// What is there now is there, unless the program has deleted something. What is not may yet be made.
fn exists(process: &Process, path: &Value, test: &str) -> Value {
    let full = process.out.location.join(&path.text());
    if path.text().contains(LISTED) || (!path.is_text() && !process.listed.is_empty()) {
        // Any file may pass this, so it picks none out.
        return logic::fits("*");
    }
    let is_settled =
        is_known(&full) && process.seen.deletes.is_empty() && process.out.location.remote.is_none();
    match process.files.is_folder(&full).filter(|_| is_settled) {
        Some(_) if among(EXISTS, test) => Value::Bool(true),
        Some(is_folder) if !test.to_lowercase().contains("link") => {
            Value::Bool(is_folder == test.to_lowercase().contains("dir"))
        }
        _ => Value::Unknown,
    }
}
