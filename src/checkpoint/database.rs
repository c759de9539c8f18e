//! SQLite databases. One is several files, which make sense only together, and a server may have it open.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use rusqlite::{Connection, MAIN_DB};
use tempfile::TempDir;

use super::node::{Content, Gap, Node};
use super::store::Store;

const JOURNALS: [&str; 2] = ["-wal", "-journal"];
const SHARED_MEMORY: &str = "-shm";
const ENDINGS: [&str; 7] = ["db", "db3", "sqlite", "sqlite3", "sqlitedb", "duckdb", "mdb"];
const MAGIC: &[u8] = b"SQLite format 3\0";
/// The header has counters that move even when no row does.
const HEADER_SIZE: u64 = 100;
/// From this size on, rows are counted only if the header shows that pages have been freed.
const SLOW_TO_COUNT: u64 = 16 << 20;
/// A table that loses fewer rows than this is being used, and not wiped, unless they were most of all rows.
const FEW_ROWS: i64 = 10;
const LOCK_TIMEOUT: Duration = Duration::from_secs(5);

/// The database that `path` is a journal of, by its name.
pub fn of_journal(path: &Path) -> Option<PathBuf> {
    JOURNALS.iter().find_map(|ending| without(path, ending))
}

/// The database for a journal, and else the path itself.
pub fn main_file(path: &Path) -> PathBuf {
    of_journal(path).unwrap_or_else(|| path.to_owned())
}

/// Whether it is the index that SQLite keeps beside a write-ahead log, and makes again when needed.
pub fn is_shared_memory(path: &Path) -> bool {
    without(path, SHARED_MEMORY)
        .is_some_and(|database| is_named_as_one(&database) || with(&database, "-wal").exists())
}

pub fn shared_memory(database: &Path) -> PathBuf {
    with(database, SHARED_MEMORY)
}

pub fn is_named_as_one(path: &Path) -> bool {
    of_journal(path).is_some()
        || path.extension().is_some_and(|ending| ENDINGS.iter().any(|known| ending == *known))
}

/// The database, then its journals.
pub fn files(database: &Path) -> [PathBuf; 3] {
    [database.to_owned(), with(database, JOURNALS[0]), with(database, JOURNALS[1])]
}

pub fn is_one(store: &Store, node: Option<Node>) -> bool {
    let content = node.filter(|node| node.size > 0 && node.size % 512 == 0).and_then(|node| node.kept_file());
    content.is_some_and(|content| store.read_start(content).is_ok_and(|start| start.starts_with(MAGIC)))
}

fn without(path: &Path, ending: &str) -> Option<PathBuf> {
    path.as_os_str().as_bytes().strip_suffix(ending.as_bytes()).map(|start| OsStr::from_bytes(start).into())
}

fn with(path: &Path, ending: &str) -> PathBuf {
    [path.as_os_str(), ending.as_ref()].join(OsStr::new("")).into()
}

/// A database at one moment: what was at each of its [`files`].
#[derive(Debug, Clone, Copy)]
pub struct Version(pub [Option<Node>; 3]);

impl Version {
    /// As it was just before the change with this seq.
    pub fn before(store: &Store, database: &Path, seq: i64) -> Result<Self> {
        let [main, log, journal] = files(database).map(|file| store.node_before(&file, seq));
        Ok(Self([main?, log?, journal?]))
    }

    pub fn main(&self) -> Option<Node> {
        self.0[0]
    }

    /// Why some of it is not kept.
    pub fn gap(&self) -> Option<Gap> {
        self.0.iter().flatten().find_map(|node| node.gap)
    }

    /// Whether the two hold the same pages. Merely reading a database can fold its log into it.
    pub fn has_same_pages(&self, store: &Store, other: &Self) -> bool {
        let digest = |version: &Self| {
            let copy = version.unpack(store).ok()?;
            let mut file = File::open(copy.path()).ok()?;
            file.seek(SeekFrom::Start(HEADER_SIZE)).ok()?;
            Some(blake3::Hasher::new().update_reader(file).ok()?.finalize())
        };
        digest(self).is_some_and(|own| digest(other) == Some(own))
    }

    /// Whether `later` lacks most of the rows of some table, and has fewer rows in all.
    pub fn is_wiped_in(&self, store: &Store, later: &Self) -> bool {
        let is_slow = self.main().is_some_and(|main| main.size > SLOW_TO_COUNT);
        if later.gap().is_some() || (is_slow && self.pages_in_use(store) <= later.pages_in_use(store)) {
            return false;
        }
        let rows = |version: &Self| version.unpack(store).and_then(|copy| copy.rows());
        let Ok(before) = rows(self) else { return false };
        let after = rows(later).unwrap_or_default();
        let (had, has) = (before.values().sum::<i64>(), after.values().sum::<i64>());
        let is_wiped = |(table, &rows): (&String, &i64)| {
            let gone = rows - after.get(table).unwrap_or(&0);
            gone * 2 > rows && (gone >= FEW_ROWS || gone * 2 > had)
        };
        has < had && before.iter().any(is_wiped)
    }

    /// Writes it into a database that others have open. They see the rows as they would any transaction's.
    pub fn restore_live(&self, store: &Store, database: &Path) -> Result<()> {
        let (copy, mut live) = (self.unpack(store)?, Connection::open(database)?);
        live.busy_timeout(LOCK_TIMEOUT)?;
        Ok(live.restore(MAIN_DB, copy.path(), None::<fn(_)>)?)
    }

    /// One file with its journals played into it, for as long as the result lives.
    fn unpack(&self, store: &Store) -> Result<Unpacked> {
        ensure!(self.gap().is_none(), "it is not kept");
        let copy = Unpacked(tempfile::tempdir_in(&store.paths.state)?);
        for (file, content) in files(&copy.path()).iter().zip(self.contents()) {
            content.map(|content| store.copy(content, File::create(file)?)).transpose()?;
        }
        Connection::open(copy.path())?
            .execute_batch("PRAGMA synchronous = OFF; PRAGMA wal_checkpoint(TRUNCATE)")?;
        Ok(copy)
    }

    fn contents(&self) -> [Option<Content>; 3] {
        self.0.map(|node| node.and_then(|node| node.kept_file()))
    }

    /// By the newest header, which is on page 1: in the log's last frame for that page, or else in the file.
    fn pages_in_use(&self, store: &Store) -> Option<u32> {
        const LOG_HEADER: usize = 32;
        const FRAME_HEADER: usize = 24;
        let number = |bytes: &[u8], at: usize| Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?));
        let [main, log, _] = self.contents();
        let (main, log) =
            (store.read_start(main?).ok()?, log.and_then(|log| store.read(log).ok()).unwrap_or_default());
        let frames = log
            .get(LOG_HEADER..)
            .unwrap_or_default()
            .chunks_exact(FRAME_HEADER + number(&log, 8).unwrap_or(0) as usize);
        // A frame with another salt is left over from before the log was last reset.
        let mut current = frames
            .take_while(|frame| frame[8..16] == log[16..24])
            .filter(|frame| number(frame, 0) == Some(1));
        let header = current.by_ref().last().map_or(&*main, |frame| &frame[FRAME_HEADER..]);
        number(header, 28)?.checked_sub(number(header, 36)?)
    }
}

struct Unpacked(TempDir);

impl Unpacked {
    fn path(&self) -> PathBuf {
        self.0.path().join("copy")
    }

    fn rows(&self) -> Result<HashMap<String, i64>> {
        let db = Connection::open(self.path())?;
        let mut tables = db.prepare(
            "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT GLOB 'sqlite_*'",
        )?;
        let count = |table: String| {
            let sql = format!("SELECT count(*) FROM \"{}\"", table.replace('"', "\"\""));
            Ok((table, db.query_row(&sql, [], |row| row.get(0))?))
        };
        Ok(tables
            .query_map([], |row| row.get(0))?
            .map(|table| count(table?))
            .collect::<rusqlite::Result<_>>()?)
    }
}
