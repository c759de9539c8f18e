//! Where a host keeps its hooks.

use std::path::PathBuf;

/// What the installer and `doctor` need to know of a host.
#[derive(Debug, Clone, Default)]
pub struct Setup {
    /// The host's name in `--host`.
    pub host: &'static str,
    /// The host's name in prose.
    pub title: &'static str,
    /// The host's executable.
    pub program: &'static str,
    /// The host's file in `hooks/`, which runs `holdpoint` by name. The installer puts in its path.
    pub template: &'static str,
    pub format: HookFormat,
    /// The host's folder of user settings.
    pub folder: PathBuf,
    /// The file in `folder` that takes hooks.
    pub user_file: &'static str,
    /// The files in a project that take hooks, weakest first. The installer writes the last.
    pub project_files: &'static [&'static str],
    /// Files beside the settings that hold nothing but events, weakest first. The host reads the strongest that exists,
    /// and for each event there it ignores the settings. So the installer writes that file, if there is one.
    pub event_files: &'static [&'static str],
    /// The host runs the same entry twice if two of its files have it.
    pub runs_duplicates: bool,
    /// An administrator's settings, weakest first: files, or folders of them. A relative path is in `folder`.
    pub managed_files: &'static [&'static str],
    /// A JSON pointer into the settings, and the value there that turns all hooks off.
    pub off_switch: Option<(&'static str, bool)>,
    /// A JSON pointer to the flag by which an administrator turns off all hooks but their own.
    pub managed_only_switch: Option<&'static str>,
    /// A JSON pointer to the table of enabled plugins, if the host can load `template` as one.
    pub enabled_plugins: Option<&'static str>,
    /// The oldest version of the host that holdpoint works with, and what is wrong with those before it.
    pub oldest: Option<(HostVersion, &'static str)>,
    /// Events in `template` that `oldest` does not know, each with the first version that does.
    pub newer_events: &'static [(&'static str, HostVersion)],
    /// What the user must know or do after installing.
    pub advice: &'static str,
}

pub type HostVersion = semver::Version;

/// The kind of file that takes a host's hooks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum HookFormat {
    /// Settings, with our entries among the user's.
    #[default]
    Json,
    JsonWithComments,
    /// A JavaScript file that is all ours.
    Plugin,
}
