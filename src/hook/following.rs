//! Gets the grants that follow a person here in time for the first call that could use them.

use super::Run;
use crate::client::Client;
use crate::model::{Origin, Part};
use crate::state::{join, project, remotes};

/// No grant that follows bears on any other call, so none of those pays for them.
pub(super) fn may_matter(parts: &[Part]) -> bool {
    parts.iter().any(|part| !part.read_only || !part.effects.is_empty())
}

/// Pins the remote of the project that the agent was started in, before the agent can change it. A repository that it
/// has made since could name any remote. Says whether the call must be judged again.
pub(super) fn catch_up(run: &Run, origin: &Origin, parts: &[Part]) -> bool {
    let paths = &run.paths;
    if !may_matter(parts) || !join::is_joined(paths) {
        return false;
    }
    let folder = origin.workspace.as_ref().or(origin.cwd.as_ref());
    let project = folder.and_then(|folder| project::find(folder, None, paths.home.as_deref()));
    let place = project.map(project::grant_context).unwrap_or_default();
    let is_behind = remotes::pin_if_new(paths, &place).is_ok_and(|is_up_to_date| !is_up_to_date);
    if is_behind {
        // If the hub is out of reach, the grants that are here already count.
        Client::exchange_grants(paths);
    }
    is_behind
}
