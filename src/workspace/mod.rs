//! The one way to look at a project on disk, shared by the effects and the checkpoints.
//!
//! [`Repository`] finds the git work tree that a path is in, by reading files alone. [`Git`] runs git
//! there, with a deadline and without any program that the repository has configured.
//!
//! [`Disk`] is what the effects look through. It only reads, remembers its answers, and gives all the
//! questions about one call one deadline.

pub mod archive;
mod disk;
mod entry;
mod git;
mod other_projects;
mod regenerable;
mod repository;
pub mod revisions;
mod status;

pub use self::disk::{Disk, FileKind, Links, Step};
pub use self::entry::{Entry, Status};
pub use self::git::{Failure, Git};
pub use self::other_projects::OtherProjects;
pub use self::regenerable::{is_ignored, is_named_as_output, is_regenerable};
pub use self::repository::Repository;
