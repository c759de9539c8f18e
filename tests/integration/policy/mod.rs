//! What decides a call without a person, and the record of it.

mod grants;
mod log;
mod reviewer;
mod rules;
