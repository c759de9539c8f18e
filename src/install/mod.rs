//! Puts holdpoint's entries into a host's settings, and takes them out.

mod entries;
mod settings;

use std::path::{Path, PathBuf};

use anyhow::Result;

pub use entries::{HookEntry, program_of};
pub use settings::{Edit, Settings};

use crate::model::Setup;
use crate::platform;

/// The settings file that the installer writes: the project's, or else the user's.
pub fn target(setup: &Setup, project: Option<&Path>) -> PathBuf {
    match project.zip(setup.project_files.last()) {
        Some((root, file)) => root.join(file),
        None => setup.folder.join(setup.user_file),
    }
}

/// Every file whose hooks apply in `project`, weakest first.
pub fn sources(setup: &Setup, project: Option<&Path>) -> Vec<PathBuf> {
    let in_project =
        project.into_iter().flat_map(|root| setup.project_files.iter().map(|file| root.join(file)));
    let user = target(setup, None);
    [user.clone()].into_iter().chain(in_project.filter(|file| *file != user)).collect()
}

/// The entries that run `binary` for this host.
pub fn entries_for(setup: &Setup, binary: &Path) -> Result<Vec<HookEntry>> {
    entries::from_template(setup.entries, binary)
}

/// Whether the host seems to be on this machine.
pub fn is_present(setup: &Setup) -> bool {
    setup.folder.exists() || platform::on_path(setup.program).is_some()
}
