//! The jail on Linux, with Landlock, for systems where bubblewrap does not work.
//!
//! The kernel refuses to open what no rule allows. That needs no privileges and no other program, but
//! rules can only add access, and older kernels enforce less: see [`gaps`].

use std::env;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::layout::{Access, Layout};
use crate::platform::landlock;
use crate::state::files;

pub fn gaps() -> String {
    let by_kernel = [
        (landlock::stops_truncation(), ", emptying files outside"),
        (landlock::stops_sockets(), ", connecting to sockets outside (holdpoint's and Docker's too)"),
    ];
    let more: String = by_kernel.iter().filter(|(is_stopped, _)| !is_stopped).map(|(_, gap)| *gap).collect();
    format!(
        "it cannot stop `chmod`{more} or changes to the project's git hooks and agent settings; install bubblewrap to stop these too"
    )
}

pub fn enter(layout: &Layout, mut command: Command) -> Result<Command> {
    if let Some(temp) = private_temp(layout)? {
        command.env("TMPDIR", temp);
    }
    let with = |wanted| {
        let areas = layout.areas.iter().filter(|(_, access)| **access == wanted);
        areas.flat_map(|(path, _)| around_hidden(layout, path)).collect::<Vec<_>>()
    };
    landlock::confine(&with(Access::Read), &with(Access::Write))?;
    Ok(command)
}

/// The paths that cover `path` without what is hidden in it. Rules can only add, so such a folder is opened entry
/// by entry.
fn around_hidden(layout: &Layout, path: &Path) -> Vec<PathBuf> {
    if !hides_something(layout, path) {
        return vec![path.to_owned()];
    }
    let entries = files::children(path).filter(|entry| layout.access(entry) != Access::Hidden);
    entries.flat_map(|entry| around_hidden(layout, &entry)).collect()
}

fn hides_something(layout: &Layout, folder: &Path) -> bool {
    layout.areas.iter().any(|(path, access)| *access == Access::Hidden && path.starts_with(folder))
}

/// Nothing new can be made in a folder that is opened entry by entry. That happens to temp when home or
/// holdpoint's state is in it. The command then gets a subfolder as its `TMPDIR`.
fn private_temp(layout: &Layout) -> Result<Option<PathBuf>> {
    let temp = env::temp_dir().canonicalize().unwrap_or_default();
    if layout.access(&temp) != Access::Write || !hides_something(layout, &temp) {
        return Ok(None);
    }
    let user = rustix::process::getuid().as_raw();
    let private = temp.join(format!("holdpoint-jail-{user}"));
    files::create_folder(&private)?;
    let is_ours = fs::symlink_metadata(&private).is_ok_and(|found| found.is_dir() && found.uid() == user);
    ensure!(is_ours, "{} is not a folder of yours; remove it, or set TMPDIR", private.display());
    Ok(Some(private))
}
