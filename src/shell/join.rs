//! The record of where paths of execution split, and of what each has done by the time they meet.

use std::collections::{BTreeSet, HashMap};

use super::symbols::Symbols;
use super::syntax::Boundary;
use super::variables::{self, Variable};

/// The point where paths split.
#[derive(Clone, Copy)]
pub struct Fork {
    pub(super) variables: variables::Mark,
    pub(super) successes: usize,
}

/// What the paths from one [`Fork`] have done by the time they meet.
#[derive(Default, Clone)]
pub struct Join {
    /// The variables that each path has set.
    pub(super) changes: Vec<HashMap<String, Variable>>,
    /// The version of the variables when the last path was added.
    pub(super) version: Option<usize>,
    /// The commands that have succeeded on every path. `None` until one is added.
    pub(super) successes: Option<Vec<usize>>,
}

impl Join {
    pub fn is_empty(&self) -> bool {
        self.successes.is_none()
    }

    pub fn successes(&self) -> Vec<usize> {
        self.successes.clone().unwrap_or_default()
    }

    pub fn extend(&mut self, other: Self) {
        self.changes.extend(other.changes);
        self.version = None;
        self.successes = match (self.successes.take(), other.successes) {
            (Some(ours), Some(theirs)) => {
                let theirs = BTreeSet::from_iter(theirs);
                Some(ours.into_iter().filter(|id| theirs.contains(id)).collect())
            }
            (ours, theirs) => ours.or(theirs),
        };
    }

    pub(super) fn add_successes(&mut self, symbols: &Symbols, fork: Fork) -> usize {
        let all = self.successes.get_or_insert_with(|| symbols.successes_since(fork.successes).to_vec());
        all.retain(|id| symbols.has_succeeded(*id));
        all.len()
    }
}

/// A construct that is being walked, with the paths that have left it early.
pub struct Scope {
    pub(super) boundary: Boundary,
    pub(super) fork: Fork,
    pub(super) exits: Join,
}
