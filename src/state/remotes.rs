//! `remotes.json`: on a machine that has joined a hub, the remote that each project has its grants by.
//!
//! An agent can change `origin` with one harmless-looking command, and would then have another project's grants. So a
//! project's remote is pinned when it is first seen, and counts only while `origin` still agrees. Only a person can
//! pin it again. The pins are also what the daemon asks the hub for.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::instance::Instance;
use super::paths::Paths;
use super::{env_files, files, grants, join, project};
use crate::model::{GrantContext, Remote, Secrets, Subject};

const VERSION: u32 = 1;
/// Past this many, the pins of projects that are gone make room.
const MANY_PINS: usize = 200;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Remotes {
    version: u32,
    /// The hash of the token that the grants were last exchanged with.
    pub token: Option<String>,
    /// The hub takes the grants that are made here.
    pub takes_grants: bool,
    /// The nonce of the last daemon that has tried an exchange.
    pub daemon: Option<String>,
    /// The hash of each project's remote, by the root of its main worktree. Any other folder that an agent was started
    /// in is here with none.
    pub pins: BTreeMap<String, Option<String>>,
}

fn path(paths: &Paths) -> PathBuf {
    paths.state.join("remotes.json")
}

pub fn load(paths: &Paths) -> Result<Remotes> {
    Ok(files::read_versioned(&path(paths), VERSION)?.unwrap_or_default())
}

pub fn update(paths: &Paths, change: impl FnOnce(&mut Remotes)) -> Result<()> {
    grants::locked(paths, || {
        let before = load(paths)?;
        let mut after = before.clone();
        change(&mut after);
        if after == before {
            return Ok(());
        }
        files::replace(&path(paths), &serde_json::to_vec(&Remotes { version: VERSION, ..after })?, 0o600)
    })
}

/// What `origin` is now, pinned or not.
pub fn current(place: &GrantContext) -> Option<Remote> {
    Remote::of_config(&files::read_text(&place.repository.as_ref()?.join("config")).ok()??)
}

/// A folder has the same key before and after `git init`.
fn key(place: &GrantContext) -> Option<String> {
    let root = match &place.repository {
        Some(folder) => folder.parent().filter(|_| folder.ends_with(".git")).unwrap_or(folder),
        None => &place.project.as_ref()?.root,
    };
    Some(root.to_string_lossy().into_owned())
}

/// Pins the remote of the project that `start` is in, unless either has been seen before. Says whether the grants here
/// are then up to date, as far as the hub could be reached.
pub fn pin_if_new(paths: &Paths, start: &Path) -> Result<bool> {
    let (remotes, start) = (load(paths)?, start.canonicalize()?);
    let start_key = start.to_string_lossy().into_owned();
    if remotes.pins.contains_key(&start_key) {
        return Ok(Instance::running(paths).is_some_and(|daemon| Some(daemon.nonce) == remotes.daemon));
    }
    let place =
        project::find(&start, None, paths.home.as_deref()).map(project::grant_context).unwrap_or_default();
    update(paths, |remotes| {
        if remotes.pins.len() >= MANY_PINS {
            remotes.pins.retain(|root, _| Path::new(root).exists());
        }
        if let Some(key) = key(&place) {
            remotes.pins.entry(key).or_insert(current(&place).as_ref().map(Remote::hash));
        }
        // Or else a `git init` here or above would make it a new project.
        remotes.pins.entry(start_key).or_insert(None);
    })?;
    Ok(false)
}

/// For a person's word that this is the project's remote.
pub fn pin(paths: &Paths, place: &GrantContext, remote: &Remote) -> Result<()> {
    update(paths, |remotes| remotes.pins.extend(key(place).map(|key| (key, Some(remote.hash())))))
}

/// Whether `origin` is no longer what was pinned.
pub fn has_changed(paths: &Paths, place: &GrantContext) -> bool {
    current(place).is_some_and(|remote| pin_of(paths, place).is_some_and(|pin| pin != Some(remote.hash())))
}

fn pin_of(paths: &Paths, place: &GrantContext) -> Option<Option<String>> {
    join::has_hub(paths).then(|| load(paths).ok()?.pins.remove(&key(place)?))?
}

/// The same place with its remote, if that counts.
pub fn with_remote(paths: &Paths, place: &GrantContext) -> GrantContext {
    let is_current = |pin: &String| current(place).is_some_and(|remote| remote.hash() == *pin);
    GrantContext { remote: pin_of(paths, place).flatten().filter(is_current), ..place.clone() }
}

/// Whether project grants for these would follow their owner. One approval's do so all together or not at all, so
/// that a person can be told which. `cwd` may have env files of its own.
pub fn would_follow(paths: &Paths, place: &GrantContext, cwd: Option<&Path>, subjects: &[Subject]) -> bool {
    let (Some(project), Some(_)) = (&place.project, &place.remote) else { return false };
    let secrets = Secrets::new(cwd.into_iter().chain([&*project.root]).flat_map(env_files::values).collect());
    let may_leave = |subject: &Subject| {
        let subject = subject.relative_to(&project.root);
        subject.is_portable() && secrets.mask(&subject.to_string()) == subject.to_string()
    };
    !subjects.is_empty() && subjects.iter().all(may_leave) && load(paths).is_ok_and(|file| file.takes_grants)
}
