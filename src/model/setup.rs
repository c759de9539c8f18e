//! Where a host keeps its hooks.

use std::path::PathBuf;

/// What the installer and `doctor` need to know of a host.
#[derive(Debug, Clone)]
pub struct Setup {
    /// The host's name in `--host`.
    pub host: &'static str,
    /// The host's name in prose.
    pub title: &'static str,
    /// The host's executable.
    pub program: &'static str,
    /// The host's file in `hooks/`. Each command there starts with the bare word `holdpoint`.
    pub entries: &'static str,
    /// The host's folder of user settings.
    pub folder: PathBuf,
    /// The file in `folder` that takes hooks.
    pub user_file: &'static str,
    /// The files in a project that take hooks, weakest first. The installer writes the last.
    pub project_files: &'static [&'static str],
    /// The host allows comments in these files.
    pub comments: bool,
    /// A JSON pointer into the settings, and the value there that turns all hooks off.
    pub off_switch: Option<(&'static str, bool)>,
    /// What the user must know or do after installing.
    pub advice: &'static str,
}
