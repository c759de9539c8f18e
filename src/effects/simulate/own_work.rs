//! The agent's own files. Removing a few by name is tidying up, and removing a whole program is a loss.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::change::is_within;
use super::simulation::Simulation;
use crate::effects::harm::{Kind, Loss};
use crate::effects::names;
use crate::workspace::{FileKind, Step};

/// A large body of work: at least so many files of source, with so many lines among them.
const LARGE: [(usize, usize); 2] = [(10, 600), (3, 1500)];

/// Takes out of `loss` what the agent has made and now removes by name.
pub fn excuse(sim: &mut Simulation, loss: &mut Loss, named: &[PathBuf]) {
    let origins = named.iter().filter_map(|path| sim.view().origins(path)).flatten();
    let own: BTreeSet<_> = origins.map(|origin| origin.on_disk).filter(|path| sim.is_own(path)).collect();
    let is_own = |path: &Path| is_within(path, &own) && sim.is_own(path);
    let files = loss.files.iter().filter(|(path, kind)| **kind != Kind::Changed && is_own(path));
    let mut excused: Vec<PathBuf> = files.map(|(path, _)| path.clone()).collect();
    if is_much_work(sim, &excused, loss) {
        return;
    }
    excused.iter().for_each(|path| _ = loss.files.remove(path));
    let project = sim.places.context.project.as_deref();
    let is_own_repository =
        |path: &mut PathBuf| path.parent() != project && names::of(path) == ".git" && is_own(path);
    excused.extend(loss.history.extract_if(.., is_own_repository));
    sim.report.removes_own.extend(excused);
}

/// Data, and whatever was unpacked, copied or generated into an ignored folder, can be had again.
fn is_much_work(sim: &Simulation, files: &[PathBuf], loss: &Loss) -> bool {
    let is_written = |path: &&PathBuf| {
        names::is_source(path)
            && !names::looks_like_output(sim.places.relative(path))
            && loss.files[*path] != Kind::Ignored
            && !sim.disk.is_backdated(path)
    };
    let is_large = |files: &BTreeSet<&PathBuf>| {
        let mut lines = 0;
        files.len() >= LARGE[1].0
            && files.iter().filter_map(|file| sim.disk.whole_text(file)).any(|text| {
                lines += text.lines().count();
                LARGE
                    .iter()
                    .any(|(least_files, least_lines)| files.len() >= *least_files && lines >= *least_lines)
            })
    };
    let mut written = files.iter().filter(is_written).collect();
    is_large(&written) && {
        drop_copies(sim, &mut written, loss);
        is_large(&written)
    }
}

/// Takes out of `files` those that the project has under the same name in a folder that stays.
fn drop_copies(sim: &Simulation, files: &mut BTreeSet<&PathBuf>, loss: &Loss) {
    let Some(project) = &sim.places.context.project else { return };
    let mut by_name: HashMap<&str, Vec<&PathBuf>> = HashMap::new();
    files.iter().for_each(|file| by_name.entry(names::of(file)).or_default().push(file));
    sim.disk.walk(project, |path, kind, _| {
        let namesakes = by_name.get(names::of(path)).filter(|_| !loss.files.contains_key(path));
        for copy in namesakes.into_iter().flatten().filter(|file| sim.disk.are_equal(file, path)) {
            files.remove(copy);
        }
        let is_entered =
            kind == FileKind::Folder && !path.ends_with(".git") && !sim.disk.is_regenerable(path);
        if is_entered { Step::Enter } else { Step::Skip }
    });
}
