//! Whether the inbox that this machine has joined can be reached.

use anyhow::Result;

use crate::client::link::LinkClient;
use crate::state::{Paths, join};

/// `None` for a machine that has joined nothing.
pub fn check(paths: &Paths) -> Option<Result<String>> {
    let describe = |code: join::Code| {
        let (place, welcome) = (code.place(), LinkClient::new(code, "")?.hello()?);
        Ok(format!("joined {place} as {}; it runs holdpoint {}", welcome.machine, welcome.version))
    };
    Some(join::code(paths).transpose()?.and_then(describe))
}
