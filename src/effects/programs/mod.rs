//! The programs whose effects take more than a tool file to work out.

mod copying;
mod coreutils;
mod databases;
mod described;
mod find;
mod gate;
mod git;
mod grep;
mod interpreters;
mod makers;
mod network;
mod processes;
mod readers;
mod redaction;

use super::survey::Survey;
use super::targets::{Look, Target};
use crate::model::patch;
use crate::shell::{Args, Command, Source, UNKNOWN, among, file_name, is_known, matches, quote};

pub use databases::{Database, run_sql};
pub use network::send_words;

/// Programs that are used as `program subcommand …`, besides those that a tool file describes.
const HAVE_SUBCOMMANDS: &str = "go pip pip3 rustup conda bundle dotnet swift holdpoint deno mise just task";

/// Options that come before a subcommand and have a value, in any tool that has them.
const GLOBAL_OPTIONS: &str = "-C -n -H -R --namespace --context --kube-context --kubeconfig --profile --region \
    --project --host --cwd --dir --prefix --filter --workdir --repo --manifest-path";

/// Judges `program` with its arguments. A program that runs another by name comes back here.
pub fn examine(survey: &mut Survey, program: &str, args: &[String]) {
    if !is_known(program) {
        return unknown_program(survey);
    }
    gate::watch(survey, program, args);
    interpreters::run_by_path(survey);
    if program.is_empty() || readers::examine(survey, program, args) {
        survey.part.read_only |= program.is_empty();
        return;
    }
    // Only in first place: where options do not permute, `rm x --help` removes `x`.
    if args.first().is_some_and(|first| among("--help --version", first)) {
        return;
    }
    if survey.places.context.tools.knows(program) || among(HAVE_SUBCOMMANDS, program) {
        let (_, rest) = Args::leading(args, GLOBAL_OPTIONS);
        survey.part.subcommand =
            survey.part.subcommand.take().or(rest.first().filter(|w| is_known(w)).cloned());
    }
    makers::examine(survey, program, args);
    let families = [
        coreutils::examine,
        copying::examine,
        databases::examine,
        interpreters::examine,
        network::examine,
        processes::examine,
    ];
    match program {
        "git" => git::examine(survey, args),
        "find" => find::examine(survey, args),
        "apply_patch" | "applypatch" => apply_patch(survey, args),
        "holdpoint" => gate::holdpoint(survey, args),
        _ if families.iter().any(|family| family(survey, program, args)) => {}
        _ => described::examine(survey, program, args),
    }
}

/// The command that Codex puts on its shell's `PATH`.
fn apply_patch(survey: &mut Survey, args: &[String]) {
    let text = args.first().map(String::as_str).or(survey.command.input.as_deref()).unwrap_or_default();
    match patch::changes(&survey.text_in(text)) {
        Ok(changes) => changes.iter().for_each(|change| survey.apply(change)),
        Err(error) => survey.unreadable(&error.to_string()),
    }
}

/// The shell hands over a script that it cannot see as a program that it cannot name.
fn unknown_program(survey: &mut Survey) {
    let name = survey.command.words.first().map_or("", String::as_str);
    let carried = survey.carried(name);
    // A script that starts a program of its own choosing is no more than a script that is not read.
    if name.contains(UNKNOWN) {
        return;
    }

    let sources = survey.known.sources(name);
    if survey.execute(carried) {
        return;
    }
    if let Some(program) = survey.known.whole(name).and_then(|source| searched_for(survey, source)) {
        let args = survey.command.args().iter().map(String::as_str);
        survey.scripts.push([program].into_iter().chain(args).map(quote).collect::<Vec<_>>().join(" "));
    } else if sources.is_empty() || !sources.iter().all(|source| is_routine_script(survey, source)) {
        survey.unreadable(&format!("what `{name}` stands for is only known once the command runs"));
    }
}

/// The name of the program whose path a search prints: `psql` for `find /usr -name psql | head -1`.
fn searched_for<'a>(survey: &Survey<'a>, source: &'a Source) -> Option<&'a str> {
    let Source::Output(last) = source else { return None };
    let search = pipeline(survey, last).find(|command| !is_filter(command))?;
    let path = match (search.program(), search.args()) {
        ("find", words) if !words.iter().any(|word| among("-printf -exec -execdir", word)) => {
            words.iter().skip_while(|word| *word != "-name").nth(1)
        }
        ("ls" | "which", [.., path]) => Some(path),
        (_, [verb, name] | [name, verb]) if among("which find --find", verb) => Some(name),
        _ => None,
    };
    path.map(|path| file_name(path)).filter(|name| is_known(name))
}

/// A script on disk, which is no more than running it by name, or a tool's own shell set-up.
fn is_routine_script<'a>(survey: &Survey<'a>, source: &'a Source) -> bool {
    let sets_up = "init hook env shellenv export export-credentials activate completion completions shell.bash \
        shell.posix docker-env";
    let Source::Output(command) = source else { return matches!(source, Source::File(..)) };
    let loads_settings = pipeline(survey, command)
        .all(|stage| among("cat grep sed xargs tr", stage.program()))
        && pipeline(survey, command).flat_map(Command::args).any(|word| word.contains(".env"));
    (command.program() == "cat" && !command.args().is_empty())
        || among("ssh-agent dircolors lesspipe", command.program())
        || command.args().iter().take(2).any(|word| among(sets_up, word))
        || loads_settings
}

/// The stages of the pipeline that ends in `last`, from there back.
fn pipeline<'a>(survey: &Survey<'a>, last: &'a Command) -> impl Iterator<Item = &'a Command> {
    std::iter::successors(Some(last), |command| feeder(survey, command))
}

/// The command whose output is all of the input of `command`.
fn feeder<'a>(survey: &Survey<'a>, command: &Command) -> Option<&'a Command> {
    match survey.known.whole(command.input.as_deref()?)? {
        Source::Output(earlier) => Some(earlier),
        _ => None,
    }
}

/// The paths that `command` prints, or more, if it is one that lists files.
pub fn listing<'a>(survey: &Survey<'a>, command: &'a Command, look: Look) -> Option<Vec<Target>> {
    // A filter only drops or reorders lines, so what goes into it covers what comes out.
    let filters = pipeline(survey, command).take_while(|stage| is_filter(stage));
    let command = pipeline(survey, command).find(|stage| !is_filter(stage))?;
    let mut targets = match command.program() {
        "find" => Some(find::found(survey, command)),
        "git" if look == Look::At => git::listing(survey, command),
        "ls" => ls(survey, command),
        _ => None,
    }?;
    for grep in filters.filter(|filter| filter.program().ends_with("grep")) {
        narrow(&mut targets, grep);
    }
    Some(targets)
}

fn is_filter(command: &Command) -> bool {
    let args = Args::parse(command.args(), "-n -k -t");
    match command.program() {
        "grep" | "egrep" => args.operands.len() == 1 && !args.has("-o -r -R -e -f"),
        program => among("head tail sort uniq", program) && args.operands.is_empty(),
    }
}

/// Applies a `grep` for plain text. With a regular expression, everything is taken to match.
fn narrow(targets: &mut Vec<Target>, grep: &Command) {
    let args = Args::parse(grep.args(), "");
    let text = args.first().unwrap_or_default().replace("\\.", ".");
    let text = text.trim_end_matches('$');
    if args.options.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "._-".contains(c)) {
        let pattern = format!("*{}*", text.replace('.', "?"));
        targets.retain(|target| match target {
            Target::Local { path, .. } => matches(&pattern, &path.to_string_lossy()),
            _ => true,
        });
    }
}

fn ls(survey: &Survey, command: &Command) -> Option<Vec<Target>> {
    let args = Args::parse(command.args(), "");
    let words = if args.operands.is_empty() { vec!["*"] } else { args.operands };
    let targets = words.iter().flat_map(|word| survey.targets_at(&command.site, word, Look::At));
    Some(targets.collect()).filter(|_| !args.options.iter().any(|(name, _)| among("-a -A -R", name)))
}
