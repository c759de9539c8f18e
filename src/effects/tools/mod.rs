//! Reads a command's words into operations. Nothing here looks at the disk.
//!
//! [`read_command`] picks the handler for the program, and the handler tells a [`Builder`] what the command
//! would do: `rm -r notes` deletes `notes`, whether or not that is there or would be missed. Each file
//! is a family of programs. One that needs no code is an entry in a tool file, which `described` applies.
//!
//! Code and SQL are not read on the spot, since their text may be in a file. The handler asks for the
//! script to be run, the simulation fetches it, and [`read_script`] turns it into more operations.

mod archives;
mod buckets;
mod builder;
pub mod builtin;
mod code;
mod connection;
mod copying;
mod coreutils;
mod databases;
mod described;
mod diffs;
mod environment;
mod filters;
mod git;
mod grep;
mod guard;
mod interpreters;
mod listings;
mod makers;
pub mod mcp;
mod network;
mod processes;
mod readers;
mod redaction;
mod redirects;
mod runners;
mod scaffolders;
mod shebang;
mod sql;
mod suites;
mod test_files;
mod unnamed;
mod uploads;

pub use self::builder::Builder;
pub use self::code::Program;
pub use self::described::apply as apply_findings;
pub use self::runners::is_familiar;
pub use self::shebang::language_of;
use super::operation::{Code, Data, Language, Operation, ProjectFiles, Sink, Syntax};
use super::tasks::Task;
use crate::model::patch;
use crate::shell::{Args, among, is_known};

/// Programs that are used as `program subcommand …`, besides those that a tool file describes.
const HAVE_SUBCOMMANDS: &str = "go pip pip3 rustup conda bundle dotnet swift holdpoint deno mise just task";

/// Options that come before a subcommand and have a value, in any tool that has them.
const GLOBAL_OPTIONS: &str = "-C -n -H -R --namespace --context --kube-context --kubeconfig --profile --region \
    --project --host --cwd --dir --prefix --filter --workdir --repo --manifest-path";

/// Reads the builder's command: its redirects, and then its program.
pub fn read_command(out: &mut Builder) {
    let (command, program) = (out.command, out.command.program());
    let on_path = command.words.first().is_none_or(|word| word == program);
    out.part.program = Some(program.to_owned()).filter(|name| !name.is_empty() && is_known(name));
    out.part.plain = on_path && !command.altered && command.words.iter().all(|word| is_known(word));
    out.part.exact_forms.clone_from(&command.exact_forms);
    out.part.unwrapped_forms.clone_from(&command.unwrapped_forms);

    redirects::open(out);
    if command.location.remote.is_some() {
        out.push(Operation::SendInput);
    }
    if !on_path && is_known(program) {
        out.part
            .unwrapped_forms
            .push(out.symbols.show(&[&[program.to_owned()], command.args()].concat().join(" ")));
        // It may be one that the line has just downloaded.
        out.flow([Data::MaybeFile(command.words[0].clone())], Sink::Interpreter);
    }
    read_program(out, program, command.args());
    // `bin/rails` and `./gradlew` are the tools of those names.
    if !on_path && is_known(program) && !out.context.tools.is_built_in(program) {
        out.run_file(Language::Shebang, &command.words[0], command.args());
    }
    redirects::send_output(out);

    // An argument that is not known may be an option such as `-delete`.
    out.part.read_only &= out.part.plain || among("echo printf test [ cd cat head tail ls wc", program);
    out.part.read_only &= on_path && !command.altered;
    out.is_reliable &= on_path;
}

fn read_program(out: &mut Builder, program: &str, args: &[String]) {
    if program.is_empty() {
        (out.part.read_only, out.is_reliable) = (true, true);
        return;
    } else if !is_known(program) {
        return unnamed::read(out);
    }
    guard::watch(out, program, args);
    let (task, mut guesses) = (Task::of(program, args), Vec::new());
    match &task {
        _ if handle(out, program, args) => described::add(out, program, args),
        Some(_) => guesses = described::read_runner(out, program, args),
        None => described::read(out, program, args),
    }
    match task {
        Some(task) => out.push(Operation::Task { task, guesses }),
        None if program == "concurrently" => runners::concurrently(out, args),
        None => {}
    }
}

/// Gives the command to its handler, and returns whether it has one.
fn handle(out: &mut Builder, program: &str, args: &[String]) -> bool {
    if readers::read(out, program, args) {
        listings::note(out);
        filters::note(out);
        return true;
    }
    // Only in first place: where options do not permute, `rm x --help` removes `x`.
    if args.first().is_some_and(|first| among("--help --version", first)) {
        return true;
    }
    if out.context.tools.knows(program) || among(HAVE_SUBCOMMANDS, program) {
        out.part.subcommand =
            Args::leading(args, GLOBAL_OPTIONS).1.first().filter(|word| is_known(word)).cloned();
    }
    makers::read(out, program, args);
    let families = [
        coreutils::read,
        copying::read,
        archives::read,
        databases::read,
        interpreters::read,
        network::read,
        processes::read,
    ];
    match program {
        "git" => git::read(out, args),
        "patch" => diffs::patch(out, args),
        "find" => listings::find(out, args),
        "holdpoint" => guard::holdpoint(out, args),
        // The command that Codex puts on its shell's `PATH`.
        "apply_patch" | "applypatch" => {
            let text = args.first().map(String::as_str).or(out.command.input.as_deref()).unwrap_or_default();
            out.run(Language::Patch, [Code::Input(text.to_owned())]);
        }
        _ => return families.iter().any(|family| family(out, program, args)),
    }
    true
}

/// Reads the texts of a script that the simulation has fetched.
pub fn read_script(
    out: &mut Builder,
    files: &dyn ProjectFiles,
    language: Language,
    program: Program,
    texts: &[String],
) {
    match language {
        Language::Shell | Language::Sourced | Language::Shebang => {
            texts.iter().for_each(|line| out.shell(line.clone()))
        }
        Language::Inline { syntax, console } => {
            let runs_tests = code::read(out, files, program, syntax, &texts.join("\n"), console.as_deref());
            if runs_tests && program.is_on_disk {
                let runner = if syntax == Syntax::Python { "unittest" } else { "node" };
                suites::read_tests(out, files, runner, &[program.path.to_owned()]);
            }
        }
        Language::Tests(runner) => suites::read_tests(out, files, &runner, program.arguments),
        Language::Reset(reset) => suites::read_reset(out, files, &reset.0, reset.1),
        Language::Sql(database, dialect) => databases::read_sql(out, &texts.join("\n;"), &database, dialect),
        Language::Patch => match patch::changes(&texts.concat()) {
            Ok(changes) => {
                let added = builtin::added(&changes);
                changes.iter().for_each(|change| builtin::change(out, change, &added));
            }
            Err(error) => out.unreadable(&error.to_string()),
        },
        Language::Diff(how) => texts.iter().for_each(|diff| diffs::read(out, diff, &how)),
    }
}
