//! Which files a tool can make again, so that losing them is no loss.

use std::path::Path;

use super::places::Zone;
use super::simulation::Simulation;
use crate::effects::harm::Kind;
use crate::effects::names;
use crate::workspace::FileKind;

/// How compiled programs and libraries start: ELF, Mach-O, a static library, WebAssembly.
const COMPILED: [&[u8]; 4] = [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"!<ar", b"\0asm"];

/// Whether `path` can go without a look at what is there.
pub fn is_disposable(sim: &Simulation, path: &Path) -> bool {
    let relative = sim.places.relative(path);
    let is_regenerable = || {
        let mut folders = path.ancestors().take(relative.iter().count());
        folders.any(|folder| names::is_cache(names::of(folder)) || sim.disk.is_regenerable(folder))
    };
    match sim.places.zone_of_all(path) {
        Zone::Scratch => true,
        Zone::Project => is_regenerable(),
        Zone::Outside => !names::is_system(relative) && is_regenerable(),
    }
}

/// The same, and the line has put nothing else there either.
pub fn holds_nothing(sim: &Simulation, path: &Path) -> bool {
    let origins = || sim.view().origins(path);
    is_disposable(sim, path)
        && origins().is_some_and(|all| all.iter().all(|origin| is_disposable(sim, &origin.on_disk)))
}

/// The same for one entry that git does not track, in a folder that is not disposable.
pub fn is_litter(sim: &Simulation, path: &Path, file: FileKind, kind: Kind) -> bool {
    let name = names::of(path);
    if file == FileKind::Folder {
        return is_disposable(sim, path);
    }
    if sim.places.zone(path) == Zone::Outside && kind == Kind::Unversioned {
        return names::is_litter(name)
            && !name.ends_with(".log")
            && !names::is_system(sim.places.relative(path));
    }
    let is_compiled = || sim.disk.start(path, 4).is_some_and(|start| COMPILED.contains(&start.as_slice()));
    // `sed -i.bak` makes these.
    let is_own_backup =
        || name.ends_with(".bak") && sim.disk.is_file(&path.with_extension("")) && sim.is_touched(path);
    // A symlink has no contents of its own.
    file == FileKind::Link
        || names::is_litter(name)
        || names::is_lockfile(path)
        || (file == FileKind::File && (sim.disk.size(path) == Some(0) || is_compiled() || is_own_backup()))
}
