//! Keeping the store within its limits. What exists nowhere else goes last.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::params;

use super::columns::bytes;
use super::connection::Store;

const DAY: i64 = 86_400;
/// To make room for a file that is still on disk, a loss must be at least this old.
const PRECIOUS_FOR: Duration = Duration::from_hours(24);
const NOT_OPEN: &str = "id NOT IN (SELECT id FROM open_calls)";

impl Store {
    pub fn today() -> i64 {
        Timestamp::now().as_second() / DAY
    }

    /// Drops what is older than `undo.keep`, and then whatever else is over `undo.total`.
    pub fn sweep(&self) -> Result<()> {
        let oldest = Timestamp::now().as_second() - self.limits.keep.as_secs() as i64;
        self.write(|| {
            self.run("DELETE FROM turns WHERE started / 1000000 < ?", [oldest])?;
            // Collecting garbage reads the whole store, so it waits until it has a fair amount to do.
            let overdue = oldest - self.limits.keep.as_secs() as i64 / 8;
            let first =
                self.one("SELECT at FROM entries ORDER BY latest LIMIT 1", [], |row| row.get::<_, i64>(0))?;
            let expire = || self.run(&format!("DELETE FROM entries WHERE at < ? AND {NOT_OPEN}"), [oldest]);
            let expired = if first.is_some_and(|at| at < overdue) { expire()? } else { 0 };
            if self.forget_trees(oldest / DAY)? || expired > 0 {
                self.forget_strays()?;
                self.collect_garbage()?;
            }
            if self.size()? > self.limits.total { self.make_room(0) } else { Ok(()) }
        })
    }

    /// Frees space for `wanted` more bytes, and a fifth of the limit beside, so that this is seldom needed.
    pub fn make_room(&self, wanted: u64) -> Result<()> {
        let total = self.limits.total;
        let target = (total - total / 5).saturating_sub(wanted);
        self.drop_entries("NOT precious", target)?;
        if self.size()? > target && self.forget_trees(Self::today() - 1)? {
            self.collect_garbage()?;
        }
        let old = (Timestamp::now() - PRECIOUS_FOR).as_second();
        self.drop_entries(&format!("at < {old}"), target)?;
        self.drop_entries("latest < (SELECT max(latest) FROM entries WHERE precious)", total)
    }

    /// Drops the oldest entries that fit `condition`, a quarter of them at a time, until the store is
    /// down to `target`.
    fn drop_entries(&self, condition: &str, target: u64) -> Result<()> {
        let candidates = format!("FROM entries WHERE {condition} AND {NOT_OPEN}");
        let count: Option<i64> = self.one(&format!("SELECT count(*) {candidates}"), [], |row| row.get(0))?;
        let sql = format!("DELETE FROM entries WHERE id IN (SELECT id {candidates} ORDER BY latest LIMIT ?)");
        while self.size()? > target && self.run(&sql, [count.unwrap_or(0) / 4 + 1])? > 0 {
            self.collect_garbage()?;
        }
        Ok(())
    }

    /// Drops the latest checkpoint of each tree that was last used before `day`. Returns whether there was one.
    fn forget_trees(&self, day: i64) -> Result<bool> {
        let (unused, used): (Vec<_>, Vec<_>) =
            self.trees()?.into_iter().partition(|(_, tree)| tree.used < day);
        let overlaps =
            |root: &Path| used.iter().any(|(other, _)| root.starts_with(other) || other.starts_with(root));
        for (root, _) in &unused {
            self.run("DELETE FROM trees WHERE root = ?", params![bytes(root)])?;
            if !overlaps(root) {
                self.forget_under(root)?;
                self.forget(root)?;
            }
        }
        Ok(!unused.is_empty())
    }

    /// Drops the files outside every tree, which were kept for some call, unless a call is open now.
    fn forget_strays(&self) -> Result<()> {
        let sql = "DELETE FROM files WHERE NOT EXISTS (SELECT 1 FROM open_calls) AND NOT EXISTS (
            SELECT 1 FROM trees WHERE substr(CAST(folder || '/' || name || '/' AS BLOB), 1, length(root) + 1)
                                      = CAST(root || '/' AS BLOB))";
        self.run(sql, []).map(drop)
    }

    /// Drops all that nothing leads to, and hands the space back to the file system.
    pub(super) fn collect_garbage(&self) -> Result<()> {
        self.db.execute_batch(
            "DELETE FROM during WHERE entry NOT IN (SELECT id FROM entries);
             DELETE FROM changes WHERE seq NOT IN (SELECT change FROM during);
             CREATE TEMP TABLE live (id INTEGER PRIMARY KEY);
             INSERT OR IGNORE INTO live SELECT content FROM (
                 SELECT node ->> 'content' AS content FROM files
                 UNION ALL SELECT before ->> 'content' FROM changes
                 UNION ALL SELECT after ->> 'content' FROM changes
             ) WHERE content IS NOT NULL;
             DELETE FROM chunks WHERE object NOT IN live;
             INSERT OR IGNORE INTO live SELECT chunk FROM chunks;
             DELETE FROM objects WHERE id NOT IN live;
             DROP TABLE live",
        )?;
        // It frees one page for each row that is read.
        self.all("PRAGMA incremental_vacuum", [], |_| Ok(())).map(drop)
    }
}
