//! The system calls of macOS, and stand-ins for those of Linux that it lacks.

pub mod processes;

/// `false` if this process cannot be in a jail. macOS has no public way to tell.
pub const fn may_be_confined() -> bool {
    true
}

/// macOS reports changes late, with no way to wait for the last of them. So there is never a queue, and callers scan.
pub mod folder_events {
    use std::io::{self, ErrorKind};
    use std::os::fd::OwnedFd;
    use std::path::Path;

    use crate::platform::records::FolderEvent;

    pub enum Queue {}

    impl Queue {
        pub fn new() -> io::Result<Self> {
            Err(ErrorKind::Unsupported.into())
        }

        pub fn watch(&self, _: &Path) -> io::Result<i32> {
            match *self {}
        }

        pub fn unwatch(&self, _: i32) {
            match *self {}
        }

        pub fn read(&self) -> Option<Vec<FolderEvent>> {
            match *self {}
        }
    }

    pub fn on_removal(_: &[&Path]) -> io::Result<OwnedFd> {
        Err(ErrorKind::Unsupported.into())
    }
}

pub mod landlock {
    use std::path::PathBuf;

    use anyhow::{Result, bail};

    pub const fn is_available() -> bool {
        false
    }

    pub const fn stops_truncation() -> bool {
        false
    }

    pub const fn stops_sockets() -> bool {
        false
    }

    pub fn confine(_: &[PathBuf], _: &[PathBuf]) -> Result<()> {
        bail!("macOS has no Landlock")
    }
}
