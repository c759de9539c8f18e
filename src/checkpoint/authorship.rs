//! Whose work a file is, by the timeline.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};
use std::{fmt, fs};

use anyhow::Result;
use jiff::Timestamp;

use super::node::{CLOCK_TICK, Change, Claim, Node, is_same};
use super::store::Store;
use crate::model::record::{Only, Progress, Record};
use crate::model::{Authorship, EntryKind};
use crate::state::Paths;
use crate::state::config::UndoLimits;

const LOCK_TIMEOUT: Duration = Duration::from_secs(3);

/// What a session has done to a file since anyone else last changed it.
#[derive(Debug, Default, Clone, Copy)]
pub struct Lineage {
    pub is_touched: bool,
    /// The session made it, and not by moving someone else's file.
    pub is_own: bool,
    /// The agent wrote some of it with a file tool, so that no command would make it again.
    pub is_written: bool,
    /// Its content has been reported as lost already, so what is there now is some program's output.
    pub was_replaced: bool,
    /// What was there before the session's changes.
    pub original: Option<Node>,
}

/// Answers for one session, and remembers what it has read.
pub struct History {
    session: String,
    records: RefCell<HashMap<String, Option<Rc<Record>>>>,
    removals: RefCell<HashMap<String, Rc<Removals>>>,
}

/// The files that lost their content during one entry, by that content and by their inodes.
#[derive(Default)]
struct Removals {
    by_content: HashMap<i64, (PathBuf, i64)>,
    by_inode: HashMap<u64, (PathBuf, i64)>,
}

impl History {
    pub fn of(session: &str) -> Self {
        Self { session: session.to_owned(), records: RefCell::default(), removals: RefCell::default() }
    }

    /// The lineage of what was at `path` just before the change with seq `until`.
    pub fn lineage(&self, store: &Store, path: &Path, until: i64) -> Result<Lineage> {
        let mut lineage = Lineage { original: store.node_before(path, until)?, ..Lineage::default() };
        let mut creation = None;
        store.visit_history(path, until, |change, entry| {
            if is_same(change.before, change.after) {
                return Ok(true);
            }
            let is_sure = |record: &Rc<Record>| change.claim <= Claim::Likely && is_accountable(record, path);
            let Some(record) = self.own_record(store, &entry)?.filter(is_sure) else {
                // Some other entry has the better claim to a change that is unlikely to be this one's.
                return Ok(change.claim == Claim::Unlikely);
            };
            (lineage.is_touched, lineage.original) = (true, change.before);
            lineage.is_written |= record.expected.only == Some(Only::Writes);
            lineage.was_replaced |= change.lost;
            creation = change.before.is_none().then_some((change, entry));
            Ok(creation.is_none())
        })?;
        if let Some((change, entry)) = creation {
            lineage.is_own = match self.source(store, &change, &entry)? {
                // The seq only falls, so this ends.
                Some((source, seq)) => self.lineage(store, &source, seq.min(change.seq))?.is_own,
                None => true,
            };
        }
        Ok(lineage)
    }

    fn own_record(&self, store: &Store, id: &str) -> Result<Option<Rc<Record>>> {
        if !self.records.borrow().contains_key(id) {
            let record = store.entry(id)?.map(|entry| entry.record).filter(|record| self.has(record));
            self.records.borrow_mut().insert(id.to_owned(), record.map(Rc::new));
        }
        Ok(self.records.borrow()[id].clone())
    }

    fn has(&self, record: &Record) -> bool {
        record.kind == EntryKind::Call && record.session == self.session
    }

    /// The file that a new one was moved from, if any, with the seq of that change.
    fn source(&self, store: &Store, creation: &Change, entry: &str) -> Result<Option<(PathBuf, i64)>> {
        if !self.removals.borrow().contains_key(entry) {
            let mut removals = Removals::default();
            for change in store.changes(entry)? {
                let Some(before) = change.before.filter(is_traceable) else { continue };
                let source = (change.path, change.seq);
                removals.by_content.extend(before.content.map(|content| (content, source.clone())));
                removals.by_inode.extend(change.after.is_none().then_some((before.inode, source)));
            }
            self.removals.borrow_mut().insert(entry.to_owned(), Rc::new(removals));
        }
        let (removals, made) = (self.removals.borrow()[entry].clone(), creation.after.filter(is_traceable));
        let by_content = made.and_then(|made| removals.by_content.get(&made.content?));
        let source = by_content.or(made.and_then(|made| removals.by_inode.get(&made.inode)));
        Ok(source.filter(|(path, _)| *path != creation.path).cloned())
    }
}

/// While a call is in the background or in its dialog, the person is likely to be at work too.
fn is_accountable(call: &Record, path: &Path) -> bool {
    call.progress == Progress::Running || call.expected.writes.covers(path)
}

/// One empty file is like any other.
fn is_traceable(node: &Node) -> bool {
    node.size > 0 || node.is_folder()
}

/// [`Authorship`] for the gate. It opens the store only when asked, and never writes to it.
pub struct Author {
    paths: Paths,
    history: History,
    store: OnceCell<Option<(Store, Vec<Record>)>>,
}

impl Author {
    pub fn new(paths: &Paths, session: &str) -> Self {
        Self { paths: paths.clone(), history: History::of(session), store: OnceCell::new() }
    }

    fn lineage(&self, path: &Path) -> Option<Lineage> {
        let open = || {
            let deadline = Store::path(&self.paths).exists().then(|| Instant::now() + LOCK_TIMEOUT)?;
            let store = Store::open(&self.paths, UndoLimits::default(), deadline).ok()?;
            let open_calls =
                store.open_calls().ok()?.into_iter().filter(|call| self.history.has(call)).collect();
            Some((store, open_calls))
        };
        let (store, open_calls) = self.store.get_or_init(open).as_ref()?;
        let (known, found) = (store.node(path).ok()?, Node::of(&rustix::fs::lstat(path).ok()?)?);
        let recorded = self.history.lineage(store, path, i64::MAX).ok()?;
        if known.is_some_and(|known| is_as_known(store, path, &known, &found)) {
            return Some(recorded);
        }
        // It has changed since the last checkpoint, which is the session's doing only if a call is still open.
        let modified = Timestamp::try_from(found.modified_at() + CLOCK_TICK).ok()?;
        let is_since = |call: &Record| modified >= call.at;
        open_calls.iter().find(|call| call.covers(path) && is_accountable(call, path) && is_since(call))?;
        Some(Lineage { is_touched: true, is_own: known.is_none() || recorded.is_own, ..recorded })
    }
}

fn is_as_known(store: &Store, path: &Path, known: &Node, found: &Node) -> bool {
    let has_same_bytes = || {
        let content = fs::File::open(path).ok().and_then(|file| store.identify(file).ok()?);
        content.is_some() && content == known.kept_file()
    };
    known.is_same_file(found)
        || (known.is_folder() && known.inode == found.inode)
        || (found.size == known.size && found.kind == known.kind && !found.is_folder() && has_same_bytes())
}

impl Authorship for Author {
    fn is_own(&self, path: &Path) -> bool {
        self.lineage(path).is_some_and(|lineage| lineage.is_own)
    }

    fn is_touched(&self, path: &Path) -> bool {
        self.lineage(path).is_some_and(|lineage| lineage.is_touched)
    }

    fn original(&self, path: &Path) -> Option<String> {
        let content = self.lineage(path).filter(|lineage| lineage.is_touched)?.original?.kept_file()?;
        let (store, _) = self.store.get()?.as_ref()?;
        Some(String::from_utf8_lossy(&store.read(content).ok()?).into_owned())
    }
}

impl fmt::Debug for Author {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Author").field(&self.history.session).finish()
    }
}
