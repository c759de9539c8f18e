//! Checkpoints: a project's files at one moment, taken around every call that may write, so that whatever
//! the gate misses can still be undone.
//!
//! The [`Store`] holds the latest checkpoint of each path, and every earlier one as the changes that led
//! from it. A hook drives [`Calls`], which has `areas` and `scan` compare the disk with the store (in a
//! large tree, only where the daemon's [`Watches`] point). `recorder` puts each difference down to the calls
//! that were open. After a call, `loss` picks out what vanished, and that becomes a [`Notice`]. A person
//! uses [`Timeline`] to list entries, see their diffs and undo them. [`Author`] tells the gate, from the
//! same changes, which files are the agent's own.
//!
//! None of it needs the daemon, and none of it writes to the person's repository, short of an undo.

mod areas;
mod authorship;
mod calls;
mod capture;
pub mod changed;
mod coverage;
mod database;
mod diff;
mod git;
mod git_layout;
mod loss;
mod node;
mod notice;
mod recorder;
mod scan;
mod snapshots;
mod store;
mod timeline;
mod undo;
mod watch;

pub use areas::{finish_first, is_too_wide, of_path as area_of_path, of_project as areas_of_project};
pub use authorship::Author;
pub use calls::Calls;
pub use coverage::{Coverage, Gaps};
pub use notice::Notice;
pub use snapshots::exist as has_old_snapshots;
pub use store::{Filter, Store};
pub use timeline::{Restorable, Target, Timeline, notices, sweep};
pub use undo::Options as UndoOptions;
pub use watch::{News, Question, Watches};
