//! Tests of the built binary, each in a scratch home of its own. There is a module for each topic.
//!
//! The ignored ones need what `tests/run` fetches.

mod agents;
mod channels;
mod common;
mod effects;
mod failures;
mod hosts;
mod inbox;
mod install;
mod jail;
mod machines;
mod platform;
mod policy;
mod repository;
mod requests;
mod undo;
