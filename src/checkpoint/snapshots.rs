//! Brings the snapshots that 0.1.0 kept onto the timeline. Each was a folder with a `manifest.json`, and
//! the content of its file number N in a file named N.

use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::Deserialize;

use super::areas::{self, Urgency};
use super::node::{Claim, Kind, Node};
use super::store::Store;
use crate::model::record::{Area, Extent, Record};
use crate::model::{RawPath, Tip};
use crate::state::{Paths, files};
use crate::workspace::{Git, Repository, revisions};

#[derive(Deserialize)]
struct Manifest {
    id: String,
    title: String,
    /// The project's label.
    project: Option<String>,
    created_at: Timestamp,
    /// The host reported that the call ran, so each file's `after` is known.
    ran: bool,
    entries: Vec<Kept>,
    folders: Vec<Folder>,
    tips: Vec<Tip>,
}

#[derive(Deserialize)]
struct Kept {
    path: RawPath,
    link: Option<RawPath>,
    before: Metadata,
    after: Option<Metadata>,
    /// No loss in itself, so it only fills a gap.
    spare: bool,
}

#[derive(Deserialize)]
struct Folder {
    path: RawPath,
    mode: u32,
}

#[derive(Deserialize)]
struct Metadata {
    size: u64,
    mode: u32,
    modified: (i64, i64),
}

impl Metadata {
    fn node(&self, kind: Kind) -> Node {
        let modified = self.modified.0.saturating_mul(1_000_000_000).saturating_add(self.modified.1);
        Node { kind, mode: self.mode & 0o7777, size: self.size, modified, inode: 0, content: None, gap: None }
    }
}

pub fn exist(paths: &Paths) -> bool {
    folder(paths).exists()
}

fn folder(paths: &Paths) -> PathBuf {
    paths.state.join("snapshots")
}

/// A snapshot's folder goes only once its entry is on disk. One that cannot be read stays where it is.
pub fn import(store: &Store) -> Result<()> {
    for snapshot in files::children(&folder(&store.paths)) {
        let Some(manifest) = files::read_json::<Manifest>(&snapshot.join("manifest.json")) else { continue };
        let copy = |index: usize| snapshot.join(index.to_string());
        if manifest
            .entries
            .iter()
            .enumerate()
            .all(|(index, kept)| kept.link.is_some() || copy(index).is_file())
        {
            import_one(store, &manifest, copy)
                .with_context(|| format!("cannot import {}", snapshot.display()))?;
            let _ = fs::remove_dir_all(&snapshot);
        }
    }
    let _ = fs::remove_dir(folder(&store.paths));
    Ok(())
}

fn import_one(store: &Store, manifest: &Manifest, copy: impl Fn(usize) -> PathBuf) -> Result<()> {
    let paths = || manifest.entries.iter().map(|kept| &*kept.path);
    let mut folders =
        paths().chain(manifest.tips.iter().map(|tip| &*tip.repository)).flat_map(Path::ancestors);
    let is_project =
        |folder: &&Path| folder.file_name().and_then(|name| name.to_str()) == manifest.project.as_deref();
    let record = Record {
        id: manifest.id.clone(),
        at: manifest.created_at,
        project: folders.find(is_project).unwrap_or(Path::new("/")).into(),
        call: manifest.title.clone(),
        stranded: manifest.tips.clone(),
        ..Record::default()
    };
    let areas: Vec<Area> = paths().map(|path| Area::new(path, Extent::Itself)).collect();
    areas::checkpoint(store, &record.project, &areas, Urgency::Background, &|_| None)?;
    store.write(|| {
        if store.entry(&record.id)?.is_some() {
            return Ok(());
        }
        let add = |path: &Path, before, after| {
            store.link(&record, store.add_change(path, before, after)?, Claim::Sole)
        };
        // With no change to stand for it, a snapshot of branches alone would have no entry.
        store.pin(&record, &record.project)?;
        for folder in manifest.folders.iter().filter(|folder| !folder.path.exists()) {
            add(
                &folder.path,
                Some(Metadata { size: 0, mode: folder.mode, modified: (0, 0) }.node(Kind::Folder)),
                None,
            )?;
        }
        for (index, kept) in manifest.entries.iter().enumerate() {
            let now = store.node(&kept.path)?;
            let (kind, content) = match &kept.link {
                _ if kept.spare && now.is_some() => continue,
                Some(link) => (Kind::Link, store.put_bytes(link.as_os_str().as_bytes())?),
                None => (Kind::File, store.put(File::open(copy(index))?)??),
            };
            let before = Node { content: Some(content), ..kept.before.node(kind) };
            add(&kept.path, Some(before), after(store, manifest, kept, now)?)?;
            if !kept.spare {
                store.mark_lost(&record.id, &kept.path)?;
            }
        }
        store.mark_precious(&record.id)
    })
}

/// What the call left at the path. A snapshot has only its metadata, so that is what is there now if that
/// still fits, or else what a discard would have left: the version in the last commit before the call.
fn after(store: &Store, manifest: &Manifest, kept: &Kept, now: Option<Node>) -> Result<Option<Node>> {
    let Some(now) = now.filter(|_| kept.after.is_some() || !manifest.ran) else { return Ok(None) };
    if kept
        .after
        .as_ref()
        .map(|after| after.node(now.kind))
        .is_some_and(|after| (after.size, after.modified) == (now.size, now.modified))
    {
        return Ok(Some(now));
    }
    let committed = || {
        let root = Repository::containing(&kept.path)?.root;
        let git = Git::new(&root, store.deadline);
        let commit = git
            .text(&["rev-list", "-1", &format!("--min-age={}", manifest.created_at.as_second()), "HEAD"])
            .ok()?;
        revisions::file(&kept.path, &commit, store.deadline)
    };
    let Some(bytes) = committed() else { return Ok(None) };
    Ok(Some(Node { content: Some(store.put_bytes(&bytes)?), size: bytes.len() as u64, ..now }))
}
