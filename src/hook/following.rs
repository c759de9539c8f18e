//! Which calls are worth a word with the hub first, for its policy or for the grants that follow a person.

use std::path::Path;

use crate::client::Client;
use crate::model::Part;
use crate::state::{Paths, join, remotes};

/// No grant that follows bears on any other call, so none of those pays for them.
pub(super) fn may_matter(parts: &[Part]) -> bool {
    parts.iter().any(|part| !part.read_only || !part.effects.is_empty())
}

/// Pins the remote of the project that the agent was started in, before the agent can change it. A repository that it
/// has made since could name any remote. If the hub is out of reach, the grants that are here already count.
pub(super) fn catch_up(paths: &Paths, started_in: &Path) {
    if join::has_hub(paths) && matches!(remotes::pin_if_new(paths, started_in), Ok(false)) {
        Client::exchange_grants(paths);
    }
}
