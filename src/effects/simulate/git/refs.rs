//! What the line has done to one repository's branches, stashes and settings. Numbers are ids of commands.

use crate::effects::harm::{Doubt, RefChange};
use crate::effects::operation::git::HEAD;
use crate::shell::Symbols;

#[derive(Default)]
pub struct Refs {
    /// Each checkout, with the branch as it was named.
    pub checkouts: Vec<(usize, String)>,
    /// The commands that have given the current commit another branch.
    pub pins: Vec<usize>,
    /// The commands that have given a branch's commits another ref, with that branch as it was named.
    pub kept: Vec<(usize, String)>,
    /// The deletions that those excuse, for as long as no other ref goes.
    pub excused: Vec<RefChange>,
    pub deleted_branches: Vec<String>,
    pub has_commits: bool,
    /// The last commit, unless the line has left it since.
    pub last_commit: Option<usize>,
    /// The stashes that the line has made, oldest first, each with the command that may have removed it.
    pub own_stashes: Vec<(usize, Option<usize>)>,
    /// The stashes from before that have been removed, each by its place in the list at the time.
    pub unstashed: Vec<(usize, usize)>,
    /// The last command to apply a stash from before, with that stash's place.
    pub applied: Option<(usize, usize)>,
    pub unsettled: Vec<Unsettled>,
    pub settings: Vec<(String, String)>,
}

/// A command that may put changes in the work tree which cannot be seen there yet.
pub struct Unsettled {
    pub command: String,
    /// It does not, if this command has made a stash for it to take.
    pub unless_stashed: Option<usize>,
}

impl Refs {
    /// The branches that may be checked out, as they were named. The last is the likeliest.
    pub fn current(&self, symbols: &Symbols) -> Vec<&str> {
        let certain = self.checkouts.iter().rposition(|(by, _)| symbols.has_succeeded(*by));
        let since = self.checkouts.iter().skip(certain.unwrap_or(0)).map(|(_, branch)| branch.as_str());
        certain.is_none().then_some(HEAD).into_iter().chain(since).collect()
    }

    pub fn is_pinned(&self, symbols: &Symbols) -> bool {
        self.pins.iter().any(|by| symbols.has_succeeded(*by))
    }

    pub fn unsettled_by(&self, has_stashed: impl Fn(usize) -> bool) -> Option<Doubt> {
        let earlier =
            self.unsettled.iter().find(|earlier| !earlier.unless_stashed.is_some_and(&has_stashed))?;
        Some(Doubt::Earlier(earlier.command.clone()))
    }
}
