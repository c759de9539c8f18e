//! The team policies that are in force on this machine: the system's, and that of the hub which it has joined.
//!
//! The daemon keeps the copy of the hub's up to date, so reading that is usually enough. On a machine with
//! neither policy, all this costs two failed opens.

use anyhow::{Context, Result};

use super::launch;
use super::link::LinkClient;
use crate::model::TeamPolicy;
use crate::state::instance::Instance;
use crate::state::join::{self, Code};
use crate::state::{Paths, team_policy};

/// Asks the hub if there is no copy, or no daemon that would have heard of a change.
pub fn current(paths: &Paths) -> Result<Vec<TeamPolicy>> {
    for_call(paths, || false)
}

/// The same, but a call that only reads is judged by any copy, and so never waits for the hub or starts a daemon.
pub fn for_call(paths: &Paths, only_reads: impl FnOnce() -> bool) -> Result<Vec<TeamPolicy>> {
    load(paths, |code, copy| {
        if copy.is_some() && (Instance::running(paths).is_some() || only_reads()) {
            return Ok(copy);
        }
        // Until there is a copy, the code is the latest word on whether the hub has a policy.
        let known =
            copy.clone().or_else(|| (!code.policy && !team_policy::has_copy(paths)).then(String::new));
        let fetched = LinkClient::new(code.clone(), "").and_then(|client| client.hello());
        let text = fetched.map(|welcome| welcome.policy).or_else(|error| known.ok_or(error));
        // The policy holds whether or not it can be kept, or followed.
        if let Ok(text) = &text
            && copy.as_ref() != Some(text)
        {
            let _ = team_policy::save(paths, &code.key, text);
        }
        let _ = launch::ensure(paths);
        text.map(Some).context("this machine has joined a hub, and has no copy of its policy yet")
    })
}

/// As far as the files say.
pub fn stored(paths: &Paths) -> Result<Vec<TeamPolicy>> {
    load(paths, |_, copy| Ok(copy))
}

fn load(
    paths: &Paths,
    update: impl FnOnce(&Code, Option<String>) -> Result<Option<String>>,
) -> Result<Vec<TeamPolicy>> {
    let text = match join::code(paths) {
        Ok(Some(code)) if code.hub => update(
            &code,
            team_policy::copy(paths)?.filter(|copy| copy.hub == code.key).map(|copy| copy.text),
        )?,
        Ok(_) => None,
        // Damaging the code must not lift the policy.
        Err(_) => team_policy::copy(paths)?.map(|copy| copy.text),
    };
    let of_hub =
        text.filter(|text| !text.is_empty()).map(|text| team_policy::parse(team_policy::OF_HUB, text));
    Ok(team_policy::of_system()?.into_iter().chain(of_hub.transpose()?).collect())
}
