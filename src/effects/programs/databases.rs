//! Database clients: finds the statements that they are given, and the database that those run in.

use crate::effects::code::{self, Language};
use crate::effects::places::{self, Zone};
use crate::effects::sql;
use crate::effects::survey::Survey;
use crate::effects::targets::{Look, Target};
use crate::effects::wording::{masked, some_of};
use crate::model::EffectId::{DbDeleteRows, DbDrop, DbReset, InfraShutdown};
use crate::shell::{Args, Command, among, is_known};
use crate::toolfile::is_for_tests;

/// A client's programs, its options that hold statements, and its other options with a value.
const SERVER_CLIENTS: &[(&str, &str, &str)] = &[
    ("psql pgcli", "-c --command", "-p -U -v -o -P -F --port --username --set"),
    ("mysql mariadb mycli", "-e --execute", "-u -P -S --user --port"),
    ("clickhouse-client clickhouse", "-q --query", "-u --user --port --password"),
    ("sqlcmd", "-Q -q", "-U -P"),
    ("cqlsh cockroach", "-e --execute", "-u -p -k --url"),
    ("snowsql trino presto spark-sql hive", "-q -e --query --execute", "--catalog --schema"),
    ("usql sqlplus", "-c --command", ""),
];
const PLACE_OPTIONS: &str = "-h --host -d -D --dbname --database -f --file";

/// Returns whether `program` is one of these.
pub fn examine(survey: &mut Survey, program: &str, words: &[String]) -> bool {
    match program {
        "sqlite3" | "sqlite" | "duckdb" | "litecli" => {
            let args = Args::parse(words, "-cmd -c -separator -init -nullvalue -newline");
            let statements: Vec<_> = args.values("-cmd -c").chain(args.after(1).iter().copied()).collect();
            args.first().into_iter().for_each(|file| survey.list(file));
            if statements.iter().any(|statement| statement.starts_with(".restore")) {
                survey.overwrite(args.first().unwrap_or_default());
            }
            if !words.iter().any(|word| among("-readonly --readonly", word)) {
                run_sql(
                    survey,
                    &with_input(survey, &statements),
                    Database::File(args.first().unwrap_or(":memory:")),
                );
            }
        }
        "redis-cli" | "valkey-cli" | "keydb-cli" => redis(survey, words),
        "mongosh" | "mongo" => {
            let args = Args::parse(words, "--eval --host --port -u -p --username --password -f --file");
            let files = args.operands.iter().copied().chain(args.values("-f --file"));
            let written = files.filter_map(|file| survey.known.file(&survey.site, file));
            let script = with_input(survey, &args.values("--eval").chain(written).collect::<Vec<_>>());
            let name = args.first().filter(|name| !name.ends_with(".js"));
            let server: Vec<_> = name.into_iter().chain(args.value("--host")).collect();
            code::examine_console(survey, Language::JavaScript, &script, &server.join(" at "));
        }
        "dropdb" => {
            let args = Args::parse(words, "-h -p -U --host --port --username");
            let statement = format!("DROP DATABASE \"{}\"", args.first().unwrap_or_default());
            run_sql(survey, &statement, Database::Server(args.value("-h --host").unwrap_or_default()));
        }
        "pg_restore" | "mongorestore" | "mongoimport" => {
            let args = Args::parse(words, "-d -h -p -U -f --dbname --host --db");
            let name = args.value("-d --dbname --db").or((program != "pg_restore").then_some("the database"));
            if let Some(name) =
                name.filter(|_| args.has(if program == "pg_restore" { "-c --clean" } else { "--drop" }))
            {
                replace(survey, name);
            }
        }
        _ => {
            let Some((_, inline, valued)) = SERVER_CLIENTS.iter().find(|client| among(client.0, program))
            else {
                return false;
            };
            let args = Args::parse(words, &[*inline, valued, PLACE_OPTIONS].join(" "));
            let files: Vec<_> =
                args.values("-f --file").filter_map(|file| survey.text_of(&survey.site, file)).collect();
            let statements: Vec<_> = args.values(inline).chain(files.iter().map(String::as_str)).collect();
            let name = args.value("-d -D --dbname --database").or(args.first());
            let place: Vec<_> = name.into_iter().chain(args.value("-h --host")).collect();
            run_sql(survey, &with_input(survey, &statements), Database::Server(&place.join(" at ")));
            if super::feeder(survey, survey.command).is_some_and(dumps_with_drops) {
                replace(survey, name.unwrap_or("the database"));
            }
        }
    }
    true
}

fn with_input(survey: &Survey, statements: &[&str]) -> String {
    let input = survey.command.input.as_deref().map(|input| survey.text_in(input));
    [statements, input.as_deref().as_slice()].concat().join("\n;")
}

fn dumps_with_drops(dump: &Command) -> bool {
    let args = Args::parse(dump.args(), "-u -p -h -d -U");
    match dump.program() {
        "mysqldump" | "mariadb-dump" => !args.has("--skip-add-drop-table -t --no-create-info"),
        program => program.starts_with("pg_dump") && args.has("-c --clean"),
    }
}

fn replace(survey: &mut Survey, name: &str) {
    if !is_for_tests(name) {
        let target = format!("{} with a dump", masked(name));
        survey.report(DbReset, "Replace", &target, "what it holds now is dropped first");
    }
}

#[derive(Clone, Copy)]
pub enum Database<'a> {
    File(&'a str),
    /// Its name, host or URL, as far as the command gives them.
    Server(&'a str),
}

pub fn run_sql(survey: &mut Survey, text: &str, database: Database) {
    let losses = sql::losses(text);
    if losses.is_empty() {
        return;
    }
    let (name, file) = match database {
        Database::Server(name) if is_for_tests(name) => return,
        Database::Server(name) => (masked(name), None),
        Database::File(name) => {
            let name = name.trim_start_matches("file:").split('?').next().unwrap_or(name);
            match survey.targets(name, Look::Through).into_iter().next() {
                _ if name.contains(":memory:") => return,
                Some(Target::Local { path, .. }) => {
                    let is_there = path.exists() || !survey.past.moves.is_empty();
                    if !is_there || survey.places.zone(&path) == Zone::Scratch || survey.tree.is_new(&path) {
                        return;
                    }
                    (survey.places.show(&path), Some(path))
                }
                Some(Target::Away(_, path)) if places::is_scratch(&path) => return,
                Some(_) => (name.to_owned(), None),
                None => return,
            }
        }
    };
    for loss in losses.iter().filter(|loss| !loss.target.strip_prefix("database ").is_some_and(is_for_tests))
    {
        let target = if name.is_empty() { loss.target.clone() } else { format!("{} in {name}", loss.target) };
        let effect = survey.report(loss.id, loss.verb, &target, &survey.shorten(&loss.statement));
        effect.loses.extend(file.clone());
        effect.loses_more = file.is_none();
        let canonical = effect.canonical.take().filter(|_| is_known(&loss.statement));
        effect.canonical = canonical.map(|canonical| format!("{canonical}: {}", masked(&loss.statement)));
    }
}

fn redis(survey: &mut Survey, words: &[String]) {
    let (args, command) = Args::leading(words, "-h -p -a -n -u -s -r -i --user --pass --pattern");
    let server = masked(args.value("-h -u").unwrap_or("Redis"));
    let input = survey.command.input.as_deref().filter(|_| command.is_empty()).unwrap_or_default();
    for line in [command.join(" ").as_str()].into_iter().chain(input.lines()) {
        let words: Vec<_> = line.split_whitespace().collect();
        let Some((name, keys)) = words.split_first() else { continue };
        let (id, verb, target) = match name.to_lowercase().as_str() {
            "flushall" | "flushdb" => (DbDrop, "Delete", format!("every key in {server}")),
            // One key by name is housekeeping. Keys that a scan finds are any number.
            "del" | "unlink" if !is_known(line) => {
                (DbDeleteRows, "Delete", format!("keys {} in {server}", some_of(keys)))
            }
            "shutdown" => (InfraShutdown, "Shut down", server.clone()),
            _ => continue,
        };
        survey.report(id, verb, &target, line);
    }
}
