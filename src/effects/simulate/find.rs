//! Works out what `find` would find, by evaluating its expression over the disk and the overlay.

use std::path::{Path, PathBuf};

use super::change::rebase;
use super::overlay::Origin;
use super::simulation::Simulation;
use crate::effects::names;
use crate::effects::operation::find::{Candidate, Find};
use crate::effects::truth::Truth;
use crate::workspace::{FileKind, Step};

const MAX_FOUND: usize = 20_000;

/// What `find` matches under `root`, which it calls `spelled`. `None` if that is too much to tell.
pub fn walk(sim: &Simulation, find: &Find, spelled: &str, root: &Path) -> Option<Vec<PathBuf>> {
    if find.is_too_long() {
        return None;
    }
    let number = |test| find.values(test).next().and_then(|value| value.parse().ok());
    let (least, most) = (number("-mindepth").unwrap_or(0), number("-maxdepth").unwrap_or(usize::MAX));
    let mut found = Vec::new();
    for Origin { on_disk, appears_at } in sim.view().origins(root)? {
        let mut visit = |file: &Path, kind, _| {
            let Some(path) = rebase(file, &on_disk, &appears_at) else { return Step::Skip };
            let inside = path.strip_prefix(root).unwrap_or(&path);
            let depth = inside.iter().count();
            let printed = match depth {
                0 => spelled.to_owned(),
                _ => format!("{}/{}", spelled.trim_end_matches('/'), inside.display()),
            };
            let letter = match kind {
                FileKind::Folder => 'd',
                FileKind::Link => 'l',
                FileKind::File | FileKind::Special => 'f',
            };
            let outcome = find.evaluate(Candidate::Entry { path: &printed, letter });
            if (least..=most).contains(&depth) && outcome.acts != Truth::No {
                found.push(path);
            }
            let is_generated = || names::is_cache(names::of(file)) || sim.disk.is_regenerable(file);
            match found.len() {
                MAX_FOUND.. => Step::Stop,
                _ if depth >= most || (depth >= least && outcome.prunes) => Step::Skip,
                _ if kind == FileKind::Folder && !is_generated() => Step::Enter,
                _ => Step::Skip,
            }
        };
        if let Some(Step::Enter) = sim.disk.kind(&on_disk).map(|kind| visit(&on_disk, kind, 0)) {
            sim.disk.walk(&on_disk, visit).then_some(())?;
        }
    }
    Some(found)
}
