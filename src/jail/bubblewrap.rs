//! The jail on Linux, with bubblewrap.
//!
//! The command gets a mount namespace of its own. Open paths are bind mounts, and hidden ones do not exist.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::defaults;
use super::layout::{Access, Layout};
use crate::platform::all_on_path;

/// Process ids stay shared, so that one call can stop the server that another started. The user
/// namespace is what keeps `/proc/PID/root` and `ptrace` from leading outside.
const ISOLATION: [&str; 4] = ["--unshare-user", "--cap-drop", "ALL", "--die-with-parent"];

/// The program, if it is there and the system lets it make namespaces.
pub fn find(layout: &Layout) -> Result<PathBuf> {
    let mut programs = all_on_path("bwrap").filter(|found| found.is_absolute()).filter_map(|found| {
        let (folder, program) = (found.parent()?.canonicalize().ok()?, found.canonicalize().ok()?);
        // It runs outside the jail, so it must not be one that a jailed command put there.
        [&folder, &program].iter().all(|path| layout.access(path) != Access::Write).then_some(program)
    });
    let program = programs.next().context("bubblewrap is not installed")?;
    let mut probe = Command::new(&program);
    probe.args(ISOLATION).args(["--ro-bind", "/", "/", "--dev", "/dev", "/bin/sh", "-c", ":"]);
    let output = probe.stdin(Stdio::null()).output().context("bubblewrap cannot be run")?;
    ensure!(
        output.status.success(),
        "bubblewrap fails here ({})",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(program)
}

pub fn wrap(program: &Path, layout: &Layout, command: &Command) -> Result<Command> {
    let mut bwrap = Command::new(program);
    bwrap.args(ISOLATION);
    let mut empty_folders =
        Vec::from_iter((layout.access(Path::new("/")) == Access::Hidden).then(|| PathBuf::from("/")));
    for (path, access) in mounts(layout) {
        match access {
            Access::Write => bwrap.arg("--bind").args([&path, &path]),
            Access::Read => bwrap.arg("--ro-bind").args([&path, &path]),
            Access::Hidden if path.is_dir() => bwrap.arg("--tmpfs").arg(empty_folders.push_mut(path)),
            Access::Hidden => bwrap.args(["--ro-bind", "/dev/null"]).arg(&path),
        };
    }
    bwrap.args(["--dev", "/dev"]);
    for (link, target) in layout.links.iter().filter(|(link, _)| layout.around(link) == Access::Hidden) {
        if !link.starts_with("/dev") {
            bwrap.arg("--symlink").args([target, link]);
        }
    }
    for placeholder in layout.placeholders.iter().filter(|path| !path.starts_with("/dev")) {
        bwrap.arg("--dir").arg(placeholder);
    }
    // A shell that has changed to a hidden folder must still start, or it could never come back.
    let cwd = env::current_dir().context("the current folder no longer exists")?;
    if layout.access(&cwd) == Access::Hidden {
        bwrap.arg("--dir").arg(&cwd);
    }
    // Otherwise a write there would succeed, and vanish with the jail.
    for folder in empty_folders {
        bwrap.arg("--remount-ro").arg(folder);
    }
    bwrap.arg("--chdir").arg(cwd).arg("--").arg(command.get_program()).args(command.get_args());
    Ok(bwrap)
}

/// Parents first.
fn mounts(layout: &Layout) -> BTreeMap<PathBuf, Access> {
    let mut mounts = layout.areas.clone();
    mounts.retain(|path, _| !path.starts_with("/dev"));
    // A mount point cannot be renamed, so nothing closed can be moved aside together with its folder.
    for (closed, _) in layout.areas.iter().filter(|(_, access)| **access != Access::Write) {
        let folders = closed.ancestors().skip(1).take_while(|folder| layout.around(folder) == Access::Write);
        mounts.extend(folders.map(|folder| (folder.to_owned(), layout.access(folder))));
    }
    let tmux = defaults::tmux_folder();
    if tmux.canonicalize().is_ok_and(|real| real == tmux) && layout.access(&tmux) != Access::Hidden {
        mounts.insert(tmux, Access::Hidden);
    }
    mounts
}
