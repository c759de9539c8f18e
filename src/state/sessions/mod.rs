//! `sessions/`: one small record for each session of a host, which its hooks and the daemon share.
//!
//! A [`Session`] says what its agent is doing, and has a [`Mailbox`] with what a person has told it. Every change
//! goes through [`update`], under one lock. That also keeps two more files in step with the record:
//!
//! - `sessions/ID.due` exists while the session's next call has something to do with the record. So an ordinary
//!   call costs one `stat`.
//! - `wake/ID` is written when a message waits for an idle agent. Claude Code watches it, and then runs our hook.
//!
//! [`Mailbox`]: mailbox::Mailbox

mod mailbox;
mod session;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;

pub use self::mailbox::Letter;
pub use self::session::{Activity, End, OpenDialog, Session};
use super::paths::Paths;
use super::{files, notes};
use crate::model::{Wake, text, units};

const LOCK_TIMEOUT: Duration = Duration::from_secs(3);
/// How long the record of an ended session is kept. Any other goes `notes::KEPT` after its last change.
const KEPT_AFTER_END: Duration = Duration::from_hours(24);

fn folder(paths: &Paths) -> PathBuf {
    paths.state.join("sessions")
}

fn record(paths: &Paths, id: &str) -> PathBuf {
    folder(paths).join(text::sha256(id))
}

fn wake_file_of(paths: &Paths, record: &Path) -> PathBuf {
    paths.state.join("wake").join(record.file_name().unwrap_or_default())
}

/// The file whose change wakes the session. Its folder is made, as a watch needs that.
pub fn wake_file(paths: &Paths, id: &str) -> Result<PathBuf> {
    let file = wake_file_of(paths, &record(paths, id));
    files::append(&file).map(|_| file)
}

/// Whether a call of this session must look at its record.
pub fn is_due(paths: &Paths, id: &str) -> bool {
    record(paths, id).with_extension("due").exists()
}

pub fn exists(paths: &Paths, id: &str) -> bool {
    record(paths, id).exists()
}

pub fn any(paths: &Paths) -> bool {
    files::children(&folder(paths)).next().is_some()
}

pub fn read(paths: &Paths, id: &str) -> Session {
    let session = files::read_json(&record(paths, id)).unwrap_or_default();
    Session { id: id.to_owned(), ..session }
}

/// Changes the record, making it if there is none. Nothing is written if nothing changes.
pub fn update<T>(paths: &Paths, id: &str, change: impl FnOnce(&mut Session) -> T) -> Result<T> {
    files::locked(&paths.state.join("sessions.lock"), LOCK_TIMEOUT, || {
        let (path, before) = (record(paths, id), read(paths, id));
        let mut session = before.clone();
        let result = change(&mut session);
        if session == before {
            return Ok(result);
        }
        // In this order a crash can leave a needless marker, but no message without one.
        if session.is_due() {
            files::append(&path.with_extension("due"))?;
        }
        files::write_json(&path, &session)?;
        if !session.is_due() {
            let _ = fs::remove_file(path.with_extension("due"));
        }
        wake_if_needed(paths, &session)?;
        Ok(result)
    })
}

/// Has the host run our hook, if it watches a file and a message is waiting.
pub fn wake_if_needed(paths: &Paths, session: &Session) -> Result<()> {
    if session.wake == Wake::WatchedFile && session.needs_waking() {
        let file = wake_file(paths, &session.id)?;
        fs::write(&file, Timestamp::now().to_string())
            .with_context(|| format!("cannot write {}", file.display()))?;
    }
    Ok(())
}

/// Every session that is still kept. On the way, this ends those whose process is gone, and removes old records.
pub fn all(paths: &Paths) -> Vec<Session> {
    let now = Timestamp::now();
    let current = |path: PathBuf| {
        let session = files::read_json::<Session>(&path).unwrap_or_default();
        let is_old = session.end.is_some_and(|end| units::between(end.at, now) > KEPT_AFTER_END);
        if is_old || files::is_older(&path, notes::KEPT) {
            for file in [wake_file_of(paths, &path), path.with_extension("due"), path] {
                let _ = fs::remove_file(file);
            }
            return None;
        }
        if session.id.is_empty() || !session.is_gone(now) {
            return Some(session).filter(|session| !session.id.is_empty());
        }
        let end = |session: &mut Session| {
            // It may have been resumed meanwhile.
            if session.is_gone(now) {
                session.end(End { at: now, is_orderly: false });
            }
            session.clone()
        };
        // On a full disk it is shown as ended all the same.
        Some(update(paths, &session.id, end).unwrap_or_else(|_| end(&mut session.clone())))
    };
    let is_record =
        |path: &PathBuf| path.file_name().is_some_and(|name| !name.as_encoded_bytes().contains(&b'.'));
    files::children(&folder(paths)).filter(is_record).filter_map(current).collect()
}
