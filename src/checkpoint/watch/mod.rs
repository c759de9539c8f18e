//! Tells a hook where to look in a tree that is too large to scan. The daemon keeps the [`Watches`].
//!
//! A watch is only a hint: the hook still compares the folders that it names with the store. Events are
//! read when a hook asks, and not before, so an idle daemon stays asleep, and an answer covers all that
//! happened before the question. Wherever that cannot be promised, the answer is to scan.

mod protocol;
mod tree;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use self::protocol::{Cursor, News, Question};
use self::tree::Watch;

/// Watches count against a limit that the person's editor shares, so unused ones are given back.
const UNUSED_FOR: Duration = Duration::from_hours(1);

#[derive(Default)]
pub struct Watches {
    /// `None` for a tree that cannot be watched, so that it is not tried for every call.
    trees: HashMap<PathBuf, (Option<Watch>, Instant)>,
}

impl Watches {
    /// `None` if the tree cannot be watched.
    pub fn answer(&mut self, root: &Path, cursor: Option<Cursor>) -> Option<News> {
        self.trees.retain(|_, (_, asked)| asked.elapsed() < UNUSED_FOR);
        let start = || (Watch::start(root), Instant::now());
        let (slot, asked) = self.trees.entry(root.to_owned()).or_insert_with(start);
        if !slot.as_mut()?.catch_up() {
            // The old watches go first, as both sets may not fit.
            *slot = None;
            *slot = Watch::start(root);
        }
        *asked = Instant::now();
        Some(slot.as_mut()?.news(cursor))
    }
}
