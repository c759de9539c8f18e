//! The timeline: changes, the entries during which they happened, and the calls that are still open.

use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{Row, named_params, params};

use super::columns::{Json, Read, bytes, json, optional_json, path, under};
use super::connection::Store;
use crate::checkpoint::node::{Change, Claim, Node};
use crate::model::record::Record;

const ENTRY: &str = "SELECT record, notice, undone_by, precious FROM entries";

#[derive(Debug, Clone)]
pub struct StoredEntry {
    pub record: Record,
    pub notice: Option<String>,
    pub undone_by: Option<String>,
    /// It holds the only copy of someone's work.
    pub is_precious: bool,
}

/// Which entries to list.
#[derive(Debug, Clone, Default)]
pub struct Filter {
    /// Entries of this project, and any others that changed its files.
    pub project: Option<PathBuf>,
    /// A session's id, or the start of it.
    pub session: Option<String>,
    /// Entries that changed this file, or anything in this folder.
    pub path: Option<PathBuf>,
    /// Entries older than the one with this id.
    pub before: Option<String>,
}

impl Store {
    pub fn open_calls(&self) -> Result<Vec<Record>> {
        self.all("SELECT record FROM open_calls", [], |row| json(row, 0))
    }

    pub fn open_call(&self, record: &Record) -> Result<()> {
        self.run("REPLACE INTO open_calls VALUES (?, ?)", params![record.id, Json(record)]).map(drop)
    }

    pub fn close_call(&self, id: &str) -> Result<()> {
        self.run("DELETE FROM open_calls WHERE id = ?", [id]).map(drop)
    }

    /// Returns the change's seq.
    pub fn add_change(&self, path: &Path, before: Option<Node>, after: Option<Node>) -> Result<i64> {
        let row = params![bytes(path), before.map(Json), after.map(Json)];
        self.run("INSERT INTO changes (path, before, after) VALUES (?, ?, ?)", row)?;
        Ok(self.db.last_insert_rowid())
    }

    /// Notes that a change happened during an entry, which is made if this is its first.
    pub fn link(&self, record: &Record, change: i64, claim: Claim) -> Result<()> {
        if self.run("UPDATE entries SET latest = max(latest, ?) WHERE id = ?", params![change, record.id])?
            == 0
        {
            let sql =
                "INSERT INTO entries (id, latest, project, session, at, record) VALUES (?, ?, ?, ?, ?, ?)";
            let Record { id, project, session, at, .. } = record;
            self.run(sql, params![id, change, bytes(&**project), session, at.as_second(), Json(record)])?;
        }
        let sql = "INSERT INTO during (entry, change, claim) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET claim = ?3";
        self.run(sql, params![record.id, change, Json(claim)]).map(drop)
    }

    pub fn unlink(&self, id: &str, change: i64) -> Result<()> {
        self.run("DELETE FROM during WHERE entry = ? AND change = ?", params![id, change])?;
        let sql = "DELETE FROM entries WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM during WHERE entry = ?1)";
        self.run(sql, [id]).map(drop)
    }

    /// Marks each of the entry's changes to `path`.
    pub fn mark_lost(&self, id: &str, path: &Path) -> Result<()> {
        let sql = "UPDATE during SET lost = 1 WHERE entry = ? AND change IN (SELECT seq FROM changes WHERE path = ?)";
        self.run(sql, params![id, bytes(path)]).map(drop)
    }

    pub fn update_entry(&self, entry: &StoredEntry) -> Result<()> {
        let StoredEntry { record, notice, undone_by, is_precious, .. } = entry;
        let sql = "UPDATE entries SET record = ?, notice = ?, undone_by = ?, precious = ? WHERE id = ?";
        self.run(sql, params![Json(record), notice, undone_by, is_precious, record.id]).map(drop)
    }

    pub fn mark_precious(&self, id: &str) -> Result<()> {
        self.run("UPDATE entries SET precious = 1 WHERE id = ?", [id]).map(drop)
    }

    pub fn entry(&self, id: &str) -> Result<Option<StoredEntry>> {
        self.one(&format!("{ENTRY} WHERE id = ?"), [id], read_entry)
    }

    /// Some of the ids that start with `prefix`.
    pub fn ids_starting(&self, prefix: &str) -> Result<Vec<String>> {
        self.all("SELECT id FROM entries WHERE id >= ?1 AND id < ?1 || '~' LIMIT 5", [prefix], |row| {
            row.get(0)
        })
    }

    /// Visits the entries that fit, newest first, until `visit` returns `false`.
    pub fn visit_entries(
        &self,
        filter: &Filter,
        mut visit: impl FnMut(StoredEntry) -> Result<bool>,
    ) -> Result<()> {
        let mut statement = self.db.prepare(&format!(
            "{ENTRY} INDEXED BY entries_in_order WHERE (latest, rowid) < (:latest, :rowid)
                AND (:project IS NULL OR project = :project
                     OR EXISTS (SELECT 1 FROM during JOIN changes ON seq = change
                                WHERE entry = id AND path >= :project_start AND path < :project_end))
                AND (:session IS NULL OR substr(session, 1, length(:session)) = :session)
                AND (:path IS NULL OR id IN (SELECT entry FROM changes JOIN during ON seq = change
                                             WHERE path = :path OR path >= :start AND path < :end))
             ORDER BY latest DESC, rowid DESC"
        ))?;
        let start = filter.before.as_ref().map(|id| {
            self.one("SELECT latest, rowid FROM entries WHERE id = ?", [id], |row| {
                Ok((row.get(0)?, row.get(1)?))
            })
        });
        let (latest, rowid): (i64, i64) = start.transpose()?.flatten().unwrap_or((i64::MAX, 0));
        let (start, end) = filter.path.as_deref().map(under).unzip();
        let (project_start, project_end) = filter.project.as_deref().map(under).unzip();
        let mut rows = statement.query(named_params! {
            ":latest": latest, ":rowid": rowid, ":session": filter.session,
            ":project": filter.project.as_deref().map(bytes), ":project_start": project_start, ":project_end": project_end,
            ":path": filter.path.as_deref().map(bytes), ":start": start, ":end": end,
        })?;
        while let Some(row) = rows.next()? {
            if !visit(read_entry(row)?)? {
                break;
            }
        }
        Ok(())
    }

    /// The files in a session's latest changes, the latest first, and whether the session alone can have
    /// changed each.
    pub fn changed_by(&self, session: &str, most_changes: u32) -> Result<Vec<(PathBuf, bool)>> {
        let sql = r#"
            SELECT path, max(is_certain) FROM (
                SELECT seq, path, NOT EXISTS (
                    SELECT 1 FROM during AS rival JOIN entries AS other ON other.id = rival.entry
                    WHERE rival.change = seq AND rival.claim = '"likely"' AND other.session != ?1
                ) AS is_certain
                FROM entries JOIN during ON entry = id JOIN changes ON seq = change
                WHERE session = ?1 AND undone_by IS NULL AND claim IN ('"sole"', '"likely"')
                    AND before IS NOT after AND coalesce(after, before) ->> 'kind' != 'folder'
                ORDER BY latest DESC LIMIT ?2
            ) GROUP BY path ORDER BY max(seq) DESC"#;
        self.all(sql, params![session, most_changes], |row| Ok((path(row, 0)?, row.get(1)?)))
    }

    /// The root of each project that has an entry.
    pub fn projects(&self) -> Result<Vec<PathBuf>> {
        self.all("SELECT DISTINCT project FROM entries ORDER BY project", [], |row| path(row, 0))
    }

    /// The entries whose notice still stands, newest first.
    pub fn noticed(&self) -> Result<Vec<StoredEntry>> {
        self.all(&format!("{ENTRY} WHERE notice IS NOT NULL ORDER BY latest DESC"), [], read_entry)
    }

    /// Oldest first.
    pub fn precious(&self) -> Result<Vec<StoredEntry>> {
        self.all(&format!("{ENTRY} WHERE precious ORDER BY latest"), [], read_entry)
    }

    /// An entry's changes, oldest first.
    pub fn changes(&self, id: &str) -> Result<Vec<Change>> {
        let sql = "SELECT seq, path, before, after, claim, lost FROM during JOIN changes ON seq = change
                   WHERE entry = ? ORDER BY change";
        self.all(sql, [id], read_change)
    }

    /// The changes to a path before seq `until`, newest first, once for each entry that has them, with that
    /// entry's id. `visit` returns whether to go on.
    pub fn visit_history(
        &self,
        path: &Path,
        until: i64,
        mut visit: impl FnMut(Change, String) -> Result<bool>,
    ) -> Result<()> {
        let sql =
            "SELECT seq, path, before, after, claim, lost, entry FROM changes JOIN during ON seq = change
                   WHERE path = ? AND seq < ? ORDER BY seq DESC";
        let mut statement = self.db.prepare_cached(sql)?;
        let mut rows = statement.query(params![bytes(path), until])?;
        while let Some(row) = rows.next()? {
            if !visit(read_change(row)?, row.get(6)?)? {
                break;
            }
        }
        Ok(())
    }

    /// The ids of the entries that a change happened during.
    pub fn entries_of(&self, change: i64) -> Result<Vec<String>> {
        self.all("SELECT entry FROM during WHERE change = ?", [change], |row| row.get(0))
    }

    /// What was at `path` just before the change with this seq.
    pub fn node_before(&self, path: &Path, seq: i64) -> Result<Option<Node>> {
        let sql = "SELECT before FROM changes WHERE path = ? AND seq >= ? ORDER BY seq LIMIT 1";
        self.one(sql, params![bytes(path), seq], |row| optional_json(row, 0))?
            .map_or_else(|| self.node(path), Ok)
    }

    /// Each path under `folder` that has changed after the change with this seq, with what was there then.
    pub fn changed_since(&self, folder: &Path, seq: i64) -> Result<Vec<(PathBuf, Option<Node>)>> {
        let (start, end) = under(folder);
        let sql = "SELECT path, before, min(seq) FROM changes WHERE path >= ? AND path < ? AND seq > ? GROUP BY path";
        self.all(sql, params![start, end, seq], |row| Ok((path(row, 0)?, optional_json(row, 1)?)))
    }

    /// Keeps what is at `path` for as long as the entry, though later entries that change it may go first.
    pub fn pin(&self, record: &Record, path: &Path) -> Result<()> {
        let node = self.node(path)?;
        self.link(record, self.add_change(path, node, node)?, Claim::Sole)
    }

    pub fn start_turn(&self, session: &str) -> Result<()> {
        self.run("REPLACE INTO turns VALUES (?, ?)", params![session, Timestamp::now().as_microsecond()])
            .map(drop)
    }

    /// A name for the session's current turn, if its start was noted.
    pub fn turn(&self, session: &str) -> Result<Option<String>> {
        self.one("SELECT CAST(started AS TEXT) FROM turns WHERE session = ?", [session], |row| row.get(0))
    }
}

fn read_entry(row: &Row) -> Read<StoredEntry> {
    Ok(StoredEntry {
        record: json(row, 0)?,
        notice: row.get(1)?,
        undone_by: row.get(2)?,
        is_precious: row.get(3)?,
    })
}

fn read_change(row: &Row) -> Read<Change> {
    let (before, after) = (optional_json(row, 2)?, optional_json(row, 3)?);
    let seq = row.get(0)?;
    Ok(Change {
        seq,
        last_seq: seq,
        path: path(row, 1)?,
        before,
        after,
        claim: json(row, 4)?,
        lost: row.get(5)?,
    })
}
