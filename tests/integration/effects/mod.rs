//! What a call would do, as the built binary judges it.

mod code;
mod differential;
mod host_tools;
mod labelled_calls;
mod looking_at_the_disk;
mod partly_read;
mod scripts;
mod secrets;
mod tool_files;
mod windows;
mod work_tree;
