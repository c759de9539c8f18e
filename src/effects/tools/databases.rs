//! Database clients: finds the statements that they are given, and the database that those run in.
//!
//! A SQL client for a server needs only a tool file. Here are those whose database is a file, those with
//! a language of their own, and what all of them do with their input.

use std::collections::BTreeSet;

use super::builder::Builder;
use super::sql;
use crate::effects::operation::{Action, Code, Database, GrantKey, Language, Operation, Syntax};
use crate::effects::wording::masked;
use crate::model::EffectId::{DbDeleteRows, DbDrop, DbReset, InfraShutdown};
use crate::model::text::some_of;
use crate::shell::{Access, Args, Command, among, is_known, is_option};
use crate::toolfile::{Dialect, Sql, is_for_tests};

/// Programs whose output is their files or their input, near enough. The simulation undoes gzip.
const PASSES_TEXT_ON: &str = "cat pv zcat gzcat gunzip gzip pigz unpigz sed envsubst iconv tr tee";

/// Programs whose output is a dump that cannot be looked at.
const UNREADABLE_SOURCES: &str = "bzcat bunzip2 bzip2 xzcat unxz xz zstdcat unzstd zstd lz4 unzip tar 7z gpg age curl wget aws gsutil rclone";

/// How many files one script may include.
const MAX_INCLUDED: usize = 64;

/// Returns whether `program` is one of these.
pub fn read(out: &mut Builder, program: &str, words: &[String]) -> bool {
    match program {
        "sqlite3" | "sqlite" | "duckdb" | "litecli" => {
            let args = Args::parse(words, "-cmd -c -f -separator -init -nullvalue -newline");
            let statements: Vec<_> = args.values("-cmd -c").chain(args.after(1).iter().copied()).collect();
            args.first().into_iter().for_each(|file| out.list(file));
            if statements.iter().any(|statement| statement.starts_with(".restore")) {
                out.overwrite(args.first().unwrap_or_default());
            }
            if !words.iter().any(|word| among("-readonly --readonly", word)) {
                let database = Database::File(args.first().unwrap_or(":memory:").to_owned());
                let dialect = if program == "duckdb" { Dialect::Postgres } else { Dialect::Sqlite };
                let files = args.values("-init -f").chain(piped_files(out));
                out.run(Language::Sql(database, dialect), sources(out, statements, files));
            } else {
                // Only the database is safe from it.
                let texts = statements.into_iter().chain(out.command.input.as_deref());
                texts.flat_map(sql::written).for_each(|file| out.overwrite(&file));
            }
        }
        "redis-cli" | "valkey-cli" | "keydb-cli" => redis(out, words),
        "mongosh" | "mongo" => {
            let args = Args::parse(words, "--eval --host --port -u -p --username --password -f --file");
            let files = args.operands.iter().copied().chain(args.values("-f --file"));
            let sources = sources(out, args.values("--eval"), files.filter(|file| file.ends_with(".js")));
            let name = args.first().filter(|name| !name.ends_with(".js"));
            let server: Vec<_> = name.into_iter().chain(args.value("--host")).collect();
            out.run(
                Language::Inline { syntax: Syntax::JavaScript, console: Some(server.join(" at ")) },
                sources,
            );
        }
        "dropdb" => {
            let args = Args::parse(words, "-h -p -U --host --port --username");
            let statement = format!("DROP DATABASE \"{}\"", args.first().unwrap_or_default());
            read_sql(
                out,
                &statement,
                &Database::Server(args.value("-h --host").unwrap_or_default().to_owned()),
                Dialect::Postgres,
            );
        }
        "pg_restore" | "mongorestore" | "mongoimport" => {
            let args = Args::parse(words, "-d -h -p -U -f --dbname --host --db");
            let name = args.value("-d --dbname --db").or((program != "pg_restore").then_some("the database"));
            if let Some(name) =
                name.filter(|_| args.has(if program == "pg_restore" { "-c --clean" } else { "--drop" }))
            {
                replace(out, name);
            }
        }
        _ => return false,
    }
    true
}

/// Runs what a tool file has found in the arguments of a client, and the client's input.
pub fn run_on_server(out: &mut Builder, Sql { dialect, text, files, database, host }: &Sql) {
    let place: Vec<_> = database.iter().chain(host).map(String::as_str).collect();
    let files = files.iter().map(String::as_str).chain(piped_files(out));
    let sources = sources(out, text.iter().map(String::as_str), files);
    out.run(Language::Sql(Database::Server(place.join(" at ")), *dialect), sources);

    let name = database.as_deref().unwrap_or("the database");
    match upstream(out).last() {
        Some(dump) if dumps_with_drops(dump) => replace(out, name),
        Some(source) if among(UNREADABLE_SOURCES, source.program()) && !is_for_tests(name) => {
            let target = format!("a dump into {}", masked(name));
            out.act(DbReset, "Load", &target, "it cannot be read beforehand, and may drop what is there");
        }
        _ => {}
    }
}

/// The commands that the input comes through, back to the first that does more than pass text on.
fn upstream<'a>(out: &Builder<'a>) -> Vec<&'a Command> {
    let mut stages = Vec::new();
    for stage in out.symbols.pipeline(out.command).skip(1) {
        stages.push(stage);
        if !among(PASSES_TEXT_ON, stage.program()) {
            break;
        }
    }
    stages
}

/// The files that reach the input through a pipe, as in `gunzip -c dump.gz | sed s/a/b/ | psql`.
fn piped_files<'a>(out: &Builder<'a>) -> Vec<&'a str> {
    let files = |stage: &'a Command| {
        let redirected = stage.redirects.iter().filter(|redirect| redirect.access == Access::Read);
        let operands = stage.args().iter().filter(|word| !is_option(word) && stage.program() != "tee");
        operands.chain(redirected.map(|redirect| &redirect.path)).map(String::as_str)
    };
    // The simulation reads a lone `cat` by itself.
    let stages =
        Some(upstream(out)).filter(|stages| !matches!(stages[..], [only] if only.program() == "cat"));
    stages
        .into_iter()
        .flatten()
        .filter(|stage| among(PASSES_TEXT_ON, stage.program()))
        .flat_map(files)
        .collect()
}

/// All that a client runs: its `statements`, its `files` and its input.
fn sources<'w>(
    out: &Builder,
    statements: impl IntoIterator<Item = &'w str>,
    files: impl IntoIterator<Item = &'w str>,
) -> Vec<Code> {
    // As input, `"$(cat drop.sql)"` is followed to its file.
    let statements = statements.into_iter().map(|text| Code::Input(text.to_owned()));
    let files = files.into_iter().map(|file| Code::File(file.to_owned()));
    statements
        .chain(files)
        .chain(out.command.input.as_deref().map(|input| Code::Input(input.to_owned())))
        .collect()
}

fn dumps_with_drops(dump: &Command) -> bool {
    let args = Args::parse(dump.args(), "-u -p -h -d -U");
    match dump.program() {
        "mysqldump" | "mariadb-dump" => !args.has("--skip-add-drop-table -t --no-create-info"),
        program => (program.starts_with("pg_dump") || program == "pg_restore") && args.has("-c --clean"),
    }
}

fn replace(out: &mut Builder, name: &str) {
    if !is_for_tests(name) {
        let target = format!("{} with a dump", masked(name));
        out.act(DbReset, "Replace", &target, "what it holds now is dropped first");
    }
}

pub fn read_sql(out: &mut Builder, text: &str, database: &Database, dialect: Dialect) {
    let included: BTreeSet<_> = sql::included(text).collect();
    match included.len() {
        0 => {}
        1..=MAX_INCLUDED => {
            let files = included.into_iter().map(|file| Code::File(file.to_owned()));
            out.run(Language::Sql(database.clone(), dialect), files);
        }
        _ => out.unreadable(&format!("its SQL includes more than {MAX_INCLUDED} files")),
    }
    sql::written(text).for_each(|file| out.overwrite(&file));
    let losses = sql::losses(text, dialect).into_iter();
    let losses = losses.filter(|loss| !loss.target.strip_prefix("database ").is_some_and(is_for_tests));
    let actions = losses
        .map(|loss| Action::new(loss.id, loss.verb, &loss.target, &loss.statement, GrantKey::Statement));
    match database {
        Database::Server(name) if is_for_tests(name) => {}
        Database::Server(name) => {
            let place = if name.is_empty() { String::new() } else { format!(" in {}", masked(name)) };
            actions.for_each(|action| {
                out.push(Operation::Action(Action { target: action.target + &place, ..action }))
            });
        }
        Database::File(name) => {
            let file = name.trim_start_matches("file:").split('?').next().unwrap_or(name).to_owned();
            let actions: Vec<_> = actions.collect();
            if !actions.is_empty() && !file.contains(":memory:") {
                out.push(Operation::Sql { file, actions });
            }
        }
    }
}

fn redis(out: &mut Builder, words: &[String]) {
    let valued = "-h -p -t -s -a -u -r -i -n -d -D -X --user --pass --name --sni --cacert --cacertdir --cert --key \
        --tls-ciphers --tls-ciphersuites --pattern --quoted-pattern --count --show-pushes --pipe-timeout --cluster";
    let (mut args, mut command) = Args::leading(words, valued);
    let mut node = None;
    // `--cluster call NODE COMMAND` runs it on every node.
    if let (Some("call"), [first, rest @ ..]) = (args.value("--cluster"), command) {
        (node, command) = (Some(first.as_str()), args.take_options(rest, valued));
    }
    let server = masked(args.value("-h -u").or(node).unwrap_or("Redis"));
    let input = out.command.input.as_deref().filter(|_| command.is_empty()).unwrap_or_default();
    for line in [command.join(" ").as_str()].into_iter().chain(input.lines()) {
        let words: Vec<_> = line.split_whitespace().collect();
        let Some((name, keys)) = words.split_first() else { continue };
        let (id, verb, target) = match name.to_lowercase().as_str() {
            "flushall" | "flushdb" => (DbDrop, "Delete", format!("every key in {server}")),
            // One key by name is housekeeping. Keys that a scan finds are any number.
            "del" | "unlink" if !is_known(line) => {
                (DbDeleteRows, "Delete", format!("keys {} in {server}", some_of(keys)))
            }
            "eval" if deletes_many(&line.to_lowercase()) => {
                (DbDeleteRows, "Delete", format!("keys in {server}"))
            }
            "shutdown" => (InfraShutdown, "Shut down", server.clone()),
            _ => continue,
        };
        out.act(id, verb, &target, line);
    }
}

/// Whether a Lua script flushes, or deletes the keys that a search finds.
fn deletes_many(script: &str) -> bool {
    let calls = |names: &str| script.split(['\'', '"']).any(|word| among(names, word));
    calls("flushall flushdb") || (calls("del unlink") && calls("keys scan"))
}
