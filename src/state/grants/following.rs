//! What an exchange with the hub does to the grants here.
//!
//! A grant that follows its owner is never changed, only added and revoked, and the hub remembers each revoked id. So
//! changes from several machines can meet in any order. This machine sends what it has added and revoked, and takes the
//! reply as the whole truth, but for what has happened here since.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use jiff::Timestamp;

use super::{GrantsFile, read, update};
use crate::model::Grant;
use crate::model::link::MOST_GRANT_CHANGES;
use crate::state::paths::Paths;

/// The part of the file that an exchange is about.
pub struct Outgoing {
    pub added: Vec<Grant>,
    pub revoked: Vec<String>,
    /// Of the grants that were made here and follow.
    pub remotes: BTreeSet<String>,
}

impl Outgoing {
    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.revoked.is_empty()
    }
}

/// As many of the changes that the hub has not confirmed as one exchange can carry.
pub fn outgoing(paths: &Paths) -> Result<Outgoing> {
    let GrantsFile { grants, mut revoked, .. } = read(paths)?;
    revoked.truncate(MOST_GRANT_CHANGES);
    let own = grants.iter().filter(|grant| grant.machine.is_none());
    let remotes = own.filter_map(|grant| grant.remote.clone()).collect();
    let added = grants.into_iter().filter(|grant| grant.unsent).take(MOST_GRANT_CHANGES).collect();
    Ok(Outgoing { added, revoked, remotes })
}

/// Takes in the hub's reply to `sent`. `standing` is all that it has for the remotes here, and the grants in `kept`
/// were not taken, and stay on this machine.
pub fn merge(paths: &Paths, sent: &Outgoing, standing: Vec<Grant>, kept: &[String]) -> Result<()> {
    update(paths, |file| {
        file.merge(sent, standing, kept);
        Ok(())
    })
}

impl GrantsFile {
    fn merge(&mut self, sent: &Outgoing, standing: Vec<Grant>, kept: &[String]) {
        self.revoked.retain(|id| !sent.revoked.contains(id));
        let is_live =
            |grant: &Grant| !self.revoked.contains(&grant.id) && !grant.has_lapsed(Timestamp::now());
        let mut standing: HashMap<_, _> =
            standing.into_iter().filter(is_live).map(|grant| (grant.id.clone(), grant)).collect();
        self.grants.retain_mut(|grant| {
            grant.unsent &= sent.added.iter().all(|sent| sent.id != grant.id);
            match standing.remove(&grant.id) {
                // It may be from before this machine left and joined again.
                Some(theirs) if theirs.subject == grant.subject => grant.remote = theirs.remote,
                _ if kept.contains(&grant.id) => grant.remote = None,
                _ => return grant.remote.is_none() || grant.unsent,
            }
            true
        });
        let mut new: Vec<Grant> = standing.into_values().collect();
        new.sort_by_key(|grant| grant.created_at);
        self.grants.extend(new);
    }
}

/// For a machine that the hub has stopped answering, which would not hear of a revocation.
pub fn drop_received(paths: &Paths) -> Result<()> {
    update(paths, |file| {
        file.grants.retain(|grant| grant.machine.is_none());
        Ok(())
    })
}

/// Drops the grants that came from the hub, and keeps those that were made here to this machine. Revocations that
/// have not gone out wait for the next hub, in case that is the same.
pub fn detach(paths: &Paths) -> Result<()> {
    update(paths, |file| {
        file.grants.retain(|grant| grant.machine.is_none());
        file.grants.iter_mut().for_each(|grant| (grant.remote, grant.unsent) = (None, false));
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn grants(ids: &str, unsent: bool) -> Vec<Grant> {
        let grant = |id| {
            json!({"id": id, "program": id, "scope": "project", "remote": "r", "unsent": unsent,
                "created_at": "2026-01-01T00:00:00Z"})
        };
        ids.split(' ').map(|id| serde_json::from_value(grant(id)).unwrap()).collect()
    }

    #[test]
    fn what_happens_here_during_an_exchange_outlasts_its_reply() {
        let sent = Outgoing {
            added: grants("taken refused overruled", true),
            revoked: vec!["revoked-before".into()],
            remotes: BTreeSet::new(),
        };
        let mut file = GrantsFile {
            version: 1,
            grants: [grants("old gone", false), sent.added.clone(), grants("added-since", true)].concat(),
            revoked: vec!["revoked-before".into(), "revoked-since".into()],
        };
        file.merge(&sent, grants("old taken revoked-since new", false), &["refused".into()]);
        let left: Vec<_> =
            file.grants.iter().map(|grant| (&*grant.id, grant.remote.is_some(), grant.unsent)).collect();
        assert_eq!(
            left,
            [
                ("old", true, false),
                ("taken", true, false),
                ("refused", false, false),
                ("added-since", true, true),
                ("new", true, false)
            ]
        );
        assert_eq!(file.revoked, ["revoked-since"]);
    }
}
