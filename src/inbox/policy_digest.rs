//! Tells a machine's poll whether its copy of the team's policy is current, without reading the policy for each poll.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::sync::watch;

use super::store::Store;
use crate::model::text;

/// Word of another process's change can be lost, so even with none the policy is read again after this.
const TRUSTED_FOR: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct PolicyDigest(Mutex<Option<Reading>>);

struct Reading {
    digest: String,
    at: Instant,
    /// Subscribed to before the policy was read.
    settings: watch::Receiver<()>,
}

impl PolicyDigest {
    /// The policy's text, unless `known` is its digest. Text that is returned has always just been read.
    pub fn newer_than(&self, known: &str, store: &Store, now: Instant) -> Result<Option<String>> {
        let confirms = |last: &Reading| {
            last.digest == known
                && now < last.at + TRUSTED_FOR
                && matches!(last.settings.has_changed(), Ok(false))
        };
        if self.last().as_ref().is_some_and(confirms) {
            return Ok(None);
        }
        let settings = store.changes.settings.subscribe();
        let policy = store.team_policy()?;
        let digest = text::sha256(&policy);
        let is_known = digest == known;
        *self.last() = Some(Reading { digest, at: now, settings });
        Ok((!is_known).then_some(policy))
    }

    fn last(&self) -> MutexGuard<'_, Option<Reading>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::state::Paths;

    #[test]
    fn the_policy_is_read_again_after_a_change_a_mismatch_or_a_while() {
        let folder = tempfile::tempdir().unwrap();
        let paths =
            Paths { home: None, config: folder.path().join("config.toml"), state: folder.path().into() };
        let [store, unheard] = [(); 2].map(|()| Store::of_daemon(&paths).unwrap());
        let (digest, start) = (PolicyDigest::default(), Instant::now());
        let poll = |known: &str, now| digest.newer_than(&text::sha256(known), &store, now).unwrap();
        assert_eq!(poll("", start), None);

        store.set_team_policy(Some("first")).unwrap();
        assert_eq!(poll("", start).as_deref(), Some("first"));

        unheard.set_team_policy(Some("second")).unwrap();
        assert_eq!(poll("first", start), None);
        assert_eq!(poll("first", start + TRUSTED_FOR).as_deref(), Some("second"));

        // A machine that is ahead of this replica is not sent the older text.
        unheard.set_team_policy(Some("third")).unwrap();
        assert_eq!(poll("third", start + TRUSTED_FOR), None);
    }
}
