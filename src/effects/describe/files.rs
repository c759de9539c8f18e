//! Puts a loss of files into words that can be taken in at a glance.

use std::path::{Path, PathBuf};

use super::phrases::Describer;
use crate::effects::harm::{Doubt, Dropped, Kind, Loss};
use crate::model::text::{and_more, count};
use crate::model::units::show_size;
use crate::model::{Effect, EffectId};

/// `aimed` are the paths that the command names, each with whether it is a folder.
pub fn loss(words: &Describer, id: EffectId, verb: &str, aimed: &[(PathBuf, bool)], loss: &Loss) -> Effect {
    // Only the arguments that lose something, so that `rm -r dist notes` is the same as `rm -r notes`.
    let has_files = |path: &PathBuf| {
        loss.files.range(path.clone()..).next().is_some_and(|(file, _)| file.starts_with(path))
    };
    let mut losing: Vec<_> =
        aimed.iter().filter(|(path, _)| has_files(path) || !loss.history.is_empty()).collect();
    losing.sort();
    let canonical = losing.iter().map(|(path, _)| path.to_string_lossy()).collect::<Vec<_>>().join("\n");

    let lost: Vec<&PathBuf> = loss.files.keys().chain(&loss.history).collect();
    let lost = if lost.is_empty() { aimed.iter().map(|(path, _)| path).collect() } else { lost };
    let first: Vec<_> = lost.iter().take(3).map(|path| words.path(path)).collect();
    let names = if lost.is_empty() { "files".to_owned() } else { and_more(&first.join(", "), lost.len()) };
    let place = place_of(words, &lost, &losing);
    let what = match (loss.files.values().collect::<Vec<_>>().as_slice(), loss.history.is_empty()) {
        ([] | [Kind::Unversioned], true) => names.clone(),
        ([], false) => format!("git history in {names}"),
        ([Kind::Changed], true) => format!("{names} with its uncommitted changes"),
        ([_], true) => format!("{} {names}", noun(loss)),
        (_, keeps_history) => {
            let over = if loss.more { "over " } else { "" };
            let files = format!("{over}{} in {place}", count(loss.files.len(), noun(loss)));
            if keeps_history { files } else { format!("git history and {files}") }
        }
    };
    let detail = match &loss.doubt {
        Some(reason) => doubt(reason),
        None if loss.files.is_empty() => "commits and stashes that were never pushed exist only there".into(),
        None if lost.len() == 1 => format!("{} that git cannot restore", show_size(loss.bytes)),
        None => format!("{} that git cannot restore: {names}", show_size(loss.bytes)),
    };
    let (title, detail) = match loss.dropped {
        Some(dropped) => dropped_lines(dropped, &names),
        None => (format!("{verb} {what}"), detail),
    };
    Effect {
        title,
        target: if lost.len() > 1 && place.ends_with('/') { place } else { names },
        canonical: Some(canonical).filter(|canonical| !canonical.is_empty() && loss.doubt.is_none()),
        loses: loss.files.keys().chain(&loss.history).cloned().collect(),
        loses_more: loss.more || loss.doubt.is_some(),
        ..words.on_path(id, verb, Path::new(""), &detail)
    }
}

/// The title and the detail.
fn dropped_lines(Dropped { lines, of, has_placeholder }: Dropped, file: &str) -> (String, String) {
    let share = match of {
        1 => "the only uncommitted line".to_owned(),
        _ if lines == of => format!("all {of} uncommitted lines"),
        _ => format!("{lines} of {of} uncommitted lines"),
    };
    let detail = match has_placeholder {
        true => "a note such as \"the rest is unchanged\" would be written in their place",
        false => "git cannot restore them",
    };
    (format!("Drop {share} from {file}"), detail.to_owned())
}

pub fn doubt(doubt: &Doubt) -> String {
    match doubt {
        Doubt::Git(failure) => format!("{failure}, so what would be lost is not known"),
        Doubt::System => "it belongs to the system, and may hold more than can be seen from here".into(),
        Doubt::Unlisted => "holdpoint could not list everything there".into(),
        Doubt::TooManyChanges => "the command has too many moves and copies to check".into(),
        Doubt::Earlier(command) => format!("`{command}` runs first, and may leave uncommitted work there"),
    }
}

/// The narrowest way to say where the `lost` files are.
fn place_of(words: &Describer, lost: &[&PathBuf], aimed: &[&(PathBuf, bool)]) -> String {
    let mut folders = lost.first().into_iter().flat_map(|path| path.ancestors().skip(1));
    let common =
        folders.find(|folder| lost.iter().all(|path| path.starts_with(folder))).unwrap_or(Path::new("/"));
    let folder = |path: &Path| format!("{}/", words.path(path).trim_end_matches('/'));
    match aimed {
        [_, _] | [_, _, _] if aimed.iter().all(|(_, is_folder)| *is_folder) => {
            aimed.iter().map(|(path, _)| folder(path)).collect::<Vec<_>>().join(", ")
        }
        _ if Some(common) == words.context.project.as_deref() => "the project".to_owned(),
        _ => folder(common),
    }
}

fn noun(loss: &Loss) -> &'static str {
    let all = |wanted| loss.files.values().all(|kind| *kind == wanted);
    match loss.files.values().next() {
        Some(Kind::Changed) if all(Kind::Changed) => "modified file",
        Some(Kind::Untracked) if all(Kind::Untracked) => "untracked file",
        Some(Kind::Ignored) if all(Kind::Ignored) => "ignored file",
        _ if loss.files.values().any(|kind| *kind == Kind::Unversioned) => "file",
        _ => "uncommitted file",
    }
}
