//! All that differs between Linux and macOS, and what the system says of programs and processes.
//!
//! Other modules are the same code on both systems. Where they must choose, they match on [`OS`], so both arms are
//! always compiled, and a test can pass either [`Os`]. Only system calls need more. They are in `native`, once for
//! each system, and the other files here hold the logic on top of them.

mod case;
mod environment;
mod native;
mod open_files;
mod os;
mod process;
mod records;
mod socket;

pub use self::case::{ignores_case, name_on_disk};
pub use self::environment::{all_on_path, on_path, variable};
pub use self::native::{folder_events, landlock, may_be_confined};
pub use self::open_files::{holders, is_locked, raise_descriptor_limit};
pub use self::os::{OS, Os, without_private};
pub use self::process::{Process, wait_until};
pub use self::records::FolderEvent;
pub use self::socket::by_short_path;
