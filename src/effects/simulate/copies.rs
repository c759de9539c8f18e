//! Follows one file's contents through the overlay, to tell whether a change destroys their last copy.
//!
//! This is where the pipeline's rule lives. The places that *may* hold the contents decide whether a
//! change hits them, and only the places that *must* hold them can excuse that. So a copy, a stash, a
//! commit and a saved patch need no rule each: they are all just another place.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::change::{Change, GitChange, Scope, is_within, rebase};
use super::overlay::View;
use crate::effects::names;
use crate::effects::operation::git::Reach;
use crate::effects::truth::Truth::{self, Maybe, No, Yes};
use crate::shell::matches;
use crate::workspace::Status;

/// As far as git reads to decide whether a file is binary.
const BINARY_PROBE: u64 = 8000;

/// Contents that no commit has.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub path: &'a Path,
    /// `None` outside a repository.
    pub status: Option<Status>,
    /// It is what has been staged, and the file has changed since.
    pub only_staged: bool,
}

impl<'a> Version<'a> {
    /// The file's contents, and what is staged if that differs.
    pub fn all(path: &'a Path, status: Option<Status>) -> impl Iterator<Item = Self> {
        let has_two = matches!(status, Some(Status::Changed { staged: true, unstaged: true, .. }));
        [false, true].into_iter().take(1 + usize::from(has_two)).map(move |only_staged| Self {
            path,
            status,
            only_staged,
        })
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    File(PathBuf),
    Stash(usize, PathBuf),
    Commit(String),
    /// No place of safety: git drops what is staged without a word.
    Index(PathBuf),
    /// No copy at all. It marks a path as one that git tracks.
    Tracked(PathBuf),
}

impl Place {
    fn is_safe(&self) -> bool {
        !matches!(self, Self::Index(_) | Self::Tracked(_))
    }
}

/// What a change does to the contents in one place.
struct Fate {
    destroyed: Truth,
    /// They leave the place, for one of the new ones.
    moved: Truth,
    new: Vec<(Place, Truth)>,
}

impl Fate {
    const UNTOUCHED: Self = Self { destroyed: No, moved: No, new: Vec::new() };

    fn destroyed(destroyed: impl Into<Truth>) -> Self {
        Self { destroyed: destroyed.into(), ..Self::UNTOUCHED }
    }

    fn copied(to: impl IntoIterator<Item = Place>, copied: Truth) -> Self {
        Self { new: to.into_iter().map(|place| (place, copied)).collect(), ..Self::UNTOUCHED }
    }
}

pub struct Copies<'a> {
    view: View<'a>,
    version: Version<'a>,
    may: BTreeSet<Place>,
    must: BTreeSet<Place>,
}

impl<'a> Copies<'a> {
    /// Where `version` is before the line runs.
    fn at_start(view: View<'a>, version: Version<'a>) -> Self {
        let path = || version.path.to_owned();
        let is_staged = matches!(version.status, Some(Status::Changed { unstaged: false, .. }));
        let is_tracked = !matches!(version.status, None | Some(Status::Untracked | Status::Ignored));
        let places = [
            (!version.only_staged).then(|| Place::File(path())),
            (version.only_staged || is_staged).then(|| Place::Index(path())),
            is_tracked.then(|| Place::Tracked(path())),
        ];
        let may: BTreeSet<_> = places.into_iter().flatten().collect();
        Self { view, version, must: may.clone(), may }
    }

    /// Where `version` is by the current command.
    pub fn of(view: View<'a>, version: Version<'a>) -> Self {
        let mut copies = Self::at_start(view, version);
        for (change, certain) in view.changes() {
            copies.apply(change, certain);
        }
        copies
    }

    /// Whether `changes`, one after the other, may destroy the last copy.
    pub fn are_lost_by(mut self, changes: &[Change]) -> bool {
        // Putting a backup back loses nothing, and where there is no backup it fails.
        let is_source = |change: &Change| {
            let is_at = |place: &Place, from| matches!(place, Place::File(path) if path.starts_with(from));
            matches!(change, Change::Copy { from, .. } if self.may.iter().any(|place| is_at(place, from)))
        };
        if changes.iter().any(is_source) {
            return false;
        }
        let is_hit = changes.iter().fold(false, |is_hit, change| self.apply(change, true) | is_hit);
        is_hit && !self.must.iter().any(Place::is_safe)
    }

    /// Whether the stash has had these contents in it, whatever has become of it since.
    pub fn were_stashed(view: View<'a>, version: Version<'a>, stash: usize) -> bool {
        let mut replay = Self::at_start(view, version);
        view.changes().any(|(change, certain)| {
            replay.apply(change, certain);
            replay.must.iter().any(|place| matches!(place, Place::Stash(id, _) if *id == stash))
        })
    }

    /// Returns whether the change may destroy a copy.
    fn apply(&mut self, change: &Change, certain: bool) -> bool {
        let (mut may, mut must, mut is_hit) = (BTreeSet::new(), BTreeSet::new(), false);
        for place in &self.may {
            let Fate { destroyed, moved, new } = self.fate(change, place);
            is_hit |= destroyed != No && !matches!(place, Place::Tracked(_));
            let stays = (place.clone(), destroyed.max(moved).not());
            for (after, truth) in new.into_iter().chain([stays]) {
                must.extend((truth == Yes && self.must.contains(place)).then(|| after.clone()));
                may.extend((truth != No).then_some(after));
            }
        }
        if certain {
            (self.may, self.must) = (may, must);
        } else {
            self.may.extend(may);
            self.must.retain(|place| must.contains(place));
        }
        is_hit
    }

    fn fate(&self, change: &Change, place: &Place) -> Fate {
        match (change, place) {
            (Change::Git { root, scope, change }, _) => self.fate_in_git(root, scope, change, place),
            (Change::Delete(paths), Place::File(path)) => Fate::destroyed(is_within(path, paths)),
            (Change::Overwrite(file), Place::File(path)) => Fate::destroyed(path.starts_with(file)),
            (Change::Copy { from, to, replaced, moves }, Place::File(path)) => match rebase(path, from, to) {
                Some(copy) => Fate { moved: (*moves).into(), ..Fate::copied([Place::File(copy)], Yes) },
                None => Fate::destroyed(replaced.contains(path)),
            },
            _ => Fate::UNTOUCHED,
        }
    }

    fn fate_in_git(&self, root: &Path, scope: &Scope, change: &GitChange, place: &Place) -> Fate {
        use {GitChange as Git, Place::*};
        let is_ours =
            |path: &Path| self.view.disk.repository(path.parent().unwrap_or(path)).as_deref() == Some(root);
        match (change, place) {
            (Git::ApplyPatch { file }, File(path)) if path == file => {
                Fate::copied([File(self.version.path.to_owned())], Yes)
            }
            (Git::RevertPatch { file }, File(path)) if path == self.version.path => {
                Fate::destroyed(self.holds(&File(file.clone())))
            }
            (_, File(path) | Index(path) | Tracked(path)) if !scope.contains(path) => Fate::UNTOUCHED,
            (Git::Clean { untracked, ignored, spared, excluded }, File(path)) => {
                let is_spared =
                    spared.iter().any(|kept| path.starts_with(kept)) || is_excluded(root, path, excluded);
                let is_ignored = self.is_ignored(root, path);
                let is_wanted =
                    is_ignored.min((*ignored).into()).max(is_ignored.not().min((*untracked).into()));
                let is_tracked = if is_ours(path) { self.is_tracked(root, path) } else { No };
                Fate::destroyed(Truth::from(!is_spared).min(is_wanted).min(is_tracked.not()))
            }
            (_, File(path) | Index(path) | Tracked(path)) if !is_ours(path) => Fate::UNTOUCHED,
            (_, Commit(_) | Stash(..)) if !is_ours(self.version.path) => Fate::UNTOUCHED,

            (Git::Stage(reach), File(path)) => Fate::copied(
                [Index(path.clone()), Tracked(path.clone())],
                self.is_reached(root, path, *reach),
            ),
            (Git::Stage(_) | Git::Unstage { .. } | Git::Restore { from_index: false }, Index(_)) => {
                Fate::destroyed(Yes)
            }
            (Git::Unstage { untracks: true }, Tracked(_)) => Fate::destroyed(Yes),
            (Git::Unstage { .. } | Git::Restore { from_index: false }, Tracked(path)) => {
                Fate::destroyed(!self.is_committed(path))
            }
            (Git::Restore { .. }, File(_)) if self.version.status == Some(Status::SkipWorktree) => {
                Fate::UNTOUCHED
            }
            (Git::Restore { .. }, File(path)) => Fate::destroyed(self.is_tracked(root, path)),
            (Git::Restore { .. }, Index(path)) => Fate::copied([File(path.clone())], Yes),

            (Git::Commit { branch }, Index(_)) => Fate::copied([Commit(branch.clone())], Yes),
            (Git::CopyBranch { from, to }, Commit(on)) => {
                Fate::copied([Commit(to.clone())], (on == from).into())
            }
            (Git::Switch, File(_) | Index(_)) if self.has_commit() => {
                Fate { moved: Maybe, ..Fate::UNTOUCHED }
            }
            (Git::Rewind { branch }, Commit(on)) => Fate::destroyed(on == branch),

            (Git::Stash { stash, reach, .. }, File(path)) => {
                let taken = self.is_reached(root, path, *reach);
                Fate { moved: taken, ..Fate::copied([Stash(*stash, path.clone())], taken) }
            }
            (Git::Stash { stash, keeps_index: true, .. }, Index(path)) => {
                Fate::copied([Stash(*stash, path.clone()), File(path.clone())], Yes)
            }
            (Git::Stash { stash, .. }, Index(path)) => {
                Fate { moved: Yes, ..Fate::copied([Stash(*stash, path.clone())], Yes) }
            }
            (Git::ApplyStash { stash }, Stash(id, path)) => {
                Fate::copied([File(path.clone())], (id == stash).into())
            }
            (Git::DropStash { stash }, Stash(id, _)) => Fate::destroyed(id == stash),

            (Git::SavePatch { diff, .. }, _) if !diff.binary && self.is_binary() => Fate::UNTOUCHED,
            (Git::SavePatch { file, diff }, File(path)) if diff.unstaged => {
                let differs = if diff.staged { Yes } else { self.holds(&Index(path.clone())).not() };
                Fate::copied([File(file.clone())], differs.min(self.is_reached(root, path, Reach::Tracked)))
            }
            (Git::SavePatch { file, diff }, Index(_)) if !diff.unstaged => {
                Fate::copied([File(file.clone())], Yes)
            }
            _ => Fate::UNTOUCHED,
        }
    }

    fn holds(&self, place: &Place) -> Truth {
        if self.must.contains(place) { Yes } else { Truth::from(self.may.contains(place)).min(Maybe) }
    }

    /// Whether `git add` or `git stash` takes the file.
    fn is_reached(&self, root: &Path, path: &Path, reach: Reach) -> Truth {
        match reach {
            _ if matches!(self.version.status, Some(Status::AssumedUnchanged | Status::SkipWorktree)) => No,
            Reach::Tracked => self.is_tracked(root, path),
            Reach::Untracked => self.is_tracked(root, path).max(self.is_ignored(root, path).not()),
            Reach::Ignored => Yes,
        }
    }

    fn is_tracked(&self, root: &Path, path: &Path) -> Truth {
        let marked = self.holds(&Place::Tracked(path.to_owned()));
        if path == self.version.path {
            marked
        } else {
            marked.max(self.view.disk.tracks(root, path).map_or(Maybe, Truth::from))
        }
    }

    fn is_ignored(&self, root: &Path, path: &Path) -> Truth {
        match self.version.status {
            Some(status @ (Status::Untracked | Status::Ignored)) if path == self.version.path => {
                (status == Status::Ignored).into()
            }
            _ if self.is_tracked(root, path) == Yes => No,
            _ => self.view.disk.ignores(root, path).map_or(Maybe, Truth::from),
        }
    }

    /// Whether `HEAD` has a file at `path`.
    fn is_committed(&self, path: &Path) -> bool {
        let is_new = matches!(
            self.version.status,
            None | Some(Status::Untracked | Status::Ignored | Status::Changed { added: true, .. })
        );
        (path == self.version.path && !is_new) || self.has_commit()
    }

    /// Whether the line may have committed these contents.
    pub fn has_commit(&self) -> bool {
        self.may.iter().any(|place| matches!(place, Place::Commit(_)))
    }

    /// A NUL in either version makes a diff binary, so bytes that are no text count even without one.
    fn is_binary(&self) -> bool {
        let is_garbled =
            |start: &[u8]| String::from_utf8_lossy(start).matches('\u{FFFD}').count() * 8 > start.len();
        let start = self.view.disk.start(self.version.path, BINARY_PROBE);
        start.is_none_or(|start| start.contains(&0) || is_garbled(&start))
    }
}

/// Whether one of the patterns of `--exclude` covers `path`, which is below `top`.
pub fn is_excluded(top: &Path, path: &Path, patterns: &[String]) -> bool {
    let inside = path.strip_prefix(top).unwrap_or(path);
    let names = || inside.ancestors().flat_map(|path| [names::of(path), path.to_str().unwrap_or_default()]);
    patterns.iter().any(|pattern| names().any(|name| matches(pattern.trim_matches('/'), name)))
}
