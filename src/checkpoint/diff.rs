//! What changed during an entry, as diffs for people to read.

use std::path::PathBuf;

use anyhow::Result;

use super::node::{Change, Kind, Node};
use super::store::Store;
use super::undo;
use crate::model::record::Record;
use crate::model::{FileDiff, Secrets, text, units};
use crate::state::env_files;

const LARGEST_TEXT: u64 = 2 << 20;

/// The diffs of those `changes` that are under `paths`, or of all. Each is made only when it is asked for.
pub fn of<'a>(
    store: &'a Store,
    record: &'a Record,
    mut changes: Vec<Change>,
    paths: &[PathBuf],
) -> impl Iterator<Item = Result<FileDiff>> + use<'a> {
    // An env file may have gone with the call, so its values are taken from the checkpoint too.
    let versions =
        changes.iter().filter(|change| is_env_file(change)).flat_map(|change| [change.before, change.after]);
    let contents: Vec<_> = versions.flatten().filter_map(|node| bytes_of(store, node).ok()?).collect();
    let secrets = env_files::secrets_with(Some(&record.project), &contents);
    changes.retain(|change| paths.is_empty() || paths.iter().any(|path| undo::is_under(change, path)));
    changes.into_iter().map(move |change| {
        let diff = describe(store, &change, &secrets)?;
        Ok(FileDiff { path: change.show(record), change: change.kind(), is_lost: change.lost, diff })
    })
}

fn is_env_file(change: &Change) -> bool {
    Secrets::is_env_file(&change.path.file_name().unwrap_or_default().to_string_lossy())
}

fn describe(store: &Store, change: &Change, secrets: &Secrets) -> Result<String> {
    let Change { before, after, .. } = change;
    let modes =
        before.zip(*after).filter(|(before, after)| before.mode != after.mode && before.kind == after.kind);
    let mode = modes
        .map(|(before, after)| format!("mode {:o} became {:o}\n", before.mode, after.mode))
        .unwrap_or_default();
    let size = |node: &Option<Node>| node.map_or("nothing".to_owned(), |node| units::show_size(node.size));
    let gap = before.iter().chain(after).find_map(|node| node.gap);
    Ok(match (gap, text_of(store, *before)?.zip(text_of(store, *after)?)) {
        (Some(gap), _) => format!("{mode}not kept, as {gap}\n"),
        (None, Some((old, new))) if is_env_file(change) => {
            mode + &Secrets::without_values(&secrets.mask(&text::unified_diff(&old, &new)))
        }
        // Masked first, as a hunk may hold too little of a key to know it by.
        (None, Some((old, new))) => mode + &text::unified_diff(&secrets.mask(&old), &secrets.mask(&new)),
        (None, None) => format!("{mode}not shown as text: {} became {}\n", size(before), size(after)),
    })
}

/// Empty for nothing or a folder, and `None` for what is not text.
fn text_of(store: &Store, node: Option<Node>) -> Result<Option<String>> {
    let Some(node) = node.filter(|node| !node.is_folder()) else { return Ok(Some(String::new())) };
    let Some(bytes) = bytes_of(store, node)? else { return Ok(None) };
    let text = (!bytes.contains(&0)).then(|| String::from_utf8_lossy(&bytes));
    Ok(text.map(
        |text| if node.kind == Kind::Link { format!("a symlink to {text}\n") } else { text.into_owned() },
    ))
}

/// `None` if it was not kept, or is too large to show.
fn bytes_of(store: &Store, node: Node) -> Result<Option<Vec<u8>>> {
    let content = node.content.filter(|_| node.gap.is_none() && node.size <= LARGEST_TEXT);
    content.map(|content| store.read(content)).transpose()
}
