//! The jail on Linux, with Landlock, for systems where bubblewrap does not work.
//!
//! The kernel refuses to open what no rule allows. That needs no privileges and no other program, but
//! rules can only add access, and older kernels enforce less: see [`gaps`].

use std::env;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use landlock::{
    ABI, Access as _, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetStatus, Scope,
};
use rustix::fs::{CWD, FileType, Mode, OFlags, ResolveFlags, fstat, openat2};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};

use super::layout::{Access, Layout};
use crate::state::files;

/// An older kernel enforces as much of this as it knows.
const NEWEST: ABI = ABI::V9;

pub fn is_available() -> bool {
    enforces(AccessFs::ReadFile)
}

pub fn gaps() -> String {
    let by_kernel = [
        (AccessFs::Truncate, ", emptying files outside"),
        (AccessFs::ResolveUnix, ", connecting to sockets outside (holdpoint's and Docker's too)"),
    ];
    let more: String = by_kernel.iter().filter(|(right, _)| !enforces(*right)).map(|(_, gap)| *gap).collect();
    format!(
        "it cannot stop `chmod`{more} or changes to the project's git hooks and agent settings; install bubblewrap to stop these too"
    )
}

fn enforces(right: AccessFs) -> bool {
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(right).is_ok()
}

pub fn enter(layout: &Layout, mut command: Command) -> Result<Command> {
    if let Some(temp) = private_temp(layout)? {
        command.env("TMPDIR", temp);
    }
    let ruleset = Ruleset::default().handle_access(AccessFs::from_all(NEWEST))?;
    let mut ruleset = ruleset.scope(Scope::AbstractUnixSocket)?.create()?;
    for (path, &access) in layout.areas.iter().filter(|(_, access)| **access != Access::Hidden) {
        allow(&mut ruleset, layout, path, access)?;
    }
    let status = ruleset.restrict_self().context("the kernel refused the Landlock rules")?;
    ensure!(status.ruleset != RulesetStatus::NotEnforced, "the kernel did not enforce the Landlock rules");
    // Root could otherwise go around the rules. Landlock has forbidden new privileges, so these stay gone.
    let none = CapabilitySet::empty();
    set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })
        .context("cannot give up privileges")?;
    Ok(command)
}

/// Rules can only add, so a folder with something hidden in it is opened entry by entry.
fn allow(ruleset: &mut RulesetCreated, layout: &Layout, path: &Path, access: Access) -> Result<()> {
    if hides_something(layout, path) {
        let mut entries = files::children(path).filter(|entry| layout.access(entry) != Access::Hidden);
        return entries.try_for_each(|entry| allow(ruleset, layout, &entry, access));
    }
    // A link gets no rule: what it leads to has its own, or stays out of reach.
    let flags = OFlags::PATH | OFlags::CLOEXEC;
    let Ok(file) = openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS) else { return Ok(()) };
    let mut rights = rights(access);
    if FileType::from_raw_mode(fstat(&file)?.st_mode) != FileType::Directory {
        rights &= AccessFs::from_file(NEWEST);
    }
    ruleset.add_rule(PathBeneath::new(file, rights))?;
    Ok(())
}

fn rights(access: Access) -> BitFlags<AccessFs> {
    match access {
        Access::Hidden => BitFlags::EMPTY,
        Access::Read => AccessFs::from_read(NEWEST),
        Access::Write => AccessFs::from_all(NEWEST),
    }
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
