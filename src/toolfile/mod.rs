//! What is known about command-line tools, as data.
//!
//! A [`ToolFile`] describes one tool in TOML: which of its commands destroy something, which arguments
//! are files that it deletes or overwrites, which are SQL, and what only reads. The files in `builtin/`
//! are compiled in. The user and the project may add their own, in the same format, which
//! `docs/tools.md` describes.
//!
//! The [`Library`] finds a program's files by its name, and parses only those. [`Library::examine`]
//! matches a command against them, and returns plain [`Finding`]s. Nothing here touches the disk: the
//! library is given a function that loads a file.

mod argument;
mod examples;
mod findings;
mod format;
mod invocation;
mod library;
mod place;
mod subcommand;
#[cfg(test)]
mod tests;
mod title;

pub use examples::Checked;
pub use findings::{Finding, Harm, Sql};
pub use format::ToolFile;
pub use invocation::Input;
pub use library::{Library, Owner};
pub use place::is_for_tests;
