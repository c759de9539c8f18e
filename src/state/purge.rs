//! Removing all that holdpoint has stored.
//!
//! `HOLDPOINT_HOME` may be a folder that holds other things, even an `agents/` of its own. So only what
//! has one of our names goes, and a folder only once that has emptied it. The config and the tool files
//! are the user's, and stay.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::channels::Name;
use super::files;
use super::paths::Paths;

const FILES: &str = "audit.jsonl audit.1.jsonl audit.2.jsonl audit.3.jsonl audit.lock checkpoints.lock daemon.json \
    daemon.lock daemon.log daemon.sock grants.json grants.lock inbox.json inbox.ticket joined.json sessions.lock start.lock \
    remotes.json team-policy.json";
const DATABASES: [&str; 2] = ["checkpoints.db", "holdpoint.db"];

type IsOurs = fn(&Path) -> bool;

/// Each folder, with how to tell what we have put in it.
const FOLDERS: [(&str, IsOurs); 10] = [
    ("agents", is_named_by_hash),
    ("calls", is_named_by_hash),
    ("channels", is_channel),
    ("jail", is_named_by_hash),
    ("ledger", is_named_by_hash),
    ("machines", |path| name(path) == "machines.sock"),
    ("sessions", |path| is_named_by_hash(&path.with_extension(""))),
    ("snapshots", is_snapshot),
    ("wake", is_named_by_hash),
    ("warnings", is_named_by_hash),
];

/// The files and folders that [`remove`] would take away.
pub fn stored(paths: &Paths) -> Vec<PathBuf> {
    let is_our_file = |path: &PathBuf| {
        let name = name(path);
        let is_ours = FILES.split(' ').any(|ours| ours == name) || is_of_database(name);
        is_ours && !path.is_dir()
    };
    let in_folder = |(folder, is_ours): (&str, IsOurs)| {
        files::children(&paths.state.join(folder)).filter(move |path| is_ours(path))
    };
    let mut stored: Vec<PathBuf> = files::children(&paths.state)
        .filter(is_our_file)
        .chain(FOLDERS.into_iter().flat_map(in_folder))
        .collect();
    stored.sort();
    stored
}

pub fn remove(paths: &Paths) -> Result<()> {
    for path in stored(paths) {
        let removed = if path.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
        removed.with_context(|| {
            format!("cannot remove {}; remove it yourself, then try again", path.display())
        })?;
    }
    for folder in FOLDERS.map(|(folder, _)| paths.state.join(folder)).iter().chain([&paths.state]) {
        // This fails, as it should, for a folder that has anything else in it.
        let _ = fs::remove_dir(folder);
    }
    Ok(())
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// A database, one of SQLite's side files, or a corrupt one that was set aside.
fn is_of_database(name: &str) -> bool {
    let mut endings = DATABASES.iter().filter_map(|database| name.strip_prefix(database));
    endings
        .any(|ending| ["", "-wal", "-shm", "-journal"].contains(&ending) || ending.starts_with(".corrupt-"))
}

fn is_named_by_hash(path: &Path) -> bool {
    name(path).len() == 64 && name(path).bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_channel(path: &Path) -> bool {
    let is_ours = |file: &str| {
        ["token.json", "outbox.json"].contains(&file)
            || file.ends_with("-failure.json")
            || file.starts_with(".tmp")
    };
    Name::ALL.iter().any(|channel| channel.to_string() == name(path)) && holds_only(path, is_ours)
}

/// As 0.1.0 kept them: under an id, a manifest and numbered copies.
fn is_snapshot(path: &Path) -> bool {
    name(path).len() == 8 && holds_only(path, |file| file == "manifest.json" || file.parse::<usize>().is_ok())
}

fn holds_only(folder: &Path, is_ours: impl Fn(&str) -> bool) -> bool {
    folder.is_dir() && files::children(folder).all(|file| is_ours(name(&file)))
}
