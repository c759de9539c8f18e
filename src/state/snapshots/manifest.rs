//! `manifest.json`: what a snapshot holds. The contents of entry N are in the file named N.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::{Label, git, inventory};
use crate::model::Tip;
use crate::state::files;

const VERSION: u32 = 1;
const NAME: &str = "manifest.json";

#[derive(Debug, Serialize, Deserialize)]
pub struct Snapshot {
    version: u32,
    pub id: String,
    pub title: String,
    pub project: Option<String>,
    pub created_at: Timestamp,
    pub bytes: u64,
    /// The host reported that the call ran, so each entry's `after` is known.
    pub(super) ran: bool,
    pub(super) entries: Vec<Entry>,
    pub(super) folders: Vec<Folder>,
    pub tips: Vec<Tip>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    pub path: RawPath,
    /// Where a symlink points.
    pub link: Option<RawPath>,
    pub before: Stamp,
    pub after: Option<Stamp>,
    /// No loss in itself, so it only fills a gap, and never replaces anything.
    pub spare: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Folder {
    pub path: RawPath,
    pub mode: u32,
}

/// Enough of a file's metadata to notice a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    pub mode: u32,
    modified: (i64, i64),
}

impl Stamp {
    /// `None` for anything but a file or a symlink.
    pub fn of(path: &Path) -> Option<Self> {
        let found = fs::symlink_metadata(path).ok().filter(|found| found.is_file() || found.is_symlink())?;
        Some(Self { size: found.len(), mode: found.mode(), modified: (found.mtime(), found.mtime_nsec()) })
    }

    pub fn modified(&self) -> Option<SystemTime> {
        Timestamp::new(self.modified.0, self.modified.1.try_into().ok()?).ok()?.try_into().ok()
    }
}

impl Snapshot {
    pub(super) fn new(Label { id, title, project }: Label, bytes: u64, tips: Vec<Tip>) -> Self {
        let (entries, folders) = (Vec::new(), Vec::new());
        Self {
            tips,
            version: VERSION,
            id,
            title,
            project,
            created_at: Timestamp::now(),
            bytes,
            ran: false,
            entries,
            folders,
        }
    }

    pub(super) fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(NAME);
        let Some(text) = files::read_text(&path)? else { return Ok(None) };
        let damaged = || format!("{} is damaged; the files beside it are the copies", path.display());
        let manifest: Value = serde_json::from_str(&text).with_context(damaged)?;
        files::check_version(&path, u32::deserialize(&manifest["version"]).with_context(damaged)?, VERSION)?;
        Self::deserialize(manifest).map(Some).with_context(damaged)
    }

    pub(super) fn write(&self, folder: &Path) -> Result<()> {
        files::write_json(&folder.join(NAME), self)
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.entries.iter().map(|entry| entry.path.0.as_path())
    }

    /// "2 files and 1 stash".
    pub fn tally(&self) -> String {
        inventory::tally(self.entries.len(), &self.tips)
    }

    pub(super) fn has_losses(&self) -> bool {
        let has_shrunk =
            |entry: &Entry| Stamp::of(&entry.path.0).is_none_or(|now| now.size < entry.before.size);
        self.entries.iter().any(has_shrunk) || self.tips.iter().any(git::is_stranded)
    }

    /// Whether there is anything that an undo would bring back.
    pub(super) fn has_changes(&self) -> bool {
        self.has_changed_files() || self.tips.iter().any(git::is_stranded)
    }

    pub(super) fn has_changed_files(&self) -> bool {
        let is_changed = |entry: &Entry| match &entry.link {
            _ if entry.spare => Stamp::of(&entry.path.0).is_none(),
            Some(link) => fs::read_link(&entry.path.0).ok().as_ref() != Some(&link.0),
            None => Stamp::of(&entry.path.0) != Some(entry.before),
        };
        self.entries.iter().any(is_changed)
    }
}

/// A path as a string, or as a list of bytes if it is not UTF-8.
#[derive(Debug)]
pub struct RawPath(pub PathBuf);

impl From<&Path> for RawPath {
    fn from(path: &Path) -> Self {
        Self(path.to_owned())
    }
}

impl Serialize for RawPath {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        match self.0.to_str() {
            Some(text) => text.serialize(output),
            None => self.0.as_os_str().as_bytes().serialize(output),
        }
    }
}

impl<'de> Deserialize<'de> for RawPath {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Ok(Self(match Value::deserialize(input)? {
            Value::String(text) => text.into(),
            bytes => OsString::from_vec(Vec::deserialize(bytes).map_err(serde::de::Error::custom)?).into(),
        }))
    }
}
