//! Copying and moving, and what that makes of later parts.

use std::path::Path;
use std::slice;

use super::loss::TOO_TANGLED;
use super::names;
use super::survey::{Move, Survey};
use super::targets::{Look, Target};
use super::tree::Step;
use crate::model::EffectId::{FsOverwrite, FsWriteOutside};
use crate::shell::{Source, file_name, is_known, is_pattern};

/// Each later delete is checked against every move, so only so many are followed.
const MAX_MOVES: usize = 64;

/// How `cp`, `mv` and their kin treat their operands.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub removes_source: bool,
    /// A file that is in the way is replaced.
    pub replaces: bool,
    /// The destination is a folder to put the sources in. `None` leaves that to what is there.
    pub into_folder: Option<bool>,
}

impl Transfer {
    pub const COPY: Self = Self { removes_source: false, replaces: true, into_folder: None };
    pub const MOVE: Self = Self { removes_source: true, ..Self::COPY };
}

impl Survey<'_> {
    /// Copies or moves each of `sources` to `destination`.
    pub fn transfer(&mut self, sources: &[&str], destination: &str, how: Transfer) {
        if how.removes_source && destination == "/dev/null" {
            return self.delete(sources, true);
        }
        let first_effect = self.part.effects.len();
        let look = if how.removes_source { Look::At } else { Look::Through };
        let is_folder =
            self.local(destination).map(|path| path.is_dir() || self.past.folders.contains(&path));
        let into_folder = how
            .into_folder
            .unwrap_or(sources.len() > 1 || destination.ends_with('/') || is_folder == Some(true));
        let may_fail = into_folder && is_folder == Some(false);
        for word in sources {
            let carried = if how.removes_source { self.carried_by_file(word) } else { self.read(word) };
            for source in self.targets(word, look) {
                let (from, name) = match &source {
                    Target::Local { path, .. } => (Some(path.as_path()), names::of(path)),
                    _ => (None, file_name(word)),
                };
                let name = if is_pattern(word) || !is_known(word) { name } else { file_name(word) };
                let to = if into_folder { format!("{destination}/{name}") } else { destination.to_owned() };
                for target in self.write_targets(&to) {
                    if self.tree.is_late() {
                        return self.unreadable(TOO_TANGLED);
                    }
                    if let Target::Local { path, .. } = &target {
                        self.past.files.insert(path.clone(), carried.clone());
                    }
                    let replaces = how.replaces && !self.feeds_back(word, &to);
                    self.place(from, target, Transfer { replaces, ..how }, may_fail);
                }
                if how.removes_source {
                    self.vacate(source);
                }
            }
        }
        if how.removes_source {
            self.part.effects.iter_mut().skip(first_effect).for_each(|effect| effect.canonical = None);
        }
    }

    /// Puts the file or folder `from` at `target`.
    fn place(&mut self, from: Option<&Path>, target: Target, how: Transfer, may_fail: bool) {
        let (Some(from), Target::Local { path: to, .. }) = (from, &target) else {
            return self.write(target, how.replaces);
        };
        let to = to.clone();
        if from.is_dir() {
            self.past.folders.insert(to.clone());
            self.merge_folder(from, &to, how.replaces && !how.removes_source);
        } else {
            let is_same = || self.tree.contents(&to).is_some_and(|old| Some(old) == self.tree.contents(from));
            self.write(target, how.replaces && from != to && !is_same());
        }
        if !how.removes_source {
            self.past.copies.extend((!may_fail).then(|| (from.to_owned(), to)));
        } else if self.past.moves.len() < MAX_MOVES {
            self.past.moves.push(Move { from: from.to_owned(), to, may_fail });
        } else {
            self.past.unsettled = Some(self.command.text.clone());
        }
    }

    /// Copies one folder over another, which replaces the files that both have.
    pub fn merge_folder(&mut self, from: &Path, to: &Path, replaces: bool) {
        self.write_local(to, false);
        if !replaces || from == to || !to.is_dir() || self.is_disposable(to) {
            return;
        }
        let mut replaced = Vec::new();
        let complete = self.tree.walk(from, |path, kind, _| {
            let twin = to.join(path.strip_prefix(from).unwrap_or(path));
            if kind.is_file()
                && twin.is_file()
                && self.tree.contents(path).is_none_or(|new| Some(new) != self.tree.contents(&twin))
            {
                replaced.push(twin.clone());
            }
            if twin.is_dir() && !self.is_disposable(&twin) { Step::Enter } else { Step::Skip }
        });
        for path in &replaced {
            self.guard("Change", path, false);
        }
        let mut loss = self.loss(&replaced);
        if !complete {
            loss.doubt = Some("what is in both folders could not be compared in time".into());
        }
        self.excuse_own(&mut loss, &replaced);
        self.report_loss(FsOverwrite, "Overwrite", slice::from_ref(&to.to_owned()), loss);
    }

    /// Takes a file away from where others expect it.
    fn vacate(&mut self, source: Target) {
        match source {
            Target::Local { path, .. } => {
                let is_own = self.tree.is_new(&path) || self.past.written.contains(&path);
                let is_project = self.places.context.project.as_ref() == Some(&path);
                if !self.touch("Move", &path, true) && (is_project || (self.is_outside(&path) && !is_own)) {
                    self.report_path(
                        FsWriteOutside,
                        "Move",
                        &path,
                        "that changes a folder outside the project",
                    );
                }
            }
            away @ Target::Away(..) => self.write(away, false),
            Target::Unknown { .. } => {}
        }
    }

    /// Whether `source` is a file that the line has made out of `word`, so that putting it there is an edit.
    pub fn feeds_back(&self, source: &str, word: &str) -> bool {
        let Some(contents) = self.known.file(&self.site, source) else { return false };
        // In a loop over what another command lists, the file has no path yet, but the same word.
        let has_read_it = |source: &&Source| match source {
            Source::Output(command) => command
                .args()
                .iter()
                .chain(command.redirects.iter().map(|r| &r.path))
                .any(|read| read == word),
            _ => false,
        };
        match self.local(word) {
            Some(path) => self.past.reworked.contains(&path),
            None => self.known.sources(contents).iter().any(has_read_it),
        }
    }
}
