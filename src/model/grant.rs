//! Remembered approvals, and where each applies.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::project::Project;
use super::scope::Scope;
use super::subject::Subject;
use super::{text, units};

/// Where a call is made, as far as grants care.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct GrantContext {
    pub session: Option<String>,
    pub turn: Option<String>,
    pub project: Option<Project>,
    /// The git folder that the project shares with its other worktrees.
    pub repository: Option<PathBuf>,
    /// On a machine that has joined a hub: the hash of the project's remote, which its other clones share.
    pub remote: Option<String>,
    /// The project grants that are made for this call follow their owner.
    #[serde(default)]
    pub follows: bool,
}

impl GrantContext {
    fn repository_identity(&self) -> Option<String> {
        self.repository.as_ref().map(|folder| text::sha256(folder.as_os_str().as_encoded_bytes()))
    }

    /// The scopes that can be tied to this place.
    pub fn scopes(&self) -> Vec<Scope> {
        let scopes = [
            (Scope::Once, true),
            (Scope::Turn, self.session.is_some() && self.turn.is_some()),
            (Scope::Session, self.session.is_some()),
            (Scope::Project, self.project.is_some()),
            (Scope::Always, true),
        ];
        scopes.into_iter().filter_map(|(scope, known)| known.then_some(scope)).collect()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Grant {
    pub id: String,
    #[serde(flatten)]
    pub subject: Subject,
    pub scope: Scope,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turn: Option<String>,
    /// The project's identity.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// The project's label, for people.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The identity of the repository in whose other worktrees it also applies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repository: Option<String>,
    /// For a grant that follows its owner through a hub: the hash of the remote in whose clones it applies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remote: Option<String>,
    /// The machine that it was made on, unless that is this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub machine: Option<String>,
    /// The hub has not confirmed it yet.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unsent: bool,
    /// For an `always` grant with a repository: the worktree that its target is in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worktree: Option<PathBuf>,
    /// The request whose approval made it, and with which it goes if that approval does not stand.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<String>,
    pub created_at: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<Timestamp>,
}

impl Grant {
    /// A decision counts this time in whole seconds, so less would be none.
    pub fn check_lasts(lasts: Duration) -> Result<()> {
        ensure!(lasts.as_secs() > 0, "`for` must be at least a second");
        Ok(())
    }

    /// Ties `subject` to as much of `place` as `scope` calls for.
    pub fn new(
        id: String,
        subject: &Subject,
        scope: Scope,
        place: &GrantContext,
        now: Timestamp,
    ) -> Result<Self> {
        let known = scope != Scope::Once && place.scopes().contains(&scope);
        ensure!(known, "there is no {scope} to tie a grant to");
        let project = place.project.as_ref().filter(|_| scope == Scope::Project);
        // `always` must reach as far as `project` does.
        let worktree = place.project.as_ref().map(|project| project.root.clone()).filter(|root| {
            scope == Scope::Always && place.repository.is_some() && subject.relative_to(root) != *subject
        });
        let remote = place.remote.clone().filter(|_| project.is_some() && place.follows);
        Ok(Self {
            id,
            subject: project.map_or_else(|| subject.clone(), |project| subject.relative_to(&project.root)),
            scope,
            session: place.session.clone().filter(|_| matches!(scope, Scope::Turn | Scope::Session)),
            turn: place.turn.clone().filter(|_| scope == Scope::Turn),
            project: project.map(Project::identity),
            label: project.map(Project::label),
            repository: place.repository_identity().filter(|_| project.is_some() || worktree.is_some()),
            unsent: remote.is_some(),
            remote,
            machine: None,
            worktree,
            request: None,
            created_at: now,
            expires_at: None,
        })
    }

    /// What the hub and other machines get of a grant that was made on `machine`, if it is one that may follow. Each
    /// of them checks that again.
    pub fn for_others(&self, machine: &str) -> Option<Self> {
        let may_follow = self.scope == Scope::Project && self.remote.is_some() && self.subject.is_portable();
        may_follow.then(|| Self {
            machine: Some(machine.to_owned()),
            unsent: false,
            session: None,
            turn: None,
            project: None,
            repository: None,
            worktree: None,
            request: None,
            ..self.clone()
        })
    }

    pub fn has_lapsed(&self, now: Timestamp) -> bool {
        // A clock that was set back must not stretch a timed grant.
        let from_the_future = units::between(now, self.created_at) > Duration::from_mins(1);
        self.expires_at.is_some_and(|end| end <= now || from_the_future)
            || self.scope.longest().is_some_and(|longest| units::between(self.created_at, now) > longest)
    }

    pub fn covers(&self, wanted: &Subject, place: &GrantContext) -> bool {
        let same = |ours: &Option<String>, theirs: &Option<String>| ours.is_some() && ours == theirs;
        let in_repository = || same(&self.repository, &place.repository_identity());
        match (self.scope, &place.project) {
            (Scope::Always, _) if self.subject.covers(wanted) => true,
            (Scope::Always, Some(project)) => self.worktree.as_ref().is_some_and(|worktree| {
                self.subject.relative_to(worktree).covers(&wanted.relative_to(&project.root))
                    && in_repository()
            }),
            (Scope::Session, _) => same(&self.session, &place.session) && self.subject.covers(wanted),
            (Scope::Turn, _) => {
                same(&self.session, &place.session)
                    && same(&self.turn, &place.turn)
                    && self.subject.covers(wanted)
            }
            (Scope::Project, Some(project)) => {
                self.subject.covers(&wanted.relative_to(&project.root))
                    && (self.project == Some(project.identity())
                        || in_repository()
                        || same(&self.remote, &place.remote))
            }
            (Scope::Project | Scope::Always, None) | (Scope::Once, _) => false,
        }
    }

    /// Where it applies, as the end of a sentence.
    pub fn reach(&self) -> String {
        match (&self.label, &self.repository) {
            (Some(label), _) if self.remote.is_some() => {
                format!("in every clone of {label}, on all your machines")
            }
            (Some(label), Some(_)) => format!("in the project {label} and its worktrees"),
            (Some(label), None) => format!("in the project {label} alone"),
            (None, _) => self.scope.reach(self.remote.is_some()).to_owned(),
        }
    }

    /// Whether the two cover the same, however long each lasts.
    pub fn repeats(&self, other: &Self) -> bool {
        let same_project = self.repository == other.repository
            && (self.repository.is_some() || self.project == other.project);
        self.remote == other.remote
            && (self.remote.is_some() || same_project)
            && (&self.subject, self.scope, &self.session, &self.turn)
                == (&other.subject, other.scope, &other.session, &other.turn)
    }

    /// Whether to revoke it with `revoked`. Several machines may each have granted the same.
    pub fn goes_with(&self, revoked: &Self) -> bool {
        self.id == revoked.id || (self.remote.is_some() && self.repeats(revoked))
    }

    pub fn outlasts(&self, other: &Self) -> bool {
        self.expires_at.is_none_or(|end| other.expires_at.is_some_and(|other| other <= end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place(session: &str, turn: &str, root: &str) -> GrantContext {
        GrantContext {
            session: Some(session.into()),
            turn: Some(turn.into()),
            project: Some(Project { root: root.into() }),
            ..GrantContext::default()
        }
    }

    #[test]
    fn each_scope_reaches_as_far_as_its_name() {
        let subject = Subject::Program { program: "cargo test".into() };
        let places =
            [place("s", "t", "/a"), place("s", "t2", "/a"), place("s2", "t", "/a"), place("s2", "t", "/b")];
        for (scope, reach) in [(Scope::Turn, 1), (Scope::Session, 2), (Scope::Project, 3), (Scope::Always, 4)]
        {
            let grant = Grant::new("g".into(), &subject, scope, &places[0], Timestamp::UNIX_EPOCH).unwrap();
            let covered = places.each_ref().map(|place| grant.covers(&subject, place));
            assert_eq!(covered, [0, 1, 2, 3].map(|index| index < reach), "{scope}");
        }
    }
}
