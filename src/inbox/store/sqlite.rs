//! The store on SQLite: one file, and one connection.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ErrorCode, ToSql, TransactionBehavior, params_from_iter};

use super::changes::Change;
use super::database::{Cell, Database, Row, Transaction};
use super::migrations::MIGRATIONS;
use crate::state::files;

/// How often a hub looks whether `holdpoint people` or `machines` has changed the file.
const POLL: Duration = Duration::from_millis(100);

pub struct Sqlite {
    connection: Mutex<Connection>,
    path: PathBuf,
}

impl Sqlite {
    pub fn open(path: &Path) -> Result<Self> {
        let connection = connect(path).or_else(|error| {
            if !error.downcast_ref().is_some_and(is_corruption) {
                return Err(error);
            }
            set_aside(path)?;
            connect(path)
        });
        let connection = connection.with_context(|| format!("cannot open {}", path.display()))?;
        Ok(Self { connection: Mutex::new(connection), path: path.to_owned() })
    }

    fn lock(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn run(&self, connection: &Connection, sql: &str, values: &[Cell]) -> Result<Vec<Row>> {
        let rows = connection.prepare_cached(sql).and_then(|mut statement| {
            let columns = statement.column_count();
            let read = |row: &rusqlite::Row| {
                (0..columns).map(|column| cell(row.get_ref(column)?)).collect::<Result<_, _>>().map(Row)
            };
            statement.query_map(params_from_iter(values), read)?.collect()
        });
        // Corruption ends the daemon. Each waiting hook then starts a new one, and parks again.
        if rows.as_ref().is_err_and(is_corruption) {
            set_aside(&self.path)?;
            std::process::exit(1);
        }
        rows.with_context(|| format!("cannot use {}", self.path.display()))
    }
}

impl Database for Sqlite {
    fn query(&self, sql: &str, values: &[Cell]) -> Result<Vec<Row>> {
        self.run(&self.lock(), sql, values)
    }

    fn begin(&self) -> Result<Box<dyn Transaction + '_>> {
        let mut transaction = Open { database: self, connection: self.lock() };
        transaction.query("BEGIN IMMEDIATE", &[])?;
        Ok(Box::new(transaction))
    }

    fn notify(&self, _: &[Change]) -> Result<()> {
        Ok(())
    }

    fn listen(&self, hear: &dyn Fn(Option<Change>) -> Result<()>) -> Result<()> {
        let mut last = None;
        loop {
            let version = self.query("PRAGMA data_version", &[])?.pop().map(|row| row.0);
            if std::mem::replace(&mut last, version) != last {
                hear(None)?;
            }
            thread::sleep(POLL);
        }
    }
}

struct Open<'a> {
    database: &'a Sqlite,
    connection: MutexGuard<'a, Connection>,
}

impl Transaction for Open<'_> {
    fn query(&mut self, sql: &str, values: &[Cell]) -> Result<Vec<Row>> {
        self.database.run(&self.connection, sql, values)
    }

    fn commit(mut self: Box<Self>, _: &[Change]) -> Result<()> {
        self.query("COMMIT", &[]).map(drop)
    }
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        if !self.connection.is_autocommit() {
            let _ = self.connection.execute_batch("ROLLBACK");
        }
    }
}

impl ToSql for Cell {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Number(number) => number.to_sql(assign),
            Self::Text(text) => text.to_sql(assign),
        }
    }
}

fn cell(value: ValueRef) -> rusqlite::Result<Cell> {
    Ok(match value {
        ValueRef::Integer(number) => Cell::Number(number),
        other => Cell::Text(other.as_str_or_null()?.map(str::to_owned)),
    })
}

fn connect(path: &Path) -> Result<Connection> {
    // SQLite gives its side files the mode of this one.
    files::append(path)?;
    let mut connection = Connection::open(path)?;
    let version =
        |connection: &Connection| connection.pragma_query_value(None, "user_version", |row| row.get(0));
    let known = u32::try_from(MIGRATIONS.len())?;
    files::check_version(path, version(&connection)?, known)?;
    // FULL, because a decision must be on disk before it is acknowledged.
    connection
        .execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")?;
    if version(&connection)? < known {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for step in MIGRATIONS.iter().skip(version(&transaction)? as usize) {
            transaction.execute_batch(step)?;
        }
        transaction.pragma_update(None, "user_version", known)?;
        transaction.commit()?;
    }
    Ok(connection)
}

fn is_corruption(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}

/// Renames the database and its side files, so that someone can still recover them.
fn set_aside(path: &Path) -> Result<()> {
    let aside = format!("{}.corrupt-{}", path.display(), Timestamp::now().as_millisecond());
    fs::rename(path, &aside)
        .with_context(|| format!("{} is corrupt, and cannot be set aside", path.display()))?;
    for side in ["-wal", "-shm"] {
        let _ = fs::rename(format!("{}{side}", path.display()), format!("{aside}{side}"));
    }
    eprintln!("the database was corrupt, and is now at {aside}");
    Ok(())
}
