//! Gets the grants that follow a person here in time for the first call that could use them.

use super::Run;
use crate::client::Client;
use crate::model::{Origin, Part};
use crate::state::{join, remotes};

/// No grant that follows bears on any other call, so none of those pays for them.
pub(super) fn may_matter(parts: &[Part]) -> bool {
    parts.iter().any(|part| !part.read_only || !part.effects.is_empty())
}

/// Pins the remote of the project that the agent was started in, before the agent can change it. A repository that it
/// has made since could name any remote. Says whether the call must be judged again.
pub(super) fn catch_up(run: &Run, origin: &Origin, parts: &[Part]) -> bool {
    let paths = &run.paths;
    if !may_matter(parts) || !join::has_hub(paths) {
        return false;
    }
    let start = origin.workspace.as_ref().or(origin.cwd.as_ref());
    let is_behind = start.is_some_and(|start| matches!(remotes::pin_if_new(paths, start), Ok(false)));
    if is_behind {
        // If the hub is out of reach, the grants that are here already count.
        Client::exchange_grants(paths);
    }
    is_behind
}
