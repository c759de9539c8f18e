//! Deleting, writing, copying and reading files.
//!
//! A script that deletes or replaces what it then makes again is doing its job. So its writes and deletes are
//! judged at the end, when all of its output is known.

use std::path::Path;

use crate::effects::names;
use crate::effects::operation::{Located, Operation, Transfer};
use crate::effects::tools::code::path_text;
use crate::effects::tools::code::state::{Mode, Process, Written};
use crate::effects::tools::code::value::{Call, Handle, Value};
use crate::effects::tools::connection::{Connection, Place};
use crate::effects::tools::test_files;
use crate::shell::{UNKNOWN, among, file_name, is_gap, is_known, is_pattern, matches};

const DELETE_TREE: &str = "rmtree rmSync rm_rf rm_r remove_dir remove_entry remove_entry_secure remove_tree rimraf \
    rimrafSync removeSync deleteSync deleteAsync";
const DELETE_FILE: &str = "unlink unlinkSync rm_f";
/// Modules in which a common word such as `remove` is about files.
const FILE_MODULES: &str =
    "os fs fse fsp promises fs-extra graceful-fs shutil File FileUtils Deno Bun shelljs";
const WRITE: &str = "writeFileSync writeFile file_put_contents writeTextFile writeTextFileSync outputFile \
    outputFileSync writeJson writeJsonSync write_text write_bytes";
const READ: &str = "readFileSync readFile file_get_contents readTextFile read_text read_bytes";
/// Calls that are given a path, and put nothing there.
const WRITE_NOTHING: &str = "mkdir makedirs mkdirSync ensureDir ensureDirSync mkdirp mkdirpSync stat statSync \
    lstatSync access accessSync rmdir rmdirSync chmod info debug warn warning error echo relative relative_to relpath exit";
/// How many files of a folder are compared with a script's output.
const MAX_COMPARED: usize = 2000;

pub fn call(process: &mut Process, call: &Call) -> Option<Value> {
    let (name, first, subject) = (call.name, call.first(), call.subject());
    let (on_files, is_method) = (among(FILE_MODULES, call.module), call.receiver.is_text());
    let is_bare = call.module.is_empty() && !is_method && matches!(call.receiver, Value::Unknown);
    let is_recursive = || process.heap.option(call.arguments, "recursive").is_some();
    let given = call.arguments.positional.len();
    match name {
        "rmSync" | "rm" | "rmdirSync" | "rmdir" if (on_files || is_bare) && call.module != "shelljs" => {
            // Without `recursive`, `rmdir` takes only an empty folder.
            let is_recursive = is_recursive()
                || (given > 1 && !matches!(call.arguments.at(1), Value::Record(_) | Value::Function(_)));
            if is_recursive || !name.starts_with("rmdir") {
                delete(process, first, is_recursive);
            }
        }
        "rm" if on_files => call
            .arguments
            .positional
            .iter()
            .filter(|it| !it.text().starts_with('-'))
            .for_each(|it| delete(process, it, true)),
        "emptyDir" | "emptyDirSync" => delete(process, &first.join(&Value::of("*")), true),
        _ if among(DELETE_TREE, name) || (name == "sync" && among("rimraf del", call.module)) => {
            let path = process.heap.option(call.arguments, "path").unwrap_or(first).clone();
            delete(process, &path, true);
        }
        // Documents and shared memory have an `unlink` too.
        _ if among(DELETE_FILE, name) && (is_method || given > 0 || process.seen.uses_pathlib) => {
            delete(process, subject, false)
        }
        "remove" | "delete" if on_files => delete(process, first, !among("os File", call.module)),
        "rename" | "replace" if is_method && given == 1 => transfer(process, subject, first, Transfer::MOVE),
        "rename" | "renameSync" | "replace" | "move" | "moveSync" | "mv" if on_files => {
            transfer(process, first, call.arguments.at(1), Transfer::MOVE);
        }
        "copy" | "copy2" | "copyfile" | "copyFile" | "copyFileSync" | "cp" if on_files && given == 2 => {
            transfer(process, first, call.arguments.at(1), Transfer::COPY);
        }
        "copytree" | "cpSync" | "cp" | "copySync" | "copy" if on_files => {
            note_copy(process, first, &call.arguments.at(1).join(&Value::of("*")));
        }
        "make_archive" => note_copy(
            process,
            process.heap.option(call.arguments, "root_dir").cloned().as_ref().unwrap_or(call.arguments.at(2)),
            first,
        ),
        "open" | "openSync"
            if is_bare || on_files || is_method || among("io codecs aiofiles", call.module) =>
        {
            let mode = call.rest().first().or(process.heap.option(call.arguments, "mode"));
            return Some(open(process, subject, &mode.map(Value::text).unwrap_or_default(), None));
        }
        "createWriteStream" | "appendFileSync" | "appendFile" => {
            let mode = process.heap.option(call.arguments, "flags").map(Value::text);
            return Some(open(
                process,
                first,
                mode.as_deref().unwrap_or(if name.starts_with('c') { "w" } else { "a" }),
                None,
            ));
        }
        "truncate" | "truncateSync" if on_files => drop(open(process, first, "w", None)),
        _ if among(WRITE, name) || (on_files && name == "write" && first.is_text()) => {
            let mode = process.heap.option(call.arguments, "flag").map_or("w".to_owned(), Value::text);
            open(process, subject, &mode, Some(call.rest().first().unwrap_or(&Value::Unknown)));
        }
        _ if among(READ, name) || (on_files && name == "read") => {
            return Some(open(process, subject, "r", None));
        }
        "read" | "toString" | "strip" | "trim" if matches!(call.handle, Handle::Contents(_)) => {
            return Some(call.receiver.clone());
        }
        "chdir" => process.out.location = process.out.location.enter(&first.text()),
        _ => return None,
    }
    Some(Value::Unknown)
}

fn delete(process: &mut Process, paths: &Value, recursive: bool) {
    let seen = &process.seen;
    let cleans_up = seen.makes_files || (!recursive && !seen.written.is_empty());
    let is_saved = |path: &String| seen.copied.contains(path);
    let mut paths = process.paths(paths);
    paths.retain(|path| !(is_saved(path) || (cleans_up && path.starts_with(UNKNOWN))));
    if process.mode == Mode::Suite {
        paths.retain(|path| !process.seen.is_patched && has_real_database(process, path));
    }
    if !paths.is_empty() {
        process.seen.deletes.push(process.out.operations.len());
        process.out.delete(&paths, recursive);
    }
}

/// Whether `path` is, or directly holds, the file of a database that is not for tests.
fn has_real_database(process: &Process, path: &str) -> bool {
    let (path, top) = (path_text::normal(path), &process.out.location.folder);
    let is_real = |file: &str| {
        let connection = Connection::named_by(Place::File(file.to_owned()), None);
        names::is_database(file_name(file))
            && !test_files::is_for_tests(file, top)
            && !connection.is_for_tests(process.files, top)
    };
    is_real(&path) || process.files.entries(&path).iter().any(|(name, _)| is_real(&format!("{path}/{name}")))
}

fn transfer(process: &mut Process, from: &Value, to: &Value, how: Transfer) {
    let sources = process.paths(from);
    let Ok([destination]) = <[String; 1]>::try_from(process.paths(to)) else {
        return note_output(process, to);
    };
    let is_rewritten =
        sources.iter().any(|source| process.seen.written.iter().any(|written| written.path == *source));
    // Putting a build's files in place is like writing them.
    let is_output = process.mode == Mode::File && !how.removes_source && !is_precious(&destination);
    if process.mode == Mode::Suite
        || !is_known(&destination)
        || is_pattern(&destination)
        || sources.is_empty()
    {
    } else if is_output
        || (is_rewritten && (process.mode == Mode::File || process.seen.read.contains(&destination)))
    {
        process.out.edit(&destination);
    } else {
        process.out.transfer(&sources, &destination, how);
    }
    note_copy(process, from, to);
    sources.iter().for_each(|source| note_output(process, &to.join(&Value::of(file_name(source)))));
}

/// Notes a copy, after which deleting the source loses nothing.
fn note_copy(process: &mut Process, from: &Value, to: &Value) {
    let sources = process.paths(from);
    process.seen.copied.extend(sources.into_iter().filter(|source| is_known(source)));
    note_output(process, to);
}

fn note_output(process: &mut Process, paths: &Value) {
    for path in process.texts(paths).iter().filter(|path| !path.starts_with(is_gap)) {
        let pattern = path_text::normal(&process.out.location.join(path)).replace(is_gap, "*");
        if process.seen.outputs.len() < MAX_COMPARED {
            process.seen.outputs.push((process.out.operations.len(), pattern));
        }
    }
}

/// With `text`, the file is written at once.
fn open(process: &mut Process, paths: &Value, mode: &str, text: Option<&Value>) -> Value {
    let mut handle = Handle::None;
    if mode.contains(['w', 'a', 'x']) {
        note_output(process, paths);
    }
    for path in process.paths(paths).into_iter().filter(|_| process.mode != Mode::Suite) {
        let (seen, out) = (&mut process.seen, &mut *process.out);
        if path.contains(UNKNOWN) {
            seen.makes_files |= mode.contains('w');
        } else if mode.contains(['a', 'x']) || (mode.contains('+') && !mode.contains('w')) {
            out.edit(&path);
        } else if mode.contains('w') {
            let text =
                text.map_or(Some(String::new()), |text| Some(text.text()).filter(|text| is_known(text)));
            let (was_read, file, line) = (seen.read.contains(&path), out.imported.clone(), out.line);
            handle = Handle::Writer(seen.written.len());
            seen.written.push(Written { path, text, was_read, is_read_too_late: false, file, line });
        } else {
            let is_empty =
                |written: &&mut Written| written.path == path && written.text.as_deref() == Some("");
            seen.written.iter_mut().filter(is_empty).for_each(|written| written.is_read_too_late = true);
            handle = Handle::Contents(path.as_str().into());
            seen.read.extend((!seen.read.contains(&path)).then_some(path));
        }
    }
    Value::foreign("file", handle)
}

/// Follows what goes into a file that is open for writing.
pub fn note_use(process: &mut Process, call: &Call) {
    let written = &mut process.seen.written;
    if let Handle::Writer(index) = *call.handle
        && !among("close flush", call.name)
    {
        let more = Some(call.first().text()).filter(|more| call.name == "write" && is_known(more));
        written[index].text = written[index].text.take().zip(more).map(|(text, more)| text + &more);
    }
    for argument in call.arguments.values() {
        if let Handle::Writer(index) = *argument.handle() {
            written[index].text = None;
        }
    }
}

/// A library or a program that is given a path after a delete may well fill it again.
pub fn note_unknown_call(process: &mut Process, call: &Call) {
    if process.seen.deletes.is_empty() || among(WRITE_NOTHING, call.name) {
        return;
    }
    let options: Vec<_> = call.arguments.values().flat_map(|value| process.heap.fields(value)).collect();
    for value in
        call.arguments.values().chain(options.iter().map(|(_, value)| value)).filter(|it| it.is_text())
    {
        note_handed_over(process, value);
    }
}

pub fn note_handed_over(process: &mut Process, path: &Value) {
    note_output(process, path);
    note_output(process, &path.join(&Value::of("*")));
}

/// ProjectFiles that no script can be taken to make again as they were.
fn is_precious(path: &str) -> bool {
    names::is_database(file_name(path)) || names::is_secret(Path::new(path))
}

pub fn finish(process: &mut Process) {
    if process.mode == Mode::File {
        for index in std::mem::take(&mut process.seen.deletes) {
            let Located { operation: Operation::Delete { paths, .. }, .. } = &process.out.operations[index]
            else {
                continue;
            };
            let lost: Vec<_> =
                paths.iter().filter(|path| !is_made_again(process, path, index)).cloned().collect();
            if let Operation::Delete { paths, .. } = &mut process.out.operations[index].operation {
                *paths = lost;
            }
        }
    }
    for written in &process.seen.written {
        let (out, path) = (&mut *process.out, written.path.as_str());
        (out.imported, out.line) = (written.file.clone(), written.line);
        match &written.text {
            _ if written.is_read_too_late && !written.was_read => out.overwrite(path),
            _ if written.was_read => out.edit(path),
            text if process.mode == Mode::Inline => {
                text.iter().for_each(|text| out.insert(path, text));
                out.overwrite(path);
            }
            Some(text) => out.rewrite(path, text),
            None if is_precious(path) => out.overwrite(path),
            None => out.edit(path),
        }
    }
}

/// Whether each file that deleting `path` takes is one that the script writes, before or after the operation at `index`.
fn is_made_again(process: &Process, path: &str, index: usize) -> bool {
    let path = path_text::normal(path);
    let base = if is_pattern(&path) {
        path_text::parent(path.split("/**").next().unwrap_or(&path))
    } else {
        path.clone()
    };
    let is_relevant =
        |(at, output): &&(usize, String)| (*at > index && output.starts_with(&base)) || *output == path;
    let outputs: Vec<_> = process.seen.outputs.iter().filter(is_relevant).map(|(_, output)| output).collect();
    if outputs.is_empty() || process.out.location.folder.starts_with(&path) {
        return false;
    }
    let is_output = |file: &str| !is_precious(file) && outputs.iter().any(|output| matches(output, file));
    let (mut open, mut compared) = (vec![base.clone()], 0);
    while let Some(folder) = open.pop() {
        for (name, is_folder) in process.files.entries(&folder) {
            let entry = format!("{folder}/{name}");
            compared += 1;
            if compared > MAX_COMPARED {
                return false;
            } else if is_pattern(&path) && !matches(&path, &entry) && !path.contains("**") && folder == base {
            } else if is_folder {
                open.push(entry);
            } else if !is_output(&entry) && !names::is_litter(&name) && name != ".gitkeep" {
                return false;
            }
        }
    }
    compared > 0 || is_output(&path)
}
