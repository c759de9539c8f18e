//! Starting other programs. Their command lines go back to the shell.

use super::files;
use crate::effects::operation::Syntax;
use crate::effects::tools::code::state::{Mode, Process};
use crate::effects::tools::code::value::{Call, Handle, Value};
use crate::effects::tools::connection::{self, Connection};
use crate::effects::tools::environment::{Environment, Keep, Setting};
use crate::shell::{UNKNOWN, among, is_known, quote};

const SPAWN: &str = "system popen execSync execFileSync spawnSync check_call check_output Popen getoutput shell_exec \
    getstatusoutput create_subprocess_shell create_subprocess_exec execa execaSync execaCommand execaCommandSync $";
/// Modules in which a common word such as `run` starts a program.
const SPAWN_MODULES: &str = "subprocess sp child_process cp Open3 Kernel Bun shelljs";
/// In Python these take a shell line. The others take a program's name, unless they have `shell=True`.
const TAKE_A_LINE: &str = "system popen getoutput getstatusoutput create_subprocess_shell";
/// A test's command without one of these resets no database.
const RESETS: [&str; 8] = ["reset", "drop", "truncate", "flush", "wipe", "fresh", "rollback", "down"];

pub fn call(process: &mut Process, call: &Call) -> Option<Value> {
    let is_spawn = among(SPAWN, call.name)
        || (among(SPAWN_MODULES, call.module) && among("run call exec spawn execFile", call.name))
        || call.chain == "Deno.Command";
    if !is_spawn {
        return None;
    }
    let option = |names| process.heap.option(call.arguments, names).cloned();
    let (folder, variables, has_shell) = (option("cwd"), option("env"), option("shell").is_some());
    let given = call.arguments.positional.iter().cloned().chain(option("args cmd"));
    let given =
        given.take(if process.syntax == Syntax::Python && call.module != "asyncio" { 1 } else { usize::MAX });
    let given: Vec<_> = given
        .enumerate()
        .filter(|(at, it)| *at == 0 || it.is_text() || matches!(it, Value::List(_)))
        .collect();
    let is_program = process.syntax == Syntax::Python && !among(TAKE_A_LINE, call.name) && !has_shell;
    let (words, lines) = match given.as_slice() {
        [(_, line)] if line.is_text() => {
            (Vec::new(), if is_program { Vec::new() } else { process.texts(line) })
        }
        _ => {
            let words: Vec<_> = given.iter().flat_map(|(_, words)| self::words(process, words)).collect();
            let quoted = words.iter().map(|word| {
                if has_shell || word.contains('*') && !word.contains(' ') {
                    word.clone()
                } else {
                    quote(word)
                }
            });
            let line = quoted.collect::<Vec<_>>().join(" ");
            (words, vec![line])
        }
    };
    let environment = environment(process, variables.as_ref());
    for line in &lines {
        run(process, line, folder.as_ref(), &environment);
    }
    if !process.seen.deletes.is_empty() {
        let words =
            words.iter().map(String::as_str).chain(lines.iter().flat_map(|line| line.split([' ', '='])));
        words.for_each(|word| files::note_handed_over(process, &Value::of(word)));
    }
    Some(call.result(Handle::None))
}

/// The words of a list. If some are there only in a branch, it is not known what the command is.
fn words(process: &Process, value: &Value) -> Vec<String> {
    let (items, is_exact) =
        if matches!(value, Value::List(_)) { process.heap.items(value) } else { (vec![value.clone()], true) };
    let word =
        |item: &Value| <[String; 1]>::try_from(process.texts(item)).map_or(UNKNOWN.into(), |[word]| word);
    let is_doubtful = !is_exact && process.mode != Mode::Inline;
    items.iter().map(word).chain(is_doubtful.then(|| UNKNOWN.into())).collect()
}

/// The variables of the child, with those that the call gives it.
fn environment(process: &Process, given: Option<&Value>) -> Environment {
    let mut all = process.environment.clone();
    for (name, value) in given.map(|given| process.heap.fields(given)).unwrap_or_default() {
        let source = value.source().unwrap_or_else(|| Setting::for_tests(&name, "", &process.file).source);
        all.set(&name, Setting { value: value.text(), source }, Keep::New);
    }
    all
}

fn run(process: &mut Process, line: &str, folder: Option<&Value>, environment: &Environment) {
    let here = &process.out.location;
    let folder = folder.map_or_else(|| here.folder.clone(), |folder| here.join(&folder.text()));
    let is_resolved = is_known(line) && is_known(&folder);
    let counts = match process.mode {
        // A program that is not known is no more than a script that is not read.
        Mode::Inline => {
            !line.trim_start_matches('\'').starts_with(UNKNOWN) && (is_resolved || !process.seen.makes_files)
        }
        Mode::File => is_resolved,
        Mode::Suite => {
            is_resolved
                && RESETS.iter().any(|word| line.to_lowercase().contains(word))
                && !line.contains("git")
        }
    };
    if line.is_empty() || !counts {
        return;
    }
    // Only the variables that say which database it reaches are passed on, and without their passwords.
    let mut script = String::new();
    for (name, setting) in
        environment.iter().filter(|(name, it)| process.out.command.variable(name) != Some(&it.value))
    {
        let is_url = among(connection::URLS, name);
        let is_declared =
            || Connection::of_url(setting, &folder).is_none_or(|it| it.is_for_tests(process.files, &folder));
        let value = match setting.value.rsplit_once('@') {
            // The child would not know that the settings for tests chose it.
            _ if is_url && setting.source.is_for_tests && is_declared() => "sqlite::memory:".to_owned(),
            Some((start, place)) if is_url => {
                format!("{}://{place}", start.split(':').next().unwrap_or_default())
            }
            _ if is_url
                || among(connection::NAMES, name)
                || among(connection::HOSTS, name)
                || name.ends_with("_ENV") =>
            {
                setting.value.clone()
            }
            _ => continue,
        };
        script += &format!("export {name}={}\n", quote(&value));
    }
    if folder != process.out.command.location.folder {
        script += &format!("cd {} || exit\n", quote(&folder));
    }
    process.out.shell(script + line);
}
