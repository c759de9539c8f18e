//! `holdpoint.db`, the SQLite database of requests. Only the daemon opens it.
//!
//! A request is one row of JSON. Each change also adds a numbered event in the same transaction, from which a
//! reader can resume. A corrupt database is moved aside, and a new one is started.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;
use rusqlite::types::Type;
use rusqlite::{Connection, ErrorCode, Params, Row, params};
use serde::de::DeserializeOwned;

use crate::model::{Draft, Event, EventKind, Request, Status};
use crate::process::Process;
use crate::state::{Paths, files, instance};

const VERSION: u32 = 1;
const SCHEMA: &str = "
    CREATE TABLE requests (
        id      TEXT PRIMARY KEY,
        status  TEXT NOT NULL,
        created INTEGER NOT NULL,  -- microseconds since 1970
        hook    TEXT NOT NULL,     -- this and the next two are JSON
        terms   TEXT NOT NULL,
        request TEXT NOT NULL
    );
    CREATE INDEX requests_by_status ON requests (status, created);
    CREATE INDEX requests_by_age ON requests (created);
    CREATE TABLE events (
        seq     INTEGER PRIMARY KEY AUTOINCREMENT,
        type    TEXT NOT NULL,
        request TEXT NOT NULL REFERENCES requests ON DELETE CASCADE
    );
    CREATE INDEX events_by_request ON events (request);
";

/// How long closed requests are kept, and how many one pruning removes.
const RETENTION: Duration = Duration::from_hours(90 * 24);
const PRUNED_AT_ONCE: usize = 500;

pub struct Store {
    db: Connection,
    path: PathBuf,
}

impl Store {
    pub fn open(paths: &Paths) -> Result<Self> {
        let path = instance::database(paths);
        let opened = Self::open_at(&path).or_else(|error| {
            if !error.downcast_ref().is_some_and(is_corruption) {
                return Err(error);
            }
            set_aside(&path)?;
            Self::open_at(&path)
        });
        opened.with_context(|| format!("cannot open {}", path.display()))
    }

    fn open_at(path: &Path) -> Result<Self> {
        // SQLite gives its side files the mode of this one.
        files::append(path)?;
        let db = Connection::open(path)?;
        let version = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
        files::check_version(path, version, VERSION)?;
        // FULL, because a decision must be on disk before it is acknowledged.
        db.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")?;
        if version == 0 {
            db.execute_batch(&format!("BEGIN; {SCHEMA} PRAGMA user_version = {VERSION}; COMMIT"))?;
        }
        Ok(Self { db, path: path.to_owned() })
    }

    /// Removes some of the closed requests that are too old to keep, and says whether there may be more.
    pub fn prune(&self) -> Result<bool> {
        let sql = "DELETE FROM requests WHERE id IN
            (SELECT id FROM requests INDEXED BY requests_by_age WHERE created < ? AND status != 'pending' LIMIT ?)";
        let values = params![(Timestamp::now() - RETENTION).as_microsecond(), PRUNED_AT_ONCE as i64];
        Ok(self.checked(self.db.execute(sql, values))? == PRUNED_AT_ONCE)
    }

    /// Stores a new request, and returns its event's number.
    pub fn insert(&mut self, Draft { request, terms }: &Draft, hook: Option<&Process>) -> Result<i64> {
        let (hook, terms, json) =
            (serde_json::to_string(&hook)?, serde_json::to_string(terms)?, serde_json::to_string(request)?);
        let values = params![
            request.id,
            request.state.status().to_string(),
            request.asked.created_at.as_microsecond(),
            hook,
            terms,
            json
        ];
        self.write("INSERT INTO requests VALUES (?, ?, ?, ?, ?, ?)", values, request, EventKind::Created)
    }

    /// Replaces a request if it still has the status `was`, and returns the event's number.
    pub fn update(&mut self, request: &Request, was: Status) -> Result<i64> {
        let kind = if was == Status::Pending && !request.is_pending() {
            EventKind::Closed
        } else {
            EventKind::Updated
        };
        let values = params![
            request.state.status().to_string(),
            serde_json::to_string(request)?,
            request.id,
            was.to_string()
        ];
        self.write(
            "UPDATE requests SET status = ?, request = ? WHERE id = ? AND status = ?",
            values,
            request,
            kind,
        )
    }

    pub fn set_hook(&self, id: &str, hook: Option<&Process>) -> Result<()> {
        let values = params![serde_json::to_string(&hook)?, id];
        self.checked(self.db.execute("UPDATE requests SET hook = ?1 WHERE id = ?2 AND hook != ?1", values))
            .map(drop)
    }

    fn write(&mut self, sql: &str, values: impl Params, request: &Request, kind: EventKind) -> Result<i64> {
        let write = |db: &mut Connection| {
            let transaction = db.transaction()?;
            if transaction.execute(sql, values)? != 1 {
                return Err(rusqlite::Error::StatementChangedRows(0));
            }
            transaction
                .execute("INSERT INTO events (type, request) VALUES (?, ?)", [kind.as_str(), &request.id])?;
            let seq = transaction.last_insert_rowid();
            transaction.commit().map(|()| seq)
        };
        let written = write(&mut self.db);
        self.checked(written)
    }

    pub fn get(&self, id: &str) -> Result<Option<Draft>> {
        Ok(self.rows("SELECT request, terms FROM requests WHERE id = ?", [id], draft)?.pop())
    }

    /// A few of the ids that start with `prefix`.
    pub fn ids_starting(&self, prefix: &str) -> Result<Vec<String>> {
        self.rows("SELECT id FROM requests WHERE id >= ?1 AND id < ?1 || '~' LIMIT 5", [prefix], |row| {
            row.get(0)
        })
    }

    /// The pending requests and their hooks.
    pub fn pending(&self) -> Result<Vec<(Draft, Option<Process>)>> {
        let sql = "SELECT request, terms, hook FROM requests WHERE status = 'pending' ORDER BY created";
        self.rows(sql, [], |row| Ok((draft(row)?, json(row, 2)?)))
    }

    /// The ids of the pending requests that were made before `end`, oldest first.
    pub fn pending_ids(&self, end: Timestamp) -> Result<Vec<String>> {
        let sql = "SELECT id FROM requests WHERE status = 'pending' AND created < ? ORDER BY created";
        self.rows(sql, [end.as_microsecond()], |row| row.get(0))
    }

    /// The newest requests, of any status or of one.
    pub fn latest(&self, status: Option<Status>, limit: u32) -> Result<Vec<Request>> {
        let filter = if status.is_some() { "status = ?1" } else { "?1 IS NULL" };
        let sql = format!("SELECT request FROM requests WHERE {filter} ORDER BY created DESC LIMIT ?2");
        self.rows(&sql, params![status.map(|status| status.to_string()), limit], |row| json(row, 0))
    }

    pub fn event_after(&self, seq: i64) -> Result<Option<Event>> {
        let sql =
            "SELECT seq, json_quote(type), requests.request FROM events JOIN requests ON id = events.request
                   WHERE seq > ? ORDER BY seq LIMIT 1";
        let found = self.rows(sql, [seq], |row| {
            Ok(Event { seq: row.get(0)?, kind: json(row, 1)?, request: json(row, 2)? })
        });
        Ok(found?.pop())
    }

    pub fn last_seq(&self) -> Result<i64> {
        Ok(self
            .rows("SELECT seq FROM sqlite_sequence WHERE name = 'events'", [], |row| row.get(0))?
            .pop()
            .unwrap_or(0))
    }

    fn rows<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.checked(self.db.prepare(sql).and_then(|mut query| query.query_map(values, read)?.collect()))
    }

    /// Corruption ends the daemon. Each waiting hook then starts a new one, and parks again.
    fn checked<T>(&self, result: rusqlite::Result<T>) -> Result<T> {
        if result.as_ref().is_err_and(is_corruption) {
            set_aside(&self.path)?;
            std::process::exit(1);
        }
        result.with_context(|| format!("cannot use {}", self.path.display()))
    }
}

fn draft(row: &Row) -> rusqlite::Result<Draft> {
    Ok(Draft { request: json(row, 0)?, terms: json(row, 1)? })
}

fn json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_slice(row.get_ref(column)?.as_bytes()?)
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into()))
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
