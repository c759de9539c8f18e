//! The connection to `checkpoints.db`, and its transactions.

use std::cell::Cell;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Params, Row};

use super::columns::Read;
use crate::state::config::UndoLimits;
use crate::state::{Paths, files as state_files};

const VERSION: u32 = 1;
/// Small pages keep each hook's write small, and with it the log that the next hook must read.
const PAGE_SIZE: u64 = 2048;
const LONGEST_LOG: u64 = 256 << 10;
/// How long one writer keeps the others waiting, short of finishing the file in hand.
const LONGEST_BATCH: Duration = Duration::from_millis(100);
const LOCK_POLL: Duration = Duration::from_millis(1);

pub struct Store {
    pub(super) db: Connection,
    pub paths: Paths,
    pub limits: UndoLimits,
    /// How far past `limits.total` it may grow before anything gives way.
    pub overdraft: u64,
    /// When to stop waiting for the lock, for git and for the disk.
    pub deadline: Instant,
    writing_since: Cell<Option<Instant>>,
    /// Content has been stored that a power cut could still take away.
    pub(super) is_unsynced: Cell<bool>,
}

impl Store {
    pub fn path(paths: &Paths) -> PathBuf {
        paths.state.join("checkpoints.db")
    }

    pub fn open(paths: &Paths, limits: UndoLimits, deadline: Instant) -> Result<Self> {
        let path = Self::path(paths);
        let db = connect(&path, deadline).map_err(|error| explain(&path, error))?;
        let (writing_since, is_unsynced) = Default::default();
        Ok(Self { db, paths: paths.clone(), limits, overdraft: 0, deadline, writing_since, is_unsynced })
    }

    /// Runs `work` on one consistent view. It may call [`Self::lock`] to write, and all that it has
    /// written since the last [`Self::let_others_in`] stands or falls together.
    pub fn transaction<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.db.is_autocommit() {
            return work();
        }
        self.db.execute_batch("BEGIN")?;
        let done = work().and_then(|value| self.commit().map(|()| value));
        if done.is_err() {
            let _ = self.db.execute_batch("ROLLBACK");
            self.writing_since.set(None);
        }
        done.and_then(|value| self.flush().map(|()| value))
            .map_err(|error| explain(&Self::path(&self.paths), error))
    }

    /// A transaction that writes from the start.
    pub fn write<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.transaction(|| self.lock().and_then(|_| work()))
    }

    /// Becomes the one writer. Returns whether that is new, in which case what was read may be stale.
    pub fn lock(&self) -> Result<bool> {
        if self.writing_since.get().is_some() {
            return Ok(false);
        }
        self.db.execute_batch("COMMIT; BEGIN IMMEDIATE")?;
        self.writing_since.set(Some(Instant::now()));
        Ok(true)
    }

    /// Commits a batch that has grown long, so that one project's first checkpoint stalls no other.
    pub fn let_others_in(&self) -> Result<()> {
        if self.writing_since.get().is_some_and(|since| since.elapsed() > LONGEST_BATCH) {
            self.commit()?;
            self.shorten_log(64 * LONGEST_LOG)?;
            thread::sleep(2 * LOCK_POLL);
            self.db.execute_batch("BEGIN")?;
        }
        Ok(())
    }

    /// The bytes in use, without the pages that have been freed.
    pub fn size(&self) -> Result<u64> {
        let pages = |name: &str| self.one::<u32>(&format!("PRAGMA {name}"), [], |row| row.get(0));
        let used = pages("page_count")?.unwrap_or(0) - pages("freelist_count")?.unwrap_or(0);
        Ok(u64::from(used) * PAGE_SIZE)
    }

    fn commit(&self) -> Result<()> {
        self.db.execute_batch("COMMIT")?;
        self.writing_since.set(None);
        Ok(())
    }

    /// Only content is worth a wait for the disk: without the rest, a change is merely put down to no call.
    fn flush(&self) -> Result<()> {
        if self.is_unsynced.take() {
            File::open(self.log())?.sync_data()?;
        }
        if self.db.total_changes() > 0 { self.shorten_log(LONGEST_LOG) } else { Ok(()) }
    }

    /// A hook that finds itself alone reads the whole write-ahead log, so that is kept short.
    fn shorten_log(&self, longest: u64) -> Result<()> {
        if fs::metadata(self.log()).is_ok_and(|log| log.len() > longest) {
            // If others are in the way or the disk is full, a later hook does it.
            DEADLINE.with(|deadline| {
                let usual = deadline.replace(Some(Instant::now()));
                let _ = self.db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
                deadline.set(usual);
            });
        }
        Ok(())
    }

    fn log(&self) -> PathBuf {
        self.paths.state.join("checkpoints.db-wal")
    }

    pub(super) fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.db.prepare_cached(sql)?.execute(params)?)
    }

    pub(super) fn one<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> Read<T>,
    ) -> Result<Option<T>> {
        Ok(self.db.prepare_cached(sql)?.query_row(params, read).optional()?)
    }

    pub(super) fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> Read<T>,
    ) -> Result<Vec<T>> {
        Ok(self.db.prepare_cached(sql)?.query_map(params, read)?.collect::<Read<_>>()?)
    }
}

thread_local! {
    /// How long this thread waits for a lock.
    static DEADLINE: Cell<Option<Instant>> = const { Cell::new(None) };
}

fn connect(path: &Path, deadline: Instant) -> Result<Connection> {
    if !path.exists() {
        // SQLite gives its side files the mode of this one.
        state_files::append(path)?;
    }
    let mut db = Connection::open_with_flags(
        path,
        OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
    )?;
    DEADLINE.set(Some(deadline));
    // SQLite's own handler backs off to 100 ms, and would miss the pause between another writer's batches.
    db.busy_handler(Some(|_| {
        thread::sleep(LOCK_POLL);
        DEADLINE.get().is_some_and(|deadline| Instant::now() < deadline)
    }))?;
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    db.set_prepared_statement_cache_capacity(64);
    let version = || db.pragma_query_value(None, "user_version", |row| row.get(0));
    match version()? {
        0 => {
            let patience = deadline.saturating_duration_since(Instant::now());
            state_files::locked(&path.with_extension("lock"), patience, || {
                match version()? {
                0 => Ok(db.execute_batch(&format!(
                    "PRAGMA page_size = {PAGE_SIZE}; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;
                     BEGIN IMMEDIATE; {} PRAGMA user_version = {VERSION}; COMMIT",
                    include_str!("schema.sql")
                ))?),
                _ => Ok(()),
            }
            })?;
        }
        version => state_files::check_version(path, version, VERSION)?,
    }
    db.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0")?;
    Ok(db)
}

/// Says what to do about the failures that a person can mend.
fn explain(path: &Path, error: anyhow::Error) -> anyhow::Error {
    let path = path.display();
    match error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code) {
        Some(ErrorCode::DiskFull) => anyhow!("the disk that holds {path} is full; free some space"),
        Some(ErrorCode::DatabaseBusy) => anyhow!("another process has kept {path} locked for too long"),
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
            anyhow!("{path} is damaged; move it away, with its -wal file, and a new one is started")
        }
        Some(_) => anyhow!("cannot use {path}: {error}"),
        None => error,
    }
}
