//! What is known about command-line tools, as data.
//!
//! A [`ToolFile`] describes one tool in TOML: which of its commands destroy something, which arguments
//! are files that it deletes or overwrites, which are SQL, what only reads, and what it wraps. The files in `builtin/`
//! are compiled in. The user and the project may add their own, in the same format, which
//! `docs/tools.md` describes.
//!
//! The [`Library`] finds a program's files by its name, and parses only those. [`Library::examine`]
//! matches a command against them, and returns plain [`Findings`], and [`Library::unwrap`] takes a wrapper off. Nothing here touches the disk: the
//! library is given a function that loads a file.

mod argument;
mod examples;
mod findings;
mod format;
mod invocation;
mod library;
mod place;
mod possible;
mod subcommand;
mod target;
#[cfg(test)]
mod tests;
mod title;
mod unwrapping;
mod values;
mod wrapper;

pub use self::examples::Checked;
pub use self::findings::{Fallback, Finding, Findings, Harm, Reset, Sql};
pub use self::format::{Dialect, ToolFile};
pub use self::invocation::Input;
pub use self::library::{FOLDER, Library, Owner, PROJECT_FOLDER};
pub use self::place::{is_for_tests, is_production};
