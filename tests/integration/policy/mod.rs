//! What decides a call without a person, and the record of it.

mod explaining;
mod grants;
mod grants_file;
mod log;
mod modes;
mod project_rules;
mod reviewer;
mod rules;
