//! Copying, moving, linking and mirroring.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::change::{Change, rebase};
use super::copies::is_excluded;
use super::disposable::{holds_nothing, is_disposable};
use super::overlay::Origin;
use super::simulation::Simulation;
use super::targets::{self, Resolve, Target};
use super::{files, flow, leaks, rewrites, unpacking};
use crate::effects::harm::{Doubt, Harm, Loss, Touch};
use crate::effects::names;
use crate::effects::operation::{Link, Transfer, WriteMode};
use crate::shell::{file_name, is_known, is_pattern};
use crate::workspace::{FileKind, Step};

/// Copies or moves each of `sources` to `destination`.
pub fn transfer(
    sim: &mut Simulation,
    sources: &[String],
    destination: &str,
    how: Transfer,
    excluded: &[String],
) {
    if how.removes_source && destination == "/dev/null" {
        return files::delete(sim, sources, true);
    }
    // As in `mv "$f" "$(echo "$f" | sed s/old/new/)"`.
    let predicted =
        rewrites::predict(sim, destination).filter(|name| !is_pattern(name) && !name.contains('\n'));
    let destination = predicted.as_deref().unwrap_or(destination);
    let first_finding = sim.report.findings.len();
    let resolve = if how.removes_source { Resolve::NoFollow } else { Resolve::FollowLinks };
    let implied = || sources.len() > 1 || destination.ends_with('/') || may_be_folder(sim, destination);
    let into_folder = how.into_folder.unwrap_or_else(implied);
    for word in sources {
        let taint = if how.removes_source { flow::of_file(sim, word) } else { flow::read(sim, word) };
        let is_complete =
            how.is_complete && targets::is_exact(sim, word) && targets::is_exact(sim, destination);
        let found = targets::of(sim, word, resolve);
        // In a loop, a pattern stands for one file at a time.
        let has_many = is_complete && found.len() > 1 && !sim.command.repeats;
        let into_folder = into_folder || (how.into_folder.is_none() && has_many);
        for source in found {
            let from = source.clone().into_local();
            let name = from
                .as_deref()
                .filter(|_| is_pattern(word) || !is_known(word))
                .map_or(file_name(word), names::of);
            let to = if into_folder { format!("{destination}/{name}") } else { destination.to_owned() };
            let how =
                Transfer { replaces: how.replaces && !files::feed_back(sim, word, &to), is_complete, ..how };
            copy_text(sim, word, &to);
            leaks::copy(sim, &to, &taint);
            for target in files::write_targets(sim, &to) {
                match (&from, target) {
                    _ if sim.disk.is_late() => return too_many(sim),
                    (Some(from), Target::Local { path, .. })
                        if !names::is_disk(&path) && !names::is_stream(&path) =>
                    {
                        sim.state
                            .file_taints
                            .extend((!taint.is_empty()).then(|| (path.clone(), taint.clone())));
                        place(sim, from, path, how, excluded);
                    }
                    (_, target) => {
                        let path = target.clone().into_local().filter(|_| !taint.is_empty());
                        sim.state.file_taints.extend(path.map(|path| (path, taint.clone())));
                        files::write_target(sim, target, how.replaces, false);
                        sim.report.may_fail = true;
                    }
                }
            }
            if how.removes_source {
                remove_source(sim, source);
            }
        }
    }
    for finding in sim.report.findings.iter_mut().skip(first_finding).filter(|_| how.removes_source) {
        finding.harm = Harm::Moving(Box::new(finding.harm.clone()));
    }
}

fn too_many(sim: &mut Simulation) {
    let loss = Loss { doubt: Some(Doubt::TooManyChanges), ..Loss::default() };
    sim.found(Harm::Files { touch: Touch::Overwrite, aimed: Vec::new(), loss });
}

fn may_be_folder(sim: &Simulation, word: &str) -> bool {
    targets::local(sim, word).is_some_and(|path| sim.view().may_be(&path, |kind| kind == FileKind::Folder))
}

fn copy_text(sim: &mut Simulation, source: &str, destination: &str) {
    if sim.state.overlay.texts.is_empty() {
        return;
    }
    let (key, contents) = (sim.text_key(destination), sim.view().contents(&sim.location, source));
    let (texts, is_complete) =
        (&mut sim.state.overlay.texts, contents.as_ref().is_some_and(|all| all.is_complete));
    if let Some(contents) = contents {
        texts.write(key.clone(), contents.text, true, Some(sim.command.id));
    }
    if !is_complete {
        texts.change(&key);
    }
}

/// Puts the file or folder `from` at `to`.
fn place(sim: &mut Simulation, from: &Path, to: PathBuf, how: Transfer, excluded: &[String]) {
    let view = sim.view();
    let (is_folder, is_taken) = (view.may_be(from, |kind| kind == FileKind::Folder), view.may_exist(&to));
    let is_refused = to.starts_with(from) || (is_folder && !how.recursive);
    let may_fail = is_refused
        || view.must_be(from).is_none()
        || (is_taken && (is_folder || view.must_be(&to) != Some(FileKind::File)));
    let replaced = match is_folder {
        _ if is_refused || !how.replaces || !is_taken => Some(BTreeSet::new()),
        // A move never merges two folders.
        true if how.removes_source => Some(BTreeSet::new()),
        true => overlap(sim, from, &to, excluded),
        false => Some(BTreeSet::from_iter((!is_same(sim, from, &to)).then(|| to.clone()))),
    };
    sim.report.may_fail |= may_fail;
    let Some(replaced) = replaced else { return too_many(sim) };
    let files: Vec<_> = replaced.iter().cloned().collect();
    for file in files.iter().filter(|_| is_folder) {
        files::touch(sim, Touch::Change, file, false);
    }
    let change = Change::Copy { from: from.to_owned(), to: to.clone(), replaced, moves: how.removes_source };
    files::replace(sim, &to, &files, &change);
    files::arrive(sim, &to);
    if !is_refused {
        // Without leave to replace, it succeeds by doing nothing.
        sim.record(change, how.is_complete && (how.replaces || !is_taken));
    }
}

fn is_same(sim: &Simulation, one: &Path, other: &Path) -> bool {
    let is_as_on_disk = |path: &Path| path.ancestors().all(|above| !sim.state.overlay.is_written(above));
    is_as_on_disk(one) && is_as_on_disk(other) && sim.disk.are_equal(one, other)
}

/// The files in the folder `to` of which `from` has another version, unless that takes too long to tell.
fn overlap(sim: &Simulation, from: &Path, to: &Path, excluded: &[String]) -> Option<BTreeSet<PathBuf>> {
    let (view, mut replaced) = (sim.view(), BTreeSet::new());
    for Origin { on_disk, appears_at } in view.origins(from)? {
        let mut visit = |file: &Path, kind, _| {
            let twin = rebase(file, &on_disk, &appears_at).and_then(|path| rebase(&path, from, to));
            let Some(twin) = twin.filter(|twin| view.may_exist(twin) && !is_excluded(to, twin, excluded))
            else {
                return Step::Skip;
            };
            if kind == FileKind::Folder {
                return if holds_nothing(sim, &twin) { Step::Skip } else { Step::Enter };
            }
            replaced.extend((!is_same(sim, file, &twin)).then_some(twin));
            Step::Skip
        };
        if let Some(Step::Enter) = sim.disk.kind(&on_disk).map(|kind| visit(&on_disk, kind, 0)) {
            sim.disk.walk(&on_disk, visit).then_some(())?;
        }
    }
    Some(replaced)
}

/// Takes a file away from where others expect it.
fn remove_source(sim: &mut Simulation, source: Target) {
    match source {
        Target::Local { path, .. } => {
            let is_own = |sim: &Simulation| sim.state.overlay.is_written(&path) || sim.is_own(&path);
            let is_project = sim.places.context.project.as_ref() == Some(&path);
            if !files::touch(sim, Touch::Move, &path, true)
                && (is_project || (sim.is_outside(&path) && !is_own(sim)))
            {
                sim.found(Harm::Outside { touch: Touch::Move, path, is_file: false });
            }
        }
        remote @ Target::Remote(..) => files::write_target(sim, remote, false, false),
        Target::Unknown { .. } => {}
    }
}

/// An archive holds its files as a folder would.
pub fn archive(sim: &mut Simulation, words: &[String], archive: &str) {
    let Some(archive) = targets::local(sim, archive) else { return };
    // Whatever the line has put in an archive of this name before is gone.
    sim.record(Change::Overwrite(archive.clone()), false);
    for word in words {
        let is_exact = targets::is_exact(sim, word);
        for from in targets::of(sim, word, Resolve::NoFollow).into_iter().filter_map(Target::into_local) {
            let to = archive.join(names::of(&from));
            sim.record(Change::Copy { from, to, replaced: BTreeSet::new(), moves: false }, is_exact);
        }
    }
}

pub fn receive(sim: &mut Simulation, name: &str, destination: &str) {
    if name == "." {
        unpacking::fill(sim, destination, false);
    }
    let path = if may_be_folder(sim, destination) { &format!("{destination}/{name}") } else { destination };
    files::write(sim, path, &WriteMode::Replace);
}

pub fn link(sim: &mut Simulation, source: &str, destination: &str, how: Link) {
    let into_folder = how.enters_folder && may_be_folder(sim, destination);
    let name = if into_folder { &format!("{destination}/{}", file_name(source)) } else { destination };
    if !how.symbolic {
        // A hard link is the file itself under a name that says nothing.
        flow::read(sim, source);
    }
    for target in targets::of(sim, name, Resolve::NoFollow) {
        let path = target.clone().into_local();
        let kind = path.as_ref().and_then(|path| sim.view().must_be(path));
        files::write_target(sim, target, how.replaces && kind != Some(FileKind::Link), false);
        let is_made = how.symbolic && (kind.is_none() || how.replaces);
        sim.state.overlay.links.extend(path.filter(|_| is_made).map(|path| (path, source.into())));
    }
}

/// Deletes what `destination` has and `source` lacks.
pub fn delete_extra(sim: &mut Simulation, source: Option<&str>, destination: &str, excluded: &[String]) {
    let to = targets::local(sim, destination)
        .filter(|to| !is_disposable(sim, to) && !sim.places.is_everything(to));
    let Some(to) = to else { return files::delete(sim, &[format!("{destination}/")], true) };
    let from = source.and_then(|source| targets::local(sim, source));
    let is_kept = |path: &Path| {
        from.iter().filter_map(|from| rebase(path, &to, from)).any(|twin| sim.view().must_be(&twin).is_some())
    };
    let mut extra = Vec::new();
    let complete = sim.disk.walk(&to, |path, _, _| match is_excluded(&to, path, excluded) {
        false if is_kept(path) => Step::Enter,
        is_spared => {
            extra.extend((!is_spared).then(|| path.to_owned()));
            Step::Skip
        }
    });
    let arrived = sim.view().origins(&to).into_iter().flatten().map(|origin| origin.appears_at);
    extra.extend(arrived.filter(|path| *path != to && !is_kept(path) && !is_excluded(&to, path, excluded)));
    let paths = if complete { extra } else { vec![to] };
    files::delete_targets(sim, paths.into_iter().map(Target::swept).collect(), true, false);
}
