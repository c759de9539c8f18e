//! Keeping the binary that hosts run at a path that lasts.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::state::files;

/// Where to keep a copy of `running`, if it is in a place that will go away: npx's cache, the folder of one
/// version of Node.js, or an unpacked release archive.
pub fn lasting_path(running: &Path, home: &Path) -> Option<PathBuf> {
    let is_from_npm = running.iter().any(|name| name == "node_modules");
    let is_in_archive = running.with_file_name("install.sh").exists();
    if !is_from_npm && !is_in_archive {
        return None;
    }
    let usual = home.join(".local/bin/holdpoint");
    // Where npm's prefix is ~/.local, that name is npm's own link.
    Some(if usual.is_symlink() { home.join(".local/libexec/holdpoint") } else { usual })
}

/// Returns the copy's real path. A hook that starts meanwhile finds the old binary or the new one, whole.
pub fn copy(running: &Path, to: &Path) -> Result<PathBuf> {
    let contents = fs::read(running).with_context(|| format!("cannot read {}", running.display()))?;
    let write = || {
        // Made here, as `replace` would keep the folder from other users.
        fs::create_dir_all(to.parent().unwrap_or(to))?;
        files::replace(to, &contents, 0o755)?;
        anyhow::Ok(to.canonicalize()?)
    };
    write().map_err(|error| {
        anyhow::anyhow!(
            "cannot write {} ({}); choose another place with `install.sh --prefix` or `holdpoint install --binary`",
            to.display(),
            error.root_cause()
        )
    })
}
