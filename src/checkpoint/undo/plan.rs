//! Decides what each path is to hold after an undo.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use similar::TextMerge;

use crate::checkpoint::database::Version;
use crate::checkpoint::node::{Change, Claim, Gap, Node, is_same};
use crate::checkpoint::store::Store;
use crate::model::record::{Area, Extent, Record};
use crate::model::{LeftAlone, UndoOutcome};

const LARGEST_MERGE: u64 = 8 << 20;

pub struct Plan<'a> {
    pub store: &'a Store,
    /// The newest of the entries being undone, from whose project paths are shown.
    pub record: &'a Record,
    pub force: bool,
    pub actions: BTreeMap<PathBuf, Action>,
    /// Databases that are open, and so are restored through SQLite.
    pub live: Vec<(PathBuf, Version)>,
    pub outcome: UndoOutcome,
}

/// What is at a path, and what is to be there.
#[derive(Debug, Clone, Copy)]
pub struct Action {
    pub now: Option<Node>,
    pub target: Option<Node>,
    pub is_merge: bool,
}

impl<'a> Plan<'a> {
    pub fn new(store: &'a Store, record: &'a Record, force: bool) -> Self {
        Self {
            store,
            record,
            force,
            actions: BTreeMap::new(),
            live: Vec::new(),
            outcome: UndoOutcome::default(),
        }
    }

    /// Where it writes. What it makes anew is looked at whole, as all that is in it is then known to be new.
    pub fn areas(&self) -> impl Iterator<Item = Area> {
        let extent = |action: &Action| if action.now.is_none() { Extent::Whole } else { Extent::Itself };
        self.actions.iter().map(move |(path, action)| Area::new(path, extent(action)))
    }

    /// Takes back `steps`, which are one path's changes in order, keeping whatever came between or after them.
    pub fn add(&mut self, steps: &[Change]) -> Result<()> {
        let Some(Change { path, before: first, .. }) = steps.first() else { return Ok(()) };
        let now = self.store.node(path)?;
        let mut target = Ok(now);
        for step in steps.iter().rev() {
            target = match target {
                Ok(held) => self.take_back(step, held)?,
                conflict => conflict,
            };
        }
        match target {
            _ if is_same(now, *first) => {}
            Ok(target) => self.set(path, now, target, !is_same(target, *first)),
            Err(_) if self.force => {
                self.outcome.has_replaced_work = true;
                self.set(path, now, *first, false);
            }
            Err(reason) => self.leave(path, reason),
        }
        Ok(())
    }

    pub fn set(&mut self, path: &Path, now: Option<Node>, target: Option<Node>, is_merge: bool) {
        if !is_same(now, target) {
            self.actions.insert(path.to_owned(), Action { now, target, is_merge });
        }
    }

    pub fn leave(&mut self, path: &Path, reason: LeftAlone) {
        self.outcome.left.push((self.record.show(path), reason));
    }

    /// What `held` becomes without one change.
    fn take_back(&self, step: &Change, held: Option<Node>) -> Result<Result<Option<Node>, LeftAlone>> {
        // Bringing back what is gone harms nobody, whoever removed it.
        let is_harmless =
            step.after.is_none() || step.is_of_folder() || (step.lost && step.claim != Claim::Foreign);
        Ok(match (step.before, step.after, held) {
            _ if is_same(held, step.before) => Ok(held),
            _ if step.claim >= Claim::Unlikely && !is_harmless => Err(LeftAlone::ChangedMeanwhile),
            _ if is_same(held, step.after) => Ok(step.before),
            // A folder that has been made again, or removed since, is no work in itself.
            _ if step.is_of_folder() && held.is_none_or(|held| held.is_folder()) => Ok(held),
            (Some(before), Some(after), Some(held)) if !self.force => {
                self.merge(before, after, held)?.map(Some).ok_or(LeftAlone::ChangedSince)
            }
            _ => Err(LeftAlone::ChangedSince),
        })
    }

    /// `held`, with the change from `before` to `after` reversed in it.
    fn merge(&self, before: Node, after: Node, held: Node) -> Result<Option<Node>> {
        let mode = if held.mode == after.mode { before.mode } else { held.mode };
        let (Some(ours), Some(base), Some(theirs)) =
            (before.kept_file(), after.kept_file(), held.kept_file())
        else {
            return Ok(None);
        };
        if ours == base || theirs == base {
            return Ok(Some(Node { mode, ..if ours == base { held } else { before } }));
        }
        if [before, after, held].iter().any(|node| node.size > LARGEST_MERGE) {
            return Ok(None);
        }
        let (ours, base, theirs) = (self.store.read(ours)?, self.store.read(base)?, self.store.read(theirs)?);
        if [&ours, &base, &theirs].iter().any(|bytes| bytes.contains(&0)) {
            return Ok(None);
        }
        let merge = TextMerge::from_lines(&base[..], &ours[..], &theirs[..]);
        if merge.is_conflicted() {
            return Ok(None);
        }
        let mut merged = Vec::new();
        merge.to_writer(&mut merged)?;
        let content = Some(self.store.write(|| self.store.put_bytes(&merged))?);
        Ok(Some(Node { mode, content, size: merged.len() as u64, ..held }))
    }
}

impl Action {
    /// Why the target cannot be written from the store.
    pub fn missing(&self) -> Option<Gap> {
        self.target.and_then(|target| target.gap).filter(|gap| *gap != Gap::Unlisted || self.now.is_none())
    }
}
