//! Removing every trace of a folder, as the demo does with its scratch project.

use std::path::Path;

use anyhow::Result;
use rusqlite::params;

use super::columns::{bytes, under};
use super::connection::Store;

impl Store {
    /// Drops the checkpoints, entries and open calls of the projects under `folder`, and the content
    /// that only they had.
    pub fn erase(&self, folder: &Path) -> Result<()> {
        let (start, end) = under(folder);
        self.write(|| {
            for call in self.open_calls()?.iter().filter(|call| call.project.starts_with(folder)) {
                self.close_call(&call.id)?;
            }
            for (table, path) in [("entries", "project"), ("trees", "root")] {
                let sql = format!("DELETE FROM {table} WHERE {path} = ? OR {path} >= ? AND {path} < ?");
                self.run(&sql, params![bytes(folder), start, end])?;
            }
            self.forget_under(folder)?;
            self.forget(folder)?;
            self.collect_garbage()
        })
    }
}
