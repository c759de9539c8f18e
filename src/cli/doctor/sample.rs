//! Trying an installed hook on a sample call.

use std::io::{Seek, Write};
use std::process::Command;

use anyhow::{Result, bail};
use serde_json::Value;

use crate::host;
use crate::model::{EffectId, Setup};
use crate::state::join;

/// Denied under any config, and only ever text in a payload.
const SAMPLE: &str = "holdpoint approve --all --yes";

/// Runs `hook` as the host would, but with a state folder of its own, so as to leave no trace.
pub fn ensure_denied(setup: &Setup, hook: &mut Command) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let mut payload = tempfile::tempfile()?;
    write!(payload, "{}", host::named(setup.host)?.sample(SAMPLE, scratch.path()))?;
    payload.rewind()?;
    hook.env("HOLDPOINT_HOME", scratch.path().join("state")).env_remove(join::VARIABLE);
    let output = hook.env("HOLDPOINT_MODE", "guard").env("HOLDPOINT_WINDOW", "0").stdin(payload).output()?;
    let reply = serde_json::from_slice::<Value>(&output.stdout).unwrap_or_default().to_string();
    if !output.status.success() || !reply.contains(EffectId::GuardTamper.as_str()) {
        let said =
            String::from_utf8_lossy(if output.stderr.is_empty() { &output.stdout } else { &output.stderr });
        bail!("it did not deny a sample call ({}), and said {:?}", output.status, said.trim());
    }
    Ok(())
}

pub fn shell(command: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", command]);
    shell
}
