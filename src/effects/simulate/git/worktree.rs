//! `git worktree remove`, which deletes a worktree's ignored files without a word.

use std::path::{Path, PathBuf};

use super::repository::Found;
use crate::effects::simulate::files;
use crate::effects::simulate::simulation::Simulation;
use crate::effects::simulate::targets::{self, Target};
use crate::shell::is_known;
use crate::workspace::Status;

pub fn remove(sim: &mut Simulation, found: &Found, name: &str, force: bool) {
    match find(sim, found, name) {
        Some(top) if force || is_clean(sim, &top) => {
            files::delete_targets(sim, vec![Target::Local { path: top, named: true }], true, force)
        }
        None if force => files::delete(sim, &[name.to_owned()], true),
        _ => {}
    }
}

/// The top of the worktree that `name` is the path of, or the end of the path.
fn find(sim: &Simulation, found: &Found, name: &str) -> Option<PathBuf> {
    let Found::Local(repository) = found else { return None };
    let is_linked = |top: &PathBuf| sim.disk.is_file(&top.join(".git"));
    let listed = || {
        let listing = sim.disk.git(&repository.root, &["worktree", "list", "--porcelain"]).ok()?;
        let tops = listing.lines().filter_map(|line| line.strip_prefix("worktree ")).map(PathBuf::from);
        tops.filter(is_linked).find(|top| top.ends_with(name))
    };
    is_known(name).then(|| targets::local(sim, name).filter(is_linked).or_else(listed))?
}

fn is_clean(sim: &Simulation, top: &Path) -> bool {
    sim.disk
        .status(top, &[top], true)
        .is_ok_and(|all| all.iter().all(|entry| entry.status == Status::Ignored))
}
