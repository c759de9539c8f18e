//! The lines that a call would lose: what is in the files that it destroys, and not in their last commit.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::pending_call::PendingCall;
use crate::model::{Action, Call, Effect, EffectId, LostFile, LostLines, Secrets, Verdict, text, units};
use crate::state::files;
use crate::workspace::revisions;

const MAX_FILES: usize = 10;
const MAX_LINES: usize = 60;
const MAX_LINE_LENGTH: usize = 300;
const MAX_FILE_SIZE: u64 = 512 << 10;
const GIT_TIMEOUT: Duration = Duration::from_secs(2);

/// `None` if the effects destroy no file.
pub(super) fn of(pending: &PendingCall, effects: &[Effect]) -> Option<LostLines> {
    let destroys = |effect: &&Effect| {
        matches!(effect.id, EffectId::FsDelete | EffectId::FsOverwrite | EffectId::GitDiscard)
    };
    let paths: BTreeSet<&PathBuf> =
        effects.iter().filter(destroys).flat_map(|effect| &effect.loses).collect();
    let deadline = Instant::now() + GIT_TIMEOUT;
    let files: Vec<LostFile> =
        paths.iter().take(MAX_FILES).map(|path| file(pending, path, deadline)).collect();
    (!files.is_empty()).then(|| LostLines { more_files: paths.len() - files.len(), files })
}

fn file(pending: &PendingCall, path: &Path, deadline: Instant) -> LostFile {
    let (diff, note) = match showable_text(pending, path) {
        Ok(current) => excerpt(pending.secrets(), &current, committed(path, deadline).as_deref()),
        Err(why) => (String::new(), Some(why)),
    };
    let inside = pending.judge.project.as_ref().and_then(|project| path.strip_prefix(&project.root).ok());
    LostFile { path: inside.unwrap_or(path).to_string_lossy().into_owned(), diff, note }
}

/// The file's text, or why it is not shown.
fn showable_text(pending: &PendingCall, path: &Path) -> Result<String, String> {
    let found = fs::symlink_metadata(path).map_err(|_| "cannot be read")?;
    let size = units::show_size(found.len());
    if found.is_symlink() {
        return Err("a symlink".into());
    } else if found.is_dir() {
        return Err("a folder".into());
    } else if may_hold_secrets(pending, path) {
        return Err("not shown, as it may hold secrets".into());
    } else if found.len() > MAX_FILE_SIZE {
        return Err(format!("{size}, too large to show"));
    }
    let text = files::read_text(path).ok().flatten().filter(|text| !text.contains('\0'));
    text.ok_or_else(|| format!("{size}, not shown as text"))
}

/// A file may hold secrets if holdpoint would stop the agent from reading it.
fn may_hold_secrets(pending: &PendingCall, path: &Path) -> bool {
    let read = Call {
        origin: pending.call.origin.clone(),
        action: Action::Read(vec![path.to_owned()]),
        ..Call::default()
    };
    let is_free_to_read = pending
        .judge
        .judge(&read)
        .is_ok_and(|read| read.verdict != Verdict::Deny && read.effects().is_empty());
    !is_free_to_read || Secrets::is_env_file(&path.file_name().unwrap_or_default().to_string_lossy())
}

/// The file's text in the last commit, if it is there.
fn committed(path: &Path, deadline: Instant) -> Option<String> {
    let bytes = revisions::file(path, "HEAD", deadline)?;
    files::decode(bytes).ok().filter(|text| text.len() as u64 <= MAX_FILE_SIZE)
}

/// The start of the diff from `current` to `committed`, and what to say of it.
fn excerpt(secrets: &Secrets, current: &str, committed: Option<&str>) -> (String, Option<String>) {
    // Masked first, as a hunk may hold too little of a key to know it by. git may convert line ends.
    let prepared = |text: &str| secrets.mask(&text.replace("\r\n", "\n"));
    let diff = text::unified_diff(&prepared(current), &prepared(committed.unwrap_or_default()));
    // A whole file has one hunk, whose header says nothing.
    let mut lines = diff.split_terminator('\n').skip(usize::from(committed.is_none()));
    let shown: String = lines
        .by_ref()
        .take(MAX_LINES)
        .map(|line| format!("{}\n", text::clip(line, MAX_LINE_LENGTH)))
        .collect();
    let source = match (committed, shown.is_empty()) {
        (Some(_), false) => Some("compared with the last commit"),
        (Some(_), true) => Some("no difference from the last commit can be shown"),
        (None, true) => Some("empty"),
        (None, false) => None,
    };
    let more = Some(lines.count()).filter(|more| *more > 0);
    let more = more.map(|more| format!("{} not shown", text::count(more, "more line")));
    let notes: Vec<String> = source.map(str::to_owned).into_iter().chain(more).collect();
    (shown, (!notes.is_empty()).then(|| notes.join("; ")))
}
