//! Reads Python, JavaScript and TypeScript, and one-liners in Ruby, Perl and PHP, into operations.
//!
//! `parse` turns each language into one small `tree`. `evaluate` walks that as the program would run, with
//! whatever is known of its values, and follows imports of the project's own files. `library` says what the
//! calls that leave the program mean: a delete, a command, a statement in a database. Nothing is ever run.

mod callbacks;
mod evaluate;
mod heap;
mod imports;
mod library;
mod logic;
mod members;
mod modules;
mod parse;
mod path_text;
mod state;
mod tree;
mod value;

pub use self::evaluate::Evaluator;
pub use self::imports::{Loader, import};
pub use self::library::clients::client_of;
pub use self::members::of as member;
pub use self::path_text::parent;
pub use self::state::{Mode, Process};
pub use self::tree::Node;
pub use self::value::{Arguments, Client, Closure, Handle, Value};
use super::builder::Builder;
use super::connection::{Connection, Place};
use super::environment::Environment;
use crate::effects::operation::{NoFiles, ProjectFiles, Syntax};
use crate::shell::among;

/// Where code comes from, and what it is given.
#[derive(Clone, Copy)]
pub struct Program<'a> {
    /// Absolute. It is empty for code that is in no file.
    pub path: &'a str,
    /// What follows on the command line. These may have gaps.
    pub arguments: &'a [String],
    /// If not, the line itself has the code, or has just written it to `path`.
    pub is_on_disk: bool,
}

/// `console` is the server that the code runs connected to, and an empty one is the application's own
/// database. Returns whether the code hands over to its language's test runner.
pub fn read(
    out: &mut Builder,
    files: &dyn ProjectFiles,
    program: Program,
    syntax: Syntax,
    code: &str,
    console: Option<&str>,
) -> bool {
    let files = if out.location.remote.is_some() { &NoFiles } else { files };
    let (mode, environment) =
        (if program.is_on_disk { Mode::File } else { Mode::Inline }, Environment::of(out, files));
    let mut process = Process::new(out, files, syntax, mode, environment);
    (process.script, process.arguments) = (program.path.to_owned(), program.arguments.to_vec());
    process.modules.roots.extend((!program.path.is_empty()).then(|| parent(program.path)));
    if mode == Mode::Inline || console.is_some() {
        take_hints(&mut process, code, console);
    }
    let mut evaluator = Evaluator::new(process);
    evaluator.run(program.path, code, true);
    let mut process = evaluator.process;
    library::finish(&mut process);
    for file in process.seen.cut_short {
        process.out.imported = Some(file).filter(|file| **file != *program.path);
        process.out.unreadable("some of its code is past the limits of what is read");
    }
    process.out.imported = None;
    process.seen.runs_tests
}

/// Inline code leans on names that it never defines, so its words have to say what those are.
fn take_hints(process: &mut Process, code: &str, console: Option<&str>) {
    let has = |names| code.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| among(names, word));
    let seen = &mut process.seen;
    seen.in_memory = code.contains(":memory:");
    seen.has_client =
        !seen.in_memory && (has(library::databases::CLIENTS) || (has("query") && code.contains(".commit()")));
    seen.makes_files = has("tempfile");
    seen.uses_pathlib = has("Path");
    // The code may go on to another database than the one that it was started in.
    seen.database = console.map(|server| match server.split_once(" at ").unwrap_or((server, "")) {
        _ if has("getSiblingDB use") => Client::Unknown,
        ("", "") => Client::Unknown,
        (name, host) => {
            let place = Place::parse(name, "").or_else(|| Place::server(name, host));
            place.map_or(Client::Unknown, |place| Client::Known(Connection::named_by(place, None).into()))
        }
    });
}
