//! What a call would do, as the built binary judges it.

mod code;
mod differential;
mod host_tools;
mod labelled_calls;
mod scripts;
mod tool_files;
mod windows;
mod work_tree;
