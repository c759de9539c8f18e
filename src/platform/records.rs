//! What either system reports of processes and folders, in one form.

use std::ffi::OsString;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// A process that has not exited.
pub struct Running {
    pub parent: u32,
    pub start: Start,
}

pub struct OpenFile {
    pub path: PathBuf,
    pub is_deleted: bool,
}

pub struct FolderEvent {
    /// The number that the folder got when it was watched.
    pub watch: i32,
    /// The entry that changed, unless it was the folder itself.
    pub name: Option<OsString>,
    pub is_folder: bool,
    /// The folder is no longer watched.
    pub is_last: bool,
}

/// When a process started. It is stored, so other releases read it too.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Start {
    /// On Linux, clock ticks since boot. On macOS, the local time as `ps` prints it: that is all that 0.1.0 stored,
    /// and all that a hook of 0.1.0 can read while it waits through an upgrade.
    started: String,
    /// On macOS, the same moment in a form that a change of time zone leaves alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    started_at: Option<Timestamp>,
}

impl Start {
    #[cfg(any(target_os = "linux", test))]
    pub fn on_linux(ticks: u64) -> Self {
        Self { started: ticks.to_string(), started_at: None }
    }

    #[cfg(any(target_os = "macos", test))]
    pub fn on_mac(moment: Timestamp, zone: jiff::tz::TimeZone) -> Self {
        let started = moment.to_zoned_datetime(zone).strftime("%a %b %-d %H:%M:%S %Y").to_string();
        Self { started, started_at: Some(moment) }
    }

    /// Whether the two are one moment, whichever release recorded each.
    pub fn is(&self, other: &Self) -> bool {
        match (self.started_at, other.started_at) {
            (Some(ours), Some(theirs)) => ours == theirs,
            _ => self.started == other.started,
        }
    }
}
