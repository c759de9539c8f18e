//! holdpoint is a hook for coding agents. It stays silent for routine work, holds a call that would
//! destroy or leak something, and lets a person decide from a terminal, a browser or a phone.
//!
//! The product's interface is its command line and its HTTP API. This library exists so that the
//! binary can be thin, and [`main`] is all that it offers.

#![warn(clippy::unwrap_used)]

mod checkpoint;
mod cli;
mod client;
mod daemon;
mod effects;
// Built with the tests too, so that it cannot stop compiling unnoticed.
#[cfg(any(fuzzing, test))]
pub mod fuzz;
mod hook;
mod host;
mod hub;
mod inbox;
mod install;
mod jail;
mod model;
mod outbound;
mod platform;
mod policy;
mod shell;
mod state;
mod toolfile;
mod wildcard;
mod workspace;

pub use cli::main;
