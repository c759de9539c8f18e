//! Reads a command line as a shell would, without running any of it.
//!
//! [`read`] parses the line, walks it in order, and hands each simple [`Command`] that could run to a
//! [`World`], with variables, `cd` and wrappers such as `sudo` resolved. The world stands for all that
//! is outside the shell: it judges the commands, and answers questions about files.
//!
//! Words are plain strings. Whatever cannot be known before the line runs stands in them as a *gap*,
//! one character that [`Symbols`] can trace to its [`Source`]: a variable, a command's output, one of
//! several values.
//!
//! Every command that is handed over is *possible*. [`Symbols::has_succeeded`] says which of the
//! earlier ones are also *certain*: they have run and succeeded on every path that leads to the current
//! one. In `a && b; c`, `a` is certain for `b`, and neither is for `c` unless it cannot fail.
//!
//! | Step | Files |
//! |---|---|
//! | Text into a tree | `lex`, `parse`, `syntax`, `syntax_error`, `limits` |
//! | What is known so far | `state`, `variables`, `status`, `join`, `symbols` |
//! | Following the tree | `walk`, `control`, `conditions`, `paths` |
//! | Words into strings | `expand`, `braces`, `escapes`, `gaps` |
//! | Starting a command | `launch`, `wrappers`, `runners`, `scripts`, `builtins`, `output` |
//! | PowerShell and cmd | `windows` |

mod args;
mod braces;
mod builtins;
mod command;
mod conditions;
mod control;
mod env_files;
mod escapes;
mod expand;
mod gaps;
mod join;
mod launch;
mod lex;
mod limits;
mod output;
mod parse;
mod paths;
mod runners;
mod scripts;
mod state;
mod status;
mod symbols;
mod syntax;
mod syntax_error;
mod variables;
mod walk;
mod windows;
mod world;
mod wrappers;

pub use self::args::{Args, among, is_option, quote};
pub use self::builtins::without_dots;
pub use self::command::{
    Access, Command, Location, Reach, Redirect, Remote, ScriptLine, file_name, is_shell,
};
pub use self::env_files::{ENV_FILES, EnvFile};
pub use self::gaps::{UNKNOWN, is_gap, is_known, is_open_gap};
use self::limits::Limit;
use self::state::Shell;
pub use self::symbols::{Source, Symbols};
use self::syntax_error::Error;
pub use self::world::{Contents, Outcome, Runs, Start, Started, World};
pub use self::wrappers::{Inner, Unwrapped};
pub use crate::wildcard::{is_pattern, matches};

/// Refuses a command that is too long or too deeply nested. Bad syntax is not a limit.
pub fn check_limits(command: &str) -> Result<(), Limit> {
    match parse::script(command).1 {
        Some(Error::Limit(limit)) => Err(limit),
        _ => Ok(()),
    }
}

/// Walks `line`, and tells `world` of everything that it could run.
pub fn read(line: &str, start: Start, world: &mut dyn World) {
    Shell::new(start, line.len(), world).read(line, |shell| shell.program(line));
}

/// The same for a line of PowerShell.
pub fn read_powershell(line: &str, start: Start, world: &mut dyn World) {
    let language = windows::Language::PowerShell;
    Shell::new(start, line.len(), world).read(line, |shell| shell.windows_process(language, line));
}

#[cfg(test)]
mod tests;
