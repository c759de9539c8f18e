//! The latest checkpoint: what was at each path when it was last looked at.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::columns::{Json, bytes, json, path, under};
use super::connection::Store;
use crate::checkpoint::node::{Content, Node, Stamp};
use crate::checkpoint::watch::Cursor;

const UNDER: &str = "(folder = ?1 OR folder >= ?2 AND folder < ?3)";
/// Several times quicker than parsing each node.
const HAS_GAP: &str = r#"instr(node, '"gap":')"#;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Known {
    pub node: Node,
    /// `None` if the path must be looked at again, whatever its metadata says.
    pub stamp: Option<Stamp>,
    /// It can change without the watcher hearing of it.
    pub is_volatile: bool,
}

/// As much of a folder's entry as it takes to see that nothing has changed.
pub struct Listed<'a> {
    pub name: &'a OsStr,
    pub stamp: Option<Stamp>,
    /// A folder whose files can change while its stamp does not.
    pub descend: bool,
}

/// A project or a git folder that is kept up to date from call to call.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tree {
    /// Some checkpoint has been all through it.
    pub is_complete: bool,
    /// Too large to scan around every call.
    pub is_large: bool,
    /// How much of the watcher's news has been recorded.
    pub cursor: Option<Cursor>,
    /// In days since 1970, so that it is seldom written.
    pub used: i64,
    /// `per_call` and `total`, as they were then.
    pub limits: [u64; 2],
}

impl Store {
    pub fn known(&self, path: &Path) -> Result<Option<Known>> {
        let sql = "SELECT node, stamp, volatile FROM files WHERE folder = ? AND name = ?";
        self.one(sql, key(path), |row| {
            Ok(Known {
                node: json(row, 0)?,
                stamp: row.get::<_, Option<_>>(1)?.map(Stamp),
                is_volatile: row.get(2)?,
            })
        })
    }

    pub fn node(&self, path: &Path) -> Result<Option<Node>> {
        Ok(self.known(path)?.map(|known| known.node))
    }

    /// Visits what is directly in `folder`, in the order of the names.
    pub fn visit_listing(&self, folder: &Path, mut visit: impl FnMut(Listed)) -> Result<()> {
        let mut statement =
            self.db.prepare_cached("SELECT name, stamp, descend FROM files WHERE folder = ?")?;
        let mut rows = statement.query([bytes(folder)])?;
        while let Some(row) = rows.next()? {
            let (name, stamp) = (row.get_ref(0)?.as_blob()?, row.get_ref(1)?.as_i64_or_null()?);
            visit(Listed {
                name: OsStr::from_bytes(name),
                stamp: stamp.map(Stamp),
                descend: row.get_ref(2)?.as_i64()? != 0,
            });
        }
        Ok(())
    }

    pub fn is_empty(&self, folder: &Path) -> Result<bool> {
        Ok(self.one("SELECT 1 FROM files WHERE folder = ?", [bytes(folder)], |_| Ok(()))?.is_none())
    }

    /// All that is under `folder`, at any depth.
    pub fn nodes_under(&self, folder: &Path) -> Result<Vec<(PathBuf, Node)>> {
        self.nodes_where(folder, "1")
    }

    pub fn gaps_under(&self, folder: &Path) -> Result<Vec<(PathBuf, Node)>> {
        self.nodes_where(folder, HAS_GAP)
    }

    /// Has the next scan look again at each path under `folder` that is not kept.
    pub fn distrust_gaps(&self, folder: &Path) -> Result<()> {
        let (start, end) = under(folder);
        self.run(
            &format!("UPDATE files SET stamp = NULL WHERE {UNDER} AND {HAS_GAP}"),
            params![bytes(folder), start, end],
        )
        .map(drop)
    }

    pub fn volatile_under(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let (start, end) = under(folder);
        let sql =
            format!("SELECT folder, name FROM files INDEXED BY volatile_files WHERE volatile AND {UNDER}");
        self.all(&sql, params![bytes(folder), start, end], |row| Ok(path(row, 0)?.join(path(row, 1)?)))
    }

    /// The content of each file under `folder` that is kept whole.
    pub fn contents_under(&self, folder: &Path) -> Result<HashSet<Content>> {
        let (start, end) = under(folder);
        let sql = format!("SELECT node ->> 'content' FROM files WHERE {UNDER}");
        let contents =
            self.all(&sql, params![bytes(folder), start, end], |row| row.get::<_, Option<_>>(0))?;
        Ok(contents.into_iter().flatten().collect())
    }

    /// Whether another file in the same folder has this content.
    pub fn has_twin(&self, path: &Path, content: Content) -> Result<bool> {
        let ([folder, name], sql) =
            (key(path), "SELECT 1 FROM files WHERE folder = ? AND name != ? AND node ->> 'content' = ?");
        Ok(self.one(sql, params![folder, name, content], |_| Ok(()))?.is_some())
    }

    pub fn remember(&self, path: &Path, known: &Known, descend: bool) -> Result<()> {
        let ([folder, name], stamp) = (key(path), known.stamp.map(|stamp| stamp.0));
        let row = params![folder, name, stamp, descend, known.is_volatile, Json(known.node)];
        self.run("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", row).map(drop)
    }

    pub fn forget(&self, path: &Path) -> Result<()> {
        self.run("DELETE FROM files WHERE folder = ? AND name = ?", key(path)).map(drop)
    }

    pub fn forget_under(&self, folder: &Path) -> Result<()> {
        let (start, end) = under(folder);
        self.run(&format!("DELETE FROM files WHERE {UNDER}"), params![bytes(folder), start, end]).map(drop)
    }

    pub fn tree(&self, root: &Path) -> Result<Option<Tree>> {
        self.one("SELECT tree FROM trees WHERE root = ?", [bytes(root)], |row| json(row, 0))
    }

    pub fn trees(&self) -> Result<Vec<(PathBuf, Tree)>> {
        self.all("SELECT root, tree FROM trees", [], |row| Ok((path(row, 0)?, json(row, 1)?)))
    }

    pub fn set_tree(&self, root: &Path, tree: &Tree) -> Result<()> {
        self.run("REPLACE INTO trees VALUES (?, ?)", params![bytes(root), Json(tree)]).map(drop)
    }

    fn nodes_where(&self, folder: &Path, condition: &str) -> Result<Vec<(PathBuf, Node)>> {
        let (start, end) = under(folder);
        let sql = format!("SELECT folder, name, node FROM files WHERE {UNDER} AND {condition}");
        let read = |row: &rusqlite::Row| Ok((path(row, 0)?.join(path(row, 1)?), json(row, 2)?));
        self.all(&sql, params![bytes(folder), start, end], read)
    }
}

fn key(path: &Path) -> [&[u8]; 2] {
    [path.parent().map_or(&[], bytes), path.file_name().map_or(&[], bytes)]
}
