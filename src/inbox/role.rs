//! Whether this process is a hub or a person's own daemon.

use std::sync::atomic::{AtomicBool, Ordering};

static IS_HUB: AtomicBool = AtomicBool::new(false);

/// A process is one or the other for all its life, and its log and its pages say things differently.
pub fn is_hub() -> bool {
    IS_HUB.load(Ordering::Relaxed)
}

pub fn set_hub(is_hub: bool) {
    IS_HUB.store(is_hub, Ordering::Relaxed);
}
