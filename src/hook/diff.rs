//! What a file tool would change, as diffs for people to read.

use std::path::Path;

use crate::model::text::unified_diff;
use crate::model::{Change, Diff, Request, Secrets, text};
use crate::state::files;

const LONGEST_DIFF: usize = 200_000;

/// The old text is no part of the call, so showing it must not give away a secret.
pub(super) fn of(changes: &[Change], request: &Request, secrets: &Secrets) -> Vec<Diff> {
    let diff = |change: &Change| {
        let path = request.cwd.as_deref().unwrap_or(Path::new("/")).join(change.path());
        let current = files::read_text(&path).map(Option::unwrap_or_default);
        let diff = match (change, current) {
            (Change::Move { to, .. }, _) => format!("moved to {}\n", to.display()),
            (Change::Edit { old, new, .. }, Ok(current))
                if !old.is_empty() && current.matches(old).count() == 1 =>
            {
                unified_diff(&current, &current.replacen(old, new, 1))
            }
            (Change::Edit { old, new, .. }, _) => unified_diff(old, new),
            (Change::Write { content, .. }, Ok(current)) => unified_diff(&current, content),
            (Change::Write { content, .. }, Err(_)) => {
                format!("replaces a file that is not text\n{}", unified_diff("", content))
            }
            (Change::Delete { .. }, Ok(current)) => unified_diff(&current, ""),
            (Change::Delete { .. }, Err(_)) => "deletes a file that is not text\n".to_owned(),
        };
        Diff {
            path: path.display().to_string(),
            diff: text::clip(&secrets.mask(&diff), LONGEST_DIFF).into_owned(),
        }
    };
    changes.iter().map(diff).collect()
}
