//! The version of a host that is on this machine.

use std::io::Seek;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, bail};

use crate::model::{HostVersion, Setup};
use crate::platform::wait_until;

const PATIENCE: Duration = Duration::from_secs(20);

/// Runs the host, but only if its version makes a difference. `None` counts as the newest.
pub fn of_host(setup: &Setup) -> Option<HostVersion> {
    setup.oldest.as_ref()?;
    printed_by(Command::new(setup.program).arg("--version"))
}

pub fn knows(setup: &Setup, version: Option<&HostVersion>, event: &str) -> bool {
    let since = setup.newer_events.iter().find(|(newer, _)| *newer == event);
    since.zip(version).is_none_or(|((_, since), version)| version >= since)
}

pub fn ensure_new_enough(setup: &Setup, version: Option<&HostVersion>) -> Result<()> {
    match setup.oldest.as_ref().zip(version) {
        Some(((oldest, fault), version)) if version < oldest => {
            bail!("{} {version} is too old: it {fault}; update it to {oldest} or later", setup.title)
        }
        _ => Ok(()),
    }
}

/// The first version number in a command's output.
pub fn printed_by(command: &mut Command) -> Option<HostVersion> {
    let mut output = tempfile::tempfile().ok()?;
    let mut child =
        command.stdin(Stdio::null()).stdout(output.try_clone().ok()?).stderr(Stdio::null()).spawn().ok()?;
    if !wait_until(PATIENCE, || !matches!(child.try_wait(), Ok(None))) {
        let _ = child.kill().and_then(|()| child.wait());
    }
    output.rewind().ok()?;
    std::io::read_to_string(output).ok()?.split_whitespace().find_map(|word| word.parse().ok())
}
