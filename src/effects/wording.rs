//! Puts a loss into words that can be taken in at a glance.

use std::fs;
use std::path::{Path, PathBuf};

use super::loss::{Kind, Loss};
use super::survey::Survey;
use crate::model::text::{clip, count};
use crate::model::units::show_size;
use crate::model::{EffectId, Secrets};

const MAX_TARGET: usize = 100;

impl Survey<'_> {
    /// Reports `loss`, if it is any. `paths` are what the command was aimed at.
    pub fn report_loss(&mut self, id: EffectId, verb: &str, paths: &[PathBuf], loss: Loss) {
        if loss.is_empty() {
            return;
        }
        // Only the arguments that lose something, so that `rm -r dist notes` is the same as `rm -r notes`.
        let has_files = |path: &PathBuf| {
            loss.files.range(path.clone()..).next().is_some_and(|(file, _)| file.starts_with(path))
        };
        let mut aimed: Vec<_> =
            paths.iter().filter(|path| has_files(path) || !loss.history.is_empty()).collect();
        aimed.sort();
        let canonical = aimed.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join("\n");

        let lost: Vec<&PathBuf> = loss.files.keys().chain(&loss.history).collect();
        let lost = if lost.is_empty() { paths.iter().collect() } else { lost };
        let names = self.known.show(&self.some_paths(&lost));
        let place = self.place_of(&lost, &aimed);
        let what = match (loss.files.values().collect::<Vec<_>>().as_slice(), loss.history.is_empty()) {
            ([] | [Kind::Unversioned], true) => names.clone(),
            ([], false) => format!("git history in {names}"),
            ([Kind::Changed], true) => format!("{names} with its uncommitted changes"),
            ([_], true) => format!("{} {names}", noun(&loss)),
            (_, history) => {
                let over = if loss.more { "over " } else { "" };
                let files = format!("{over}{} in {place}", count(loss.files.len(), noun(&loss)));
                if history { files } else { format!("git history and {files}") }
            }
        };
        let bytes =
            loss.files.keys().filter_map(|file| fs::symlink_metadata(file).ok()).map(|file| file.len()).sum();
        let detail = match &loss.doubt {
            Some(doubt) => doubt.clone(),
            None if loss.files.is_empty() => {
                "commits and stashes that were never pushed exist only there".into()
            }
            None if lost.len() == 1 => format!("{} that git cannot restore", show_size(bytes)),
            None => format!("{} that git cannot restore: {names}", show_size(bytes)),
        };
        let target = if lost.len() > 1 && place.ends_with('/') { place } else { names };
        let effect = self.report(id, verb, &target, &detail);
        (effect.title, effect.target) = (format!("{verb} {what}"), target);
        effect.canonical = Some(canonical).filter(|canonical| !canonical.is_empty() && loss.doubt.is_none());
        effect.loses_more = loss.more || loss.doubt.is_some();
        effect.loses = loss.files.into_keys().chain(loss.history).collect();
    }

    /// One short line. It is masked before it is cut, as half a secret would not be recognised later.
    pub fn shorten(&self, text: &str) -> String {
        let line = self.known.show(text.trim()).replace(char::is_whitespace, " ");
        if line.len() <= MAX_TARGET {
            line
        } else {
            clip(&self.places.secrets().mask(&line), MAX_TARGET).into_owned()
        }
    }

    fn some_paths(&self, paths: &[&PathBuf]) -> String {
        let shown: Vec<_> = paths.iter().take(3).map(|path| self.places.show(path)).collect();
        and_more(&shown.join(", "), paths.len())
    }

    /// The narrowest way to say where the `lost` files are.
    fn place_of(&self, lost: &[&PathBuf], aimed: &[&PathBuf]) -> String {
        let mut folders = lost.first().into_iter().flat_map(|path| path.ancestors().skip(1));
        let common =
            folders.find(|folder| lost.iter().all(|path| path.starts_with(folder))).unwrap_or(Path::new("/"));
        let folder = |path: &Path| format!("{}/", self.places.show(path).trim_end_matches('/'));
        match aimed {
            [_, _] | [_, _, _] if aimed.iter().all(|path| path.is_dir()) => {
                aimed.iter().map(|path| folder(path)).collect::<Vec<_>>().join(", ")
            }
            _ if Some(common) == self.places.context.project.as_deref() => "the project".to_owned(),
            _ => folder(common),
        }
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

/// For a URL or an argument that may have a password in it.
pub fn masked(text: &str) -> String {
    Secrets::default().mask(text)
}

/// "a, b, c and 2 more".
pub fn some_of(names: &[impl AsRef<str>]) -> String {
    and_more(&names.iter().take(3).map(AsRef::as_ref).collect::<Vec<_>>().join(", "), names.len())
}

fn and_more(first_three: &str, total: usize) -> String {
    match total.saturating_sub(3) {
        0 => first_three.to_owned(),
        more => format!("{first_three} and {more} more"),
    }
}
