//! Reads the files that a call runs, within limits that hold for the whole call.

use std::path::{Path, PathBuf};

use super::places::Zone;
use super::simulation::Simulation;
use super::targets;
use crate::effects::names;
use crate::effects::tasks::ScriptFile;
use crate::model::text;
use crate::shell::{ScriptLine, is_gap};
use crate::workspace::FileKind;

pub const MAX_SIZE: u64 = 256 << 10;
const MAX_TOTAL_SIZE: u64 = 2 << 20;
const MAX_FILES: usize = 256;
const MAX_DEPTH: usize = 8;

/// The files on disk whose contents may be at `word` by now. Installed programs are not among them.
pub fn at(sim: &mut Simulation, word: &str) -> Vec<ScriptFile> {
    let Some(path) = targets::local(sim, word) else { return Vec::new() };
    let view = sim.view();
    let is_replaced = view.contents(&sim.location, word).is_some_and(|written| written.is_replaced);
    if is_replaced || is_installed(sim, &path) || !view.may_be(&path, |kind| kind == FileKind::File) {
        return Vec::new();
    }
    let origins = view.origins(&path).into_iter().flatten().filter(|origin| origin.appears_at == path);
    let mut on_disk: Vec<PathBuf> = origins.map(|origin| origin.on_disk).collect();
    // What the line has copied there comes last.
    on_disk.sort_by_key(|file| *file != path);
    if sim.state.overlay.is_written(&path) && on_disk.len() == 1 {
        sim.not_followed(&path, "the command changes it before it runs");
    }
    on_disk.iter().filter_map(|file| read(sim, file)).collect()
}

/// The last version of a runner's file, with what the line has written to it.
pub fn latest(sim: &mut Simulation, path: &str) -> Option<ScriptFile> {
    let on_disk = at(sim, path).pop();
    let Some(written) = sim.view().contents(&sim.location, path) else { return on_disk };
    let mut file = on_disk.unwrap_or_else(|| ScriptFile { start: start_of(sim, path), text: String::new() });
    file.text += &written.text;
    sim.state.scripts_read.0 += 1;
    (file.start.depth <= MAX_DEPTH && sim.state.scripts_read.0 <= MAX_FILES).then_some(file)
}

fn start_of(sim: &Simulation, path: &str) -> ScriptLine {
    let depth = sim.script_line.as_ref().map_or(0, |outer| outer.depth) + 1;
    ScriptLine { file: path.into(), line: 1, depth, owner: sim.part }
}

/// What a package manager or the system has put there is a program like any other.
fn is_installed(sim: &Simulation, path: &Path) -> bool {
    let relative = sim.places.relative(path);
    let is_in_venv = || path.parent().is_some_and(|bin| sim.disk.is_file(&bin.with_file_name("pyvenv.cfg")));
    let is_elsewhere = || match sim.places.zone(path) {
        Zone::Project => false,
        _ => relative.to_string_lossy().starts_with('.') || names::is_system(relative),
    };
    names::looks_generated(relative)
        || (path.parent().is_some_and(|bin| bin.ends_with("bin")) && is_in_venv())
        || is_elsewhere()
}

/// The text of a regular file. The values in a file of secrets must stay unknown, or they would be shown.
pub fn read(sim: &mut Simulation, path: &Path) -> Option<ScriptFile> {
    let size = sim.disk.size(path).filter(|_| !names::is_secret(path) && !names::may_have_tokens(path))?;
    let start = start_of(sim, path.to_str()?);
    let (files, total) = sim.state.scripts_read;
    let limit = match size {
        _ if start.depth > MAX_DEPTH => Some(format!("scripts are nested more than {MAX_DEPTH} deep")),
        _ if files >= MAX_FILES => Some(format!("the command runs more than {MAX_FILES} scripts")),
        size if size > MAX_SIZE => Some(format!("it is larger than {} KB", MAX_SIZE >> 10)),
        size if total + size > MAX_TOTAL_SIZE => {
            Some(format!("the command's scripts come to more than {} MB", MAX_TOTAL_SIZE >> 20))
        }
        _ => None,
    };
    // A compiled program is no script, however large.
    let text = decode(&sim.disk.start(path, if limit.is_some() { 512 } else { MAX_SIZE })?)?;
    if let Some(why) = limit {
        sim.not_followed(path, &why);
        return None;
    }
    sim.state.scripts_read = (files + 1, total + size);
    Some(ScriptFile { start, text })
}

/// Text as editors save it, with plain line ends. `None` for a binary file.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let mut text = text::decode(bytes);
    if text.contains('\r') {
        text = text.replace("\r\n", "\n");
    }
    // These characters would be taken for gaps.
    if !text.is_ascii() {
        text = text.replace(is_gap, "\u{FFFD}");
    }
    (!text.contains('\0')).then_some(text)
}
