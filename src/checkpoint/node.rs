//! What is at a path at one moment, and how that changed.

use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustix::fs::{FileType, Stat};
use serde::{Deserialize, Serialize};

use crate::model::ChangeKind;
use crate::model::record::Record;

/// File times move in steps. This is longer than any kernel's, and the next than any file system's.
pub const CLOCK_TICK: Duration = Duration::from_millis(20);
const COARSE_CLOCK_TICK: Duration = Duration::from_secs(2);

/// The id of some content in the store. Equal ids mean equal bytes.
pub type Content = i64;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub kind: Kind,
    /// The permission bits.
    pub mode: u32,
    pub size: u64,
    /// In nanoseconds since 1970.
    pub modified: i64,
    pub inode: u64,
    /// A file's bytes, or where a symlink points.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content: Option<Content>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gap: Option<Gap>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    File,
    Link,
    Folder,
}

/// Why a file's content, or all that is in a folder, is not kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gap {
    Regenerable,
    /// For one of git's packs, `content` is then a pack of just what no remote has.
    TooLarge,
    NoRoom,
    Unreadable,
    /// A folder that no checkpoint has been all through yet.
    Unlisted,
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Regenerable => "a tool can regenerate it",
            Self::TooLarge => "it is over the limit `undo.per_call`",
            Self::NoRoom => "there is no room for it within `undo.total`",
            Self::Unreadable => "it cannot be read",
            Self::Unlisted => "no checkpoint has reached it yet",
        })
    }
}

// The types of these fields differ between systems.
#[allow(clippy::unnecessary_cast)]
impl Node {
    /// Without its content. `None` for a socket, a pipe or a device, which have none to keep.
    pub fn of(stat: &Stat) -> Option<Self> {
        let kind = match FileType::from_raw_mode(stat.st_mode) {
            FileType::RegularFile => Kind::File,
            FileType::Symlink => Kind::Link,
            FileType::Directory => Kind::Folder,
            _ => return None,
        };
        let size = if kind == Kind::Folder { 0 } else { stat.st_size as u64 };
        let modified = nanoseconds(stat.st_mtime as i64, stat.st_mtime_nsec as i64);
        let (mode, inode) = (stat.st_mode as u32 & 0o7777, stat.st_ino as u64);
        Some(Self { kind, mode, size, modified, inode, content: None, gap: None })
    }

    pub fn is_folder(&self) -> bool {
        self.kind == Kind::Folder
    }

    /// The content of a regular file, if it is kept.
    pub fn kept_file(&self) -> Option<Content> {
        self.content.filter(|_| self.kind == Kind::File && self.gap.is_none())
    }

    pub fn modified_at(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_nanos(self.modified.max(0) as u64)
    }

    /// Whether the two are one file that has not been written to in between, though it may have moved.
    /// The inode alone would not do: a new file often gets the one that was freed last.
    pub fn is_same_file(&self, other: &Self) -> bool {
        (self.kind, self.inode, self.size, self.modified)
            == (other.kind, other.inode, other.size, other.modified)
    }
}

/// Whether a person would call the two the same: times and inodes do not count.
pub fn is_same(one: Option<Node>, other: Option<Node>) -> bool {
    let (Some(one), Some(other)) = (one, other) else { return one.is_none() && other.is_none() };
    let has_same_content = match one.gap.or(other.gap) {
        _ if one.is_folder() => true,
        None => one.content == other.content,
        Some(_) => (one.size, one.modified) == (other.size, other.modified),
    };
    (one.kind, one.mode) == (other.kind, other.mode) && has_same_content
}

/// A digest of a file's metadata. While it stays the same, the file need not be read again.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp(pub i64);

#[allow(clippy::unnecessary_cast)]
impl Stamp {
    pub fn of(stat: &Stat) -> Self {
        let fields = [
            nanoseconds(stat.st_ctime as i64, stat.st_ctime_nsec as i64),
            nanoseconds(stat.st_mtime as i64, stat.st_mtime_nsec as i64),
            stat.st_size as i64,
            stat.st_ino as i64,
            stat.st_mode as i64,
        ];
        // Each step is one-to-one, so a change to any one field always changes the result.
        let mix =
            |digest: i64, field: i64| (digest.rotate_left(29) ^ field).wrapping_mul(0x2545_F491_4F6C_DD1D);
        Self(fields.into_iter().fold(0, mix))
    }

    /// The stamp, unless the file changed so shortly before `read_at` that another change could leave
    /// its metadata the same. git calls such a file racily clean.
    pub fn if_settled(stat: &Stat, read_at: SystemTime) -> Option<Self> {
        let changed = UNIX_EPOCH + Duration::new(stat.st_ctime.try_into().ok()?, stat.st_ctime_nsec as u32);
        let tick = if stat.st_ctime_nsec == 0 { COARSE_CLOCK_TICK } else { CLOCK_TICK };
        (changed + tick < read_at).then(|| Self::of(stat))
    }
}

fn nanoseconds(seconds: i64, nanoseconds: i64) -> i64 {
    seconds.saturating_mul(1_000_000_000).saturating_add(nanoseconds)
}

/// What became of one path. `None` means that nothing was there.
#[derive(Debug, Clone)]
pub struct Change {
    /// Counts up through all changes in the store.
    pub seq: i64,
    /// The same, unless later changes have been joined to it.
    pub last_seq: i64,
    pub path: PathBuf,
    pub before: Option<Node>,
    pub after: Option<Node>,
    pub claim: Claim,
    /// The content from before is now nowhere else.
    pub lost: bool,
}

/// How sure it is that a call made a change that happened while it ran. Surest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Claim {
    /// No other session's call was running.
    Sole,
    /// Others were, but this one fits best.
    Likely,
    Unlikely,
    /// The call is known not to write what is there now.
    Foreign,
}

impl Change {
    pub fn kind(&self) -> ChangeKind {
        match (self.before, self.after) {
            (None, _) => ChangeKind::Created,
            (_, None) => ChangeKind::Deleted,
            _ => ChangeKind::Modified,
        }
    }

    /// The path as a person in the record's project would write it, with a slash after a folder.
    pub fn show(&self, record: &Record) -> String {
        record.show(&self.path) + if self.is_of_folder() { "/" } else { "" }
    }

    pub fn is_of_folder(&self) -> bool {
        self.before.iter().chain(&self.after).all(Node::is_folder)
    }
}

/// Joins each run of changes to one path that follow on from each other, and drops those that come to
/// nothing. The result is in the order of the paths, and for one path in the order of time.
pub fn coalesce(mut changes: Vec<Change>) -> Vec<Change> {
    changes.sort_by(|one, other| (&one.path, one.seq).cmp(&(&other.path, other.seq)));
    changes.dedup_by(|next, run| {
        let follows = next.path == run.path && is_same(run.after, next.before);
        // A pin changes nothing, so it does not lengthen the run.
        if follows && !is_same(next.before, next.after) {
            (run.after, run.last_seq) = (next.after, next.last_seq);
            (run.claim, run.lost) = (run.claim.max(next.claim), run.lost || next.lost);
        }
        follows
    });
    changes.retain(|change| !is_same(change.before, change.after));
    changes
}
