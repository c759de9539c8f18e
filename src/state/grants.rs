//! `grants.json`. Writers take a lock and replace the file whole, so readers need none.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use jiff::Timestamp;
use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::{Paths, files};
use crate::model::{Grant, GrantContext, Scope, Subject, text};

const VERSION: u32 = 1;
const LOCK_TIMEOUT: Duration = Duration::from_secs(2);
/// Up to this size, parsing the file costs too little to be worth avoiding.
const SMALL: usize = 8 << 10;

#[derive(Serialize, Deserialize)]
struct GrantsFile {
    version: u32,
    grants: Vec<Grant>,
}

fn path(paths: &Paths) -> PathBuf {
    paths.state.join("grants.json")
}

/// The grants that have not lapsed.
pub fn load(paths: &Paths) -> Result<Vec<Grant>> {
    let path = path(paths);
    files::read_text(&path)?.map_or(Ok(Vec::new()), |text| parse(&path, &text))
}

/// As `load`, but may return none if the file mentions none of `words`, which spares a harmless
/// call the parsing of a large file.
pub fn load_mentioning(paths: &Paths, words: &[String]) -> Result<Vec<Grant>> {
    let path = path(paths);
    let Some(text) = files::read_text(&path)? else { return Ok(Vec::new()) };
    let mentions = |word: &String| {
        serde_json::to_vec(word).is_ok_and(|quoted| memmem::find(text.as_bytes(), &quoted).is_some())
    };
    if text.len() <= SMALL || words.iter().any(mentions) { parse(&path, &text) } else { Ok(Vec::new()) }
}

fn parse(path: &Path, text: &str) -> Result<Vec<Grant>> {
    let parsed = serde_json::from_str::<GrantsFile>(text);
    let version = match &parsed {
        Ok(file) => file.version,
        Err(_) => serde_json::from_str::<files::Versioned>(text).map_or(VERSION, |file| file.version),
    };
    files::check_version(path, version, VERSION)?;
    let file =
        parsed.map_err(|error| anyhow!("{} is malformed ({error}); fix or remove it", path.display()))?;
    let now = Timestamp::now();
    Ok(file.grants.into_iter().filter(|grant| !grant.has_lapsed(now)).collect())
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
    update(paths, |grants| {
        let grant = |subject| {
            let new = Grant::new(super::new_id()?, subject, scope, place, now)?;
            Ok(insert(grants, Grant { expires_at, request: request.map(str::to_owned), ..new }))
        };
        subjects.iter().map(grant).collect()
    })
}

/// Granting something again never shortens it. An approval may yet be taken back, so it changes no
/// older grant, where a grant that is added by hand takes the older one over.
fn insert(grants: &mut Vec<Grant>, new: Grant) -> Grant {
    let by_hand = new.request.is_none();
    match grants.iter_mut().find(|old| old.repeats(&new) && (by_hand || old.outlasts(&new))) {
        Some(old) => {
            if !old.outlasts(&new) {
                old.expires_at = new.expires_at;
            }
            old.request.take_if(|_| by_hand);
            old.clone()
        }
        None => grants.push_mut(new).clone(),
    }
}

/// Removes the grant with this id or prefix. The inner error says why there is none.
pub fn revoke(paths: &Paths, id: &str) -> Result<Result<Grant, String>> {
    update(paths, |grants| {
        let found = text::by_prefix(grants.iter().cloned(), |grant| &grant.id, id, "grant");
        Ok(found.inspect(|found| grants.retain(|grant| grant.id != found.id)))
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
        update(paths, |grants| {
            grants.retain(|grant| !is_due(grant));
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

fn locked<T>(paths: &Paths, work: impl FnOnce() -> Result<T>) -> Result<T> {
    files::locked(&paths.state.join("grants.lock"), LOCK_TIMEOUT, work)
}

fn update<T>(paths: &Paths, change: impl FnOnce(&mut Vec<Grant>) -> Result<T>) -> Result<T> {
    locked(paths, || {
        let path = path(paths);
        let before = files::read_text(&path)?;
        let mut grants = before.as_ref().map_or(Ok(Vec::new()), |text| parse(&path, text))?;
        let result = change(&mut grants)?;
        let lines: Vec<String> = grants
            .iter()
            .map(serde_json::to_string)
            .collect::<Result<_, _>>()
            .context("cannot store a grant")?;
        // One grant a line keeps the file both small and easy to edit.
        let after = format!("{{\"version\": {VERSION}, \"grants\": [\n{}\n]}}\n", lines.join(",\n"));
        if before.as_ref() != Some(&after) {
            files::replace(&path, after.as_bytes(), 0o600)?;
        }
        Ok(result)
    })
}
