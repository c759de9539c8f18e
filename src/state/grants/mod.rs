//! `grants.json`. Writers take a lock and replace the file whole, so readers need none.
//!
//! On a machine that has joined a hub, the file also has the grants that came from there, and the changes that have yet
//! to go there. `following` exchanges them.

pub mod following;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use jiff::Timestamp;
use memchr::memmem;
use serde::Deserialize;

use super::files;
use super::paths::Paths;
use crate::model::{Grant, GrantContext, Scope, Subject, text};

const VERSION: u32 = 1;
const LOCK_TIMEOUT: Duration = Duration::from_secs(2);
/// Up to this size, parsing the file costs too little to be worth avoiding.
const SMALL: usize = 8 << 10;

#[derive(Default, Deserialize)]
struct GrantsFile {
    version: u32,
    grants: Vec<Grant>,
    /// The ids of the revoked grants that the hub may still have.
    #[serde(default)]
    revoked: Vec<String>,
}

impl GrantsFile {
    /// Granting something again never shortens it. An approval may yet be taken back, so it changes no
    /// older grant, where a grant that is added by hand takes the older one over.
    fn insert(&mut self, new: Grant) -> Grant {
        let by_hand = new.request.is_none();
        // One that follows cannot rest on an older one, which another machine may have revoked just now.
        if new.remote.is_some() {
            self.remove(|old| by_hand && old.repeats(&new) && new.outlasts(old));
            return self.grants.push_mut(new).clone();
        }
        match self.grants.iter_mut().find(|old| old.repeats(&new) && (by_hand || old.outlasts(&new))) {
            Some(old) => {
                if !old.outlasts(&new) {
                    old.expires_at = new.expires_at;
                }
                old.request.take_if(|_| by_hand);
                old.clone()
            }
            None => self.grants.push_mut(new).clone(),
        }
    }

    fn remove(&mut self, is_due: impl Fn(&Grant) -> bool) {
        let removed = self.grants.extract_if(.., |grant| is_due(grant));
        self.revoked.extend(removed.filter(|grant| grant.remote.is_some()).map(|grant| grant.id));
    }

    /// One grant a line keeps the file both small and easy to edit.
    fn to_text(&self) -> serde_json::Result<String> {
        let lines: Vec<String> = self.grants.iter().map(serde_json::to_string).collect::<Result<_, _>>()?;
        let revoked = match self.revoked.as_slice() {
            [] => String::new(),
            ids => format!(", \"revoked\": {}", serde_json::to_string(ids)?),
        };
        Ok(format!("{{\"version\": {VERSION}, \"grants\": [\n{}\n]{revoked}}}\n", lines.join(",\n")))
    }
}

fn path(paths: &Paths) -> PathBuf {
    paths.state.join("grants.json")
}

/// The grants that have not lapsed.
pub fn load(paths: &Paths) -> Result<Vec<Grant>> {
    Ok(read(paths)?.grants)
}

fn read(paths: &Paths) -> Result<GrantsFile> {
    let path = path(paths);
    files::read_text(&path)?.map_or(Ok(GrantsFile::default()), |text| parse(&path, &text))
}

/// As `load`, but may return none if the file mentions none of `words`, which spares a harmless
/// call the parsing of a large file.
pub fn load_mentioning(paths: &Paths, words: &[String]) -> Result<Vec<Grant>> {
    let path = path(paths);
    let Some(text) = files::read_text(&path)? else { return Ok(Vec::new()) };
    let mentions = |word: &String| {
        serde_json::to_vec(word).is_ok_and(|quoted| memmem::find(text.as_bytes(), &quoted).is_some())
    };
    if text.len() <= SMALL || words.iter().any(mentions) {
        Ok(parse(&path, &text)?.grants)
    } else {
        Ok(Vec::new())
    }
}

fn parse(path: &Path, text: &str) -> Result<GrantsFile> {
    let parsed = serde_json::from_str::<GrantsFile>(text);
    let version = match &parsed {
        Ok(file) => file.version,
        Err(_) => serde_json::from_str::<files::Versioned>(text).map_or(VERSION, |file| file.version),
    };
    files::check_version(path, version, VERSION)?;
    let mut file =
        parsed.map_err(|error| anyhow!("{} is malformed ({error}); fix or remove it", path.display()))?;
    let now = Timestamp::now();
    file.grants.retain(|grant| !grant.has_lapsed(now));
    Ok(file)
}

/// Remembers each subject, and returns the grants that now stand for them. `request` is the one whose
/// approval this is, if any.
pub fn add(
    paths: &Paths,
    subjects: &[Subject],
    scope: Scope,
    place: &GrantContext,
    lasts: Option<Duration>,
    request: Option<&str>,
) -> Result<Vec<Grant>> {
    let now = Timestamp::now();
    let expires_at = lasts.map(|lasts| now.checked_add(lasts)).transpose()?;
    update(paths, |file| {
        let grant = |subject| {
            let new = Grant::new(super::new_id()?, subject, scope, place, now)?;
            Ok(file.insert(Grant { expires_at, request: request.map(str::to_owned), ..new }))
        };
        subjects.iter().map(grant).collect()
    })
}

/// Removes the grant with this id or prefix. The inner error says why there is none.
pub fn revoke(paths: &Paths, id: &str) -> Result<Result<Grant, String>> {
    update(paths, |file| {
        let found = text::by_prefix(file.grants.iter().cloned(), |grant| &grant.id, id, "grant");
        Ok(found.inspect(|found| file.remove(|grant| grant.goes_with(found))))
    })
}

/// Removes the grants that the approval of this request made.
pub fn take_back(paths: &Paths, request: &str) -> Result<()> {
    remove(paths, request, |grant| grant.request.as_deref() == Some(request))
}

/// Clears away the grants of a session for which `ended` holds.
pub fn clear(paths: &Paths, session: &str, ended: impl Fn(&Grant) -> bool) -> Result<()> {
    remove(paths, session, |grant| grant.session.as_deref() == Some(session) && ended(grant))
}

/// Each grant to be removed has `word` in it. Mostly there is none, and then nothing is locked or written.
fn remove(paths: &Paths, word: &str, is_due: impl Fn(&Grant) -> bool) -> Result<()> {
    if load_mentioning(paths, &[word.to_owned()])?.iter().any(&is_due) {
        update(paths, |file| {
            file.remove(is_due);
            Ok(())
        })?;
    }
    Ok(())
}

/// Takes lapsed grants out of the file, if there is one.
pub fn sweep(paths: &Paths) -> Result<()> {
    if path(paths).exists() { update(paths, |_| Ok(())) } else { Ok(()) }
}

/// Returns once no other process is changing the grants, for a caller that must not wait long later.
pub fn wait_for_writers(paths: &Paths) -> Result<()> {
    locked(paths, || Ok(()))
}

pub(super) fn locked<T>(paths: &Paths, work: impl FnOnce() -> Result<T>) -> Result<T> {
    files::locked(&paths.state.join("grants.lock"), LOCK_TIMEOUT, work)
}

fn update<T>(paths: &Paths, change: impl FnOnce(&mut GrantsFile) -> Result<T>) -> Result<T> {
    locked(paths, || {
        let path = path(paths);
        let before = files::read_text(&path)?;
        let mut file = before.as_ref().map_or(Ok(GrantsFile::default()), |text| parse(&path, text))?;
        let result = change(&mut file)?;
        let after = file.to_text().context("cannot store a grant")?;
        if before.map_or(!file.grants.is_empty(), |before| before != after) {
            files::replace(&path, after.as_bytes(), 0o600)?;
        }
        Ok(result)
    })
}
