//! What a file tool would change, as one diff for each file.
//!
//! The changes are applied to the file as it is now, so the diff has the real lines and their numbers.
//! An edit that cannot be placed is shown as the call gives it, with no numbers.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::model::text::unified_diff;
use crate::model::{Change, Diff, Edit, Hunk, Secrets, text};
use crate::state::files;

const MAX_DIFF_LENGTH: usize = 200_000;

/// The old text is no part of the call, so showing it must not give away a secret.
pub(super) fn of(changes: &[Change], cwd: Option<&Path>, secrets: &Secrets) -> Vec<Diff> {
    let diff = |changes: &[Change]| {
        let path: PathBuf = cwd.unwrap_or(Path::new("/")).join(changes[0].path());
        let diff = of_file(changes, files::read_text(&path).ok().map(Option::unwrap_or_default));
        Diff {
            path: path.display().to_string(),
            diff: text::clip(&secrets.mask(&diff), MAX_DIFF_LENGTH).into_owned(),
        }
    };
    let is_edit = |change: &Change| matches!(change, Change::Edit { .. });
    changes.chunk_by(|one, next| one.path() == next.path() && is_edit(next)).map(diff).collect()
}

/// `current` is `None` for a file that is not text.
fn of_file(changes: &[Change], current: Option<String>) -> String {
    let applied = current.as_ref().and_then(|current| {
        let after = changes.iter().try_fold(current.clone(), |text, change| change.applied_to(&text))?;
        Some(unified_diff(current, &after))
    });
    let as_given = |change: &Change| match change {
        Change::Move { to, .. } => format!("moved to {}\n", to.display()),
        Change::Edit { edit, .. } => of_edit(edit, current.as_deref().unwrap_or_default()),
        Change::Write { content, .. } if current.is_some() => unnumbered("", content),
        Change::Write { content, .. } => {
            format!("replaces a file that is not text\n{}", unified_diff("", content))
        }
        Change::Delete { .. } => "deletes a file that is not text\n".to_owned(),
    };
    let is_move = matches!(changes, [Change::Move { .. }, ..]);
    applied.filter(|_| !is_move).unwrap_or_else(|| changes.iter().map(as_given).collect())
}

fn of_edit(edit: &Edit, current: &str) -> String {
    let joined = |lines: &[String]| lines.iter().flat_map(|line| [line, "\n"]).collect::<String>();
    match edit {
        Edit::Text { old, new, .. } => unnumbered(old, new),
        Edit::Hunks(hunks) => {
            hunks.iter().map(|Hunk { old, new, .. }| unnumbered(&joined(old), &joined(new))).collect()
        }
        Edit::Cell { id, source } => {
            unnumbered(&id.as_ref().and_then(|id| cell_source(current, id)).unwrap_or_default(), source)
        }
    }
}

fn cell_source(notebook: &str, id: &str) -> Option<String> {
    let notebook: Value = serde_json::from_str(notebook).ok()?;
    let cells = notebook["cells"].as_array()?;
    // A cell with no id of its own is named by its place.
    let by_place = || cells.get(id.strip_prefix("cell-")?.parse::<usize>().ok()?);
    match &cells.iter().find(|cell| cell["id"] == id).or_else(by_place)?["source"] {
        Value::Array(lines) => Some(lines.iter().filter_map(Value::as_str).collect()),
        source => source.as_str().map(str::to_owned),
    }
}

/// A diff of two excerpts, whose line numbers would not be the file's.
fn unnumbered(old: &str, new: &str) -> String {
    let diff = unified_diff(old, new);
    diff.split_inclusive('\n').map(|line| if line.starts_with("@@") { "@@\n" } else { line }).collect()
}
