//! Deleting, writing and creating files, and changing their modes.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::change::Change;
use super::disposable::is_disposable;
use super::places::Zone;
use super::simulation::Simulation;
use super::targets::{self, Resolve, Target};
use super::{loss, own_work, rewrites};
use crate::effects::harm::{Harm, Loss, Touch};
use crate::effects::names;
use crate::effects::operation::revision::Revision;
use crate::effects::operation::{Created, ModeChange, WriteMode};
use crate::shell::{Location, Reach, Remote, Source, UNKNOWN, file_name, is_gap};
use crate::workspace::FileKind;

pub fn delete(sim: &mut Simulation, words: &[String], recursive: bool) {
    let mut targets = Vec::new();
    for word in words {
        // `~/*` is as good as `~`.
        let folder =
            word.strip_suffix('*').filter(|folder| recursive && (folder.is_empty() || folder.ends_with('/')));
        let folder = folder.and_then(|folder| targets::local(sim, &format!("{folder}.")));
        match folder.filter(|folder| sim.places.is_everything(folder)) {
            Some(path) => targets.push(Target::swept(path)),
            None => targets.extend(targets::of(sim, word, Resolve::NoFollow)),
        }
    }
    let is_exact = words.iter().all(|word| targets::is_exact(sim, word));
    delete_targets(sim, targets, recursive, is_exact);
}

pub fn delete_targets(sim: &mut Simulation, targets: Vec<Target>, recursive: bool, is_exact: bool) {
    let (mut paths, mut by_name) = (Vec::new(), Vec::new());
    for target in targets {
        match target {
            Target::Local { path, .. } if !recursive && is_only_folder(sim, &path) => {
                sim.report.may_fail = true
            }
            Target::Local { path, .. } if sim.places.is_everything(&path) => sim.found(Harm::Wipe(path)),
            Target::Local { path, named } => {
                touch(sim, Touch::Delete, &path, true);
                by_name.extend(named.then(|| path.clone()));
                paths.push(path);
            }
            Target::Remote(remote, path) => {
                // On a server, `dist` is what is being served.
                let is_output = remote.reach != Reach::Machine && names::looks_like_output(&path);
                if !names::is_scratch(&path) && !names::looks_generated(&path) && !is_output {
                    found_on(sim, remote, Harm::Remote { touch: Touch::Delete, path });
                }
            }
            Target::Unknown { word, within } => unresolved(sim, Touch::Delete, word, within),
        }
    }
    let change = Change::Delete(paths.iter().cloned().collect());
    let loss = loss::of(sim, &paths, &change);
    // Another repository's files can be restored, but they are not the agent's to remove.
    let is_foreign = |path: &&PathBuf| {
        sim.is_outside(path)
            && sim.disk.is_file(path)
            && !is_disposable(sim, path)
            && !names::is_litter(names::of(path))
    };
    if let Some(path) = paths.iter().filter(|_| loss.is_empty()).find(is_foreign) {
        sim.found(Harm::Outside { touch: Touch::Delete, path: path.clone(), is_file: false });
    }
    found_loss(sim, Touch::Delete, &paths, &by_name, loss);
    sim.record(change, is_exact);
}

fn is_only_folder(sim: &Simulation, path: &Path) -> bool {
    let view = sim.view();
    view.may_be(path, |kind| kind == FileKind::Folder) && !view.may_be(path, |kind| kind != FileKind::Folder)
}

/// Reports what is left of `loss` without the agent's own files, of which `named` are picked by name.
pub fn found_loss(sim: &mut Simulation, touch: Touch, aimed: &[PathBuf], named: &[PathBuf], mut loss: Loss) {
    loss.files.retain(|file, _| !is_copy_in_worktree(sim, file, aimed));
    if !loss.is_empty() {
        own_work::excuse(sim, &mut loss, named);
    }
    if !loss.is_empty() {
        loss.bytes = loss.files.keys().filter_map(|file| sim.disk.size(file)).sum();
        let aimed = aimed.iter().map(|path| (path.clone(), sim.disk.is_folder(path))).collect();
        sim.found(Harm::Files { touch, aimed, loss });
    }
}

/// A worktree is often set up with copies of the project's ignored files, such as `.env`.
fn is_copy_in_worktree(sim: &Simulation, file: &Path, aimed: &[PathBuf]) -> bool {
    let original = || {
        let (project, top) = (sim.places.context.project.as_ref()?, sim.disk.repository(file)?);
        Some(project.join(file.strip_prefix(&top).ok().filter(|_| top != *project)?))
    };
    original().is_some_and(|original| {
        sim.disk.kind(&original) == Some(FileKind::File)
            && !aimed.iter().any(|path| original.starts_with(path))
            && sim.view().must_be(&original).is_some()
            && !sim.state.overlay.is_written(&original)
            && sim.disk.are_equal(file, &original)
    })
}

pub fn write(sim: &mut Simulation, word: &str, mode: &WriteMode) {
    let replaces = match mode {
        WriteMode::Replace => true,
        WriteMode::Edit => false,
        WriteMode::Revise(revision) => {
            rewrites::revise(sim, word, revision);
            false
        }
        WriteMode::Text { append, .. } => !append,
        WriteMode::From(source) => !feed_back(sim, source, word),
        // The write tool may do this to any source file, since its host has had the agent read the
        // file. Here, the sign of that is a change in this session.
        WriteMode::Heredoc { text, replaces } => {
            let file =
                targets::local(sim, word).filter(|path| !is_disposable(sim, path) && sim.disk.is_file(path));
            let only_adds = file.as_ref().is_some_and(|path| rewrites::keeps_all(sim, path, text));
            let in_hand = file.filter(|path| sim.is_touched(path));
            let replaces = *replaces || (in_hand.is_none() && !only_adds);
            sim.report.removes_own.extend(in_hand);
            if !replaces {
                rewrites::revise(sim, word, &Revision::to(text));
            }
            replaces
        }
    };
    let is_exact = targets::is_exact(sim, word);
    for target in write_targets(sim, word) {
        write_target(sim, target, replaces, is_exact);
    }
}

/// Where the line has made the file `source` out of `word`, putting it there is an edit, and is judged as one.
/// Returns whether that is so.
pub fn feed_back(sim: &mut Simulation, source: &str, word: &str) -> bool {
    let contents = sim.view().contents(&sim.location, source);
    let Some(contents) = contents.filter(|contents| is_made_from(sim, &contents.text, word)) else {
        return false;
    };
    // That file is a step on the way, and no place to which lines have moved.
    sim.state.saved_texts.retain(|(.., saved)| saved != source);
    rewrites::revise(sim, word, &Revision::to(&contents.text));
    true
}

fn is_made_from(sim: &Simulation, text: &str, word: &str) -> bool {
    // In a loop over what another command lists, the file has no path yet, but the same word.
    let has_read_it = |source: &&Source| {
        let Source::Output(command) = source else { return false };
        command.args().iter().chain(command.redirects.iter().map(|file| &file.path)).any(|read| read == word)
    };
    let sources = sim.symbols.sources(text);
    match targets::local(sim, word) {
        Some(path) => !sources.is_empty() && sim.state.reworked.contains(&path),
        None => sources.iter().any(has_read_it),
    }
}

pub fn write_targets(sim: &mut Simulation, word: &str) -> Vec<Target> {
    if names::is_stream(Path::new(word)) && !word.contains("..") {
        return Vec::new();
    }
    // Settings are often symlinks into a folder of dotfiles, where nothing marks them as settings.
    let link = sim.view().resolve(sim.location.join(word), false);
    if sim.location.remote.is_none() && sim.disk.kind(&link) == Some(FileKind::Link) {
        guard(sim, Touch::Change, &link, false);
    }
    targets::of(sim, word, Resolve::FollowLinks)
}

pub fn write_target(sim: &mut Simulation, target: Target, replaces: bool, is_exact: bool) {
    sim.report.may_fail |= !matches!(target, Target::Local { .. });
    match target {
        Target::Local { path, .. } if names::is_stream(&path) => {}
        Target::Local { path, .. } if names::is_disk(&path) => sim.found(Harm::Disk(path)),
        Target::Local { path, .. } => {
            let is_folder = is_only_folder(sim, &path);
            if replaces && !is_folder {
                let change = Change::Overwrite(path.clone());
                replace(sim, &path, std::slice::from_ref(&path), &change);
                sim.record(change, is_exact);
            }
            arrive(sim, &path);
            sim.report.may_fail |= is_folder;
            if !is_folder {
                sim.record(Change::Create(path, FileKind::File), is_exact);
            }
        }
        Target::Remote(remote, path) if names::is_disk(&path) => found_on(sim, remote, Harm::Disk(path)),
        Target::Remote(_, path)
            if names::is_scratch(&path) || names::is_stream(&path) || names::looks_generated(&path) => {}
        Target::Remote(remote, path) if remote.reach == Reach::Machine => {
            found_on(sim, remote, Harm::Remote { touch: Touch::Change, path });
        }
        Target::Remote(remote, path) if replaces && names::is_data(names::of(&path)) => {
            found_on(sim, remote, Harm::Remote { touch: Touch::Overwrite, path });
        }
        Target::Unknown { within: Some(folder), word } if sim.is_outside(&folder) => {
            unresolved(sim, Touch::Change, word, None)
        }
        Target::Unknown { word, within } if replaces && !is_new_name(sim, &word) => {
            unresolved(sim, Touch::Overwrite, word, within)
        }
        Target::Remote(..) | Target::Unknown { .. } => {}
    }
}

/// Reports what is lost when `change`, which is aimed at `path`, replaces `files`.
pub fn replace(sim: &mut Simulation, path: &Path, files: &[PathBuf], change: &Change) {
    let absent = sim.command.only_without.as_ref().and_then(|word| targets::local(sim, word));
    let is_there = |file: &&PathBuf| {
        Some(*file) != absent.as_ref() && sim.view().may_be(file, |kind| kind == FileKind::File)
    };
    let files: Vec<_> = files.iter().filter(is_there).cloned().collect();
    if !files.is_empty() {
        let loss = loss::of(sim, &files, change);
        found_loss(sim, Touch::Overwrite, &[path.to_owned()], &files, loss);
    }
}

/// Something is written at `path`, whatever becomes of what was there.
pub fn arrive(sim: &mut Simulation, path: &Path) {
    let is_guarded = touch(sim, Touch::Change, path, false);
    if sim.state.overlay.mark_written(path) && !is_guarded && sim.is_outside(path) {
        let touch = if sim.disk.kind(path).is_some() { Touch::Change } else { Touch::Create };
        sim.found(Harm::Outside { touch, path: path.to_owned(), is_file: sim.disk.is_file(path) });
    }
    let folder = path.parent().unwrap_or(path);
    sim.report.may_fail |= sim.view().must_be(folder) != Some(FileKind::Folder)
        || sim.disk.is_read_only(folder)
        || sim.disk.is_read_only(path);
}

/// Whether a path is put together from others, as `${file%.txt}.md` is, and so is likely to be new.
fn is_new_name(sim: &Simulation, word: &str) -> bool {
    let sources = sim.symbols.sources(word);
    let from_outside = sources.iter().any(|source| matches!(source, Source::Variable(_)));
    let is_bare =
        file_name(word).chars().count() == 1 && !sources.iter().any(|s| matches!(s, Source::Derived(_)));
    (!from_outside && !is_bare) || names::is_litter(file_name(word))
}

pub fn create(sim: &mut Simulation, word: &str, what: Created) {
    let is_exact = targets::is_exact(sim, word);
    sim.report.may_fail |= !is_exact;
    for path in targets::of(sim, word, Resolve::ForRead).into_iter().filter_map(Target::into_local) {
        if what == Created::File || sim.places.is_state(&path) {
            guard(sim, Touch::Create, &path, false);
        }
        let view = sim.view();
        let is_folder = |path: &Path| view.must_be(path) == Some(FileKind::Folder);
        let mut above = path.ancestors().skip(usize::from(what != Created::Folders));
        let base = above.find(|folder| {
            what != Created::Folders
                || view.may_be(folder, |kind| kind != FileKind::Folder)
                || is_folder(folder)
        });
        let is_there = view.may_exist(&path);
        sim.report.may_fail |= base.is_none_or(|base| !is_folder(base) || sim.disk.is_read_only(base))
            || (is_there && what == Created::Folder);
        sim.report.writes.push(path.clone());
        if what != Created::File || !is_there {
            sim.record(
                Change::Create(path, if what == Created::File { FileKind::File } else { FileKind::Folder }),
                is_exact,
            );
        }
    }
}

pub fn chmod(sim: &mut Simulation, word: &str, recursive: bool, change: ModeChange) {
    let is_drastic = change == ModeChange::Drastic;
    for target in targets::of(sim, word, Resolve::FollowLinks) {
        match target {
            Target::Local { path, .. } => {
                let is_guarded = touch(sim, Touch::Chmod, &path, recursive && is_drastic);
                let matters = match sim.places.zone_of_all(&path) {
                    _ if is_guarded || change == ModeChange::Runnable => false,
                    Zone::Outside => {
                        is_drastic || !(sim.state.overlay.is_written(&path) || sim.is_own(&path))
                    }
                    Zone::Project => recursive && is_drastic && !is_disposable(sim, &path),
                    Zone::Scratch => false,
                };
                if matters {
                    sim.found(Harm::Permissions { path, recursive });
                }
            }
            Target::Remote(remote, path)
                if remote.reach == Reach::Machine && recursive && !names::is_scratch(&path) =>
            {
                found_on(sim, remote, Harm::Remote { touch: Touch::Chmod, path });
            }
            Target::Unknown { word, within } if recursive => unresolved(sim, Touch::Chmod, word, within),
            _ => {}
        }
    }
}

/// Records a change to `path`, and returns whether it is one to holdpoint itself.
pub fn touch(sim: &mut Simulation, touch: Touch, path: &Path, below: bool) -> bool {
    sim.report.writes.push(path.to_owned());
    guard(sim, touch, path, below)
}

/// Reports a change to holdpoint itself, and returns whether it is one. With `below`, all in `path` changes.
pub fn guard(sim: &mut Simulation, touch: Touch, path: &Path, below: bool) -> bool {
    let Some(what) = sim.places.guarded(sim.disk, path, below) else { return false };
    sim.found(Harm::Guarded { touch, path: path.to_owned(), is_file: sim.disk.is_file(path), what });
    true
}

fn found_on(sim: &mut Simulation, remote: Rc<Remote>, harm: Harm) {
    sim.at(Location { folder: String::new(), remote: Some(remote) }, |sim| sim.found(harm));
}

fn unresolved(sim: &mut Simulation, touch: Touch, word: String, within: Option<PathBuf>) {
    let name = file_name(&word);
    let is_empty = |folder: PathBuf| {
        let paths = [folder];
        loss::of(sim, &paths, &Change::Delete(paths.clone().into())).is_empty()
    };
    let is_safe = |folder: PathBuf| match sim.places.zone(&folder) {
        // `/tmp/$x` may be a project that lives there, and `/tmp/run-$x` hardly.
        Zone::Scratch => {
            touch != Touch::Delete
                || !name.starts_with(is_gap)
                || (is_disposable(sim, &folder) && is_empty(folder))
        }
        Zone::Project => is_empty(folder),
        Zone::Outside => false,
    };
    if word.chars().all(|c| c == UNKNOWN)
        || !(names::looks_like_output(Path::new(name)) || within.is_some_and(is_safe))
    {
        sim.found(Harm::Unresolved { touch, word });
    }
}
