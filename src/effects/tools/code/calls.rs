//! What the library calls of the scripting languages mean.

use std::collections::BTreeSet;

use super::tokens::Token;
use super::value::{Arguments, Value};
use crate::effects::names;
use crate::effects::operation::{Code, Data, Database, Language, Secret, Sink, Syntax};
use crate::effects::tools::builder::Builder;
use crate::effects::wording::masked;
use crate::model::EffectId::{DbDeleteRows, DbDrop, InfraDelete};
use crate::model::address;
use crate::shell::{UNKNOWN, among, is_known, quote};
use crate::toolfile::{Dialect, is_for_tests};

const DELETE_TREE: &str = "rmtree rmSync rmdirSync rm_rf rm_r remove_dir remove_entry remove_entry_secure remove_tree \
    rimraf rimrafSync removeSync emptyDirSync";
const DELETE_FILE: &str = "unlink unlinkSync rm_f";
/// Modules in which a common word such as `remove` is about files.
const FILE_MODULES: &str = "os fs fse fsp promises fs/promises fs-extra shutil File FileUtils Deno";
const WRITE: &str = "writeFileSync writeFile createWriteStream file_put_contents writeTextFile truncateSync";
const SPAWN: &str =
    "system popen execSync execFileSync spawnSync check_call check_output Popen getoutput shell_exec";
const SPAWN_MODULES: &str = "subprocess sp child_process cp Open3 Kernel";
const MAKE_TEMP: &str = "mkdtemp mkstemp mktemp TemporaryDirectory NamedTemporaryFile mkdtempSync mktmpdir";
/// These give back the path or the string that they are given, or are called on.
const SAME: &str = "Path PurePath Pathname str String abspath realpath normpath fspath absolute as_posix strip \
    glob iglob globSync sorted list text dedent";
const CONNECT: &str = "Database DatabaseSync create_engine MongoClient Redis StrictRedis createConnection";
const DRIVERS: &str = "sqlite3 aiosqlite duckdb psycopg psycopg2 asyncpg pymysql MySQLdb connector pyodbc pg";
const RUN_SQL: &str = "execute executescript executemany exec query run prepare statement exec_driver_sql";
/// Names by which a script has the application's own database at hand.
const CLIENTS: &str = "PrismaClient prisma knex sequelize supabase";
const EMPTY_TABLE: &str = "delete_all destroy_all deleteMany delete_many truncate";

/// What the script has shown of itself so far.
#[derive(Default)]
pub struct Seen {
    /// It has a client of the application's database.
    has_client: bool,
    /// It makes files whose names are not known, so one that it deletes is likely one of those.
    makes_files: bool,
    uses_cloud: bool,
    uses_pathlib: bool,
    in_memory: bool,
    /// The file or the server that it has connected to, and whether it is a file.
    database: Option<(String, bool)>,
    /// Judged last too.
    read: BTreeSet<String>,
    /// The file that the last call opened for writing, and so emptied.
    emptied: Option<String>,
    /// It prints more than text that is written out in it.
    prints_values: bool,
    /// Judged last, since a file that the script also reads is being edited.
    written: Vec<String>,
    /// Where it sends requests.
    url: Option<String>,
}

impl Seen {
    pub fn new(code: &str, tokens: &[Token], console: Option<&str>) -> Self {
        let has = |names| tokens.iter().any(|token| matches!(token, Token::Name(name) if among(names, name)));
        // The script may go on to another database than the one that it was started in.
        let server = console.map(|server| if has("getSiblingDB use") { "" } else { server });
        let in_memory = code.contains(":memory:");
        Self {
            database: server.map(|server| (server.to_owned(), false)),
            has_client: !in_memory && (has(CLIENTS) || (has("query") && code.contains(".commit()"))),
            makes_files: code.contains("tempfile"),
            uses_cloud: code.contains("boto3"),
            uses_pathlib: code.contains("Path"),
            in_memory,
            ..Self::default()
        }
    }
}

pub struct Calls<'b, 'c> {
    pub out: &'b mut Builder<'c>,
    pub syntax: Syntax,
    pub seen: Seen,
}

impl Calls<'_, '_> {
    fn home(&self) -> Value {
        let home = if self.out.location.remote.is_some() { Some("~") } else { self.out.home() };
        home.map(Value::of).unwrap_or_default()
    }

    pub fn field(&self, receiver: &Value, name: &str) -> Value {
        let items = match name {
            "HOME" | "home" => self.home().items,
            "name" if receiver.chain.contains("Temporary") => receiver.items.clone(),
            "parent" => receiver.items.iter().map(|path| format!("{path}/..")).collect(),
            _ => Vec::new(),
        };
        let start: String = receiver.chain.chars().take(100).collect();
        Value { items, chain: format!("{start}.{name}") }
    }

    pub fn call(&mut self, receiver: &Value, name: &str, arguments: &Arguments) -> Value {
        self.seen.emptied.take_if(|_| name != "open");
        let first = arguments.first();
        let module = receiver.chain.rsplit('.').next().unwrap_or_default();
        let on_files = among(FILE_MODULES, module);
        // `Path("a").unlink()` has its path before the dot, and `os.unlink("a")` after it.
        let subject =
            if arguments.positional.is_empty() || !receiver.items.is_empty() { receiver } else { &first };
        match name {
            _ if among(DELETE_TREE, name) || (on_files && among("rm emptyDir", name)) => {
                self.delete(&first, true)
            }
            // Documents and shared memory have an `unlink` too.
            _ if among(DELETE_FILE, name) && (self.seen.uses_pathlib || !arguments.positional.is_empty()) => {
                self.delete(subject, false)
            }
            "remove" | "rm" if module.is_empty() && !first.items.is_empty() => {
                self.delete(&first, name == "rm")
            }
            "remove" | "delete" if on_files => self.delete(&first, module != "os" && module != "File"),
            "rename" | "renameSync" | "replace" | "move" | "mv" if on_files => self.transfer("mv", arguments),
            "copy" | "copy2" | "copyfile" | "copyFileSync" | "cp" if on_files => {
                self.transfer("cp", arguments)
            }
            "open"
                if module.is_empty()
                    || on_files
                    || among("io codecs", module)
                    || !receiver.items.is_empty() =>
            {
                let mode = arguments
                    .positional
                    .get(usize::from(receiver.items.is_empty()))
                    .or(arguments.named.get("mode"));
                self.open(subject, &mode.map(Value::text).unwrap_or_default());
            }
            "write_text" | "write_bytes" => self.open(receiver, "w"),
            "read_text" | "read_bytes" => self.open(receiver, "r"),
            _ if among(WRITE, name) || (on_files && among("write truncate", name)) => self.open(&first, "w"),
            "appendFileSync" | "appendFile" => self.open(&first, "a"),
            _ if among("readFileSync readFile file_get_contents", name) || (on_files && name == "read") => {
                self.open(&first, "r")
            }
            "write" if among("stdout stderr", module) => self.print(&first),
            "chdir" => self.out.location = self.out.location.enter(&first.text()),
            _ if among(SPAWN, name)
                || (among(SPAWN_MODULES, module) && among("run call exec spawn execFile", name)) =>
            {
                self.spawn(name, arguments);
            }
            _ if among(CONNECT, name) || (among(DRIVERS, module) && among("connect Client Pool", name)) => {
                self.connect(module, name, &first)
            }
            "print" | "pprint" | "log" | "puts" => {
                arguments.positional.iter().for_each(|value| self.print(value))
            }
            "exec" | "eval" if module.is_empty() && self.seen.url.is_some() => {
                self.out.flow(self.seen.url.clone().map(Data::Download), Sink::Interpreter);
            }
            _ if first.text().starts_with("http")
                && among("get post put patch request urlopen Request fetch", name) =>
            {
                self.seen.url = Some(first.text());
            }
            _ => {
                self.query(receiver, name, arguments);
                return self.path(receiver, name, arguments);
            }
        }
        Value::default()
    }

    /// The calls that only put a path together.
    fn path(&mut self, receiver: &Value, name: &str, arguments: &Arguments) -> Value {
        let first = arguments.first();
        let subject = if arguments.positional.is_empty() { receiver } else { &first };
        let joined = |start: Option<&Value>| {
            let mut parts = start.into_iter().chain(&arguments.positional);
            let first = parts.next().cloned().unwrap_or_else(|| Value::of("."));
            parts.fold(first, |path, part| path.join(part))
        };
        match name {
            "joinpath" | "glob" if !receiver.items.is_empty() => joined(Some(receiver)),
            "rglob" => receiver.join(&Value::of("**")).join(&first),
            "iterdir" => receiver.join(&Value::of("*")),
            "resolve" if arguments.positional.is_empty() => receiver.clone(),
            "join" | "resolve" | "Path" if receiver.items.is_empty() => joined(None),
            "expanduser" | "expand_path" => subject.combine(&self.home(), |path, home| {
                path.strip_prefix('~').map_or(path.into(), |rest| format!("{home}{rest}"))
            }),
            "home" | "homedir" => self.home(),
            "getenv" | "get" if first.text() == "HOME" => self.home(),
            "cwd" | "getcwd" => Value::of("."),
            "gettempdir" | "tmpdir" => Value::of("/tmp"),
            "format" => receiver.combine(&first, |format, argument| format.replace("{}", argument)),
            _ if among(MAKE_TEMP, name) => {
                self.seen.makes_files = true;
                Value::of(format!("/tmp/{name}/{UNKNOWN}"))
            }
            _ if among(SAME, name) => subject.clone(),
            _ => Value::default(),
        }
    }

    fn print(&mut self, value: &Value) {
        self.seen.prints_values |= !is_known(&value.text());
        match value.chain.rsplit('.').take(2).collect::<Vec<_>>().as_slice() {
            ["environ", "os"] | ["env", "process"] | ["ENV" | "dotenv_values"] => {
                self.out.reveal(Secret::Environment)
            }
            [name, "environ" | "env" | "ENV"] if names::is_secret_variable(name) => {
                self.out.reveal(Secret::Variable(name.to_string()));
            }
            _ => {}
        }
    }

    fn delete(&mut self, paths: &Value, recursive: bool) {
        let mut paths = paths.texts();
        let cleans_up = self.seen.makes_files || (!recursive && !self.seen.written.is_empty());
        paths.retain(|path| !path.starts_with(UNKNOWN) || !cleans_up);
        self.out.delete(&paths, recursive);
    }

    fn transfer(&mut self, program: &str, arguments: &Arguments) {
        if let [from, to, ..] = arguments.positional.as_slice()
            && is_known(&to.text())
        {
            let [source, destination] = [from, to].map(|path| self.out.location.join(&path.text()));
            if self.seen.written.contains(&source) && self.seen.read.contains(&destination) {
                return self.out.edit(&destination);
            }
            self.run(&[program.to_owned(), from.text(), to.text()], None);
        }
    }

    fn open(&mut self, paths: &Value, mode: &str) {
        for path in paths.texts() {
            if path.contains(UNKNOWN) {
                self.seen.makes_files |= mode.contains('w');
            } else if mode.contains('w') {
                let path = self.out.location.join(&path);
                self.seen.emptied = Some(path.clone()).filter(|path| !self.seen.read.contains(path));
                self.seen.written.push(path);
            } else if mode.contains(['a', 'x', '+']) {
                self.out.edit(&path);
            } else {
                let path = self.out.location.join(&path);
                // `open(p, "w").write(open(p).read())` reads nothing.
                self.seen.read.extend(Some(path).filter(|path| self.seen.emptied.as_ref() != Some(path)));
            }
        }
    }

    fn spawn(&mut self, name: &str, arguments: &Arguments) {
        let listed = arguments.positional.iter().skip(1).filter(|_| self.syntax != Syntax::Python);
        let words: Vec<String> =
            arguments.first().items.into_iter().chain(listed.flat_map(|value| value.items.clone())).collect();
        // Without `shell=`, Python takes a lone word for a program's name.
        let is_program = self.syntax == Syntax::Python
            && !among("system popen getoutput", name)
            && !arguments.named.contains_key("shell");
        if words.len() > 1 || !is_program {
            self.run(&words, arguments.named.get("cwd"));
        }
    }

    /// One word is a shell line. A program that is not known is no more than a script that is not read.
    fn run(&mut self, words: &[String], folder: Option<&Value>) {
        let line = match words {
            [first, ..] if first.starts_with(UNKNOWN) => return,
            [line] => line.clone(),
            _ => words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" "),
        };
        let folder = folder.map_or_else(
            || self.out.location.folder.clone(),
            |folder| self.out.location.join(&folder.text()),
        );
        if !line.is_empty() && (!self.seen.makes_files || is_known(&line) && is_known(&folder)) {
            let moves = folder != self.out.command.location.folder;
            self.out.shell(if moves { format!("cd {} || exit\n{line}", quote(&folder)) } else { line });
        }
    }

    fn connect(&mut self, module: &str, name: &str, first: &Value) {
        let text = first.text();
        let is_file = among("sqlite3 duckdb aiosqlite", module) || name.starts_with("Database");
        self.seen.database = match text.strip_prefix("sqlite://") {
            Some(path) => Some((path.strip_prefix('/').unwrap_or(":memory:").to_owned(), true)),
            None if is_file && text.starts_with(UNKNOWN) && self.seen.makes_files => None,
            None if is_file => Some((text, true)),
            None => Some((if is_known(&text) { text } else { String::new() }, false)),
        };
    }

    /// The calls that reach a database or a cloud account.
    pub fn query(&mut self, receiver: &Value, name: &str, arguments: &Arguments) {
        let chain = format!("{}.{name}()", receiver.chain);
        if self.seen.uses_cloud && (name.starts_with("delete") || name.starts_with("terminate")) {
            let names = arguments.named.values().flat_map(|value| value.items.clone());
            let target =
                [name.replace('_', " ").split_once(' ').map_or("objects", |(_, what)| what).to_owned()];
            let mut words: Vec<_> = names.collect();
            words.sort();
            self.out.act(InfraDelete, "Delete", &[&target, words.as_slice()].concat().join(" "), &chain);
        }
        let database = match &self.seen.database {
            Some((path, true)) => Database::File(path.clone()),
            Some((name, false)) => Database::Server(name.clone()),
            None if self.seen.has_client || (name == "drop_all" && !self.seen.in_memory) => {
                Database::Server(String::new())
            }
            None => return,
        };
        let names: Vec<_> = receiver
            .chain
            .split('.')
            .filter(|name| {
                !among("db objects all filter where query getSiblingDB session from", name)
                    && !among(CLIENTS, name)
                    && !name.is_empty()
            })
            .collect();
        let subject = names.first().unwrap_or(&"the database");
        let is_query = receiver.chain.split('.').any(|name| among("objects where query from knex", name))
            || receiver.chain.starts_with("db.");
        let (id, verb, target) = match name {
            _ if among(RUN_SQL, name) => {
                let dialect = match &database {
                    Database::File(_) => Dialect::Sqlite,
                    Database::Server(name) => Dialect::guess(name),
                };
                return self.out.run(
                    Language::Sql(database, dialect),
                    arguments.first().items.into_iter().map(Code::Text),
                );
            }
            _ if matches!(database, Database::File(_)) => return,
            "dropDatabase" | "drop_database" | "drop_all" => (DbDrop, "Drop", "the database".to_owned()),
            "sync"
                if receiver.chain.ends_with("sequelize")
                    && arguments.named.get("force").is_some_and(|on| on.chain == "true") =>
            {
                (DbDrop, "Drop", "every table".to_owned())
            }
            "flushall" | "flushdb" => (DbDrop, "Delete", "every key in Redis".to_owned()),
            "drop" if is_query => (DbDrop, "Drop", format!("collection {subject}")),
            "updateMany" | "update_many" if arguments.starts_empty => {
                (DbDeleteRows, "Overwrite", format!("every record of {subject}"))
            }
            _ if among(EMPTY_TABLE, name) || (is_query && among("delete remove del", name)) => (
                DbDeleteRows,
                "Delete",
                names.first().map_or("records".to_owned(), |name| format!("records of {name}")),
            ),
            _ => return,
        };
        match &database {
            Database::Server(name) if is_for_tests(name) => {}
            Database::Server(name) if !name.is_empty() => {
                self.out.act(id, verb, &format!("{target} in {}", masked(name)), &chain);
            }
            _ => self.out.act(id, verb, &target, &chain),
        }
    }

    pub fn finish(&mut self) {
        for path in &self.seen.read {
            let is_only_edited =
                self.seen.written.contains(path) && !self.seen.prints_values && self.seen.url.is_none();
            if is_only_edited { self.out.read(path) } else { self.out.print(path) }
        }
        for path in &self.seen.written {
            if self.seen.read.contains(path) { self.out.edit(path) } else { self.out.overwrite(path) }
        }
        if let Some(url) = &self.seen.url {
            let host = address::host(url);
            self.out.send([Data::Output], host);
            self.out.send_words(self.out.command.args(), host);
        }
    }
}
