//! The things that can be done to a file, whichever program or tool does them.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::names;
use super::places::{self, Zone};
use super::survey::Survey;
use super::targets::{Look, Target};
use super::transfer::Transfer;
use crate::model::Change;
use crate::model::EffectId::{self, DiskWipe, FsDelete, FsOverwrite, FsPermissions, FsWipe, FsWriteOutside};
use crate::shell::{Away, Reach, Site, Source, UNKNOWN, file_name, is_gap, is_pattern};

const UNRESOLVED: &str = "which files that means is only known once the command runs";

impl Survey<'_> {
    /// Makes a change as a file tool or a patch does.
    pub fn apply(&mut self, change: &Change) {
        let path = change.path().to_string_lossy();
        match change {
            Change::Write { content, .. } => self.rewrite(&path, content),
            Change::Edit { .. } => self.edit(&path),
            Change::Move { to, .. } => self.transfer(&[&path], &to.to_string_lossy(), Transfer::MOVE),
            Change::Delete { .. } => self.delete(&[&path], false),
        }
    }

    pub fn delete(&mut self, words: &[&str], recursive: bool) {
        let mut targets = Vec::new();
        for word in words {
            // `~/*` is as good as `~`.
            let folder = word.strip_suffix('*').filter(|folder| folder.is_empty() || folder.ends_with('/'));
            let folder = folder.filter(|_| recursive).and_then(|folder| self.local(&format!("{folder}.")));
            match folder.filter(|folder| self.places.is_everything(folder)) {
                Some(path) => targets.push(Target::Local { path, named: true }),
                None => targets.extend(self.targets(word, Look::At)),
            }
            // What has been moved in is not there yet for a pattern to match.
            if is_pattern(word) && !self.past.moves.is_empty() && self.site.away.is_none() {
                let path = self.tree.resolve(Path::new(&self.site.join(word)), false);
                targets.push(Target::Local { path, named: false });
            }
        }
        self.delete_targets(targets, recursive);
    }

    pub fn delete_targets(&mut self, targets: Vec<Target>, recursive: bool) {
        let (mut paths, mut by_name) = (Vec::new(), Vec::new());
        for target in targets {
            match target {
                Target::Local { path, .. }
                    if !recursive && self.tree.kind(&path).is_some_and(|k| k.is_dir()) => {}
                Target::Local { path, .. } if self.places.is_everything(&path) => {
                    let whole = if path.parent().is_some() { "your home folder" } else { "the whole system" };
                    self.report_path(FsWipe, "Delete", &path, "everything in it").title =
                        format!("Delete {whole}");
                }
                Target::Local { path, named } => {
                    self.touch("Delete", &path, true);
                    by_name.extend(named.then(|| path.clone()));
                    paths.push(path);
                }
                Target::Away(away, path) => {
                    // On a server, `dist` is what is being served.
                    let is_output = away.reach != Reach::Machine && names::is_output(&path, false);
                    if !places::is_scratch(&path) && !names::is_generated(&path) && !is_output {
                        self.report_away(FsDelete, "Delete", away, &path);
                    }
                }
                Target::Unknown { text, within } => self.report_unknown(FsDelete, "Delete", &text, within),
            }
        }
        self.past.copies.retain(|_, copy| !paths.iter().any(|path| copy.starts_with(path)));
        let mut loss = self.loss(&paths);
        let is_harmless = loss.is_empty();
        self.excuse_own(&mut loss, &by_name);
        self.report_loss(FsDelete, "Delete", &paths, loss);
        // Another repository's files can be restored, but they are not the agent's to remove.
        let is_foreign =
            |path: &&PathBuf| self.is_outside(path) && !self.is_disposable(path) && path.is_file();
        if let Some(path) = paths.iter().filter(|_| is_harmless).find(is_foreign) {
            self.report_path(FsWriteOutside, "Delete", path, "it is outside the project");
        }
    }

    /// Replaces a file's contents with something that owes nothing to them.
    pub fn overwrite(&mut self, word: &str) {
        for target in self.write_targets(word) {
            self.write(target, true);
        }
    }

    /// Appends to a file, or changes it in place.
    pub fn edit(&mut self, word: &str) {
        for target in self.write_targets(word) {
            self.write(target, false);
        }
    }

    /// Writing a source file afresh is how agents edit. Data, secrets and emptying a file are not.
    pub fn rewrite(&mut self, word: &str, content: &str) {
        let replaces =
            content.trim().is_empty() || names::is_data(file_name(word)) || names::is_secret(Path::new(word));
        for target in self.write_targets(word) {
            self.write(target, replaces);
        }
    }

    /// Fills a file from a here-document. The write tool may do that to any source file, since its host
    /// has had the agent read the file. Here, the sign of that is a change in this session.
    pub fn dictate(&mut self, word: &str, content: &str) {
        let is_in_hand = |path: &PathBuf| self.tree.is_touched(path) && !self.is_disposable(path);
        let Some(path) = self.local(word).filter(is_in_hand) else { return self.overwrite(word) };
        self.part.removes_own.push(path);
        self.rewrite(word, content);
    }

    /// Makes a folder or an empty file, which loses nothing wherever it is.
    pub fn create(&mut self, word: &str, folder: bool) {
        for target in self.targets(word, Look::Glance) {
            let Target::Local { path, .. } = target else { continue };
            if folder {
                self.past.folders.extend(path.ancestors().take(64).map(Path::to_owned));
            }
            if folder && !self.places.is_state(&path) {
                self.part.writes.push(path);
            } else {
                self.touch("Create", &path, false);
            }
        }
    }

    pub fn write_targets(&mut self, word: &str) -> Vec<Target> {
        if places::is_stream(Path::new(word)) && !word.contains("..") {
            return Vec::new();
        }
        // Settings are often symlinks into a folder of dotfiles, where nothing marks them as settings.
        let link = self.tree.resolve(Path::new(&self.site.join(word)), false);
        if self.site.away.is_none() && link.is_symlink() {
            self.guard("Change", &link, false);
        }
        self.targets(word, Look::Through)
    }

    pub fn write(&mut self, target: Target, replaces: bool) {
        match target {
            Target::Local { path, .. } => self.write_local(&path, replaces),
            Target::Away(away, path) if places::is_disk(&path) => {
                self.report_away(DiskWipe, "Overwrite", away, &path)
            }
            Target::Away(away, path) => {
                let harmless =
                    places::is_scratch(&path) || places::is_stream(&path) || names::is_generated(&path);
                if away.reach == Reach::Machine && !harmless {
                    self.report_away(FsWriteOutside, "Write to", away, &path);
                } else if replaces && names::is_data(names::of(&path)) && !harmless {
                    self.report_away(FsOverwrite, "Overwrite", away, &path);
                }
            }
            Target::Unknown { within: Some(folder), text } if self.is_outside(&folder) => {
                self.report_unknown(FsWriteOutside, "Write to", &text, None);
            }
            Target::Unknown { text, within } if replaces && !self.is_new_name(&text) => {
                self.report_unknown(FsOverwrite, "Overwrite", &text, within);
            }
            Target::Unknown { .. } => {}
        }
    }

    /// Whether a path is put together from others, as `${file%.txt}.md` is, and so is likely to be new.
    fn is_new_name(&self, text: &str) -> bool {
        let sources = self.known.sources(text);
        let from_outside = sources.iter().any(|source| matches!(source, Source::Variable(_)));
        let is_bare =
            file_name(text).chars().count() == 1 && !sources.iter().any(|s| matches!(s, Source::Derived(_)));
        (!from_outside && !is_bare) || names::is_generated(Path::new(file_name(text)))
    }

    pub fn write_local(&mut self, path: &Path, replaces: bool) {
        if places::is_disk(path) {
            self.report_path(DiskWipe, "Overwrite", path, "every file on that disk");
        }
        if places::is_disk(path) || places::is_stream(path) {
            return;
        }
        let guarded = self.touch("Change", path, false);
        let fresh = self.past.written.insert(path.to_owned());
        let paths = [path.to_owned()];
        let is_there =
            || !self.past.moves.is_empty() || self.tree.kind(path).is_some_and(|kind| kind.is_file());
        let is_absent = || {
            self.command
                .only_without
                .as_ref()
                .and_then(|word| self.local(word))
                .is_some_and(|absent| absent == path)
        };
        if replaces && !self.past.copies.contains_key(path) && is_there() && !is_absent() {
            let mut loss = self.loss(&paths);
            self.excuse_own(&mut loss, &paths);
            self.report_loss(FsOverwrite, "Overwrite", &paths, loss);
        }
        if fresh && !guarded && self.is_outside(path) {
            let verb = if self.tree.kind(path).is_some() { "Change" } else { "Create" };
            let kept = path.is_file().then(|| path.to_owned());
            self.report_path(FsWriteOutside, verb, path, "it is outside the project").loses.extend(kept);
        }
    }

    /// Changes a mode or an owner. `drastic` is for a change that locks the user out or lets everyone in.
    pub fn permit(&mut self, word: &str, recursive: bool, drastic: bool) {
        const VERB: &str = "Change permissions of";
        for target in self.targets(word, Look::Through) {
            match target {
                Target::Local { path, .. } => {
                    let guarded = self.touch(VERB, &path, recursive && drastic);
                    let is_own = self.tree.is_new(&path) || self.past.written.contains(&path);
                    let matters = match self.places.zone_of_all(&path) {
                        Zone::Outside => !is_own || drastic,
                        Zone::Project => {
                            recursive && drastic && !names::is_output(self.places.relative(&path), false)
                        }
                        Zone::Scratch => false,
                    };
                    if matters && !guarded {
                        let reach =
                            if recursive { "it and everything in it" } else { "a file outside the project" };
                        self.report_path(
                            FsPermissions,
                            VERB,
                            &path,
                            &format!("{reach}; the old ones are not kept"),
                        );
                    }
                }
                Target::Away(away, path)
                    if away.reach == Reach::Machine && recursive && !places::is_scratch(&path) =>
                {
                    self.report_away(FsPermissions, VERB, away, &path);
                }
                Target::Unknown { text, within } if recursive => {
                    self.report_unknown(FsPermissions, VERB, &text, within)
                }
                _ => {}
            }
        }
    }

    /// `chmod +x`, which takes nothing from anyone.
    pub fn make_runnable(&mut self, word: &str) {
        for target in self.targets(word, Look::Through) {
            if let Target::Local { path, .. } = target {
                self.touch("Change permissions of", &path, false);
            }
        }
    }

    /// Records a change to `path`, and returns whether it is one to the gate.
    pub fn touch(&mut self, verb: &str, path: &Path, below: bool) -> bool {
        self.part.writes.push(path.to_owned());
        self.guard(verb, path, below)
    }

    pub fn guard(&mut self, verb: &str, path: &Path, below: bool) -> bool {
        let Some((id, why)) = self.places.guarded(path, below) else { return false };
        let kept = path.is_file().then(|| path.to_owned());
        self.report_path(id, verb, path, why).loses.extend(kept);
        true
    }

    pub fn is_outside(&self, path: &Path) -> bool {
        self.places.zone(path) == Zone::Outside
            && !self.past.worktrees.iter().any(|top| path.starts_with(top))
    }

    fn report_away(&mut self, id: EffectId, verb: &str, away: Rc<Away>, path: &Path) {
        let path = path.to_string_lossy();
        self.at(Site { folder: String::new(), away: Some(away) }, |survey| {
            survey.report(id, verb, path.trim_start_matches("~/"), "what is there cannot be seen from here");
        });
    }

    fn report_unknown(&mut self, id: EffectId, verb: &str, text: &str, within: Option<PathBuf>) {
        let name = file_name(text);
        let is_safe = |folder: PathBuf| match self.places.zone(&folder) {
            // `/tmp/$x` may be a project that lives there, and `/tmp/run-$x` hardly.
            Zone::Scratch => self.is_disposable(&folder) || id != FsDelete || !name.starts_with(is_gap),
            Zone::Project => self.loss(&[folder]).is_empty(),
            Zone::Outside => false,
        };
        if text.chars().all(|c| c == UNKNOWN) {
            self.report(id, verb, "files that a script picks", UNRESOLVED).canonical = None;
        } else if !names::is_output(Path::new(name), false) && !within.is_some_and(is_safe) {
            let project = self.places.context.project.as_deref().unwrap_or(Path::new(""));
            let text = Path::new(text).strip_prefix(project).unwrap_or(Path::new(text)).to_string_lossy();
            self.report(id, verb, &text, UNRESOLVED).canonical = None;
        }
    }
}
