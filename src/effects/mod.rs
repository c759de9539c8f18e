//! Works out what a call would do, and above all what it would destroy.
//!
//! [`of`] takes each command of a call through stages that run one way:
//!
//! | Stage | Gives | Looks at the disk |
//! |---|---|---|
//! | `shell` | commands, each certain or possible | through `analyzer` |
//! | `tools` | operations (`operation`): delete, write, move, git, run this script | no |
//! | `simulate` | typed harms (`harm`), by playing those over one overlay of the workspace | through `workspace` |
//! | `describe` | effects, in words | no |
//!
//! The stages know each other only by the types between them, and `analyzer` joins them. One rule holds
//! throughout: harm counts if it may happen, and an excuse only if it must have. So a `git stash` in an
//! `if`, or a `cp` that can fail before a `;`, excuses nothing.

mod analyzer;
mod context;
mod describe;
mod harm;
mod names;
mod operation;
mod simulate;
mod tasks;
mod tools;
mod truth;
mod wording;

use std::path::Path;

use self::analyzer::Analyzer;
pub use self::context::Context;
use self::tools::{builtin, mcp};
use crate::model::{Action, Call, Part, ShellLanguage, address};

/// The parts of `call`, each with its effects. What cannot be read is an effect too.
pub fn of(call: &Call, context: &Context) -> Vec<Part> {
    let mut analyzer = Analyzer::new(&call.origin, context);
    match &call.action {
        Action::Shell { command, language, unsandboxed } => {
            analyzer.shell(command, *language, None);
            if *unsandboxed {
                analyzer.tool(command, builtin::leave_sandbox);
            }
        }
        Action::Read(paths) => {
            for path in paths.iter().map(|path| path.to_string_lossy()) {
                analyzer.tool(&path, |out| builtin::read(out, &path));
            }
        }
        Action::Search { path, glob, shows_content } => {
            let path = path.as_deref().map_or(".".into(), Path::to_string_lossy);
            analyzer.tool(&path, |out| builtin::search(out, &path, glob.as_deref(), *shows_content));
        }
        Action::Change(changes) => {
            let added = builtin::added(changes);
            for change in changes {
                analyzer.tool(&change.path().to_string_lossy(), |out| builtin::change(out, change, &added));
            }
        }
        Action::Fetch(urls) => {
            urls.iter().for_each(|url| analyzer.tool(url, |out| out.send_text(url, address::host(url))))
        }
        Action::WebSearch { query } => analyzer.tool(query, |out| out.send_text(query, "a search engine")),
        Action::Mcp { server, tool, arguments } => {
            let mcp = mcp::Call::new(server, tool, arguments);
            analyzer.tool(&call.tool, |out| mcp.read(out));
            mcp.shell_lines()
                .iter()
                .for_each(|(line, folder)| analyzer.shell(line, ShellLanguage::Posix, folder.as_deref()));
        }
        Action::Upload { files, text, service, destroys } => {
            analyzer.tool(&call.tool, |out| builtin::upload(out, files, text, service, destroys.as_deref()));
        }
        Action::RemoveWorktree => analyzer.tool(&call.tool, builtin::remove_worktree),
        Action::Ask(_) | Action::Plan(_) | Action::Internal => analyzer.tool(&call.tool, |_| {}),
        Action::Other => analyzer.tool(&call.tool, |out| out.opaque(&call.tool)),
    }
    analyzer.finish()
}

#[cfg(test)]
mod tests;
