//! Database drivers and ORMs: which database a client is connected to.

use std::rc::Rc;

use crate::effects::tools::code::state::{Mode, Process};
use crate::effects::tools::code::value::{Arguments, Call, Client, Handle, Value};
use crate::effects::tools::connection::{self, Connection, Place};
use crate::effects::tools::environment::{Environment, Keep, Setting};
use crate::effects::tools::test_files;
use crate::shell::among;

const CONNECT: &str = "create_engine create_async_engine MongoClient AsyncIOMotorClient Redis StrictRedis ioredis \
    createConnection createPool PrismaClient PrismaPg knex Knex Sequelize DataSource drizzle postgres neon \
    ConnectionPool AsyncConnectionPool PostgresqlDatabase MySQLDatabase";
const DRIVERS: &str = "psycopg psycopg2 AsyncConnection asyncpg pymysql MySQLdb connector pyodbc pg serverless mongoose \
    redis Redis MongoClient";
const FILE_DRIVERS: &str = "sqlite3 aiosqlite duckdb better-sqlite3 sqlite bun:sqlite SqliteDatabase";
/// The keys under which a driver's options have a URL, or more options.
const URL_KEYS: &str = "connectionString url uri dsn conninfo datasourceUrl connection datasources db";
const CONFIGURED_URL: &str = "SQLALCHEMY_DATABASE_URI";

pub fn is_connect(call: &Call) -> bool {
    // `knex("users")` names a table, and `sql` has come from `postgres(…)`.
    let is_table = call.name == "knex" && call.first().is_text() && !call.first().text().contains(':');
    (among(CONNECT, call.name)
        && !is_table
        && !call.chain.to_lowercase().contains("mock")
        && !call.chain.contains("fake"))
        || (among(DRIVERS, call.module)
            && among("connect Client Pool create_pool from_url createClient", call.name))
        || is_file_driver(call.chain)
}

fn is_file_driver(chain: &str) -> bool {
    let mut names = chain.rsplit('.');
    let (name, module) = (names.next().unwrap_or_default(), names.next().unwrap_or_default());
    among("Database DatabaseSync better-sqlite3 SqliteDatabase bun:sqlite", name)
        || (among("connect open", name) && among(FILE_DRIVERS, module))
}

pub fn given_client(process: &Process, arguments: &Arguments) -> Option<Client> {
    let inner = process.heap.option(arguments, "adapter client");
    arguments.values().chain(inner).find_map(|value| match value.handle() {
        Handle::Database(client) => Some(client.clone()),
        _ => None,
    })
}

/// The database with this name on the same server.
pub fn renamed(client: &Client, name: &Value) -> Client {
    let known = if let Client::Known(known) = client { Some(&**known) } else { None };
    let host = if let Some(Place::Server { host, .. }) = known.map(|known| &known.place) {
        host.as_str()
    } else {
        ""
    };
    let source = name.source().or_else(|| known?.source.clone());
    known_or_not(Place::server(&name.text(), host).map(|place| Connection::named_by(place, source)))
}

fn known_or_not(connection: Option<Connection>) -> Client {
    connection.map_or(Client::Unknown, |connection| Client::Known(Rc::new(connection)))
}

pub fn connect(process: &mut Process, call: &Call) -> Client {
    let folder = process.out.location.folder.clone();
    if call.name == "PrismaClient" && process.heap.option(call.arguments, URL_KEYS).is_none() {
        process.environment.load_all(process.files, &folder, ".env prisma/.env");
        return known_or_not(Connection::of_prisma(&process.environment, process.files, &folder));
    }
    client_of(process, call.arguments, call.chain)
}

/// The database that these arguments name, for the driver with this chain.
pub fn client_of(process: &Process, arguments: &Arguments, driver: &str) -> Client {
    let (heap, folder) = (&process.heap, &process.out.location.folder);
    // The options may be nested, as in knex's `{ connection: { database } }`.
    let mut options = arguments.clone();
    for _ in 0..3 {
        let inner =
            heap.option(&options, URL_KEYS).filter(|inner| !matches!(inner, Value::Number(_))).cloned();
        options = inner.map_or(options, |inner| Arguments::of(vec![inner]));
    }
    let option = |names| heap.option(&options, names);
    let first = options.positional.first().filter(|first| !matches!(first.settled(), Value::Record(_)));
    let (name, host) = (option("database dbname"), option("host"));
    let is_file =
        is_file_driver(driver) || option("type dialect").is_some_and(|kind| kind.text().contains("sqlite"));
    let (place, named_by) = match option("filename storage").or(first.or(name).filter(|_| is_file)) {
        Some(path) if !path.text().contains("://") && !path.text().starts_with("sqlite:") => {
            match Place::file(&path.text(), folder) {
                None if process.seen.makes_files => return Client::Unknown,
                None => return Client::SomeFile(path.text().into()),
                place => (place, path),
            }
        }
        _ => match (first, name.or(host)) {
            (Some(url), _) if !url.text().contains([':', '=', '$']) && url.is_text() => (
                Place::server(
                    &url.text(),
                    &heap.option(arguments, "host").map(Value::text).unwrap_or_default(),
                ),
                url,
            ),
            (Some(url), _) => return of_url(process, url),
            (None, Some(named_by)) => {
                let text = |value: Option<&Value>| value.map(Value::text).unwrap_or_default();
                let port = option("port").map(|port| format!(":{}", port.text())).filter(|_| host.is_some());
                (Place::server(&text(name), &(text(host) + &port.unwrap_or_default())), named_by)
            }
            (None, None) if driver.to_lowercase().contains("redis") => {
                (Place::server("", "localhost"), &Value::Unknown)
            }
            (None, None) if options.values().all(|it| matches!(it, Value::Record(_))) => {
                return Client::Application;
            }
            (None, None) => return Client::Unknown,
        },
    };
    named(process, place, named_by)
}

/// A local database that a test spells out is one that its author meant for tests.
fn named(process: &Process, place: Option<Place>, by: &Value) -> Client {
    let is_meant = |place: &Place| {
        matches!(place, Place::Server { .. }) && place.is_local() && !place.label().contains("dev")
    };
    let is_declared = place.as_ref().is_some_and(is_meant)
        && process.mode == Mode::Suite
        && test_files::is_for_tests(&process.file, &process.out.location.folder)
        && process.files.text(&process.file).is_some_and(|code| {
            ["'", "\"", "`"].iter().any(|quote| code.contains(&format!("{quote}{}{quote}", by.text())))
        });
    let source =
        by.source().or_else(|| is_declared.then(|| Setting::for_tests("the code", "", &process.file).source));
    known_or_not(place.map(|place| Connection::named_by(place, source)))
}

fn of_url(process: &Process, url: &Value) -> Client {
    let folder = &process.out.location.folder;
    let last_name = url.chain().rsplit('.').next().unwrap_or_default().to_uppercase();
    match url.choices().first().unwrap_or(url) {
        Value::Unset(name) => match settings(process).get(name) {
            Some(setting) => known_or_not(Connection::of_url(setting, folder)),
            None if among(connection::URLS, name) => Client::Application,
            None => Client::Unknown,
        },
        _ if among(connection::URLS, &last_name) && !url.chain().to_lowercase().contains("test") => {
            Client::Application
        }
        url => named(process, Place::parse(&url.text(), folder), url),
    }
}

/// The variables, with the env files that something not seen is likely to load.
pub fn settings(process: &Process) -> Environment {
    let mut environment = process.environment.clone();
    if !process.seen.loads_env_file {
        let names = if process.mode == Mode::Suite { ".env.test .env.testing .env" } else { ".env" };
        environment.load_all(process.files, &process.out.location.folder, names);
    }
    environment
}

/// Flask-SQLAlchemy is connected to whatever the application's configuration says last.
pub fn set_field(process: &mut Process, name: &str, value: &Value) {
    if name == CONFIGURED_URL {
        process.seen.configured = Some(of_url(process, value));
    }
}

pub fn configure(process: &mut Process, call: &Call) {
    if among("update from_mapping from_object create_app", call.name) {
        let says_test = |value: &Value| (value.text() + value.chain()).to_lowercase().contains("test");
        match process.heap.option(call.arguments, CONFIGURED_URL).cloned() {
            Some(url) => set_field(process, CONFIGURED_URL, &url),
            None if call.arguments.values().any(says_test) => process.seen.configured = Some(Client::Unknown),
            None if call.name == "from_object" && !matches!(call.first(), Value::Class(_)) => {
                process.seen.configured = Some(Client::Unknown);
            }
            None => {}
        }
    }
}

/// pydantic's settings take each field from the variable of that name.
pub fn fill_settings(process: &mut Process, class: usize, object: usize) {
    let class = Value::Class(class);
    let config = process.heap.field(&class, "model_config Config").cloned().unwrap_or_default();
    let mut environment = process.environment.clone();
    let files = process.heap.field(&config, "env_file").map(|files| process.texts(files)).unwrap_or_default();
    files
        .iter()
        .rev()
        .for_each(|file| environment.load(process.files, &process.out.location.join(file), Keep::Old));
    let prefix = process.heap.field(&config, "env_prefix").map(Value::text).unwrap_or_default();
    for (name, _) in process.heap.fields(&class) {
        if let Some(setting) = environment.get(&format!("{prefix}{name}").to_uppercase()) {
            process.heap.set(object, name, Value::of_setting(setting));
        }
    }
}
