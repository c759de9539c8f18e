//! Files that arrive in bulk, from an archive, a template or another machine, over whatever is there.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use super::change::Change;
use super::copies::is_excluded;
use super::disposable::holds_nothing;
use super::simulation::Simulation;
use super::{files, loss, targets};
use crate::effects::harm::{Kind, Touch};
use crate::effects::names;
use crate::effects::operation::Extraction;
use crate::shell::matches;
use crate::workspace::{FileKind, archive};

/// Takes files out of an archive, into the current folder.
pub fn extract(sim: &mut Simulation, how: &Extraction) {
    if !extract_listed(sim, how) {
        for path in how.members.iter().filter_map(|member| destination(how, Path::new(member))) {
            unpack(sim, &path.to_string_lossy());
        }
    }
}

/// Returns whether all of the archive could be listed.
fn extract_listed(sim: &mut Simulation, how: &Extraction) -> bool {
    let folder =
        targets::local(sim, ".").filter(|folder| sim.view().may_exist(folder) && !holds_nothing(sim, folder));
    let file = how.archive.as_ref().and_then(|word| targets::local(sim, word));
    let (Some(folder), Some(file)) = (folder, file.filter(|file| !sim.state.overlay.is_written(file))) else {
        return false;
    };
    let (members, is_complete) = archive::members(&file);
    let mut replaced = BTreeSet::new();
    for member in members.iter().filter(|member| is_selected(how, &member.name)) {
        let path = destination(how, &member.name).map(|path| sim.view().resolve(folder.join(path), false));
        let is_replaced = |path: &PathBuf| {
            sim.view().may_be(path, |kind| kind == FileKind::File)
                && (sim.state.overlay.is_written(path) || !member.is_at(sim.disk, path))
        };
        replaced.extend(path.filter(is_replaced));
    }
    let paths: Vec<PathBuf> = replaced.iter().cloned().collect();
    for path in &paths {
        files::touch(sim, Touch::Change, path, false);
    }
    if !paths.is_empty() {
        // To the old contents, being replaced is the same as being deleted.
        let loss = loss::of(sim, &paths, &Change::Delete(replaced));
        files::found_loss(sim, Touch::Overwrite, &paths, &paths, loss);
        sim.record(Change::Delete(paths.into_iter().collect()), false);
    }
    is_complete
}

fn is_selected(how: &Extraction, name: &Path) -> bool {
    let selects = |pattern: &String| {
        name.ancestors().any(|path| matches(pattern.trim_end_matches('/'), &path.to_string_lossy()))
    };
    (how.members.is_empty() || how.members.iter().any(selects))
        && !is_excluded(Path::new("."), name, &how.excluded)
}

/// Where a member goes, from the current folder.
fn destination(how: &Extraction, name: &Path) -> Option<PathBuf> {
    if how.is_flat {
        return Some(names::of(name).into());
    }
    let path: PathBuf =
        name.components().filter(|name| *name != Component::RootDir).skip(how.stripped).collect();
    Some(path).filter(|path| !path.as_os_str().is_empty())
}

/// What an archive has in a folder is not known, so any file there may give way.
fn unpack(sim: &mut Simulation, word: &str) {
    for target in files::write_targets(sim, word) {
        if let targets::Target::Local { path, .. } = &target
            && sim.view().may_be(path, |kind| kind == FileKind::Folder)
        {
            let (folder, change) = (std::slice::from_ref(path), Change::Overwrite(path.clone()));
            let loss = loss::of(sim, folder, &change);
            files::found_loss(sim, Touch::Overwrite, folder, folder, loss);
            sim.record(change, false);
        }
        files::write_target(sim, target, true, false);
    }
}

/// Files of unknown names arrive in a folder. Another copy of the project has the files that git tracks and
/// its databases, so those count as replaced. A template may have any file that a project would commit.
pub fn fill(sim: &mut Simulation, word: &str, is_template: bool) {
    let Some(path) = targets::local(sim, word).filter(|path| sim.disk.is_folder(path)) else { return };
    let folder = std::slice::from_ref(&path);
    let mut loss = loss::of(sim, folder, &Change::Overwrite(path.clone()));
    loss.files.retain(|file, kind| match kind {
        Kind::Changed => true,
        _ if is_template => *kind != Kind::Ignored,
        _ => names::is_database(names::of(file)),
    });
    if !loss.files.is_empty() {
        loss.history.clear();
        files::found_loss(sim, Touch::Overwrite, folder, folder, loss);
    }
}
