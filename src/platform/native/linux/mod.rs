//! The system calls of Linux.

pub mod folder_events;
pub mod landlock;
pub mod processes;

/// `false` if this process cannot be in a jail. Both of Linux's mechanisms forbid gaining privileges.
pub fn may_be_confined() -> bool {
    rustix::thread::no_new_privs().unwrap_or(false)
}
