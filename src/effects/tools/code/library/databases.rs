//! The calls of database drivers and ORMs that lose data. `clients` says in which database.

use super::clients::{configure, connect, given_client, is_connect, renamed, settings};
use crate::effects::operation::{Action, Code, Database, GrantKey, Language, Operation};
use crate::effects::tools::code::state::{Mode, Process};
use crate::effects::tools::code::value::{Call, Client, Handle, Value};
use crate::effects::tools::connection::{Connection, Place};
use crate::effects::tools::sql;
use crate::model::EffectId::{self, DbDeleteRows, DbDrop, DbReset};
use crate::shell::{UNKNOWN, among, is_known};
use crate::toolfile::{Dialect, is_for_tests};

/// These are connected to whatever they are given.
const WRAPPERS: &str =
    "sessionmaker async_sessionmaker scoped_session Session AsyncSession drizzle PrismaClient MetaData";
const RUN_SQL: &str = "execute executescript executemany exec query run prepare statement exec_driver_sql execute_sql raw \
    unsafe $executeRaw $executeRawUnsafe $queryRaw $queryRawUnsafe postgres neon sql";
/// Names by which code has the application's own database at hand, from a module that is not read.
pub const CLIENTS: &str = "PrismaClient prisma knex sequelize supabase";
const LIKELY_CLIENTS: &str = "db database pool engine metadata mongoose dataSource AppDataSource";
/// Names that stand between a model and the call on it.
const LINKS: &str =
    "db objects all filter where query getSiblingDB session from collection getRepository default";
const EMPTY_TABLE: &str = "delete_all destroy_all deleteMany delete_many";

pub fn call(process: &mut Process, call: &Call) -> Option<Value> {
    let client = if let Handle::Database(client) = call.handle { Some(client.clone()) } else { None };
    let connected = |client| Some(call.result(Handle::Database(client)));
    let given = given_client(process, call.arguments);
    configure(process, call);
    let is_patch = among("patch setattr spyOn stub", call.name) || call.module == "patch";
    process.seen.is_patched |=
        is_patch && process.mode == Mode::Suite && !call.first().text().starts_with('/');
    match (call.name, &client) {
        (name, None) if among(WRAPPERS, name) && given.is_some() => connected(given?),
        ("SQLAlchemy", None) => connected(Client::Application),
        ("db" | "getSiblingDB" | "get_database" | "useDb", Some(client)) if call.first().is_text() => {
            connected(renamed(client, call.first()))
        }
        (_, None) if is_connect(call) => {
            let client = connect(process, call);
            process.seen.database = Some(client.clone());
            if process.heap.option(call.arguments, "dropSchema").is_some() {
                query(process, call, Some(client.clone()));
            }
            connected(client)
        }
        _ => {
            let is_of_schema = among("drop_all run_sync", call.name);
            query(process, call, given.filter(|_| is_of_schema).or(client));
            None
        }
    }
}

/// The client of a call whose receiver is not known to have one.
fn guess(process: &Process, call: &Call) -> Option<Client> {
    let seen = &process.seen;
    let has = |names: &str| call.names().any(|name| among(names, name));
    let is_likely = match process.mode {
        Mode::Inline => {
            seen.database.is_some() || seen.has_client || (call.name == "drop_all" && !seen.in_memory)
        }
        // Django and its kin give tests a database of their own.
        Mode::Suite if has("django objects Mock MagicMock AsyncMock fn") => false,
        _ => {
            has(CLIENTS)
                || has(LIKELY_CLIENTS)
                || has("objects")
                || call.name == "drop_all"
                || (seen.database.is_some() && has("model"))
        }
    };
    is_likely.then(|| seen.database.clone().unwrap_or(Client::Application))
}

fn query(process: &mut Process, call: &Call, client: Option<Client>) {
    let statements = match call.first().handle() {
        _ if !among(RUN_SQL, call.name) => Vec::new(),
        Handle::Contents(path) if path.ends_with(".sql") => process.files.text(path).into_iter().collect(),
        _ if call.first().is_text() => process.texts(call.first()),
        _ => Vec::new(),
    };
    let loss = loss(process, call);
    let is_routine = || {
        statements
            .iter()
            .all(|text| process.mode != Mode::Inline && sql::losses(text, Dialect::Unknown).is_empty())
    };
    if process.seen.is_patched || (loss.is_none() && is_routine()) {
        return;
    }
    let Some(client) = client.or_else(|| guess(process, call)) else { return };
    let client = match (client, &process.seen.configured) {
        (Client::Application, Some(configured)) => configured.clone(),
        (client, _) => client,
    };
    let folder = process.out.location.folder.clone();
    let connection = match &client {
        Client::Known(connection) => Some((**connection).clone()),
        Client::Application if process.out.location.remote.is_none() => {
            Connection::of_application(&settings(process), &folder)
        }
        Client::SomeFile(_) if process.mode != Mode::Inline => return,
        _ => None,
    };
    let is_cache =
        call.name.starts_with("flush") && connection.as_ref().is_some_and(|it| it.place.is_local());
    // Outside a suite, a file is as good as its contents, whatever it is called.
    let is_judged_as_file = process.mode != Mode::Suite
        && connection.as_ref().is_some_and(|it| matches!(it.place, Place::File(_)));
    let is_spared = match &connection {
        Some(connection) => !is_judged_as_file && connection.is_for_tests(process.files, &folder),
        None => process.mode == Mode::Suite,
    };
    if is_spared || (process.mode == Mode::Suite && is_cache) {
        return;
    }
    for text in statements {
        run_sql(process, &client, connection.as_ref(), text);
    }
    if let Some((id, verb, target)) = loss {
        let names: Vec<_> = call.names().rev().take(3).collect();
        let detail = format!("{}()", names.into_iter().rev().collect::<Vec<_>>().join("."));
        report(process, connection.as_ref(), Action::new(id, verb, &target, &detail, GrantKey::Target));
    }
}

fn run_sql(process: &mut Process, client: &Client, connection: Option<&Connection>, text: String) {
    let (database, dialect) = match (client, connection.map(|connection| &connection.place)) {
        (Client::SomeFile(path), _) => (Database::File(path.to_string()), Dialect::Sqlite),
        (_, Some(Place::File(path))) => (Database::File(path.clone()), Dialect::Sqlite),
        (_, place) => (Database::Server(place.map(Place::label).unwrap_or_default()), Dialect::Unknown),
    };
    if process.mode == Mode::Inline {
        return process.out.run(Language::Sql(database, dialect), [Code::Text(text)]);
    }
    for loss in sql::losses(&text, dialect) {
        let lower = loss.statement.to_lowercase();
        // Rows that a parameter picks are a target that is not known, and a test that picks rows removes its own.
        let counts = match lower.split_once(" where ") {
            Some((_, filter)) => {
                process.mode == Mode::File && !filter.contains(['?', '%', '$', ':', '@', UNKNOWN])
            }
            // A database that a test names to drop is one that it has made.
            None => {
                !loss.target.starts_with("database ")
                    || (is_known(&lower) && !is_for_tests(&loss.target[9..]))
            }
        };
        if counts {
            let action = Action::new(loss.id, loss.verb, &loss.target, &loss.statement, GrantKey::Statement);
            report(process, connection, action);
        }
    }
}

fn report(process: &mut Process, connection: Option<&Connection>, action: Action) {
    match connection {
        Some(connection) if process.mode == Mode::Suite => {
            let detail = format!("the tests do this, but {}", connection.explanation());
            connection.report(process.out, Action { detail, key: GrantKey::Target, ..action });
        }
        Some(connection) => connection.report(process.out, action),
        None => process.out.push(Operation::Action(action)),
    }
}

/// What an ORM's call loses. Outside inline code, only one that takes a whole table counts.
fn loss(process: &Process, call: &Call) -> Option<(EffectId, &'static str, String)> {
    let (heap, first) = (&process.heap, call.first());
    let has = |names: &str| call.names().rev().skip(1).any(|name| among(names, name));
    let is_on = |name| matches!(heap.option(call.arguments, name), Some(Value::Bool(true)));
    let is_empty = |value: &Value| matches!(value, Value::Record(_)) && heap.fields(value).is_empty();
    let takes_all = match heap.option(call.arguments, "where") {
        Some(filter) => is_empty(filter),
        None => call
            .arguments
            .positional
            .first()
            .is_none_or(|first| is_empty(first) || is_on("truncate") || is_on("cascade")),
    };
    let is_filtered = process.is_filtered || has("where filter filter_by whereIn exclude get");
    let counts = process.mode == Mode::Inline || (takes_all && !is_filtered);
    let is_query =
        has("objects where query from knex sorted_tables") || (has("db") && call.module != "session");
    let is_connected = matches!(call.handle, Handle::Database(_));
    let model = call
        .names()
        .rev()
        .skip(1)
        .find(|name| !among(LINKS, name) && !among(CLIENTS, name) && !name.is_empty());
    let records = || model.map_or("records".to_owned(), |name| format!("records of {name}"));
    let every_table = || "every table".to_owned();
    Some(match call.name {
        "dropDatabase" | "drop_database" | "dropAllTables" | "drop_all" | "drop_tables" => {
            (DbDrop, "Drop", every_table())
        }
        "run_sync" if first.chain().ends_with(".drop_all") => (DbDrop, "Drop", every_table()),
        "sync" if is_on("force") => (DbDrop, "Drop", every_table()),
        _ if is_on("dropSchema") => (DbDrop, "Drop", every_table()),
        "synchronize" if matches!(first, Value::Bool(true)) => (DbDrop, "Drop", every_table()),
        "rollback"
            if call.module == "migrate"
                && (process.mode == Mode::Suite || call.arguments.positional.len() > 1) =>
        {
            (DbReset, "Undo", "the migrations".to_owned())
        }
        "flushall" | "flushdb" | "flushAll" | "flushDb" => (DbDrop, "Delete", "every key".to_owned()),
        "dropTable" | "dropTableIfExists" | "drop_collection" | "dropCollection" => {
            (DbDrop, "Drop", format!("table {}", first.text()))
        }
        "drop" if (is_query || is_connected) && call.arguments.values().next().is_none() => {
            (DbDrop, "Drop", model.map_or_else(every_table, |name| format!("collection {name}")))
        }
        "updateMany" | "update_many" if is_empty(first) => {
            (DbDeleteRows, "Overwrite", format!("all {}", records()))
        }
        // SQLAlchemy builds the statement first, and Drizzle takes the table as an argument.
        "execute" | "exec" if first.chain().ends_with(".delete") && process.mode != Mode::Inline => {
            (DbDeleteRows, "Delete", "records".to_owned())
        }
        "delete" if has("drizzle") && !is_filtered => (DbDeleteRows, "Delete", "records".to_owned()),
        "destroy" if counts && !call.arguments.positional.is_empty() => (DbDeleteRows, "Delete", records()),
        "clear" if has("getRepository") => (DbDeleteRows, "Delete", "records".to_owned()),
        "truncate"
            if call.arguments.named.is_empty() && !matches!(call.handle, Handle::Writer(_)) && counts =>
        {
            (DbDeleteRows, "Delete", records())
        }
        name if counts && (among(EMPTY_TABLE, name) || (is_query && among("delete remove del", name))) => {
            (DbDeleteRows, "Delete", records())
        }
        _ => return None,
    })
}
