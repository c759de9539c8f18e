//! Keeps a host that runs both its own entry and Claude Code's from having each call held twice.
//!
//! The borrowed entry stays silent, but only on proof that the host's own is running. That it is installed is no
//! proof: a session that started earlier has not loaded it. So the own entry leaves a mark as each session starts.

use anyhow::Result;

use crate::host::{HookEvent, Host, Lifecycle, Payload};
use crate::model::{Call, Origin};
use crate::platform::Process;
use crate::state::Paths;
use crate::state::agents::{self, Agent};

/// Whether this run came through a borrowed entry, and the host's own gets the same event. `entry` is the host that
/// `--host` names.
pub(super) fn has_it_too(
    paths: &Paths,
    payload: &Payload,
    entry: Option<&dyn Host>,
    event: &Result<HookEvent>,
) -> bool {
    let is_own = entry.is_some_and(|entry| entry.name() == payload.host.name());
    match event {
        _ if !payload.host.runs_both_entries() => false,
        Ok(HookEvent::Lifecycle(origin, Lifecycle::SessionStart)) if is_own => {
            // Without the mark a call is held twice, which is safe.
            let _ = agents::register(paths, &key(origin), &mark(payload, origin));
            false
        }
        Ok(HookEvent::Call(Call { origin, .. }, _) | HookEvent::Lifecycle(origin, _)) if !is_own => {
            agents::find(paths, &key(origin)).is_some_and(|left| {
                match (left.process, mark(payload, origin).process) {
                    (Some(then), Some(now)) => then.is(&now),
                    (then, now) => then.is_none() && now.is_none(),
                }
            })
        }
        _ => false,
    }
}

fn key(origin: &Origin) -> String {
    format!("own entry of {}", origin.session)
}

/// It names the host's process, as a session may be resumed by one that has no entry of its own.
fn mark(payload: &Payload, origin: &Origin) -> Agent {
    let process = payload.host.marks(payload, origin).and_then(|marks| Process::find(marks.pid?));
    Agent { process, variable: None }
}
