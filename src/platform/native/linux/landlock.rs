//! Landlock, by which a thread gives up its access to all files but those that it names.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use landlock::{
    ABI, Access as _, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetStatus, Scope,
};
use rustix::fs::{CWD, FileType, Mode, OFlags, ResolveFlags, fstat, openat2};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};

/// An older kernel enforces as much of this as it knows.
const NEWEST: ABI = ABI::V9;

pub fn is_available() -> bool {
    enforces(AccessFs::ReadFile)
}

pub fn stops_truncation() -> bool {
    enforces(AccessFs::Truncate)
}

pub fn stops_sockets() -> bool {
    enforces(AccessFs::ResolveUnix)
}

fn enforces(right: AccessFs) -> bool {
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(right).is_ok()
}

/// Confines this thread, and all that it starts, to these paths and what is below them.
pub fn confine(readable: &[PathBuf], writable: &[PathBuf]) -> Result<()> {
    let ruleset = Ruleset::default().handle_access(AccessFs::from_all(NEWEST))?;
    let mut ruleset = ruleset.scope(Scope::AbstractUnixSocket)?.create()?;
    for (paths, rights) in [(readable, AccessFs::from_read(NEWEST)), (writable, AccessFs::from_all(NEWEST))] {
        paths.iter().try_for_each(|path| allow(&mut ruleset, path, rights))?;
    }
    let status = ruleset.restrict_self().context("the kernel refused the Landlock rules")?;
    ensure!(status.ruleset != RulesetStatus::NotEnforced, "the kernel did not enforce the Landlock rules");
    // Root could otherwise go around the rules. Landlock has forbidden new privileges, so these stay gone.
    let none = CapabilitySet::empty();
    set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })
        .context("cannot give up privileges")
}

fn allow(ruleset: &mut RulesetCreated, path: &Path, mut rights: BitFlags<AccessFs>) -> Result<()> {
    // A link gets no rule: what it leads to has its own, or stays out of reach.
    let flags = OFlags::PATH | OFlags::CLOEXEC;
    let Ok(file) = openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS) else { return Ok(()) };
    if FileType::from_raw_mode(fstat(&file)?.st_mode) != FileType::Directory {
        rights &= AccessFs::from_file(NEWEST);
    }
    ruleset.add_rule(PathBeneath::new(file, rights))?;
    Ok(())
}
