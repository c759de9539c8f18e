//! Database clients: finds the statements that they are given, and the database that those run in.

use super::builder::Builder;
use crate::effects::operation::{Action, Code, Database, GrantKey, Language, Operation, Syntax};
use crate::effects::sql;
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
pub fn read(out: &mut Builder, program: &str, words: &[String]) -> bool {
    match program {
        "sqlite3" | "sqlite" | "duckdb" | "litecli" => {
            let args = Args::parse(words, "-cmd -c -separator -init -nullvalue -newline");
            let statements: Vec<_> = args.values("-cmd -c").chain(args.after(1).iter().copied()).collect();
            args.first().into_iter().for_each(|file| out.list(file));
            if statements.iter().any(|statement| statement.starts_with(".restore")) {
                out.overwrite(args.first().unwrap_or_default());
            }
            if !words.iter().any(|word| among("-readonly --readonly", word)) {
                let database = Database::File(args.first().unwrap_or(":memory:").to_owned());
                out.run(Language::Sql(database), sources(out, statements, []));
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
        _ => {
            let Some((_, inline, valued)) = SERVER_CLIENTS.iter().find(|client| among(client.0, program))
            else {
                return false;
            };
            let args = Args::parse(words, &[*inline, valued, PLACE_OPTIONS].join(" "));
            let name = args.value("-d -D --dbname --database").or(args.first());
            let place: Vec<_> = name.into_iter().chain(args.value("-h --host")).collect();
            let sources = sources(out, args.values(inline), args.values("-f --file"));
            out.run(Language::Sql(Database::Server(place.join(" at "))), sources);
            if out.symbols.feeder(out.command).is_some_and(dumps_with_drops) {
                replace(out, name.unwrap_or("the database"));
            }
        }
    }
    true
}

/// All that a client runs: its `statements`, its `files` and its input.
pub fn sources<'w>(
    out: &Builder,
    statements: impl IntoIterator<Item = &'w str>,
    files: impl IntoIterator<Item = &'w str>,
) -> Vec<Code> {
    let statements = statements.into_iter().map(|text| Code::Text(text.to_owned()));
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
        program => program.starts_with("pg_dump") && args.has("-c --clean"),
    }
}

fn replace(out: &mut Builder, name: &str) {
    if !is_for_tests(name) {
        let target = format!("{} with a dump", masked(name));
        out.act(DbReset, "Replace", &target, "what it holds now is dropped first");
    }
}

pub fn read_sql(out: &mut Builder, text: &str, database: &Database) {
    let losses = sql::losses(text).into_iter();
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
    let (args, command) = Args::leading(words, "-h -p -a -n -u -s -r -i --user --pass --pattern");
    let server = masked(args.value("-h -u").unwrap_or("Redis"));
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
            "shutdown" => (InfraShutdown, "Shut down", server.clone()),
            _ => continue,
        };
        out.act(id, verb, &target, line);
    }
}
